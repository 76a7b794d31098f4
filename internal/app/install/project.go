// Package install installs loopward in a repository, and checks an installation.
package install

import (
	"context"
	"fmt"
	"io/fs"
	"os"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/loopward/internal/git"
)

// A project is the working tree that contains the current directory, as a change.Tree.
// Symlinks cannot escape its root.
type project struct {
	repo      *git.Repo
	root      *os.Root
	workflows []workflow
}

func openProject(ctx context.Context) (*project, error) {
	clone, err := git.Open(ctx, ".")
	if err != nil {
		return nil, fmt.Errorf("%w: run this command in a clone of the repository to gate", err)
	}
	root, err := os.OpenRoot(clone.Root)
	if err != nil {
		clone.Close()
		return nil, fmt.Errorf("this repository has no working tree: %w", err)
	}
	return &project{clone, root, readWorkflows(root.FS())}, nil
}

func (p *project) close() {
	p.repo.Close()
	p.root.Close()
}

func (p *project) Read(path string) ([]byte, error) { return fs.ReadFile(p.root.FS(), path) }

func (p *project) Paths() ([]string, error) {
	return doublestar.Glob(p.root.FS(), "**", doublestar.WithFilesOnly())
}

func (p *project) hasFile(path string) bool {
	_, err := p.root.Lstat(path)
	return err == nil
}
