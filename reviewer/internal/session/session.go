// Package session is the only path from a review to a model. It charges each
// call to the budget, retries transient failures, and runs tool conversations.
package session

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/org/loopward/internal/retry"
	"github.com/org/loopward/reviewer/internal/budget"
	"github.com/org/loopward/reviewer/internal/contenthash"
	"github.com/org/loopward/reviewer/internal/failure"
	"github.com/org/loopward/reviewer/internal/runlog"
	"github.com/org/loopward/reviewer/internal/source"
	"github.com/org/loopward/reviewer/internal/tools"
	"github.com/org/loopward/reviewer/modelrecord"
	"github.com/org/loopward/reviewer/provider"
)

const (
	// maxFailures in a row end a session.
	maxFailures = 6
	// maxResends of one request leave the last attempt for the fallback model.
	maxResends = maxFailures - 2

	// The delays for an overloaded provider are 6, 12, 24 and 48 seconds, which
	// outlast an overload of a minute. Those for a connection error are short.
	firstOverloadDelay = 6 * time.Second
	firstNetworkDelay  = 250 * time.Millisecond
	// maxDelay is the longest Retry-After that a run waits for.
	maxDelay = 2 * time.Minute
)

// Environment is what all the sessions of one review share.
type Environment struct {
	Budget   *budget.Budget
	Log      *runlog.Recorder
	Sources  *source.Set
	Tools    *tools.Set
	Profiles *Profiles
	// Effort is the reasoning effort of every call.
	Effort string
	// Checkpoint is called after each session that made a call.
	Checkpoint func()
}

// Session counts the attempts at one task, such as one batch.
type Session struct {
	budget.Caller
	// Name identifies the task in the log.
	Name string

	environment *Environment
	// maxInvalidResponses in a row end the session. They are the failures that
	// are the model's own fault.
	maxInvalidResponses                   int
	callCount, failureCount, invalidCount int
	lastFailure                           *failure.Failure
	sentRequests                          map[contenthash.Key]bool
}

// Run calls work with a new session, and then checkpoints what it cost.
func (e *Environment) Run(name string, maxInvalidResponses int, work func(*Session)) {
	s := &Session{Name: name, environment: e, maxInvalidResponses: maxInvalidResponses, sentRequests: map[contenthash.Key]bool{}}
	func() {
		defer e.Budget.Release(&s.Caller)
		work(s)
	}()
	if s.callCount > 0 {
		e.Checkpoint()
	}
}

// IsExhausted reports whether the session may make no more calls.
func (s *Session) IsExhausted() bool {
	return s.failureCount >= maxFailures || s.invalidCount >= s.maxInvalidResponses
}

// Handler accepts a reply by returning nil.
type Handler func(provider.Reply) *failure.Failure

// Ask sends a request and passes the reply to handle. A MaxTokens of 0 stands for
// the model's profile. The same request is resent only after a transient failure.
func (s *Session) Ask(ctx context.Context, model provider.Model, strategy string, request provider.Request, handle Handler) *failure.Failure {
	profiles := s.environment.Profiles
	request.MaxTokens = cmp.Or(request.MaxTokens, profiles.Get(model.Name()).OutputTokens)
	request.Effort = s.environment.Effort
	key := hashRequest(model, request)
	if s.sentRequests[key] {
		return cmp.Or(s.lastFailure, &failure.Failure{Kind: failure.LimitReached, Message: "this prompt has already been sent"})
	}
	s.sentRequests[key] = true
	for resendCount := 0; ; resendCount++ {
		outcome := s.call(ctx, model, strategy, request, handle)
		switch {
		case outcome == nil:
			profiles.recordAccepted(model.Name(), request.MaxTokens)
			return nil
		case resendCount == maxResends, s.IsExhausted(), s.environment.Budget.GetOpenReason(model.Name()) != nil:
			return outcome
		case outcome.Parameter == provider.OutputTokensParameter && request.MaxTokens > MinOutputTokens:
			request.MaxTokens = profiles.recordRejected(model.Name(), request.MaxTokens)
		case !outcome.Kind.Transient() || !s.waitToResend(ctx, outcome, resendCount):
			return outcome
		}
	}
}

func hashRequest(model provider.Model, request provider.Request) contenthash.Key {
	parts := []string{model.Name(), request.System, request.User, strconv.Itoa(request.MaxTokens)}
	for _, turn := range request.Turns {
		parts = append(parts, turn.Message)
	}
	return contenthash.Sum(parts...)
}

// waitToResend returns false at once if the delay would be over maxDelay.
func (s *Session) waitToResend(ctx context.Context, outcome *failure.Failure, resendCount int) bool {
	delay := computeDelay(outcome, resendCount)
	if delay > maxDelay {
		return false
	}
	s.environment.Log.EmitEvent("wait", "%s: waiting %s to try again", s.Name, delay.Round(100*time.Millisecond))
	select {
	case <-time.After(delay):
	case <-ctx.Done():
	}
	return true
}

// computeDelay returns the backoff before a resend. A Retry-After of 0 means at
// once. Any other is a minimum, or a short one would use up the resends in seconds.
func computeDelay(outcome *failure.Failure, resendCount int) time.Duration {
	firstDelay := firstNetworkDelay
	if outcome.Overloaded {
		firstDelay = firstOverloadDelay
	}
	delay := retry.Delay(resendCount+1, firstDelay, maxDelay)
	switch {
	case outcome.RetryAfter == nil:
		return delay
	case *outcome.RetryAfter == 0:
		return 0
	}
	return max(delay, *outcome.RetryAfter)
}

func (s *Session) call(ctx context.Context, model provider.Model, strategy string, request provider.Request, handle Handler) *failure.Failure {
	if s.IsExhausted() {
		return &failure.Failure{Kind: failure.LimitReached, Message: s.lastFailure.Message}
	}
	environment := s.environment
	reservation, refusal := environment.Budget.Reserve(ctx, &s.Caller, model.Name(), request)
	if refusal != nil {
		return refusal
	}
	// These values are settled if the model or a strategy panics, so that no worker waits forever.
	cost := reservation.WorstCase
	outcome := &failure.Failure{Kind: provider.Denied, Message: "the review crashed"}
	defer func() { environment.Budget.Settle(reservation, cost, outcome) }()

	reply, err := model.Complete(ctx, request)
	cost = environment.Budget.ComputeCost(model.Name(), request, reply, provider.KindOf(err))
	if err == nil {
		outcome = handle(reply)
	} else {
		outcome = convertError(ctx, err)
	}

	attempt := modelrecord.Attempt{Task: s.Name, Strategy: strategy, Model: model.Name(), Usage: cost}
	s.callCount += cost.Calls
	switch {
	case outcome == nil:
		s.failureCount = 0
		s.invalidCount = 0
	case outcome.Kind == failure.ToolUse:
		s.failureCount = s.invalidCount // the provider is up again
	default:
		outcome.Message = environment.Sources.Summarize(outcome.Message, modelrecord.MaxMessageBytes)
		outcome.Reply = environment.Sources.Mask(reply.Text)
		attempt.Failure = outcome.Kind
		attempt.Error = outcome.Message
		s.recordFailure(outcome)
	}
	environment.Log.AddAttempt(attempt)
	return outcome
}

func (s *Session) recordFailure(outcome *failure.Failure) {
	s.lastFailure = outcome
	s.failureCount++
	if !outcome.Kind.Transient() && outcome.Kind != provider.CutOff && outcome.Kind != provider.Overflow && outcome.Parameter == "" {
		s.invalidCount++
	}
}

func convertError(ctx context.Context, err error) *failure.Failure {
	if ctx.Err() != nil {
		return failure.NewCancelled(ctx)
	}
	converted := &failure.Failure{Kind: provider.KindOf(err), Message: err.Error()}
	if providerError, ok := errors.AsType[*provider.Error](err); ok {
		converted.RetryAfter = providerError.RetryAfter
		converted.Overloaded = providerError.Overloaded
		converted.Parameter = providerError.Parameter
	}
	return converted
}
