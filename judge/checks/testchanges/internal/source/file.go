// Package source reads source files at the lexical level, in any language: it
// classifies paths, masks comments and strings, and outlines declarations.
package source

import (
	"strings"
)

// Line is one line of a File.
type Line struct {
	Text string
	// Code is Text without comments and outer whitespace. Masked is Code with
	// the contents of string literals replaced by tildes.
	Code, Masked string
	indent       int
	// closingIndex is the index of the last line that closes a bracket or a
	// string that this line opens.
	closingIndex int
}

// File is the lines of a text file. Language is nil for a file that is not source code.
type File struct {
	Path     string
	Language *Language
	Lines    []Line
	isTest   bool
	outline  []*Block
}

// NewFile splits text into lines and masks them.
func NewFile(filePath, text string) *File {
	file := &File{Path: filePath, Language: LanguageOf(filePath), isTest: IsTest(filePath)}
	lexer := lexer{language: file.Language, text: text, code: []byte(text), masked: []byte(text)}
	if file.Language != nil {
		lexer.run()
	}
	code := string(lexer.code)
	masked := string(lexer.masked)
	offset := 0
	file.Lines = make([]Line, 0, strings.Count(text, "\n")+1)
	for line := range strings.SplitSeq(text, "\n") {
		end := offset + len(line)
		trimmed := strings.TrimLeft(code[offset:end], " \t")
		start := end - len(trimmed)
		trimmed = strings.TrimRight(trimmed, " \t")
		file.Lines = append(file.Lines, Line{Text: line, Code: trimmed, Masked: masked[start : start+len(trimmed)], indent: start - offset})
		if end < len(masked) && masked[end] == maskByte { // the newline is within a string
			file.Lines[len(file.Lines)-1].closingIndex = len(file.Lines)
		}
		offset = end + 1
	}
	file.matchBrackets()
	return file
}

// depthDeltas maps each byte to its effect on the bracket nesting depth.
var depthDeltas = [256]int8{'(': 1, '[': 1, '{': 1, ')': -1, ']': -1, '}': -1}

// matchBrackets sets closingIndex. Unbalanced brackets are ignored, so that
// indentation alone outlines a file that the lexer misread.
func (f *File) matchBrackets() {
	var openLines []int
	closingIndexes := make([]int, len(f.Lines))
	for index := range f.Lines {
		for _, b := range []byte(f.Lines[index].Masked) {
			if delta := depthDeltas[b]; delta > 0 {
				openLines = append(openLines, index)
			} else if delta < 0 {
				if len(openLines) == 0 {
					return
				}
				closingIndexes[openLines[len(openLines)-1]] = index
				openLines = openLines[:len(openLines)-1]
			}
		}
	}
	if len(openLines) > 0 {
		return
	}
	for i := range f.Lines {
		f.Lines[i].closingIndex = max(f.Lines[i].closingIndex, closingIndexes[i])
	}
}

// Line returns the line with the 1-based number, or an empty line.
func (f *File) Line(number int) Line {
	if number < 1 || number > len(f.Lines) {
		return Line{}
	}
	return f.Lines[number-1]
}

// Texts returns the text of each line.
func (f *File) Texts() []string {
	texts := make([]string, len(f.Lines))
	for i, line := range f.Lines {
		texts[i] = line.Text
	}
	return texts
}

// JoinText returns the text of the lines from index start up to index end.
func (f *File) JoinText(start, end int) string {
	var joined strings.Builder
	for _, line := range f.Lines[start:end] {
		joined.WriteString(line.Text)
		joined.WriteByte('\n')
	}
	return strings.TrimSpace(joined.String())
}
