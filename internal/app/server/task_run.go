package server

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/org/loopward/internal/app/server/ghapp"
	"github.com/org/loopward/internal/app/server/queue"
	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/github/reconciler"
)

// mirrorResetAttempt is the attempt that deletes and refetches the mirror, in case a
// killed git process left it locked or corrupt.
const mirrorResetAttempt = 3

var errOwnerNotAllowed = errors.New("the repository owner is not in LOOPWARD_ALLOWED_OWNERS (default: the App's owner)")

// taskRun is one attempt at a task.
type taskRun struct {
	*server
	task
	queuedTask queue.Task
	id         string
	log        *slog.Logger
}

// runTask executes a task from the queue. It returns an error only if the failure is retryable.
func (s *server) runTask(ctx context.Context, queuedTask queue.Task) error {
	r := &taskRun{server: s, queuedTask: queuedTask, id: rand.Text(), log: s.log.With("task", queuedTask.Name, "attempt", queuedTask.Attempt)}
	if err := json.Unmarshal([]byte(queuedTask.Payload), &r.task); err != nil {
		return err
	}
	startTime := time.Now()
	result := "done"
	var err error
	if r.PeriodicJob != "" {
		err = s.runPeriodicJob(ctx, r.task)
	} else {
		r.log = r.log.With("repository", r.Target.Repo.String())
		result, err = r.processTarget(ctx)
	}

	level := slog.LevelInfo
	var retryErr error
	rateLimitErr, isRateLimited := errors.AsType[*github.RateLimitError](err)
	switch {
	case err == nil:
	case errors.Is(err, errNewHead):
		result = "superseded"
	case ctx.Err() != nil:
		result = "interrupted"
		retryErr = err
	case errors.Is(err, errOwnerNotAllowed), errors.Is(err, ghapp.ErrNotInstalled):
		level = slog.LevelWarn
		result = "refused"
	case isRateLimited:
		level = slog.LevelWarn
		result = "rate_limited"
		retryErr = queue.RetryAfter(max(time.Until(rateLimitErr.ResetAt), time.Second))
	default:
		level = slog.LevelError
		result = "failed"
		s.app.EvictToken(r.tokenScope())
		if github.IsRetryable(err) {
			retryErr = err
		}
	}
	s.metrics.runs.WithLabelValues(result).Inc()
	s.metrics.runDuration.Observe(time.Since(startTime).Seconds())
	if err != nil {
		r.log = r.log.With("error", err, "retry", retryErr != nil)
	}
	r.log.Log(ctx, level, "ran a task", "result", result, "seconds", time.Since(startTime).Seconds())
	return retryErr
}

// processTarget reconciles or resolves r.Target, and returns the result label for the metrics.
func (r *taskRun) processTarget(ctx context.Context) (result string, err error) {
	if isAllowed, err := r.isOwnerAllowed(ctx, r.Target.Repo.Owner); err != nil {
		return "", err
	} else if !isAllowed {
		return "", errOwnerNotAllowed
	}
	bot, err := r.newBot(ctx)
	if err != nil {
		return "", err
	}
	if r.Target.Number == 0 && r.Target.Queue == "" {
		targets, err := bot.Resolve(ctx, r.Target)
		return "done", errors.Join(err, r.enqueueTargets(ctx, targets))
	}

	reconciled, err := r.reconcileTarget(ctx, bot)
	if !r.Derived {
		err = errors.Join(err, r.enqueueTargets(ctx, reconciled.RelatedTargets))
	}
	err = errors.Join(err, r.enqueueTargets(ctx, reconciled.UpperLayers))
	if err == nil {
		err = r.store.DeleteReplies(ctx, r.queuedTask.Name)
	}
	if reconciled.Record == nil {
		return "done", err
	}
	r.log = r.log.With("head", reconciled.Status.SHA, "record", reconciled.RecordURL)
	return string(reconciled.Record.Outcome), err
}

func (r *taskRun) reconcileTarget(ctx context.Context, bot *reconciler.Bot) (result reconciler.Result, err error) {
	if r.queuedTask.Attempt == mirrorResetAttempt {
		if err := r.mirrors.InvalidateMirror(r.RepositoryID); err != nil {
			return result, err
		}
	}
	ctx, stop := r.cancelOnNewHead(ctx, bot)
	defer stop()
	err = r.mirrors.WithMirror(r.RepositoryID, func(dir string) (err error) {
		bot.GitDir = dir
		result, err = bot.Reconcile(ctx, r.Target)
		return err
	})
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return result, err
}

// enqueueTargets enqueues a task for each target in this repository. Processing them
// inline would bypass the queue's mutual exclusion per task name.
func (r *taskRun) enqueueTargets(ctx context.Context, targets []reconciler.Target) error {
	if len(targets) == 0 {
		return nil
	}
	tasks := make([]task, len(targets))
	for i, target := range targets {
		tasks[i] = task{InstallationID: r.InstallationID, RepositoryID: r.RepositoryID, Target: target, Derived: r.Target.Number != 0}
	}
	return r.enqueueTasks(ctx, r.Target.Sweep, tasks...)
}

func (r *taskRun) tokenScope() ghapp.Scope {
	return ghapp.NewRepositoryScope(r.InstallationID, r.RepositoryID)
}

// isOwnerAllowed reports whether owner is in LOOPWARD_ALLOWED_OWNERS or, if that is unset,
// owns the App.
func (s *server) isOwnerAllowed(ctx context.Context, owner string) (bool, error) {
	owners := s.allowedOwners
	if len(owners) == 0 {
		identity, err := s.app.GetIdentity(ctx)
		if err != nil {
			return false, err
		}
		owners = []string{identity.Owner}
	}
	return slices.ContainsFunc(owners, func(allowedOwner string) bool { return allowedOwner == "*" || strings.EqualFold(allowedOwner, owner) }), nil
}
