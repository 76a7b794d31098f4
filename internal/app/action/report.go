package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/audit/render"
	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/console"
	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/github/reconciler"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/pipeline"
)

// maxAnnotations is the runner's display limit per annotation level.
const maxAnnotations = 10

// A verdict is the job's result for one pull request or merge group.
type verdict struct {
	reconciler.Result
	outcome judge.Outcome
	// message replaces the rendered record if no change was fetched.
	message string
}

// reportResults writes the log, the step summary and the outputs, and returns the exit code.
func (j *job) reportResults(ctx context.Context) int {
	verdicts := j.collectVerdicts(ctx)
	if len(verdicts) == 0 {
		console.PrintStderr("There is nothing to judge: each pull request is closed, has a newer head, or has a current status.")
		return 0
	}
	warnings := j.runErr
	for _, v := range verdicts {
		if v.Record != nil {
			// The reconciler stores only the records that it publishes.
			link, err := j.archive.storeRecord(ctx, v.Record)
			v.RecordURL = cmp.Or(v.RecordURL, link)
			warnings = errors.Join(warnings, err)
		}
		warnings = errors.Join(warnings, v.writeLogAndSummary(maxSummaryBytes/len(verdicts)))
	}
	warnings = errors.Join(warnings, j.setOutputs(verdicts[0]))

	if warnings != nil {
		for line := range strings.Lines(warnings.Error()) {
			writeAnnotation("warning", strings.TrimSpace(line))
		}
	}
	return j.computeExitCode(verdicts)
}

// computeExitCode returns 0 if the status was published, because a later approval cannot change a
// failed job. Otherwise the exit code represents the verdict.
func (j *job) computeExitCode(verdicts []verdict) int {
	if j.usageErr != nil {
		writeAnnotation("error", j.usageErr.Error())
		return judge.ExitUsage
	}
	for _, v := range verdicts {
		if v.Published || v.outcome == judge.Pass || j.shadow {
			continue
		}
		writeAnnotation("error", fmt.Sprintf("The status could not be published, so this job carries the verdict: %s.", v.outcome))
		if v.Record != nil && v.Record.Inputs.PolicyError != "" && v.outcome == judge.Incomplete {
			return judge.ExitUsage
		}
		return v.outcome.ExitCode()
	}
	return 0
}

// collectVerdicts returns the verdicts, worst first. If the job failed before creating a record,
// it creates one that contains the error.
func (j *job) collectVerdicts(ctx context.Context) (verdicts []verdict) {
	cause := cmp.Or(j.usageErr, j.runErr)
	results := j.results
	if cause != nil && len(results) == 0 {
		results = []reconciler.Result{{}}
	}
	for _, result := range results {
		if result.Status.State == "" && cause == nil {
			continue
		}
		v := verdict{Result: result, outcome: getOutcome(result)}
		if v.Record == nil && cause != nil && v.outcome == judge.Incomplete {
			v.message = "Not reviewed: " + cause.Error()
			v.Record = pipeline.Run(context.WithoutCancel(ctx), pipeline.Request{
				Change:  &change.Change{OmissionReason: cause.Error()},
				Subject: audit.Subject{Repository: os.Getenv("GITHUB_REPOSITORY"), Number: result.Target.Number},
			}).Record
		} else if v.Record == nil {
			v.message = fmt.Sprintf("Merge group %.12s: %s", v.Status.SHA, v.Status.Description)
		}
		verdicts = append(verdicts, v)
	}
	worstFirst := []judge.Outcome{judge.Blocked, judge.Incomplete, judge.NeedsHuman, judge.Pass}
	slices.SortStableFunc(verdicts, func(a, b verdict) int {
		return slices.Index(worstFirst, a.outcome) - slices.Index(worstFirst, b.outcome)
	})
	return verdicts
}

// getOutcome uses the status, not the record: a passing record can be for a change that was
// superseded before publication.
func getOutcome(result reconciler.Result) judge.Outcome {
	switch state := cmp.Or(result.Status.Verdict, result.Status.State); {
	case state == github.Success:
		return judge.Pass
	case state == github.Failure:
		return judge.Blocked
	case state == github.Pending && (result.Record == nil || result.Record.Outcome == judge.NeedsHuman):
		return judge.NeedsHuman
	}
	return judge.Incomplete
}

// writeLogAndSummary writes the verdict to the log, and at most limit bytes to the summary.
func (v verdict) writeLogAndSummary(limit int) error {
	title := ""
	if v.Target.Number != 0 {
		title = fmt.Sprintf("Pull request #%d\n\n", v.Target.Number)
	}
	if v.message != "" {
		fmt.Println(title + text.SanitizeLine(v.message))
		return addSummary(title + text.EscapeMarkdown(v.message) + "\n\n")
	}
	fmt.Print(title + render.Terminal(v.Record, false))
	if !v.Published {
		// The check run that would carry these has most likely failed too.
		for _, f := range v.Record.Findings[:min(len(v.Record.Findings), maxAnnotations)] {
			level := "warning"
			if v.Record.Blocks(f) {
				level = "error"
			}
			annotateFinding(level, f)
		}
	}
	return addSummary(title + render.Markdown(v.Record, render.Options{MaxBytes: limit - len(title) - 1, RecordURL: v.RecordURL}) + "\n")
}

func (j *job) setOutputs(worst verdict) error {
	err := setOutput("outcome", string(worst.outcome))
	if record := worst.Record; record != nil {
		err = errors.Join(err, setOutput("audit-path", j.archive.paths[record.Run.ID]))
		if worst.message == "" {
			err = errors.Join(err, setOutput("score", strconv.FormatFloat(record.Score.Final, 'f', -1, 64)))
		}
	}
	return err
}
