package session

import (
	"testing"
	"time"

	"github.com/org/loopward/reviewer/internal/failure"
)

func TestBackoffOutlastsAnOverloadOfOneMinute(t *testing.T) {
	for name, retryAfter := range map[string]*time.Duration{"no Retry-After": nil, "a short Retry-After": new(time.Second)} {
		var total time.Duration
		for resendCount := range maxResends {
			delay := computeDelay(&failure.Failure{Overloaded: true, RetryAfter: retryAfter}, resendCount)
			if delay > maxDelay {
				t.Errorf("%s: delay %d is %s, so it would not be waited for", name, resendCount, delay)
			}
			total += delay
		}
		if total < time.Minute {
			t.Errorf("%s: the delays add up to %s", name, total)
		}
	}
}
