package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/org/loopward/change"
)

// LoadWorkingChange returns the diff from the merge base with base to the working tree, including
// untracked files. The working tree is snapshotted into a temporary object directory, so the
// user's index and object database are not modified.
func (r *Repo) LoadWorkingChange(ctx context.Context, base string) (*change.Change, error) {
	if r.Root == "" {
		return nil, errors.New("this repository has no working tree; specify a commit with --head")
	}
	if err := r.useTempObjectDir(); err != nil {
		return nil, err
	}
	snapshotTree, err := r.snapshotWorkingTree(ctx)
	if err != nil {
		return nil, err
	}
	head, err := r.ResolveCommit(ctx, "HEAD")
	if err != nil && (base != "" || !errors.Is(err, ErrUnknownRevision)) {
		return nil, err
	}
	if headTree, _, _ := r.objects.readObject(head + "^{tree}"); headTree == snapshotTree {
		return r.buildChange(ctx, base, head, head)
	}
	c, err := r.buildChange(ctx, base, head, snapshotTree)
	if err != nil {
		return nil, err
	}
	if head == "" { // there is no commit yet
		c.Uncommitted, err = c.After.Paths()
		return c, err
	}
	names, err := r.Run(ctx, "diff-tree", "-r", "-z", "--name-only", head, snapshotTree, "--")
	c.Uncommitted = strings.FieldsFunc(names, func(r rune) bool { return r == 0 })
	return c, err
}

// useTempObjectDir redirects new objects to a temporary directory.
func (r *Repo) useTempObjectDir() (err error) {
	if r.tempObjectDir != "" {
		return nil
	}
	r.tempObjectDir, err = os.MkdirTemp("", "loopward-")
	if err != nil {
		return err
	}
	r.objects.stop()
	r.env = append(r.env,
		"GIT_OBJECT_DIRECTORY="+r.tempObjectDir,
		"GIT_ALTERNATE_OBJECT_DIRECTORIES="+strconv.Quote(filepath.Join(r.GitDir, "objects")))
	return nil
}

// snapshotWorkingTree stages everything in a copy of the index, and returns its tree.
func (r *Repo) snapshotWorkingTree(ctx context.Context) (string, error) {
	index := filepath.Join(r.tempObjectDir, "index")
	if err := copyIndex(r.indexPath, index); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	// "git add" would execute any filter that is missing from this list.
	filters, err := r.Run(ctx, "config", "--name-only", "--get-regexp", `^filter\.`)
	if err != nil && !IsNegativeResult(err) {
		return "", fmt.Errorf("listing the configured filters: %w", err)
	}
	options := []string{"-c", "core.looseCompression=0"}
	for key := range strings.Lines(filters) {
		options = append(options, "--config-env="+strings.TrimSuffix(key, "\n")+"=LOOPWARD_EMPTY")
	}
	var tree string
	for _, step := range [][]string{{"add", "--all"}, {"write-tree"}} {
		cmd := r.newCommand(ctx, append(options, step...)...)
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+index, "LOOPWARD_EMPTY=")
		tree, err = runCommands(cmd)
		if err != nil {
			return "", err
		}
	}
	return strings.TrimSpace(tree), nil
}

// copyIndex preserves the modification time, which git uses to detect racily clean entries:
// files modified in the same second as the index was written.
func copyIndex(source, destination string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(destination, data, 0o600), os.Chtimes(destination, info.ModTime(), info.ModTime()))
}
