// Package evidence_test tests `loopward evidence`, and the review of its reports and
// of the claims in a description, through the binary.
package evidence_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/audit/render"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/expect"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/policy"
)

var appEdit = testutil.Files{"app.txt": "new\n"}

func buildPolicyFiles(yaml string) testutil.Files {
	return testutil.Files{"app.txt": "old\n", policy.Path: "evidence:\n  commands:\n" + yaml}
}

func runLoopward(t *testing.T, r *testutil.Repo, env []string, expectedExitCode int, args ...string) testutil.CommandResult {
	t.Helper()
	cmd := testutil.NewCommand(t, r.Dir, args...)
	cmd.Env = append(cmd.Env, env...)
	out := testutil.Run(t, cmd)
	if out.ExitCode != expectedExitCode {
		t.Fatalf("%v: exit code %d, expected %d\n%s%s", args, out.ExitCode, expectedExitCode, out.Stdout, out.Stderr)
	}
	return out
}

// assertRecordContains checks that the terminal rendering of record contains each of
// texts.
func assertRecordContains(t *testing.T, record *audit.Record, texts ...string) {
	t.Helper()
	rendered := strings.Join(strings.Fields(render.Terminal(record, false)), " ")
	for _, text := range texts {
		if !strings.Contains(rendered, text) {
			t.Errorf("no %q in: %s", text, rendered)
		}
	}
}

func writeTempFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestFailedTestsBlockDespiteModelApproval(t *testing.T) {
	t.Parallel()
	model := fakemodel.New(t, fakemodel.Approve())
	r := testutil.NewBranch(t, buildPolicyFiles("  - {name: tests, run: 'echo 3 failed, 0 passed', expect: {contains: [passed]}}\n"), appEdit)
	report := writeTempFile(t, "report.json", "")
	runLoopward(t, r, nil, 1, "evidence", "--out", report)

	junit := `<testsuite tests="3" failures="3"></testsuite>`
	for _, args := range [][]string{
		{"--report", report},
		{"--no-ci", "--report", writeTempFile(t, "junit.xml", junit)},
		{"--no-ci", "--report", writeTempFile(t, "tests.log", "test_a.py:3: AssertionError\n3 failed, 0 passed\n")},
	} {
		out := runLoopward(t, r, model.Env(), 1, slices.Concat([]string{"review", "--format", "json"}, model.Args(), args)...)
		record, err := audit.Read([]byte(out.Stdout))
		if err != nil || record.Score.Model == nil || *record.Score.Model != 1 || record.Score.SetBy != judge.Checks {
			t.Fatalf("%v: the model should approve and the checks veto: %v\n%.600s", args, err, out.Stdout)
		}
		assertRecordContains(t, record, "evidence/test-failed", "3 failed, 0 passed")
	}
}

func TestCommandFailureModes(t *testing.T) {
	t.Parallel()
	r := testutil.NewBranch(t, buildPolicyFiles(`
  - {name: exit, run: 'echo broken; exit 7'}
  - {name: pipe, run: 'false | cat'}
  - {name: crash, run: 'kill -SEGV $$'}
  - {name: lacks, run: 'echo hello', expect: {contains: [goodbye]}}
  - {name: has, run: 'echo DATA RACE >&2', expect: {not-contains: [DATA RACE]}}
  - {name: pattern, run: 'echo 41%', expect: {matches: ['^[89]\d%$']}}
  - {name: field, run: 'echo noise >&2; echo "{\"failed\": 2}"', expect: {json: [failed == 0]}}
  - {name: stale, run: 'true', junit: old.xml}
  - {name: junit, run: 'mkdir out; sed "s,/>,><failure/></testcase>," old.xml > out/a.xml', junit: 'out/*.xml'}
  - {name: flood, run: 'head -c 40000000 /dev/zero | tr "\0" x', expect: {not-contains: [y]}}
  - {name: fine, run: 'echo 2 failed; exit 3', expect: {exit-code: 3}}
`), testutil.Files{"old.xml": `<testsuite><testcase name="adds"/></testsuite>`})
	runLoopward(t, r, nil, 1, "evidence")
	record := expect.Review(t, r, judge.Blocked)
	assertRecordContains(t, record,
		`"exit" ended with exit code 7, not 0. Its output ends: broken`, `"pipe" ended with exit code 1`, `"crash" crashed`,
		`contains "goodbye"`, `not-contains "DATA RACE"`, `matches ^[89]`, "json failed == 0: it is 2",
		"wrote no JUnit XML to old.xml", "The test adds fails", "too long to check")
	if len(record.Findings) != 10 {
		t.Errorf("got %d findings, expected one for each command but the last", len(record.Findings))
	}
}

func TestCommandsComeFromBasePolicy(t *testing.T) {
	t.Parallel()
	r := testutil.NewBranch(t, buildPolicyFiles("  - {name: tests, run: 'exit 1'}\n"), buildPolicyFiles("  - {name: tests, run: 'true'}\n"))
	runLoopward(t, r, nil, 1, "evidence")

	runLoopward(t, r, nil, 0, "evidence", "--config", policy.Path)
	assertRecordContains(t, expect.Review(t, r, judge.Incomplete), "command tests", "as another policy defines it")
}

func TestMissingCommandResultIsIncomplete(t *testing.T) {
	t.Parallel()
	r := testutil.NewBranch(t, buildPolicyFiles("  - {name: tests, run: 'true'}\n  - {name: build, run: 'true'}\n"), appEdit)
	assertRecordContains(t, expect.Review(t, r, judge.Incomplete), "loopward evidence")

	dir := t.TempDir()
	runLoopward(t, r, nil, 0, "evidence", "tests", "--out", filepath.Join(dir, "a.json"))
	assertRecordContains(t, expect.Review(t, r, judge.Incomplete, "--report", dir), "command build")
	runLoopward(t, r, nil, 0, "evidence", "build", "--out", filepath.Join(dir, "b.json"))
	expect.Review(t, r, judge.Pass, "--report", dir)

	if out := runLoopward(t, r, nil, 2, "evidence", "tset"); !strings.Contains(out.Stderr, "tests, build") {
		t.Errorf("got %q", out.Stderr)
	}
	runLoopward(t, testutil.NewRepo(t, appEdit), nil, 2, "evidence")
}

func TestStaleReportIsIncomplete(t *testing.T) {
	t.Parallel()
	r := testutil.NewBranch(t, buildPolicyFiles("  - {name: tests, run: 'date +%N > output.txt'}\n"), appEdit)
	runEvidence := func() { runLoopward(t, r, nil, 0, "evidence", "--out", "report.json") }
	runEvidence()
	runEvidence()
	expect.Review(t, r, judge.Pass, "--report", "report.json")
	expect.Review(t, r, judge.Pass, "--report", "report.json", "--head", "HEAD")

	r.WriteFiles(testutil.Files{"app.txt": "edited\n"})
	assertRecordContains(t, expect.Review(t, r, judge.Incomplete, "--report", "report.json"), "another version of app.txt")
	runEvidence()
	expect.Review(t, r, judge.Pass, "--report", "report.json")
	assertRecordContains(t, expect.Review(t, r, judge.Incomplete, "--report", "report.json", "--head", "HEAD"), "another version of app.txt")

	r.RunGit("commit", "-qam", "Edit")
	assertRecordContains(t, expect.Review(t, r, judge.Incomplete, "--report", "report.json"), "is for commit")
	patch := writeTempFile(t, "change.patch", r.RunGitRaw("diff", "main"))
	assertRecordContains(t, expect.Review(t, r, judge.Incomplete, patch, "--report", "report.json"), "the input is a patch")
}

func TestCredentialsAreRemovedAndMasked(t *testing.T) {
	t.Parallel()
	r := testutil.NewBranch(t, buildPolicyFiles(`
  - name: tests
    run: |
      echo "keys: ${OPENAI_API_KEY-}${GITHUB_TOKEN-}${LOOPWARD_WEBHOOK_SECRET-}; registry: $NPM_TOKEN"
      echo "ghp_$(cat rest.txt)"; echo "::error::forged"; exit 1
`), testutil.Files{"rest.txt": "R7k2Vq9XbN4mTz6Lw1" + "Hs8Yc3Df5Gj0PaUe2i"})
	report := writeTempFile(t, "report.json", "")
	out := runLoopward(t, r, []string{"OPENAI_API_KEY=a", "GITHUB_TOKEN=b", "LOOPWARD_WEBHOOK_SECRET=c", "NPM_TOKEN=plain-words-here"}, 1, "evidence", "--out", report)
	for _, text := range []string{readFile(t, report), out.Stdout + out.Stderr} {
		if !strings.Contains(text, "keys: ; registry: ***") || strings.Contains(text, "plain-words") || strings.Contains(text, "Hs8Yc3") || strings.Contains(text, "\n::") {
			t.Errorf("got %s", text)
		}
	}
}

func TestClaimsAreVerifiedAgainstReports(t *testing.T) {
	t.Parallel()
	r := testutil.NewBranch(t, nil, appEdit)
	description := writeTempFile(t, "body.md", "Fixes the text.\r\n\r\n- [x] All tests pass\r\n- [ ] Added tests\r\n")
	buildArgs := func(junit string) []string {
		return []string{"--description", description, "--report", writeTempFile(t, "junit.xml", junit)}
	}
	assertRecordContains(t, expect.Review(t, r, judge.Pass, "--description", description), "claim/unverified")
	assertRecordContains(t, expect.Review(t, r, judge.Pass, buildArgs(`<testsuite tests="2"/>`)...), "the reports agree")
	assertRecordContains(t, expect.Review(t, r, judge.Blocked, buildArgs(`<testsuite tests="0"/>`)...), "claim/tests-pass", "no test ran")
	assertRecordContains(t, expect.Review(t, r, judge.Blocked, "--description", writeTempFile(t, "body.md", "Added a regression test.")), "claim/tests-added")
}

func TestUnreadableReportIsIncomplete(t *testing.T) {
	t.Parallel()
	r := testutil.NewBranch(t, nil, appEdit)
	for expectedError, name := range map[string]string{
		"report not found":      "reports/*.xml",
		"report file is empty":  writeTempFile(t, "junit.xml", ""),
		"JUnit XML is invalid":  writeTempFile(t, "junit.xml", `<testsuite><testcase name="a"/>`),
		"report is invalid":     writeTempFile(t, "evidence.json", `{"loopward_evidence": 1, "head": "`),
		"has format 9":          writeTempFile(t, "evidence.json", `{"loopward_evidence": 9}`),
		"unknown report format": writeTempFile(t, "notes.txt", "bash: pytest: command not found\n"),
		"may be truncated":      writeTempFile(t, "go-test.log", "    a_test.go:3: got 1\n"),
		"invalid zip archive":   writeTempFile(t, "reports.zip", "PK\x03\x04 cut short"),
	} {
		assertRecordContains(t, expect.Review(t, r, judge.Incomplete, "--report", name), expectedError)
	}
}
