package gate

import (
	"slices"
	"strings"
	"time"

	"github.com/org/loopward/gate/command"
)

// timeline determines which state of the pull request each action targets.
// GitHub does not record when a head was pushed, so it uses two upper bounds:
// the time of the state's first commit status, and the last event that an
// earlier run observed. Timestamps have one-second resolution, so all
// comparisons are strict.
type timeline struct {
	pr *Snapshot
	// states ends with the current state.
	states []ObservedState
	// publishedAt is the time of the current state's first status, or zero.
	publishedAt time.Time
}

func newTimeline(pr *Snapshot, changeID string, states []ObservedState) timeline {
	current := ObservedState{Head: pr.Head, Change: changeID, Base: pr.Base, RewriteCount: len(pr.Rewrites), LastEventAt: pr.getLastEventTime()}
	if len(states) == 0 || !states[len(states)-1].isSameState(current) {
		states = append(states, current)
	}
	t := timeline{pr: pr, states: states}
	revisionID := pr.ComputeRevisionID(changeID)
	for _, status := range pr.PublishedStatuses {
		if status.RevisionID == revisionID && (t.publishedAt.IsZero() || status.CreatedAt.Before(t.publishedAt)) {
			t.publishedAt = status.CreatedAt
		}
	}
	return t
}

func (s ObservedState) isSameState(other ObservedState) bool {
	return s.Head == other.Head && s.Change == other.Change && s.Base == other.Base && s.RewriteCount == other.RewriteCount
}

func (t timeline) getCurrentState() *ObservedState { return &t.states[len(t.states)-1] }

func (t timeline) listRewritesSince(state *ObservedState) []HistoryRewrite {
	return t.pr.Rewrites[min(max(0, state.RewriteCount), len(t.pr.Rewrites)):]
}

func (t timeline) isRetargetedSince(state *ObservedState) bool {
	return state.Base != t.pr.Base || slices.ContainsFunc(t.listRewritesSince(state), func(rewrite HistoryRewrite) bool { return rewrite.Retarget })
}

func (t timeline) isAfterPublication(eventTime time.Time) bool {
	return !t.publishedAt.IsZero() && eventTime.After(t.publishedAt)
}

// hasStartedBefore reports whether state provably started before eventTime.
func (t timeline) hasStartedBefore(state *ObservedState, eventTime time.Time) bool {
	return eventTime.After(state.LastEventAt) || (state == t.getCurrentState() && t.isAfterPublication(eventTime))
}

// findLastState returns the newest state for which matches is true, or nil.
func (t timeline) findLastState(matches func(*ObservedState) bool) *ObservedState {
	for i := len(t.states) - 1; i >= 0; i-- {
		if matches(&t.states[i]) {
			return &t.states[i]
		}
	}
	return nil
}

// bindActions sets the target state of each approval and override. It stores
// the binding in the state if isAuthorized accepts the user, because the next
// run may no longer be able to derive it.
func (t timeline) bindActions(actions []*userAction, isAuthorized func(User) bool) {
	stateByActionID := map[string]*ObservedState{}
	for i := range t.states {
		for _, id := range t.states[i].ActionIDs {
			stateByActionID[id] = &t.states[i]
		}
		t.states[i].ActionIDs = nil
	}
	for _, action := range slices.Backward(actions) {
		if action.invalidation != nil || (action.Verb != command.Approve && action.Verb != command.Override) {
			continue
		}
		action.state = stateByActionID[action.id]
		if action.state == nil {
			action.state, action.bindFailure = t.findTargetState(action)
		}
		if action.state != nil && isAuthorized(action.user) && len(action.state.ActionIDs) < maxActionsPerState {
			action.state.ActionIDs = append(action.state.ActionIDs, action.id)
		}
	}
}

func (t timeline) findTargetState(action *userAction) (*ObservedState, *Rejection) {
	switch {
	case action.method == ByReview:
		return t.findReviewedState(action)
	case action.SHA != "":
		return t.findStateBySHA(action)
	case action.method == ByCommand && !t.hasSingleHead():
		return nil, &Rejection{Kind: RejectionMultipleHeads}
	case !t.isAfterPublication(action.createdAt):
		return nil, &Rejection{Kind: RejectionBeforePublication}
	}
	return t.getCurrentState(), nil
}

func (t timeline) hasSingleHead() bool {
	hasOtherHead := func(state ObservedState) bool { return state.Head != t.pr.Head }
	return !t.pr.HasEarlierHeads && len(t.pr.Rewrites) == 0 && !slices.ContainsFunc(t.states, hasOtherHead)
}

// findReviewedState does not rely on commit_id alone, because GitHub can move
// it to a later head. The commit must have been the head at review time: its
// state started earlier, and the next rewrite, if any, came later and replaced
// that commit.
func (t timeline) findReviewedState(review *userAction) (*ObservedState, *Rejection) {
	state := t.findLastState(func(state *ObservedState) bool {
		rewrites := t.listRewritesSince(state)
		return state.Head == review.reviewCommit && t.hasStartedBefore(state, review.createdAt) &&
			(len(rewrites) == 0 || (rewrites[0].Before == state.Head && review.createdAt.Before(rewrites[0].CreatedAt)))
	})
	switch {
	case state != nil:
		return state, nil
	case review.reviewCommit == t.pr.Head:
		return nil, &Rejection{Kind: RejectionBeforePublication}
	}
	return nil, &Rejection{Kind: RejectionEarlierCommit}
}

// findStateBySHA returns the state whose head starts with action.SHA. A commit
// identifies one change regardless of the command's time, unless the base moved.
func (t timeline) findStateBySHA(action *userAction) (*ObservedState, *Rejection) {
	var heads, changeIDs []string
	for _, state := range t.states {
		if strings.HasPrefix(state.Head, action.SHA) {
			heads = append(heads, state.Head)
			changeIDs = append(changeIDs, state.Change)
		}
	}
	if len(heads) == 0 {
		return nil, &Rejection{Kind: RejectionUnknownCommit}
	}
	// An author can generate two commits whose SHAs share a 12-digit prefix.
	isCollision := func(head string) bool { return head != heads[0] && strings.HasPrefix(head, action.SHA) }
	hasCollision := func(rewrite HistoryRewrite) bool { return isCollision(rewrite.Before) || isCollision(rewrite.After) }
	if slices.ContainsFunc(heads, isCollision) || slices.ContainsFunc(t.pr.Rewrites, hasCollision) {
		return nil, &Rejection{Kind: RejectionAmbiguousCommit}
	}
	isBaseStable := len(slices.Compact(changeIDs)) == 1 && !slices.ContainsFunc(t.pr.Rewrites, HistoryRewrite.movesBase)
	movedBaseBeforeAction := func(rewrite HistoryRewrite) bool {
		return rewrite.movesBase() && !rewrite.CreatedAt.After(action.createdAt)
	}
	state := t.findLastState(func(state *ObservedState) bool {
		if state.Head != heads[0] {
			return false
		}
		return isBaseStable ||
			(t.hasStartedBefore(state, action.createdAt) && !slices.ContainsFunc(t.listRewritesSince(state), movedBaseBeforeAction))
	})
	return state, rejectIf(state == nil, Rejection{Kind: RejectionBaseMoved})
}

func (b HistoryRewrite) movesBase() bool { return b.Retarget || (b.Before == "" && b.After == "") }

// checkStaleness returns nil if action applies to the current change. If
// triggerDigests is not empty, the action may instead target any state in which
// those triggers raised gateName.
func (t timeline) checkStaleness(action *userAction, gateName string, triggerDigests []string) *Rejection {
	switch state := action.state; {
	case state == nil:
		return action.bindFailure
	case state == t.getCurrentState():
		return nil
	case t.isRetargetedSince(state):
		return &Rejection{Kind: RejectionRetargeted}
	case len(triggerDigests) > 0 && !isSubset(triggerDigests, state.TriggerDigests[gateName]):
		return &Rejection{Kind: RejectionTriggersChanged, Commit: state.Head}
	case len(triggerDigests) == 0 && state.Change != t.getCurrentState().Change:
		return &Rejection{Kind: RejectionDifferentChange, Commit: state.Head}
	}
	return nil
}
