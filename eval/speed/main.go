// Command speed times a whole checks-only "loopward review" against gitleaks
// plus reviewdog, on real changes of three sizes.
//
//	go run ./eval/speed REPOSITORY...
//
// gitleaks and reviewdog are taken from PATH, and loopward is built from this tree.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// targetLineCounts are the target numbers of added lines per sample.
var targetLineCounts = []int{1_000, 20_000, 100_000}

type options struct {
	runCount    int
	binaryPath  string
	keepCommits bool
}

func main() {
	var o options
	flag.IntVar(&o.runCount, "runs", 7, "timed runs of each command, of which the median counts")
	flag.StringVar(&o.binaryPath, "loopward", "", "time this binary instead of building one")
	flag.BoolVar(&o.keepCommits, "commits", false, `keep each change's commits, which loopward and "gitleaks git" then scan one by one`)
	flag.Parse()
	if err := runBenchmark(flag.Args(), o); err != nil {
		fmt.Fprintln(os.Stderr, "speed:", err)
		os.Exit(1)
	}
}

func runBenchmark(repos []string, o options) error {
	runCount := o.runCount
	loopward := o.binaryPath
	if len(repos) == 0 || runCount < 1 {
		return errors.New("usage: go run ./eval/speed [-runs N] [-commits] [-loopward FILE] REPOSITORY [REPOSITORY...]")
	}
	for tool, module := range map[string]string{
		"gitleaks":  "github.com/zricethezav/gitleaks/v8@v8.30.1",
		"reviewdog": "github.com/reviewdog/reviewdog/cmd/reviewdog@v0.20.3",
	} {
		if _, err := exec.LookPath(tool); err != nil {
			return fmt.Errorf("%s is not on PATH; run: go install %s", tool, module)
		}
	}
	tempDir, err := os.MkdirTemp("", "loopward-speed")
	if err != nil {
		return err
	}
	defer os.RemoveAll(tempDir)
	if loopward == "" {
		loopward = filepath.Join(tempDir, "loopward")
		if out, err := exec.Command("go", "build", "-o", loopward, "github.com/org/loopward/cmd/loopward").CombinedOutput(); err != nil {
			return fmt.Errorf("building loopward: %w\n%s", err, out)
		}
	} else {
		loopward, err = filepath.Abs(loopward)
		if err != nil {
			return err
		}
	}

	fmt.Printf("Milliseconds of wall time, with CPU time in brackets; the median of %d runs.\n\n", runCount)
	fmt.Println("| Repository | Added lines | Files | `git diff` | loopward | `gitleaks stdin` | `gitleaks git` | reviewdog | Against stdin | Against git |")
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|")
	for _, repo := range repos {
		for _, size := range targetLineCounts {
			s, err := newSample(tempDir, repo, size, !o.keepCommits)
			if err != nil {
				return fmt.Errorf("%s: %w", repo, err)
			}
			t, err := measureMedians(s, listTimedCommands(s, loopward), runCount)
			if err != nil {
				return fmt.Errorf("%s: %w", repo, err)
			}
			diff := t[0]
			loopwardTiming := t[1]
			stdin := t[2]
			git := t[3]
			reviewdog := t[4]
			fmt.Printf("| %s | %d | %d | %v | %v | %v | %v | %v | %s | %s |\n", filepath.Base(repo), s.addedLineCount, s.fileCount,
				diff, loopwardTiming, stdin, git, reviewdog, formatSpeedup(loopwardTiming, stdin, reviewdog), formatSpeedup(loopwardTiming, git, reviewdog))
		}
	}
	return nil
}

// formatSpeedup formats the speedup of loopward over the scanner and the filter run sequentially.
func formatSpeedup(loopwardTiming, scanner, filter timing) string {
	computeRatio := func(baseline, loopwardTiming time.Duration) float64 {
		return baseline.Seconds() / loopwardTiming.Seconds()
	}
	return fmt.Sprintf("%.1fx (%.1fx)", computeRatio(scanner.wall+filter.wall, loopwardTiming.wall), computeRatio(scanner.cpu+filter.cpu, loopwardTiming.cpu))
}
