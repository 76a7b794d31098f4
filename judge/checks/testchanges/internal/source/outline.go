package source

import (
	"slices"
	"strings"
)

// Kind classifies a Block.
type Kind uint8

// The kinds of blocks.
const (
	Statement   Kind = iota // declares no name
	Declaration             // a function, a variable or a type
	Import
	Container // a class, a module or a group of tests
	Test
)

// Block is a statement with its annotations and its nested lines.
type Block struct {
	Kind Kind
	// Name is the declared name, or "".
	Name   string
	Parent *Block
	// Start, Header and End are line indexes: the first annotation, the line
	// after the annotations, and one past the last line.
	Start, Header, End int
	// Heading is the masked code from Start to Header, inclusive.
	Heading string
	// Code is the block's code without comments. For a Container it excludes the members.
	Code string
	// IsImplicit marks a declaration that runs without being named, such as a
	// constructor or a set-up hook.
	IsImplicit bool
	// IsTestOnly marks a block that is compiled only for tests, in a file that may also hold production code.
	IsTestOnly bool
}

// maxOutlineDepth bounds the nesting of containers, which keeps the outline linear.
const maxOutlineDepth = 16

// Outline returns the top-level blocks and the members of containers, in order.
func (f *File) Outline() []*Block {
	if f.Language != nil && f.outline == nil {
		f.outline = f.outlineRange(0, len(f.Lines), nil, 0)
	}
	return f.outline
}

func (f *File) outlineRange(start, end int, parent *Block, depth int) []*Block {
	var blocks []*Block
	for start < end {
		if code := f.Lines[start].Masked; strings.Trim(code, "(){}[];,") == "" || code == "end" {
			start++
			continue
		}
		block := f.readBlock(start, end, parent)
		start = block.End
		blocks = append(blocks, block)
		if block.Kind == Test || block.Kind == Import || depth >= maxOutlineDepth || (block.Kind != Container && !f.containsTest(block)) {
			continue
		}
		block.Kind = Container
		members := f.outlineRange(block.Header+1, block.End, block, depth+1)
		block.Code = f.joinCode(block.Start, block.Header+1)
		blocks = append(blocks, members...)
	}
	return blocks
}

// containsTest reports whether a test is nested in block, as in a describe call or a loop.
func (f *File) containsTest(block *Block) bool {
	return f.isTest && slices.ContainsFunc(f.Lines[block.Header+1:block.End], func(line Line) bool {
		return HasAnyPrefix(line.Masked, "it", "test", "x", "f", "It", "s", "def", "async", "@", "#", `"`, "inc") && f.Language.Test.Matches(line.Masked)
	})
}

func (f *File) readBlock(start, limit int, parent *Block) *Block {
	block := &Block{Parent: parent, Start: start, Header: start, End: f.FindEnd(start, limit)}
	for block.End < limit && f.isAnnotation(block.Header, block.End) {
		block.Header = block.End
		for block.Header+1 < limit && f.Lines[block.Header].Masked == "" {
			block.Header++
		}
		block.End = f.FindEnd(block.Header, limit)
	}
	var heading []string
	for _, line := range f.Lines[start : block.Header+1] {
		heading = append(heading, line.Masked)
	}
	block.Heading = strings.Join(heading, "\n")
	block.Code = f.joinCode(start, block.End)
	f.classifyBlock(block)
	return block
}

// FindEnd returns the index after the statement that starts at line index start. It is at most limit.
func (f *File) FindEnd(start, limit int) int {
	closingIndex := f.Lines[start].closingIndex
	end := start + 1
	for i := end; i < limit; i++ {
		line := f.Lines[i]
		if line.Masked != "" || i <= closingIndex {
			continues := line.indent == f.Lines[start].indent && (HasAnyPrefix(line.Masked, ")", "]", "}", "{", ".", "where") || line.Masked == "end")
			if i > closingIndex && line.indent <= f.Lines[start].indent && !continues {
				break
			}
			end = i + 1
			closingIndex = max(closingIndex, line.closingIndex)
		}
	}
	return end
}

// isAnnotation reports whether the lines from start to end only annotate the next statement.
func (f *File) isAnnotation(start, end int) bool {
	first := f.Lines[start].Masked
	last := f.Lines[end-1].Masked
	if strings.HasPrefix(first, "#[") || (first != "" && first[0] == '[' && f.Language.Name == "C#") {
		return strings.HasSuffix(last, "]")
	}
	return strings.HasPrefix(first, "@") && !HasAnySuffix(last, "}", ";", "{")
}

func (f *File) joinCode(start, end int) string {
	capacity := 0
	for _, line := range f.Lines[start:end] {
		if line.Code != "" {
			capacity += line.indent + len(line.Code) + 1
		}
	}
	var code strings.Builder
	code.Grow(capacity)
	for _, line := range f.Lines[start:end] {
		if line.Code == "" {
			continue
		}
		// Indentation is syntax in some languages, but that of the whole block is not.
		for range min(line.indent-f.Lines[start].indent, 80) {
			code.WriteByte(' ')
		}
		code.WriteString(line.Code)
		code.WriteByte('\n')
	}
	return code.String()
}

var (
	containerKeywords = []string{"class", "impl", "trait", "module", "mod", "defmodule", "namespace", "object", "extension"}
	namingKeywords    = []string{"def", "defp", "func", "fn", "fun", "function", "type", "struct", "enum", "interface", "record", "macro_rules", "defmacro"}
	statementKeywords = []string{"if", "else", "elif", "for", "while", "with", "try", "except", "return", "await", "del", "assert", "raise", "package", "go", "unless"}
	implicitNames     = []string{"init", "initialize", "constructor", "exports", "default", "main", "run", "_", "TestMain", "pytestmark", "load_tests", "String", "Error", "toString"}
	typeArguments     = NewPattern(`<[^<>=]*(<[^<>=]*>[^<>=]*)*>|^@[\w.]+(\(.*?\))? |\(crate\)`)
	// customTest matches a project's own wrapper around it or test.
	customTest = NewPattern("^\\w+\\(['\"`].*(=>|function).*\\{$")
)

func (f *File) classifyBlock(block *Block) {
	header := f.Lines[block.Header].Masked
	block.IsTestOnly = (block.Parent != nil && block.Parent.IsTestOnly) || ContainsAny(block.Heading, "#[cfg(test)]", "#[cfg(all(test")
	if isImport(header) || (strings.HasPrefix(header, "module.exports =") && !strings.ContainsAny(block.Code, "(:")) {
		block.Kind = Import
		return
	}
	block.Kind, block.Name = f.parseDeclaration(header, block.Parent != nil && block.Parent.Name != "")
	callee, _, _ := strings.Cut(header, "(")
	isCustomTest := block.Kind == Statement && f.Language.Name == "JavaScript" && customTest.Matches(header) &&
		!ContainsAny(strings.ToLower(callee), "describe", "context", "suite", "before", "after") && !f.containsTest(block)
	mayBeTest := f.Language.Name == "Rust" || f.isTest
	if mayBeTest && block.Kind != Container && block.Name != "TestMain" && !strings.Contains(block.Heading, "fixture") && (isCustomTest || f.Language.Test.Matches(block.Heading)) {
		block.Kind = Test
		block.IsTestOnly = true
		if strings.HasPrefix(block.Name, "Example") { // Go's expected output is in a comment
			block.Code = f.JoinText(block.Start, block.End)
		}
		return
	}
	isTraitMethod := block.Parent != nil && strings.HasPrefix(block.Parent.Heading, "impl") && strings.Contains(block.Parent.Heading, " for ")
	block.IsImplicit = isTraitMethod || slices.Contains(implicitNames, block.Name) || (block.Parent != nil && block.Name == block.Parent.Name) ||
		HasAnyPrefix(strings.ToLower(block.Name), "__", "setup", "asyncsetup", "teardown", "pytest_", "marshal", "unmarshal") ||
		ContainsAny(block.Heading, "autouse", "@Before", "@After", "@Override", "@Rule")
}

func isImport(header string) bool {
	header = strings.TrimPrefix(strings.TrimPrefix(header, "pub "), "pub(crate) ")
	return HasAnyPrefix(header, "import ", "from ", "use ", "using ", "alias ", "#include", "require ", "require_relative ", "export *", "export {", "export type {") ||
		(strings.HasPrefix(header, "mod ") && strings.HasSuffix(header, ";")) || strings.Contains(header, "= require(")
}

// parseDeclaration finds the name that header declares: the word after a
// keyword, or else the last word before the parameters or the initializer.
func (f *File) parseDeclaration(header string, isMember bool) (Kind, string) {
	isGo := f.Language.Name == "Go"
	if isGo && (header == "var (" || header == "const (" || header == "type (") {
		return Container, ""
	}
	if isGo && strings.HasPrefix(header, "func (") {
		_, header, _ = strings.Cut(header, ")")
		header = "func" + header
	}
	if strings.ContainsAny(header, "<@") || strings.HasPrefix(header, "pub(") {
		header = typeArguments().ReplaceAllString(header, " ")
	}
	header = strings.ReplaceAll(header, "::", ".") + ";"
	end := strings.IndexAny(header, "(={:;\"'")
	words := slices.Collect(Words(header[:end]))
	if len(words) == 0 || slices.Contains(statementKeywords, words[0]) {
		return Statement, ""
	}
	last := words[len(words)-1]
	for i, word := range words[:len(words)-1] {
		switch {
		case word == "impl", word == "module" && header[end] != '=':
			return Container, last
		case slices.Contains(containerKeywords, word) && word != "module":
			return Container, words[i+1]
		case slices.Contains(namingKeywords, word) && words[i+1] != "self", isGo && (word == "var" || word == "const"):
			return Declaration, words[i+1]
		}
	}
	switch {
	case isGo && header[end] != '(':
		return Declaration, words[0]
	case slices.Contains([]string{"const", "let", "var", "do"}, last), strings.ContainsRune("\"'", rune(header[end])):
		return Statement, ""
	case header[end] == '=', header[end] == ':', isMember && len(words) == 1, len(strings.Fields(header[:end])) > 1:
		return Declaration, last
	}
	return Statement, ""
}

// Contains reports whether the block includes the line with the 1-based number.
func (b *Block) Contains(number int) bool { return b.Start < number && number <= b.End }

// ChangedImportWords returns the names whose imports differ between two lists of import blocks.
func ChangedImportWords(before, after []*Block) WordSet {
	collectWords := func(blocks []*Block) WordSet {
		words := WordSet{}
		for _, block := range blocks {
			words.Add(block.Code)
		}
		return words
	}
	oldWords := collectWords(before)
	newWords := collectWords(after)
	switch {
	case oldWords.IsSubsetOf(newWords):
		return newWords.Without(oldWords)
	case newWords.IsSubsetOf(oldWords):
		return oldWords.Without(newWords)
	}
	return oldWords // a name may now come from another module
}

// Key identifies a block by its code and the headings of its containers.
func (b *Block) Key() string {
	key := b.Code
	for parent := b.Parent; parent != nil; parent = parent.Parent {
		key += parent.Heading
	}
	return key
}

// DiffBlocks returns the blocks of each outline that the other does not have equally often.
func DiffBlocks(before, after []*Block) (removed, added []*Block) {
	counts := map[string]int{}
	for _, block := range before {
		counts[block.Key()]++
	}
	for _, block := range after {
		counts[block.Key()]--
	}
	isUnchanged := func(block *Block) bool { return counts[block.Key()] == 0 }
	return slices.DeleteFunc(slices.Clone(before), isUnchanged), slices.DeleteFunc(slices.Clone(after), isUnchanged)
}

// FilterBlocks returns the blocks of one kind.
func FilterBlocks(blocks []*Block, kind Kind) []*Block {
	return slices.DeleteFunc(slices.Clone(blocks), func(block *Block) bool { return block.Kind != kind })
}

// Lines returns the line numbers of the block.
func (b *Block) Lines() LineRange { return LineRange{b.Start + 1, b.End} }

// FindBlock returns the innermost block that contains the line with the 1-based number, or nil.
func (f *File) FindBlock(number int) *Block {
	index, _ := slices.BinarySearchFunc(f.Outline(), number, func(block *Block, number int) int { return block.Start - number })
	if index == 0 {
		return nil
	}
	block := f.outline[index-1]
	for block != nil && !block.Contains(number) {
		block = block.Parent
	}
	return block
}

// FindBlockLines returns the lines of FindBlock(number), or an empty range.
func (f *File) FindBlockLines(number int) LineRange {
	if f.Language != nil && f.Language.Test == nil {
		return AllLines
	}
	if block := f.FindBlock(number); block != nil {
		return block.Lines()
	}
	return LineRange{}
}
