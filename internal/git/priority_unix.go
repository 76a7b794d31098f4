//go:build unix

package git

import "syscall"

const lowestPriority = 19

// lowerPriority sets the nice value of pid, which its future child processes inherit.
func lowerPriority(pid int) {
	_ = syscall.Setpriority(syscall.PRIO_PROCESS, pid, lowestPriority) // the process may have exited
}
