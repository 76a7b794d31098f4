package evidence_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/github/reconciler"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
	"github.com/org/loopward/judge/reports"
	"github.com/org/loopward/judge/reports/evidence"
	"github.com/org/loopward/policy"
)

const ciPolicy = `
evidence:
  commands: [{name: tests, base-tests: true, run: 'grep -qxFf tests/total app.txt'}]
  reports: [{artifact: loopward-evidence, workflow: ci.yml}]
`

type ciFixture struct {
	*testing.T
	gh   *fakegithub.Server
	repo *fakegithub.Repo
	bot  *reconciler.Bot
}

func newCIFixture(t *testing.T) ciFixture {
	t.Helper()
	gh := fakegithub.New(t)
	repo := gh.CreateRepo("acme/widgets", testutil.Files{policy.Path: ciPolicy, "app.txt": "total=3\n", "tests/total": "total=3\n"})
	repo.MakePublic()
	client, err := github.New(github.Options{APIURL: gh.APIURL, ServerURL: gh.URL, Token: github.NewStaticTokenSource(repo.CreateWorkflowToken(fakegithub.DefaultScopes()))})
	if err != nil {
		t.Fatal(err)
	}
	return ciFixture{t, gh, repo, &reconciler.Bot{Client: client, GitDir: t.TempDir()}}
}

// runJob checks out commit with depth 1, as actions/checkout does, runs `loopward
// evidence` and returns the report.
func (c ciFixture) runJob(pr *fakegithub.Pull, event, commit string, expectedExitCode int) (report string, out testutil.CommandResult) {
	c.Helper()
	r := testutil.NewRepo(c, nil)
	r.RunGit("remote", "add", "origin", c.repo.CloneURL)
	r.RunGit("fetch", "-q", "--depth=1", "origin", commit)
	r.RunGit("checkout", "-q", "--detach", commit)
	r.WriteFiles(testutil.Files{"installed-by-the-job.txt": "x"})
	payload := fmt.Sprintf(`{"pull_request": {"head": {"sha": %q}, "base": {"sha": %q}}}`, pr.Head(), c.repo.GetBranchTip("main"))
	file := writeTempFile(c.T, "report.json", "")
	env := []string{"GITHUB_ACTIONS=true", "GITHUB_EVENT_NAME=" + event, "GITHUB_EVENT_PATH=" + writeTempFile(c.T, "event.json", payload)}
	out = runLoopward(c.T, r, env, expectedExitCode, "evidence", "--out", file)
	if expectedExitCode == 0 { // a review in the same job must accept the test merge and the job's untracked files
		if review := r.RunLoopward("review", "--base", c.repo.GetBranchTip("main"), "--gate", "auto", "--report", file); review.ExitCode != 0 {
			c.Errorf("in the same job: %s%s", review.Stdout, review.Stderr)
		}
	}
	return readFile(c.T, file), out
}

func (c ciFixture) assertStatus(pr *fakegithub.Pull, state, expectedText string) reconciler.Result {
	c.Helper()
	result, err := c.bot.Reconcile(c.Context(), reconciler.Target{Repo: github.Repo{Owner: "acme", Name: "widgets"}, Number: pr.Number})
	if status := pr.Status("loopward"); err != nil || status.State != state {
		c.Fatalf("got %s (%s), %v; expected %s", status.State, status.Description, err, state)
	}
	assertRecordContains(c.T, result.Record, expectedText)
	return result
}

func uploadReport(run *fakegithub.WorkflowRun, report string) {
	run.UploadArtifact(evidence.ArtifactName, testutil.Files{"loopward-evidence.json": report})
	run.Complete("success")
}

func TestBaseTestsGatePassesAfterApproval(t *testing.T) {
	t.Parallel()
	c := newCIFixture(t)
	pr := c.repo.OpenPull(fakegithub.PullOptions{Body: "All tests pass.", Files: testutil.Files{"app.txt": "total=4\n", "tests/total": "total=4\n"}})
	c.repo.Push("main", testutil.Files{"other.txt": "the base moves on\n"})
	workflow := pr.StartRun(fakegithub.WorkflowOptions{})
	c.assertStatus(pr, "pending", "has not completed yet")

	merge := pr.CreateTestMerge()
	report, _ := c.runJob(pr, "pull_request", merge, 0)
	uploadReport(workflow, report)
	summary := c.assertStatus(pr, "pending", "tests/base-tests-fail").Record.Reports[0]
	if summary.Provenance != reports.ProvenancePullRequestJob || summary.Commit != merge {
		t.Errorf("got %+v", summary)
	}

	workflow.ExpireArtifacts()
	pr.AddReview("maintainer", "APPROVED")
	c.assertStatus(pr, "success", "the reports agree")

	pr.Push(testutil.Files{"more.txt": "x\n"})
	uploadReport(pr.StartRun(fakegithub.WorkflowOptions{}), report)
	c.assertStatus(pr, "error", "is for commit")
}

func TestFailurePersistsUntilJobPasses(t *testing.T) {
	t.Parallel()
	c := newCIFixture(t)
	pr := c.repo.OpenPull(fakegithub.PullOptions{Files: testutil.Files{"app.txt": "total=4\n"}})
	report, _ := c.runJob(pr, "pull_request", pr.Head(), 1)
	uploadReport(pr.StartRun(fakegithub.WorkflowOptions{}), report)
	first := c.assertStatus(pr, "failure", "evidence/exit-code")

	pr.EditBody("All tests pass.")
	second := c.assertStatus(pr, "failure", "claim/tests-pass")
	id := first.Record.Findings[0].ID
	assertRecordContains(t, second.Record, id, "read earlier")

	pr.EditBody("")
	pr.AddComment("maintainer", "/loopward dismiss "+id+" the runner was out of disk")
	c.assertStatus(pr, "success", "dismissed")
	pr.Push(testutil.Files{"app.txt": "total=5\n"})
	report, _ = c.runJob(pr, "pull_request", pr.Head(), 1)
	uploadReport(pr.StartRun(fakegithub.WorkflowOptions{}), report)
	c.assertStatus(pr, "failure", "evidence/exit-code")

	pr.Push(testutil.Files{"app.txt": "total=3\nsum=4\n"})
	pr.StartRun(fakegithub.WorkflowOptions{}).Complete("success")
	c.assertStatus(pr, "error", "ended without uploading it")
	report, _ = c.runJob(pr, "pull_request", pr.CreateTestMerge(), 0)
	uploadReport(pr.StartRun(fakegithub.WorkflowOptions{}), report)
	c.assertStatus(pr, "success", "own job")
}

func TestEvidenceRejectsPrivilegedEventAndWrongCommit(t *testing.T) {
	t.Parallel()
	c := newCIFixture(t)
	pr := c.repo.OpenPull(fakegithub.PullOptions{Files: testutil.Files{"app.txt": "total=4\n"}})
	for expectedError, job := range map[string][2]string{
		"token and secrets":               {"pull_request_target", pr.Head()},
		"neither the pull request's head": {"pull_request", c.repo.GetBranchTip("main")},
	} {
		if report, out := c.runJob(pr, job[0], job[1], 2); report != "" || !strings.Contains(out.Stderr, expectedError) {
			t.Errorf("got %q and %q", report, out.Stderr)
		}
	}
}
