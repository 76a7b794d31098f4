// Package gitrepo reads a change from a git repository. It needs the git
// program, and runs no hook, filter or external diff.
package gitrepo

import (
	"context"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/git"
)

// Repository is an open git repository. The trees of its changes are readable
// until Close.
type Repository struct {
	repo *git.Repo
}

// Open opens the repository that contains directory.
func Open(ctx context.Context, directory string) (*Repository, error) {
	repo, err := git.Open(ctx, directory)
	if err != nil {
		return nil, err
	}
	return &Repository{repo}, nil
}

// ReadChange returns what head changes since its merge base with base. If head
// is empty, that is the current branch with its uncommitted and untracked files.
func (r *Repository) ReadChange(ctx context.Context, base, head string) (*change.Change, error) {
	if head == "" {
		return r.repo.LoadWorkingChange(ctx, base)
	}
	return r.repo.LoadChange(ctx, base, head)
}

// Close stops the repository's git process and removes its temporary files.
func (r *Repository) Close() { r.repo.Close() }
