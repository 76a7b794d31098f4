package github

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	rest "github.com/google/go-github/v93/github"
)

// ThreadReply is a reply in a review thread that loopward started.
type ThreadReply struct {
	Comment
	// ThreadID is the id of the thread's first comment.
	ThreadID int64
}

// reviewThread is a node of the reviewThreads connection.
type reviewThread struct{ Comments connection[Comment] }

// prependOwnThreads adds the threads that loopward started to the start of pull's lists.
// A thread is skipped if another user edited its first comment, which names the finding.
func (c *Client) prependOwnThreads(pull *Pull, threads []reviewThread) {
	var firstComments []Comment
	var replies []ThreadReply
	for _, thread := range threads {
		comments := c.markOwnComments(thread.Comments.Nodes)
		if len(comments) == 0 || !comments[0].IsOwn || c.isEditedByOther(comments[0]) {
			continue
		}
		firstComments = append(firstComments, comments[0])
		for _, reply := range comments[1:] {
			replies = append(replies, ThreadReply{Comment: reply, ThreadID: comments[0].ID})
		}
	}
	pull.InlineComments = append(firstComments, pull.InlineComments...)
	pull.ThreadReplies = append(replies, pull.ThreadReplies...)
}

// AddThreadReply replies in the review thread whose first comment is threadID.
func (c *Client) AddThreadReply(ctx context.Context, pull *Pull, threadID int64, body string) error {
	return WrapError(createWithRetries(ctx, func() error {
		path := fmt.Sprintf("repos/%s/pulls/%d/comments/%d/replies", pull.Repo, pull.Number, threadID)
		request, err := c.api.NewRequest(ctx, http.MethodPost, path, rest.UpdatePullRequestCommentRequest{Body: body})
		if err == nil {
			_, err = c.api.Do(request, nil)
		}
		return err
	}, func() (bool, error) {
		current, err := c.RefreshPull(ctx, pull)
		return err == nil && slices.ContainsFunc(current.ThreadReplies, func(reply ThreadReply) bool {
			return reply.IsOwn && strings.TrimSpace(reply.Body) == strings.TrimSpace(body)
		}), err
	}), "replying in a review thread", pullsWritePermission)
}

// AddThreadReaction adds a reaction to a comment in a review thread, if it still exists.
func (c *Client) AddThreadReaction(ctx context.Context, repo Repo, commentID int64, reaction string) error {
	_, _, err := c.api.Reactions.CreatePullRequestCommentReaction(ctx, repo.Owner, repo.Name, commentID, reaction)
	if IsNotFound(err) {
		return nil
	}
	return WrapError(err, "reacting to a command", pullsWritePermission)
}

// RequestReview requests a review from a login, or from a team given as "org/slug".
// It is not an error if GitHub cannot ask that reviewer, as with a team that the token cannot see.
func (c *Client) RequestReview(ctx context.Context, pull *Pull, reviewer string) error {
	request := rest.ReviewersRequest{Reviewers: []string{reviewer}}
	if _, slug, isTeam := strings.Cut(reviewer, "/"); isTeam {
		request = rest.ReviewersRequest{TeamReviewers: []string{slug}}
	}
	err := createWithRetries(ctx, func() error {
		_, _, err := c.api.PullRequests.RequestReviewers(ctx, pull.Repo.Owner, pull.Repo.Name, pull.Number, request)
		return err
	}, func() (bool, error) { return false, nil }) // a repeated request has no further effect
	if hasStatusCode(err, http.StatusUnprocessableEntity) {
		return nil
	}
	return WrapError(err, "requesting a review from "+reviewer, pullsWritePermission)
}
