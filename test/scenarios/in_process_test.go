package scenarios

import (
	"errors"
	"sync/atomic"
	"testing"

	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/github/reconciler"
	"github.com/org/loopward/internal/testutil/fakegithub"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/internal/testutil/scenario"
	"github.com/org/loopward/pipeline"
)

// inProcessDriver runs the reconciler in process, for tests with hundreds of runs. It reads the
// fake's git directory, because a fetch would dominate the run time. The tests of the
// binary fetch over HTTP.
type inProcessDriver struct {
	t *testing.T
	scenario.Fixture
	bot *reconciler.Bot
}

func newInProcessDriver(t *testing.T) *inProcessDriver {
	stage := scenario.NewFixture(t)
	client, err := github.New(github.Options{
		APIURL: stage.GitHub.APIURL, ServerURL: stage.GitHub.URL, Token: github.NewStaticTokenSource(stage.Repo.CreateWorkflowToken(fakegithub.DefaultScopes())),
	})
	if err != nil {
		t.Fatal(err)
	}
	models := pipeline.Models{Name: fakemodel.Spec, Options: stage.Model.Options()}
	return &inProcessDriver{t: t, Fixture: stage, bot: &reconciler.Bot{Client: client, GitDir: stage.Repo.Dir, Models: models}}
}

// useReadOnlyToken switches to read-only mode with login's token.
func (d *inProcessDriver) useReadOnlyToken(login string) {
	d.bot.ReadOnly = true
	d.bot.Client, _ = github.New(github.Options{
		APIURL: d.GitHub.APIURL, ServerURL: d.GitHub.URL, Token: github.NewStaticTokenSource(d.GitHub.CreateUserToken(login)), Publishers: []string{github.ActionsLogin},
	})
}

// deliverEvent processes e, and reports whether it had any targets.
func (d *inProcessDriver) deliverEvent(e fakegithub.Event) (hasTargets bool, err error) {
	targets, err := reconciler.ParseTargets(e.Name, e.Payload())
	for _, target := range targets {
		_, runErr := d.bot.Run(d.t.Context(), target)
		err = errors.Join(err, runErr)
	}
	return len(targets) > 0, err
}

func (d *inProcessDriver) reconcilePull(pull *fakegithub.Pull) (reconciler.Result, error) {
	return d.bot.Reconcile(d.t.Context(), reconciler.Target{Repo: github.Repo{Owner: d.Repo.Owner, Name: d.Repo.Name}, Number: pull.Number})
}

func (d *inProcessDriver) mustReconcile(pull *fakegithub.Pull) reconciler.Result {
	d.t.Helper()
	result, err := d.reconcilePull(pull)
	if err != nil {
		d.t.Errorf("the run failed: %v", err)
	}
	return result
}

// reconcileInterleaved reconciles pull and calls concurrentAction before API request number
// requestNumber. It reports whether that request was sent.
func (d *inProcessDriver) reconcileInterleaved(pull *fakegithub.Pull, requestNumber int64, concurrentAction func()) bool {
	d.t.Helper()
	var requestCount atomic.Int64
	stop := d.GitHub.InterceptRequests(func(r fakegithub.Request) *fakegithub.Fault {
		if r.Kind == fakegithub.KindAPI && requestCount.Add(1) == requestNumber {
			concurrentAction()
		}
		return nil
	})
	defer stop()
	d.mustReconcile(pull)
	return requestCount.Load() >= requestNumber
}
