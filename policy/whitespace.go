package policy

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// isNonASCIISpace reports whether r looks like a space, but is text to YAML.
func isNonASCIISpace(r rune) bool { return r != ' ' && unicode.Is(unicode.Zs, r) }

// explainWhitespace returns an error that names the tab or non-ASCII space that
// caused decodeErr, or decodeErr if none did. A line is the cause if replacing
// those characters in it changes the result of decoding.
func explainWhitespace(source string, decodeErr error) error {
	const maxAttempts = 20
	lines := strings.Split(source, "\n")
	attemptCount := 0
	for i, line := range lines {
		index := strings.IndexFunc(line, func(r rune) bool { return r == '\t' || isNonASCIISpace(r) })
		if index < 0 || attemptCount == maxAttempts {
			continue
		}
		attemptCount++
		corrected := slices.Clone(lines)
		corrected[i] = replaceWhitespace(line)
		if _, err := decodePolicy([]byte(strings.Join(corrected, "\n"))); err == nil || err.Error() != decodeErr.Error() {
			character, _ := utf8.DecodeRuneInString(line[index:])
			return newWhitespaceError(i+1, character)
		}
	}
	return decodeErr
}

func replaceWhitespace(line string) string {
	return strings.Map(func(r rune) rune {
		if isNonASCIISpace(r) {
			return ' '
		}
		return r
	}, strings.ReplaceAll(line, "\t", "  "))
}

// validatePadding rejects an unquoted scalar that starts or ends with a non-ASCII
// space. YAML accepts it, but as a glob or a login it would never match.
func validatePadding(n *yaml.Node) error {
	if n.Kind != yaml.ScalarNode || n.Style != 0 {
		return nil
	}
	first, _ := utf8.DecodeRuneInString(n.Value)
	last, _ := utf8.DecodeLastRuneInString(n.Value)
	for _, character := range []rune{first, last} {
		if isNonASCIISpace(character) {
			return newWhitespaceError(n.Line, character)
		}
	}
	return nil
}

func newWhitespaceError(line int, character rune) error {
	switch character {
	case '\t':
		return fmt.Errorf("line %d has a tab, and YAML is indented with spaces only; replace it with spaces", line)
	case '\u00a0', '\u2007', '\u202f':
		return fmt.Errorf("line %d has a non-breaking space (%U); replace it with an ordinary space", line, character)
	}
	return fmt.Errorf("line %d has a non-ASCII space (%U); replace it with an ordinary space", line, character)
}
