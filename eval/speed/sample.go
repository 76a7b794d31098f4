package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sort"
	"strconv"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/testutil"
)

const (
	addedFile  = "added.txt"
	reportFile = "lint.sarif"
	runsDir    = "runs"
	// linesPerResult sets the size of the lint report.
	linesPerResult = 25
)

// sample is one change in a dedicated clone, which also contains the input files for gitleaks
// and reviewdog.
type sample struct {
	dir, base, head           string
	addedLineCount, fileCount int
}

// newSample selects a commit range that adds about size lines. If squash is true, the range
// becomes one commit, so every command reads each added line once.
func newSample(tempDir, repo string, size int, squash bool) (s sample, err error) {
	s.dir, err = os.MkdirTemp(tempDir, "sample")
	if err != nil {
		return s, err
	}
	repo, err = filepath.Abs(repo)
	if err != nil {
		return s, err
	}
	// runGit stores the first error in err, so that the calls below need no individual checks.
	runGit := func(args ...string) string {
		cmd := exec.Command("git", args...)
		var stderr strings.Builder
		cmd.Dir = s.dir
		cmd.Env = testutil.BuildEnv()
		cmd.Stderr = &stderr
		out, runErr := cmd.Output()
		if runErr != nil && err == nil {
			err = fmt.Errorf("git %s: %w: %s", args[0], runErr, &stderr)
		}
		return string(out)
	}
	runGit("clone", "-q", "--shared", "--no-checkout", repo, ".")
	commits := strings.Fields(runGit("rev-list", "--first-parent", "HEAD"))
	base, tip := findNewestRange(commits, size, func(base, tip string) int { return countAddedLines(runGit("diff", "--numstat", base, tip)) })
	if base == "" {
		return s, cmp.Or(err, fmt.Errorf("no commit range adds about %d lines", size))
	}
	s.base = base
	s.head = tip
	if squash {
		s.head = strings.TrimSpace(runGit("commit-tree", "-p", base, "-m", "Squash", tip+"^{tree}"))
	}
	patch := runGit("diff", s.base, s.head)
	if err != nil {
		return s, err
	}
	c, err := change.Parse([]byte(patch))
	if err != nil {
		return s, err
	}
	err = s.writeInput(c)
	return s, err
}

// findNewestRange returns the newest commit range that adds between size and 1.2*size lines.
func findNewestRange(commits []string, size int, countAdded func(base, tip string) int) (base, tip string) {
	for ; len(commits) > 1; commits = commits[1:] {
		tip := commits[0]
		older := commits[1:]
		i := sort.Search(len(older), func(i int) bool { return countAdded(older[i], tip) >= size })
		if i == len(older) {
			break
		}
		if countAdded(older[i], tip) <= size+size/5 {
			return older[i], tip
		}
	}
	return "", ""
}

func countAddedLines(numstat string) (total int) {
	for line := range strings.Lines(numstat) {
		count, _, _ := strings.Cut(line, "\t")
		n, _ := strconv.Atoi(count) // a binary has "-"
		total += n
	}
	return total
}

// writeInput writes the added lines, and a SARIF report with warnings evenly distributed over
// them and an equal number on unchanged lines.
func (s *sample) writeInput(c *change.Change) error {
	var lines strings.Builder
	var results []string
	s.fileCount = len(c.Files)
	for _, f := range c.Files {
		uri, _ := json.Marshal((&url.URL{Path: f.Path}).EscapedPath()) // a string always encodes
		for l := range f.Lines(change.Add) {
			lines.WriteString(l.Text + "\n")
			s.addedLineCount++
			if s.addedLineCount%(2*linesPerResult) != 0 {
				continue
			}
			for _, line := range []int{l.New, l.New + 100_000} {
				results = append(results, fmt.Sprintf(`{"ruleId":"sample","level":"warning","message":{"text":"A sample warning."},`+
					`"locations":[{"physicalLocation":{"artifactLocation":{"uri":%s},"region":{"startLine":%d}}}]}`, uri, line))
			}
		}
	}
	report := `{"version":"2.1.0","runs":[{"tool":{"driver":{"name":"sample"}},"results":[` + strings.Join(results, ",") + `]}]}`
	return errors.Join(
		os.WriteFile(filepath.Join(s.dir, addedFile), []byte(lines.String()), 0o600),
		os.WriteFile(filepath.Join(s.dir, reportFile), []byte(report), 0o600),
	)
}
