package github

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/org/loopward/internal/retry"
)

const (
	maxAttempts = 3
	// initialRetryDelay is the delay before the first retry.
	initialRetryDelay = 200 * time.Millisecond
	maxRetryDelay     = 5 * time.Second
	// maxRateLimitWait is the maximum rate-limit wait per attempt. It exceeds the one minute that
	// GitHub requires when a response has no reset time.
	maxRateLimitWait  = 90 * time.Second
	maxErrorBodyBytes = 64 << 10
)

// retryTransport authenticates requests, waits for rate limits and retries idempotent requests.
type retryTransport struct {
	host  string
	token TokenSource
}

func (t *retryTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	for attemptNumber := 1; ; attemptNumber++ {
		attempt, err := t.prepareRequest(req)
		if err != nil {
			return nil, err
		}
		resp, err := http.DefaultTransport.RoundTrip(attempt)
		delay, isRateLimited := getRateLimitDelay(resp)
		if !isRateLimited {
			failed := err != nil || resp.StatusCode >= http.StatusInternalServerError
			if !failed || !isIdempotent(req) || attemptNumber == maxAttempts {
				return resp, err
			}
			delay = retry.Delay(attemptNumber, initialRetryDelay, maxRetryDelay)
		}
		if err == nil {
			resp.Body.Close()
		}
		if isRateLimited && (delay > maxRateLimitWait || attemptNumber == maxAttempts) {
			return nil, &RateLimitError{ResetAt: time.Now().Add(delay)}
		}
		if err := retry.Sleep(req.Context(), delay); err != nil {
			return nil, err
		}
	}
}

func (t *retryTransport) prepareRequest(req *http.Request) (*http.Request, error) {
	attempt := req.Clone(req.Context())
	if req.GetBody != nil {
		body, err := req.GetBody()
		if err != nil {
			return nil, err
		}
		attempt.Body = body
	}
	// HTTP 302 redirects to a signed storage URL, which must not receive the token.
	isDownload := req.Response != nil && req.Response.StatusCode == http.StatusFound
	if t.token == nil || isDownload || req.URL.Host != t.host {
		return attempt, nil
	}
	token, err := t.token(req.Context())
	if token != "" {
		attempt.Header.Set("Authorization", "Bearer "+token)
	}
	return attempt, err
}

// isIdempotent reports whether req is idempotent. Other requests are retried by
// createWithRetries.
func isIdempotent(req *http.Request) bool {
	lastSegment := req.URL.Path[strings.LastIndexByte(req.URL.Path, '/')+1:]
	return req.Method != http.MethodPost || lastSegment == "graphql" || lastSegment == "labels" || lastSegment == "reactions" || lastSegment == "access_tokens"
}

// getRateLimitDelay returns the required delay and true if resp is a rate-limit response. The body
// of any other HTTP 403 response stays readable.
func getRateLimitDelay(resp *http.Response) (time.Duration, bool) {
	if resp == nil || (resp.StatusCode != http.StatusForbidden && resp.StatusCode != http.StatusTooManyRequests) {
		return 0, false
	}
	if seconds, err := strconv.Atoi(resp.Header.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if reset, err := strconv.ParseInt(resp.Header.Get("X-RateLimit-Reset"), 10, 64); err == nil && resp.Header.Get("X-RateLimit-Remaining") == "0" {
		return max(time.Second, time.Until(time.Unix(reset, 0))), true
	}
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBodyBytes))
	resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return time.Minute, resp.StatusCode == http.StatusTooManyRequests || bytes.Contains(body, []byte("rate limit"))
}

// createWithRetries sends a non-idempotent request. GitHub can return an error after applying it, so
// it is retried only if isCreated returns false.
func createWithRetries(ctx context.Context, send func() error, isCreated func() (bool, error)) error {
	for attemptNumber := 1; ; attemptNumber++ {
		err := send()
		if !mayHaveSucceeded(err) || retry.Sleep(ctx, retry.Delay(attemptNumber, initialRetryDelay, maxRetryDelay)) != nil {
			return err
		}
		exists, lookupErr := isCreated()
		if exists {
			return nil
		}
		if lookupErr != nil || attemptNumber == maxAttempts {
			return err
		}
	}
}
