package github

import (
	"context"
	"crypto/rsa"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v4"
	rest "github.com/google/go-github/v93/github"
)

const (
	// jwtClockSkew backdates a JWT, in case GitHub's clock is behind ours.
	jwtClockSkew = 30 * time.Second
	jwtLifetime  = 2 * time.Minute
	// tokenRefreshMargin is the time before expiry at which an installation token is replaced.
	tokenRefreshMargin = time.Minute
)

// jwtTransport authenticates each request as a GitHub App.
type jwtTransport struct {
	appID int64
	key   *rsa.PrivateKey
	next  http.RoundTripper
}

func (t jwtTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	issuedAt := time.Now().Add(-jwtClockSkew)
	token, err := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer:    strconv.FormatInt(t.appID, 10),
		IssuedAt:  jwt.NewNumericDate(issuedAt),
		ExpiresAt: jwt.NewNumericDate(issuedAt.Add(jwtLifetime)),
	}).SignedString(t.key)
	if err != nil {
		return nil, fmt.Errorf("signing the JWT of App %d: %w", t.appID, err)
	}
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+token)
	return t.next.RoundTrip(req)
}

// newInstallationTokenSource returns a source that creates installation tokens
// with options, and caches each until tokenRefreshMargin before it expires.
func newInstallationTokenSource(appClient *rest.Client, installationID int64, options *rest.InstallationTokenOptions) TokenSource {
	var mu sync.Mutex
	var cached *rest.InstallationToken
	return func(ctx context.Context) (string, error) {
		mu.Lock()
		defer mu.Unlock()
		if cached == nil || time.Until(cached.GetExpiresAt().Time) < tokenRefreshMargin {
			token, _, err := appClient.Apps.CreateInstallationToken(ctx, installationID, options)
			if err != nil {
				return "", err
			}
			cached = token
		}
		return cached.GetToken(), nil
	}
}

// NewAppTokenSource finds the installation of the App appID on repo, and returns a
// source of tokens that are restricted to repo.
func NewAppTokenSource(ctx context.Context, api string, appID int64, privateKey []byte, repo Repo) (TokenSource, error) {
	baseURL, err := parseAPIURL(api)
	if err != nil {
		return nil, err
	}
	key, err := jwt.ParseRSAPrivateKeyFromPEM(privateKey)
	if err != nil {
		return nil, configError{fmt.Errorf("invalid App private key: pass the whole .pem file, including the BEGIN line: %w", err)}
	}
	client, err := newRESTClient(baseURL, jwtTransport{appID: appID, key: key, next: &retryTransport{host: baseURL.Host}}, requestTimeout)
	if err != nil {
		return nil, err
	}
	installation, _, err := client.Apps.GetRepositoryInstallation(ctx, repo.Owner, repo.Name)
	if hasStatusCode(err, http.StatusNotFound) {
		return nil, configError{fmt.Errorf("the App with id %d is not installed on %s: install it on that repository", appID, repo)}
	}
	if err != nil {
		return nil, WrapError(err, fmt.Sprintf("authenticating as the App with id %d", appID), "")
	}
	getToken := newInstallationTokenSource(client, installation.GetID(), &rest.InstallationTokenOptions{Repositories: []string{repo.Name}})
	return func(ctx context.Context) (string, error) {
		token, err := getToken(ctx)
		if getStatusCode(err) != 0 {
			// Not wrapped: callers would attribute its HTTP status to their own request.
			return "", fmt.Errorf("creating a token for installation %d: %s", installation.GetID(), err.Error())
		}
		return token, err
	}, nil
}
