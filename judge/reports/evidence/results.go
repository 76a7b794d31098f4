package evidence

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
)

// MaxListedTests is the number of tests that a report or a verdict names in one list.
// Further tests are only counted.
const MaxListedTests = 20

// TestResults is the result of a test run.
type TestResults struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
	// Unfinished is true if the run was interrupted or its output is truncated.
	Unfinished bool `json:"unfinished,omitempty"`
	// Failures lists the failed tests, if the runner prints their names.
	Failures []Failure `json:"failures,omitempty"`
	// HasUnnamedFailure is true if a suite failed outside its tests, which the counts may not show.
	HasUnnamedFailure bool `json:"-"`
	// Flaky counts the tests in Passed that failed before they passed on a rerun.
	// FlakyTests lists the first MaxListedTests of them, if the runner prints their names.
	Flaky      int      `json:"flaky,omitempty"`
	FlakyTests []string `json:"flaky_tests,omitempty"`
}

// Add adds the counts and failures of other to t.
func (t *TestResults) Add(other TestResults) {
	t.Passed += other.Passed
	t.Failed += other.Failed
	t.Skipped += other.Skipped
	t.Unfinished = t.Unfinished || other.Unfinished
	t.Failures = append(t.Failures, other.Failures...)
	t.HasUnnamedFailure = t.HasUnnamedFailure || other.HasUnnamedFailure
	t.Flaky += other.Flaky
	t.FlakyTests = append(t.FlakyTests, other.FlakyTests[:min(len(other.FlakyTests), max(0, MaxListedTests-len(t.FlakyTests)))]...)
}

func (t *TestResults) addFlakyTest(name string) {
	t.Add(TestResults{Flaky: 1, FlakyTests: []string{name}})
}

// String formats the counts, as in "3 failed, 0 passed".
func (t TestResults) String() string {
	s := fmt.Sprintf("%d failed, %d passed", t.Failed, t.Passed)
	if t.Skipped > 0 {
		s += fmt.Sprintf(", %d skipped", t.Skipped)
	}
	if t.Flaky > 0 {
		s += fmt.Sprintf(", %d flaky", t.Flaky)
	}
	if t.Unfinished {
		s += ", unfinished"
	}
	return s
}

// BuildFindings returns a blocking finding for each named failure, and one for all
// unnamed failures. sourceName identifies the report. The id of the last finding
// depends on head, so that dismissing it does not dismiss the failures of later
// commits.
func (t TestResults) BuildFindings(sourceName, head string) []judge.Finding {
	var findings []judge.Finding
	for _, f := range t.Failures[:min(len(t.Failures), MaxListedTests)] {
		findings = append(findings, judge.Finding{
			Rule: "evidence/test-failed", Severity: judge.High, Path: f.Path, Line: f.Line, Anchor: f.Name,
			Message: strings.TrimSpace(fmt.Sprintf("The test %s fails (%s: %s). %s", f.Name, sourceName, t, f.Message)),
		})
	}
	if t.Failed > len(findings) {
		message := fmt.Sprintf("Tests fail (%s: %s). Make them pass.", sourceName, t)
		if len(findings) > 0 {
			message = fmt.Sprintf("More tests fail than are listed (%s: %s).", sourceName, t)
		}
		findings = append(findings, judge.Finding{Rule: "evidence/test-failed", Severity: judge.High, Anchor: sourceName + " " + head, Message: message})
	}
	return findings
}

// BuildFlakyFindings returns a note for each test that passed on a rerun.
func (t TestResults) BuildFlakyFindings(sourceName string) []judge.Finding {
	var findings []judge.Finding
	addFinding := func(subject string) {
		findings = append(findings, judge.Finding{
			Rule: "evidence/flaky", Severity: judge.Low, Anchor: subject,
			Message: fmt.Sprintf("%s is flaky: it failed, and passed on a rerun (%s).", subject, sourceName),
		})
	}
	for _, name := range t.FlakyTests {
		addFinding("The test " + name)
	}
	if t.Flaky > len(t.FlakyTests) {
		addFinding("At least one unnamed test")
	}
	return findings
}

// BuildNoTestsFinding returns the finding for emptyRun, in which no test ran. It blocks
// unless c changes only documentation: a configuration file can disable the tests too.
func BuildNoTestsFinding(c *change.Change, emptyRun string) judge.Finding {
	f := judge.Finding{
		Rule: "evidence/no-tests", Severity: judge.Low, Anchor: c.Head + " " + emptyRun,
		Message: fmt.Sprintf("No test ran (%s). Check what the runner collects and skips.", emptyRun),
	}
	if ChangesCode(c) {
		f.Severity = judge.High
	}
	return f
}

// ChangesCode reports whether c changes a file other than documentation.
func ChangesCode(c *change.Change) bool {
	return slices.ContainsFunc(c.Files, func(f *change.File) bool { return !IsDocumentation(f.Path) })
}

// IsDocumentation reports whether name is the path of prose or of an image.
func IsDocumentation(name string) bool {
	base := strings.ToLower(path.Base(name))
	extension := path.Ext(base)
	if extension == ".txt" {
		return !slices.ContainsFunc([]string{"requirements", "constraints", "cmakelists"}, func(word string) bool { return strings.Contains(strings.ToLower(name), word) })
	}
	return slices.Contains([]string{".md", ".mdx", ".rst", ".adoc", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"}, extension) ||
		slices.Contains([]string{"license", "notice", "authors", "readme", "changelog", "codeowners"}, base)
}

// TestStatus summarizes the test runs of all reports. Package claims verifies the
// description against it.
type TestStatus struct {
	// PassingRun, FailingRun and EmptyRun each describe a run in which the tests passed, a
	// test failed, or no test ran. Each is "" if there was no such run.
	PassingRun string `json:"passing,omitempty"`
	FailingRun string `json:"failing,omitempty"`
	EmptyRun   string `json:"empty,omitempty"`
	// FailsWithoutChange, PassesWithoutChange and UnknownWithoutChange each name a command
	// whose tests, against the base's code, failed, passed, or could not be run.
	FailsWithoutChange   string `json:"fails_without_change,omitempty"`
	PassesWithoutChange  string `json:"passes_without_change,omitempty"`
	UnknownWithoutChange string `json:"unknown_without_change,omitempty"`
	// ReportsMissing is true if an expected report is missing, so more tests may have run.
	ReportsMissing bool `json:"partial,omitempty"`
}

// Add copies the fields of other to the fields of s that are empty.
func (s *TestStatus) Add(other TestStatus) {
	s.PassingRun = cmp.Or(s.PassingRun, other.PassingRun)
	s.FailingRun = cmp.Or(s.FailingRun, other.FailingRun)
	s.EmptyRun = cmp.Or(s.EmptyRun, other.EmptyRun)
	s.FailsWithoutChange = cmp.Or(s.FailsWithoutChange, other.FailsWithoutChange)
	s.PassesWithoutChange = cmp.Or(s.PassesWithoutChange, other.PassesWithoutChange)
	s.UnknownWithoutChange = cmp.Or(s.UnknownWithoutChange, other.UnknownWithoutChange)
	s.ReportsMissing = s.ReportsMissing || other.ReportsMissing
}

// GetStatus returns the status of this run. sourceName identifies the report.
func (t TestResults) GetStatus(sourceName string) TestStatus {
	run := fmt.Sprintf("%s: %s", sourceName, t)
	switch {
	case t.Failed > 0:
		return TestStatus{FailingRun: run}
	case t.Unfinished:
		return TestStatus{}
	case t.Passed > 0:
		return TestStatus{PassingRun: run}
	}
	return TestStatus{EmptyRun: run}
}
