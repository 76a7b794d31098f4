package agents

import (
	"strings"

	"github.com/org/loopward/judge/checks/policyfiles/internal/lazyregexp"
)

// sentence is a unit of instruction, without emphasis and with its white space collapsed.
type sentence struct {
	text, heading string
	line          int
}

// sentenceEndPattern also ends a sentence at a blank line, a heading, a list item, a table row or a code fence.
var sentenceEndPattern = lazyregexp.New(`[.!?;][ \t]+|[.!?;]?\n\s*(?:\n|[-*+#|>]+[ \t]|\d+\.[ \t]|` + "```" + `\w*)|[.!?;]\n`)

func splitSentences(source string) []sentence {
	source = "\n" + strings.NewReplacer("\r\n", "\n", "’", "'", "**", "", "e.g. ", "e.g.\u00a0", "i.e. ", "i.e.\u00a0").Replace(source)
	var sentences []sentence
	var heading, separator string
	line := 0
	start := 0
	for _, end := range append(sentenceEndPattern().FindAllStringIndex(source, -1), []int{len(source), len(source)}) {
		raw := strings.TrimSpace(source[start:end[0]])
		if strings.Contains(separator, "#") || strings.HasPrefix(raw, "#") {
			heading, _, _ = strings.Cut(raw, "\n")
		}
		if text := strings.Trim(strings.Join(strings.Fields(raw), " "), "-*+#>. "); text != "" {
			leadingLineCount := strings.Count(source[start:start+strings.Index(source[start:], raw)], "\n")
			sentences = append(sentences, sentence{text: text, heading: heading, line: line + leadingLineCount})
		}
		line += strings.Count(source[start:end[1]], "\n")
		separator = source[end[0]:end[1]]
		start = end[1]
	}
	return sentences
}

// compareSentences ignores sentences that only moved or were rewrapped.
func compareSentences(before, after string) (added, removed []sentence) {
	oldSentences := splitSentences(before)
	newSentences := splitSentences(after)
	return subtractSentences(newSentences, oldSentences), subtractSentences(oldSentences, newSentences)
}

func subtractSentences(a, b []sentence) []sentence {
	counts := map[string]int{}
	for _, s := range b {
		counts[s.text]++
	}
	var difference []sentence
	for _, s := range a {
		counts[s.text]--
		if counts[s.text] < 0 {
			difference = append(difference, s)
		}
	}
	return difference
}

// findPreviousWording returns the first of removed that contains over half of the words of s, or "".
func findPreviousWording(s sentence, removed []sentence) string {
	const maxCandidates = 50
	words := strings.Fields(s.text)
	for _, candidate := range removed[:min(len(removed), maxCandidates)] {
		paddedText := " " + candidate.text + " "
		sharedCount := 0
		for _, word := range words {
			if strings.Contains(paddedText, " "+word+" ") {
				sharedCount++
			}
		}
		if 2*sharedCount > len(words) {
			return candidate.text
		}
	}
	return ""
}
