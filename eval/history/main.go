// Command history reviews merged commits one by one with the default policy,
// and prints how many are stopped and how much CPU time they take.
//
//	go run ./eval/history -loopward FILE [-n 150] [-gitleaks] REPOSITORY[@COMMIT]...
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

type options struct {
	binaryPath      string
	commitCount     int
	compareGitleaks bool
}

func main() {
	var o options
	flag.StringVar(&o.binaryPath, "loopward", "", "the loopward binary to measure")
	flag.IntVar(&o.commitCount, "n", 150, "number of first-parent commits of each repository")
	flag.BoolVar(&o.compareGitleaks, "gitleaks", false, "also time gitleaks, from PATH, on each commit's diff")
	flag.Parse()
	if err := runEvaluation(flag.Args(), o); err != nil {
		fmt.Fprintln(os.Stderr, "history:", err)
		os.Exit(1)
	}
}

func runEvaluation(repositories []string, o options) error {
	if len(repositories) == 0 || o.binaryPath == "" {
		return errors.New("usage: go run ./eval/history -loopward FILE [-n N] [-gitleaks] REPOSITORY[@COMMIT] [REPOSITORY[@COMMIT]...]")
	}
	binaryPath, err := filepath.Abs(o.binaryPath)
	if err != nil {
		return err
	}
	o.binaryPath = binaryPath
	rows := tableHeader
	var all []measurement
	for _, repository := range repositories {
		directory, tip, _ := strings.Cut(repository, "@")
		measurements, err := measureHistory(directory, cmp.Or(tip, "HEAD"), o)
		if err != nil {
			return fmt.Errorf("%s: %w", repository, err)
		}
		for _, m := range measurements {
			fmt.Print(formatDetails(directory, m))
		}
		rows += formatRow(directory, measurements)
		all = append(all, measurements...)
	}
	fmt.Print("\n" + rows + formatRow("All", all))
	return nil
}
