package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

// FormatTitle returns a short label for the outcome.
func FormatTitle(r *audit.Record) string {
	switch {
	case !slices.ContainsFunc(r.Findings, judge.Finding.IsSecretInHistory):
		return describeOutcome(r)
	case r.Outcome == judge.NeedsHuman:
		return secretWarning
	}
	return describeOutcome(r) + ". " + secretWarning
}

const secretWarning = "A secret is in the history: revoke it"

func describeOutcome(r *audit.Record) string {
	switch {
	case r.Override != nil:
		return "Passed by override"
	case r.Outcome == judge.Pass:
		return "Passed"
	case slices.ContainsFunc(r.Reasons, isLoopReason):
		return "Stopped until a maintainer approves"
	case r.Outcome == judge.Blocked:
		return "Blocked"
	case r.Pending:
		return "Waiting for CI"
	case r.Outcome != judge.NeedsHuman || len(r.Reasons) == 0:
		return "Review incomplete"
	}
	titles := map[gate.CauseKind]string{gate.CauseGateVetoed: "On hold", gate.CauseGateDenied: "Not allowed", gate.CauseDraft: "Waiting for the author"}
	return cmp.Or(titles[r.Reasons[0].Cause.Kind], "Waiting for approval")
}

// maxHeadlineBytes is the limit of a commit status description.
const maxHeadlineBytes = 140

// FormatHeadline returns the verdict and its first cause as one line of plain text.
func FormatHeadline(r *audit.Record) string {
	title := FormatTitle(r)
	summary := formatCoverage(r)
	switch {
	case r.Override != nil:
		summary = r.Override.Login + " passed a change that was " + string(r.Verdict)
	case len(r.Reasons) > 0:
		first := sortReasons(r)[0]
		summary = getCauseText(first)
		if first.Outcome == judge.NeedsHuman && first.Cause.Gate != "" {
			title += " (" + first.Cause.Gate + " gate)"
		}
	}
	// A pass must say that no model reviewed it. Elsewhere the cause has priority.
	switch {
	case r.Model != nil:
	case r.Outcome == judge.Pass:
		title += " (" + checksOnlyLabel + ")"
	case len(title+summary+checksOnlyLabel)+len(":  ()") <= maxHeadlineBytes:
		summary = strings.TrimSuffix(summary, ".") + " (" + checksOnlyLabel + ")"
	}
	return text.Truncate(text.SanitizeLine(strings.ReplaceAll(title+": "+summary, "`", "")), maxHeadlineBytes)
}

func isLoopReason(reason gate.Reason) bool { return reason.Cause.Gate == judge.GateLoop }

func isOnlyDraft(r *audit.Record) bool {
	return r.Override == nil && len(r.Reasons) == 1 && r.Reasons[0].Cause.Kind == gate.CauseDraft
}

// isDecidedByScore reports whether the verdict fails because the score is below the threshold.
func isDecidedByScore(r *audit.Record) bool { return r.Outcome == judge.Blocked }

// sortReasons puts a stop of the loop first, because no other step helps until it ends.
func sortReasons(r *audit.Record) []gate.Reason {
	i := slices.IndexFunc(r.Reasons, isLoopReason)
	if i < 0 {
		return r.Reasons
	}
	return slices.Concat(r.Reasons[i:i+1], r.Reasons[:i], r.Reasons[i+1:])
}

// sharesSteps reports whether one set of steps resolves both reasons.
func sharesSteps(a, b gate.Reason) bool {
	return a.Next == b.Next && a.Command == b.Command && a.Context == b.Context
}

// getSteps also supports older records, which have only Next and Command.
func getSteps(reason gate.Reason) []gate.Step {
	if len(reason.Steps) == 0 && reason.Next != "" {
		return []gate.Step{{Action: reason.Next, Command: reason.Command}}
	}
	return reason.Steps
}

func getCauseText(reason gate.Reason) string {
	return strings.TrimSpace(strings.TrimSuffix(reason.Text, reason.Context))
}

// getCauseWithoutFindings returns the cause of reason. If areFindingsShown is true,
// it omits what those findings state, and may return "".
func getCauseWithoutFindings(r *audit.Record, reason gate.Reason, areFindingsShown bool) string {
	if !areFindingsShown || reason.Cause.Kind == gate.CauseGateVetoed {
		return getCauseText(reason)
	}
	var triggers []gate.Trigger
	for _, g := range r.Gates {
		if g.Name == reason.Cause.Gate {
			triggers = slices.DeleteFunc(slices.Clone(g.Triggers), func(t gate.Trigger) bool {
				return t.Kind == gate.TriggerFindings || t.Kind == gate.TriggerSecretInHistory
			})
		}
	}
	return gate.FormatTriggers(triggers)
}
