package source

import (
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/reviewer/internal/contenthash"
)

// Location is where a quotation is in a file.
type Location struct {
	File *File
	Rows Span
	// IsOld is true for a quotation of the code before the change.
	IsOld bool
	// CoversLines is true if the quotation covers its lines from end to end.
	CoversLines bool
	// offset counts the non-space bytes of the first line before the quotation.
	offset int
}

// LocateRow returns the location of one row.
func (f *File) LocateRow(row int) Location {
	return Location{File: f, Rows: RowSpan(row), IsOld: f.View().Rows[row].Op == change.Remove}
}

// Line returns the number of the first line in the new file.
func (l Location) Line() int { return l.File.View().Rows[l.Rows.From].New }

// Lines returns the quoted rows.
func (l Location) Lines() []change.Line {
	return slices.DeleteFunc(slices.Clone(l.File.View().Rows[l.Rows.From:l.Rows.To]), func(row change.Line) bool {
		return (l.IsOld && row.Op == change.Add) || (!l.IsOld && row.Op == change.Remove)
	})
}

// Code returns the quoted rows as text.
func (l Location) Code() string {
	var code []string
	for _, line := range l.Lines() {
		code = append(code, line.Text)
	}
	return strings.Join(code, "\n")
}

// HashContext hashes the quoted rows together with one row on each side.
func (l Location) HashContext() string {
	l.Rows = l.File.View().Expand(l.Rows, 1)
	return contenthash.Sum(StripWhitespace(l.Code())).Short()
}

// Op returns whether the location has removed lines, added lines or neither.
func (l Location) Op() change.Op {
	lines := l.Lines()
	return lines[max(0, slices.IndexFunc(lines, IsChangedLine))].Op
}

// HasCode reports whether the quotation has more than comments and brackets.
func (l Location) HasCode() bool {
	offset := l.offset
	for _, line := range l.Lines() {
		if IsCode(line.Text) && offset < len(StripWhitespace(StripComments(l.File.Path, line.Text))) {
			return true
		}
		offset = 0
	}
	return false
}

// IsVerbatim reports whether the rows are certainly the file's real lines, and
// not masked or extracted from a notebook.
func (l Location) IsVerbatim() bool {
	for _, line := range l.Lines() {
		isSame := func(other change.Line) bool { return other.New == line.New && other.Text == line.Text }
		if !slices.ContainsFunc(l.File.Hunks, func(hunk change.Hunk) bool { return slices.ContainsFunc(hunk.Lines, isSame) }) {
			return false
		}
	}
	return !IsNotebook(l.File.Path)
}

// LocateLine returns the location of a line of a changed file. Line 0, and any
// line of a deleted file, stand for the first changed line.
func (f *File) LocateLine(line int) (Location, bool) {
	view := f.View()
	if len(f.Chunks) > 0 && (line == 0 || f.Status == change.Deleted) {
		return f.LocateRow(view.TrimContext(f.Chunks[0].Rows()).From), true
	}
	row := view.FindRow(line+1) - 1
	if row < 0 || view.Rows[row].New != line {
		return Location{}, false
	}
	return f.LocateRow(row), true
}
