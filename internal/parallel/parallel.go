// Package parallel distributes work over goroutines.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls work for the indexes 0 to count-1 on all cores, and waits. See Limit.
func Each(count int, work func(index int)) { Limit(runtime.GOMAXPROCS(0), count, work) }

// EachContext is Each, but skips the remaining indexes once ctx is cancelled.
func EachContext(ctx context.Context, count int, work func(index int)) {
	Each(count, func(index int) {
		if ctx.Err() == nil {
			work(index)
		}
	})
}

// Limit calls work for the indexes 0 to count-1 in order, with at most
// maxWorkers calls in flight, and waits. A panic in work is re-raised in the
// caller as a *Panic, because in a worker goroutine it would end the process.
func Limit(maxWorkers, count int, work func(index int)) {
	var nextIndex atomic.Int64
	var firstPanic atomic.Pointer[Panic]
	runWorker := func() {
		for firstPanic.Load() == nil {
			index := int(nextIndex.Add(1)) - 1
			if index >= count {
				return
			}
			work(index)
		}
	}
	var workers sync.WaitGroup
	for range min(max(1, maxWorkers), count) {
		workers.Go(func() { firstPanic.CompareAndSwap(nil, CatchPanic(runWorker)) })
	}
	workers.Wait()
	if panicked := firstPanic.Load(); panicked != nil {
		panic(panicked)
	}
}
