package git

import (
	"os/exec"
	"sync/atomic"
)

var useLowPriority atomic.Bool

// EnableLowPriority makes all subsequent git processes run at the lowest scheduling priority. The server
// calls it to keep its response latency low while git saturates all cores.
func EnableLowPriority() { useLowPriority.Store(true) }

func startCommand(cmd *exec.Cmd) error {
	err := cmd.Start()
	if err == nil && useLowPriority.Load() {
		lowerPriority(cmd.Process.Pid)
	}
	return err
}
