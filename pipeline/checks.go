package pipeline

import (
	"context"
	"slices"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks"
	"github.com/org/loopward/judge/checks/policyfiles"
	"github.com/org/loopward/judge/checks/secrets"
	"github.com/org/loopward/judge/reports"
	"github.com/org/loopward/judge/reports/claims"
	"github.com/org/loopward/policy"
	"github.com/org/loopward/reviewer"
)

// checksResult is the result of the deterministic channel.
type checksResult struct {
	judge.Result
	files           []judge.File
	reportSummaries []reports.Summary
	reportMemory    reports.Cache
}

// runChecks runs the checks, the report readers and the file triage concurrently.
func runChecks(ctx context.Context, in *input) checksResult {
	result := checksResult{Result: reportOmittedContent(in.Change), reportMemory: in.Ledger.Reports}

	masker := newPendingMasker(secrets.New(in.Change.Trusted))
	var reportsResult reports.Result
	readReports := func(context.Context, judge.Input) judge.Result {
		cache := restoreNames(newOutputMasker(secrets.New(in.Change.Trusted), listReportOrigins(in)), in.Ledger.Reports)
		reportsResult = reports.Evaluate(in.Change, in.Policy.Evidence, in.Reports, cache, masker.Mask)
		reportsResult.Add(claims.VerifyDescription(in.Description, in.Change, reportsResult.TestStatus))
		return reportsResult.Result
	}
	var files []judge.File
	triageFiles := func(context.Context, judge.Input) judge.Result {
		files = reviewer.Triage(in.Change, in.model)
		return judge.Result{}
	}
	all := append(slices.Clone(checks.All), policy.Check, in.Policy.NewCustomCheck(), judge.Check{Name: "reports", Run: readReports}, judge.Check{Name: "file triage", Run: triageFiles})
	policyFilesIndex := slices.IndexFunc(all, func(check judge.Check) bool { return check.Name == policyfiles.Check.Name })
	all[policyFilesIndex] = newPolicyFilesCheck(in)
	scanIndex := slices.IndexFunc(all, func(check judge.Check) bool { return check.Name == secrets.Check.Name })
	all[scanIndex] = masker.resolveAfter(all[scanIndex])

	combined, err := judge.RunChecks(ctx, all, judge.Input{Change: in.Change})
	if err != nil {
		result.Add(judge.NewFatalResult("the checks", "the run was interrupted; run it again"))
	} else {
		result.Add(combined)
		result.files = files
		result.reportSummaries = reportsResult.Summaries
		result.reportMemory = reportsResult.Cache
	}
	if result.files == nil {
		result.files = markUnreviewed(reviewer.Triage(in.Change, in.model), "the checks did not finish")
	}
	return result
}

// reportOmittedContent returns a gap for the part of c that was over a size limit.
func reportOmittedContent(c *change.Change) judge.Result {
	if c.OmissionReason == "" {
		return judge.Result{}
	}
	if slices.ContainsFunc(c.Files, func(f *change.File) bool { return !f.Opaque }) {
		return judge.Result{Gaps: []judge.Gap{{Subject: "the change's history", Reason: c.OmissionReason}}}
	}
	return judge.NewFatalResult("the change", c.OmissionReason)
}

// pendingMasker blocks Mask until the secret scan has found the values to mask.
type pendingMasker struct {
	resolved chan struct{}
	masker   judge.Masker
}

// newPendingMasker returns a masker that uses fallback if the scan panics.
func newPendingMasker(fallback judge.Masker) *pendingMasker {
	return &pendingMasker{resolved: make(chan struct{}), masker: fallback}
}

// resolveAfter returns scan, changed to pass its result's masker to p.
func (p *pendingMasker) resolveAfter(scan judge.Check) judge.Check {
	run := scan.Run
	scan.Run = func(ctx context.Context, input judge.Input) judge.Result {
		defer close(p.resolved)
		result := run(ctx, input)
		p.masker = result.Masker
		return result
	}
	return scan
}

func (p *pendingMasker) Mask(text string) string {
	<-p.resolved
	return p.masker.Mask(text)
}
