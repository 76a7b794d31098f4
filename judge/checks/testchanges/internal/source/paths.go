package source

import (
	"path"
	"slices"
	"strings"
)

var testDirectories = []string{
	"test", "tests", "testing", "__tests__", "__mocks__", "__snapshots__", "__fixtures__", "cypress",
	"e2e", "testdata", "testutil", "testutils", "testhelpers", "testfixtures", "integrationtest", "androidtest", "unittests",
}

// IsTest reports whether filePath is a test or a file that only tests use, such
// as a helper, a fixture or a snapshot.
func IsTest(filePath string) bool {
	language := LanguageOf(filePath)
	if language != nil {
		if strings.Contains("/"+filePath, "/src/main/") && slices.Contains([]string{"Java", "Kotlin", "Scala"}, language.Name) {
			return false
		}
		usesSpecDirectory := language.Name == "JavaScript" || language.Name == "Ruby"
		if HasTestName(filePath) || (usesSpecDirectory && strings.Contains("/"+filePath, "/spec/")) {
			return true
		}
	}
	for directory := range strings.SplitSeq(strings.ToLower(path.Dir(filePath)), "/") {
		if slices.Contains(testDirectories, directory) || HasAnyPrefix(directory, "test-", "test_") || HasAnySuffix(directory, "-tests", "_tests", ".tests", ".test") {
			return true
		}
	}
	return false
}

// HasTestName reports whether the base name of filePath follows its language's convention for tests.
func HasTestName(filePath string) bool {
	language := LanguageOf(filePath)
	return language != nil && language.testFile.Matches(strings.TrimSuffix(path.Base(filePath), path.Ext(filePath)))
}

// IsTestCode reports whether filePath is the source code of tests or of their helpers.
func IsTestCode(filePath string) bool {
	language := LanguageOf(filePath)
	if language == nil || ContainsAny("/"+filePath, "/node_modules/", "/vendor/") {
		return false
	}
	isData := ContainsAny("/"+filePath, "/testdata/", "/resources/") && language.Name != "testscript"
	return !isData && IsTest(filePath)
}

// IsSnapshot reports whether filePath holds recorded output that tests compare with.
func IsSnapshot(filePath string) bool {
	base := strings.ToLower(path.Base(filePath))
	switch {
	case LanguageOf(filePath) != nil:
		return false
	case HasAnySuffix(base, ".snap", ".golden", ".ambr"), ContainsAny(base, ".approved.", ".verified.", ".golden."),
		ContainsAny("/"+filePath, "/__snapshots__/", "/__image_snapshots__/", "-snapshots/"):
		return true
	}
	hasSnapshotName := ContainsAny(base, "expected", "golden", ".want") || HasAnySuffix(base, ".stderr", ".stdout")
	return (hasSnapshotName || ContainsAny(filePath, "/snapshots/", "/golden/", "/expected/")) && IsTest(filePath)
}

// Stem returns the base name of filePath up to its first dot.
func Stem(filePath string) string {
	stem, _, _ := strings.Cut(strings.TrimPrefix(path.Base(filePath), "."), ".")
	return stem
}

// SortByProximity sorts paths so that those with the longest prefix in common with origin come first.
func SortByProximity(paths []string, origin string) {
	commonPrefixLength := func(filePath string) int {
		length := 0
		for length < min(len(filePath), len(origin)) && filePath[length] == origin[length] {
			length++
		}
		return length
	}
	slices.SortStableFunc(paths, func(a, b string) int { return commonPrefixLength(b) - commonPrefixLength(a) })
}

// HasAnyPrefix reports whether text starts with one of prefixes.
func HasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// HasAnySuffix reports whether text ends with one of suffixes.
func HasAnySuffix(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}

// ContainsAny reports whether text contains one of substrings.
func ContainsAny(text string, substrings ...string) bool {
	return slices.ContainsFunc(substrings, func(substring string) bool { return strings.Contains(text, substring) })
}

// ModuleName returns the name by which other files import filePath.
func ModuleName(filePath string) string {
	stem := Stem(filePath)
	if path.Ext(filePath) != ".go" && !slices.Contains([]string{"index", "mod", "lib", "__init__"}, stem) {
		return stem
	}
	return path.Base(strings.TrimSuffix(path.Dir(filePath), "/src"))
}
