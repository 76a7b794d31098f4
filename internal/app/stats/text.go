package stats

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/org/loopward/audit/ledger"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

// Text formats the statistics for a terminal.
func (t *Summary) Text() string {
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	writeRow := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = collapseToLine(cell)
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	writeRow(fmt.Sprintf("%s, from %s", t.formatPullCount(), t.Source))
	for _, outcome := range judge.Outcomes {
		writeRow("", string(outcome), fmt.Sprint(t.Outcomes[outcome]))
	}
	writeRow(fmt.Sprintf("%s, %s, %d tokens, cost %s", text.FormatCount(t.Rounds, "round"), text.FormatCount(t.Spent.Calls, "model call"), t.Spent.Tokens(), t.Spent.Cost()))

	if len(t.Pulls) > 0 {
		writeRow()
		writeRow("NAME", "OUTCOME", "ROUNDS", "CALLS", "TOKENS", "COST", "AUTHOR", "LINK")
	}
	for _, p := range t.Pulls {
		writeRow(text.Truncate(p.Name+" "+p.Title, 60), p.formatOutcome(), fmt.Sprint(p.Rounds), fmt.Sprint(p.Spent.Calls), fmt.Sprint(p.Spent.Tokens()), p.Spent.Cost(), p.Author, p.URL)
	}
	writeRow()
	writeRow("Waiting:" + formatEmptySuffix(len(t.ListWaiting())))
	for _, p := range t.ListWaiting() {
		for _, step := range p.ListNextSteps() {
			writeRow("", p.Name, step)
		}
	}
	writeRow("Rules that fired:" + formatEmptySuffix(len(t.FiredRules)))
	for _, total := range t.FiredRules {
		writeRow("", total.Rule, total.formatCounts())
	}
	writeRow("Dismissals by rule:" + formatEmptySuffix(len(t.DismissalsByRule)))
	for _, d := range t.DismissalsByRule {
		writeRow("", fmt.Sprint(d.Count), d.Rule)
	}
	writeRow("Overrides:" + formatEmptySuffix(len(t.ListOverridden())))
	for _, p := range t.ListOverridden() {
		for _, o := range p.Overrides {
			writeRow("", p.Name, describeOverride(o))
		}
	}
	for _, note := range t.Notes {
		writeRow(note)
	}
	_ = table.Flush() // writes to a strings.Builder cannot fail
	return b.String()
}

func collapseToLine(s string) string { return text.SanitizeLine(strings.Join(strings.Fields(s), " ")) }

func formatEmptySuffix(n int) string {
	if n == 0 {
		return " none"
	}
	return ""
}

func (t *Summary) formatPullCount() string {
	if len(t.Pulls) == 1 {
		return "1 pull request or branch"
	}
	return fmt.Sprintf("%d pull requests or branches", len(t.Pulls))
}

func (p Pull) formatOutcome() string {
	if p.Stopped {
		return string(p.Outcome) + ", stopped"
	}
	return string(p.Outcome)
}

func describeOverride(o ledger.Override) string {
	by := o.Login
	if o.IsSelfApproval {
		by += " (the author)"
	}
	return fmt.Sprintf("%s passed a change that was %s: %s", by, o.Verdict, o.Reason)
}

func (r RuleTotal) formatCounts() string {
	var counts []string
	if r.Stopped > 0 {
		counts = append(counts, formatNumber(r.Stopped)+" stopped")
	}
	if r.Noted > 0 {
		counts = append(counts, formatNumber(r.Noted)+" noted")
	}
	return strings.Join(counts, ", ")
}
