package gate

import (
	"cmp"
	"slices"

	"github.com/org/loopward/judge"
)

// Decide computes the verdict for c. It does not modify c.
func Decide(c Case) Decision {
	scope := newScope(c)
	memory := c.Memory.clone()
	activity := readActivity(scope, &memory)
	evaluator := gateEvaluator{scope: scope, activity: activity, memory: &memory}
	waivers := waiverResolver{scope: scope, activity: activity}

	d := Decision{Draft: scope.pr.Draft}
	if !c.LegacyRules {
		d.RulesVersion = rulesVersion
	}
	d.Findings = applyDismissals(c.Findings, waivers.resolveDismissals())
	d.Score = judge.FuseAt(d.Findings, c.ModelRan, c.getThreshold())

	modelSkip, _ := evaluator.evaluateModelGates()
	unreviewed := partitionUnreviewedFiles(c.Files, modelSkip != nil)
	d.Gates = evaluator.evaluateAllGates(unreviewed)

	causes, pending := listCauses(scope, d.Findings, d.Gates, unreviewed)
	d.Reasons = formatReasons(scope, causes, d.Gates)
	d.Pending = pending
	d.setOutcome(waivers.resolveOverride())
	if d.Outcome == judge.Pass {
		d.Clearance = Clearance{change: c.Change, head: c.Head}
	}

	waivers.resolveRetry(modelSkip)
	responder := commandResponder{scope: scope, activity: activity, decision: d}
	d.Refused = responder.listRefusals()
	d.Replies = responder.listReplies()
	d.StaleLabels = activity.listStaleLabels()

	if slices.ContainsFunc(d.Gates, isReleasedLoopGate) {
		// The approval is consumed: a later stop needs a new one, even if it has
		// the same number.
		delete(memory.ApprovalRequests, judge.GateLoop)
	}
	memory.pruneState()
	d.Memory = memory
	return d
}

// setOutcome derives Verdict from Reasons, so that every failing verdict has
// an explanation, and then applies override, which may be nil.
func (d *Decision) setOutcome(override *Override) {
	d.Verdict = judge.Pass
	if len(d.Reasons) > 0 {
		d.Verdict = d.Reasons[0].Outcome
	}
	d.Outcome = d.Verdict
	if override != nil && d.Verdict != judge.Pass {
		d.Outcome = judge.Pass
		d.Override = override
		d.Pending = false
	}
}

// Prepare computes the gate decisions that a run needs before it calls the
// model. c.Findings and the status of c.Files may be unset.
func Prepare(c Case) Plan {
	scope := newScope(c)
	memory := c.Memory.clone()
	activity := readActivity(scope, &memory)
	evaluator := gateEvaluator{scope: scope, activity: activity, memory: &memory}
	waivers := waiverResolver{scope: scope, activity: activity}

	plan := Plan{Dismissed: waivers.resolveDismissals()}
	modelSkip, gates := evaluator.evaluateModelGates()
	plan.Gates = gates
	plan.SkipReason = modelSkip.String()
	plan.Retry = waivers.resolveRetry(modelSkip)
	if i := slices.IndexFunc(gates, isReleasedLoopGate); i >= 0 {
		plan.LoopReleasedBy = cmp.Or(joinWords(listApprovers(gates[i].Approvals), "and"), "a person")
	}
	plan.Accepted = evaluator.isIncompleteReviewAccepted() || waivers.resolveOverride() != nil
	return plan
}

func isReleasedLoopGate(g Gate) bool { return g.Name == judge.GateLoop && g.State == Released }

func listApprovers(approvals []Approval) []string {
	var logins []string
	for _, approval := range approvals {
		logins = append(logins, approval.Login)
	}
	return logins
}
