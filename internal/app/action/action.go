// Package action runs loopward as a GitHub Action. It reads the inputs and the event,
// calls the reconciler and reports the results to the runner.
package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/org/loopward/internal/console"
	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/github/reconciler"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/reports"
)

// job is one run of the Action.
type job struct {
	inputs
	archive recordArchive
	results []reconciler.Result
	// usageErr is an error in the workflow's configuration, which no approval can resolve.
	// runErr joins all other errors.
	usageErr, runErr error
}

// Run executes the Action and returns the step's exit code.
func Run(ctx context.Context) int {
	name := os.Getenv("GITHUB_EVENT_NAME")
	if name == "" {
		console.PrintStderr(`loopward: GITHUB_EVENT_NAME is not set: this command runs in GitHub Actions; elsewhere use "loopward review"`)
		return judge.ExitUsage
	}
	e, err := readEvent(name)
	if err == nil && len(e.targets) == 0 {
		console.PrintStderr("This event changes no verdict.")
		return 0
	}
	j := job{usageErr: err}
	if j.usageErr == nil {
		j.inputs, j.usageErr = readInputs()
	}
	if j.usageErr == nil {
		j.runErr = j.reconcileTargets(ctx, e)
	}
	return j.reportResults(ctx)
}

func (j *job) reconcileTargets(ctx context.Context, e event) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			j.results = append(j.results, reconciler.Result{})
			err = fmt.Errorf("loopward panicked (%v): report this as a bug and attach the audit record", cause)
		}
	}()
	client, err := j.newClient(ctx, e.targets[0].Repo)
	if github.IsRetryable(err) {
		return err // an outage during authentication is not a usage error
	}
	if err != nil {
		j.usageErr = err
		return nil
	}
	// The change is fetched into a bare repository, independent of any checkout.
	gitDirectory, err := os.MkdirTemp("", "loopward-git-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(gitDirectory)

	runID, _ := strconv.ParseInt(os.Getenv("GITHUB_RUN_ID"), 10, 64)
	b := reconciler.Bot{
		Client: client, GitDir: gitDirectory, Models: j.models, Shadow: j.shadow,
		Reports: reports.ReadFiles(j.reports), ReportsHead: e.head, WorkflowRunID: runID,
		StoreRecord: j.archive.storeRecord, Progress: console.PrintProgress, ValidateModel: j.validateModel,
	}
	for _, target := range e.targets {
		results, runErr := b.Run(ctx, target)
		j.results = append(j.results, results...)
		err = errors.Join(err, runErr)
	}
	for _, result := range j.results {
		j.usageErr = cmp.Or(j.usageErr, result.ModelError)
	}
	return cmp.Or(err, context.Cause(ctx))
}
