package git

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/org/loopward/change"
)

// patchFlags fix the diff format. --text prevents an attribute or a NUL byte from hiding a
// file's content. Copy detection is off, so a copy is reviewed as new code.
var patchFlags = []string{
	"diff-tree", "-r", "--patch", "--text", "--full-index", "--no-ext-diff", "--no-textconv",
	"--find-renames", "-l2000", "--diff-algorithm=myers", "--indent-heuristic", "--ignore-submodules=none",
}

// LoadChange returns the diff from the merge base of base and head to head. An empty base denotes
// the empty tree, as before the first commit.
func (r *Repo) LoadChange(ctx context.Context, base, head string) (*change.Change, error) {
	head, err := r.ResolveCommit(ctx, head)
	if err != nil {
		return nil, err
	}
	return r.buildChange(ctx, base, head, head)
}

// buildChange diffs the merge base against after, which is either head or the tree of the
// uncommitted changes.
func (r *Repo) buildChange(ctx context.Context, base, head, after string) (c *change.Change, err error) {
	if base != "" {
		base, err = r.ResolveCommit(ctx, base)
		if err != nil {
			return nil, err
		}
	}
	c = &change.Change{Head: head, Trusted: r.OpenTree(base)}
	commits, historyErr := r.listCommits(ctx, base, head)
	c.Base, err = r.findMergeBase(ctx, base, head, commits)
	if err != nil {
		return nil, err
	}
	c.Before = c.Trusted
	if c.Base != base {
		c.Before = r.OpenTree(c.Base)
	}
	var filesErr error
	var group errgroup.Group
	group.Go(func() error {
		var listed []*change.File
		listed, c.Files, filesErr = r.diffFiles(ctx, c.Base, after)
		c.After = r.newOverlayTree(c.Before, listed)
		return ignoreTooLarge(filesErr)
	})
	group.Go(func() error {
		for _, commit := range commits {
			c.Messages = append(c.Messages, commit.CommitMessage)
		}
		if historyErr != nil {
			return ignoreTooLarge(historyErr)
		}
		c.History, historyErr = r.readHistory(ctx, commits, head, after != head)
		return ignoreTooLarge(historyErr)
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if filesErr != nil {
		c.OmissionReason = filesErr.Error()
	} else if historyErr != nil {
		c.OmissionReason = "its commits were not scanned one by one: " + historyErr.Error()
	}
	return c, nil
}

func ignoreTooLarge(err error) error {
	if errors.Is(err, change.ErrTooLarge) {
		return nil
	}
	return err
}

// diffFiles lists the files that differ between two trees, and diffs them. If the diff exceeds
// a limit, it returns the list as files together with the error, so that a user can still
// accept exactly this change unreviewed.
func (r *Repo) diffFiles(ctx context.Context, before, after string) (listed, files []*change.File, err error) {
	if before == "" {
		before, err = r.Run(ctx, "hash-object", "-t", "tree", os.DevNull)
		if err != nil {
			return nil, nil, err
		}
	}
	list, err := r.Run(ctx, "diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--ignore-submodules=none", before, after, "--")
	if errors.Is(err, change.ErrTooLarge) {
		return nil, nil, errors.New(err.Error()) // unwrapped to make it fatal: without a file list there is no change to accept
	}
	if err != nil || list == "" {
		return nil, nil, err
	}
	listed = parseRawDiff(list)
	files, err = r.diffTrees(ctx, before, after, listed)
	if errors.Is(err, change.ErrTooLarge) {
		return listed, listed, err
	}
	return listed, files, err
}

// newPatchCommand prepares a diff with three lines of context.
func (r *Repo) newPatchCommand(ctx context.Context, args ...string) *exec.Cmd {
	return r.newCommand(ctx, slices.Concat(patchFlags, []string{"--unified=3"}, args)...)
}

// runPatchCommands runs cmds concurrently and parses their concatenated output.
func runPatchCommands(cmds ...*exec.Cmd) ([]change.Commit, error) {
	patch, err := runCommands(cmds...)
	if err != nil {
		return nil, err
	}
	return change.ParseCommits(patch)
}

// parseRawDiff reads pairs of ":OLDMODE NEWMODE OLDBLOB NEWBLOB STATUS" and a path.
func parseRawDiff(list string) []*change.File {
	var files []*change.File
	for pair := range slices.Chunk(strings.Split(strings.TrimSuffix(list, "\x00"), "\x00"), 2) {
		fields := strings.Fields(strings.TrimPrefix(pair[0], ":"))
		f := &change.File{
			Path: pair[1], OldPath: pair[1], Status: change.Modified,
			OldMode: fields[0], NewMode: fields[1], Blob: fields[3], Opaque: true,
		}
		switch fields[4] {
		case "A":
			f.Status = change.Added
			f.OldPath = ""
		case "D":
			f.Status = change.Deleted
		}
		files = append(files, f)
	}
	return files
}
