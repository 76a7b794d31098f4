package evidence

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/reports/coverage"
)

// Evaluation is the result of checking a report against the policy's commands.
type Evaluation struct {
	judge.Result
	// CommandDigests lists the digests of the commands for which the report has a result.
	CommandDigests []string
	TestStatus     TestStatus
	// Coverage is nil if no command measured it.
	Coverage coverage.ChangedLines
}

// Evaluate checks report against commands, which come from the base policy. A run of a
// command that is not listed can add failures, but never counts as a success.
func Evaluate(c *change.Change, commands []Command, report *Report) Evaluation {
	var evaluation Evaluation
	for _, run := range report.Runs {
		i := slices.IndexFunc(commands, func(command Command) bool { return command.Name == run.Name })
		switch {
		case i < 0:
			evaluation.Findings = append(evaluation.Findings, Command{Name: run.Name}.findFailures(run, report.Head)...)
		case run.Digest != commands[i].ComputeDigest() || (run.Error == "" && len(run.Assertions) != commands[i].Expect.countAssertions()):
			evaluation.Notes = append(evaluation.Notes, fmt.Sprintf("The command %q was run as another policy defines it, so that result is left out.", run.Name))
		default:
			evaluation.addRun(c, commands[i], run, report.Head)
		}
	}
	return evaluation
}

func (e *Evaluation) addRun(c *change.Change, command Command, run Run, head string) {
	failures := command.findFailures(run, head)
	status := command.getTestStatus(run, len(failures) > 0)
	e.Findings = append(e.Findings, failures...)
	e.CommandDigests = append(e.CommandDigests, run.Digest)
	e.TestStatus.Add(status)
	if run.Tests != nil {
		e.Findings = append(e.Findings, run.Tests.BuildFlakyFindings("command "+run.Name)...)
	}
	if run.Baseline != nil {
		e.Add(run.Baseline.evaluate(run.Name))
	}
	switch {
	case len(failures) > 0:
	case status.EmptyRun != "":
		e.Findings = append(e.Findings, BuildNoTestsFinding(c, status.EmptyRun))
	default:
		e.addVariants(c, command, run)
	}
}

// addVariants adds what command measures in addition to its run, which did not fail.
func (e *Evaluation) addVariants(c *change.Change, command Command, run Run) {
	if command.BaseTests {
		e.Add(evaluateBaseTests(run))
	}
	if command.BaseCode {
		result, status := cmp.Or(run.BaseCode, &BaseCodeResult{Error: omittedReason}).evaluate(run.Name)
		e.Add(result)
		e.TestStatus.Add(status)
	}
	if command.Mutants > 0 {
		e.Add(cmp.Or(run.Mutants, &MutantResults{Error: omittedReason}).evaluate(c, run.Name))
	}
	if command.Coverage == "" {
		return
	}
	if measured := cmp.Or(run.Coverage, &CoverageResult{Error: omittedReason}); measured.Error != "" {
		e.Gaps = append(e.Gaps, judge.Gap{Subject: "coverage of " + run.Name, Reason: measured.Error})
	} else {
		e.Coverage = e.Coverage.Merge(measured.Lines)
	}
}

const omittedReason = "the evidence report omits that result: run `loopward evidence` again"

// DescribeFailure returns the message of the first failure of run, or "" if run
// satisfies c.
func (c Command) DescribeFailure(run Run) string {
	if findings := c.findFailures(run, ""); len(findings) > 0 {
		return findings[0].Message
	}
	return ""
}

// findFailures returns a blocking finding for each failure of run. As in
// TestResults.BuildFindings, the id of a finding that names no test depends on head.
func (c Command) findFailures(run Run, head string) []judge.Finding {
	var findings []judge.Finding
	addFinding := func(rule, anchor, problem string) {
		findings = append(findings, judge.Finding{
			Rule: rule, Severity: judge.High, Anchor: c.Name + " " + head + " " + anchor,
			Message: fmt.Sprintf("The command %q %s", c.Name, problem),
		})
	}
	// Report failed tests even if "|| true" hides the exit code, unless the policy expects
	// a nonzero exit code.
	baseline := cmp.Or(run.Baseline, &BaselineResult{})
	if run.Tests != nil && c.Expect.ExitCode == 0 {
		newResults := *run.Tests
		newResults.Failed -= baseline.FailingCount
		findings = newResults.BuildFindings("command "+c.Name, head)
	}
	findings = append(findings, baseline.listNewErrors()...)
	switch {
	case run.Error != "":
		addFinding("evidence/command-failed", "", run.Error+"."+formatOutputTail(run.Output))
		return findings
	case run.ExitCode == nil:
		addFinding("evidence/command-failed", "", "has no exit code in the report.")
	case *run.ExitCode != c.Expect.ExitCode && len(findings) == 0 && !baseline.ExplainsFailure:
		addFinding("evidence/exit-code", "", fmt.Sprintf("ended with exit code %d, not %d.%s", *run.ExitCode, c.Expect.ExitCode, formatOutputTail(run.Output)))
	case run.Tests != nil && run.Tests.Unfinished && c.Expect.ExitCode == 0:
		addFinding("evidence/command-failed", "", "ended before its tests did."+formatOutputTail(run.Output))
	}
	for _, a := range run.Assertions {
		if !a.Passed {
			addFinding("evidence/assertion", a.Expected, fmt.Sprintf("fails the assertion %s: %s.", a.Expected, a.Actual))
		}
	}
	return findings
}

func (c Command) getTestStatus(run Run, failed bool) TestStatus {
	sourceName := "command " + c.Name
	switch {
	case c.Expect.ExitCode != 0, run.Tests == nil && !c.RunsTests():
		return TestStatus{}
	case run.Tests != nil && (run.Tests.Failed > 0 || run.Tests.Passed == 0 || !failed):
		return run.Tests.GetStatus(sourceName)
	case !failed && run.Baseline == nil:
		return TestStatus{PassingRun: sourceName + " passed"}
	case run.Tests == nil && (run.ExitCode == nil || *run.ExitCode != 0):
		return TestStatus{FailingRun: sourceName + " failed"}
	}
	// The tests passed and another condition failed, such as a coverage threshold.
	// findFailures reports that.
	return TestStatus{}
}

func evaluateBaseTests(run Run) judge.Result {
	base := run.BaseTests
	gap := judge.Gap{Subject: "base tests of " + run.Name}
	switch {
	case base == nil:
		gap.Reason = omittedReason
	case base.Error != "":
		gap.Reason = base.Error
	case !base.Failed:
		return judge.Result{}
	default:
		return judge.Result{Findings: []judge.Finding{base.buildFinding(run.Name)}}
	}
	return judge.Result{Gaps: []judge.Gap{gap}}
}

// buildFinding returns the finding for failed base tests. Its id, and therefore an
// approval of the gate, is stable while b.EditsDigest and b.FailedTests are unchanged.
func (b *BaseTestResult) buildFinding(command string) judge.Finding {
	f := judge.Finding{
		Rule: "tests/base-tests-fail", Severity: judge.Medium, Gate: judge.GateTests,
		Anchor:  fmt.Sprint(command, b.EditsDigest, slices.Sorted(slices.Values(b.FailedTests))),
		Message: fmt.Sprintf("The command %q passes with the edited tests, and fails with the base's.", command),
	}
	if len(b.Files) > 0 {
		f.Path = b.Files[max(0, slices.IndexFunc(b.Files, func(name string) bool { return strings.Contains(b.Output, path.Base(name)) }))]
	}
	if len(b.FailedTests) > 0 {
		f.Message += " Failing: " + strings.Join(b.FailedTests, ", ") + "."
	} else {
		f.Message += formatOutputTail(b.Output)
	}
	return f
}

// formatOutputTail returns a sentence with the last three lines of output, which
// usually contain the cause of a failure.
func formatOutputTail(output string) string {
	lines := strings.FieldsFunc(strings.TrimSpace(output), func(r rune) bool { return r == '\n' })
	if len(lines) == 0 {
		return ""
	}
	return " Its output ends: " + strings.Join(lines[max(0, len(lines)-3):], " / ")
}
