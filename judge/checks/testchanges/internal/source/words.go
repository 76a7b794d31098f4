package source

import (
	"iter"
	"strings"
	"unicode/utf8"
)

// WordSet is a set of identifiers and numbers.
type WordSet map[string]bool

func isWordByte(b byte) bool {
	return b == '_' || b >= utf8.RuneSelf || ('0' <= b && b <= '9') || ('a' <= b|0x20 && b|0x20 <= 'z')
}

// Words yields the identifiers and numbers in text.
func Words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for end := 0; end < len(text); end++ {
			start := end
			for end < len(text) && isWordByte(text[end]) {
				end++
			}
			if end > start && !yield(text[start:end]) {
				return
			}
		}
	}
}

// NewWordSet returns the set of Words(text).
func NewWordSet(text string) WordSet {
	words := WordSet{}
	words.Add(text)
	return words
}

// Add adds the words of text.
func (w WordSet) Add(text string) {
	for word := range Words(text) {
		w[word] = true
	}
}

// OccursIn reports whether text contains a word of the set.
func (w WordSet) OccursIn(text string) bool {
	for word := range Words(text) {
		if w[word] {
			return true
		}
	}
	return false
}

// Without returns the words that other lacks.
func (w WordSet) Without(other WordSet) WordSet {
	difference := WordSet{}
	for word := range w {
		if !other[word] {
			difference[word] = true
		}
	}
	return difference
}

// CountShared returns the size of the intersection with other.
func (w WordSet) CountShared(other WordSet) int {
	count := 0
	for word := range w {
		if other[word] {
			count++
		}
	}
	return count
}

// IsSubsetOf reports whether other contains every word of the set.
func (w WordSet) IsSubsetOf(other WordSet) bool { return w.CountShared(other) == len(w) }

// Similarity returns the Jaccard index of the two sets.
func (w WordSet) Similarity(other WordSet) float64 {
	shared := w.CountShared(other)
	return float64(shared) / float64(max(1, len(w)+len(other)-shared))
}

// StripWhitespace removes all whitespace from text.
func StripWhitespace(text string) string { return strings.Join(strings.Fields(text), "") }
