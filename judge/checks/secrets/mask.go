package secrets

import (
	"cmp"
	"slices"
	"strings"
)

// Redacted is the replacement for a masked secret.
const Redacted = "[REDACTED]"

// Mask replaces each secret in text, and preserves the line count. It ignores allow
// markers and the base branch's allow-lists. After Check it also masks the change's
// secrets without context and when truncated, so text may be a single line, a
// truncated line or a diff.
func (s *Scanner) Mask(text string) string {
	variants := getNULVariants(text)
	// The first variant has the same offsets as text.
	text = redactSpans(text, s.findSecretSpans(variants[0]))
	if len(variants) > 1 {
		withoutNULs := strings.ReplaceAll(text, "\x00", "")
		if spans := s.findSecretSpans(withoutNULs); len(spans) > 0 {
			return redactSpans(withoutNULs, spans)
		}
	}
	return text
}

func (s *Scanner) findSecretSpans(text string) []span {
	settings, _ := s.getSettings() // Check reports the error
	s.mu.RLock()
	spans := s.knownSecrets.findSpans(text)
	s.mu.RUnlock()
	for _, match := range settings.scanText(text, "") {
		for _, part := range match.findSensitiveSpans() {
			spans = append(spans, span{match.valueSpan.start + part.start, match.valueSpan.start + part.end})
		}
	}
	return append(spans, findKeyBodyLines(text, isHeaderlessKeyLine)...)
}

// truncatedHeadingLength is the minimum length of a hunk heading that git may have
// truncated.
const truncatedHeadingLength = 79

// indexFileSecrets adds the secrets of f to the index that Mask uses.
func (s *Scanner) indexFileSecrets(f *scannedFile) {
	for _, hunk := range f.file.Hunks {
		// No rule matches a truncated secret.
		last := hunk.Section[strings.LastIndexAny(hunk.Section, " \t\"'`=:(,")+1:]
		if len(hunk.Section) >= truncatedHeadingLength && looksRandom(last) {
			s.indexSecret(last)
		}
	}
	for _, match := range f.matches {
		s.indexMatch(match.ruleMatch)
	}
}

func (s *Scanner) indexMatch(match *ruleMatch) {
	for _, part := range match.findSensitiveSpans() {
		s.indexSecret(match.raw[part.start:part.end])
	}
	if match.value != match.raw && !strings.Contains(match.value, "\n") && !isPEM(match.value) {
		s.indexSecret(match.value)
	}
}

func (s *Scanner) indexSecret(secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.knownSecrets.addSecret(secret)
}

// redactSpans replaces spans, which must not contain line breaks, with Redacted.
func redactSpans(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	copied := 0
	for i, s := range spans {
		if i == 0 || s.start > copied {
			out.WriteString(text[copied:s.start])
			out.WriteString(Redacted)
		}
		copied = max(copied, s.end)
	}
	out.WriteString(text[copied:])
	return out.String()
}
