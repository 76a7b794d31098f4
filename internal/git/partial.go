package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/loopward/change"
)

// The history is fetched to initialDepth commits, and deepened by depthFactor until it
// determines the merge base.
const (
	initialDepth = 16
	depthFactor  = 4
	maxDepth     = 1 << 24
)

// RemoteChange identifies a change in a remote repository.
type RemoteChange struct {
	GetRemote GetRemote
	// RefPrefix is the prefix of the mirror's refs for this change, such as "refs/loopward/1/".
	RefPrefix string
	// Base and Head are commit SHAs. Trusted is the commit whose tree is change.Change.Trusted.
	Base, Head, Trusted string
	// IsSettingsFile selects the files of Trusted to fetch in the same batch as the diff.
	IsSettingsFile func(path string) bool
	// OnFetchError receives the error of the first blob fetch that fails.
	OnFetchError func(error)
}

// FetchChange loads a change into the mirror r. It fetches the commits and trees back to the
// merge base, and the blobs of the diffs. The change's trees fetch any other blob when it is
// read, until ctx is cancelled.
func (r *Repo) FetchChange(ctx context.Context, remote RemoteChange) (*change.Change, error) {
	// The lock covers the diffs too, because another run's fetch moves the shallow boundary.
	unlock, err := r.acquireWriteLock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := r.fetchHistory(ctx, remote); err != nil {
		return nil, err
	}
	r.blobs = newBlobFetcher(ctx, r, remote)
	ids, err := r.listRequiredBlobs(ctx, remote)
	if err != nil {
		return nil, err
	}
	if err := r.blobs.fetchBlobs(ids); err != nil {
		return nil, err
	}
	c, err := r.LoadChange(ctx, remote.Base, remote.Head)
	if err == nil && remote.Trusted != remote.Base {
		c.Trusted = r.OpenTree(remote.Trusted)
	}
	return c, err
}

func (r *Repo) fetchHistory(ctx context.Context, remote RemoteChange) error {
	// An error here means that an object is missing, as after a killed fetch.
	if isSufficient, err := r.hasSufficientHistory(ctx, remote); err == nil && isSufficient {
		return nil
	}
	// A fetch that was killed, as when a push supersedes a run, leaves its lock file.
	if err := os.RemoveAll(filepath.Join(r.GitDir, "shallow.lock")); err != nil {
		return err
	}
	refspecs := []string{
		remote.Base + ":" + remote.RefPrefix + "base", remote.Head + ":" + remote.RefPrefix + "head", remote.Trusted + ":" + remote.RefPrefix + "trusted",
	}
	for depth := initialDepth; depth <= maxDepth; depth *= depthFactor {
		if err := r.fetchWithRetries(ctx, remote.GetRemote, fetchRequest{refspecs: refspecs, omitBlobs: true, depth: depth}); err != nil {
			return err
		}
		if isSufficient, err := r.hasSufficientHistory(ctx, remote); err != nil || isSufficient {
			return err
		}
	}
	return fmt.Errorf("no merge base of %.12s and %.12s within %d commits", remote.Base, remote.Head, maxDepth)
}

// hasSufficientHistory reports whether the merge base in the mirror is that of the full
// history. Finding a common ancestor does not prove that: a better one may be beyond the
// shallow boundary, and a diff from the wrong one would hide a revert. It is proved if only
// common ancestors are on the boundary, and one of them descends from all others.
func (r *Repo) hasSufficientHistory(ctx context.Context, remote RemoteChange) (bool, error) {
	// The excluded revision makes git fail if the trusted commit is missing.
	unshared, err := r.Run(ctx, "rev-list", remote.Base+"..."+remote.Head, "^"+remote.Trusted+"^{tree}", "--")
	if err != nil {
		return false, err
	}
	data, err := os.ReadFile(filepath.Join(r.GitDir, "shallow"))
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	boundary := map[string]bool{}
	for commit := range strings.FieldsSeq(string(data)) {
		boundary[commit] = true
	}
	isOnBoundary := func(commit string) bool { return boundary[commit] }
	if slices.ContainsFunc(strings.Fields(unshared), isOnBoundary) {
		return false, nil
	}
	mergeBases, err := r.Run(ctx, "merge-base", "--all", remote.Base, remote.Head)
	if err != nil && !IsNegativeResult(err) {
		return false, err
	}
	if len(strings.Fields(mergeBases)) <= 1 {
		return true, nil
	}
	// One merge base may descend from another beyond the boundary.
	ancestors, err := r.Run(ctx, "rev-list", remote.Base, remote.Head, "--")
	return !slices.ContainsFunc(strings.Fields(ancestors), isOnBoundary), err
}

// listRequiredBlobs returns the blobs of the change's diff, of each commit's diff, and of the
// settings files.
func (r *Repo) listRequiredBlobs(ctx context.Context, remote RemoteChange) ([]string, error) {
	mergeBase, err := r.findMergeBase(ctx, remote.Base, remote.Head, nil)
	if err != nil {
		return nil, err
	}
	commits, err := r.Run(ctx, "rev-list", remote.Head, "^"+remote.Base, "--")
	if err != nil {
		return nil, err
	}
	// A second commit on a line replaces the parents of the first. The line is last, because the
	// replacement persists.
	ids, err := r.listDiffBlobs(ctx, commits+"\n"+remote.Head+" "+mergeBase+"\n", "--stdin", "--root", "-c")
	if err != nil {
		return nil, err
	}
	files, err := r.listTreeFiles(remote.Trusted)
	for _, file := range files {
		if remote.IsSettingsFile(file.path) {
			ids = append(ids, file.id)
		}
	}
	return ids, err
}

// listDiffBlobs returns the blobs on all sides of the diff-tree command with args. It reads only trees.
func (r *Repo) listDiffBlobs(ctx context.Context, stdin string, args ...string) (ids []string, err error) {
	cmd := r.newCommand(ctx, append([]string{"diff-tree", "-r", "--raw", "--no-abbrev"}, args...)...)
	cmd.Stdin = strings.NewReader(stdin)
	list, err := runCommands(cmd)
	for line := range strings.Lines(list) {
		// A file's line has one mode for each side, one id for each side, and a status.
		header, _, _ := strings.Cut(line, "\t")
		fields := strings.Fields(strings.TrimLeft(header, ":"))
		sideCount := len(fields) / 2
		for i, mode := range fields[:sideCount] {
			if mode != "000000" && mode != change.ModeSubmodule {
				ids = append(ids, fields[sideCount+i])
			}
		}
	}
	return ids, err
}

// fetchDiffBlobs fetches the blobs of the diff-tree command with args, if r is a partial mirror.
func (r *Repo) fetchDiffBlobs(ctx context.Context, args []string) error {
	if r.blobs == nil {
		return nil
	}
	ids, err := r.listDiffBlobs(ctx, "", args...)
	if err != nil {
		return err
	}
	return r.blobs.fetchBlobs(ids)
}
