package server

import (
	"cmp"
	"context"
	"slices"
	"time"

	rest "github.com/google/go-github/v93/github"

	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/github/reconciler"
)

const (
	sweepInterval = time.Hour
	// maxRepositoriesPerSweep limits a sweep to a small fraction of an installation's rate
	// limit of 5,000 requests per hour.
	maxRepositoriesPerSweep = 5
)

// enqueueSweeps enqueues a sweep of each allowed installation. Sweeps find pull requests
// with no pending delivery: those older than the installation, those whose task exhausted
// its retries, and those updated during long downtime.
func (s *server) enqueueSweeps(ctx context.Context) error {
	installations, err := s.app.ListInstallations(ctx)
	if err != nil {
		return err
	}
	var tasks []task
	for _, installation := range installations {
		if isAllowed, err := s.isOwnerAllowed(ctx, installation.GetAccount().GetLogin()); err != nil {
			return err
		} else if isAllowed && installation.SuspendedAt == nil {
			tasks = append(tasks, task{PeriodicJob: sweepJob, InstallationID: installation.GetID()})
		}
	}
	return s.enqueueTasks(ctx, true, tasks...)
}

func (s *server) sweepInstallation(ctx context.Context, installationID int64) error {
	repos, err := s.app.ListRepositories(ctx, installationID)
	if err != nil {
		return err
	}
	var tasks []task
	for _, repo := range selectSweepBatch(repos, time.Now()) {
		target := reconciler.Target{Repo: github.Repo{Owner: repo.GetOwner().GetLogin(), Name: repo.GetName()}, Sweep: true}
		tasks = append(tasks, task{InstallationID: installationID, RepositoryID: repo.GetID(), Target: target})
	}
	return s.enqueueTasks(ctx, true, tasks...)
}

// selectSweepBatch returns the batch of repos for the interval that contains now, in
// round-robin order. It skips archived repositories and those with no open issues.
func selectSweepBatch(repos []*rest.Repository, now time.Time) []*rest.Repository {
	repos = slices.DeleteFunc(repos, func(r *rest.Repository) bool {
		// OpenIssuesCount includes pull requests.
		return r.GetArchived() || (r.OpenIssuesCount != nil && *r.OpenIssuesCount == 0)
	})
	slices.SortFunc(repos, func(a, bot *rest.Repository) int { return cmp.Compare(a.GetID(), bot.GetID()) })
	batches := slices.Collect(slices.Chunk(repos, maxRepositoriesPerSweep))
	if len(batches) == 0 {
		return nil
	}
	return batches[now.UnixNano()/int64(sweepInterval)%int64(len(batches))]
}
