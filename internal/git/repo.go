// Package git reads changes and files from a repository. It uses plumbing
// commands with fixed settings, so no user's configuration alters a result,
// and it runs no hook, filter or external diff.
package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Repo is an open repository. Close it to end its git process.
type Repo struct {
	// Root is the top-level directory of the working tree, or empty in a bare repository.
	Root string
	// GitDir is the common git directory, shared by all working trees.
	GitDir string

	dir       string
	indexPath string
	env       []string
	objects   *objectReader
	// blobs is nil unless FetchChange has made this a partial mirror.
	blobs *blobFetcher
	// tempObjectDir stores the objects of uncommitted changes until Close.
	tempObjectDir string
}

// configOverrides override the user configuration that affects plumbing commands.
var configOverrides = []string{
	"-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.attributesFile=" + os.DevNull,
	"-c", "core.quotePath=true", "-c", "core.safecrlf=false", "-c", "core.splitIndex=false",
	"-c", "gc.auto=0", "-c", "maintenance.auto=false", "--no-replace-objects", "--literal-pathspecs",
}

// ErrNoRepository is returned by Open outside a git repository.
var ErrNoRepository = errors.New("not in a git repository")

// Open opens the repository that contains dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	r := newRepo(dir, "GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF", "GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_NOGLOB_PATHSPECS")
	// In a bare repository, git prints the first two paths and then fails.
	out, err := r.Run(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir", "--git-path", "index", "--show-toplevel")
	paths := strings.Split(out, "\n")
	switch {
	case isFatalError(err, "not a git repository"):
		return nil, ErrNoRepository
	case err != nil && !isFatalError(err, "must be run in a work tree"):
		return nil, err
	case len(paths) < 2 || (err == nil && len(paths) < 3):
		return nil, fmt.Errorf("unexpected output from git rev-parse: %q", out)
	}
	r.GitDir = paths[0]
	r.indexPath = paths[1]
	if err == nil {
		r.Root = paths[2]
		r.dir = paths[2]
	}
	return r, nil
}

func newRepo(dir string, unsetVariables ...string) *Repo {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(unsetVariables, name)
	})
	r := &Repo{dir: dir, env: append(env, "LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "GIT_ATTR_NOSYSTEM=1")}
	r.objects = &objectReader{repo: r}
	return r
}

// Close terminates the repository's git process and removes its temporary files.
func (r *Repo) Close() {
	r.objects.stop()
	if r.tempObjectDir != "" {
		_ = os.RemoveAll(r.tempObjectDir)
	}
}

// Run runs git and returns its output without the final newline.
func (r *Repo) Run(ctx context.Context, args ...string) (string, error) {
	out, err := runCommands(r.newCommand(ctx, args...))
	return strings.TrimSuffix(out, "\n"), err
}

func (r *Repo) newCommand(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append(slices.Clone(configOverrides), args...)...)
	cmd.Dir = r.dir
	cmd.Env = slices.Clip(r.env)
	return cmd
}
