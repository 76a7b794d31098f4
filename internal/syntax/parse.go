package syntax

import (
	"fmt"
	"path"
	"strings"

	"github.com/org/loopward/internal/text"
)

// Parse returns an error for a file that exceeds these limits.
const (
	MaxBytes = 2 << 20
	MaxDepth = 1000
)

var errTooDeep = fmt.Errorf("nesting depth exceeds the limit of %d levels", MaxDepth)

// Parse reads a source file into a Block. Text that does not parse becomes
// Broken nodes; the error is for an unknown language or a file past the limits.
func Parse(name string, source []byte) (*Node, error) {
	if len(source) > MaxBytes {
		return nil, fmt.Errorf("file size exceeds the limit of %d MiB", MaxBytes>>20)
	}
	code := strings.ReplaceAll(string(text.Decode(source)), "\r\n", "\n")
	switch DetectLanguage(name) {
	case Go:
		return parseGo(code)
	case Python:
		return pythonGrammar().parse(code)
	case Java:
		return javaGrammar().parse(code)
	case Rust:
		return rustGrammar().parse(code)
	case JavaScript:
		// In TypeScript "<T>x" is a cast, and in other files a JSX element.
		if strings.HasSuffix(strings.ToLower(name), "ts") {
			return typeScriptGrammar().parse(code)
		}
		return tsxGrammar().parse(code)
	}
	return nil, fmt.Errorf("no parser for file extension %q", path.Ext(name))
}

// FindEnclosingFunction returns the first and last line of the function around a line. For
// several lines of one file, parse it once and call Node.FindEnclosingFunction.
func FindEnclosingFunction(name string, source []byte, line int) (first, last int, ok bool) {
	root, err := Parse(name, source)
	if err != nil {
		return 0, 0, false
	}
	return root.FindEnclosingFunction(line)
}
