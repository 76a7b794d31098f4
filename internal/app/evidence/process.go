package evidence

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"github.com/org/loopward/judge/reports/evidence"
)

const (
	// maxOutputBytes is the capture limit of each output stream.
	maxOutputBytes = 32 << 20
	// outputWaitDelay is how long child processes may keep the output pipes open after the
	// command exits.
	outputWaitDelay = 2 * time.Second
)

// tailBuffer is an io.Writer that keeps only the most recent bytes once it exceeds
// maxOutputBytes.
type tailBuffer struct {
	data      []byte
	truncated bool
}

func (t *tailBuffer) Write(p []byte) (int, error) {
	t.data = append(t.data, p...)
	if len(t.data) > maxOutputBytes {
		t.data = t.data[:copy(t.data, t.data[len(t.data)-maxOutputBytes/2:])]
		t.truncated = true
	}
	return len(p), nil
}

// executeCommand runs command in dir, kills its remaining process group, and returns
// the exit code and the output. It returns an error if the command has no exit code.
func executeCommand(ctx context.Context, dir string, env []string, command evidence.Command) (int, evidence.Output, error) {
	ctx, cancel := context.WithTimeout(ctx, command.GetTimeout())
	defer cancel()
	// Without pipefail, "pytest | tee log" could not fail.
	cmd := exec.CommandContext(ctx, findBash(), "--noprofile", "--norc", "-eo", "pipefail", "-c", command.Run)
	cmd.Dir = dir
	cmd.Env = append(slices.Clip(env), "PWD="+dir)
	cmd.WaitDelay = outputWaitDelay

	// A shared pipe preserves the order of the streams. JSON assertions need standard
	// output separately.
	var stdout, stderr tailBuffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stdout
	if len(command.Expect.JSON) > 0 {
		cmd.Stderr = &stderr
	}
	setProcessGroup(cmd)
	if err := cmd.Start(); err != nil {
		return 0, evidence.Output{}, fmt.Errorf("could not start: %w", err)
	}
	err := cmd.Wait()
	_ = cmd.Cancel() // kills any remaining child processes

	out := evidence.Output{Stdout: string(stdout.data), Truncated: stdout.truncated || stderr.truncated}
	out.Combined = out.Stdout
	if len(stderr.data) > 0 {
		out.Combined += "\n" + string(stderr.data)
	}
	switch state := cmd.ProcessState; {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return 0, out, fmt.Errorf("timed out after %s", command.GetTimeout())
	case state == nil || !state.Exited():
		return 0, out, fmt.Errorf("crashed (%w)", err)
	default:
		return state.ExitCode(), out, nil
	}
}
