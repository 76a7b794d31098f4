package review_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/expect"
	"github.com/org/loopward/judge"
)

// The change removes a helper's assertion, which is detectable only through an unmodified test file.
func TestGitFailureDuringTestComparisonIsIncomplete(t *testing.T) {
	t.Parallel()
	for cause, injectFault := range map[string]func(*testing.T, *testutil.Repo, *exec.Cmd){
		"listing the files": func(t *testing.T, _ *testutil.Repo, review *exec.Cmd) {
			review.Env = append(review.Env, testutil.InjectGitFault(t, "ls-tree", "exit 1"))
		},
		"test_price.py": func(t *testing.T, r *testutil.Repo, _ *exec.Cmd) {
			blob := r.RunGit("rev-parse", "HEAD:tests/test_price.py")
			if err := os.Remove(filepath.Join(r.Dir, ".git/objects", blob[:2], blob[2:])); err != nil {
				t.Fatal(err)
			}
		},
	} {
		t.Run(cause, func(t *testing.T) {
			r := testutil.NewBranch(t, testutil.Files{
				"tests/test_price.py": "from tests.support import same\n\ndef test_price():\n    same(price(1), 2)\n",
				"tests/support.py":    "def same(a, b):\n    assert a == b\n",
			}, testutil.Files{"tests/support.py": "def same(a, b):\n    pass\n"})
			expect.Review(t, r, judge.NeedsHuman, "--head", "HEAD")

			review := testutil.NewCommand(t, r.Dir, "review", "--format", "json", "--head", "HEAD")
			injectFault(t, r, review)
			if gaps := expect.Verdict(t, testutil.Run(t, review), judge.Incomplete).Gaps; len(gaps) != 1 || !strings.Contains(gaps[0].Reason, cause) {
				t.Errorf("got %+v", gaps)
			}
		})
	}
}

func TestGitFailureIsNotANegativeResult(t *testing.T) {
	t.Parallel()
	r := testutil.NewBranch(t, testutil.Files{".gitattributes": "* filter=marker\n"}, testutil.Files{"a.txt": "a\n"})
	patch := writeTempFile(t, r.RunGitRaw("diff", "main"))
	// git merge-base runs only if main is not an ancestor of the branch.
	r.RunGit("branch", "--force", "main", r.RunGit("commit-tree", "main^{tree}", "-p", "main", "-m", "Advance main"))
	markerFile := filepath.Join(t.TempDir(), "marker")
	r.RunGit("config", "filter.marker.clean", "touch "+markerFile)
	r.WriteFiles(testutil.Files{"a.txt": "modified\n"})

	// Only the first cat-file process fails, so a caller that ignores the error can continue.
	killOnce := `mkdir "$HOME/killed" 2>/dev/null && ` + testutil.KillGit
	for name, c := range map[string]struct {
		substring, fault string
		args             []string
	}{
		"merge-base killed":       {"merge-base", testutil.KillGit, []string{"review"}},
		"merge-base fatal":        {"merge-base", "exit 128", []string{"review"}},
		"merge-base read error":   {"merge-base", "echo 'error: Could not read 1234' >&2; exit 1", []string{"review"}},
		"filter list":             {"--get-regexp", testutil.KillGit, []string{"review"}},
		"branch name":             {"--symbolic-full-name", testutil.KillGit, []string{"review"}},
		"default branch":          {"cat-file", killOnce, []string{"review"}},
		"default branch of patch": {"cat-file", killOnce, []string{"review", patch}},
		"repository of patch":     {"--git-common-dir", testutil.KillGit, []string{"review", patch}},
		"partial rev-parse":       {"--git-common-dir", `"$git" "$@" | head -n 2; ` + testutil.KillGit, []string{"review"}},
		"backtest default branch": {"cat-file", killOnce, []string{"backtest"}},
		"backtest shallow check":  {"--is-shallow-repository", testutil.KillGit, []string{"backtest"}},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := testutil.NewCommand(t, r.Dir, c.args...)
			cmd.Env = append(cmd.Env, testutil.InjectGitFault(t, c.substring, c.fault))
			if out := testutil.Run(t, cmd); out.ExitCode != judge.ExitUsage || !strings.Contains(out.Stderr, "git failed") {
				t.Errorf("got %+v, expected a git failure", out)
			}
		})
	}
	if _, err := os.Stat(markerFile); err == nil {
		t.Error("the clean filter was executed")
	}
}

func TestUnrelatedHistoriesAreReported(t *testing.T) {
	t.Parallel()
	r := testutil.NewRepo(t, testutil.Files{"a.txt": "a\n"})
	r.RunGit("switch", "-q", "--orphan", "unrelated")
	r.Commit(testutil.Files{"b.txt": "b\n"})
	if out := r.RunLoopward("review"); out.ExitCode != judge.ExitUsage || !strings.Contains(out.Stderr, "share no history") {
		t.Errorf("got %+v", out)
	}
}

func TestPatchReviewDoesNotRequireGit(t *testing.T) {
	t.Parallel()
	r := testutil.NewBranch(t, nil, testutil.Files{"a.txt": "a\n"})
	cmd := testutil.NewCommand(t, t.TempDir(), "review", "--format", "json", writeTempFile(t, r.RunGitRaw("diff", "main")))
	cmd.Env = append(cmd.Env, "PATH="+t.TempDir())
	expect.Verdict(t, testutil.Run(t, cmd), judge.Pass)
}
