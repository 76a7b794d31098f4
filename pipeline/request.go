package pipeline

import (
	"github.com/org/loopward/audit"
	"github.com/org/loopward/audit/ledger"
	"github.com/org/loopward/change"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/policyfiles"
	"github.com/org/loopward/judge/reports"
	"github.com/org/loopward/policy"
)

// Version is loopward's version, as written in audit records. Package main sets it.
var Version = "dev"

// Request is one run's input. Only Change is required.
type Request struct {
	Change *change.Change
	// Subject names the pull request or thread. The run fills in the commits.
	Subject audit.Subject
	Policy  policy.Policy
	// PolicyError is the error from loading the base's policy. If it is set, the checks
	// still run, no model is called, and only an override can pass.
	PolicyError error
	// Description is the pull request's own text, and Issues that of the
	// issues which it links.
	Description string
	Issues      []string
	Reports     []reports.Source
	// Gaps and Notes come from the caller, and are copied to the record.
	Gaps  []judge.Gap
	Notes []string

	Models Models
	// RetryOnlyIfAsked prevents an event that any user can trigger from retrying
	// a model that has failed on this change.
	RetryOnlyIfAsked bool
	Mode             gate.Mode
	// Snapshot is nil when there is no pull request.
	Snapshot *gate.Snapshot
	// VerifiedPins lists the results of policyfiles.ListNewPins that GitHub confirmed.
	VerifiedPins []policyfiles.Pin
	// Ask prompts the user at a terminal to approve a gate, given the findings
	// that raised it. It is nil without a terminal.
	Ask func(gate.Gate, []judge.Finding) gate.Answer
	// CleanEndsStop lets a change that satisfies the checks lift a stop of the
	// loop, if no model is set. It is for local runs, which protect no merge.
	CleanEndsStop bool

	// Ledger is the previous run's ledger, or ledger.NewLostLedger.
	Ledger ledger.Ledger
	// Recall returns the ledgers of other recent work. It is called at most
	// once, and only when a model call is due.
	Recall func() []ledger.Ledger
	// Checkpoint stores an unfinished record, or at least its Ledger, after
	// each batch of model calls. An error ends the model's review,
	// since spend that is not stored could be repeated without end.
	Checkpoint func(*audit.Record) error
	// Progress receives each event when it occurs.
	Progress func(audit.Event)
}

// Result is one run's output. The record holds the new ledger.
type Result struct {
	Record *audit.Record
	// Clearance is what a publisher needs to publish a pass.
	Clearance gate.Clearance
}
