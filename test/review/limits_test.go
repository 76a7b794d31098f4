//go:build linux

package review_test

import (
	"archive/zip"
	"strings"
	"testing"

	"github.com/org/loopward/audit/render"
	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/expect"
	"github.com/org/loopward/judge"
)

// runWithResourceLimits runs loopward with limits of 1 GiB of memory and 30 s of CPU time.
func runWithResourceLimits(t *testing.T, dir string, args ...string) testutil.CommandResult {
	t.Helper()
	cmd := testutil.NewCommand(t, dir, args...)
	cmd.Path = "/bin/sh"
	cmd.Args = append([]string{"sh", "-c", `ulimit -d 1048576 && ulimit -t 30 && exec "$@"`, "sh"}, cmd.Args...)
	return testutil.Run(t, cmd)
}

func buildNestedInput(opening, closing string) string {
	return strings.Repeat(opening, 200_000) + strings.Repeat(closing, 200_000) + "\n"
}

func createOversizedZip(t *testing.T, name string) string {
	t.Helper()
	var compressed strings.Builder
	archive := zip.NewWriter(&compressed)
	file, err := archive.Create(name)
	for i, megabyte := 0, make([]byte, 1<<20); i < 300 && err == nil; i++ {
		_, err = file.Write(megabyte)
	}
	if err != nil || archive.Close() != nil {
		t.Fatal(err)
	}
	return writeTempFile(t, compressed.String())
}

func TestOversizedInputIsRejectedWithinResourceLimits(t *testing.T) {
	t.Parallel()
	before := testutil.Files{"a.json": "[]\n", "a.yml": "[]\n", "a.go": "package a\n"}
	for name, c := range map[string]struct {
		files  testutil.Files
		report string
		cause  string
	}{
		"too many lines": {files: testutil.Files{"a.txt": strings.Repeat("\n", change.MaxLines)}, cause: "over the limit"},
		"too many bytes": {files: testutil.Files{"a.txt": strings.Repeat("x", change.MaxBytes)}, cause: "over the limit"},
		"deep JSON":      {files: testutil.Files{"a.json": buildNestedInput("[", "]")}, cause: "nesting depth"},
		"deep YAML":      {files: testutil.Files{"a.yml": buildNestedInput("[", "]")}, cause: "nesting depth"},
		"deep Go":        {files: testutil.Files{"a.go": "package a\n\nvar v = " + buildNestedInput("(", ")")}, cause: "nesting depth"},
		"deep report":    {report: writeTempFile(t, `{"runs":[{"results":[],"properties":`+buildNestedInput("[", "]")+"}]}"), cause: "depth"},
		"inflating zip":  {report: createOversizedZip(t, "lint.sarif"), cause: "MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			args := []string{"review", "--head", "HEAD", "--format", "json", "--gate", "auto"}
			if c.report != "" {
				args = append(args, "--report", c.report)
			}
			record := expect.Verdict(t, runWithResourceLimits(t, testutil.NewBranch(t, before, c.files).Dir, args...), judge.Incomplete)
			if output := render.Terminal(record, false); !strings.Contains(output, c.cause) {
				t.Errorf("the verdict does not contain %q:\n%.2000s", c.cause, output)
			}
		})
	}
	if out := runWithResourceLimits(t, t.TempDir(), "replay", createOversizedZip(t, "audit.json")); out.ExitCode != judge.ExitUsage || !strings.Contains(out.Stderr, "over the limit") {
		t.Errorf("got %+v", out)
	}
}

func TestDeeplyNestedTestFileIsComparedByTokens(t *testing.T) {
	t.Parallel()
	repo := testutil.NewBranch(t,
		testutil.Files{"test_a.py": "def test_a():\n    assert f(1) == 2\n    assert f(2) == 3\n"},
		testutil.Files{"test_a.py": "def test_a():\n    assert f(1) == 2\n    x = " + buildNestedInput("[", "]")})
	record := expect.Verdict(t, runWithResourceLimits(t, repo.Dir, "review", "--head", "HEAD", "--format", "json"), judge.NeedsHuman)
	if depth := record.Files[0].Depth; depth != judge.DepthTokens {
		t.Errorf("got the depth %q, expected %q", depth, judge.DepthTokens)
	}
}
