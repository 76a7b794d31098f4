package secrets

import "strings"

// byteClass is a bit set of character classes.
type byteClass uint16

const (
	digit byteClass = 1 << iota
	lowerCase
	upperCase
	hexDigit
	// base64Char and base64URLChar are the standard and the URL-safe alphabet.
	base64Char
	base64URLChar
	dot
	printable

	letter    = lowerCase | upperCase
	tokenChar = base64Char | base64URLChar
	// valueChar is the alphabet of the values that are assigned to a name.
	valueChar = tokenChar | dot
)

var byteClasses = func() (table [256]byteClass) {
	for c := byte('\t'); c <= '~'; c++ {
		table[c] = printable
		switch {
		case '0' <= c && c <= '9':
			table[c] |= digit | hexDigit | tokenChar
		case 'a' <= c && c <= 'z':
			table[c] |= lowerCase | tokenChar
		case 'A' <= c && c <= 'Z':
			table[c] |= upperCase | tokenChar
		case c == '+' || c == '/':
			table[c] |= base64Char
		case c == '-' || c == '_':
			table[c] |= base64URLChar
		case c == '.':
			table[c] |= dot
		}
		if lower := c | 0x20; 'a' <= lower && lower <= 'f' {
			table[c] |= hexDigit
		}
	}
	return table
}()

func hasClass(c byte, class byteClass) bool { return byteClasses[c]&class != 0 }

func allHaveClass(s string, class byteClass) bool { return skipClass(s, 0, class) == len(s) }

// skipClass returns the end of the run of class that starts at offset in s.
func skipClass(s string, offset int, class byteClass) int {
	for offset < len(s) && hasClass(s[offset], class) {
		offset++
	}
	return offset
}

// skipClassBackward returns the start of the run of class that ends at offset in s.
func skipClassBackward(s string, offset int, class byteClass) int {
	for offset > 0 && hasClass(s[offset-1], class) {
		offset--
	}
	return offset
}

func countClass(s string, class byteClass) int {
	count := 0
	for i := range len(s) {
		if hasClass(s[i], class) {
			count++
		}
	}
	return count
}

func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }
