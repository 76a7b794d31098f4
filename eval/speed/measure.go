package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/judge"
)

// timedCommand is a command to benchmark.
type timedCommand struct {
	args []string
	// stdinFile is the name of a file in the sample's directory.
	stdinFile string
	// verdictExitCodes are the nonzero exit codes that indicate a complete run.
	verdictExitCodes []int
}

// listTimedCommands returns the commands in the order of the table's columns. gitleaks is
// timed in two modes: reading the added lines from stdin, and reading from git, where it uses
// all cores and skips lock files and images.
func listTimedCommands(s sample, loopward string) []timedCommand {
	quietFlags := []string{"--no-banner", "--exit-code=0"}
	return []timedCommand{
		{args: []string{"git", "diff", s.base, s.head}},
		{
			args:             []string{loopward, "review", "--base", s.base, "--head", s.head, "--report", reportFile, "--runs-dir", runsDir},
			verdictExitCodes: []int{judge.Blocked.ExitCode(), judge.NeedsHuman.ExitCode()},
		},
		{args: append([]string{"gitleaks", "stdin"}, quietFlags...), stdinFile: addedFile},
		{args: append([]string{"gitleaks", "git", "--log-opts=" + s.base + ".." + s.head}, quietFlags...)},
		{args: []string{"reviewdog", "-f=sarif", "-reporter=local", "-diff=git diff " + s.base + " " + s.head}, stdinFile: reportFile},
	}
}

// timing includes the process and the child processes that it waited for.
type timing struct{ wall, cpu time.Duration }

func (t timing) String() string {
	return fmt.Sprintf("%d (%d)", t.wall.Milliseconds(), t.cpu.Milliseconds())
}

// measureMedians interleaves the commands, so that background load affects them equally. The
// first iteration is a cache warm-up and is discarded.
func measureMedians(s sample, commands []timedCommand, runCount int) ([]timing, error) {
	wallTimes := make([][]time.Duration, len(commands))
	cpuTimes := make([][]time.Duration, len(commands))
	for range runCount + 1 {
		for i, c := range commands {
			t, err := c.measureRun(s.dir)
			if err != nil {
				return nil, err
			}
			wallTimes[i] = append(wallTimes[i], t.wall)
			cpuTimes[i] = append(cpuTimes[i], t.cpu)
		}
	}
	medians := make([]timing, len(commands))
	for i := range commands {
		medians[i] = timing{computeMedian(wallTimes[i][1:]), computeMedian(cpuTimes[i][1:])}
	}
	return medians, nil
}

func computeMedian(durations []time.Duration) time.Duration {
	slices.Sort(durations)
	return durations[len(durations)/2]
}

func (c timedCommand) measureRun(dir string) (timing, error) {
	// Delete earlier records, so that no review reuses a cached result.
	if err := os.RemoveAll(filepath.Join(dir, runsDir)); err != nil {
		return timing{}, err
	}
	cmd := exec.Command(c.args[0], c.args[1:]...)
	var stderr strings.Builder
	cmd.Dir = dir
	cmd.Env = testutil.BuildEnv("HOME=" + dir)
	cmd.Stderr = &stderr
	if c.stdinFile != "" {
		file, err := os.Open(filepath.Join(dir, c.stdinFile))
		if err != nil {
			return timing{}, err
		}
		defer file.Close()
		cmd.Stdin = file
	}
	start := time.Now()
	err := cmd.Run()
	wall := time.Since(start)
	if err != nil && !slices.Contains(c.verdictExitCodes, cmd.ProcessState.ExitCode()) {
		return timing{}, fmt.Errorf("%s: %w\n%s", strings.Join(c.args, " "), err, &stderr)
	}
	return timing{wall, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}, nil
}
