// Package remote gives CLI commands read-only access to GitHub.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/org/loopward/internal/git"
	"github.com/org/loopward/internal/github"
)

// NewClient returns a client with the token in GH_TOKEN or GITHUB_TOKEN. It trusts the
// statuses and ledgers of the App appSlug, or of workflows if appSlug is empty.
func NewClient(appSlug string) (*github.Client, error) {
	token := strings.TrimSpace(cmp.Or(os.Getenv("GH_TOKEN"), os.Getenv("GITHUB_TOKEN")))
	if token == "" {
		return nil, errors.New("missing GitHub token: set GITHUB_TOKEN or GH_TOKEN, for example to the output of `gh auth token`")
	}
	publisher := github.ActionsLogin
	if appSlug != "" {
		publisher = strings.TrimSuffix(appSlug, "[bot]") + "[bot]"
	}
	return github.New(github.Options{
		APIURL: os.Getenv("GITHUB_API_URL"), ServerURL: os.Getenv("GITHUB_SERVER_URL"),
		Token: github.NewStaticTokenSource(token), Publishers: []string{publisher},
	})
}

var errOriginNotOnGitHub = errors.New(`remote "origin" is not a GitHub repository`)

// ResolveRepository parses name as "owner/name". If name is empty, it uses the origin remote of
// clone.
func ResolveRepository(ctx context.Context, clone *git.Repo, name string) (github.Repo, error) {
	if name != "" {
		return github.ParseRepo(name)
	}
	remoteURL, err := clone.Run(ctx, "config", "--get", "remote.origin.url")
	if err != nil && !git.IsNegativeResult(err) {
		return github.Repo{}, err
	}
	parts := strings.FieldsFunc(strings.TrimSuffix(strings.TrimSuffix(remoteURL, "/"), ".git"), func(r rune) bool { return r == '/' || r == ':' })
	if len(parts) >= 3 && strings.Contains(remoteURL, ":") && parts[0] != "file" {
		if repo, err := github.ParseRepo(strings.Join(parts[len(parts)-2:], "/")); err == nil {
			return repo, nil
		}
	}
	// The URL may contain a token, so the error omits it.
	return github.Repo{}, fmt.Errorf("%w: pass --repo OWNER/NAME", errOriginNotOnGitHub)
}
