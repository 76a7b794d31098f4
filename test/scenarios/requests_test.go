package scenarios

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
	"github.com/org/loopward/internal/testutil/scenario"
)

// assertRequestCount asserts the request counts documented in docs/pull-requests.md.
func (a *actionDriver) assertRequestCount(description string, expected int) {
	a.t.Helper()
	if got := a.GitHub.Requests(fakegithub.KindAPI); len(got) != expected {
		a.t.Errorf("%s: got %d requests, expected %d: %v", description, len(got), expected, got)
	}
}

func TestRequestCounts(t *testing.T) {
	a := setUpAction(t)
	a.Repo.Push("main", testutil.Files{".github/loopward.yml": schemaPolicy})
	pull := a.openPull(testutil.Files{"db/q.sql": "select 1;\n"})
	a.assertRequestCount("a first review", 16)
	pull.Push(testutil.Files{"db/q.sql": "select 2;\n"})
	a.deliverLastEvent()
	a.assertRequestCount("a push", 14)
	a.GitHub.ClearRequests()
	a.Deliver(a.Repo.DispatchWorkflow("writer", map[string]string{"pull-request": strconv.Itoa(pull.Number)}))
	a.assertRequestCount("a run that finds nothing new", 3)
	// Each round, and each reply to an inline comment, creates a COMMENTED review.
	for range 100 {
		pull.AddReview("author", "COMMENTED")
	}
	pull.AddReview("writer", fakegithub.Approved)
	a.deliverLastEvent()
	a.assertRequestCount("an approving review", 10)
	assertStatus(t, pull, "success")
	pull.AddComment("writer", "Thanks!")
	a.deliverLastEvent()
	a.assertRequestCount("an unrelated comment", 0)

	a.env = []string{"INPUT_MODEL=", "INPUT_API-KEY=", "INPUT_BASE-URL="}
	pull = a.openPull(testutil.Files{"db/q.sql": "select 3;\n"})
	a.assertRequestCount("a first review by the checks alone", 11)
	pull.Push(testutil.Files{"db/q.sql": "select 4;\n"})
	a.deliverLastEvent()
	a.assertRequestCount("a push, with the checks alone", 10)
	pull.AddComment("writer", "/loopward approve "+pull.Head())
	a.deliverLastEvent()
	a.assertRequestCount("an approving command", 11)
	assertStatus(t, pull, "success")
}

func TestRelayedApprovalOfAForkStaysWithinTwelveRequests(t *testing.T) {
	a := setUpAction(t)
	a.Repo.Push("main", testutil.Files{".github/loopward.yml": schemaPolicy})
	pull := a.Repo.OpenPull(fakegithub.PullOptions{Fork: true, Files: testutil.Files{"db/q.sql": "select 1;\n"}})
	pull.StartRun(fakegithub.WorkflowOptions{Path: ".github/workflows/relay.yml"}).Complete("success")
	a.deliverLastEvent()
	assertStatus(t, pull, "pending")

	pull.AddReview("writer", fakegithub.Approved)
	pull.StartRun(fakegithub.WorkflowOptions{Path: ".github/workflows/relay.yml", Event: "pull_request_review"}).Complete("success")
	a.deliverLastEvent()
	assertStatus(t, pull, "success")
	a.assertRequestCount("a relayed approval", 10)
	if calls := len(a.Model.Calls()); calls > 0 {
		t.Errorf("the approval took %d model calls", calls)
	}
}

func TestActionAsAnAppTrustsOnlyTheApp(t *testing.T) {
	a := setUpAction(t)
	a.Repo.Push("main", testutil.Files{".github/loopward.yml": schemaPolicy})
	pull := a.openPull(testutil.Files{"db/q.sql": "select 1;\n"})
	app := a.GitHub.GetOrCreateApp("acme")
	a.env = []string{fmt.Sprint("INPUT_APP-ID=", app.ID), "INPUT_PRIVATE-KEY=" + string(app.Key)}
	pull.EditBody("Adds a query.")
	a.deliverLastEvent()
	if len(a.Model.Calls()) == 0 {
		t.Error("the App trusted a ledger that any workflow could have written")
	}
	pull.AddComment("writer", "/loopward approve "+pull.Head())
	a.deliverLastEvent()
	assertStatus(t, pull, "success")
	a.assertRequestCount("an approving command, as an App", 13)
	if by := pull.Status("loopward").Creator; by != app.Login {
		t.Errorf("the status is by %s", by)
	}
}

func TestAppApprovesAForkInTwelveRequests(t *testing.T) {
	a := setUpAction(t)
	a.Repo.Push("main", testutil.Files{".github/loopward.yml": schemaPolicy})
	app := a.GitHub.GetOrCreateApp("acme")
	a.env = []string{fmt.Sprint("INPUT_APP-ID=", app.ID), "INPUT_PRIVATE-KEY=" + string(app.Key)}
	pull := a.Repo.OpenPull(fakegithub.PullOptions{Fork: true, Files: testutil.Files{"db/q.sql": "select 1;\n"}})
	a.deliverLastEvent()
	pull.AddComment("writer", "/loopward approve "+pull.Head())
	a.deliverLastEvent()
	assertStatus(t, pull, "success")
	a.assertRequestCount("a command", 12)

	pull = a.Repo.OpenPull(fakegithub.PullOptions{Fork: true, Files: testutil.Files{"db/q.sql": "select 2;\n"}})
	a.deliverLastEvent()
	pull.AddReview("writer", fakegithub.Approved)
	pull.StartRun(fakegithub.WorkflowOptions{Path: ".github/workflows/relay.yml", Event: "pull_request_review"}).Complete("success")
	a.deliverLastEvent()
	assertStatus(t, pull, "success")
	a.assertRequestCount("a relayed review", 12)
}

func TestLongCommentThreadIsPaginatedOnce(t *testing.T) {
	a := setUpAction(t)
	a.Repo.Push("main", testutil.Files{".github/loopward.yml": schemaPolicy})
	pull := a.openPull(testutil.Files{"db/q.sql": "select 1;\n"})
	pull.AddComment("maintainer", "/loopward deny schema it lacks an index")
	for i := range 2000 {
		body := "Any news?"
		if i%10 == 0 {
			body = "/loopward approve " + pull.Head()
		}
		pull.AddComment(fmt.Sprint("stranger-", i), body)
	}
	pull.AddReview("writer", fakegithub.Approved)
	a.deliverLastEvent()
	assertStatus(t, pull, "pending")
	if body := getStickyBody(t, pull); !strings.Contains(body, "it lacks an index") {
		t.Errorf("the veto before the 2,000 comments is missing:\n%s", body)
	}
	pull.AddComment("maintainer", "/loopward approve "+pull.Head())
	a.deliverLastEvent()
	assertStatus(t, pull, "success")
	// The thread is read once, in 21 pages, with at most 100 permission lookups.
	if got := len(a.GitHub.Requests(fakegithub.KindAPI)); got > 21+100+12 {
		t.Errorf("the approval took %d requests", got)
	}
	if got := len(pull.ListCommentsByAuthor(fakegithub.ActionsLogin)); got != 2 {
		t.Errorf("loopward made %d comments, expected the verdict and its notice", got)
	}

	// A partially fetched thread may omit a veto.
	a.GitHub.FailNthRequest(2, fakegithub.Fault{Status: http.StatusBadRequest})
	testutil.Run(t, a.buildCommand(a.Repo.DispatchWorkflow("writer", map[string]string{"pull-request": "1"})))
	assertStatus(t, pull, "error")
}

func TestRetryAfterHeaderDelaysRetry(t *testing.T) {
	a := setUpAction(t)
	var limited atomic.Pointer[time.Time]
	a.GitHub.InterceptRequests(func(r fakegithub.Request) *fakegithub.Fault {
		if now := time.Now(); strings.HasSuffix(r.Path, "/reviews") && limited.CompareAndSwap(nil, &now) {
			return fakegithub.NewSecondaryRateLimitFault(time.Second)
		}
		if at := limited.Load(); at != nil && time.Since(*at) < time.Second {
			t.Errorf("%v was sent before Retry-After elapsed", r)
		}
		return nil
	})
	pull := a.openPull(testutil.Files{"app.py": "a = BUG(1)\n"})
	if got := len(pull.InlineComments()); got != 1 || limited.Load() == nil {
		t.Errorf("there are %d inline comments", got)
	}
}

func TestForbiddenResponsesAreClassified(t *testing.T) {
	t.Parallel()
	for expected, fault := range map[string]*fakegithub.Fault{
		"rate limit exceeded":     fakegithub.NewPrimaryRateLimitFault(time.Now().Add(time.Hour)),
		"Repository was archived": {Status: http.StatusForbidden, Message: "Repository was archived so is read-only."},
	} {
		t.Run(expected, func(t *testing.T) {
			a := setUpAction(t)
			a.Repo.OpenPull(fakegithub.PullOptions{Files: testutil.Files{"app.py": "a = 1\n"}})
			a.GitHub.InterceptRequests(func(r fakegithub.Request) *fakegithub.Fault {
				if r.Kind == fakegithub.KindAPI && r.Method != http.MethodGet && strings.HasPrefix(r.Path, "/repos/") {
					return fault
				}
				return nil
			})
			out := testutil.Run(t, a.buildCommand(a.GitHub.LastEvent()))
			if output := out.Stdout + out.Stderr; !strings.Contains(output, expected) || strings.Contains(output, "lacks the permission") {
				t.Errorf("unexpected output:\n%s", output)
			}
		})
	}
}

func TestSweepReconcilesAfterDroppedEvents(t *testing.T) {
	a := setUpAction(t)
	a.Repo.Push("main", testutil.Files{".github/loopward.yml": schemaPolicy})
	stale := a.openPull(testutil.Files{"db/q.sql": "select 1;\n"})
	review := stale.AddReview("writer", fakegithub.Approved)
	a.deliverLastEvent()
	stale.DismissReview(review, "maintainer")
	var missed []*fakegithub.Pull
	for i := range 21 {
		missed = append(missed, a.Repo.OpenPull(fakegithub.PullOptions{Files: testutil.Files{"app.py": fmt.Sprintf("a = %d\n", i)}}))
	}
	a.env = []string{"INPUT_MODEL=", "INPUT_API-KEY=", "INPUT_BASE-URL="}
	countMergeable := func() (n int) {
		for _, pull := range missed {
			if pull.IsMergeable() {
				n++
			}
		}
		return n
	}
	a.Deliver(a.Repo.NewScheduleEvent())
	if countMergeable() != 20 {
		t.Fatalf("one sweep reviewed %d pull requests without a status, expected 20", countMergeable())
	}
	for _, pull := range missed[3:] {
		pull.Close()
	}
	a.Deliver(a.Repo.NewScheduleEvent())
	for _, pull := range missed[:3] {
		assertStatus(t, pull, "success")
	}
	assertStatus(t, stale, "pending")
	a.GitHub.ClearRequests()
	a.Deliver(a.Repo.NewScheduleEvent())
	if len(scenario.ListWriteRequests(a.GitHub)) > 0 {
		t.Errorf("a sweep with no stale status writes %v", scenario.ListWriteRequests(a.GitHub))
	}
}
