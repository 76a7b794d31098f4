package retrieval

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/reviewer/internal/source"
)

// declaration is a named function, type or constant of a file.
type declaration struct {
	name string
	// line has the name. firstLine includes the annotations and comments above it.
	firstLine, line, lastLine int
}

func (d declaration) contains(line int) bool { return d.firstLine <= line && line <= d.lastLine }

func (d declaration) countLines() int { return d.lastLine - d.firstLine + 1 }

// outline is a file's declarations in order, outer ones before those inside.
type outline []declaration

// maxCommentLines bounds the comment that is kept above a declaration.
const maxCommentLines = 8

// buildOutline takes functions and classes from the syntax tree if the language
// has a grammar, and everything else from the text and its indentation.
func buildOutline(file *source.File) outline {
	content := file.View().Content
	if len(content) > maxIndexedFileBytes || getFamily(file.Path) == noFamily {
		return nil
	}
	lines := strings.Split(string(content), "\n")
	declarations := listParsedDeclarations(file.Path, content, lines)
	parsedLines := map[int]bool{}
	for _, parsed := range declarations {
		parsedLines[parsed.line] = true
	}
	for i, line := range lines {
		if name := findDeclaredName(line); name != "" && !parsedLines[i+1] {
			declarations = append(declarations, declaration{name: name, line: i + 1, lastLine: findBlockEnd(lines, i) + 1})
		}
	}
	for i := range declarations {
		declarations[i].firstLine = findCommentStart(lines, declarations[i].line-1) + 1
	}
	slices.SortStableFunc(declarations, func(a, b declaration) int { return cmp.Compare(a.line, b.line) })
	return declarations
}

func listParsedDeclarations(name string, content []byte, lines []string) (declarations outline) {
	tree, err := syntax.Parse(name, content)
	if err != nil {
		return nil // the language has no grammar
	}
	for node := range tree.All() {
		if (node.Kind != syntax.Func && node.Kind != syntax.Class) || node.Text == "" || node.Line < 1 {
			continue
		}
		lastLine := min(len(lines), node.Line+strings.Count(node.Source, "\n"))
		for line := node.Line; line <= lastLine; line++ {
			if !containsIdentifier(lines[line-1], node.Text) {
				continue
			}
			// A Go method is wrapped in a class of its receiver, on the same line.
			if last := len(declarations) - 1; last >= 0 && declarations[last].line == line {
				declarations = declarations[:last]
			}
			declarations = append(declarations, declaration{name: node.Text, line: line, lastLine: lastLine})
			break
		}
	}
	return declarations
}

// findBlockEnd returns the index of the last line of the block that starts at
// lines[start], by indentation.
func findBlockEnd(lines []string, start int) int {
	indentation := measureIndentation(lines[start])
	end := start
	for i := start + 1; i < len(lines); i++ {
		code := strings.TrimSpace(lines[i])
		if code == "" {
			continue
		}
		isContinuation := strings.ContainsRune("{}])", rune(code[0])) || code == "end" || strings.HasPrefix(code, "rescue") || code == "ensure"
		if depth := measureIndentation(lines[i]); depth < indentation || (depth == indentation && !isContinuation) {
			break
		}
		end = i
	}
	return end
}

// findCommentStart returns the index of the first comment or annotation line
// directly above lines[start].
func findCommentStart(lines []string, start int) int {
	first := start
	for first > 0 && start-first < maxCommentLines {
		above := strings.TrimSpace(lines[first-1])
		if above == "" || !strings.ContainsRune("/*#@", rune(above[0])) {
			break
		}
		first--
	}
	return first
}

// findEnclosing returns the declarations around a line, the outermost first.
func (o outline) findEnclosing(line int) (enclosing []declaration) {
	for _, candidate := range o {
		if candidate.contains(line) {
			enclosing = append(enclosing, candidate)
		}
	}
	return enclosing
}
