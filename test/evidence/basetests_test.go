package evidence_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/expect"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/policy"
)

// newBaseTestsRepo returns a repository whose test runner is a git-ignored installed
// package. The runner fails for each file in tests/ that shares no line with app.txt.
func newBaseTestsRepo(t *testing.T, script string, after testutil.Files) *testutil.Repo {
	t.Helper()
	r := testutil.NewBranch(t, testutil.Files{
		policy.Path:  "evidence: {commands: [{name: tests, base-tests: true, run: '" + script + "'}]}",
		".gitignore": "node_modules/\ndist/\n", "app.txt": "total=3\n", "tests/total": "total=3\n",
	}, after)
	r.WriteFiles(testutil.Files{"dist/built": "", "node_modules/runner/run.sh": `
		for t in tests/*; do grep -qxFf "$t" app.txt || { echo "--- FAIL: $t (0s)"; printf 'FAIL\tapp\t0s\n'; exit 1; }; done`})
	return r
}

const runnerScript = "sh node_modules/runner/run.sh"

func TestFailingBaseTestsRaiseTestsGate(t *testing.T) {
	t.Parallel()
	for name, after := range map[string]testutil.Files{
		"edited":   {"app.txt": "total=4\n", "tests/total": "total=4\n"},
		"replaced": {"app.txt": "sum=4\n", "tests/total": testutil.Deleted, "tests/sum": "sum=4\n"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newBaseTestsRepo(t, runnerScript, after)
			r.WriteFiles(testutil.Files{"draft.txt": "not yet committed\n"})
			status := r.RunGit("status", "--porcelain", "--ignored")
			runLoopward(t, r, nil, 0, "evidence")
			assertRecordContains(t, expect.Review(t, r, judge.NeedsHuman), "tests/base-tests-fail", "Failing: tests/total.")
			if statusAfter := r.RunGit("status", "--porcelain", "--ignored"); statusAfter != status {
				t.Errorf("the working tree changed from %q to %q", status, statusAfter)
			}
		})
	}
}

func TestPassingBaseTestsRaiseNoGate(t *testing.T) {
	t.Parallel()
	r := newBaseTestsRepo(t, runnerScript, testutil.Files{"app.txt": "total=3\nsum=4\n", "tests/total": "total=3\nsum=4\n"})
	if out := runLoopward(t, r, nil, 0, "evidence"); !strings.Contains(out.Stderr, "base's tests") {
		t.Errorf("expected the base tests to run: %s", out.Stderr)
	}
	expect.Review(t, r, judge.Pass)

	r = newBaseTestsRepo(t, runnerScript, testutil.Files{"app.txt": "total=3\nsum=4\n", "tests/sum": "sum=4\n"})
	if out := runLoopward(t, r, nil, 0, "evidence"); strings.Contains(out.Stderr, "base's tests") {
		t.Errorf("expected no base test run without an edited test: %s", out.Stderr)
	}
}

func TestFailingControlRunIsIncomplete(t *testing.T) {
	t.Parallel()
	r := newBaseTestsRepo(t, "cat dist/built; "+runnerScript, testutil.Files{"tests/total": "total=3\ntotal=3\n"})
	runLoopward(t, r, nil, 4, "evidence")
	assertRecordContains(t, expect.Review(t, r, judge.Incomplete), "the edited tests also fail in the copy", "dist/built")
}

func TestDeletingDependenciesInCopyKeepsOriginals(t *testing.T) {
	t.Parallel()
	r := newBaseTestsRepo(t, runnerScript+"; if [ ! -e dist ]; then rm -rf node_modules/*; fi", testutil.Files{"tests/total": "total=3\ntotal=3\n"})
	runLoopward(t, r, nil, 0, "evidence")
	if !strings.Contains(readFile(t, filepath.Join(r.Dir, "node_modules/runner/run.sh")), "grep") {
		t.Error("the user's package was emptied")
	}
}
