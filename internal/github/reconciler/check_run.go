package reconciler

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	rest "github.com/google/go-github/v93/github"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/audit/render"
	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

const (
	// maxAnnotations is GitHub's limit per request. Findings are sorted by severity.
	maxAnnotations = 50
	maxTitleBytes  = 255
)

// parseCheckRunPullNumber returns the pull request number in externalID. A fork's check run event
// contains no other reference to it.
func parseCheckRunPullNumber(externalID string) (int, bool) {
	digits, _, _ := strings.Cut(externalID, ":")
	number, err := strconv.Atoi(digits)
	return number, err == nil && number > 0
}

// publishCheckRun publishes the audit report, unless the newest check run has the same
// content.
func publishCheckRun(ctx context.Context, bot *Bot, pull *github.Pull, record *audit.Record, verdictDigest, recordURL string) error {
	// Unlike the comment, the check run also lists unauthorised users' approvals.
	id := fmt.Sprintf("%d:%s", pull.Number, computeDigest(verdictDigest, record.Gates, record.Refused))
	for _, run := range slices.Backward(pull.CheckRuns) {
		if run.ExternalID == id {
			return nil
		}
		if number, _ := parseCheckRunPullNumber(run.ExternalID); number == pull.Number {
			break
		}
	}
	// "neutral" and "skipped" are never used, because GitHub treats both as passing.
	conclusions := map[judge.Outcome]string{judge.Pass: "success", judge.Blocked: "failure"}
	options := rest.CreateCheckRunOptions{
		ExternalID: &id,
		Conclusion: new(cmp.Or(conclusions[record.Outcome], "action_required")),
		DetailsURL: new(cmp.Or(recordURL, pull.URL)),
		Output: &rest.CheckRunOutput{
			Title:       new(render.FormatHeadline(record)),
			Summary:     new(render.Markdown(record, render.Options{MaxBytes: github.MaxBodyBytes, RecordURL: recordURL})),
			Annotations: buildAnnotations(record),
		},
	}
	if bot.EnableButtons {
		options.Actions = buildButtons(record.Decision)
	}
	return bot.Client.AddCheckRun(ctx, pull, options)
}

func buildAnnotations(record *audit.Record) []*rest.CheckRunAnnotation {
	var annotations []*rest.CheckRunAnnotation
	for _, f := range record.Findings {
		if f.Path == "" || f.Dismissal != nil {
			continue
		}
		level := "warning"
		if record.Blocks(f) {
			level = "failure"
		} else if f.Severity == judge.Low && f.Gate == "" {
			level = "notice"
		}
		startLine := max(1, f.Line)
		annotations = append(annotations, &rest.CheckRunAnnotation{
			Path: &f.Path, StartLine: &startLine, EndLine: new(max(startLine, f.EndLine)), AnnotationLevel: &level,
			Title:   new(text.Truncate(text.SanitizeLine(f.Rule+", id "+f.ID), maxTitleBytes)),
			Message: new(text.Truncate(text.SanitizeLine(strings.Join(strings.Fields(cmp.Or(f.Message, f.Rule)), " ")), maxMessageBytes)),
		})
		if len(annotations) == maxAnnotations {
			break
		}
	}
	return annotations
}
