// Package goapi_test uses the public Go packages from another module.
package goapi_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/judge"
)

// buildExample compiles pipeline's example as the main package of a new module,
// which cannot import anything below internal/.
func buildExample(t *testing.T) string {
	t.Helper()
	root := testutil.FindModuleRoot(t)
	directory := t.TempDir()
	replacer := strings.NewReplacer(
		"package pipeline_test", "package main",
		"func ExampleRun()", "func main()",
		"module github.com/org/loopward\n", "module example.invalid/client\n",
		"tool github.com/org/loopward/cmd/loopward", fmt.Sprintf("require github.com/org/loopward v0.0.0\nreplace github.com/org/loopward => %q", root),
	)
	for source, destination := range map[string]string{"pipeline/example_test.go": "main.go", "go.mod": "go.mod", "go.sum": "go.sum"} {
		data, err := os.ReadFile(filepath.Join(root, source))
		if err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(directory, destination), []byte(replacer.Replace(string(data))), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	binary := filepath.Join(directory, "client")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", binary, ".")
	build.Dir = directory
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}
	return binary
}

func TestAnotherModuleGetsTheVerdictOfTheCLI(t *testing.T) {
	binary := buildExample(t)
	const test = "def test_total():\n    assert total([1]) == 1\n"
	base := testutil.Files{".github/loopward.yml": "block: [suppression]\n", "test_cart.py": test + "    assert total([]) == 0\n"}
	token := "ghp_" + "R8mK2xQ7vT4nB9wL3cY6dF1hJ5sZ0pAeGuXi"
	for name, c := range map[string]struct {
		head     testutil.Files
		expected judge.Outcome
	}{
		"documentation":     {testutil.Files{"NOTES.md": "Notes.\n"}, judge.Pass},
		"leaked token":      {testutil.Files{"client.py": "TOKEN = '" + token + "'\n"}, judge.Blocked},
		"removed assertion": {testutil.Files{"test_cart.py": test}, judge.NeedsHuman},
		"base policy":       {testutil.Files{"cart.py": "import os  # noqa: F401\n"}, judge.Blocked},
	} {
		t.Run(name, func(t *testing.T) {
			repo := testutil.NewBranch(t, base, c.head)
			record, err := audit.Read([]byte(repo.RunLoopward("review", "--format", "json").Stdout))
			if err != nil {
				t.Fatal(err)
			}
			client := exec.CommandContext(t.Context(), binary)
			client.Dir = repo.Dir
			client.Env = testutil.BuildEnv()
			got := testutil.Run(t, client)
			expected := fmt.Sprintln(c.expected, record.Score.Final, len(record.Findings))
			if record.Outcome != c.expected || got.Stdout != expected {
				t.Errorf("the CLI gave %s and the client %q, expected %q\n%s", record.Outcome, got.Stdout, expected, got.Stderr)
			}
		})
	}
}
