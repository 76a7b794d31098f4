// Package glob defines the one syntax of path patterns in the policy. It
// follows CODEOWNERS: a pattern with no slash matches at any depth, and a
// pattern that matches a directory also matches every file below it.
package glob

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Validate returns an error for the first pattern that is empty, negated or malformed.
func Validate(patterns []string) error {
	for _, pattern := range patterns {
		if pattern == "" || strings.HasPrefix(pattern, "!") || !doublestar.ValidatePattern(pattern) {
			return fmt.Errorf("%q is not a glob: write one such as docs/** or *.sql", pattern)
		}
	}
	return nil
}

// Match reports whether a valid pattern matches path, which is relative to the
// repository's root.
func Match(pattern, path string) bool {
	pattern = strings.TrimSuffix(pattern, "/")
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
	return doublestar.MatchUnvalidated(pattern, path) || doublestar.MatchUnvalidated(pattern+"/**", path)
}

// MatchAny reports whether one of patterns matches path.
func MatchAny(patterns []string, path string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Match(pattern, path) })
}
