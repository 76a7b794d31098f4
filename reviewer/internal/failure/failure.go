// Package failure describes why a call to a model produced no answer.
package failure

import (
	"context"
	"fmt"
	"time"

	"github.com/org/loopward/reviewer/provider"
)

// Failure is why an attempt produced no answer.
type Failure struct {
	Kind    provider.Kind
	Message string
	// Reply is the model's text, masked, if any arrived.
	Reply string
	// RetryAfter, Overloaded and Parameter are copied from a provider.Error.
	RetryAfter *time.Duration
	Overloaded bool
	Parameter  provider.Parameter
}

// The kinds that do not come from a provider. Audit records store the values.
const (
	// Ungrounded is a reply that quotes code which does not exist.
	Ungrounded provider.Kind = "ungrounded"
	// LimitReached is a call refused for lack of attempts, budget or time.
	LimitReached provider.Kind = "spent"
	// CircuitOpen is a call refused because the model keeps failing.
	CircuitOpen provider.Kind = "given-up"
	// ToolUse is a reply that calls tools: not yet an answer, and not an error.
	ToolUse provider.Kind = "looking"
)

// NewMalformed returns the failure for a reply that could not be parsed.
func NewMalformed(err error) *Failure {
	return &Failure{Kind: provider.Malformed, Message: err.Error()}
}

// NewCancelled returns the failure for a cancelled context.
func NewCancelled(ctx context.Context) *Failure {
	return &Failure{Kind: LimitReached, Message: fmt.Sprintf("the review was stopped: %v", context.Cause(ctx))}
}

// NewCeilingExceeded returns the failure for a call that the budget refused.
func NewCeilingExceeded(ceiling string) *Failure {
	return &Failure{Kind: LimitReached, Message: "the next call could exceed " + ceiling}
}
