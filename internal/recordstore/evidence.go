package recordstore

import (
	"context"
	"path/filepath"

	"github.com/org/loopward/internal/git"
	"github.com/org/loopward/judge/reports/evidence"
)

// GetEvidencePath returns the path of the working tree's latest evidence report. Unlike the
// records, it is not shared between the working trees of one clone.
func GetEvidencePath(ctx context.Context, repo *git.Repo) (string, error) {
	dir, err := repo.Run(ctx, "rev-parse", "--absolute-git-dir")
	return filepath.Join(dir, "loopward", evidence.ArtifactName+".json"), err
}
