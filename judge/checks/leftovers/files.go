package leftovers

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/internal/content"
	"github.com/org/loopward/judge/checks/internal/ignore"
	"github.com/org/loopward/judge/checks/internal/manifest"
	"github.com/org/loopward/judge/checks/internal/paths"
)

const largeBinaryBytes = 1 << 20

var (
	dependencyDirectories = []string{"node_modules", "bower_components", ".pnpm-store", ".venv", "site-packages", ".tox", ".nox"}
	cacheDirectories      = []string{"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".gradle", ".next", ".nuxt", ".svelte-kit", ".turbo", ".nyc_output", "htmlcov", ".terraform"}
	// ambiguousDirectories also name source directories, so they count only with other evidence.
	ambiguousDirectories = []string{"dist", "build", "target", "out", "bin", "obj", "coverage", "vendor", "venv", "Pods"}
	compiledExtensions   = []string{".class", ".o", ".rlib", ".rmeta", ".pdb", ".map"}
	backupPatterns       = []string{"*.orig", "*.rej", "*.bak", "*.swp", "*.swo", "*~", "*.pyc", ".ds_store", "thumbs.db", "nohup.out", "npm-debug.log", "yarn-error.log"}
)

// fileChecker reports files by their path and size.
type fileChecker struct {
	change        *change.Change
	before, after *manifest.Index
	// seenDirectories is true for a reported directory, and false for one that was already tracked.
	seenDirectories map[string]bool
}

func newResult(finding judge.Finding) judge.Result {
	return judge.Result{Findings: []judge.Finding{finding}}
}

func (c fileChecker) checkFile(f *change.File) judge.Result {
	if isLicense(f.OldPath) && f.Status != change.Copied && (f.Status == change.Deleted || !isLicense(f.Path) || isEmptied(f)) {
		return c.checkRemovedLicense(f)
	}
	if (f.Status != change.Added && f.Status != change.Copied) || paths.IsFixture(f.Path) || c.isInReportedDirectory(f.Path) {
		return judge.Result{}
	}
	if directory, rule := c.findGeneratedDirectory(f.Path); rule != "" {
		return newResult(newDirectoryFinding(f, directory, rule))
	}
	if paths.MatchesAny(backupPatterns, strings.ToLower(path.Base(f.Path))) && !manifest.IsThirdPartyOrFixture(f.Path) {
		return newResult(judge.Finding{
			Rule: ruleBackupFile, Severity: judge.Low, Path: f.Path, Anchor: f.Path,
			Message: "A merge tool, an editor or another program left this file behind. Delete it.",
		})
	}
	if f.Binary && c.change.After != nil {
		return c.checkBinarySize(f)
	}
	return judge.Result{}
}

func newDirectoryFinding(f *change.File, directory, rule string) judge.Finding {
	finding := judge.Finding{
		Rule: rule, Severity: judge.Low, Path: f.Path, Anchor: directory,
		Message: fmt.Sprintf("This commits `%s/`, which appears to be generated. Remove it and add it to `.gitignore`.", directory),
	}
	if rule == ruleDependencyDirectory {
		finding.Severity = judge.Medium
		finding.Gate = judge.GatePolicy
		finding.Message = fmt.Sprintf("This commits `%s/`, a directory of installed packages. Remove it and add it to `.gitignore`.", directory)
	}
	return finding
}

func (c fileChecker) isInReportedDirectory(name string) bool {
	for directory := range manifest.IterateAncestors(name) {
		if c.seenDirectories[directory] {
			return true
		}
	}
	return false
}

// findGeneratedDirectory returns the outermost new generated directory that contains name, and its rule.
func (c fileChecker) findGeneratedDirectory(name string) (directory, rule string) {
	for _, directory := range slices.Backward(slices.Collect(manifest.IterateAncestors(name))) {
		if _, isSeen := c.seenDirectories[directory]; isSeen {
			return "", ""
		}
		rule := c.classifyDirectory(directory, name)
		if rule == "" {
			continue
		}
		isNew := !containsDirectory(c.before, directory)
		c.seenDirectories[directory] = isNew
		if isNew {
			return directory, rule
		}
		break
	}
	return "", ""
}

func (c fileChecker) classifyDirectory(directory, name string) (rule string) {
	switch base := path.Base(directory); {
	case slices.Contains(dependencyDirectories, base) && !paths.IsTestData(directory):
		return ruleDependencyDirectory
	case slices.Contains(cacheDirectories, base), strings.HasSuffix(base, ".egg-info"):
		return ruleBuildOutput
	case !slices.Contains(ambiguousDirectories, base), path.Base(name) == ".gitkeep", path.Base(name) == ".keep":
		return ""
	case base == "venv" && path.Base(name) == "pyvenv.cfg":
		return ruleDependencyDirectory
	case base == "dist", slices.Contains(compiledExtensions, paths.GetExtension(name)), ignore.IsIgnored(c.before, name),
		strings.HasPrefix(strings.ToLower(name[len(directory):]), "/debug/"), name == directory+"/autoload.php":
		return ruleBuildOutput
	}
	return ""
}

func containsDirectory(index *manifest.Index, directory string) bool {
	names := index.ListPaths()
	i, _ := slices.BinarySearch(names, directory+"/")
	return i < len(names) && strings.HasPrefix(names[i], directory+"/")
}

func (c fileChecker) checkBinarySize(f *change.File) judge.Result {
	data, err := c.change.After.Read(f.Path)
	size := fmt.Sprintf("%.1f MiB", float64(len(data))/(1<<20))
	switch {
	case errors.Is(err, change.ErrFileTooLarge):
		size = fmt.Sprintf("over %d MiB", change.MaxFileBytes>>20)
	case err != nil:
		return content.NewGapResult(checkName, f, err)
	case len(data) < largeBinaryBytes:
		return judge.Result{}
	}
	return newResult(judge.Finding{
		Rule: ruleLargeBinary, Severity: judge.Low, Path: f.Path, Anchor: f.Path,
		Message: fmt.Sprintf("This binary file is %s, and stays in every clone once it is merged. Consider Git LFS or a release asset.", size),
	})
}
