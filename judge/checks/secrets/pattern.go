package secrets

import (
	"regexp"
	"regexp/syntax"
	"sync"
	"unicode/utf8"
)

// pattern is a regular expression that is parsed and compiled on first use.
// Compiling all built-in rules takes longer than most whole reviews.
type pattern struct {
	source    string
	getRegexp func() *regexp.Regexp
	// getShiftedRegexp matches one character before the expression, so that a search from
	// the middle of a text evaluates word boundaries correctly.
	getShiftedRegexp func() *regexp.Regexp
	getPrefilter     func() *prefilter
}

// newPattern does not validate source: call validate on every expression that is not built in.
func newPattern(source string) pattern {
	return pattern{
		source:           source,
		getRegexp:        sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) }),
		getShiftedRegexp: sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(formatShiftedSource(source)) }),
		getPrefilter: sync.OnceValue(func() *prefilter {
			tree, _ := syntax.Parse(source, syntax.Perl) // validated
			return newPrefilter(tree)
		}),
	}
}

func (p *pattern) UnmarshalText(source []byte) error {
	*p = newPattern(string(source))
	return nil
}

func formatShiftedSource(source string) string { return `(?s:.)(` + source + `)` }

func (p *pattern) isSet() bool { return p.source != "" }

func (p *pattern) validate() error {
	if _, err := syntax.Parse(p.source, syntax.Perl); err != nil {
		return err
	}
	_, err := syntax.Parse(formatShiftedSource(p.source), syntax.Perl)
	return err
}

func (p *pattern) matchString(s string) bool { return p.isSet() && p.getRegexp().MatchString(s) }

// findNext returns the offsets of the first match that starts at or after from,
// followed by those of its groups, or nil.
func (p *pattern) findNext(text string, from int) []int {
	if s := p.getPrefilter(); s != nil {
		from = s.findCandidateOffset(text, from)
		if from < 0 {
			return nil
		}
	}
	if from == 0 {
		return p.getRegexp().FindStringSubmatchIndex(text)
	}
	_, size := utf8.DecodeLastRuneInString(text[:from])
	from -= size
	offsets := p.getShiftedRegexp().FindStringSubmatchIndex(text[from:])
	if offsets == nil {
		return nil
	}
	for i := range offsets {
		if offsets[i] >= 0 {
			offsets[i] += from
		}
	}
	return offsets[2:]
}
