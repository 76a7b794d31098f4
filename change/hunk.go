package change

import (
	"fmt"
	"strings"

	"github.com/sourcegraph/go-diff/diff"
)

// parseHunks reads all the hunks of a file that has "---" and "+++" lines.
func (r *patchReader) parseHunks(f *File) error {
	for r.hasLinePrefixes("@@ -") {
		h, err := r.parseHunk()
		if err != nil {
			return fmt.Errorf("in %q: %w", f.Path, err)
		}
		f.Hunks = append(f.Hunks, h)
	}
	if len(f.Hunks) == 0 {
		return fmt.Errorf("no hunk after the file header of %q; the patch may be truncated", f.Path)
	}
	if r.hasLinePrefixes("+") {
		r.readLine()
		return fmt.Errorf("in %q: hunk has more lines than its header declares", f.Path)
	}
	return nil
}

// parseHunk parses one hunk. go-diff parses only the header, because it would end the body at
// any lines that resemble the next file's header.
func (r *patchReader) parseHunk() (Hunk, error) {
	headerLine := r.readLine()
	parsed, err := diff.ParseHunks([]byte(headerLine))
	if err != nil {
		return Hunk{}, fmt.Errorf("invalid hunk header: %w", err)
	}
	header := parsed[0]
	h := Hunk{
		OldStart: int(header.OrigStartLine), OldLines: int(header.OrigLines),
		NewStart: int(header.NewStartLine), NewLines: int(header.NewLines),
		Section: header.Section,
	}
	if min(h.OldStart, h.OldLines, h.NewStart, h.NewLines) < 0 || (h.OldStart == 0 && h.OldLines > 0) || (h.NewStart == 0 && h.NewLines > 0) {
		return Hunk{}, fmt.Errorf("invalid hunk header %.80q: line numbers must be positive", headerLine)
	}
	// Context lines count on both sides, and git emits three at each end of a hunk.
	capacity := h.OldLines + h.NewLines - min(h.OldLines, h.NewLines, 6)
	h.Lines = make([]Line, 0, min(capacity, len(r.remaining), MaxLines))
	for oldCount, newCount := 0, 0; oldCount < h.OldLines || newCount < h.NewLines; {
		if r.remaining == "" {
			return Hunk{}, fmt.Errorf("the patch is truncated in hunk %.80q", headerLine)
		}
		body, crlf := strings.CutSuffix(r.readLine(), "\r")
		if body == "" {
			body = " " // editors and diff.suppressBlankEmpty strip the space of an empty context line
		}
		if body[0] == '\\' {
			continue
		}
		l := Line{Op: Op(body[0]), Text: body[1:], CRLF: crlf}
		if l.Op != Add {
			l.Old = h.OldStart + oldCount
			oldCount++
		}
		if l.Op != Remove {
			l.New = h.NewStart + newCount
			newCount++
		}
		if (l.Op != Context && l.Op != Add && l.Op != Remove) || oldCount > h.OldLines || newCount > h.NewLines {
			return Hunk{}, fmt.Errorf("hunk lines do not match header %.80q; the patch was edited or is not a unified diff", headerLine)
		}
		h.Lines = append(h.Lines, l)
	}
	if r.hasLinePrefixes(`\`) {
		r.readLine() // "No newline at end of file"
	}
	return h, nil
}
