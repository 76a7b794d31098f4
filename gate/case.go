// Package gate computes the verdict on a change and authorizes approvals. It
// performs no I/O and reads no clock, so the same Case always produces the same
// Decision and a verdict can be recomputed from its audit record.
package gate

import "github.com/org/loopward/judge"

// Case is the complete input of a verdict.
type Case struct {
	// Change is change.Change.ID. Head is the full commit SHA, or empty for a patch.
	Change string `json:"change"`
	Head   string `json:"head,omitempty"`
	// Findings includes dismissed findings. Their Dismissal field is ignored and
	// recomputed from the commands in Snapshot.
	Findings []judge.Finding `json:"findings,omitempty"`
	Files    []judge.File    `json:"files,omitempty"`
	Gaps     []judge.Gap     `json:"gaps,omitempty"`
	// UnreadPaths lists the unreviewed files that the checks could not read either.
	UnreadPaths []string `json:"unread_paths,omitempty"`
	// Threshold is the minimum passing score. Zero means judge.DefaultThreshold.
	Threshold float64 `json:"threshold,omitempty"`
	// ModelConfigured is true if a model is configured. ModelRan is true if Findings includes
	// a new or cached model review.
	ModelConfigured bool `json:"model_set,omitempty"`
	ModelRan        bool `json:"model_ran,omitempty"`
	// Stop is the loop stop that was active when the run started, even if the run
	// released it, or a newer stop that the run created.
	Stop *Stop `json:"stop,omitempty"`

	Settings Settings `json:"settings,omitzero"`
	// PolicyError is the validation error of the base branch's policy. If it is set,
	// the configured gates are unknown and only an override passes.
	PolicyError string `json:"policy_error,omitempty"`
	// GatesUnknown is true if one of Gaps prevents determining the gates or their
	// approvers, as when the change exceeds the size limit. Accepting the gap would
	// bypass those gates, so only an override passes.
	GatesUnknown bool `json:"blind,omitempty"`
	// Mode is the run's mode. Empty means Interactive.
	Mode Mode `json:"mode,omitempty"`
	// CodeOwners is the content of the base branch's CODEOWNERS file.
	CodeOwners string `json:"code_owners,omitempty"`

	// Answers are responses to terminal prompts. They are ignored unless Snapshot is
	// nil.
	Answers []Answer `json:"answers,omitempty"`
	// Snapshot is nil when there is no pull request.
	Snapshot *Snapshot `json:"snapshot,omitempty"`
	// Memory comes from the last Decision on this pull request or branch.
	Memory Memory `json:"memory,omitzero"`
	// LegacyRules replays a record that has no Decision.RulesVersion. The incomplete
	// gate then has no implied gates.
	LegacyRules bool `json:"-"`
}

// Stop is a stop of the push-review-push loop. It raises the loop gate.
type Stop struct {
	// Number identifies the stop, so that each stop requires a separate approval.
	Number int      `json:"number"`
	Kind   StopKind `json:"kind,omitempty"`
	Reason string   `json:"reason"`
}

// StopKind is the class of a stop's cause. The values are stored.
type StopKind string

// The kinds of stop.
const (
	StopNoProgress StopKind = ""
	StopSpendLimit StopKind = "spend-limit"
	StopLostLedger StopKind = "lost-ledger"
)

// Answer is the user's response to the terminal prompt for one gate.
type Answer struct {
	Gate    string `json:"gate"`
	Login   string `json:"by"`
	Release bool   `json:"release"`
}

func (c *Case) getThreshold() float64 {
	if c.Threshold > 0 {
		return c.Threshold
	}
	return judge.DefaultThreshold
}
