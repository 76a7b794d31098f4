// Package verifier has a model judge each finding in a new conversation, which
// sees neither the finder's reasoning nor its confidence. Without a valid
// verdict, a finding stands.
package verifier

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/org/loopward/internal/parallel"
	"github.com/org/loopward/reviewer/internal/failure"
	"github.com/org/loopward/reviewer/internal/findings"
	"github.com/org/loopward/reviewer/internal/prompt"
	"github.com/org/loopward/reviewer/internal/promptdata"
	"github.com/org/loopward/reviewer/internal/response"
	"github.com/org/loopward/reviewer/internal/session"
	"github.com/org/loopward/reviewer/modelrecord"
	"github.com/org/loopward/reviewer/provider"
)

const (
	// maxBatchSize findings share one conversation, so that duplicates can be merged.
	maxBatchSize = 16
	// smallWindowBatchSize is the same for a model with a small context window.
	smallWindowBatchSize = 6
	// maxInvalidResponses allows one correction.
	maxInvalidResponses = 2
	maxToolSteps        = 3

	// The context's budget is baseContextBytes, and contextBytesPerFinding for each finding.
	baseContextBytes        = 6000
	contextBytesPerFinding  = 5000
	maxContextBytes         = 44_000
	smallWindowContextBytes = 16_000
	// leanContextBytes applies once a prompt or a reply did not fit.
	leanContextBytes = 3000
)

// Verifier judges the unverified findings of one run.
type Verifier struct {
	Sessions    *session.Environment
	Data        *promptdata.Builder
	Findings    *findings.Store
	Precedents  []Precedent
	Model       provider.Model
	Concurrency int
}

// VerifyAll asks about every finding that waits for a verdict.
func (v *Verifier) VerifyAll(ctx context.Context) {
	pending := v.Findings.ListUnverified()
	slices.SortStableFunc(pending, func(a, b *findings.Finding) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
	batchSize := maxBatchSize
	if v.hasSmallWindow() {
		batchSize = smallWindowBatchSize
	}
	batches := slices.Collect(slices.Chunk(pending, batchSize))
	parallel.Limit(v.Concurrency, len(batches), func(i int) {
		v.Sessions.Run(fmt.Sprintf("verify %d", i+1), maxInvalidResponses, func(s *session.Session) { v.verifyBatch(ctx, s, batches[i]) })
	})
}

func (v *Verifier) hasSmallWindow() bool {
	return provider.GetCapabilities(v.Model.Name()).SmallContextWindow
}

func (v *Verifier) verifyBatch(ctx context.Context, s *session.Session, batch []*findings.Finding) {
	contextBytes := min(baseContextBytes+contextBytesPerFinding*len(batch), maxContextBytes)
	if v.hasSmallWindow() {
		contextBytes = min(contextBytes, smallWindowContextBytes)
	}
	request := v.buildRequest(ctx, batch, contextBytes)
	request.System += v.Data.Instructions.Render(listPaths(batch))
	remaining, outcome := v.askForVerdicts(ctx, s, batch, request)
	for _, finding := range remaining {
		if outcome.Kind == provider.Overflow || outcome.Kind == provider.CutOff {
			v.verifyAlone(ctx, s, finding, outcome.Kind)
		} else {
			v.recordMissingVerdict(finding, outcome)
		}
	}
}

// verifyAlone retries one finding with little context, after a batch did not fit.
func (v *Verifier) verifyAlone(ctx context.Context, s *session.Session, finding *findings.Finding, cause provider.Kind) {
	batch := []*findings.Finding{finding}
	request := v.buildRequest(ctx, batch, leanContextBytes)
	request.MaxTokens = session.MinOutputTokens
	if cause == provider.CutOff {
		request.MaxTokens = min(session.MaxOutputTokens, 2*v.Sessions.Profiles.Get(v.Model.Name()).OutputTokens)
	}
	if remaining, outcome := v.askForVerdicts(ctx, s, batch, request); len(remaining) > 0 {
		v.recordMissingVerdict(finding, outcome)
	}
}

func (v *Verifier) buildRequest(ctx context.Context, batch []*findings.Finding, contextBytes int) provider.Request {
	return provider.Request{
		System: prompt.Load("verify", "rating", "data", "verdicts"), User: prompt.WrapData(v.renderBatch(ctx, batch, contextBytes)), SchemaName: "verdicts",
	}
}

// askForVerdicts returns the findings that got no valid verdict, and why.
func (v *Verifier) askForVerdicts(ctx context.Context, s *session.Session, batch []*findings.Finding, request provider.Request) ([]*findings.Finding, *failure.Failure) {
	conversation := &session.Conversation{Session: s, Model: v.Model, Request: request, Answer: response.VerdictProperties(), MaxSteps: maxToolSteps}
	pending := batch
	for {
		outcome := conversation.Run(ctx, "verify", func(reply string) *failure.Failure {
			verdicts, err := response.ParseVerdicts(reply)
			if err == nil {
				pending, err = v.Findings.ApplyVerdicts(batch, pending, verdicts)
			}
			if err != nil {
				return failure.NewMalformed(err)
			}
			return nil
		})
		if outcome == nil || (outcome.Kind != provider.Malformed && outcome.Kind != provider.Rejected) || s.IsExhausted() {
			return pending, outcome
		}
		if outcome.Kind == provider.Rejected {
			// The server may have neither structured output nor tool calls.
			conversation.Answer = nil
			conversation.UseTextTools = true
		}
		conversation.AppendMessage(session.FormatCorrection(*outcome))
	}
}

// recordMissingVerdict lets a finding stand. After an outage the next run asks
// again. After an invalid reply it does not, or re-running would be a way to try
// for a better verdict.
func (v *Verifier) recordMissingVerdict(finding *findings.Finding, outcome *failure.Failure) {
	v.Sessions.Log.AddVerdict(modelrecord.Verdict{ID: finding.ID, Ruling: modelrecord.NoRuling, Reason: outcome.Message})
	if slices.Contains([]provider.Kind{provider.Malformed, provider.Refused, provider.CutOff, provider.Overflow}, outcome.Kind) {
		v.Findings.Uphold(finding, finding.NeedsRecheck())
	}
}

func listPaths(batch []*findings.Finding) (paths []string) {
	for _, finding := range batch {
		paths = append(paths, finding.Path)
	}
	return paths
}
