package secrets

import (
	"math"
	"sort"
	"strings"
)

const (
	// maxEntropy is the entropy of random bytes, in bits per byte.
	maxEntropy = 8
	// wordTokenRatio is the number of bytes per token from which betterleaks treats a
	// value as words.
	wordTokenRatio = 2.5
)

// computeEntropy returns the Shannon entropy of s in bits per byte.
func computeEntropy(s string) float64 {
	var counts [256]int
	for i := range len(s) {
		counts[s[i]]++
	}
	bits := 0.0
	for _, n := range &counts {
		if n > 0 {
			probability := float64(n) / float64(len(s))
			bits -= probability * math.Log2(probability)
		}
	}
	return bits
}

// looksRandom reports whether s alternates between letters and digits often enough to
// be a generated value and not an identifier.
func looksRandom(s string) bool {
	const minTransitions = 4
	transitions := 0
	for i := 1; i < len(s); i++ {
		if (hasClass(s[i-1], digit) && hasClass(s[i], letter)) || (hasClass(s[i-1], letter) && hasClass(s[i], digit)) {
			transitions++
		}
	}
	return transitions >= minTransitions
}

// estimateTokenRatio estimates the bytes per token of s under a language model's
// tokenizer: about 1.5 for random text, and 3 or more for words. betterleaks uses a real
// vocabulary, which takes longer to load than a small review.
func estimateTokenRatio(s string) float64 {
	const digitsPerToken, lettersPerToken, wordBytesPerToken = 3, 2, 6
	tokenCount := 0
	isMixedCase := false
	for start := 0; start < len(s); {
		if start == 0 || !hasClass(s[start-1], letter|digit) {
			isMixedCase = hasRandomCase(s[start:skipClass(s, start, letter|digit)])
		}
		end := start + 1
		bytesPerToken := 1
		switch {
		case hasClass(s[start], digit):
			end = skipClass(s, start, digit)
			bytesPerToken = digitsPerToken
		case hasClass(s[start], letter):
			end = findWordEnd(s, start)
			bytesPerToken = lettersPerToken
			if !isMixedCase && isPronounceable(s[start:end]) {
				bytesPerToken = wordBytesPerToken
			}
		case end < len(s) && hasClass(s[end], letter) && strings.IndexByte("_-./ ", s[start]) >= 0:
			tokenCount-- // a separator is a part of the next word's token
		}
		tokenCount += (end - start + bytesPerToken - 1) / bytesPerToken
		start = end
	}
	return float64(len(s)) / float64(max(1, tokenCount))
}

// hasRandomCase reports whether a long run of letters and digits has more upper case than
// camel case does, and more lower case than a constant's name.
func hasRandomCase(run string) bool {
	const minLength = 16
	return len(run) >= minLength && countClass(run, upperCase) > len(run)/4 && countClass(run, lowerCase) > len(run)/4
}

// findWordEnd returns the end of the lower-case, capitalised or upper-case word at start.
func findWordEnd(s string, start int) int {
	end := skipClass(s, start, upperCase)
	if end > start+1 {
		return end
	}
	return skipClass(s, end, lowerCase)
}

func isPronounceable(word string) bool {
	const minLength, maxConsonantRun, maxLettersPerVowel = 3, 3, 4
	if strings.ContainsAny(word, "qQ") && !strings.Contains(strings.ToLower(word), "qu") {
		return false
	}
	vowelCount := 0
	consonantRun := 0
	for i := range len(word) {
		consonantRun++
		if strings.IndexByte("aeiouy", word[i]|0x20) >= 0 {
			vowelCount++
			consonantRun = 0
		}
		if consonantRun > maxConsonantRun {
			return false
		}
	}
	return len(word) >= minLength && vowelCount*maxLettersPerVowel >= len(word)-1
}

// isGenerated reports whether s is more likely the output of a random generator than an
// identifier or a phrase.
func isGenerated(s string) bool {
	const minLength, minEntropy, minLengthWithoutDigit = 10, 2.8, 16
	if len(s) < minLength || (len(s) < minLengthWithoutDigit && !hasDigit(s)) {
		return false
	}
	return (estimateTokenRatio(s) < wordTokenRatio || looksRandom(s)) && computeEntropy(s) > minEntropy
}

// findGeneratedValues returns the ranges of the tokens in text that look generated.
func findGeneratedValues(text string) []span {
	var values []span
	for start := 0; start < len(text); {
		end := skipClass(text, start, valueChar)
		if isGenerated(text[start:end]) {
			values = append(values, span{start, end})
		}
		start = end + 1
	}
	return values
}

// findWindows returns the disjoint ranges of text in which one of values, which are
// sorted, follows one of keywords.
func findWindows(text string, keywords *keywordMatcher, values []span) []span {
	const maxNameLength, maxValueDistance, maxTailLength = 128, 1024, 512
	var windows []span
	for offset := range keywords.findAll(text) {
		next := sort.Search(len(values), func(i int) bool { return values[i].start > offset+maxValueDistance })
		if next == 0 || values[next-1].end <= offset {
			continue
		}
		end := values[next-1].end
		last := len(windows) - 1
		if last >= 0 && windows[last].end > end {
			continue
		}
		tail, _, _ := strings.Cut(text[end:min(len(text), end+maxTailLength)], "\n")
		end = min(len(text), skipClass(text, end+len(tail), valueChar)+1)
		if start := max(0, offset-maxNameLength); last < 0 || start > windows[last].end {
			windows = append(windows, span{start, end})
		} else {
			windows[last].end = end
		}
	}
	return windows
}
