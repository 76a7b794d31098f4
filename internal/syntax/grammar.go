package syntax

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	sitter "github.com/tree-sitter/go-tree-sitter"
)

const (
	// maxRecoverySteps bounds error recovery, which takes quadratic time on some
	// input. tree-sitter reports progress once every 100 operations.
	maxRecoverySteps = 300
	// chunkBytes is small because the binding copies each chunk of input.
	chunkBytes = 4096
)

// grammar is a tree-sitter grammar with the function that lowers its nodes to language-neutral ones.
type grammar struct {
	language *sitter.Language
	kinds    []string
	// omitted marks the kinds without semantics, which copyTree skips.
	named, omitted []bool
	fields         []string
	// lower returns nil for a construct that needs no language-specific handling.
	lower func(*cst) *Node
}

var commentKinds = []string{"comment", "line_comment", "block_comment", "line_continuation"}

// punctuationKinds is about half of a tree's nodes.
var punctuationKinds = []string{"(", ")", "[", "]", "{", "}", ",", ";", ".", `"`, "'"}

func newGrammar(language unsafe.Pointer, lower func(*cst) *Node, omittedKinds ...string) *grammar {
	g := &grammar{language: sitter.NewLanguage(language), lower: lower, fields: []string{""}}
	for id := range uint16(g.language.NodeKindCount()) {
		g.kinds = append(g.kinds, g.language.NodeKindForId(id))
		g.named = append(g.named, g.language.NodeKindIsNamed(id))
		g.omitted = append(g.omitted, slices.Contains(omittedKinds, g.kinds[id]) || slices.Contains(commentKinds, g.kinds[id]))
	}
	for id := range uint16(g.language.FieldCount()) {
		g.fields = append(g.fields, g.language.FieldNameForId(id+1))
	}
	return g
}

func (g *grammar) parse(code string) (*Node, error) {
	parser := sitter.NewParser()
	defer parser.Close()
	if err := parser.SetLanguage(g.language); err != nil {
		return nil, err
	}
	root, err := g.parseConcreteTree(&parseState{grammar: g, parser: parser, code: code, line: 1}, 0)
	if err != nil {
		return nil, err
	}
	file := root.lower()
	if file.Kind != Block {
		file = file.deriveNode(Block, "", file)
	}
	return file, root.state.getFileState().err
}

// parseState is the state of one parse of a file or of a macro's arguments.
type parseState struct {
	grammar *grammar
	code    string
	// parser is set in the file's state. Its macros reuse it, since each allocation of a new one is a cgo callback.
	parser *sitter.Parser

	// offset and line advance together, since nodes are visited in order.
	offset, line int
	// parent is the file's state if this parse is of a macro, and otherwise nil.
	parent         *parseState
	hasSyntaxError bool
	err            error
}

func (r *parseState) getFileState() *parseState {
	if r.parent != nil {
		return r.parent
	}
	return r
}

func (g *grammar) parseConcreteTree(r *parseState, depth int) (*cst, error) {
	parser := r.getFileState().parser
	parser.Reset() // after a canceled parse, the parser would resume it
	code := replaceInvalidUTF8(r.code)
	var options *sitter.ParseOptions
	if len(code) > chunkBytes { // the binding never frees options, so the many small parses of macros go without
		recoverySteps := 0
		options = &sitter.ParseOptions{ProgressCallback: func(state sitter.ParseState) bool {
			if state.HasError {
				recoverySteps++
			}
			return recoverySteps > maxRecoverySteps
		}}
	}
	tree := parser.ParseWithOptions(func(offset int, _ sitter.Point) []byte {
		if offset >= len(code) {
			return nil
		}
		end := min(len(code), offset+chunkBytes)
		for end < len(code) && !utf8.RuneStart(code[end]) {
			end++
		}
		return code[offset:end]
	}, nil, options)
	if tree == nil {
		return nil, errors.New("recovery from syntax errors exceeded the step limit")
	}
	defer tree.Close()
	root := tree.RootNode()
	r.hasSyntaxError = root.HasError()
	return r.copyTree(root, depth)
}

// replaceInvalidUTF8 replaces each invalid UTF-8 byte and keeps all offsets. At an
// invalid or split character tree-sitter would request the input again.
func replaceInvalidUTF8(code string) []byte {
	sanitized := []byte(code)
	for i, r := range code {
		if r == utf8.RuneError && !strings.HasPrefix(code[i:], string(utf8.RuneError)) {
			sanitized[i] = '_'
		}
	}
	return sanitized
}

func (r *parseState) advanceToOffset(offset int) int {
	for ; r.offset < offset; r.offset++ {
		if r.code[r.offset] == '\n' {
			r.line++
		}
	}
	return r.line
}
