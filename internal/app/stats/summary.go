// Package stats aggregates verdicts from audit records or from the ledgers of a repository's
// pull requests.
package stats

import (
	"cmp"
	"maps"
	"slices"

	"github.com/org/loopward/audit/ledger"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/reviewer/modelrecord"
)

// Summary contains aggregate statistics for a set of pull requests or local branches.
type Summary struct {
	// Source describes the input data.
	Source   string                `json:"source"`
	Outcomes map[judge.Outcome]int `json:"outcomes"`
	Rounds   int                   `json:"rounds"`
	Spent    modelrecord.Usage     `json:"spent"`
	// DismissalsByRule counts the dismissals of each rule, in descending order.
	DismissalsByRule []RuleCount `json:"dismissals_by_rule"`
	// FiredRules counts the pull requests on which each rule fired, most stops first.
	FiredRules []RuleTotal `json:"fired_rules"`
	// Pulls is sorted by most recent activity first.
	Pulls []Pull   `json:"pull_requests"`
	Notes []string `json:"notes,omitempty"`
}

// RuleCount is how often findings of one rule were dismissed.
type RuleCount struct {
	Rule  string `json:"rule"`
	Count int    `json:"count"`
}

// RuleTotal counts the pull requests that one rule stopped, and those on which it only made notes.
type RuleTotal struct {
	Rule    string `json:"rule"`
	Stopped int    `json:"stopped"`
	Noted   int    `json:"noted"`
}

// Pull contains the statistics of one pull request or local branch.
type Pull struct {
	Name   string `json:"name"`
	Title  string `json:"title,omitempty"`
	URL    string `json:"url,omitempty"`
	Author string `json:"author,omitempty"`
	// Closed is true if the pull request is known to be merged or closed.
	Closed bool `json:"closed,omitempty"`
	// Outcome is that of the latest verdict.
	Outcome judge.Outcome `json:"outcome"`
	Rounds  int           `json:"rounds"`
	// Stopped is true if the review loop was halted and requires a user's release.
	Stopped    bool               `json:"stopped,omitempty"`
	Spent      modelrecord.Usage  `json:"spent"`
	Dismissals []ledger.Dismissal `json:"dismissals,omitempty"`
	Overrides  []ledger.Override  `json:"overrides,omitempty"`
	// FiredRules covers all rounds, and WaitingGates the latest verdict.
	FiredRules   []ledger.FiredRule   `json:"fired_rules,omitempty"`
	WaitingGates []ledger.WaitingGate `json:"waiting_gates,omitempty"`
}

// mergeLedger merges the history in l into p, in any order, because a later ledger may have
// been pruned or lost.
func (p *Pull) mergeLedger(l ledger.Ledger) {
	for _, round := range l.Loop.Rounds {
		p.Rounds = max(p.Rounds, round.Number)
	}
	p.FiredRules = ledger.MergeFiredRules(p.FiredRules, l.FiredRules)
	if l.TotalUsage.Calls > p.Spent.Calls {
		p.Spent = l.TotalUsage
	}
	for _, d := range l.Dismissals {
		if !slices.ContainsFunc(p.Dismissals, func(existing ledger.Dismissal) bool { return existing.ID == d.ID }) {
			p.Dismissals = append(p.Dismissals, d)
		}
	}
	for _, o := range l.Overrides {
		if !slices.ContainsFunc(p.Overrides, func(existing ledger.Override) bool { return existing.Change == o.Change }) {
			p.Overrides = append(p.Overrides, o)
		}
	}
}

func aggregatePulls(source string, pulls []Pull) *Summary {
	t := &Summary{Source: source, Outcomes: map[judge.Outcome]int{}, DismissalsByRule: []RuleCount{}, Pulls: append([]Pull{}, pulls...)}
	dismissalCounts := map[string]int{}
	for _, p := range pulls {
		t.Outcomes[p.Outcome]++
		t.Rounds += p.Rounds
		t.Spent = t.Spent.Plus(p.Spent)
		for _, d := range p.Dismissals {
			dismissalCounts[d.Rule]++
		}
	}
	for _, rule := range slices.Sorted(maps.Keys(dismissalCounts)) {
		t.DismissalsByRule = append(t.DismissalsByRule, RuleCount{rule, dismissalCounts[rule]})
	}
	slices.SortStableFunc(t.DismissalsByRule, func(a, b RuleCount) int { return cmp.Compare(b.Count, a.Count) })
	t.FiredRules = countFiredRules(pulls)
	return t
}

func countFiredRules(pulls []Pull) []RuleTotal {
	totals := map[string]RuleTotal{}
	for _, p := range pulls {
		for _, fired := range p.FiredRules {
			total := totals[fired.Rule]
			total.Rule = fired.Rule
			if fired.Stopped {
				total.Stopped++
			} else {
				total.Noted++
			}
			totals[fired.Rule] = total
		}
	}
	sorted := slices.AppendSeq([]RuleTotal{}, maps.Values(totals))
	slices.SortFunc(sorted, func(a, b RuleTotal) int {
		return cmp.Or(b.Stopped-a.Stopped, b.Noted-a.Noted, cmp.Compare(a.Rule, b.Rule))
	})
	return sorted
}

// ListWaiting returns the open pull requests that have not passed, with those that need a maintainer first.
func (t *Summary) ListWaiting() []Pull {
	waiting := slices.DeleteFunc(slices.Clone(t.Pulls), func(p Pull) bool { return p.Closed || p.Outcome == judge.Pass })
	slices.SortStableFunc(waiting, func(a, b Pull) int { return min(1, len(b.WaitingGates)) - min(1, len(a.WaitingGates)) })
	return waiting
}

// ListNextSteps says who must do what for p, which has not passed.
func (p Pull) ListNextSteps() []string {
	var steps []string
	if p.Outcome == judge.Blocked && !p.Stopped {
		steps = append(steps, cmp.Or(p.Author, "The author")+" must fix the blocking findings.")
	}
	for _, g := range p.WaitingGates {
		steps = append(steps, "The "+g.Gate+" gate: "+g.Approvers)
	}
	switch {
	case len(steps) > 0:
		return steps
	case p.Outcome == judge.Incomplete:
		return []string{"A report or a review is missing. The verdict names it."}
	}
	return []string{"A gate is not released. The verdict names it."}
}

// ListOverridden returns the pull requests that have at least one override.
func (t *Summary) ListOverridden() []Pull {
	return slices.DeleteFunc(slices.Clone(t.Pulls), func(p Pull) bool { return len(p.Overrides) == 0 })
}
