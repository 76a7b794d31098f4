package text

import "strings"

// markdownEscapes uses HTML entities, which are valid both in a table cell and inside an HTML
// element. GitHub detects mentions, issue numbers and autolinks after decoding entities, so
// those also get a zero-width space.
var markdownEscapes = strings.NewReplacer(
	"&", "&amp;", "<", "&lt;", ">", "&gt;",
	"\\", "&#92;", "`", "&#96;", "*", "&#42;", "_", "&#95;", "~", "&#126;",
	"[", "&#91;", "]", "&#93;", "|", "&#124;", "$", "&#36;",
	"@", "@&#8203;", "#", "&#35;&#8203;", "://", ":&#8203;//", "www.", "www&#8203;.",
)

// EscapeMarkdown returns one line of Markdown that renders as the literal text s, with no
// markup, link, image, mention or command.
func EscapeMarkdown(s string) string {
	return markdownEscapes.Replace(collapseToLine(s))
}

// collapseToLine collapses whitespace, sanitizes s and escapes a leading comment command.
func collapseToLine(s string) string {
	s = SanitizeLine(strings.Join(strings.Fields(s), " "))
	if strings.HasPrefix(strings.ToLower(s), "/loopward") {
		return "/\u200b" + s[1:]
	}
	return s
}

// EscapeSentence is like EscapeMarkdown, but preserves code spans delimited by single backticks.
func EscapeSentence(s string) string {
	parts := strings.Split(collapseToLine(s), "`")
	if len(parts)%2 == 0 || strings.Contains(s, "``") {
		return EscapeMarkdown(s)
	}
	for i, part := range parts {
		parts[i] = markdownEscapes.Replace(part)
		if i%2 == 1 {
			parts[i] = FormatCodeSpan(part)
		}
	}
	return strings.Join(parts, "")
}

// FormatCodeSpan formats s as an inline code span. In a table cell, use EscapeMarkdown instead.
func FormatCodeSpan(s string) string {
	s = escapeMarkers(SanitizeLine(s))
	delimiter := buildFence(s, 1)
	if len(delimiter) > 1 || s == "" {
		s = " " + s + " "
	}
	return delimiter + s + delimiter
}

// FormatCodeBlock makes s a fenced code block that nothing in s can close.
func FormatCodeBlock(language, s string) string {
	s = escapeMarkers(escapeInvisible(strings.ReplaceAll(s, "\r\n", "\n"), "\t\n"))
	delimiter := buildFence(s, 3)
	return delimiter + language + "\n" + strings.TrimSuffix(s, "\n") + "\n" + delimiter + "\n"
}

// escapeMarkers prevents quoted code from forging one of loopward's HTML comment markers,
// which are matched in a comment's Markdown source.
func escapeMarkers(s string) string {
	return strings.ReplaceAll(s, "<!-- loopward", "<!-- \u200bloopward")
}

// buildFence returns at least minLength backticks, and more than the longest backtick sequence in s.
func buildFence(s string, minLength int) string {
	backtickCount := 0
	for i := range len(s) {
		backtickCount++
		if s[i] != '`' {
			backtickCount = 0
		}
		minLength = max(minLength, backtickCount+1)
	}
	return strings.Repeat("`", minLength)
}
