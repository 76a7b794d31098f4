package source

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
)

// maxLineNumber keeps a forged line number in a patch from allocating memory.
const maxLineNumber = 100_000

// maxFileBytes is the size above which only the hunks of a changed file are read.
const maxFileBytes = 4 << 20

// Tree is one side of a change. It is not safe for concurrent use.
type Tree struct {
	tree change.Tree
	side change.Op
	// edits holds the changed files that exist on this side, by their path on this side.
	edits    map[string]*change.File
	files    map[string]*File
	contents map[string]string
	// opposite is the other side of the change. A file with the same content on both sides is lexed once.
	opposite *Tree
	// Paths lists all files, sorted. For a patch it lists the changed ones.
	Paths func() []string
	// TestPaths lists the Paths that are test code.
	TestPaths func() []string
}

// Change is a change with access to both its sides.
type Change struct {
	Files         []*change.File
	Before, After *Tree
	// IsPatch is true if only the hunks are available.
	IsPatch     bool
	lineIndexes map[*change.File]lineIndex
}

// NewChange wraps c.
func NewChange(c *change.Change) *Change {
	wrapped := &Change{Files: c.Files, Before: newTree(c.Before, change.Remove), After: newTree(c.After, change.Add), IsPatch: c.Before == nil || c.After == nil}
	wrapped.Before.opposite = wrapped.After
	wrapped.After.opposite = wrapped.Before
	wrapped.lineIndexes = map[*change.File]lineIndex{}
	for _, edit := range c.Files {
		if !IsNew(edit) {
			wrapped.Before.edits[OldPath(edit)] = edit
		}
		if edit.Status != change.Deleted {
			wrapped.After.edits[edit.Path] = edit
		}
	}
	return wrapped
}

func newTree(tree change.Tree, side change.Op) *Tree {
	t := &Tree{tree: tree, side: side, edits: map[string]*change.File{}, files: map[string]*File{}, contents: map[string]string{}}
	t.Paths = sync.OnceValue(func() []string {
		if tree == nil {
			return slices.Sorted(maps.Keys(t.edits))
		}
		paths, _ := tree.Paths() // the pipeline turns a failure into a gap
		return paths
	})
	t.TestPaths = sync.OnceValue(func() []string {
		return slices.DeleteFunc(slices.Clone(t.Paths()), func(filePath string) bool {
			return !ContainsAny(filePath, "est", "pec", "IT.", "Suite", "e2e", "cy", "__", ".bats", ".txtar") || !IsTestCode(filePath)
		})
	})
	return t
}

// IsNew reports whether edit creates its file.
func IsNew(edit *change.File) bool {
	return edit.Status == change.Added || edit.Status == change.Copied
}

// OldPath returns the path of edit before the change.
func OldPath(edit *change.File) string { return cmp.Or(edit.OldPath, edit.Path) }

// Edit returns the change to filePath, or nil.
func (t *Tree) Edit(filePath string) *change.File { return t.edits[filePath] }

// Read returns the text of filePath with LF line endings, and whether all of it is available.
func (t *Tree) Read(filePath string) (content string, ok bool) {
	if edit := t.edits[filePath]; t.tree == nil || (edit != nil && !edit.IsText()) {
		return "", false
	}
	if content, ok := t.contents[filePath]; ok {
		return content, true
	}
	raw, err := t.tree.Read(filePath) // the pipeline turns a failure into a gap
	if err != nil || len(raw) > maxFileBytes {
		return "", false
	}
	t.contents[filePath] = strings.ReplaceAll(string(text.Decode(raw)), "\r\n", "\n")
	return t.contents[filePath], true
}

// File returns filePath. If it cannot be read, the result has only the lines of
// its hunks, each at its line number.
func (t *Tree) File(filePath string) *File {
	if file := t.files[filePath]; file != nil {
		return file
	}
	content, ok := t.Read(filePath)
	if file := t.opposite.files[filePath]; file != nil && content != "" && content == t.opposite.contents[filePath] {
		t.files[filePath] = file
		return file
	}
	if edit := t.edits[filePath]; !ok && edit != nil && edit.IsText() {
		var lines []string
		for _, hunk := range edit.Hunks {
			lines = append(PadToHunk(lines, hunk, t.side), HunkLines(hunk, t.side)...)
		}
		content = strings.Join(lines, "\n")
	}
	t.files[filePath] = NewFile(filePath, content)
	return t.files[filePath]
}

// Sides returns the file of edit before and after the change. A missing side is empty.
func (c *Change) Sides(edit *change.File) (before, after *File) {
	before = NewFile(OldPath(edit), "")
	after = NewFile(edit.Path, "")
	if !IsNew(edit) {
		before = c.Before.File(OldPath(edit))
	}
	if edit.Status != change.Deleted {
		after = c.After.File(edit.Path)
	}
	return before, after
}

// PadToHunk appends empty lines up to the start of hunk on one side.
func PadToHunk(lines []string, hunk change.Hunk, side change.Op) []string {
	start := hunk.NewStart
	if side == change.Remove {
		start = hunk.OldStart
	}
	return append(lines, make([]string, max(0, min(start, maxLineNumber)-1-len(lines)))...)
}

// HunkLines returns the lines of hunk on one side.
func HunkLines(hunk change.Hunk, side change.Op) []string {
	var lines []string
	for _, line := range hunk.Lines {
		if line.Op == side || line.Op == change.Context {
			lines = append(lines, strings.TrimPrefix(line.Text, "\ufeff"))
		}
	}
	return lines
}

// JoinLines returns the added or the removed lines of edit.
func JoinLines(edit *change.File, side change.Op) string {
	var joined strings.Builder
	for line := range edit.Lines(side) {
		joined.WriteString(line.Text)
		joined.WriteByte('\n')
	}
	return joined.String()
}

// IsCached reports whether File has already read filePath.
func (t *Tree) IsCached(filePath string) bool { return t.files[filePath] != nil }

// IsInHunk reports whether the block at a line overlaps a hunk. Context lines
// count, so the answer for a block is the same on both sides.
func (t *Tree) IsInHunk(filePath string, number int) bool {
	edit := t.edits[filePath]
	if edit == nil {
		return false
	}
	lines := t.File(filePath).FindBlockLines(number)
	return slices.ContainsFunc(edit.Hunks, func(hunk change.Hunk) bool {
		if t.side == change.Remove {
			return hunk.OldStart <= lines.Last && lines.First < hunk.OldStart+hunk.OldLines
		}
		return hunk.NewStart <= lines.Last && lines.First < hunk.NewStart+hunk.NewLines
	})
}
