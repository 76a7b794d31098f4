package review

import (
	"context"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/internal/recordstore"
	"github.com/org/loopward/judge/convergence"
)

// Status is the state of one thread.
type Status struct {
	// Last is its newest record, or nil. Current is true if that record is of the current change.
	Last    *audit.Record
	Current bool
	Loop    convergence.Decision
}

// GetStatus returns the status of the work that o names. It reviews nothing.
func GetStatus(ctx context.Context, o Options) (Status, error) {
	w, err := openChange(ctx, o)
	if err != nil {
		return Status{}, err
	}
	defer w.close()
	last, err := recordstore.LoadLatest(w.runsDir, w.thread)
	if err != nil {
		return Status{}, err
	}
	if last != nil {
		return Status{Last: last, Current: last.Subject.Change == w.change.ID(), Loop: last.Loop}, nil
	}
	p, err := o.loadPolicy(w.change.Trusted)
	return Status{Loop: convergence.State{}.GetDecision(p.Loop)}, err
}
