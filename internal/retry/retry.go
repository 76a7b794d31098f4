// Package retry defines the one backoff schedule for failed requests and jobs.
package retry

import (
	"context"
	"math/rand/v2"
	"time"
)

// Delay returns the time to wait after the failure of attempt, counted from 1.
// It starts at initial and doubles up to limit. Jitter shortens it by up to a
// quarter, so that clients which failed together do not retry together.
func Delay(attempt int, initial, limit time.Duration) time.Duration {
	delay := min(initial, limit)
	for ; attempt > 1 && delay < limit; attempt-- {
		delay = min(2*delay, limit)
	}
	return delay - rand.N(delay/4+1)
}

// Sleep waits for duration. If ctx is cancelled first, it returns the cause.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(duration):
		return nil
	}
}
