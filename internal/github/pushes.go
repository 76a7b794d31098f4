package github

import (
	"context"
	"slices"

	rest "github.com/google/go-github/v93/github"
)

// Push is one update of a pull request's head branch.
type Push struct {
	Login         string
	Before, After string
}

// maxBranchActivities limits ListPushes to ten requests.
const maxBranchActivities = 1000

// ListPushes returns the pushes that built pull's head branch, which must be in the
// base repository. Unlike a commit's author, a push's actor is authenticated.
func (c *Client) ListPushes(ctx context.Context, pull *Pull) ([]Push, error) {
	options := &rest.ListRepositoryActivityOptions{Ref: "refs/heads/" + pull.HeadBranch, PerPage: 100}
	var pushes []Push
	activityCount := 0
	for activity, err := range c.api.Repositories.ListRepositoryActivitiesIter(ctx, pull.Repo.Owner, pull.Repo.Name, options) {
		if err != nil {
			return nil, WrapError(err, "reading who pushed to "+pull.HeadBranch, "contents: read")
		}
		isInPull := slices.ContainsFunc(pull.Commits, func(commit Commit) bool { return commit.SHA == activity.After })
		if !isInPull && activity.GetTimestamp().Before(pull.OpenedAt) {
			break // the rest is an earlier use of the branch
		}
		// A merge into the branch was reviewed as its own pull request.
		if slices.Contains([]string{"push", "force_push", "branch_creation"}, activity.ActivityType) {
			pushes = append(pushes, Push{Login: activity.GetActor().GetLogin(), Before: activity.Before, After: activity.After})
		}
		activityCount++
		if activityCount == maxBranchActivities {
			break
		}
	}
	return pushes, nil
}

// GetPullHead returns a partial Pull through the REST API. Like a partial result of
// GetPull, it identifies the head but is insufficient for a verdict.
func (c *Client) GetPullHead(ctx context.Context, repo Repo, number int) (*Pull, error) {
	pull, _, err := c.api.PullRequests.Get(ctx, repo.Owner, repo.Name, number)
	if err != nil {
		return nil, WrapError(err, "reading the head of the pull request", "pull-requests: read")
	}
	return &Pull{Repo: repo, Number: number, URL: pull.GetHTMLURL(), Open: pull.GetState() == "open", Head: pull.GetHead().GetSHA(), Base: pull.GetBase().GetRef()}, nil
}
