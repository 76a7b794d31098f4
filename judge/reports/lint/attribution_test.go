package lint_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/changetest"
	"github.com/org/loopward/judge/reports/lint"
)

func TestErrorsOutsideAddedLines(t *testing.T) {
	c := changetest.FromFiles(t, testutil.Files{
		"price/tax.go":       "package price\n\nfunc Rate() int { return 1 }\n",
		"price/net.go":       "package price\n\nvar net = Rate()\nvar old = legacy()\n",
		"app/views.py":       "import json\nimport sys\nx = json.dumps(1)\ny=2\n",
		"web/api.ts":         "export function load(\n  id: string,\n) {}\n",
		"web/page.ts":        "load('a');\nimport './date-format';\nconst value: number = other();\n",
		"web/date-format.ts": "export {};\n",
		"Main.java":          "class Main {\n  int a = 1;\n  int b = 2;\n}\n",
	}, testutil.Files{
		"price/tax.go":       "package price\n\nfunc Rate(country string) int { return 1 }\n",
		"app/views.py":       "import sys\nx = json.dumps(1)\ny=2\n",
		"web/api.ts":         "export function load(\n  id: string,\n  force: boolean,\n) {}\n",
		"web/date-format.ts": testutil.Deleted,
		"Main.java":          "class Main {\n  int a = 1\n  int b = 2;\n}\n",
	})
	for line, expected := range map[string]string{
		"price/net.go:3:11: not enough arguments in call to Rate":                                      "out/problem price/net.go:3 high",
		"price/net.go:4:11: undefined: legacy (typecheck)":                                             "",
		"price/net.go:3:11: result of Rate is unused (unused)":                                         "",
		"app/views.py:2:5: F821 Undefined name `json`":                                                 "out/F821 app/views.py:2 high",
		"app/views.py:3:2: E225 missing whitespace around operator":                                    "out/E225 app/views.py:3 low",
		"app/views.py:3:1: E305 expected 2 blank lines":                                                "out/E305 app/views.py:3 low",
		"app/views.py:3:1: warning: undefined name":                                                    "",
		"app/views.py: error: Duplicate module named \"views\"":                                        "out/problem app/views.py:0 high",
		"web/page.ts(1,1): error TS2554: Expected 2 arguments, but got 1.":                             "out/TS2554 web/page.ts:1 high",
		"web/page.ts:2:8 - error TS2307: Cannot find module './date-format'.":                          "out/TS2307 web/page.ts:2 high",
		"web/page.ts(3,7): error TS2322: Type 'string' is not assignable to type 'number'.":            "",
		"Main.java:3: error: illegal start of type\n  int b = 2;\n  ^\n1 error":                        "out/problem Main.java:3 high",
		"[ERROR] /ci/Main.java:[3,3] ';' expected":                                                     "out/problem Main.java:3 high",
		`<checkstyle><file name="Main.java"><error severity="error" message="x"/></file></checkstyle>`: "out/problem Main.java:0 high",
	} {
		actual, result, _ := evaluateReport(t, c, "out.txt", line+"\n")
		if strings.Join(actual, "; ") != expected || len(result.Gaps) > 0 {
			t.Errorf("%s: got %q and %v, expected %q", line, actual, result.Gaps, expected)
		}
	}
}

func TestCompilerFormats(t *testing.T) {
	c := changetest.FromFiles(t, nil, testutil.Files{"My App/a.src": "1\n2\n3\n"})
	for output, expected := range map[string]string{
		`  1>C:\ci\My App\a.src(2,5): error CS0103: The name 'x' does not exist [C:\ci\My App\a.csproj]`: "CS0103 2 high",
		strings.Repeat("My App/a.src(2,5,2,9): warning CA1822: Mark as static [/ci/a.csproj]\n", 2):      "CA1822 2 medium",
		"My App/a.src(3) : fatal error C1083: Cannot open include file":                                  "C1083 3 high",
		"e: file:///ci/My%20App/a.src:2:9 Unresolved reference 'x'.":                                     "problem 2 high",
		"My App/a.src:1:81: [warning] line too long (line-length)":                                       "line-length 1 medium",
		"w: file:///ci/My%20App/a.src:2:9 Variable is never used":                                        "problem 2 medium",
		"[WARN] /ci/My App/a.src:2:1: Missing a comment. [JavadocType]":                                  "JavadocType 2 medium",
		"error[E0425]: cannot find value `x`\n --> My App/a.src:3:5\n  |\n3 | x\n  | ^\n":                "E0425 3 high",
		"  /ci/My App/a.src:1:1 - warning: Import is unused (reportUnusedImport)":                        "reportUnusedImport 1 medium",
		"PHP Parse error:  syntax error, unexpected end of file in My App/a.src on line 3":               "problem 3 high",
		"My App/a.src: line 1, col 2, Warning - Unexpected console. (no-console)":                        "no-console 1 medium",
		"My App/a.src:1:1: warning: see b.src:3:4 - it is " + strings.Repeat("long ", 20_000):            "problem 1 medium",
	} {
		actual, result, _ := evaluateReport(t, c, "out.txt", output)
		if !slices.Equal(actual, []string{"out/" + strings.Replace(expected, " ", " My App/a.src:", 1)}) || len(result.Gaps) > 0 {
			t.Errorf("%.80s: got %q and %v, expected %q", output, actual, result.Gaps, expected)
		}
	}
}

func TestTextIsCleanOnlyIfRecognised(t *testing.T) {
	c := changetest.FromFiles(t, testutil.Files{"old.c": "1\n2\n"}, testutil.Files{"new.c": "1\n"})
	const oldWarning = "old.c:1:1: warning: unused\n"
	for output, expectedClean := range map[string]bool{
		"> app@1.0.0 lint\n> ruff check\n\nAll checks passed!\n":                    true,
		"level=warning msg=\"The linter 'tenv' is deprecated\"\n0 issues.\n":        true,
		"> Task :compileJava\n" + oldWarning + "\nBUILD SUCCESSFUL in 1s\n":         true,
		"old.c:1:1: unchecked (errcheck)\nfail(err)\n^\n1 issues:\n* errcheck: 1\n": true,
		"old.c:1:1: error: style\nmake: *** [Makefile:2: lint] Error 1\n":           true,

		"level=warning msg=\"[runner] Can't run linter goanalysis\"\n0 issues.\n":                                           false,
		"warning: No Python files found under the given path(s)\nAll checks passed!":                                        false,
		"the plugin went away\n0 issues.\n":                                                                                 false,
		oldWarning + "Killed\n":                                                                                             false,
		oldWarning + "make: *** [Makefile:2: lint] Error 2\n":                                                               false,
		oldWarning + "> Task :check FAILED\n":                                                                               false,
		oldWarning + "the rest is from another tool\n":                                                                      false,
		oldWarning + "error TS5058: The specified path does not exist.\n":                                                   false,
		"<checkstyle/>\nlevel=error msg=\"Timeout exceeded\"\n":                                                             false,
		"old.c:1: error: bad  [syntax]\nFound 1 error in 1 file (errors prevented further checking)\n":                      false,
		"old.c:2: AssertionError\n":                                                                                         false,
		"old.c:2: Failure\nExpected equality of these values:\n":                                                            false,
		"[]\nOops! Something went wrong: the config failed to load\n":                                                       false,
		`<checkstyle><file name="."><error severity="error" message="x"/></file></checkstyle>`:                              false,
		`{"runs": [{"results": [{"level": "error", "message": {"text": "no lock file"}}]}]}`:                                false,
		`{"runs": [{"results": [], "invocations": [{"toolExecutionNotifications": [{"level": "error", "message": {}}]}]}]}`: false,
	} {
		report, err := lint.ParseReport("out.txt", []byte(output))
		if err != nil && !errors.Is(err, lint.ErrNotReport) {
			t.Fatal(err)
		}
		result, _ := lint.Evaluate(c, report, strings.Clone)
		if isClean := err == nil && len(result.Gaps) == 0; isClean != expectedClean {
			t.Errorf("%q: got %v and %v, expected clean=%t", output, err, result.Gaps, expectedClean)
		}
	}
}

func TestPathThatFitsRootAndSubproject(t *testing.T) {
	c := changetest.FromFiles(t,
		testutil.Files{"lib/a.py": "1\n2\n3\n", "api/lib/a.py": "1\n", "setup.py": "1\n"},
		testutil.Files{"api/lib/a.py": "1\n2\n3\n4\n"})
	for output, expected := range map[string]string{
		"lib/a.py:4:1: bad":                    "out/problem api/lib/a.py:4 high",
		"/app/lib/a.py:4:1: bad":               "out/problem api/lib/a.py:4 high",
		"lib/a.py:2:1: bad":                    "gap",
		"lib/a.py:1:1: bad":                    "",
		"lib/a.py:2:1: bad\nsetup.py:1:1: bad": "",
	} {
		actual, result, _ := evaluateReport(t, c, "out.txt", output)
		if len(result.Gaps) > 0 {
			actual = append(actual, "gap")
		}
		if strings.Join(actual, "; ") != expected {
			t.Errorf("%q: got %q, expected %q", output, actual, expected)
		}
	}
}
