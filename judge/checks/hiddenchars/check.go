// Package hiddenchars reports Unicode characters that make the displayed code
// differ from what a compiler or a model reads.
package hiddenchars

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/internal/content"
	"github.com/org/loopward/judge/checks/internal/paths"
)

const (
	ruleBidi      = "unicode/bidi"
	ruleInvisible = "unicode/invisible"
)

// Check reports the hidden characters on added lines.
var Check = judge.Check{
	Name: "unicode",
	Rules: []judge.Rule{
		{ID: ruleBidi, Action: judge.ActionBlock, Description: "A bidirectional control character that changes the order in which a line is displayed."},
		{ID: ruleInvisible, Action: judge.ActionBlock, Description: "An invisible character, such as a zero-width space, a filler, a tag or a run of variation selectors."},
	},
	Run: findHiddenCharacters,
}

const (
	byteOrderMark = '\ufeff'
	// blackFlag starts a subdivision flag emoji, whose region code is encoded as tag characters.
	blackFlag        = '\U0001f3f4'
	maxFlagTagLength = 7
	keycap           = '\u20e3'
	// maxJoiners is the longest run of invisible characters in legitimate text.
	maxJoiners = 2
	// minifiedLineLength is the length above which a line is treated as minified.
	minifiedLineLength = 10_000
)

func findHiddenCharacters(ctx context.Context, input judge.Input) judge.Result {
	var result judge.Result
	for _, f := range input.Change.Files {
		if ctx.Err() != nil {
			break
		}
		if f.Binary {
			continue
		}
		f, err := content.New(input.Change, f).DecodeDiff()
		if err != nil {
			result.Add(content.NewGapResult("unicode", f, err))
			continue
		}
		isExistingLine := content.NewExistingLineMatcher(f)
		prose := isProse(f.Path)
		for l := range f.Lines(change.Add) {
			line := l.Text
			if l.New == 1 {
				line = strings.TrimPrefix(line, string(byteOrderMark))
			}
			r, runLength := findHiddenRun(line, prose)
			if runLength == 0 || isExistingLine(l) {
				continue
			}
			finding := judge.Finding{
				Rule: ruleInvisible, Severity: judge.High, Path: f.Path, Line: l.New, Anchor: text.Truncate(l.Text, content.MaxQuoteLength),
				Message: fmt.Sprintf("The invisible character %U can hide text, or make two names look the same. Remove it, or write it as an escape.", r),
			}
			if isBidiControl(r) {
				finding.Rule = ruleBidi
				finding.Message = fmt.Sprintf("The character %U changes the order in which this line is shown. Remove it, or write it as an escape.", r)
			}
			if isAccidental(r, runLength, line, prose) {
				finding.Severity = judge.Low
			}
			result.Findings = append(result.Findings, finding)
		}
	}
	return result.Truncate("Hidden characters")
}

// isAccidental reports whether a run of hidden characters is probably unintended:
// pasted into prose, or unescaped by a minifier. A long run or a tag character
// can encode a message, so it is never accidental.
func isAccidental(worst rune, length int, line string, prose bool) bool {
	if worst == byteOrderMark && length == 1 && startsStringWithMark(line) {
		return true
	}
	return length <= maxJoiners && !isTag(worst) && (prose || (len(line) > minifiedLineLength && !isBidiControl(worst) && !isFillerOrSeparator(worst)))
}

// startsStringWithMark reports whether the only byte order mark in line follows a quote,
// as in the header of a generated CSV file.
func startsStringWithMark(line string) bool {
	before, after, _ := strings.Cut(line, string(byteOrderMark))
	return strings.TrimRight(before, "\"'`") != before && !strings.ContainsRune(after, byteOrderMark)
}

// findHiddenRun returns the highest-risk character and the length of the first
// illegitimate run of hidden characters in line. It prefers a non-accidental run.
func findHiddenRun(line string, prose bool) (first rune, length int) {
	if isASCII(line) || !strings.ContainsFunc(line, isHidden) {
		return 0, 0
	}
	rightToLeft := prose && strings.ContainsFunc(line, isRightToLeft)
	previous := ' '
	for remaining := line; remaining != ""; {
		rest := strings.TrimLeftFunc(remaining, isHidden)
		next, size := utf8.DecodeRuneInString(rest)
		if run := []rune(remaining[:len(remaining)-len(rest)]); len(run) > 0 && !isLegitimateUse(previous, run, next, rightToLeft) {
			worst := slices.MaxFunc(run, func(a, b rune) int { return rankRisk(a) - rankRisk(b) })
			if !isAccidental(worst, len(run), line, prose) {
				return worst, len(run)
			}
			if length == 0 {
				first = worst
				length = len(run)
			}
		}
		previous = next
		remaining = rest[size:]
	}
	return first, length
}

func isASCII(s string) bool {
	var combinedBits byte
	for i := range len(s) {
		combinedBits |= s[i]
	}
	return combinedBits < utf8.RuneSelf
}

func rankRisk(r rune) int {
	return slices.Index([]bool{isFillerOrSeparator(r), isBidiControl(r), isTag(r)}, true)
}

// isLegitimateUse reports whether run has its standard function: joining emoji,
// shaping the adjacent script, or denoting a byte order mark in a string or a regex.
func isLegitimateUse(previous rune, run []rune, next rune, rightToLeft bool) bool {
	switch {
	case slices.ContainsFunc(run, isTag):
		return previous == blackFlag && len(run) <= maxFlagTagLength
	case slices.ContainsFunc(run, isBidiControl):
		return rightToLeft && len(run) <= 2*maxJoiners
	case len(run) == 1 && run[0] == byteOrderMark && strings.ContainsRune("\"'`/^[", previous) && strings.ContainsRune("\"'`/]?", next):
		return true
	case len(run) > maxJoiners || slices.ContainsFunc(run, isFillerOrSeparator):
		return false
	}
	return next == keycap || isNonLatin(previous) || isNonLatin(next)
}

func isNonLatin(r rune) bool {
	return r >= utf8.RuneSelf && r != utf8.RuneError && !unicode.Is(unicode.Latin, r)
}

func isHidden(r rune) bool {
	if r < '\u00ad' {
		return false
	}
	return isFillerOrSeparator(r) || unicode.Is(unicode.Variation_Selector, r) ||
		(unicode.Is(unicode.Cf, r) && !unicode.Is(unicode.Prepended_Concatenation_Mark, r))
}

// isBidiControl matches the embeddings, overrides and isolates of "Trojan Source".
func isBidiControl(r rune) bool {
	return ('\u202a' <= r && r <= '\u202e') || ('\u2066' <= r && r <= '\u2069')
}

// isTag matches the tag block, an invisible encoding of ASCII, which models can read.
func isTag(r rune) bool { return '\U000e0000' <= r && r <= '\U000e007f' }

// isFillerOrSeparator matches the Hangul fillers, which are valid in identifiers,
// and the separators that terminate a line in JavaScript but not in editors.
func isFillerOrSeparator(r rune) bool {
	return r == '\u115f' || r == '\u1160' || r == '\u3164' || r == '\uffa0' || r == '\u2028' || r == '\u2029'
}

func isRightToLeft(r rune) bool {
	return unicode.IsLetter(r) && unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko)
}

// isProse reports whether a file contains documentation, translations or test data.
func isProse(name string) bool {
	base := strings.ToLower(path.Base(name))
	switch paths.GetExtension(name) {
	case ".md", ".mdx", ".markdown", ".rst", ".adoc", ".po", ".pot", ".xlf", ".xliff", ".arb", ".ftl", ".strings", ".resx", ".csv", ".tsv", ".srt", ".vtt":
		return true
	case ".txt":
		return base != "cmakelists.txt" && !strings.HasPrefix(base, "requirements")
	case ".json", ".yml", ".yaml", ".xml", ".properties", ".html", ".snap", ".golden":
		return base == "strings.xml" || paths.IsTestData(name) || paths.IsInDirectory(name, "i18n", "l10n", "lang", "locale", "locales", "messages", "translations")
	}
	return false
}
