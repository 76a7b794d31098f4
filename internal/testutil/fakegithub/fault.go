package fakegithub

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync/atomic"
	"time"
)

// RequestKind identifies the GitHub service that received a request.
type RequestKind string

// The kinds of request. Only KindAPI requests count against GitHub's rate limit.
const (
	KindAPI RequestKind = "api" // REST and GraphQL
	KindGit RequestKind = "git"
	KindWeb RequestKind = "web" // artifact storage and pages
)

// Request is one entry of the request log.
type Request struct {
	Kind   RequestKind
	Method string
	Path   string
	// Route is the endpoint, as in "POST /repos/{owner}/{repo}/statuses/{sha}".
	Route string
	Query url.Values
	Body  []byte
	// Login is the authenticated login, or "".
	Login string
	// Status is the response status code. It is 0 in an interceptor and for a dropped connection.
	Status int
	// ResponseBytes is the size of the body of a git or storage response.
	ResponseBytes int
}

func (r Request) String() string { return r.Method + " " + r.Path + " " + strconv.Itoa(r.Status) }

// Fault is an injected error response.
type Fault struct {
	// Status is 502 unless set.
	Status  int
	Message string
	Header  http.Header
	// AfterHandler runs the handler before returning the error response.
	AfterHandler bool
	// DropConnection closes the connection without a reply.
	DropConnection bool
}

// NewSecondaryRateLimitFault returns GitHub's secondary rate limit response.
func NewSecondaryRateLimitFault(retryAfter time.Duration) *Fault {
	return &Fault{
		Status:  http.StatusForbidden,
		Message: "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.",
		Header:  http.Header{"Retry-After": {strconv.Itoa(int(retryAfter.Seconds()))}},
	}
}

// NewPrimaryRateLimitFault returns GitHub's primary rate limit response, which expires at reset.
func NewPrimaryRateLimitFault(reset time.Time) *Fault {
	return &Fault{
		Status: http.StatusForbidden, Message: "API rate limit exceeded for installation.",
		Header: http.Header{
			"X-Ratelimit-Limit": {"1000"}, "X-Ratelimit-Used": {"1000"}, "X-Ratelimit-Remaining": {"0"},
			"X-Ratelimit-Resource": {"core"}, "X-Ratelimit-Reset": {strconv.FormatInt(reset.Unix(), 10)},
		},
	}
}

// InterceptRequests calls interceptor before each request, until stop is called. It runs without
// the server's lock, so it may block, modify the state or return a Fault.
func (s *Server) InterceptRequests(interceptor func(Request) *Fault) (stop func()) {
	defer s.lock()()
	s.interceptors = append(s.interceptors, &interceptor)
	return func() {
		defer s.lock()()
		s.interceptors = filterSlice(s.interceptors, func(other *func(Request) *Fault) bool { return other != &interceptor })
	}
}

// FailNthRequest fails the nth API request from now, counting from 1.
func (s *Server) FailNthRequest(n int, fault Fault) (stop func()) {
	var requestCount atomic.Int64
	return s.InterceptRequests(func(r Request) *Fault {
		if r.Kind == KindAPI && requestCount.Add(1) == int64(n) {
			return &fault
		}
		return nil
	})
}

// Requests returns the finished requests of one kind since the last ClearRequests.
func (s *Server) Requests(kind RequestKind) []Request {
	defer s.lock()()
	return filterSlice(s.requests, func(r Request) bool { return r.Kind == kind })
}

// ClearRequests empties the request log.
func (s *Server) ClearRequests() {
	defer s.lock()()
	s.requests = nil
}

// interceptAndLog runs the interceptors, responds with their fault or the result of
// handle, and logs the request.
func (s *Server) interceptAndLog(w http.ResponseWriter, r *http.Request, entry Request, handle func() response) {
	unlock := s.lock()
	entry.Method = r.Method
	entry.Path = r.URL.Path
	entry.Query = r.URL.Query()
	entry.Login = cmp.Or(s.authenticateRequest(r), anonymous).login
	interceptors := slices.Clone(s.interceptors)
	unlock()

	var fault *Fault
	for _, intercept := range interceptors {
		fault = cmp.Or(fault, (*intercept)(entry))
	}
	var result response
	if fault == nil || fault.AfterHandler {
		result = handle()
	}
	if fault != nil {
		status := cmp.Or(fault.Status, http.StatusBadGateway)
		result = newErrorResponse(status, cmp.Or(fault.Message, http.StatusText(status)))
		clear(w.Header())
		maps.Copy(w.Header(), fault.Header)
	}
	dropped := fault != nil && fault.DropConnection
	if !dropped {
		entry.Status = result.status
		body, _ := result.body.([]byte)
		entry.ResponseBytes = len(body)
	}
	unlock = s.lock()
	s.requests = append(s.requests, entry)
	unlock()
	if dropped {
		panic(http.ErrAbortHandler)
	}
	writeResponse(w, result)
}
