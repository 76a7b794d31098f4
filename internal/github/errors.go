package github

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	rest "github.com/google/go-github/v93/github"
)

// ErrNotFound means that a resource does not exist or is inaccessible to the token.
var ErrNotFound = errors.New("resource not found on GitHub, or inaccessible to the token")

// RateLimitError means that the rate-limit wait exceeds maxRateLimitWait, or that all
// attempts were rate-limited.
type RateLimitError struct{ ResetAt time.Time }

func (e *RateLimitError) Error() string {
	return "GitHub rate limit exceeded: retry after " + e.ResetAt.UTC().Format("15:04:05 MST")
}

// PermissionError means that the token lacks a permission.
type PermissionError struct {
	// Permission uses workflow syntax, such as "statuses: write".
	Permission string
}

func (e *PermissionError) Error() string {
	return fmt.Sprintf("the token lacks the permission %q: grant it in the workflow's permissions or in the App's settings", e.Permission)
}

// configError is a configuration error, which is not retryable.
type configError struct{ error }

func (e configError) Unwrap() error { return e.error }

// WrapError converts an API error to a user-facing one. operation describes the request,
// such as "setting the status", and permission is the one it requires. Only a permission
// failure becomes a PermissionError: GitHub also returns HTTP 403 for locked threads,
// archived repositories and IP allow lists.
func WrapError(err error, operation, permission string) error {
	if err == nil {
		return nil
	}
	var (
		responseErr  *rest.ErrorResponse
		graphQLErr   *graphQLError
		rateLimitErr *rest.RateLimitError
		urlErr       *url.Error
	)
	switch {
	case errors.As(err, &responseErr):
		err = convertResponseError(responseErr, permission)
	case errors.As(err, &graphQLErr) && graphQLErr.Type == "NOT_FOUND":
		err = fmt.Errorf("%w (%s)", ErrNotFound, graphQLErr.Message)
	case errors.As(err, &graphQLErr) && permission != "" && isPermissionMessage(graphQLErr.Message):
		err = &PermissionError{Permission: graphQLErr.getRequiredPermission(permission)}
	case errors.As(err, &rateLimitErr):
		err = &RateLimitError{ResetAt: rateLimitErr.Rate.Reset.Time}
	case errors.As(err, &urlErr):
		err = urlErr.Err // the URL may contain a signature
	}
	return fmt.Errorf("%s: %w", operation, err)
}

func convertResponseError(responseErr *rest.ErrorResponse, permission string) error {
	switch code := responseErr.Response.StatusCode; {
	case code == http.StatusUnauthorized:
		return configError{fmt.Errorf("GitHub does not accept the credentials (%s): check that they are set and have not expired", responseErr.Message)}
	case code == http.StatusForbidden && permission != "" && isPermissionMessage(responseErr.Message):
		return &PermissionError{Permission: permission}
	case code == http.StatusNotFound:
		return ErrNotFound
	}
	return responseErr
}

func isPermissionMessage(message string) bool { return strings.Contains(message, "not accessible by") }

// hasErrorMessage reports whether err is an API error whose message contains substring.
func hasErrorMessage(err error, substring string) bool {
	responseErr, ok := errors.AsType[*rest.ErrorResponse](err)
	return ok && strings.Contains(responseErr.Message, substring)
}

// getStatusCode returns the HTTP status code of err, or 0.
func getStatusCode(err error) int {
	if responseErr, ok := errors.AsType[*rest.ErrorResponse](err); ok {
		return responseErr.Response.StatusCode
	}
	return 0
}

// hasStatusCode reports whether err is an API error with one of codes. It is
// false for rate-limit errors, which have their own types in go-github.
func hasStatusCode(err error, codes ...int) bool { return slices.Contains(codes, getStatusCode(err)) }

// IsUnauthorized reports whether err is an HTTP 401 response.
func IsUnauthorized(err error) bool { return hasStatusCode(err, http.StatusUnauthorized) }

// mayHaveSucceeded reports whether the request that failed with err may have taken effect.
func mayHaveSucceeded(err error) bool {
	var (
		rateLimitErr     *RateLimitError
		restRateLimitErr *rest.RateLimitError
	)
	if err == nil || errors.As(err, &rateLimitErr) || errors.As(err, &restRateLimitErr) {
		return false
	}
	code := getStatusCode(err)
	return code == 0 || code >= http.StatusInternalServerError
}

// IsNotFound reports whether err means that the resource does not exist. GitHub returns
// HTTP 422 for an unknown commit.
func IsNotFound(err error) bool {
	return errors.Is(err, ErrNotFound) || hasStatusCode(err, http.StatusNotFound, http.StatusUnprocessableEntity)
}

// IsRetryable reports whether err, or any error joined in it, is transient. An outage is
// transient; a missing permission is not.
func IsRetryable(err error) bool {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return slices.ContainsFunc(joined.Unwrap(), IsRetryable)
	}
	_, isPermissionErr := errors.AsType[*PermissionError](err)
	_, isConfigErr := errors.AsType[configError](err)
	code := getStatusCode(err)
	return err != nil && !isPermissionErr && !isConfigErr && !errors.Is(err, ErrNotFound) && (code == 0 || code >= http.StatusInternalServerError)
}
