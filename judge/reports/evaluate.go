// Package reports reads and evaluates the output of other tools for a change: evidence
// reports, test results, coverage and lint reports, from files or artifacts.
package reports

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/reports/coverage"
	"github.com/org/loopward/judge/reports/evidence"
)

// Result is the combined result of all reports for a change.
type Result struct {
	judge.Result
	Summaries  []Summary
	TestStatus evidence.TestStatus
	Cache      Cache
}

// Evaluate evaluates sources, adds the results in cache for the other origins of c.Head,
// and returns a gap for each expected report or command that has no result. mask
// redacts secrets.
func Evaluate(c *change.Change, settings Settings, sources []Source, cache Cache, mask func(string) string) Result {
	settings, sources = settings.dropUnneeded(c, sources)
	var originResults []OriginResult
	var changeID string
	if len(sources)+len(cache.Results) > 0 {
		changeID = c.ID()
		originResults = cache.loadResults(c.Head, changeID)
	}
	origins, groups := groupByOrigin(settings, sources)
	for _, origin := range origins {
		i := slices.IndexFunc(originResults, func(r OriginResult) bool { return r.Origin == origin })
		allMissing := !slices.ContainsFunc(groups[origin], func(s Source) bool { return !errors.Is(s.Err, ErrMissing) })
		if i >= 0 && allMissing && len(originResults[i].Gaps) == 0 {
			continue
		}
		originResult := evaluateOrigin(c, settings, origin, groups[origin], mask)
		originResult.maskAndTruncate(mask)
		originResults = append(slices.DeleteFunc(originResults, func(r OriginResult) bool { return r.Origin == origin }), originResult)
	}
	slices.SortStableFunc(originResults, func(a, b OriginResult) int { return strings.Compare(a.Origin, b.Origin) })

	result := mergeResults(originResults)
	result.Cache = buildCache(c.Head, changeID, originResults)
	result.Gaps = append(result.Gaps, findMissingResults(settings, originResults, result.Gaps)...)
	result.TestStatus.ReportsMissing = len(result.Gaps) > 0
	result.reconcileTestRuns(c)
	result.Add(evaluateCoverage(c, settings.MinCoverage, originResults, len(result.Gaps) > 0))
	return result
}

// reconcileTestRuns applies the rules that depend on the test runs of all origins.
func (r *Result) reconcileTestRuns(c *change.Change) {
	status := r.TestStatus
	hasNoTestsFinding := slices.ContainsFunc(r.Findings, func(f judge.Finding) bool { return f.Rule == "evidence/no-tests" })
	if status.EmptyRun != "" && status.PassingRun+status.FailingRun == "" && !status.ReportsMissing && !hasNoTestsFinding {
		r.Findings = append(r.Findings, evidence.BuildNoTestsFinding(c, status.EmptyRun))
	}
	// Each command runs only some of the tests, and one test that needs the change is enough.
	if status.FailsWithoutChange+status.UnknownWithoutChange != "" {
		r.Findings = slices.DeleteFunc(r.Findings, func(f judge.Finding) bool { return f.Rule == evidence.RulePassesWithoutChange })
	}
	var total evidence.TestResults
	for _, summary := range r.Summaries {
		total.Add(*cmp.Or(summary.Tests, &evidence.TestResults{}))
	}
	if total.Failed > 0 {
		r.Result.Summaries = slices.Insert(r.Result.Summaries, 0, judge.Summary{Topic: judge.TopicTests, Text: total.String()})
	}
}

// evaluateCoverage merges the coverage of all origins.
func evaluateCoverage(c *change.Change, minPercent float64, originResults []OriginResult, isReportMissing bool) judge.Result {
	var lines coverage.ChangedLines
	for _, r := range originResults {
		lines = lines.Merge(r.Coverage)
	}
	if slices.ContainsFunc(originResults, func(r OriginResult) bool { return r.IsCoverageDropped }) {
		lines = nil
	}
	switch {
	case lines != nil && isReportMissing:
		return lines.Evaluate(c, 0) // a missing report may cover the other lines
	case lines != nil:
		return lines.Evaluate(c, minPercent)
	case minPercent > 0 && !isReportMissing && evidence.ChangesCode(c):
		return judge.Result{Gaps: []judge.Gap{{Subject: "coverage", Reason: "the policy sets min-coverage, and no passing run has a coverage report: set coverage on a command, or pass one with --report"}}}
	}
	return judge.Result{}
}

// groupByOrigin groups sources by origin. The artifacts of a matrix share one origin,
// so that reading them again replaces all of their cached results.
func groupByOrigin(settings Settings, sources []Source) (origins []string, groups map[string][]Source) {
	groups = map[string][]Source{}
	for _, s := range sources {
		origin := s.getOrigin()
		if i := slices.IndexFunc(settings.Reports, func(expected ExpectedReport) bool { return expected.MatchesArtifact(origin) }); i >= 0 && !s.Local {
			origin = settings.Reports[i].Artifact
		}
		if groups[origin] == nil {
			origins = append(origins, origin)
		}
		groups[origin] = append(groups[origin], s)
	}
	return origins, groups
}

// mergeResults combines originResults. It also copies the assigned finding ids into
// originResults, because the anchors that ids are computed from are not cached.
func mergeResults(originResults []OriginResult) Result {
	var result Result
	for _, r := range originResults {
		result.Add(judge.Result{Findings: r.Findings, Gaps: r.Gaps, Notes: r.Notes, Summaries: r.Rows})
		result.Summaries = append(result.Summaries, r.Summaries...)
		result.TestStatus.Add(r.TestStatus)
	}
	judge.AssignIDs(result.Findings)
	remaining := result.Findings
	for _, r := range originResults {
		remaining = remaining[copy(r.Findings, remaining):]
	}
	return result
}

// findMissingResults returns a gap for each report and command of the policy without a result.
func findMissingResults(settings Settings, originResults []OriginResult, existingGaps []judge.Gap) []judge.Gap {
	var gaps []judge.Gap
	var satisfiedArtifacts, commandDigests []string
	for _, r := range originResults {
		satisfiedArtifacts = append(satisfiedArtifacts, r.SatisfiedArtifacts...)
		commandDigests = append(commandDigests, r.CommandDigests...)
	}
	for _, expected := range settings.Reports {
		if !slices.Contains(satisfiedArtifacts, expected.Artifact) {
			gaps = append(gaps, judge.Gap{Subject: "report " + expected.Artifact, Reason: fmt.Sprintf(
				"the policy expects it from %s, and there is none for this commit: upload it there; locally, pass --report with a file or folder of that name, or --no-ci", expected.Workflow)})
		}
	}
	for _, command := range settings.Commands {
		if slices.Contains(commandDigests, command.ComputeDigest()) {
			continue
		}
		gap := judge.Gap{Subject: commandSubjectPrefix + command.Name, Pending: slices.ContainsFunc(existingGaps, func(g judge.Gap) bool { return g.Pending })}
		gap.Reason = "no evidence report for this code has its result, as the base's policy defines it: run `loopward evidence` on an up-to-date branch"
		if gap.Pending {
			gap.Reason = "its result has not arrived yet"
		} else if !slices.ContainsFunc(settings.Reports, ExpectedReport.isEvidence) {
			gap.Reason += ", and in CI list its artifact under evidence.reports"
		}
		gaps = append(gaps, gap)
	}
	return gaps
}

const commandSubjectPrefix = "command "

// IsMissingCommand reports whether gap is for an evidence command that has no result.
func IsMissingCommand(gap judge.Gap) bool {
	return strings.HasPrefix(gap.Subject, commandSubjectPrefix)
}
