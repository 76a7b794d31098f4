package github

import (
	"context"
	"fmt"
	"slices"
)

// historyPage is the response to queries/history.graphql.
type historyPage struct {
	Commits connection[struct{ Commit commitStatuses }]
	Pushes  connection[struct {
		BeforeCommit struct{ History connection[commitStatuses] }
	}]
	Deletions connection[struct{ Actor, DeletedCommentAuthor User }]
}

// findLostState searches for evidence of a ledger that no status on the head links to. It returns
// the reason for its loss, or only fallbackID if no ledger existed.
func (c *Client) findLostState(ctx context.Context, pull *Pull, fallbackID int64) (StickyComment, error) {
	var response struct{ PullRequest historyPage }
	if err := c.runQuery(ctx, "History", pull.Repo.addQueryVariables(queryVariables{"number": pull.Number}), &response); err != nil {
		return StickyComment{}, WrapError(err, fmt.Sprintf("reading the earlier heads of #%d", pull.Number), "pull-requests: read")
	}
	page := response.PullRequest
	linkedID, err := c.findEarlierLinkedComment(ctx, pull, page)
	switch {
	case err != nil:
		return StickyComment{}, err
	case linkedID != 0:
		return c.describeLostState(pull, linkedID, fallbackID), nil
	case len(page.Pushes.Nodes) > 0 || pull.CommitCount > len(page.Commits.Nodes):
		// With enough commits, the status is outside the queried range. The timeline still records
		// the tampering, but not which comment it affected.
		return StickyComment{ID: fallbackID, LostReason: c.detectCommentTampering(pull, page)}, nil
	}
	return StickyComment{ID: fallbackID}, nil
}

// findEarlierLinkedComment returns the id of the comment that a status on a previous head links to,
// or 0.
func (c *Client) findEarlierLinkedComment(ctx context.Context, pull *Pull, page historyPage) (int64, error) {
	var commits []commitStatuses
	for _, push := range page.Pushes.Nodes {
		commits = append(commits, push.BeforeCommit.History.Nodes...)
	}
	for _, node := range page.Commits.Nodes {
		commits = append(commits, node.Commit)
	}
	// GraphQL returns only the newest status of each context, which may belong to another pull
	// request with the same commit.
	var sharedSHAs []string
	for _, commit := range slices.Backward(commits) {
		statuses := c.filterTrustedStatuses(commit)
		if id := statuses.FilterByPull(pull.Number).findLinkingStatus().CommentID; id != 0 {
			return id, nil
		}
		if len(statuses) > 0 && commit.SHA != pull.Head && !slices.Contains(sharedSHAs, commit.SHA) {
			sharedSHAs = append(sharedSHAs, commit.SHA)
		}
	}
	for _, sha := range sharedSHAs[:min(len(sharedSHAs), maxCommitLookups)] {
		statuses, err := c.ListStatuses(ctx, pull.Repo, sha)
		if id := statuses.FilterByPull(pull.Number).findLinkingStatus().CommentID; err != nil || id != 0 {
			return id, err
		}
	}
	return 0, nil
}

// detectCommentTampering describes a deletion or edit of a loopward comment by another user, or returns
// "".
func (c *Client) detectCommentTampering(pull *Pull, page historyPage) string {
	for _, deletion := range page.Deletions.Nodes {
		if c.isPublisher(deletion.DeletedCommentAuthor.Login) && !c.isPublisher(deletion.Actor.Login) {
			return fmt.Sprintf("a comment by %s was deleted by %s", deletion.DeletedCommentAuthor.Login, deletion.Actor)
		}
	}
	for _, comment := range pull.Comments {
		if comment.IsOwn && c.isEditedByOther(comment) {
			return fmt.Sprintf("a comment by %s was edited by %s", comment.Author.Login, comment.Editor)
		}
	}
	if page.Deletions.PageInfo.HasPreviousPage {
		return "more comments were deleted than loopward reads"
	}
	return ""
}
