// Package paths classifies files by their path in the repository.
package paths

import (
	"path"
	"slices"
	"strings"
)

// GetExtension returns the extension of name in lower case, with its dot.
func GetExtension(name string) string { return strings.ToLower(path.Ext(name)) }

// IsInDirectory reports whether a parent directory of name is one of
// directories, ignoring case and surrounding underscores.
func IsInDirectory(name string, directories ...string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(path.Dir(name)), "/"), func(directory string) bool {
		return slices.Contains(directories, strings.Trim(directory, "_"))
	})
}

// IsFixture reports whether name is a test's input, which may be intentionally invalid.
func IsFixture(name string) bool {
	return IsInDirectory(name, "testdata", "test-data", "test_data", "fixture", "fixtures", "snapshots")
}

// IsTestData is IsFixture for a file that is known to contain data and not code.
func IsTestData(name string) bool {
	return IsFixture(name) || IsInDirectory(name, "test", "tests", "spec")
}

// IsWorkflow reports whether GitHub Actions loads name as a workflow.
func IsWorkflow(name string) bool {
	extension := GetExtension(name)
	return path.Dir(name) == ".github/workflows" && (extension == ".yml" || extension == ".yaml")
}

// MatchesAny reports whether baseName matches one of patterns, which must be
// valid for path.Match.
func MatchesAny(patterns []string, baseName string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, baseName)
		return matched
	})
}
