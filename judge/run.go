package judge

import (
	"context"
	"fmt"

	"github.com/org/loopward/internal/parallel"
)

// RunChecks runs checks concurrently and combines their results in list order.
// A check that panics becomes a gap with its name and stack, and the other
// results still count. If ctx is cancelled, RunChecks returns its error at once.
func RunChecks(ctx context.Context, checks []Check, input Input) (Result, error) {
	results := make([]Result, len(checks))
	done := make(chan struct{})
	go func() {
		defer close(done)
		parallel.Limit(len(checks), len(checks), func(i int) { results[i] = runCheck(ctx, checks[i], input) })
	}()
	select {
	case <-ctx.Done():
	case <-done:
	}
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	var combined Result
	for _, result := range results {
		combined.Add(result)
	}
	return combined, nil
}

func runCheck(ctx context.Context, check Check, input Input) (result Result) {
	if panicked := parallel.CatchPanic(func() { result = check.Run(ctx, input) }); panicked != nil {
		return NewPanicResult("the "+check.Name+" check", panicked.Value, panicked.Stack)
	}
	return result
}

// NewPanicResult returns the fatal gap for a panic with the given value and
// stack trace in subject.
func NewPanicResult(subject, value, stack string) Result {
	result := NewFatalResult(subject, fmt.Sprintf("it crashed (%s); please report this, with the audit record", value))
	result.Gaps[0].Stack = stack
	return result
}
