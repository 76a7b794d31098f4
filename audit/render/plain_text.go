package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/convergence"
)

// This file formats the plain text that several output formats share.

const checksOnlyLabel = "checks only, no model"

func formatScore(r *audit.Record) string {
	s := r.Score
	line := fmt.Sprintf("%.2f, and a pass needs %.2f", s.Final, r.Threshold())
	if s.Model == nil || *s.Model == s.Checks {
		return line
	}
	return fmt.Sprintf("%s; set by the %s (checks %.2f, model %.2f)", line, s.SetBy, s.Checks, *s.Model)
}

func countFilesByStatus(r *audit.Record) map[judge.FileStatus]int {
	counts := map[judge.FileStatus]int{}
	for _, f := range r.Files {
		counts[f.Status]++
	}
	return counts
}

func formatCoverage(r *audit.Record) string {
	if len(r.Files) == 0 {
		return "no files changed"
	}
	counts := countFilesByStatus(r)
	var line strings.Builder
	line.WriteString(text.FormatCount(counts[judge.Reviewed], "file") + " reviewed")
	for _, status := range []judge.FileStatus{judge.Excluded, judge.Unreviewed} {
		if counts[status] > 0 {
			fmt.Fprintf(&line, ", %d %s", counts[status], status)
		}
	}
	return line.String()
}

func lowerFirst(title string) string { return strings.ToLower(title[:1]) + title[1:] }

func formatSpend(r *audit.Record) string {
	u := r.Usage
	line := fmt.Sprintf("%s: %s, %d tokens in, %d out, cost %s", r.Model.Model, text.FormatCount(u.Calls, "call"), u.InputTokens, u.OutputTokens, u.Cost())
	if total := r.Ledger.TotalUsage; total.Calls > u.Calls {
		line += fmt.Sprintf(" (all runs: %s, cost %s)", text.FormatCount(total.Calls, "call"), total.Cost())
	}
	return line
}

// isLoopRelevant reports whether the rounds explain the verdict or predict a stop.
func isLoopRelevant(r *audit.Record) bool {
	return r.Outcome != judge.Pass && (r.Loop.Action == convergence.Halt || (r.Outcome == judge.Blocked && len(r.Loop.History) > 1))
}

func formatLoop(r *audit.Record) string {
	if r.Loop.Action == convergence.Halt {
		return fmt.Sprintf("Stopped at round %d.", r.Loop.Round)
	}
	return fmt.Sprintf("Round %d. %s", r.Loop.Round, r.Loop.Reason)
}

func formatOverride(r *audit.Record) string {
	o := r.Override
	return fmt.Sprintf("%s overrode the verdict%s: %s", o.Login, formatSelfApproval(o.IsSelfApproval), o.Reason)
}

// listNotes returns the notes of the run, followed by those of the model.
func listNotes(r *audit.Record) []string {
	if r.Model == nil {
		return r.Notes
	}
	return append(r.Notes[:len(r.Notes):len(r.Notes)], r.Model.Notes...)
}

// describeEffect returns a label for the effect of f on the verdict.
func describeEffect(r *audit.Record, f judge.Finding) string {
	switch {
	case f.Dismissal != nil:
		return "dismissed"
	case f.Gate != "" && r.Outcome != judge.Pass && needsApproval(r, f):
		return "needs approval"
	case f.Gate != "":
		return "accepted"
	case r.Blocks(f) && r.Override != nil:
		return string(f.Severity) + ", overridden"
	case r.Blocks(f):
		return string(f.Severity) + ", blocks"
	}
	return string(f.Severity) + ", note"
}

// describeFinding returns the effect of f and, for a model finding, its category and confidence.
func describeFinding(r *audit.Record, f judge.Finding) string {
	parts := []string{describeEffect(r, f)}
	if f.Category != "" && !strings.HasSuffix(f.Rule, "/"+f.Category) {
		parts = append(parts, f.Category)
	}
	if f.Confidence > 0 {
		parts = append(parts, fmt.Sprintf("%.0f%% confidence", 100*f.Confidence))
	}
	return strings.Join(parts, ", ")
}

// listGateDecisions returns one line per approval and veto of g. If brief is true,
// unauthorized users are omitted, so that they cannot trigger a comment update.
func listGateDecisions(g gate.Gate, brief bool) []string {
	var lines []string
	for _, a := range g.Approvals {
		if a.Method == gate.ByAuto {
			lines = append(lines, "Approved automatically.")
		} else {
			lines = append(lines, fmt.Sprintf("Approved by %s (%s)%s.", a.Login, a.Method, formatSelfApproval(a.IsSelfApproval)))
		}
	}
	for _, h := range g.Vetoes {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("Held by %s (%s). %s", h.Login, h.Method, h.Reason)))
	}
	for _, a := range g.RejectedApprovals {
		if !brief || !a.IsUnauthorized {
			lines = append(lines, fmt.Sprintf("Not counted: %s (%s): %s", formatApprover(a), a.Method, a.RejectionText))
		}
	}
	return lines
}

// listRefusals returns one line per entry in r.Refused. If brief is true,
// unauthorized users are omitted.
func listRefusals(r *audit.Record, brief bool) []string {
	var lines []string
	for _, c := range r.Refused {
		if !brief || !c.IsUnauthorized {
			lines = append(lines, fmt.Sprintf("%s by %s: %s", c.Verb, formatApprover(c.Approval), c.RejectionText))
		}
	}
	return lines
}

func formatApprover(a gate.Approval) string { return cmp.Or(a.Login, "an unknown account") }

func formatSelfApproval(self bool) string {
	if self {
		return " as self-approval"
	}
	return ""
}
