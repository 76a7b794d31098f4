// Package language lists the languages that the interpreter runs. Each
// subpackage implements interpreter.Language for one of them.
package language

import (
	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/interpreter"
	"github.com/org/loopward/judge/checks/testchanges/internal/language/golang"
	"github.com/org/loopward/judge/checks/testchanges/internal/language/java"
	"github.com/org/loopward/judge/checks/testchanges/internal/language/javascript"
	"github.com/org/loopward/judge/checks/testchanges/internal/language/python"
	"github.com/org/loopward/judge/checks/testchanges/internal/language/rust"
)

var constructors = map[syntax.Language]func(*interpreter.Interpreter) interpreter.Language{
	syntax.Go:         golang.New,
	syntax.Java:       java.New,
	syntax.JavaScript: javascript.New,
	syntax.Python:     python.New,
	syntax.Rust:       rust.New,
}

// NewInterpreter returns an interpreter for the file at filePath, or nil if its language has none.
func NewInterpreter(files *interpreter.Files, filePath string) *interpreter.Interpreter {
	constructor := constructors[syntax.DetectLanguage(filePath)]
	if constructor == nil {
		return nil
	}
	return interpreter.New(files, filePath, constructor)
}
