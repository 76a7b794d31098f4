package reports_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/changetest"
	"github.com/org/loopward/judge/reports"
)

func evaluateText(t *testing.T, c *change.Change, expectedOutcome, content string) reports.Result {
	t.Helper()
	return (&reviewSequence{T: t, change: c}).assertOutcome(expectedOutcome, reports.Source{Name: "output.log", Data: []byte(content)})
}

func TestTestLogOutcomes(t *testing.T) {
	c := changetest.FromFiles(t, testutil.Files{"cart.cc": "1\n2\n"}, testutil.Files{"pytest.ini": "[pytest]\n"})
	const googleTestStart = "[==========] Running 2 tests from 1 test suite.\n[ RUN      ] Cart.Total\n"
	for expected, logs := range map[string][]string{
		"pass": {
			"> Task :api:test NO-SOURCE\n> Task :core:test\n\nBUILD SUCCESSFUL in 1s\n",
			"12 examples, 0 failures, 1 pending\n", googleTestStart + "[  PASSED  ] 1 test.\n[  SKIPPED ] 1 test, listed below:\n",
			"Passed!  - Failed:     0, Passed:     4, Skipped:     0, Total:     4, Duration: 9 ms\n", "OK (3 tests, 5 assertions)\n",
			"[INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0\n[INFO] BUILD SUCCESS\n",
		},
		"blocked": {
			"CartTest > total() FAILED\n\n7 tests completed, 1 failed, 1 skipped\n", "0 examples, 0 failures, 1 error occurred outside of examples\n",
			googleTestStart + "cart.cc:2: Failure\n[  FAILED  ] Cart.Total (0 ms)\n[  PASSED  ] 1 test.\n[  FAILED  ] 1 test, listed below:\n",
			"Failed!  - Failed:     1, Passed:     4, Skipped:     0, Total:     5\n", "Tests: 3, Assertions: 3, Failures: 1.\n",
			"5 runs, 9 assertions, 0 failures, 1 errors, 0 skips\n", "50% tests passed, 1 tests failed out of 2\n",
			// No test ran.
			"[INFO] Tests are skipped.\n[INFO] BUILD SUCCESS\n", "> Task :test NO-SOURCE\n\nBUILD SUCCESSFUL in 1s\n",
			"=== 4 skipped in 0.1s ===\n", "2 examples, 0 failures, 2 pending\n", "--- SKIP: TestA (0.00s)\nPASS\nok  \tm\t0.1s\n",
			"\tm\t\tcoverage: 0.0% of statements\n", `<testsuite><testcase name="a"><skipped/></testcase></testsuite>`,
		},
		"incomplete": {
			googleTestStart, "    def test_total():\n>       assert 0\nE       assert 0\n\ncart.cc:2: AssertionError\n",
			"[INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0\n[INFO] BUILD FAILURE\n", "3 passed in 1s\nSegmentation fault (core dumped)\n",
			"cart.cc:1: warning: deprecated\n\nFAILURE: Build failed with an exception.\n",
		},
	} {
		for _, log := range logs {
			t.Run(log, func(t *testing.T) { evaluateText(t, c, expected, log) })
		}
	}
	evaluateText(t, changetest.FromFiles(t, nil, testutil.Files{"README.md": "x\n"}), "pass", "=== 4 skipped in 0.1s ===\n")
}

func TestRerunIsFlaky(t *testing.T) {
	const (
		failed = `<testcase classname="db" name="TestLock"><failure/></testcase>`
		passed = `<testcase classname="db" name="TestLock"/>`
	)
	for _, report := range []string{
		`<testsuites failures="2"><testsuite failures="2">` + failed + failed + passed + `</testsuite></testsuites>`,
		`<testsuite><testcase name="a"><flakyFailure/></testcase></testsuite>`,
		"--- FAIL: TestLock (0s)\nFAIL\tdb\t1s\n--- PASS: TestLock (0s)\nok  \tdb\t1s\n",
		"=== 3 passed, 2 rerun in 1.0s ===\n", "[WARNING] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0, Flakes: 1\n",
	} {
		if findings := evaluateText(t, &change.Change{}, "pass", report).Findings; len(findings) != 1 || findings[0].Rule != "evidence/flaky" {
			t.Errorf("%s: got %+v", report, findings)
		}
	}
	for _, report := range []string{
		`<testsuite>` + passed + failed + `</testsuite>`,
		`<testsuite failures="2">` + failed + passed + `</testsuite>`,
		`<testsuites><testsuite name="linux">` + failed + `</testsuite><testsuite name="macos">` + passed + `</testsuite></testsuites>`,
		`<testsuites name="jest tests"><testsuite>` + failed + passed + `</testsuite></testsuites>`,
		"--- FAIL: TestLock (0s)\nFAIL\tdb\t1s\n--- PASS: TestLock (0s)\nok  \tcache\t1s\n",
	} {
		evaluateText(t, &change.Change{}, "blocked", report)
	}
}

func TestSecretAtAnyOffsetIsMaskedWhole(t *testing.T) {
	const secret = "qzqzqz-0123456789-zqzqzq"
	c := changetest.FromFiles(t, nil, testutil.Files{"a.js": "x\n"})
	for _, template := range []string{
		"a.js:1:1: %s", "%s.js:1:1: bad", "0 issues.\nerror: %s", `{"runs": ["%s"]}`, `{"loopward_evidence": 1, "head": "%s"}`,
		`{"runs": [{"tool": {"driver": {"name": "%s"}}, "invocations": [{"executionSuccessful": false}]}]}`,
		`[{"filePath": "a.js", "messages": [{"ruleId": "%s", "line": 1, "message": "bad"}]}]`,
		`<checkstyle><file name="%s"><exception/></file></checkstyle>`, `<testsuite><testcase name="%s"><flakyFailure/></testcase></testsuite>`,
	} {
		for offset := 0; offset < 700; offset += 7 {
			source := reports.Source{Name: "out", Data: fmt.Appendf(nil, template, strings.Repeat("x", offset)+secret)}
			result := reports.Evaluate(c, reports.Settings{}, []reports.Source{source}, reports.Cache{}, strings.NewReplacer(secret, "***").Replace)
			if encoded, _ := json.Marshal(result); strings.Contains(string(encoded), secret[:4]) {
				t.Fatalf("%s at offset %d: %s", template, offset, encoded)
			}
		}
	}
}
