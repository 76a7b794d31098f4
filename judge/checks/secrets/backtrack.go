package secrets

import (
	"regexp/syntax"
	"unicode"
	"unicode/utf8"
)

// maxBacktrackSteps limits the backtracking at one offset. At the limit mayMatch
// returns true, and the linear-time regexp engine decides.
const maxBacktrackSteps = 4000

// mayMatch reports whether parts can match text at offset, with false positives but no
// false negatives. It interprets the syntax tree, so a rule with a common keyword
// ("key", "sk", "s.") is not compiled until a likely match is found.
func mayMatch(parts []*syntax.Regexp, text string, offset int) bool {
	p := backtracker{text: text}
	return p.matchSequence(parts, offset, func(int) bool { return true })
}

type backtracker struct {
	text  string
	steps int
}

// matchSequence matches parts in order, then calls rest with the end offset.
func (p *backtracker) matchSequence(parts []*syntax.Regexp, offset int, rest func(int) bool) bool {
	if len(parts) == 0 {
		return rest(offset)
	}
	return p.matchNode(parts[0], offset, func(offset int) bool { return p.matchSequence(parts[1:], offset, rest) })
}

func (p *backtracker) matchNode(re *syntax.Regexp, offset int, rest func(int) bool) bool {
	p.steps++
	if p.steps > maxBacktrackSteps {
		return true
	}
	switch re.Op {
	case syntax.OpLiteral:
		for _, expected := range re.Rune {
			r, size := utf8.DecodeRuneInString(p.text[offset:])
			if size == 0 || (r != expected && (re.Flags&syntax.FoldCase == 0 || !equalFold(r, expected))) {
				return false
			}
			offset += size
		}
		return rest(offset)
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		r, size := utf8.DecodeRuneInString(p.text[offset:])
		return size > 0 && acceptsRune(re, r) && rest(offset+size)
	case syntax.OpConcat, syntax.OpCapture:
		return p.matchSequence(re.Sub, offset, rest)
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			if p.matchNode(sub, offset, rest) {
				return true
			}
		}
		return false
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		minCount, maxCount := getRepeatBounds(re)
		return p.matchRepetition(re.Sub[0], minCount, maxCount, offset, rest)
	case syntax.OpEndText:
		return offset == len(p.text) && rest(offset)
	}
	// The other assertions match no text, and are left to the regexp engine.
	return rest(offset)
}

func (p *backtracker) matchRepetition(re *syntax.Regexp, minCount, maxCount, offset int, rest func(int) bool) bool {
	if minCount <= 0 && rest(offset) {
		return true
	}
	return maxCount > 0 && p.matchNode(re, offset, func(offset int) bool { return p.matchRepetition(re, minCount-1, maxCount-1, offset, rest) })
}

// getRepeatBounds returns the minimum and maximum count of a repetition.
func getRepeatBounds(re *syntax.Regexp) (minCount, maxCount int) {
	switch {
	case re.Op == syntax.OpStar:
		return 0, unbounded
	case re.Op == syntax.OpPlus:
		return 1, unbounded
	case re.Op == syntax.OpQuest:
		return 0, 1
	case re.Max < 0:
		return re.Min, unbounded
	}
	return re.Min, re.Max
}

// acceptsRune reports whether an expression for one character matches r.
func acceptsRune(re *syntax.Regexp, r rune) bool {
	if re.Op != syntax.OpCharClass {
		return r != '\n' || re.Op == syntax.OpAnyChar
	}
	for i := 0; i < len(re.Rune) && re.Rune[i] <= r; i += 2 {
		if r <= re.Rune[i+1] {
			return true
		}
	}
	return false
}

func equalFold(a, b rune) bool { return unicode.ToLower(a) == unicode.ToLower(b) }
