// Package review_test contains end-to-end tests of "loopward review" and "loopward replay".
package review_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/change"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/expect"
	"github.com/org/loopward/judge"
)

// fakeToken is concatenated so that secret scanners do not flag this file.
var fakeToken = "ghp_" + "R7k2Vq9XbN4mTz6Lw1Hs8Yc3Df5Gj0PaUe2i"

var filesWithSecret = testutil.Files{"app.py": "import os\nTOKEN = \"" + fakeToken + "\"\n"}

const codeownersPath = ".github/CODEOWNERS"

func listFilePaths(record *audit.Record) []string {
	var filePaths []string
	for _, f := range record.Files {
		filePaths = append(filePaths, f.Path)
	}
	return filePaths
}

func writeTempFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestReviewDefaultsToBranchAndWorkingTree(t *testing.T) {
	t.Parallel()
	r := testutil.NewBranch(t, testutil.Files{"old name.txt": "a\nb\nc\n"}, testutil.Files{"old name.txt": testutil.Deleted, "new näme.txt": "a\nb\nc\n"})
	r.WriteFiles(testutil.Files{"untracked.txt": "x\n"})
	status := r.RunGit("status", "--porcelain")

	for _, args := range [][]string{nil, {"--runs-dir", "runs"}, nil} {
		record := expect.Review(t, r, judge.Pass, args...)
		if got := listFilePaths(record); !slices.Equal(got, []string{"new näme.txt", "untracked.txt"}) || record.Files[0].OldPath != "old name.txt" {
			t.Errorf("got %+v", record.Files)
		}
	}
	if currentStatus := r.RunGit("status", "--porcelain"); currentStatus != status {
		t.Errorf("git status changed from %q to %q", status, currentStatus)
	}
	if got := listFilePaths(expect.Review(t, r, judge.Pass, "--head", "topic")); len(got) != 1 {
		t.Errorf("--head included uncommitted changes: %q", got)
	}
}

func TestRecordHasStableFieldsAndMasksSecrets(t *testing.T) {
	t.Parallel()
	r := testutil.NewBranch(t, nil, filesWithSecret)
	dir := t.TempDir()
	out := r.RunLoopward("review", "--format", "json", "--runs-dir", dir)
	record := expect.Verdict(t, out, judge.Blocked)

	var compact strings.Builder
	for word := range strings.FieldsSeq(out.Stdout) {
		compact.WriteString(word)
	}
	for _, expected := range []string{
		`{"schema":1,"outcome":"blocked"`, `"score":{"checks":0.1,"model":null,"final":0.1`, `"gates":[]`,
		`"channel":"checks","rule":"secret/github-pat","severity":"critical","path":"app.py","line":2,"message"`,
		`"files":[{"path":"app.py","status":"reviewed"`, `"calls":0`, `"cost_usd":0`,
	} {
		if !strings.Contains(compact.String(), expected) {
			t.Errorf("the record lacks %s\n%s", expected, out.Stdout)
		}
	}
	outputs := map[string]string{}
	for _, name := range []string{"audit.json", "audit.md", "events.jsonl"} {
		data, err := os.ReadFile(filepath.Join(dir, record.Run.ID, name))
		outputs[name] = string(data)
		if err != nil {
			t.Fatal(err)
		}
	}
	if outputs["audit.json"] != out.Stdout {
		t.Error("the printed record is not the stored one")
	}
	for _, format := range []string{"text", "markdown", "SARIF"} {
		outputs[format] = r.RunLoopward("review", "--format", format).Stdout
	}
	for name, output := range outputs {
		if strings.Contains(output, fakeToken[8:]) {
			t.Errorf("%s contains the secret", name)
		}
		if name != "audit.json" && !strings.Contains(output, "checks only, no model") {
			t.Errorf("%s lacks the checks-only notice:\n%s", name, output)
		}
	}
	if !strings.Contains(outputs["text"], `2 | TOKEN = "`) || strings.Contains(outputs["text"], "\x1b") {
		t.Errorf("piped output must include the source line and no ANSI escapes:\n%s", outputs["text"])
	}
	if !json.Valid([]byte(outputs["SARIF"])) || !strings.Contains(outputs["SARIF"], record.Findings[0].ID) {
		t.Errorf("got %s", outputs["SARIF"])
	}
}

func TestReviewPatchFromFileOrStdin(t *testing.T) {
	t.Parallel()
	patch := testutil.NewBranch(t, nil, filesWithSecret).RunGitRaw("format-patch", "--stdout", "main")
	fromFile := expect.Verdict(t, testutil.Run(t, testutil.NewCommand(t, t.TempDir(), "review", "--format", "json", writeTempFile(t, patch))), judge.Blocked)
	cmd := testutil.NewCommand(t, t.TempDir(), "review", "--format", "json", "-")
	cmd.Stdin = strings.NewReader("\ufeff" + strings.ReplaceAll(patch, "\n", "\r\n"))
	if fromPipe := expect.Verdict(t, testutil.Run(t, cmd), judge.Blocked); fromPipe.Findings[0] != fromFile.Findings[0] {
		t.Errorf("got %+v and %+v", fromFile.Findings, fromPipe.Findings)
	}
}

func TestUsageErrorsAreSingleLine(t *testing.T) {
	t.Parallel()
	r := testutil.NewBranch(t, nil, testutil.Files{"a": "a\n"})
	for cause, args := range map[string][]string{
		"invalid patch":              {writeTempFile(t, "Dear maintainer,\n")},
		"has no \"diff --git\"":      {writeTempFile(t, "")},
		"cannot read the patch":      {"absent.patch"},
		`unknown revision "nowhere"`: {"--base", "nowhere"},
		`revision "--output=x"`:      {"--head=--output=x"},
		"text|json|markdown|sarif":   {"--format", "xml"},
		"interactive, auto or":       {"--gate", "yes"},
		"anthropic":                  {"--model", "unknown:x"},
		"needs a model":              {"--base-url", "http://127.0.0.1:9/v1"},
		`did you mean "exclude"`:     {"--config", writeTempFile(t, "exlude: [a]")},
		"cannot read the policy":     {"--config", "absent.yml"},
	} {
		out := r.RunLoopward(append([]string{"review"}, args...)...)
		if out.ExitCode != judge.ExitUsage || out.Stdout != "" || strings.Count(out.Stderr, "\n") != 1 || !strings.Contains(out.Stderr, cause) {
			t.Errorf("%q: got %+v, expected one line containing %q", args, out, cause)
		}
	}
}

func TestGateModes(t *testing.T) {
	t.Parallel()
	r := testutil.NewBranch(t, nil, testutil.Files{codeownersPath: "* @maintainer\n"})
	for mode, expected := range map[string]struct {
		outcome judge.Outcome
		state   gate.State
	}{"interactive": {judge.NeedsHuman, gate.Waiting}, "auto": {judge.Pass, gate.Released}, "deny": {judge.NeedsHuman, gate.Denied}} {
		record := expect.Review(t, r, expected.outcome, "--gate", mode, "--runs-dir", t.TempDir())
		if g := record.Gates[0]; g.Name != judge.GatePolicy || g.State != expected.state || record.Score.Final != 1 {
			t.Errorf("%s: got %+v at a score of %v", mode, g, record.Score.Final)
		}
	}
	expect.Review(t, r, judge.Pass, "--gate", "auto")
	expect.Review(t, r, judge.NeedsHuman) // an automatic release does not persist across runs
	expect.Review(t, r, judge.Incomplete, "--gate", "auto", "--report", "absent.sarif")
	r.Commit(filesWithSecret)
	if record := expect.Review(t, r, judge.Blocked, "--report", "absent.sarif"); len(record.Reasons) < 3 {
		t.Errorf("not all reasons are shown: %+v", record.Reasons)
	}
}

func TestPolicyIsLoadedFromBaseBranch(t *testing.T) {
	t.Parallel()
	const path = ".github/loopward.yml"
	r := testutil.NewBranch(t, testutil.Files{path: "gates:\n  schema:\n    paths: [db/**]\n"}, testutil.Files{path: "gates:\n  policy:\n    mode: auto\n", "db/1.sql": "select 1;\n"})
	if record := expect.Review(t, r, judge.NeedsHuman); len(record.Gates) != 2 || record.Gates[0].State != gate.Waiting || record.Policy.Hash == "" {
		t.Errorf("got %+v", record.Gates)
	}
	r.WriteFiles(testutil.Files{path: "treshold: 0.9\n"})
	if f := expect.Review(t, r, judge.Blocked, "--gate", "auto").Findings[0]; f.Rule != "policy/invalid" || !strings.Contains(f.Message, `"threshold"`) {
		t.Errorf("got %+v", f)
	}
}

func TestSecretInHistoryTriggersPolicyGate(t *testing.T) {
	t.Parallel()
	r := testutil.NewBranch(t, nil, filesWithSecret)
	r.Commit(testutil.Files{"app.py": "import os\n"})
	for _, args := range [][]string{nil, {writeTempFile(t, r.RunGitRaw("format-patch", "--stdout", "main"))}} {
		if f := expect.Review(t, r, judge.NeedsHuman, args...).Findings[0]; f.Family() != "secret" || f.Gate != judge.GatePolicy {
			t.Errorf("got %+v", f)
		}
	}
}

func TestUnreadableInputIsIncomplete(t *testing.T) {
	t.Parallel()
	r := testutil.NewBranch(t, nil, testutil.Files{"run.py": "x = 1 # \x00\n"})
	if f := expect.Review(t, r, judge.Incomplete, writeTempFile(t, r.RunGitRaw("diff", "main"))).Files[0]; f.Status != judge.Unreviewed {
		t.Errorf("got %+v", f)
	}
	if gap := expect.Review(t, r, judge.Incomplete, writeTempFile(t, strings.Repeat("\n", change.MaxLines+1))).Gaps[0]; !strings.Contains(gap.Reason, "over the limit") {
		t.Errorf("got %+v", gap)
	}
	reports := testutil.NewRepo(t, testutil.Files{"out/good.sarif": `{"runs":[{"results":[]}]}`, "out/notes.md": "Any other file is passed over.\n"})
	expect.Review(t, r, judge.Pass, "--report", filepath.Join(reports.Dir, "out"))
	reports.WriteFiles(testutil.Files{"out/bad.sarif": "The linter could not start\n"})
	expect.Review(t, r, judge.Incomplete, "--report", filepath.Join(reports.Dir, "out"))
}
