package action_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
)

func TestActPublishesVerdictAndArtifact(t *testing.T) {
	if !enterNetworkNamespace(t) {
		return
	}
	r := newActRunner(newFixture(t, nil))
	out := t.TempDir()
	script, _ := filepath.Abs("testdata/download.mjs")
	// The minimal workflow from docs/action.md, plus a step that reads its outputs.
	workflow := regexp.MustCompile("(?s)```yaml\n(name: loopward\n.*?)```").FindStringSubmatch(readFile(t, testutil.FindModuleRoot(t), "docs/action.md"))[1]
	r.clone.WriteFiles(testutil.Files{".github/workflows/loopward.yml": strings.Replace(workflow, "- uses:", "- id: gate\n        uses:", 1) + `
      - run: |
          echo "outcome=${{ steps.gate.outputs.outcome }}"
          cp "$(dirname '${{ steps.gate.outputs.audit-path }}')"/* "$OUT"
          node "$DOWNLOAD" "$OUT/artifact.zip"
`})
	pull := r.repo.OpenPull(fakegithub.PullOptions{Files: conflictFiles})
	assertContains(t, r.runAct(r.gh.LastEvent(), r.getRequestedScopes(), "OUT="+out, "DOWNLOAD="+script), "| outcome=blocked")
	assertStatusState(t, pull, "failure")
	if len(pull.CheckRuns()) != 1 || len(pull.ListCommentsByAuthor(fakegithub.ActionsLogin)) != 1 {
		t.Errorf("%d check runs and %d comments", len(pull.CheckRuns()), len(pull.Comments()))
	}
	assertArchiveMatches(t, []byte(readFile(t, out, "artifact.zip")), out)
}

// gateJob is the job of the workflow that runs the Action.
type gateJob struct {
	If          string
	Permissions map[string]string
	Concurrency struct{ Group string }
}

func (r *actRunner) readGateJob() gateJob {
	var workflow struct{ Jobs struct{ Publish gateJob } }
	if err := yaml.Unmarshal([]byte(readFile(r.t, r.clone.Dir, ".github/workflows/loopward.yml")), &workflow); err != nil {
		r.t.Fatal(err)
	}
	return workflow.Jobs.Publish
}

// getRequestedScopes returns exactly the permissions that the workflow requests.
func (r *actRunner) getRequestedScopes() fakegithub.Scopes {
	scopes := fakegithub.Scopes{}
	for name, level := range r.readGateJob().Permissions {
		scopes[strings.ReplaceAll(name, "-", "_")] = level
	}
	return scopes
}

func newInitializedRunner(t *testing.T) *actRunner {
	r := newActRunner(newFixture(t, nil))
	if out := r.clone.RunLoopward("init"); out.ExitCode != 0 {
		t.Fatal(out.Stderr)
	}
	r.repo.SetBranch("main", r.repo.ImportCommit(r.clone, r.clone.Commit(nil)))
	return r
}

func TestActInstalledWorkflowsApproveFork(t *testing.T) {
	if !enterNetworkNamespace(t) {
		return
	}
	r := newInitializedRunner(t)
	pull := r.repo.OpenPull(fakegithub.PullOptions{Author: "stranger", Fork: true, Files: testutil.Files{"app.py": conflictFiles["app.py"], ".github/CODEOWNERS": "* @maintainer\n"}})
	r.runRelayWorkflows(pull.StartRun)
	assertStatusState(t, pull, "failure")

	head := pull.Push(cleanFiles)
	r.runRelayWorkflows(pull.StartRun)
	assertStatusState(t, pull, "pending")

	pull.AddComment("maintainer", "/loopward approve "+head[:12])
	r.runAct(r.gh.LastEvent(), r.getRequestedScopes())
	assertStatusState(t, pull, "success")

	group := pull.Enqueue()
	r.runRelayWorkflows(func(w fakegithub.WorkflowOptions) *fakegithub.WorkflowRun { return r.repo.StartRun(group.HeadRef, w) })
	if !group.IsMergeable() {
		t.Error("the merge group is not mergeable")
	}
}

func TestActReviewApprovesDependabotPull(t *testing.T) {
	if !enterNetworkNamespace(t) {
		return
	}
	r := newInitializedRunner(t)
	pull := r.repo.OpenPull(fakegithub.PullOptions{Author: fakegithub.DependabotLogin, Files: gatedFiles})
	r.runAct(r.repo.NewScheduleEvent(), r.getRequestedScopes())
	assertStatusState(t, pull, "pending")
	pull.AddReview("maintainer", fakegithub.Approved)
	r.runRelayWorkflows(pull.StartRun)
	assertStatusState(t, pull, "success")
}

// act ignores concurrency, so a stub job prints its concurrency group.
func TestActConcurrencyGroupPerEvent(t *testing.T) {
	if !enterNetworkNamespace(t) {
		return
	}
	r := newInitializedRunner(t)
	job := r.readGateJob()
	r.clone.WriteFiles(testutil.Files{".github/workflows/loopward.yml": fmt.Sprintf(`on: [workflow_run, issue_comment, schedule, workflow_dispatch]
jobs:
  publish:
    if: %q
    runs-on: ubuntu-latest
    steps:
      - run: %q
`, job.If, "echo group="+job.Concurrency.Group+";")})
	r.repo.CreateIssue("stranger", "Question", "")
	pull := r.repo.OpenPull(fakegithub.PullOptions{Files: cleanFiles})
	fork := r.repo.OpenPull(fakegithub.PullOptions{Files: gatedFiles, Fork: true})
	assertConcurrencyGroup := func(description string, event fakegithub.Event, expected string) {
		t.Helper()
		got := ""
		if match := regexp.MustCompile(`\| group=loopward-(\S+)`).FindStringSubmatch(r.runAct(event, nil, "GITHUB_RUN_ID=777")); match != nil {
			got = match[1]
		}
		if got != expected {
			t.Errorf("%s joins the group %q, expected %q", description, got, expected)
		}
	}
	const noJob = ""
	const ownGroup = "777"
	for _, c := range []struct{ author, body, want string }{
		{"writer", "Looks good", noJob},
		{"gate[bot]", "Comment /loopward approve", noJob},
		{"writer", "Thanks.\n\n/loopward approve", ownGroup},
		{"writer", "/Loopward approve", "2"},
	} {
		pull.AddComment(c.author, c.body)
		assertConcurrencyGroup(c.body, r.gh.LastEvent(), c.want)
	}
	pull.EditComment(pull.AddComment("writer", "/loopward approve"), "writer", "No.")
	assertConcurrencyGroup("a withdrawn command", r.gh.LastEvent(), ownGroup)
	pull.StartRun(fakegithub.WorkflowOptions{}).Complete("success")
	assertConcurrencyGroup("a branch's relay", r.gh.LastEvent(), "2")
	fork.StartRun(fakegithub.WorkflowOptions{}).Complete("success")
	assertConcurrencyGroup("a fork's relay", r.gh.LastEvent(), fork.Head())
	r.repo.StartRun("main", fakegithub.WorkflowOptions{Event: "push"}).Complete("success")
	assertConcurrencyGroup("a run on main", r.gh.LastEvent(), noJob)
	assertConcurrencyGroup("a dispatch", r.repo.DispatchWorkflow("admin", map[string]string{"pull-request": "3"}), "3")
}
