package secrets

import "strings"

const pemBegin = "-----BEGIN"

// findKeyBodyLines returns the base64 runs in text that isBodyLine accepts, and the
// short run that ends each key body. A private key is masked line by line, because
// otherwise a header and a footer could hide the code between them from the model.
func findKeyBodyLines(text string, isBodyLine func(run string) bool) []span {
	const minTail = 4
	var lines []span
	inBody := false
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (text[i+1] == 'n' || text[i+1] == 'r') {
			i++
			continue
		}
		// A plus at the start of a line is more likely the diff's prefix than a part of the key.
		if !hasClass(text[i], base64Char) || (text[i] == '+' && (i == 0 || text[i-1] == '\n')) {
			continue
		}
		end := i
		for end < len(text) && hasClass(text[end], base64Char) {
			end++
		}
		switch run := text[i:end]; {
		case isBodyLine(run):
			lines = append(lines, span{i, end})
			inBody = true
		case inBody && !allHaveClass(run, digit) && run != "+": // not a line number or a concatenation
			if len(run) >= minTail && strings.Contains(text[end:min(len(text), end+maxFooterDistance)], "-----END") {
				lines = append(lines, span{i, end})
			}
			inBody = false
		}
		i = end - 1
	}
	return lines
}

// maxFooterDistance is the maximum number of bytes between a body's last line and the
// footer, which allows for quotes, indentation and a line number.
const maxFooterDistance = 64

// isKeyMaterial accepts the runs after a header that are key material, and not the
// names in code that strips such headers.
func isKeyMaterial(run string) bool {
	return len(run) >= 48 || (len(run) >= 32 && hasDigit(run)) || (len(run) >= 16 && looksRandom(run))
}

// isMultilineSecretPart accepts the runs to mask in a multi-line value that is not
// PEM.
func isMultilineSecretPart(run string) bool {
	return len(run) >= 32 || (len(run) >= 8 && hasDigit(run))
}

// isHeaderlessKeyLine accepts a run that looks like a key's line even without a
// header: high entropy, and 64 to 76 characters long as in PEM, OpenSSH and MIME.
func isHeaderlessKeyLine(run string) bool {
	const randomBits = 4.5
	if len(run) < 63 || len(run) > 77 { // widened by 1, because a leading "+" may be the diff's prefix
		return false
	}
	return hasBase64Case(run) && computeEntropy(run) > randomBits
}

// findSensitiveSpans returns the ranges of raw that must be masked.
func (match *ruleMatch) findSensitiveSpans() []span {
	if isPEM(match.raw) {
		return findKeyBodyLines(match.raw, isKeyMaterial)
	}
	if strings.Contains(match.raw, "\n") {
		return findKeyBodyLines(match.raw, isMultilineSecretPart)
	}
	start := len(match.raw) - len(strings.TrimLeft(match.raw, `"'`))
	return []span{{start, max(start, len(strings.TrimRight(match.raw, `"'`)))}}
}

func isPEM(s string) bool {
	return len(s) > len(pemBegin) && strings.EqualFold(s[:len(pemBegin)], pemBegin)
}

// getSensitiveText returns the parts of the value, without indentation, quotes and
// line endings.
func (match *ruleMatch) getSensitiveText() []string {
	var pieces []string
	for _, part := range match.findSensitiveSpans() {
		pieces = append(pieces, match.raw[part.start:part.end])
	}
	if pieces == nil {
		return strings.Fields(match.raw)
	}
	return pieces
}
