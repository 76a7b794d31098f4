package fakegithub

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"
)

func init() {
	const repo = "/repos/{owner}/{repo}"
	routes = append(routes,
		// loopward creates no pull requests: doctor calls this only to test the permission.
		route{"POST " + repo + "/pulls", "pull_requests=write", func(*requestContext) response { return newValidationResponse("No commits between the branches") }},
		route{"GET " + repo + "/pulls", "pull_requests=read", listPulls},
		route{"GET " + repo + "/pulls/{pull_number}", "pull_requests=read", getPull},
		route{"GET " + repo + "/commits/{commit_sha}/pulls", "pull_requests=read", listPullsOfCommit},
	)
}

func (p *Pull) apiURL() string {
	return fmt.Sprint(p.repo.server.APIURL, "/repos/", p.repo.FullName, "/pulls/", p.Number)
}

// renderHeadRepo renders the repository that the branch is in. A fork is not served:
// its commits are reached through the base repository, as loopward must.
func (p *Pull) renderHeadRepo() *github.Repository {
	repo := p.repo.renderREST()
	if p.fork {
		name := p.author + "/" + p.repo.Name
		repo.Owner = p.repo.server.renderUser(p.author)
		repo.FullName = &name
		repo.Fork = new(true)
		repo.ID = new(p.repo.ID + repo.Owner.GetID())
		repo.HTMLURL = new(p.repo.server.URL + "/" + name)
		repo.CloneURL = new(p.repo.server.URL + "/" + name + ".git")
	}
	return repo
}

func (p *Pull) renderREST() *github.PullRequest {
	s := p.repo.server
	return &github.PullRequest{
		ID: &p.id, NodeID: formatNodeID("PullRequest", p.id), Number: &p.Number, State: new(p.getState()), Draft: new(p.draft),
		Title: new(p.title), Body: new(p.body), User: s.renderUser(p.author), AuthorAssociation: new(authorAssociation), Labels: mapSlice(p.labels, renderLabel),
		URL: new(p.apiURL()), HTMLURL: new(p.URL()), CreatedAt: toTimestamp(p.createdAt), UpdatedAt: toTimestamp(p.updatedAt), ClosedAt: toTimestamp(p.closedAt),
		Merged: new(p.mergeCommit != ""), MergedAt: toTimestamp(p.mergedAt), MergeCommitSHA: nilIfEmpty(p.mergeCommit),
		Stack: p.renderStack(),
		Base:  &github.PullRequestBranch{Label: new(p.repo.Owner + ":" + p.base), Ref: new(p.base), SHA: new(p.baseSHA), Repo: p.repo.renderREST(), User: s.renderUser(p.repo.Owner)},
		Head:  &github.PullRequestBranch{Label: new(p.getHeadOwner() + ":" + p.branch), Ref: &p.branch, SHA: new(p.head), Repo: p.renderHeadRepo(), User: s.renderUser(p.getHeadOwner())},
	}
}

func (r *Repo) listPulls() []*Pull {
	return mapSlice(filterSlice(r.issues, func(i *Issue) bool { return i.pull != nil }), func(i *Issue) *Pull { return i.pull })
}

func sortPulls(pulls []*Pull, byUpdate, descending bool) {
	if byUpdate {
		slices.SortStableFunc(pulls, func(a, b *Pull) int { return a.updatedAt.Compare(b.updatedAt) })
	}
	if descending {
		slices.Reverse(pulls)
	}
}

func listPulls(c *requestContext) response {
	pulls := filterSlice(c.repo.listPulls(), func(p *Pull) bool { return c.matchesFilter("state", p.getState()) })
	sortPulls(pulls, c.query.Get("sort") == "updated", c.query.Get("direction") == "desc")
	return newOKResponse(paginate(c, pulls, (*Pull).renderREST))
}

func getPull(c *requestContext) response {
	if accept := c.request.Header.Get("Accept"); strings.Contains(accept, "diff") || strings.Contains(accept, "patch") {
		c.t.Error("fake GitHub: the diff and patch media types are unsupported; use git, because GitHub returns 406 above 300 files or 20,000 lines")
	}
	return newOKResponse(c.pull.renderREST())
}

// findPullsForCommit returns the pull requests that merged sha into their base or, if
// there are none, the open ones that contain it.
func (r *Repo) findPullsForCommit(sha string) []*Pull {
	containsCommit := func(commits []logEntry) bool {
		return slices.ContainsFunc(commits, func(entry logEntry) bool { return entry.sha == sha })
	}
	merged := filterSlice(r.listPulls(), func(p *Pull) bool {
		return p.mergeCommit != "" && containsCommit(r.listCommits(p.baseSHA+".."+p.mergeCommit))
	})
	if len(merged) > 0 {
		return merged
	}
	// GitHub does not find a fork's commits through the base repository.
	return filterSlice(r.listPulls(), func(p *Pull) bool { return p.isOpen() && !p.fork && (p.head == sha || containsCommit(p.listCommits())) })
}

func listPullsOfCommit(c *requestContext) response {
	sha := c.repo.resolveRevision(c.params["commit_sha"])
	if sha == "" {
		return newCommitNotFoundResponse(c.params["commit_sha"])
	}
	return newOKResponse(paginate(c, c.repo.findPullsForCommit(sha), (*Pull).renderREST))
}
