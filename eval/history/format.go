package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

const (
	maxListedFindings = 5
	slowCommitCPU     = time.Second
)

const tableHeader = `| Repository | Commits | Not by bots | Stopped | Blocked | Incomplete | tests gate | policy gate | With notes | CPU: total, p99, max | gitleaks |
|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|
`

// formatDetails lists why a commit was stopped, and the rules of its notes. It
// returns "" for a commit that passed quickly with no finding.
func formatDetails(repository string, m measurement) string {
	if m.record.Outcome == judge.Pass && len(m.record.Findings) == 0 && m.loopwardCPU < slowCommitCPU {
		return ""
	}
	var stops, noteRules []string
	for _, f := range m.record.Findings {
		if isNote(m, f) {
			noteRules = append(noteRules, f.Rule)
		} else if len(stops) < maxListedFindings {
			stops = append(stops, fmt.Sprintf("  %s %s: %s\n", f.Rule, text.SanitizeLine(f.Place()), text.SanitizeLine(f.Message)))
		}
	}
	for _, gap := range m.record.Gaps {
		stops = append(stops, "  "+text.SanitizeLine(gap.Subject+": "+gap.Reason)+"\n")
	}
	slices.Sort(noteRules)
	return fmt.Sprintf("%s %.12s %s bot=%t cpu=%.2fs notes=%v\n%s",
		repository, m.commit, m.record.Outcome, m.byDependencyBot, m.loopwardCPU.Seconds(), slices.Compact(noteRules), strings.Join(stops, ""))
}

func isNote(m measurement, f judge.Finding) bool { return f.Gate == "" && !m.record.Blocks(f) }

// formatRow summarises measurements. The counts of stops and notes leave out
// the commits of dependency bots.
func formatRow(repository string, measurements []measurement) string {
	countCommits := func(matches func(measurement) bool) (count int) {
		for _, m := range measurements {
			if !m.byDependencyBot && matches(m) {
				count++
			}
		}
		return count
	}
	countOutcome := func(outcome judge.Outcome) int {
		return countCommits(func(m measurement) bool { return m.record.Outcome == outcome })
	}
	countGate := func(name string) int {
		return countCommits(func(m measurement) bool {
			return slices.ContainsFunc(m.record.Findings, func(f judge.Finding) bool { return f.Gate == name })
		})
	}
	commitCount := countCommits(func(measurement) bool { return true })
	noteCount := countCommits(func(m measurement) bool {
		return slices.ContainsFunc(m.record.Findings, func(f judge.Finding) bool { return isNote(m, f) })
	})
	var loopwardTimes, gitleaksTimes []time.Duration
	for _, m := range measurements {
		loopwardTimes = append(loopwardTimes, m.loopwardCPU)
		gitleaksTimes = append(gitleaksTimes, m.gitleaksCPU)
	}
	return fmt.Sprintf("| %s | %d | %d | %d | %d | %d | %d | %d | %d | %s | %s |\n",
		repository, len(measurements), commitCount, commitCount-countOutcome(judge.Pass), countOutcome(judge.Blocked), countOutcome(judge.Incomplete),
		countGate(judge.GateTests), countGate(judge.GatePolicy), noteCount, formatCPUTimes(loopwardTimes), formatCPUTimes(gitleaksTimes))
}

func formatCPUTimes(times []time.Duration) string {
	var total time.Duration
	for _, t := range times {
		total += t
	}
	if total == 0 {
		return ""
	}
	slices.Sort(times)
	return fmt.Sprintf("%.1f, %.2f, %.2f s", total.Seconds(), times[(len(times)-1)*99/100].Seconds(), times[len(times)-1].Seconds())
}
