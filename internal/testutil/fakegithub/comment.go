package fakegithub

import (
	"fmt"
	"net/http"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/google/go-github/v93/github"
)

// maxBodyLength is the limit on a comment or review body, in characters.
const maxBodyLength = 65536

// Comment is a comment in the conversation of an issue or a pull request.
type Comment struct {
	ID           int64
	Author, Body string
	// Editor is the login of the last editor, or "" if it was never edited.
	Editor              string
	CreatedAt, EditedAt time.Time
	Reactions           []Reaction

	issue *Issue
	appID int64
}

// Reaction is an emoji on a comment. Content is its REST name, as in "+1".
type Reaction struct {
	User, Content string
}

// AddComment adds a comment by author, and returns its id.
func (i *Issue) AddComment(author, body string) int64 {
	defer i.repo.server.lock()()
	return i.addComment(author, body, 0).ID
}

// EditComment replaces a comment's body as editor. Any user with write access can do that.
func (i *Issue) EditComment(id int64, editor, body string) {
	defer i.repo.server.lock()()
	i.repo.comments[id].editBody(editor, body)
}

// DeleteComment deletes a comment as actor. Any user with write access can do that.
func (i *Issue) DeleteComment(id int64, actor string) {
	defer i.repo.server.lock()()
	i.repo.comments[id].deleteFromIssue(actor)
}

// Comments returns the conversation, oldest first.
func (i *Issue) Comments() []Comment {
	defer i.repo.server.lock()()
	return copyValues(i.comments)
}

// ListCommentsByAuthor returns the comments by author, oldest first.
func (i *Issue) ListCommentsByAuthor(author string) []Comment {
	return filterSlice(i.Comments(), func(c Comment) bool { return c.Author == author })
}

// URL returns the comment's HTML URL.
func (c Comment) URL() string { return fmt.Sprint(c.issue.URL(), "#issuecomment-", c.ID) }

func (i *Issue) addComment(author, body string, appID int64) *Comment {
	c := &Comment{ID: i.repo.server.nextID(), Author: author, Body: body, issue: i, appID: appID}
	c.CreatedAt = i.appendTimelineItem(timelineItem{kind: "IssueComment"})
	i.comments = append(i.comments, c)
	i.repo.comments[c.ID] = c
	c.emitEvent("created", author, jsonObject{})
	return c
}

func (c *Comment) editBody(editor, body string) {
	if body == c.Body {
		return
	}
	changes := jsonObject{"body": jsonObject{"from": c.Body}}
	c.Body = body
	c.Editor = editor
	c.EditedAt = c.issue.repo.server.nextTimestamp()
	c.issue.updatedAt = c.EditedAt
	c.emitEvent("edited", editor, jsonObject{"changes": changes})
}

func (c *Comment) deleteFromIssue(actor string) {
	i := c.issue
	i.comments = filterSlice(i.comments, func(other *Comment) bool { return other != c })
	delete(i.repo.comments, c.ID)
	i.appendTimelineItem(timelineItem{kind: "CommentDeletedEvent", actor: actor, author: c.Author})
	c.emitEvent("deleted", actor, jsonObject{})
}

func (c *Comment) emitEvent(action, sender string, extraFields jsonObject) {
	extraFields["issue"] = c.issue.renderREST()
	extraFields["comment"] = c.renderREST()
	c.issue.repo.emitEvent(Event{Name: "issue_comment", Action: action, Sender: sender, Number: c.issue.Number}, extraFields)
}

func (c *Comment) getUpdateTime() time.Time {
	if c.EditedAt.IsZero() {
		return c.CreatedAt
	}
	return c.EditedAt
}

type restComment struct {
	github.IssueComment
	App *github.App `json:"performed_via_github_app"`
}

func (c *Comment) renderREST() restComment {
	s := c.issue.repo.server
	return restComment{App: s.renderApp(c.appID),
		ID: &c.ID, NodeID: formatNodeID("IssueComment", c.ID), Body: new(c.Body), User: s.renderUser(c.Author), HTMLURL: new(c.URL()),
		CreatedAt: toTimestamp(c.CreatedAt), UpdatedAt: toTimestamp(c.getUpdateTime()), AuthorAssociation: new(authorAssociation),
		Reactions: &github.Reactions{TotalCount: new(len(c.Reactions))}}
}

// authorAssociation is the same for every author, because it does not imply a permission.
const authorAssociation = "CONTRIBUTOR"

func init() {
	const issues = "/repos/{owner}/{repo}/issues"
	routes = append(routes,
		route{"GET " + issues + "/{issue_number}/comments", "issues=read", func(c *requestContext) response {
			return newOKResponse(paginate(c, c.issue.comments, (*Comment).renderREST))
		}},
		route{"POST " + issues + "/{issue_number}/comments", "issues=write", writeComment},
		route{"GET " + issues + "/comments/{comment_id}", "issues=read", func(c *requestContext) response { return newOKResponse(c.comment.renderREST()) }},
		route{"PATCH " + issues + "/comments/{comment_id}", "issues=write", writeComment},
		route{"DELETE " + issues + "/comments/{comment_id}", "issues=write", deleteComment},
		route{"POST " + issues + "/comments/{comment_id}/reactions", "issues=write", createReaction},
	)
}

func isBodyTooLong(body string) bool { return utf8.RuneCountInString(body) > maxBodyLength }

func newBodyTooLongResponse() response {
	return newValidationResponse("Body is too long (maximum is 65536 characters)")
}

func writeComment(c *requestContext) response {
	var input struct{ Body string }
	c.decodeBody(&input)
	switch {
	case isBodyTooLong(input.Body):
		return newBodyTooLongResponse()
	case input.Body == "":
		return newValidationResponse("Body cannot be blank")
	case c.comment == nil:
		return newCreatedResponse(c.issue.addComment(c.principal.login, input.Body, c.principal.appID).renderREST())
	}
	c.comment.editBody(c.principal.login, input.Body)
	return newOKResponse(c.comment.renderREST())
}

func deleteComment(c *requestContext) response {
	c.comment.deleteFromIssue(c.principal.login)
	return response{http.StatusNoContent, nil}
}

func createReaction(c *requestContext) response {
	var input struct{ Content string }
	c.decodeBody(&input)
	reaction := Reaction{c.principal.login, input.Content}
	out := github.Reaction{ID: new(c.nextID()), User: c.renderUser(reaction.User), Content: &reaction.Content}
	if slices.Contains(c.comment.Reactions, reaction) {
		return newOKResponse(out)
	}
	c.comment.Reactions = append(c.comment.Reactions, reaction)
	return newCreatedResponse(out)
}
