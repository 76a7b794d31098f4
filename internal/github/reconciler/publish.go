package reconciler

import (
	"context"
	"errors"
	"slices"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/audit/render"
	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/pipeline"
)

// verdictPublisher writes one verdict to GitHub.
type verdictPublisher struct {
	bot           *Bot
	state         *pullState
	store         *ledgerStore
	isLastAttempt bool
	nonFatal      *errorSet
}

type publishResult struct {
	recordURL         string
	status            github.Status
	isStatusPublished bool
}

// publish writes the status, comments, check run and labels for review. GitHub
// has no conditional writes, so it reads the pull request before and after, and
// returns errStateChanged if the verdict's inputs changed. Of two concurrent
// runs, the last writer therefore uses the latest state.
func (p verdictPublisher) publish(ctx context.Context, review reviewResult) (result publishResult, err error) {
	record := review.Record
	verdict, err := computeVerdict(review.Result, p.state)
	if err != nil {
		return result, err
	}
	if p.bot.StoreRecord != nil {
		result.recordURL, err = p.bot.StoreRecord(ctx, record)
		p.nonFatal.add(err)
	}
	verdictDigest := computeDigest(render.Markdown(record, render.Options{MaxBytes: github.MaxBodyBytes, Brief: true}), verdict)
	if err := p.verifyBeforeWrite(ctx, review); err != nil {
		return result, err
	}
	drafts := buildDraftComments(p.state.pull, review.request.Change, record)
	stored, err := p.buildVerdictState(ctx, review, verdictDigest, len(drafts) > 0)
	if err != nil {
		return result, err
	}
	result, err = p.writeStatusAndComment(ctx, record, stored, verdict, result.recordURL)
	if err != nil {
		return result, err
	}

	client := p.bot.Client
	pull := p.state.pull
	p.nonFatal.add(p.store.deleteDuplicateComments(ctx)...)
	p.nonFatal.add(publishCheckRun(ctx, p.bot, pull, record, verdictDigest, result.recordURL))
	if len(drafts) > 0 {
		p.nonFatal.add(client.AddReview(ctx, pull, formatAnnouncement(p.state, record), drafts))
	}
	if !p.bot.Shadow {
		p.nonFatal.add(postNotice(ctx, client, p.state, record))
	}
	p.nonFatal.add(updateInlineComments(ctx, client, pull, record))
	p.nonFatal.add(replyToCommands(ctx, client, pull, record.Replies)...)
	p.nonFatal.add(syncQueueLabel(ctx, client, pull, record.NeedsMaintainer()))
	p.nonFatal.add(removeStaleLabels(ctx, client, pull, record.StaleLabels)...)
	return result, p.verifyAfterWrite(ctx)
}

// isFullyReviewed reports whether every source of findings ran. With an invalid
// policy, the model and the reports that it configures did not.
func isFullyReviewed(record *audit.Record) bool {
	return record.Inputs.PolicyError == "" && len(record.Gaps) == 0 && !slices.ContainsFunc(record.Files, isUnreviewed)
}

func isUnreviewed(file judge.File) bool { return file.Status == judge.Unreviewed }

// computeVerdict is the only function that produces github.Success for a pull request.
func computeVerdict(result pipeline.Result, state *pullState) (github.State, error) {
	switch record := result.Record; {
	case record.Outcome == judge.Pass:
		if err := result.Clearance.Check(state.changeID, state.pull.Head); err != nil {
			return github.Error, err
		}
		return github.Success, nil
	case record.Outcome == judge.Blocked:
		return github.Failure, nil
	case record.Outcome == judge.NeedsHuman, record.Pending:
		return github.Pending, nil
	}
	return github.Error, nil
}

// buildVerdictState returns the state to store with the verdict. It sends the review
// requests, so that the state lists only those that succeeded.
func (p verdictPublisher) buildVerdictState(ctx context.Context, review reviewResult, verdictDigest string, postsReview bool) (github.Stored, error) {
	record := review.Record
	stored, err := buildStoredState(p.state, record, review.runsDigest)
	if err != nil {
		return stored, err
	}
	stored.VerdictDigest = verdictDigest
	stored.FailedChangeID = ""
	if slices.ContainsFunc(record.Files, func(file judge.File) bool { return isUnreviewed(file) && !file.Deferred }) {
		stored.FailedChangeID = p.state.changeID
	}
	for _, press := range p.bot.ButtonPresses {
		stored.LastPressID = max(stored.LastPressID, press.ID)
	}
	stored.Notice = planNotice(stored.Notice, record, postsReview || p.state.sticky.ID == 0)
	if !p.bot.Shadow {
		stored.RequestedReviewers, err = requestReviews(ctx, p.bot.Client, p.state.pull, record.Decision, stored.RequestedReviewers)
		p.nonFatal.add(err)
	}
	return stored, nil
}

func (p verdictPublisher) writeStatusAndComment(ctx context.Context, record *audit.Record, stored github.Stored, verdict github.State, recordURL string) (publishResult, error) {
	result := publishResult{recordURL: recordURL}
	status := p.state.newStatus(verdict, render.FormatHeadline(record))
	status.Overridden = record.Override != nil
	markdown := render.Markdown(record, render.Options{MaxBytes: stored.MaxMarkdownBytes(), RecordURL: recordURL, Brief: true})

	status, statusErr, commentErr := p.store.saveState(ctx, stored, markdown, status)
	result.status = status
	result.isStatusPublished = statusErr == nil
	if errors.Is(statusErr, errStateChanged) {
		return result, statusErr
	}
	p.nonFatal.add(statusErr, commentErr)
	return result, nil
}

func (p verdictPublisher) verifyBeforeWrite(ctx context.Context, review reviewResult) error {
	current, isCommentUnchanged, err := p.store.refreshPull(ctx)
	if err != nil {
		return err
	}
	if !isCommentUnchanged || p.store.isSuperseded {
		return errStateChanged
	}
	if !p.areInputsUnchanged(current) {
		if review.Record.Usage.Calls > 0 {
			p.nonFatal.add(p.store.saveUnfinished(ctx, review.Record, review.runsDigest, current))
		}
		return errStateChanged
	}
	// Use the current lists to avoid duplicating what a concurrent run has posted.
	p.state.pull.InlineComments = current.InlineComments
	p.state.pull.ThreadReplies = current.ThreadReplies
	p.state.pull.CheckRuns = current.CheckRuns
	p.state.pull.Comments = current.Comments
	return nil
}

func (p verdictPublisher) verifyAfterWrite(ctx context.Context) error {
	if !p.store.hasWritten() {
		return nil
	}
	current, isCommentUnchanged, err := p.store.refreshPull(ctx)
	if err == nil && (!isCommentUnchanged || !p.areInputsUnchanged(current)) {
		return errStateChanged
	}
	p.nonFatal.add(err)
	return nil
}

// areInputsUnchanged reports whether current has the inputs that the verdict
// used. The last attempt ignores user actions: continuous comments must not
// starve publication, and each of them triggers its own run.
func (p verdictPublisher) areInputsUnchanged(current *github.Pull) bool {
	return p.state.isSameRevision(current) && (p.isLastAttempt || digestInputs(current) == digestInputs(p.state.pull))
}

func digestInputs(pull *github.Pull) string {
	snapshot := newSnapshot(pull)
	for i := range snapshot.Comments {
		snapshot.Comments[i].Answered = false
	}
	return computeDigest(snapshot, pull.Title, pull.Body, filterByHead(pull.OtherOpenPulls, pull.Head))
}
