// Package ledger defines the state that persists between runs on a pull request or
// branch: rounds, spend, cached results and user decisions.
package ledger

import (
	"cmp"
	"slices"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/convergence"
	"github.com/org/loopward/judge/intent"
	"github.com/org/loopward/judge/reports"
	"github.com/org/loopward/reviewer/modelrecord"
)

// Version is the format that this release writes.
const Version = 1

// Ledger contains no run time or run ID, so a run without new events leaves it
// unchanged. The zero value is the state before the first run.
type Ledger struct {
	Version int `json:"version"`
	// Head, Change and Outcome are those of the last verdict.
	Head    string        `json:"head,omitempty"`
	Change  string        `json:"change,omitempty"`
	Outcome judge.Outcome `json:"outcome,omitempty"`
	// TotalUsage is the total model usage. Allowance is the usage since the loop gate was
	// last released, to which the limits apply.
	TotalUsage        modelrecord.Usage `json:"spent,omitzero"`
	UsageSinceRelease modelrecord.Usage `json:"allowance,omitzero"`

	Review  modelrecord.State `json:"review,omitzero"`
	Loop    convergence.State `json:"loop,omitzero"`
	Gates   gate.Memory       `json:"gates,omitzero"`
	Reports reports.Cache     `json:"reports,omitzero"`
	Intent  intent.State      `json:"intent,omitzero"`

	// Dismissals and Overrides are history for reports and model prompts. They do not
	// affect the verdict, which uses the commands in the current snapshot.
	Dismissals []Dismissal `json:"dismissals,omitempty"`
	Overrides  []Override  `json:"overrides,omitempty"`
	// FiredRules covers all rounds, and WaitingGates the last verdict. Only reports read them.
	FiredRules   []FiredRule   `json:"fired_rules,omitempty"`
	WaitingGates []WaitingGate `json:"waiting_gates,omitempty"`
}

// Dismissal records a finding that a user dismissed.
type Dismissal struct {
	ID   string `json:"id"`
	Rule string `json:"rule"`
	judge.Dismissal
}

// Override records a failing change that a user forced to pass.
type Override struct {
	Change  string        `json:"change"`
	Verdict judge.Outcome `json:"verdict"`
	gate.Override
}

// Limits on the stored history.
const (
	maxDismissals  = 50
	maxOverrides   = 10
	maxReasonBytes = 160
)

// NewLostLedger returns the replacement for a missing or untrusted ledger. It stops the
// loop until a user approves, so losing a ledger never resets the budget.
func NewLostLedger() Ledger { return Ledger{Version: Version, Loop: convergence.NewLostLedgerState()} }

// WithDecision returns a copy of l updated with the decision d for c.
func (l Ledger) WithDecision(c gate.Case, d gate.Decision) Ledger {
	l.Version = Version
	l.Head = c.Head
	l.Change = c.Change
	l.Outcome = d.Outcome
	l.Gates = d.Memory
	l.FiredRules = MergeFiredRules(l.FiredRules, ListFiredRules(d.Findings, cmp.Or(c.Threshold, judge.DefaultThreshold)))
	l.WaitingGates = ListWaitingGates(d)
	for _, f := range d.Findings {
		if f.Dismissal != nil {
			entry := Dismissal{ID: f.ID, Rule: f.Rule, Dismissal: *f.Dismissal}
			entry.Reason = text.Truncate(entry.Reason, maxReasonBytes)
			l.Dismissals = upsertBounded(l.Dismissals, entry, maxDismissals, func(d Dismissal) string { return d.ID })
		}
	}
	if d.Override != nil {
		entry := Override{Change: c.Change, Verdict: d.Verdict, Override: *d.Override}
		entry.Reason = text.Truncate(entry.Reason, maxReasonBytes)
		l.Overrides = upsertBounded(l.Overrides, entry, maxOverrides, func(o Override) string { return o.Change })
	}
	return l
}

// upsertBounded appends entry to list, removes any older entry with the same key,
// and keeps the last limit entries.
func upsertBounded[T comparable](list []T, entry T, limit int, key func(T) string) []T {
	list = append(slices.DeleteFunc(slices.Clone(list), func(old T) bool { return key(old) == key(entry) }), entry)
	return list[max(0, len(list)-limit):]
}
