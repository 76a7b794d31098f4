package response

import (
	"errors"
	"strconv"
	"strings"

	"github.com/org/loopward/reviewer/internal/source"
)

var (
	defectLinePattern = compileLazily(`^(\w+) +(.+):(\d{1,9})(?:-\d+)?$`)
	// keywordPattern allows for a bullet, bold type and a colon.
	keywordPattern = compileLazily(`(?i)^[-*#\d. ]*(defect|quote|why|end)[:*]*(?:\s+(.*))?$`)
)

// ParseLineReport reads the answer to the plain-line prompt, or JSON in its place.
func ParseLineReport(reply, promptText string) (Report, error) {
	answer, err := stripReasoning(reply)
	if err != nil {
		return Report{}, err
	}
	if words := strings.ToUpper(source.StripWhitespace(strings.Trim(answer, "`*. \r\n"))); words == "NODEFECTS" || words == "NODEFECTSEND" {
		return Report{}, nil
	}
	claims, err := parseLineClaims(answer)
	switch {
	case err != nil:
		return Report{}, err
	case claims != nil:
		return Report{Claims: claims}, nil
	case strings.Contains(answer, "{"):
		return ParseJSONReport(reply, promptText)
	}
	return Report{}, errors.New("the reply is neither a list of DEFECT lines nor NO DEFECTS alone")
}

// parseLineClaims returns the claims that it can read, even with an error.
func parseLineClaims(answer string) (claims []Claim, err error) {
	hasEnd := true
	for line := range strings.Lines(answer) {
		keyword := ""
		value := ""
		if match := keywordPattern().FindStringSubmatch(strings.TrimSpace(line)); match != nil {
			keyword = strings.ToUpper(match[1])
			value = match[2]
		}
		switch {
		case keyword == "QUOTE" && claims != nil:
			claims[len(claims)-1].Quote += value + "\n"
		case keyword == "WHY" && claims != nil:
			claims[len(claims)-1].Message += value + " "
		case keyword == "END":
			hasEnd = true
		case keyword == "DEFECT", strings.Contains(line, "DEFECT "):
			var claim Claim
			if match := defectLinePattern().FindStringSubmatch(strings.TrimRight(value, "*")); match != nil {
				claim.Severity = parseSeverity(match[1])
				claim.Path = match[2]
				claim.Line, _ = strconv.Atoi(match[3])
			} else {
				err = errors.New("a DEFECT line is not in the form: DEFECT severity path:line")
			}
			claims = append(claims, claim)
			hasEnd = false
		}
	}
	if err == nil && !hasEnd {
		err = errors.New("the list of defects has no END")
	}
	return claims, err
}
