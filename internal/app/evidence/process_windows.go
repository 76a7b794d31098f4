package evidence

import (
	"context"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// setProcessGroup makes cmd.Cancel kill the process tree of cmd, because a test
// runner's workers outlive a killed shell.
func setProcessGroup(cmd *exec.Cmd) {
	cmd.Cancel = func() error {
		if cmd.ProcessState != nil {
			return nil // Windows may already have reused the process id
		}
		return exec.CommandContext(context.Background(), "taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}
}

// findBash returns the bash of Git for Windows. The first bash on PATH is often
// the launcher of WSL, which has none of the project's tools.
func findBash() string {
	execPath, err := exec.CommandContext(context.Background(), "git", "--exec-path").Output()
	if err != nil {
		return "bash"
	}
	// The exec path is ROOT/mingw64/libexec/git-core.
	return filepath.Join(strings.TrimSpace(string(execPath)), "..", "..", "..", "bin", "bash.exe")
}
