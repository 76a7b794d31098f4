package reconciler

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/gate/command"
	"github.com/org/loopward/internal/github"
)

// Target identifies what to reconcile. Events can be lost or reordered, so an event only
// identifies a target and the run fetches its current state.
type Target struct {
	// Repo is zero if the payload has no repository, as for a schedule event.
	Repo github.Repo `json:"repo"`
	// Number is the pull request number.
	Number int `json:"number,omitempty"`
	// Head is the pushed commit if Number is set, and the merge group's commit if Queue is
	// set. Otherwise Resolve finds the open pull requests with this head.
	Head string `json:"head,omitempty"`
	// Queue is the branch whose merge queue contains Head.
	Queue string `json:"queue,omitempty"`
	// Sweep selects the pull requests that may have a stale status or label. Resolve finds them.
	Sweep bool `json:"sweep,omitempty"`
	// Passive is true for an event that any user can trigger, such as a comment or a review.
	// Its run retries a failed model review only on an authorised command.
	Passive bool `json:"passive,omitempty"`
	// Republish publishes the status even if it is unchanged. Its time then shows later sweeps that
	// the pull request's activity has been processed.
	Republish bool `json:"republish,omitempty"`
	// Press is the button press. The caller sets its ID and time, stores it, and passes it in
	// Bot.ButtonPresses on later runs.
	Press *ButtonPress `json:"press,omitempty"`
}

// DispatchInput is the workflow_dispatch input for a pull request number. If it is empty,
// the run is a sweep.
const DispatchInput = "pull-request"

const queuePrefix = "gh-readonly-queue/"

// heldAuthors are the authors whose pull requests start no workflow until a writer approves the
// run. A user's comment does start one, so any comment on such a pull request is relevant.
var heldAuthors = []string{github.CopilotLogin, github.ActionsLogin}

type account struct{ Login, Type string }

func (a account) isBot() bool { return a.Type == "Bot" }

// eventPayload is the union of the event fields that identify a target.
type eventPayload struct {
	Action     string
	Sender     account
	Repository struct {
		ID       int64
		FullName string `json:"full_name"`
	}
	PullRequest struct {
		Number int
		Head   struct{ SHA string }
	} `json:"pull_request"`
	Label  struct{ Name string }
	Review struct{ State, Body string }
	Issue  struct {
		Number      int
		User        account
		PullRequest *struct{} `json:"pull_request"`
	}
	Comment struct {
		Body string
		User account
	}
	Changes     struct{ Body struct{ From string } }
	WorkflowRun struct {
		Event          string
		HeadSHA        string             `json:"head_sha"`
		HeadBranch     string             `json:"head_branch"`
		HeadRepository struct{ ID int64 } `json:"head_repository"`
		PullRequests   []struct {
			Number int
			Base   struct{ Repo struct{ ID int64 } }
		} `json:"pull_requests"`
	} `json:"workflow_run"`
	MergeGroup struct {
		HeadSHA string `json:"head_sha"`
		BaseRef string `json:"base_ref"`
	} `json:"merge_group"`
	CheckRun struct {
		Name       string
		HeadSHA    string `json:"head_sha"`
		ExternalID string `json:"external_id"`
	} `json:"check_run"`
	RequestedAction struct{ Identifier string } `json:"requested_action"`
	Inputs          map[string]json.RawMessage
}

// ParseTargets returns the targets of the webhook event with payload data. It sends no request,
// and returns nil for an event that cannot change a verdict.
func ParseTargets(event string, data []byte) ([]Target, error) {
	var p eventPayload
	if err := json.Unmarshal(data, &p); err != nil {
		return nil, fmt.Errorf("invalid payload for event %s: %w", event, err)
	}
	targets, err := p.extractTargets(event)
	if slices.ContainsFunc(targets, func(t Target) bool { return t.Number <= 0 && t.Head == "" && !t.Sweep }) {
		return nil, fmt.Errorf("invalid payload for event %s: missing pull request number or commit SHA", event)
	}
	if err != nil || len(targets) == 0 || p.Repository.FullName == "" {
		return targets, err
	}
	repo, err := github.ParseRepo(p.Repository.FullName)
	if err != nil {
		return nil, err
	}
	for i := range targets {
		targets[i].Repo = repo
	}
	return targets, nil
}

func (p *eventPayload) extractTargets(event string) ([]Target, error) {
	switch event {
	case "pull_request", "pull_request_target":
		return p.extractPullRequestTargets(), nil
	case "pull_request_review":
		affectsApproval := p.Action == "dismissed" || (p.Action == "submitted" && !strings.EqualFold(p.Review.State, "commented"))
		hasCommand := len(command.Parse(p.Review.Body)) > 0 || len(command.Parse(p.Changes.Body.From)) > 0
		return includeTargetIf(affectsApproval || hasCommand, Target{Number: p.PullRequest.Number, Passive: true}), nil
	case "pull_request_review_comment":
		hasCommand := !p.Comment.User.isBot() && (len(command.Parse(p.Comment.Body)) > 0 || len(command.Parse(p.Changes.Body.From)) > 0)
		return includeTargetIf(hasCommand, Target{Number: p.PullRequest.Number, Passive: true}), nil
	case "issue_comment":
		isRelevant := p.isRelevantComment() || (slices.Contains(heldAuthors, p.Issue.User.Login) && !p.Sender.isBot())
		return includeTargetIf(p.Issue.PullRequest != nil && isRelevant, Target{Number: p.Issue.Number, Passive: true}), nil
	case "workflow_run":
		return p.extractWorkflowRunTargets(), nil
	case "merge_group":
		group := Target{Head: p.MergeGroup.HeadSHA, Queue: strings.TrimPrefix(p.MergeGroup.BaseRef, "refs/heads/")}
		return includeTargetIf(p.Action == "checks_requested", group), nil
	case "check_run":
		return p.extractButtonTargets(), nil
	case "workflow_dispatch":
		return p.extractDispatchTargets()
	case "schedule":
		return []Target{{Sweep: true}}, nil
	}
	return nil, nil
}

func includeTargetIf(ok bool, t Target) []Target {
	if !ok {
		return nil
	}
	return []Target{t}
}

func (p *eventPayload) extractPullRequestTargets() []Target {
	t := Target{Number: p.PullRequest.Number}
	isRelevant := slices.Contains([]string{"opened", "reopened", "closed", "edited", "ready_for_review", "converted_to_draft", "stacked"}, p.Action)
	switch p.Action {
	case "synchronize":
		t.Head = p.PullRequest.Head.SHA
		isRelevant = true
	case "labeled", "unlabeled":
		// An App also receives events for its own label changes.
		isRelevant = !p.Sender.isBot() || p.Label.Name != gate.QueueLabel
	}
	return includeTargetIf(isRelevant, t)
}

// isRelevantComment reports whether the comment contains a command, before or after an edit,
// or is a sticky comment that a user modified.
func (p *eventPayload) isRelevantComment() bool {
	body := p.Comment.Body
	previousBody := p.Changes.Body.From
	if strings.HasPrefix(strings.ToLower(body), command.Prefix) {
		// A workflow's condition can test only this prefix, so this run may have replaced a queued
		// run and must reconcile instead of it.
		return true
	}
	if p.Comment.User.isBot() {
		isModifiedByUser := p.Action == "deleted" || (p.Action == "edited" && !p.Sender.isBot())
		return isModifiedByUser && (github.HasStickyMarker(body) || github.HasStickyMarker(previousBody))
	}
	return len(command.Parse(body)) > 0 || len(command.Parse(previousBody)) > 0 || (p.Action != "created" && github.HasStickyMarker(body))
}

// extractWorkflowRunTargets handles the relay workflow for forks and the completion of workflows that
// upload reports.
func (p *eventPayload) extractWorkflowRunTargets() []Target {
	run := p.WorkflowRun
	if p.Action != "completed" || run.HeadSHA == "" {
		return nil
	}
	if run.Event == "merge_group" {
		queueRef, queued := strings.CutPrefix(run.HeadBranch, queuePrefix)
		end := strings.LastIndex(queueRef, "/pr-")
		return includeTargetIf(queued && end > 0, Target{Head: run.HeadSHA, Queue: queueRef[:max(0, end)]})
	}
	isPullEvent := strings.HasPrefix(run.Event, "pull_request")
	passive := strings.HasPrefix(run.Event, "pull_request_review")
	var targets []Target
	for _, pull := range run.PullRequests {
		// The list can also contain pull requests from this branch into a fork.
		if pull.Base.Repo.ID == p.Repository.ID && run.HeadRepository.ID == p.Repository.ID && (isPullEvent || run.Event == "push") {
			targets = append(targets, Target{Number: pull.Number, Passive: passive})
		}
	}
	if len(targets) == 0 && isPullEvent {
		return []Target{{Head: run.HeadSHA, Passive: passive}}
	}
	return targets
}

func (p *eventPayload) extractButtonTargets() []Target {
	button := p.RequestedAction.Identifier
	if p.Action == "rerequested" {
		button = retryButton
	}
	number, ok := parseCheckRunPullNumber(p.CheckRun.ExternalID)
	ok = ok && p.CheckRun.Name == github.CheckName && slices.Contains([]string{approveButton, loopButton, acceptButton, retryButton}, button)
	return includeTargetIf(ok, Target{Number: number, Passive: true, Press: &ButtonPress{Button: button, Login: p.Sender.Login, IsBot: p.Sender.isBot(), Head: p.CheckRun.HeadSHA}})
}

func (p *eventPayload) extractDispatchTargets() ([]Target, error) {
	input := strings.Trim(string(p.Inputs[DispatchInput]), `"# `)
	if input == "" || input == "null" {
		return []Target{{Sweep: true}}, nil
	}
	number, err := strconv.Atoi(input)
	if err != nil || number < 1 {
		return nil, fmt.Errorf("invalid input %s %q: expected a pull request number, or an empty value to sweep the open pull requests", DispatchInput, input)
	}
	return []Target{{Number: number}}, nil
}
