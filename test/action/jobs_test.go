package action_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
)

// evaluateRunName returns the relay's run-name for event. act ignores that key, so a stub job
// prints it.
func (r *actRunner) evaluateRunName(event fakegithub.Event) string {
	r.t.Helper()
	var relay struct {
		RunName string `yaml:"run-name"`
	}
	if err := yaml.Unmarshal([]byte(readFile(r.t, r.clone.Dir, ".github/workflows/loopward-relay.yml")), &relay); err != nil {
		r.t.Fatal(err)
	}
	const stubPath = ".github/workflows/stub.yml"
	stub := fmt.Sprintf("on: %s\njobs:\n  stub:\n    runs-on: ubuntu-latest\n    steps:\n      - run: %q\n", event.Name, "echo name="+relay.RunName)
	r.clone.WriteFiles(testutil.Files{stubPath: stub})
	defer r.clone.WriteFiles(testutil.Files{stubPath: testutil.Deleted})
	log := r.runAct(event, nil)
	if strings.Contains(log, "[loopward relay/") {
		r.t.Errorf("the relay started a job:\n%s", log)
	}
	return regexp.MustCompile(`\| name=(.*)`).FindStringSubmatch(log)[1]
}

// runRelayWorkflows simulates GitHub's handling of the latest event: the relay's run, and then
// the workflow that it triggers. It returns the number of jobs that started.
func (r *actRunner) runRelayWorkflows(start func(fakegithub.WorkflowOptions) *fakegithub.WorkflowRun) int {
	r.t.Helper()
	event := r.gh.LastEvent()
	options := fakegithub.WorkflowOptions{Path: ".github/workflows/loopward-relay.yml", Name: "loopward relay", Event: event.Name, Title: r.evaluateRunName(event)}
	start(options).Complete("skipped")
	return strings.Count(r.runAct(r.gh.LastEvent(), r.getRequestedScopes()), "Job succeeded")
}

func TestActNineEventsStartSixJobs(t *testing.T) {
	if !enterNetworkNamespace(t) {
		return
	}
	r := newInitializedRunner(t)
	var pull *fakegithub.Pull
	for _, c := range []struct {
		name          string
		perform       func()
		jobCount      int
		expectedState string
	}{
		{"open", func() { pull = r.repo.OpenPull(fakegithub.PullOptions{Files: conflictFiles}) }, 1, "failure"},
		{"label", func() { pull.AddLabel("triager", "bug") }, 1, "failure"},
		{"edit", func() { pull.EditBody("Adds a file.") }, 1, "failure"},
		{"first comment-only review", func() { pull.AddReview("writer", "COMMENTED") }, 0, "failure"},
		{"second comment-only review", func() { pull.AddReview("maintainer", "COMMENTED") }, 0, "failure"},
		{"first push", func() { pull.Push(cleanFiles) }, 1, "success"},
		{"second push", func() { pull.Push(gatedFiles) }, 1, "pending"},
		{"approval", func() { pull.AddReview("maintainer", fakegithub.Approved) }, 1, "success"},
		{"merge", func() { pull.Merge("squash") }, 0, "success"},
	} {
		c.perform()
		if actual := r.runRelayWorkflows(pull.StartRun); actual != c.jobCount {
			t.Errorf("%s started %d jobs, expected %d", c.name, actual, c.jobCount)
		}
		if actual := pull.Status("loopward").State; actual != c.expectedState {
			t.Errorf("after %s the status is %q, expected %q", c.name, actual, c.expectedState)
		}
	}
}

func TestActRelaysCommandsAndLabelledMerges(t *testing.T) {
	if !enterNetworkNamespace(t) {
		return
	}
	r := newInitializedRunner(t)
	pull := r.repo.OpenPull(fakegithub.PullOptions{Files: gatedFiles})
	pull.SubmitReview(fakegithub.Review{Author: "writer", State: "COMMENTED", Commit: pull.Head(), Body: "Thanks.\n\n/loopward status"})
	if r.runRelayWorkflows(pull.StartRun) != 1 || len(pull.Labels()) != 1 {
		t.Errorf("after a review with a command, the labels are %v", pull.Labels())
	}
	pull.Merge("squash")
	if r.runRelayWorkflows(pull.StartRun) != 1 || len(pull.Labels()) != 0 {
		t.Errorf("after the merge, the labels are %v", pull.Labels())
	}

	held := r.repo.OpenPull(fakegithub.PullOptions{Author: "Copilot", Files: cleanFiles})
	held.AddComment("writer", "Thanks.")
	r.runAct(r.gh.LastEvent(), r.getRequestedScopes())
	assertStatusState(t, held, "success")
}
