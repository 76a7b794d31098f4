package secrets

import (
	"math"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// selectiveLiteralLength is the minimum length of a literal that occurs rarely.
	selectiveLiteralLength = 3
	// maxLiterals limits the expansion of alternations and small character classes.
	maxLiterals = 64
	unbounded   = math.MaxInt32
)

// A prefilter finds the few offsets at which an expression can match. Go's regexp
// engine scans only a few megabytes per second with these rules, so it starts only at
// those offsets.
//
// The prefilter splits the expression into a prefix and a suffix that starts with one
// of a few literals. It is derived from the expression, because a rule's keywords need
// not be part of its match.
type prefilter struct {
	literals *keywordMatcher
	// suffixes has one entry for each branch.
	suffixes [][]*syntax.Regexp
	// prefixChars is the set of ASCII characters that can precede the suffix in a match,
	// and maxPrefixLength is their maximum count.
	prefixChars     [utf8.RuneSelf]bool
	maxPrefixLength int
}

// newPrefilter returns nil for an expression that has no usable literal.
func newPrefilter(re *syntax.Regexp) *prefilter {
	s := &prefilter{}
	var words []string
	for _, parts := range listBranches(re) {
		splitIndex, prefixes := findSplitIndex(parts)
		if prefixes == nil {
			return nil
		}
		words = append(words, prefixes...)
		s.suffixes = append(s.suffixes, parts[splitIndex:])
		s.maxPrefixLength = max(s.maxPrefixLength, s.addPrefixChars(&syntax.Regexp{Op: syntax.OpConcat, Sub: parts[:splitIndex]}))
	}
	s.literals = newKeywordMatcher(words)
	return s
}

// findCandidateOffset returns an offset before which no match starts in text[from:], or -1
// if none starts at all.
func (s *prefilter) findCandidateOffset(text string, from int) int {
	for offset := range s.literals.findAll(text[from:]) {
		offset += from
		if !slices.ContainsFunc(s.suffixes, func(suffix []*syntax.Regexp) bool { return mayMatch(suffix, text, offset) }) {
			continue
		}
		for n := 0; n < s.maxPrefixLength && offset > from; n++ {
			r, size := utf8.DecodeLastRuneInString(text[from:offset])
			if r < utf8.RuneSelf && !s.prefixChars[r] {
				break
			}
			offset -= size
		}
		return offset
	}
	return -1
}

// listBranches returns sequences of subexpressions, one of which matches wherever re does.
// If re starts with an alternation and no literal is in or after it, each alternative is a branch.
func listBranches(re *syntax.Regexp) [][]*syntax.Regexp {
	parts := flattenConcat(re)
	if len(parts) == 0 || parts[0].Op != syntax.OpAlternate {
		return [][]*syntax.Regexp{parts}
	}
	if splitIndex, prefixes := findSplitIndex(parts); prefixes != nil && splitIndex <= 1 {
		return [][]*syntax.Regexp{parts}
	}
	var branches [][]*syntax.Regexp
	for _, alternative := range parts[0].Sub {
		branches = append(branches, slices.Concat(flattenConcat(alternative), parts[1:]))
	}
	return branches
}

// flattenConcat returns the subexpressions that re matches in sequence.
func flattenConcat(re *syntax.Regexp) []*syntax.Regexp {
	if re.Op != syntax.OpConcat && re.Op != syntax.OpCapture {
		return []*syntax.Regexp{re}
	}
	var parts []*syntax.Regexp
	for _, sub := range re.Sub {
		parts = append(parts, flattenConcat(sub)...)
	}
	return parts
}

// findSplitIndex returns the first index in parts that starts with selective literals,
// or else the first that starts with usable ones.
func findSplitIndex(parts []*syntax.Regexp) (splitIndex int, words []string) {
	for i := range parts {
		prefixes, _ := extractLiteralPrefixes(&syntax.Regexp{Op: syntax.OpConcat, Sub: parts[i:]})
		shortest := len(slices.MinFunc(prefixes, func(a, b string) int { return len(a) - len(b) }))
		if shortest >= selectiveLiteralLength {
			return i, prefixes
		}
		if shortest >= minKeywordLength && words == nil {
			splitIndex = i
			words = prefixes
		}
	}
	return splitIndex, words
}

// extractLiteralPrefixes returns literals such that every match of re starts with one,
// ignoring case. isExact is true if every match equals one of them.
func extractLiteralPrefixes(re *syntax.Regexp) (prefixes []string, isExact bool) {
	switch re.Op {
	case syntax.OpLiteral:
		return []string{string(re.Rune)}, true
	case syntax.OpCapture:
		return extractLiteralPrefixes(re.Sub[0])
	case syntax.OpEmptyMatch, syntax.OpWordBoundary:
		return []string{""}, true
	case syntax.OpAlternate:
		isExact = true
		for _, sub := range re.Sub {
			subPrefixes, subExact := extractLiteralPrefixes(sub)
			prefixes = append(prefixes, subPrefixes...)
			isExact = isExact && subExact
		}
		return prefixes, isExact
	case syntax.OpConcat:
		prefixes = []string{""}
		for _, sub := range re.Sub {
			subPrefixes, subExact := extractLiteralPrefixes(sub)
			if len(prefixes)*len(subPrefixes) > maxLiterals {
				return prefixes, false
			}
			var extended []string
			for _, prefix := range prefixes {
				for _, continuation := range subPrefixes {
					extended = append(extended, prefix+continuation)
				}
			}
			prefixes = extended
			if !subExact {
				return prefixes, false
			}
		}
		return prefixes, true
	case syntax.OpCharClass:
		prefixes = enumerateClass(re.Rune)
		if prefixes != nil {
			return prefixes, true
		}
	}
	return []string{""}, false
}

// enumerateClass lists the characters of a small class, and returns nil for a large one.
func enumerateClass(ranges []rune) []string {
	const maxClassSize = 4
	var chars []string
	for i := 0; i < len(ranges); i += 2 {
		for r := ranges[i]; r <= ranges[i+1]; r++ {
			if len(chars) == maxClassSize {
				return nil
			}
			chars = append(chars, strings.ToLower(string(r)))
		}
	}
	return chars
}

// addPrefixChars adds the characters that re can match to prefixChars, and returns the
// maximum length of a match of re.
func (s *prefilter) addPrefixChars(re *syntax.Regexp) int {
	length := 0
	switch re.Op {
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			if r < utf8.RuneSelf {
				s.prefixChars[unicode.ToLower(r)] = true
				s.prefixChars[unicode.ToUpper(r)] = true
			}
		}
		return len(re.Rune)
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		for r := range rune(utf8.RuneSelf) {
			s.prefixChars[r] = s.prefixChars[r] || acceptsRune(re, r)
		}
		return 1
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		_, maxCount := getRepeatBounds(re)
		return min(unbounded, maxCount*s.addPrefixChars(re.Sub[0]))
	}
	for _, sub := range re.Sub {
		length = min(unbounded, length+s.addPrefixChars(sub))
	}
	return length
}
