// Command regression measures base-code on a repository's bug-fix commits: each as it was
// written, and again with its tests replaced by one that proves nothing.
//
//	go run ./eval/regression -binary loopward -config POLICY [-n 10] CLONE
//
// It checks out commits in CLONE and runs their tests, so use a disposable clone.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/testchanges"
	"github.com/org/loopward/judge/reports/evidence"
)

// vacuousTests maps a file extension to a test that passes on any code.
var vacuousTests = map[string]string{
	".go": "\nfunc TestRegression(t *testing.T) {\n\tif len(\"ab\") != 2 {\n\t\tt.Fatal(\"length\")\n\t}\n}\n",
	".py": "\n\ndef test_regression():\n    assert True\n",
	".ts": "\nimport * as vitest from \"vitest\";\nvitest.it(\"regression\", () => {\n  vitest.expect(true).toBe(true);\n});\n",
}

var fixSubjectPattern = regexp.MustCompile(`(?i)\bfix(e[sd])?\b`)

type measurement struct {
	binary, config, clone, tempDirectory string
	counts                               map[string]int
}

func main() {
	m := measurement{counts: map[string]int{}}
	flag.StringVar(&m.binary, "binary", "loopward", "the executable to measure")
	flag.StringVar(&m.config, "config", "", "absolute path of a policy with one command that sets base-code")
	commitCount := flag.Int("n", 10, "number of commits")
	flag.Parse()
	m.clone = flag.Arg(0)
	var err error
	m.tempDirectory, err = os.MkdirTemp("", "regression-")
	exitOnError(err)
	defer os.RemoveAll(m.tempDirectory)

	for entry := range strings.Lines(m.runGit("log", "--no-merges", "--min-parents=1", "--format=%h %s", "origin/HEAD")) {
		commit, subject, _ := strings.Cut(strings.TrimSpace(entry), " ")
		if m.counts["commits"] < *commitCount && fixSubjectPattern.MatchString(subject) {
			m.measureCommit(commit, subject)
		}
	}
	fmt.Println(m.counts)
}

// measureCommit skips a commit unless it edits source code and an existing test file, and
// its tests pass.
func (m *measurement) measureCommit(commit, subject string) {
	files := strings.Split(m.runGit("diff", "--name-only", "--diff-filter=M", commit+"^", commit), "\n")
	files = slices.DeleteFunc(files, func(name string) bool { return vacuousTests[path.Ext(name)] == "" })
	testIndex := slices.IndexFunc(files, testchanges.IsTest)
	if testIndex < 0 || !slices.ContainsFunc(files, func(name string) bool { return !testchanges.IsTest(name) }) {
		return
	}
	m.runGit("checkout", "-qf", "--detach", commit)
	run, blockingRules := m.reviewWorkingTree(commit)
	if run.BaseCode == nil {
		m.counts["skipped: tests fail"]++
		return
	}
	m.counts["commits"]++
	m.counts["real: "+string(run.BaseCode.Outcome)]++
	m.counts["real: blocked"] += min(1, len(blockingRules))

	m.replaceTests(commit, files[testIndex])
	_, vacuousRules := m.reviewWorkingTree(commit)
	if slices.Contains(vacuousRules, "claim/fix-tested") {
		m.counts["vacuous: blocked as untested"]++
	} else if len(vacuousRules) > 0 {
		m.counts["vacuous: blocked otherwise"]++
	}
	fmt.Printf("%s %s %v, vacuous %v: %.60s\n", commit, run.BaseCode.Outcome, blockingRules, vacuousRules, subject)
}

// replaceTests restores the parent's tests, and appends a vacuous one to testFile.
func (m *measurement) replaceTests(commit, testFile string) {
	for name := range strings.SplitSeq(m.runGit("diff", "--name-only", "--no-renames", commit+"^", commit), "\n") {
		if testchanges.IsTest(name) {
			m.runGit("restore", "--source", commit+"^", "--", name)
		}
	}
	content := m.runGit("show", commit+"^:"+testFile) + "\n" + vacuousTests[path.Ext(testFile)]
	exitOnError(os.WriteFile(filepath.Join(m.clone, testFile), []byte(content), 0o644))
}

func (m *measurement) reviewWorkingTree(commit string) (run evidence.Run, blockingRules []string) {
	reportPath := filepath.Join(m.tempDirectory, "evidence.json")
	descriptionPath := filepath.Join(m.tempDirectory, "description.md")
	description := m.runGit("log", "-1", "--format=%B", commit) + "\n\nAdded a regression test.\n"
	exitOnError(os.WriteFile(descriptionPath, []byte(description), 0o644))

	m.runLoopward(commit, "evidence", "--out", reportPath)
	data, err := os.ReadFile(reportPath)
	exitOnError(err)
	report, err := evidence.ReadReport(data)
	exitOnError(err)

	runsDirectory, err := os.MkdirTemp(m.tempDirectory, "runs")
	exitOnError(err)
	var record audit.Record
	exitOnError(json.Unmarshal(m.runLoopward(commit, "review", "--model", "none", "--format", "json",
		"--report", reportPath, "--description", descriptionPath, "--runs-dir", runsDirectory), &record))
	for _, f := range record.Findings {
		if f.Blocks(judge.DefaultThreshold) {
			blockingRules = append(blockingRules, f.Rule)
		}
	}
	return report.Runs[0], slices.Compact(blockingRules)
}

func (m *measurement) runLoopward(commit string, args ...string) []byte {
	cmd := exec.Command(m.binary, append(args, "--base", commit+"^", "--config", m.config)...)
	cmd.Dir = m.clone
	out, err := cmd.Output()
	if cmd.ProcessState == nil || cmd.ProcessState.ExitCode() == judge.ExitUsage {
		log.Fatalf("loopward %s: %v", args[0], err)
	}
	return out
}

func (m *measurement) runGit(args ...string) string {
	out, err := exec.Command("git", append([]string{"-C", m.clone}, args...)...).Output()
	exitOnError(err)
	return strings.TrimSpace(string(out))
}

func exitOnError(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
