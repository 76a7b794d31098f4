package response

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/org/loopward/judge"
)

// maxPartialClaims bounds the work on one malformed reply.
const maxPartialClaims = 50

// The names that models give a claim's fields when no schema constrains them.
const (
	pathNames     = "path|file|filename|file_path"
	lineNames     = "line|line_number|start_line|lines"
	severityNames = "severity|level|priority"
	quoteNames    = "quote|quotation|snippet|evidence|code"
	messageNames  = "message|description|explanation|issue|problem|reason|title"
)

var (
	fieldStartPattern = compileLazily(`(?i)"(` + pathNames + "|" + lineNames + "|" + severityNames + "|" + quoteNames + "|" + messageNames + `|fix)"\s*:\s*"?`)
	fieldEndPattern   = compileLazily(`"\s*(?:,\s*(?:$|"\w+"\s*:)|\}\s*(?:[,\]]|$))`)
)

// ParsePartialClaims recovers what it can of the claims in a malformed reply.
// They are never an answer. They only show what a later answer has omitted.
func ParsePartialClaims(reply string) (claims []Claim) {
	answer, _ := stripReasoning(reply)
	candidates := parseLenientJSON(answer)
	if candidates == nil {
		candidates = parseLenientJSON(strings.ReplaceAll(answer, "'", `"`))
	}
	lineClaims, _ := parseLineClaims(answer)
	for _, claim := range append(candidates, lineClaims[:min(len(lineClaims), maxPartialClaims)]...) {
		if claim.Severity == "" {
			if claim.Message == "" || claim.Path+claim.Quote == "" {
				continue
			}
			claim.Severity = judge.High
			claim.IsUnrated = true
		}
		claim.Message = cmp.Or(claim.Message, "The reply was cut off before it said how this fails.")
		claims = append(claims, claim)
	}
	return claims
}

// parseLenientJSON reads text that is nearly JSON. A repeated field starts the next claim.
func parseLenientJSON(answer string) (claims []Claim) {
	var records []map[string]string
	unescaper := strings.NewReplacer(`\"`, `"`, `\n`, "\n", `\t`, "\t", `\\`, `\`)
	matches := fieldStartPattern().FindAllStringSubmatchIndex(answer, 7*maxPartialClaims)
	for i, match := range matches {
		field := strings.ToLower(answer[match[2]:match[3]])
		value := answer[match[1]:]
		if i+1 < len(matches) {
			value = answer[match[1]:matches[i+1][0]]
		}
		if end := fieldEndPattern().FindStringIndex(value); end != nil {
			value = value[:end[0]]
		}
		if len(records) == 0 || records[len(records)-1][field] != "" {
			records = append(records, map[string]string{})
		}
		records[len(records)-1][field] = unescaper.Replace(value)
	}
	for _, record := range records {
		getFirst := func(fields string) (value string) {
			for field := range strings.SplitSeq(fields, "|") {
				value = cmp.Or(value, record[field])
			}
			return value
		}
		line, _ := strconv.Atoi(digitsPattern().FindString(getFirst(lineNames)))
		claims = append(claims, Claim{
			Path: getFirst(pathNames), Line: line, Severity: parseSeverity(getFirst(severityNames)), Quote: getFirst(quoteNames), Message: getFirst(messageNames),
		})
	}
	return claims
}
