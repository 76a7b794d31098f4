package backtest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/policy"
	"github.com/org/loopward/reviewer/modelrecord"
)

// lineWriter escapes the control characters in each line.
type lineWriter struct{ strings.Builder }

func (w *lineWriter) writeLine(format string, args ...any) {
	w.WriteString(text.SanitizeLine(fmt.Sprintf(format, args...)) + "\n")
}

// writeList writes the first maxShown of lines, and the number of the rest.
func (w *lineWriter) writeList(indent string, lines []string, maxShown int) {
	for _, line := range lines[:min(len(lines), maxShown)] {
		w.writeLine("%s%s", indent, text.Truncate(strings.Join(strings.Fields(line), " "), 200))
	}
	if len(lines) > maxShown {
		w.writeLine("%sand %d more", indent, len(lines)-maxShown)
	}
}

// Text formats the changes that did not pass, the totals and the suggestions.
func (r *Result) Text() string {
	var w lineWriter
	r.writeStoppedChanges(&w)
	r.writeTotals(&w)
	for _, line := range append(r.formatCostLines(), r.Notes...) {
		w.writeLine("%s", line)
	}
	if r.Outcomes[judge.Pass] < len(r.Changes) {
		w.writeLine("To see one in full: loopward review --base COMMIT^ --head COMMIT")
	}
	r.writeSuggestions(&w)
	return w.String()
}

func (r *Result) writeStoppedChanges(w *lineWriter) {
	for _, c := range r.Changes {
		if c.Outcome == judge.Pass {
			continue
		}
		w.writeLine("%.12s  %-11s  %s", c.Commit, c.Outcome, text.Truncate(c.Subject, 80))
		var lines []string
		for _, f := range c.Findings {
			lines = append(lines, f.Rule+" "+f.Place()+": "+f.Message)
		}
		if len(lines) == 0 || c.Outcome == judge.Incomplete {
			lines = c.Reasons
		}
		w.writeList("    ", lines, 2)
	}
	if w.Len() > 0 {
		w.writeLine("")
	}
}

func (r *Result) writeTotals(w *lineWriter) {
	reviewers := "checks only, no model"
	if r.Spent != nil {
		reviewers = "checks and " + r.Model
	}
	branch := strings.TrimPrefix(strings.TrimPrefix(r.Ref, "refs/heads/"), "refs/remotes/")
	w.writeLine("%s on %s, up to %.12s (%s; %s)", text.FormatCount(len(r.Changes), "change"), branch, r.Tip, reviewers, cmp.Or(r.Policy, "the default policy"))
	for _, outcome := range judge.Outcomes {
		w.writeLine("  %-11s %5d  %5.1f%%", outcome, r.Outcomes[outcome], 100*float64(r.Outcomes[outcome])/float64(max(1, len(r.Changes))))
	}
	changeCounts := map[string]int{}
	for _, c := range r.Changes {
		if c.Outcome == judge.Pass {
			continue
		}
		for _, rule := range c.listRules() {
			changeCounts[rule]++
		}
	}
	if len(changeCounts) > 0 {
		w.writeLine("Changes stopped, by rule")
	}
	for _, rule := range slices.SortedFunc(maps.Keys(changeCounts), func(a, b string) int { return cmp.Or(changeCounts[b]-changeCounts[a], cmp.Compare(a, b)) }) {
		w.writeLine("  %5d  %s", changeCounts[rule], rule)
	}
}

// writeSuggestions writes valid YAML, with what each entry lets through in comments.
func (r *Result) writeSuggestions(w *lineWriter) {
	if len(r.Suggestions) == 0 {
		return
	}
	isPassed := map[string]bool{}
	for _, suggestion := range r.Suggestions {
		for _, commit := range suggestion.Commits {
			isPassed[commit] = true
		}
	}
	stopCount := len(r.Changes) - r.Outcomes[judge.Pass]
	w.writeLine("")
	w.writeLine("These lines, at the end of the rules in %s, would remove %d of %s:", cmp.Or(r.Policy, policy.Path), len(isPassed), text.FormatCount(stopCount, "stop"))
	w.writeLine("rules:")
	for _, suggestion := range r.Suggestions {
		w.writeLine("  %s", suggestion.Line)
		w.writeLine("    # Would let through %s:", text.FormatCount(len(suggestion.Commits), "change"))
		var examples []string
		for _, c := range r.Changes {
			if slices.Contains(suggestion.Commits, c.Commit) {
				f := c.Findings[slices.IndexFunc(c.Findings, func(f judge.Finding) bool { return f.Rule == suggestion.Rule })]
				examples = append(examples, fmt.Sprintf("%.12s %s: %s", c.Commit, f.Place(), f.Message))
			}
		}
		w.writeList("    #   ", examples, 3)
	}
}

func (r *Result) formatCostLines() []string {
	formatUsage := func(u modelrecord.Usage) string {
		return fmt.Sprintf("%s, %d tokens in, %d out, cost %s", text.FormatCount(u.Calls, "call"), u.InputTokens, u.OutputTokens, u.Cost())
	}
	lines := []string{fmt.Sprintf("Estimate for %s: %s.", cmp.Or(r.Model, "a model"), formatUsage(r.Estimate))}
	if r.Estimate.Unpriced > 0 {
		lines = append(lines, fmt.Sprintf("At $1 a million tokens, that would be $%.2f. For your own prices, give the policy a model and its prices.", float64(r.Estimate.Tokens())/1e6))
	}
	if r.Spent != nil {
		return append(lines, "Spent: "+formatUsage(*r.Spent)+".")
	}
	return append(lines, "Nothing was spent. With --spend, the model reviews these changes too.")
}
