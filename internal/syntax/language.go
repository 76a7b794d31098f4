// Package syntax reads Python, Go, TypeScript, JavaScript, Java and Rust into
// one language-neutral tree, so that an analysis is written once for all of them.
package syntax

import (
	"path"
	"strings"
)

// Language identifies the programming language of a source file.
type Language string

// The languages that Parse reads. TypeScript counts as JavaScript.
const (
	Python     Language = "Python"
	Go         Language = "Go"
	JavaScript Language = "JavaScript"
	Java       Language = "Java"
	Rust       Language = "Rust"
)

// DetectLanguage returns the language of a file by its name, or "" for any other.
func DetectLanguage(name string) Language {
	switch strings.ToLower(path.Ext(name)) {
	case ".py":
		return Python
	case ".go":
		return Go
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts":
		return JavaScript
	case ".java":
		return Java
	case ".rs":
		return Rust
	}
	return ""
}
