package checks_test

import (
	"context"
	"strings"
	"testing"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/changetest"
	"github.com/org/loopward/internal/testutil/checktest"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks"
)

// newDefectiveChange returns a change for which every check reports a finding.
// Extend it when you add a check.
func newDefectiveChange(t *testing.T) *change.Change {
	t.Helper()
	return changetest.FromFiles(t,
		testutil.Files{"test_total.py": "def test_total():\n    assert total() == 3\n    assert count() == 2\n"},
		testutil.Files{
			"test_total.py":            "def test_total():\n    assert total() == 3\n",
			"token.env":                "T=ghp_" + "T4n8Wq2Zc7Lm1Xv5Bd9Hk3Rs6Yf0Gj2PeUa7\n",
			"stub.rs":                  "fn f() { todo!() }\n",
			"suppressed.py":            "import os  # noqa\n",
			"conflict.txt":             strings.Repeat("<", 7) + " HEAD\n",
			"bidi.c":                   "/* \u202e */\n",
			"invalid.toml":             "[a\n",
			"package.json":             `{"scripts": {"postinstall": "node setup.js"}}`,
			"main.js":                  "import './missing.js'\ndebugger\n",
			"invalid.json":             "{,}\n",
			".github/workflows/ci.yml": checktest.FormatWorkflow("- run: ${{ a b }}"),
		})
}

func TestEveryCheckDeclaresReportedRules(t *testing.T) {
	t.Parallel()
	c := newDefectiveChange(t)
	for _, check := range checks.All {
		if result := checktest.Run(t, check, c); len(result.Findings) == 0 {
			t.Errorf("check %q reported no finding: add a defect for it to newDefectiveChange", check.Name)
		}
	}
}

func TestEveryCheckStopsWhenContextIsCancelled(t *testing.T) {
	t.Parallel()
	c := newDefectiveChange(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, check := range checks.All {
		if result := check.Run(ctx, judge.Input{Change: c}); len(result.Findings) > 0 {
			t.Errorf("check %q analysed files after cancellation: %+v", check.Name, result.Findings)
		}
	}
}

func TestEveryCheckHasUniqueNameAndDescribedRules(t *testing.T) {
	seenNames := map[string]bool{}
	for _, check := range checks.All {
		if check.Name == "" || seenNames[check.Name] {
			t.Errorf("check name %q is empty or a duplicate", check.Name)
		}
		seenNames[check.Name] = true
		for _, rule := range check.Rules {
			if rule.Action == "" || !strings.HasSuffix(rule.Description, ".") {
				t.Errorf("rule %q needs an Action and a sentence as its Description: %+v", rule.ID, rule)
			}
		}
	}
}
