package secrets

import "strings"

const (
	// gramLength is the length of the shortest substring of a secret that is recognised.
	gramLength = 8
	// gramStride is the distance between the offsets of a secret's indexed n-grams.
	gramStride = 4
	// maxEntriesPerGram limits the secrets stored under one n-gram, such as a common
	// prefix. The remaining secrets are found by their other n-grams.
	maxEntriesPerGram = 8
	// maxGrams limits the index to about 100,000 secrets. Further secrets are masked only
	// where a rule matches them.
	maxGrams = 1 << 20
)

// secretIndex is an n-gram index of detected secrets. It finds them in text that lacks
// the context that their rule requires, or that contains only a substring.
type secretIndex map[string][]gramEntry

// gramEntry locates an n-gram in a secret.
type gramEntry struct {
	secret string
	offset int
}

func (k secretIndex) addSecret(secret string) {
	for offset := 0; offset+gramLength <= len(secret) && len(k) < maxGrams; offset += gramStride {
		key := secret[offset : offset+gramLength]
		entry := gramEntry{secret, offset}
		if entries := k[key]; len(entries) < maxEntriesPerGram && (len(entries) == 0 || entries[len(entries)-1] != entry) {
			k[key] = append(entries, entry)
		}
	}
}

// findSpans returns the ranges of text that contain an indexed secret, entire or
// truncated.
func (k secretIndex) findSpans(text string) []span {
	var found []span
	for offset := 0; len(k) > 0 && offset+gramLength <= len(text); offset++ {
		for _, entry := range k[text[offset:offset+gramLength]] {
			if s, ok := entry.extendMatch(text, offset); ok {
				found = append(found, s)
				offset = s.end - 1
				break
			}
		}
	}
	return found
}

// extendMatch extends the n-gram at offset in both directions while text equals the
// secret, and reports whether the resulting range should be masked.
func (p gramEntry) extendMatch(text string, offset int) (span, bool) {
	start := offset
	left := p.offset
	for start > 0 && left > 0 && text[start-1] == p.secret[left-1] {
		start--
		left--
	}
	end := offset + gramLength
	right := p.offset + gramLength
	for end < len(text) && right < len(p.secret) && text[end] == p.secret[right] {
		end++
		right++
	}
	startsAtBoundary := left == 0 || start == 0
	endsAtBoundary := right == len(p.secret) || end == len(text)
	for _, delimiter := range [...]string{"\n", "…", "..."} {
		startsAtBoundary = startsAtBoundary || strings.HasSuffix(text[:start], delimiter)
		endsAtBoundary = endsAtBoundary || strings.HasPrefix(text[end:], delimiter)
	}
	// A common substring of two n-grams is not a coincidence, so it needs no boundary.
	return span{start, end}, (startsAtBoundary && endsAtBoundary) || end-start >= 2*gramLength
}
