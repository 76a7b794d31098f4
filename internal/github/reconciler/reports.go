package reconciler

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	rest "github.com/google/go-github/v93/github"

	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/judge/reports"
)

const (
	// maxSearchedRuns limits how many runs of one workflow are searched for artifacts if the
	// newest was skipped or cancelled.
	maxSearchedRuns = 5
	// maxDownloads limits the artifact downloads of one attempt.
	maxDownloads = 100
)

// reportCollector downloads the reports that a head commit's workflow runs uploaded.
type reportCollector struct {
	client                       *github.Client
	repo                         github.Repo
	ownRunID                     int64
	artifactsByRun               map[int64][]*rest.Artifact
	downloadCount, unpackedBytes int
}

type collectedReports struct {
	sources []reports.Source
	// runsDigest identifies the workflow runs. It is empty if errs is not.
	runsDigest string
	errs       []error
}

// collectReports returns the reports that settings requires. It returns no
// sources if the workflow runs are unchanged since cached was stored.
func collectReports(ctx context.Context, bot *Bot, state *pullState, settings reports.Settings, cached reports.Cache) (result collectedReports) {
	if len(settings.Reports) == 0 {
		return result
	}
	allRuns, listErr := bot.Client.ListWorkflowRuns(ctx, state.pull.Repo, state.pull.Head)
	runsByReport := make([][]github.WorkflowRun, len(settings.Reports))
	for i, expected := range settings.Reports {
		runsByReport[i] = slices.DeleteFunc(slices.Clone(allRuns), func(run github.WorkflowRun) bool { return !expected.MatchesWorkflow(run.Path) })
	}
	result.runsDigest = computeDigest(state.pull.Head, state.changeID, settings, runsByReport)
	if listErr == nil && result.runsDigest == state.sticky.RunsDigest && !cached.Truncated {
		return result
	}
	c := reportCollector{client: bot.Client, repo: state.pull.Repo, ownRunID: bot.WorkflowRunID, artifactsByRun: map[int64][]*rest.Artifact{}}
	for i, expected := range settings.Reports {
		var sources []reports.Source
		err := listErr
		if err == nil {
			sources, err = c.collectReport(ctx, expected, runsByReport[i])
		}
		if err != nil {
			sources = []reports.Source{{Name: expected.Artifact, Err: err}}
			result.runsDigest = ""
			result.errs = append(result.errs, err)
		}
		result.sources = append(result.sources, sources...)
	}
	return result
}

func (c *reportCollector) collectReport(ctx context.Context, expected reports.ExpectedReport, runs []github.WorkflowRun) ([]reports.Source, error) {
	isRunning := func(run github.WorkflowRun) bool {
		// A fork's run that awaits a maintainer's approval has the status "completed".
		return run.ID != c.ownRunID && (run.Status != "completed" || run.Conclusion == "action_required")
	}
	if len(runs) == 0 || slices.ContainsFunc(runs, isRunning) {
		return []reports.Source{{Name: expected.Artifact, Pending: true}}, nil
	}
	for _, run := range runs[:min(len(runs), maxSearchedRuns)] {
		artifacts, err := c.findMatchingArtifacts(ctx, expected, run.ID)
		if err != nil {
			return nil, err
		}
		if len(artifacts) > 0 {
			return c.downloadArtifacts(ctx, artifacts)
		}
	}
	missingErr := fmt.Errorf("%w: %s ended without uploading it, or it has expired: run that workflow again", reports.ErrMissing, expected.Workflow)
	return []reports.Source{{Name: expected.Artifact, Err: missingErr}}, nil
}

// findMatchingArtifacts returns the newest artifact of runID for each name that matches expected. It
// returns nil if one has expired, because the rest would appear complete.
func (c *reportCollector) findMatchingArtifacts(ctx context.Context, expected reports.ExpectedReport, runID int64) ([]*rest.Artifact, error) {
	if _, ok := c.artifactsByRun[runID]; !ok {
		artifacts, err := c.client.ListArtifacts(ctx, c.repo, runID)
		if err != nil {
			return nil, err
		}
		c.artifactsByRun[runID] = artifacts
	}
	matches := slices.DeleteFunc(slices.Clone(c.artifactsByRun[runID]), func(a *rest.Artifact) bool { return !expected.MatchesArtifact(a.GetName()) })
	slices.SortFunc(matches, func(a, b *rest.Artifact) int {
		return cmp.Or(cmp.Compare(a.GetName(), b.GetName()), b.GetCreatedAt().Compare(a.GetCreatedAt().Time), cmp.Compare(b.GetID(), a.GetID()))
	})
	matches = slices.CompactFunc(matches, func(a, b *rest.Artifact) bool { return a.GetName() == b.GetName() })
	if slices.ContainsFunc(matches, (*rest.Artifact).GetExpired) {
		return nil, nil
	}
	return matches, nil
}

func (c *reportCollector) downloadArtifacts(ctx context.Context, artifacts []*rest.Artifact) ([]reports.Source, error) {
	var sources []reports.Source
	for _, artifact := range artifacts {
		name := artifact.GetName()
		c.downloadCount++
		if c.downloadCount > maxDownloads || c.unpackedBytes > reports.MaxTotalBytes || artifact.GetSizeInBytes() > reports.MaxZipBytes {
			return append(sources, reports.Source{Name: name, Err: fmt.Errorf(
				"the artifact exceeds the limits of %d artifacts, %d MiB for each zip and %d MiB unpacked: upload only the reports",
				maxDownloads, reports.MaxZipBytes>>20, reports.MaxTotalBytes>>20)}), nil
		}
		data, err := c.client.DownloadArtifact(ctx, c.repo, artifact, reports.MaxZipBytes+1)
		if err != nil {
			return nil, err
		}
		for _, source := range readArtifact(name, data) {
			sources = append(sources, source)
			c.unpackedBytes += len(source.Data)
		}
	}
	return sources, nil
}

// readArtifact returns the files of an artifact. One that was uploaded with "archive: false" is
// the file itself. ReadZip rejects data that the download truncated.
func readArtifact(name string, data []byte) []reports.Source {
	if bytes.HasPrefix(data, []byte("PK")) || len(data) > reports.MaxZipBytes {
		return reports.ReadZip(name, data)
	}
	return []reports.Source{{Name: name, Data: data}}
}
