package selection

import (
	"maps"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
)

// The limits on the tests of one file that are selected although their own text
// is unchanged: for each changed name, for each changed hook, and in all.
const (
	maxTestsPerName    = 4
	maxTestsPerScope   = 12
	maxDependentsTotal = 60
)

// Side is a file of tests on one side of the change.
type Side struct {
	*source.File
	// Changed holds the blocks that the other side does not have.
	Changed []*source.Block
}

// File is a file of tests on both sides of the change, with the tests that are selected in it.
type File struct {
	// Edit is nil for an unchanged file that uses a changed helper.
	Edit          *change.File
	Before, After Side
	// AffectedNames holds the declared names that changed or that use a changed name.
	AffectedNames source.WordSet
	// affectsAllUsers is set if a change takes effect without being named, as in an autouse fixture.
	affectsAllUsers bool
	// dependents holds the keys of the selected tests whose own text is unchanged.
	dependents                      map[string]bool
	marked, markedScopes, isChanged map[*source.Block]bool
	// users indexes the blocks of Before by their words.
	users map[string][]*source.Block
}

func newFile(edit *change.File, before, after *source.File) *File {
	f := &File{
		Edit: edit, Before: Side{File: before}, After: Side{File: after},
		AffectedNames: source.WordSet{}, dependents: map[string]bool{}, marked: map[*source.Block]bool{}, isChanged: map[*source.Block]bool{},
		markedScopes: map[*source.Block]bool{},
	}
	f.Before.Changed, f.After.Changed = source.DiffBlocks(f.Before.testBlocks(), f.After.testBlocks())
	for _, block := range slices.Concat(f.Before.Changed, f.After.Changed) {
		f.isChanged[block] = true
	}
	if before.Path != after.Path {
		f.markScope(nil) // the file name decides whether the runner collects the tests
	}
	f.markNames(source.ChangedImportWords(source.FilterBlocks(f.Before.Changed, source.Import), source.FilterBlocks(f.After.Changed, source.Import)))
	for _, block := range slices.Concat(f.Before.Changed, f.After.Changed) {
		if block.Kind != source.Import {
			f.markBlock(block)
			f.markSharedGroups(block)
		}
	}
	f.markDuplicates()
	f.markShadowed()
	return f
}

// testBlocks returns the outline without the production code that shares a file with inline tests.
func (s Side) testBlocks() []*source.Block {
	if source.IsTest(s.Path) {
		return s.Outline()
	}
	return slices.DeleteFunc(slices.Clone(s.Outline()), func(block *source.Block) bool { return !block.IsTestOnly })
}

// IsNew reports whether the change creates the file.
func (f *File) IsNew() bool { return f.Edit != nil && source.IsNew(f.Edit) }

func (f *File) hasChangedBlocks() bool { return len(f.Before.Changed)+len(f.After.Changed) > 0 }

// AffectsExistingTests reports whether a test that existed before the change is selected.
func (f *File) AffectsExistingTests() bool { return len(f.Before.Changed)+len(f.dependents) > 0 }

// isShared reports whether the file's changes may matter to tests in other files.
func (f *File) isShared() bool {
	hasTests := slices.ContainsFunc(f.Before.Outline(), func(block *source.Block) bool { return block.Kind == source.Test })
	isBase := source.ContainsAny(source.Stem(f.Before.Path), "Base", "Abstract") || !source.HasTestName(f.Before.Path)
	return source.IsTest(f.Before.Path) && (!hasTests || isBase) && (f.affectsAllUsers || len(f.AffectedNames) > 0)
}

// markBlock propagates a change in block to the blocks that depend on it.
func (f *File) markBlock(block *source.Block) {
	if f.marked[block] {
		return
	}
	f.marked[block] = true
	switch {
	case block.Kind == source.Test:
		if block.Parent != nil && block.Parent.Name != "" && f.Edit != nil {
			f.markName(block.Parent.Name) // a subclass inherits the test
		}
	case block.Kind == source.Import:
		if f.Edit == nil {
			f.markNames(source.NewWordSet(block.Code)) // it may declare an alias
		}
	case block.Kind == source.Container:
		f.markName(block.Name)
		f.markScope(block)
	case strings.Contains(block.Code, ".mock("): // the runner hoists it out of its group
		f.markScope(nil)
	case block.Name == "" || block.IsImplicit:
		for word := range source.Words(block.Code) { // a rare word suggests the tests that it is meant for
			if users := f.listUsers(word); len(users) <= maxTestsPerName {
				f.selectTests(users, maxTestsPerName)
			}
		}
		f.markScope(block.Parent)
	default:
		f.markName(block.Name)
		if block.Parent != nil && block.Parent.Name != "" {
			f.markScope(block.Parent) // it may override a method that an inherited test calls
		}
	}
}

func (f *File) markNames(names source.WordSet) {
	for _, name := range slices.Sorted(maps.Keys(names)) {
		f.markUsers(name)
	}
}

func (f *File) markName(name string) {
	if name != "" && !f.AffectedNames[name] {
		f.AffectedNames[name] = true
		f.markUsers(name)
	}
}

// listUsers returns the blocks of Before that contain word.
func (f *File) listUsers(word string) []*source.Block {
	if f.users == nil {
		f.users = map[string][]*source.Block{}
		for _, block := range f.Before.testBlocks() {
			for word := range source.Words(block.Code) {
				if users := f.users[word]; len(users) == 0 || users[len(users)-1] != block {
					f.users[word] = append(users, block)
				}
			}
		}
	}
	return f.users[word]
}

func (f *File) markUsers(name string) {
	users := f.listUsers(name)
	delete(f.users, name)
	f.selectTests(users, maxTestsPerName)
	for _, block := range users {
		if block.Kind != source.Test && block.Name != name {
			f.markBlock(block)
		}
	}
}

// markScope selects tests within container, which may be a block of either side. nil is the whole file.
func (f *File) markScope(container *source.Block) {
	f.affectsAllUsers = f.affectsAllUsers || container == nil
	if container != nil {
		f.markName(container.Name)
	}
	if len(f.dependents) >= maxDependentsTotal || f.markedScopes[container] {
		return
	}
	f.markedScopes[container] = true
	f.selectTests(slices.DeleteFunc(slices.Clone(f.Before.Outline()), func(block *source.Block) bool {
		for block != nil && container != nil && block.Code != container.Code {
			block = block.Parent
		}
		return block == nil
	}), maxTestsPerScope)
}

// markSharedGroups selects the tests of the base classes and shared groups that a changed block names.
func (f *File) markSharedGroups(changed *source.Block) {
	if changed.Kind == source.Test || len(f.dependents) >= maxDependentsTotal {
		return
	}
	words := source.NewWordSet(changed.Heading)
	for _, block := range f.Before.Outline() {
		if block.Kind == source.Container && words[block.Name] {
			f.markScope(block)
		}
	}
}

// markDuplicates selects the tests with the same body as a changed test, which may have been a redundant copy.
func (f *File) markDuplicates() {
	getBody := func(test *source.Block) string {
		_, body, _ := strings.Cut(test.Code[min(len(test.Code), len(test.Heading)):], "\n")
		return body
	}
	bodies := map[string]bool{}
	for _, test := range source.FilterBlocks(f.Before.Changed, source.Test) {
		bodies[getBody(test)] = true
	}
	f.selectTests(slices.DeleteFunc(source.FilterBlocks(f.After.Outline(), source.Test), func(test *source.Block) bool { return !bodies[getBody(test)] }), maxDependentsTotal)
}

// markShadowed selects the tests that a new test of the same name replaces.
func (f *File) markShadowed() {
	names := source.WordSet{}
	for _, test := range source.FilterBlocks(f.After.Changed, source.Test) {
		names[test.Name] = test.Name != ""
	}
	f.selectTests(slices.DeleteFunc(slices.Clone(f.After.Outline()), func(block *source.Block) bool { return !names[block.Name] }), maxDependentsTotal)
}

func (f *File) selectTests(blocks []*source.Block, limit int) {
	for _, block := range blocks {
		if limit == 0 || len(f.dependents) >= maxDependentsTotal {
			return
		}
		if block.Kind == source.Test && !f.isChanged[block] {
			f.dependents[block.Key()] = true
			limit--
		}
	}
}

// SelectedBlocks returns the blocks of side without production code and without the tests that are not selected.
func (f *File) SelectedBlocks(side Side) []*source.Block {
	return slices.DeleteFunc(slices.Clone(side.testBlocks()), func(block *source.Block) bool {
		return block.Kind == source.Test && !f.isChanged[block] && !f.dependents[block.Key()]
	})
}

// Prune returns the text of file with every block outside selected blanked. Line numbers are preserved.
func Prune(file *source.File, selected []*source.Block) string {
	isSelected := map[*source.Block]bool{}
	for _, block := range selected {
		isSelected[block] = true
	}
	lines := file.Texts()
	for _, block := range file.Outline() {
		if isSelected[block] || block.Kind == source.Import {
			continue
		}
		first := lines[block.Start]
		clear(lines[block.Start:block.End])
		if file.Language.Name == "Python" { // a class needs a body
			lines[block.Start] = first[:len(first)-len(strings.TrimLeft(first, " \t"))] + "pass"
		}
	}
	return strings.Join(lines, "\n")
}

// SharedEdit is an edit to a block that is not a test.
type SharedEdit struct {
	Path    string
	Excerpt source.Excerpt
	Words   source.WordSet
}

// maxSharedEdits bounds the result of ListSharedEdits for each side.
const maxSharedEdits = 20

// ListSharedEdits returns the edits to the file's helpers, hooks and tables, and then those to its imports.
func (f *File) ListSharedEdits() []SharedEdit {
	var edits []SharedEdit
	for _, side := range []Side{f.Before, f.After} {
		blocks := slices.DeleteFunc(slices.Clone(side.Changed), func(block *source.Block) bool { return block.Kind == source.Test })
		for _, block := range blocks[:min(len(blocks), maxSharedEdits)] {
			lines := block.Lines()
			if block.Kind == source.Container {
				lines.Last = block.Header + 1
			}
			edit := SharedEdit{Path: f.Edit.Path, Excerpt: source.NewExcerpt(f.Edit, lines, lines), Words: source.NewWordSet(block.Heading)}
			if block.Kind == source.Import {
				edit.Words = nil
			}
			if !edit.Excerpt.IsEmpty() {
				edits = append(edits, edit)
			}
		}
	}
	return edits
}

// Side returns Before for change.Remove, and otherwise After.
func (f *File) Side(side change.Op) Side {
	if side == change.Remove {
		return f.Before
	}
	return f.After
}

// IsDeleted reports whether the change deletes the file.
func (f *File) IsDeleted() bool { return f.Edit != nil && f.Edit.Status == change.Deleted }

// HoldsTests reports whether a runner could look for tests in the file.
func (s Side) HoldsTests() bool { return source.IsTestCode(s.Path) || strings.HasSuffix(s.Path, ".rs") }

// GetText returns the code that the interpreter reads for one side of file: without the
// tests that are not selected. selected is nil for a file that is only imported.
func GetText(c *source.Change, selected *File, file *source.File, side change.Op) string {
	switch {
	case selected == nil:
		return Prune(file, slices.DeleteFunc(slices.Clone(file.Outline()), func(block *source.Block) bool { return block.Kind == source.Test && block.Parent == nil }))
	case c.IsPatch:
		return buildSourceFromHunks(selected.Edit, side)
	}
	return Prune(selected.Side(side).File, selected.SelectedBlocks(selected.Side(side)))
}
