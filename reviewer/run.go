package reviewer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/reviewer/internal/finder"
	"github.com/org/loopward/reviewer/internal/findings"
	"github.com/org/loopward/reviewer/internal/intent"
	"github.com/org/loopward/reviewer/internal/promptdata"
	"github.com/org/loopward/reviewer/internal/reuse"
	"github.com/org/loopward/reviewer/internal/session"
	"github.com/org/loopward/reviewer/internal/source"
	"github.com/org/loopward/reviewer/internal/verifier"
	"github.com/org/loopward/reviewer/modelrecord"
)

// Review reviews a change. It returns no error: any failure, including a
// cancelled context, leaves files unreviewed with the reason.
func (r *Reviewer) Review(ctx context.Context, request Request) Result {
	minutes := request.Settings.Ceilings.OrDefault().Minutes
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(minutes*float64(time.Minute)), fmt.Errorf("it reached the ceiling of %g minutes a run", minutes))
	defer cancel()

	run := newReviewRun(r, request)
	pending := source.Filter(run.sources.Chunks, (*source.Chunk).IsPending)
	isIntentDue := run.intent.IsDue(len(pending) > 0)
	if request.SkipReason != "" || (len(pending) == 0 && len(run.findings.ListUnverified()) == 0 && !isIntentDue) {
		return run.buildResult()
	}
	if err := run.request.Settings.ValidatePrices(); err != nil {
		for _, chunk := range pending {
			chunk.FailureReason = err.Error()
		}
		return run.buildResult()
	}
	precedents := run.loadPastReviews()
	run.findDefects(ctx, pending)
	run.verifyFindings(ctx, precedents)
	if isIntentDue && !run.hasPendingChunks() {
		run.intent.Run(ctx, run.sessions, r.Model)
	}
	return run.buildResult()
}

// reviewRun is one call of Review.
type reviewRun struct {
	models     *Reviewer
	request    Request
	startTime  time.Time
	configHash string

	files      []judge.File
	sources    *source.Set
	withdrawal reuse.Withdrawal
	data       *promptdata.Builder
	sessions   *session.Environment
	findings   *findings.Store
	history    *finder.History
	intent     *intent.Pass

	// chunkLock guards each chunk's Reviewed and FailureReason.
	chunkLock sync.Mutex
	// checkpointLock keeps checkpoints in order.
	checkpointLock sync.Mutex
}

func (r *reviewRun) getConcurrency() int {
	return cmp.Or(r.request.Settings.Concurrency, defaultConcurrency)
}

func (r *reviewRun) hasPendingChunks() bool {
	return slices.ContainsFunc(r.sources.Chunks, (*source.Chunk).IsPending)
}

// loadPastReviews learns from other pull requests how to call the model, and
// returns their dismissed and fixed findings.
func (r *reviewRun) loadPastReviews() (precedents []verifier.Precedent) {
	if r.request.Recall == nil {
		return nil
	}
	for _, past := range r.request.Recall() {
		if past.State.Model == r.models.Model.Name() {
			r.history.AddPast(past.State.Strategies)
			r.sessions.Profiles.Update(past.State.Model, func(profile *modelrecord.Profile) { *profile = cmp.Or(*profile, past.State.Profile) })
		}
		for _, finding := range past.State.Open {
			if reason, isDismissed := past.Dismissals[finding.ID]; isDismissed {
				precedents = append(precedents, verifier.Precedent{Path: finding.Path, Message: finding.Message, IsDismissed: true, Reason: reason})
			}
		}
		for _, finding := range past.State.Fixed {
			precedents = append(precedents, verifier.Precedent{Path: finding.Path, Message: finding.Message})
		}
	}
	return precedents
}

func (r *reviewRun) findDefects(ctx context.Context, chunks []*source.Chunk) {
	defectFinder := &finder.Finder{
		Sessions: r.sessions, Data: r.data, Findings: r.findings, History: r.history, Model: r.models.Model, Fallback: r.models.Fallback,
		CustomStrategies: convertStrategies(r.models.Strategies), Concurrency: r.getConcurrency(), ChunkLock: &r.chunkLock,
	}
	defectFinder.ReviewChunks(ctx, chunks, r.request.Settings.GetEnforcedCeilings())
}

func (r *reviewRun) verifyFindings(ctx context.Context, precedents []verifier.Precedent) {
	model := cmp.Or(r.models.Verifier, r.models.Model)
	if r.sessions.Budget.HasOnlyFailed(model.Name()) {
		model = r.models.Fallback
	}
	if model == nil || r.sessions.Budget.HasOnlyFailed(model.Name()) {
		return
	}
	findingVerifier := &verifier.Verifier{Sessions: r.sessions, Data: r.data, Findings: r.findings, Precedents: precedents, Model: model, Concurrency: r.getConcurrency()}
	findingVerifier.VerifyAll(ctx)
}

func (r *reviewRun) getUsage() modelrecord.Usage {
	usage := r.sessions.Budget.GetUsage()
	if usage.Calls > 0 {
		usage.Seconds = time.Since(r.startTime).Round(time.Millisecond).Seconds()
	}
	return usage
}

func (r *reviewRun) saveCheckpoint() {
	if r.request.Checkpoint != nil {
		r.checkpointLock.Lock()
		defer r.checkpointLock.Unlock()
		r.request.Checkpoint(r.buildState(), r.getUsage())
	}
}

// buildState reads the findings under chunkLock. A batch's findings are admitted
// before its chunks are marked, so no state has a reviewed chunk without them.
func (r *reviewRun) buildState() modelrecord.State {
	r.chunkLock.Lock()
	defer r.chunkLock.Unlock()
	model := r.models.Model.Name()
	state := modelrecord.State{
		ConfigHash: r.configHash, Snapshots: r.request.Previous.Snapshots, CreatedPaths: r.withdrawal.ListCreatedPaths(),
		Model: model, Strategies: r.history.Export(), Profile: r.sessions.Profiles.GetLearned(model), Intent: r.intent.Stored,
	}
	reuse.StoreReviewed(&state, r.sources.Chunks)
	state.Open, state.Fixed = r.findings.Export()
	if len(r.sources.Chunks) > 0 && !r.hasPendingChunks() {
		state.Snapshots = reuse.AppendSnapshot(state.Snapshots, r.takeSnapshot())
	}
	return state.Within(modelrecord.MaxStateBytes)
}

func (r *reviewRun) takeSnapshot() modelrecord.Snapshot {
	return reuse.NewSnapshot(r.sources.Chunks, r.configHash, r.findings.ListOpenIDs())
}

func (r *reviewRun) buildResult() Result {
	result := Result{
		Findings: r.findings.ListPublic(), Files: r.files, Usage: r.getUsage(), State: r.buildState(), Ceiling: r.sessions.Budget.GetExceededCeiling(),
		Log: r.sessions.Log.Finish(func(decision modelrecord.Decision) bool { return r.findings.IsBlocking(decision.Severity) }),
	}
	result.Log.Round = r.findings.SummarizeRound()
	result.Log.Intent = r.intent.GetResult()

	firstPending := map[*change.File]*source.Chunk{}
	for _, chunk := range slices.Backward(source.Filter(r.sources.Chunks, (*source.Chunk).IsPending)) {
		firstPending[chunk.File.Original] = chunk
	}
	for i, changed := range r.request.Change.Files {
		if chunk := firstPending[changed]; chunk != nil {
			result.Files[i].Status = judge.Unreviewed
			result.Files[i].Reason = cmp.Or(r.request.SkipReason, chunk.FailureReason)
			result.Files[i].Deferred = r.request.SkipReason != ""
		}
	}
	return result
}
