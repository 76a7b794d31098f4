// Package ghapp caches the App server's identity and installation tokens, and
// loads an account's default policy. Package github makes the API calls.
package ghapp

import (
	"context"
	"crypto/rsa"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	rest "github.com/google/go-github/v93/github"
	"github.com/hashicorp/golang-lru/v2/expirable"

	"github.com/org/loopward/internal/github"
)

const (
	maxCachedTokens = 4096
	// identityTTL limits how long the cache is stale after the App is renamed or transferred.
	identityTTL = 10 * time.Minute
)

var (
	// ErrNotInstalled means that the installation was deleted or does not include the repository.
	ErrNotInstalled = errors.New("the App is not installed on the repository")
	// ErrInvalidToken means that GitHub responded with HTTP 401 to a user's token.
	ErrInvalidToken = errors.New("GitHub rejected the user's token with HTTP 401")
)

// App is a GitHub App client with caches. It is safe for concurrent use.
type App struct {
	*github.AppClient
	tokenSources *expirable.LRU[Scope, github.TokenSource]

	mu                sync.Mutex
	identity          github.AppIdentity
	identityFetchedAt time.Time
}

// New returns an App. It sends no request.
func New(apiURL *url.URL, id int64, key *rsa.PrivateKey) (*App, error) {
	client, err := github.NewAppClient(apiURL, id, key)
	return &App{AppClient: client, tokenSources: expirable.NewLRU[Scope, github.TokenSource](maxCachedTokens, nil, 0)}, err
}

// GetIdentity returns the App's identity, cached for identityTTL.
func (a *App) GetIdentity(ctx context.Context) (github.AppIdentity, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Since(a.identityFetchedAt) > identityTTL {
		identity, err := a.FetchIdentity(ctx)
		if err != nil {
			return github.AppIdentity{}, err
		}
		a.identity = identity
		a.identityFetchedAt = time.Now()
	}
	return a.identity, nil
}

// Scope is the key of a cached installation token.
type Scope github.TokenScope

// NewRepositoryScope returns the scope with all of the App's permissions on one repository.
func NewRepositoryScope(installationID, repositoryID int64) Scope {
	return Scope{InstallationID: installationID, RepositoryID: repositoryID}
}

// GetToken returns an installation token for scope, cached until shortly before it expires.
func (a *App) GetToken(ctx context.Context, scope Scope) (string, error) {
	getToken, isCached := a.tokenSources.Get(scope)
	if !isCached {
		getToken = a.NewTokenSource(github.TokenScope(scope))
		a.tokenSources.Add(scope, getToken)
	}
	token, err := getToken(ctx)
	if github.IsNotFound(err) {
		return "", fmt.Errorf("%w: %w", ErrNotInstalled, err)
	}
	return token, err
}

// EvictToken evicts the token for scope, which may be revoked or lack a newly granted permission.
func (a *App) EvictToken(scope Scope) { a.tokenSources.Remove(scope) }

// ListRepositories lists the repositories of an installation.
func (a *App) ListRepositories(ctx context.Context, installationID int64) ([]*rest.Repository, error) {
	// The token is evicted, because a cached token could list stale repositories.
	scope := Scope{InstallationID: installationID}
	defer a.EvictToken(scope)
	token, err := a.GetToken(ctx, scope)
	if err != nil {
		return nil, err
	}
	return a.ListTokenRepositories(ctx, token)
}

// CanRead is CanReadCode, except that it returns ErrBadToken for an invalid token.
func (a *App) CanRead(ctx context.Context, token, fullName string, id int64) (bool, error) {
	canRead, err := a.CanReadCode(ctx, token, fullName, id)
	if github.IsUnauthorized(err) {
		return false, ErrInvalidToken
	}
	return canRead, err
}
