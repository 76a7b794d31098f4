package evidence

import (
	"fmt"

	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

// BaselineResult compares a failed run with a run of the same command on the base.
type BaselineResult struct {
	// FailingCount is the number of failed tests that also fail on the base, and FailingTests
	// lists the first MaxListedTests of them. They are not in Run.Tests.Failures.
	FailingCount int       `json:"failing,omitempty"`
	FailingTests []Failure `json:"failing_tests,omitempty"`
	// OldErrorCount is the number of lint errors that the base also has, and NewErrors lists
	// the others.
	OldErrorCount int             `json:"old_errors,omitempty"`
	NewErrors     []judge.Finding `json:"new_errors,omitempty"`
	// ExplainsFailure is true if the base's failures account for the run's exit code.
	ExplainsFailure bool `json:"explains_failure,omitempty"`
	// StoppedEarly is true if those failures may have kept other tests or steps from running.
	StoppedEarly bool `json:"stopped_early,omitempty"`
	// Error is the reason that the runs could not be compared.
	Error string `json:"error,omitempty"`
}

// listNewErrors returns the lint errors that the base lacks. It copies only the fields that
// a report may set.
func (b *BaselineResult) listNewErrors() []judge.Finding {
	var findings []judge.Finding
	for _, f := range b.NewErrors {
		if f.Family() != "lint" {
			f.Rule = "lint/report/problem"
		}
		findings = append(findings, judge.Finding{Rule: f.Rule, Severity: judge.High, Path: f.Path, Line: f.Line, Anchor: f.Message, Message: f.Message})
	}
	return findings
}

// evaluate returns the notes on the failures that are not the author's to fix.
func (b *BaselineResult) evaluate(command string) judge.Result {
	if b.Error != "" {
		return judge.Result{Notes: []string{fmt.Sprintf("The failure of the command %q could not be compared with the base: %s", command, b.Error)}}
	}
	var result judge.Result
	for _, f := range b.FailingTests {
		result.Findings = append(result.Findings, judge.Finding{
			Rule: "evidence/already-failing", Severity: judge.Low, Path: f.Path, Line: f.Line, Anchor: f.Name,
			Message: fmt.Sprintf("The test %s is already failing on the base, so it is not this change's to fix.", f.Name),
		})
	}
	if b.FailingCount > 0 {
		result.Summaries = newTestsSummary("%s already failing on the base", text.FormatCount(b.FailingCount, "test"))
	}
	if b.OldErrorCount > 0 {
		result.Findings = append(result.Findings, judge.Finding{
			Rule: "evidence/already-failing", Severity: judge.Low, Anchor: command,
			Message: fmt.Sprintf("The command %q reports %s that the base also has.", command, text.FormatCount(b.OldErrorCount, "error")),
		})
	}
	if b.ExplainsFailure && b.StoppedEarly {
		result.Gaps = []judge.Gap{{Subject: "the rest of the command " + command, Reason: "it stopped at a failure that the base also has, so later tests or steps may not have run: " +
			"fix the base, turn off fail-fast, or give each step its own command"}}
	}
	return result
}
