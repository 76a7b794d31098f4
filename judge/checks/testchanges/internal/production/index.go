// Package production analyses what a change does to the code under test, and
// links each test to the part of that code that it reaches. It works on lexical
// outlines, so it serves every language.
package production

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge/checks/testchanges/internal/budget"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
)

// fileWide stands for a change that takes effect without being named.
const fileWide = ""

// Index answers questions about the production side of one change. It reads nothing until it is asked.
type Index struct {
	change *source.Change
	steps  *budget.Budget
	// edits returns the changed production files by their old path.
	edits func() map[string]*edit
	// modules returns the paths of source files by their normalized module name.
	modules func() map[string][]string
	words   map[*source.Block][]string
}

// edit is what a change does to one production file.
type edit struct {
	*change.File
	// changedNames holds the declarations that differ, and may hold fileWide.
	changedNames source.WordSet
	// removedCode and addedCode are the changed lines without comments.
	removedCode, addedCode string
	// removedWords and addedWords count the words in them.
	removedWords, addedWords map[string]int
	// goneWords holds the words of removedCode that the file no longer has.
	goneWords source.WordSet
}

// NewIndex returns the index of c. Linking tests to code spends steps.
func NewIndex(c *source.Change, steps *budget.Budget) *Index {
	index := &Index{change: c, steps: steps, words: map[*source.Block][]string{}}
	index.edits = sync.OnceValue(index.readEdits)
	index.modules = sync.OnceValue(index.listModules)
	return index
}

// IsProduction reports whether filePath can influence the behavior that tests observe.
func IsProduction(filePath string) bool {
	if source.IsTest(filePath) || source.IsSnapshot(filePath) {
		return false
	}
	return source.LanguageOf(filePath) != nil || !source.HasAnyPrefix(filePath, ".", "docs/", "doc/")
}

func (x *Index) readEdits() map[string]*edit {
	edits := map[string]*edit{}
	addedWords := source.WordSet{}
	for _, file := range x.change.Files {
		if !IsProduction(source.OldPath(file)) || !x.steps.Spend(0) {
			continue
		}
		if e := x.readEdit(file); len(e.changedNames) > 0 {
			edits[source.OldPath(file)] = e
			e.removedWords = countWords(e.removedCode)
			e.addedWords = countWords(e.addedCode)
			addedWords.Add(e.addedCode)
		}
	}
	for _, e := range edits {
		e.goneWords = e.goneWords.Without(addedWords)
	}
	return edits
}

func (x *Index) readEdit(file *change.File) *edit {
	e := &edit{File: file, changedNames: source.WordSet{}}
	if source.LanguageOf(file.Path) == nil {
		e.changedNames[fileWide] = true
		if !isDocument(file.Path) && !isManifest(file.Path) {
			e.removedCode = source.JoinLines(file, change.Remove)
			e.addedCode = source.JoinLines(file, change.Add)
		}
		return e
	}
	before, after := x.change.Sides(file)
	removed, added := source.DiffBlocks(listProductionBlocks(before), listProductionBlocks(after))
	e.changedNames = source.ChangedImportWords(source.FilterBlocks(removed, source.Import), source.FilterBlocks(added, source.Import))
	for _, block := range slices.Concat(removed, added) {
		if block.Kind != source.Import && !isInterface(block) {
			e.changedNames[getEffectiveName(block)] = true
		}
	}
	if file.Status == change.Renamed {
		e.changedNames[fileWide] = true
	}
	e.removedCode = joinChangedCode(before, file, change.Remove)
	e.addedCode = joinChangedCode(after, file, change.Add)
	e.goneWords = source.NewWordSet(e.removedCode)
	for _, block := range listProductionBlocks(after) {
		for word := range source.Words(block.Code) {
			delete(e.goneWords, word)
		}
	}
	return e
}

func countWords(code string) map[string]int {
	counts := map[string]int{}
	for word := range source.Words(code) {
		counts[word]++
	}
	return counts
}

func listProductionBlocks(file *source.File) []*source.Block {
	return slices.DeleteFunc(slices.Clone(file.Outline()), func(block *source.Block) bool { return block.IsTestOnly })
}

// listChangedLines returns the numbers of the lines on one side of edit that are outside inline tests.
func listChangedLines(file *source.File, edit *change.File, side change.Op) []int {
	isTestLine := make([]bool, len(file.Lines)+1)
	for _, block := range file.Outline() {
		for index := block.Start; block.IsTestOnly && index < block.End; index++ {
			isTestLine[index+1] = true
		}
	}
	var numbers []int
	for line := range edit.Lines(side) {
		if number := max(line.Old, line.New); number < len(isTestLine) && !isTestLine[number] {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

func joinChangedCode(file *source.File, edit *change.File, side change.Op) string {
	var code []string
	for _, number := range listChangedLines(file, edit, side) {
		if line := file.Line(number); line.Code != "" {
			code = append(code, line.Code)
		}
	}
	return strings.Join(code, "\n")
}

// getEffectiveName returns the name through which other code reaches block, or fileWide.
func getEffectiveName(block *source.Block) string {
	for ; block != nil; block = block.Parent {
		isRegistered := strings.HasPrefix(block.Heading, "@") && block.Kind != source.Container && source.ContainsAny(block.Heading, `("`, `('`)
		if block.Name != "" && !block.IsImplicit && !isRegistered {
			return block.Name
		}
	}
	return fileWide
}

// isInterface reports whether block only declares signatures, and so has no behavior.
func isInterface(block *source.Block) bool {
	return strings.Contains(" "+block.Heading, " interface ") && !source.ContainsAny(block.Heading, "(", "=") && !strings.Contains(block.Code, "default ")
}

func isDocument(filePath string) bool {
	return source.HasAnySuffix(strings.ToLower(filePath), ".md", ".mdx", ".rst", ".adoc")
}

func isManifest(filePath string) bool {
	base := path.Base(filePath)
	return source.HasAnySuffix(base, ".lock", "-lock.json", "-lock.yaml", ".csproj", ".gemspec", ".versions.toml") ||
		source.HasAnyPrefix(base, "requirements", "build.gradle") ||
		slices.Contains([]string{"go.mod", "package.json", "Cargo.toml", "pom.xml", "pyproject.toml", "Gemfile", "composer.json", "pubspec.yaml", "build.sbt"}, base)
}

// upgradesDependencies reports whether a manifest or a lock file has a replaced line.
func (x *Index) upgradesDependencies() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(x.edits())), func(e *edit) bool { return isManifest(e.Path) && e.CountLines(change.Remove) > 0 })
}

// ChangesCode reports whether any production source file changed.
func (x *Index) ChangesCode() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(x.edits())), func(filePath string) bool { return source.LanguageOf(filePath) != nil })
}

// RemovedPackages lists the directories whose manifest is deleted.
func (x *Index) RemovedPackages() []string {
	var directories []string
	for _, file := range x.change.Files {
		if file.Status == change.Deleted && isManifest(file.Path) && !strings.Contains(path.Base(file.Path), "lock") && path.Dir(file.Path) != "." {
			directories = append(directories, path.Dir(file.Path))
		}
	}
	return directories
}

// minDistinctiveLength keeps words such as "x" and "id" from tying a test to a change.
const minDistinctiveLength = 3

// ExplainsValue reports whether the production change accounts for a value that
// changed from oldText to newText: it removes a word that the value lost, or adds one that it gained.
func (x *Index) ExplainsValue(oldText, newText string) bool {
	isShort := func(word string, _ bool) bool {
		return len(word) < minDistinctiveLength || slices.Contains([]string{"true", "false", "True", "False", "null", "nil", "None"}, word)
	}
	oldWords := source.NewWordSet(oldText)
	newWords := source.NewWordSet(newText)
	lost := oldWords.Without(newWords)
	gained := newWords.Without(oldWords)
	maps.DeleteFunc(lost, isShort)
	maps.DeleteFunc(gained, isShort)
	for _, e := range x.edits() {
		for word := range lost {
			if e.removedWords[word] > 0 {
				return true
			}
		}
		for word := range gained {
			if e.addedWords[word] > 0 {
				return true
			}
		}
	}
	return false
}

// MentionsAny reports whether an added or a removed line of production code contains one of words.
func (x *Index) MentionsAny(words source.WordSet) bool {
	for _, e := range x.edits() {
		for word := range words {
			if e.removedWords[word]+e.addedWords[word] > 0 {
				return true
			}
		}
	}
	return false
}

func normalizeModuleName(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, "_", ""), "-", ""))
}

func (x *Index) listModules() map[string][]string {
	modules := map[string][]string{}
	for _, filePath := range x.change.Before.Paths() {
		if source.LanguageOf(filePath) != nil && !strings.HasSuffix(filePath, "_test.go") && !source.ContainsAny(filePath, ".test.", ".spec.", "node_modules/", "vendor/") {
			name := normalizeModuleName(source.ModuleName(filePath))
			modules[name] = append(modules[name], filePath)
		}
	}
	return modules
}
