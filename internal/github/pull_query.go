package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// maxPullPages limits each list of a pull request to 10,000 items.
const maxPullPages = 100

// GetPull fetches a complete pull request, with one request per 100 items in its longest
// list. If a later page fails, it returns the error and a partial GetPull, which identifies
// the head but is insufficient for a verdict.
func (c *Client) GetPull(ctx context.Context, repo Repo, number int) (*Pull, error) {
	return c.RefreshPull(ctx, &Pull{Repo: repo, Number: number})
}

// RefreshPull fetches the pull request again. It copies the comments before the newest page
// from previous, so a long thread is paginated only once.
func (c *Client) RefreshPull(ctx context.Context, previous *Pull) (*Pull, error) {
	operation := fmt.Sprintf("reading %s#%d", previous.Repo, previous.Number)
	vars := previous.Repo.addQueryVariables(queryVariables{"number": previous.Number})
	var pull *Pull
	for range maxPullPages {
		var page pullPage
		if err := c.runQuery(ctx, "Pull", vars, &page); err != nil {
			return pull, WrapError(err, operation, "pull-requests: read")
		}
		p := page.PullRequest
		if p == nil {
			return nil, fmt.Errorf("%s: %w", operation, ErrNotFound)
		}
		if pull == nil {
			// An event or a clone may use the repository's name from before a rename, and an
			// authenticated git fetch does not follow redirects.
			repo, err := ParseRepo(page.NameWithOwner)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", operation, err)
			}
			pull = page.toPull(repo)
		}
		pull.Comments = append(c.markOwnComments(p.Comments.Nodes), pull.Comments...)
		pull.Reviews = append(p.Reviews.Nodes, pull.Reviews...)
		pull.Events = append(p.TimelineItems.Nodes, pull.Events...)
		pull.CommentReviews = append(p.CommentReviews.Nodes, pull.CommentReviews...)
		c.prependOwnThreads(pull, p.ReviewThreads.Nodes)

		cachedIndex := -1
		hasMorePages := p.Comments.setPreviousCursor(vars, "comments")
		if hasMorePages {
			cachedIndex = slices.IndexFunc(previous.Comments, func(c Comment) bool { return c.ID == pull.Comments[0].ID })
			hasMorePages = cachedIndex < 0
		}
		hasMorePages = p.Reviews.setPreviousCursor(vars, "reviews") || hasMorePages
		hasMorePages = p.CommentReviews.setPreviousCursor(vars, "commentReviews") || hasMorePages
		hasMorePages = p.TimelineItems.setPreviousCursor(vars, "events") || hasMorePages
		hasMorePages = p.ReviewThreads.setPreviousCursor(vars, "threads") || hasMorePages
		if !hasMorePages {
			pull.cachedCommentCount = max(0, cachedIndex)
			pull.Comments = slices.Concat(previous.Comments[:pull.cachedCommentCount], pull.Comments)
			return pull, c.loadTrunk(ctx, pull)
		}
	}
	return pull, fmt.Errorf("%s: the pull request has more than %d comments, reviews or events: open a new pull request from the same branch", operation, 100*maxPullPages)
}

// GetCommentBody returns the current body of comment id, or "" if it was deleted.
func (c *Client) GetCommentBody(ctx context.Context, pull *Pull, id int64) (string, error) {
	i := slices.IndexFunc(pull.Comments, func(c Comment) bool { return c.ID == id })
	if i >= pull.cachedCommentCount {
		return pull.Comments[i].Body, nil
	}
	if i < 0 {
		return "", nil
	}
	comment, _, err := c.api.Issues.GetComment(ctx, pull.Repo.Owner, pull.Repo.Name, id)
	if IsNotFound(err) {
		return "", nil
	}
	return comment.GetBody(), WrapError(err, "reading loopward's comment", "pull-requests: read")
}

func (c *Client) markOwnComments(comments []Comment) []Comment {
	for i := range comments {
		comments[i].IsOwn = c.isPublisher(comments[i].Author.Login)
	}
	return comments
}

// setPreviousCursor sets vars[cursor] to request the previous page, and reports whether that page
// exists.
func (c connection[T]) setPreviousCursor(vars queryVariables, cursor string) bool {
	if len(c.Nodes) > 0 {
		vars[cursor] = c.PageInfo.StartCursor
	}
	return c.PageInfo.HasPreviousPage
}

// gitActor is a commit's author. User is zero if the e-mail address belongs to no account.
type gitActor struct{ User struct{ Login string } }

// pullPage is the response to queries/pull.graphql.
type pullPage struct {
	NameWithOwner    string
	DefaultBranchRef struct{ Name string }
	Settings         Object
	PullRequests     connection[Ref]
	PullRequest      *struct {
		Ref
		URL, State, Title, Body, BaseRefOid string
		HeadRefName                         string
		CreatedAt                           time.Time
		BaseRef                             struct{ Target Object }
		IsDraft, IsCrossRepository          bool
		Author                              User
		Labels                              connection[Label]
		ClosingIssuesReferences             connection[struct {
			Issue
			Repository struct{ NameWithOwner string }
		}]
		Commits connection[struct {
			Commit struct {
				Object
				CommittedDate time.Time
				Author        gitActor
				Authors       connection[gitActor]
				Signature     struct{ IsValid, WasSignedByGitHub bool }
			}
		}]
		Tip connection[struct {
			Commit struct {
				CheckSuites connection[struct {
					CheckRuns connection[CheckRun]
				}]
			}
		}] `json:"head"`
		Comments       connection[Comment]
		Reviews        connection[Review]
		TimelineItems  connection[Event]
		ReviewThreads  connection[reviewThread]
		CommentReviews connection[Review]
		Assignments    connection[Assignment]
	}
}

// toPull returns the unpaginated fields of the pull request.
func (page pullPage) toPull(repo Repo) *Pull {
	p := page.PullRequest
	pull := &Pull{
		Repo: repo, Number: p.Number, URL: p.URL, Title: p.Title, Body: p.Body, Author: p.Author, OpenedAt: p.CreatedAt,
		Open: p.State == "OPEN", Draft: p.IsDraft, Fork: p.IsCrossRepository,
		Head: p.Head, Base: p.Base, BaseSHA: p.BaseRefOid, DefaultBranch: page.DefaultBranchRef.Name,
		HeadBranch: p.HeadRefName, SettingsID: formatSettingsID(page.Settings),
		Labels: p.Labels.Nodes, Assignments: p.Assignments.Nodes, CommitCount: p.Commits.TotalCount, HasMoreOthers: page.PullRequests.PageInfo.HasNextPage,
	}
	if pull.Open {
		pull.BaseSHA = p.BaseRef.Target.SHA // baseRefOid can be stale
	}
	for _, other := range page.PullRequests.Nodes {
		if other.Number != p.Number {
			pull.OtherOpenPulls = append(pull.OtherOpenPulls, other)
		}
	}
	for _, issue := range p.ClosingIssuesReferences.Nodes {
		if strings.EqualFold(issue.Repository.NameWithOwner, repo.String()) {
			pull.Issues = append(pull.Issues, issue.Issue)
		}
	}
	for _, node := range p.Commits.Nodes {
		commit := node.Commit
		signed := commit.Signature.IsValid && commit.Signature.WasSignedByGitHub
		var coAuthors []string
		for _, author := range commit.Authors.Nodes {
			if author != commit.Author {
				coAuthors = append(coAuthors, author.User.Login)
			}
		}
		pull.Commits = append(pull.Commits, Commit{SHA: commit.SHA, Author: commit.Author.User.Login, CoAuthors: coAuthors, Signed: signed, Date: commit.CommittedDate})
	}
	for _, node := range p.Tip.Nodes {
		for _, suite := range node.Commit.CheckSuites.Nodes {
			pull.CheckRuns = append(pull.CheckRuns, suite.CheckRuns.Nodes...)
		}
	}
	slices.SortFunc(pull.CheckRuns, func(a, b CheckRun) int { return cmp.Compare(a.ID, b.ID) })
	return pull
}
