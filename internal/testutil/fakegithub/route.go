package fakegithub

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// A route is one endpoint. Its handler runs with the server locked.
type route struct {
	// pattern is the method and the path as the OpenAPI description spells
	// them. A last {name...} takes the rest of the path.
	pattern string
	// permission is the permission on {owner}/{repo}, as in "statuses=write".
	permission string
	handle     func(*requestContext) response
}

// routes are served at APIURL, and webRoutes, unvalidated, at URL.
var routes, webRoutes []route

// A requestContext is one request, with the resources in its path resolved.
type requestContext struct {
	*Server
	request   *http.Request
	params    map[string]string
	query     url.Values
	body      []byte
	header    http.Header // response headers
	principal *principal  // never nil: see anonymous
	repo      *Repo
	issue     *Issue
	pull      *Pull
	comment   *Comment
}

// A response's body is sent unchanged if it is []byte, and otherwise as JSON.
type response struct {
	status int
	body   any
}

func newOKResponse(body any) response      { return response{http.StatusOK, body} }
func newCreatedResponse(body any) response { return response{http.StatusCreated, body} }
func newNotFoundResponse() response        { return newErrorResponse(http.StatusNotFound, "Not Found") }

func newErrorResponse(status int, message string) response {
	return response{status, map[string]string{"message": message, "status": strconv.Itoa(status)}}
}

func newValidationResponse(reason string) response {
	return response{http.StatusUnprocessableEntity, map[string]any{"message": "Unprocessable Entity", "errors": []string{reason}, "status": "422"}}
}

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	s.serveRoutes(w, r, KindAPI, routes)
}

func (s *Server) serveWeb(w http.ResponseWriter, r *http.Request) {
	if getGitPathSuffix(r.URL.Path) != "" {
		s.serveGit(w, r)
		return
	}
	s.serveRoutes(w, r, KindWeb, webRoutes)
}

func (s *Server) serveRoutes(w http.ResponseWriter, r *http.Request, kind RequestKind, table []route) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client disconnected during the request
	}
	matchedRoute, params := matchRoute(table, r)
	if matchedRoute == nil {
		s.t.Errorf("fake GitHub: no route for %s %s", r.Method, r.URL.Path)
		writeResponse(w, newNotFoundResponse())
		return
	}
	c := &requestContext{Server: s, request: r, params: params, query: r.URL.Query(), body: body, header: w.Header()}
	s.interceptAndLog(w, r, Request{Kind: kind, Route: matchedRoute.pattern, Body: body}, func() response { return c.dispatchRequest(kind, matchedRoute) })
}

func (c *requestContext) dispatchRequest(kind RequestKind, matchedRoute *route) response {
	defer c.lock()()
	c.header.Set("Date", c.now.Format(http.TimeFormat))
	c.principal = c.authenticateRequest(c.request)
	if kind == KindWeb {
		c.principal = cmp.Or(c.principal, anonymous)
		return matchedRoute.handle(c)
	}
	if c.principal == nil {
		return newErrorResponse(http.StatusUnauthorized, "Bad credentials")
	}
	if strings.HasSuffix(matchedRoute.pattern, "/labels") && bytes.HasPrefix(c.body, []byte("[")) {
		// The description allows a bare list in its prose, but not in its schema.
		c.body = fmt.Appendf(nil, `{"labels":%s}`, c.body)
	}
	if !c.skipValidation && matchedRoute.pattern != graphQLRoute {
		if err := c.validateRequest(matchedRoute.pattern); err != nil {
			c.t.Errorf("fake GitHub: %s violates GitHub's OpenAPI description: %.600s", matchedRoute.pattern, err)
			return newValidationResponse(err.Error())
		}
	}
	if c.params["repo"] != "" {
		if !c.resolvePathParams() {
			return newNotFoundResponse()
		}
		permission := matchedRoute.permission
		if c.pull != nil {
			// A pull request's comments and labels are under /issues, but not under its permission.
			permission = strings.Replace(permission, "issues=", "pull_requests=", 1)
		}
		if !c.principal.hasPermission(c.repo, permission) {
			c.header.Set("X-Accepted-GitHub-Permissions", permission)
			return c.principal.newForbiddenResponse()
		}
	}
	return matchedRoute.handle(c)
}

// resolvePathParams resolves the resources in the path, and reports whether they exist and
// the caller can access them.
func (c *requestContext) resolvePathParams() bool {
	c.repo = c.repos[strings.ToLower(c.params["owner"]+"/"+c.params["repo"])]
	if c.repo == nil || !c.principal.canViewRepo(c.repo) {
		return false
	}
	if c.params["comment_id"] != "" && strings.Contains(c.request.URL.Path, "/issues/comments/") {
		c.comment = c.repo.comments[c.getIntParam("comment_id")]
		if c.comment == nil {
			return false
		}
		c.issue = c.comment.issue
		c.pull = c.comment.issue.pull
	}
	for _, name := range []string{"issue_number", "pull_number"} {
		if c.params[name] == "" {
			continue
		}
		c.issue = c.repo.findIssue(int(c.getIntParam(name)))
		if c.issue == nil {
			return false
		}
		c.pull = c.issue.pull
	}
	return c.params["pull_number"] == "" || c.pull != nil
}

// matchRoute returns the matching route with the fewest placeholders.
func matchRoute(table []route, r *http.Request) (best *route, params map[string]string) {
	path := strings.Split(r.Method+" "+r.URL.EscapedPath(), "/")
	for i, candidate := range table {
		if candidateParams := matchPattern(strings.Split(candidate.pattern, "/"), path); candidateParams != nil && (best == nil || len(candidateParams) < len(params)) {
			best = &table[i]
			params = candidateParams
		}
	}
	return best, params
}

func matchPattern(pattern, path []string) map[string]string {
	if len(path) < len(pattern) || (len(path) > len(pattern) && !strings.HasSuffix(pattern[len(pattern)-1], "...}")) {
		return nil
	}
	params := map[string]string{}
	for i, segment := range pattern {
		switch {
		case strings.HasSuffix(segment, "...}"):
			params[strings.Trim(segment, "{.}")], _ = url.PathUnescape(strings.Join(path[i:], "/"))
		case strings.HasPrefix(segment, "{"):
			params[strings.Trim(segment, "{}")], _ = url.PathUnescape(path[i])
		case segment != path[i]:
			return nil
		}
	}
	return params
}

func writeResponse(w http.ResponseWriter, r response) {
	body, raw := r.body.([]byte)
	if !raw && r.body != nil {
		body, _ = json.Marshal(r.body)
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
	}
	w.WriteHeader(r.status)
	_, _ = w.Write(body)
}

func (c *requestContext) decodeBody(into any) {
	if len(c.body) > 0 {
		c.reportError(json.Unmarshal(c.body, into))
	}
}

func (c *requestContext) getIntParam(param string) int64 {
	n, _ := strconv.ParseInt(c.params[param], 10, 64)
	return n
}

// matchesFilter reports whether the query parameter filter is absent or equals value.
func (c *requestContext) matchesFilter(filter, value string) bool {
	return c.query.Get(filter) == "" || c.query.Get(filter) == value
}

const (
	defaultPageSize = 30
	maxPageSize     = 100
)

// paginate renders the requested page of items, and links to the next and the last.
func paginate[T, U any](c *requestContext, items []T, render func(T) U) []U {
	pageSize, _ := strconv.Atoi(c.query.Get("per_page"))
	pageNumber, _ := strconv.Atoi(c.query.Get("page"))
	pageSize = min(cmp.Or(pageSize, defaultPageSize), maxPageSize)
	pageNumber = max(pageNumber, 1)
	if lastPage := (len(items) + pageSize - 1) / pageSize; pageNumber < lastPage {
		formatLink := func(n int, rel string) string {
			query := c.request.URL.Query()
			query.Set("page", strconv.Itoa(n))
			return fmt.Sprintf("<%s%s?%s>; rel=%q", c.APIURL, c.request.URL.EscapedPath(), query.Encode(), rel)
		}
		c.header.Set("Link", formatLink(pageNumber+1, "next")+", "+formatLink(lastPage, "last"))
	}
	return mapSlice(items[min((pageNumber-1)*pageSize, len(items)):min(pageNumber*pageSize, len(items))], render)
}
