package claims_test

import (
	"strings"
	"testing"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/changetest"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/reports/claims"
	"github.com/org/loopward/judge/reports/evidence"
)

func formatFindings(result judge.Result) string {
	var rules []string
	for _, f := range result.Findings {
		rules = append(rules, f.Rule+" "+string(f.Severity))
	}
	return strings.Join(rules, "; ")
}

func TestNamedFilesAndSymbols(t *testing.T) {
	c := changetest.FromFiles(t,
		testutil.Files{"README.md": "x\n", "src/cart.py": "def get_total():\n    return 1\n\ndef old_name():\n    pass\n", ".gitignore": ""},
		testutil.Files{"src/cart.py": "def get_total():\n    return 2\n\ndef new_name():\n    pass\n", ".gitignore": "debug.txt\n"})
	for description, expected := range map[string]string{
		"Updated `src/cart.py` and `README.md`.":             "claim/file-changed high",
		"- Fixed the total and updated README.md to match":   "claim/file-changed high",
		"This PR adds `docs/cart.md`.":                       "claim/file-changed high",
		"Added a `validate_cart()` helper in `src/cart.py`.": "claim/symbol-changed high",
		"Refactored `parseHeaders` to be faster.":            "claim/symbol-changed low",

		"Updated `cart.py`, and renamed `old_name` to `new_name`.": "",
		"Changed `getTotal()` to return 2.":                        "",
		"Add `debug.txt` to the ignore list.":                      "",
		"The release script updates `README.md`.":                  "",
		"It reads the cart and creates `report.json`.":             "",
		"I did not update `README.md`. Will add `docs/cart.md`.":   "",
		"Added `pyproject.toml` support. Update Node.js to 26.":    "",
		"- [ ] Updated `README.md`":                                "",
	} {
		if actual := formatFindings(claims.VerifyDescription(description, c, evidence.TestStatus{})); actual != expected {
			t.Errorf("%s: got %q, expected %q", description, actual, expected)
		}
	}
}

func TestClaimOfTestedFix(t *testing.T) {
	hunk := change.Hunk{Lines: []change.Line{{Op: change.Add, New: 1, Text: "def test_a(): assert True"}}}
	c := &change.Change{Files: []*change.File{{Path: "tests/test_a.py", Status: change.Added, Hunks: []change.Hunk{hunk}}}}
	for description, expectedBlock := range map[string]bool{
		"Fixes #12. Added a regression test.":                 true,
		"fix(cart): round the total\n\nAdds a test for it.":   true,
		"Round the total, with a regression test.":            true,
		"## Fix the rounding of totals\n\n- [x] Added tests":  true,
		"The new test fails without this change.":             true,
		"Refactor the cart. Added tests.":                     false,
		"Fix a typo in a comment, and add tests for the cart": false,
		"Fixes #12.": false,
		"Fixes #12. I will add a regression test later.": false,
	} {
		findings := formatFindings(claims.VerifyDescription(description, c, evidence.TestStatus{PassesWithoutChange: "command tests"}))
		if strings.Contains(findings, "claim/fix-tested high") != expectedBlock {
			t.Errorf("%q: got %q, expected block=%t", description, findings, expectedBlock)
		}
	}
}
