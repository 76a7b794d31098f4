package server

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

// periodicJob names a job that runs on a timer. The values are stored in task names, task
// payloads and delivery ids, and must not change.
type periodicJob string

const (
	catchUpJob periodicJob = "catch-up"
	sweepJob   periodicJob = "sweep"
	pruneJob   periodicJob = "prune"
)

var jobIntervals = map[periodicJob]time.Duration{catchUpJob: 5 * time.Minute, sweepJob: sweepInterval, pruneJob: time.Hour}

// startPeriodicJobs enqueues each periodic job once per interval. An existing database
// implies downtime, so the catch-up job is then enqueued immediately.
func (s *server) startPeriodicJobs(ctx context.Context) error {
	isNewDatabase, err := s.store.InitCatchUpCursor(ctx, time.Now())
	if err == nil && !isNewDatabase {
		s.enqueueDueJobs(ctx, time.Now())
		err = s.enqueueTasks(ctx, false, task{PeriodicJob: catchUpJob})
	}
	if err != nil {
		return err
	}
	go func() {
		ticker := time.NewTicker(time.Minute)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case now := <-ticker.C:
				s.enqueueDueJobs(ctx, now)
			}
		}
	}()
	return nil
}

// enqueueDueJobs records each interval as a delivery id, which deduplicates the job across
// replicas and restarts.
func (s *server) enqueueDueJobs(ctx context.Context, now time.Time) {
	for job, interval := range jobIntervals {
		id := fmt.Sprintf("%s/%d", job, now.Truncate(interval).Unix())
		_, err := s.store.RecordDelivery(ctx, id, func(tx *sql.Tx) error { return s.enqueueTasksTx(ctx, tx, true, task{PeriodicJob: job}) })
		if err != nil && ctx.Err() == nil {
			s.log.Warn("failed to enqueue a periodic job", "job", job, "error", err)
		}
	}
}

func (s *server) runPeriodicJob(ctx context.Context, t task) error {
	switch {
	case t.PeriodicJob == catchUpJob:
		return s.fetchMissedDeliveries(ctx)
	case t.PeriodicJob == pruneJob:
		return s.store.DeleteExpiredRows(ctx, time.Now(), s.auditRetention)
	case t.PeriodicJob == sweepJob && t.InstallationID == 0:
		return s.enqueueSweeps(ctx)
	case t.PeriodicJob == sweepJob:
		return s.sweepInstallation(ctx, t.InstallationID)
	}
	// A replica with a newer version may have enqueued the job, and can run the retry.
	return fmt.Errorf("unknown periodic job %q", t.PeriodicJob)
}
