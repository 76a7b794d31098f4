// Package fakemodel is a model server on loopback for tests. It speaks each
// provider's dialect, refuses requests that the real service would refuse,
// records every call, and answers as a Script says.
package fakemodel

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/org/loopward/reviewer/provider"
)

// Spec names the fake as a model, and Key is the key that Env and Options give.
const (
	Spec = "openai:fake"
	Key  = "key-of-the-fake-model"
)

// Server is a running fake.
type Server struct {
	// URL is the base URL for any provider.
	URL string

	t      testing.TB
	mu     sync.Mutex
	script Script
	calls  []Call
}

// New starts a server that lasts as long as the test.
func New(t testing.TB, script Script) *Server {
	s := &Server{t: t, script: script}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL + "/v1"
	return s
}

// Args returns the flags that point loopward at the server.
func (s *Server) Args() []string { return []string{"--model", Spec, "--base-url", s.URL} }

// Env returns the variable that holds the key for Spec.
func (s *Server) Env() []string { return []string{"OPENAI_API_KEY=" + Key} }

// Options points a provider at the server.
func (s *Server) Options() provider.Options {
	return provider.Options{BaseURL: s.URL, Key: Key, Getenv: func(string) string { return "" }}
}

// Set changes how the server answers.
func (s *Server) Set(script Script) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = script
}

// Calls returns the calls received, those still waiting for a reply included.
func (s *Server) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// Take returns the calls received and forgets them.
func (s *Server) Take() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	calls := s.calls
	s.calls = nil
	return calls
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the caller was killed
	}
	call, err := readCall(r, body)
	if err != nil {
		s.t.Errorf("the real service would refuse this request to %s: %v", r.URL.Path, err)
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	s.calls = append(s.calls, call)
	script := s.script
	s.mu.Unlock()

	reply := script(call)
	maps.Copy(w.Header(), reply.Header)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(cmp.Or(reply.Status, http.StatusOK))
	if reply.Body != "" {
		_, _ = io.WriteString(w, reply.Body)
		return
	}
	_ = json.NewEncoder(w).Encode(wrapReply(call, reply))
}
