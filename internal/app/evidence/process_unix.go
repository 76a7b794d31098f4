//go:build unix

package evidence

import (
	"os/exec"
	"syscall"
)

// setProcessGroup makes cmd start in a new process group and makes cmd.Cancel kill
// that group, because a test runner's workers outlive a killed shell.
func setProcessGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

// findBash returns the shell that runs the commands.
func findBash() string { return "bash" }
