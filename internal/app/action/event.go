package action

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/github/reconciler"
	"github.com/org/loopward/internal/text"
)

// supportedEvents are the events that can identify a pull request.
var supportedEvents = []string{
	"pull_request", "pull_request_target", "pull_request_review", "pull_request_review_comment",
	"issue_comment", "workflow_run", "merge_group", "workflow_dispatch", "schedule",
}

// event is the event that triggered the job.
type event struct {
	targets []reconciler.Target
	// head is the commit that the job's earlier steps used, or "" if the event has none.
	head string
}

func readEvent(name string) (event, error) {
	if !slices.Contains(supportedEvents, name) {
		// A successful job would be mistaken for a passed review.
		return event{}, fmt.Errorf("unsupported event %s has no pull request: run this step on pull_request, or skip it with \"if: github.event_name != '%[1]s'\"", name)
	}
	data, err := os.ReadFile(os.Getenv("GITHUB_EVENT_PATH"))
	if err != nil {
		return event{}, fmt.Errorf("cannot read the event at GITHUB_EVENT_PATH: %w", err)
	}
	data = text.Decode(data)
	targets, err := reconciler.ParseTargets(name, data)
	for i := 0; i < len(targets) && err == nil; i++ {
		if targets[i].Repo == (github.Repo{}) {
			targets[i].Repo, err = github.ParseRepo(os.Getenv("GITHUB_REPOSITORY"))
		}
	}
	var heads struct {
		Pull struct{ Head struct{ SHA string } } `json:"pull_request"`
		Run  struct {
			Head string `json:"head_sha"`
		} `json:"workflow_run"`
	}
	err = cmp.Or(err, json.Unmarshal(data, &heads))
	return event{targets, cmp.Or(heads.Pull.Head.SHA, heads.Run.Head)}, err
}
