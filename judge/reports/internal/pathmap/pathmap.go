// Package pathmap resolves the paths in a report to the files of a repository.
package pathmap

import (
	"iter"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/change"
)

// maxSuffixCandidates limits the candidate files for a path that shares only a suffix
// with them. Thousands of files can be named index.js.
const maxSuffixCandidates = 64

// pathMapping converts a reported path to a repository path: remove checkoutPrefix,
// then prepend workingDirectory, the repository directory in which the linter ran.
type pathMapping struct{ checkoutPrefix, workingDirectory string }

// Candidate is a repository file that a reported path may refer to.
type Candidate struct {
	File string
	pathMapping
	// suffixLength is the length of the common suffix of file and the reported path.
	suffixLength int
}

// IsRelativeToRoot reports whether the reported path starts at the repository's root.
func (c Candidate) IsRelativeToRoot() bool { return c.workingDirectory == "" }

// ListFiles returns the sorted paths that a report can refer to. isFullTree is false
// if c is a patch, for which only the changed files are known.
func ListFiles(c *change.Change) (files []string, isFullTree bool, err error) {
	if c.After != nil {
		files, err = c.After.Paths()
		return files, true, err
	}
	for _, f := range c.Files {
		if f.Status != change.Deleted {
			files = append(files, f.Path)
		}
	}
	slices.Sort(files)
	return files, false, nil
}

// Resolve maps each path in reported to its matching files: none, one, or several
// if it is ambiguous. isFullTree is true if files lists the whole repository, and
// false if it lists only the files of a patch.
func Resolve(reported, files []string, isFullTree bool) map[string][]Candidate {
	baseNames := map[string]bool{}
	for _, name := range reported {
		baseNames[path.Base(Normalize(name))] = true
	}
	files = slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !baseNames[path.Base(file)] })
	slices.SortStableFunc(files, func(a, b string) int { return len(a) - len(b) })
	filesBySuffix := map[string][]string{}
	for _, file := range files {
		for suffix := range iterateSuffixes(file) {
			filesBySuffix[suffix] = append(filesBySuffix[suffix], file)
		}
	}
	// All paths of one linter run share a mapping, so prefer the mapping that matches all
	// of them.
	candidates := map[string][]Candidate{}
	matchCounts := map[pathMapping]int{}
	matchedPathCount := 0
	for _, name := range reported {
		candidates[name] = findCandidates(Normalize(name), filesBySuffix, isFullTree)
		for _, c := range candidates[name] {
			matchCounts[c.pathMapping]++
		}
		matchedPathCount += min(1, len(candidates[name]))
	}
	resolved := make(map[string][]Candidate, len(reported))
	for name, matches := range candidates {
		matches = FilterPreferred(matches, func(c Candidate) bool { return matchCounts[c.pathMapping] == matchedPathCount })
		maxSuffixLength := 0
		for _, c := range matches {
			maxSuffixLength = max(maxSuffixLength, c.suffixLength)
		}
		matches = FilterPreferred(matches, func(c Candidate) bool { return c.suffixLength == maxSuffixLength })
		resolved[name] = slices.DeleteFunc(matches, func(c Candidate) bool { return isUntracked(c, matchCounts) })
	}
	return resolved
}

// findCandidates returns the files that are a suffix of name, and those that share the
// longest suffix with it. Each list in filesBySuffix is sorted by ascending length.
func findCandidates(name string, filesBySuffix map[string][]string, isFullTree bool) []Candidate {
	var candidates []Candidate
	absolute := name[0] == '/'
	for suffix := range iterateSuffixes(name) {
		files := filesBySuffix[suffix]
		prefix := name[:len(name)-len(suffix)]
		switch {
		case len(files) == 0 || prefix == "":
		// The root of an absolute path may be a repository directory mounted under another
		// name, as in a container.
		case absolute && isFullTree && candidates == nil:
			files = files[:min(len(files), maxSuffixCandidates)]
		case files[0] == suffix && (absolute || strings.Contains(suffix, "/")):
			files = files[:1]
		default:
			files = nil
		}
		for _, file := range files {
			candidates = append(candidates, Candidate{file, pathMapping{prefix, file[:len(file)-len(suffix)]}, len(suffix)})
		}
	}
	return candidates
}

// iterateSuffixes yields name, then the suffix after each slash.
func iterateSuffixes(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for more := true; more && yield(name); {
			_, name, more = strings.Cut(name, "/")
		}
	}
}

// isUntracked reports whether the reported path of c is inside the checkout that the
// report's other paths resolve to. It then refers to an untracked file, such as one in
// node_modules.
func isUntracked(c Candidate, matchCounts map[pathMapping]int) bool {
	for end := range len(c.checkoutPrefix) {
		isDirectory := (end == 0 && c.checkoutPrefix[0] != '/') || (end > 0 && c.checkoutPrefix[end-1] == '/')
		if isDirectory && matchCounts[pathMapping{checkoutPrefix: c.checkoutPrefix[:end]}] >= matchCounts[c.pathMapping] {
			return true
		}
	}
	return false
}

// FilterPreferred returns the candidates that satisfy predicate, or all of them if
// none does.
func FilterPreferred(candidates []Candidate, predicate func(Candidate) bool) []Candidate {
	if !slices.ContainsFunc(candidates, predicate) {
		return candidates
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(c Candidate) bool { return !predicate(c) })
}

// Normalize converts name, a path or file URI, to a clean slash-separated path,
// with a leading slash if it is absolute.
func Normalize(name string) string {
	if uri, ok := strings.CutPrefix(name, "file:"); ok {
		name = uri
		if decoded, err := url.PathUnescape(uri); err == nil {
			name = decoded
		}
	}
	name = strings.ReplaceAll(name, `\`, "/")
	if hasDriveLetter(name) {
		name = "/" + name
	}
	name = path.Clean(name)
	for strings.HasPrefix(name, "../") {
		name = name[len("../"):]
	}
	return name
}

func hasDriveLetter(name string) bool {
	return len(name) > 2 && name[1] == ':' && (name[2] == '/' || name[2] == '\\')
}
