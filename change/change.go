// Package change represents the files that a pull request, a branch or a patch modifies. The
// content of a change is never executed.
package change

import (
	"fmt"
	"iter"
)

// Change is one proposed change, from its merge base to its head.
type Change struct {
	// Base and Head are the compared commits. Both are empty for a patch. For uncommitted changes,
	// Head is the checked-out commit.
	Base, Head string
	Files      []*File
	// Before and After are the trees at Base and Head. Trusted is the tree at the tip of the base
	// branch, the only permitted source of settings. Before and After are nil for a patch, and so
	// is Trusted unless the patch is reviewed inside a repository.
	Before, After, Trusted Tree
	// History contains the diff of each commit, oldest first. It is empty if it would duplicate
	// Files, as for a single commit.
	History []Commit
	// Messages contains the message of each commit, oldest first.
	Messages []CommitMessage
	// Uncommitted lists the paths whose content in After differs from that in Head.
	Uncommitted []string
	// OmissionReason describes the part of the change that exceeded a limit and was not read.
	OmissionReason string
}

// Commit is the diff of one commit in a change's history.
type Commit struct {
	SHA   string
	Files []*File
}

// CommitMessage is the subject and body of one commit.
type CommitMessage struct{ SHA, Text string }

// MaxFileBytes is the size of the largest file that a Tree reads.
const MaxFileBytes = 64 << 20

// ErrFileTooLarge is wrapped by a Tree's error for a larger file.
var ErrFileTooLarge = fmt.Errorf("the file is over the limit of %d MiB", MaxFileBytes>>20)

// Tree gives read-only access to the files of one commit. It is safe for
// concurrent use.
type Tree interface {
	// Read returns a file's bytes, or an error that wraps fs.ErrNotExist.
	// A symlink reads as its target's name and is never followed.
	Read(path string) ([]byte, error)
	// Paths lists every file, sorted.
	Paths() ([]string, error)
}

// Status is the type of modification made to a file.
type Status string

// Status values.
const (
	Added    Status = "added"
	Modified Status = "modified"
	Deleted  Status = "deleted"
	Renamed  Status = "renamed"
	Copied   Status = "copied"
)

// Git's modes for entries that are not ordinary files.
const (
	ModeSymlink   = "120000"
	ModeSubmodule = "160000"
)

// File is the diff of one file.
type File struct {
	// Path is the file's name after the change, or its last name if it was
	// deleted. OldPath is its name before, and is empty if it was added.
	Path, OldPath    string
	Status           Status
	OldMode, NewMode string
	// Binary is true for a known binary file type. Its hunks, if any, contain raw bytes, which
	// only the secret scan reads.
	Binary bool
	// Opaque is true if the patch omits the file's content ("Binary files differ"). Unless Binary
	// is also true, the file cannot count as reviewed.
	Opaque bool
	// Blob is the object ID of the new content, if the patch includes it.
	Blob  string
	Hunks []Hunk
}

// Hunk is a contiguous range of changed lines with their context.
type Hunk struct {
	OldStart, OldLines int
	NewStart, NewLines int
	// Section is the heading that git prints after the line numbers.
	Section string
	Lines   []Line
}

// Op is the diff operation of a line: context, addition or removal.
type Op byte

// The values are the characters that mark a line in a unified diff.
const (
	Context Op = ' '
	Add     Op = '+'
	Remove  Op = '-'
)

// Line is one line of a hunk.
type Line struct {
	// Text has no line ending, neither LF nor CRLF.
	Text string
	// Old and New are 1-based line numbers, 0 on the side that lacks the line.
	Old, New int
	Op       Op
	CRLF     bool
}

// Lines yields the lines whose Op equals op, in order.
func (f *File) Lines(op Op) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		for _, h := range f.Hunks {
			for _, l := range h.Lines {
				if l.Op == op && !yield(l) {
					return
				}
			}
		}
	}
}

// CountLines returns the number of lines whose Op equals op, or 0 for a binary file.
func (f *File) CountLines(op Op) int {
	if f.Binary {
		return 0
	}
	n := 0
	for range f.Lines(op) {
		n++
	}
	return n
}

// IsText reports whether the file's lines are text, as opposed to binary data, a symlink
// target or a submodule commit.
func (f *File) IsText() bool {
	mode := f.NewMode
	if f.Status == Deleted {
		mode = f.OldMode
	}
	return !f.Binary && !f.Opaque && mode != ModeSymlink && mode != ModeSubmodule
}

// IsUnreadable reports whether the file may contain new text that the diff omits.
func (f *File) IsUnreadable() bool { return f.Opaque && !f.Binary && f.Status != Deleted }
