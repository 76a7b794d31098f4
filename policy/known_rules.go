package policy

import (
	"cmp"
	"slices"

	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks"
	"github.com/org/loopward/judge/checks/customrules"
	"github.com/org/loopward/judge/intent"
	"github.com/org/loopward/judge/reports"
	"github.com/org/loopward/judge/reports/claims"
	"github.com/org/loopward/reviewer"
)

// ListKnownRules returns every built-in rule once, sorted by family in the
// order of judge.Families. If two checks report one rule, the later check in
// checks.All describes it.
func ListKnownRules() []judge.Rule {
	var rules []judge.Rule
	for _, check := range slices.Backward(checks.All) {
		rules = append(rules, check.Rules...)
	}
	rules = slices.Concat(rules, checkRules, customrules.Rules, reports.Rules, claims.Rules, reviewer.Rules, intent.Rules)
	seen := map[string]bool{}
	rules = slices.DeleteFunc(rules, func(rule judge.Rule) bool {
		isDuplicate := seen[rule.ID]
		seen[rule.ID] = true
		return isDuplicate
	})
	slices.SortStableFunc(rules, func(a, b judge.Rule) int {
		return cmp.Compare(slices.Index(judge.Families, a.Family()), slices.Index(judge.Families, b.Family()))
	})
	return rules
}
