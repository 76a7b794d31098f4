package reconciler

import (
	"context"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/github"
)

// maxListedPulls limits the open pull requests that are listed, at 100 per request.
const maxListedPulls = 1000

// Resolve expands a sweep or a head-only target into pull request targets. It returns any
// other target unchanged, without a request.
func (b *Bot) Resolve(ctx context.Context, t Target) ([]Target, error) {
	switch {
	case t.Number != 0, t.Queue != "":
		return []Target{t}, nil
	case t.Sweep:
		return b.selectSweepTargets(ctx, t.Repo)
	}
	pulls, err := b.findOpenPullsByHead(ctx, t)
	if err == nil && len(pulls) == 0 {
		// A relayed "closed" event names only the head.
		pulls, err = b.Client.ListClosedPulls(ctx, t.Repo, gate.QueueLabel, sweepSize)
		pulls = filterByHead(pulls, t.Head)
	}
	return newTargets(t.Repo, pulls, t.Passive), err
}

// findOpenPullsByHead searches the open pull requests, because GitHub's lookup by commit omits forks.
// The match is usually on the first page.
func (b *Bot) findOpenPullsByHead(ctx context.Context, t Target) (matches []github.Ref, err error) {
	for _, limit := range []int{100, maxListedPulls} {
		pulls, err := b.Client.ListPulls(ctx, t.Repo, github.ListOptions{Limit: limit, OpenOnly: true})
		for _, pull := range pulls {
			if pull.Head == t.Head {
				matches = append(matches, pull.Ref)
			}
		}
		if err != nil || len(matches) > 0 || len(pulls) < limit {
			return matches, err
		}
	}
	return nil, nil
}

func newTargets(repo github.Repo, pulls []github.Ref, isPassive bool) (targets []Target) {
	for _, pull := range pulls {
		targets = append(targets, Target{Repo: repo, Number: pull.Number, Passive: isPassive})
	}
	return targets
}
