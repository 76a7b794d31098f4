package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/internal/git"
	"github.com/org/loopward/internal/github"
)

// merge is the set of commits that one pull request or push added to the branch: a merge
// commit, a squash commit, or the commits of a rebase.
type merge struct {
	// commits are ordered newest first.
	commits []git.Commit
	// pull is zero if the commit is not the merge result of any pull request.
	pull github.MergedPull
}

// groupByPullRequest groups commits by the pull request that the GitHub API associates with
// each. Commit messages such as "Fix (#12)" are ignored, because they can be forged.
func (v *verifier) groupByPullRequest(ctx context.Context, commits []git.Commit) ([]merge, error) {
	var merges []merge
	for _, commit := range commits {
		pulls, err := v.client.ListMergedPulls(ctx, v.repo, commit.SHA)
		if err != nil {
			return nil, err
		}
		isPreviousPull := func(p github.MergedPull) bool {
			return len(merges) > 0 && merges[len(merges)-1].pull.Number == p.Number
		}
		if slices.ContainsFunc(pulls, isPreviousPull) {
			last := &merges[len(merges)-1]
			last.commits = append(last.commits, commit)
			continue
		}
		m := merge{commits: []git.Commit{commit}}
		if i := slices.IndexFunc(pulls, func(p github.MergedPull) bool { return p.MergeCommit == commit.SHA }); i >= 0 {
			m.pull = pulls[i]
		}
		merges = append(merges, m)
	}
	return merges, nil
}

// matchesReviewedChange reports whether m added exactly the change identified by changeID.
// GitHub also marks a pull request as merged when a user pushes a manual merge commit,
// regardless of its content.
func (v *verifier) matchesReviewedChange(ctx context.Context, m merge, changeID string) (bool, error) {
	before := m.commits[len(m.commits)-1].Parent
	after := m.commits[0].SHA
	merged, err := v.mirror.LoadChange(ctx, before, after)
	if err != nil || merged.ID() == changeID {
		return err == nil, err
	}
	// The base may have changed within the diff context, so recompute the merge.
	head := m.pull.Head
	_, err = v.mirror.ResolveCommit(ctx, head)
	if errors.Is(err, git.ErrUnknownRevision) {
		err = v.fetchRefspec(ctx, fmt.Sprintf("refs/pull/%d/head:refs/pull/%[1]d/head", m.pull.Number))
	}
	if err != nil {
		return false, err
	}
	// On a merge conflict, git exits with status 1 but still prints a tree ID.
	out, err := v.mirror.Run(ctx, "merge-tree", "--write-tree", "--end-of-options", before, head)
	if git.IsNegativeResult(err) && out != "" {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("cannot recompute the merge of #%d, which requires git 2.38 or later (%w)", m.pull.Number, err)
	}
	tree, err := v.mirror.Run(ctx, "rev-parse", after+"^{tree}")
	if err != nil || !strings.HasPrefix(out, tree) {
		return false, err
	}
	return v.verdictCoversHead(ctx, before, head, changeID)
}

// maxEarlierBases limits the number of ancestors searched for the merge base of a verdict.
const maxEarlierBases = 100

// verdictCoversHead reports whether the change identified by changeID includes everything that
// head adds to base. It includes more if part of head was merged after the review, as with
// stacked pull requests. It includes less if commits were removed from base and reintroduced
// by head.
func (v *verifier) verdictCoversHead(ctx context.Context, base, head, changeID string) (bool, error) {
	ancestors, err := v.mirror.Run(ctx, "merge-base", "--end-of-options", base, head)
	if err == nil {
		ancestors, err = v.mirror.Run(ctx, "rev-list", fmt.Sprint("--max-count=", maxEarlierBases), ancestors, "--")
	}
	if err != nil {
		return false, err
	}
	for commit := range strings.FieldsSeq(ancestors) {
		if c, err := v.mirror.LoadChange(ctx, commit, head); err != nil || c.ID() == changeID {
			return err == nil, err
		}
	}
	return false, nil
}
