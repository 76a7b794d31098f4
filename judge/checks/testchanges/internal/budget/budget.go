// Package budget bounds the work of one review by counting steps. It reads no
// clock, so the same change gets the same result on any machine.
package budget

import "context"

// Budget is a number of steps. It is not safe for concurrent use, because the
// order in which steps are spent decides which file exceeds it.
type Budget struct {
	cancelled <-chan struct{}
	remaining int
}

// New returns a budget of maxSteps that is exhausted as soon as ctx is cancelled.
func New(ctx context.Context, maxSteps int) *Budget {
	return &Budget{cancelled: ctx.Done(), remaining: maxSteps}
}

// Spend deducts steps and reports whether the budget covered them. A refused
// request deducts nothing, so that smaller work can still be done.
func (b *Budget) Spend(steps int) bool {
	select {
	case <-b.cancelled:
		return false
	default:
	}
	if steps > b.remaining {
		return false
	}
	b.remaining -= steps
	return true
}

// Reserve moves steps, or all that remain, into a new budget.
func (b *Budget) Reserve(steps int) *Budget {
	steps = min(steps, b.remaining)
	b.remaining -= steps
	return &Budget{cancelled: b.cancelled, remaining: steps}
}
