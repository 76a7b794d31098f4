package server

import (
	"context"
	"errors"
	"time"

	"github.com/org/loopward/internal/app/server/store"
	"github.com/org/loopward/reviewer/provider"
)

// cappedModel counts every call against the installation's daily token cap. The cap is in
// tokens because prices come from the policy, which the repository controls.
type cappedModel struct {
	provider.Model
	run *taskRun
}

func (m cappedModel) Complete(ctx context.Context, request provider.Request) (provider.Reply, error) {
	r := m.run
	maxTokens := int64(request.MostInputTokens() + request.MaxTokens)
	reservation, err := r.store.ReserveTokens(ctx, r.InstallationID, time.Now(), maxTokens, r.dailyTokenCap)
	if errors.Is(err, store.ErrCapReached) {
		r.metrics.modelCalls.WithLabelValues("capped").Inc()
		r.log.Warn("daily token cap reached", "installation", r.InstallationID, "tokens", r.dailyTokenCap)
		return provider.Reply{}, &provider.Error{Kind: provider.Denied, Message: "the server's daily cap on model tokens is reached: " +
			"retry after 00:00 UTC, or ask its operator to raise LOOPWARD_DAILY_TOKENS"}
	} else if err != nil {
		// The returned error is published, so it omits err, which may contain the database host.
		r.log.Error("failed to reserve tokens", "error", err)
		return provider.Reply{}, errors.New("database error while reserving tokens against the server's daily cap")
	}

	reply, callErr := m.Model.Complete(ctx, request)
	usedTokens := int64(reply.InputTokens + reply.OutputTokens)
	if usedTokens <= 0 && mayBeBilled(callErr) {
		usedTokens = maxTokens
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	if err := r.store.SettleReservation(ctx, reservation, max(usedTokens, 0)); err != nil {
		r.log.Warn("failed to settle a token reservation; the reserved maximum remains counted", "error", err)
	}
	if callErr != nil {
		r.metrics.modelCalls.WithLabelValues("failed").Inc()
	}
	r.metrics.modelTokens.Add(float64(max(usedTokens, 0)))
	return reply, callErr
}

// mayBeBilled reports whether the provider may have charged for a call that returned callErr.
func mayBeBilled(callErr error) bool {
	switch provider.KindOf(callErr) {
	case provider.NoKey, provider.Denied, provider.Rejected, provider.Overflow, provider.RateLimited, provider.Unavailable:
		return false
	}
	return true
}
