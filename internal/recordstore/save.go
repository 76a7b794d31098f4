// Package recordstore stores audit records on disk, in one directory per run.
package recordstore

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/audit/render"
	"github.com/org/loopward/internal/git"
	"github.com/org/loopward/internal/parallel"
)

// RecordFileName is the file name of the record in a run directory or artifact.
const RecordFileName = "audit.json"

// NewRunID returns a unique run ID that sorts by time. It ends with a digest of thread, so that a
// thread's last run can be found without opening other records.
func NewRunID(now time.Time, thread string) string {
	return now.UTC().Format("20060102T150405.000000Z") + "-" + strings.ToLower(rand.Text()[:4]) + formatThreadSuffix(thread)
}

func formatThreadSuffix(thread string) string {
	if thread == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(thread))
	return "-" + hex.EncodeToString(sum[:6])
}

// GetDefaultDir returns the default runs directory: inside the git directory, which git status and
// reviews ignore, or in the user's cache directory if repo is nil.
func GetDefaultDir(repo *git.Repo) (string, error) {
	if repo != nil {
		return filepath.Join(repo.GitDir, "loopward", "runs"), nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("cannot determine the runs directory (%w); specify it with --runs-dir", err)
	}
	return filepath.Join(cache, "loopward", "runs"), nil
}

// File is a record rendered in one output format.
type File struct {
	Name string
	Data []byte
}

// RenderFiles renders the files of a run directory or artifact.
func RenderFiles(r *audit.Record) ([]File, error) {
	var record, events bytes.Buffer
	var markdown string
	var err error
	renderers := []func(){
		func() { err = errors.Join(r.WriteJSON(&record), r.WriteEvents(&events)) },
		func() { markdown = render.Markdown(r, render.Options{}) },
	}
	parallel.Each(len(renderers), func(i int) { renderers[i]() })
	return []File{{RecordFileName, record.Bytes()}, {"audit.md", []byte(markdown)}, {"events.jsonl", events.Bytes()}}, err
}

// Save writes r to a run directory under dir and returns its path. Each file is replaced
// atomically, so a killed process leaves no partial file.
func Save(dir string, r *audit.Record) (string, error) {
	runDirectory := filepath.Join(dir, r.Run.ID)
	files, err := RenderFiles(r)
	if err == nil {
		err = os.MkdirAll(runDirectory, 0o755)
	}
	// If dir is in a working tree, the .gitignore excludes the run from the next review.
	for _, f := range append(files, File{".gitignore", []byte("*\n")}) {
		path := filepath.Join(runDirectory, f.Name)
		if err == nil {
			err = os.WriteFile(path+".new", f.Data, 0o644)
		}
		if err == nil {
			err = os.Rename(path+".new", path)
		}
	}
	if err != nil {
		return "", fmt.Errorf("cannot write the audit: %w", err)
	}
	return runDirectory, nil
}

// NewCheckpointWriter returns a function that saves a run's unfinished records.
func NewCheckpointWriter(dir string) func(*audit.Record) error {
	return func(unfinished *audit.Record) error {
		_, err := Save(dir, unfinished)
		return err
	}
}
