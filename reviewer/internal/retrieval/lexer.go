package retrieval

import (
	"iter"
	"strings"

	"github.com/org/loopward/reviewer/internal/source"
)

// minNameBytes is the length of the shortest identifier that is searched for.
const minNameBytes = 3

func isIdentifierByte(b byte) bool {
	return b == '_' || ('a' <= b && b <= 'z') || ('A' <= b && b <= 'Z') || ('0' <= b && b <= '9') || b >= 0x80
}

// scanIdentifiers yields each identifier of code with its byte offset.
func scanIdentifiers(code string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for end := 0; end < len(code); end++ {
			start := end
			for end < len(code) && isIdentifierByte(code[end]) {
				end++
			}
			if end > start && code[start] > '9' && !yield(start, code[start:end]) {
				return
			}
		}
	}
}

// containsIdentifier reports whether code has name as a whole identifier.
func containsIdentifier(code, name string) bool {
	if !strings.Contains(code, name) {
		return false
	}
	for _, identifier := range scanIdentifiers(code) {
		if identifier == name {
			return true
		}
	}
	return false
}

type keywordKind int

const (
	notKeyword keywordKind = iota
	// modifierKeyword may precede a declaration.
	modifierKeyword
	// declarationKeyword precedes the declared name at any depth.
	declarationKeyword
	// variableKeyword precedes a name that matters only at the top level.
	variableKeyword
	// statementKeyword starts a line that declares nothing.
	statementKeyword
)

func getKeywordKind(word string) keywordKind {
	switch word {
	case "export", "default", "public", "private", "protected", "internal", "static", "final", "abstract", "async", "override",
		"virtual", "pub", "crate", "declare", "readonly", "sealed", "synchronized", "unsafe", "extern", "inline", "partial", "suspend",
		"CREATE", "IF", "NOT", "EXISTS":
		return modifierKeyword
	case "def", "defp", "defmodule", "func", "function", "fn", "fun", "sub", "class", "interface", "trait", "struct", "enum", "record",
		"type", "module", "protocol", "model", "message", "TABLE":
		return declarationKeyword
	case "const", "let", "var", "val":
		return variableKeyword
	case "if", "else", "elif", "elsif", "unless", "for", "foreach", "while", "until", "switch", "case", "when", "match", "try", "catch",
		"except", "rescue", "return", "throw", "raise", "new", "await", "yield", "go", "defer", "assert", "import", "from", "package",
		"use", "using", "with", "do", "not", "and", "or", "in", "super", "this", "self", "delete", "typeof", "lambda":
		return statementKeyword
	}
	return notKeyword
}

// findDeclaredName returns the name that a line declares, or "". It is a
// heuristic for all languages, and fast enough to run on a whole repository.
func findDeclaredName(line string) string {
	code := strings.TrimSpace(line)
	if code == "" || len(code) > source.MaxContextLineBytes || !isIdentifierByte(code[0]) {
		return ""
	}
	isTopLevel := line[0] == code[0]
	if afterReceiver, isMethod := strings.CutPrefix(code, "func ("); isMethod {
		_, signature, _ := strings.Cut(afterReceiver, ") ")
		code = "func " + signature
	}
	previous := notKeyword
	wordCount := 0
	hasModifier := false
	for offset, word := range scanIdentifiers(code) {
		kind := getKeywordKind(word)
		rest := code[offset+len(word):]
		switch {
		case previous == declarationKeyword && (word == "self" || kind == modifierKeyword) && !strings.HasPrefix(rest, "("):
			continue // def self.name, CREATE TABLE IF NOT EXISTS name
		case previous == declarationKeyword, previous == variableKeyword && (isTopLevel || isConstantName(word)):
			return word
		case previous == variableKeyword && strings.Contains(rest, "=>"):
			return word
		case previous == variableKeyword, kind == statementKeyword:
			return ""
		case kind == modifierKeyword, kind != notKeyword && strings.HasPrefix(rest, " "):
			previous = kind
			hasModifier = true
			continue
		case strings.HasPrefix(rest, "("):
			return getMethodName(word, rest, wordCount, hasModifier)
		case strings.HasPrefix(rest, ": function"), strings.HasPrefix(rest, " = function"):
			return word
		case strings.HasPrefix(strings.TrimLeft(rest, " "), "="):
			if !strings.HasPrefix(strings.TrimLeft(rest, " "), "==") && (isTopLevel || hasModifier || isConstantName(word)) {
				return word
			}
			return ""
		case rest == "" || !strings.ContainsRune(" <>[,?", rune(rest[0])):
			return ""
		}
		wordCount++
	}
	return ""
}

// getMethodName returns name if the line is a method's signature and not a call.
// typeWordCount is the number of words before name, such as its return type.
func getMethodName(name, rest string, typeWordCount int, hasModifier bool) string {
	opensBody := strings.HasSuffix(rest, "{") && strings.Count(rest, "(") == strings.Count(rest, ")")
	isAbstract := typeWordCount > 0 && strings.HasSuffix(rest, ";")
	if hasModifier || opensBody || isAbstract {
		return name
	}
	return ""
}

func isConstantName(name string) bool { return name == strings.ToUpper(name) }

func isTypeName(name string) bool { return 'A' <= name[0] && name[0] <= 'Z' }

func measureIndentation(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
