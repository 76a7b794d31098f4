package provider

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Kind classifies a failure by how it can be handled.
type Kind string

// The kinds of failure.
const (
	// Malformed is a reply that is empty or not in the form asked for.
	Malformed Kind = "format"
	// CutOff is a reply that reached its token limit.
	CutOff Kind = "cut-off"
	// Overflow is a prompt, or a limit on the reply, too long for the model.
	Overflow Kind = "overflow"
	// Refused is a refusal by the model or by a content filter.
	Refused Kind = "refusal"
	// RateLimited asks the caller to slow down.
	RateLimited Kind = "rate-limit"
	// Unavailable is a server's error, or a server that cannot be reached.
	Unavailable Kind = "unavailable"
	// Lost is a call that was sent and got no answer, so its cost is unknown.
	Lost Kind = "lost"
	// Rejected is a request that the server does not take in this form.
	Rejected Kind = "rejected"
	// Denied is a bad key, an empty balance, or a wrong model or address.
	Denied Kind = "denied"
	// NoKey is a call that was never sent, because there is no credential.
	NoKey Kind = "no-key"
)

// Transient reports whether the same request may succeed later.
func (k Kind) Transient() bool { return k == RateLimited || k == Unavailable || k == Lost }

// Error is a failed call. Its message never contains the key.
type Error struct {
	Kind    Kind
	Message string
	// RetryAfter is the delay that the server asked for, or nil.
	RetryAfter *time.Duration
	// Overloaded is true if the server itself answered with a transient error.
	Overloaded bool
	// Parameter names the part of the request that the server rejected, if known.
	Parameter Parameter
}

// Parameter is a part of a request that a caller can change and send again.
type Parameter string

// The parameters that some models do not accept.
const (
	OutputTokensParameter Parameter = "output tokens"
	ToolsParameter        Parameter = "tools"
)

func (e *Error) Error() string { return e.Message }

// KindOf returns the kind of a failure: none for nil, and Unavailable for an
// error that is no *Error.
func KindOf(err error) Kind {
	if err == nil {
		return ""
	}
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Kind
	}
	return Unavailable
}

// apiError is what providers put under "error": an object, or a bare string.
type apiError struct {
	Message string `json:"message"`
	Type    string `json:"type"`
	// Code is a word at OpenAI and an HTTP status at OpenRouter.
	Code json.RawMessage `json:"code"`
}

func (e *apiError) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &e.Message) == nil {
		return nil
	}
	type fields apiError
	return json.Unmarshal(data, (*fields)(e))
}

func (e apiError) containsPhrase(phrases ...string) bool {
	description := strings.ToLower(e.Type + " " + string(e.Code) + " " + e.Message)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(description, phrase) })
}

// The phrases by which providers reject a limit on the reply, and a parameter that a model lacks.
var (
	outputLimitPhrases = []string{"tokens is too large", "maximum allowed number of output tokens", "valid range of max_tokens", "maxoutputtokens"}
	// OpenRouter sends these with HTTP 404.
	noEndpointPhrases = []string{"can handle the requested parameters", "that support tool use"}
)

// classifyError returns an Error with no message. status is 200 for an error inside a successful response.
func (e apiError) classifyError(status int, header http.Header) *Error {
	if code, err := strconv.Atoi(strings.Trim(string(e.Code), `"`)); err == nil && status == http.StatusOK {
		status = code
	}
	failure := &Error{Kind: e.findKind(status, header), RetryAfter: parseRetryAfter(header)}
	failure.Overloaded = failure.Kind.Transient()
	switch {
	case failure.Kind == Overflow && e.containsPhrase(outputLimitPhrases...):
		failure.Parameter = OutputTokensParameter
	case failure.Kind == Rejected && (e.containsPhrase("tool", "function call") || e.containsPhrase(noEndpointPhrases...)):
		failure.Parameter = ToolsParameter
	}
	return failure
}

func (e apiError) findKind(status int, header http.Header) Kind {
	switch {
	case status == http.StatusUnauthorized,
		e.containsPhrase("insufficient_quota", "invalid_api_key", "api key not valid", "authentication_error", "credit balance", "usage limits"):
		return Denied
	case status == http.StatusRequestEntityTooLarge, e.containsPhrase(outputLimitPhrases...),
		e.containsPhrase("prompt is too long", "input is too long", "request too large", "exceeds the maximum number of tokens"),
		e.containsPhrase("context length", "context_length", "context size", "context_size", "context window", "context limit"):
		return Overflow
	case e.containsPhrase(noEndpointPhrases...):
		return Rejected
	case status < 500 && e.containsPhrase("moderation", "content_filter", "content_policy", "flagged"):
		return Refused
	case header.Get("X-Should-Retry") == "false" && status >= 500:
		return Rejected
	case status == http.StatusTooManyRequests, e.containsPhrase("rate_limit"),
		status == http.StatusPaymentRequired && parseRetryAfter(header) != nil:
		return RateLimited
	case header.Get("X-Should-Retry") == "true", status >= 500, status == http.StatusOK,
		status == http.StatusRequestTimeout, status == http.StatusConflict:
		return Unavailable
	case status == http.StatusBadRequest, status == http.StatusUnprocessableEntity:
		return Rejected
	}
	return Denied
}

// parseRetryAfter reads the delay that a server asks for, as the vendors' SDKs do.
func parseRetryAfter(header http.Header) *time.Duration {
	toDuration := func(seconds float64) *time.Duration {
		return new(time.Duration(min(seconds, 24*60*60) * float64(time.Second)))
	}
	if milliseconds, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil && milliseconds >= 0 {
		return toDuration(milliseconds / 1000)
	}
	if seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil && seconds >= 0 {
		return toDuration(seconds)
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return toDuration(max(0, time.Until(date).Seconds()))
	}
	return nil
}

// checkStopReason accepts only a reply that ended naturally, or with tool calls.
func checkStopReason(reason string, reply Reply) error {
	switch strings.ToLower(reason) {
	case "stop", "end_turn":
		return nil
	case "tool_calls", "tool_use":
		if len(reply.ToolCalls) > 0 {
			return nil
		}
	case "length", "max_tokens":
		return &Error{Kind: CutOff, Message: "the reply was cut off at its token limit"}
	case "model_context_window_exceeded":
		return &Error{Kind: Overflow, Message: "the reply ran past the model's context window"}
	case "refusal", "content_filter", "safety", "recitation", "blocklist", "prohibited_content", "spii":
		return &Error{Kind: Refused, Message: "the model refused to answer"}
	case "error", "insufficient_system_resource":
		return &Error{Kind: Unavailable, Overloaded: true, Message: "the provider aborted the reply: " + reason}
	}
	return &Error{Kind: Malformed, Message: "the reply did not end normally: its stop reason is " + strconv.Quote(reason)}
}
