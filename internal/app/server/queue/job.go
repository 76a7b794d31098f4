package queue

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/org/loopward/internal/app/server/store"
	"github.com/org/loopward/internal/retry"
)

const (
	// maxAttempts limits the retries of a task that keeps failing or that crashes
	// its replica. With the delays below, the attempts span about 80 minutes.
	maxAttempts       = 13
	initialRetryDelay = 2 * time.Second
	maxRetryDelay     = 30 * time.Minute
)

// retryPolicy implements river.ClientRetryPolicy with the shared backoff schedule.
type retryPolicy struct{}

func (retryPolicy) NextRetry(failedJob *rivertype.JobRow) time.Time {
	return time.Now().Add(retry.Delay(failedJob.Attempt, initialRetryDelay, maxRetryDelay))
}

// claim is a River job's ownership of a task, with the task's counters at claim time.
type claim struct {
	Task
	queueName                           string
	jobID, requestCount, interruptCount int64
}

func (q *Queue) runJob(ctx context.Context, riverJob *river.Job[jobArgs]) error {
	c := claim{Name: riverJob.Args.TaskName, queueName: riverJob.Queue, jobID: riverJob.ID}
	// Setting weak marks the payload as consumed, so that any later request may replace it.
	err := q.store.QueryRowContext(ctx, `
		UPDATE tasks SET state = $1, weak = TRUE, attempts = attempts + 1, expires_at = `+q.store.NowExpression+` + $2
		WHERE name = $3 AND job_id = $4
		RETURNING payload, attempts, events, interrupts`, stateRunning, q.config.LeaseDuration.Milliseconds(), c.Name, c.jobID,
	).Scan(&c.Payload, &c.Attempt, &c.requestCount, &c.interruptCount)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}

	var runErr error
	if c.Attempt <= maxAttempts {
		runErr = q.runWithLease(ctx, c)
	} else {
		q.config.Log.Error("maximum attempts reached; dropping the task until the next event", "task", c.Name, "attempts", maxAttempts)
	}

	isShuttingDown := ctx.Err() != nil
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), q.config.LeaseDuration)
	defer cancel()
	if runErr != nil && !isShuttingDown {
		// The update matches no row if a request arrived during the run; the retry delay is then skipped.
		retryDeferred, err := store.HasAffectedRows(q.store.ExecContext(ctx,
			`UPDATE tasks SET state = $1 WHERE name = $2 AND job_id = $3 AND events = $4`, stateDeferred, c.Name, c.jobID, c.requestCount))
		if retryDeferred || err != nil {
			return errors.Join(runErr, err)
		}
	}
	return q.store.WithTransaction(ctx, func(tx *sql.Tx) error { return q.releaseClaim(ctx, tx, c, runErr == nil) })
}

// releaseClaim deletes the task if succeeded is true and no request arrived during the
// run. Otherwise it requeues the task.
func (q *Queue) releaseClaim(ctx context.Context, tx *sql.Tx, c claim, succeeded bool) error {
	var requestCount int64
	// The update locks the row against a concurrent Enqueue.
	err := tx.QueryRowContext(ctx, `UPDATE tasks SET state = $1 WHERE name = $2 AND job_id = $3 RETURNING events`,
		stateQueued, c.Name, c.jobID).Scan(&requestCount)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil
	case err != nil:
		return err
	case succeeded && requestCount == c.requestCount:
		_, err := tx.ExecContext(ctx, `DELETE FROM tasks WHERE name = $1`, c.Name)
		return err
	}
	return q.insertJob(ctx, tx, c.Name, stateQueued, river.InsertOpts{})
}
