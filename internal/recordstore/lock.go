package recordstore

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/org/loopward/audit"
)

const lockPollInterval = 50 * time.Millisecond

// LockThread creates dir and waits until no other process is reviewing thread,
// so that each run reads the previous run's spend and rounds. It reports a wait
// to progress, which may be nil. The lock ends with the process at the latest.
func LockThread(ctx context.Context, dir, thread string, progress func(audit.Event)) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, ".thread"+formatThreadSuffix(thread)+".lock"))
	for {
		locked, err := lock.TryLock()
		if err == nil && !locked {
			if progress != nil {
				progress(audit.Event{At: time.Now().UTC(), Kind: "wait", Message: "Waiting for another review of this change to finish."})
			}
			_, err = lock.TryLockContext(ctx, lockPollInterval)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot lock the audit records in %s: %w", dir, err)
		}
		if isLockFileLinked(lock) {
			break
		}
		_ = lock.Unlock()
	}
	// The file is removed so that dir contains only runs.
	return func() {
		removeErr := os.Remove(lock.Path())
		_ = lock.Unlock()
		if removeErr != nil {
			_ = os.Remove(lock.Path()) // Windows removes a file only once it is closed
		}
	}, nil
}

// isLockFileLinked is false if the previous owner removed the file between
// this process opening it and locking it.
func isLockFileLinked(lock *flock.Flock) bool {
	locked, lockedErr := lock.Stat()
	current, currentErr := os.Stat(lock.Path())
	return lockedErr == nil && currentErr == nil && os.SameFile(locked, current)
}
