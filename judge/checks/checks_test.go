package checks_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/changetest"
	"github.com/org/loopward/internal/testutil/checktest"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks"
)

func TestInputOverLimitIsReportedAsGap(t *testing.T) {
	t.Parallel()
	nestedAliases := "a0: &a0 [x, x]\n"
	for i := 1; i < 60; i++ {
		nestedAliases += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	oversized := testutil.Files{
		"deep.json":                  strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000),
		"deep.yml":                   strings.Repeat("{a: ", 20_000),
		"deep.go":                    "package a\nvar v = " + strings.Repeat("(", 200_000),
		"long.yml":                   "[" + strings.Repeat("a,", 1_300_000) + "]",
		".github/workflows/bomb.yml": nestedAliases,
		".github/workflows/loop.yml": "a: &a [*a]\n",
		".github/workflows/deep.yml": checktest.FormatWorkflow("- run: echo ${{ " + strings.Repeat("(", 100_000) + " }}"),
	}
	files := testutil.Files{"bomb.yml": nestedAliases} // only a workflow's aliases are expanded
	maps.Copy(files, oversized)
	result := runAllChecks(t, changetest.FromFiles(t, nil, files))
	for name := range oversized {
		if !slices.ContainsFunc(result.Gaps, func(g judge.Gap) bool { return strings.HasSuffix(g.Subject, " "+name) }) {
			t.Errorf("no gap for %s", name)
		}
	}
	if len(result.Gaps) != len(oversized) {
		t.Errorf("got %v", result.Gaps)
	}
}

func TestPatchInputReportsUncheckedFiles(t *testing.T) {
	t.Parallel()
	long := "[\n" + strings.Repeat("1,\n", 20)
	result := runAllChecks(t, changetest.FromPatch(t,
		testutil.Files{"long.json": long + "1]\n", "short.json": "{}\n", ".github/workflows/a.yml": checktest.FormatWorkflow("- run: a")},
		testutil.Files{"long.json": long + "2]\n", "short.json": "{\n", "new.go": "package\n", ".github/workflows/a.yml": checktest.FormatWorkflow("- run: b")}))
	var got []string
	for _, f := range result.Findings {
		got = append(got, f.Rule+" "+f.Path)
	}
	if expected := []string{"syntax/go new.go", "syntax/json short.json", "policy/workflow .github/workflows/a.yml"}; !slices.Equal(got, expected) {
		t.Errorf("got %q, expected %q", got, expected)
	}
	if notes := strings.Join(result.Notes, "\n"); !strings.Contains(notes, "the syntax of 1 file") || !strings.Contains(notes, "the workflow syntax of 1 file") {
		t.Errorf("got notes %q", notes)
	}
}

// FuzzChecks adds the same content as a file of each supported type.
func FuzzChecks(f *testing.F) {
	f.Add("{\"a\": [1, /* b */ \"\\\"\",], // c\n}")
	f.Add(checktest.FormatWorkflow("- run: echo ${{ github.sha }} \u200b"))
	f.Add("[tool.ruff]\nx = 1\n<<<<<<< a\n```\n")
	f.Fuzz(func(t *testing.T, content string) {
		var c change.Change
		for _, name := range []string{"a.json", "tsconfig.json", "a.yml", "a.go", "a.md", "pyproject.toml", ".github/workflows/a.yml"} {
			c.Files = append(c.Files, checktest.NewAddedFile(name, content))
		}
		for _, finding := range runAllChecks(t, &c).Findings {
			if finding.Line < 0 || finding.Line > len(c.Files[0].Hunks[0].Lines)+1 || finding.Message == "" {
				t.Errorf("got %+v", finding)
			}
		}
	})
}

func runAllChecks(t *testing.T, c *change.Change) (result judge.Result) {
	t.Helper()
	for _, check := range checks.All {
		result.Add(checktest.Run(t, check, c))
	}
	return result
}
