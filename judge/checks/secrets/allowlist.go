package secrets

import (
	"slices"
	"strings"
)

// allowlists contains both TOML keys that gitleaks accepts.
type allowlists struct {
	Allowlist  *allowlist
	Allowlists []*allowlist
}

func (a allowlists) getAllowlists() []*allowlist {
	if a.Allowlist == nil {
		return a.Allowlists
	}
	return append(slices.Clip(a.Allowlists), a.Allowlist)
}

// allowlist describes matches that are not to be reported.
type allowlist struct {
	TargetRules        []string
	Condition          string
	Commits, StopWords []string
	Paths, Regexes     []pattern
	RegexTarget        string
}

// matchLocation is the commit and path of a match. Either may be empty.
type matchLocation struct{ commit, path string }

func (a *allowlist) requiresAllConditions() bool {
	return strings.EqualFold(a.Condition, "and") || a.Condition == "&&"
}

// allowsMatch reports whether the allow-list applies to match. line is the input for
// regexes whose target is "line".
func (a *allowlist) allowsMatch(match *ruleMatch, line string, location matchLocation) bool {
	if len(a.TargetRules) > 0 && !match.rule.isNamedIn(a.TargetRules) {
		return false
	}
	target := match.value
	switch a.RegexTarget {
	case "match":
		target = match.matchText
	case "line":
		target = line
	}
	lower := strings.ToLower(match.value)
	conditions := [...]struct {
		size        int
		isSatisfied func() bool
	}{
		{len(a.Commits), func() bool {
			return slices.ContainsFunc(a.Commits, func(c string) bool { return location.commit != "" && strings.EqualFold(c, location.commit) })
		}},
		{len(a.Paths), func() bool { return matchesAnyPattern(a.Paths, location.path) }},
		{len(a.StopWords), func() bool {
			return slices.ContainsFunc(a.StopWords, func(w string) bool { return strings.Contains(lower, strings.ToLower(w)) })
		}},
		{len(a.Regexes), func() bool { return matchesAnyPattern(a.Regexes, target) }},
	}
	satisfied := false
	for _, condition := range conditions {
		if condition.size == 0 {
			continue
		}
		satisfied = condition.isSatisfied()
		if satisfied != a.requiresAllConditions() {
			break
		}
	}
	return satisfied
}

func matchesAnyPattern(patterns []pattern, s string) bool {
	return s != "" && slices.ContainsFunc(patterns, func(p pattern) bool { return p.matchString(s) })
}
