package evidence

import (
	"regexp"
	"sync"
)

// summaryFormat is a runner's one-line summary. Its groups are named for the counts that
// they add to. The number of passed tests is the rest of total.
type summaryFormat struct{ *regexp.Regexp }

var getSummaryFormats = sync.OnceValue(func() (formats []summaryFormat) {
	for _, pattern := range []string{
		// Surefire.
		`(?:\[\w+\] )?Tests run: (?P<total>\d+), Failures: (?P<failed>\d+), Errors: (?P<failed>\d+), Skipped: (?P<skipped>\d+)(?:, Flakes: (?P<flaky>\d+))?`,
		// Gradle.
		`(?P<total>\d+) tests? completed(?:, (?P<failed>\d+) failed)?(?:, (?P<skipped>\d+) skipped)?`,
		// RSpec, ExUnit, Bats and Jasmine.
		`(?P<total>\d+) (?:example|test|spec)s?, (?P<failed>\d+) failures?(?:, (?P<skipped>\d+) (?:pending|skipped|excluded)(?: specs?)?)?(?:, (?P<failed>\d+) errors? occurred outside of examples)?`,
		// Minitest.
		`(?P<total>\d+) runs, \d+ assertions, (?P<failed>\d+) failures, (?P<failed>\d+) errors, (?P<skipped>\d+) skips`,
		// .NET.
		`(?:Passed|Failed|Skipped)! +- Failed: +(?P<failed>\d+), Passed: +\d+, Skipped: +(?P<skipped>\d+), Total: +(?P<total>\d+).*`,
		`Test summary: total: (?P<total>\d+), failed: (?P<failed>\d+), succeeded: \d+, skipped: (?P<skipped>\d+).*`,
		// PHPUnit.
		`OK \((?P<total>\d+) tests?, \d+ assertions?\)|No tests executed!`,
		`Tests: (?P<total>\d+), Assertions: \d+(?:, Errors: (?P<failed>\d+))?(?:, Failures: (?P<failed>\d+))?(?:.*, Skipped: (?P<skipped>\d+))?.*`,
		// CTest.
		`\d+% tests passed, (?P<failed>\d+) tests failed out of (?P<total>\d+)|No tests were found!!!`,
		// gotestsum without reruns.
		`DONE (?P<total>\d+) tests?(?:, (?P<skipped>\d+) skipped)?(?:, (?P<failed>\d+) failures?)?(?:, (?P<failed>\d+) errors?)? in .*`,
		// GoogleTest prints each count on its own line.
		`\[  PASSED  \] (?P<total>\d+) tests?\.|\[  FAILED  \] (?P<failed>\d+) tests?, listed below:|\[  SKIPPED \] (?P<skipped>\d+) tests?, listed below:`,
	} {
		formats = append(formats, summaryFormat{regexp.MustCompile(`^(?:` + pattern + `)$`)})
	}
	return formats
})

// parseSummaryLine parses line if it has one of the summary formats.
func parseSummaryLine(line string) (TestResults, bool) {
	for _, format := range getSummaryFormats() {
		m := format.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		counts := map[string]int{}
		for i, name := range format.SubexpNames() {
			counts[name] += parseCount(m[i])
		}
		passed := max(0, counts["total"]-counts["failed"]-counts["skipped"])
		return TestResults{Passed: passed, Failed: counts["failed"], Skipped: counts["skipped"], Flaky: counts["flaky"]}, true
	}
	return TestResults{}, false
}
