package github

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	rest "github.com/google/go-github/v93/github"
)

// maxListPages limits pagination of a commit's workflow runs and of a run's artifacts.
const maxListPages = 5

// ListWorkflowRuns returns the workflow runs of a commit, newest first.
func (c *Client) ListWorkflowRuns(ctx context.Context, repo Repo, sha string) ([]WorkflowRun, error) {
	var runs []WorkflowRun
	for page := 1; page <= maxListPages; page++ {
		var response struct {
			Total int           `json:"total_count"`
			Runs  []WorkflowRun `json:"workflow_runs"`
		}
		if err := c.getJSON(ctx, fmt.Sprintf("repos/%s/actions/runs?head_sha=%s&per_page=100&page=%d", repo, sha, page), &response); err != nil {
			return nil, WrapError(err, "listing the workflow runs", "actions: read")
		}
		for _, run := range response.Runs {
			// A required or reusable workflow's path ends in its ref.
			run.Path, _, _ = strings.Cut(run.Path, "@")
			runs = append(runs, run)
		}
		if len(runs) >= response.Total {
			return runs, nil
		}
	}
	return nil, fmt.Errorf("commit %s has more than %d workflow runs: push a new commit", sha, 100*maxListPages)
}

// WorkflowRun is one run of a workflow.
type WorkflowRun struct {
	ID      int64
	Attempt int `json:"run_attempt"`
	// Path is the workflow's file, such as ".github/workflows/ci.yml".
	Path, Status, Conclusion string
}

// ListArtifacts returns a workflow run's artifacts.
func (c *Client) ListArtifacts(ctx context.Context, repo Repo, runID int64) ([]*rest.Artifact, error) {
	var artifacts []*rest.Artifact
	opts := &rest.ListOptions{PerPage: 100}
	for range maxListPages {
		page, resp, err := c.api.Actions.ListWorkflowRunArtifacts(ctx, repo.Owner, repo.Name, runID, opts)
		if err != nil {
			return nil, WrapError(err, "listing a workflow run's artifacts", "actions: read")
		}
		artifacts = append(artifacts, page.Artifacts...)
		opts.Page = resp.NextPage
		if opts.Page == 0 {
			return artifacts, nil
		}
	}
	return nil, fmt.Errorf("workflow run %d has more than %d artifacts: upload the reports from a separate workflow", runID, 100*maxListPages)
}

// DownloadArtifact returns the content of artifact, usually a zip archive, truncated to limit bytes.
func (c *Client) DownloadArtifact(ctx context.Context, repo Repo, artifact *rest.Artifact, limit int64) ([]byte, error) {
	operation := "downloading the artifact " + artifact.GetName()
	req, err := c.api.NewRequest(ctx, http.MethodGet, fmt.Sprintf("repos/%s/actions/artifacts/%d/zip", repo, artifact.GetID()), nil)
	if err != nil {
		return nil, err
	}
	resp, err := c.api.BareDo(req)
	if err != nil {
		return nil, WrapError(err, operation, "actions: read")
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, limit))
	return data, WrapError(err, operation, "")
}
