package reconciler

import (
	"context"
	"fmt"

	"github.com/org/loopward/internal/github"
)

// reconcileMergeGroup publishes the status of a merge queue commit: success only if every pull request
// in it has passed. GitHub may check only the last commit of a batch, so the preceding
// entries are included.
func (b *Bot) reconcileMergeGroup(ctx context.Context, t Target) (Result, error) {
	repo := t.Repo
	branch := t.Queue
	head := t.Head
	status := github.Status{SHA: head, Context: b.formatStatusContext(true, branch)}
	group, err := b.Client.ListMergeGroupPulls(ctx, repo, branch, head)
	if err == nil {
		status.State, status.Description, err = b.evaluateMergeGroup(ctx, repo, group, status.Context)
	}
	if err != nil {
		return Result{Target: t}, err
	}
	result := Result{Target: t, Status: status}
	if b.ReadOnly {
		return result, nil
	}
	published, err := b.Client.ListStatuses(ctx, repo, head)
	if err == nil && !status.Equal(published.FilterByContext(status.Context).Newest()) {
		_, err = b.Client.SetStatus(ctx, repo, status)
	}
	result.Published = err == nil
	return result, err
}

func (b *Bot) evaluateMergeGroup(ctx context.Context, repo github.Repo, group []github.Ref, statusContext string) (github.State, string, error) {
	if len(group) == 0 {
		return github.Error, "This commit is not in the merge queue. Queue the pull request again.", nil
	}
	for _, pull := range group {
		statuses, err := b.Client.ListStatuses(ctx, repo, pull.Head)
		if err != nil {
			return "", "", err
		}
		if getPublishedVerdict(pull, statuses.FilterByContext(statusContext)) != github.Success {
			return github.Failure, fmt.Sprintf("#%d holds no pass for its head, %.12s.", pull.Number, pull.Head), nil
		}
	}
	return github.Success, "Every pull request in the group holds a pass.", nil
}
