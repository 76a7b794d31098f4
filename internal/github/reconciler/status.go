package reconciler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/org/loopward/internal/github"
)

// maxBaseNameBytes keeps a status context within GitHub's length limit.
const maxBaseNameBytes = 200

// maxStatuses is below GitHub's limit of 1,000 for one commit and context, at
// which the last status could never be replaced.
const maxStatuses = 980

var errStatusLimit = fmt.Errorf("the commit has reached the limit of %d statuses: push a new commit", maxStatuses)

// Descriptions of the statuses that are not verdicts.
const (
	reviewingDescription = "Reviewing this change"
	notReviewedPrefix    = "Not reviewed: "
)

// formatStatusContext returns the status context for the branch base. A status
// belongs to a commit, so a success against an unprotected branch must not use
// the context that protected branches require.
func (b *Bot) formatStatusContext(isProtected bool, base string) string {
	switch {
	case !isProtected:
		return fmt.Sprintf("%s (base %s)", github.StatusContext, github.FormatStatusText(base, maxBaseNameBytes))
	case b.Shadow:
		return github.StatusContext + " (shadow)"
	}
	return github.StatusContext
}

// contextResolver looks up and caches the status context of each base branch.
type contextResolver struct {
	bot           *Bot
	pull          *github.Pull
	contextByBase map[string]string
}

func (r contextResolver) resolveContext(ctx context.Context, base string) (string, error) {
	if statusContext, isCached := r.contextByBase[base]; isCached {
		return statusContext, nil
	}
	isProtected := base == r.pull.DefaultBranch
	if !isProtected {
		var err error
		isProtected, err = r.bot.Client.IsBranchProtected(ctx, r.pull.Repo, base)
		if err != nil {
			return "", err
		}
	}
	r.contextByBase[base] = r.bot.formatStatusContext(isProtected, base)
	return r.contextByBase[base], nil
}

// resolveOtherContext returns the status context of another pull request.
func (r contextResolver) resolveOtherContext(ctx context.Context, other github.Ref) (string, error) {
	if other.Base == r.pull.DefaultBranch {
		return r.resolveContext(ctx, other.Base)
	}
	trunk, err := r.bot.Client.GetTrunk(ctx, r.pull.Repo, other.Number)
	if err != nil {
		return "", err
	}
	return r.resolveContext(ctx, cmp.Or(trunk, other.Base))
}

// isUnfinished reports whether status was published by a run that reached no verdict.
func isUnfinished(status github.Status) bool {
	return status.Description == reviewingDescription || status.ChangeID == ""
}

// getPublishedVerdict returns the newest verdict in statuses for pull and its
// current base, or github.Pending.
func getPublishedVerdict(pull github.Ref, statuses github.Statuses) github.State {
	if newest := statuses.FilterByPull(pull.Number).Newest(); newest.Base == pull.Base && newest.Verdict != "" {
		return newest.Verdict
	}
	return github.Pending
}

// statusWriter publishes the commit statuses of one pull request.
type statusWriter struct {
	client     *github.Client
	state      *pullState
	hasWritten bool
	// mustRepublish is the value of Target.Republish.
	mustRepublish bool
}

// publishNewRevision publishes a pending status if no status has
// state.revisionID. This replaces a success for the commit's previous change,
// and its timestamp is the earliest valid approval time.
func (w *statusWriter) publishNewRevision(ctx context.Context) {
	if slices.ContainsFunc(w.state.statuses, func(s github.Status) bool { return s.RevisionID == w.state.revisionID }) {
		return
	}
	// On error, the verdict's status either fails too or replaces this one.
	_, _ = w.publishStatus(ctx, w.state.newStatus(github.Pending, reviewingDescription))
}

// publishStatus publishes the worst of ownStatus and the siblings' verdicts,
// unless that is already the newest status. Runs for siblings are concurrent,
// so it reads the statuses again after each write.
func (w *statusWriter) publishStatus(ctx context.Context, ownStatus github.Status) (github.Status, error) {
	state := w.state
	for range maxAttempts {
		existing := state.statuses.FilterByContext(state.statusContext)
		status := mergeSiblingVerdicts(mergeLowerLayer(ownStatus, state), state.siblings, existing)
		isCurrent := status.Equal(existing.FilterByPull(status.Number).Newest()) && existing.Newest().State == status.State
		// Republishing must leave enough statuses for verdicts.
		needsRepublish := w.mustRepublish && !w.hasWritten && len(existing) < maxStatuses/2
		if isCurrent && !needsRepublish {
			return status, nil
		}
		if len(existing) >= maxStatuses {
			return w.publishLimitError(ctx, existing.Newest())
		}
		status, err := w.client.SetStatus(ctx, state.pull.Repo, status)
		if err != nil {
			return status, err
		}
		state.statuses = slices.Insert(state.statuses, 0, status)
		w.hasWritten = true
		if len(state.siblings) == 0 {
			return status, nil
		}
		statuses, err := w.client.ListStatuses(ctx, state.pull.Repo, status.SHA)
		if err != nil {
			return status, err
		}
		state.statuses = statuses
	}
	return ownStatus, errStateChanged
}

// mergeSiblingVerdicts returns status with the worst state of itself and siblings.
func mergeSiblingVerdicts(status github.Status, siblings []github.Ref, existing github.Statuses) github.Status {
	for _, sibling := range siblings {
		if siblingVerdict := getPublishedVerdict(sibling, existing); siblingVerdict.IsWorseThan(status.State) {
			status.State = siblingVerdict
			status.Description = fmt.Sprintf("#%d has the same head commit and has not passed", sibling.Number)
		}
	}
	return status
}

// publishLimitError publishes an error status once on a commit that has reached maxStatuses.
func (w *statusWriter) publishLimitError(ctx context.Context, newest github.Status) (github.Status, error) {
	status := w.state.newStatus(github.Error, notReviewedPrefix+errStatusLimit.Error())
	if newest.Description == status.Description {
		return status, errStatusLimit
	}
	status, err := w.client.SetStatus(ctx, w.state.pull.Repo, status)
	if err == nil {
		w.state.statuses = slices.Insert(w.state.statuses, 0, status)
	}
	return status, errors.Join(errStatusLimit, err)
}
