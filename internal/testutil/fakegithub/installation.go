package fakegithub

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v4"
	"github.com/google/go-github/v93/github"
)

// App is a GitHub App.
type App struct {
	ID int64
	// Login is the App's bot user, and Owner the account that registered it.
	Slug, Login, Owner string
	// Key is the private key, in PEM.
	Key []byte

	server        *Server
	installations []*installation
}

type installation struct {
	id     int64
	owner  string
	scopes Scopes
}

// getAppKey generates one shared key, because RSA key generation is slower than most tests.
var getAppKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	return key
})

// GetOrCreateApp returns the server's only GetOrCreateApp. The first call registers it to owner and installs it
// there, with the workflow permissions plus read access to members and merge queues.
func (s *Server) GetOrCreateApp(owner string) *App {
	key := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(getAppKey())})
	defer s.lock()()
	if s.app == nil {
		s.app = &App{ID: 4242, Slug: "loopward-gate", Login: "loopward-gate[bot]", Owner: owner, Key: key, server: s}
		scopes := DefaultScopes()
		scopes["members"] = "read"
		scopes["merge_queues"] = "read"
		s.app.installations = []*installation{{s.nextID(), owner, scopes}}
	}
	return s.app
}

// InstallOnAccount installs the App on all of an account's repositories, or changes the
// permissions that it has there. It returns the installation's id.
func (a *App) InstallOnAccount(owner string, scopes Scopes) int64 {
	defer a.server.lock()()
	if a.findInstallation(owner) == nil {
		a.installations = append(a.installations, &installation{id: a.server.nextID(), owner: owner})
	}
	a.findInstallation(owner).scopes = scopes
	return a.findInstallation(owner).id
}

// CreateInstallationToken returns a token of the App's installation on an account.
func (a *App) CreateInstallationToken(owner string) string {
	defer a.server.lock()()
	return a.server.issueToken(&principal{login: a.Login, appID: a.ID, scopes: a.findInstallation(owner).scopes, installation: a.findInstallation(owner)})
}

// findInstallation returns the installation on owner, or nil if there is none or a is nil.
func (a *App) findInstallation(owner string) *installation {
	if a != nil {
		for _, candidate := range a.installations {
			if candidate.owner == owner {
				return candidate
			}
		}
	}
	return nil
}

// isValidJWT reports whether GitHub would accept token as the App's JWT.
func (a *App) isValidJWT(token string) bool {
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return &getAppKey().PublicKey, nil }, jwt.WithValidMethods([]string{"RS256"}))
	return err == nil && claims.Issuer == strconv.FormatInt(a.ID, 10) &&
		claims.IssuedAt != nil && claims.ExpiresAt != nil && time.Until(claims.ExpiresAt.Time) <= 10*time.Minute
}

func init() {
	routes = append(routes,
		route{"GET /app", "", requireAppJWT(func(c *requestContext) response { return newOKResponse(c.renderApp(c.app.ID)) })},
		route{"GET /app/installations", "", requireAppJWT(func(c *requestContext) response {
			return newOKResponse(paginate(c, c.app.installations, c.renderInstallation))
		})},
		route{"GET /repos/{owner}/{repo}/installation", "", requireAppJWT(getInstallation)},
		route{"POST /app/installations/{installation_id}/access_tokens", "", requireAppJWT(createAccessToken)},
		route{"GET /installation/repositories", "", listInstalledRepos},
	)
}

// requireAppJWT wraps handle to return 401 unless the request has the App's JWT.
func requireAppJWT(handle func(*requestContext) response) func(*requestContext) response {
	return func(c *requestContext) response {
		if !c.principal.isAppJWT {
			return newErrorResponse(http.StatusUnauthorized, "A JSON web token could not be decoded")
		}
		return handle(c)
	}
}

func (s *Server) renderApp(id int64) *github.App {
	switch id {
	case 0:
		return nil
	case ActionsAppID:
		return &github.App{ID: &id, Slug: new("github-actions"), Name: new("GitHub Actions")}
	}
	return &github.App{ID: &id, Slug: &s.app.Slug, Name: &s.app.Slug, Owner: s.renderUser(s.app.Owner)}
}

func (s *Server) renderInstallation(appInstallation *installation) *github.Installation {
	return &github.Installation{
		ID: &appInstallation.id, AppID: &s.app.ID, AppSlug: &s.app.Slug, Account: s.renderUser(appInstallation.owner),
		RepositorySelection: new("all"), Permissions: s.renderScopes(appInstallation.scopes),
	}
}

func (s *Server) renderScopes(scopes Scopes) (out *github.InstallationPermissions) {
	data, _ := json.Marshal(scopes)
	s.reportError(json.Unmarshal(data, &out))
	return out
}

func getInstallation(c *requestContext) response {
	if c.app.findInstallation(c.repo.Owner) == nil {
		return newNotFoundResponse()
	}
	return newOKResponse(c.renderInstallation(c.app.findInstallation(c.repo.Owner)))
}

func createAccessToken(c *requestContext) response {
	i := slices.IndexFunc(c.app.installations, func(appInstallation *installation) bool {
		return appInstallation.id == c.getIntParam("installation_id")
	})
	if i < 0 {
		return newNotFoundResponse()
	}
	appInstallation := c.app.installations[i]
	var input struct {
		Repositories  []string
		RepositoryIDs []int64 `json:"repository_ids"`
		Permissions   Scopes
	}
	c.decodeBody(&input)
	g := &principal{login: c.app.Login, appID: c.app.ID, scopes: appInstallation.scopes, installation: appInstallation}
	for name, level := range input.Permissions {
		if !appInstallation.scopes.allowsAccess(name, level) {
			return newErrorResponse(http.StatusUnprocessableEntity, "The permissions requested are not granted to this installation.")
		}
		g.scopes = input.Permissions
	}
	if n := len(input.Repositories) + len(input.RepositoryIDs); n > 0 {
		g.repos = filterSlice(c.listAccessibleRepos(g), func(r *Repo) bool {
			return slices.Contains(input.Repositories, r.Name) || slices.Contains(input.RepositoryIDs, r.ID)
		})
		if len(g.repos) < n {
			return newErrorResponse(http.StatusUnprocessableEntity, "There is at least one repository that does not exist or is not accessible to the parent installation.")
		}
	}
	// The client compares the expiry with its own clock.
	return newCreatedResponse(github.InstallationToken{Token: new(c.issueToken(g)), ExpiresAt: toTimestamp(time.Now().Add(time.Hour)), Permissions: c.renderScopes(g.scopes)})
}

func (s *Server) listAccessibleRepos(g *principal) []*Repo {
	byName := func(a, b *Repo) int { return strings.Compare(a.FullName, b.FullName) }
	return filterSlice(slices.SortedFunc(maps.Values(s.repos), byName), g.coversRepo)
}

func listInstalledRepos(c *requestContext) response {
	if c.principal.appID == 0 || c.principal.isAppJWT {
		return c.principal.newForbiddenResponse()
	}
	repos := c.listAccessibleRepos(c.principal)
	return newOKResponse(github.ListRepositories{TotalCount: new(len(repos)), Repositories: paginate(c, repos, (*Repo).renderREST)})
}
