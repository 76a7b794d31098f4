package github

import (
	"context"
	"errors"
	"strings"

	rest "github.com/google/go-github/v93/github"
)

// GetDefaultBranch returns the name of the default branch of repo.
func (c *Client) GetDefaultBranch(ctx context.Context, repo Repo) (string, error) {
	repository, _, err := c.api.Repositories.Get(ctx, repo.Owner, repo.Name)
	return repository.GetDefaultBranch(), WrapError(err, "reading "+repo.String(), "metadata: read")
}

// GetBranchTip returns the SHA of the commit at the tip of branch.
func (c *Client) GetBranchTip(ctx context.Context, repo Repo, branch string) (string, error) {
	ref, _, err := c.api.Git.GetRef(ctx, repo.Owner, repo.Name, "heads/"+branch)
	return ref.GetObject().GetSHA(), WrapError(err, "reading the branch "+branch, "contents: read")
}

// HasFile reports whether the default branch of repo contains path.
func (c *Client) HasFile(ctx context.Context, repo Repo, path string) (bool, error) {
	_, _, _, err := c.api.Repositories.GetContents(ctx, repo.Owner, repo.Name, path, nil)
	if IsNotFound(err) {
		return false, nil
	}
	return err == nil, WrapError(err, "looking for "+path, "contents: read")
}

// GetUserLogin returns the login of the token's user, or "" for a workflow's or an App's token.
func (c *Client) GetUserLogin(ctx context.Context) (string, error) {
	user, _, err := c.api.Users.Get(ctx, "")
	if IsRetryable(err) {
		return "", WrapError(err, "reading the authenticated user", "")
	}
	return user.GetLogin(), nil
}

// ListMissingPermissions returns the permissions that publishing in repo requires and that the
// token lacks. GitHub has no API that lists a token's permissions, but it checks them before it
// validates a request. Each probe is therefore an invalid request that changes nothing.
func (c *Client) ListMissingPermissions(ctx context.Context, repo Repo, branch string) (missing []string, err error) {
	zeroSHA := strings.Repeat("0", 40)
	_, contentsErr := c.GetBranchTip(ctx, repo, branch)
	_, _, statusErr := c.api.Repositories.CreateStatus(ctx, repo.Owner, repo.Name, zeroSHA, rest.RepoStatus{State: new("error"), Context: new("doctor")})
	_, _, checkRunErr := c.api.Checks.CreateCheckRun(ctx, repo.Owner, repo.Name, rest.CreateCheckRunOptions{Name: "doctor", HeadSHA: zeroSHA})
	_, _, pullErr := c.api.PullRequests.Create(ctx, repo.Owner, repo.Name, rest.CreatePullRequest{Title: new("doctor"), Head: branch, Base: branch})
	for _, err := range []error{
		contentsErr,
		WrapError(statusErr, "probing the commit statuses", "statuses: write"),
		WrapError(checkRunErr, "probing the check runs", "checks: write"),
		WrapError(pullErr, "probing the pull requests", "pull-requests: write"),
	} {
		if denied, ok := errors.AsType[*PermissionError](err); ok {
			missing = append(missing, denied.Permission)
		} else if IsRetryable(err) {
			return nil, err
		}
	}
	return missing, nil
}
