package evidence

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/org/loopward/internal/text"
)

const (
	// summaryWindowLines is the number of trailing lines searched for a summary. tox, npm
	// and Maven print more output after it.
	summaryWindowLines   = 30
	maxSummaryLineLength = 400
)

type logPatterns struct{ countLine, count, pytest, unittest, node, skippedTask, executedTask *regexp.Regexp }

var getLogPatterns = sync.OnceValue(func() logPatterns {
	const count = `(\d+) (?:(?:sub)?tests? )?(failed|failing|failures?|errors?|passed|passing|skipped|ignored|pending|todo|xfailed|xpassed|deselected|warnings?|total|rerun|flaky)`
	return logPatterns{
		// pytest, Mocha, Playwright and similar runners.
		countLine:    regexp.MustCompile(`(?i)^[= ]*(?:(?:tests?|results?|summary):? +)?(?:` + count + `[,;| ]*)+(?:\([\w.:]+\)|in [\d.]+ ?(?:m?s|seconds)(?: \([\d:]+\))?)?[=. ]*$`),
		count:        regexp.MustCompile(`(?i)` + count),
		skippedTask:  regexp.MustCompile(`^(?:\[INFO\] (?:No tests to run|Tests are skipped)\.|> Task \S*:test (?:NO-SOURCE|SKIPPED))$`),
		executedTask: regexp.MustCompile(`^(?:\[\w+\] Tests run: |> Task \S*:(?:test|\w+Test)(?: (?:UP-TO-DATE|FROM-CACHE|FAILED))?$)`),
		// pytest plugins add custom count labels.
		pytest:   regexp.MustCompile(`^=+ (?:\d+[ /]|no tests ).* in [\d.]+ ?s(?:econds)?(?: \([\d:]+\))? =+$`),
		unittest: regexp.MustCompile(`^Ran (\d+) tests? in [\d.]+s\n+(?:OK|FAILED|NO TESTS RAN)(?: \((.*)\))?(?:\n|$)`),
		node:     regexp.MustCompile(`^\S+ pass (\d+)\n\S+ fail (\d+)(?:\n\S+ cancelled (\d+)\n\S+ skipped (\d+))?`),
	}
})

// ReadLog sums the test runner summaries in log. Go prints no test count, so each Go
// package counts as one test.
func ReadLog(log string) (tests TestResults, found bool) { return readLog(log, false) }

// ReadOutput is like ReadLog, for a command whose exit code is also known. It counts
// only the last summary, because an earlier one may be the output of a test or of an
// attempt that was retried.
func ReadOutput(output string) (tests TestResults, found bool) { return readLog(output, true) }

func readLog(log string, lastOnly bool) (tests TestResults, found bool) {
	lines := slices.DeleteFunc(strings.Split(text.NormalizeOutput(log), "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	lines = extractGoOutput(lines)
	tests, end := sumPackageResults(lines, lastOnly)
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	windowStart := 0
	if lastOnly {
		windowStart = max(0, len(lines)-summaryWindowLines)
	}
	found = end > 0
	var summaries []TestResults
	for i := 0; i < len(lines); i++ {
		if lines[i] == "PASS" { // the only summary of a Go test binary that is run directly
			end = max(end, i+1)
		}
		summary, lineCount := parseSummary(lines[i:])
		if lineCount == 0 {
			continue
		}
		// Mocha prints its failures after its summary.
		if i >= windowStart || strings.Contains(lines[i], " passing (") {
			// These runners print one summary for each project or kind of result.
			if isPartial := strings.HasPrefix(lines[i], "[  ") || strings.Contains(lines[i], "! "); isPartial && len(summaries) > 0 {
				summary.Add(summaries[len(summaries)-1])
				summaries = summaries[:len(summaries)-1]
			}
			summaries = append(summaries, summary)
			found = true
		}
		end = min(max(end, i+lineCount), len(lines))
		i += lineCount - 1
	}
	if lastOnly {
		summaries = selectLastSummary(summaries)
	}
	found = found || isBuildWithoutTests(lines)
	for _, summary := range summaries {
		tests.Add(summary)
	}
	tests.detectAbnormalTermination(lines[windowStart:], lines[end:], found)
	if tests.Failed > 0 {
		tests.Failures = slices.DeleteFunc(findFailedTests(lines), func(f Failure) bool { return slices.Contains(tests.FlakyTests, f.Name) })
		tests.Failed = max(tests.Failed, len(tests.Failures))
	}
	return tests, found || tests.Failed > 0 || tests.Unfinished
}

// selectLastSummary returns the last summary in which a test ran, or else the last one.
func selectLastSummary(summaries []TestResults) []TestResults {
	for i, summary := range slices.Backward(summaries) {
		if summary.Passed+summary.Failed > 0 {
			return summaries[i : i+1]
		}
	}
	return summaries[max(0, len(summaries)-1):]
}

// isBuildWithoutTests reports whether lines are the log of a Maven or Gradle build that
// skipped the tests of every module. Such a build prints no counts.
func isBuildWithoutTests(lines []string) bool {
	patterns := getLogPatterns()
	return slices.ContainsFunc(lines, patterns.skippedTask.MatchString) && !slices.ContainsFunc(lines, patterns.executedTask.MatchString)
}

// sumPackageResults sums the per-package result lines of Go and Cargo. end is the
// index after the last such line.
func sumPackageResults(lines []string, lastOnly bool) (tests TestResults, end int) {
	tests, end = sumGoPackages(lines, lastOnly)
	for i, line := range lines {
		if strings.HasPrefix(line, "test result: ") {
			tests.Add(parseCounts(line))
			end = max(end, i+1)
		}
	}
	return tests, end
}

// parseSummary parses the summary at the start of lines. lineCount is the number of
// lines that it spans, or 0 if there is none.
func parseSummary(lines []string) (tests TestResults, lineCount int) {
	patterns := getLogPatterns()
	line := lines[0]
	joinLines := func(n int) string { return strings.Join(lines[:min(n, len(lines))], "\n") }
	switch {
	case len(line) > maxSummaryLineLength:
		return TestResults{}, 0
	case patterns.pytest.MatchString(line):
		return parseCounts(line), 1
	case strings.HasPrefix(line, "Ran "):
		if m := patterns.unittest.FindStringSubmatch(joinLines(2)); m != nil {
			return parseUnittestCounts(parseCount(m[1]), m[2]), 2
		}
	case strings.HasPrefix(line, "# pass "), strings.HasPrefix(line, "ℹ pass "):
		if m := patterns.node.FindStringSubmatch(joinLines(4)); m != nil {
			return TestResults{Passed: parseCount(m[1]), Failed: parseCount(m[2]) + parseCount(m[3]), Skipped: parseCount(m[4])}, 2
		}
	case strings.HasPrefix(line, "Test Suites: "), strings.HasPrefix(line, "Test Files  "):
		// A test file that fails to load counts as a failed suite with no failed test.
		tests = parseCounts(strings.TrimPrefix(joinLines(2), line))
		if tests.Failed == 0 {
			tests.Failed = parseCounts(line).Failed
		}
		return tests, 2
	case strings.HasPrefix(line, "no tests ran in "), strings.HasPrefix(line, "No test files found, exiting"), strings.HasPrefix(line, "No tests found, exiting"):
		return TestResults{}, 1
	}
	if tests, found := parseSummaryLine(line); found {
		return tests, 1
	}
	// Mocha and Playwright print each count on a separate line.
	for lineCount < len(lines) && isCountLine(lines[lineCount]) && (lineCount == 0 || len(patterns.count.FindAllString(lines[lineCount], 2)) == 1) {
		tests.Add(parseCounts(lines[lineCount]))
		lineCount++
	}
	return tests, lineCount
}

// isCountLine distinguishes a test runner's counts from a linter's "2 errors, 1
// warning".
func isCountLine(line string) bool {
	if len(line) > maxSummaryLineLength {
		return false
	}
	line = strings.ToLower(line)
	containsWord := func(word string) bool { return strings.Contains(line, word) }
	return slices.ContainsFunc([]string{"pass", "fail", "skipped", "pending", "error in ", "errors in "}, containsWord) && getLogPatterns().countLine.MatchString(line)
}

func parseCounts(line string) (tests TestResults) {
	rerunCount := 0
	for _, m := range getLogPatterns().count.FindAllStringSubmatch(strings.ToLower(line), -1) {
		switch m[2] {
		case "failed", "failing", "failure", "failures", "error", "errors":
			tests.Failed += parseCount(m[1])
		case "passed", "passing", "xpassed":
			tests.Passed += parseCount(m[1])
		case "flaky":
			tests.Passed += parseCount(m[1])
			tests.Flaky += parseCount(m[1])
		case "rerun":
			rerunCount = parseCount(m[1])
		case "skipped", "ignored", "pending", "todo", "xfailed":
			tests.Skipped += parseCount(m[1])
		}
	}
	// pytest counts attempts, not tests, and also those of tests that never pass.
	if rerunCount > 0 && tests.Failed == 0 {
		tests.Flaky++
	}
	return tests
}

func parseUnittestCounts(testCount int, details string) (tests TestResults) {
	for part := range strings.SplitSeq(details, ", ") {
		switch kind, n, _ := strings.Cut(part, "="); kind {
		case "failures", "errors", "unexpected successes":
			tests.Failed += parseCount(n)
		case "skipped", "expected failures":
			tests.Skipped += parseCount(n)
		}
	}
	tests.Passed = max(0, testCount-tests.Failed-tests.Skipped)
	return tests
}
