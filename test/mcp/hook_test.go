package mcp_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/policy"
)

// The hook's entry is installed as git's own hook, which is how pre-commit runs it.
func TestPreCommitHookReviewsStagedChanges(t *testing.T) {
	t.Parallel()
	var hooks []struct{ Entry string }
	manifest, err := os.ReadFile(filepath.Join(testutil.FindModuleRoot(t), ".pre-commit-hooks.yaml"))
	if err != nil || yaml.Unmarshal(manifest, &hooks) != nil || len(hooks) != 2 {
		t.Fatalf("no hook in %q: %v", manifest, err)
	}
	binDir := t.TempDir()
	err = errors.Join(
		os.Symlink(testutil.BuildBinary(t), filepath.Join(binDir, "loopward")),
		os.WriteFile(filepath.Join(binDir, "pre-commit"), []byte("#!/bin/sh\n"+hooks[1].Entry+"\n"), 0o755))
	if err != nil {
		t.Fatal(err)
	}
	r := testutil.NewRepo(t, nil)
	r.RunGit("update-ref", "-d", "HEAD")
	assertCommit := func(files testutil.Files, expected string) {
		t.Helper()
		r.WriteFiles(files)
		for name := range files {
			r.RunGit("add", name)
		}
		cmd := exec.Command("git", "-c", "core.hooksPath="+binDir, "commit", "-qm", "Change files")
		cmd.Dir = r.Dir
		cmd.Env = testutil.BuildEnv("PATH=" + binDir + string(os.PathListSeparator) + os.Getenv("PATH"))
		if out, err := cmd.CombinedOutput(); (err == nil) != (expected == "PASS") || !strings.Contains(string(out), expected) {
			t.Fatalf("got %v, expected %s:\n%s", err, expected, out)
		}
	}
	assertCommit(testutil.Files{"a.json": "{}\n"}, "PASS")
	assertCommit(testutil.Files{policy.Path: "model: openai:x\nevidence: {commands: [{name: tests, run: 'false'}]}\n"}, "PASS")
	assertCommit(testutil.Files{"a.json": "{\n"}, "syntax/")

	r.RunGit("reset", "-q") // a.json is still invalid, but is no longer staged
	assertCommit(testutil.Files{"b.txt": "x\n"}, "PASS")
	if a := startSession(t, r, nil).assertCall("should_continue", nil, ""); a.Round != 0 {
		t.Errorf("the hook incremented the round count: %+v", a)
	}
}
