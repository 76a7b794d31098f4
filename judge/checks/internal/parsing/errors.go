// Package parsing provides the YAML parser and the parse errors that the syntax
// and workflow checks share.
package parsing

import (
	"bytes"
	"errors"
)

// ErrTooDeep is returned for input that exceeds a parser's recursion limit.
var ErrTooDeep = errors.New("nesting depth exceeds the parser's limit")

// SyntaxError means that the input is invalid. Any other error from a parser
// means that its validity is unknown.
type SyntaxError struct {
	// Line is 0 if the parser reports no position.
	Line    int
	Message string
}

func (e *SyntaxError) Error() string { return e.Message }

// FindLineNumber returns the number of the line that contains offset, or of the
// last line if offset is past the end of source.
func FindLineNumber(source []byte, offset int) int {
	return 1 + bytes.Count(source[:max(0, min(offset, len(source)-1))], []byte("\n"))
}
