package review

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/org/loopward/internal/git"
)

// selectStagedChange returns o with Base and Head set to the staged change. The
// index becomes a commit on no branch, so the checks read whole files and
// nothing that is unstaged. Before the first commit it selects the working tree.
func selectStagedChange(ctx context.Context, repo *git.Repo, o Options) (Options, error) {
	if o.Base != "" || o.Head != "" || o.Patch != nil {
		return o, errors.New("--staged cannot be combined with --base, --head or a patch")
	}
	if o.RunsDir == "" {
		// Separate records keep a commit from using a branch's rounds or lifting its stop.
		o.RunsDir = filepath.Join(repo.GitDir, "loopward", "hook")
	}
	if _, err := repo.Run(ctx, "rev-parse", "--quiet", "--verify", "HEAD"); git.IsNegativeResult(err) {
		return o, nil
	} else if err != nil {
		return o, err
	}
	tree, err := repo.Run(ctx, "write-tree")
	if err != nil {
		return o, err
	}
	o.Base = "HEAD"
	o.Head, err = repo.Run(ctx, "-c", "user.name=loopward", "-c", "user.email=loopward@example.invalid", "commit-tree", "--no-gpg-sign", "-p", "HEAD", "-m", "staged", tree)
	return o, err
}
