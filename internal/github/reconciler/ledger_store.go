package reconciler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/audit/ledger"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/reviewer/modelrecord"
)

// checkpointTimeout lets a checkpoint finish after its run is cancelled,
// including one rate-limit wait.
const checkpointTimeout = 2 * time.Minute

// ledgerStore writes the ledger to the sticky comment, together with the commit
// status that authenticates it, and detects concurrent writes.
type ledgerStore struct {
	client       *github.Client
	state        *pullState
	statusWriter *statusWriter
	nonFatal     *errorSet
	// isSuperseded is true if a checkpoint found a new revision or a concurrent write.
	isSuperseded     bool
	hasEditedComment bool
}

// buildStoredState returns the part of record that the sticky comment persists.
func buildStoredState(state *pullState, record *audit.Record, runsDigest string) (stored github.Stored, err error) {
	stored = github.Stored{
		Head: state.pull.Head, RunsDigest: runsDigest, HadEarlierHeads: state.hadEarlierHeads,
		LastPressID: state.sticky.LastPressID, FailedChangeID: state.sticky.FailedChangeID, InputReportsHead: state.getInputReportsHead(),
		Notice: state.sticky.Notice, RequestedReviewers: state.sticky.RequestedReviewers,
	}
	blocksModel := func(g gate.Gate) bool { return g.Name == judge.GateSpend && g.State != gate.Released }
	if snapshot := record.Inputs.Snapshot; snapshot != nil && !slices.ContainsFunc(record.Gates, blocksModel) {
		stored.AuthorPermission = string(snapshot.Permissions[snapshot.Author.Login])
	}
	stored.Ledger, err = encodeWithinLimit(record.Ledger)
	return stored, err
}

// encodeWithinLimit encodes l, dropping the least important fields first if it
// exceeds the size limit.
func encodeWithinLimit(l ledger.Ledger) (string, error) {
	if encoded, err := ledger.Encode(l); err == nil {
		return encoded, nil
	}
	// No verdict depends on the dismissal history.
	l.Dismissals = nil
	if encoded, err := ledger.Encode(l); err == nil {
		return encoded, nil
	}
	// Without l.Review a rerun could get a different verdict from the model, so
	// the loop gate requires approval. Spend, vetoes and reports are retained.
	l.Review = modelrecord.State{}
	l.Loop = newLostLedger("The record of earlier rounds no longer fits in loopward's comment.").Loop
	return ledger.Encode(l)
}

// saveCheckpoint persists the model's partial results. An error aborts the model review.
func (s *ledgerStore) saveCheckpoint(ctx context.Context, record *audit.Record, runsDigest string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), checkpointTimeout)
	defer cancel()
	current, isCommentUnchanged, err := s.refreshPull(ctx)
	if err == nil && isCommentUnchanged {
		err = s.saveUnfinished(ctx, record, runsDigest, current)
	}
	if err == nil && (!isCommentUnchanged || !s.state.isSameRevision(current)) {
		s.isSuperseded = true
		return errors.New("the pull request changed during the review")
	}
	s.nonFatal.add(err)
	return err
}

func (s *ledgerStore) saveUnfinished(ctx context.Context, record *audit.Record, runsDigest string, current *github.Pull) error {
	if !current.Open && s.state.statuses.FilterByPull(current.Number).Newest().Verdict == github.Success {
		return nil // the merge may have relied on this success, so it must remain the newest status
	}
	stored, err := buildStoredState(s.state, record, runsDigest)
	if err != nil {
		return err
	}
	markdown := fmt.Sprintf("## ⏳ loopward: reviewing %.12s\n\nNo action is needed: the verdict will replace this text. If the run has ended without one, a maintainer can comment `/loopward review`.", s.state.pull.Head)
	_, statusErr, commentErr := s.saveState(ctx, stored, markdown, s.state.newStatus(github.Pending, reviewingDescription))
	if _, isForbidden := errors.AsType[*github.PermissionError](statusErr); isForbidden {
		// A token without "statuses: write" enforces no gate. The job's exit code
		// is the verdict, and the spend limits apply per run, as in the CLI.
		return nil
	}
	return errors.Join(statusErr, commentErr)
}

// saveState writes stored to the sticky comment and its digest to status. The
// status is written first, so that after either failure the comment still
// matches the digest in some status.
func (s *ledgerStore) saveState(ctx context.Context, stored github.Stored, markdown string, status github.Status) (published github.Status, statusErr, commentErr error) {
	sticky := &s.state.sticky
	body := stored.FormatCommentBody(markdown)
	isUpToDate := sticky.IsTrusted && sticky.Stored == stored
	if sticky.ID == 0 {
		sticky.ID, commentErr = s.client.AddComment(ctx, s.state.pull, body)
		if commentErr == nil {
			s.state.commentBody = body
			isUpToDate = true
		}
	}
	if sticky.ID != 0 {
		status.CommentID = sticky.ID
		status.StateDigest = stored.ComputeDigest()
	}
	published, statusErr = s.statusWriter.publishStatus(ctx, status)
	if sticky.ID != 0 && !isUpToDate && (statusErr == nil || !sticky.IsTrusted) {
		commentErr = s.client.EditComment(ctx, s.state.pull.Repo, sticky.ID, body)
		if commentErr == nil {
			s.state.commentBody = body
			s.hasEditedComment = true
		}
	}
	if statusErr == nil && commentErr == nil {
		sticky.Stored = stored
		sticky.IsTrusted = true
	}
	return published, statusErr, commentErr
}

// hasWritten reports whether a status was published or the sticky comment edited.
func (s *ledgerStore) hasWritten() bool { return s.hasEditedComment || s.statusWriter.hasWritten }

// refreshPull reads the pull request again. isCommentUnchanged is false if
// another run or a user has created, edited or deleted a sticky comment.
func (s *ledgerStore) refreshPull(ctx context.Context) (current *github.Pull, isCommentUnchanged bool, err error) {
	current, err = s.client.RefreshPull(ctx, s.state.pull)
	if err != nil {
		return nil, false, err
	}
	for _, comment := range current.Comments {
		hasSameID := func(previous github.Comment) bool { return previous.ID == comment.ID }
		if comment.IsSticky() && comment.ID != s.state.sticky.ID && !slices.ContainsFunc(s.state.pull.Comments, hasSameID) {
			return current, false, nil
		}
	}
	body, err := s.client.GetCommentBody(ctx, current, s.state.sticky.ID)
	return current, github.HasSameState(body, s.state.commentBody), err
}

// deleteDuplicateComments deletes the extra sticky comments of concurrent first
// runs. Only a status that links to a comment proves that loopward, and not
// another workflow, created it.
func (s *ledgerStore) deleteDuplicateComments(ctx context.Context) (errs []error) {
	state := s.state
	for _, comment := range state.pull.Comments {
		linksToComment := func(status github.Status) bool { return status.CommentID == comment.ID }
		if comment.IsSticky() && state.sticky.IsTrusted && comment.ID != state.sticky.ID && slices.ContainsFunc(state.statuses, linksToComment) {
			errs = append(errs, s.client.DeleteComment(ctx, state.pull.Repo, comment.ID))
		}
	}
	return errs
}
