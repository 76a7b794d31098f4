package intent

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// Scores rates a description on five aspects, each from 0 to 1.
type Scores struct {
	Specificity float64 `json:"specificity"`
	Constraints float64 `json:"constraints"`
	Context     float64 `json:"context"`
	// Clarity is the absence of ambiguity.
	Clarity float64 `json:"clarity"`
	Format  float64 `json:"format"`
}

func (s Scores) toVector() vector {
	return vector{s.Specificity, s.Constraints, s.Context, s.Clarity, s.Format}
}

// The word lists start and end with a space.
const (
	constraintWords = " must should only never always without unless unchanged instead keep keeps still expected require requires limit cannot tested test tests verify "
	contextWords    = " because since when before after previously caused causes so reported otherwise bug crash panic error fails failed regression "
	vagueWords      = " some various stuff things misc etc maybe somehow several minor tweaks improvements better cleanup wip probably "
	// stopWords distinguish a sentence from a list of keywords.
	stopWords = " a an the of to in on at by for from with into is are was were it its that this as "
)

var (
	sentenceEndPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[.!?]\s+`) })
	// codeTokenPattern matches an identifier, a path, a flag or a number.
	codeTokenPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("`|[a-z][A-Z]|\\w[_./]\\w|\\(\\)|^-{0,2}\\d|^--\\w") })
)

// sentenceCounts counts the sentences that have each feature.
type sentenceCounts struct {
	sentences, constraints, context, vague float64
	// codeTokens is the set of words that match codeTokenPattern. words is the total
	// word count.
	codeTokens map[string]bool
	words      int
}

// computeScores counts each distinct sentence once, so that keyword lists and
// repetition do not raise the score.
func (d description) computeScores() Scores {
	c := sentenceCounts{codeTokens: map[string]bool{}}
	seen := map[string]bool{}
	longest := 0
	for _, paragraph := range d.paragraphs {
		longest = max(longest, len(strings.Fields(paragraph)))
		for _, sentence := range sentenceEndPattern().Split(paragraph+" ", -1) {
			if !seen[sentence] {
				seen[sentence] = true
				c.addSentence(strings.Fields(sentence))
			}
		}
		if issueLinkPattern().MatchString(paragraph) {
			c.context++
		}
	}
	s := Scores{
		Specificity: saturateCount(float64(len(c.codeTokens) + min(1, d.codeBlockCount))),
		Constraints: saturateCount(c.constraints),
		Context:     saturateCount(c.context),
	}
	if c.sentences > 0 {
		// Penalize descriptions under 12 words, and paragraphs over 150 words.
		lengthFactor := min(1, float64(c.words)/12)
		s.Clarity = roundToHundredths(lengthFactor * (1 - c.vague/c.sentences))
		s.Format = roundToHundredths(lengthFactor * min(1, 150/float64(longest)) * saturateCount(c.sentences))
	}
	return s
}

func (c *sentenceCounts) addSentence(words []string) {
	countMatches := func(list string) (n int) {
		for _, w := range words {
			w = strings.TrimFunc(strings.ToLower(w), unicode.IsPunct)
			if w != "" && strings.Contains(list, " "+w+" ") {
				n++
			}
		}
		return n
	}
	constraints := countMatches(constraintWords)
	context := countMatches(contextWords)
	if len(words) < 4 || countMatches(stopWords) == 0 || 2*(constraints+context) > len(words) {
		return
	}
	c.sentences++
	c.words += len(words)
	c.constraints += float64(min(1, constraints))
	c.context += float64(min(1, context))
	c.vague += float64(min(1, countMatches(vagueWords)))
	for _, w := range words {
		if codeTokenPattern().MatchString(w) {
			c.codeTokens[w] = true
		}
	}
}

// saturateCount maps n to [0, 1] with diminishing returns: 1 maps to 0.6.
func saturateCount(n float64) float64 { return roundToHundredths(n / (n + 2.0/3)) }
