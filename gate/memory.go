package gate

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"time"
)

// Memory is the gate state stored in the ledger. It records the target of each
// approval. The approvals themselves are read from each snapshot, so one that was
// edited, deleted or dismissed no longer counts. Its size is bounded, and a run
// without new events leaves it unchanged.
type Memory struct {
	// ObservedStates lists the most recent states of the pull request, oldest first.
	ObservedStates []ObservedState `json:"seen,omitempty"`
	// ApprovalRequests maps the loop and incomplete gates to their latest approval request.
	ApprovalRequests map[string]ApprovalRequest `json:"asked,omitempty"`
	// Denials are stored because any user with write permission can delete a comment.
	Denials []Veto `json:"denials,omitempty"`
	// SpendApprovals lists the approvals that released the spend gate.
	SpendApprovals []Approval `json:"spend,omitempty"`
	// LoopRelease is the most recent, already consumed, release of the loop gate.
	LoopRelease *LoopRelease `json:"resumed,omitempty"`
}

// ObservedState is one state of the pull request that a run observed.
type ObservedState struct {
	Head   string `json:"head"`
	Change string `json:"change"`
	Base   string `json:"base"`
	// RewriteCount is the number of history rewrites before this state.
	RewriteCount int `json:"breaks,omitempty"`
	// LastEventAt is the time of the last event that the first run on this state observed.
	// Any later event occurred after the state started.
	LastEventAt time.Time `json:"after,omitzero"`
	// TriggerDigests maps each gate that is approved per trigger to its trigger digests.
	TriggerDigests map[string][]string `json:"about,omitempty"`
	// ActionIDs lists the IDs of the user actions that target this state.
	ActionIDs []string `json:"acts,omitempty"`
}

// ApprovalRequest is an approval request: the change and trigger digests that raised a
// gate.
type ApprovalRequest struct {
	Change         string   `json:"change"`
	TriggerDigests []string `json:"about"`
	// ImpliedGates lists the gates whose approvers the incomplete gate also needs.
	ImpliedGates []string `json:"implied,omitempty"`
	// LastEventAt is the time of the last event before the request. Only later
	// approvals count.
	LastEventAt time.Time `json:"after,omitzero"`
}

// LoopRelease records a release of the loop gate, reported while Change is current.
type LoopRelease struct {
	Change      string     `json:"change"`
	Description string     `json:"why"`
	Approvals   []Approval `json:"approvals"`
}

// These limits keep a Memory within the size limit of a comment.
const (
	maxObservedStates  = 12
	maxActionsPerState = 30
	maxTriggerDigests  = 6
	maxDenials         = 20
)

// clone copies the fields that Decide and Prepare modify.
func (m Memory) clone() Memory {
	m.ObservedStates = slices.Clone(m.ObservedStates)
	m.ApprovalRequests = maps.Clone(m.ApprovalRequests)
	m.Denials = slices.Clone(m.Denials)
	return m
}

// pruneState evicts the oldest states, starting with those that no action targets.
// The previous state is always kept, because a later snapshot may contain an
// approval of it.
func (m *Memory) pruneState() {
	for len(m.ObservedStates) > maxObservedStates {
		i := max(0, slices.IndexFunc(m.ObservedStates[:len(m.ObservedStates)-2], func(s ObservedState) bool { return len(s.ActionIDs) == 0 }))
		m.ObservedStates = slices.Delete(m.ObservedStates, i, i+1)
	}
	m.Denials = m.Denials[max(0, len(m.Denials)-maxDenials):]
}

// computeDigest returns a 128-bit hash of parts, to resist deliberate collisions.
func computeDigest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}

// normalizeDigests sorts and deduplicates digests. If more than maxTriggerDigests
// remain, it returns their combined digest.
func normalizeDigests(digests []string) []string {
	slices.Sort(digests)
	digests = slices.Compact(digests)
	if len(digests) > maxTriggerDigests {
		return []string{computeDigest(digests...)}
	}
	return digests
}

func isSubset(candidate, superset []string) bool {
	return !slices.ContainsFunc(candidate, func(s string) bool { return !slices.Contains(superset, s) })
}
