package git

import (
	"context"
	"os"
	"path/filepath"
	"sync"
)

// OpenMirror opens the private bare repository in dir, creating it if necessary. Pull requests are
// fetched into a mirror, so their files are never checked out and their git attributes have no
// effect.
func OpenMirror(ctx context.Context, dir string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, err
	}
	r := newRepo(dir, "GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
	r.GitDir = dir
	r.env = append(r.env, "GIT_DIR="+dir)
	unlock, err := r.acquireWriteLock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if _, err := os.Stat(filepath.Join(dir, "objects")); err != nil {
		if _, err := r.Run(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// writeLocks maps each mirror's GitDir to a semaphore of capacity 1. It serializes the writes
// of runs that share a mirror, which would otherwise each download the same history and move
// each other's shallow boundary.
var writeLocks sync.Map

func (r *Repo) acquireWriteLock(ctx context.Context) (unlock func(), err error) {
	stored, _ := writeLocks.LoadOrStore(r.GitDir, make(chan struct{}, 1))
	semaphore := stored.(chan struct{})
	select {
	case semaphore <- struct{}{}:
		return func() { <-semaphore }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
