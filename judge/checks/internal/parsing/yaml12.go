package parsing

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"github.com/goccy/go-yaml/parser"
)

// maxSecondParserBytes limits the input of the YAML 1.2 parser, which is slow and has no depth limit.
const maxSecondParserBytes = 1 << 20

type rewrite struct {
	pattern     *regexp.Regexp
	replacement string
}

var getYAML12Rewrites = sync.OnceValue(func() []rewrite {
	return []rewrite{
		{regexp.MustCompile(`(?m)^%YAML[ \t]+1\.\d+`), "%YAML 1.1"},
		// A tab is content at the start of a block scalar, and whitespace on an empty line or before a comment.
		{regexp.MustCompile(`((?:^|\s)[|>][-+]?(?:[ \t]+#.*)?\s*\n +)\t`), "${1}."},
		{regexp.MustCompile(`(?m)^ *\t[ \t]*(\r?)$`), "$1"},
		{regexp.MustCompile(`(?m)^( *)\t[ \t]*#`), "$1 #"},
	}
})

// RewriteYAML12 replaces common YAML 1.2 syntax that libyaml's ports reject with syntax of
// the same structure. It preserves line numbers, but not the values of scalars.
func RewriteYAML12(source []byte) []byte {
	for _, r := range getYAML12Rewrites() {
		source = r.pattern.ReplaceAll(source, []byte(r.replacement))
	}
	return []byte(strings.NewReplacer(`\\`, `\\`, `\/`, `/`).Replace(string(source)))
}

// isValidYAML12 reports whether a YAML 1.2 parser accepts source, for which the YAML 1.1
// parser returned syntaxErr.
func isValidYAML12(source []byte, syntaxErr *SyntaxError) bool {
	// That parser resolves no aliases, and accepts control characters.
	hasControlCharacter := bytes.ContainsFunc(source, func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' })
	if len(source) > maxSecondParserBytes || hasControlCharacter || strings.HasPrefix(syntaxErr.Message, "unknown anchor") {
		return false
	}
	_, err := parser.ParseBytes(source, 0)
	return err == nil
}
