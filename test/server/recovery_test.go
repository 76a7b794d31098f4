package server_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
	"github.com/org/loopward/internal/testutil/fakemodel"
)

// blockModelCall delivers pending events, and returns once a run is blocked in a model call.
func (s *deployment) blockModelCall() (release func()) {
	s.t.Helper()
	script, arrived, release := fakemodel.Block(fakemodel.Flag("BUG"))
	s.t.Cleanup(release)
	s.model.Set(script)
	s.deliverPendingEvents()
	select {
	case <-arrived:
	case <-time.After(testTimeout):
		s.t.Fatal("the model was never called")
	}
	s.model.Set(fakemodel.Flag("BUG"))
	return release
}

// disableRoutes makes the fake GitHub return 404 for routes.
func disableRoutes(gh *fakegithub.Server, routes ...string) {
	gh.InterceptRequests(func(r fakegithub.Request) *fakegithub.Fault {
		if slices.Contains(routes, r.Route) {
			return &fakegithub.Fault{Status: http.StatusNotFound}
		}
		return nil
	})
}

// Disabling these routes prevents the catch-up and sweep jobs from masking a failure.
const (
	deliveriesRoute    = "GET /app/hook/deliveries"
	installationsRoute = "GET /app/installations"
)

func TestNewHeadCancelsActiveRun(t *testing.T) {
	runOnEachDatabase(t, func(t *testing.T, database string) {
		s := newDeployment(t, database)
		pull := openPull(s.repo, "x = 1")
		previous := pull.Head()
		s.blockModelCall()
		pull.Push(buildSourceFiles("x = BUG"))
		s.expectStatus(pull, "failure")
		if state := s.repo.Status(previous, "loopward").State; state != "pending" {
			t.Errorf("status of the previous head = %s, expected pending", state)
		}
		if n := s.readMetric(`loopward_runs_total{result="superseded"}`); n != 1 {
			t.Errorf("%v runs were superseded, expected 1", n)
		}
	})
}

func TestStalePushDeliveryDoesNotCancelRun(t *testing.T) {
	t.Parallel()
	s := newDeployment(t)
	pull := openPull(s.repo, "x = 1")
	pull.Push(buildSourceFiles("x = 2"))
	delayedEvent := s.takePendingEvents()[1]
	pull.Push(buildSourceFiles("x = 3"))
	release := s.blockModelCall()

	s.gh.ClearRequests()
	s.deliverEvent(delayedEvent)
	waitUntil(t, "the server to fetch the head", func() bool { return len(s.gh.Requests(fakegithub.KindAPI)) > 0 })
	release()
	s.expectStatus(pull, "success")
	s.expectModelCalls(1)
}

func TestApprovalDuringRunIsProcessed(t *testing.T) {
	runOnEachDatabase(t, func(t *testing.T, database string) {
		s := newDeployment(t, database)
		pull := openGatedPull(s.repo)
		s.expectStatus(pull, "pending")
		pendingCheckRun := getLastCheckRun(pull)

		// A button press, unlike a review, cannot be fetched from GitHub by the current run.
		requestBlocked := make(chan struct{}, 100)
		resume := make(chan struct{})
		s.gh.InterceptRequests(func(fakegithub.Request) *fakegithub.Fault {
			requestBlocked <- struct{}{}
			<-resume
			return nil
		})
		pull.EditBody("Another description.")
		s.deliverPendingEvents()
		<-requestBlocked
		s.repo.PressButton(pendingCheckRun, "maintainer", "approve")
		s.deliverPendingEvents()
		close(resume)
		s.expectStatus(pull, "success")
	})
}

func TestApprovalIsNotBlockedByBusyWorkers(t *testing.T) {
	t.Parallel()
	s := newDeployment(t, "LOOPWARD_WORKERS=1")
	pull := openGatedPull(s.repo)
	s.expectStatus(pull, "pending")
	openPull(s.repo, "x = 1")
	s.blockModelCall()
	pull.AddReview("maintainer", fakegithub.Approved)
	s.deliverPendingEvents()
	waitUntil(t, "status success", func() bool { return pull.Status("loopward").State == "success" })
}

func TestShutdownDrainsActiveRun(t *testing.T) {
	runOnEachDatabase(t, func(t *testing.T, database string) {
		s := newDeployment(t, database)
		pull := openPull(s.repo, "x = 1")
		release := s.blockModelCall()
		if err := s.cmd.Process.Signal(syscall.SIGTERM); err != nil {
			t.Fatal(err)
		}
		s.waitForLog("draining")
		release()
		<-s.exited
		if code, state := s.cmd.ProcessState.ExitCode(), pull.Status("loopward").State; code != 0 || state != "success" {
			t.Errorf("exit code = %d and status = %q, expected 0 and success", code, state)
		}
	})
}

func TestRestartFetchesMissedDeliveries(t *testing.T) {
	runOnEachDatabase(t, func(t *testing.T, database string) {
		s := newDeployment(t, database)
		disableRoutes(s.gh, installationsRoute)
		gatedPull := openGatedPull(s.repo)
		s.expectStatus(gatedPull, "pending")

		s.kill()
		s.repo.PressButton(getLastCheckRun(gatedPull), "maintainer", "approve")
		openedDuringDowntime := openPull(s.repo, "x = BUG")
		for range 110 { // more than a page
			openedDuringDowntime.AddComment("stranger", "Any news?")
		}
		missedCount := len(s.takePendingEvents())
		s.startServer()
		s.expectStatus(gatedPull, "success")
		s.expectStatus(openedDuringDowntime, "failure")
		if actual := s.readMetric(`loopward_deliveries_total{result="caught_up"}`); actual != float64(missedCount) {
			t.Errorf("fetched %v deliveries, expected the %d that were missed", actual, missedCount)
		}
	})
}

func TestSweepReviewsPullWithoutDelivery(t *testing.T) {
	t.Parallel()
	s := newDeployment(t)
	disableRoutes(s.gh, deliveriesRoute)
	s.app.InstallOnAccount("other", fakegithub.DefaultScopes())
	allowedPull := openPull(s.repo, "x = 1")
	disallowedPull := openPull(s.gh.CreateRepo("other/things", nil), "x = 1")
	s.takePendingEvents()
	s.kill()
	s.startServer()
	s.expectStatus(allowedPull, "success")
	s.expectStatus(disallowedPull, "")
}

func TestKilledRunReplaysJournalledReply(t *testing.T) {
	t.Parallel()
	s := newDeployment(t)
	disableRoutes(s.gh, deliveriesRoute, installationsRoute)
	pull := openPull(s.repo, "x = 1")

	// The first GitHub request after the model's reply would save the reply in the ledger.
	killed := make(chan struct{}, 100)
	first := s.replica
	stop := s.gh.InterceptRequests(func(fakegithub.Request) *fakegithub.Fault {
		if len(s.model.Calls()) == 0 {
			return nil
		}
		first.kill()
		killed <- struct{}{}
		return &fakegithub.Fault{DropConnection: true}
	})
	s.deliverPendingEvents()
	<-killed
	stop()

	s.startServer()
	s.expectStatus(pull, "success")
	s.expectModelCalls(1)
}

func TestCorruptMirrorIsRefetched(t *testing.T) {
	t.Parallel()
	s := newDeployment(t)
	pull := openPull(s.repo, "x = 1")
	s.expectStatus(pull, "success")
	config := filepath.Join(s.dir, "loopward-data/git", strconv.FormatInt(s.repo.ID, 10), "config")
	if err := os.WriteFile(config, []byte("[cor"), 0o600); err != nil {
		t.Fatal(err)
	}
	pull.Push(buildSourceFiles("x = BUG"))
	s.expectStatus(pull, "failure")
}

func TestGitCacheRespectsSizeLimit(t *testing.T) {
	t.Parallel()
	s := newDeployment(t, "LOOPWARD_GIT_CACHE_MB=1")
	for _, name := range []string{"acme/a", "acme/b", "acme/c"} {
		var incompressible strings.Builder
		for incompressible.Len() < 900_000 {
			incompressible.WriteString(signPayload(name, []byte(strconv.Itoa(incompressible.Len()))))
		}
		// Every run fetches the base's .git* files, and no other unchanged file.
		s.expectStatus(openPull(s.gh.CreateRepo(name, testutil.Files{".gitignore": incompressible.String()}), "x = 1"), "success")
	}
	mirrors := must(os.ReadDir(filepath.Join(s.dir, "loopward-data/git")))
	if size := s.readMetric("loopward_git_cache_bytes"); size == 0 || size > 1e6 || len(mirrors) == 3 {
		t.Errorf("cache size = %v bytes in %d mirrors, expected at most 1 MB in fewer than 3", size, len(mirrors))
	}
}

func TestRateLimitDefersTaskAndReleasesWorker(t *testing.T) {
	t.Parallel()
	s := newDeployment(t, "LOOPWARD_WORKERS=1")
	stop := s.gh.InterceptRequests(func(r fakegithub.Request) *fakegithub.Fault {
		if r.Path == "/graphql" {
			return fakegithub.NewPrimaryRateLimitFault(time.Now().Add(time.Hour))
		}
		return nil
	})
	pull := openPull(s.repo, "x = 1")
	s.deliverPendingEvents()
	s.waitForLog(`"retry":true,"result":"rate_limited"`)
	stop()
	pull.EditBody("Once more.")
	s.expectStatus(pull, "success")
}
