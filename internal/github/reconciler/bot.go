// Package reconciler connects GitHub to the pipeline. A run fetches a pull request's
// current state, reviews it and publishes the verdict. The Action and the App server both
// call it.
package reconciler

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/judge/reports"
	"github.com/org/loopward/pipeline"
	"github.com/org/loopward/policy"
)

// Bot is the operator's configuration. It has no state between runs. Only Client and
// GitDir are required.
type Bot struct {
	Client *github.Client
	// GitDir is the directory for one repository's git objects. Runs may share it.
	GitDir string
	Models pipeline.Models
	Mode   gate.Mode
	// Shadow publishes the verdict under a status context that is not required.
	Shadow bool
	// ReadOnly disables all writes, and enables the review of closed pull requests.
	ReadOnly bool

	// Reports are read in addition to the artifacts that the policy requires. If ReportsHead
	// is set, it is the commit that they apply to, and a pull request with a different head is
	// skipped.
	Reports     []reports.Source
	ReportsHead string
	// WorkflowRunID is the id of the workflow run that executes loopward, which is never waited for.
	WorkflowRunID int64
	// LoadOrgPolicy returns the policy for a repository that has none, or nil.
	LoadOrgPolicy func(context.Context) ([]byte, error)

	// EnableButtons adds buttons to the check run. Only an App receives their events. Presses are
	// all button presses on the pull request, oldest first.
	EnableButtons bool
	ButtonPresses []ButtonPress

	// StoreRecord stores a record before it is published, and returns its URL. Each attempt calls it
	// with a new record.
	StoreRecord func(context.Context, *audit.Record) (url string, err error)
	// OnReviewStart is called with the head commit before the review starts.
	OnReviewStart func(head string)
	// Progress receives the pipeline's events.
	Progress func(audit.Event)
	// ValidateModel returns an error if Models cannot serve the policy. The
	// error becomes a gap, so that it shows in the pull request's status.
	ValidateModel func(policy.Policy) error
	// Local is set for a read-only review from the command line.
	Local *LocalOptions
}

// Result is the outcome of a run for one pull request or merge group. With an error it is
// partial.
type Result struct {
	Target Target
	// Record is nil for a merge group, for a closed pull request, and if the change could not
	// be fetched. RecordURL is the URL that StoreRecord returned.
	Record    *audit.Record
	RecordURL string
	// Status is the verdict as a commit status. Its State is empty if nothing was reviewed.
	// Published is true if GitHub has that status.
	Status    github.Status
	Published bool
	// RelatedTargets lists the open pull requests that no longer share a status with this one. Each
	// needs a run, or the stale shared status could block it indefinitely.
	RelatedTargets []Target
	// UpperLayers lists the layers of a stack that need a run because this one gained or lost its
	// pass. Their own UpperLayers need one too.
	UpperLayers []Target
	// ModelError is the error of Bot.ValidateModel.
	ModelError error
}

// maxAttempts limits the retries after concurrent changes.
const maxAttempts = 3

var errStateChanged = errors.New("the pull request changed during every review attempt: the next run will update the status")

// Run resolves t and reconciles the resulting targets sequentially.
func (b *Bot) Run(ctx context.Context, t Target) ([]Result, error) {
	targets, err := b.Resolve(ctx, t)
	resolvedCount := len(targets)
	errs := []error{err}
	var results []Result
	for i := 0; i < len(targets) && ctx.Err() == nil; i++ {
		result, err := b.Reconcile(ctx, targets[i])
		results = append(results, result)
		errs = append(errs, err)
		if _, isRateLimited := errors.AsType[*github.RateLimitError](err); isRateLimited {
			break
		}
		if i < resolvedCount {
			targets = appendMissing(targets, result.RelatedTargets)
		}
		for _, upper := range result.UpperLayers {
			if !slices.Contains(targets[i+1:], upper) {
				targets = append(targets, upper)
			}
		}
	}
	return results, errors.Join(errs...)
}

// Reconcile publishes the verdict for one pull request or merge group. It is idempotent. A
// failed write does not prevent the other writes: the error joins all failures, and
// github.IsRetryable reports whether a retry can succeed. If ctx is cancelled, the model's
// partial results are saved and no verdict is published.
func (b *Bot) Reconcile(ctx context.Context, t Target) (Result, error) {
	if t.Queue != "" {
		return b.reconcileMergeGroup(ctx, t)
	}
	if t.Number == 0 {
		return Result{Target: t}, fmt.Errorf("target %+v has no pull request number: call Resolve first", t)
	}
	var relatedTargets, upperLayers []Target
	for attemptNumber := 1; ; attemptNumber++ {
		var nonFatal errorSet
		isLast := attemptNumber == maxAttempts
		result, err := attempt{bot: b, target: t, isLast: isLast, nonFatal: &nonFatal}.run(ctx)
		relatedTargets = appendMissing(relatedTargets, result.RelatedTargets)
		upperLayers = appendMissing(upperLayers, result.UpperLayers)
		result.RelatedTargets = relatedTargets
		result.UpperLayers = upperLayers
		if !errors.Is(err, errStateChanged) || isLast {
			return result, errors.Join(append(nonFatal, err)...)
		}
	}
}

// appendMissing appends the additions that targets does not contain.
func appendMissing(targets, additions []Target) []Target {
	for _, addition := range additions {
		if !slices.Contains(targets, addition) {
			targets = append(targets, addition)
		}
	}
	return targets
}
