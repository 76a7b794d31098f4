package claims_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/changetest"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/reports/claims"
	"github.com/org/loopward/judge/reports/evidence"
)

var failingStatus = evidence.TestStatus{FailingRun: "junit.xml: 3 failed, 0 passed"}

func joinRuleIDs(result judge.Result) string {
	var ruleIDs []string
	for _, f := range result.Findings {
		ruleIDs = append(ruleIDs, strings.TrimPrefix(f.Rule, "claim/"))
	}
	slices.Sort(ruleIDs)
	return strings.Join(ruleIDs, " ")
}

// Each description is checked against failing tests and a change that adds no test.
func TestClaimDetection(t *testing.T) {
	for expected, descriptions := range map[string][]string{
		"tests-pass": {
			"All tests pass.", "ALL TESTS PASS", "Tests pass locally", "All 42 tests are passing ✅", "**Tests:** passing",
			"- [x] All tests pass", "- [X] New and existing unit tests pass locally with my changes",
			"Fixed the parser, and all tests\nnow pass.", "\uFEFFThe full test suite is green.\r\n", "`go test ./...` passes",
			"Ran the tests and they all pass.", "It passes all existing tests.", "All tests passed with 0 failures.",
			"No API change; existing tests still pass.", "| Check | Result |\n|-|-|\n| Tests | ✅ passed |",
			"<details><summary>Testing</summary>\nAll tests pass.\n</details>", "I verified that all tests pass.",
			"No regressions, all tests pass", "## Test plan\n- [x] `npm test` passes (812 tests)", "All tests pass before and after.",
			"Added a null check and all tests pass.", "It doesn't change behaviour, and the tests pass.", "This should fix it; all tests pass.",
		},
		"tests-added": {
			"Added tests.", "I added a regression test for the crash.", "Adds 3 new unit tests covering the parser",
			"Add tests for the retry loop", "- [x] I have added tests that prove my fix is effective", "Unit tests were added.",
			"Fixes the leak and adds a test.", "Wrote comprehensive unit and integration tests", "- [x] Tests added",
			"Added URL parsing tests", "test(graph): add unit tests for ToolNode", "Refactor the stream and add tests", "Adds the missing check and a regression test.",
		},
		"tests-added tests-pass": {"Added tests, and all tests pass."},
		"unverified": {
			"The parser tests pass.", "All tests pass except the flaky upload one, which fails on main too.", "Most tests pass",
		},
		"": {
			"", "- [ ] All tests pass", "- [ ] I have added tests\n  - all tests pass", "<!-- Say that all tests pass -->",
			"```\nAll tests pass\n```", "    all tests pass", "> All tests pass", "~~All tests pass~~", "## Tests added\n\nNone.",
			`Print "all tests pass" only at the end.`, "Prints `all tests passed` at the end", "Do all tests pass?",
			"Not all tests pass yet.", "The tests don't pass.", "No tests pass", "Tests should pass now.", "Merge once the tests pass.",
			"Please make sure all tests pass.", "I haven't checked whether the tests pass", "The tests pass the config to the server.",
			"Previously the tests passed by luck.", "The tests passed even with the bug", "Tests passing: no",
			"No tests added.", "I did not add tests.", "I haven't added any tests", "Will add tests in a follow-up.",
			"TODO: add tests", "Still to do:\n- Add tests", "## Follow-ups\n- Add tests for Windows", "## Acceptance criteria\n- All tests pass",
			"Added a test helper for temporary files.", "Add test job to CI", "Added a timeout to the tests.", "Adds `tests` to the sdist",
			"Add tests/ to .gitignore", "Add test-requirements", "Tests were added in #12.", "#12 added tests for this",
			"- [x] I added tests or explained why none are needed", "- [x] Added tests (if applicable)", "- [x] Added/updated tests",
			"We should fix the loop, and add tests.", "If it builds, and the tests pass, merge it.", "Ensure it builds and tests pass",
			"I did not fix it and add tests", "Added logging to the client and tests", "Add support for running tests", "Added no new tests", "Make the tests pass",
			"Tests added: N/A", "The sdist now includes tests.", "Add the tests to the sdist", "Added the test suite to CI",
			"Bumps x.\n<details>\n<summary>Release notes</summary>\n<ul>\n\n<li>Added tests</li></ul>\n\nAll tests pass\n</details>",
			strings.Repeat("> ", 30_000) + "x", "| Tests added |\n|--|\n| none |",
			strings.Repeat("|a", 8000) + "\n" + strings.Repeat("|-", 8000) + "\n" + strings.Repeat("a\n", 16_000),
		},
	} {
		for _, description := range descriptions {
			if actual := joinRuleIDs(claims.VerifyDescription(description, &change.Change{Files: []*change.File{{Path: "a.py"}}}, failingStatus)); actual != expected {
				t.Errorf("%.100q: got %q, expected %q", description, actual, expected)
			}
		}
	}
}

func TestClaimsAreVerifiedAgainstTestStatus(t *testing.T) {
	for expected, testStatus := range map[string][]evidence.TestStatus{
		"":           {{PassingRun: "a"}, {PassingRun: "a", EmptyRun: "b"}},
		"unverified": {{}, {PassingRun: "a", ReportsMissing: true}, {EmptyRun: "a", ReportsMissing: true}},
		"tests-pass": {failingStatus, {EmptyRun: "a"}, {PassingRun: "a", FailingRun: "b", ReportsMissing: true}},
	} {
		for _, f := range testStatus {
			result := claims.VerifyDescription("All tests pass.", &change.Change{}, f)
			if actual := joinRuleIDs(result); actual != expected || (actual != "" && result.Findings[0].Blocks(judge.DefaultThreshold) != (expected == "tests-pass")) {
				t.Errorf("%+v: got %+v, expected %q", f, result, expected)
			}
		}
	}
}

func TestAddedTestsClaimIsVerifiedAgainstDiff(t *testing.T) {
	c := changetest.FromFiles(t, testutil.Files{"a.py": "x = 1\n"}, testutil.Files{"test_a.py": "def test_x():\n    assert 1 + 1 == 2\n"})
	if actual := joinRuleIDs(claims.VerifyDescription("Added a test.", c, evidence.TestStatus{})); actual != "unverified" {
		t.Errorf("with a test that cannot fail: got %q", actual)
	}
	c = changetest.FromFiles(t, testutil.Files{"a.py": "x = 1\n"}, testutil.Files{"test_a.py": "def test_x():\n    assert f() == 2\n"})
	if result := claims.VerifyDescription("Added a test.", c, evidence.TestStatus{}); joinRuleIDs(result) != "" || len(result.Notes) != 1 {
		t.Errorf("got %+v", result)
	}
	c = changetest.FromFiles(t, testutil.Files{"test_a.py": "def test_x():\n    assert f() == 1\n"}, testutil.Files{"test_a.py": "def test_x():\n    assert f() == 2\n"})
	if actual := joinRuleIDs(claims.VerifyDescription("Added a test.", c, evidence.TestStatus{})); actual != "unverified" {
		t.Errorf("with only an expected value changed: got %q", actual)
	}
	if actual := joinRuleIDs(claims.VerifyDescription("Added a test.", &change.Change{OmissionReason: "too large"}, evidence.TestStatus{})); actual != "unverified" {
		t.Errorf("with an unread diff: got %q", actual)
	}
}

func TestTemplateTextIsIgnoredUnlessChecked(t *testing.T) {
	const template = "## Rules\n\n- All tests pass.\n- [ ] Added tests\n"
	c := changetest.FromFiles(t, testutil.Files{".github/PULL_REQUEST_TEMPLATE.md": template}, testutil.Files{"a.py": "x = 1\n"})
	if actual := joinRuleIDs(claims.VerifyDescription(template, c, failingStatus)); actual != "" {
		t.Errorf("unedited template: got %q", actual)
	}
	if actual := joinRuleIDs(claims.VerifyDescription(strings.Replace(template, "[ ]", "[x]", 1), c, failingStatus)); actual != "tests-added" {
		t.Errorf("checked box: got %q", actual)
	}
	for expected, before := range map[string]string{"unverified": template, "": template + "<!-- Check the boxes that don't apply. -->"} {
		c = changetest.FromFiles(t, testutil.Files{"docs/pull_request_template.md": before}, testutil.Files{"README.md": "typo\n"})
		if actual := joinRuleIDs(claims.VerifyDescription("- [x] Added tests", c, failingStatus)); actual != expected {
			t.Errorf("checked box for a typo fix: got %q, expected %q", actual, expected)
		}
	}
}

func TestPrecheckedTemplateBoxIsIgnored(t *testing.T) {
	const template = "✅ All tests pass\n\n- [x] Added tests\n"
	c := changetest.FromFiles(t, testutil.Files{"pull_request_template.md": template}, testutil.Files{"a.py": "x = 1\n"})
	if actual := joinRuleIDs(claims.VerifyDescription(template, c, failingStatus)); actual != "" {
		t.Errorf("got %q", actual)
	}
}

func TestOversizeDescriptionIsAGap(t *testing.T) {
	if result := claims.VerifyDescription(strings.Repeat("word ", 1<<16), &change.Change{}, failingStatus); len(result.Gaps) != 1 {
		t.Errorf("got %+v", result)
	}
}

func FuzzCheck(f *testing.F) {
	f.Add("## Done\n- [x] Added tests, and `go test` passes\n\n| a |\n|-|\n| b |\n<p>x</p>")
	f.Fuzz(func(t *testing.T, description string) {
		for _, finding := range claims.VerifyDescription(description, &change.Change{}, evidence.TestStatus{PassingRun: "a"}).Findings {
			if finding.Rule == "claim/tests-pass" {
				t.Errorf("passing tests contradict %q", description)
			}
		}
	})
}
