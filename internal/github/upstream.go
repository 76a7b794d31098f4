package github

import (
	"context"
	"slices"

	rest "github.com/google/go-github/v93/github"
)

// IsPublishedCommit reports whether sha is the commit of one of the first 100 tags of repo, or
// is on its default branch. That the commit can be read proves nothing, because GitHub
// serves the commits of every fork under the name of repo.
func (c *Client) IsPublishedCommit(ctx context.Context, repo Repo, sha string) (bool, error) {
	tags, _, err := c.api.Repositories.ListTags(ctx, repo.Owner, repo.Name, &rest.ListOptions{PerPage: 100})
	if err != nil {
		return false, WrapError(err, "listing the tags of "+repo.String(), "contents: read")
	}
	if slices.ContainsFunc(tags, func(tag *rest.RepositoryTag) bool { return tag.GetCommit().GetSHA() == sha }) {
		return true, nil
	}
	branch, err := c.GetDefaultBranch(ctx, repo)
	if err != nil {
		return false, err
	}
	comparison, _, err := c.api.Repositories.CompareCommits(ctx, repo.Owner, repo.Name, branch, sha, &rest.ListOptions{PerPage: 1})
	status := comparison.GetStatus()
	return status == "behind" || status == "identical", WrapError(err, "comparing "+sha+" with "+repo.String(), "contents: read")
}
