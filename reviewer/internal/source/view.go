package source

import (
	"slices"
	"strings"
	"sync"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
)

// MaxFileBytes is the size of the largest file that is read for context.
const MaxFileBytes = 4 << 20

// View is a masked file: its lines after the change, with the removed lines
// merged in. If the full file is not available, it holds only the hunks.
type View struct {
	// On a removed row, New is the number of the line that follows it.
	Rows []change.Line
	// Content is the new file, unmasked, for parsing only. It may be nil.
	Content []byte

	hunkStarts []int
	// searchIndexes returns the indexes of the new and the old side.
	searchIndexes func() [2]searchIndex
}

// Span is a half-open range of rows.
type Span struct{ From, To int }

// RowSpan returns the span of one row.
func RowSpan(row int) Span { return Span{row, row + 1} }

// Distance returns how many rows a row lies outside the span.
func (s Span) Distance(row int) int { return max(0, s.From-row, row-s.To+1) }

// IsChangedLine reports whether a line is added or removed.
func IsChangedLine(line change.Line) bool { return line.Op != change.Context }

// FindRow returns the first row at or after a line of the new file.
func (v *View) FindRow(line int) int {
	row, _ := slices.BinarySearchFunc(v.Rows, line, func(row change.Line, line int) int { return row.New - line })
	return row
}

// FindSpan returns the rows from firstLine to lastLine of the new file.
func (v *View) FindSpan(firstLine, lastLine int) Span {
	return Span{v.FindRow(firstLine), v.FindRow(lastLine + 1)}
}

// Expand adds rowCount rows to each end of a span.
func (v *View) Expand(rows Span, rowCount int) Span {
	return Span{max(0, rows.From-rowCount), min(len(v.Rows), rows.To+rowCount)}
}

// TrimContext removes the unchanged rows from both ends of a span.
func (v *View) TrimContext(rows Span) Span {
	for rows.To-rows.From > 1 && !IsChangedLine(v.Rows[rows.From]) {
		rows.From++
	}
	for rows.To-rows.From > 1 && !IsChangedLine(v.Rows[rows.To-1]) {
		rows.To--
	}
	return rows
}

func newView(file *change.File, base, head change.Tree, mask func(string) string) *View {
	after, content := readSide(head, file.Path, file, change.Remove, mask)
	var before []string
	if file.CountLines(change.Remove) > 0 {
		before, _ = readSide(base, file.OldPath, file, change.Add, mask)
	}
	view := &View{Content: content}
	nextLine := 1
	appendContext := func(endLine int) {
		for ; nextLine < endLine && nextLine <= len(after); nextLine++ {
			view.Rows = append(view.Rows, change.Line{Text: after[nextLine-1], New: nextLine, Op: change.Context})
		}
	}
	for _, hunk := range file.Hunks {
		start := hunk.NewStart
		if hunk.NewLines == 0 {
			start++ // git gives the line before an empty range
		}
		appendContext(start)
		nextLine = start
		rows := slices.Clone(hunk.Lines)
		maskSide(rows, change.Add, before, mask)
		maskSide(rows, change.Remove, after, mask)
		for i := range rows {
			rows[i].New = nextLine
			if rows[i].Op != change.Remove {
				nextLine++
			}
		}
		view.hunkStarts = append(view.hunkStarts, len(view.Rows))
		view.Rows = append(view.Rows, rows...)
	}
	appendContext(len(after) + 1)
	for i := len(view.Rows) - 1; i >= 0 && view.Rows[i].Op == change.Remove; i-- {
		view.Rows[i].New = nextLine - 1 // no line follows these
	}
	view.searchIndexes = sync.OnceValue(func() [2]searchIndex {
		return [2]searchIndex{newSearchIndex(view.Rows, change.Remove), newSearchIndex(view.Rows, change.Add)}
	})
	return view
}

// ReadText returns a file as a model reads it, but unmasked: in UTF-8 and, for a
// notebook, with every line blank except those of its cells' source.
func ReadText(tree change.Tree, name string) ([]byte, error) {
	content, err := tree.Read(name)
	if err != nil {
		return nil, err
	}
	content = text.Decode(content)
	if IsNotebook(name) {
		if lines, ok := readCells(content); ok {
			return []byte(strings.Join(lines, "\n") + "\n"), nil
		}
	}
	return content, nil
}

// readSide returns the side of a file that lacks the lines of otherOp, as masked
// lines and unmasked. Masking the full file finds a multi-line key of which a
// hunk shows only a part. It returns nil unless the file agrees with the hunks.
func readSide(tree change.Tree, name string, file *change.File, otherOp change.Op, mask func(string) string) ([]string, []byte) {
	if tree == nil {
		return nil, nil
	}
	content, err := ReadText(tree, name)
	if err != nil || len(content) > MaxFileBytes {
		return nil, nil
	}
	lines := splitLines(content)
	for _, hunk := range file.Hunks {
		for _, line := range hunk.Lines {
			number := getLineNumber(line, otherOp)
			isBlankedLine := line.Op == change.Context && line.Old == 0 && otherOp == change.Add // see replaceLines
			if line.Op != otherOp && !isBlankedLine && (number < 1 || number > len(lines) || lines[number-1] != strings.TrimPrefix(line.Text, "\ufeff")) {
				return nil, nil
			}
		}
	}
	return maskLines(lines, mask), content
}

func splitLines(content []byte) []string {
	return strings.Split(strings.TrimSuffix(strings.ReplaceAll(string(content), "\r\n", "\n"), "\n"), "\n")
}

// getLineNumber returns a line's number on the side that lacks the lines of otherOp.
func getLineNumber(line change.Line, otherOp change.Op) int {
	if otherOp == change.Add {
		return line.Old
	}
	return line.New
}

// maskSide masks one side's rows, from maskedLines if the full file is known.
// The old side sets only removed rows, because the new side sets the rest.
func maskSide(rows []change.Line, otherOp change.Op, maskedLines []string, mask func(string) string) {
	if otherOp == change.Add && !slices.ContainsFunc(rows, func(row change.Line) bool { return row.Op == change.Remove }) {
		return
	}
	var side []*change.Line
	var lines []string
	for i := range rows {
		if rows[i].Op != otherOp {
			side = append(side, &rows[i])
			lines = append(lines, rows[i].Text)
		}
	}
	if maskedLines == nil {
		lines = maskLines(lines, mask)
	}
	for i, row := range side {
		switch {
		case otherOp == change.Add && row.Op == change.Context:
		case maskedLines == nil:
			row.Text = lines[i]
		default:
			row.Text = maskedLines[getLineNumber(*row, otherOp)-1]
		}
	}
}

// maskLines also escapes what a model could take for a line terminator, so that
// no code can imitate a line of the prompt.
func maskLines(lines []string, mask func(string) string) []string {
	joined := strings.Join(lines, "\n")
	if 3*strings.Count(joined, "\x00") > len(joined) {
		// Git splits UTF-16 into lines as bytes. Without the NUL bytes, code reads as ASCII.
		joined = strings.ReplaceAll(strings.ReplaceAll(joined, "\x00", ""), "\r\n", "\n")
	}
	masked := strings.ToValidUTF8(mask(joined), "\ufffd")
	for _, terminator := range []string{"\x00", "\r", "\v", "\u0085", "\u2028", "\u2029"} {
		masked = strings.ReplaceAll(masked, terminator, text.SanitizeLine(terminator))
	}
	return strings.Split(masked, "\n")
}
