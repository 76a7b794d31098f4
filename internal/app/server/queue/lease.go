package queue

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"github.com/org/loopward/internal/app/server/store"
)

// heartbeatsPerLease is the number of lease renewals and interrupt polls per Config.LeaseDuration.
const heartbeatsPerLease = 30

var errLeaseLost = errors.New("failed to renew the task lease before the fencing timeout")

// runWithLease runs a task while renewing its lease. A replica that loses its database
// connection cancels the run before the lease expires.
func (q *Queue) runWithLease(ctx context.Context, c claim) error {
	runCtx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	fencingTimer := time.AfterFunc(q.fencingTimeout(), func() { cancel(errLeaseLost) })
	defer fencingTimer.Stop()

	interrupts := make(chan struct{}, 1)
	c.Interrupts = interrupts
	// A cancelled run still saves its progress, so renewal continues after ctx is cancelled.
	runFinished := make(chan struct{})
	var renewalGroup sync.WaitGroup
	defer renewalGroup.Wait()
	defer close(runFinished)
	renewalGroup.Go(func() { q.renewLeaseUntilDone(c, runFinished, fencingTimer, interrupts) })

	if err := q.rateLimiters[c.queueName].Wait(runCtx); err != nil {
		return err
	}
	return q.config.Run(runCtx, c.Task)
}

// fencingTimeout leaves a cancelled run one third of the lease duration to return.
func (q *Queue) fencingTimeout() time.Duration { return q.config.LeaseDuration * 2 / 3 }

func (q *Queue) renewLeaseUntilDone(c claim, runFinished <-chan struct{}, fencingTimer *time.Timer, interrupts chan<- struct{}) {
	heartbeat := time.NewTicker(q.config.LeaseDuration / heartbeatsPerLease)
	defer heartbeat.Stop()
	for lastInterruptCount := c.interruptCount; ; {
		select {
		case <-runFinished:
			return
		case <-heartbeat.C:
		}
		requestTime := time.Now()
		interruptCount, err := q.extendLease(c)
		if errors.Is(err, sql.ErrNoRows) {
			fencingTimer.Reset(0)
			return
		} else if err != nil {
			q.config.Log.Warn("failed to renew a lease", "task", c.Name, "error", err)
			continue
		}
		fencingTimer.Reset(q.fencingTimeout() - time.Since(requestTime))
		if interruptCount != lastInterruptCount {
			lastInterruptCount = interruptCount
			select {
			case interrupts <- struct{}{}:
			default:
			}
		}
	}
}

func (q *Queue) extendLease(c claim) (interruptCount int64, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), q.config.LeaseDuration/3)
	defer cancel()
	err = q.store.QueryRowContext(ctx, `UPDATE tasks SET expires_at = `+q.store.NowExpression+` + $1 WHERE name = $2 AND job_id = $3 RETURNING interrupts`,
		q.config.LeaseDuration.Milliseconds(), c.Name, c.jobID).Scan(&interruptCount)
	return interruptCount, err
}

func (q *Queue) pollAbandonedTasks(ctx context.Context) {
	ticker := time.NewTicker(q.config.LeaseDuration / 10)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if err := q.requeueAbandonedTasks(ctx); err != nil && ctx.Err() == nil {
			q.config.Log.Warn("failed to requeue abandoned tasks", "error", err)
		}
	}
}

// requeueAbandonedTasks requeues the tasks of crashed replicas: those with an expired
// lease and no pending River job. This includes a crash between River's fetch and the
// claim.
func (q *Queue) requeueAbandonedTasks(ctx context.Context) error {
	abandonedCondition := `expires_at < ` + q.store.NowExpression + ` AND NOT EXISTS (
		SELECT 1 FROM river_job WHERE river_job.id = tasks.job_id AND river_job.state IN ('available', 'retryable', 'scheduled'))`
	for {
		var name string
		err := q.store.QueryRowContext(ctx, `SELECT name FROM tasks WHERE `+abandonedCondition+` LIMIT 1`).Scan(&name)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		err = q.store.WithTransaction(ctx, func(tx *sql.Tx) error {
			// Another replica may have requeued the task, or its owner may have renewed the lease.
			acquired, err := store.HasAffectedRows(tx.ExecContext(ctx, `UPDATE tasks SET job_id = 0 WHERE name = $1 AND `+abandonedCondition, name))
			if err != nil || !acquired {
				return err
			}
			q.config.Log.Warn("requeueing an abandoned task", "task", name)
			return q.insertJob(ctx, tx, name, stateQueued, river.InsertOpts{})
		})
		if err != nil {
			return err
		}
	}
}
