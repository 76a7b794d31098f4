package secrets

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// maxLineContext limits the bytes examined on each side of a match, so that the time
// per match does not depend on the line's length.
const maxLineContext = 1024

// wholeMatchRules lists the rules whose first group captures only a part of the
// secret.
var wholeMatchRules = []string{"jwt-base64", "microsoft-teams-webhook"}

// ruleMatch is one match of a rule.
type ruleMatch struct {
	rule *rule
	// value is the secret, matchText the entire match, and line the lines that contain the
	// match, which starts at column. All are decoded.
	value, matchText, line string
	column                 int
	// valueColumn is the offset of value in line.
	valueColumn int
	// valueSpan is the range of value in the scanned text, and raw is the text in that
	// range, which differs from value if it was encoded.
	valueSpan span
	raw       string
	// matchSpan is the range of matchText in the decoded layer that matched.
	matchSpan span
	// firstLine and lastLine are the zero-based line indexes of the value's start and end.
	firstLine, lastLine int
	// maskOnly is true for a value that is masked but not reported.
	maskOnly bool
	// isBrowserKey is true for a key of a kind that is usually secret, in a context where it is public.
	isBrowserKey bool
}

// getLinePrefix returns the text between the start of the match's first line and its value.
func (match *ruleMatch) getLinePrefix() string { return match.line[:match.valueColumn] }

// getLineSuffix returns the text between the value and the end of the match's last line.
func (match *ruleMatch) getLineSuffix() string {
	return match.line[min(len(match.line), match.valueColumn+len(match.value)):]
}

// scanText returns the matches in text, sorted by offset. path is empty if it is
// unknown.
func (s *ruleSet) scanText(text, path string) []*ruleMatch {
	var matches []*ruleMatch
	var layers []decodedLayer
	for layer := text; ; {
		for _, match := range s.scanLayer(layer, path) {
			if len(layers) > 0 && !layers[len(layers)-1].touchesEdit(match.matchSpan) {
				continue
			}
			for _, d := range slices.Backward(layers) {
				match.valueSpan = d.mapToSource(match.valueSpan)
			}
			matches = append(matches, match)
		}
		if len(layers) == maxDecodeDepth {
			break
		}
		d := decodeLayer(layer)
		if d.edits == nil {
			break
		}
		layer = d.text
		layers = append(layers, d)
	}
	slices.SortStableFunc(matches, func(a, b *ruleMatch) int { return cmp.Compare(a.valueSpan.start, b.valueSpan.start) })
	line := 0
	counted := 0
	for _, match := range matches {
		line += strings.Count(text[counted:match.valueSpan.start], "\n")
		counted = match.valueSpan.start
		match.raw = text[match.valueSpan.start:match.valueSpan.end]
		match.firstLine = line
		match.lastLine = line + strings.Count(match.raw, "\n")
	}
	return matches
}

// scanLayer returns the matches in text, without decoding it.
func (s *ruleSet) scanLayer(text, path string) []*ruleMatch {
	var matches []*ruleMatch
	getGeneratedValues := sync.OnceValue(func() []span { return findGeneratedValues(text) })
	candidates := s.selectCandidates(text)
	for i := 0; i < len(candidates); i++ {
		entry := candidates[i]
		windows := []span{{0, len(text)}}
		if entry.getWindowKeywords != nil {
			if len(getGeneratedValues()) == 0 {
				continue
			}
			windows = findWindows(text, entry.getWindowKeywords(), getGeneratedValues())
		}
		for _, window := range windows {
			if found := entry.getRule().findMatches(text, window, path); len(found) > 0 {
				matches = append(matches, found...)
				candidates = s.appendComponents(candidates, entry.getRule())
			}
		}
	}
	return matches
}

// getNULVariants returns text, or two variants if it contains NUL bytes: one that
// treats them as string terminators (binaries), and one that treats them as padding
// (UTF-16). Line numbers are preserved.
func getNULVariants(text string) []string {
	if !strings.Contains(text, "\x00") {
		return []string{text}
	}
	return []string{strings.ReplaceAll(text, "\x00", " "), strings.ReplaceAll(text, "\x00", "")}
}

// findMatches returns the rule's matches in the range window of text.
func (r *rule) findMatches(text string, window span, path string) []*ruleMatch {
	if path != "" && r.Path.isSet() && !r.Path.matchString(path) {
		return nil
	}
	var matches []*ruleMatch
	for from := window.start; from < window.end; {
		offsets := r.Regex.findNext(text[:window.end], from)
		if offsets == nil {
			break
		}
		match := r.newMatch(text, offsets)
		keep := r.classifyMatch(match, text, path)
		if slices.Contains(wholeMatchRules, r.ID) {
			match.value = match.matchText
			match.valueSpan = match.matchSpan
		}
		if keep {
			matches = append(matches, match)
		}
		// The delimiter after the value may start the next match.
		from = max(match.valueSpan.end, offsets[0]+1)
		if offsets[1]-from > 1 {
			from = offsets[1]
		}
		// A rejected match or an unpaired PEM header may overlap the next secret, so the
		// search resumes inside it.
		if inner := strings.LastIndex(match.value, pemBegin); inner > 0 {
			from = match.valueSpan.start + inner
		} else if (!keep || match.maskOnly) && match.valueSpan.start > offsets[0] {
			from = match.valueSpan.start
		}
	}
	return matches
}

// classifyMatch reports whether to keep match, and sets maskOnly if it is not to be reported.
func (r *rule) classifyMatch(match *ruleMatch, text, path string) bool {
	if match.value == "" || (r.Entropy > 0 && computeEntropy(match.value) <= r.Entropy) || (r.acceptsMatch != nil && !r.acceptsMatch(match)) {
		return false
	}
	// Most matches of the generic rule are identifiers, which need not wait for its filter to compile.
	if r.ID == genericKeyID && r.Entropy == 0 && estimateTokenRatio(match.value) >= wordTokenRatio && !shouldMask(match) {
		return false
	}
	match.isBrowserKey = isFirebaseWebKey(match, text)
	match.maskOnly = (path == "" && r.Path.isSet()) || isPublicData(match, text, path) || isFiltered(match, text, path)
	return !match.maskOnly || shouldMask(match)
}

// newMatch builds a ruleMatch from the offsets of a regexp match and its groups.
func (r *rule) newMatch(text string, offsets []int) *ruleMatch {
	match := span{offsets[0], offsets[1]}
	for match.start < match.end && text[match.start] == '\n' {
		match.start++
	}
	for match.start < match.end && text[match.end-1] == '\n' {
		match.end--
	}
	value := match
	for group := max(1, r.SecretGroup); 2*group < len(offsets); group++ {
		if start, end := offsets[2*group], offsets[2*group+1]; start < end {
			value = span{start, end}
			break
		}
	}
	before := text[max(0, match.start-maxLineContext):match.start]
	after := text[match.end:min(len(text), match.end+maxLineContext)]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	after, _, _ = strings.Cut(after, "\n")
	return &ruleMatch{
		rule: r, valueSpan: value, matchSpan: match, column: len(before), valueColumn: max(0, min(value.start, match.end)-match.start+len(before)),
		value:     text[value.start:value.end],
		matchText: text[match.start:match.end],
		line:      text[match.start-len(before) : match.end+len(after)],
	}
}
