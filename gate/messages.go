package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

// This file contains the English text for causes and triggers. No decision depends on it.

// formatReasons converts causes to reasons. gates must contain every gate that
// a cause references.
func formatReasons(s *scope, causes []Cause, gates []Gate) []Reason {
	planner := stepPlanner{scope: s, isLoopStopped: slices.ContainsFunc(gates, func(g Gate) bool { return g.Name == judge.GateLoop && g.State != Released })}
	var reasons []Reason
	for _, cause := range causes {
		var gate Gate
		if i := slices.IndexFunc(gates, func(g Gate) bool { return g.Name == cause.Gate }); i >= 0 {
			gate = gates[i]
		}
		reason := Reason{Outcome: cause.Kind.getOutcome(), Cause: cause, Context: formatContext(s, cause, gate), Steps: planner.listSteps(cause, gate)}
		reason.Text = strings.TrimSpace(formatCause(cause, gate) + " " + reason.Context)
		reason.Next, reason.Command = joinSteps(reason.Steps)
		reasons = append(reasons, reason)
	}
	return reasons
}

// joinSteps returns steps as one text, and the last command. The text omits that
// command if it would end with it.
func joinSteps(steps []Step) (next, lastCommand string) {
	var sentences []string
	for i, step := range steps {
		lastCommand = cmp.Or(step.Command, lastCommand)
		sentences = append(sentences, step.String()+includeIf(step.Command != "" && i < len(steps)-1, " `"+step.Command+"`."))
	}
	return strings.Join(sentences, " "), lastCommand
}

func formatCause(cause Cause, gate Gate) string {
	switch cause.Kind {
	case CauseFindings:
		summary := text.FormatCount(cause.Count, "finding") + " to fix"
		if cause.Count == 0 {
			return summary
		}
		if cause.Location != "" {
			summary += ", " + includeIf(cause.Count > 1, "the worst ") + "at " + cause.Location
		}
		return formatSentence(summary + ": " + extractFirstSentence(cause.Detail))
	case CauseStaleChange:
		return "The change that was reviewed is not known to be the current one."
	case CauseGatesUnknown, CauseGap:
		var descriptions []string
		for _, gap := range cause.Gaps {
			descriptions = append(descriptions, gap.Subject+": "+strings.TrimSuffix(gap.Reason, "."))
		}
		return formatSentence("loopward could not check " + joinWords(descriptions, "and"))
	case CauseInvalidPolicy:
		return formatSentence("loopward's policy on the base branch is invalid: " + cause.Detail)
	case CauseUnreviewedFiles:
		return formatSentence(fmt.Sprintf("loopward could not review %s", cause.Paths) + includeIf(cause.Detail != "", ": "+cause.Detail))
	case CauseUnreviewedTotal:
		return fmt.Sprintf("%d files in all went unreviewed.", cause.Count)
	case CausePendingGap:
		return formatSentence("loopward is waiting for " + cause.Gaps[0].Subject + ": " + cause.Gaps[0].Reason)
	case CauseGateVetoed:
		return formatVetoes(gate)
	case CauseGateWaiting, CauseGateDenied:
		return gate.TriggerText
	case CauseDraft:
		return "This pull request is a draft."
	}
	return string(cause.Kind)
}

// formatContext explains why cause prevents a pass.
func formatContext(s *scope, cause Cause, gate Gate) string {
	switch cause.Kind {
	case CauseUnreviewedFiles, CauseUnreviewedTotal, CauseGap:
		return "That is no defect in the change, but loopward passes only what it has reviewed." + formatIncompleteProgress(gate)
	case CauseGateDenied:
		return fmt.Sprintf("This repository's policy forbids that (the `%s` gate, in mode `deny`). An approval does not pass it.", gate.Name)
	case CauseGateVetoed:
		return fmt.Sprintf("That puts the `%s` gate on hold.", gate.Name) + includeIf(!gate.HasTrigger(TriggerFindings), " "+gate.TriggerText)
	case CauseGateWaiting:
		return describeGatePurpose(gate) + formatApprovalProgress(gate)
	case CauseDraft:
		return includeIf(s.ModelConfigured, "The automatic checks have run, and the model's review waits. ") + "A draft cannot pass."
	default:
		return ""
	}
}

func describeGatePurpose(gate Gate) string {
	if gate.HasTrigger(TriggerSecretInHistory) {
		return fmt.Sprintf("Only the command below can accept a secret in the history, not an approving review (the `%s` gate).", gate.Name)
	}
	switch gate.Name {
	case judge.GateSpend:
		return "The model's review costs money, so it waits for approval (the `spend` gate)."
	case judge.GateLoop:
		return "loopward has stopped reviewing until a maintainer approves (the `loop` gate)."
	default:
		return fmt.Sprintf("This repository requires a person's approval for that (the `%s` gate).", gate.Name)
	}
}

func formatIncompleteProgress(gate Gate) string {
	switch gate.State {
	case Vetoed:
		return " " + formatVetoes(gate)
	case Denied:
		return " Nobody can accept that, because a gate's mode is `deny`."
	default:
		return formatApprovalProgress(gate)
	}
}

func formatVetoes(gate Gate) string {
	var descriptions []string
	for _, veto := range gate.Vetoes {
		if veto.Method == ByReview {
			descriptions = append(descriptions, veto.Login+" requested changes")
		} else {
			descriptions = append(descriptions, veto.Login+" said no"+includeIf(veto.Reason != "", ": "+veto.Reason))
		}
	}
	return terminateSentence(strings.Join(descriptions, "; "))
}

// formatApprovalProgress lists the approvers so far and the latest rejected
// approval, because reviews and labels get no reply.
func formatApprovalProgress(gate Gate) string {
	logins := listApprovers(gate.Approvals)
	progress := includeIf(len(logins) > 0, " So far "+joinWords(logins, "and")+" approved.")
	for _, approval := range slices.Backward(gate.RejectedApprovals) {
		if !approval.IsUnauthorized && !slices.Contains(logins, approval.Login) {
			return progress + " " + formatSentence(fmt.Sprintf("the %s by %s does not count: %s", approval.Method, approval.Login, approval.Rejection))
		}
	}
	return progress
}

// describeApprovers returns a sentence on who may approve a gate.
func describeApprovers(state State, quorums []quorum, hasPullRequest bool) string {
	switch {
	case state == Denied:
		return "Nobody can approve it, as the mode is deny."
	case !hasPullRequest:
		return "A person can approve it by running the review at a terminal."
	}
	return formatApprovers(quorums) + " can approve it."
}

// FormatTriggers returns one English sentence per trigger.
func FormatTriggers(triggers []Trigger) string {
	var phrases []string
	for _, trigger := range triggers {
		phrases = append(phrases, formatSentence(trigger.String()))
	}
	return strings.Join(phrases, " ")
}

// String returns the trigger as an English clause.
func (t Trigger) String() string {
	switch t.Kind {
	case TriggerUntrustedFork:
		return "the change comes from a fork by someone without write access"
	case TriggerLoopStopped:
		return t.Detail
	case TriggerUnreviewedFiles:
		return text.FormatCount(t.Count, "file") + " went unreviewed"
	case TriggerGap:
		return t.Detail + " went unchecked"
	case TriggerFindings:
		location := includeIf(t.Location != "", " (`"+t.Location+"`)")
		return strings.TrimSuffix(t.Detail, ".") + location + includeIf(t.Count > 1, fmt.Sprintf(", and %d more", t.Count-1))
	case TriggerSecretInHistory:
		return "an earlier commit has a secret in " + t.Paths.String()
	case TriggerPaths:
		return "the change touches " + t.Paths.String()
	case TriggerLineLimit:
		return fmt.Sprintf("the change has %d lines, more than %d", t.Count, t.Limit)
	case TriggerAuthor:
		return "the pull request is by " + t.Detail
	case TriggerAlways:
		return "this gate applies to every change"
	}
	return string(t.Kind)
}

// String lists the paths, with a count of those that are omitted.
func (p PathSample) String() string {
	var paths []string
	for _, path := range p.First {
		paths = append(paths, "`"+path+"`")
	}
	if p.Total <= len(paths) {
		return joinWords(paths, "and")
	}
	// One path fewer is listed, which avoids "and 1 more".
	listed := paths[:max(0, len(paths)-1)]
	return fmt.Sprintf("%s and %d more", strings.Join(listed, ", "), p.Total-len(listed))
}
