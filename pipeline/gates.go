package pipeline

import (
	"context"
	"slices"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/convergence"
	"github.com/org/loopward/reviewer/modelrecord"
)

// gatekeeper records the inputs of the gates: the pull request's state, the
// loop's stop and the answers given at a terminal.
type gatekeeper struct {
	in  *input
	out *recorder
}

// evaluateSpendGate decides whether the model may be called.
func (g gatekeeper) evaluateSpendGate() gate.Plan {
	facts := &g.out.facts
	facts.Snapshot = g.in.Snapshot.MaskReasons(g.out.masker.maskText)
	if g.in.PolicyError != nil {
		facts.PolicyError = g.out.masker.maskText(g.in.PolicyError.Error())
	}
	if trusted := g.in.Change.Trusted; trusted != nil {
		codeOwners, err := g.in.Policy.ReadCodeOwners(trusted)
		facts.CodeOwners = codeOwners
		if err != nil {
			g.out.addResult(judge.NewFatalResult("CODEOWNERS", err.Error()), judge.Checks)
		}
	}
	for _, file := range facts.Files {
		if file.Status == judge.Unreviewed {
			facts.UnreadPaths = append(facts.UnreadPaths, file.Path)
		}
	}
	g.raiseLoopGate()
	if facts.ModelConfigured {
		g.promptForGates(gate.Prepare(*facts).Gates)
	}
	return g.applyLoopApproval()
}

// mayLiftStop reports whether a run in which nothing blocks and nothing is
// unreviewed ends the active stop.
func (g gatekeeper) mayLiftStop() bool {
	loop := g.out.ledger.Loop
	if loop.Stop == nil {
		return false
	}
	if g.in.Snapshot != nil {
		// A lost ledger may have contained a veto.
		return loop.Stop.Guard != convergence.GuardLostLedger
	}
	// A local change that failed before can look clean because a report is left out.
	failedBefore := func(round convergence.Round) bool { return round.Failing && round.Change == g.out.facts.Change }
	return g.in.CleanEndsStop && !slices.ContainsFunc(loop.Rounds, failedBefore)
}

// applyLoopApproval lifts the stop and resets the allowance if a person has
// approved the loop gate.
func (g gatekeeper) applyLoopApproval() gate.Plan {
	plan := gate.Prepare(g.out.facts)
	if l := &g.out.ledger; plan.LoopReleasedBy != "" && l.Loop.Stop != nil {
		l.Loop = l.Loop.ReleaseStop(plan.LoopReleasedBy)
		l.UsageSinceRelease = modelrecord.Usage{}
		g.out.record.Loop = l.Loop.GetDecision(g.in.Policy.Loop)
		g.out.logEvent("loop", plan.LoopReleasedBy+" approved the loop gate.")
	}
	return plan
}

var stopKindByGuard = map[string]gate.StopKind{convergence.GuardSpendLimit: gate.StopSpendLimit, convergence.GuardLostLedger: gate.StopLostLedger}

// raiseLoopGate passes the ledger's stop to the gates. A new stop discards the
// terminal's answer to an earlier one.
func (g gatekeeper) raiseLoopGate() {
	facts := &g.out.facts
	stop := g.out.ledger.Loop.Stop
	if stop != nil && (facts.Stop == nil || facts.Stop.Number != stop.Number) {
		facts.Stop = &gate.Stop{Number: stop.Number, Kind: stopKindByGuard[stop.Guard], Reason: stop.Reason}
		facts.Answers = slices.DeleteFunc(facts.Answers, func(a gate.Answer) bool { return a.Gate == judge.GateLoop })
	}
}

// advanceLoop counts this run as a round of the push-review-push loop.
func (g gatekeeper) advanceLoop(plan gate.Plan) {
	facts := g.out.facts
	findings := slices.Clone(facts.Findings)
	for i, finding := range findings {
		if dismissal, ok := plan.Dismissed[finding.ID]; ok {
			findings[i].Dismissal = &dismissal
		}
	}
	var pastLoops []convergence.State
	for _, l := range g.in.past.loaded {
		pastLoops = append(pastLoops, l.Loop)
	}
	run := convergence.Run{
		Change: facts.Change, Head: facts.Head, Findings: findings, Files: facts.Files,
		Threshold: facts.Threshold, ExhaustedLimit: g.out.exceededCeiling,
		HasGaps: len(facts.Gaps) > 0 || facts.PolicyError != "", Draft: facts.Snapshot != nil && facts.Snapshot.Draft,
		MayLiftStop: g.mayLiftStop(), FlaggedCode: collectFlaggedCode(g.in.Change, findings, facts.Threshold),
	}
	g.out.ledger.Loop, g.out.record.Loop = g.out.ledger.Loop.RecordRun(run, g.in.Policy.Loop, convergence.LearnPriors(pastLoops))
	if run.MayLiftStop && g.out.ledger.Loop.Stop == nil {
		g.out.facts.Stop = nil
		g.out.logEvent("loop", "The stop ended, because nothing blocks and nothing is unreviewed.")
	}
	g.raiseLoopGate()
}

// promptForApprovals asks the user at a terminal about each waiting gate. It
// skips a blocked change, which no answer can pass.
func (g gatekeeper) promptForApprovals(ctx context.Context) {
	if g.in.Ask == nil || ctx.Err() != nil {
		return
	}
	if decision := gate.Decide(g.out.facts); decision.NeedsMaintainer() {
		g.promptForGates(decision.Gates)
		g.applyLoopApproval()
	}
}

func (g gatekeeper) promptForGates(gates []gate.Gate) {
	facts := &g.out.facts
	for _, raised := range gates {
		answered := slices.ContainsFunc(facts.Answers, func(a gate.Answer) bool { return a.Gate == raised.Name })
		if g.in.Ask != nil && raised.State == gate.Waiting && !answered {
			triggers := slices.DeleteFunc(slices.Clone(facts.Findings), func(f judge.Finding) bool { return f.Gate != raised.Name })
			facts.Answers = append(facts.Answers, g.in.Ask(maskValue(g.out.masker, raised), maskValue(g.out.masker, triggers)))
		}
	}
}
