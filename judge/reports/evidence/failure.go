package evidence

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge/reports/internal/pathmap"
)

// Failure is one failed test.
type Failure struct {
	Name    string `json:"name"`
	Message string `json:"message,omitempty"`
	// Path and Line locate the failure in the repository, if the runner prints that.
	Path string `json:"path,omitempty"`
	Line int    `json:"line,omitempty"`
	// Suite distinguishes tests of one name, where Name does not.
	Suite string `json:"-"`
	// Detail is the runner's unmasked output for the test.
	Detail string `json:"-"`
}

// IsSameTest reports whether f and other name the same test.
func (f Failure) IsSameTest(other Failure) bool {
	return f.Name == other.Name && f.Suite == other.Suite
}

type failurePatterns struct{ header, jestNotice, section, message, location, word, buildFailure, missingSymbol, uncounted *regexp.Regexp }

var getFailurePatterns = sync.OnceValue(func() failurePatterns {
	return failurePatterns{
		// Go, pytest, unittest, Cargo, Jest, Vitest, Surefire, Gradle, TAP, RSpec, GoogleTest and .NET.
		header: regexp.MustCompile(`^(?:--- FAIL: (\S+) \(|(?:FAILED|ERROR) (\S+\.py(?:::[^\s\[]+(?:\[.*?\])?)?)(?: |$)|---- (\S+) stdout ----$|(?:FAIL|ERROR): (\w+ \(\S+\))|` +
			`test (\S+) \.\.\. FAILED$|● (.+)$|FAIL +(?:\|\S+\| +)?(\S+ > .+)$|\[ERROR\] (\S+).* <<< (?:FAILURE|ERROR)!$|(\S+ > .+) FAILED$|not ok \d+ - ([^#]+)$|` +
			`rspec \S+ # (.+)$|\[  FAILED  \] (\S+\.[^\s,]+)|Failed (\S.*) \[[<\d][\w .]*s\]$)`),
		jestNotice: regexp.MustCompile(`^● (?:Console$|Test suite failed to run|\w+ (?:Warning|Error)\b|Cannot log after| )`),
		// The output of a test can precede its result. A line without a name ends a section.
		section:  regexp.MustCompile(`^(?:_+ (?:ERROR at \w+ of )?([^_ ].*?) _+$|=== (?:RUN|CONT|NAME) +(\S+)$|\[ RUN      \] (\S+)$|--- (?:PASS|SKIP): |={3,} |test \S+ \.\.\. |failures:$|(?:FAIL|ok  )\t)`),
		message:  regexp.MustCompile(`(?m)^(?:E +(.+)|\S+\.go:\d+: (.+)|((?:[\w.]*(?:Error|Exception)\b|assertion |expect\().*))$`),
		location: regexp.MustCompile(`((?:[A-Za-z]:)?[^\s:"'()\[\]<>]+\.[A-Za-z]+)(?::(?:line )?|", line )(\d+)`),
		word:     regexp.MustCompile(`\w{4,}`),
		buildFailure: regexp.MustCompile(`(?m)^FAIL\t\S+ \[(?:build|setup) failed\]|errors? during collection|ERROR collecting|ImportError while|collection failure|_FailedTest|` +
			`^error: could not compile|COMPILATION ERROR|Compilation (?:failed|error)|: error (?:TS|CS)\d+|Test suite failed to run|Failed Suites \d|error occurred while loading|` +
			`ERR_MODULE_NOT_FOUND|does not provide an export named|^\S+:\d+:\d+: (?:fatal )?error: `),
		missingSymbol: regexp.MustCompile(`\b(?:ImportError|ModuleNotFoundError)\b|module '\S+' has no attribute|(?:\(0 ?, ?\S+\)|__vi\S+|TypeError: \w+) is not a (?:function|constructor)|uninitialized constant`),
		uncounted:     regexp.MustCompile(`(?m)Unhandled (?:Error|Rejection)|occurred outside of examples|forked VM terminated|process didn't exit successfully.*signal`),
	}
})

// IsBuildFailure reports whether output shows that code did not compile or load.
func IsBuildFailure(output string) bool { return getFailurePatterns().buildFailure.MatchString(output) }

// HasUnnamedFailure reports whether output shows a failure outside any test.
func HasUnnamedFailure(output string) bool {
	return IsBuildFailure(output) || getFailurePatterns().uncounted.MatchString(output)
}

// IsLoadError reports whether the test failed because it could not be loaded or uses a
// name that does not exist, and so reached no assertion.
func (f Failure) IsLoadError() bool {
	isFile := slices.Contains([]string{".py", ".js", ".jsx", ".mjs", ".ts", ".tsx"}, path.Ext(f.Name)) && !strings.ContainsAny(f.Name, " :")
	return isFile || IsBuildFailure(f.Name+"\n"+f.Message) || getFailurePatterns().missingSymbol.MatchString(f.Message)
}

// findFailedTests returns the failed tests that the trimmed lines name, with their output.
func findFailedTests(lines []string) []Failure {
	const maxDetailLines = 200
	patterns := getFailurePatterns()
	var failures []Failure
	details := map[string][]string{}
	seen := map[string]bool{}
	section := ""
	packageStart := 0
	for _, line := range lines {
		if patterns.jestNotice.MatchString(line) {
			section = ""
		} else if m := patterns.header.FindStringSubmatch(line); m != nil {
			section = strings.Join(m[1:], "")
			if !seen[section] {
				seen[section] = true
				failures = append(failures, Failure{Name: section})
			}
		} else if m := patterns.section.FindStringSubmatch(line); m != nil {
			section = strings.Join(m[1:], "")
		}
		if section != "" && len(details[section]) < maxDetailLines {
			details[section] = append(details[section], line)
		}
		if m := getGoPatterns().packageResult.FindStringSubmatch(line); m != nil {
			setDetails(failures[packageStart:], m[2], details)
			packageStart = len(failures)
			clear(details)
			clear(seen)
		}
	}
	setDetails(failures[packageStart:], "", details)
	return failures
}

func setDetails(failures []Failure, suite string, details map[string][]string) {
	for i := range failures {
		f := &failures[i]
		lines := details[f.Name]
		if _, pytestName, found := strings.Cut(f.Name, ".py::"); found {
			lines = slices.Concat(details[strings.ReplaceAll(pytestName, "::", ".")], lines)
		}
		f.Suite = suite
		f.Detail = strings.Join(lines, "\n")
		if m := getFailurePatterns().message.FindStringSubmatch(f.Detail); m != nil {
			f.Message = strings.Join(m[1:], "")
		}
	}
}

// LocateFailures sets the path and line of the first MaxListedTests failures, from the
// locations in their output that are files of c.
func LocateFailures(c *change.Change, failures []Failure) {
	if len(failures) == 0 {
		return
	}
	files, isFullTree, err := pathmap.ListFiles(c)
	if err != nil {
		return // a failure without a location still blocks
	}
	for i := range failures[:min(len(failures), MaxListedTests)] {
		failures[i].resolveLocation(c, files, isFullTree)
	}
}

// resolveLocation prefers a file that contains the test's name, because a stack trace also lists
// the code under test, and Go and Java print only base names.
func (f *Failure) resolveLocation(c *change.Change, files []string, isFullTree bool) {
	const maxLocations = 50
	patterns := getFailurePatterns()
	locations := patterns.location.FindAllStringSubmatch(f.Detail, maxLocations)
	var names []string
	for _, m := range locations {
		names = append(names, m[1])
	}
	resolved := pathmap.Resolve(names, files, isFullTree)
	words := patterns.word.FindAllString(f.Name, -1)
	bestScore := -1
	for _, m := range locations {
		if strings.Contains(m[1], "node_modules") || strings.Contains(m[1], "site-packages") {
			continue
		}
		for _, candidate := range resolved[m[1]] {
			score := countWordsInFile(c.After, candidate.File, words)
			if score > bestScore && (score > 0 || len(resolved[m[1]]) == 1) {
				bestScore = score
				f.Path = candidate.File
				f.Line = cmp.Or(parseCount(m[2]), 1)
			}
		}
	}
}

func countWordsInFile(tree change.Tree, file string, words []string) (count int) {
	content := file
	if tree != nil {
		data, _ := tree.Read(file)
		content += string(data)
	}
	for _, word := range words {
		if strings.Contains(content, word) {
			count++
		}
	}
	return count
}
