package github

import (
	"context"
	"fmt"
	"slices"

	rest "github.com/google/go-github/v93/github"
)

// Stacks are read through REST, because Enterprise Server rejects a GraphQL query that names them.

// IsUpperLayer reports whether p is in a native stack, above its bottom pull request.
func (p *Pull) IsUpperLayer() bool { return p.Trunk != "" && p.Trunk != p.Base }

// ListPullsAbove returns the open pull requests whose base is the head branch of p.
func (p *Pull) ListPullsAbove() []Ref {
	return slices.DeleteFunc(slices.Clone(p.OtherOpenPulls), func(other Ref) bool { return p.Fork || other.Base != p.HeadBranch })
}

// loadTrunk sets pull.Trunk. It sends no request for a pull request that cannot be in a stack.
func (c *Client) loadTrunk(ctx context.Context, pull *Pull) (err error) {
	if pull.Open && !pull.Fork && (pull.Base != pull.DefaultBranch || len(pull.ListPullsAbove()) > 0) {
		pull.Trunk, err = c.GetTrunk(ctx, pull.Repo, pull.Number)
	}
	return err
}

// GetTrunk returns the branch that the stack of pull request number targets, or "" if it is in no stack.
func (c *Client) GetTrunk(ctx context.Context, repo Repo, number int) (string, error) {
	pull, _, err := c.api.PullRequests.Get(ctx, repo.Owner, repo.Name, number)
	return pull.GetStack().GetBase().GetRef(), WrapError(err, fmt.Sprintf("reading the stack of #%d", number), "pull-requests: read")
}

// listTrunks maps the numbers of the limit most recently updated open pull requests to the
// results of GetTrunk.
func (c *Client) listTrunks(ctx context.Context, repo Repo, limit int) (map[int]string, error) {
	trunks := map[int]string{}
	options := &rest.PullRequestListOptions{State: "open", Sort: "updated", Direction: "desc", PerPage: 100}
	for pull, err := range c.api.PullRequests.ListIter(ctx, repo.Owner, repo.Name, options) {
		if err != nil {
			return nil, WrapError(err, "listing the stacks of "+repo.String(), "pull-requests: read")
		}
		trunks[pull.GetNumber()] = pull.GetStack().GetBase().GetRef()
		if len(trunks) == limit {
			break
		}
	}
	return trunks, nil
}
