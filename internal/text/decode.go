// Package text decodes files to UTF-8 and escapes untrusted text for terminals, workflow logs
// and Markdown.
package text

import (
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode converts raw to UTF-8 without a byte order mark. Input that has no byte order mark is
// returned unchanged.
func Decode(raw []byte) []byte {
	// BOMOverride's decoders replace bad input instead of failing.
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	return decoded
}

var ansiEscapePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;]*[mK]") })

// StripANSI removes ANSI colour and erase-line escape sequences from s.
func StripANSI(s string) string {
	if !strings.Contains(s, "\x1b[") {
		return s
	}
	return ansiEscapePattern().ReplaceAllString(s, "")
}
