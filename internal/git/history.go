package git

import (
	"context"
	"os/exec"
	"slices"
	"strings"

	"github.com/org/loopward/change"
)

// listedCommit is a commit between a change's base and its head.
type listedCommit struct {
	change.CommitMessage
	parents []string
}

// listCommits returns the commits between base and head, oldest first.
func (r *Repo) listCommits(ctx context.Context, base, head string) ([]listedCommit, error) {
	if head == "" || head == base {
		return nil, nil
	}
	args := []string{"rev-list", "--reverse", "--topo-order", "--parents", "--encoding=UTF-8", "--format=%B%x00", head}
	if base != "" {
		args = append(args, "^"+base)
	}
	list, err := r.Run(ctx, append(args, "--")...)
	if err != nil {
		return nil, err
	}
	var commits []listedCommit
	for entry := range strings.SplitSeq(list, "\x00") {
		header, message, _ := strings.Cut(strings.TrimPrefix(entry, "\n"), "\n")
		if ids := strings.Fields(strings.TrimPrefix(header, "commit ")); len(ids) > 0 {
			commits = append(commits, listedCommit{change.CommitMessage{SHA: ids[0], Text: message}, ids[1:]})
		}
	}
	return commits, nil
}

// readHistory returns the diff of each of listed. It omits head, unless hasUncommitted is true,
// because the diff of the whole change contains all of that commit's additions.
func (r *Repo) readHistory(ctx context.Context, listed []listedCommit, head string, hasUncommitted bool) ([]change.Commit, error) {
	if len(listed) == 0 {
		return nil, nil
	}
	var nonMerges []string
	var merges strings.Builder
	for _, commit := range listed {
		switch {
		case commit.SHA == head && !hasUncommitted:
		case len(commit.parents) > 1:
			merges.WriteString(commit.SHA + "\n")
		default:
			nonMerges = append(nonMerges, commit.SHA+"\n")
		}
	}
	var cmds []*exec.Cmd
	for batch := range slices.Chunk(nonMerges, 1+len(nonMerges)/chooseProcessCount(len(nonMerges))) {
		cmd := r.newPatchCommand(ctx, "--stdin", "--root", "--diff-filter=d")
		cmd.Stdin = strings.NewReader(strings.Join(batch, ""))
		cmds = append(cmds, cmd)
	}
	commits, err := runPatchCommands(cmds...)
	if err != nil {
		return nil, err
	}
	resolved, err := r.diffMergeResolutions(ctx, merges.String())
	return append(commits, resolved...), err
}

// diffMergeResolutions diffs the files that differ from every parent of each merge commit,
// which are those where the merge itself can introduce content.
func (r *Repo) diffMergeResolutions(ctx context.Context, merges string) ([]change.Commit, error) {
	if merges == "" {
		return nil, nil
	}
	cmd := r.newCommand(ctx, "diff-tree", "--stdin", "-r", "-z", "-c", "--raw")
	cmd.Stdin = strings.NewReader(merges)
	list, err := runCommands(cmd)
	if err != nil {
		return nil, err
	}
	var mergeSHAs []string
	paths := map[string][]string{}
	for fields := strings.Split(list, "\x00"); len(fields) > 1; fields = fields[1:] {
		if !strings.HasPrefix(fields[0], ":") {
			mergeSHAs = append(mergeSHAs, fields[0])
			continue
		}
		merge := mergeSHAs[len(mergeSHAs)-1]
		fields = fields[1:]
		paths[merge] = append(paths[merge], fields[0])
	}
	var commits []change.Commit
	for _, merge := range mergeSHAs {
		if len(paths[merge]) == 0 {
			continue
		}
		args := append([]string{merge + "^", merge, "--"}, paths[merge]...)
		// A path also matches the files of a directory that the merge replaced.
		if err := r.fetchDiffBlobs(ctx, args); err != nil {
			return nil, err
		}
		mergeDiffs, err := runPatchCommands(r.newPatchCommand(ctx, args...))
		if err != nil {
			return nil, err
		}
		for _, c := range mergeDiffs {
			commits = append(commits, change.Commit{SHA: merge, Files: c.Files})
		}
	}
	return commits, nil
}
