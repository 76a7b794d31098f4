package model

import (
	"maps"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/judge"
)

// expectInPrompt checks that a prompt contains exactly the texts that map to true.
func expectInPrompt(t *testing.T, prompt string, texts map[string]bool) {
	t.Helper()
	for text, expected := range texts {
		if strings.Contains(prompt, text) != expected {
			t.Errorf("expected the presence of %q to be %t in:\n%s", text, expected, prompt)
		}
	}
}

func TestPromptHasCallersDefinitionsAndOtherImplementations(t *testing.T) {
	for extension, define := range map[string]func(name, body string) string{
		".py": func(name, body string) string { return "def " + name + "(cart):\n    return " + body + "\n" },
		".go": func(name, body string) string {
			return "package p\n\nfunc " + name + "(cart int) int {\n\treturn " + body + "\n}\n"
		},
		".rb": func(name, body string) string { return "def " + name + "(cart)\n  " + body + "\nend\n" },
	} {
		t.Run(extension, func(t *testing.T) {
			t.Parallel()
			before := testutil.Files{
				"shop/total" + extension:    define("compute_total", "0"),
				"web/checkout" + extension:  define("show_page", "compute_total(cart) + 101"),
				"tax/rates" + extension:     define("add_tax", "102"),
				"other/total" + extension:   define("compute_total", "103"),
				"other/unused" + extension:  define("send_mail", "104"),
				"vendor/copied" + extension: define("show_copy", "compute_total(cart) + 105"),
			}
			got := newSession(t, fakemodel.Approve(), before, testutil.Files{"shop/total" + extension: define("compute_total", "add_tax(cart)")}).review(judge.Pass)
			expectInPrompt(t, got.calls[0].User, map[string]bool{"+ 101\n": true, "102\n": true, "103\n": true, "104\n": false, "105\n": false})
		})
	}
}

func TestContextIsBoundedAndKeepsTheEnclosingFunction(t *testing.T) {
	source := buildFunctions(600)
	got := newSession(t, fakemodel.Approve(), testutil.Files{"many.go": source}, testutil.Files{"many.go": strings.Replace(source, "step(300, 9)", "0", 1)}).review(judge.Pass)
	expectInPrompt(t, got.calls[0].User, map[string]bool{"func F300(": true, "func F100(": false})
}

func TestLicenseHeaderIsOmittedButNotCodeInIt(t *testing.T) {
	got := newSession(t, fakemodel.Approve(), nil, testutil.Files{
		"a.c": "/*\n * Copyright First\n * Licensed under MIT.\n */\nint a;\n",
		"b.c": "/*\n * Copyright Second\n * Licensed under MIT.\n */ int hidden; /*\n */\nint b;\n",
	}).review(judge.Pass)
	expectInPrompt(t, got.calls[0].User, map[string]bool{"First": false, "5+ int a;": true, "int hidden;": true})
}

func TestRelatedFilesShareABatchAndEachBatchListsTheRest(t *testing.T) {
	after := buildLargeFiles(2)
	maps.Copy(after, testutil.Files{"a/cart.cfg": "cart = 1\n", "tests/test_cart.cfg": "cart == 1\n"})
	got := newSession(t, fakemodel.Approve(), buildPolicy("concurrency: 1"), after).review(judge.Pass)
	expectInPrompt(t, got.calls[0].User, map[string]bool{"=== a/cart.cfg": true, "=== tests/test_cart.cfg": true, "  table01.cfg (added)": true})
}

func TestPushRereadsTheUsersOfWhatItChanges(t *testing.T) {
	s := newSession(t, fakemodel.Approve(), nil, testutil.Files{"calc.go": correctSource, "caller.go": callerSource, "far.go": "package calc\n\nvar far = 1\n"})
	s.review(judge.Pass)
	s.Commit(testutil.Files{"calc.go": faultySource})
	expectInPrompt(t, s.review(judge.Pass).calls[0].User, map[string]bool{"+ \treturn Mean(1, n)": true, "+ var far": false})
	s.review(judge.Pass).expectCalls(t, 0)
}

func TestInstructionsComeFromTheBaseAndApplyByPath(t *testing.T) {
	before := testutil.Files{
		"AGENTS.md": "Root agents.\n", "CLAUDE.md": "@AGENTS.md\n", "REVIEW.md": "\ufeffRoot review.\r\n", ".github/copilot-instructions.md": "Root Copilot.\n",
		"api/CLAUDE.md": "Parent directory.\n", "api/v1/REVIEW.md": "Own directory.\n", "web/AGENTS.md": "Other directory.\n",
		".github/instructions/a.instructions.md": "---\r\napplyTo: \"docs/**,**/*.{cfg,ini}\"\r\n---\r\nMatching glob.\r\n",
		".github/instructions/b.instructions.md": "---\napplyTo: **/*.ts\n---\nOther glob.\n",
		".github/instructions/c.instructions.md": "---\napplyTo: '**'\nexcludeAgent: code-review\n---\nOther agent.\n",
	}
	got := newSession(t, fakemodel.Approve(), before, testutil.Files{"api/v1/a.cfg": "a = 1\n", "api/v1/REVIEW.md": "From the change.\n"}).review(judge.Pass, "--gate", "auto")
	expectInPrompt(t, got.calls[0].System, map[string]bool{
		"Root agents.": true, "Root review.\n": true, "Root Copilot.": true, "Parent directory.": true, "Own directory.": true, "Matching glob.": true,
		"@AGENTS.md": false, "Other directory.": false, "Other glob.": false, "Other agent.": false, "From the change.": false,
	})
}

func buildNotebook(code, plot string) string {
	return "{\n \"cells\": [\n  {\n   \"cell_type\": \"code\",\n   \"outputs\": [\n    {\n     \"data\": {\n      \"image/png\": \"" + strings.Repeat(plot, 40_000) +
		"\"\n     }\n    }\n   ],\n   \"source\": [\n    \"n = len(rows)\\n\",\n    \"" + code + "\"\n   ]\n  }\n ],\n \"nbformat\": 4\n}\n"
}

func TestNotebookIsReviewedByItsCells(t *testing.T) {
	before := testutil.Files{"eda.ipynb": buildNotebook("mean = sum / n", "AAAA")}
	s := newSession(t, fakemodel.Flag(faultyExpression), before, testutil.Files{"eda.ipynb": buildNotebook(`print(\"mean\", `+faultyExpression+")", "BBBB")})
	got := s.review(judge.Blocked)
	expectInPrompt(t, got.joinPrompts(), map[string]bool{`14+ print("mean", `: true, "- mean = sum / n": true, "13  n = len(rows)": true, "AAAA": false, "BBBB": false})
	if got.Findings[0].Line != 14 {
		t.Errorf("findings: %+v", got.Findings)
	}

	got = newSession(t, fakemodel.Approve(), before, testutil.Files{"eda.ipynb": buildNotebook("mean = sum / n", "BBBB")}).review(judge.Pass)
	got.expectCalls(t, 0)
	if got.Files[0].Status != judge.Excluded {
		t.Errorf("files: %+v", got.Files)
	}

	got = newSession(t, fakemodel.Approve(), nil, testutil.Files{"script.ipynb": "erase_all()\n"}).review(judge.Pass)
	expectInPrompt(t, got.joinPrompts(), map[string]bool{"1+ erase_all()": true})
}

func TestSubmodulesAndLFSPointersAreNamedAsNotRead(t *testing.T) {
	buildPointer := func(digit string) string {
		return "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat(digit, 64) + "\nsize 12\n"
	}
	s := newSession(t, fakemodel.Approve(), testutil.Files{"model.dat": buildPointer("a")}, testutil.Files{"model.dat": buildPointer("b"), "trick.sh": buildPointer("c") + "erase_all\n"})
	for _, digit := range []string{"1", "2"} {
		s.RunGit("update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat(digit, 40)+",library")
		s.RunGit("commit", "-q", "-m", "Move the submodule")
		got := s.review(judge.Pass, "--head", "topic")
		for _, file := range got.Files {
			if isNotRead := file.Status == judge.Excluded && strings.Contains(file.Reason, "not read"); isNotRead == (file.Path == "trick.sh") || len(got.Files) != 3 {
				t.Errorf("%+v of %d files", file, len(got.Files))
			}
		}
		s.RunGit("branch", "-f", "main", "topic")
		s.WriteFiles(testutil.Files{"model.dat": buildPointer("d"), "trick.sh": "erase_nothing\n"})
		s.RunGit("add", "model.dat", "trick.sh")
	}
}

func TestFileThatThePolicyExcludesReachesNoPrompt(t *testing.T) {
	before := testutil.Files{"calc.go": correctSource, "private.go": callerSource}
	maps.Copy(before, buildPolicy("exclude: [private.go]"))
	defect := newDefect("high", 0.9, "Zero.")
	defect.Evidence = []string{"private.go:5"}
	script := fakemodel.Sequence(callTool("read", "private.go", ""), callTool("search", "", "Mean("), fakemodel.Report(defect))
	got := newSession(t, script, before, testutil.Files{"calc.go": faultySource}).review(judge.Blocked)
	expectInPrompt(t, got.joinPrompts(), map[string]bool{"the policy excludes": true, guardCondition: false, "Mean(1, n)": false})
}
