package git

import (
	"context"
	"slices"
	"strings"
)

// Commit is one commit in a branch's first-parent history.
type Commit struct {
	SHA string
	// Parent is the SHA of the first parent, or empty for a root commit.
	Parent  string
	Subject string
}

// ListFirstParentCommits returns the first-parent history of tip, newest first. limit is a
// rev-list argument, such as "^COMMIT".
func (r *Repo) ListFirstParentCommits(ctx context.Context, tip, limit string) ([]Commit, error) {
	out, err := r.Run(ctx, "rev-list", "--first-parent", "--encoding=UTF-8", "--format=%x00%H %P%x00%s%x00", limit, tip, "--")
	if err != nil {
		return nil, err
	}
	var commits []Commit
	// Each commit has three fields: the rev-list header line, the SHAs and the subject.
	for fields := range slices.Chunk(strings.Split(out, "\x00"), 3) {
		if len(fields) == 3 {
			ids := append(strings.Fields(fields[1]), "")
			commits = append(commits, Commit{SHA: ids[0], Parent: ids[1], Subject: fields[2]})
		}
	}
	return commits, nil
}
