// Command files checks that "loopward review" accounts for exactly the files
// that git lists, on each of a repository's last commits.
//
//	go run ./eval/files REPOSITORY...
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/org/loopward/audit"
)

func main() {
	commitCount := flag.Int("n", 300, "number of non-merge commits to check in each repository")
	flag.Parse()
	if err := checkRepositories(flag.Args(), *commitCount); err != nil {
		log.Fatal(err)
	}
}

func checkRepositories(repositories []string, commitCount int) error {
	binary, err := runCommand(".", "go", "tool", "-n", "loopward")
	if err != nil {
		return err
	}
	runsDir, err := os.MkdirTemp("", "loopward-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(runsDir)
	var failures []error
	for _, dir := range repositories {
		list, err := runCommand(dir, "git", "rev-list", "--min-parents=1", "--no-merges", fmt.Sprint("-", commitCount), "HEAD")
		if err != nil {
			return err
		}
		commits := strings.Fields(list)
		previousFailureCount := len(failures)
		for _, commit := range commits {
			if err := compareFileLists(strings.TrimSpace(binary), runsDir, dir, commit); err != nil {
				failures = append(failures, fmt.Errorf("%s %s: %w", dir, commit, err))
			}
		}
		fmt.Printf("%s: the file list equals git's on %d of %d commits\n", dir, len(commits)-len(failures)+previousFailureCount, len(commits))
	}
	return errors.Join(failures...)
}

func compareFileLists(binary, runsDir, dir, commit string) error {
	stdout, runErr := runCommand(dir, binary, "review", "--model", "none", "--format", "json", "--runs-dir", runsDir, "--base", commit+"^", "--head", commit)
	record, err := audit.Read([]byte(stdout))
	if err != nil {
		return errors.Join(runErr, err)
	}
	if len(record.Gaps) > 0 {
		return fmt.Errorf("%s: %s", record.Gaps[0].Subject, record.Gaps[0].Reason)
	}
	names, err := runCommand(dir, "git", "diff", "--name-only", "-z", "--find-renames", commit+"^", commit)
	if err != nil {
		return err
	}
	expected := strings.FieldsFunc(names, func(r rune) bool { return r == 0 })
	var got []string
	for _, f := range record.Files {
		got = append(got, f.Path)
	}
	if !slices.Equal(got, expected) {
		return fmt.Errorf("loopward lists %q and git %q", got, expected)
	}
	return nil
}

func runCommand(dir, name string, args ...string) (string, error) {
	cmd := exec.Command(name, args...)
	var stderr strings.Builder
	cmd.Dir = dir
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, &stderr)
	}
	return string(out), err
}
