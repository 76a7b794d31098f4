package evidence

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

// RulePassesWithoutChange is the rule for changed tests that also pass on the base's code.
const RulePassesWithoutChange = "evidence/passes-without-change"

// BaseCodeOutcome is the result of running the changed tests against the base's code.
type BaseCodeOutcome string

// The values of BaseCodeOutcome.
const (
	BaseCodeNoTestChanged BaseCodeOutcome = "no-test-changed"
	BaseCodeNoCodeChanged BaseCodeOutcome = "no-code-changed"
	BaseCodeTestsFail     BaseCodeOutcome = "tests-fail"
	BaseCodeBuildFails    BaseCodeOutcome = "build-fails"
	BaseCodeTestsPass     BaseCodeOutcome = "tests-pass"
	BaseCodeNotRun        BaseCodeOutcome = "not-run"
)

// BaseCodeResult is the result of running a command with the change's tests and the base's
// version of all other files.
type BaseCodeResult struct {
	Outcome BaseCodeOutcome `json:"outcome"`
	// FailedCount is the number of tests that ran and failed, and FailedTests lists the
	// first MaxListedTests of them. LoadErrorCount counts those that reached no assertion.
	FailedCount    int      `json:"failed,omitempty"`
	FailedTests    []string `json:"names,omitempty"`
	LoadErrorCount int      `json:"load_errors,omitempty"`
	// ChangedCount is the number of new or edited tests, of which FailedChangedCount failed.
	ChangedCount       int `json:"changed,omitempty"`
	FailedChangedCount int `json:"changed_failed,omitempty"`
	// ChangedTests lists the first MaxListedTests new or edited tests.
	ChangedTests []ChangedTest `json:"changed_tests,omitempty"`
	// Error is the reason for BaseCodeNotRun.
	Error string `json:"error,omitempty"`
}

// ChangedTest is a new or edited test. Name is empty for an edit outside any test.
type ChangedTest struct {
	Name string `json:"name,omitempty"`
	Path string `json:"path"`
	Line int    `json:"line"`
}

// MutantResults is the result of running a command on mutants of the changed lines.
type MutantResults struct {
	KilledCount int `json:"killed"`
	// InvalidCount counts the mutants that do not compile, and UntriedCount those for which
	// the time budget did not suffice.
	InvalidCount int      `json:"invalid,omitempty"`
	UntriedCount int      `json:"untried,omitempty"`
	Survivors    []Mutant `json:"survivors,omitempty"`
	// Error is the reason that no mutant was run.
	Error string `json:"error,omitempty"`
}

// Mutant is an edit of one added line.
type Mutant struct {
	Path string `json:"path"`
	// AddedIndex is the line's index among the added lines of Path. Unlike its number, that is
	// the same in a test merge and at the pull request's head.
	AddedIndex int    `json:"added_index"`
	Operator   string `json:"operator"`
	Original   string `json:"original"`
	Mutated    string `json:"mutated"`
}

func newTestsSummary(format string, args ...any) []judge.Summary {
	return []judge.Summary{{Topic: judge.TopicTests, Text: fmt.Sprintf(format, args...)}}
}

// newNotRunResult returns the note for a variant that could not be run.
func newNotRunResult(command, variant, reason string) judge.Result {
	return judge.Result{
		Summaries: newTestsSummary("Not run %s", variant),
		Findings: []judge.Finding{{
			Rule: "evidence/not-run", Severity: judge.Low, Anchor: command + " " + variant,
			Message: fmt.Sprintf("The command %q could not be run %s, which proves nothing: %s", command, variant, reason),
		}},
	}
}

func (b *BaseCodeResult) evaluate(command string) (judge.Result, TestStatus) {
	sourceName := "command " + command
	switch b.Outcome {
	case BaseCodeNoTestChanged:
		return judge.Result{}, TestStatus{}
	case BaseCodeNoCodeChanged:
		return judge.Result{Summaries: newTestsSummary("Only tests and documentation changed")}, TestStatus{}
	case BaseCodeTestsFail:
		return judge.Result{Summaries: newTestsSummary("%s", b.describeFailures())}, TestStatus{FailsWithoutChange: sourceName}
	case BaseCodeBuildFails:
		return judge.Result{Summaries: newTestsSummary("The tests do not compile or load without this change, so no assertion is shown to fail")}, TestStatus{UnknownWithoutChange: sourceName}
	case BaseCodeTestsPass:
		return judge.Result{Summaries: newTestsSummary("No test of `%s` fails without this change", command), Findings: []judge.Finding{b.buildFinding(command)}},
			TestStatus{PassesWithoutChange: sourceName}
	}
	return newNotRunResult(command, "against the base's code", b.Error), TestStatus{UnknownWithoutChange: sourceName}
}

func (b *BaseCodeResult) describeFailures() string {
	description := "The tests fail without this change"
	switch {
	case b.FailedChangedCount == 1 && b.ChangedCount > 1:
		description = fmt.Sprintf("1 of %d new or edited tests fails without this change", b.ChangedCount)
	case b.FailedChangedCount > 1:
		description = fmt.Sprintf("%d of %d new or edited tests fail without this change", b.FailedChangedCount, b.ChangedCount)
	case b.FailedCount == 1:
		description = "1 test fails without this change"
	case b.FailedCount > 1:
		description = fmt.Sprintf("%d tests fail without this change", b.FailedCount)
	}
	if len(b.FailedTests) > 0 {
		description += ": " + formatNames(b.FailedTests)
	}
	if b.LoadErrorCount > 0 {
		description += fmt.Sprintf(". %d more cannot load without it", b.LoadErrorCount)
	}
	return description
}

// formatNames lists the first few names as code.
func formatNames(names []string) string {
	const maxNames = 3
	list := "`" + strings.Join(names[:min(len(names), maxNames)], "`, `") + "`"
	if len(names) > maxNames {
		list += " and others"
	}
	return list
}

func (b *BaseCodeResult) buildFinding(command string) judge.Finding {
	f := judge.Finding{Rule: RulePassesWithoutChange, Severity: judge.Low, Anchor: command}
	var names []string
	for _, test := range b.ChangedTests {
		if test.Name != "" {
			names = append(names, test.Name)
		}
	}
	subject := "The new or edited tests"
	if len(names) > 0 {
		subject += " (" + formatNames(names) + ")"
	}
	if len(b.ChangedTests) > 0 {
		f.Path = b.ChangedTests[0].Path
		f.Line = b.ChangedTests[0].Line
	}
	f.Message = subject + " also pass against the base's code, so they do not test this change. Add an assertion that fails without it."
	return f
}

func (m *MutantResults) evaluate(c *change.Change, command string) judge.Result {
	if m.Error != "" {
		return newNotRunResult(command, "on mutants", m.Error)
	}
	var result judge.Result
	for _, mutant := range m.Survivors {
		result.Findings = append(result.Findings, mutant.buildFinding(c))
	}
	var parts []string
	if total := m.KilledCount + len(m.Survivors); total > 0 {
		parts = append(parts, fmt.Sprintf("%d of %s killed", m.KilledCount, text.FormatCount(total, "mutant")))
	}
	if m.InvalidCount > 0 {
		parts = append(parts, text.FormatCount(m.InvalidCount, "mutant")+" did not compile")
	}
	if m.UntriedCount > 0 {
		parts = append(parts, text.FormatCount(m.UntriedCount, "mutant")+" not run within the timeout")
	}
	result.Summaries = newTestsSummary("%s", cmp.Or(strings.Join(parts, ", "), "No covered changed line has a mutant"))
	return result
}

func (m Mutant) buildFinding(c *change.Change) judge.Finding {
	f := judge.Finding{
		Rule: "evidence/mutant-survived", Severity: judge.Low, Path: m.Path, Anchor: m.Mutated, Diff: "-" + m.Original + "\n+" + m.Mutated,
		Message: fmt.Sprintf("The tests still pass with a %s on this line. Add an assertion that detects it.", m.Operator),
	}
	if i := slices.IndexFunc(c.Files, func(file *change.File) bool { return file.Path == m.Path }); i >= 0 {
		if added := slices.Collect(c.Files[i].Lines(change.Add)); 0 <= m.AddedIndex && m.AddedIndex < len(added) {
			f.Line = added[m.AddedIndex].New
		}
	}
	return f
}
