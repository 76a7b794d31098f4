package server

import (
	"context"

	"github.com/org/loopward/reviewer/provider"
)

// journalledModel stores each reply in the database until its task succeeds.
// The ledger on GitHub is saved only periodically, so without the journal a
// killed run would repeat completed model calls as well as those in flight.
type journalledModel struct {
	provider.Model
	run *taskRun
}

func (m journalledModel) Complete(ctx context.Context, request provider.Request) (provider.Reply, error) {
	r := m.run
	requestHash, err := hashRequest(m.Name(), request)
	if err != nil {
		return provider.Reply{}, err
	}
	if reply, found := m.loadReply(ctx, requestHash); found {
		r.metrics.modelCalls.WithLabelValues("replayed").Inc()
		return reply, nil
	}

	reply, err := m.Model.Complete(ctx, request)
	if err != nil {
		return reply, err
	}
	if err := m.saveReply(ctx, requestHash, reply); err != nil {
		r.log.Warn("failed to save a reply to the journal", "error", err)
	}
	r.metrics.modelCalls.WithLabelValues("answered").Inc()
	return reply, nil
}

// loadReply treats a database or decoding error as a cache miss.
func (m journalledModel) loadReply(ctx context.Context, requestHash string) (reply provider.Reply, found bool) {
	r := m.run
	encoded, err := r.store.ClaimReply(ctx, r.queuedTask.Name, requestHash, r.id)
	if err != nil {
		r.log.Warn("failed to load a reply from the journal", "error", err)
		return reply, false
	}
	reply, err = decodeReply(encoded)
	return reply, err == nil
}

// saveReply ignores the cancellation of ctx, because the call is already billed.
func (m journalledModel) saveReply(ctx context.Context, requestHash string, reply provider.Reply) error {
	encoded, err := encodeReply(reply)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	return m.run.store.SaveReply(ctx, m.run.queuedTask.Name, requestHash, m.run.id, encoded)
}
