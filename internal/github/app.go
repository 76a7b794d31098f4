package github

import (
	"context"
	"crypto/rsa"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	rest "github.com/google/go-github/v93/github"
)

const (
	appRequestTimeout = 30 * time.Second
	appPageSize       = 100
)

// ErrIsDirectory means that a path passed to AppClient.ReadFile is a directory.
var ErrIsDirectory = errors.New("path is a directory, expected a file")

// AppClient makes the API calls that only the App server needs. It does not
// retry: its callers are queued jobs, which are retried, and HTTP handlers.
type AppClient struct {
	id      int64
	baseURL *url.URL
	// api authenticates with the App's JWT.
	api *rest.Client
}

// NewAppClient returns a client for the App id. It sends no request.
func NewAppClient(baseURL *url.URL, id int64, key *rsa.PrivateKey) (*AppClient, error) {
	api, err := newRESTClient(baseURL, jwtTransport{appID: id, key: key, next: http.DefaultTransport}, appRequestTimeout)
	return &AppClient{id: id, baseURL: baseURL, api: api}, err
}

// newTokenClient returns a client that authenticates with token, or an
// anonymous client if token is empty.
func newTokenClient(baseURL *url.URL, token string) (*rest.Client, error) {
	if token == "" {
		return newRESTClient(baseURL, http.DefaultTransport, appRequestTimeout)
	}
	return newRESTClient(baseURL, http.DefaultTransport, appRequestTimeout, rest.WithAuthToken(token))
}

// AppCredentials are the id and the secrets of a newly registered App.
type AppCredentials struct {
	ID                                                         int64
	HTMLURL, PrivateKey, WebhookSecret, ClientID, ClientSecret string
}

// RegisterApp completes the manifest flow: it exchanges code for the new App's credentials.
func RegisterApp(ctx context.Context, baseURL *url.URL, code string) (AppCredentials, error) {
	client, err := newTokenClient(baseURL, "")
	if err != nil {
		return AppCredentials{}, err
	}
	config, _, err := client.Apps.CompleteAppManifest(ctx, url.PathEscape(code))
	return AppCredentials{
		ID: config.GetID(), HTMLURL: config.GetHTMLURL(), PrivateKey: config.GetPEM(),
		WebhookSecret: config.GetWebhookSecret(), ClientID: config.GetClientID(), ClientSecret: config.GetClientSecret(),
	}, err
}

// AppIdentity is an App's bot login and the login of the account that owns it.
type AppIdentity struct{ Login, Owner string }

// FetchIdentity requests the App's identity.
func (a *AppClient) FetchIdentity(ctx context.Context) (AppIdentity, error) {
	app, _, err := a.api.Apps.Get(ctx, "")
	if err != nil {
		return AppIdentity{}, fmt.Errorf("authenticating as App %d: %w", a.id, err)
	}
	return AppIdentity{Login: app.GetSlug() + "[bot]", Owner: app.GetOwner().GetLogin()}, nil
}

// GetWebhookURL returns the URL to which GitHub sends the App's webhook deliveries.
func (a *AppClient) GetWebhookURL(ctx context.Context) (string, error) {
	config, _, err := a.api.Apps.GetHookConfig(ctx)
	return config.GetURL(), err
}

// TokenScope restricts an installation token. With only InstallationID set,
// the token can read only metadata.
type TokenScope struct {
	InstallationID int64
	// RepositoryID grants all of the App's permissions on that repository.
	RepositoryID int64
	// ReadOnlyRepository grants "contents: read" on the repository with that name.
	ReadOnlyRepository string
}

// NewTokenSource returns a caching source of installation tokens for scope.
func (a *AppClient) NewTokenSource(scope TokenScope) TokenSource {
	var options rest.InstallationTokenOptions
	switch {
	case scope.RepositoryID != 0:
		options.RepositoryIDs = []int64{scope.RepositoryID}
	case scope.ReadOnlyRepository != "":
		options.Repositories = []string{scope.ReadOnlyRepository}
		options.Permissions = &rest.InstallationPermissions{Contents: new("read")}
	default:
		options.Permissions = &rest.InstallationPermissions{Metadata: new("read")}
	}
	return newInstallationTokenSource(a.api, scope.InstallationID, &options)
}

// ListInstallations lists the App's installations.
func (a *AppClient) ListInstallations(ctx context.Context) ([]*rest.Installation, error) {
	return listAllPages(func(options *rest.ListOptions) ([]*rest.Installation, *rest.Response, error) {
		return a.api.Apps.ListInstallations(ctx, options)
	})
}

// ListTokenRepositories lists the repositories that an installation token can access.
func (a *AppClient) ListTokenRepositories(ctx context.Context, token string) ([]*rest.Repository, error) {
	client, err := newTokenClient(a.baseURL, token)
	if err != nil {
		return nil, err
	}
	return listAllPages(func(options *rest.ListOptions) ([]*rest.Repository, *rest.Response, error) {
		page, response, err := client.Apps.ListRepos(ctx, options)
		if err != nil {
			return nil, nil, err
		}
		return page.Repositories, response, nil
	})
}

func listAllPages[T any](listPage func(*rest.ListOptions) ([]T, *rest.Response, error)) ([]T, error) {
	var items []T
	for pageNumber := 1; pageNumber != 0; {
		page, response, err := listPage(&rest.ListOptions{Page: pageNumber, PerPage: appPageSize})
		if err != nil {
			return nil, err
		}
		items = append(items, page...)
		pageNumber = response.NextPage
	}
	return items, nil
}

// ListDeliveries lists at most limit webhook deliveries made at or after since,
// newest first and without payloads.
func (a *AppClient) ListDeliveries(ctx context.Context, since time.Time, limit int) ([]*rest.HookDelivery, error) {
	var deliveries []*rest.HookDelivery
	options := &rest.ListCursorOptions{PerPage: appPageSize}
	for {
		page, response, err := a.api.Apps.ListHookDeliveries(ctx, options)
		if err != nil {
			return nil, err
		}
		for _, delivery := range page {
			if delivery.GetDeliveredAt().Before(since) || len(deliveries) == limit {
				return deliveries, nil
			}
			deliveries = append(deliveries, delivery)
		}
		options.Cursor = response.Cursor
		if options.Cursor == "" {
			return deliveries, nil
		}
	}
}

// GetDeliveryPayload returns the request body of the delivery id, or nil if it has expired.
func (a *AppClient) GetDeliveryPayload(ctx context.Context, id int64) ([]byte, error) {
	delivery, _, err := a.api.Apps.GetHookDelivery(ctx, id)
	if hasStatusCode(err, http.StatusNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return delivery.GetRequest().GetRawPayload(), nil
}

// ReadFile returns the file at path on repo's default branch, or ErrNotFound.
func (a *AppClient) ReadFile(ctx context.Context, token string, repo Repo, path string) ([]byte, error) {
	client, err := newTokenClient(a.baseURL, token)
	if err != nil {
		return nil, err
	}
	file, _, _, err := client.Repositories.GetContents(ctx, repo.Owner, repo.Name, path, nil)
	switch {
	case hasStatusCode(err, http.StatusNotFound):
		return nil, ErrNotFound
	case err != nil:
		return nil, err
	case file == nil:
		return nil, fmt.Errorf("reading %s in %s: %w", path, repo, ErrIsDirectory)
	}
	content, err := file.GetContent()
	return []byte(content), err
}

// CanReadCode reports whether token, or an anonymous user if token is empty,
// can read the code of the repository with this fullName and id.
func (a *AppClient) CanReadCode(ctx context.Context, token, fullName string, id int64) (bool, error) {
	client, err := newTokenClient(a.baseURL, token)
	if err != nil {
		return false, err
	}
	owner, name, _ := strings.Cut(fullName, "/")
	repo, _, err := client.Repositories.Get(ctx, owner, name)
	if err == nil && repo.GetID() == id && repo.GetPrivate() {
		// A token can have access to a repository's metadata but not its contents.
		_, _, err = client.Repositories.ListCommits(ctx, repo.GetOwner().GetLogin(), repo.GetName(), &rest.CommitsListOptions{PerPage: 1})
	}
	if hasStatusCode(err, http.StatusForbidden, http.StatusNotFound) {
		return false, nil
	}
	return err == nil && repo.GetID() == id, err
}
