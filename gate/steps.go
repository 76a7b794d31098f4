package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/gate/command"
	"github.com/org/loopward/judge"
)

// Step is one action that resolves a Reason. Its text is plain, and backticks mark code.
type Step struct {
	// Actor is who can take the step, or empty if that is the person at the terminal.
	Actor  string `json:"actor,omitempty"`
	Action string `json:"action"`
	// Command is the comment command that completes the sentence in Action, or empty.
	Command string `json:"command,omitempty"`
}

// String returns the step without its command.
func (s Step) String() string {
	if s.Actor == "" {
		return capitalizePhrase(s.Action)
	}
	return s.Actor + ": " + s.Action
}

const (
	actorAuthor     = "Author"
	actorWriter     = "A reviewer with write permission"
	actorMaintainer = "A reviewer with maintain permission"
)

// stepPlanner lists the steps for each cause of one decision.
type stepPlanner struct {
	scope *scope
	// isLoopStopped is true if the loop gate is raised and not approved.
	isLoopStopped bool
}

func (p stepPlanner) listSteps(cause Cause, gate Gate) []Step {
	if p.scope.Snapshot == nil {
		return []Step{{Action: p.describeLocalStep(cause, gate)}}
	}
	commands := p.scope.commands
	override := func(condition string) Step {
		return Step{Actor: actorMaintainer, Action: condition + ", comment", Command: commands.formatOverride()}
	}
	switch cause.Kind {
	case CauseFindings:
		return p.listFindingSteps(cause)
	case CauseStaleChange:
		return []Step{{Actor: actorWriter, Action: "to run the review again, comment", Command: commands.formatCommand(command.Review)}}
	case CauseGatesUnknown:
		return []Step{{Actor: actorAuthor, Action: "remove that cause if it is in the change, and push."}, override("to merge without the review")}
	case CauseInvalidPolicy:
		return []Step{
			{Actor: actorMaintainer, Action: "fix the policy on the base branch. This is no fault of the pull request."},
			override("to merge this pull request before that, or if it is the fix"),
		}
	case CauseUnreviewedFiles, CauseUnreviewedTotal, CauseGap:
		return p.listIncompleteSteps(gate)
	case CausePendingGap:
		return []Step{{Action: "nothing to do yet. loopward continues when that workflow ends."}, override("if it will never run")}
	case CauseGateDenied:
		return []Step{{Actor: actorAuthor, Action: "take that out of the change, and push."}, override("to override the policy for this change")}
	case CauseGateVetoed:
		return []Step{{Actor: actorAuthor, Action: "answer the objection, or push a fix."}, newVetoStep(gate)}
	case CauseGateWaiting:
		return append(p.listAuthorSteps(gate), gate.Steps...)
	default:
		return []Step{{Actor: actorAuthor, Action: "mark it ready for review when it is finished."}}
	}
}

func (p stepPlanner) listFindingSteps(cause Cause) []Step {
	fix := Step{Actor: actorAuthor, Action: "fix " + chooseByCount(cause.Count, "it", "them") + " and push."}
	if cause.Count == 0 {
		return []Step{fix}
	}
	dismiss := Step{
		Actor: actorWriter, Action: "if " + chooseByCount(cause.Count, "the finding is wrong, comment", "a finding is wrong, dismiss it by its id, as in"),
		Command: p.scope.commands.formatCommand(command.Dismiss, cause.Finding, command.ReasonPlaceholder),
	}
	if p.isLoopStopped {
		return []Step{dismiss} // the loop gate has the author's step
	}
	return []Step{fix, dismiss}
}

func (p stepPlanner) listIncompleteSteps(gate Gate) []Step {
	retry := Step{Actor: actorWriter, Action: "once the cause is gone, retry with", Command: p.scope.commands.formatCommand(command.Review)}
	var steps []Step
	if !p.isLoopStopped { // a retry is refused during a stop
		steps = append(steps, retry)
	}
	switch gate.State {
	case Waiting:
		return append(steps, gate.Steps...)
	case Vetoed:
		return append(steps, newVetoStep(gate))
	default:
		return steps
	}
}

func newVetoStep(gate Gate) Step {
	var logins []string
	for _, veto := range gate.Vetoes {
		logins = append(logins, veto.Login)
	}
	action := "only your approval ends the hold"
	if gate.Command == "" {
		return Step{Actor: joinWords(slices.Compact(logins), "and"), Action: action + "."}
	}
	return Step{Actor: joinWords(slices.Compact(logins), "and"), Action: action + ". When you are satisfied, comment", Command: gate.Command}
}

// listAuthorSteps returns what the author can do about a waiting gate.
func (p stepPlanner) listAuthorSteps(gate Gate) []Step {
	var action string
	switch {
	case gate.HasTrigger(TriggerSecretInHistory):
		action = "revoke the secret now, since anyone who can read this repository can see it. Then rewrite the branch and force-push."
	case gate.Name == judge.GateLoop:
		action = p.describeLoopAuthorStep()
	case gate.Name == judge.GateTests && gate.HasTrigger(TriggerFindings):
		action = "restore what the tests checked, or say in a comment why it should go."
	case gate.HasTrigger(TriggerFindings):
		action = "undo it, or say in a comment why it is needed."
	case len(gate.Steps) > 1:
		return nil // the author may approve
	default:
		action = "this needs no fix from you."
	}
	return []Step{{Actor: actorAuthor, Action: action}}
}

func (p stepPlanner) describeLoopAuthorStep() string {
	if p.scope.Stop.Kind == StopNoProgress && !p.scope.ModelConfigured {
		return "stop any automatic retries. A push that fixes every finding ends the stop."
	}
	return "stop pushing. New pushes cannot pass until this is approved."
}

func (p stepPlanner) describeLocalStep(cause Cause, gate Gate) string {
	const approve = "approve it by running `loopward review` at a terminal."
	switch cause.Kind {
	case CauseFindings:
		return "fix what was found, and review again."
	case CauseUnreviewedFiles, CauseUnreviewedTotal, CauseGap:
		return "remove the cause and review again." + includeIf(gate.State == Waiting, " To go on without that review, "+approve)
	case CauseGatesUnknown:
		return "remove the cause and review again. It is not known which gates apply, so nobody can approve this."
	case CauseInvalidPolicy:
		return "fix the policy on the base branch."
	case CausePendingGap:
		return "wait for the workflow to end."
	case CauseGateDenied:
		return "take that out of the change, or run with another mode."
	case CauseGateWaiting, CauseGateVetoed:
		if gate.HasTrigger(TriggerSecretInHistory) {
			return "revoke the secret, then rewrite the branch without it. If it is revoked already, " + approve
		}
		if gate.Name == judge.GateLoop && gate.State == Waiting {
			return p.describeLoopAuthorStep() + " A person can " + approve
		}
		return "a person can " + approve
	default:
		return "review again."
	}
}

// listApprovalSteps returns how the gate's unmet quorums can be met.
func listApprovalSteps(s *scope, raised *raisedGate, gate Gate, unmet []quorum) []Step {
	var methods []string
	if slices.Contains(raised.rule.Methods, ByReview) {
		methods = append(methods, "approve this pull request")
	}
	if slices.Contains(raised.rule.Methods, ByLabel) {
		methods = append(methods, "add the label `"+raised.rule.Label+"`")
	}
	if gate.Command != "" {
		methods = append(methods, "comment")
	}
	action := describeApprovalEffect(s, gate) + strings.Join(methods, ", or ") + includeIf(gate.Command == "", ".")
	steps := []Step{{Actor: formatApprovers(unmet), Action: action, Command: gate.Command}}
	author := s.pr.Author
	isAuthorApprover := !s.Settings.ForbidSelfApproval && s.pr.checkPermission(author, Admin) == nil && s.pr.checkApprover(author, unmet...) == nil
	if isAuthorApprover && gate.Command != "" && !hasApprovalBy(gate.Approvals, author.Login) {
		steps = append(steps, Step{Actor: author.Login, Action: "you are the author and an admin, so you may approve this with that command. It is recorded as a self-approval."})
	}
	return steps
}

func newUnattainableStep(s *scope, unmet []quorum) Step {
	return Step{
		Actor: actorMaintainer, Command: s.commands.formatOverride(),
		Action: "this needs " + formatApprovers(unmet) + ", but nobody may approve their own change. To pass it anyway, comment",
	}
}

// describeApprovalEffect returns the clause that precedes the approval methods.
func describeApprovalEffect(s *scope, gate Gate) string {
	switch {
	case gate.HasTrigger(TriggerSecretInHistory):
		return "only if the secret is revoked and may stay in the history, "
	case gate.Name == judge.GateSpend:
		return "to start the model's review, which must still pass, "
	case gate.Name == judge.GateIncomplete:
		return "to accept the change without that review, "
	case gate.Name != judge.GateLoop:
		return "to accept this, "
	case s.Stop.Kind == StopNoProgress:
		return "look at the open findings. To allow more attempts, "
	default:
		return "to resume the review with a new allowance, "
	}
}

// formatApprovers returns the noun phrase for the users who can meet quorums.
func formatApprovers(quorums []quorum) string {
	var phrases []string
	for _, q := range removeImpliedQuorums(quorums) {
		var names []string
		for _, name := range q.group {
			names = append(names, "`@"+name+"`")
		}
		permission := fmt.Sprintf(" with %s permission", q.permission)
		switch {
		case len(names) > 0:
			phrases = append(phrases, includeIf(q.count > 1, fmt.Sprintf("%d of ", q.count))+joinWords(names, "or")+includeIf(q.permission.isAtLeast(Maintain), permission))
		case q.count > 1:
			phrases = append(phrases, fmt.Sprintf("%d reviewers", q.count)+permission)
		default:
			phrases = append(phrases, "a reviewer"+permission)
		}
	}
	return capitalizePhrase(cmp.Or(strings.Join(phrases, ", and also "), "a reviewer"))
}

func chooseByCount(count int, singular, plural string) string {
	if count > 1 {
		return plural
	}
	return singular
}
