package evidence

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge/checks/testchanges"
	"github.com/org/loopward/judge/reports/evidence"
)

// runVariant runs command in a new workspace to which it has applied edits. It is the one
// mechanism behind base-tests, base-code and the baseline; mutants reuse one workspace.
func (r *commandRunner) runVariant(ctx context.Context, command evidence.Command, edits []fileEdit) (commandRun, error) {
	w, err := r.createWorkspace(ctx)
	if err != nil {
		return commandRun{}, fmt.Errorf("cannot copy the working tree: %w", err)
	}
	defer w.remove()
	return r.runInWorkspace(ctx, w, command, edits)
}

func (r *commandRunner) runInWorkspace(ctx context.Context, w *workspace, command evidence.Command, edits []fileEdit) (commandRun, error) {
	if err := w.applyEdits(edits); err != nil {
		return commandRun{}, fmt.Errorf("cannot edit the copy of the working tree: %w", err)
	}
	run := r.runCommand(ctx, w.directory, w.buildEnv(r.env, r.findPythonRoots()), command)
	run.isInPartialCopy = w.isPartial
	// With the working tree's paths, the output can be compared with the main run's.
	run.output = strings.ReplaceAll(run.output, w.directory, w.sourceRoot)
	for i, f := range run.getFailures() {
		run.Tests.Failures[i].Message = strings.ReplaceAll(f.Message, w.directory, w.sourceRoot)
	}
	return run, nil
}

// checkControl returns an error if control, a run in an unedited workspace, has a failure
// that main lacks. A variant's failure then says nothing about its edits.
func (r *commandRunner) checkControl(command evidence.Command, main, control commandRun) error {
	if !control.hasNewFailure(command, main) {
		return nil
	}
	return fmt.Errorf("the edited tests also fail in the copy; make the command build the git-ignored files that it needs. %s", command.DescribeFailure(r.maskRun(control)))
}

func (r *commandRunner) runControl(ctx context.Context, command evidence.Command, main commandRun) error {
	control, err := r.runVariant(ctx, command, nil)
	if err != nil {
		return err
	}
	return r.checkControl(command, main, control)
}

// buildEnv returns env with the paths into the working tree redirected to w, so that a
// variant neither imports the working tree's code nor writes to its build output.
func (w *workspace) buildEnv(env, pythonRoots []string) []string {
	const separator = string(os.PathListSeparator)
	var translated, pythonPath []string
	for _, root := range pythonRoots {
		pythonPath = append(pythonPath, filepath.Join(w.directory, root))
	}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		elements := strings.Split(value, separator)
		for i, element := range elements {
			// A path that the copy lacks can be that of an installed tool.
			if _, err := os.Lstat(w.translatePath(element)); err == nil {
				elements[i] = w.translatePath(element)
			}
		}
		switch name {
		case "PYTHONPATH":
			pythonPath = append(pythonPath, elements...)
		case "CARGO_TARGET_DIR":
		default:
			translated = append(translated, name+"="+strings.Join(elements, separator))
		}
	}
	if len(pythonPath) > 0 {
		translated = append(translated, "PYTHONPATH="+strings.Join(pythonPath, separator))
	}
	// Python's bytecode cache misses an edit of equal size within one second, and uv would
	// reinstall the project into the user's environment.
	return append(translated, "PYTHONDONTWRITEBYTECODE=1", "UV_NO_SYNC=1")
}

// findPythonRoots returns the import roots of the changed Python code. Without them in
// PYTHONPATH, an editable install imports the working tree in every variant.
func (r *commandRunner) findPythonRoots() []string {
	var roots []string
	for _, f := range r.change.Files {
		if path.Ext(f.Path) != ".py" || testchanges.IsTest(f.Path) {
			continue
		}
		root := ""
		if !strings.Contains(f.Path, "/") {
			root = "."
		}
		for directory := path.Dir(f.Path); directory != "."; directory = path.Dir(directory) {
			if _, err := os.Stat(filepath.Join(r.repo.Root, directory, "__init__.py")); err == nil {
				root = path.Dir(directory)
			} else if path.Base(directory) == "src" {
				root = directory
				break
			}
		}
		if root != "" && !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	return roots
}

// revertFiles returns the edits that restore the base's version of each changed path for
// which isReverted is true. A submodule is linked, not copied, and stays as it is.
func (r *commandRunner) revertFiles(isReverted func(name string) bool) ([]fileEdit, error) {
	var edits []fileEdit
	for _, f := range r.change.Files {
		if f.OldMode == change.ModeSubmodule || f.NewMode == change.ModeSubmodule {
			continue
		}
		if f.Status != change.Deleted && isReverted(f.Path) {
			edits = append(edits, fileEdit{path: f.Path})
		}
		if f.Status == change.Added || !isReverted(f.OldPath) {
			continue
		}
		content, err := r.change.Before.Read(f.OldPath)
		if err != nil {
			return nil, err
		}
		edits = append(edits, fileEdit{f.OldPath, cmp.Or(f.OldMode, regularFileMode), content})
	}
	return edits, nil
}

const regularFileMode = "100644"

// installedLockFiles lists the files that select the packages which a workspace shares
// with the working tree.
var installedLockFiles = []string{
	"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb",
	"uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "Gemfile.lock", "composer.lock",
}

// checkDependencies returns an error if the change edits the installed packages, which no
// variant can revert.
func (r *commandRunner) checkDependencies() error {
	for _, f := range r.change.Files {
		name := path.Base(f.Path)
		isRequirements := strings.Contains(f.Path, "requirements") && path.Ext(name) == ".txt"
		// A package that is only added does not alter the base's behaviour.
		isUpdated := f.Status != change.Added && (f.Binary || f.CountLines(change.Remove) > 0)
		if f.NewMode == change.ModeSubmodule || (isUpdated && (isRequirements || slices.Contains(installedLockFiles, name))) {
			return fmt.Errorf("the change edits %s, and only its new dependencies are installed", f.Path)
		}
	}
	return nil
}
