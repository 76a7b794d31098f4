package backtest

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/org/loopward/judge"
	"github.com/org/loopward/pipeline"
	"github.com/org/loopward/policy"
)

const (
	maxSuggestions       = 4
	maxPathsInSuggestion = 3
	// targetShare is the share of the stops after which no further line is suggested.
	targetShare = 0.75
)

// neverSuggested lists the rules whose stops are rare and whose misses are costly.
var neverSuggested = []string{"secret", "conflict", "model", "unicode/bidi", "policy/loopward", "policy/invalid"}

// Suggestion is one entry for the policy's rules that turns a rule's findings into notes.
type Suggestion struct {
	Rule  string   `json:"rule"`
	Paths []string `json:"paths,omitempty"`
	// Line is the entry in YAML.
	Line string `json:"line"`
	// Commits lists the changes with a finding of Rule that pass under all the suggestions.
	Commits []string `json:"commits"`
}

// suggester searches for the entries that pass the most stopped changes.
type suggester struct {
	policy  policy.Policy
	stopped []Change
}

// suggestRules selects greedily. A candidate is all the rules that stopped one change, since
// lowering only some of them passes nothing. Each candidate is verified by a new verdict.
func suggestRules(p policy.Policy, changes []Change) []Suggestion {
	s := suggester{policy: p, stopped: slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.record == nil })}
	var selected []string
	var passed []Change
	for float64(len(passed)) < targetShare*float64(len(s.stopped)) {
		var bestRules []string
		var bestPassed []Change
		bestGain := 0.0
		isTried := map[string]bool{}
		for _, c := range s.stopped {
			rules := slices.Compact(slices.Sorted(slices.Values(slices.Concat(selected, c.listRules()))))
			key := strings.Join(rules, " ")
			if len(rules) == len(selected) || len(rules) > maxSuggestions || isTried[key] || slices.ContainsFunc(rules, isNeverSuggested) {
				continue
			}
			isTried[key] = true
			nowPassed := s.listPassingChanges(rules)
			if gain := float64(len(nowPassed)-len(passed)) / float64(len(rules)-len(selected)); gain > bestGain {
				bestGain = gain
				bestRules = rules
				bestPassed = nowPassed
			}
		}
		if bestRules == nil {
			break
		}
		selected = bestRules
		passed = bestPassed
	}
	var suggestions []Suggestion
	for _, rule := range selected {
		suggestions = append(suggestions, newSuggestion(rule, passed))
	}
	slices.SortStableFunc(suggestions, func(a, b Suggestion) int { return len(b.Commits) - len(a.Commits) })
	return suggestions
}

func isNeverSuggested(rule string) bool {
	return slices.ContainsFunc(neverSuggested, judge.Finding{Rule: rule}.MatchesRule)
}

// listPassingChanges returns the stopped changes that pass if rules are notes everywhere.
func (s suggester) listPassingChanges(rules []string) []Change {
	p := s.policy
	p.Rules = slices.Clone(p.Rules)
	for _, rule := range rules {
		p.Rules = append(p.Rules, policy.RuleEntry{Match: policy.Rules(rule), Action: judge.ActionNote})
	}
	return slices.DeleteFunc(slices.Clone(s.stopped), func(c Change) bool { return pipeline.Rejudge(c.record, p).Outcome != judge.Pass })
}

// newSuggestion limits the entry for rule to the paths of its findings in passed.
func newSuggestion(rule string, passed []Change) Suggestion {
	suggestion := Suggestion{Rule: rule}
	var paths []string
	for _, c := range passed {
		if slices.Contains(c.listRules(), rule) {
			suggestion.Commits = append(suggestion.Commits, c.Commit)
			paths = append(paths, c.listPaths(rule)...)
		}
	}
	suggestion.Paths = buildGlobs(paths)
	var quotedPaths []string
	for _, glob := range suggestion.Paths {
		quotedPaths = append(quotedPaths, strconv.QuoteToASCII(glob))
	}
	match := rule
	if strings.Trim(rule, "abcdefghijklmnopqrstuvwxyz0123456789/-_.") != "" {
		match = strconv.QuoteToASCII(rule)
	}
	suggestion.Line = fmt.Sprintf("- {match: %s, action: note}", match)
	if len(quotedPaths) > 0 {
		suggestion.Line = fmt.Sprintf("- {match: %s, paths: [%s], action: note}", match, strings.Join(quotedPaths, ", "))
	}
	return suggestion
}

// listPaths returns the paths of the findings of rule, and the old paths of those that were renamed.
func (c Change) listPaths(rule string) []string {
	var paths []string
	for _, f := range c.Findings {
		if f.Rule == rule {
			paths = append(paths, f.Path)
		}
	}
	for _, file := range c.record.Files {
		if file.OldPath != "" && slices.Contains(paths, file.Path) {
			paths = append(paths, file.OldPath)
		}
	}
	return paths
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`, "!", `\!`)

// buildGlobs returns the narrowest few globs that cover paths, or nil if only the whole repository does.
func buildGlobs(paths []string) []string {
	maxDepth := 0
	for _, name := range paths {
		if name == "" {
			return nil
		}
		maxDepth = max(maxDepth, strings.Count(name, "/")+1)
	}
	for depth := maxDepth; depth > 0; depth-- {
		var globs []string
		for _, name := range paths {
			globs = append(globs, buildGlob(name, depth))
		}
		globs = slices.Compact(slices.Sorted(slices.Values(globs)))
		if len(globs) <= maxPathsInSuggestion {
			return globs
		}
	}
	return nil
}

// buildGlob matches name if it has at most depth parts, and otherwise its directory at that depth.
func buildGlob(name string, depth int) string {
	parts := strings.Split(globEscaper.Replace(name), "/")
	switch {
	case len(parts) > depth:
		return path.Join(parts[:depth]...) + "/**"
	case len(parts) == 1:
		return "/" + parts[0] // a name alone would match in every directory
	}
	return path.Join(parts...)
}
