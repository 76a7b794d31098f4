package scenarios

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
	"github.com/org/loopward/internal/testutil/scenario"
)

// setupCases set up the state before the run in which faults are injected.
var setupCases = map[string]struct {
	prepare func(*inProcessDriver, *fakegithub.Pull)
	want    string
}{
	"first review of a defect": {want: "failure", prepare: func(_ *inProcessDriver, pull *fakegithub.Pull) {
		pull.Push(testutil.Files{"app.py": "a = BUG(1)\n"})
		pull.AddComment("writer", "/loopward help")
	}},
	"push that fixes it": {want: "pending", prepare: func(d *inProcessDriver, pull *fakegithub.Pull) {
		pull.Push(testutil.Files{"app.py": "a = BUG(1)\n"})
		d.mustReconcile(pull)
		pull.AddLabel("writer", "schema-ok")
		pull.Push(testutil.Files{"app.py": "a = 1\n"})
	}},
	"deleted comment": {want: "pending", prepare: func(d *inProcessDriver, pull *fakegithub.Pull) {
		d.mustReconcile(pull)
		pull.DeleteComment(pull.Comments()[0].ID, "author")
	}},
	"approval": {want: "success", prepare: func(d *inProcessDriver, pull *fakegithub.Pull) {
		d.mustReconcile(pull)
		pull.AddComment("writer", "/loopward approve "+pull.Head())
	}},
	"objection after a pass": {want: "pending", prepare: func(d *inProcessDriver, pull *fakegithub.Pull) {
		d.mustReconcile(pull)
		pull.AddReview("writer", fakegithub.Approved)
		d.mustReconcile(pull)
		pull.AddReview("maintainer", fakegithub.ChangesRequested)
	}},
}

// faultCases are injected at the nth request. The fake never returns HTTP 400 otherwise, so it
// represents a non-retryable failure.
var faultCases = map[string]struct {
	fakegithub.Fault
	// absorbed is true if the same run must recover from the fault.
	absorbed bool
	// lasting is true if all later requests also fail, as if the process were killed.
	lasting bool
}{
	"502 after the work is done": {Fault: fakegithub.Fault{AfterHandler: true}, absorbed: true},
	"non-retryable error":        {Fault: fakegithub.Fault{Status: http.StatusBadRequest}},
	"process killed":             {Fault: fakegithub.Fault{Status: http.StatusBadRequest}, lasting: true},
}

func TestRunRecoversFromFaultAtEachRequest(t *testing.T) {
	t.Parallel()
	for name, setup := range setupCases {
		for faultName, fault := range faultCases {
			t.Run(name+"/"+faultName, func(t *testing.T) {
				t.Parallel()
				d := newInProcessDriver(t)
				d.Repo.Push("main", testutil.Files{".github/loopward.yml": schemaPolicy})
				preparePull := func(n int) *fakegithub.Pull {
					pull := d.Repo.OpenPull(fakegithub.PullOptions{Files: testutil.Files{"db/q.sql": fmt.Sprintf("select %d;\n", n)}})
					setup.prepare(d, pull)
					d.GitHub.ClearRequests()
					return pull
				}
				pull := preparePull(0)
				d.mustReconcile(pull)
				expected := summarizePull(pull)
				requests := len(d.GitHub.Requests(fakegithub.KindAPI))
				if got := pull.Status(github.StatusContext).State; got != setup.want {
					t.Fatalf("with no fault the status is %s", got)
				}

				for n := 1; n <= requests; n++ {
					pull := preparePull(n)
					before := pull.Status(github.StatusContext)
					var requestCount atomic.Int64
					stop := d.GitHub.InterceptRequests(func(r fakegithub.Request) *fakegithub.Fault {
						if r.Kind != fakegithub.KindAPI {
							return nil
						}
						if at := requestCount.Add(1); at == int64(n) || (fault.lasting && at > int64(n)) {
							return &fault.Fault
						}
						return nil
					})
					result, err := d.reconcilePull(pull)
					stop()
					failedRequest := d.GitHub.Requests(fakegithub.KindAPI)[n-1]

					// An earlier success may remain only if no status can be written, and the run reports that.
					isStatusWrite := failedRequest.Method == http.MethodPost && strings.Contains(failedRequest.Path, "/statuses/")
					after := pull.Status(github.StatusContext)
					if after.State == "success" && setup.want != "success" && (after.ID != before.ID || result.Published || err == nil || (!fault.lasting && !isStatusWrite)) {
						t.Errorf("fault at %v: status is success, expected another state", failedRequest)
					}
					if got := summarizePull(pull); fault.absorbed && (err != nil || got != expected) {
						t.Errorf("fault at %v: got error %v and state\n%s\nexpected\n%s", failedRequest, err, got, expected)
					}
					d.mustReconcile(pull)
					if got := summarizePull(pull); got != expected {
						t.Errorf("after failing %v, the next run leaves\n%s\nexpected\n%s", failedRequest, got, expected)
					}
					d.GitHub.ClearRequests()
					d.mustReconcile(pull)
					if len(scenario.ListWriteRequests(d.GitHub)) > 0 {
						t.Errorf("after failing %v, a third run still writes %v", failedRequest, scenario.ListWriteRequests(d.GitHub))
					}
				}
			})
		}
	}
}

// summarizePull summarises the visible state of pull.
func summarizePull(pull *fakegithub.Pull) string {
	lines := []string{pull.Status(github.StatusContext).State, fmt.Sprint("labels ", slices.Sorted(slices.Values(pull.Labels())))}
	noticeCounts := map[string]int{}
	for _, c := range pull.Comments() {
		// Whether a verdict needs a notice depends on which write came first, but none is repeated.
		if strings.HasPrefix(c.Body, "<!-- loopward:notice") {
			noticeCounts[c.Body]++
			if noticeCounts[c.Body] > 1 {
				lines = append(lines, "notice twice")
			}
			continue
		}
		title := ""
		if github.HasStickyMarker(c.Body) {
			title = strings.Split(c.Body, "\n")[1]
		}
		lines = append(lines, fmt.Sprint("comment by ", c.Author, c.Reactions, title))
	}
	for _, c := range pull.InlineComments() {
		lines = append(lines, fmt.Sprint("inline ", c.Path, " fixed ", strings.Contains(c.Body, "Fixed")))
	}
	if runs := pull.CheckRuns(); len(runs) > 0 {
		lines = append(lines, "check run "+runs[len(runs)-1].Conclusion)
		for i := 1; i < len(runs); i++ {
			if runs[i].ExternalID == runs[i-1].ExternalID {
				lines = append(lines, "check run twice")
			}
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func TestStatusLimitReplacesSuccessWithError(t *testing.T) {
	t.Parallel()
	d := newInProcessDriver(t)
	pull := d.Repo.OpenPull(fakegithub.PullOptions{Files: testutil.Files{"app.py": "a = 1\n"}})
	d.mustReconcile(pull)
	assertStatus(t, pull, "success")
	for last := pull.Status(github.StatusContext); len(d.Repo.Statuses(pull.Head())) < 990; {
		d.Repo.SetStatus(pull.Head(), last)
	}
	d.Repo.Push("main", testutil.Files{".github/loopward.yml": "threshold: 0.9\n"})
	for range 2 {
		if _, err := d.reconcilePull(pull); err == nil || len(d.Repo.Statuses(pull.Head())) != 991 {
			t.Errorf("got %d statuses and error %v, expected 991 and an error", len(d.Repo.Statuses(pull.Head())), err)
		}
		assertStatus(t, pull, "error")
	}
}

func TestLabelAndReactionErrorsDoNotBlockOtherWrites(t *testing.T) {
	t.Parallel()
	d := newInProcessDriver(t)
	d.Repo.Push("main", testutil.Files{".github/loopward.yml": schemaPolicy})
	pull := d.Repo.OpenPull(fakegithub.PullOptions{Files: testutil.Files{"db/q.sql": "select 1;\n"}})
	pull.AddComment("writer", "/loopward help")
	pull.AddComment("writer", "/loopward status")
	d.GitHub.InterceptRequests(func(r fakegithub.Request) *fakegithub.Fault {
		return map[string]*fakegithub.Fault{
			"labels":    {Status: http.StatusForbidden, Message: "You do not have permission to create labels on this repository."},
			"reactions": {Status: http.StatusForbidden, Message: "Resource not accessible by integration"},
		}[path.Base(r.Path)]
	})
	for range 2 {
		if _, err := d.reconcilePull(pull); github.IsRetryable(err) || !strings.Contains(fmt.Sprint(err), `"issues: write"`) {
			t.Errorf("the error is %v", err)
		}
		assertStatus(t, pull, "pending")
		if len(pull.ListCommentsByAuthor(fakegithub.ActionsLogin)) != 4 {
			t.Errorf("expected the verdict, its notice and one reply per command, got %v", pull.ListCommentsByAuthor(fakegithub.ActionsLogin))
		}
	}
}
