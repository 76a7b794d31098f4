// Package github is loopward's GitHub API client. It also authenticates loopward's own
// commit statuses and ledgers.
package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	rest "github.com/google/go-github/v93/github"
)

// ActionsLogin is the identity that all workflows share through GITHUB_TOKEN.
const ActionsLogin = "github-actions[bot]"

// CopilotLogin is the login of Copilot's coding agent in events and in the REST API.
const CopilotLogin = "Copilot"

// requestTimeout includes the rate-limit waits of one request.
const requestTimeout = 5 * time.Minute

// Repo identifies a repository.
type Repo struct {
	Owner string `json:"owner"`
	Name  string `json:"name"`
}

// ParseRepo parses s as "owner/name".
func ParseRepo(s string) (Repo, error) {
	owner, name, _ := strings.Cut(s, "/")
	for _, part := range []string{owner, name} {
		if part == "" || part == "." || part == ".." || url.PathEscape(part) != part {
			return Repo{}, fmt.Errorf("invalid repository %q: expected owner/name", s)
		}
	}
	return Repo{owner, name}, nil
}

func (r Repo) String() string { return r.Owner + "/" + r.Name }

// TokenSource returns an unexpired token.
type TokenSource func(context.Context) (string, error)

// NewStaticTokenSource returns a TokenSource for a token that needs no refresh.
func NewStaticTokenSource(token string) TokenSource {
	return func(context.Context) (string, error) { return token, nil }
}

// Options configure the GitHub endpoints and loopward's identity.
type Options struct {
	// APIURL is GITHUB_API_URL, and defaults to github.com's.
	APIURL string
	// ServerURL is GITHUB_SERVER_URL. The default is derived from APIURL.
	ServerURL string
	Token     TokenSource
	// Publishers are the logins whose statuses and ledgers are trusted, such
	// as ActionsLogin. By default it is the token's own identity.
	Publishers []string
}

// Client calls one GitHub instance with one identity. It is safe for concurrent use.
type Client struct {
	// api is the REST client. It waits for rate limits and retries idempotent requests. Wrap
	// its errors with WrapError.
	api *rest.Client

	graphQLURL, serverURL string
	token                 TokenSource

	mu         sync.Mutex
	publishers []string
}

// New returns a client. It sends no request.
func New(options Options) (*Client, error) {
	api, err := parseAPIURL(options.APIURL)
	if err != nil {
		return nil, err
	}
	// Enterprise Server serves both APIs from the web host. The hosted products use a separate
	// API host.
	root, isEnterprise := strings.CutSuffix(api.String(), "/api/v3/")
	graphQLURL := root + "/api/graphql"
	if !isEnterprise {
		graphQLURL = root + "graphql"
		root = api.Scheme + "://" + strings.TrimPrefix(api.Host, "api.")
	}
	client, err := newRESTClient(api, &retryTransport{host: api.Host, token: options.Token}, requestTimeout)
	if err != nil {
		return nil, err
	}
	return &Client{
		api:        client,
		graphQLURL: graphQLURL,
		serverURL:  strings.TrimSuffix(cmp.Or(options.ServerURL, root), "/"),
		token:      options.Token,
		publishers: options.Publishers,
	}, nil
}

func newRESTClient(baseURL *url.URL, transport http.RoundTripper, timeout time.Duration, options ...rest.ClientOptionsFunc) (*rest.Client, error) {
	return rest.NewClient(append(options, rest.WithURLs(new(baseURL.String()), nil), rest.WithTransport(transport),
		rest.WithTimeout(timeout), rest.WithUserAgent("loopward"))...)
}

func parseAPIURL(raw string) (*url.URL, error) {
	api, err := url.Parse(strings.TrimSuffix(cmp.Or(raw, "https://api.github.com"), "/") + "/")
	if err != nil || api.Host == "" || (api.Scheme != "http" && api.Scheme != "https") {
		return nil, configError{fmt.Errorf("invalid GITHUB_API_URL %q: expected an HTTP(S) URL such as https://api.github.com", raw)}
	}
	return api, nil
}

// APIURL returns the base URL of the REST API.
func (c *Client) APIURL() string { return c.api.BaseURL() }

// ServerURL returns GitHub's web URL, without a trailing slash.
func (c *Client) ServerURL() string { return c.serverURL }

// WebURL returns the web URL of repo.
func (c *Client) WebURL(repo Repo) string { return c.serverURL + "/" + repo.String() }

// GetGitRemote returns the git URL of repo and a token for fetching from it.
func (c *Client) GetGitRemote(ctx context.Context, repo Repo) (remoteURL, token string, err error) {
	token, err = c.token(ctx)
	return c.WebURL(repo) + ".git", token, err
}

// ensurePublishers queries the token's login if c.publishers is empty. Most queries include the
// viewer, so this rarely sends a request.
func (c *Client) ensurePublishers(ctx context.Context) error {
	c.mu.Lock()
	hasPublishers := len(c.publishers) > 0
	c.mu.Unlock()
	if hasPublishers {
		return nil
	}
	return WrapError(c.runQuery(ctx, "Viewer", nil, &struct{}{}), "querying the token's login", "")
}

func (c *Client) recordViewer(login string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.publishers) == 0 && login != "" {
		c.publishers = []string{login}
	}
}

// isPublisher reports whether login is in c.publishers.
func (c *Client) isPublisher(login string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.publishers, func(p string) bool { return strings.EqualFold(p, login) })
}
