// Package sourceline finds patterns in single lines of source code, for the
// checks that need no parser.
package sourceline

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge"
)

// maxLineLength excludes generated and minified lines.
const maxLineLength = 2000

// unparsedExtensions lists the scanned languages that package syntax does not parse.
var unparsedExtensions = []string{".c", ".h", ".cc", ".cpp", ".cs", ".kt", ".swift", ".scala", ".php", ".rb", ".sh", ".vue", ".svelte", ".pyi"}

// Line is a source line, split at the start of its comment.
type Line struct {
	Path, Code string
	// Comment excludes the comment's delimiters.
	Comment string
}

// Scanner reports the matching lines that a change introduces.
type Scanner struct {
	// Match returns the finding for a line, without a position. Two matches are
	// the same if their Rule and Anchor are equal.
	Match func(Line) (judge.Finding, bool)
	// NewFilter, if not nil, returns a predicate for the findings in a file to omit.
	NewFilter func(*change.File) func(judge.Finding) bool
}

// FindIntroduced returns the matches on added lines that have no equal match on
// a removed line. A line that moves, or keeps its match in an edit, is not reported.
func (s Scanner) FindIntroduced(ctx context.Context, c *change.Change) []judge.Finding {
	type matchKey struct{ rule, anchor string }
	files := slices.DeleteFunc(slices.Clone(c.Files), func(f *change.File) bool { return !f.IsText() || !isSource(f.Path) })
	removedCounts := map[matchKey]int{}
	for _, f := range files {
		if ctx.Err() != nil {
			return nil
		}
		for line := range f.Lines(change.Remove) {
			if finding, ok := s.matchLine(f.Path, line.Text); ok {
				removedCounts[matchKey{finding.Rule, finding.Anchor}]++
			}
		}
	}
	var findings []judge.Finding
	for _, f := range files {
		if ctx.Err() != nil {
			return nil
		}
		var fileFindings []judge.Finding
		for line := range f.Lines(change.Add) {
			finding, ok := s.matchLine(f.Path, line.Text)
			if !ok {
				continue
			}
			if key := (matchKey{finding.Rule, finding.Anchor}); removedCounts[key] > 0 {
				removedCounts[key]--
				continue
			}
			finding.Path = f.Path
			finding.Line = line.New
			finding.Anchor = line.Text
			fileFindings = append(fileFindings, finding)
		}
		if s.NewFilter != nil && len(fileFindings) > 0 {
			fileFindings = slices.DeleteFunc(fileFindings, s.NewFilter(f))
		}
		findings = append(findings, fileFindings...)
	}
	return findings
}

func (s Scanner) matchLine(name, line string) (judge.Finding, bool) {
	if len(line) > maxLineLength {
		return judge.Finding{}, false
	}
	code, comment := splitComment(name, strings.TrimSpace(line))
	return s.Match(Line{Path: name, Code: code, Comment: comment})
}

func isSource(name string) bool {
	return (syntax.DetectLanguage(name) != "" || slices.Contains(unparsedExtensions, path.Ext(name))) &&
		!ContainsAny("/"+name, "/vendor/", "/node_modules/", "/testdata/", ".min.", ".pb.", "_pb2")
}

// splitComment splits line at the start of its comment, and drops the delimiters.
func splitComment(name, line string) (code, comment string) {
	usesHashComments := slices.Contains([]string{".py", ".pyi", ".rb", ".sh"}, path.Ext(name))
	var quote byte
	for i := 0; i < len(line); i++ {
		switch b := line[i]; {
		case quote != 0 && b == '\\':
			i++
		case quote != 0:
			if b == quote {
				quote = 0
			}
		case b == '"', b == '`', b == '\'' && !strings.HasSuffix(name, ".rs"):
			quote = b
		case usesHashComments && b == '#':
			return line[:i], strings.TrimSpace(line[i+1:])
		case !usesHashComments && b == '/' && HasAnyPrefix(line[i+1:], "/", "*"):
			return line[:i], strings.TrimSpace(strings.TrimSuffix(strings.TrimSuffix(line[i+2:], "}"), "*/"))
		}
	}
	return line, ""
}

// HasAnyPrefix reports whether s starts with one of prefixes.
func HasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// ContainsAny reports whether s contains one of substrings.
func ContainsAny(s string, substrings ...string) bool {
	return slices.ContainsFunc(substrings, func(substring string) bool { return strings.Contains(s, substring) })
}
