package testutil

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// KillGit is a fault for InjectGitFault that terminates the wrapper process with SIGKILL.
const KillGit = "kill -KILL $$"

// InjectGitFault returns a PATH environment entry whose git is a wrapper script.
// If the arguments contain substring, the wrapper first runs the shell command
// fault, in which $git is the path of the real executable.
func InjectGitFault(t testing.TB, substring, fault string) string {
	t.Helper()
	realGit, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	script := fmt.Sprintf("#!/bin/sh\ngit='%s'\ncase \"$*\" in *'%s'*) %s;; esac\nexec \"$git\" \"$@\"\n", realGit, substring, fault)
	if err := os.WriteFile(filepath.Join(dir, "git"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	return "PATH=" + dir + string(os.PathListSeparator) + os.Getenv("PATH")
}
