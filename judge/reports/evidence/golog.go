package evidence

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// goEventPrefix starts each line of "go test -json" output, except for build failures.
const goEventPrefix = `{"Time":`

// IsGoEvents reports whether data is the output of "go test -json", which ReadLog reads too.
func IsGoEvents(data []byte) bool {
	prefix := string(readPrefix(data))
	return strings.Contains("\n"+prefix, "\n"+goEventPrefix) && strings.Contains(prefix, `"Action":`)
}

// extractGoOutput replaces each "go test -json" event in lines with its Output field. It
// moves the output of a package to that package's result line, because the events of
// packages that run in parallel are interleaved.
func extractGoOutput(lines []string) []string {
	var extracted []string
	pendingLines := map[string][]string{}
	for _, line := range lines {
		if !strings.HasPrefix(line, goEventPrefix) && !strings.HasPrefix(line, `{"ImportPath":`) {
			extracted = append(extracted, line)
			continue
		}
		packageName := gjson.Get(line, "Package").Str
		output := strings.TrimSuffix(gjson.Get(line, "Output").Str, "\n")
		if strings.TrimSpace(output) == "" {
			continue
		}
		pendingLines[packageName] = append(pendingLines[packageName], output)
		if packageName == "" || getGoPatterns().packageResult.MatchString(output) {
			extracted = append(extracted, pendingLines[packageName]...)
			delete(pendingLines, packageName)
		}
	}
	for _, packageName := range slices.Sorted(maps.Keys(pendingLines)) {
		extracted = append(extracted, pendingLines[packageName]...)
	}
	return extracted
}

type goPatterns struct{ packageResult, testResult *regexp.Regexp }

var getGoPatterns = sync.OnceValue(func() goPatterns {
	return goPatterns{
		// With -cover, the line of a package without tests has no status.
		packageResult: regexp.MustCompile(`^(?:(ok  |FAIL|\?   )\t(\S+)(?:\t| \[)|\t\S+\t\tcoverage: )`),
		testResult:    regexp.MustCompile(`^--- (PASS|FAIL|SKIP): (\S+) \(`),
	}
})

// goPackageRun is one run of the tests of a Go package. Only -v and -json print the names
// of passed and skipped tests.
type goPackageRun struct {
	passed, failed, skipped []string
	hasFailed               bool
}

// sumGoPackages counts each Go package in lines as one test. end is the index after the
// last result line. If lastOnly is true, a later run of a package replaces an earlier one.
func sumGoPackages(lines []string, lastOnly bool) (tests TestResults, end int) {
	patterns := getGoPatterns()
	runsByPackage := map[string][]goPackageRun{}
	var run goPackageRun
	for i, line := range lines {
		if m := patterns.testResult.FindStringSubmatch(line); m != nil {
			names := map[string]*[]string{"PASS": &run.passed, "FAIL": &run.failed, "SKIP": &run.skipped}[m[1]]
			*names = append(*names, m[2])
		} else if m := patterns.packageResult.FindStringSubmatch(line); m != nil {
			run.hasFailed = m[1] == "FAIL"
			if run.hasFailed || (m[1] == "ok  " && !strings.HasSuffix(line, "[no tests to run]")) {
				runsByPackage[m[2]] = append(runsByPackage[m[2]], run)
			}
			run = goPackageRun{}
			end = i + 1
		}
	}
	for _, packageName := range slices.Sorted(maps.Keys(runsByPackage)) {
		tests.Add(countGoPackage(runsByPackage[packageName], lastOnly))
	}
	return tests, end
}

func countGoPackage(runs []goPackageRun, lastOnly bool) TestResults {
	tests := TestResults{Passed: 1}
	for i, run := range runs {
		if !run.hasFailed {
			continue
		}
		laterRuns := runs[i+1:]
		isUnresolved := func(name string) bool {
			return !slices.ContainsFunc(laterRuns, func(later goPackageRun) bool { return slices.Contains(later.passed, name) })
		}
		isReplaced := lastOnly && !runs[len(runs)-1].hasFailed
		if !isReplaced && (len(run.failed) == 0 || slices.ContainsFunc(run.failed, isUnresolved)) {
			return TestResults{Failed: 1, HasUnnamedFailure: len(run.failed) == 0}
		}
		for _, name := range run.failed {
			if !slices.Contains(tests.FlakyTests, name) {
				tests.addFlakyTest(name)
			}
		}
	}
	if !slices.ContainsFunc(runs, func(run goPackageRun) bool { return len(run.skipped) == 0 || len(run.passed) > 0 }) {
		return TestResults{Skipped: 1}
	}
	return tests
}
