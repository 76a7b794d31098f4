package text

import "strings"

// NormalizeOutput decodes s, strips ANSI escape sequences and converts line endings to LF.
func NormalizeOutput(s string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(StripANSI(string(Decode([]byte(s)))))
}
