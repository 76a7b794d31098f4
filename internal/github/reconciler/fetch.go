package reconciler

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/git"
	"github.com/org/loopward/internal/github"
)

// settingsPatterns match the files that most reviews read. They are fetched with the diff, which
// only saves round trips: any other file is fetched when it is read.
var settingsPatterns = []string{".git*", ".github/*.{yml,yaml,md}", "{,.github/,docs/}CODEOWNERS"}

func isSettingsFile(path string) bool {
	return slices.ContainsFunc(settingsPatterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, path) })
}

// fetchChange reads the change with git, at pinned commits. GitHub's diff API is limited to 300
// files and does not identify the commits. onFetchError is called if a later read of the
// change's trees cannot fetch a file.
func fetchChange(ctx context.Context, client *github.Client, mirror *git.Repo, pull *github.Pull, onFetchError func(error)) (*change.Change, error) {
	if pull.BaseSHA == "" {
		// git treats an empty base as an empty repository, which has no policy.
		return nil, fmt.Errorf("base branch %q does not exist: change the pull request's base branch", pull.Base)
	}
	trustedSHA := pull.BaseSHA
	if pull.IsUpperLayer() {
		var err error
		trustedSHA, err = client.GetBranchTip(ctx, pull.Repo, pull.Trunk)
		if err != nil {
			return nil, err
		}
	}
	// refs/pull can be stale after a push, so the fetch uses commit SHAs.
	diff, err := mirror.FetchChange(ctx, git.RemoteChange{
		GetRemote: func(ctx context.Context) (string, string, error) { return client.GetGitRemote(ctx, pull.Repo) },
		RefPrefix: fmt.Sprintf("refs/loopward/%d/", pull.Number),
		Base:      pull.BaseSHA, Head: pull.Head, Trusted: trustedSHA,
		IsSettingsFile: isSettingsFile, OnFetchError: onFetchError,
	})
	switch {
	case errors.Is(err, git.ErrAccessDenied):
		return nil, fmt.Errorf(`fetching the change, which requires the permission "contents: read": %w`, err)
	case err != nil:
		return nil, fmt.Errorf("fetching the change: %w", err)
	}
	return diff, nil
}
