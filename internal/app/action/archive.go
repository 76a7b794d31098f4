package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/internal/recordstore"
)

const (
	uploadTimeout = 2 * time.Minute
	// cancelledUploadTimeout is shorter than the runner's grace period for a cancelled step.
	cancelledUploadTimeout = 5 * time.Second
)

// recordArchive stores the job's audit records in the workspace and as artifacts.
type recordArchive struct {
	// dir is relative to the workspace, the only directory that the Action's container shares
	// with later steps.
	dir string
	// paths maps a run id to the path of its stored record.
	paths map[string]string
}

// storeRecord stores record, unless it is already stored, and returns its artifact URL.
func (a *recordArchive) storeRecord(ctx context.Context, record *audit.Record) (string, error) {
	if _, isStored := a.paths[record.Run.ID]; isStored {
		return "", nil
	}
	if a.paths == nil {
		a.paths = map[string]string{}
	}
	path, saveErr := a.writeToWorkspace(record)
	a.paths[record.Run.ID] = path
	id, err := uploadRecord(ctx, record)
	if err != nil {
		return "", errors.Join(saveErr, fmt.Errorf("uploading the audit record: %w", err))
	}
	return os.ExpandEnv("$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID/artifacts/") + id, saveErr
}

func (a *recordArchive) writeToWorkspace(record *audit.Record) (string, error) {
	workspace := cmp.Or(os.Getenv("GITHUB_WORKSPACE"), ".")
	if a.dir == "" {
		// With a fixed name, a checkout of the pull request could put a symlink at this path.
		dir, err := os.MkdirTemp(workspace, "loopward-audit-")
		if err != nil {
			return "", fmt.Errorf("creating the audit directory: %w", err)
		}
		a.dir = filepath.Base(dir)
	}
	directory, err := recordstore.Save(filepath.Join(workspace, a.dir), record)
	if err != nil {
		return "", err
	}
	// The container runs as root, and the runner's user must be able to clean up.
	err = errors.Join(os.Chmod(directory, 0o777), os.Chmod(filepath.Dir(directory), 0o777))
	return filepath.Join(a.dir, record.Run.ID, recordstore.RecordFileName), err
}

func uploadRecord(ctx context.Context, record *audit.Record) (id string, err error) {
	u, err := newUploader()
	if err != nil {
		return "", err
	}
	files, err := recordstore.RenderFiles(record)
	if err != nil {
		return "", err
	}
	timeout := uploadTimeout
	if ctx.Err() != nil {
		ctx = context.WithoutCancel(ctx)
		timeout = cancelledUploadTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// A name must be unique among all the jobs and attempts of a workflow run.
	return u.uploadArtifact(ctx, fmt.Sprintf("loopward-audit-%d-%s", record.Subject.Number, record.Run.ID), files)
}
