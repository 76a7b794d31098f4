package git

import (
	"errors"
	"syscall"
	"testing"
)

func TestPriorityIsLoweredOnlyWhenEnabled(t *testing.T) {
	t.Cleanup(func() { useLowPriority.Store(false) })
	getNiceValue := func(pid int) int {
		priority, err := syscall.Getpriority(syscall.PRIO_PROCESS, pid)
		if err != nil {
			t.Fatal(err)
		}
		return 20 - priority // the Linux system call returns 20 minus the nice value
	}
	getGitNiceValue := func() int {
		cmd := newRepo(t.TempDir()).newCommand(t.Context(), "hash-object", "--stdin")
		input, err := cmd.StdinPipe()
		if err := errors.Join(err, startCommand(cmd)); err != nil {
			t.Fatal(err)
		}
		n := getNiceValue(cmd.Process.Pid)
		if err := errors.Join(input.Close(), cmd.Wait()); err != nil {
			t.Fatal(err)
		}
		return n
	}
	initialNiceValue := getNiceValue(0)
	if got := getGitNiceValue(); got != initialNiceValue {
		t.Errorf("git's nice value is %d, expected the caller's %d", got, initialNiceValue)
	}
	EnableLowPriority()
	if got, caller := getGitNiceValue(), getNiceValue(0); got != lowestPriority || caller != initialNiceValue {
		t.Errorf("after Yield, git's nice value is %d and the caller's %d", got, caller)
	}
}
