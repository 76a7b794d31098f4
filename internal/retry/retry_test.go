package retry_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/org/loopward/internal/retry"
)

func TestDelayDoublesUpToTheLimit(t *testing.T) {
	for attempt, expected := range map[int]time.Duration{1: time.Second, 2: 2 * time.Second, 4: 8 * time.Second, 5: 10 * time.Second, 500: 10 * time.Second} {
		if delay := retry.Delay(attempt, time.Second, 10*time.Second); delay > expected || delay < expected*3/4 {
			t.Errorf("attempt %d: got %v, expected 75%% to 100%% of %v", attempt, delay, expected)
		}
	}
}

func TestSleepReturnsTheCancellationCause(t *testing.T) {
	cause := errors.New("shutdown")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(cause)
	if err := retry.Sleep(ctx, time.Hour); !errors.Is(err, cause) {
		t.Errorf("got %v, expected %v", err, cause)
	}
}
