package git

import (
	"context"
	"fmt"
	"io/fs"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"github.com/org/loopward/change"
)

const (
	// minItemsPerProcess is the number of files or commits that amortizes the start-up cost of a
	// git process.
	minItemsPerProcess = 4
	maxProcesses       = 8
	// maxPathBytes keeps a path list within the command-line length limit of every platform.
	maxPathBytes = 24 << 10
)

// diffTrees diffs two trees; listed contains their differing files. git diff is
// single-threaded and dominates a review's run time, so modified files are partitioned among
// several processes. All other files stay in one process, which detects renames.
func (r *Repo) diffTrees(ctx context.Context, before, after string, listed []*change.File) ([]*change.File, error) {
	cmds := []*exec.Cmd{r.newPatchCommand(ctx, before, after, "--")}
	if partitions := partitionPaths(listed); partitions != nil {
		cmds[0] = r.newPatchCommand(ctx, "--diff-filter=m", before, after, "--")
		for _, paths := range partitions {
			cmds = append(cmds, r.newPatchCommand(ctx, append([]string{before, after, "--"}, paths...)...))
		}
	}
	commits, err := runPatchCommands(cmds...)
	if err != nil {
		return nil, err
	}
	diffedPaths := map[string]bool{}
	for _, commit := range commits {
		slices.SortStableFunc(commit.Files, func(a, b *change.File) int { return strings.Compare(a.Path, b.Path) })
		for _, f := range commit.Files {
			diffedPaths[f.Path] = true
			diffedPaths[f.OldPath] = true
		}
	}
	if i := slices.IndexFunc(listed, func(f *change.File) bool { return !diffedPaths[f.Path] }); i >= 0 {
		return nil, fmt.Errorf("git lists %q as changed, but returned no diff for it", listed[i].Path)
	}
	return change.SquashCommits(commits)
}

func chooseProcessCount(itemCount int) int {
	return max(1, min(runtime.GOMAXPROCS(0), itemCount/minItemsPerProcess, maxProcesses))
}

// partitionPaths partitions the paths of the modified files into one group per process, or
// returns nil if a single process should diff them all.
func partitionPaths(listed []*change.File) [][]string {
	var modifiedPaths []string
	pathBytes := 0
	for _, f := range listed {
		// The first two digits of a mode are the file type. The "m" diff filter does not exclude type changes.
		if f.Status != change.Modified || f.OldMode[:2] != f.NewMode[:2] {
			continue
		}
		// git normalizes such a path in its arguments, and the result would not match.
		if !fs.ValidPath(f.Path) || strings.ContainsFunc(f.Path, func(r rune) bool { return r > unicode.MaxASCII || r == '\\' }) {
			return nil
		}
		modifiedPaths = append(modifiedPaths, f.Path)
		pathBytes += len(f.Path) + 1
	}
	processCount := chooseProcessCount(len(modifiedPaths))
	if processCount < 2 || pathBytes > maxProcesses*maxPathBytes {
		return nil
	}
	partitions := make([][]string, max(processCount, 1+pathBytes/maxPathBytes))
	for i, path := range modifiedPaths {
		partitions[i%len(partitions)] = append(partitions[i%len(partitions)], path)
	}
	return slices.DeleteFunc(partitions, func(paths []string) bool { return paths == nil })
}
