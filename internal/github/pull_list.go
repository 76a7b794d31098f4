package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	rest "github.com/google/go-github/v93/github"
)

// PullSummary is a pull request as returned by ListPulls.
type PullSummary struct {
	Ref
	URL, Title string
	Author     User
	// State is OPEN, CLOSED or MERGED.
	State     string
	UpdatedAt time.Time
	// Statuses contains the newest trusted status of each context on the head commit.
	Statuses Statuses
	// Ledger is the output of ledger.Encode. It is empty unless it was requested and is
	// trusted.
	Ledger string
}

// ListOptions selects the pull requests and fields to list.
type ListOptions struct {
	Limit    int
	OpenOnly bool
	// IncludeLedgers requests each trusted ledger that the list query returns. FetchMissingLedgers
	// sends additional requests for the rest: those on a shared head, or after the first 20
	// comments.
	IncludeLedgers, FetchMissingLedgers bool
}

// ListPulls lists pull requests, most recently updated first.
func (c *Client) ListPulls(ctx context.Context, repo Repo, options ListOptions) ([]PullSummary, error) {
	vars := repo.addQueryVariables(queryVariables{"withComments": options.IncludeLedgers})
	pageSize := 100
	if options.OpenOnly {
		vars["states"] = []string{"OPEN"}
	}
	if options.IncludeLedgers {
		pageSize = 25
	}
	var pulls []PullSummary
	for len(pulls) < options.Limit {
		var page struct {
			PullRequests connection[struct {
				PullSummary
				Commits  connection[struct{ Commit commitStatuses }]
				Comments connection[Comment]
			}]
		}
		vars["first"] = min(pageSize, options.Limit-len(pulls))
		if err := c.runQuery(ctx, "Pulls", vars, &page); err != nil {
			return nil, WrapError(err, "listing the pull requests of "+repo.String(), "pull-requests: read")
		}
		for _, node := range page.PullRequests.Nodes {
			pull := node.PullSummary
			for _, head := range node.Commits.Nodes {
				pull.Statuses = c.filterTrustedStatuses(head.Commit)
			}
			for _, comment := range c.markOwnComments(node.Comments.Nodes) {
				if stored, ok := c.verifyStoredState(comment, pull.Statuses.FilterByPull(pull.Number)); ok {
					pull.Ledger = stored.Ledger
				}
			}
			if options.FetchMissingLedgers && pull.Ledger == "" && (len(pull.Statuses) > 0 || slices.ContainsFunc(node.Comments.Nodes, Comment.IsSticky)) {
				sticky, err := c.FetchStickyComment(ctx, repo, pull.Number)
				if err != nil {
					return nil, err
				}
				pull.Ledger = sticky.Ledger
			}
			pulls = append(pulls, pull)
		}
		if !page.PullRequests.PageInfo.HasNextPage || len(page.PullRequests.Nodes) == 0 {
			break
		}
		vars["after"] = page.PullRequests.PageInfo.EndCursor
	}
	return pulls, nil
}

// GetPullRef returns the Ref of pull request number, and whether it is open.
func (c *Client) GetPullRef(ctx context.Context, repo Repo, number int) (Ref, bool, error) {
	pull, _, err := c.api.PullRequests.Get(ctx, repo.Owner, repo.Name, number)
	if IsNotFound(err) {
		return Ref{}, false, nil
	}
	return toRef(pull), pull.GetState() == "open", WrapError(err, fmt.Sprintf("reading #%d", number), "pull-requests: read")
}

// ListMergeGroupPulls returns the pull requests in the merge queue commit head: its own entry and all
// preceding entries. It returns nil if head is not in the queue.
func (c *Client) ListMergeGroupPulls(ctx context.Context, repo Repo, branch, head string) ([]Ref, error) {
	type entry struct {
		Position    int
		HeadCommit  Object
		PullRequest Ref
	}
	var page struct {
		MergeQueue struct{ Entries connection[entry] }
	}
	if err := c.runQuery(ctx, "Queue", repo.addQueryVariables(queryVariables{"branch": branch}), &page); err != nil {
		return nil, WrapError(err, "reading the merge queue of "+branch, "pull-requests: read")
	}
	entries := page.MergeQueue.Entries.Nodes
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.Position, b.Position) })
	var group []Ref
	for _, e := range entries {
		group = append(group, e.PullRequest)
		if e.HeadCommit.SHA == head {
			return group, nil
		}
	}
	return nil, nil
}

// MergedPull is a merged pull request.
type MergedPull struct {
	Ref
	Title string
	// MergeCommit is the last commit that the merge added to the branch.
	MergeCommit string
}

// ListMergedPulls returns the merged pull requests that GitHub associates with commit sha.
func (c *Client) ListMergedPulls(ctx context.Context, repo Repo, sha string) (merged []MergedPull, err error) {
	pulls, _, err := c.api.PullRequests.ListPullRequestsWithCommit(ctx, repo.Owner, repo.Name, sha, &rest.ListOptions{PerPage: 100})
	for _, pull := range pulls {
		if pull.MergedAt != nil {
			merged = append(merged, MergedPull{Ref: toRef(pull), Title: pull.GetTitle(), MergeCommit: pull.GetMergeCommitSHA()})
		}
	}
	return merged, WrapError(err, fmt.Sprintf("listing the pull requests of commit %.12s", sha), "pull-requests: read")
}

func toRef(pull *rest.PullRequest) Ref {
	return Ref{Number: pull.GetNumber(), Head: pull.GetHead().GetSHA(), Base: pull.GetBase().GetRef()}
}
