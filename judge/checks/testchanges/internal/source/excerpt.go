package source

import (
	"slices"
	"strings"

	"github.com/org/loopward/change"
)

// LineRange is an inclusive range of line numbers. The zero value is empty.
type LineRange struct{ First, Last int }

// AllLines contains every line.
var AllLines = LineRange{1, change.MaxLines}

// The limits of an excerpt, for each side.
const (
	maxExcerptLines     = 6
	maxExcerptLineBytes = 400
)

// Excerpt is some changed lines of one file.
type Excerpt struct {
	Removed, Added []string
	AddedNumbers   []int
	// Line is the number in the new file of the first added line, or else of the first removal.
	Line int
}

// changedLine is an added or a removed line that is not blank.
type changedLine struct {
	text string
	// number is the line's number on its own side, and newNumber its position in the new file.
	number, newNumber int
	// run numbers the stretches of changed lines between context lines.
	run int
}

// lineIndex holds the changed lines of one file, in order.
type lineIndex struct{ removed, added []changedLine }

func newLineIndex(edit *change.File) lineIndex {
	var index lineIndex
	run := 0
	for _, hunk := range edit.Hunks {
		run++
		nextLine := hunk.NewStart
		for _, line := range hunk.Lines {
			nextLine = min(max(nextLine, line.New+1), max(1, hunk.NewStart+hunk.NewLines-1))
			switch {
			case line.Op == change.Context:
				run++
			case strings.TrimSpace(line.Text) == "":
			case line.Op == change.Remove:
				index.removed = append(index.removed, changedLine{line.Text, line.Old, nextLine, run})
			default:
				index.added = append(index.added, changedLine{line.Text, line.New, line.New, run})
			}
		}
	}
	return index
}

// findLines returns the lines whose key is in bounds. The key must not decrease along lines.
func findLines(lines []changedLine, bounds LineRange, getKey func(changedLine) int) []changedLine {
	compareKey := func(line changedLine, key int) int { return getKey(line) - key }
	start, _ := slices.BinarySearchFunc(lines, bounds.First, compareKey)
	end, _ := slices.BinarySearchFunc(lines, bounds.Last+1, compareKey)
	return lines[start:max(start, end)]
}

func (index lineIndex) getExcerpt(oldLines, newLines LineRange) Excerpt {
	getNumber := func(line changedLine) int { return line.number }
	removed := findLines(index.removed, oldLines, getNumber)
	added := findLines(index.added, newLines, getNumber)
	if len(removed) > 0 && newLines == (LineRange{}) {
		added = findLines(index.added, LineRange{removed[0].run, removed[len(removed)-1].run}, func(line changedLine) int { return line.run })
		added = added[:min(len(added), maxExcerptLines)]
	}
	var excerpt Excerpt
	for _, line := range removed {
		excerpt.Removed = append(excerpt.Removed, line.text)
		excerpt.Line = removed[0].newNumber
	}
	for _, line := range added {
		excerpt.Added = append(excerpt.Added, line.text)
		excerpt.AddedNumbers = append(excerpt.AddedNumbers, line.number)
		excerpt.Line = added[0].number
	}
	return excerpt
}

// NewExcerpt returns the removed lines of edit in oldLines, and its added lines in
// newLines or, if that is empty, those that replace the removed ones. edit may be nil.
func NewExcerpt(edit *change.File, oldLines, newLines LineRange) Excerpt {
	if edit == nil {
		return Excerpt{}
	}
	return newLineIndex(edit).getExcerpt(oldLines, newLines)
}

// GetExcerpt is NewExcerpt for repeated use: it indexes each file once.
func (c *Change) GetExcerpt(edit *change.File, oldLines, newLines LineRange) Excerpt {
	if _, isIndexed := c.lineIndexes[edit]; !isIndexed && edit != nil {
		c.lineIndexes[edit] = newLineIndex(edit)
	}
	return c.lineIndexes[edit].getExcerpt(oldLines, newLines)
}

// IsEmpty reports whether the excerpt has no lines.
func (e Excerpt) IsEmpty() bool { return len(e.Removed)+len(e.Added) == 0 }

// Diff formats the first lines of each side. It omits a long line whole, because
// the pipeline cannot mask part of a secret.
func (e Excerpt) Diff() string {
	var diff []string
	appendSide := func(prefix string, lines []string) {
		for _, line := range lines[:min(len(lines), maxExcerptLines)] {
			if len(line) <= maxExcerptLineBytes {
				diff = append(diff, prefix+line)
			}
		}
	}
	appendSide("-", e.Removed)
	appendSide("+", e.Added)
	return strings.Join(diff, "\n")
}
