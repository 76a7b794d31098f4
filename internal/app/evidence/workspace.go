package evidence

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/loopward/change"
)

var (
	// dependencyDirectories lists the git-ignored directories that contain installed
	// packages. Other ignored directories are treated as build output and are not shared
	// with a workspace.
	dependencyDirectories = []string{"node_modules", ".venv", "venv", "vendor", ".bundle", ".yarn"}
	// cacheDirectories lists the directories that tools write to and can regenerate.
	cacheDirectories = []string{
		"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".cache", ".vite", ".vite-temp", ".vitest", ".tmp",
		".gradle", ".idea", ".vscode", "coverage", "htmlcov", OutputDirectory,
	}
)

// OutputDirectory is the git-ignored directory to which the commands that `loopward init`
// configures write their reports.
const OutputDirectory = ".loopward"

// workspace is a temporary copy of the working tree, in which a variant runs.
type workspace struct {
	// root prevents writes through a symlink to the user's files.
	root                  *os.Root
	directory, sourceRoot string
	// isPartial is true if the working tree has ignored directories that the copy lacks.
	isPartial bool
}

// fileEdit is the content of one path in a variant. An empty mode deletes the path.
type fileEdit struct {
	path, mode string
	content    []byte
}

func (r *commandRunner) createWorkspace(ctx context.Context) (*workspace, error) {
	tempDirectory, err := os.MkdirTemp("", "loopward-variant-")
	if err == nil {
		tempDirectory, err = filepath.EvalSymlinks(tempDirectory) // tools print resolved paths
	}
	if err != nil {
		return nil, err
	}
	// Keep the directory name and the git history: some tools derive the project name from
	// the directory, and some builds read the version from git.
	w := &workspace{directory: filepath.Join(tempDirectory, filepath.Base(r.repo.Root)), sourceRoot: r.repo.Root}
	if err := r.populateWorkspace(ctx, w); err != nil {
		w.remove()
		return nil, err
	}
	return w, nil
}

func (r *commandRunner) populateWorkspace(ctx context.Context, w *workspace) (err error) {
	for _, args := range [][]string{
		{"clone", "--quiet", "--shared", "--no-checkout", "--template=", w.sourceRoot, w.directory},
		{"-C", w.directory, "read-tree", "HEAD"},
	} {
		cmd := exec.CommandContext(ctx, "git", args...)
		cmd.Env = r.env
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("git: %s (%w)", bytes.TrimSpace(out), err)
		}
	}
	w.root, err = os.OpenRoot(w.directory)
	if err != nil {
		return err
	}
	files, err := r.repo.Run(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	ignored, err := r.repo.Run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return err
	}
	names := strings.FieldsFunc(files, isNUL)
	for _, name := range strings.FieldsFunc(ignored, isNUL) {
		switch {
		case isInDirectory(name, cacheDirectories):
		case !strings.HasSuffix(name, "/"):
			names = append(names, name)
		case slices.Contains(dependencyDirectories, path.Base(name)):
			err = errors.Join(err, w.linkEntries(path.Clean(name)))
		default:
			w.isPartial = true
		}
	}
	for _, name := range names {
		err = cmp.Or(err, w.copyEntry(path.Clean(name)))
	}
	return err
}

func (w *workspace) remove() {
	if w.root != nil {
		w.root.Close()
	}
	os.RemoveAll(filepath.Dir(w.directory))
}

func isNUL(r rune) bool { return r == 0 }

// isInDirectory reports whether the slash-separated name is or is below one of directoryNames.
func isInDirectory(name string, directoryNames []string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return slices.Contains(directoryNames, part) })
}

// translatePath returns the workspace's path for a path to the working tree's own code. It
// returns any other path unchanged.
func (w *workspace) translatePath(absolutePath string) string {
	relative, err := filepath.Rel(w.sourceRoot, absolutePath)
	if err != nil || !filepath.IsLocal(relative) || isInDirectory(filepath.ToSlash(relative), dependencyDirectories) {
		return absolutePath
	}
	return filepath.Join(w.directory, relative)
}

// linkEntries symlinks each entry of the directory name instead of the directory itself,
// so that a command that empties it, such as "npm ci", removes only symlinks.
func (w *workspace) linkEntries(name string) error {
	entries, err := os.ReadDir(filepath.Join(w.sourceRoot, name))
	err = cmp.Or(err, w.root.MkdirAll(name, 0o755))
	for _, entry := range entries {
		entryName := path.Join(name, entry.Name())
		target := filepath.Join(w.sourceRoot, entryName)
		switch {
		case slices.Contains(cacheDirectories, entry.Name()):
			continue
		case entry.IsDir() && strings.HasPrefix(entry.Name(), "@"): // an npm scope
			err = cmp.Or(err, w.linkEntries(entryName))
			continue
		case entry.Type() == fs.ModeSymlink && isInDirectory(name, dependencyDirectories):
			// A package of a monorepo must resolve to the variant's code.
			if resolved, err := filepath.EvalSymlinks(target); err == nil {
				target = w.translatePath(resolved)
			}
		}
		err = cmp.Or(err, w.root.Symlink(target, entryName))
	}
	return err
}

func (w *workspace) copyEntry(name string) error {
	sourcePath := filepath.Join(w.sourceRoot, name)
	info, err := os.Lstat(sourcePath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // deleted, and not yet staged
	}
	err = cmp.Or(err, w.root.MkdirAll(path.Dir(name), 0o755))
	if err != nil {
		return err
	}
	switch {
	case info.IsDir(): // a submodule
		return w.linkEntries(name)
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(sourcePath)
		if filepath.IsAbs(target) {
			target = w.translatePath(target)
		}
		return cmp.Or(err, w.root.Symlink(target, name))
	case !info.Mode().IsRegular():
		return nil
	}
	source, err := os.Open(sourcePath)
	if err != nil {
		return err
	}
	defer source.Close()
	file, err := w.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, source)
	return errors.Join(err, file.Close())
}

// applyEdits deletes before it writes, because a variant can replace a directory with a file.
func (w *workspace) applyEdits(edits []fileEdit) error {
	for _, edit := range edits {
		if err := w.root.RemoveAll(edit.path); err != nil {
			return err
		}
		// Python imports an empty directory as a package. Remove fails on any other directory.
		for parent := path.Dir(edit.path); parent != "." && w.root.Remove(parent) == nil; {
			parent = path.Dir(parent)
		}
	}
	for _, edit := range edits {
		if edit.mode == "" {
			continue
		}
		err := w.root.MkdirAll(path.Dir(edit.path), 0o755)
		switch edit.mode {
		case change.ModeSymlink:
			err = cmp.Or(err, w.root.Symlink(string(edit.content), edit.path))
		case "100755":
			err = cmp.Or(err, w.root.WriteFile(edit.path, edit.content, 0o755))
		default:
			err = cmp.Or(err, w.root.WriteFile(edit.path, edit.content, 0o644))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
