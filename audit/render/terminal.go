package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

// Select Graphic Rendition codes.
const (
	bold   = "1"
	faint  = "2"
	red    = "1;31"
	green  = "1;32"
	yellow = "1;33"
)

// maxListedFindings keeps the output within a terminal's scrollback buffer.
const maxListedFindings = 100

// terminalBuilder builds terminal output, removing control sequences from its
// input.
type terminalBuilder struct {
	strings.Builder
	useColor bool
}

func (s *terminalBuilder) applyStyle(style, content string) string {
	content = text.SanitizeLine(content)
	if !s.useColor {
		return content
	}
	return "\x1b[" + style + "m" + content + "\x1b[0m"
}

func (s *terminalBuilder) writeLine(indent, content string) {
	s.WriteString(indent + text.SanitizeLine(content) + "\n")
}

// Terminal renders the findings with their code, then the verdict and the next
// step, so that those remain visible above the prompt.
func Terminal(r *audit.Record, useColor bool) string {
	s := &terminalBuilder{useColor: useColor}
	for _, f := range r.Findings[:min(len(r.Findings), maxListedFindings)] {
		writeFinding(r, s, f)
	}
	if more := len(r.Findings) - maxListedFindings; more > 0 {
		s.writeLine("", fmt.Sprintf("%d more findings are in the audit.", more))
	}
	writeContext(r, s)

	style := map[judge.Outcome]string{judge.Pass: green, judge.Blocked: red}[r.Outcome]
	if style == "" {
		style = yellow
	}
	if s.Len() > 0 && !strings.HasSuffix(s.String(), "\n\n") {
		s.writeLine("", "")
	}
	s.WriteString(s.applyStyle(style, strings.ToUpper(string(r.Outcome))))
	s.writeLine("  ", formatVerdictDetails(r))
	if r.Override != nil {
		s.writeLine("  ", formatOverride(r))
	} else {
		writeReasons(r, s)
	}
	return s.String()
}

// formatVerdictDetails returns the text that follows the outcome.
func formatVerdictDetails(r *audit.Record) string {
	details := formatCoverage(r)
	if r.Model == nil {
		details += " (" + checksOnlyLabel + ")"
	}
	if isDecidedByScore(r) {
		details += "; score " + formatScore(r)
	}
	if slices.ContainsFunc(r.Findings, judge.Finding.IsSecretInHistory) {
		details += ". " + secretWarning
	}
	return details
}

func writeReasons(r *audit.Record, s *terminalBuilder) {
	reasons := sortReasons(r)
	for i, reason := range reasons {
		s.writeLine("  - ", getCauseText(reason))
		if i+1 < len(reasons) && sharesSteps(reason, reasons[i+1]) {
			continue
		}
		if reason.Context != "" {
			s.writeLine("    ", reason.Context)
		}
		for _, step := range getSteps(reason) {
			s.writeLine("    Next: ", strings.TrimSpace(step.String()+" "+step.Command))
		}
	}
}

func writeFinding(r *audit.Record, s *terminalBuilder, f judge.Finding) {
	style := yellow
	if r.Blocks(f) {
		style = red
	}
	parts := []string{s.applyStyle(style, describeFinding(r, f)), s.applyStyle(bold, f.Place()), s.applyStyle(faint, f.Rule+"  "+f.ID)}
	if f.Path == "" {
		parts = slices.Delete(parts, 1, 2)
	}
	s.WriteString(strings.Join(parts, "  ") + "\n")
	for line := range strings.SplitSeq(f.Message, "\n") {
		s.writeLine("  ", line)
	}
	if f.Diff != "" {
		for line := range strings.SplitSeq(strings.TrimSuffix(f.Diff, "\n"), "\n") {
			s.writeLine(s.applyStyle(faint, "       | "), line)
		}
	} else if f.Quote != "" {
		for i, line := range strings.Split(f.Quote, "\n") {
			s.writeLine(s.applyStyle(faint, fmt.Sprintf("  %4d | ", f.Line+i)), line)
		}
	}
	s.writeLine("", "")
}

// writeContext writes the summaries, reports, notes, model usage, loop status and gates.
func writeContext(r *audit.Record, s *terminalBuilder) {
	writeLabeled := func(name, content string) { s.writeLine(s.applyStyle(faint, fmt.Sprintf("%-7s ", name)), content) }
	for _, row := range listSummaryRows(r) {
		if !slices.Contains([]judge.Topic{topicModel, topicApproved, topicScore}, row.Topic) {
			writeLabeled(string(row.Topic), row.Text)
		}
	}
	for _, summary := range r.Reports {
		writeLabeled("Report", summary.String())
	}
	for _, note := range listNotes(r) {
		writeLabeled("Note", note)
	}
	if r.Model != nil {
		if r.Model.Intent != nil {
			for _, c := range r.Model.Intent.Criteria {
				writeLabeled("Intent", string(c.Status)+": "+c.Text)
			}
		}
		writeLabeled("Model", formatSpend(r))
	}
	if r.Description != nil && r.Description.Question != "" {
		writeLabeled("Ask", r.Description.Question)
	}
	if isLoopRelevant(r) {
		writeLabeled("Loop", formatLoop(r))
	}
	for _, g := range r.Gates {
		if decisions := listGateDecisions(g, false); len(decisions) > 0 {
			writeLabeled("Gate", g.Name+": "+strings.Join(decisions, " "))
		}
	}
}
