// Package scenarios tests loopward on pull requests, against the fake GitHub.
package scenarios

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/internal/testutil/scenario"
)

func TestMain(m *testing.M) {
	// GitHub's schema is a large live heap object, which each GC cycle would mark.
	debug.SetGCPercent(400)
	m.Run()
}

func TestScripts(t *testing.T) {
	t.Parallel()
	scenario.Run(t, func(t *testing.T, stage scenario.Fixture) scenario.Driver { return newActionDriver(t, stage) })
}

// actionDriver runs the binary as a job would, once for each event.
type actionDriver struct {
	t *testing.T
	scenario.Fixture
	scopes fakegithub.Scopes
	// env contains additional inputs.
	env []string
	// summaryPath is the path of the last job's step summary.
	summaryPath string
}

func newActionDriver(t *testing.T, stage scenario.Fixture) *actionDriver {
	return &actionDriver{t: t, Fixture: stage, scopes: fakegithub.DefaultScopes()}
}

// setUpAction marks the test as parallel, and installs the Action on a new fixture.
func setUpAction(t *testing.T) *actionDriver {
	t.Parallel()
	return newActionDriver(t, scenario.NewFixture(t))
}

func (a *actionDriver) Login() string { return fakegithub.ActionsLogin }

func (a *actionDriver) Deliver(e fakegithub.Event) {
	a.t.Helper()
	out := testutil.Run(a.t, a.buildCommand(e))
	hasFailed := strings.Contains(out.Stdout+out.Stderr, "::warning") || (out.ExitCode != 0 && out.ExitCode != 2)
	if hasFailed && !a.IsAPIDown.Load() {
		a.t.Errorf("the job for %s %s exited with code %d:\n%s%s", e.Name, e.Action, out.ExitCode, out.Stdout, out.Stderr)
	}
}

func (a *actionDriver) buildCommand(e fakegithub.Event) *exec.Cmd {
	dir := a.t.TempDir()
	a.summaryPath = filepath.Join(dir, "summary.md")
	payload := filepath.Join(dir, "event.json")
	if err := os.WriteFile(payload, e.Payload(), 0o600); err != nil {
		a.t.Fatal(err)
	}
	job := a.Repo.StartRun("main", fakegithub.WorkflowOptions{Path: ".github/workflows/loopward.yml", Event: "workflow_dispatch"})
	cmd := testutil.NewCommand(a.t, dir, "action")
	cmd.Env = slices.Concat(cmd.Env, a.GitHub.Env(), job.Env(), []string{
		"GITHUB_EVENT_NAME=" + e.Name, "GITHUB_EVENT_PATH=" + payload, "GITHUB_REPOSITORY=" + a.Repo.FullName,
		"GITHUB_WORKSPACE=" + dir, "GITHUB_STEP_SUMMARY=" + a.summaryPath, "INPUT_GITHUB-TOKEN=" + a.Repo.CreateWorkflowToken(a.scopes),
		"INPUT_MODEL=" + fakemodel.Spec, "INPUT_BASE-URL=" + a.Model.URL, "INPUT_API-KEY=" + fakemodel.Key,
	}, a.env)
	return cmd
}

// deliverLastEvent resets the request counts and delivers the latest event.
func (a *actionDriver) deliverLastEvent() {
	a.t.Helper()
	a.GitHub.ClearRequests()
	a.Model.Take()
	a.Deliver(a.GitHub.LastEvent())
}

func (a *actionDriver) openPull(files testutil.Files) *fakegithub.Pull {
	a.t.Helper()
	pull := a.Repo.OpenPull(fakegithub.PullOptions{Files: files})
	a.deliverLastEvent()
	return pull
}

func assertStatus(t *testing.T, pull *fakegithub.Pull, expected string) {
	t.Helper()
	if got := pull.Status(github.StatusContext); got.State != expected {
		t.Fatalf("status is %q (%s), expected %q", got.State, got.Description, expected)
	}
}

// getStickyBody returns the text of the one sticky comment.
func getStickyBody(t *testing.T, pull *fakegithub.Pull) string {
	t.Helper()
	comments := slices.DeleteFunc(pull.Comments(), func(c fakegithub.Comment) bool { return !github.HasStickyMarker(c.Body) })
	if len(comments) != 1 {
		t.Fatalf("got %d sticky comments, expected 1", len(comments))
	}
	return comments[0].Body
}
