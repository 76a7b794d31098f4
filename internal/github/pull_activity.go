package github

import (
	"context"
	"slices"
	"time"
)

// PullActivity is what a sweep needs to decide whether an open pull request's status is stale.
type PullActivity struct {
	Ref
	// DefaultBranch, HeadBranch, Trunk and SettingsID are those of Pull.
	DefaultBranch, HeadBranch, Trunk, SettingsID string
	// Statuses contains the newest trusted status of each context on the head commit.
	Statuses Statuses
	// LastActivity is the time of the latest comment, review, edit or event that is not
	// loopward's own. GitHub's updatedAt includes loopward's.
	LastActivity time.Time
}

// activityItem is a comment, a review or a timeline event.
type activityItem struct {
	CreatedAt, LastEditedAt time.Time
	Actor, Editor           User
}

// activityPage is the response to queries/sweep.graphql.
type activityPage struct {
	DefaultBranchRef struct{ Name string }
	Settings         Object
	PullRequests     connection[struct {
		Ref
		HeadRefName                      string
		IsCrossRepository                bool
		LastEditedAt                     time.Time
		Commits                          connection[struct{ Commit commitStatuses }]
		Comments, Reviews, TimelineItems connection[activityItem]
	}]
}

// ListPullActivity lists about limit open pull requests, most recently updated first. It sends
// one request per 100, or two if any can be an upper layer of a stack.
func (c *Client) ListPullActivity(ctx context.Context, repo Repo, limit int) ([]PullActivity, error) {
	vars := repo.addQueryVariables(queryVariables{})
	var pulls []PullActivity
	mayHaveStacks := false
	for hasNextPage := true; hasNextPage && len(pulls) < limit; {
		var page activityPage
		if err := c.runQuery(ctx, "Sweep", vars, &page); err != nil {
			return nil, WrapError(err, "listing the pull requests of "+repo.String(), "pull-requests: read")
		}
		for _, node := range page.PullRequests.Nodes {
			items := slices.Concat(node.Comments.Nodes, node.Reviews.Nodes, node.TimelineItems.Nodes, []activityItem{{LastEditedAt: node.LastEditedAt}})
			pull := PullActivity{
				Ref: node.Ref, DefaultBranch: page.DefaultBranchRef.Name, HeadBranch: node.HeadRefName,
				SettingsID: formatSettingsID(page.Settings), LastActivity: c.findLastActivity(items),
			}
			for _, head := range node.Commits.Nodes {
				pull.Statuses = c.filterTrustedStatuses(head.Commit)
			}
			pulls = append(pulls, pull)
			mayHaveStacks = mayHaveStacks || (!node.IsCrossRepository && node.Base != page.DefaultBranchRef.Name)
		}
		hasNextPage = page.PullRequests.PageInfo.HasNextPage && len(page.PullRequests.Nodes) > 0
		vars["after"] = page.PullRequests.PageInfo.EndCursor
	}
	if !mayHaveStacks {
		return pulls, nil
	}
	trunks, err := c.listTrunks(ctx, repo, len(pulls))
	if err != nil {
		return nil, err
	}
	for i := range pulls {
		pulls[i].Trunk = trunks[pulls[i].Number]
	}
	return pulls, nil
}

func (c *Client) findLastActivity(items []activityItem) time.Time {
	times := []time.Time{{}}
	for _, item := range items {
		if !c.isPublisher(item.Actor.Login) {
			times = append(times, item.CreatedAt)
		}
		if !c.isPublisher(item.Editor.Login) {
			times = append(times, item.LastEditedAt)
		}
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

// formatSettingsID abbreviates the id of the .github directory's tree.
func formatSettingsID(tree Object) string { return tree.SHA[:min(len(tree.SHA), 12)] }

// ListClosedPulls returns the limit most recently updated closed pull requests that have label.
func (c *Client) ListClosedPulls(ctx context.Context, repo Repo, label string, limit int) ([]Ref, error) {
	var page struct{ PullRequests connection[Ref] }
	err := c.runQuery(ctx, "Closed", repo.addQueryVariables(queryVariables{"label": label, "first": limit}), &page)
	return page.PullRequests.Nodes, WrapError(err, "listing the closed pull requests of "+repo.String(), "pull-requests: read")
}
