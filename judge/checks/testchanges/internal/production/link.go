package production

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
)

const (
	// maxDistance is the length of the longest chain of references that is followed from a test.
	maxDistance = 6
	// Past maxDiffuseDistance, a search that is wider than maxPreciseBreadth
	// declarations reaches unrelated code through common names, and ends.
	maxDiffuseDistance = 3
	maxPreciseBreadth  = 50
	// maxModuleCandidates is how many files of the same module name an import may mean.
	maxModuleCandidates = 2
	// stepsPerLine is the cost of reading and outlining a file.
	stepsPerLine = 3
)

// Link is the production code that one test reaches, by imports, calls and
// package. Names are resolved without types, so it errs towards reaching more.
type Link struct {
	index    *Index
	testFile *source.File
	testLine int
	// Distance is the length of the shortest chain of references to changed code, or 0 if there is none.
	Distance int
	// isTruncated is set if the step budget ended the search.
	isTruncated bool
	files       map[string]bool
	reached     source.WordSet
	// declarations holds the blocks of the loaded files that are not reached yet, by name.
	declarations map[string][]reference
	// productionNames holds the names that the loaded production files declare.
	productionNames source.WordSet
	queue           []reference
}

type reference struct {
	file  *source.File
	block *source.Block
}

// Link follows the references of the test at testLine of testPath, before the
// change. With testLine 0 it follows those of every test in the file.
func (x *Index) Link(testPath string, testLine int) *Link {
	link := &Link{
		index: x, testFile: x.change.Before.File(testPath), testLine: testLine,
		files: map[string]bool{}, reached: source.WordSet{}, declarations: map[string][]reference{}, productionNames: source.WordSet{},
	}
	if x.change.IsPatch || link.testFile.Language == nil {
		link.isTruncated = true
		return link
	}
	link.loadFile(testPath)
	link.loadPackage()
	for distance := 1; distance <= maxDistance && len(link.queue) > 0 && link.Distance == 0 && (distance == 1 || len(x.edits()) > 0); distance++ {
		if distance > maxDiffuseDistance && len(link.queue) > maxPreciseBreadth {
			break
		}
		link.followQueue()
		if link.reachesChange() {
			link.Distance = distance
		}
	}
	return link
}

// loadPackage loads the files that the test can use without an import.
func (l *Link) loadPackage() {
	testPath := l.testFile.Path
	switch l.testFile.Language.Name {
	case "Go":
		l.loadDirectory(testPath)
	case "Python":
		for directory := testPath; directory != "." && directory != "/"; {
			directory = path.Dir(directory)
			l.loadFile(path.Join(directory, "conftest.py"))
		}
	}
	l.loadModule(getSubjectName(testPath), l.testFile, nil)
}

// getSubjectName returns the name of the module that a test file is named after.
func getSubjectName(testPath string) string {
	name := strings.TrimPrefix(normalizeModuleName(source.Stem(testPath)), "test")
	for _, suffix := range []string{"tests", "test", "spec"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return name
}

// followQueue visits the queued blocks. Imports and test helpers are visited at
// once, and the production blocks that they reach form the next queue.
func (l *Link) followQueue() {
	pending := l.queue
	var next []reference
	for len(pending) > 0 {
		l.queue = nil
		for _, ref := range pending {
			l.visitReference(ref)
		}
		pending = nil
		for _, ref := range l.queue {
			if ref.block.Kind == source.Import || ref.block.IsTestOnly || source.IsTest(ref.file.Path) {
				pending = append(pending, ref)
			} else {
				next = append(next, ref)
			}
		}
	}
	l.queue = next
}

func (l *Link) visitReference(ref reference) {
	words, ok := l.index.words[ref.block]
	if !ok {
		words = slices.Compact(slices.Sorted(source.Words(ref.block.Code)))
		l.index.words[ref.block] = words
	}
	if !l.index.steps.Spend(1 + len(words)/8) {
		l.isTruncated = true
		return
	}
	if ref.block.Kind == source.Import {
		l.visitImport(ref)
		return
	}
	// These languages find a class or a module by its name, without an import.
	needsNoImport := !slices.Contains([]string{"Go", "Python", "JavaScript"}, ref.file.Language.Name)
	for _, word := range words {
		if !l.reached[word] && needsNoImport && (word != strings.ToLower(word) || strings.Contains(ref.block.Code, word+"::")) {
			l.loadModule(word, ref.file, nil)
		}
		l.markReached(word)
	}
}

func (l *Link) visitImport(ref reference) {
	words := source.NewWordSet(ref.block.Code)
	for _, name := range strings.FieldsFunc(ref.block.Code, func(r rune) bool { return strings.ContainsRune(" \n\t\"'`.,:;/\\@(){}<>", r) }) {
		l.loadModule(name, ref.file, words)
	}
	if strings.Contains(ref.block.Code, " as ") || !strings.ContainsAny(ref.block.Code, "{,") {
		for _, word := range l.index.words[ref.block] {
			l.markReached(word)
		}
	}
}

func (l *Link) markReached(name string) {
	l.reached[name] = true
	l.queue = append(l.queue, l.declarations[name]...)
	delete(l.declarations, name)
}

// loadModule loads the files of a module name that best fit the other words of the import.
func (l *Link) loadModule(name string, importer *source.File, importWords source.WordSet) {
	candidates := slices.DeleteFunc(slices.Clone(l.index.modules()[normalizeModuleName(name)]), func(candidate string) bool {
		return source.LanguageOf(candidate) != importer.Language || candidate == importer.Path
	})
	if len(candidates) > maxModuleCandidates && l.index.steps.Spend(len(candidates)) {
		source.SortByProximity(candidates, importer.Path)
		scores := map[string]int{}
		for _, candidate := range candidates {
			scores[candidate] = source.NewWordSet(path.Dir(candidate)).CountShared(importWords)
		}
		slices.SortStableFunc(candidates, func(a, b string) int { return scores[b] - scores[a] })
	}
	for _, candidate := range candidates[:min(len(candidates), maxModuleCandidates)] {
		if path.Ext(candidate) == ".go" {
			l.loadDirectory(candidate)
		}
		l.loadFile(candidate)
	}
}

// loadDirectory loads the Go package of member, without its tests.
func (l *Link) loadDirectory(member string) {
	for _, sibling := range l.index.modules()[normalizeModuleName(source.ModuleName(member))] {
		if path.Dir(sibling) == path.Dir(member) {
			l.loadFile(sibling)
		}
	}
}

func (l *Link) loadFile(filePath string) {
	if l.files[filePath] {
		return
	}
	l.files[filePath] = true
	if l.isTruncated || !l.index.steps.Spend(100) {
		l.isTruncated = true
		return
	}
	isCached := l.index.change.Before.IsCached(filePath)
	file := l.index.change.Before.File(filePath)
	steps := len(file.Outline()) / 4
	if !isCached {
		steps += len(file.Lines) * stepsPerLine
	}
	if !l.index.steps.Spend(steps) {
		l.isTruncated = true
		return
	}
	isProduction := IsProduction(filePath)
	for _, block := range file.Outline() {
		if isProduction && !block.IsTestOnly {
			l.productionNames[block.Name] = true
		}
		l.addDeclaration(reference{file, block})
	}
}

// addDeclaration queues ref if it is reached, and otherwise records the names that would reach it.
func (l *Link) addDeclaration(ref reference) {
	block := ref.block
	isInScope := func(scope *source.Block) bool {
		return scope == nil || (ref.file == l.testFile && (l.testLine == 0 || scope.Contains(l.testLine)))
	}
	names := []string{getEffectiveName(block)}
	switch {
	case isInterface(block):
		return
	case block.Kind == source.Test, block.Kind == source.Container && isInScope(block):
		if isInScope(block) {
			l.queue = append(l.queue, ref)
		}
		return
	case block.Kind == source.Import && ref.file.Language.Name == "Go" && strings.Count(block.Code, "\n") > 1:
		for line := range strings.SplitSeq(strings.TrimPrefix(block.Code, "import"), "\n") {
			l.addDeclaration(reference{ref.file, &source.Block{Kind: source.Import, Code: line}})
		}
		return
	case block.Kind == source.Import && !source.ContainsAny(block.Code, "*", "#include", "require ", "require_relative", "import '", ` . "`):
		names = slices.Collect(source.Words(block.Code))
	case block.Kind == source.Import, (block.Name == "" || block.IsImplicit) && isInScope(block.Parent), names[0] == fileWide && ref.file != l.testFile && !block.IsTestOnly:
		l.queue = append(l.queue, ref)
		return
	}
	if slices.ContainsFunc(names, func(name string) bool { return l.reached[name] }) {
		l.queue = append(l.queue, ref)
		return
	}
	for _, name := range names {
		l.declarations[name] = append(l.declarations[name], ref)
	}
}

func (l *Link) reachesChange() bool {
	for filePath, e := range l.index.edits() {
		isCodeReached := l.files[filePath] && (e.changedNames[fileWide] || e.changedNames.CountShared(l.reached) > 0)
		isResourceNamed := source.LanguageOf(filePath) == nil && !isManifest(filePath) && source.NewWordSet(path.Base(filePath)).IsSubsetOf(l.reached)
		if isCodeReached || isResourceNamed {
			return true
		}
	}
	return false
}

// Declares reports whether the linked production code declares one of names.
func (l *Link) Declares(names source.WordSet) bool { return names.CountShared(l.productionNames) > 0 }

// MayHaveChanged reports whether the change may alter the behavior that the test
// observes through calledNames. If production code declares none of them, as
// for a test that drives a binary or a server, any change to source code may.
func (l *Link) MayHaveChanged(calledNames source.WordSet) bool {
	isUnproven := l.isTruncated || !l.Declares(calledNames)
	return l.Distance > 0 || l.index.upgradesDependencies() || (isUnproven && l.index.ChangesCode())
}

// listLinkedEdits returns the changed files that the test may depend on.
func (l *Link) listLinkedEdits() []*edit {
	return slices.DeleteFunc(slices.Collect(maps.Values(l.index.edits())), func(e *edit) bool {
		return !l.isTruncated && l.Distance == 0 && !l.files[source.OldPath(e.File)]
	})
}

// RemovesFeature reports whether the linked code lost a word that testCode uses, the same single line as testCode, or its whole file or package.
func (l *Link) RemovesFeature(testCode string) bool {
	words := source.NewWordSet(testCode)
	maps.DeleteFunc(words, func(word string, _ bool) bool { return len(word) < minDistinctiveLength })
	if slices.ContainsFunc(l.index.RemovedPackages(), func(directory string) bool { return strings.HasPrefix(l.testFile.Path, directory+"/") }) {
		return true
	}
	for _, e := range l.index.edits() {
		if e.Status == change.Deleted && source.LanguageOf(e.Path) != nil && normalizeModuleName(source.Stem(e.Path)) == getSubjectName(l.testFile.Path) {
			return true
		}
	}
	return slices.ContainsFunc(l.listLinkedEdits(), func(e *edit) bool {
		line := "\n" + strings.TrimSpace(testCode) + "\n"
		removesSameLine := len(words) > 0 && strings.Count(line, "\n") == 2 && strings.Contains("\n"+e.removedCode+"\n", line) && !strings.Contains("\n"+e.addedCode+"\n", line)
		return removesSameLine || words.CountShared(e.goneWords) > 0
	})
}

// RemovesCode reports whether the linked code lost more lines with one of words than it gained.
func (l *Link) RemovesCode(words source.WordSet) bool {
	edits := l.listLinkedEdits()
	for word := range words {
		balance := 0
		for _, e := range edits {
			balance += e.removedWords[word] - e.addedWords[word]
		}
		if len(word) >= minDistinctiveLength && balance > 0 {
			return true
		}
	}
	return false
}

// minRemovedLines is more than a fix removes, and less than a feature.
const minRemovedLines = 5

// Shrinks reports whether a file that the test reaches lost a good deal more code than it gained, as in a revert.
func (l *Link) Shrinks() bool {
	return l.Distance > 0 && slices.ContainsFunc(l.listLinkedEdits(), func(e *edit) bool {
		return l.files[source.OldPath(e.File)] && strings.Count(e.removedCode, "\n") >= 2*strings.Count(e.addedCode, "\n")+minRemovedLines
	})
}

var processOutput = source.NewPattern(`(?m)\.std(out|err)$|^exit[_ ]code:`)

// MayChangeOutput reports whether the change may alter what the tests in testPath,
// which may be "", record in dataPath. Tests that drive a binary reach no code by
// name, so a changed file counts for them if dataPath names it or its directory.
func (x *Index) MayChangeOutput(testPath, dataPath string) bool {
	if testPath == "" || x.change.IsPatch {
		return x.ChangesCode() || x.upgradesDependencies()
	}
	link := &Link{}
	if !processOutput.Matches(dataPath + "\n" + x.change.Before.File(dataPath).JoinText(0, len(x.change.Before.File(dataPath).Lines))) {
		link = x.Link(testPath, 0)
	}
	if link.Distance > 0 || x.upgradesDependencies() || (link.isTruncated && x.ChangesCode()) {
		return true
	}
	words := source.NewWordSet(strings.ToLower(strings.ReplaceAll(path.Base(dataPath), "_", " ")))
	for filePath := range x.edits() {
		if source.LanguageOf(filePath) != nil && !link.files[filePath] && (words[source.Stem(filePath)] || words[path.Base(path.Dir(filePath))]) {
			return true
		}
	}
	return false
}
