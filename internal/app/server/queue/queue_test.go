package queue_test

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"strconv"
	"testing"
	"time"

	"github.com/org/loopward/internal/app/server/queue"
	"github.com/org/loopward/internal/app/server/store"
	"github.com/org/loopward/internal/testutil/testdb"
)

// testTimeout expires only in a failing test.
const testTimeout = time.Minute

// activeRun is a run that blocks until the test sends on result.
type activeRun struct {
	queue.Task
	ctx    context.Context
	result chan error
}

type replica struct {
	*queue.Queue
	t     *testing.T
	store *store.Store
	runs  chan activeRun
	stop  context.CancelFunc
}

func newReplica(t *testing.T, open func() (*store.Store, error), workerCount int, leaseDuration time.Duration) *replica {
	s, err := open()
	if err != nil {
		t.Fatal(err)
	}
	r := &replica{t: t, store: s, runs: make(chan activeRun, 100)}
	r.Queue, err = queue.New(s, queue.Config{
		WorkerCount: workerCount, LeaseDuration: leaseDuration, DrainTimeout: 10 * time.Millisecond, Log: slog.New(slog.DiscardHandler),
		Run: func(ctx context.Context, task queue.Task) error {
			result := make(chan error, 1)
			r.runs <- activeRun{task, ctx, result}
			select {
			case err := <-result:
				return err
			case <-ctx.Done():
				return ctx.Err()
			}
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *replica) startQueue() *replica {
	var ctx context.Context
	ctx, r.stop = context.WithCancel(r.t.Context())
	if err := r.Start(ctx); err != nil {
		r.t.Fatal(err)
	}
	return r
}

func (r *replica) enqueueRequest(request queue.Request) {
	r.t.Helper()
	if err := r.store.WithTransaction(r.t.Context(), func(tx *sql.Tx) error { return r.Enqueue(r.t.Context(), tx, request) }); err != nil {
		r.t.Fatal(err)
	}
}

func receiveWithTimeout[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case value := <-c:
		return value
	case <-time.After(testTimeout):
		t.Fatalf("received no value within %v", testTimeout)
		panic("unreachable")
	}
}

// expectIdle waits until the queue is empty, and fails if another run starts.
func (r *replica) expectIdle() {
	r.t.Helper()
	for deadline := time.Now().Add(testTimeout); len(r.runs) == 0; time.Sleep(10 * time.Millisecond) {
		if taskCount, err := r.CountTasks(r.t.Context()); err != nil || time.Now().After(deadline) {
			r.t.Fatalf("task count = %d, expected 0; error: %v", taskCount, err)
		} else if taskCount == 0 {
			return
		}
	}
	r.t.Fatalf("unexpected run: %+v", (<-r.runs).Task)
}

func TestQueueCoalescesPendingRequests(t *testing.T) {
	testdb.RunOnEachDatabase(t, func(t *testing.T, open func() (*store.Store, error)) {
		r := newReplica(t, open, 4, testTimeout)
		for i := range 20 {
			r.enqueueRequest(queue.Request{Name: "a", Payload: strconv.Itoa(i)})
		}
		first := receiveWithTimeout(t, r.startQueue().runs)
		for i := range 20 {
			r.enqueueRequest(queue.Request{Name: "a", Payload: strconv.Itoa(20 + i)})
		}
		// Jobs start in order, so a second run of "a" would come before this one.
		r.enqueueRequest(queue.Request{Name: "b", Payload: "other"})
		other := receiveWithTimeout(t, r.runs)
		other.result <- nil
		first.result <- nil
		second := receiveWithTimeout(t, r.runs)
		second.result <- nil
		if first.Payload != "19" || other.Payload != "other" || second.Payload != "39" {
			t.Errorf("payloads = %q, %q, %q, expected 19, other, 39", first.Payload, other.Payload, second.Payload)
		}
		r.expectIdle()
	})
}

func TestReplaceableRequestKeepsPendingPayload(t *testing.T) {
	testdb.RunOnEachDatabase(t, func(t *testing.T, open func() (*store.Store, error)) {
		r := newReplica(t, open, 1, testTimeout)
		replaceable := queue.Request{Name: "a", Payload: "replaceable", Replaceable: true}
		r.enqueueRequest(replaceable)
		r.enqueueRequest(queue.Request{Name: "a", Payload: "required"})
		r.enqueueRequest(replaceable)
		first := receiveWithTimeout(t, r.startQueue().runs)
		r.enqueueRequest(replaceable)
		first.result <- nil
		if second := receiveWithTimeout(t, r.runs); first.Payload != "required" || second.Payload != "replaceable" {
			t.Errorf("payloads = %q, %q, expected required, replaceable", first.Payload, second.Payload)
		}
	})
}

func TestInterruptPropagatesAcrossReplicas(t *testing.T) {
	testdb.RunOnEachDatabase(t, func(t *testing.T, open func() (*store.Store, error)) {
		workerReplica := newReplica(t, open, 1, 15*time.Second).startQueue()
		senderReplica := newReplica(t, open, 1, 15*time.Second)
		senderReplica.enqueueRequest(queue.Request{Name: "a"})
		run := receiveWithTimeout(t, workerReplica.runs)
		senderReplica.enqueueRequest(queue.Request{Name: "a", Interrupt: true})
		receiveWithTimeout(t, run.Interrupts)
	})
}

func TestQueueRetriesFailedRun(t *testing.T) {
	testdb.RunOnEachDatabase(t, func(t *testing.T, open func() (*store.Store, error)) {
		r := newReplica(t, open, 1, testTimeout).startQueue()
		r.enqueueRequest(queue.Request{Name: "a"})
		receiveWithTimeout(t, r.runs).result <- errors.New("GitHub is unavailable")
		retriedRun := receiveWithTimeout(t, r.runs)
		retriedRun.result <- nil
		if retriedRun.Attempt != 2 {
			t.Errorf("attempt %d, expected 2", retriedRun.Attempt)
		}
		r.expectIdle()
	})
}

func TestQueueStopsAfterMaxAttempts(t *testing.T) {
	testdb.RunOnEachDatabase(t, func(t *testing.T, open func() (*store.Store, error)) {
		r := newReplica(t, open, 1, testTimeout).startQueue()
		r.enqueueRequest(queue.Request{Name: "a"})
		for range 13 {
			receiveWithTimeout(t, r.runs).result <- queue.RetryAfter(0)
		}
		r.expectIdle()
	})
}

func TestNewRequestSkipsRetryDelay(t *testing.T) {
	testdb.RunOnEachDatabase(t, func(t *testing.T, open func() (*store.Store, error)) {
		r := newReplica(t, open, 1, testTimeout).startQueue()
		r.enqueueRequest(queue.Request{Name: "a"})
		firstRun := receiveWithTimeout(t, r.runs)
		r.enqueueRequest(queue.Request{Name: "a"})
		firstRun.result <- queue.RetryAfter(time.Hour)
		receiveWithTimeout(t, r.runs).result <- queue.RetryAfter(time.Hour)

		// With one worker, the start of "b" proves that the retry delay of "a" has begun.
		r.enqueueRequest(queue.Request{Name: "b"})
		receiveWithTimeout(t, r.runs).result <- nil
		r.enqueueRequest(queue.Request{Name: "a"})
		receiveWithTimeout(t, r.runs).result <- nil
		r.expectIdle()
	})
}

func TestForegroundRequestPromotesBackgroundTask(t *testing.T) {
	testdb.RunOnEachDatabase(t, func(t *testing.T, open func() (*store.Store, error)) {
		r := newReplica(t, open, 1, testTimeout)
		r.enqueueRequest(queue.Request{Name: "c", Background: true})
		r.enqueueRequest(queue.Request{Name: "b", Background: true})
		r.enqueueRequest(queue.Request{Name: "a"})
		r.enqueueRequest(queue.Request{Name: "b"})
		r.startQueue()
		for _, expected := range []string{"a", "b", "c"} {
			run := receiveWithTimeout(t, r.runs)
			run.result <- nil
			if run.Name != expected {
				t.Errorf("ran %s, expected %s", run.Name, expected)
			}
		}
		r.expectIdle()
	})
}

func TestDrainTimeoutRequeuesRun(t *testing.T) {
	testdb.RunOnEachDatabase(t, func(t *testing.T, open func() (*store.Store, error)) {
		stoppedReplica := newReplica(t, open, 1, time.Hour).startQueue()
		stoppedReplica.enqueueRequest(queue.Request{Name: "a"})
		receiveWithTimeout(t, stoppedReplica.runs)
		stoppedReplica.stop()
		receiveWithTimeout(t, stoppedReplica.Stopped())

		nextReplica := newReplica(t, open, 1, time.Hour).startQueue()
		receiveWithTimeout(t, nextReplica.runs).result <- nil
		nextReplica.expectIdle()
	})
}

func TestLostConnectionCancelsAndRequeuesRun(t *testing.T) {
	testdb.RunOnEachDatabase(t, func(t *testing.T, open func() (*store.Store, error)) {
		disconnected := newReplica(t, open, 1, 3*time.Second).startQueue()
		disconnected.enqueueRequest(queue.Request{Name: "a"})
		cancelledRun := receiveWithTimeout(t, disconnected.runs)
		disconnected.store.DB.Close()
		receiveWithTimeout(t, cancelledRun.ctx.Done())

		nextReplica := newReplica(t, open, 1, 15*time.Second).startQueue()
		receiveWithTimeout(t, nextReplica.runs).result <- nil
		nextReplica.expectIdle()
	})
}
