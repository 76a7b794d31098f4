package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/convergence"
	"github.com/org/loopward/judge/reports"
)

// addAudit adds the collapsed element with the record's details.
func addAudit(r *audit.Record, p *markdownBuilder, options Options) {
	p.WriteString("<details><summary>Audit</summary>\n\n")
	p.addParagraph(escapeText(formatIdentity(r, options.Brief)))
	p.addSection(newSection("Gates", r.Gates, options.formatGate))
	p.addSection(newSection("Commands that do not count", listRefusals(r, options.Brief), formatBullet))
	p.addSection(newSection("Reports", r.Reports, func(s reports.Summary) string {
		s.Cached = s.Cached && !options.Brief
		return formatBullet(s.String())
	}))
	addRounds(r, p)
	if !options.Brief {
		addModel(r, p)
	}
	addFiles(r, p)
	p.WriteString("</details>\n\n")
}

func (o Options) formatGate(g gate.Gate) string {
	var entry strings.Builder
	entry.WriteString("- " + formatCode(g.Name) + " is " + g.State.Describe() + "\n")
	for _, line := range listGateDecisions(g, o.Brief) {
		entry.WriteString("  " + formatBullet(line))
	}
	return entry.String()
}

func addRounds(r *audit.Record, p *markdownBuilder) {
	if !isLoopRelevant(r) {
		return
	}
	p.addSection(newSection("Rounds", r.Loop.History, func(round convergence.Round) string {
		return fmt.Sprintf("| %d | %s | %.2f | %d | %d | %d |\n", round.Number, escapeText(abbreviateID(round.Head)), round.Score, round.New, round.Fixed, round.Open)
	}).withPreamble(escapeText(formatLoop(r)) + "\n\n| Round | Commit | Score | New | Fixed | Open |\n|--:|---|--:|--:|--:|--:|\n"))
}

func addFiles(r *audit.Record, p *markdownBuilder) {
	files := slices.Clone(r.Files)
	order := []judge.FileStatus{judge.Unreviewed, judge.Excluded, judge.Reviewed}
	slices.SortStableFunc(files, func(a, b judge.File) int { return slices.Index(order, a.Status) - slices.Index(order, b.Status) })
	p.addSection(newSection("Files", files, func(f judge.File) string {
		status := strings.TrimSuffix(string(f.Status)+": "+f.Reason, ": ")
		return fmt.Sprintf("| %s | +%d −%d | %s |\n", escapeText(f.Path), f.Added, f.Removed, escapeText(status))
	}).withPreamble("| File | Lines | Status |\n|---|--:|---|\n"))
}

// formatIdentity names the change, the policy and the model.
func formatIdentity(r *audit.Record, isBrief bool) string {
	parts := []string{"Change " + abbreviateID(r.Subject.Change)}
	if r.Subject.Head != "" {
		parts = append(parts, "commits "+abbreviateID(r.Subject.Base)+".."+abbreviateID(r.Subject.Head))
	}
	if r.Subject.Uncommitted {
		parts = append(parts, "with uncommitted work")
	}
	parts = append(parts, strings.TrimSpace("policy "+cmp.Or(r.Policy.Source, "default")+" "+abbreviateID(r.Policy.Hash)))
	if r.Model != nil {
		parts = append(parts, "model "+r.Model.Model, strings.TrimSuffix("prompts "+abbreviateID(r.Model.PromptHash), "prompts "))
	}
	if !isBrief {
		parts = append(parts, "loopward "+r.Run.Version, "run "+r.Run.ID)
	}
	if !isBrief && !isDecidedByScore(r) {
		parts = append(parts, "score "+formatScore(r))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

func abbreviateID(id string) string { return id[:min(len(id), 12)] }
