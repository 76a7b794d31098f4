package github

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	rest "github.com/google/go-github/v93/github"
)

// CheckName is the name of the check run that contains the audit report.
const CheckName = "loopward audit"

const pullsWritePermission = "pull-requests: write"

// AddComment comments on a pull request and returns the comment's id.
func (c *Client) AddComment(ctx context.Context, pull *Pull, body string) (int64, error) {
	var id int64
	err := createWithRetries(ctx, func() error {
		created, _, err := c.api.Issues.CreateComment(ctx, pull.Repo.Owner, pull.Repo.Name, pull.Number, rest.IssueCommentRequest{Body: body})
		id = created.GetID()
		return err
	}, func() (bool, error) {
		current, err := c.RefreshPull(ctx, pull)
		if err == nil {
			id = findOwnComment(current.Comments, body)
		}
		return id != 0, err
	})
	return id, WrapError(err, "commenting", pullsWritePermission)
}

// findOwnComment returns the id of loopward's comment with this body, or 0.
func findOwnComment(comments []Comment, body string) int64 {
	for _, comment := range comments {
		if comment.IsOwn && strings.TrimSpace(comment.Body) == strings.TrimSpace(body) {
			return comment.ID
		}
	}
	return 0
}

// EditComment replaces a comment's text.
func (c *Client) EditComment(ctx context.Context, repo Repo, id int64, body string) error {
	_, _, err := c.api.Issues.UpdateComment(ctx, repo.Owner, repo.Name, id, rest.IssueCommentRequest{Body: body})
	return WrapError(err, "updating the comment", pullsWritePermission)
}

// DeleteComment deletes comment id. A missing comment is not an error.
func (c *Client) DeleteComment(ctx context.Context, repo Repo, id int64) error {
	_, err := c.api.Issues.DeleteComment(ctx, repo.Owner, repo.Name, id)
	if IsNotFound(err) {
		return nil
	}
	return WrapError(err, "deleting a duplicate comment", pullsWritePermission)
}

// AddReaction adds a reaction, such as "+1", to a comment that still exists.
func (c *Client) AddReaction(ctx context.Context, repo Repo, comment int64, reaction string) error {
	_, _, err := c.api.Reactions.CreateIssueCommentReaction(ctx, repo.Owner, repo.Name, comment, reaction)
	if IsNotFound(err) {
		return nil
	}
	return WrapError(err, "reacting to a command", pullsWritePermission)
}

// AddLabel adds a label, which GitHub creates if the repository lacks it.
func (c *Client) AddLabel(ctx context.Context, pull *Pull, label string) error {
	_, _, err := c.api.Issues.AddLabelsToIssue(ctx, pull.Repo.Owner, pull.Repo.Name, pull.Number, []string{label})
	if hasErrorMessage(err, "permission to create labels") {
		return fmt.Errorf("adding the label %s, which the repository lacks: %w, or create the label once", label, &PermissionError{Permission: "issues: write"})
	}
	return WrapError(err, "adding the label "+label, pullsWritePermission)
}

// RemoveLabel removes label. A missing label is not an error.
func (c *Client) RemoveLabel(ctx context.Context, pull *Pull, label string) error {
	_, err := c.api.Issues.RemoveLabelForIssue(ctx, pull.Repo.Owner, pull.Repo.Name, pull.Number, url.PathEscape(label))
	if IsNotFound(err) {
		return nil
	}
	return WrapError(err, "removing the label "+label, pullsWritePermission)
}

// AddReview posts comments, which must not be empty, as one COMMENT review of pull.Head.
func (c *Client) AddReview(ctx context.Context, pull *Pull, body string, comments []*rest.DraftReviewComment) error {
	return WrapError(createWithRetries(ctx, func() error {
		_, _, err := c.api.PullRequests.CreateReview(ctx, pull.Repo.Owner, pull.Repo.Name, pull.Number, &rest.PullRequestReviewRequest{
			CommitID: &pull.Head, Event: new("COMMENT"), Body: &body, Comments: comments,
		})
		return err
	}, func() (bool, error) {
		current, err := c.RefreshPull(ctx, pull)
		return err == nil && findOwnComment(current.InlineComments, comments[0].GetBody()) != 0, err
	}), "posting the inline comments", pullsWritePermission)
}

// EditInlineComment replaces an inline comment's text.
func (c *Client) EditInlineComment(ctx context.Context, repo Repo, id int64, body string) error {
	_, _, err := c.api.PullRequests.UpdateComment(ctx, repo.Owner, repo.Name, id, rest.UpdatePullRequestCommentRequest{Body: body})
	return WrapError(err, "updating an inline comment", pullsWritePermission)
}

// AddCheckRun creates a completed check run, which must have an external id. A new run
// replaces the displayed one, whereas an update would append annotations.
func (c *Client) AddCheckRun(ctx context.Context, pull *Pull, run rest.CreateCheckRunOptions) error {
	run.Name = CheckName
	run.HeadSHA = pull.Head
	run.Status = new("completed")
	return WrapError(createWithRetries(ctx, func() error {
		_, _, err := c.api.Checks.CreateCheckRun(ctx, pull.Repo.Owner, pull.Repo.Name, run)
		return err
	}, func() (bool, error) {
		current, err := c.RefreshPull(ctx, pull)
		return err == nil && slices.ContainsFunc(current.CheckRuns, func(created CheckRun) bool {
			return created.ExternalID == run.GetExternalID() && !slices.Contains(pull.CheckRuns, created)
		}), err
	}), "publishing the check run", "checks: write")
}
