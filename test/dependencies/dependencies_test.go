// Package dependencies_test tests the dependency, import, leftover and parse error checks through the binary.
package dependencies_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/expect"
	"github.com/org/loopward/judge"
)

var project = testutil.Files{
	"package.json":      `{"name": "shop"}`,
	"package-lock.json": `{"packages": {"node_modules/zod": {}}}`,
	"pyproject.toml":    "[project]\nname = \"shop\"\n",
	"LICENSE":           "license text\n",
}

func TestRuleDeterminesOutcome(t *testing.T) {
	for rule, test := range map[string]struct {
		after   testutil.Files
		outcome judge.Outcome
	}{
		"dependency/not-locked":          {testutil.Files{"package.json": `{"dependencies": {"ghost": "1"}}`}, judge.NeedsHuman},
		"dependency/install-script":      {testutil.Files{"package.json": `{"scripts": {"postinstall": "node x"}}`}, judge.NeedsHuman},
		"dependency/second-lock-file":    {testutil.Files{"yarn.lock": "zod@4:\n"}, judge.Pass},
		"dependency/unresolved-import":   {testutil.Files{"a.js": "import 'ghost'\n"}, judge.Pass},
		"leftover/debugger":              {testutil.Files{"a.py": "breakpoint()\n"}, judge.Pass},
		"leftover/deleted-license":       {testutil.Files{"LICENSE": testutil.Deleted}, judge.NeedsHuman},
		"leftover/destructive-migration": {testutil.Files{"migrations/1.sql": "DROP TABLE orders;\n"}, judge.NeedsHuman},
		"syntax/toml":                    {testutil.Files{"pyproject.toml": "[project\n"}, judge.Blocked},
		"syntax/grammar":                 {testutil.Files{"a.py": "def f(:\n"}, judge.Pass},
	} {
		t.Run(rule, func(t *testing.T) {
			t.Parallel()
			record := expect.Review(t, testutil.NewBranch(t, project, test.after), test.outcome)
			if len(record.Findings) != 1 || record.Findings[0].Rule != rule {
				t.Errorf("got %+v, expected one finding of %s", record.Findings, rule)
			}
		})
	}
}

func TestLockedDependencyPassesAndIsListed(t *testing.T) {
	t.Parallel()
	record := expect.Review(t, testutil.NewBranch(t, project, testutil.Files{"package.json": `{"dependencies": {"zod": "^4.1.0"}}`}), judge.Pass)
	if expected := (judge.Summary{Topic: judge.TopicDependencies, Text: "Adds `zod` 4.1"}); !slices.Contains(record.Summaries, expected) {
		t.Errorf("got %v, expected %v", record.Summaries, expected)
	}
}

func TestSecretInInstallScriptIsMasked(t *testing.T) {
	t.Parallel()
	const token = "ghp_" + "T4n8Wq2Zc7Lm1Xv5Bd9Hk3Rs6Yf0Gj2PeUa7"
	r := testutil.NewBranch(t, project, testutil.Files{"package.json": `{"scripts": {"postinstall": "login ` + token + `"}}`})
	out := r.RunLoopward("review", "--format", "json")
	expect.Verdict(t, out, judge.Blocked)
	if strings.Contains(out.Stdout, token[:16]) || !strings.Contains(out.Stdout, "dependency/install-script") {
		t.Errorf("expected a masked install-script finding, got %s", out.Stdout)
	}
}
