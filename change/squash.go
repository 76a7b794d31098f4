package change

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// SquashCommits returns the net effect of commits, with each path once. It also joins
// the deletion and addition that git writes when a file becomes a symlink.
func SquashCommits(commits []Commit) ([]*File, error) {
	var files []*File
	indexByPath := map[string]int{}
	for _, commit := range commits {
		for _, f := range commit.Files {
			sourcePath := cmp.Or(f.OldPath, f.Path)
			i, seen := indexByPath[sourcePath]
			if !seen || f.Status == Copied || (f.Status == Renamed && slices.Contains(commit.Files, files[i])) {
				indexByPath[f.Path] = len(files)
				files = append(files, f)
				continue
			}
			composed, ok := files[i].composeDiffs(f)
			if !ok {
				return nil, fmt.Errorf(`the patches for %q do not apply in sequence; use "git diff BASE HEAD"`, f.Path)
			}
			delete(indexByPath, sourcePath)
			files[i] = composed
			if composed != nil {
				indexByPath[f.Path] = i
			}
		}
	}
	return slices.DeleteFunc(files, func(f *File) bool { return f == nil }), nil
}

// composeDiffs returns the diff equivalent to f followed by next, or nil if they cancel out.
// The boolean is false if next does not apply to the result of f.
func (f *File) composeDiffs(next *File) (*File, bool) {
	composed := *next
	composed.OldPath = f.OldPath
	composed.OldMode = f.OldMode
	composed.NewMode = cmp.Or(next.NewMode, f.NewMode)
	composed.Blob = cmp.Or(next.Blob, f.Blob)
	composed.Opaque = (f.Opaque && f.Status != Deleted) || next.Opaque
	switch {
	case next.Status == Deleted && (f.Status == Added || f.Status == Copied):
		return nil, true
	case next.Status == Deleted:
		composed.Path = f.OldPath
		composed.NewMode = ""
	case f.Status == Added || f.Status == Copied:
		composed.Status = f.Status
	case composed.Path != composed.OldPath:
		composed.Status = Renamed
	default:
		composed.Status = Modified
	}
	spans, ok := applyHunks(convertToSpans(f.Hunks), next.Hunks)
	composed.Hunks = convertToHunks(spans)
	composed.Binary = isBinary(&composed)
	return &composed, ok
}

// span is either one line from a hunk, or omittedLineCount consecutive lines that no hunk includes.
type span struct {
	line             Line
	omittedLineCount int
}

// countNewLinesBefore returns the number of lines in the new file that precede h. If
// h.NewLines is 0, h.NewStart is the preceding line, not the hunk's first.
func countNewLinesBefore(h Hunk) int { return h.NewStart - min(1, h.NewLines) }

func countOldLinesBefore(h Hunk) int { return h.OldStart - min(1, h.OldLines) }

func convertToSpans(hunks []Hunk) []span {
	var spans []span
	end := 0
	for _, h := range hunks {
		if gap := countNewLinesBefore(h) - end; gap > 0 {
			spans = append(spans, span{omittedLineCount: gap})
		}
		for _, l := range h.Lines {
			spans = append(spans, span{line: l})
		}
		end = countNewLinesBefore(h) + h.NewLines
	}
	return append(spans, span{omittedLineCount: math.MaxInt / 2})
}

// applyHunks applies hunks to the spans produced by earlier hunks. ok is false if a context or
// removed line does not match.
func applyHunks(remaining []span, hunks []Hunk) (result []span, ok bool) {
	pos := 0
	// consumeLines consumes up to n lines of the file version that the earlier hunks produced.
	consumeLines := func(n int) span {
		for remaining[0].line.Op == Remove {
			result = append(result, remaining[0])
			remaining = remaining[1:]
		}
		s := remaining[0]
		if s.omittedLineCount > n {
			remaining[0].omittedLineCount = s.omittedLineCount - n
			s.omittedLineCount = n
		} else {
			remaining = remaining[1:]
		}
		pos += max(1, s.omittedLineCount)
		return s
	}
	for _, h := range hunks {
		for pos < countOldLinesBefore(h) {
			s := consumeLines(countOldLinesBefore(h) - pos)
			result = append(result, s)
		}
		for _, l := range h.Lines {
			if l.Op == Add {
				for remaining[0].line.Op == Remove {
					result = append(result, remaining[0])
					remaining = remaining[1:]
				}
				result = append(result, span{line: l})
				continue
			}
			switch previous := consumeLines(1); {
			case previous.omittedLineCount == 0 && previous.line.Text != l.Text:
				return nil, false
			case previous.line.Op != Add:
				result = append(result, span{line: l})
			case l.Op == Context:
				result = append(result, previous)
			}
		}
	}
	return append(result, remaining...), true
}

// convertToHunks renumbers the lines and returns one hunk for each contiguous range that
// contains a change.
func convertToHunks(spans []span) []Hunk {
	var hunks []Hunk
	var h Hunk
	oldOffset := 0
	newOffset := 0
	for _, s := range spans {
		if l := s.line; s.omittedLineCount == 0 {
			l.Old = 0
			l.New = 0
			if l.Op != Add {
				h.OldLines++
				l.Old = oldOffset + h.OldLines
			}
			if l.Op != Remove {
				h.NewLines++
				l.New = newOffset + h.NewLines
			}
			h.Lines = append(h.Lines, l)
			continue
		}
		if slices.ContainsFunc(h.Lines, func(l Line) bool { return l.Op != Context }) {
			h.OldStart = oldOffset + min(1, h.OldLines)
			h.NewStart = newOffset + min(1, h.NewLines)
			hunks = append(hunks, h)
		}
		oldOffset += h.OldLines + s.omittedLineCount
		newOffset += h.NewLines + s.omittedLineCount
		h = Hunk{}
	}
	return hunks
}
