package secrets

import (
	"slices"
	"strings"
	"testing"

	"github.com/betterleaks/betterleaks/v2/config"
)

func TestRuleIndexEqualsDefaultConfig(t *testing.T) {
	defaults, err := config.Default()
	if err != nil {
		t.Fatal(err)
	}
	rules := slices.DeleteFunc(defaults.Rules, func(r config.Rule) bool { return slices.Contains(supersededRules, r.ID) })
	entries := indexBetterleaksRules()
	if len(entries) != len(rules) {
		t.Fatalf("got %d entries, expected %d", len(entries), len(rules))
	}
	for _, r := range rules {
		isSame := func(entry *ruleEntry) bool {
			lacksKeyword := func(keyword string) bool { return !slices.Contains(entry.keywords, keyword) }
			return entry.id == normalizeRuleID(r.ID) && entry.isComponent == r.SkipReport && entry.isPathOnly == (r.Regex == "") &&
				!slices.ContainsFunc(r.Keywords, lacksKeyword)
		}
		if !slices.ContainsFunc(entries, isSame) {
			t.Errorf("no entry equals rule %s", r.ID)
		}
	}
}

func TestBuiltInRulesCompile(t *testing.T) {
	filters := []*filter{loadGlobalFilters().path, loadGlobalFilters().match}
	for _, entry := range loadDefaultRules().entries {
		r := entry.getRule()
		if err := r.Regex.validate(); err != nil {
			t.Errorf("%s: %v", r.ID, err)
		}
		if r.filter != nil {
			filters = append(filters, r.filter)
		}
	}
	for _, f := range filters {
		if _, err := f.getProgram(); err != nil {
			t.Error(err)
		}
	}
}

// FuzzPrefilter checks that the prefilter never drops a match, for any expression.
func FuzzPrefilter(f *testing.F) {
	f.Add(`(?i)[\w.-]{0,5}?(?:key|token)\s*=(\w{3,})(?:\s|$)`, "my.KEY =abc\ntoken=defg")
	f.Add(`\b(ey\w+\.ey\w*)|^a[bc]{2}d`, "abcd eyé.ey eya.eyb")
	f.Add(`(?:key=|<\w*key>)(\w+)`, "<mykey>a key=b")
	f.Fuzz(func(t *testing.T, source, text string) {
		p := newPattern(source)
		// Case is folded in ASCII only, and the Kelvin sign and the long s fold into it.
		if p.validate() != nil || !allHaveClass(source, printable) || strings.ContainsAny(text, "\u212a\u017f") || strings.Contains(source, `\x`) {
			t.Skip()
		}
		if got, expected := p.findNext(text, 0), p.getRegexp().FindStringSubmatchIndex(text); !slices.Equal(got, expected) {
			t.Errorf("got %v, expected %v", got, expected)
		}
	})
}
