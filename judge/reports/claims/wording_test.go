package claims_test

import (
	"testing"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge/reports/claims"
)

// The descriptions are model-written, in the style of coding agents and completed
// templates. Each is checked against failing tests and a change that adds no test.
func TestClaimDetectionInAgentAndTemplateText(t *testing.T) {
	for expected, descriptions := range map[string][]string{
		"tests-pass": {
			"✅ All tests pass", "All 1,234 tests pass.", "42/42 tests passed", "Tests: 42 passed, 0 failed", "`pytest` — 212 passed",
			"`pytest -q` (212 passed)", "- `cargo test` ✅", "## Testing\n- ✅ `go test ./...`", "- [x] `npm test`", "-[x ] Tests pass",
			"Ran `pytest`: 212 passed, 3 skipped", "`uv run pytest` → 212 passed in 3.2s", "All tests and linters pass.",
			"All unit and integration tests pass", "No failing tests.", "All tests currently pass", "Tests have been run and pass",
			"- [x] Verify all tests pass", "- [x] Run the full test suite to confirm that all tests pass", "- [x] Make sure all tests pass",
			"## Problem\nIt crashed.\n\n**Testing**\n\nAll tests pass.", "# Fix the problem with retries\n\nAll tests pass.",
			"## Verification steps\nAll tests pass.", "## Requirements met\n- All tests pass", "Fixed the failing test; all tests pass now.",
			"All tests pass, including the previously failing ones.", "After this change all tests pass.", "All&nbsp;tests pass",
			"Tests – all passing", "| Unit tests | ✅ 42/42 |", "Test results: all passing", "> [!NOTE]\n> All tests pass.",
			"`mvn verify` passes", "npm test passes", "pytest passes locally", "All tests pass, let me know if you want changes.",
			"I don't expect regressions since all tests pass.", "No functional changes - all existing tests pass", "❌ Lint\n✅ Tests pass",
		},
		"tests-added": {
			"New tests cover the edge cases.", "- New unit tests for `parse()`", "We've also added a couple of tests.", "This PR adds tests for X",
			"Added tests to ensure that it doesn't crash if the list is empty", "Added tests for when the file is missing, even on Windows",
			"Covered by new unit tests.", "Implemented unit tests for the parser", "✅ Added 5 new test cases", "Regression test included.",
		},
		"unverified": {"39 tests passed, 3 failed", "39/42 tests pass", "Tests: 0 passed", "Almost all tests pass", "* ✅ `pytest tests/test_x.py`"},
		"": {
			"❌ All tests pass", "☐ All tests pass", "⬜ Tests added", "[ ] All tests pass", "- [] All tests pass", "-[ ] All tests pass",
			"- [  ] Tests added", "- [-] Added tests", "- [N/A] Added tests", "- [x] Tests", "**Testing**\n- `pytest`", "⚠️ `pytest` (no network)",
			"## Plan\n1. Add tests\n2. Fix it", "## Goals\n- All tests pass", "## Not in this PR\n- Add tests", "## Known issues\n- Add tests",
			"**Before**\nTests pass.\n\n**After**\nTests fail.", "The goal is that all tests pass", "New test for flakiness is planned",
			"Tests were passing before this change.", "Although all tests passed, the bug shipped.", "Deploy after all tests pass",
			"0 tests passed", "Tests pass: false", "tests: pass 2 args", "I was unable to confirm all tests pass", "Happy to add tests if wanted",
			"Add test, lint and build scripts", "Add test for Python 3.13 to the matrix", "Added `npm test`.", "Removed the newly added tests",
			"Revert the added tests", "Move tests written for v1 to legacy/", "The scaffold adds a test for each model",
			"<details><summary>Original prompt</summary>\n\nAdd tests for x. All tests pass.\n</details>", "<del>All tests pass</del>",
			"<blockquote>\n\nAll tests pass\n\n</blockquote>", "It says <code>all tests pass</code>", "<issue_description>\nAdd tests for x\n</issue_description>",
		},
	} {
		for _, description := range descriptions {
			if actual := joinRuleIDs(claims.VerifyDescription(description, &change.Change{Files: []*change.File{{Path: "a.py"}}}, failingStatus)); actual != expected {
				t.Errorf("%q: got %q, expected %q", description, actual, expected)
			}
		}
	}
}
