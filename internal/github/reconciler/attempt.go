package reconciler

import (
	"context"
	"errors"
	"slices"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/internal/git"
	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/pipeline"
)

// attempt is one read, review and publish cycle for one pull request.
type attempt struct {
	bot    *Bot
	target Target
	// isLast is true if no retry follows this attempt.
	isLast   bool
	nonFatal *errorSet
}

// run returns errStateChanged if the pull request changed concurrently. The
// Result is also valid, though partial, with an error.
func (a attempt) run(ctx context.Context) (Result, error) {
	bot := a.bot
	result := Result{Target: a.target}
	pull, err := bot.Client.GetPull(ctx, a.target.Repo, a.target.Number)
	if err != nil {
		if pull == nil && !bot.ReadOnly && !github.IsNotFound(err) && ctx.Err() == nil {
			// The event may have withdrawn an approval, so an earlier success must not remain.
			pull, _ = bot.Client.GetPullHead(ctx, a.target.Repo, a.target.Number) // err is the cause to report
		}
		if pull != nil && pull.Open && !bot.ReadOnly {
			result.Status, result.Published = a.publishFailure(ctx, a.newLedgerStore(newPullState(bot, pull)), err)
		}
		return result, err
	}
	if !pull.Open && !bot.ReadOnly {
		result.RelatedTargets = findTargetsWithHeads(pull, pull.Head)
		a.nonFatal.add(syncQueueLabel(ctx, bot.Client, pull, false))
		return result, nil
	}
	if len(bot.Reports) > 0 && bot.ReportsHead != "" && bot.ReportsHead != pull.Head {
		return result, nil
	}
	if bot.OnReviewStart != nil {
		bot.OnReviewStart(pull.Head)
	}

	state, err := loadPullState(ctx, bot, pull)
	result.RelatedTargets = findTargetsWithHeads(pull, state.vacatedHeads...)
	store := a.newLedgerStore(state)
	wasPassing := state.isPassing()
	var review reviewResult
	if err == nil && !bot.ReadOnly {
		a.nonFatal.add(withdrawStackPasses(ctx, bot.Client, state))
	}
	if err == nil {
		review, err = a.reviewChange(ctx, state, store)
	}
	result.Record = review.Record
	result.ModelError = review.modelError
	switch {
	case ctx.Err() != nil:
		return result, context.Cause(ctx)
	case bot.ReadOnly:
		return result, err
	case err == nil:
		publisher := verdictPublisher{bot: bot, state: state, store: store, isLastAttempt: a.isLast, nonFatal: a.nonFatal}
		var published publishResult
		published, err = publisher.publish(ctx, review)
		result.RecordURL = published.recordURL
		result.Status = published.status
		result.Published = published.isStatusPublished
	}
	if err != nil && ctx.Err() == nil && !errors.Is(err, errStateChanged) {
		result.Status, result.Published = a.publishFailure(ctx, store, err)
	}
	if state.isPassing() != wasPassing {
		result.UpperLayers = findUpperLayers(pull)
	}
	return result, err
}

func (a attempt) newLedgerStore(state *pullState) *ledgerStore {
	return &ledgerStore{
		client: a.bot.Client, state: state, nonFatal: a.nonFatal,
		statusWriter: &statusWriter{client: a.bot.Client, state: state, mustRepublish: a.target.Republish},
	}
}

// reviewResult is the pipeline's result plus the by-products of its request.
type reviewResult struct {
	pipeline.Result
	preparedRequest
}

// reviewChange fetches the change, builds the request and runs the pipeline.
func (a attempt) reviewChange(ctx context.Context, state *pullState, store *ledgerStore) (reviewResult, error) {
	mirror, err := git.OpenMirror(ctx, a.bot.GitDir)
	if err != nil {
		return reviewResult{}, err
	}
	defer mirror.Close()
	// A failed fetch ends the review, so that no model reply to an incomplete prompt is stored.
	reviewCtx, cancelReview := context.WithCancelCause(ctx)
	defer cancelReview(nil)
	diff, err := fetchChange(ctx, a.bot.Client, mirror, state.pull, cancelReview)
	if err != nil {
		return reviewResult{}, err
	}
	snapshot := newSnapshot(state.pull)
	state.changeID = diff.ID()
	state.revisionID = snapshot.ComputeRevisionID(state.changeID)
	if !a.bot.ReadOnly {
		store.statusWriter.publishNewRevision(ctx)
	}

	prepared, err := requestBuilder{bot: a.bot, state: state, isPassive: a.target.Passive}.buildRequest(ctx, diff, snapshot)
	a.nonFatal.add(prepared.reportErrors...)
	if err != nil {
		return reviewResult{preparedRequest: prepared}, err
	}
	if !a.bot.ReadOnly {
		prepared.request.Checkpoint = func(record *audit.Record) error {
			return store.saveCheckpoint(ctx, record, prepared.runsDigest)
		}
	}
	review := reviewResult{Result: pipeline.Run(reviewCtx, prepared.request), preparedRequest: prepared}
	if err := context.Cause(reviewCtx); err != nil {
		return review, err
	}
	state.awaitsReports = review.Record.Pending
	return review, loadLowerLayer(ctx, a.bot.Client, state, diff.Base)
}

// publishFailure replaces the status with an error, because an earlier success
// may be stale.
func (a attempt) publishFailure(ctx context.Context, store *ledgerStore, cause error) (status github.Status, isPublished bool) {
	state := store.state
	if state.statusContext == "" {
		// An error under the required context is safe for any base branch.
		state.statusContext = a.bot.formatStatusContext(true, state.pull.Base)
	}
	state.changeID = ""
	state.revisionID = ""
	status, err := store.statusWriter.publishStatus(ctx, state.newStatus(github.Error, notReviewedPrefix+cause.Error()))
	a.nonFatal.add(err)
	return status, err == nil
}

// findTargetsWithHeads returns a target for each other open pull request whose
// head is one of heads.
func findTargetsWithHeads(pull *github.Pull, heads ...string) []Target {
	var targets []Target
	for _, head := range heads {
		targets = append(targets, newTargets(pull.Repo, filterByHead(pull.OtherOpenPulls, head), true)...)
	}
	return targets
}

// errorSet collects the errors that do not abort an attempt, deduplicated by message.
type errorSet []error

func (s *errorSet) add(errs ...error) {
	for _, err := range errs {
		if err != nil && !slices.ContainsFunc(*s, func(existing error) bool { return existing.Error() == err.Error() }) {
			*s = append(*s, err)
		}
	}
}
