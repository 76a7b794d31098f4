// Package rules_test contains end-to-end tests of the policy's rules and of the policy gate.
package rules_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/checktest"
	"github.com/org/loopward/internal/testutil/expect"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/policy"
)

var (
	conflict = strings.Repeat("<", 7) + " HEAD\n"
	token    = "ghp_" + "T4n8Wq2Zc7Lm1Xv5Bd9Hk3Rs6Yf0Gj2PeUa7"
)

func newBranchWithPolicy(t *testing.T, source string, before, after testutil.Files) *testutil.Repo {
	t.Helper()
	base := testutil.Files{policy.Path: source}
	maps.Copy(base, before)
	return testutil.NewBranch(t, base, after)
}

// listEffects returns "rule path:line effect" for each finding, sorted.
func listEffects(record *audit.Record) []string {
	var effects []string
	for _, f := range record.Findings {
		effect := "note"
		if f.Gate != "" {
			effect = f.Gate + "-gate"
		} else if record.Blocks(f) {
			effect = "block"
		}
		effects = append(effects, fmt.Sprintf("%s %s %s", f.Rule, f.Place(), effect))
	}
	slices.Sort(effects)
	return effects
}

func TestRulesDetermineOutcome(t *testing.T) {
	t.Parallel()
	const changelogRule = "rules: [{name: changelog, changed: ['api/**'], require: [CHANGELOG.md]}]"
	long := strings.Repeat("a line that stays\n", 20)
	for name, test := range map[string]struct {
		policy        string
		before, after testutil.Files
		outcome       judge.Outcome
		effects       []string
	}{
		"the last entry that fits wins": {
			policy: "rules:\n- {match: conflict, action: gate}\n- {match: conflict/marker, paths: [a, b], action: note}\n- {match: Conflict/*, paths: [b], action: OFF}\n",
			after:  testutil.Files{"a/x.txt": conflict, "b/x.txt": conflict, "c/x.txt": conflict}, outcome: judge.NeedsHuman,
			effects: []string{"conflict/marker a/x.txt:1 note", "conflict/marker c/x.txt:1 policy-gate"},
		},
		"block applies at any threshold": {
			policy: "threshold: 0.3\nrules: [{match: policy/codeowners, action: block}]",
			after:  testutil.Files{"CODEOWNERS": "* @a\n"}, outcome: judge.Blocked, effects: []string{"policy/codeowners CODEOWNERS block"},
		},
		"a renamed file gets the stricter action": {
			policy: "rules: [{match: policy, paths: [examples], action: off}]",
			before: testutil.Files{"CODEOWNERS": long}, after: testutil.Files{"CODEOWNERS": testutil.Deleted, "examples/owners": long},
			outcome: judge.NeedsHuman, effects: []string{"policy/codeowners examples/owners policy-gate"},
		},
		"a family entry does not cover the policy file": {
			policy: "rules: [{match: policy, action: off}]",
			after:  testutil.Files{policy.Path: "threshold: 0.2\n", "CODEOWNERS": "* @a\n"}, outcome: judge.NeedsHuman,
			effects: []string{"policy/loopward .github/loopward.yml policy-gate"},
		},
		"an unread file does not pass": {
			policy: "rules: [{match: syntax, action: off}]", after: testutil.Files{"a.json": strings.Repeat("[", 20_000)}, outcome: judge.Incomplete,
		},
		"forbid reads added lines under paths": {
			policy:  `rules: [{name: no-print, forbid: '^print\(', paths: ["src/**"], action: block, message: Use the logger.}]`,
			before:  testutil.Files{"src/a.py": "print(1)\n"},
			after:   testutil.Files{"src/a.py": "print(1)\nprint(2)\n", "src/b.py": "\ufeffprint(3)\r\n", "tool.py": "print(4)\n"},
			outcome: judge.Blocked, effects: []string{"custom/no-print src/a.py:2 block", "custom/no-print src/b.py:1 block"},
		},
		"match overrides a custom rule": {
			policy: "rules: [{match: custom/word, paths: [a.txt], action: note}, {name: word, forbid: word}]",
			after:  testutil.Files{"a.txt": "word\n", "b.txt": "word\n"}, outcome: judge.NeedsHuman,
			effects: []string{"custom/word a.txt:1 note", "custom/word b.txt:1 policy-gate"},
		},
		"the job that makes an expected report is protected": {
			policy:  "evidence: {reports: [{artifact: lint, workflow: ci.yml}]}",
			before:  testutil.Files{".github/workflows/ci.yml": checktest.FormatWorkflow("- run: make")},
			after:   testutil.Files{".github/workflows/ci.yml": checktest.FormatWorkflow("- run: make", "- run: ls")},
			outcome: judge.Incomplete, effects: []string{"policy/workflow .github/workflows/ci.yml:4 policy-gate"},
		},
		"a required change is present": {policy: changelogRule, after: testutil.Files{"api/a.txt": "a\n", "CHANGELOG.md": "- a\n"}, outcome: judge.Pass},
		"a deletion is not the required change": {
			policy: changelogRule, before: testutil.Files{"CHANGELOG.md": "- old\n"}, after: testutil.Files{"api/a.txt": "a\n", "CHANGELOG.md": testutil.Deleted},
			outcome: judge.NeedsHuman, effects: []string{"custom/changelog api/a.txt policy-gate"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			record := expect.Review(t, newBranchWithPolicy(t, test.policy, test.before, test.after), test.outcome)
			if actual := listEffects(record); !slices.Equal(actual, test.effects) {
				t.Errorf("got %q, expected %q", actual, test.effects)
			}
		})
	}
}

func TestSecretsAreMaskedWhenTheirRulesAreOff(t *testing.T) {
	t.Parallel()
	r := newBranchWithPolicy(t, "rules: [{match: secret, action: off}, {name: env, forbid: 'T=', action: note}]", nil, testutil.Files{"a.env": "T=" + token + "\n"})
	out := r.RunLoopward("review", "--format", "json")
	record := expect.Verdict(t, out, judge.Pass)
	if len(record.Findings) != 1 || !strings.HasPrefix(record.Findings[0].Quote, "T=") || strings.Contains(out.Stdout+out.Stderr, token) {
		t.Errorf("expected one finding with a masked quote:\n%s", out.Stdout)
	}
}

func TestReplayRestoresDefaultActions(t *testing.T) {
	t.Parallel()
	r := newBranchWithPolicy(t, "rules: [{match: policy/codeowners, action: note}]", nil, testutil.Files{"CODEOWNERS": "* @a\n"})
	directory := t.TempDir()
	recordPath := filepath.Join(directory, "audit.json")
	configPath := filepath.Join(directory, "default.yml")
	for path, content := range map[string]string{recordPath: r.RunLoopward("review", "--format", "json").Stdout, configPath: "# defaults\n"} {
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if out := r.RunLoopward("replay", recordPath); out.ExitCode != 0 {
		t.Errorf("the record does not replay: %+v", out)
	}
	if out := r.RunLoopward("replay", recordPath, "--config", configPath, "--format", "json"); !strings.Contains(out.Stdout, `"outcome": "needs-human"`) {
		t.Errorf("the default policy does not raise the gate: %+v", out)
	}
}
