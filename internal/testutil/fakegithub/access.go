package fakegithub

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"
)

// The logins of GitHub's own bots. Any login that ends in "[bot]" is a bot.
const (
	ActionsLogin    = "github-actions[bot]"
	DependabotLogin = "dependabot[bot]"
)

// ActionsAppID is the id of the App that issues workflow tokens.
const ActionsAppID = 15368

// Scopes are a token's permissions, as in {"pull_requests": "write"}.
type Scopes map[string]string

// DefaultScopes returns the permissions that loopward's workflows request.
func DefaultScopes() Scopes {
	return Scopes{"contents": "read", "actions": "read", "issues": "read", "pull_requests": "write", "statuses": "write", "checks": "write"}
}

// ReadOnlyScopes returns the permissions of a workflow run for a fork.
func ReadOnlyScopes() Scopes {
	scopes := DefaultScopes()
	for name := range scopes {
		scopes[name] = "read"
	}
	return scopes
}

func (s Scopes) allowsAccess(name, level string) bool {
	return name == "metadata" || s[name] == "write" || s[name] == level
}

// A principal is the identity and permissions of a token.
type principal struct {
	login        string
	appID        int64 // 0 for a user
	scopes       Scopes
	repos        []*Repo // nil means every repository of the installation
	installation *installation
	isAppJWT     bool // authenticated as the App, not as an installation
}

var anonymous = &principal{}

// CreateWorkflowToken returns a workflow's GITHUB_TOKEN for the repository.
func (r *Repo) CreateWorkflowToken(scopes Scopes) string {
	defer r.server.lock()()
	return r.server.issueToken(&principal{login: ActionsLogin, appID: ActionsAppID, scopes: scopes, repos: []*Repo{r}})
}

// CreateUserToken returns a token with all the permissions of the user login.
func (s *Server) CreateUserToken(login string) string {
	defer s.lock()()
	return s.issueToken(&principal{login: login})
}

func (s *Server) issueToken(g *principal) string {
	token := "test-token-" + rand.Text()
	s.tokens[token] = g
	return token
}

// authenticateRequest returns nil for credentials that are not valid.
func (s *Server) authenticateRequest(r *http.Request) *principal {
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if _, password, basic := r.BasicAuth(); basic {
		token = password
	}
	switch {
	case r.Header.Get("Authorization") == "":
		return anonymous
	case s.tokens[token] == nil && s.app != nil && s.app.isValidJWT(token):
		return &principal{appID: s.app.ID, isAppJWT: true}
	}
	return s.tokens[token]
}

// roles are the repository roles, in ascending order of privilege.
var roles = []string{"none", "read", "triage", "write", "maintain", "admin"}

func hasMinimumRole(role, minimumRole string) bool {
	return slices.Index(roles, role) >= slices.Index(roles, minimumRole)
}

// coversRepo reports whether an App's or a workflow's token is for the repository.
func (g *principal) coversRepo(r *Repo) bool {
	return slices.Contains(g.repos, r) || (g.repos == nil && g.installation != nil && g.installation.owner == r.Owner)
}

func (g *principal) canViewRepo(r *Repo) bool {
	return !r.private || g.isAppJWT || g.coversRepo(r) || (g.appID == 0 && r.getRole(g.login) != "none")
}

// hasPermission checks a permission such as "statuses=write". Public repositories need
// none for reading.
func (g *principal) hasPermission(r *Repo, permission string) bool {
	name, level, _ := strings.Cut(permission, "=")
	switch {
	case permission == "" || (level == "read" && name != "administration" && !r.private):
		return true
	case g.appID != 0:
		return g.coversRepo(r) && g.scopes.allowsAccess(name, level)
	case name == "administration":
		return r.getRole(g.login) == "admin"
	case name == "checks" && level == "write": // only Apps write check runs
		return false
	}
	return hasMinimumRole(r.getRole(g.login), level)
}

func (g *principal) newForbiddenResponse() response {
	switch {
	case g == anonymous:
		return newErrorResponse(http.StatusUnauthorized, "Requires authentication")
	case g.appID == 0:
		return newErrorResponse(http.StatusForbidden, "Resource not accessible by personal access token")
	}
	return newErrorResponse(http.StatusForbidden, "Resource not accessible by integration")
}

// GrantRole assigns the user login a role: none, read, triage, write, maintain or admin.
func (r *Repo) GrantRole(login, role string) {
	defer r.server.lock()()
	r.roles[strings.ToLower(login)] = role
}

func (r *Repo) getRole(login string) string {
	role := r.roles[strings.ToLower(login)]
	switch {
	case hasMinimumRole(role, "read"):
		return role
	case r.private || isBot(login):
		return "none"
	}
	return "read"
}

// SetTeamMembers sets the members of a team, named as in "acme/security".
func (s *Server) SetTeamMembers(name string, members ...string) {
	defer s.lock()()
	s.teams[strings.ToLower(name)] = append([]string{}, members...)
}

func isBot(login string) bool { return strings.HasSuffix(login, "[bot]") }

func (s *Server) renderUser(login string) *github.User {
	if s.users[login] == 0 {
		s.users[login] = s.nextID()
	}
	kind := "User"
	if isBot(login) {
		kind = "Bot"
	}
	return &github.User{Login: &login, ID: new(s.users[login]), NodeID: formatNodeID(kind, s.users[login]), Type: &kind, HTMLURL: new(s.URL + "/" + login)}
}

func formatNodeID(kind string, id int64) *string { return new(fmt.Sprintf("%s_%d", kind, id)) }

func init() {
	routes = append(routes,
		route{"GET /user", "", getViewer},
		route{"GET /repos/{owner}/{repo}/collaborators/{username}/permission", "metadata=read", getPermission},
		route{"GET /orgs/{org}/teams/{team_slug}", "", getTeam},
		route{"GET /orgs/{org}/teams/{team_slug}/memberships/{username}", "", getMembership},
	)
}

func getViewer(c *requestContext) response {
	if c.principal == anonymous || c.principal.appID != 0 {
		return c.principal.newForbiddenResponse()
	}
	return newOKResponse(c.renderUser(c.principal.login))
}

func getPermission(c *requestContext) response {
	if c.principal == anonymous {
		return c.principal.newForbiddenResponse()
	}
	if c.principal.appID == 0 && !hasMinimumRole(c.repo.getRole(c.principal.login), "write") {
		return newErrorResponse(http.StatusForbidden, "Must have push access to view collaborator permission.")
	}
	role := c.repo.getRole(c.params["username"])
	legacyPermission := strings.NewReplacer("maintain", "write", "triage", "read").Replace(role)
	user := c.renderUser(c.params["username"])
	user.RoleName = &role
	user.Permissions = renderPermissions(role)
	return newOKResponse(map[string]any{"permission": legacyPermission, "role_name": role, "user": user})
}

// findTeamMembers returns nil if the team does not exist or the caller cannot access it;
// GitHub returns 404 in both cases.
func (c *requestContext) findTeamMembers(org, slug string) []string {
	if c.principal == anonymous || (c.principal.appID != 0 && !c.principal.scopes.allowsAccess("members", "read")) {
		return nil
	}
	return c.teams[strings.ToLower(org+"/"+slug)]
}

func getTeam(c *requestContext) response {
	if c.findTeamMembers(c.params["org"], c.params["team_slug"]) == nil {
		return newNotFoundResponse()
	}
	return newOKResponse(github.Team{Slug: new(c.params["team_slug"]), Name: new(c.params["team_slug"])})
}

func getMembership(c *requestContext) response {
	if !slices.Contains(c.findTeamMembers(c.params["org"], c.params["team_slug"]), c.params["username"]) {
		return newNotFoundResponse()
	}
	return newOKResponse(github.Membership{State: new("active"), Role: new("member")})
}

func renderPermissions(role string) *github.RepositoryPermissions {
	hasRole := func(level string) *bool { return new(hasMinimumRole(role, level)) }
	return &github.RepositoryPermissions{Pull: hasRole("read"), Triage: hasRole("triage"), Push: hasRole("write"), Maintain: hasRole("maintain"), Admin: hasRole("admin")}
}
