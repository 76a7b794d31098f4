package secrets

import (
	"regexp/syntax"
	"strings"
)

// narrowTerminators are the expressions with which betterleaks and gitleaks end a value.
// They accept only a quote, whitespace and a few more characters.
var narrowTerminators = []string{
	`(?:\\?['"\x60]|[\s;)]|\\[nr]|$)`,
	`(?:\\?['"\x60]|[\s;]|\\[nr]|$)`,
	`(?:[\x60'"\s;]|\\[nr]|$)`,
}

const (
	// formatTerminator ends a value that has a known format.
	formatTerminator = `(?:[^A-Za-z0-9]|$)`
	// assignedTerminator ends a value that is known by its name. It excludes the characters
	// that continue an identifier, a call, a path or base64.
	assignedTerminator = `(?:[^\w.(\[/+=-]|\.(?:\W|$)|$)`
	// formatStart also accepts an escaped line break or tab, whose letter hides the word boundary.
	formatStart = `(?:\b|\\[nrt])`
)

// isContextualRegex reports whether source matches an assignment to a name.
func isContextualRegex(source string) bool { return strings.Contains(source, `|:{1,3}=|`) }

// widenDelimiters rewrites a rule's regex so that it finds a value whatever delimits it,
// as in XML, URLs, CSV and JSON strings.
func widenDelimiters(source string) string {
	if body, ok := strings.CutSuffix(source, `|\]\]>|\\[nr]|$)`); ok {
		// generic-api-key matches any identifier, so only the delimiters of data are added.
		return body + `|\]\]>|\\[nr]|[&<,]|$)`
	}
	terminator := formatTerminator
	if isContextualRegex(source) {
		terminator = assignedTerminator
	}
	for _, narrow := range narrowTerminators {
		if body, ok := strings.CutSuffix(source, narrow); ok {
			return widenStart(body) + terminator
		}
	}
	if isContextualRegex(source) || len(source) > maxUnwindowedRegexBytes {
		return source
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil || tree.Op != syntax.OpConcat {
		return source
	}
	body, endsAtBoundary := strings.CutSuffix(source, `\b`)
	value, startsAtBoundary := strings.CutPrefix(body, `\b`)
	if tree.MaxCap() == 0 && startsAtBoundary {
		body = `\b(` + value + `)`
	} else if tree.MaxCap() == 0 {
		body = `(` + value + `)`
	}
	if endsAtBoundary {
		// A word boundary follows neither a value that ends in "-" nor one before "_".
		return widenStart(body) + `(?:\b|` + formatTerminator + `)`
	}
	return widenStart(body)
}

func widenStart(source string) string {
	for _, flags := range []string{"", "(?i)"} {
		if rest, ok := strings.CutPrefix(source, flags+`\b(`); ok {
			return flags + formatStart + "(" + rest
		}
	}
	return source
}
