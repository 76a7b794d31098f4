package fakegithub

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v93/github"
)

// Issue is an issue, or the issue fields of a pull request.
type Issue struct {
	Number int

	repo                           *Repo
	pull                           *Pull
	id                             int64
	author, title, body            string
	createdAt, updatedAt, closedAt time.Time
	labels                         []string
	comments                       []*Comment
	timeline                       []timelineItem
}

// A timelineItem is an entry of an issue's timeline. Only some fields apply to each kind.
type timelineItem struct {
	id                  int64
	kind, actor         string // kind is the name in GraphQL, as in "LabeledEvent"
	createdAt           time.Time
	label               string
	author              string // of a deleted comment
	beforeSHA, afterSHA string // commits
}

// CreateIssue opens a plain issue.
func (r *Repo) CreateIssue(author, title, body string) *Issue {
	defer r.server.lock()()
	return r.newIssue(author, title, body)
}

func (r *Repo) newIssue(author, title, body string) *Issue {
	now := r.server.nextTimestamp()
	i := &Issue{Number: len(r.issues) + 1, repo: r, id: r.server.nextID(), author: author, title: title, body: body, createdAt: now, updatedAt: now}
	r.issues = append(r.issues, i)
	return i
}

func (r *Repo) findIssue(number int) *Issue {
	if number < 1 || number > len(r.issues) {
		return nil
	}
	return r.issues[number-1]
}

// appendTimelineItem appends item to the timeline, and returns its timestamp.
func (i *Issue) appendTimelineItem(item timelineItem) time.Time {
	i.updatedAt = i.repo.server.nextTimestamp()
	item.id = i.repo.server.nextID()
	item.createdAt = i.updatedAt
	i.timeline = append(i.timeline, item)
	return item.createdAt
}

func (i *Issue) isOpen() bool { return i.closedAt.IsZero() }

func (i *Issue) getState() string {
	if i.isOpen() {
		return "open"
	}
	return "closed"
}

// URL returns the HTML URL of the issue or pull request.
func (i *Issue) URL() string {
	if i.pull != nil {
		return fmt.Sprint(i.repo.htmlURL(), "/pull/", i.Number)
	}
	return fmt.Sprint(i.repo.htmlURL(), "/issues/", i.Number)
}

// AddLabel adds the label name as actor, unless it is already present.
func (i *Issue) AddLabel(actor, name string) {
	defer i.repo.server.lock()()
	i.addLabel(actor, name)
}

// RemoveLabel removes the label name as actor, if it is present.
func (i *Issue) RemoveLabel(actor, name string) {
	defer i.repo.server.lock()()
	i.removeLabel(actor, name)
}

// Labels returns the labels' names.
func (i *Issue) Labels() []string {
	defer i.repo.server.lock()()
	return slices.Clone(i.labels)
}

func (i *Issue) findLabel(name string) int {
	return slices.IndexFunc(i.labels, func(other string) bool { return strings.EqualFold(name, other) })
}

func (i *Issue) addLabel(actor, name string) {
	if i.findLabel(name) < 0 {
		i.labels = append(i.labels, name)
		i.appendTimelineItem(timelineItem{kind: "LabeledEvent", actor: actor, label: name})
		i.pull.emitEvent("labeled", actor, jsonObject{"label": renderLabel(name)})
	}
}

func (i *Issue) removeLabel(actor, name string) bool {
	index := i.findLabel(name)
	if index >= 0 {
		name = i.labels[index]
		i.labels = slices.Delete(i.labels, index, index+1)
		i.appendTimelineItem(timelineItem{kind: "UnlabeledEvent", actor: actor, label: name})
		i.pull.emitEvent("unlabeled", actor, jsonObject{"label": renderLabel(name)})
	}
	return index >= 0
}

func renderLabel(name string) *github.Label { return &github.Label{Name: name, Color: "ededed"} }

func (i *Issue) renderREST() *github.Issue {
	out := &github.Issue{
		ID: &i.id, Number: &i.Number, State: new(i.getState()), Title: new(i.title), Body: new(i.body), User: i.repo.server.renderUser(i.author),
		Labels: mapSlice(i.labels, renderLabel), Comments: new(len(i.comments)), HTMLURL: new(i.URL()),
		CreatedAt: toTimestamp(i.createdAt), UpdatedAt: toTimestamp(i.updatedAt), ClosedAt: toTimestamp(i.closedAt),
	}
	if i.pull != nil {
		out.PullRequestLinks = &github.PullRequestLinks{URL: new(i.pull.apiURL()), HTMLURL: new(i.URL())}
	}
	return out
}

func init() {
	const issue = "/repos/{owner}/{repo}/issues/{issue_number}"
	routes = append(routes,
		route{"POST " + issue + "/labels", "issues=write", addLabels},
		route{"DELETE " + issue + "/labels/{name...}", "issues=write", removeLabel},
	)
}

func addLabels(c *requestContext) response {
	var input struct{ Labels []string }
	c.decodeBody(&input)
	for _, name := range input.Labels {
		c.issue.addLabel(c.principal.login, name)
	}
	return newOKResponse(mapSlice(c.issue.labels, renderLabel))
}

func removeLabel(c *requestContext) response {
	if !c.issue.removeLabel(c.principal.login, c.params["name"]) {
		return newErrorResponse(http.StatusNotFound, "Label does not exist")
	}
	return newOKResponse(mapSlice(c.issue.labels, renderLabel))
}
