// Package verify checks that every change merged into a branch had a passing verdict from loopward.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/org/loopward/internal/git"
	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/github/remote"
	"github.com/org/loopward/internal/text"
)

// Options configures Run.
type Options struct {
	// Since and Head are refs of the local clone. Head defaults to the current tip of the default
	// branch on GitHub, because a stale clone would omit later merges.
	Since, Head string
	// Repo is "owner/name", and App the slug of the App that publishes, if one does.
	Repo, App string
	// RecordPaths lists the paths of saved audit records, the fallback for expired statuses.
	RecordPaths []string
	// LogProgress receives progress messages.
	LogProgress func(string)
}

type verifier struct {
	client *github.Client
	repo   github.Repo
	// mirror receives all fetched objects, so the user's clone is not modified.
	mirror *git.Repo
	saved  savedVerdicts
}

// Run verifies each commit in the first-parent history after o.Since. It returns an error only
// if verification could not be completed.
func Run(ctx context.Context, o Options) (*Result, error) {
	clone, err := git.Open(ctx, ".")
	if err != nil {
		return nil, err
	}
	defer clone.Close()
	result := &Result{Changes: []Change{}}
	result.Since, err = clone.ResolveCommit(ctx, o.Since)
	if err == nil && o.Head != "" {
		result.Head, err = clone.ResolveCommit(ctx, o.Head)
	}
	if err != nil {
		return nil, err
	}
	tempDir, err := os.MkdirTemp("", "loopward-verify-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(tempDir)
	v, err := newVerifier(ctx, o, clone, tempDir)
	if err != nil {
		return nil, err
	}
	defer v.mirror.Close()

	result.Repository = v.repo.String()
	commits, err := v.resolveRange(ctx, result)
	if err != nil {
		return nil, err
	}
	o.LogProgress(fmt.Sprintf("Verifying %s of %s.", text.FormatCount(len(commits), "commit"), v.repo))
	merges, err := v.groupByPullRequest(ctx, commits)
	if err != nil {
		return nil, err
	}
	result.Verified = true
	for _, m := range merges {
		c, err := v.verifyMerge(ctx, m)
		if err != nil {
			return nil, err
		}
		result.Changes = append(result.Changes, c)
		result.Verified = result.Verified && c.Problem == ""
	}
	return result, nil
}

func newVerifier(ctx context.Context, o Options, clone *git.Repo, tempDir string) (v *verifier, err error) {
	v = &verifier{}
	v.repo, err = remote.ResolveRepository(ctx, clone, o.Repo)
	if err != nil {
		return nil, err
	}
	v.client, err = remote.NewClient(o.App)
	if err != nil {
		return nil, err
	}
	v.saved, err = loadSavedVerdicts(o.RecordPaths, v.repo)
	if err != nil {
		return nil, err
	}
	v.mirror, err = git.OpenMirror(ctx, tempDir)
	if err != nil {
		return nil, err
	}
	return v, v.mirror.AddAlternate(ctx, clone)
}

// resolveRange fetches the head, and lists the range's commits, newest first.
func (v *verifier) resolveRange(ctx context.Context, r *Result) (commits []git.Commit, err error) {
	const tip = "refs/heads/verified"
	if err := v.fetchRefspec(ctx, cmp.Or(r.Head, "HEAD")+":"+tip); err != nil {
		return nil, err
	}
	r.Head, err = v.mirror.ResolveCommit(ctx, tip)
	if err != nil {
		return nil, err
	}
	isAncestor, err := v.mirror.IsAncestor(ctx, r.Since, r.Head)
	if err != nil {
		return nil, err
	}
	if !isAncestor {
		return nil, fmt.Errorf("%.12s is not an ancestor of %.12s: check --since, and whether the branch was force-pushed", r.Since, r.Head)
	}
	return v.mirror.ListFirstParentCommits(ctx, r.Head, "^"+r.Since)
}

func (v *verifier) fetchRefspec(ctx context.Context, refspec string) error {
	address, token, err := v.client.GetGitRemote(ctx, v.repo)
	if err == nil {
		err = v.mirror.Fetch(ctx, address, token, refspec)
	}
	switch {
	case errors.Is(err, git.ErrAccessDenied):
		return fmt.Errorf("cannot fetch from %s; the token needs contents: read (%w)", v.repo, err)
	case err != nil:
		return fmt.Errorf("cannot fetch from %s: %w", v.repo, err)
	}
	return nil
}
