package budget

import (
	"fmt"

	"github.com/org/loopward/reviewer/internal/failure"
	"github.com/org/loopward/reviewer/provider"
)

const (
	// maxConsecutiveFailures opens the circuit, however large the change is.
	maxConsecutiveFailures = 12
	// maxInitialInFlight calls may be in flight before a model's first valid reply.
	// That leaves enough failures for one batch to try every strategy.
	maxInitialInFlight = 8
	// probeAfterFailures is when a model that has succeeded is probed by one caller.
	probeAfterFailures = 3
)

// circuitBreaker tracks one model's failures in this run. Budget.mu guards it.
type circuitBreaker struct {
	model                         string
	consecutiveFailures, inFlight int
	hasSucceeded                  bool
	// While replies fail, only probeOwner may call, so that it reaches the
	// strategy that works before other callers open the circuit.
	probeOwner *Caller
	// openReason is set once the model gets no more calls.
	openReason *failure.Failure
}

func (c *circuitBreaker) admitsCaller(caller *Caller) bool {
	if c.consecutiveFailures >= probeAfterFailures || (c.consecutiveFailures > 0 && !c.hasSucceeded) {
		return (c.probeOwner == nil || c.probeOwner == caller) && c.consecutiveFailures+c.inFlight < maxConsecutiveFailures
	}
	return c.hasSucceeded || c.inFlight < maxInitialInFlight
}

func (c *circuitBreaker) startCall(caller *Caller) {
	c.inFlight++
	if c.consecutiveFailures > 0 && c.probeOwner == nil {
		c.probeOwner = caller
	}
}

func (c *circuitBreaker) endCall(caller *Caller, outcome *failure.Failure) {
	c.inFlight--
	switch {
	case outcome == nil:
		c.consecutiveFailures = 0
		c.hasSucceeded = true
		c.probeOwner = nil
	case outcome.Kind == provider.Denied || outcome.Kind == provider.NoKey:
		c.openReason = outcome
	case outcome.Kind == failure.ToolUse:
		// Neither a success nor a failure: each conversation bounds its own steps.
	case c.hasSucceeded && c.probeOwner != caller && c.consecutiveFailures >= maxInitialInFlight:
		// Concurrent failures must leave probeOwner its attempts.
	default:
		c.recordFailure(caller, outcome)
	}
}

func (c *circuitBreaker) recordFailure(caller *Caller, outcome *failure.Failure) {
	c.consecutiveFailures++
	if c.probeOwner == nil {
		c.probeOwner = caller
	}
	if c.consecutiveFailures >= maxConsecutiveFailures && c.openReason == nil {
		c.openReason = &failure.Failure{
			Kind:    failure.CircuitOpen,
			Message: fmt.Sprintf("%s gave no valid reply in %d calls, the last time because %s", c.model, maxConsecutiveFailures, outcome.Message),
		}
	}
}
