package reconciler

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/github"
)

const (
	// sweepSize limits the pull requests in one sweep, and so its API requests and model
	// spend.
	sweepSize = 20
	// maxStatusAge bounds the effect of a change that leaves no trace on a pull request, such as a
	// revoked permission.
	maxStatusAge = 7 * 24 * time.Hour
)

// staleness is the reason to reconcile a pull request in a sweep. A higher value has priority.
type staleness int

const (
	upToDate staleness = iota
	// statusExpired means that the status is older than maxStatusAge.
	statusExpired
	// unsettled means that the verdict depends on something that the sweep does not list: a model
	// or a workflow that may have recovered or finished, or another pull request's verdict.
	unsettled
	// activitySinceStatus means that a user acted after the status was published.
	activitySinceStatus
	// verdictMissing means that the status is absent, unfinished, or for another base or context.
	verdictMissing
)

// selectSweepTargets selects the open pull requests whose status may be stale, and the closed
// ones that still have the label. Ties are broken randomly, so that none is starved.
func (b *Bot) selectSweepTargets(ctx context.Context, repo github.Repo) ([]Target, error) {
	pulls, err := b.Client.ListPullActivity(ctx, repo, maxListedPulls)
	if err != nil {
		return nil, err
	}
	contexts, err := b.sampleStatusContexts(ctx, repo, pulls)
	if err != nil {
		return nil, err
	}
	reasons := map[int]staleness{}
	var targets []Target
	for _, pull := range pulls {
		reason := getStaleness(pull, pulls, contexts[cmp.Or(pull.Trunk, pull.Base)])
		reasons[pull.Number] = reason
		if reason != upToDate {
			targets = append(targets, Target{Repo: repo, Number: pull.Number, Republish: reason != unsettled})
		}
	}
	rand.Shuffle(len(targets), func(i, j int) { targets[i], targets[j] = targets[j], targets[i] })
	slices.SortStableFunc(targets, func(a, b Target) int { return cmp.Compare(reasons[b.Number], reasons[a.Number]) })
	targets = targets[:min(len(targets), sweepSize)]

	closed, err := b.Client.ListClosedPulls(ctx, repo, gate.QueueLabel, sweepSize)
	return append(targets, newTargets(repo, closed, true)...), err
}

// sampleStatusContexts maps the default branch and one random other base of pulls to their status
// contexts, which change with shadow mode and with branch protection. Each other base takes a
// request, so successive sweeps share them.
func (b *Bot) sampleStatusContexts(ctx context.Context, repo github.Repo, pulls []github.PullActivity) (map[string]string, error) {
	contexts := map[string]string{}
	var otherBases []string
	for _, pull := range pulls {
		if base := cmp.Or(pull.Trunk, pull.Base); base == pull.DefaultBranch {
			contexts[base] = b.formatStatusContext(true, base)
		} else {
			otherBases = append(otherBases, base)
		}
	}
	if len(otherBases) == 0 {
		return contexts, nil
	}
	base := otherBases[rand.IntN(len(otherBases))]
	isProtected, err := b.Client.IsBranchProtected(ctx, repo, base)
	if github.IsNotFound(err) {
		return contexts, nil // the branch was deleted, which must not end the sweep
	}
	contexts[base] = b.formatStatusContext(isProtected, base)
	return contexts, err
}

// getStaleness ignores expectedContext if it is "".
func getStaleness(pull github.PullActivity, openPulls []github.PullActivity, expectedContext string) staleness {
	status := pull.Statuses.Newest()
	switch {
	case status.State == "":
		return verdictMissing
	case status.Number != pull.Number:
		return unsettled
	case isUnfinished(status), status.Base != pull.Base, status.Trunk != getUpperLayerTrunk(pull.Trunk, pull.Base):
		return verdictMissing
	case expectedContext != "" && status.Context != expectedContext:
		return verdictMissing
	case !pull.LastActivity.Before(status.CreatedAt), status.SettingsID != pull.SettingsID:
		return activitySinceStatus
	case status.Verdict == github.Error, status.AwaitsReports, status.State != getExpectedState(status, openPulls):
		return unsettled
	case time.Since(status.CreatedAt) > maxStatusAge:
		return statusExpired
	}
	return upToDate
}

// getExpectedState returns the verdict of status, or github.Pending for a passed layer of a
// stack whose lower layer has not passed.
func getExpectedState(status github.Status, openPulls []github.PullActivity) github.State {
	isPassedLowerLayer := func(other github.PullActivity) bool {
		return other.Trunk == status.Trunk && other.HeadBranch == status.Base && other.Statuses.Newest().State == github.Success
	}
	if status.Verdict == github.Success && status.Trunk != "" && !slices.ContainsFunc(openPulls, isPassedLowerLayer) {
		return github.Pending
	}
	return status.Verdict
}
