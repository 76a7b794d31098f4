package history_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/internal/app/verify"
	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/github/reconciler"
	"github.com/org/loopward/internal/recordstore"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
)

const numberedLines = "1\n2\n3\n4\n5\n6\n7\n8\n"

// fixture is a fake GitHub repository with a reconciler, and a clone made before any merge.
type fixture struct {
	*testing.T
	*fakegithub.Repo
	gh         *fakegithub.Server
	clone      *testutil.Repo
	bot        *reconciler.Bot
	recordsDir string
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{T: t, gh: fakegithub.New(t), recordsDir: t.TempDir()}
	f.Repo = f.gh.CreateRepo("acme/widgets", testutil.Files{"list.txt": numberedLines})
	f.clone = f.Clone()
	f.clone.RunGit("tag", "v1")
	f.setPublisherToken(f.CreateWorkflowToken(fakegithub.DefaultScopes()))
	return f
}

func (f *fixture) setPublisherToken(token string) {
	client, err := github.New(github.Options{APIURL: f.gh.APIURL, ServerURL: f.gh.URL, Token: github.NewStaticTokenSource(token)})
	if err != nil {
		f.Fatal(err)
	}
	f.bot = &reconciler.Bot{Client: client, GitDir: f.TempDir(), StoreRecord: func(_ context.Context, r *audit.Record) (string, error) {
		_, err := recordstore.Save(f.recordsDir, r)
		return "", err
	}}
}

func (f *fixture) reconcilePull(pr *fakegithub.Pull) *fakegithub.Pull {
	f.Helper()
	if _, err := f.bot.Reconcile(f.Context(), reconciler.Target{Repo: github.Repo{Owner: "acme", Name: "widgets"}, Number: pr.Number}); err != nil {
		f.Fatal(err)
	}
	return pr
}

func (f *fixture) openAndReconcile(files testutil.Files) *fakegithub.Pull {
	f.Helper()
	return f.reconcilePull(f.OpenPull(fakegithub.PullOptions{Files: files}))
}

func (f *fixture) overrideVerdict(pr *fakegithub.Pull, reason string) *fakegithub.Pull {
	f.Helper()
	pr.AddComment("admin", fmt.Sprintf("/loopward override %s %s", pr.Head(), reason))
	return f.reconcilePull(pr)
}

func (f *fixture) runLoopward(expectedCode int, args ...string) testutil.CommandResult {
	f.Helper()
	return runLoopward(f.T, f.clone.Dir, append(f.gh.Env(), "GH_TOKEN="+f.gh.CreateUserToken("writer")), expectedCode, args...)
}

func (f *fixture) runVerify(expectedCode int, args ...string) testutil.CommandResult {
	f.Helper()
	return f.runLoopward(expectedCode, append([]string{"verify", "--since", "v1"}, args...)...)
}

func TestVerifySupportsAllMergeMethods(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	// Each edit is within the diff context of the next, so no merge has the reviewed change ID.
	var pulls []*fakegithub.Pull
	for _, line := range []string{"2", "4", "6"} {
		pr := f.OpenPull(fakegithub.PullOptions{Files: testutil.Files{"list.txt": strings.Replace(numberedLines, line, "edited", 1)}})
		pr.Push(testutil.Files{line + ".txt": "x\n"})
		pulls = append(pulls, f.reconcilePull(pr))
	}
	for i, method := range []string{"merge", "squash", "rebase"} {
		pulls[i].Merge(method)
	}
	f.overrideVerdict(f.openAndReconcile(testutil.Files{"a.txt": conflictMarkers}), "it is a fixture").Merge("squash")
	refs := f.clone.RunGit("for-each-ref") + f.clone.RunGit("count-objects", "-v")

	result := decodeJSON[verify.Result](t, f.runVerify(0, "--format", "json"))
	if len(result.Changes) != 4 || len(result.Changes[1].Commits) != 2 || result.Head != f.GetBranchTip("main") {
		t.Errorf("got %+v", result)
	}
	assertContains(t, f.runVerify(0).Stdout, "admin passed a change that was blocked: it is a fixture", "Verified: 4 changes", "1 by override")
	if currentRefs := f.clone.RunGit("for-each-ref") + f.clone.RunGit("count-objects", "-v"); currentRefs != refs {
		t.Errorf("the clone changed: %s", currentRefs)
	}
	assertContains(t, f.runVerify(0, "--head", "v1").Stdout, "0 changes")
}

func TestVerifyDetectsGateBypasses(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	newFile := func(name string) testutil.Files { return testutil.Files{name: "x\n"} }
	passing := f.openAndReconcile(newFile("good"))
	passing.Merge("squash")
	expectedProblems := map[string]string{}

	direct := f.CreateCommit(fakegithub.CommitOptions{Parent: "main", Files: newFile("direct"), Message: fmt.Sprintf("Change files (#%d)", passing.Number)})
	f.SetBranch("main", direct)
	expectedProblems[direct] = "no merged pull request"
	expectedProblems[f.openAndReconcile(testutil.Files{"blocked": conflictMarkers}).Merge("squash")] = "its status is failure"

	late := f.openAndReconcile(newFile("late"))
	late.Push(newFile("later"))
	expectedProblems[late.Merge("merge")] = "no status from loopward"

	forged := f.OpenPull(fakegithub.PullOptions{Files: newFile("forged")})
	link := strings.Replace(passing.Status("loopward").TargetURL, passing.URL(), forged.URL(), 1)
	f.SetStatus(forged.Head(), fakegithub.Status{Context: "loopward", State: "success", Creator: "writer", TargetURL: link})
	expectedProblems[forged.Merge("squash")] = "no status from loopward"

	f.SetBranch("scratch", "main")
	retargeted := f.reconcilePull(f.OpenPull(fakegithub.PullOptions{Base: "scratch", Files: newFile("moved")}))
	retargeted.Retarget("main")
	expectedProblems[retargeted.Merge("squash")] = "another base"

	result := decodeJSON[verify.Result](t, f.runVerify(1, "--format", "json"))
	for _, c := range result.Changes {
		if cause := expectedProblems[c.Commits[0]]; !strings.Contains(c.Problem, cause) || (cause == "") != (c.Problem == "") {
			t.Errorf("got %+v, expected the problem %q", c, cause)
		}
	}
	assertContains(t, f.runVerify(1).Stdout, "Not verified: 5 of 6 changes")
}

func TestVerifyDetectsExtraContentInMerge(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	pr := f.openAndReconcile(testutil.Files{"a.txt": "reviewed\n"})
	pr.MarkMerged(f.CreateCommit(fakegithub.CommitOptions{Parent: "main", Files: testutil.Files{"a.txt": "reviewed\n", "b.txt": "slipped in\n"}}))
	assertContains(t, f.runVerify(1).Stdout, "not what merging the reviewed head gives")
}

func TestVerifyDetectsReintroducedCommit(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	start := f.GetBranchTip("main")
	f.SetBranch("main", f.CreateCommit(fakegithub.CommitOptions{Parent: "main", Files: testutil.Files{"bad.txt": conflictMarkers}}))
	pr := f.openAndReconcile(testutil.Files{"a.txt": "reviewed\n"})
	f.SetBranch("main", start)
	pr.Merge("squash")
	assertContains(t, f.runVerify(1).Stdout, "more than was reviewed")
}

func TestVerifySupportsStackedPullRequests(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	lower := f.openAndReconcile(testutil.Files{"a.txt": "a\n"})
	upper := f.reconcilePull(f.OpenPull(fakegithub.PullOptions{Head: f.CreateCommit(fakegithub.CommitOptions{Parent: lower.Head(), Files: testutil.Files{"b.txt": "b\n"}})}))
	lower.Merge("merge")
	upper.Merge("merge")
	assertContains(t, f.runVerify(0).Stdout, "Verified: 2 changes")
}

func TestVerifyUsesSavedRecordsOnlyForExpiredStatuses(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.overrideVerdict(f.openAndReconcile(testutil.Files{"a.txt": conflictMarkers}), "a fixture").Merge("rebase")
	f.ExpireChecks()
	assertContains(t, f.runVerify(1).Stdout, "--audit")
	assertContains(t, f.runVerify(0, "--audit", f.recordsDir).Stdout, "by its saved record", "admin passed a change that was blocked: a fixture")

	// The newest record takes precedence, and a modified record is rejected.
	f.openAndReconcile(testutil.Files{"b.txt": conflictMarkers}).Merge("squash")
	records, _ := filepath.Glob(filepath.Join(f.recordsDir, "*", recordstore.RecordFileName))
	last := records[len(records)-1]
	data, _ := os.ReadFile(last)
	if err := os.WriteFile(last, []byte(strings.ReplaceAll(string(data), `"blocked"`, `"pass"`)), 0o644); err != nil {
		t.Fatal(err)
	}
	assertContains(t, f.runVerify(1, "--audit", f.recordsDir).Stdout, "its status is failure")
	f.ExpireChecks()
	assertContains(t, f.runVerify(1, "--audit", f.recordsDir).Stdout, "does not replay")
}

func TestVerifyTrustsOnlySpecifiedApp(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	app := f.gh.GetOrCreateApp("acme")
	f.setPublisherToken(app.CreateInstallationToken("acme"))
	f.openAndReconcile(testutil.Files{"a.txt": "x\n"}).Merge("squash")
	assertContains(t, f.runVerify(1).Stdout, "--app")
	f.runVerify(0, "--app", app.Login)

	f.setPublisherToken(f.CreateWorkflowToken(fakegithub.DefaultScopes()))
	f.openAndReconcile(testutil.Files{"b.txt": "x\n"}).Merge("squash")
	assertContains(t, f.runVerify(1, "--app", app.Login).Stdout, "1 of 2 changes")
}

func TestVerifyFailsOnInvalidInputAndAPIErrors(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.openAndReconcile(testutil.Files{"a.txt": "x\n"}).Merge("squash")
	assertContains(t, f.runLoopward(2, "verify").Stderr, "--since")
	assertContains(t, f.runLoopward(2, "verify", "--since", "v9").Stderr, "unknown revision")
	assertContains(t, f.runLoopward(2, "verify", "--since", f.clone.Commit(testutil.Files{"local.txt": "x\n"})).Stderr, "is not an ancestor")
	assertContains(t, f.runVerify(2, "--audit", t.TempDir()).Stderr, "no audit records in")
	assertContains(t, runLoopward(t, f.clone.Dir, f.gh.Env(), 2, "verify", "--since", "v1").Stderr, "GITHUB_TOKEN")
	for n := 1; n <= 2; n++ {
		stop := f.gh.FailNthRequest(n, fakegithub.Fault{Status: 403})
		f.runVerify(2)
		stop()
	}
}

func TestVerifyReportsGitFailure(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	// The second edit is within the diff context of the first, so verify recomputes the merge.
	first := f.openAndReconcile(testutil.Files{"list.txt": strings.Replace(numberedLines, "2", "edited", 1)})
	second := f.openAndReconcile(testutil.Files{"list.txt": strings.Replace(numberedLines, "4", "edited", 1)})
	first.Merge("squash")
	second.Merge("squash")
	for _, substring := range []string{"--is-ancestor", "merge-tree"} {
		faultyPath := testutil.InjectGitFault(t, substring, `"$git" "$@"; `+testutil.KillGit)
		env := append(f.gh.Env(), "GH_TOKEN="+f.gh.CreateUserToken("writer"), faultyPath)
		assertContains(t, runLoopward(t, f.clone.Dir, env, 2, "verify", "--since", "v1").Stderr, "git failed (signal: killed)")
	}
}
