package coverage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

const (
	// maxFindings bounds the notes of a large change. The summary counts every line.
	maxFindings = 50
	// maxSummaryLocations is the number of uncovered ranges that the summary names.
	maxSummaryLocations = 3
)

// lineCounts counts the added lines of a change by state.
type lineCounts struct{ covered, uncovered, missing, missingFiles int }

// Evaluate returns the summary of l and a note for each uncovered range and each missing
// file. It adds a blocking finding if less than minPercent of the lines are covered.
func (l ChangedLines) Evaluate(c *change.Change, minPercent float64) judge.Result {
	var counts lineCounts
	var uncovered, missing []judge.Finding
	for _, f := range c.Files {
		states, isListed := l[f.Path]
		if !isListed {
			continue
		}
		added := slices.Collect(f.Lines(change.Add))
		if len(states) != len(added) {
			states = markCodeLines(added, stateMissing)
		}
		counts.covered += strings.Count(states, string(stateCovered))
		counts.uncovered += strings.Count(states, string(stateUncovered))
		counts.missing += strings.Count(states, string(stateMissing))
		uncovered = append(uncovered, findUncoveredRanges(f.Path, states, added)...)
		if i := strings.IndexAny(states, string([]byte{stateMissing, stateOtherLanguage})); i >= 0 {
			counts.missingFiles++
			missing = append(missing, judge.Finding{
				Rule: "evidence/uncovered", Severity: judge.Low, Path: f.Path, Line: added[i].New,
				Message: "The coverage report lacks this file, so no test is known to execute its changed lines.",
			})
		}
	}
	findings := slices.Concat(uncovered, missing)
	result := judge.Result{
		Findings:  findings[:min(len(findings), maxFindings)],
		Summaries: []judge.Summary{{Topic: judge.TopicCoverage, Text: counts.formatSummary(uncovered)}},
	}
	total := counts.covered + counts.uncovered + counts.missing
	if float64(100*counts.covered) < minPercent*float64(total) {
		result.Findings = append(result.Findings, judge.Finding{
			Rule: "evidence/low-coverage", Severity: judge.High, Anchor: c.Head,
			Message: fmt.Sprintf("Tests execute %d of %s (%d%%), and the policy requires %g%%. Test the uncovered lines.",
				counts.covered, text.FormatCount(total, "changed line"), 100*counts.covered/total, minPercent),
		})
	}
	return result
}

// findUncoveredRanges returns a finding for each run of adjacent added lines that starts
// and ends with an uncovered line and contains no covered line.
func findUncoveredRanges(file, states string, added []change.Line) []judge.Finding {
	var findings []judge.Finding
	isOpen := false
	for i, line := range added {
		if states[i] == stateCovered || (i > 0 && added[i-1].New != line.New-1) {
			isOpen = false
		}
		switch {
		case states[i] != stateUncovered:
		case isOpen:
			findings[len(findings)-1].EndLine = line.New
			findings[len(findings)-1].Message = "No test executes these changed lines."
		default:
			isOpen = true
			findings = append(findings, judge.Finding{
				Rule: "evidence/uncovered", Severity: judge.Low, Path: file, Line: line.New, Anchor: line.Text, Message: "No test executes this changed line.",
			})
		}
	}
	return findings
}

func (n lineCounts) formatSummary(uncovered []judge.Finding) string {
	summary := "No executable line changed"
	if total := n.covered + n.uncovered; total > 0 {
		summary = fmt.Sprintf("%d of %s", n.covered, text.FormatCount(total, "changed line"))
	} else if n.missingFiles > 0 {
		summary = "No changed line is measured"
	}
	var locations []string
	for _, f := range uncovered[:min(len(uncovered), maxSummaryLocations)] {
		location := fmt.Sprintf("%s:%d", f.Path, f.Line)
		if f.EndLine > 0 {
			location += fmt.Sprintf("-%d", f.EndLine)
		}
		locations = append(locations, "`"+location+"`")
	}
	if len(uncovered) > maxSummaryLocations {
		locations = append(locations, fmt.Sprintf("and %d more", len(uncovered)-maxSummaryLocations))
	}
	if len(locations) > 0 {
		summary += " (not " + strings.Join(locations, ", ") + ")"
	}
	if n.missingFiles > 0 {
		summary += ". The report lacks " + text.FormatCount(n.missingFiles, "changed file")
	}
	return summary
}
