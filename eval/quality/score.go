package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/reviewer/modelrecord"
)

type ratio struct{ count, total int }

func (r *ratio) add(isCounted bool) {
	r.total++
	if isCounted {
		r.count++
	}
}

func (r ratio) String() string {
	if r.total == 0 {
		return "none to score"
	}
	return fmt.Sprintf("%.1f%% (%d of %d)", 100*float64(r.count)/float64(r.total), r.count, r.total)
}

// score follows Code Review Bench. A comment is a true positive if any finding
// matches it, and otherwise a false negative, unless it is of style or speculative.
// A finding that matches no comment is a false positive.
type score struct {
	recall, severeRecall ratio
	falsePositives       int
}

func computeScore(results []caseResult, isCounted func(candidate) bool) (total score) {
	for _, result := range results {
		isMatched := map[int]bool{}
		for _, found := range result.Candidates {
			if !isCounted(found) || len(result.Case.Comments) == 0 {
				continue
			}
			if len(found.Matches) == 0 {
				total.falsePositives++
			}
			for _, index := range found.Matches {
				isMatched[index] = true
			}
		}
		for i, expected := range result.Case.Comments {
			if expected.isScored() {
				total.recall.add(isMatched[i])
			}
			if expected.isSevere() {
				total.severeRecall.add(isMatched[i])
			}
		}
	}
	return total
}

func (c comment) isScored() bool {
	return !slices.Contains([]string{"style", "speculative"}, strings.ToLower(c.Category))
}

func (c comment) isSevere() bool {
	return c.isScored() && slices.Contains([]string{"high", "critical"}, strings.ToLower(c.Severity))
}

func (s score) String() string {
	precision := ratio{s.recall.count, s.recall.count + s.falsePositives}
	f1 := 200 * float64(s.recall.count) / float64(max(1, precision.total+s.recall.total))
	return fmt.Sprintf("F1 %.1f, precision %s, recall %s, of high and critical comments %s", f1, precision, s.recall, s.severeRecall)
}

func (r caseResult) findUnreviewedFile() (judge.File, bool) {
	for _, file := range r.Record.Files {
		if file.Status == judge.Unreviewed {
			return file, true
		}
	}
	return judge.File{}, false
}

func (r caseResult) isComplete() bool {
	if r.err != nil {
		return false
	}
	_, hasUnreviewed := r.findUnreviewedFile()
	return !hasUnreviewed
}

func (r caseResult) isBlocked() bool {
	return slices.ContainsFunc(r.Candidates, func(found candidate) bool { return found.Blocks })
}

// countSequentialCalls adds the longest conversation of each pass, as those of one pass run concurrently.
func (r caseResult) countSequentialCalls() (callCount int) {
	callsByTask := map[string]int{}
	longestByPass := map[string]int{}
	for _, attempt := range r.Record.Model.Attempts {
		callsByTask[attempt.Task]++
		pass, _, _ := strings.Cut(attempt.Task, " ")
		longestByPass[pass] = max(longestByPass[pass], callsByTask[attempt.Task])
	}
	for _, longest := range longestByPass {
		callCount += longest
	}
	return callCount
}

func (r caseResult) formatSummary() string {
	if r.err != nil {
		return text.SanitizeLine(fmt.Sprintf("%s (%s): skipped: %v", r.Case.ID, r.Case.alias, r.err))
	}
	shownCount := 0
	for _, found := range r.Candidates {
		if found.IsShown {
			shownCount++
		}
	}
	summary := fmt.Sprintf("%s (%s): %s, blocked: %t, %d input tokens", r.Case.ID, r.Case.alias, text.FormatCount(shownCount, "finding"), r.isBlocked(), r.Record.Usage.InputTokens)
	if file, found := r.findUnreviewedFile(); found {
		summary += "; incomplete: " + file.Reason
	}
	return text.SanitizeLine(summary)
}

// printScores counts an incomplete review against recall, and leaves out a case with an error.
func printScores(out io.Writer, all []caseResult) {
	results := slices.DeleteFunc(slices.Clone(all), func(result caseResult) bool { return result.err != nil })
	var complete, severeBlocked, ordinaryBlocked ratio
	var usage modelrecord.Usage
	var inputTokens, sequentialCalls []int
	for _, result := range results {
		complete.add(result.isComplete())
		usage = usage.Plus(result.Record.Usage)
		if len(result.Case.Comments) == 0 {
			ordinaryBlocked.add(result.isBlocked())
			continue
		}
		if slices.ContainsFunc(result.Case.Comments, comment.isSevere) {
			severeBlocked.add(result.isBlocked())
		}
		inputTokens = append(inputTokens, result.Record.Usage.InputTokens)
		sequentialCalls = append(sequentialCalls, result.countSequentialCalls())
	}
	fmt.Fprintf(out, "\nReviewed in full: %s; skipped: %d\n", complete, len(all)-len(results))
	fmt.Fprintf(out, "As shown: %s\n", computeScore(results, func(found candidate) bool { return found.IsShown }))
	fmt.Fprintf(out, "Blocked, of those with a high or critical comment: %s\nBlocked, of the ordinary changes: %s\n", severeBlocked, ordinaryBlocked)
	fmt.Fprintf(out, "Median of the labelled reviews: %d input tokens, %d calls in sequence\n", findMedian(inputTokens), findMedian(sequentialCalls))
	fmt.Fprintf(out, "Cost: %s, for %d calls, %d input and %d output tokens\n", usage.Cost(), usage.Calls, usage.InputTokens, usage.OutputTokens)
	for _, cutoff := range []float64{0, 0.4, 0.5, 0.6, 0.7, 0.8} {
		isCounted := func(found candidate) bool {
			return found.Verdict.Ruling == modelrecord.Confirmed && found.Confidence >= cutoff
		}
		fmt.Fprintf(out, "Confirmed, at a confidence of %.1f or more: %s\n", cutoff, computeScore(results, isCounted))
	}
}

// findMedian returns the upper median, or 0 for no values.
func findMedian(values []int) int {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
