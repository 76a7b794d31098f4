package reconciler

import (
	"context"
	"slices"
	"strings"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/github"
)

// syncQueueLabel adds gate.QueueLabel if needsHuman is true, and removes it otherwise.
func syncQueueLabel(ctx context.Context, client *github.Client, pull *github.Pull, needsHuman bool) error {
	hasLabel := slices.ContainsFunc(pull.Labels, func(label github.Label) bool { return strings.EqualFold(label.Name, gate.QueueLabel) })
	switch {
	case needsHuman && !hasLabel:
		return client.AddLabel(ctx, pull, gate.QueueLabel)
	case hasLabel && !needsHuman:
		return client.RemoveLabel(ctx, pull, gate.QueueLabel)
	}
	return nil
}

// removeStaleLabels removes the labels in names from GitHub and from pull.Labels.
func removeStaleLabels(ctx context.Context, client *github.Client, pull *github.Pull, names []string) (errs []error) {
	for _, name := range names {
		if err := client.RemoveLabel(ctx, pull, name); err != nil {
			errs = append(errs, err)
			continue
		}
		pull.Labels = slices.DeleteFunc(pull.Labels, func(label github.Label) bool { return strings.EqualFold(label.Name, name) })
	}
	return errs
}
