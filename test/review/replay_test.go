package review_test

import (
	"archive/zip"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/judge"
)

func runReplay(t *testing.T, args ...string) testutil.CommandResult {
	t.Helper()
	return testutil.Run(t, testutil.NewCommand(t, t.TempDir(), append([]string{"replay"}, args...)...))
}

func TestReplayValidatesRecordAndZip(t *testing.T) {
	t.Parallel()
	r := testutil.NewBranch(t, testutil.Files{"a": "a\n"}, filesWithSecret)
	r.Commit(testutil.Files{codeownersPath: "* @maintainer\n"})
	record := r.RunLoopward("review", "--format", "json", "--gate", "auto").Stdout

	var artifact strings.Builder
	archive := zip.NewWriter(&artifact)
	file, _ := archive.Create("audit.json")
	if _, err := file.Write([]byte(record)); err != nil || archive.Close() != nil {
		t.Fatal(err)
	}
	for _, saved := range []string{record, artifact.String(), "\ufeff" + strings.ReplaceAll(record, "\n", "\r\n")} {
		if out := runReplay(t, "--format", "json", writeTempFile(t, saved)); out.ExitCode != 0 || out.Stdout != record {
			t.Errorf("got %+v", out)
		}
	}

	for edit, field := range map[[2]string]string{
		{`"outcome": "blocked"`, `"outcome": "pass"`}:   "outcome",
		{`"severity": "critical"`, `"severity": "low"`}: "score",
		{`"mode": "auto"`, `"mode": "deny"`}:            "gates",
	} {
		out := runReplay(t, writeTempFile(t, strings.Replace(record, edit[0], edit[1], 1)))
		if out.ExitCode != 1 || !strings.Contains(out.Stderr, "disagrees on "+field) {
			t.Errorf("%q: got %+v", edit, out)
		}
	}
	for saved, cause := range map[string]string{"{}": "invalid audit record", record[:200]: "invalid audit record", `{"schema": 99}`: "upgrade", "PK": "zip"} {
		if out := runReplay(t, writeTempFile(t, saved)); out.ExitCode != judge.ExitUsage || !strings.Contains(out.Stderr, cause) {
			t.Errorf("%.20q: got %+v", saved, out)
		}
	}
}

func TestReplayAppliesAlternativePolicy(t *testing.T) {
	t.Parallel()
	r := testutil.NewBranch(t, nil, testutil.Files{"db/a.py": "x = 1  # noqa\n"})
	record := writeTempFile(t, r.RunLoopward("review", "--format", "json").Stdout)
	for policy, expected := range map[string]string{
		"# nothing":                       "PASS",
		"block: [suppression]":            "BLOCKED",
		"threshold: 1":                    "BLOCKED",
		"gates: {db: {paths: ['db/**']}}": "NEEDS-HUMAN",
	} {
		if out := runReplay(t, record, "--config", writeTempFile(t, policy)); out.ExitCode != 0 || !strings.Contains(out.Stdout, expected) {
			t.Errorf("%s: got %+v", policy, out)
		}
	}
}
