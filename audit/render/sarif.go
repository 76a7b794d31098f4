package render

import (
	"cmp"
	"io"
	"net/url"
	"slices"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/judge"
)

// WriteSARIF writes the findings as SARIF 2.1.0. The verdict and its reasons
// are the invocation's notifications, so that an empty list of results cannot
// be mistaken for a pass. rules supplies the description of each rule.
func WriteSARIF(w io.Writer, r *audit.Record, rules []judge.Rule) error {
	run := sarif.NewRun().WithTool(sarif.NewTool().WithDriver(
		sarif.NewToolComponent().WithName("loopward").WithVersion(r.Run.Version)))
	for _, f := range r.Findings {
		descriptor := run.AddRule(f.Rule)
		if i := slices.IndexFunc(rules, func(rule judge.Rule) bool { return rule.Matches(f.Rule) }); i >= 0 {
			descriptor.WithDescription(rules[i].Description)
		}
		run.AddResult(sarifResult(r, f))
	}
	invocation := sarif.NewInvocation().WithExecutionSuccessful(r.Outcome != judge.Incomplete).WithExitCode(r.Outcome.ExitCode())
	invocation.AddToolExecutionNotification(sarif.NewNotification().WithLevel("note").WithMessage(sarif.NewTextMessage(FormatHeadline(r))))
	invocation.AddToolExecutionNotification(sarif.NewNotification().WithLevel("note").WithMessage(sarif.NewTextMessage(string(topicModel) + ": " + describeModelReview(r))))
	for _, reason := range r.Reasons {
		invocation.AddToolExecutionNotification(sarif.NewNotification().WithLevel("error").WithMessage(sarif.NewTextMessage(reason.Text + " " + reason.Next)))
	}
	report := sarif.NewReport()
	report.AddRun(run.AddInvocation(invocation))
	return report.PrettyWrite(w)
}

func sarifResult(r *audit.Record, f judge.Finding) *sarif.Result {
	level := "warning"
	if r.Blocks(f) {
		level = "error"
	} else if f.Severity == judge.Low && f.Gate == "" {
		level = "note"
	}
	result := sarif.NewRuleResult(f.Rule).WithLevel(level).WithMessage(sarif.NewTextMessage(f.Message)).
		WithPartialFingerprints(map[string]string{"loopward/v1": f.ID})
	if f.Path != "" {
		uri := (&url.URL{Path: f.Path}).String()
		location := sarif.NewPhysicalLocation().WithArtifactLocation(sarif.NewSimpleArtifactLocation(uri))
		if f.Line > 0 {
			location.WithRegion(sarif.NewSimpleRegion(f.Line, cmp.Or(f.EndLine, f.Line)))
		}
		result.AddLocation(sarif.NewLocationWithPhysicalLocation(location))
	}
	if f.Dismissal != nil {
		result.AddSuppression(sarif.NewSuppression().WithKind("external").WithJustification(f.Dismissal.Reason))
	}
	return result
}
