package secrets

import (
	"slices"
	"strings"
	"sync"
)

// The ids of the rules that match by context alone.
const (
	genericKeyID       = "generic-api-key"
	connectionURLID    = "generic-credential-uri"
	connectionStringID = "generic-connection-string"
	bearerTokenID      = "generic-bearer-token"
	passwordID         = "generic-password"
)

// rule describes one kind of secret. Its exported fields are those of a rule in
// .gitleaks.toml.
type rule struct {
	ID          string
	Regex, Path pattern
	SecretGroup int
	Entropy     float64
	// Keywords limit the rule to texts that contain one of them.
	Keywords []string
	// Required lists rules that must match nearby. SkipReport marks a rule that exists
	// only to be required by another.
	Required   []requiredRule
	SkipReport bool
	allowlists

	// filter discards false positives. It may be nil.
	filter *filter
	// acceptsMatch, if set, decides whether a match of Regex is a secret.
	acceptsMatch func(*ruleMatch) bool
	// isContextual is true if the rule recognises the name that a value is assigned to,
	// and not the value's format.
	isContextual bool
	// hasLowConfidence is true if sample values often match the rule.
	hasLowConfidence bool
}

type requiredRule struct {
	ID          string
	WithinLines *int
}

// isGeneric reports whether the rule is independent of any issuer.
func (r *rule) isGeneric() bool { return strings.Contains(r.ID, "generic") }

func (r *rule) isLowConfidence() bool { return r.isGeneric() || r.hasLowConfidence }

// isNamedIn reports whether ids, from .gitleaks.toml, select the rule. gitleaks has one
// generic rule, whose id selects all of them.
func (r *rule) isNamedIn(ids []string) bool {
	return slices.Contains(ids, r.ID) || (r.acceptsMatch != nil && slices.Contains(ids, genericKeyID))
}

// getSpecificity orders the rules that match the same value. The highest is reported.
func (r *rule) getSpecificity() int {
	switch {
	case r.ID == genericKeyID:
		return 0
	case r.ID == passwordID:
		return 1
	case r.isGeneric():
		return 2
	}
	return 3
}

// ruleEntry is the index entry of a rule, which is parsed only if a text needs it.
type ruleEntry struct {
	id       string
	keywords []string
	// isPathOnly is true for a rule without a regex, and isComponent for a built-in rule
	// that runs only after a rule that requires it has matched.
	isPathOnly, isComponent bool
	// getWindowKeywords is set for a rule that is too slow for an entire text. It runs
	// only where a random value follows one of its keywords.
	getWindowKeywords func() *keywordMatcher
	getRule           func() *rule
}

func newRuleEntry(r *rule) *ruleEntry {
	return &ruleEntry{id: r.ID, keywords: r.Keywords, isPathOnly: !r.Regex.isSet(), getRule: func() *rule { return r }}
}

// ruleSet is a list of rules with an index of their keywords.
type ruleSet struct {
	entries  []*ruleEntry
	keywords *keywordMatcher
	// keywordEntries maps each keyword's index to the index of its entry.
	keywordEntries []int
	// unconditional lists the indexes of the entries without usable keywords, which always run.
	unconditional []int
	pathOnly      []*ruleEntry
}

var loadDefaultRules = sync.OnceValue(func() *ruleSet {
	return newRuleSet(append(indexBetterleaksRules(), listCredentialRules()...))
})

func newRuleSet(entries []*ruleEntry) *ruleSet {
	set := &ruleSet{entries: entries}
	var keywords []string
	for i, entry := range entries {
		switch {
		case entry.isComponent:
		case entry.isPathOnly:
			set.pathOnly = append(set.pathOnly, entry)
		case len(entry.keywords) == 0 || slices.ContainsFunc(entry.keywords, func(k string) bool { return len(k) < minKeywordLength }):
			set.unconditional = append(set.unconditional, i)
		default:
			for _, keyword := range entry.keywords {
				keywords = append(keywords, keyword)
				set.keywordEntries = append(set.keywordEntries, i)
			}
		}
	}
	set.keywords = newKeywordMatcher(keywords)
	return set
}

// selectCandidates returns the entries with a regex whose keyword is in text, in order.
func (s *ruleSet) selectCandidates(text string) []*ruleEntry {
	indexes := slices.Clone(s.unconditional)
	for _, keyword := range s.keywords.findAll(text) {
		index := s.keywordEntries[keyword]
		if position, found := slices.BinarySearch(indexes, index); !found {
			indexes = slices.Insert(indexes, position, index)
		}
	}
	candidates := make([]*ruleEntry, len(indexes))
	for i, index := range indexes {
		candidates[i] = s.entries[index]
	}
	return candidates
}

// appendComponents appends the component rules that r requires and that candidates lacks.
func (s *ruleSet) appendComponents(candidates []*ruleEntry, r *rule) []*ruleEntry {
	for _, required := range r.Required {
		for _, entry := range s.entries {
			if entry.isComponent && entry.id == required.ID && !slices.Contains(candidates, entry) {
				candidates = append(candidates, entry)
			}
		}
	}
	return candidates
}
