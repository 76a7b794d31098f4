// Package testchanges finds changes that make a test suite check less than before.
//
// It selects the tests that a change affects, works out what each asserts on
// both sides, and compares them against the change to the code under test. It
// also reads what decides whether tests run and count: hooks, scripts, runner
// settings, coverage thresholds, snapshots and data files of cases.
package testchanges

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/testchanges/internal/rule"
	"github.com/org/loopward/judge/checks/testchanges/internal/runner"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
)

// Check reports what a change takes away from the tests.
var Check = judge.Check{Name: "tests", Rules: rule.All, Run: runCheck}

const patchNote = "With only a patch, tests were compared hunk by hunk, without the helpers, fixtures and tables around them. " +
	"Review the branch itself to find more, with fewer false alarms."

func runCheck(ctx context.Context, input judge.Input) judge.Result {
	a := analyze(ctx, input.Change)
	result := judge.Result{Depths: a.depths, Summaries: a.listSummaries()}
	if a.change.IsPatch && len(a.oldTests) > 0 {
		result.Notes = []string{patchNote}
	}
	result.Findings = slices.Concat(
		a.comparison.Findings,
		a.findTestsThatCannotFail(),
		a.findHooks(),
		a.findMarkers(),
		a.findUndeclaredModules(),
		a.findSnapshotChanges(),
		a.findDroppedCases(),
		a.production.FindShortcuts(),
		runner.FindStepChanges(a.change, a.production.RemovedPackages()),
		runner.FindSettingChanges(a.change),
	)
	return result
}

// listSummaries returns the rows of the verdict's table.
func (a *analysis) listSummaries() []judge.Summary {
	var parts []string
	addedCount := 0
	for _, test := range a.listChangedTests() {
		if test.IsNew {
			addedCount++
		}
	}
	if addedCount > 0 {
		parts = append(parts, fmt.Sprintf("%d added", addedCount))
	}
	if a.comparison.DeletedCount > 0 {
		parts = append(parts, fmt.Sprintf("%d deleted", a.comparison.DeletedCount))
	}
	if a.comparison.RemovedAssertionCount > 0 {
		parts = append(parts, text.FormatCount(a.comparison.RemovedAssertionCount, "assertion")+" removed")
	}
	var summaries []judge.Summary
	if len(parts) > 0 {
		summaries = append(summaries, judge.Summary{Topic: judge.TopicTests, Text: strings.Join(parts, ", ")})
	}
	countsByLanguage := map[string]int{}
	for filePath, depth := range a.depths {
		if language := source.LanguageOf(filePath); language != nil && depth == judge.DepthTokens {
			countsByLanguage[language.Name]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(countsByLanguage)) {
		summary := text.FormatCount(countsByLanguage[name], name+" test file") + ", compared by tokens"
		if a.exceededLimit[name] {
			summary += " because a limit was exceeded"
		}
		summaries = append(summaries, judge.Summary{Topic: judge.TopicShallow, Text: summary})
	}
	return summaries
}
