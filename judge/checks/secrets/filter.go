package secrets

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/vm"
)

// filter is a betterleaks filter: an expression that is true for a false positive. It
// is compiled on first use. Its functions have no access to the network or to files.
type filter struct {
	getProgram func() (*vm.Program, error)
}

// filterInput contains the variables of a filter.
type filterInput struct {
	Finding    filterFinding        `expr:"finding"`
	Attributes filterAttributes     `expr:"attributes"`
	Entropy    func(string) float64 `expr:"entropy"`

	TokenRatio    func(string) float64                `expr:"tokenRatio"`
	MatchesAny    func(s string, regexes []any) bool  `expr:"matchesAny"`
	ContainsAny   func(s string, words []any) bool    `expr:"containsAny"`
	StartsWithAny func(s string, prefixes []any) bool `expr:"startsWithAny"`
	FindMatch     func(s, regex string) string        `expr:"findMatch"`
	SetConfidence func(level string) string           `expr:"setConfidence"`
}

type filterAttributes struct {
	Path string `expr:"path"`
}

// filterFinding describes a match. Its offsets are relative to Fragment.
type filterFinding struct {
	Secret     string `expr:"secret"`
	Match      string `expr:"match"`
	Line       string `expr:"line"`
	Fragment   string `expr:"fragment_raw"`
	MatchStart int    `expr:"match_start_idx"`
	MatchEnd   int    `expr:"match_end_idx"`
	LineStart  int    `expr:"match_line_start_idx"`
	LineEnd    int    `expr:"match_line_end_idx"`
}

// newFilter returns nil for an empty source.
func newFilter(source string) *filter {
	if source == "" {
		return nil
	}
	return &filter{sync.OnceValues(func() (*vm.Program, error) { return expr.Compile(source, expr.Env(filterInput{}), expr.AsBool()) })}
}

func newFilterInput(path string) filterInput {
	return filterInput{
		Attributes: filterAttributes{path}, Entropy: computeEntropy, TokenRatio: estimateTokenRatio,
		MatchesAny: func(s string, regexes []any) bool {
			return anyString(regexes, func(regex string) bool { return compileCached(regex).MatchString(s) })
		},
		ContainsAny: func(s string, words []any) bool {
			lower := strings.ToLower(s)
			return anyString(words, func(word string) bool { return strings.Contains(lower, strings.ToLower(word)) })
		},
		StartsWithAny: func(s string, prefixes []any) bool {
			return anyString(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
		},
		FindMatch:     func(s, regex string) string { return compileCached(regex).FindString(s) },
		SetConfidence: func(level string) string { return level },
	}
}

// evaluate returns false if f is nil or fails, so that an error hides no secret.
func (f *filter) evaluate(input filterInput) bool {
	if f == nil {
		return false
	}
	program, err := f.getProgram()
	if err != nil {
		return false
	}
	result, err := expr.Run(program, input)
	return err == nil && result == true
}

// isFiltered reports whether betterleaks' filters discard match, which was found in text.
// The author controls paths and comments, so a filter sees no path for a known kind of
// key, and no part of the line after the match.
func isFiltered(match *ruleMatch, text, path string) bool {
	r := match.rule
	if !r.isGeneric() {
		path = ""
	}
	input := newFilterInput(path)
	if r.Entropy > 0 {
		// The threshold in .gitleaks.toml replaces the filter's.
		input.Entropy = func(string) float64 { return maxEntropy }
	}
	start := max(0, match.matchSpan.start-maxLineContext)
	lineStart := match.matchSpan.start - match.column - start
	input.Finding = filterFinding{
		Secret: match.value, Match: match.matchText, Line: match.line[:match.column+len(match.matchText)],
		Fragment:   text[start:min(len(text), match.matchSpan.end+maxLineContext)],
		MatchStart: match.matchSpan.start - start, MatchEnd: match.matchSpan.end - start,
		LineStart: lineStart, LineEnd: lineStart + len(match.line),
	}
	return r.filter.evaluate(input) || loadGlobalFilters().match.evaluate(input)
}

// isDependencyOrAsset reports whether betterleaks would skip the file at path.
func isDependencyOrAsset(path string) bool {
	return loadGlobalFilters().path.evaluate(newFilterInput(path))
}

func anyString(values []any, predicate func(string) bool) bool {
	return slices.ContainsFunc(values, func(value any) bool {
		s, isString := value.(string)
		return isString && predicate(s)
	})
}

// compiledRegexes maps the sources of the built-in regexes to *regexp.Regexp.
var compiledRegexes sync.Map

// compileCached compiles a built-in regex on first use.
func compileCached(source string) *regexp.Regexp {
	cached, _ := compiledRegexes.Load(source)
	if compiled, ok := cached.(*regexp.Regexp); ok {
		return compiled
	}
	compiled := regexp.MustCompile(source)
	compiledRegexes.Store(source, compiled)
	return compiled
}
