package backtest

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/reviewer/modelrecord"
)

// Result contains the verdicts of a backtest and their totals.
type Result struct {
	Ref string `json:"ref"`
	Tip string `json:"tip"`
	// Policy is the path of the policy file, or empty for the default policy.
	Policy   string                `json:"policy,omitempty"`
	Model    string                `json:"model,omitempty"`
	Outcomes map[judge.Outcome]int `json:"outcomes"`
	// Estimate is the estimated model usage for a first review of every change. Spent is the
	// actual usage, or nil if no model was used.
	Estimate modelrecord.Usage  `json:"estimate"`
	Spent    *modelrecord.Usage `json:"spent,omitempty"`
	Notes    []string           `json:"notes,omitempty"`
	// Unfinished is the number of changes that an interruption left out of Changes and the totals.
	Unfinished int `json:"unfinished,omitempty"`
	// Suggestions are the policy entries that would together remove the most stops.
	Suggestions []Suggestion `json:"suggestions,omitempty"`
	// Changes are newest first.
	Changes []Change `json:"changes"`
}

// Change is the verdict on one merged change.
type Change struct {
	Commit  string        `json:"commit"`
	Subject string        `json:"subject"`
	Outcome judge.Outcome `json:"outcome"`
	Reasons []string      `json:"reasons,omitempty"`
	Gates   []string      `json:"gates,omitempty"`
	// Findings contains the findings that block or trigger a gate.
	Findings []judge.Finding   `json:"findings,omitempty"`
	Estimate modelrecord.Usage `json:"estimate"`

	parent   string
	spent    modelrecord.Usage
	duration time.Duration
	// record is kept only if the change did not pass.
	record *audit.Record
}

func (c *Change) setVerdict(record *audit.Record) {
	c.Outcome = record.Outcome
	if record.Outcome != judge.Pass {
		c.record = record
	}
	for _, reason := range record.Reasons {
		c.Reasons = append(c.Reasons, reason.Text)
	}
	for _, g := range record.Gates {
		c.Gates = append(c.Gates, g.Name)
	}
	for _, f := range record.Findings {
		if f.Gate != "" || record.Blocks(f) {
			c.Findings = append(c.Findings, f)
		}
	}
}

// computeTotals removes the changes without a verdict, after it has counted their spend.
func (r *Result) computeTotals() {
	for _, c := range r.Changes {
		if r.Spent != nil {
			*r.Spent = r.Spent.Plus(c.spent)
		}
		if c.Outcome == "" {
			r.Unfinished++
			continue
		}
		r.Outcomes[c.Outcome]++
		r.Estimate = r.Estimate.Plus(c.Estimate)
	}
	r.Changes = slices.DeleteFunc(r.Changes, func(c Change) bool { return c.Outcome == "" })
}

// listRules returns the rules of c.Findings, sorted and without duplicates.
func (c Change) listRules() []string {
	var rules []string
	for _, f := range c.Findings {
		rules = append(rules, f.Rule)
	}
	return slices.Compact(slices.Sorted(slices.Values(rules)))
}

// maxNamedSlowChanges limits the notes about slow changes.
const maxNamedSlowChanges = 3

// noteSlowChanges names the slowest of the changes that took at least threshold.
func (r *Result) noteSlowChanges(threshold time.Duration) {
	slowest := slices.SortedStableFunc(slices.Values(r.Changes), func(a, b Change) int { return cmp.Compare(b.duration, a.duration) })
	for _, c := range slowest[:min(len(slowest), maxNamedSlowChanges)] {
		if c.duration >= threshold {
			r.Notes = append(r.Notes, fmt.Sprintf("Slow: %s ran for %s.", c.formatDescription(), c.duration.Round(time.Second)))
		}
	}
}

func (c Change) formatDescription() string {
	return fmt.Sprintf("%.12s (%s)", c.Commit, text.Truncate(c.Subject, 60))
}
