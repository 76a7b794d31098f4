package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

var (
	// ErrUnknownRevision is wrapped by the error for a ref that git reports as nonexistent.
	ErrUnknownRevision = errors.New("unknown revision")
	// ErrNoDefaultBranch is returned if none of the conventional default branches exists.
	ErrNoDefaultBranch = errors.New("no default branch found (origin/HEAD, main, master, trunk or develop); specify one with --base")
)

// ResolveCommit returns the SHA of the commit that ref resolves to.
func (r *Repo) ResolveCommit(ctx context.Context, ref string) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	id, _, err := r.objects.readObject(ref + "^{commit}")
	if errors.Is(err, errObjectNotFound) {
		return "", fmt.Errorf("%w %q in this repository; check the name, or fetch it", ErrUnknownRevision, ref)
	}
	return id, err
}

// DefaultBranchNames lists the conventional default branch names in order of precedence.
var DefaultBranchNames = []string{"main", "master", "trunk", "develop"}

// FindDefaultBranch returns the ref that changes are usually merged into.
func (r *Repo) FindDefaultBranch(ctx context.Context) (string, error) {
	refs := []string{"refs/remotes/origin/HEAD"}
	for _, name := range DefaultBranchNames {
		refs = append(refs, "refs/remotes/origin/"+name, "refs/heads/"+name)
	}
	for _, ref := range refs {
		_, err := r.ResolveCommit(ctx, ref)
		if err == nil {
			return ref, nil
		}
		if !errors.Is(err, ErrUnknownRevision) {
			return "", err
		}
	}
	return "", ErrNoDefaultBranch
}

// ResolveBranchName returns the name of the local branch that ref resolves to, or "".
func (r *Repo) ResolveBranchName(ctx context.Context, ref string) (string, error) {
	name, err := r.Run(ctx, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", ref)
	if err != nil && !IsNegativeResult(err) {
		return "", fmt.Errorf("resolving the branch name of %q: %w", ref, err)
	}
	if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok {
		return branch, nil
	}
	return "", nil
}

// IsShallow reports whether the repository is a shallow clone.
func (r *Repo) IsShallow(ctx context.Context) (bool, error) {
	out, err := r.Run(ctx, "rev-parse", "--is-shallow-repository")
	return out == "true", err
}

// IsAncestor reports whether ancestor is in the history of descendant. It is false
// if the repository does not contain ancestor.
func (r *Repo) IsAncestor(ctx context.Context, ancestor, descendant string) (bool, error) {
	_, err := r.ResolveCommit(ctx, ancestor)
	if err == nil {
		_, err = r.Run(ctx, "merge-base", "--is-ancestor", "--end-of-options", ancestor, descendant)
	}
	if errors.Is(err, ErrUnknownRevision) || IsNegativeResult(err) {
		return false, nil
	}
	return err == nil, err
}

// findMergeBase returns the merge base of base and head; listed contains commits between them, or is nil.
// If base is the parent of one of those, it is an ancestor of head, and no process is started.
func (r *Repo) findMergeBase(ctx context.Context, base, head string, listed []listedCommit) (string, error) {
	isChildOfBase := func(commit listedCommit) bool { return slices.Contains(commit.parents, base) }
	if base == "" || base == head || slices.ContainsFunc(listed, isChildOfBase) {
		return base, nil
	}
	commit, err := r.Run(ctx, "merge-base", base, head)
	if IsNegativeResult(err) {
		return "", fmt.Errorf(`%.12s and %.12s share no history here; in a shallow clone, run "git fetch --unshallow"`, base, head)
	}
	if err != nil {
		return "", fmt.Errorf("finding the merge base of %.12s and %.12s: %w", base, head, err)
	}
	return commit, nil
}
