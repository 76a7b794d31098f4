package fakegithub

import (
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"
)

// Assign assigns the user assignee to the pull request, as actor.
func (p *Pull) Assign(actor, assignee string) {
	defer p.repo.server.lock()()
	p.appendTimelineItem(timelineItem{kind: "AssignedEvent", actor: actor, author: assignee})
}

// recordPush adds an update of the head branch to the repository's activity.
func (p *Pull) recordPush(actor, activityType, before string) {
	p.pushes = append(p.pushes, &github.RepositoryActivity{
		Before: before, After: p.head, Ref: "refs/heads/" + p.branch, ActivityType: activityType,
		Timestamp: toTimestamp(p.repo.server.now), Actor: &github.RepositoryActor{Login: &actor},
	})
}

// listCommitAuthors returns the login of the author, then those in the Co-authored-by trailers.
func listCommitAuthors(commit logEntry) []string {
	logins := []string{commit.author}
	for line := range strings.Lines(commit.message) {
		if coAuthor, found := strings.CutPrefix(line, "Co-authored-by: "); found {
			logins = append(logins, strings.Fields(coAuthor)[0])
		}
	}
	return logins
}

func init() {
	routes = append(routes, route{"GET /repos/{owner}/{repo}/activity", "contents=read", listActivity})
}

// listActivity returns the pushes to one pull request's branch, newest first, on one page.
func listActivity(c *requestContext) response {
	activity := []*github.RepositoryActivity{}
	for _, p := range c.repo.listPulls() {
		if !p.fork && c.query.Get("ref") == "refs/heads/"+p.branch {
			activity = append(activity, p.pushes...)
		}
	}
	slices.Reverse(activity)
	return newOKResponse(activity)
}
