package syntaxerrors

import (
	"bytes"
	"errors"
	"fmt"
	"go/parser"
	"go/scanner"
	"go/token"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge/checks/internal/parsing"
)

// maxGoBytes keeps the syntax tree of any Go file under a gigabyte.
const maxGoBytes = 16 << 20

func parseGo(source []byte) error {
	if len(source) > maxGoBytes {
		return fmt.Errorf("file size exceeds the limit of %d MiB for Go", maxGoBytes>>20)
	}
	_, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	syntaxErrors, ok := errors.AsType[scanner.ErrorList](err)
	if !ok {
		return err
	}
	if strings.Contains(syntaxErrors[0].Msg, "exceeded max nesting depth") {
		return parsing.ErrTooDeep
	}
	// The line is computed from the offset, because a //line directive changes Pos.Line.
	return &parsing.SyntaxError{Line: parsing.FindLineNumber(source, syntaxErrors[0].Pos.Offset), Message: syntaxErrors[0].Msg}
}

// parsesWithoutUnchangedFunctions reports whether source parses after its unchanged
// functions, usually most of the file, are removed. If so, f adds no syntax error.
func parsesWithoutUnchangedFunctions(f *change.File, source []byte) bool {
	if f.Status == change.Added || len(source) > maxGoBytes {
		return false
	}
	for _, h := range f.Hunks {
		for _, l := range h.Lines {
			// Such a line may turn an unchanged comment or string into code.
			if l.Op != change.Context && hasMultilineDelimiter([]byte(l.Text)) {
				return false
			}
		}
	}
	var reduced []byte
	hunks := f.Hunks
	lineNumber := 0
	functionOffset := -1
	functionLine := 0
	for line := range bytes.Lines(source) {
		lineNumber++
		if bytes.HasPrefix(line, []byte("func ")) {
			functionOffset = len(reduced)
			functionLine = lineNumber
		}
		reduced = append(reduced, line...)
		if functionOffset < 0 || !bytes.Equal(bytes.TrimRight(line, "\r\n"), []byte("}")) {
			continue
		}
		for len(hunks) > 0 && hunks[0].NewStart+hunks[0].NewLines < functionLine {
			hunks = hunks[1:]
		}
		body := reduced[functionOffset:]
		if (len(hunks) == 0 || hunks[0].NewStart > lineNumber) && !hasMultilineDelimiter(body) && bytes.Count(body, []byte("{")) == bytes.Count(body, []byte("}")) {
			reduced = append(reduced[:functionOffset], "func _()\n"...) // valid only at the top level, like the function that it replaces
		}
		functionOffset = -1
	}
	return parseGo(reduced) == nil
}

// hasMultilineDelimiter reports whether code may open or close a multi-line comment or string.
func hasMultilineDelimiter(code []byte) bool {
	return bytes.IndexByte(code, '`') >= 0 || bytes.Contains(code, []byte("/*")) || bytes.Contains(code, []byte("*/"))
}
