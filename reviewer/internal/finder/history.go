package finder

import (
	"maps"
	"sync"

	"github.com/org/loopward/reviewer/internal/failure"
	"github.com/org/loopward/reviewer/modelrecord"
	"github.com/org/loopward/reviewer/provider"
)

// minReplyCount replies are needed before a strategy is judged.
const minReplyCount = 2

// History counts how each strategy has fared with the primary model. It is safe
// for concurrent use.
type History struct {
	mu sync.Mutex
	// own is this pull request's counts, and all includes those of others.
	own, all map[string]modelrecord.ReplyCounts
}

// NewHistory starts from this pull request's stored counts, which may be nil.
func NewHistory(stored map[string]modelrecord.ReplyCounts) *History {
	h := &History{own: map[string]modelrecord.ReplyCounts{}, all: map[string]modelrecord.ReplyCounts{}}
	addCounts(h.own, stored)
	addCounts(h.all, stored)
	return h
}

// AddPast adds another pull request's counts, which are not stored again.
func (h *History) AddPast(counts map[string]modelrecord.ReplyCounts) {
	h.mu.Lock()
	defer h.mu.Unlock()
	addCounts(h.all, counts)
}

// Export returns the counts to store, or nil for none, as a decoded state has.
func (h *History) Export() map[string]modelrecord.ReplyCounts {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.own) == 0 {
		return nil
	}
	return maps.Clone(h.own)
}

// recordOutcome ignores outages, which say nothing about a strategy.
func (h *History) recordOutcome(strategy string, outcome *failure.Failure) {
	counts := map[string]modelrecord.ReplyCounts{}
	switch {
	case outcome == nil || outcome.Kind == failure.Ungrounded:
		counts[strategy] = modelrecord.ReplyCounts{Valid: 1}
	case outcome.Kind == provider.Malformed || outcome.Kind == provider.Rejected:
		counts[strategy] = modelrecord.ReplyCounts{Failed: 1}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	addCounts(h.own, counts)
	addCounts(h.all, counts)
}

// prefersLines reports whether the model mostly fails at JSON and mostly succeeds
// at plain lines. As old pull requests expire, JSON is tried again.
func (h *History) prefersLines() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	json := h.all[directStrategy]
	lines := h.all[linesStrategy]
	return json.Failed >= minReplyCount && json.Failed > 2*json.Valid && lines.Valid >= minReplyCount && lines.Valid > 2*lines.Failed
}

func addCounts(total, added map[string]modelrecord.ReplyCounts) {
	for strategy, counts := range added {
		total[strategy] = modelrecord.ReplyCounts{Valid: total[strategy].Valid + counts.Valid, Failed: total[strategy].Failed + counts.Failed}
	}
}
