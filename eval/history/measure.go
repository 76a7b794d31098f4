package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/internal/testutil"
)

// measurement is the review of one commit against its first parent.
type measurement struct {
	commit          string
	byDependencyBot bool
	record          *audit.Record
	// The CPU times include child processes, such as git.
	loopwardCPU, gitleaksCPU time.Duration
}

func measureHistory(directory, tip string, o options) ([]measurement, error) {
	log, _, err := runTimed(directory, nil, "git", "log", "--first-parent", "--min-parents=1", "-n", strconv.Itoa(o.commitCount), "--format=%H %an", tip)
	if err != nil {
		return nil, err
	}
	var measurements []measurement
	for line := range strings.Lines(string(log)) {
		commit, author, _ := strings.Cut(strings.ToLower(line), " ")
		m, err := measureCommit(directory, commit, o)
		if err != nil {
			return nil, fmt.Errorf("commit %s: %w", commit, err)
		}
		m.byDependencyBot = strings.HasPrefix(author, "dependabot") || strings.HasPrefix(author, "renovate")
		measurements = append(measurements, m)
	}
	return measurements, nil
}

func measureCommit(directory, commit string, o options) (m measurement, err error) {
	runsDirectory, err := os.MkdirTemp("", "loopward-history")
	if err != nil {
		return m, err
	}
	defer os.RemoveAll(runsDirectory)
	m.commit = commit
	patch, diffCPU, err := runTimed(directory, nil, "git", "diff", commit+"^", commit)
	if err != nil {
		return m, err
	}
	output, loopwardCPU, runErr := runTimed(directory, nil, o.binaryPath, "review", "--base", commit+"^", "--head", commit, "--model", "none", "--format", "json", "--runs-dir", runsDirectory)
	m.loopwardCPU = loopwardCPU
	m.record, err = audit.Read(output)
	if err != nil {
		return m, fmt.Errorf("%w: %w", err, runErr)
	}
	if o.compareGitleaks {
		_, m.gitleaksCPU, err = runTimed(runsDirectory, patch, "gitleaks", "stdin", "--no-banner", "--exit-code=0")
		m.gitleaksCPU += diffCPU
	}
	return m, err
}

// runTimed returns a program's standard output and CPU time, also with an error.
func runTimed(directory string, stdin []byte, program string, args ...string) ([]byte, time.Duration, error) {
	cmd := exec.Command(program, args...)
	var stderr strings.Builder
	cmd.Dir = directory
	cmd.Env = testutil.BuildEnv()
	cmd.Stdin = bytes.NewReader(stdin)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", program, err, &stderr)
	}
	if cmd.ProcessState == nil {
		return nil, 0, err
	}
	return output, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), err
}
