// Package excerpt selects rows of files and renders them for one prompt.
package excerpt

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/reviewer/internal/source"
)

// MarginRows is git's own context, for a chunk from the middle of a long hunk.
const MarginRows = 3

// Excerpt is the code that one prompt shows.
type Excerpt struct {
	// MarkAllChanges shows every visible change with its + or -. Otherwise only
	// the rows passed to Add are, and other added lines are marked with *.
	MarkAllChanges bool

	set   *source.Set
	files []*source.File
	// rows has an entry for each visible row. It is true for those passed to Add.
	rows map[*source.File]map[int]bool
}

// New returns an excerpt that has the chunks under review.
func New(set *source.Set, chunks []*source.Chunk) *Excerpt {
	e := &Excerpt{set: set, rows: map[*source.File]map[int]bool{}}
	for _, chunk := range chunks {
		e.Add(chunk.File, chunk.Rows())
	}
	return e
}

// Add shows rows as the code under review, with a small margin.
func (e *Excerpt) Add(file *source.File, rows source.Span) {
	view := file.View()
	e.AddContext(file, view.Expand(view.TrimContext(rows), MarginRows))
	for row := rows.From; row < rows.To; row++ {
		e.rows[file][row] = true
	}
}

// AddContext shows rows as context.
func (e *Excerpt) AddContext(file *source.File, rows source.Span) {
	if e.rows[file] == nil {
		e.rows[file] = map[int]bool{}
		e.files = append(e.files, file)
	}
	for row := rows.From; row < rows.To; row++ {
		if !e.IsVisible(file, row) {
			e.rows[file][row] = false
		}
	}
}

// Measure returns the number of bytes that AddContext would add.
func (e *Excerpt) Measure(file *source.File, rows source.Span) int {
	size := 0
	for row := rows.From; row < rows.To; row++ {
		if !e.IsVisible(file, row) {
			size += min(len(file.View().Rows[row].Text), source.MaxContextLineBytes) + source.GutterBytes
		}
	}
	if size > 0 && e.rows[file] == nil {
		size += len(file.Path) + len(unchangedLabel)
	}
	return size
}

// IsVisible reports whether the excerpt shows a row.
func (e *Excerpt) IsVisible(file *source.File, row int) bool {
	_, visible := e.rows[file][row]
	return visible
}

// ListFiles returns the files in the order in which they were added.
func (e *Excerpt) ListFiles() []*source.File { return slices.Clone(e.files) }

// ListReviewedRows returns, in order, the rows of a file that were passed to Add.
func (e *Excerpt) ListReviewedRows(file *source.File) []int {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(e.rows[file])), func(row int) bool { return !e.rows[file][row] })
}

// Render returns the code. If annotate is not nil, its text follows each file.
func (e *Excerpt) Render(annotate func(*source.File) string) string {
	var out strings.Builder
	for _, file := range e.files {
		fmt.Fprintf(&out, "=== %s (%s)\n", file.DisplayPath(), e.describeFile(file))
		e.renderRows(&out, file)
		if annotate != nil {
			out.WriteString(annotate(file))
		}
	}
	return out.String()
}

func (e *Excerpt) renderRows(out *strings.Builder, file *source.File) {
	rows := file.View().Rows
	licenseRowCount := file.CountLicenseRows()
	isEdited := file.Status != change.Added && file.Status != change.Deleted
	if isEdited && slices.ContainsFunc(rows[:licenseRowCount], source.IsChangedLine) {
		licenseRowCount = 0
	}
	nextLine := 1
	for _, index := range slices.Sorted(maps.Keys(e.rows[file])) {
		row := rows[index]
		isMarked := e.MarkAllChanges || e.rows[file][index]
		isNotebookJSON := row.Op == change.Context && row.Text == "" && source.IsNotebook(file.Path)
		if index < licenseRowCount || isNotebookJSON || (row.Op == change.Remove && !isMarked) {
			continue
		}
		if row.New > nextLine {
			out.WriteString("…\n")
		}
		code := row.Text
		if row.Op == change.Context || !isMarked || (row.Op == change.Remove && len(code) > source.MaxLineBytes) {
			code = text.Truncate(code, source.MaxContextLineBytes)
		}
		nextLine = row.New + 1
		switch {
		case row.Op == change.Remove:
			fmt.Fprintf(out, "- %s\n", code)
			nextLine = row.New
		case row.Op == change.Context:
			fmt.Fprintf(out, "%d  %s\n", row.New, code)
		case isMarked:
			fmt.Fprintf(out, "%d+ %s\n", row.New, code)
		default:
			fmt.Fprintf(out, "%d* %s\n", row.New, code)
		}
	}
	if len(rows) > 0 && rows[len(rows)-1].New >= nextLine && !e.IsVisible(file, len(rows)-1) {
		out.WriteString("…\n")
	}
}

const unchangedLabel = "for context"

func (e *Excerpt) describeFile(file *source.File) string {
	if len(file.Chunks) == 0 {
		return unchangedLabel
	}
	description := string(file.Status)
	if file.OldPath != "" && file.OldPath != file.Path {
		description += " from " + e.set.FormatPath(file.OldPath)
	}
	switch {
	case file.NewMode == change.ModeSymlink:
		description += ", a symlink"
	case source.IsNotebook(file.Path):
		description += ", cells only"
	case file.OldMode != "" && file.NewMode != "" && file.OldMode != file.NewMode:
		description += ", mode " + file.OldMode + " to " + file.NewMode
	}
	if len(e.ListReviewedRows(file)) == 0 {
		description += ", " + unchangedLabel
	}
	return description
}

// maxFileListBytes bounds the file list, which every prompt repeats.
const maxFileListBytes = 4000

// RenderOtherFiles lists the files of the change that have no row under review
// in this excerpt, so that with the excerpt a prompt names the whole change.
func (e *Excerpt) RenderOtherFiles() string {
	var out strings.Builder
	omittedCount := 0
	for _, changed := range e.set.Change.Files {
		switch {
		case len(e.ListReviewedRows(e.set.Get(changed.Path))) > 0:
		case out.Len() > maxFileListBytes:
			omittedCount++
		default:
			fmt.Fprintf(&out, "  %s (%s)\n", e.set.FormatPath(changed.Path), changed.Status)
		}
	}
	if omittedCount > 0 {
		fmt.Fprintf(&out, "  and %d more\n", omittedCount)
	}
	if out.Len() == 0 {
		return ""
	}
	return "The change also has these files, which are not under review here:\n" + out.String()
}
