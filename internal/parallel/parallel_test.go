package parallel_test

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/org/loopward/internal/parallel"
)

func TestEachIndexRunsOnce(t *testing.T) {
	runs := make([]int, 100)
	parallel.Limit(7, len(runs), func(i int) { runs[i]++ })
	if !slices.Equal(runs, slices.Repeat([]int{1}, 100)) {
		t.Errorf("got %v", runs)
	}
}

func TestWorkerPanicReachesTheCallerWithItsStack(t *testing.T) {
	panicked := parallel.CatchPanic(func() { parallel.Each(3, panicInWorker) })
	if panicked == nil || panicked.Value != "broken" || !strings.Contains(panicked.Stack, "panicInWorker") {
		t.Errorf("got %+v", panicked)
	}
}

func panicInWorker(int) { panic("broken") }

func TestEachContextSkipsWorkAfterCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var callCount atomic.Int64
	parallel.EachContext(ctx, 10_000, func(int) {
		callCount.Add(1)
		cancel()
	})
	if callCount.Load() > int64(runtime.GOMAXPROCS(0)) {
		t.Errorf("got %d calls, expected at most one per worker", callCount.Load())
	}
}
