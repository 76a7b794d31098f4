// Package history_test contains end-to-end tests of "loopward backtest", "report" and "verify".
package history_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/internal/app/backtest"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/policy"
)

// conflictMarkers is concatenated so that this file contains no conflict markers.
var conflictMarkers = strings.Repeat("<", 7) + " HEAD\na\n" + strings.Repeat("=", 7) + "\nb\n" + strings.Repeat(">", 7) + " topic\n"

func runLoopward(t *testing.T, dir string, env []string, expectedCode int, args ...string) testutil.CommandResult {
	t.Helper()
	cmd := testutil.NewCommand(t, dir, args...)
	cmd.Env = append(cmd.Env, env...)
	out := testutil.Run(t, cmd)
	if out.ExitCode != expectedCode {
		t.Fatalf("%v: exit code %d, expected %d\n%s%s", args, out.ExitCode, expectedCode, out.Stdout, out.Stderr)
	}
	return out
}

func decodeJSON[T any](t *testing.T, out testutil.CommandResult) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(out.Stdout), &value); err != nil {
		t.Fatalf("%v\n%s", err, out.Stdout)
	}
	return value
}

func assertContains(t *testing.T, output string, substrings ...string) {
	t.Helper()
	for _, text := range substrings {
		if !strings.Contains(strings.Join(strings.Fields(output), " "), text) {
			t.Errorf("no %q in:\n%s", text, output)
		}
	}
}

// createMergedRepo creates a root commit, a merge of two commits, and a commit with conflict markers.
func createMergedRepo(t *testing.T) *testutil.Repo {
	t.Helper()
	r := testutil.NewBranch(t, testutil.Files{"a.py": "a = 1\n"}, testutil.Files{"b.py": "b = 1\n"})
	r.Commit(testutil.Files{"db/schema.sql": "select 1;\n"})
	r.RunGit("switch", "-q", "main")
	r.RunGit("merge", "-q", "--no-ff", "-m", "Merge \x1b[2Jtopic", "topic")
	r.Commit(testutil.Files{"a.py": conflictMarkers})
	return r
}

func TestBacktestAppliesWorkingTreePolicy(t *testing.T) {
	t.Parallel()
	r := createMergedRepo(t)
	r.WriteFiles(testutil.Files{policy.Path: "gates: {database: {paths: ['db/**']}}\nevidence: {commands: [{name: tests, run: 'touch ran'}]}\n"})
	status := r.RunGit("status", "--porcelain")

	var outcomes []judge.Outcome
	for _, c := range decodeJSON[backtest.Result](t, runLoopward(t, r.Dir, nil, 0, "backtest", "--format", "json")).Changes {
		outcomes = append(outcomes, c.Outcome)
	}
	if !slices.Equal(outcomes, []judge.Outcome{judge.Blocked, judge.NeedsHuman, judge.Pass}) {
		t.Errorf("got %v", outcomes)
	}
	out := runLoopward(t, filepath.Join(r.Dir, "db"), nil, 0, "backtest", "-n", "2")
	assertContains(t, out.Stdout, "conflict/", "database", "2 changes on main", "checks only", "blocked 1 50.0%", "cost unknown", "evidence and reports were left out", "Merge <U+001B>")
	assertContains(t, out.Stderr, "2 of 2")
	if _, err := os.Stat(filepath.Join(r.Dir, ".git", "loopward")); err == nil || r.RunGit("status", "--porcelain") != status {
		t.Error("backtest wrote records or modified the working tree")
	}
}

func TestBacktestCallsModelOnlyWithSpendFlag(t *testing.T) {
	t.Parallel()
	r := createMergedRepo(t)
	model := fakemodel.New(t, fakemodel.Flag("b = 1"))
	dir := t.TempDir()
	r.WriteFiles(testutil.Files{policy.Path: "prices: {'" + fakemodel.Spec + "': {input: 3, output: 15}}\n"})
	args := append([]string{"backtest", "--format", "json"}, model.Args()...)
	result := decodeJSON[backtest.Result](t, runLoopward(t, r.Dir, model.Env(), 0, args...))
	if len(model.Calls()) != 0 || result.Spent != nil || result.Estimate.Calls != 3 || result.Estimate.CostUSD <= 0 {
		t.Errorf("after %d calls: %+v", len(model.Calls()), result)
	}
	result = decodeJSON[backtest.Result](t, runLoopward(t, r.Dir, model.Env(), 0, append(args, "--spend", "--runs-dir", dir)...))
	if result.Spent.Calls != len(model.Calls()) || result.Outcomes[judge.Blocked] != 2 {
		t.Errorf("after %d calls: %+v", len(model.Calls()), result)
	}
	assertContains(t, runLoopward(t, dir, nil, 0, "report", dir).Stdout, "3 audit records", "blocked 2")
	assertContains(t, runLoopward(t, r.Dir, nil, 2, "backtest", "--spend").Stderr, "requires a model")
}

func TestBacktestStopsAtShallowBoundary(t *testing.T) {
	t.Parallel()
	r := createMergedRepo(t)
	for depth, expectedCode := range map[string]int{"1": 2, "2": 0} {
		dir := t.TempDir()
		r.RunGit("clone", "-q", "--depth", depth, "file://"+r.Dir, dir)
		out := runLoopward(t, dir, nil, expectedCode, "backtest")
		assertContains(t, out.Stdout+out.Stderr, "git fetch --unshallow")
		if expectedCode == 0 {
			assertContains(t, out.Stdout, "1 change on")
		}
	}
}

func TestBacktestSuggestionsRemoveTheStopsThatTheyList(t *testing.T) {
	t.Parallel()
	r := testutil.NewRepo(t, testutil.Files{"a.txt": "a\n"})
	for _, name := range []string{"a", "b", "c", "[d]"} {
		r.Commit(testutil.Files{"examples/" + name + "/AGENTS.md": "An example in " + name + ".\n"})
	}
	r.Commit(testutil.Files{"a.txt": conflictMarkers})

	out := runLoopward(t, r.Dir, nil, 0, "backtest").Stdout
	assertContains(t, out, "would remove 4 of 5 stops", `- {match: policy/guidance, paths: ["examples/**"], action: note}`, "Would let through 4 changes", "examples/c/AGENTS.md")
	_, suggestedRules, _ := strings.Cut(out, "\nrules:")
	r.WriteFiles(testutil.Files{policy.Path: "rules:" + suggestedRules})
	result := decodeJSON[backtest.Result](t, runLoopward(t, r.Dir, nil, 0, "backtest", "--format", "json"))
	if result.Outcomes[judge.NeedsHuman] != 0 || result.Outcomes[judge.Blocked] != 1 || len(result.Suggestions) != 0 {
		t.Errorf("with the suggested rules: %+v", result)
	}
}

func TestBacktestNamesSlowChangeAndPrintsResultsWhenInterrupted(t *testing.T) {
	t.Parallel()
	r := testutil.NewRepo(t, testutil.Files{"a.txt": "a\n"})
	slowCommit := r.Commit(testutil.Files{"a.txt": "b\n"})
	newestCommit := r.Commit(testutil.Files{"a.txt": conflictMarkers})
	realGit, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	binDirectory := t.TempDir()
	wrapper := fmt.Sprintf("#!/bin/sh\ncase \"$*\" in *%s*) ;; *diff*%s*) exec sleep 600;; esac\nexec %q \"$@\"\n", newestCommit, slowCommit, realGit)
	if err := os.WriteFile(filepath.Join(binDirectory, "git"), []byte(wrapper), 0o755); err != nil {
		t.Fatal(err)
	}
	cmd := testutil.NewCommand(t, r.Dir, "backtest", "-n", "2")
	cmd.Env = append(cmd.Env, "GOMAXPROCS=1", "PATH="+binDirectory+string(os.PathListSeparator)+os.Getenv("PATH"))
	var stdout strings.Builder
	cmd.Stdout = &stdout
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "Still reviewing "+slowCommit[:12]) {
			_ = cmd.Process.Signal(os.Interrupt) // Wait reports the outcome
		}
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != judge.ExitUsage {
		t.Errorf("got %v, expected exit code %d", err, judge.ExitUsage)
	}
	assertContains(t, stdout.String(), "conflict/marker", "1 change on main", "Slow: "+slowCommit[:12], "leave out 1 unfinished change")
}
