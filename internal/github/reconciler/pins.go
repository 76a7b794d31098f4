package reconciler

import (
	"context"

	"github.com/org/loopward/change"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/judge/checks/policyfiles"
)

const (
	// maxPinLookups limits the pins that one attempt verifies, with up to three requests each.
	maxPinLookups = 20
	fullSHALength = 40
)

// listVerifiedPins returns the new pins in diff that GitHub shows to be commits of the
// pinned repository. A failed lookup leaves its pin unverified, which raises the policy gate.
func listVerifiedPins(ctx context.Context, client *github.Client, diff *change.Change, snapshot *gate.Snapshot) []policyfiles.Pin {
	if snapshot.IsSignedByDependencyBot() {
		return nil // the check accepts all pins
	}
	var verified []policyfiles.Pin
	pins := policyfiles.ListNewPins(diff)
	for _, pin := range pins[:min(len(pins), maxPinLookups)] {
		repo, err := github.ParseRepo(pin.Repository)
		if err != nil || len(pin.Commit) != fullSHALength {
			continue
		}
		if isPublished, err := client.IsPublishedCommit(ctx, repo, pin.Commit); err == nil && isPublished {
			verified = append(verified, pin)
		}
	}
	return verified
}
