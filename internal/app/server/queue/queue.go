// Package queue runs named tasks on River, with at most one concurrent run per name across
// replicas. Pending requests for a name are coalesced into the next run.
//
// A task is a row that exists while work is pending. Its job_id identifies the only River
// job that may run it; any other job returns immediately. River's unique jobs would drop a
// request made during a run, and would leave a killed replica's jobs locked for longer
// than the longest review.
package queue

import (
	"context"
	"database/sql"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"golang.org/x/time/rate"

	"github.com/org/loopward/internal/app/server/store"
)

// The values of the tasks.state column.
const (
	// stateQueued tasks run as soon as a worker is available.
	stateQueued = "queued"
	// stateDeferred tasks have low priority or are waiting for a retry. A new foreground
	// request moves them to stateQueued.
	stateDeferred = "deferred"
	stateRunning  = "running"
)

// The express queue has dedicated workers, so that an approval is not blocked by reviews
// that take minutes.
const (
	expressQueueName   = "express"
	expressWorkerCount = 4
)

// maxStartsPerSecond is the rate limit of each River queue. GitHub's rate limits allow far
// fewer runs, and the webhook handler needs CPU time during a burst of events.
const maxStartsPerSecond = 10

// Request is a request to run the task with the given Name.
type Request struct {
	Name string
	// Payload is passed to the run. When requests are coalesced, the last payload is used,
	// except that a Replaceable payload never overwrites a pending payload that is not.
	Payload     string
	Replaceable bool
	// Interrupt sends on Task.Interrupts if the task is running.
	Interrupt bool
	// Background gives the task a lower priority than event-driven tasks.
	Background bool
	// Express selects the queue for short runs.
	Express bool
}

// Task is the argument of Config.Run.
type Task struct {
	Name, Payload string
	// Attempt counts the runs since the last request, from 1.
	Attempt int
	// Interrupts receives a value after a request with Interrupt set. The run decides whether to stop.
	Interrupts <-chan struct{}
}

// Config configures a Queue.
type Config struct {
	// Run executes a task. If it returns an error, the task is retried with exponential backoff.
	Run         func(context.Context, Task) error
	WorkerCount int
	// LeaseDuration is the delay before a crashed replica's tasks are requeued.
	LeaseDuration time.Duration
	// DrainTimeout is how long runs may continue after the context passed to Start is cancelled.
	DrainTimeout time.Duration
	Log          *slog.Logger
}

// Queue is one replica's client of the shared task queue.
type Queue struct {
	config       Config
	store        *store.Store
	riverClient  *river.Client[*sql.Tx]
	rateLimiters map[string]*rate.Limiter
}

// jobArgs is stored in river_job.args. Its JSON name and Kind must not change.
type jobArgs struct {
	TaskName string `json:"task"`
}

func (jobArgs) Kind() string { return "task" }

// New returns a queue that accepts requests immediately and runs them after Start.
func New(db *store.Store, config Config) (*Queue, error) {
	q := &Queue{config: config, store: db, rateLimiters: map[string]*rate.Limiter{}}
	queueConfigs := map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: config.WorkerCount}, expressQueueName: {MaxWorkers: expressWorkerCount}}
	for queueName := range queueConfigs {
		q.rateLimiters[queueName] = rate.NewLimiter(maxStartsPerSecond, maxStartsPerSecond/2)
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(q.runJob))
	var err error
	q.riverClient, err = river.NewClient(db.RiverDriver, &river.Config{
		Workers:     workers,
		Queues:      queueConfigs,
		Logger:      config.Log,
		RetryPolicy: retryPolicy{},
		// The pipeline's own timeout normally expires first.
		JobTimeout: 2 * time.Hour,
		// River sends at most one insert notification per FetchCooldown, and polls for other jobs.
		FetchCooldown:               20 * time.Millisecond,
		FetchPollInterval:           200 * time.Millisecond,
		SoftStopTimeout:             config.DrainTimeout,
		CompletedJobRetentionPeriod: time.Hour,
	})
	return q, err
}

// Start runs tasks until ctx is cancelled. Runs that then exceed Config.DrainTimeout are
// cancelled and requeued for another replica.
func (q *Queue) Start(ctx context.Context) error {
	if err := q.riverClient.Start(ctx); err != nil {
		return err
	}
	go q.pollAbandonedTasks(ctx)
	return nil
}

// Stopped is closed when a started queue has drained.
func (q *Queue) Stopped() <-chan struct{} { return q.riverClient.Stopped() }

// Enqueue records request in the transaction tx. The run starts after tx commits.
func (q *Queue) Enqueue(ctx context.Context, tx *sql.Tx, request Request) error {
	interruptCount := 0
	if request.Interrupt {
		interruptCount = 1
	}
	var state string
	var jobID int64
	err := tx.QueryRowContext(ctx, `
		INSERT INTO tasks (name, payload, weak, state, events, interrupts, attempts, job_id, expires_at)
		VALUES ($1, $2, $3, $4, 1, $5, 0, 0, 0)
		ON CONFLICT (name) DO UPDATE SET
			payload = CASE WHEN excluded.weak AND NOT tasks.weak THEN tasks.payload ELSE excluded.payload END,
			weak = excluded.weak AND tasks.weak, attempts = 0,
			events = tasks.events + 1, interrupts = tasks.interrupts + excluded.interrupts
		RETURNING state, job_id`, request.Name, request.Payload, request.Replaceable, stateDeferred, interruptCount).Scan(&state, &jobID)
	switch {
	case err != nil:
		return err
	case request.Background && jobID == 0:
		return q.insertJob(ctx, tx, request.Name, stateDeferred, river.InsertOpts{Priority: river.PriorityDefault + 1})
	case request.Background || state != stateDeferred:
		return nil
	case request.Express:
		return q.insertJob(ctx, tx, request.Name, stateQueued, river.InsertOpts{Queue: expressQueueName})
	}
	return q.insertJob(ctx, tx, request.Name, stateQueued, river.InsertOpts{})
}

// insertJob inserts a River job and assigns it the task name, whose row tx must have locked.
func (q *Queue) insertJob(ctx context.Context, tx *sql.Tx, name, state string, options river.InsertOpts) error {
	inserted, err := q.riverClient.InsertTx(ctx, tx, jobArgs{TaskName: name}, &options)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `UPDATE tasks SET state = $1, job_id = $2, expires_at = `+q.store.NowExpression+` + $3 WHERE name = $4`,
		state, inserted.Job.ID, q.config.LeaseDuration.Milliseconds(), name)
	return err
}

// CountTasks returns the number of pending and running tasks across all replicas.
func (q *Queue) CountTasks(ctx context.Context) (taskCount int, err error) {
	err = q.store.QueryRowContext(ctx, `SELECT COUNT(*) FROM tasks`).Scan(&taskCount)
	return taskCount, err
}

// RetryAfter returns an error that makes the queue retry the task after delay.
func RetryAfter(delay time.Duration) error { return river.JobSnooze(delay) }
