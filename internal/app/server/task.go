package server

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/internal/app/server/queue"
	"github.com/org/loopward/internal/github/reconciler"
)

// task is a queue payload: a periodic job or a reconciler target. Its JSON names are part
// of the database format.
type task struct {
	PeriodicJob    periodicJob       `json:"chore,omitempty"`
	InstallationID int64             `json:"installation_id,omitempty"`
	RepositoryID   int64             `json:"repository_id,omitempty"`
	Target         reconciler.Target `json:"target,omitzero"`
	// Derived is true if another pull request's run enqueued the task. A derived task enqueues
	// no related targets, which prevents a cycle between two pull requests.
	Derived bool `json:"derived,omitempty"`
}

// formatName returns the task's queue key. Tasks with equal keys never run concurrently.
func (t task) formatName() string {
	switch target := t.Target; {
	case t.PeriodicJob != "":
		return fmt.Sprintf("%s/%d", t.PeriodicJob, t.InstallationID)
	case target.Number != 0:
		return fmt.Sprintf("%d/pull/%d", t.RepositoryID, target.Number)
	case target.Queue != "":
		return fmt.Sprintf("%d/group/%s", t.RepositoryID, target.Head)
	case target.Sweep:
		return fmt.Sprintf("%d/sweep", t.RepositoryID)
	default:
		return fmt.Sprintf("%d/head/%s", t.RepositoryID, target.Head)
	}
}

// enqueueTasksTx enqueues tasks in the transaction tx.
func (s *server) enqueueTasksTx(ctx context.Context, tx *sql.Tx, background bool, tasks ...task) error {
	// Locking rows in name order prevents deadlocks between transactions.
	slices.SortFunc(tasks, func(a, bot task) int { return strings.Compare(a.formatName(), bot.formatName()) })
	for _, t := range tasks {
		payload, err := json.Marshal(t)
		if err != nil {
			return err
		}
		request := queue.Request{
			Name: t.formatName(), Payload: string(payload), Background: background,
			// Comments, reviews and button presses rarely cause a model call.
			Replaceable: t.Target.Passive, Express: t.Target.Passive,
			Interrupt: t.Target.Number != 0 && t.Target.Head != "",
		}
		if err := s.queue.Enqueue(ctx, tx, request); err != nil {
			return err
		}
	}
	return nil
}

// enqueueTasks calls enqueueTasksTx in a new transaction.
func (s *server) enqueueTasks(ctx context.Context, background bool, tasks ...task) error {
	return s.store.WithTransaction(ctx, func(tx *sql.Tx) error { return s.enqueueTasksTx(ctx, tx, background, tasks...) })
}
