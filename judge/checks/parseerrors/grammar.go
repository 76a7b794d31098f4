package parseerrors

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"
	"unsafe"

	sitter "github.com/tree-sitter/go-tree-sitter"
	java "github.com/tree-sitter/tree-sitter-java/bindings/go"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
	rust "github.com/tree-sitter/tree-sitter-rust/bindings/go"
	typescript "github.com/tree-sitter/tree-sitter-typescript/bindings/go"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/internal/content"
	"github.com/org/loopward/judge/checks/internal/manifest"
	"github.com/org/loopward/judge/checks/internal/paths"
	"github.com/org/loopward/judge/checks/internal/sourceline"
)

const (
	maxSourceBytes = 256 << 10
	// maxProgressCount bounds error recovery by parser operations, so that the result does not depend on the machine's speed.
	maxProgressCount = 10_000
	// headerBytes is the length of the prefix in which a generator or Flow marks a file.
	headerBytes = 500
)

func isHandwrittenSource(name string) bool {
	language := syntax.DetectLanguage(name)
	return language != "" && language != syntax.Go && !manifest.IsThirdPartyOrFixture(name) && !strings.Contains(name, ".min.") &&
		!paths.IsInDirectory(name, "dist", "generated", "template", "templates", "resources")
}

func selectGrammar(name string) unsafe.Pointer {
	switch language := syntax.DetectLanguage(name); {
	case language == syntax.Python:
		return python.Language()
	case language == syntax.Java:
		return java.Language()
	case language == syntax.Rust:
		return rust.Language()
	case strings.HasSuffix(paths.GetExtension(name), "ts"):
		return typescript.LanguageTypescript()
	}
	return typescript.LanguageTSX()
}

func checkGrammar(file content.File) judge.Result {
	after, err := file.ReadAfter()
	if err != nil {
		return content.NewGapResult(checkName, file.File, err)
	}
	header := strings.ToLower(string(after[:min(len(after), headerBytes)]))
	if len(after) > maxSourceBytes || sourceline.ContainsAny(header, "@generated", "do not edit", "@flow") {
		return judge.Result{}
	}
	if line, _ := findErrorLine(file.Path, pruneUnchangedBlocks(file.File, after)); line == 0 {
		return judge.Result{}
	}
	line, _ := findErrorLine(file.Path, after)
	if line == 0 {
		return judge.Result{}
	}
	if file.Status != change.Added {
		before, err := file.ReadBefore()
		if err != nil {
			return content.NewGapResult(checkName, file.File, err)
		}
		if oldLine, isParsed := findErrorLine(file.OldPath, before); oldLine > 0 || !isParsed {
			return judge.Result{}
		}
	}
	return judge.Result{Findings: []judge.Finding{{
		Rule: ruleGrammar, Severity: judge.Low, Path: file.Path, Line: line, Anchor: file.Path,
		Message: fmt.Sprintf("This file does not parse with loopward's %s grammar. Check that it compiles: the grammar may lack newer syntax.", syntax.DetectLanguage(file.Path)),
	}}}
}

// findErrorLine returns the line of the first syntax error, or 0. isParsed is false if source exceeds a limit.
// It does not use syntax.Parse, whose tree omits missing punctuation and is slower to build.
func findErrorLine(name string, source []byte) (line int, isParsed bool) {
	if len(source) > maxSourceBytes || !utf8.Valid(source) {
		return 0, false
	}
	// The TypeScript grammar lacks this form, which is common in index files.
	source = bytes.ReplaceAll(source, []byte("export type *"), []byte("export *"))
	parser := sitter.NewParser()
	defer parser.Close()
	if parser.SetLanguage(sitter.NewLanguage(selectGrammar(name))) != nil {
		return 0, false
	}
	progressCount := 0
	isOverLimit := func(sitter.ParseState) bool {
		progressCount++
		return progressCount > maxProgressCount
	}
	readChunk := func(offset int, _ sitter.Point) []byte {
		const chunkBytes = 4096 // the binding copies each chunk
		end := min(len(source), offset+chunkBytes)
		for end < len(source) && !utf8.RuneStart(source[end]) {
			end++
		}
		return source[min(offset, end):end]
	}
	tree := parser.ParseWithOptions(readChunk, nil, &sitter.ParseOptions{ProgressCallback: isOverLimit})
	if tree == nil {
		return 0, false
	}
	defer tree.Close()
	if !tree.RootNode().HasError() {
		return 0, true
	}
	lineCount := 1 + bytes.Count(bytes.TrimRight(source, "\n"), []byte("\n"))
	return min(int(findFirstError(tree).StartPosition().Row)+1, lineCount), true
}

// findFirstError returns the innermost node on the path to the first error of tree.
func findFirstError(tree *sitter.Tree) *sitter.Node {
	cursor := tree.Walk()
	defer cursor.Close()
	node := cursor.Node()
	for cursor.GotoFirstChild() {
		for !cursor.Node().HasError() {
			if !cursor.GotoNextSibling() {
				return node
			}
		}
		node = cursor.Node()
	}
	return node
}
