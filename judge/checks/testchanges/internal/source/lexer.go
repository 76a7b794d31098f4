package source

import "strings"

// maskByte replaces each byte within a string literal.
const maskByte = '~'

// lexer blanks the comments of text in code, and also its strings in masked.
type lexer struct {
	language     *Language
	text         string
	code, masked []byte
	// heredocTerminator is set from the start of a here-document to the end of that line.
	heredocTerminator string
}

func (l *lexer) run() {
	for offset := 0; offset < len(l.text); {
		switch l.text[offset] {
		case '/', '#', '"', '\'', '`', '<', '\n':
			offset = max(offset+1, l.scanToken(offset))
		default:
			offset++
		}
	}
}

// scanToken masks the comment or string that starts at offset, and returns its
// end. It returns 0 if none starts there.
func (l *lexer) scanToken(offset int) int {
	rest := l.text[offset:]
	previous := byte('\n')
	if offset > 0 {
		previous = l.text[offset-1]
	}
	switch {
	case rest[0] == '\n':
		return l.scanHeredoc(offset)
	case strings.HasPrefix(rest, l.language.lineComment) && !strings.ContainsRune("$?{\\", rune(previous)):
		return l.blankComment(offset, l.findSubstring(offset, "\n"))
	case l.language.lineComment == "//" && strings.HasPrefix(rest, "/*"):
		return l.blankComment(offset, min(len(l.text), l.findSubstring(offset+2, "*/")+2))
	case l.language.heredoc != nil && strings.HasPrefix(rest, "<<"):
		if match := l.language.heredoc().FindStringSubmatch(rest[:min(len(rest), 80)]); match != nil {
			l.heredocTerminator = match[1]
		}
	case rest[0] == '/' && (l.language.Name == "JavaScript" || l.language.Name == "Ruby"):
		if HasAnySuffix(strings.TrimRight(l.text[:offset], " \t"), "(", ",", "=", ":", "[", "!", "&", "|", "~", "return", "\n") {
			return l.scanString(offset, "/", false) // a regular expression
		}
	case l.language.Name == "Rust" && rest[0] == '\'' && len(rest) > 2 && rest[1] != '\\' && rest[2] != '\'': // a lifetime
	case l.language.Name == "Rust" && rest[0] == '"' && (previous == '#' || previous == 'r'):
		hashes := l.text[len(strings.TrimRight(l.text[:offset], "#")):offset]
		return l.maskString(offset+1, l.findSubstring(offset+1, `"`+hashes)) + 1
	case rest[0] == '`' && l.language.Name == "Go":
		return l.maskString(offset+1, l.findSubstring(offset+1, "`")) + 1
	case strings.ContainsRune("\"'`", rune(rest[0])):
		for _, quote := range l.language.multilineQuotes {
			if strings.HasPrefix(rest, quote) {
				return l.scanString(offset, quote, true)
			}
		}
		return l.scanString(offset, rest[:1], false)
	}
	return 0
}

// findSubstring returns the offset of the first substring at or after start, or the end of the text.
func (l *lexer) findSubstring(start int, substring string) int {
	if index := strings.Index(l.text[start:], substring); index >= 0 {
		return start + index
	}
	return len(l.text)
}

// maxStringLength bounds the search for the end of a single-line string, which
// would otherwise be quadratic on a minified file.
const maxStringLength = 10_000

func (l *lexer) scanString(offset int, quote string, isMultiline bool) int {
	start := offset + len(quote)
	for end := start; end < len(l.text); end++ {
		switch {
		case l.text[end] == '\\':
			end++
		case !isMultiline && (l.text[end] == '\n' || end-start > maxStringLength):
			return 0
		case l.text[end] == quote[0] && strings.HasPrefix(l.text[end:], quote):
			return l.maskString(start, end) + len(quote)
		}
	}
	return 0
}

func (l *lexer) scanHeredoc(offset int) int {
	terminator := l.heredocTerminator
	if terminator == "" {
		return 0
	}
	l.heredocTerminator = ""
	end := offset + 1
	for line := range strings.Lines(l.text[end:]) {
		end += len(line)
		if strings.Trim(line, " \t\n;,)") == terminator {
			break
		}
	}
	return l.maskString(offset, end-1)
}

func (l *lexer) maskString(start, end int) int {
	for i := start; i < end; i++ {
		l.masked[i] = maskByte
	}
	return end
}

func (l *lexer) blankComment(start, end int) int {
	if strings.HasPrefix(l.text[start:], "//go:build") {
		return end
	}
	for i := start; i < end; i++ {
		if l.text[i] != '\n' {
			l.code[i] = ' '
			l.masked[i] = ' '
		}
	}
	return end
}
