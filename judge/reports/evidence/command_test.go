package evidence_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge/reports/evidence"
)

func TestJSONAssertions(t *testing.T) {
	const stdout = `{"failed": 0, "rate": 81.5, "ok": true, "state": "all good", "errors": [], "none": null, "suites": [{"n": "7"}]}`
	for assertion, expected := range map[string]bool{
		"failed == 0": true, "failed==0.0": true, "failed != 0": false, "failed > -1": true,
		"rate >= 80": true, "rate < 9": false, "ok == true": true, "ok != false": true, "ok == false": false,
		"state == all good": true, `state == "all good"`: true, "state != 'bad'": true,
		"errors.# == 0": true, "none == null": true, "state != null": true, `suites.0.n == "7"`: true,
		"suites.0.n == 7": false, "suites.0.n != 8": false, "renamed != 1": false, "renamed == null": false, "errors != 1": false,
	} {
		actual := evidence.Expectations{JSON: []string{assertion}}.CheckOutput(evidence.Output{Stdout: stdout})
		if len(actual) != 1 || actual[0].Passed != expected || (!expected && actual[0].Actual == "") {
			t.Errorf("%s: got %+v, expected passed=%t", assertion, actual, expected)
		}
	}
	if actual := (evidence.Expectations{JSON: []string{"failed == 0"}}).CheckOutput(evidence.Output{Stdout: `{"failed": 0} {"failed": 3}`}); actual[0].Passed {
		t.Error("expected the assertion to fail on a second JSON value")
	}
}

func TestTextAssertions(t *testing.T) {
	expectations := evidence.Expectations{Contains: []string{"12 passed"}, NotContains: []string{"panic:"}, Matches: []string{`^coverage: [89]\d%$`}}
	for output, expected := range map[evidence.Output]string{
		{Combined: "\x1b[32m12\x1b[0m passed\r\ncoverage: 85%\r\n"}: "+++",
		{Combined: "11 passed\npanic: x\ncoverage: 45%"}:            "---",
		{Combined: "12 passed\ncoverage: 85%", Truncated: true}:     "---",
	} {
		actual := ""
		for _, a := range expectations.CheckOutput(output) {
			actual += map[bool]string{true: "+", false: "-"}[a.Passed]
		}
		if actual != expected {
			t.Errorf("%+v: got %s, expected %s", output, actual, expected)
		}
	}
}

func TestValidateRejectsInvalidCommands(t *testing.T) {
	for expectedError, c := range map[string]evidence.Command{
		"name is missing":       {Run: "x"},
		"run is missing":        {Name: "x"},
		"invalid timeout":       {Name: "x", Run: "x", Timeout: "10"},
		"inside the repo":       {Name: "x", Run: "x", JUnit: "../r.xml"},
		"invalid RE2":           {Name: "x", Run: "x", Expect: evidence.Expectations{Matches: []string{"(?=x)"}}},
		"expected a comparison": {Name: "x", Run: "x", Expect: evidence.Expectations{JSON: []string{"failed = 0"}}},
		"require a number":      {Name: "x", Run: "x", Expect: evidence.Expectations{JSON: []string{"state > good"}}},
		"empty string":          {Name: "x", Run: "x", Expect: evidence.Expectations{Contains: []string{""}}},
	} {
		if err := c.Validate(); err == nil || !strings.Contains(err.Error(), expectedError) {
			t.Errorf("got %v, expected an error about %q", err, expectedError)
		}
	}
}

// Ledgers and evidence reports store digests, so their values must not change.
func TestCommandDigestIsStable(t *testing.T) {
	expectations := evidence.Expectations{
		ExitCode: 1, Contains: []string{"a"}, NotContains: []string{"b"}, Matches: []string{"c"}, JSON: []string{"d == 0"},
	}
	for expected, command := range map[string]evidence.Command{
		"b23f046f877b31ff": {Name: "tests", Run: "make test", Timeout: "90s", JUnit: "out/*.xml", BaseTests: true, Expect: expectations},
		"4233ed1dcc4ac9c4": {Name: "build", Run: "make"},
	} {
		if actual := command.ComputeDigest(); actual != expected {
			t.Errorf("%s: got digest %s, expected %s", command.Name, actual, expected)
		}
	}
}

func TestOnlyTestCommandsSetTestStatus(t *testing.T) {
	for run, expected := range map[string]bool{
		"go test ./...": true, "npm run test:unit": true, "python -m pytest -q": true, "make test": true,
		"ruff check src tests": false, "eslint test/": false, `test -z "$(gofmt -l .)"`: false, "npx tsc@latest": false,
	} {
		command := evidence.Command{Name: "ci", Run: run}
		code := 0
		report := &evidence.Report{Runs: []evidence.Run{{Name: "ci", Digest: command.ComputeDigest(), ExitCode: &code}}}
		if status := evidence.Evaluate(&change.Change{}, []evidence.Command{command}, report).TestStatus; (status.PassingRun != "") != expected {
			t.Errorf("%s: got %+v", run, status)
		}
	}
}

func FuzzReport(f *testing.F) {
	command := evidence.Command{Name: "tests", Run: "x", BaseTests: true, Expect: evidence.Expectations{JSON: []string{"a == 1"}}}
	code := 0
	seed, _ := json.Marshal(evidence.Report{FormatVersion: evidence.FormatVersion, Head: "h", Runs: []evidence.Run{{
		Name: "tests", Digest: command.ComputeDigest(), ExitCode: &code,
		Assertions: []evidence.Assertion{{Passed: true}}, BaseTests: &evidence.BaseTestResult{},
	}}})
	f.Add(seed, "a.b.# >= 1")
	f.Fuzz(func(t *testing.T, data []byte, assertion string) {
		evidence.Expectations{JSON: []string{assertion}}.CheckOutput(evidence.Output{Stdout: string(data)})
		report, err := evidence.ReadReport(data)
		if err != nil || len(report.Runs) != 1 {
			return
		}
		evaluation := evidence.Evaluate(&change.Change{}, []evidence.Command{command}, report)
		run := report.Runs[0]
		if len(evaluation.CommandDigests) == 1 && len(evaluation.Findings)+len(evaluation.Gaps) == 0 && (run.ExitCode == nil || *run.ExitCode != 0 || !run.Assertions[0].Passed || run.BaseTests.Failed) {
			t.Errorf("a failed run passed: %s", data)
		}
	})
}
