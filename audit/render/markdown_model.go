package render

import (
	"cmp"
	"fmt"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/reviewer/modelrecord"
)

// addModel adds the section on this run's model usage.
func addModel(r *audit.Record, p *markdownBuilder) {
	if r.Model == nil {
		return
	}
	lines := append([]string{formatSpend(r), formatCeilings(r)}, listModelActivity(r.Model)...)
	p.addSection(newSection("Model", lines, formatBullet))
}

// formatCeilings omits the dollar ceiling if a price is unknown, because it does not hold then.
func formatCeilings(r *audit.Record) string {
	c := r.Model.Ceilings
	if usage := r.Ledger.TotalUsage; usage.Unpriced == 0 && usage.CostUSD > 0 {
		return fmt.Sprintf("Ceilings: %s.", c)
	}
	return fmt.Sprintf("Ceilings: %d calls, %d tokens and %g minutes a pull request, %g minutes a run. A dollar ceiling holds only for calls with a known price.",
		c.Calls, c.Tokens, c.TotalMinutes(), c.Minutes)
}

// listModelActivity returns the totals, then one line per attempt, strategy
// change, verifier result, finding decision and tool call.
func listModelActivity(log *modelrecord.Log) []string {
	g := log.Grounding
	lines := []string{
		fmt.Sprintf("Runs of changed lines: %d, of which %d had a stored answer.", log.ChunkCount, log.Reused),
		fmt.Sprintf("Quotations: %d verified (%d moved), %d failed, %d unchecked; ratio %.2f.", g.Verified, g.Moved, g.Failed, g.Unchecked, g.Ratio),
		fmt.Sprintf("Findings: %d new, %d fixed, %d open.", len(log.Round.New), len(log.Round.Fixed), len(log.Round.Open)),
	}
	if n := len(log.Steps); n > 0 {
		lines = append(lines, fmt.Sprintf("Investigation: %d of %d steps verified (%d%%).", log.StepsVerified(), n, 100*log.StepsVerified()/n))
	}
	for _, a := range log.Attempts {
		result := "valid"
		if a.Failure != "" {
			result = fmt.Sprintf("failed (%s): %s", a.Failure, a.Error)
		}
		lines = append(lines, fmt.Sprintf("Attempt at %s, strategy %s, %s, %d tokens: %s", a.Task, a.Strategy, a.Model, a.Usage.Tokens(), result))
	}
	for _, j := range log.Jumps {
		lines = append(lines, fmt.Sprintf("Jump in %s from %s to %s, after a %s failure.", j.Task, j.From, j.To, j.Failure))
	}
	for _, v := range log.Verdicts {
		lines = append(lines, fmt.Sprintf("Verifier on %s: %s. %s", v.ID, v.Ruling, v.Reason))
	}
	for _, d := range log.Decisions {
		disposition := "Dropped"
		if d.Kept {
			disposition = "Kept"
		}
		lines = append(lines, fmt.Sprintf("%s %s finding at %s:%d (%s): %s", disposition, d.Severity, d.Path, d.Line, d.Reason, d.Message))
	}
	for _, s := range log.Steps {
		lines = append(lines, fmt.Sprintf("Step in %s, %s: %s", s.Task, s.Call, cmp.Or(s.Problem, "verified")))
	}
	return lines
}

// addIntent adds the section with the status of each criterion in the description.
func addIntent(r *audit.Record, p *markdownBuilder) {
	if r.Model == nil || r.Model.Intent == nil {
		return
	}
	p.addSection(newSection("Does it do what the description asks?", r.Model.Intent.Criteria, func(c modelrecord.Criterion) string {
		entry := "- **" + escapeText(string(c.Status)) + "** · " + escapeText(c.Text)
		if c.Quote != "" {
			entry += "<br>" + formatCode(fmt.Sprintf("%s:%d", c.Path, c.Line)) + " " + formatCode(c.Quote)
		}
		return entry + "\n"
	}).withPreamble(escapeText("Goal: "+r.Model.Intent.Goal) + "\n\n").withCollapse())
}
