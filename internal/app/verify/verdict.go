package verify

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/audit/ledger"
	"github.com/org/loopward/audit/render"
	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/recordstore"
	"github.com/org/loopward/judge"
)

// verdict is the latest verdict on a pull request's head commit.
type verdict struct {
	source VerdictSource
	// changeID is the ID of the reviewed change.
	changeID string
	// problem is empty for a pass.
	problem   string
	override  *Override
	startedAt time.Time
}

// verifyMerge checks that a passing verdict covers m.
func (v *verifier) verifyMerge(ctx context.Context, m merge) (Change, error) {
	c := Change{Title: m.commits[0].Subject}
	for _, commit := range m.commits {
		c.Commits = append(c.Commits, commit.SHA)
	}
	if m.pull.Number == 0 {
		c.Problem = "no merged pull request ends in this commit"
		return c, nil
	}
	c.Number = m.pull.Number
	c.Title = m.pull.Title
	c.Head = m.pull.Head
	found, err := v.findVerdict(ctx, c.Number, c.Head, m.pull.Base)
	c.Source = found.source
	c.Problem = found.problem
	c.Override = found.override
	if err != nil || c.Problem != "" {
		return c, err
	}
	matches, err := v.matchesReviewedChange(ctx, m, found.changeID)
	if !matches {
		c.Problem = "what was merged is not what merging the reviewed head gives, or holds more than was reviewed"
	}
	return c, err
}

// findVerdict returns the verdict from the commit statuses of head. It falls back to a saved
// record only if head has no status.
func (v *verifier) findVerdict(ctx context.Context, number int, head, base string) (verdict, error) {
	statuses, err := v.client.ListStatuses(ctx, v.repo, head)
	if err != nil {
		return verdict{}, err
	}
	if len(statuses) == 0 {
		if saved, ok := v.saved[savedKey{number, head, base}]; ok {
			return saved, nil
		}
		return verdict{problem: "its head has no status from loopward: if that has expired, pass the saved record with --audit, and if a GitHub App publishes here, name it with --app"}, nil
	}
	status := statuses.FilterByContext(github.StatusContext).FilterByPull(number).Newest()
	found := verdict{source: SourceStatus, changeID: status.ChangeID}
	switch {
	case status.Verdict == "" || (status.Base != base && status.Trunk != base):
		found.problem = fmt.Sprintf("the statuses on its head are from shadow mode, for another pull request, or for another base than %s", base)
	case status.Verdict != github.Success:
		found.problem = fmt.Sprintf("its status is %s: %s", status.Verdict, status.Description)
	case status.Overridden:
		found.override, err = v.readOverride(ctx, number, status)
	}
	return found, err
}

// readOverride reads the override's user and reason from the ledger, falling back to the
// status description.
func (v *verifier) readOverride(ctx context.Context, number int, status github.Status) (*Override, error) {
	summaryComment, err := v.client.FetchStickyComment(ctx, v.repo, number)
	l, _ := ledger.Decode(summaryComment.Ledger) // an invalid ledger does not invalidate the status
	for _, o := range l.Overrides {
		if o.Change == status.ChangeID {
			return &Override{By: o.Login, Verdict: o.Verdict, Reason: o.Reason}, nil
		}
	}
	return &Override{Reason: status.Description}, err
}

type savedKey struct {
	number     int
	head, base string
}

// savedVerdicts maps each pull request, head and base to the verdict of its newest record.
type savedVerdicts map[savedKey]verdict

func loadSavedVerdicts(paths []string, repo github.Repo) (savedVerdicts, error) {
	saved := savedVerdicts{}
	return saved, recordstore.VisitRecords(paths, func(record *audit.Record) {
		// Only the review of a pull request has a snapshot.
		s := record.Subject
		snapshot := record.Inputs.Snapshot
		if snapshot == nil || !strings.EqualFold(s.Repository, repo.String()) {
			return
		}
		key := savedKey{s.Number, s.Head, snapshot.Base}
		if record.Run.Started.Before(saved[key].startedAt) {
			return
		}
		found := verdict{source: SourceRecord, changeID: s.Change, startedAt: record.Run.Started}
		if _, differences := record.Replay(); len(differences) > 0 {
			found.problem = "its saved record does not replay: " + differences[0]
		} else if record.Outcome != judge.Pass {
			found.problem = "its saved record says: " + render.FormatHeadline(record)
		} else if o := record.Override; o != nil {
			found.override = &Override{By: o.Login, Verdict: record.Verdict, Reason: o.Reason}
		}
		saved[key] = found
	})
}
