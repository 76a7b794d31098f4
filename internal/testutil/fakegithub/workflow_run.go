package fakegithub

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v93/github"
)

// WorkflowRun is a workflow run.
type WorkflowRun struct {
	ID int64

	repo       *Repo
	workflow   WorkflowOptions
	head       *github.Repository
	sha        string
	branch     string
	conclusion string
	attempt    int
	createdAt  time.Time
	artifacts  []*Artifact
}

// WorkflowOptions describes a run to start.
type WorkflowOptions struct {
	// Path is ".github/workflows/ci.yml" unless set, and Name is its base name.
	Path, Name string
	// Event is "pull_request" unless set.
	Event string
	// Title is the value of run-name. It is Name unless set.
	Title string
}

// StartRun starts a workflow run for the pull request's head.
func (p *Pull) StartRun(w WorkflowOptions) *WorkflowRun {
	defer p.repo.server.lock()()
	return p.repo.startRun(w, p.renderHeadRepo(), p.branch, p.head)
}

// StartRun starts a workflow run at the tip of one of the repository's branches.
func (r *Repo) StartRun(branch string, w WorkflowOptions) *WorkflowRun {
	defer r.server.lock()()
	return r.startRun(w, r.renderREST(), strings.TrimPrefix(branch, "refs/heads/"), r.resolveRevision(branch))
}

func (r *Repo) startRun(w WorkflowOptions, head *github.Repository, branch, sha string) *WorkflowRun {
	w.Path = cmp.Or(w.Path, ".github/workflows/ci.yml")
	w.Event = cmp.Or(w.Event, "pull_request")
	w.Name = cmp.Or(w.Name, strings.TrimSuffix(path.Base(w.Path), path.Ext(w.Path)))
	run := &WorkflowRun{ID: r.server.nextID(), repo: r, workflow: w, head: head, sha: sha, branch: branch, attempt: 1, createdAt: r.server.nextTimestamp()}
	r.runs = append(r.runs, run)
	r.server.runs[run.ID] = run
	return run
}

// Complete ends the run with a conclusion such as "success" or "failure".
func (run *WorkflowRun) Complete(conclusion string) {
	defer run.repo.server.lock()()
	run.conclusion = conclusion
	run.repo.server.nextTimestamp()
	run.repo.emitEvent(Event{Name: "workflow_run", Action: "completed", Sender: "author"}, jsonObject{
		"workflow_run": run.renderREST(), "workflow": jsonObject{"name": run.workflow.Name, "path": run.workflow.Path},
	})
}

// Rerun starts the run's next attempt. Its artifacts stay.
func (run *WorkflowRun) Rerun() {
	defer run.repo.server.lock()()
	run.conclusion = ""
	run.attempt++
}

func (run *WorkflowRun) getStatus() string {
	if run.conclusion == "" {
		return "in_progress"
	}
	return "completed"
}

type restRun struct {
	github.WorkflowRun
	Path         string                `json:"path"`
	Conclusion   *string               `json:"conclusion"`
	PullRequests []*github.PullRequest `json:"pull_requests"`
}

func (run *WorkflowRun) renderREST() restRun {
	r := run.repo
	return restRun{Path: run.workflow.Path, Conclusion: nilIfEmpty(run.conclusion), PullRequests: r.renderPullsWithHead(run.sha),
		ID: &run.ID, Name: &run.workflow.Name, DisplayTitle: new(cmp.Or(run.workflow.Title, run.workflow.Name)), Event: &run.workflow.Event, Status: new(run.getStatus()), RunAttempt: new(run.attempt),
		WorkflowID: new(r.runs[slices.IndexFunc(r.runs, func(first *WorkflowRun) bool { return first.workflow.Path == run.workflow.Path })].ID),
		HeadSHA:    &run.sha, HeadBranch: &run.branch, HeadCommit: &github.HeadCommit{ID: &run.sha}, HeadRepository: run.head, Repository: r.renderREST(),
		CreatedAt: toTimestamp(run.createdAt), UpdatedAt: toTimestamp(run.createdAt), HTMLURL: new(fmt.Sprint(r.htmlURL(), "/actions/runs/", run.ID))}
}

func init() {
	routes = append(routes, route{"GET /repos/{owner}/{repo}/actions/runs", "actions=read", listRuns})
}

func listRuns(c *requestContext) response {
	runs := filterSlice(c.repo.runs, func(run *WorkflowRun) bool {
		return c.matchesFilter("head_sha", run.sha) && c.matchesFilter("event", run.workflow.Event) && c.matchesFilter("branch", run.branch) &&
			(c.matchesFilter("status", run.getStatus()) || c.matchesFilter("status", run.conclusion))
	})
	slices.Reverse(runs)
	return newOKResponse(map[string]any{"total_count": len(runs), "workflow_runs": paginate(c, runs, (*WorkflowRun).renderREST)})
}
