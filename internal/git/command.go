package git

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/parallel"
)

// runCommands runs cmds concurrently and concatenates their standard output. It kills them
// once the total exceeds change.MaxBytes.
func runCommands(cmds ...*exec.Cmd) (string, error) {
	var totalBytes atomic.Int64
	outputs := make([][]string, len(cmds))
	errs := make([]error, len(cmds))
	parallel.Limit(len(cmds), len(cmds), func(i int) { outputs[i], errs[i] = readOutputChunks(cmds[i], &totalBytes) })
	if totalBytes.Load() > change.MaxBytes {
		return "", fmt.Errorf("the diff is %w", change.ErrTooLarge)
	}
	return strings.Join(slices.Concat(outputs...), ""), cmp.Or(errs...)
}

// readOutputChunks runs cmd and returns its output as chunks, so that concatenation copies it
// only once.
func readOutputChunks(cmd *exec.Cmd, totalBytes *atomic.Int64) (chunks []string, err error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = startCommand(cmd)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot run git: %w", err)
	}
	buffer := make([]byte, 32<<10)
	for n := 0; err == nil; {
		n, err = stdout.Read(buffer)
		chunks = append(chunks, string(buffer[:n]))
		if totalBytes.Add(int64(n)) > change.MaxBytes {
			_ = cmd.Process.Kill()
			err = change.ErrTooLarge
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	if err := errors.Join(err, cmd.Wait()); err != nil {
		return chunks, &commandError{cause: err, exitCode: cmd.ProcessState.ExitCode(), stderr: stderr.String()}
	}
	return chunks, nil
}
