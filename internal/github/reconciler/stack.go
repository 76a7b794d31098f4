package reconciler

import (
	"cmp"
	"context"
	"fmt"

	"github.com/org/loopward/internal/github"
)

// A layer of a native stack is reviewed against the layer below, but its status has the context
// that the trunk requires. A status belongs to a commit, so it would also serve another pull
// request from that commit to the trunk. A layer therefore gets success only if the commit that
// it builds on has success for the same trunk.

// getUpperLayerTrunk returns the value of github.Subject.Trunk for a pull request.
func getUpperLayerTrunk(trunk, base string) string {
	if trunk == base {
		return ""
	}
	return trunk
}

// loadLowerLayer sets state.unpassedCommit if mergeBase has no success for the trunk.
func loadLowerLayer(ctx context.Context, client *github.Client, state *pullState, mergeBase string) error {
	if !state.pull.IsUpperLayer() {
		return nil
	}
	statuses, err := client.ListStatuses(ctx, state.pull.Repo, mergeBase)
	lower := statuses.FilterByContext(state.statusContext).Newest()
	if lower.State != github.Success || cmp.Or(lower.Trunk, lower.Base) != state.pull.Trunk {
		state.unpassedCommit = mergeBase
	}
	return err
}

// mergeLowerLayer returns status, changed from success to pending if the layer below has not passed.
func mergeLowerLayer(status github.Status, state *pullState) github.Status {
	if status.State != github.Success || state.unpassedCommit == "" {
		return status
	}
	status.State = github.Pending
	status.Description = "This layer passed. Waiting for the layer below to pass"
	if state.unpassedCommit != state.pull.BaseSHA {
		status.Description = fmt.Sprintf("This layer passed, but builds on %.12s, which has not. Rebase the stack", state.unpassedCommit)
	}
	return status
}

// findUpperLayers returns a target for each layer directly above pull.
func findUpperLayers(pull *github.Pull) []Target {
	if pull.Trunk == "" {
		return nil
	}
	return newTargets(pull.Repo, pull.ListPullsAbove(), true)
}

// withdrawStackPasses replaces each success that the pull request got as a layer of a stack
// that it has left.
func withdrawStackPasses(ctx context.Context, client *github.Client, state *pullState) error {
	for _, status := range state.statuses.FilterByPull(state.pull.Number) {
		isNewest := status == state.statuses.FilterByContext(status.Context).Newest()
		if !isNewest || status.Trunk == "" || status.State != github.Success || status.Context == state.statusContext {
			continue
		}
		withdrawal := state.newStatus(github.Pending, "This pull request is no longer in a stack on "+status.Trunk)
		withdrawal.Context = status.Context
		withdrawal, err := client.SetStatus(ctx, state.pull.Repo, withdrawal)
		if err != nil {
			return err
		}
		state.statuses = append(github.Statuses{withdrawal}, state.statuses...)
	}
	return nil
}
