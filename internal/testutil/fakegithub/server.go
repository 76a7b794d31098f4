// Package fakegithub is the one stateful fake GitHub of loopward's tests.
//
// A test simulates users through the methods of Repo and Pull, while loopward accesses the
// same state over HTTP: git, REST, GraphQL and artifact uploads. A request that violates
// GitHub's OpenAPI description or GraphQL schema fails the test.
//
// To add a REST endpoint, append to routes from a file of its own. To add a
// GraphQL field, add a line to its type's node.
package fakegithub

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"
)

// Server is a fake GitHub on two loopback ports. It is safe for concurrent use.
type Server struct {
	// URL replaces github.com, and APIURL replaces api.github.com.
	URL, APIURL string

	t              testing.TB
	reposDirectory string // parent directory of the bare repositories
	specDirectory  string // directory of the OpenAPI description, GraphQL schema and example payloads

	mu                sync.Mutex
	now               time.Time
	lastID            int64
	skipValidation    bool
	users             map[string]int64
	teams             map[string][]string
	repos             map[string]*Repo
	reposByFormerName map[string]*Repo // by former name
	tokens            map[string]*principal
	app               *App
	runs              map[int64]*WorkflowRun
	requests          []Request
	interceptors      []*func(Request) *Fault
	events            []Event
}

// New starts a fake GitHub that is closed when the test ends.
func New(t testing.TB) *Server {
	t.Helper()
	s := &Server{
		t: t, reposDirectory: t.TempDir(), specDirectory: InstallSpecs(t),
		now: time.Now().UTC().Truncate(time.Second),
		// Real ids no longer fit in 32 bits.
		lastID: 5_000_000_000,
		users:  map[string]int64{ActionsLogin: 41898282, DependabotLogin: 49699333},
		teams:  map[string][]string{}, repos: map[string]*Repo{}, reposByFormerName: map[string]*Repo{},
		tokens: map[string]*principal{}, runs: map[int64]*WorkflowRun{},
	}
	web := httptest.NewServer(http.HandlerFunc(s.serveWeb))
	api := httptest.NewServer(http.HandlerFunc(s.serveAPI))
	t.Cleanup(web.Close)
	t.Cleanup(api.Close)
	s.URL = web.URL
	s.APIURL = api.URL
	return s
}

// Env returns the variables that point loopward at this server.
func (s *Server) Env() []string {
	return []string{"GITHUB_SERVER_URL=" + s.URL, "GITHUB_API_URL=" + s.APIURL, "GITHUB_GRAPHQL_URL=" + s.APIURL + "/graphql"}
}

// SkipValidation stops checking REST requests against the OpenAPI description,
// for load tests.
func (s *Server) SkipValidation() {
	defer s.lock()()
	s.skipValidation = true
}

// Now reads the server's clock. It starts at the real time, and only writes
// and Advance move it.
func (s *Server) Now() time.Time {
	defer s.lock()()
	return s.now.Truncate(time.Second)
}

// AdvanceClock adds duration to the server's clock.
func (s *Server) AdvanceClock(duration time.Duration) {
	defer s.lock()()
	s.now = s.now.Add(duration)
}

// lock acquires s.mu, which guards all of the server's state.
func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

func (s *Server) nextTimestamp() time.Time {
	s.now = s.now.Add(time.Second)
	return s.now.Truncate(time.Second)
}

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

// reportError fails the test without stopping the goroutine, which may be an HTTP handler
// that has locked s.mu.
func (s *Server) reportError(err error) {
	if err != nil {
		s.t.Errorf("fake GitHub: %v", err)
	}
}

// copyValues dereferences each item, so that tests read no shared state.
func copyValues[T any](items []*T) []T {
	return mapSlice(items, func(item *T) T { return *item })
}

// mapSlice applies transform to each item. The result is never nil, because GitHub never
// returns null for a list.
func mapSlice[T, U any](items []T, transform func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = transform(item)
	}
	return out
}

// filterSlice returns a new slice of the items that satisfy predicate.
func filterSlice[T any](items []T, predicate func(T) bool) []T {
	out := []T{}
	for _, item := range items {
		if predicate(item) {
			out = append(out, item)
		}
	}
	return out
}
