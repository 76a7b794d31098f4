// Package ignore evaluates the .gitignore files of a tree.
package ignore

import (
	"path"
	"strings"

	"github.com/org/loopward/internal/glob"
	"github.com/org/loopward/judge/checks/internal/manifest"
)

// IsIgnored reports whether the .gitignore files in index exclude name. The nearest
// file with a matching pattern decides, and in it the last such pattern.
func IsIgnored(index *manifest.Index, name string) bool {
	for directory := range manifest.IterateAncestors(name) {
		source, _ := index.ReadFile(path.Join(directory, ".gitignore"))
		relative := strings.TrimPrefix(name, directory+"/")
		var hasMatch, isIgnored bool
		for line := range strings.Lines(string(source)) {
			pattern, isNegated := strings.CutPrefix(strings.TrimSpace(line), "!")
			if pattern != "" && pattern[0] != '#' && glob.Match(pattern, relative) {
				hasMatch = true
				isIgnored = !isNegated
			}
		}
		if hasMatch {
			return isIgnored
		}
	}
	return false
}
