package evidence

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

type terminationPatterns struct{ start, aborted, uncountedFailure, failedBuild, failedProcess *regexp.Regexp }

var getTerminationPatterns = sync.OnceValue(func() terminationPatterns {
	return terminationPatterns{
		// The lines that pytest, Go, Cargo, Vitest, Surefire and GoogleTest print at the start of a suite.
		start: regexp.MustCompile(`^(?:=+ test session starts =+$|=== RUN   \S|running [1-9]\d* tests?$|RUN  v\d|(?:\[INFO\] )?T E S T S$|\[=+\] Running \d)`),
		// After an interrupt, pytest prints a normal summary that counts only the completed
		// tests.
		aborted: regexp.MustCompile(`^(?:!+ (?:KeyboardInterrupt|_pytest\.outcomes\.Exit\b.*) !+$|Fatal Python error: |INTERNALERROR> )`),
		// Cargo and Vitest count neither a crash nor an error outside a test.
		uncountedFailure: regexp.MustCompile(`^(?:error: (?:(?:doc)?test failed, to rerun|could not compile .* test\b)|Errors  [1-9]\d* errors?$)`),
		failedBuild:      regexp.MustCompile(`^(?:(?:\[\w+\] )?BUILD FAIL(?:URE|ED)\b|FAILURE: Build |Build FAILED\.|Test Run Aborted|The active test run was aborted|\[ERROR\] .*forked VM terminated)`),
		// What a shell, a task runner or a coverage plugin prints after a passing summary.
		failedProcess: regexp.MustCompile(`^(?:g?make(?:\[\d+\])?: \*\*\* |npm (?:ERR!|error) |ELIFECYCLE |error Command failed|(?:##\[error\]|Error: )Process completed|exit status [1-9]|` +
			`(?:.*: line \d+: +\d+ )?(?:Segmentation fault|Killed|Aborted|Terminated)\b|panic: |FAIL Required test coverage|ERROR: Coverage |\S+: FAIL code |==\d+== ?ERROR: )`),
	}
})

// detectAbnormalTermination sets t.Failed or t.Unfinished for a suite that crashed or
// was interrupted, which the summaries of earlier suites do not show. trailingLines
// are the lines after the last summary.
func (t *TestResults) detectAbnormalTermination(lines, trailingLines []string, hasSummary bool) {
	patterns := getTerminationPatterns()
	if t.Failed > 0 {
		return
	}
	// Without a start line or a summary, a line that resembles a test failure may come
	// from another tool.
	suiteStarted := slices.ContainsFunc(trailingLines, patterns.start.MatchString)
	if hasSummary || suiteStarted || slices.ContainsFunc(trailingLines, func(line string) bool { return strings.Contains(line, "= short test summary info =") }) {
		t.Failed = len(findFailedTests(trailingLines))
	}
	if hasSummary || suiteStarted {
		if slices.ContainsFunc(lines, patterns.uncountedFailure.MatchString) {
			t.Failed = max(t.Failed, 1)
		}
		isAborted := slices.ContainsFunc(lines, patterns.aborted.MatchString) || slices.ContainsFunc(lines, patterns.failedBuild.MatchString)
		t.Unfinished = t.Failed == 0 && (suiteStarted || isAborted || slices.ContainsFunc(trailingLines, patterns.failedProcess.MatchString))
	}
}
