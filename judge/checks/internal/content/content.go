// Package content reads the old and new content of a changed file, from git or
// from a patch, and reports the files that a check could not read.
package content

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

// MaxQuoteLength limits the text that a finding copies from a file, or from a
// parser's message, which may quote the file.
const MaxQuoteLength = 400

// File is a changed file with access to its content.
type File struct {
	*change.File
	// before and after are nil if the change is a patch.
	before, after change.Tree
}

// New returns the content of f, which is one of c.Files.
func New(c *change.Change, f *change.File) File {
	return File{File: f, before: c.Before, after: c.After}
}

// IsComplete reports whether ReadBefore and ReadAfter return the entire file.
// A patch contains an entire file only if it adds the file.
func (f File) IsComplete() bool { return f.after != nil || f.Status == change.Added }

// HasOnlyLeadingHunk reports whether the file has a single hunk, at line 1. If
// the old side of that hunk parses, it can be checked like an entire file.
func (f File) HasOnlyLeadingHunk() bool {
	return len(f.Hunks) == 1 && f.Hunks[0].OldStart <= 1 && f.Hunks[0].NewStart <= 1
}

// ReadBefore returns the old content as UTF-8, or nil for an added file.
func (f File) ReadBefore() ([]byte, error) { return f.readVersion(f.before, f.OldPath, change.Add) }

// ReadAfter returns the new content as UTF-8, or nil for a deleted file.
func (f File) ReadAfter() ([]byte, error) {
	if f.Status == change.Deleted {
		return nil, nil
	}
	// The hunk of an added file is its entire content, which saves a git request.
	// That excludes UTF-16, where the diff splits each two-byte line terminator.
	if f.Status == change.Added && len(f.Hunks) == 1 && len(f.Hunks[0].Lines) > 0 && utf8.ValidString(f.Hunks[0].Lines[0].Text) {
		return f.readVersion(nil, f.Path, change.Remove)
	}
	return f.readVersion(f.after, f.Path, change.Remove)
}

// readVersion reads name from tree. If tree is nil, it joins the hunks' lines
// other than those with excludedOp.
func (f File) readVersion(tree change.Tree, name string, excludedOp change.Op) ([]byte, error) {
	if name == "" {
		return nil, nil
	}
	if tree != nil {
		raw, err := tree.Read(name)
		return text.Decode(raw), err
	}
	var raw bytes.Buffer
	for _, hunk := range f.Hunks {
		for _, line := range hunk.Lines {
			if line.Op != excludedOp {
				raw.WriteString(line.Text)
				raw.WriteByte('\n')
			}
		}
	}
	return text.Decode(raw.Bytes()), nil
}

// DecodeDiff returns the file's diff as UTF-8. git splits UTF-16 in the middle of its line
// terminators, so such a file becomes one hunk that removes all old lines and adds all new
// ones. NewExistingLineMatcher identifies those that are unchanged.
func (f File) DecodeDiff() (*change.File, error) {
	if !f.IsText() || !f.IsComplete() || !f.addsNULByte() {
		return f.File, nil
	}
	before, beforeErr := f.ReadBefore()
	after, afterErr := f.ReadAfter()
	hunk := change.Hunk{OldStart: 1, NewStart: 1}
	for line := range strings.Lines(string(before)) {
		hunk.OldLines++
		hunk.Lines = append(hunk.Lines, change.Line{Text: strings.TrimRight(line, "\r\n"), Old: hunk.OldLines, Op: change.Remove})
	}
	for line := range strings.Lines(string(after)) {
		hunk.NewLines++
		hunk.Lines = append(hunk.Lines, change.Line{Text: strings.TrimRight(line, "\r\n"), New: hunk.NewLines, Op: change.Add})
	}
	decoded := *f.File
	decoded.Hunks = []change.Hunk{hunk}
	return &decoded, errors.Join(beforeErr, afterErr)
}

func (f File) addsNULByte() bool {
	for line := range f.Lines(change.Add) {
		if strings.IndexByte(line.Text, 0) >= 0 {
			return true
		}
	}
	return false
}

// NewGapResult returns the result for a file that the named check could not analyse.
func NewGapResult(checkName string, f *change.File, cause error) judge.Result {
	return judge.Result{Gaps: []judge.Gap{{Subject: checkName + " check of " + f.Path, Reason: cause.Error()}}}
}

// FormatPatchNotes returns a note that subject was not checked in fileCount
// files because the input was a patch, or nil if fileCount is 0.
func FormatPatchNotes(subject string, fileCount int) []string {
	if fileCount == 0 {
		return nil
	}
	return []string{fmt.Sprintf("A patch does not hold whole files, so %s of %s went unchecked. Review from git to check that too.", subject, text.FormatCount(fileCount, "file"))}
}

// NewExistingLineMatcher returns a predicate for the added lines of f that equal
// a removed line, ignoring surrounding whitespace. Each removed line matches once.
func NewExistingLineMatcher(f *change.File) func(change.Line) bool {
	getRemovedCounts := sync.OnceValue(func() map[string]int {
		counts := map[string]int{}
		for line := range f.Lines(change.Remove) {
			counts[strings.TrimSpace(line.Text)]++
		}
		return counts
	})
	return func(line change.Line) bool {
		key := strings.TrimSpace(line.Text)
		counts := getRemovedCounts()
		counts[key]--
		return counts[key] >= 0
	}
}
