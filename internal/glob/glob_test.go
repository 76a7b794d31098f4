package glob_test

import (
	"testing"

	"github.com/org/loopward/internal/glob"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, path string
		expected      bool
	}{
		{"*.sql", "db/001.sql", true},
		{"/*.sql", "db/001.sql", false},
		{"./go.mod", "go.mod", true},
		{"db", "services/db/001.sql", true},
		{"db/", "db/a/001.sql", true},
		{"db/*.sql", "services/db/001.sql", false},
		{"**/*.{go,rs}", "main.rs", true},
		{"db/**", "dbx/001.sql", false},
	} {
		if got := glob.Match(c.pattern, c.path); got != c.expected {
			t.Errorf("Match(%q, %q) = %v, expected %v", c.pattern, c.path, got, c.expected)
		}
	}
}

func TestValidateRejectsEmptyNegatedAndMalformedPatterns(t *testing.T) {
	for _, pattern := range []string{"", "!docs/**", "a/[b"} {
		if glob.Validate([]string{"docs/**", pattern}) == nil {
			t.Errorf("pattern %q is accepted", pattern)
		}
	}
}
