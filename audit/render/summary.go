package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

// The topics that come from the record, not from a check.
const (
	topicModel    judge.Topic = "Model review"
	topicApproved judge.Topic = "Approved"
	topicScore    judge.Topic = "Score"
)

var topicOrder = []judge.Topic{topicApproved, judge.TopicTests, judge.TopicCoverage, judge.TopicDependencies, topicModel, judge.TopicShallow, topicScore}

// listSummaryRows returns the summary table, with one entry per topic.
func listSummaryRows(r *audit.Record) []judge.Summary {
	summaries := append(slices.Clone(r.Summaries), judge.Summary{Topic: topicModel, Text: describeModelReview(r)})
	for _, g := range r.Gates {
		if g.State == gate.Released {
			summaries = append(summaries, judge.Summary{Topic: topicApproved, Text: describeApproval(g)})
		}
	}
	if isDecidedByScore(r) {
		summaries = append(summaries, judge.Summary{Topic: topicScore, Text: formatScore(r)})
	}
	var rows []judge.Summary
	for _, summary := range summaries {
		i := slices.IndexFunc(rows, func(row judge.Summary) bool { return row.Topic == summary.Topic })
		if i < 0 {
			rows = append(rows, summary)
		} else {
			rows[i].Text = strings.TrimSuffix(rows[i].Text, ".") + ". " + summary.Text
		}
	}
	slices.SortStableFunc(rows, func(a, b judge.Summary) int {
		return slices.Index(topicOrder, a.Topic) - slices.Index(topicOrder, b.Topic)
	})
	return rows
}

func describeApproval(g gate.Gate) string {
	var approvers []string
	for _, approval := range g.Approvals {
		if approval.Method == gate.ByAuto {
			return "The `" + g.Name + "` gate, automatically"
		}
		approvers = append(approvers, approval.Login+formatSelfApproval(approval.IsSelfApproval))
	}
	subject := "The `" + g.Name + "` gate"
	if g.Name == judge.GateIncomplete {
		subject = "Passing without a full review"
	}
	return subject + ", by " + strings.Join(approvers, ", ")
}

func describeModelReview(r *audit.Record) string {
	if r.Model == nil {
		return "None (" + checksOnlyLabel + ")"
	}
	counts := countFilesByStatus(r)
	findingCount := 0
	for _, f := range r.Findings {
		if f.Channel == judge.Model {
			findingCount++
		}
	}
	result := text.FormatCount(findingCount, "finding")
	if findingCount == 0 {
		result = "No defects"
	}
	switch {
	case counts[judge.Reviewed] > 0 && counts[judge.Unreviewed] > 0:
		result += fmt.Sprintf(" in %d of %d files", counts[judge.Reviewed], counts[judge.Reviewed]+counts[judge.Unreviewed])
	case counts[judge.Reviewed] > 0:
		result += " in " + text.FormatCount(counts[judge.Reviewed], "file")
	case counts[judge.Unreviewed] > 0:
		result = "Not done"
	default:
		result = "No file needed it"
	}
	switch usage := r.Ledger.TotalUsage; {
	case usage.Tokens() == 0:
		return result
	case usage.Unpriced > 0 && usage.CostUSD == 0:
		return result + ", cost unknown"
	default:
		return result + ", " + usage.Cost()
	}
}
