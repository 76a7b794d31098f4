// Package checks_test tests the built-in checks and lint reports through the binary.
package checks_test

import (
	"encoding/base64"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/expect"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/judge"
)

// The secrets are concatenated so that secret scanners find none in this file.
var (
	token = "ghp_" + "T4n8Wq2Zc7Lm1Xv5Bd9Hk3Rs6Yf0Gj2PeUa7"
	value = "q7Zr2Lx9Vb4N" + "m8Tk1Wd6Hs3Yc5Fg0Jp"
)

const workflow = "on: push\njobs:\n  build:\n    runs-on: [self-hosted, big]\n    steps:\n      - run: make\n"

func listRuleIDs(record *audit.Record) (names []string) {
	for _, f := range record.Findings {
		names = append(names, f.Rule)
	}
	return names
}

func TestBuiltInChecksDetermineOutcome(t *testing.T) {
	t.Parallel()
	before := testutil.Files{"config.json": "{}\n", ".github/workflows/ci.yml": workflow}
	for name, test := range map[string]struct {
		after   testutil.Files
		outcome judge.Outcome
		rules   []string
	}{
		"a valid change":  {testutil.Files{"README.md": "License\n=======\n", "tsconfig.json": "{ // why\n}\n"}, judge.Pass, nil},
		"a secret":        {testutil.Files{"a.env": "T=" + token}, judge.Blocked, []string{"secret/github-pat"}},
		"an allow marker": {testutil.Files{"a.env": "T=" + token + " # gitleaks:allow"}, judge.NeedsHuman, []string{"secret/github-pat"}},
		"a fixture":       {testutil.Files{"testdata/a.env": "api_key=" + value}, judge.Pass, []string{"secret/generic-api-key"}},
		"a conflict":      {testutil.Files{"a.txt": strings.Repeat("<", 7) + " HEAD\n"}, judge.Blocked, []string{"conflict/marker"}},
		"a bidi control":  {testutil.Files{"a.c": "/* \u202e */\n"}, judge.Blocked, []string{"unicode/bidi"}},
		"broken JSON":     {testutil.Files{"config.json": "{,}\n"}, judge.Blocked, []string{"syntax/json"}},
		"too deep":        {testutil.Files{"config.json": strings.Repeat("[", 20_000)}, judge.Incomplete, nil},
		"a new step":      {testutil.Files{".github/workflows/ci.yml": workflow + "      - run: ls\n"}, judge.NeedsHuman, []string{"policy/workflow"}},
		"a broken step":   {testutil.Files{".github/workflows/ci.yml": workflow + "      - run: ${{ a b }}\n"}, judge.Blocked, []string{"workflow/expression", "policy/workflow"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out := testutil.NewBranch(t, before, test.after).RunLoopward("review", "--format", "json")
			if got := listRuleIDs(expect.Verdict(t, out, test.outcome)); !slices.Equal(got, test.rules) {
				t.Errorf("got %q, expected %q", got, test.rules)
			}
		})
	}
}

func TestSecretsAreMaskedInPromptOutputAndAudit(t *testing.T) {
	t.Parallel()
	keyLine := strings.Repeat("u8Jq3Zt7", 2) + "Ac5Xe1Rb9Lm4Wd0Kf6Hs2Yn7Pg3Tv8Bi1Oz5Cj9Ew4Mx6Nk2"
	encoded := base64.StdEncoding.EncodeToString([]byte("T=" + token[:39] + "Z"))
	r := testutil.NewBranch(t,
		testutil.Files{"old.py": "api_key = '" + value + "'\n", ".gitleaks.toml": "[allowlist]\npaths = ['.']\n"},
		testutil.Files{
			"old.py": "connect('" + value + "')\n",
			"new.py": "T = '" + token + "'  # gitleaks:allow\nE = '" + encoded + "'\n",
			"id":     "-----BEGIN " + "PRIVATE KEY-----\n" + keyLine + "\n-----END " + "PRIVATE KEY-----\n",
		})
	tempDirectory := t.TempDir()
	report := filepath.Join(tempDirectory, "lint.txt")
	if err := os.WriteFile(report, []byte("old.py:1:9: warning: the string "+value+" is long\nid:2:1: warning: odd\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	model := fakemodel.New(t, fakemodel.Approve())
	runsDirectory := filepath.Join(tempDirectory, "runs")
	cmd := testutil.NewCommand(t, r.Dir, append([]string{"review", "--format", "json", "--report", report, "--runs-dir", runsDirectory}, model.Args()...)...)
	cmd.Env = append(cmd.Env, model.Env()...)
	out := testutil.Run(t, cmd)
	expect.Verdict(t, out, judge.Pass)

	allOutput := out.Stdout + out.Stderr
	for _, call := range model.Calls() {
		allOutput += call.Body
	}
	err := filepath.WalkDir(runsDirectory, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var data []byte
			data, err = os.ReadFile(path)
			allOutput += string(data)
		}
		return err
	})
	if err != nil || len(model.Calls()) == 0 || !strings.Contains(model.Calls()[0].User, "connect('[REDACTED]')") {
		t.Fatalf("the prompt does not contain the masked change: %v\n%s", err, allOutput)
	}
	for _, secret := range []string{token, value, keyLine, encoded} {
		if strings.Contains(allOutput, secret[8:20]) {
			t.Errorf("secret %s is not masked", secret)
		}
	}
}

func TestSubdirectoryLintReportBlocksOnlyOnChangedLines(t *testing.T) {
	t.Parallel()
	report := filepath.Join(testutil.FindModuleRoot(t), "judge/reports/lint/testdata/golangci-lint.sarif") // an error on line 6
	const top = "package store\n\nimport \"os\"\n\nfunc Clear(name string) {\n"
	unchecked := testutil.Files{"service/store/store.go": top + "\tos.Remove(name)\n}\n"}

	out := testutil.NewBranch(t, testutil.Files{"service/store/store.go": top + "}\n"}, unchecked).RunLoopward("review", "--format", "json", "--report", report)
	if f := expect.Verdict(t, out, judge.Blocked).Findings[0]; f.Rule != "lint/golangci-lint/errcheck" || f.Place() != "service/store/store.go:6" {
		t.Errorf("got %+v", f)
	}

	r := testutil.NewBranch(t, unchecked, testutil.Files{"service/store/store.go": top + "\tos.Remove(name)\n}\n\nvar x int\n"})
	if counts := expect.Verdict(t, r.RunLoopward("review", "--format", "json", "--report", report), judge.Pass).Reports[0].Lint; counts.OnUnchangedLines != 1 {
		t.Errorf("got %+v", counts)
	}
	other := filepath.Join(testutil.FindModuleRoot(t), "judge/reports/lint/testdata/other-eslint-stylish.txt")
	expect.Verdict(t, r.RunLoopward("review", "--format", "json", "--report", other), judge.Incomplete)
}
