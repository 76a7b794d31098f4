package server

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/org/loopward/internal/app/server/store"
	"github.com/org/loopward/internal/github/reconciler"
)

var errInvalidPayload = errors.New("invalid payload: expected a JSON GitHub App event")

// delivery is a webhook event whose origin has been verified.
type delivery struct {
	id, event   string
	payload     []byte
	deliveredAt time.Time
}

// ingestDelivery stores the id of d and its tasks in one transaction, and returns the
// result label for the metrics. The payload is not stored, because each run fetches the
// current state from GitHub.
func (s *server) ingestDelivery(ctx context.Context, d delivery) (result string, err error) {
	tasks, err := d.parseTasks()
	if err != nil {
		return "", fmt.Errorf("%w: %w", errInvalidPayload, err)
	}
	inserted, err := s.store.RecordDelivery(ctx, d.id, func(tx *sql.Tx) error {
		for _, t := range tasks {
			if err := savePress(ctx, tx, t, d.deliveredAt); err != nil {
				return err
			}
		}
		return s.enqueueTasksTx(ctx, tx, false, tasks...)
	})
	switch {
	case err != nil:
		return "", err
	case !inserted:
		return "duplicate", nil
	case len(tasks) == 0:
		return "ignored", nil
	}
	s.log.Info("queued a delivery", "delivery", d.id, "event", d.event, "task", tasks[0].formatName())
	return "queued", nil
}

func (d delivery) parseTasks() ([]task, error) {
	targets, err := reconciler.ParseTargets(d.event, d.payload)
	if err != nil || len(targets) == 0 {
		return nil, err
	}
	type reference struct {
		ID int64 `json:"id"`
	}
	var source struct {
		Installation reference `json:"installation"`
		Repository   reference `json:"repository"`
	}
	if err := json.Unmarshal(d.payload, &source); err != nil {
		return nil, err
	}
	if source.Installation.ID == 0 || source.Repository.ID == 0 {
		return nil, errors.New("installation.id or repository.id is missing")
	}
	tasks := make([]task, len(targets))
	for i, target := range targets {
		tasks[i] = task{InstallationID: source.Installation.ID, RepositoryID: source.Repository.ID, Target: target}
	}
	return tasks, nil
}

func savePress(ctx context.Context, tx *sql.Tx, t task, deliveredAt time.Time) error {
	if t.Target.Press == nil {
		return nil
	}
	press := *t.Target.Press
	press.ID = time.Now().UnixMicro()
	press.At = deliveredAt
	encoded, err := json.Marshal(press)
	if err != nil {
		return err
	}
	return store.AddPress(ctx, tx, t.RepositoryID, t.Target.Number, press.ID, encoded)
}

func (s *server) loadPresses(ctx context.Context, t task) ([]reconciler.ButtonPress, error) {
	encodedPresses, err := s.store.ListPresses(ctx, t.RepositoryID, t.Target.Number)
	presses := make([]reconciler.ButtonPress, len(encodedPresses))
	for i, press := range encodedPresses {
		err = errors.Join(err, json.Unmarshal(press, &presses[i]))
	}
	return presses, err
}
