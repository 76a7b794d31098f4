// Package testutil provides tests with real git repositories and the built binary. Its
// subpackages include the fake GitHub server and the fake model.
package testutil

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Files maps paths to their contents.
type Files map[string]string

// Deleted is the content that deletes a file.
const Deleted = "\x00gone"

// Repo is a real git repository in a temporary directory.
type Repo struct {
	t   testing.TB
	Dir string
}

// NewRepo makes a repository with one commit of files on main.
func NewRepo(t testing.TB, files Files) *Repo {
	t.Helper()
	r := &Repo{t: t, Dir: t.TempDir()}
	r.RunGit("init", "-q", "-b", "main", "--template=")
	r.Commit(files)
	return r
}

// NewBranch makes a repository with before on main, and checks out a branch
// named "topic" whose one commit writes after on top of it.
func NewBranch(t testing.TB, before, after Files) *Repo {
	t.Helper()
	r := NewRepo(t, before)
	r.RunGit("switch", "-q", "-c", "topic")
	r.Commit(after)
	return r
}

// RunGit runs git in the repository and returns its trimmed output.
func (r *Repo) RunGit(args ...string) string {
	r.t.Helper()
	return strings.TrimSpace(r.RunGitRaw(args...))
}

// RunGitRaw is like Git, but does not trim the output, which would corrupt a patch.
func (r *Repo) RunGitRaw(args ...string) string {
	r.t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir = r.Dir
	cmd.Env = BuildEnv()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(out)
}

// WriteFiles writes or deletes files in the working tree.
func (r *Repo) WriteFiles(files Files) {
	r.t.Helper()
	for name, content := range files {
		path := filepath.Join(r.Dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if err == nil && content == Deleted {
			err = os.Remove(path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(content), 0o644)
		}
		if err != nil {
			r.t.Fatal(err)
		}
	}
}

// Commit writes files, commits the whole working tree and returns the commit.
func (r *Repo) Commit(files Files) string {
	r.t.Helper()
	r.WriteFiles(files)
	r.RunGit("add", "-A")
	r.RunGit("commit", "-q", "--allow-empty", "-m", "Change files")
	return r.RunGit("rev-parse", "HEAD")
}
