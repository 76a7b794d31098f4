// Package source holds files as a model may see them: masked, with the diff
// merged into the full text, split into chunks, and searchable for quotations.
package source

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/parallel"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

// File is one file of the head commit, changed or not. Nothing is read or
// masked until a prompt or a quotation needs it.
type File struct {
	*change.File
	// Original is the file in the change. It differs from File only for a notebook.
	Original *change.File
	// Chunks is empty for a file that is not under review.
	Chunks []*Chunk
	// DisplayPath returns the masked path that prompts show.
	DisplayPath func() string
	View        func() *View
}

// FindNearestChunk returns the chunk closest to a row, or nil if there is none.
func (f *File) FindNearestChunk(row int) *Chunk {
	if len(f.Chunks) == 0 {
		return nil
	}
	return slices.MinFunc(f.Chunks, func(a, b *Chunk) int { return a.Rows().Distance(row) - b.Rows().Distance(row) })
}

// Set is the files under review, and gives access to all others.
type Set struct {
	Change *change.Change
	// Head is Change.After without the files that the policy excludes. It is nil for a patch.
	Head change.Tree
	Mask func(string) string
	// Files and Chunks are in review order.
	Files  []*File
	Chunks []*Chunk

	byPath    map[string]*File
	unchanged parallel.Memo[string, *File]
}

// NewSet returns a set with no file under review.
func NewSet(c *change.Change, excludeGlobs []string, mask func(string) string) *Set {
	set := &Set{Change: c, Mask: mask, byPath: map[string]*File{}}
	if c.After != nil {
		set.Head = filteredTree{c.After, set, excludeGlobs}
	}
	return set
}

// Add puts a changed file under review, unless it returns another status than
// Reviewed, with the reason. instructions is the text that applies to this path
// alone; it becomes part of each chunk's key.
func (s *Set) Add(changed *change.File, instructions string) (status judge.FileStatus, reason string) {
	file := s.newFile(reduceToCells(changed, s.Change))
	file.Original = changed
	for line := range file.Lines(change.Add) {
		if len(line.Text) > MaxLineBytes {
			return judge.Unreviewed, "an added line is over the limit of 100,000 bytes: if the file is generated, exclude it in the policy"
		}
	}
	file.Chunks = splitIntoChunks(file, instructions)
	if len(file.Chunks) == 0 && IsNotebook(changed.Path) {
		return judge.Excluded, "notebook outputs and metadata"
	}
	s.Files = append(s.Files, file)
	s.Chunks = append(s.Chunks, file.Chunks...)
	s.byPath[file.Path] = file
	return judge.Reviewed, ""
}

func (s *Set) newFile(changed *change.File) *File {
	return &File{
		File:        changed,
		DisplayPath: sync.OnceValue(func() string { return s.FormatPath(changed.Path) }),
		View:        sync.OnceValue(func() *View { return newView(changed, s.Change.Before, s.Head, s.Mask) }),
	}
}

// FormatPath returns a path masked, and safe to print on one line of a prompt.
func (s *Set) FormatPath(name string) string { return text.SanitizeLine(s.Mask(name)) }

// Summarize masks a text, and then shortens it to one line of maxBytes.
func (s *Set) Summarize(value string, maxBytes int) string {
	return text.Truncate(strings.Join(strings.Fields(s.Mask(value)), " "), maxBytes)
}

// Get returns the file under review with exactly this path, or nil.
func (s *Set) Get(name string) *File { return s.byPath[name] }

// Resolve returns the file under review that a model means by name, or nil.
func (s *Set) Resolve(name string) *File {
	name = path.Clean(strings.TrimSpace(name))
	for _, candidate := range []string{name, strings.TrimPrefix(name, "b/"), strings.TrimPrefix(name, "a/")} {
		if file := s.byPath[candidate]; file != nil {
			return file
		}
	}
	return nil
}

// Open returns any file of the head commit. If it does not exist, the policy
// excludes it or the change is a patch, the file has no rows.
func (s *Set) Open(name string) *File {
	if file := s.Resolve(name); file != nil {
		return file
	}
	name = path.Clean(strings.TrimSpace(name))
	return s.unchanged.Get(name, func() *File { return s.newFile(&change.File{Path: name}) })
}

// HasChangedChunk reports whether any chunk differs from the previous run's.
func (s *Set) HasChangedChunk() bool { return slices.ContainsFunc(s.Chunks, (*Chunk).IsChanged) }

// IsProse reports whether a path names documentation.
func IsProse(name string) bool {
	return slices.Contains([]string{".md", ".rst", ".txt", ".adoc"}, strings.ToLower(path.Ext(name)))
}

// IsTest reports whether a path suggests a test or its data.
func IsTest(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{"test", "spec.", "spec/", "fixture"}, func(word string) bool { return strings.Contains(name, word) })
}

// Stem returns a file's name without its directory and extensions.
func Stem(name string) string {
	stem, _, _ := strings.Cut(path.Base(name), ".")
	return stem
}

// StripWhitespace removes all white space, which models rewrap when they quote.
func StripWhitespace(s string) string { return strings.Join(strings.Fields(s), "") }
