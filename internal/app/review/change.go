package review

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/git"
)

// readChange gets the change, and names the thread whose rounds and spend it joins.
func (w *localChange) readChange(ctx context.Context, o Options) (err error) {
	if o.Patch != nil {
		return w.readPatch(ctx, o)
	}
	var branch string
	branchErr := make(chan error, 1)
	go func(repoCopy git.Repo) {
		name, err := repoCopy.ResolveBranchName(ctx, cmp.Or(o.Head, "HEAD"))
		branch = name
		branchErr <- err
	}(*w.repo)

	base := o.Base
	if base == "" {
		base, err = w.repo.FindDefaultBranch(ctx)
		if errors.Is(err, git.ErrNoDefaultBranch) {
			// Before the first commit, the base is the empty tree.
			if _, headErr := w.repo.ResolveCommit(ctx, "HEAD"); !errors.Is(headErr, git.ErrUnknownRevision) {
				return cmp.Or(headErr, err)
			}
		} else if err != nil {
			return err
		}
	}
	if o.Head == "" {
		w.change, err = w.repo.LoadWorkingChange(ctx, base)
	} else {
		w.change, err = w.repo.LoadChange(ctx, base, o.Head)
	}
	if err := cmp.Or(err, <-branchErr); err != nil {
		return err
	}
	// Work on a long-lived branch is a new thread each time its base moves.
	if branch != "" && !slices.Contains(git.DefaultBranchNames, branch) && w.change.Base != "" {
		w.thread = "branch " + branch
	} else {
		w.thread = "work on " + w.change.Base
	}
	return nil
}

func (w *localChange) readPatch(ctx context.Context, o Options) (err error) {
	if o.Head != "" {
		return errors.New("give either a patch or --head, not both")
	}
	w.change, err = change.Parse(o.Patch)
	if errors.Is(err, change.ErrTooLarge) {
		w.change = &change.Change{OmissionReason: err.Error()}
	} else if err != nil {
		return err
	}
	w.thread = "patch " + w.change.ID()
	if w.repo == nil {
		if o.Base != "" {
			return errors.New("--base needs a repository")
		}
		return nil
	}
	// Inside a repository, its base branch still supplies the settings.
	base := o.Base
	if base == "" {
		base, err = w.repo.FindDefaultBranch(ctx)
		if errors.Is(err, git.ErrNoDefaultBranch) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	commit, err := w.repo.ResolveCommit(ctx, base)
	w.change.Trusted = w.repo.OpenTree(commit)
	return err
}
