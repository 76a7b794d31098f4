package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// SanitizeLine makes s safe to print within one line of a terminal or a workflow log. It
// escapes control and invisible characters and workflow command prefixes.
func SanitizeLine(s string) string {
	s = strings.ReplaceAll(escapeInvisible(s, "\t"), "##[", "## [")
	if strings.HasPrefix(strings.TrimSpace(s), "::") {
		s = strings.Replace(s, "::", ": :", 1)
	}
	return s
}

// escapeInvisible replaces control, format and line separator characters with <U+XXXX>, except
// those in allowed.
func escapeInvisible(s, allowed string) string {
	var b strings.Builder
	for _, r := range s {
		isInvisible := unicode.IsControl(r) || (r > unicode.MaxASCII && unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp))
		if isInvisible && !strings.ContainsRune(allowed, r) {
			fmt.Fprintf(&b, "<U+%04X>", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Truncate shortens s to at most limit bytes at a rune boundary, ending in an ellipsis.
func Truncate(s string, limit int) string {
	const ellipsis = "…"
	if len(s) <= limit {
		return s
	}
	end := max(0, limit-len(ellipsis))
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + ellipsis
}

// FormatCount formats n with noun, pluralized, as in "1 file" and "2 files".
func FormatCount(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
