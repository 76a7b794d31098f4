// Package budget admits calls to a model. It reserves each call's worst case
// first, so that concurrent workers cannot exceed a ceiling together, and it
// stops calling a model that keeps failing.
package budget

import (
	"context"
	"fmt"
	"sync"

	"github.com/org/loopward/reviewer/internal/failure"
	"github.com/org/loopward/reviewer/modelrecord"
	"github.com/org/loopward/reviewer/provider"
)

// Budget is the spend of one pull request during one run.
type Budget struct {
	ceilings  modelrecord.Ceilings
	findPrice func(model string) (Price, bool)

	mu sync.Mutex
	// changed is signalled when a call ends or a caller is released.
	changed sync.Cond
	// earlier is what previous runs spent, used what this run has, and reserved
	// the worst case of the calls in flight.
	earlier, used, reserved modelrecord.Usage
	// maxUSDPerToken is the highest rate that a provider has reported.
	maxUSDPerToken float64
	breakers       map[string]*circuitBreaker
	// exceededCeiling describes the ceiling that refused a required call.
	exceededCeiling string
}

// Caller is one sequence of calls, such as those for one batch.
type Caller struct {
	// IsOptional is true if the calls only give advice. A ceiling that refuses
	// one does not stop the pull request.
	IsOptional bool
}

// Reservation is the worst case of one call in flight.
type Reservation struct {
	WorstCase modelrecord.Usage
	caller    *Caller
	model     string
}

// New returns a budget of which earlier is already spent.
func New(ceilings modelrecord.Ceilings, findPrice func(model string) (Price, bool), earlier modelrecord.Usage) *Budget {
	b := &Budget{ceilings: ceilings, findPrice: findPrice, earlier: earlier, breakers: map[string]*circuitBreaker{}}
	b.changed.L = &b.mu
	if earlier.Tokens() > 0 {
		b.maxUSDPerToken = earlier.CostUSD / float64(earlier.Tokens())
	}
	return b
}

// Reserve waits until the call may be made. Settle must follow it.
func (b *Budget) Reserve(ctx context.Context, caller *Caller, model string, request provider.Request) (Reservation, *failure.Failure) {
	defer context.AfterFunc(ctx, func() { b.Release(caller) })()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.breakers[model] == nil {
		b.breakers[model] = &circuitBreaker{model: model}
	}
	breaker := b.breakers[model]
	b.releaseProbes(caller, breaker)
	price, _ := b.findPrice(model)
	worstCase := modelrecord.Usage{Calls: 1, InputTokens: request.MostInputTokens(), OutputTokens: request.MaxTokens}
	for ; ; b.changed.Wait() {
		worstCase.CostUSD = max(price.computeWorstCase(worstCase), b.maxUSDPerToken*float64(worstCase.Tokens()))
		total := b.earlier.Plus(b.used).Plus(worstCase)
		switch ceiling := b.findExceededCeiling(total); {
		case ctx.Err() != nil:
			return Reservation{}, failure.NewCancelled(ctx)
		case breaker.openReason != nil:
			return Reservation{}, breaker.openReason
		case ceiling != "":
			if !caller.IsOptional {
				b.exceededCeiling = ceiling
			}
			return Reservation{}, failure.NewCeilingExceeded(ceiling)
		case b.reserved.Calls > 0 && b.findExceededCeiling(total.Plus(b.reserved)) != "", !breaker.admitsCaller(caller):
			continue
		}
		breaker.startCall(caller)
		b.reserved = b.reserved.Plus(worstCase)
		return Reservation{worstCase, caller, model}, nil
	}
}

func (b *Budget) findExceededCeiling(total modelrecord.Usage) string {
	switch ceilings := b.ceilings; {
	case total.Calls > ceilings.Calls:
		return fmt.Sprintf("the ceiling of %d calls", ceilings.Calls)
	case total.Tokens() > ceilings.Tokens:
		return fmt.Sprintf("the ceiling of %d tokens", ceilings.Tokens)
	case total.CostUSD > ceilings.USD:
		return fmt.Sprintf("the ceiling of $%g", ceilings.USD)
	case total.Seconds >= 60*ceilings.TotalMinutes():
		return fmt.Sprintf("the ceiling of %g minutes", ceilings.TotalMinutes())
	}
	return ""
}

// Settle replaces a reservation with the call's cost. outcome is nil for a valid reply.
func (b *Budget) Settle(reservation Reservation, cost modelrecord.Usage, outcome *failure.Failure) {
	b.mu.Lock()
	defer b.mu.Unlock()
	defer b.changed.Broadcast()
	worstCase := reservation.WorstCase
	b.used = b.used.Plus(cost)
	b.reserved = b.reserved.Plus(modelrecord.Usage{Calls: -1, InputTokens: -worstCase.InputTokens, OutputTokens: -worstCase.OutputTokens, CostUSD: -worstCase.CostUSD})
	if _, isPriced := b.findPrice(reservation.model); !isPriced && cost.Tokens() > 0 {
		b.maxUSDPerToken = max(b.maxUSDPerToken, cost.CostUSD/float64(cost.Tokens()))
	}
	b.breakers[reservation.model].endCall(reservation.caller, outcome)
}

// Release lets another caller probe a failing model, once this one has finished.
func (b *Budget) Release(caller *Caller) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.releaseProbes(caller, nil)
}

func (b *Budget) releaseProbes(caller *Caller, except *circuitBreaker) {
	for _, breaker := range b.breakers {
		if breaker != except && breaker.probeOwner == caller {
			breaker.probeOwner = nil
		}
	}
	b.changed.Broadcast()
}

// GetOpenReason returns why a model gets no more calls, or nil.
func (b *Budget) GetOpenReason(model string) *failure.Failure {
	b.mu.Lock()
	defer b.mu.Unlock()
	if breaker := b.breakers[model]; breaker != nil {
		return breaker.openReason
	}
	return nil
}

// HasOnlyFailed reports whether a model was called and never gave a valid reply.
func (b *Budget) HasOnlyFailed(model string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.breakers[model] != nil && !b.breakers[model].hasSucceeded
}

// GetUsage returns what this run has used.
func (b *Budget) GetUsage() modelrecord.Usage {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used
}

// GetExceededCeiling describes the ceiling that refused a required call, or returns "".
func (b *Budget) GetExceededCeiling() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.exceededCeiling
}
