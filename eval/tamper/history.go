package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

// historyStats counts what the check says about merged commits.
type historyStats struct {
	gatedCount, incompleteCount, limitedCount int
	cpuTimes                                  []time.Duration
}

func (s *historyStats) String() string {
	times := slices.Sorted(slices.Values(s.cpuTimes))
	if len(times) == 0 {
		return "no commits"
	}
	getPercentile := func(percent int) float64 { return times[(len(times)*percent+99)/100-1].Seconds() }
	return fmt.Sprintf("%d commits: gate %d (%.1f%%), incomplete %d, past a limit %d; CPU seconds: median %.2f, p99 %.2f, max %.2f",
		len(times), s.gatedCount, 100*float64(s.gatedCount)/float64(len(times)), s.incompleteCount, s.limitedCount, getPercentile(50), getPercentile(99), getPercentile(100))
}

// getUsage returns the CPU time of this process, and its peak memory in the unit of getrusage.
func getUsage() (cpuTime time.Duration, peakMemory int64) {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on invalid arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), usage.Maxrss
}

// slowCommitTime is the CPU time above which a commit is printed.
const slowCommitTime = 700 * time.Millisecond

func measureHistory(ctx context.Context, repositories []repository, commitCount int) error {
	if commitCount == 0 || len(repositories) == 0 {
		return nil
	}
	total := &historyStats{}
	for _, repo := range repositories {
		log, err := repo.Run(ctx, "log", "--first-parent", "--min-parents=1", "--format=%H %s", "-n", strconv.Itoa(commitCount), repo.tip)
		if err != nil {
			return fmt.Errorf("listing the commits of %s: %w", repo.name, err)
		}
		own := &historyStats{}
		for line := range strings.Lines(log) {
			commit, subject, _ := strings.Cut(strings.TrimSpace(line), " ")
			measureCommit(ctx, repo, commit, subject, own, total)
		}
		fmt.Printf("== %s: %s\n", repo.name, own)
	}
	_, peakMemory := getUsage()
	fmt.Printf("== all: %s; peak RSS %d\n", total, peakMemory)
	return nil
}

func measureCommit(ctx context.Context, repo repository, commit, subject string, allStats ...*historyStats) {
	report := func(outcome string) {
		fmt.Printf("%s %.9s %s: %s\n", repo.name, commit, outcome, text.SanitizeLine(subject))
	}
	c, err := repo.LoadChange(ctx, commit+"^", commit)
	if err != nil {
		report("unreadable (" + text.SanitizeLine(err.Error()) + ")")
		return
	}
	start, _ := getUsage()
	findings, result := review(ctx, c)
	end, _ := getUsage()
	for _, stats := range allStats {
		stats.cpuTimes = append(stats.cpuTimes, end-start)
		stats.gatedCount += min(1, len(findings))
		stats.incompleteCount += min(1, len(result.Gaps))
		if slices.ContainsFunc(result.Summaries, func(summary judge.Summary) bool { return strings.Contains(summary.Text, "limit") }) {
			stats.limitedCount++
		}
	}
	if len(findings) > 0 {
		report(text.FormatCount(len(findings), "finding"))
		printFindings(findings)
	}
	if len(result.Gaps) > 0 {
		report(fmt.Sprint("incomplete ", result.Gaps))
	}
	if end-start > slowCommitTime {
		report(fmt.Sprintf("%.2f CPU seconds", (end - start).Seconds()))
	}
}
