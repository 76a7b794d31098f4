package fakegithub

import (
	"slices"

	"github.com/google/go-github/v93/github"
)

// ReplyInThread replies to the inline comment threadID as author, and returns the reply's id.
func (p *Pull) ReplyInThread(threadID int64, author, body string) int64 {
	defer p.repo.server.lock()()
	return p.addThreadReply(threadID, author, body).ID
}

// ThreadReplies returns the replies to inline comments, oldest first.
func (p *Pull) ThreadReplies() []InlineComment {
	defer p.repo.server.lock()()
	return copyValues(p.threadReplies)
}

// RequestedReviewers returns the login or team slug of each review request, oldest first.
func (p *Pull) RequestedReviewers() []string {
	defer p.repo.server.lock()()
	return slices.Clone(p.requestedReviewers)
}

// addThreadReply also submits an empty review, as GitHub does.
func (p *Pull) addThreadReply(threadID int64, author, body string) *InlineComment {
	first := p.inlineComments[slices.IndexFunc(p.inlineComments, func(i *InlineComment) bool { return i.ID == threadID })]
	review := p.addReview(Review{Author: author, State: Commented})
	reply := &InlineComment{
		ID: p.repo.server.nextID(), ReviewID: review.ID, ThreadID: threadID, Author: author, Body: body,
		Path: first.Path, Side: first.Side, Line: first.Line, Commit: first.Commit, CreatedAt: review.SubmittedAt,
	}
	p.threadReplies = append(p.threadReplies, reply)
	event := Event{Name: "pull_request_review_comment", Action: "created", Sender: author, Number: p.Number}
	p.repo.emitEvent(event, jsonObject{"comment": p.renderInline(reply), "pull_request": p.renderREST()})
	return reply
}

func (c *requestContext) newThreadNode(p *Pull, first *InlineComment) node {
	replies := filterSlice(p.threadReplies, func(reply *InlineComment) bool { return reply.ThreadID == first.ID })
	return node{"comments": newListResolver(append([]*InlineComment{first}, replies...), c.newInlineCommentNode)}
}

func (c *requestContext) newInlineCommentNode(i *InlineComment) node {
	return node{
		"fullDatabaseId": formatBigInt(i.ID), "body": i.Body, "path": i.Path, "createdAt": i.CreatedAt,
		"author": c.newActorNode(i.Author), "authorAssociation": authorAssociation, "editor": nil, "lastEditedAt": nil,
		"reactionGroups": c.newReactionGroupsResolver(i.Reactions),
	}
}

func init() {
	const pulls = "/repos/{owner}/{repo}/pulls"
	routes = append(routes,
		route{"POST " + pulls + "/{pull_number}/comments/{comment_id}/replies", "pull_requests=write", createThreadReply},
		route{"POST " + pulls + "/comments/{comment_id}/reactions", "pull_requests=write", createThreadReaction},
		route{"POST " + pulls + "/{pull_number}/requested_reviewers", "pull_requests=write", requestReviewers},
	)
}

func createThreadReply(c *requestContext) response {
	var input struct{ Body string }
	c.decodeBody(&input)
	return newCreatedResponse(c.pull.renderInline(c.pull.addThreadReply(c.getIntParam("comment_id"), c.principal.login, input.Body)))
}

func createThreadReaction(c *requestContext) response {
	var input struct{ Content string }
	c.decodeBody(&input)
	for _, p := range c.repo.listPulls() {
		for _, reply := range p.threadReplies {
			if reply.ID == c.getIntParam("comment_id") {
				reply.Reactions = slices.Compact(append(reply.Reactions, Reaction{c.principal.login, input.Content}))
				return newCreatedResponse(github.Reaction{ID: new(c.nextID()), Content: &input.Content})
			}
		}
	}
	return newNotFoundResponse()
}

func requestReviewers(c *requestContext) response {
	var input github.ReviewersRequest
	c.decodeBody(&input)
	if slices.Contains(input.Reviewers, c.pull.author) {
		return newValidationResponse("Review cannot be requested from pull request author.")
	}
	if len(input.TeamReviewers) > 0 && c.principal.login == ActionsLogin {
		return newValidationResponse("Could not resolve to a node with the global id")
	}
	c.pull.requestedReviewers = slices.Concat(c.pull.requestedReviewers, input.Reviewers, input.TeamReviewers)
	return newCreatedResponse(c.pull.renderREST())
}
