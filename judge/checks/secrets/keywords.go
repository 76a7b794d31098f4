package secrets

import (
	"iter"
	"strings"
)

// minKeywordLength is the length of the shortest word that a keywordMatcher supports.
const minKeywordLength = 2

// keywordMatcher finds any of many short words in one pass, ignoring ASCII case. It is
// much faster to build than an Aho-Corasick automaton.
type keywordMatcher struct {
	words []string
	// thirdByteMasks has, for each two-byte prefix, one bit for each possible third byte.
	// Only the low five bits of a byte are used, which folds case.
	thirdByteMasks [1 << 10]uint32
	// chainHeads and chainLinks form a linked list of the words with the same two-byte
	// prefix. Entries are one-based word indexes, and 0 ends a list.
	chainHeads [1 << 10]int32
	chainLinks []int32
}

func hashBytePair(a, b byte) uint16 { return uint16(a&31)<<5 | uint16(b&31) }

func newKeywordMatcher(words []string) *keywordMatcher {
	s := &keywordMatcher{words: words, chainLinks: make([]int32, len(words))}
	for i, word := range words {
		p := hashBytePair(word[0], word[1])
		s.chainLinks[i] = s.chainHeads[p]
		s.chainHeads[p] = int32(i + 1)
		if len(word) == minKeywordLength {
			s.thirdByteMasks[p] = ^uint32(0)
		} else {
			s.thirdByteMasks[p] |= 1 << (word[2] & 31)
		}
	}
	return s
}

// findAll yields each occurrence's offset in text and the index of its word.
func (s *keywordMatcher) findAll(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for offset := s.findCandidateOffset(text, 0); offset+minKeywordLength <= len(text); offset = s.findCandidateOffset(text, offset+1) {
			for n := s.chainHeads[hashBytePair(text[offset], text[offset+1])]; n > 0; n = s.chainLinks[n-1] {
				word := s.words[n-1]
				end := offset + len(word)
				if end <= len(text) && strings.EqualFold(text[offset:end], word) && !yield(offset, int(n-1)) {
					return
				}
			}
		}
	}
}

// findCandidateOffset skips the offsets at which no word can start.
func (s *keywordMatcher) findCandidateOffset(text string, offset int) int {
	if offset+2 >= len(text) {
		return offset
	}
	p := uint32(hashBytePair(text[offset], text[offset+1]))
	for i, c := range []byte(text[offset+2:]) {
		if s.thirdByteMasks[p%(1<<10)]&(1<<(c&31)) != 0 {
			return offset + i
		}
		p = p<<5 | uint32(c&31)
	}
	return len(text) - 2
}
