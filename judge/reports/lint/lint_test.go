package lint_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/changetest"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/reports/lint"
)

// evaluateReport parses and evaluates data, and formats each finding as "rule
// path:line severity".
func evaluateReport(t *testing.T, c *change.Change, name, data string) ([]string, judge.Result, lint.Counts) {
	t.Helper()
	report, err := lint.ParseReport(name, []byte(data))
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	result, counts := lint.Evaluate(c, report, strings.Clone)
	var actual []string
	for _, f := range result.Findings {
		actual = append(actual, fmt.Sprintf("%s %s:%d %s", strings.TrimPrefix(f.Rule, "lint/"), f.Path, f.Line, f.Severity))
	}
	return actual, result, counts
}

func readFixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// encodeUTF16WithCRLF encodes s as PowerShell's output redirection does.
func encodeUTF16WithCRLF(s string) string {
	out := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(strings.ReplaceAll(s, "\n", "\r\n"))) {
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

// The reports in testdata are from golangci-lint 2.12, ESLint 9.39, ruff 0.16,
// ShellCheck 0.9 and reviewdog 0.20. golangci-lint ran in the directory "service".
func TestParseRealLinterOutput(t *testing.T) {
	lines := strings.Repeat("line\n", 7)
	c := changetest.FromFiles(t,
		testutil.Files{"tools/größe.py": "import os\n"},
		testutil.Files{"tools/größe.py": "import os\n" + lines, "service/store/store.go": lines, "web/cart total.js": lines, "scripts/run.sh": lines})
	buildGolangciFindings := func(tool string) []string { return []string{tool + "/errcheck service/store/store.go:6 high"} }
	buildRuffFindings := func(tool, severity string) []string {
		findings := []string{tool + "/F401 tools/größe.py:1 low", tool + "/F821 tools/größe.py:5 " + severity}
		if severity != "high" {
			return findings[1:]
		}
		return findings
	}
	buildShellcheckFindings := func(prefix string) []string {
		return []string{
			prefix + "SC2034 scripts/run.sh:2 medium", prefix + "SC2086 scripts/run.sh:3 low",
			prefix + "SC2034 scripts/run.sh:4 medium", prefix + "SC2068 scripts/run.sh:4 high",
		}
	}
	for name, expected := range map[string][]string{
		"golangci-lint.sarif":        buildGolangciFindings("golangci-lint"),
		"golangci-lint-stdout.sarif": buildGolangciFindings("golangci-lint"),
		"golangci-lint.xml":          buildGolangciFindings("golangci-lint"),
		"golangci-lint.txt":          buildGolangciFindings("golangci-lint"),
		"eslint.json":                {"eslint/no-unused-vars web/cart total.js:2 medium", "eslint/no-undef web/cart total.js:3 high"},
		"eslint-stylish.txt":         {"eslint-stylish/no-unused-vars web/cart total.js:2 medium", "eslint-stylish/no-undef web/cart total.js:3 high"},
		"ruff.sarif":                 buildRuffFindings("ruff", "high"),
		"ruff.rdjson":                buildRuffFindings("ruff", "medium"),
		"ruff.txt":                   buildRuffFindings("ruff", "high"),
		"ruff-full.txt":              buildRuffFindings("ruff-full", "high"),
		"ruff-colour.txt":            buildRuffFindings("ruff-colour", "high"),
		"shellcheck.txt":             buildShellcheckFindings("shellcheck/"),
		"shellcheck.xml":             buildShellcheckFindings("shellcheck/"),
		"reviewdog.rdjsonl":          buildShellcheckFindings("shellcheck/ShellCheck."),
	} {
		data := readFixture(t, name)
		for encoding, data := range map[string]string{"as written": data, "from PowerShell": encodeUTF16WithCRLF(data), "with a BOM": "\ufeff\n" + data} {
			actual, result, counts := evaluateReport(t, c, name, data)
			if !slices.Equal(actual, expected) || len(result.Gaps) > 0 || strings.HasPrefix(name, "ruff") != (counts.OnUnchangedLines == 1) {
				t.Errorf("%s %s: got %q and %+v, expected %q", name, encoding, actual, counts, expected)
			}
		}
	}
}

func TestParseReportRejectsInvalidInput(t *testing.T) {
	nonReports := []string{
		"sh: 1: eslint: not found", "2024-05-01T12:30:45: started\n12:30:45: done", "dial 10.0.0.1:443: refused\nlocalhost:80: refused",
		"panic: boom\n\t/src/main.go:12 +0x1d", "{}", `{"message": "Not Found"}`, "[{}]", "[1]", "<html><p>502</p></html>", `{"runs": [1]}`,
	}
	names, _ := filepath.Glob("testdata/other-*")
	for _, name := range names {
		nonReports = append(nonReports, readFixture(t, filepath.Base(name)))
	}
	for _, data := range nonReports {
		if _, err := lint.ParseReport("report", []byte(data)); !errors.Is(err, lint.ErrNotReport) {
			t.Errorf("%.60q: got %v", data, err)
		}
	}
	for data, expectedError := range map[string]string{
		`{"runs": []}`: "did not start", `{"runs": [{"results": null, "invocations": [{"executionSuccessful": true}]}]}`: "results is null",
		" \n": "empty", `{"runs": null}`: "did not start", `{"runs": [{"tool": {}}]}`: "no results field",
		`{"runs": [{"results": [], "invocations": [{"executionSuccessful": false}]}]}`: "failed to run",
		"{\"runs\": [\n{\"results\": [}":                                               "line 2", `<checkstyle><file name="a"><exception/></file></checkstyle>`: "failed",
		`{"runs": ` + strings.Repeat("[", 1e5): "expected a JSON object", `{"x": ` + strings.Repeat("[", 1e5): "depth",
		"<checkstyle>" + strings.Repeat("<a>", 1e5): "not checkstyle", strings.Repeat("a:1:x\n", lint.MaxResults+1): "limit",
	} {
		if _, err := lint.ParseReport("report.sarif", []byte(data)); err == nil || !strings.Contains(err.Error(), expectedError) {
			t.Errorf("%.60q: got %v, expected %q", data, err, expectedError)
		}
	}
}

func TestParseReportRejectsTruncatedInput(t *testing.T) {
	for _, name := range []string{"golangci-lint.sarif", "eslint.json", "ruff.rdjson", "shellcheck.xml"} {
		data := strings.TrimSpace(readFixture(t, name))
		for end := range len(data) {
			if _, err := lint.ParseReport(name, []byte(data[:end])); err == nil {
				t.Fatalf("%s was read with only %d of its %d bytes", name, end, len(data))
			}
		}
	}
}

func TestEmptyReportsHaveZeroCounts(t *testing.T) {
	for _, data := range []string{"", "All checks passed!\n", "0 issues.\n", "[]", "<checkstyle/>", `{"runs": [{"results": []}]}`, `{"source": {"name": "a"}}`} {
		if _, _, counts := evaluateReport(t, &change.Change{}, "lint.out", data); counts != (lint.Counts{}) {
			t.Errorf("%q: got %+v", data, counts)
		}
	}
}

func TestSARIFReferences(t *testing.T) {
	c := changetest.FromFiles(t, testutil.Files{"src/a b.c": "1\n2\n", "a b.c": "x\n"}, testutil.Files{"src/a b.c": "1\n2\n3\n"})
	buildResult := func(fields, region string) string {
		return `{` + fields + `, "locations": [{"physicalLocation": {"artifactLocation": {"index": 0}, "region": {` + region + `}}}]}`
	}
	const thirdLine = `"startLine": 3`
	actual, _, counts := evaluateReport(t, c, "a.sarif", `{"runs": [{"results": [`+strings.Join([]string{
		buildResult(`"ruleIndex": 0`, thirdLine),
		buildResult(`"ruleId": "plain"`, thirdLine),
		buildResult(`"ruleId": "range", "level": "error"`, `"startLine": 1, "endLine": 4`),
		buildResult(`"ruleId": "strict"`, `"startLine": 1, "endLine": 2`),
		buildResult(`"ruleId": "strict", "suppressions": [{"kind": "inSource"}]`, thirdLine),
		buildResult(`"ruleId": "strict", "kind": "pass"`, thirdLine),
		`{"ruleId": "strict"}`,
	}, ",")+`],
		"artifacts": [{"location": {"uri": "a%20b.c", "uriBaseId": "SRC"}}],
		"originalUriBaseIds": {"SRC": {"uri": "src/", "uriBaseId": "ROOT"}, "ROOT": {"uri": "file:///C:/work/"}},
		"tool": {"driver": {"name": "Some Tool", "rules": [{"id": "strict", "defaultConfiguration": {"level": "error"}}]}}}]}`)
	expected := []string{"some-tool/strict src/a b.c:3 high", "some-tool/plain src/a b.c:3 medium", "some-tool/range src/a b.c:3 high", "some-tool/strict src/a b.c:1 low"}
	if !slices.Equal(actual, expected) || counts != (lint.Counts{Total: 5, Errors: 2, Warnings: 1, OnUnchangedLines: 1, Unmatched: 1}) {
		t.Errorf("got %q and %+v", actual, counts)
	}
}

func TestPathResolution(t *testing.T) {
	changed := testutil.Files{}
	for _, name := range []string{"main.go", "api/main.go", "api/store/db.go", "api/util.go", "web/util.go", "web/lib/a b.js", "index.js"} {
		changed[name] = name + "\n"
	}
	c := changetest.FromFiles(t, testutil.Files{"old/main.go": "old\n"}, changed)
	for _, test := range []struct {
		reported, expected []string
		unmatched          int
	}{
		{reported: []string{"./main.go", "web/util.go"}, expected: []string{"main.go", "web/util.go"}},
		{reported: []string{"/home/runner/work/shop/shop/api/main.go"}, expected: []string{"api/main.go"}},
		{reported: []string{"/ci/old/main.go"}},
		{reported: []string{`D:\a\shop\web\lib\a b.js`}, expected: []string{"web/lib/a b.js"}},
		{reported: []string{"file:///ci/web/lib/a%20b.js"}, expected: []string{"web/lib/a b.js"}},
		{reported: []string{"../store/db.go"}, expected: []string{"api/store/db.go"}},
		{reported: []string{"/app/store/db.go"}, expected: []string{"api/store/db.go"}},
		{reported: []string{"store/db.go", "main.go", "util.go"}, expected: []string{"api/store/db.go", "api/main.go", "api/util.go"}},
		{reported: []string{"/ci/api/index.js", "/ci/api/main.go"}, expected: []string{"index.js", "main.go"}},
		{reported: []string{"/ci/api/util.go", "/ci/node_modules/x/index.js"}, expected: []string{"api/util.go"}, unmatched: 1},
		{reported: []string{"dist/db.go", "dist/index.js", "ore/db.go"}, unmatched: 3},
	} {
		_, result, counts := evaluateReport(t, c, "lint.txt", strings.Join(test.reported, ":1:1: bad\n")+":1:1: bad\n")
		var actual []string
		for _, f := range result.Findings {
			actual = append(actual, f.Path)
		}
		if !slices.Equal(actual, test.expected) || counts.Unmatched != test.unmatched || len(result.Notes) != min(1, test.unmatched) {
			t.Errorf("%q: got %q, %+v and %q", test.reported, actual, counts, result.Notes)
		}
	}

	_, result, counts := evaluateReport(t, c, "lint.txt", "util.go:1:1: bad\n")
	if counts.Ambiguous != 1 || len(result.Gaps) != 1 || !strings.Contains(result.Gaps[0].Reason, "api/util.go and web/util.go") {
		t.Errorf("an ambiguous error: got %+v and %+v", result, counts)
	}
	_, result, _ = evaluateReport(t, c, "lint.txt", "util.go:1:1: warning: odd\n")
	if len(result.Gaps) != 0 || len(result.Notes) != 1 {
		t.Errorf("an ambiguous warning: got %+v", result)
	}
}

func TestFindingLimitKeepsErrors(t *testing.T) {
	c := changetest.FromFiles(t, nil, testutil.Files{"a.c": "x\n"})
	actual, result, counts := evaluateReport(t, c, "cc.txt", strings.Repeat("a.c:1:1: warning: odd\n", 1500)+"a.c:1:1: error: bad\n")
	if len(actual) != 1001 || actual[1000] != "cc/problem a.c:1 high" || counts.Warnings != 1500 || len(result.Notes) != 1 {
		t.Errorf("got %d findings, %+v and %q", len(actual), counts, result.Notes)
	}
}

func FuzzParseReport(f *testing.F) {
	names, _ := filepath.Glob("testdata/*.*")
	for _, name := range names {
		f.Add([]byte(readFixture(f, filepath.Base(name))))
	}
	c := &change.Change{Files: []*change.File{{Path: "scripts/run.sh", Status: change.Added}}}
	f.Fuzz(func(t *testing.T, data []byte) {
		report, err := lint.ParseReport("report", data)
		if err != nil {
			return
		}
		_, counts := lint.Evaluate(c, report, strings.Clone)
		if report.Format == "" || counts.Total != counts.Errors+counts.Warnings+counts.OnUnchangedLines+counts.Unmatched+counts.Ambiguous {
			t.Errorf("got format %q and %+v", report.Format, counts)
		}
	})
}

// pathOnlyTree is a change.Tree that lists the paths of a change's files and has no
// content.
type pathOnlyTree []*change.File

func (pathOnlyTree) Read(string) ([]byte, error) { return nil, os.ErrNotExist }

func (l pathOnlyTree) Paths() (paths []string, _ error) {
	for _, f := range l {
		paths = append(paths, f.Path)
	}
	return paths, nil
}

func BenchmarkReportOf200000Results(b *testing.B) {
	const files, results = 5000, 200_000
	var c change.Change
	for i := range files {
		hunk := change.Hunk{Lines: []change.Line{{Text: "x", New: 1, Op: change.Add}}}
		c.Files = append(c.Files, &change.File{Path: fmt.Sprintf("pkg%d/index.js", i), Status: change.Modified, Hunks: []change.Hunk{hunk}})
	}
	list := make([]string, results)
	for i := range list {
		list[i] = fmt.Sprintf(`{"ruleId":"no-undef","level":"error","message":{"text":"'name%d' is not defined."},"locations":[{"physicalLocation":`+
			`{"artifactLocation":{"uri":"file:///ci/pkg%d/index.js"},"region":{"startLine":%d}}}]}`, i, i%files, 1+i/files)
	}
	c.After = pathOnlyTree(c.Files)
	data := []byte(`{"runs":[{"results":[` + strings.Join(list, ",") + `]}]}`)
	b.SetBytes(int64(len(data)))
	b.ReportAllocs()
	for b.Loop() {
		report, err := lint.ParseReport("eslint.sarif", data)
		if _, counts := lint.Evaluate(&c, report, strings.Clone); err != nil || counts.Errors != files {
			b.Fatal(counts, err)
		}
	}
}
