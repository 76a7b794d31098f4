package pipeline

import (
	"cmp"
	"slices"

	"github.com/org/loopward/audit/ledger"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/intent"
	"github.com/org/loopward/reviewer/modelrecord"
)

// descriptionResult is the assessment of a description, with the findings of each channel.
type descriptionResult struct {
	// assessment is nil for a local review without a description.
	assessment    *intent.Assessment
	state         intent.State
	checks, model judge.Result
}

// assessDescription rates how well the description explains the change.
func assessDescription(in *input, facts gate.Case, modelLog *modelrecord.Log) descriptionResult {
	if in.Description == "" && in.Snapshot == nil {
		return descriptionResult{}
	}
	request := intent.Request{Description: in.Description, Seed: cmp.Or(facts.Head, facts.Change), State: in.Ledger.Intent}
	for _, file := range facts.Files {
		if file.Status != judge.Excluded {
			request.LineCount += file.Added + file.Removed
		}
	}
	for _, l := range in.past.loaded {
		request.PastResults = append(request.PastResults, intent.PastResult{State: l.Intent, PassedWithinOneRetry: l.Outcome == judge.Pass && countFailingRounds(l) <= 1})
	}
	assessment, state := intent.AssessDescription(request)
	result := descriptionResult{assessment: &assessment, state: state}

	if assessment.Question != "" && in.Policy.Enforces(intent.RuleWeakDescription) {
		message := "The description says too little for a change of this size. " + assessment.Question
		result.checks.Findings = []judge.Finding{{Rule: intent.RuleWeakDescription, Severity: judge.Low, Message: message}}
	}
	if facts.ModelRan && in.Description != "" && in.Policy.Enforces(intent.RuleUnmet) {
		result.model = findUnmetCriteria(modelLog.Intent, facts.Files)
	}
	return result
}

func countFailingRounds(l ledger.Ledger) int {
	count := 0
	for _, round := range l.Loop.Rounds {
		if round.Failing {
			count++
		}
	}
	return count
}

// findUnmetCriteria returns a finding for each unmet criterion, or a gap if
// modelIntent is nil although no gate kept the model from running.
func findUnmetCriteria(modelIntent *modelrecord.Intent, files []judge.File) (result judge.Result) {
	if modelIntent == nil {
		if !slices.ContainsFunc(files, func(f judge.File) bool { return f.Deferred }) {
			result.Gaps = []judge.Gap{{Subject: "the description's criteria", Reason: "the policy rests on them, and the model gave no valid answer"}}
		}
		return result
	}
	for _, criterion := range modelIntent.Criteria {
		if criterion.Status == modelrecord.Unmet {
			result.Findings = append(result.Findings, judge.Finding{
				Rule: intent.RuleUnmet, Severity: judge.Low, Anchor: criterion.Text,
				Message: "The change does not do what the description asks: " + criterion.Text,
			})
		}
	}
	return result
}
