package gate

import (
	"slices"
	"time"

	"github.com/org/loopward/gate/command"
	"github.com/org/loopward/judge"
)

// rulesVersion must increase when the same stored inputs can give another verdict.
const rulesVersion = 2

// Decision is the verdict for a Case and its explanation.
type Decision struct {
	Outcome judge.Outcome `json:"outcome"`
	// Verdict is the outcome before any override.
	Verdict  judge.Outcome `json:"verdict"`
	Override *Override     `json:"override,omitempty"`
	Score    judge.Score   `json:"score"`
	// Pending is true if the outcome is incomplete only because a workflow is still
	// running. The commit status is then "pending" instead of "error".
	Pending bool `json:"pending,omitempty"`
	// Draft is true for a draft pull request, which is never queued for approval.
	Draft bool `json:"draft,omitempty"`
	// Reasons lists why Verdict is not a pass, most severe first.
	Reasons []Reason `json:"reasons,omitempty"`
	// Gates lists all raised gates, including released ones.
	Gates []Gate `json:"gates"`
	// Refused lists the rejected override and dismiss commands, and the approve
	// commands that match none of Gates.
	Refused []Refusal `json:"refused,omitempty"`
	// Replies has one entry per unanswered comment.
	Replies []Reply `json:"replies,omitempty"`
	// StaleLabels lists the approval labels that have no effect and must be removed.
	StaleLabels []string `json:"stale_labels,omitempty"`
	// RulesVersion identifies the approval rules that applied. It is 0 in older records.
	RulesVersion int `json:"rules_version,omitempty"`

	// Findings are the Case's findings, sorted, with their dismissals set.
	Findings []judge.Finding `json:"-"`
	// Memory is the value for Case.Memory in the next run.
	Memory Memory `json:"-"`
	// Clearance is valid only if Outcome is a pass.
	Clearance Clearance `json:"-"`
}

// NeedsMaintainer reports whether the pull request belongs in the maintainers' queue:
// a gate is waiting, and either no finding blocks or it is the loop gate.
func (d Decision) NeedsMaintainer() bool {
	return !d.Draft && d.Outcome != judge.Pass && slices.ContainsFunc(d.Gates, func(g Gate) bool {
		return g.State == Waiting && (d.Outcome != judge.Blocked || g.Name == judge.GateLoop)
	})
}

// Reason is one cause of a verdict. Its strings are unescaped plain text and may
// contain paths and user input.
type Reason struct {
	// Outcome is the outcome that this reason alone produces.
	Outcome judge.Outcome `json:"outcome"`
	// Cause is the typed source of the other fields. It is zero in older records.
	Cause Cause  `json:"cause,omitzero"`
	Text  string `json:"text"`
	// Context is the end of Text, which explains the cause. It may be empty.
	Context string `json:"context,omitempty"`
	// Steps is empty in older records. Next is Steps as one text.
	Steps []Step `json:"steps,omitempty"`
	Next  string `json:"next"`
	// Command is the last comment command in Steps, or empty.
	Command string `json:"command,omitempty"`
}

// State is the approval state of a raised gate.
type State string

// Only a released gate lets a change pass.
const (
	Waiting  State = "waiting"
	Released State = "released"
	// Vetoed means that a user vetoed the gate.
	Vetoed State = "held"
	// Denied means that the mode of the gate or of the run is Deny.
	Denied State = "denied"
)

// Describe returns the state as users read it.
func (s State) Describe() string {
	return map[State]string{Waiting: "waiting", Released: "approved", Vetoed: "on hold", Denied: "denied"}[s]
}

// Gate is a raised gate.
type Gate struct {
	Name  string `json:"name"`
	State State  `json:"state"`
	// Triggers is empty in older records, and for a loop gate that an earlier run released.
	Triggers []Trigger `json:"triggers,omitempty"`
	// TriggerText is Triggers in English. ApproverText names the approvers.
	TriggerText  string `json:"why"`
	ApproverText string `json:"who"`
	// Steps says how to approve the gate, and NamedApprovers lists the users and teams
	// whose approval it still needs. Both are set only for a waiting gate of a pull request.
	Steps          []Step   `json:"steps,omitempty"`
	NamedApprovers []string `json:"named_approvers,omitempty"`
	// Command is the approve command, set if State is Waiting or Vetoed.
	Command           string     `json:"command,omitempty"`
	Approvals         []Approval `json:"approvals,omitempty"`
	RejectedApprovals []Approval `json:"uncounted,omitempty"`
	Vetoes            []Veto     `json:"holds,omitempty"`
}

// HasTrigger reports whether a trigger of that kind raised the gate.
func (g Gate) HasTrigger(kind TriggerKind) bool {
	return slices.ContainsFunc(g.Triggers, func(t Trigger) bool { return t.Kind == kind })
}

// Approval is one user's approval of a gate.
type Approval struct {
	// Login is empty for ByAuto.
	Login     string         `json:"by"`
	Method    ApprovalMethod `json:"means"`
	CreatedAt time.Time      `json:"at,omitzero"`
	// IsSelfApproval is true if an admin approved a change that they wrote, pushed or requested.
	IsSelfApproval bool `json:"self_approval,omitempty"`
	// IsUnauthorized is true if the user may not issue commands. The audit record lists such
	// an approval, but it must not trigger a comment update.
	IsUnauthorized bool `json:"stranger,omitempty"`
	// Rejection is set for a rejected approval, except in older records. Why is
	// Rejection in English.
	Rejection     *Rejection `json:"rejection,omitempty"`
	RejectionText string     `json:"why,omitempty"`
}

// Refusal is a rejected approve, dismiss or override command.
type Refusal struct {
	Verb command.Verb `json:"verb"`
	Approval
}

// Veto is one user's veto: a deny command or a request for changes.
type Veto struct {
	Login     string         `json:"by"`
	Method    ApprovalMethod `json:"means"`
	CreatedAt time.Time      `json:"at,omitzero"`
	// Gate is empty if the veto applies to every gate that the user may approve.
	Gate   string `json:"gate,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Override records the user who forced a failing verdict to pass.
type Override struct {
	Login          string    `json:"by"`
	Reason         string    `json:"reason"`
	CreatedAt      time.Time `json:"at"`
	IsSelfApproval bool      `json:"self_approval,omitempty"`
}

// Reply is the response to one comment's commands: a reaction, plus a comment if
// Markdown is not empty.
type Reply struct {
	CommentID int64         `json:"comment"`
	Source    CommentSource `json:"source,omitempty"`
	// Accepted is false if any of the commands was refused.
	Accepted bool `json:"accepted"`
	// Responses has one entry per command. It is empty in older records.
	Responses []Response `json:"responses,omitempty"`
	// Markdown is Responses in English, escaped for posting.
	Markdown string `json:"markdown,omitempty"`
}

// Plan contains the gate decisions that precede the model call.
type Plan struct {
	// SkipReason is non-empty if the model must not be called. The files that it would
	// have reviewed are then unreviewed and deferred.
	SkipReason string
	// Gates contains the spend and loop gates, if raised, for terminal prompts.
	Gates []Gate
	// Dismissed maps finding IDs to valid dismissals.
	Dismissed map[string]judge.Dismissal
	// Retry is true if an unanswered review command from an authorized user requests a
	// retry of the unreviewed files.
	Retry bool
	// Accepted is true if a user accepted this change's incomplete review, so
	// the model is not called again unless Retry is set.
	Accepted bool
	// LoopReleasedBy lists the users who released Case.Stop, or is empty.
	LoopReleasedBy string
}
