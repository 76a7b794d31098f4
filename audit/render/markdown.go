// Package render formats an audit record as Markdown, terminal text and SARIF.
package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/gate/command"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

// Options contains the options for Markdown output.
type Options struct {
	// MaxBytes is the maximum output size in bytes: at least 2,000, or 0 for no limit.
	MaxBytes int
	// RecordURL is the URL of the full record.
	RecordURL string
	// Brief omits values that differ between runs with the same verdict, such as call
	// counts and times, so that a rerun does not update the comment.
	Brief bool
}

const helpURL = "https://github.com/org/loopward/blob/main/docs/pull-requests.md"

// verdictWriter writes the verdict of one record as Markdown.
type verdictWriter struct {
	record *audit.Record
	out    *markdownBuilder
	links  pathLinker
	// isShown contains the IDs of the findings that are already written.
	isShown map[string]bool
}

// Markdown renders what happened and who must act, then the summary table, the
// notes and the audit. Truncation drops the least severe findings first.
func Markdown(r *audit.Record, options Options) string {
	w := verdictWriter{record: r, out: &markdownBuilder{maxBytes: cmp.Or(options.MaxBytes, math.MaxInt/2)}, links: newPathLinker(r), isShown: map[string]bool{}}
	fmt.Fprintf(w.out, "## %s loopward: %s\n\n", selectIcon(r), escapeText(lowerFirst(FormatTitle(r))))
	if r.Outcome == judge.Pass {
		w.writePass()
	} else {
		w.writeReasons()
	}
	if r.Description != nil && r.Description.Question != "" {
		w.out.addParagraph("**A question on the description:** " + escapeText(r.Description.Question))
	}
	if r.Model != nil {
		w.out.addSection(newSection("", r.Model.Notes, func(note string) string { return "> " + w.links.formatText(note) + "\n>\n" }))
	}
	w.out.addSection(newSection("", listSummaryRows(r), w.formatRow).withPreamble("| | |\n|---|---|\n"))
	w.writeNotes()
	addIntent(r, w.out)
	addAudit(r, w.out, options)
	w.out.WriteString(formatFooter(options))
	return w.out.String()
}

func selectIcon(r *audit.Record) string {
	if r.Pending || isOnlyDraft(r) {
		return "⏳"
	}
	icons := map[judge.Outcome]string{judge.Pass: "✅", judge.Blocked: "❌", judge.NeedsHuman: "✋"}
	return cmp.Or(icons[r.Outcome], "⚠️")
}

func (w verdictWriter) writePass() {
	r := w.record
	secrets := w.takeFindings(judge.Finding.IsSecretInHistory)
	w.writeFindings(secrets)
	switch {
	case r.Override != nil:
		w.out.addParagraph("**" + escapeText(formatOverride(r)) + "**")
		w.out.addParagraph("No action is needed. The override ends if the change is edited. It was given in spite of the following:")
		for _, reason := range r.Reasons {
			w.writeCause(reason)
		}
	case len(secrets) > 0:
		w.out.addParagraph("**Author:** revoke the secret, if that is not done yet. Nothing else blocks this change.")
	default:
		w.out.addParagraph("**Nothing blocks this change** (" + formatCoverage(r) + "). No action is needed.")
	}
}

func (w verdictWriter) writeReasons() {
	reasons := sortReasons(w.record)
	for i, reason := range reasons {
		if i > 0 && !sharesSteps(reasons[i-1], reason) {
			w.out.addParagraph("---")
		}
		w.writeCause(reason)
		if i+1 == len(reasons) || !sharesSteps(reason, reasons[i+1]) {
			if reason.Context != "" {
				w.out.addParagraph(w.links.formatText(reason.Context))
			}
			w.out.addParagraph(formatSteps(reason))
		}
	}
	// An older record has no typed causes, and a finding in a deferred file is no cause.
	if remaining := w.takeFindings(func(f judge.Finding) bool { return w.record.Blocks(f) || needsApproval(w.record, f) }); len(remaining) > 0 {
		w.out.addParagraph("### Open findings")
		w.writeFindings(remaining)
	}
}

// writeCause writes the findings behind reason, or its text if it has none.
func (w verdictWriter) writeCause(reason gate.Reason) {
	r := w.record
	findings := w.takeFindings(func(f judge.Finding) bool {
		if reason.Cause.Kind == gate.CauseFindings {
			return r.Blocks(f)
		}
		return reason.Cause.Gate != "" && r.Inputs.Settings.IsRaisedBy(reason.Cause.Gate, f)
	})
	if cause := getCauseWithoutFindings(r, reason, len(findings) > 0); cause != "" {
		w.out.addParagraph(w.formatLead(cause))
	}
	w.writeFindings(findings)
}

// takeFindings returns the matching findings that are not shown yet, and marks them as shown.
func (w verdictWriter) takeFindings(matches func(judge.Finding) bool) []judge.Finding {
	var findings []judge.Finding
	for _, f := range w.record.Findings {
		if !w.isShown[f.ID] && matches(f) {
			w.isShown[f.ID] = true
			findings = append(findings, f)
		}
	}
	return findings
}

// maxExpandedFindings keeps the steps that follow the findings on the first screen.
const maxExpandedFindings = 3

func (w verdictWriter) writeFindings(findings []judge.Finding) {
	expandedCount := min(len(findings), maxExpandedFindings)
	w.out.addSection(newSection("", findings[:expandedCount], w.formatFinding))
	rest := findings[expandedCount:]
	w.out.addSection(newSection(text.FormatCount(len(rest), "more finding"), rest, w.formatFinding).withCollapse())
}

// formatLead returns message with its first clause in bold.
func (w verdictWriter) formatLead(message string) string {
	lead, rest := splitLead(message)
	return strings.TrimSpace("**" + w.links.formatText(lead) + "** " + w.links.formatText(rest))
}

func (w verdictWriter) formatFinding(f judge.Finding) string {
	entry := w.formatLead(cmp.Or(strings.TrimSpace(f.Message), f.Rule)) + "<br>"
	if d := f.Dismissal; d != nil {
		entry += escapeText("Dismissed by "+d.By+": "+d.Reason) + "<br>"
	}
	if f.Path != "" {
		entry += w.links.formatLocation(f.Path, f.Line) + " "
	}
	entry += "<sub>" + escapeText(describeFinding(w.record, f)) + " · " + formatCode(f.Rule) + " · id " + formatCode(f.ID) + "</sub>\n\n"
	switch {
	case f.Diff != "":
		entry += text.FormatCodeBlock("diff", text.Truncate(f.Diff, maxTextBytes)) + "\n"
	case f.Quote != "":
		entry += text.FormatCodeBlock("", text.Truncate(f.Quote, maxTextBytes)) + "\n"
	}
	return entry
}

// formatSteps puts an approval that can be pasted as it is in a code block, which has a copy button.
func formatSteps(reason gate.Reason) string {
	var paragraphs []string
	steps := getSteps(reason)
	for i, step := range steps {
		paragraph := escapeSentence(step.String())
		if i > 0 && step.Actor == steps[i-1].Actor {
			paragraph = "Or, " + escapeSentence(step.Action)
		} else if step.Actor != "" {
			paragraph = "**" + escapeSentence(step.Actor) + ":** " + escapeSentence(step.Action)
		}
		switch {
		case strings.HasPrefix(step.Command, command.Prefix+" "+string(command.Approve)):
			paragraph += "\n\n" + strings.TrimSpace(text.FormatCodeBlock("", step.Command))
		case step.Command != "":
			paragraph += " " + formatCode(step.Command)
		}
		paragraphs = append(paragraphs, paragraph)
	}
	return strings.Join(paragraphs, "\n\n")
}

func (w verdictWriter) formatRow(row judge.Summary) string {
	cell := w.links.formatText(row.Text)
	if strings.Contains(row.Text, "|") {
		cell = escapeText(strings.ReplaceAll(row.Text, "`", "")) // a code span cannot escape a column separator
	}
	return "| " + escapeText(string(row.Topic)) + " | " + cell + " |\n"
}

// writeNotes writes the remaining findings and the run's notes, collapsed.
func (w verdictWriter) writeNotes() {
	r := w.record
	isSettled := func(f judge.Finding) bool { return f.Dismissal != nil || f.Gate != "" || r.Blocks(f) }
	settled := w.takeFindings(isSettled)
	var entries []string
	for _, f := range w.takeFindings(func(judge.Finding) bool { return true }) {
		entries = append(entries, w.formatFinding(f))
	}
	for _, note := range r.Notes {
		entries = append(entries, w.formatLead(note)+"\n\n")
	}
	title := text.FormatCount(len(entries), "note") + " (no action needed)"
	w.out.addSection(newSection(title, entries, func(entry string) string { return entry }).withCollapse())
	w.out.addSection(newSection(text.FormatCount(len(settled), "accepted finding"), settled, w.formatFinding).withCollapse())
}

func formatFooter(options Options) string {
	footer := "loopward is this repository's automated review. [What is this?](" + helpURL + ")"
	if link := " · [Full record](<" + options.RecordURL + ">)"; options.RecordURL != "" && len(link) < reservedBytes/3 {
		footer += link
	}
	return "<sub>" + footer + "</sub>\n"
}

// needsApproval reports whether f raises a gate that is not approved.
func needsApproval(r *audit.Record, f judge.Finding) bool {
	return slices.ContainsFunc(r.Gates, func(g gate.Gate) bool { return g.Name == f.Gate && g.State != gate.Released })
}
