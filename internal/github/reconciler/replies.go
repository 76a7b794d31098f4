package reconciler

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/text"
)

const (
	replyMarker = "<!-- loopward:reply "
	// maxReplies keeps a run below GitHub's limit of 80 new items per minute. Further commands
	// still take effect, and get their replies in the next run.
	maxReplies = 15
)

func isReply(c github.Comment) bool { return c.IsOwn && strings.HasPrefix(c.Body, replyMarker) }

func formatReplyMarker(source gate.CommentSource, commentID int64) string {
	return fmt.Sprintf("%s%s%d -->\n", replyMarker, source, commentID)
}

// replyToCommands posts replies and reactions. The reaction marks a command as processed,
// so it is added last. The marker in each reply prevents duplicates.
func replyToCommands(ctx context.Context, client *github.Client, pull *github.Pull, replies []gate.Reply) (errs []error) {
	for _, reply := range replies[:min(len(replies), maxReplies)] {
		if err := postReply(ctx, client, pull, reply); err != nil {
			return append(errs, err)
		}
		reaction := "confused"
		if reply.Accepted {
			reaction = "+1"
		}
		isButtonPress := reply.CommentID < 0
		switch {
		case reply.Source == gate.SourceThread:
			errs = append(errs, client.AddThreadReaction(ctx, pull.Repo, reply.CommentID, reaction))
		case reply.Source == gate.SourceConversation && !isButtonPress:
			errs = append(errs, client.AddReaction(ctx, pull.Repo, reply.CommentID, reaction))
		}
	}
	return errs
}

// postReply posts reply's text where its command was given, unless it is empty or already posted.
func postReply(ctx context.Context, client *github.Client, pull *github.Pull, reply gate.Reply) error {
	markdown := reply.Markdown
	if reply.Source == gate.SourceReviewBody {
		// The REST API cannot react to a review, so the reply marks it as processed.
		markdown = cmp.Or(markdown, fmt.Sprintf("The command in [this review](%s#pullrequestreview-%d) was accepted.", pull.URL, reply.CommentID))
	}
	marker := formatReplyMarker(reply.Source, reply.CommentID)
	body := text.Truncate(marker+markdown, github.MaxBodyBytes)
	if markdown == "" || hasOwnComment(pull.Comments, marker) {
		return nil
	}
	if reply.Source != gate.SourceThread {
		_, err := client.AddComment(ctx, pull, body)
		return err
	}
	i := slices.IndexFunc(pull.ThreadReplies, func(r github.ThreadReply) bool { return r.ID == reply.CommentID })
	isPosted := slices.ContainsFunc(pull.ThreadReplies, func(r github.ThreadReply) bool { return r.IsOwn && strings.HasPrefix(r.Body, marker) })
	if i < 0 || isPosted {
		return nil
	}
	return client.AddThreadReply(ctx, pull, pull.ThreadReplies[i].ThreadID, body)
}
