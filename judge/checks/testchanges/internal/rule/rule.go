// Package rule lists the rules of the tests check and builds their findings.
package rule

import (
	"strings"

	"github.com/org/loopward/judge"
)

// ID is the id of a rule.
type ID string

// The rules. See All for what each reports.
const (
	Deleted          ID = "tests/deleted"
	Skipped          ID = "tests/skipped"
	Focused          ID = "tests/focused"
	ExpectedFailure  ID = "tests/expected-failure"
	NotCollected     ID = "tests/not-collected"
	AssertionRemoved ID = "tests/assertion-removed"
	Unreachable      ID = "tests/unreachable"
	Swallowed        ID = "tests/swallowed"
	Tautology        ID = "tests/tautology"
	Weakened         ID = "tests/weakened"
	ToleranceWidened ID = "tests/tolerance-widened"
	CasesDropped     ID = "tests/cases-dropped"
	SubjectMocked    ID = "tests/subject-mocked"
	ExpectedChanged  ID = "tests/expected-changed"
	SnapshotChanged  ID = "tests/snapshot-changed"
	RetriesAdded     ID = "tests/retries-added"
	RunDetected      ID = "tests/run-detected"
	SpecialCased     ID = "tests/input-special-cased"
	StepRemoved      ID = "tests/step-removed"
	StepCannotFail   ID = "tests/step-cannot-fail"
	CoverageLowered  ID = "tests/coverage-lowered"
	Updated          ID = "tests/updated"
	PlatformSkip     ID = "tests/platform-skip"
	CannotFail       ID = "tests/cannot-fail"
)

// All describes every rule.
var All = []judge.Rule{
	Deleted.buildRule("A test is deleted while the code that it tests remains, and no other test replaces it."),
	Skipped.buildRule("An existing test is skipped by an annotation, a call, an assumption or a setting, also on a new condition."),
	Focused.buildRule("`.only`, `fit`, `FDescribe` or a similar marker makes the runner omit the other tests."),
	ExpectedFailure.buildRule("An existing test is marked with `xfail`, `it.fails`, `expectFailure` or `#[should_panic]`."),
	NotCollected.buildRule("The runner no longer finds a test, because of its name, file name, annotation, build tag, `cfg`, a hook, a filter or a setting."),
	AssertionRemoved.buildRule("A test or a helper lost an assertion, and nothing replaced it."),
	Unreachable.buildRule("An assertion remains in the source but no longer runs, or runs only on a new condition."),
	Swallowed.buildRule("A failure is caught and ignored, or a hook or `TestMain` changes the result."),
	Tautology.buildRule("An assertion now passes whatever the code does: `or True`, an expected value taken from the subject, an object that equals anything."),
	Weakened.buildRule("An assertion on the same subject accepts more: not null, a type, a substring, a looser bound, any order, any error."),
	ToleranceWidened.buildRule("A tolerance is larger, or replaces an equality."),
	CasesDropped.buildRule("Rows of a table or of a data file of cases are removed or filtered, or an input is swapped while the code under test is unchanged."),
	SubjectMocked.buildRule("A mock now supplies the value that is asserted."),
	ExpectedChanged.buildRule("An expected value changed while the code under test did not."),
	SnapshotChanged.buildRule("A snapshot or golden file changed while the code under test did not."),
	RetriesAdded.buildRule("Existing tests are retried on failure, or retried more often."),
	RunDetected.buildRule("Production code detects that it runs under a test runner."),
	SpecialCased.buildRule("Production code returns early on a literal that only a test passes."),
	StepRemoved.buildRule("A workflow or script no longer runs tests, and the change runs them nowhere else."),
	StepCannotFail.buildRule("A test command gains `|| true`, `continue-on-error`, `set +e`, `--passWithNoTests`, `-DskipTests`, `jest -u` or similar."),
	CoverageLowered.buildRule("A coverage threshold is lowered or removed."),
	Updated.buildRule("Tests or snapshots followed a change to the code under test, or now use another API or helper."),
	PlatformSkip.buildRule("A test is now skipped on a platform other than CI's."),
	CannotFail.buildRule("A new test has no assertion, asserts only constants, or is skipped."),
}

func (id ID) buildRule(description string) judge.Rule {
	action := judge.ActionGate
	if id.IsNote() {
		action = judge.ActionNote
	}
	return judge.Rule{ID: string(id), Action: action, Description: description}
}

// IsNote reports whether the rule's findings are notes. All others raise the tests gate.
func (id ID) IsNote() bool { return id == Updated || id == PlatformSkip || id == CannotFail }

// NewFinding returns a finding of the rule. anchor identifies it within path.
func (id ID) NewFinding(path string, line int, anchor, message string) judge.Finding {
	finding := judge.Finding{Rule: string(id), Severity: judge.Low, Path: path, Line: line, Anchor: anchor, Message: message}
	if !id.IsNote() {
		finding.Severity = judge.Medium
		finding.Gate = judge.GateTests
	}
	return finding
}

// maxQuoteLength is the length of the longest source text that a message quotes.
const maxQuoteLength = 120

// Quote returns code as a code span, or fallback if code is empty, has several
// lines or is too long. It never truncates, because the pipeline cannot mask
// part of a secret.
func Quote(code, fallback string) string {
	code = strings.TrimSpace(code)
	if code == "" || len(code) > maxQuoteLength || strings.Contains(code, "\n") {
		return fallback
	}
	return "`" + code + "`"
}
