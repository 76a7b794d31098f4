package reconciler

import (
	"slices"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/gate/command"
	"github.com/org/loopward/internal/github"
)

// listCommandComments returns the comments, review bodies and thread replies that contain commands.
func listCommandComments(pull *github.Pull) []gate.Comment {
	var comments []gate.Comment
	for _, c := range pull.Comments {
		if !c.IsSticky() && !isReply(c) {
			comments = append(comments, newCommandComment(c, gate.SourceConversation, command.Parse(c.Body)))
		}
	}
	for _, review := range slices.Concat(pull.Reviews, pull.CommentReviews) {
		comments = append(comments, gate.Comment{
			ID: review.ID, Source: gate.SourceReviewBody, By: gate.User(review.Author), At: review.SubmittedAt,
			Edited: review.EditedAt != nil, Commands: command.Parse(review.Body),
		})
	}
	findingIDByThread := map[int64]string{}
	for _, inline := range parseInlineComments(pull) {
		findingIDByThread[inline.id] = inline.findingID
	}
	for _, reply := range pull.ThreadReplies {
		if !reply.IsOwn {
			comments = append(comments, newCommandComment(reply.Comment, gate.SourceThread, command.ParseReply(reply.Body, findingIDByThread[reply.ThreadID])))
		}
	}
	comments = slices.DeleteFunc(comments, func(c gate.Comment) bool { return len(c.Commands) == 0 })
	for i, c := range comments {
		if c.Source == gate.SourceReviewBody {
			comments[i].Answered = hasOwnComment(pull.Comments, formatReplyMarker(c.Source, c.ID))
		}
	}
	return comments
}

func newCommandComment(c github.Comment, source gate.CommentSource, commands []command.Command) gate.Comment {
	return gate.Comment{
		ID: c.ID, Source: source, By: gate.User(c.Author), At: c.CreatedAt, Edited: c.EditedAt != nil, Commands: commands, Answered: c.HasViewerReaction(),
	}
}
