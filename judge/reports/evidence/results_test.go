package evidence_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/org/loopward/judge/reports/evidence"
)

func formatResults(tests evidence.TestResults) string {
	s := tests.String()
	for _, f := range tests.Failures {
		s += "; " + strings.TrimSuffix(f.Name+": "+f.Message, ": ")
	}
	return s
}

func readFixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// buildEncodingVariants returns content with each line ending and encoding that
// Windows tools produce.
func buildEncodingVariants(t *testing.T, content string) map[string]string {
	t.Helper()
	crlf := strings.ReplaceAll(content, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	if err != nil {
		t.Fatal(err)
	}
	return map[string]string{"clean": content, "crlf": crlf, "cr": strings.ReplaceAll(content, "\n", "\r"), "bom": "\uFEFF" + content, "utf-16": utf16}
}

// The files in testdata were written by the runners that they are named for.
func TestParseRealRunnerOutput(t *testing.T) {
	for name, expected := range map[string]string{
		"cargo.txt":     "1 failed, 1 passed, 1 skipped; bad: assertion `left == right` failed",
		"go.txt":        "1 failed, 0 passed; TestBad: no",
		"jest.txt":      "1 failed, 1 passed, 1 skipped; sum › bad",
		"mocha.txt":     "1 failed, 1 passed, 1 skipped",
		"node-spec.txt": "1 failed, 1 passed",
		"node-tap.txt":  "1 failed, 1 passed; bad",
		"unittest.txt":  "1 failed, 1 passed; test_bad (ut.T.test_bad): AssertionError: 1 != 2",
		"vitest.txt":    "1 failed, 1 passed, 1 skipped; a.test.js > sum > bad: Error: no",
		"jest.xml":      "1 failed, 1 passed, 1 skipped; sum bad: Error: no",
		"node.xml":      "1 failed, 1 passed; test.bad: no",
		"vitest.xml":    "1 failed, 1 passed, 1 skipped; a.test.js.sum > bad: no",

		"pytest.txt":             "3 failed, 1 passed; test_a.py::test_bad[a b]: AssertionError: assert 'a b' == 'z'; test_a.py::test_bad[c]: AssertionError: assert 'c' == 'z'; test_a.py::test_esc: assert 0",
		"pytest.xml":             "3 failed, 1 passed; test_a.test_bad[a b]: AssertionError: assert 'a b' == 'z'; test_a.test_bad[c]: AssertionError: assert 'c' == 'z'; test_a.test_esc: assert 0",
		"pytest-quiet.txt":       "3 failed, 3 passed; test_a.py::test_bad[a b]: AssertionError: assert 'a b' == 'z'; test_a.py::test_bad[c]: AssertionError: assert 'c' == 'z'; test_a.py::test_esc: assert 0",
		"pytest-interrupted.txt": "0 failed, 1 passed, unfinished",
		"pytest-interrupted.xml": "0 failed, 1 passed, unfinished",
		"pytest-exited.txt":      "0 failed, 0 passed, unfinished",
		"cargo-crashed.txt":      "1 failed, 1 passed",
		"cargo-quiet.txt":        "1 failed, 1 passed; bad: assertion failed: false",
		"vitest-unhandled.txt":   "1 failed, 1 passed",
		"go-events.txt":          "2 failed, 1 passed; TestBad/sub: no; TestBad",
	} {
		for encoding, content := range buildEncodingVariants(t, readFixture(t, name)) {
			tests, found := evidence.ReadOutput(content)
			if strings.HasSuffix(name, ".xml") {
				var err error
				tests, err = evidence.ReadJUnit([]byte(content))
				found = err == nil
			}
			if actual := formatResults(tests); !found || actual != expected {
				t.Errorf("%s as %s: got %q (found: %t), expected %q", name, encoding, actual, found, expected)
			}
		}
	}
}

func TestParseSummaryLines(t *testing.T) {
	for output, expected := range map[string]string{
		"3 failed, 0 passed":                         "3 failed, 0 passed",
		"0 failed, 3 passed\n":                       "0 failed, 3 passed",
		"\x1b[31m3 failed\x1b[0m, 10 passed in 1.2s": "3 failed, 10 passed",
		"=== 1 error in 0.10s ===":                   "1 failed, 0 passed",
		"=== no tests ran in 0.01s ===":              "0 failed, 0 passed",
		"FAILED t/test_a.py::test_b - assert 1\n== 1 failed, 2 passed, 1 xfailed, 3 warnings in 61.2s (0:01:01) ==": "1 failed, 2 passed, 1 skipped; t/test_a.py::test_b",
		"[ERROR] Tests run: 9, Failures: 1, Errors: 2, Skipped: 1\n[INFO] BUILD FAILURE":                            "3 failed, 5 passed, 1 skipped",
		"Test Suites: 1 failed, 1 total\nTests:       0 total":                                                      "1 failed, 0 passed",
		"?   \tx/a\t[no test files]\nok  \tx/b\t0.1s [no tests to run]":                                             "0 failed, 0 passed",
		"FAIL\tx/a [build failed]\nok  \tx/b\t(cached)":                                                             "1 failed, 1 passed",
		"    FAIL\tnested\t0.1s\nok  \tx/b\t0.1s":                                                                   "0 failed, 1 passed",
		"1 failed in 1s\nretrying\n1 passed in 1s":                                                                  "0 failed, 1 passed",
		"ok  \tx/a\t0.1s\n=== RUN   TestB\n--- FAIL: TestB (0.00s)":                                                 "1 failed, 1 passed; TestB",
		"ok  \tx/a\t0.1s\n=== RUN   TestB":                                                                          "0 failed, 1 passed, unfinished",
		"=== test session starts ===\n=== 2 passed, 1 snapshot kept in 1.2s ===":                                    "0 failed, 2 passed",
		"FAILED t.py::a\n1 failed in 1s\nagain\n1 passed in 1s":                                                     "0 failed, 1 passed",
		"=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS":                                                            "",
		"ERROR app.py is not formatted":                                                                             "",
		"● Console\n● adds\nTest Suites: 1 failed, 1 total\nTests: 1 failed, 1 total":                               "1 failed, 0 passed; adds",
		"3 passed in 1s\nnext suite\n2 skipped in 1s":                                                               "0 failed, 3 passed",
		"2 errors, 1 warning":                      "",
		"✖ 3 problems (3 errors, 0 warnings)":      "",
		"Found 2 errors in 1 file":                 "",
		"2 errors in 3 files":                      "",
		"the upload said 3 failed, 0 passed today": "",
	} {
		tests, found := evidence.ReadOutput(output)
		if actual := formatResults(tests); found != (expected != "") || (found && actual != expected) {
			t.Errorf("%q: got %q (found: %t), expected %q", output, actual, found, expected)
		}
	}
}

func TestSavedLogCountsEverySuite(t *testing.T) {
	log := "2 failed, 1 passed in 1s\n" + strings.Repeat("building\n", 100) + "5 passed in 1s\n"
	if tests, _ := evidence.ReadLog(log); tests.String() != "2 failed, 6 passed" {
		t.Errorf("got %s", tests)
	}
	if tests, _ := evidence.ReadLog("FAIL\tx/a\t0.1s\nok  \tx/a\t0.1s\n"); tests.Failed != 1 {
		t.Errorf("with a package that ran twice: got %s", tests)
	}
}

func TestReadJUnit(t *testing.T) {
	for name, c := range map[string]struct{ xml, expected string }{
		"counts only":       {`<testsuite tests="3" failures="3"/>`, "3 failed, 0 passed"},
		"root counts only":  {`<testsuites tests="1,200" errors="1" skipped="2"></testsuites>`, "1 failed, 1197 passed, 2 skipped"},
		"counts understate": {`<testsuite failures="0"><testcase name="a"><error>boom</error></testcase></testsuite>`, "1 failed, 0 passed; a: boom"},
		"cases understate":  {`<testsuite errors="1"><testcase name="a"/></testsuite>`, "1 failed, 1 passed"},
		"suite error":       {`<testsuite name="s"><error message="no database"/></testsuite>`, "1 failed, 0 passed; s: no database"},
		"nested suites":     {`<testsuites failures="1"><testsuite failures="1"><testsuite><testcase name="a"><failure/></testcase></testsuite></testsuite></testsuites>`, "1 failed, 0 passed; a"},
		"passed on retry":   {`<testsuite><testcase name="a"><flakyFailure message="x"/></testcase></testsuite>`, "0 failed, 1 passed, 1 flaky"},
		"status attribute":  {`<testsuite><testcase name="a" status="FAILED"/><testcase name="b" status="notrun"/></testsuite>`, "1 failed, 0 passed, 1 skipped; a"},
		"two documents":     {`<testsuite><testcase name="a"/></testsuite><?xml version="1.0"?><testsuite tests="1" failures="1"/>`, "1 failed, 1 passed"},
		"colour and latin-1": {"<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?><testsuite><testcase name=\"a\"><failure>&#27;[31mred\x1b[0m\x00</failure><system-out>\xe9</system-out></testcase></testsuite>",
			"1 failed, 0 passed; a: red"},
		"truncated":  {`<testsuite><testcase name="a"/>`, "error: truncated"},
		"other root": {`<checkstyle/>`, "error: not JUnit XML"},
		"deep":       {strings.Repeat("<testsuite>", 100_000), "error: nesting depth"},
	} {
		tests, err := evidence.ReadJUnit([]byte(c.xml))
		if expectedError, expectsError := strings.CutPrefix(c.expected, "error: "); expectsError {
			if err == nil || !strings.Contains(err.Error(), expectedError) {
				t.Errorf("%s: got error %v, expected one containing %q", name, err, expectedError)
			}
		} else if actual := formatResults(tests); err != nil || strings.TrimSpace(actual) != c.expected {
			t.Errorf("%s: got %q, %v; expected %q", name, actual, err, c.expected)
		}
	}
}

func TestFailuresPastLimitAreCounted(t *testing.T) {
	tests, err := evidence.ReadJUnit([]byte("<testsuite>" + strings.Repeat(`<testcase name="a"><failure/></testcase>`, 500) + "</testsuite>"))
	findings := tests.BuildFindings("junit.xml", "")
	if err != nil || len(findings) != 21 || !strings.Contains(findings[20].Message, "500 failed") {
		t.Errorf("got %d findings, %v", len(findings), err)
	}
}

func FuzzTestResults(f *testing.F) {
	names, _ := filepath.Glob("testdata/*.*")
	for _, name := range names {
		f.Add(readFixture(f, filepath.Base(name)))
	}
	f.Fuzz(func(t *testing.T, data string) {
		fromXML, _ := evidence.ReadJUnit([]byte(data))
		fromLog, _ := evidence.ReadLog(data)
		for _, tests := range []evidence.TestResults{fromXML, fromLog} {
			if min(tests.Passed, tests.Failed, tests.Skipped) < 0 || (tests.Failed > 0) != (len(tests.BuildFindings("x", "")) > 0) {
				t.Errorf("counts and findings disagree: %+v", tests)
			}
		}
	})
}
