package source

import (
	"cmp"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/org/loopward/change"
)

const (
	// MinFragmentBytes is the length of the shortest quotation of part of a line.
	MinFragmentBytes = 4
	// maxMatches bounds the search in a file that repeats one line.
	maxMatches = 5000
	// maxQuotationParts bounds the search for a quotation that skips lines.
	maxQuotationParts = 40
	// unchangedLinePenalty ranks a match on unchanged code as if it were this
	// many lines further from the line that the model gave.
	unchangedLinePenalty = 12
)

// searchIndex is one side of a file without its white space.
type searchIndex struct {
	text string
	// Row rows[i] starts at text[starts[i]].
	starts, rows []int
}

func newSearchIndex(rows []change.Line, otherOp change.Op) searchIndex {
	var index searchIndex
	var joined strings.Builder
	for i, row := range rows {
		if stripped := StripWhitespace(row.Text); row.Op != otherOp && stripped != "" {
			index.starts = append(index.starts, joined.Len())
			index.rows = append(index.rows, i)
			joined.WriteString(stripped)
		}
	}
	index.starts = append(index.starts, joined.Len())
	index.text = joined.String()
	return index
}

// FindMatches returns the locations of a quotation in the file, the most likely
// first: near line, and on changed code.
func (f *File) FindMatches(quote string, line int) []Location {
	needle := StripWhitespace(strings.TrimSuffix(strings.TrimSpace(quote), "…"))
	if needle == "" {
		return nil
	}
	var matches []Location
	for side, index := range f.View().searchIndexes() {
		start := -1
		for range maxMatches {
			distance := strings.Index(index.text[start+1:], needle)
			if distance < 0 {
				break
			}
			start += 1 + distance
			first := sort.SearchInts(index.starts, start+1) - 1
			last := sort.SearchInts(index.starts, start+len(needle)) - 1
			match := Location{
				File: f, Rows: Span{index.rows[first], index.rows[last] + 1}, IsOld: side == 1,
				CoversLines: index.starts[first] == start && index.starts[last+1] == start+len(needle),
				offset:      start - index.starts[first],
			}
			if (match.CoversLines || len(needle) >= MinFragmentBytes) && (!match.IsOld || match.Op() == change.Remove) {
				matches = append(matches, match)
			}
		}
	}
	sortByLikelihood(matches, line)
	return matches
}

func sortByLikelihood(locations []Location, line int) {
	getCost := func(location Location) int {
		cost := 2 * max(location.Line()-line, line-location.Line())
		if location.Op() == change.Context && location.Line() != line {
			cost += 2 * unchangedLinePenalty
		}
		if location.IsOld {
			cost++
		}
		return cost
	}
	slices.SortStableFunc(locations, func(a, b Location) int { return cmp.Compare(getCost(a), getCost(b)) })
}

var (
	gutterPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^[ \t]*(?:L?\d+ ?[+*:|]? |[+-])`) })
	// separatorPattern matches between the parts of a quotation: an ellipsis, a
	// code fence, or a line break, which may have been escaped twice.
	separatorPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\\n|\\.\\.\\.|…|```\\w*|\\\\n(?:\\\\t)*") })
)

// FindQuotation locates a quotation in the first of the files that contains it.
// It ignores files that are nil.
func FindQuotation(files []*File, quote string, line int) (Location, bool) {
	files = slices.DeleteFunc(slices.Clone(files), func(file *File) bool { return file == nil })
	if location, found := findContiguous(files, quote, line); found {
		return location, true
	}
	parts := slices.DeleteFunc(separatorPattern().Split(quote, maxQuotationParts), func(part string) bool {
		return StripWhitespace(gutterPattern().ReplaceAllString(part, "")) == ""
	})
	for _, file := range files {
		if location, found := file.findParts(parts, line); found {
			return location, true
		}
	}
	return Location{}, false
}

// findContiguous allows that a model copied the line numbers and marks with the
// code, or put it in backticks.
func findContiguous(files []*File, quote string, line int) (Location, bool) {
	for _, variant := range slices.Compact([]string{quote, gutterPattern().ReplaceAllString(quote, ""), strings.Trim(quote, "` \n")}) {
		for _, file := range files {
			if matches := file.FindMatches(variant, line); len(matches) > 0 {
				return matches[0], true
			}
		}
	}
	return Location{}, false
}

// findParts locates a quotation that skips lines, or mixes removed and added
// ones, at its most likely part. Every part must be in the file.
func (f *File) findParts(parts []string, line int) (Location, bool) {
	var locations []Location
	for _, part := range parts {
		location, found := findContiguous([]*File{f}, part, line)
		if !found {
			return Location{}, false
		}
		location.CoversLines = false // a fix for all the parts must not replace only one
		locations = append(locations, location)
	}
	if locations == nil {
		return Location{}, false
	}
	sortByLikelihood(locations, line)
	return locations[max(0, slices.IndexFunc(locations, Location.HasCode))], true
}
