package secrets

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/loopward/change"
)

// fileMatch is a match in a changed file.
type fileMatch struct {
	*ruleMatch
	// addedLine is the number of the first added line that contains a part of the value,
	// or 0 if the value is not on an added line.
	addedLine int
}

// scanFile returns the matches on the side of f's hunks that op selects. Context lines
// are included, because they can contain a value's name or a key's header.
func (s *ruleSet) scanFile(f *change.File, op change.Op) []fileMatch {
	side := selectSide(f, op)
	if side == nil {
		return nil
	}
	found := s.scanVariants(side.joinLines(), f.Path)
	if len(found) == 0 {
		return nil
	}
	added := side.listAddedLineNumbers()
	matches := make([]fileMatch, len(found))
	for i, match := range found {
		matches[i] = fileMatch{match, cmp.Or(added[match.firstLine : match.lastLine+1]...)}
	}
	return matches
}

// scanVariants returns the matches in each NUL variant of text. It drops a match of
// the second variant that only extends a match of the first.
func (s *ruleSet) scanVariants(text, path string) []*ruleMatch {
	variants := getNULVariants(text)
	matches := markMaskOnly(s.scanText(variants[0], path))
	if len(variants) == 1 {
		return matches
	}
	matchByLine := map[int]*ruleMatch{}
	for _, match := range matches {
		matchByLine[match.firstLine] = match
	}
	return append(matches, slices.DeleteFunc(markMaskOnly(s.scanText(variants[1], path)), func(match *ruleMatch) bool {
		previous := matchByLine[match.firstLine]
		return previous != nil && previous.rule == match.rule && !previous.maskOnly && strings.HasPrefix(match.value, previous.value)
	})...)
}

// diffSide is the old or the new side of a file's hunks.
type diffSide struct {
	hunks []change.Hunk
	op    change.Op
}

// selectSide returns nil if f has no line with the given op.
func selectSide(f *change.File, op change.Op) *diffSide {
	s := &diffSide{op: op}
	for _, hunk := range f.Hunks {
		if slices.ContainsFunc(hunk.Lines, func(l change.Line) bool { return l.Op == op }) {
			s.hunks = append(s.hunks, hunk)
		}
	}
	if s.hunks == nil {
		return nil
	}
	return s
}

// yieldLines yields the side's lines. Each hunk starts with its heading, which git
// copies from the file and which may also contain a secret.
func (s *diffSide) yieldLines(yield func(change.Line) bool) {
	for _, hunk := range s.hunks {
		if !yield(change.Line{Text: "@@ " + hunk.Section + " @@", Op: change.Context}) {
			return
		}
		for _, l := range hunk.Lines {
			if (l.Op == s.op || l.Op == change.Context) && !yield(l) {
				return
			}
		}
	}
}

func (s *diffSide) joinLines() string {
	size := 0
	for l := range s.yieldLines {
		size += len(l.Text) + 1
	}
	var text strings.Builder
	text.Grow(size)
	for l := range s.yieldLines {
		text.WriteString(l.Text)
		text.WriteByte('\n')
	}
	return text.String()
}

// listAddedLineNumbers maps each line of the text to its number if it is added, or to 0.
func (s *diffSide) listAddedLineNumbers() []int {
	var numbers []int
	for l := range s.yieldLines {
		if l.Op != change.Add {
			l.New = 0
		}
		numbers = append(numbers, l.New)
	}
	return append(numbers, 0)
}

// markMaskOnly sets maskOnly on a match that overlaps a more specific one, on a
// match of a SkipReport rule, and on one whose required rules do not match.
func markMaskOnly(matches []*ruleMatch) []*ruleMatch {
	linesByRule := map[string][]int{}
	for _, match := range matches {
		if !match.maskOnly {
			linesByRule[match.rule.ID] = append(linesByRule[match.rule.ID], match.firstLine)
		}
	}
	for _, match := range matches {
		lacksRequired := slices.ContainsFunc(match.rule.Required, func(c requiredRule) bool { return !c.isNearLine(linesByRule[c.ID], match.firstLine) })
		match.maskOnly = match.maskOnly || match.rule.SkipReport || lacksRequired
	}
	for i, match := range matches {
		match.maskOnly = match.maskOnly || overlapsSpecificMatch(matches, i)
	}
	return matches
}

// isNearLine reports whether one of the sorted lines is within WithinLines of line.
func (c requiredRule) isNearLine(lines []int, line int) bool {
	if c.WithinLines == nil {
		return len(lines) > 0
	}
	i, _ := slices.BinarySearch(lines, line-*c.WithinLines)
	return i < len(lines) && lines[i] <= line+*c.WithinLines
}

// overlapsSpecificMatch reports whether a match of a more specific rule overlaps
// matches[i]. matches is sorted, so only adjacent entries are compared.
func overlapsSpecificMatch(matches []*ruleMatch, i int) bool {
	const windowSize = 4
	match := matches[i]
	return slices.ContainsFunc(matches[max(0, i-windowSize):min(len(matches), i+windowSize)], func(other *ruleMatch) bool {
		return other.rule.getSpecificity() > match.rule.getSpecificity() && !other.maskOnly && other.firstLine == match.firstLine &&
			other.valueSpan.start < match.valueSpan.end && match.valueSpan.start < other.valueSpan.end
	})
}
