package scenarios

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
	"github.com/org/loopward/internal/testutil/scenario"
)

var checksOnlyEnv = []string{"INPUT_MODEL=", "INPUT_API-KEY=", "INPUT_BASE-URL="}

// TestFetchedBytes measures a two-line pull request on the repository whose git directory is
// LOOPWARD_TEST_REPOSITORY. It changes the file LOOPWARD_TEST_FILE.
func TestFetchedBytes(t *testing.T) {
	gitDirectory := os.Getenv("LOOPWARD_TEST_REPOSITORY")
	path := os.Getenv("LOOPWARD_TEST_FILE")
	if gitDirectory == "" || path == "" {
		t.Skip("LOOPWARD_TEST_REPOSITORY and LOOPWARD_TEST_FILE are not set")
	}
	a := setUpAction(t)
	if err := os.WriteFile(filepath.Join(a.Repo.Dir, "objects/info/alternates"), []byte(filepath.Join(gitDirectory, "objects")), 0o600); err != nil {
		t.Fatal(err)
	}
	local := testutil.NewRepo(t, nil)
	a.Repo.SetBranch("main", local.RunGit("--git-dir", gitDirectory, "rev-parse", "HEAD"))
	a.Repo.Push("main", testutil.Files{".github/loopward.yml": "gates:\n  all: {paths: ['**']}\n"})
	content := local.RunGit("--git-dir", gitDirectory, "show", "HEAD:"+path)
	assertTraffic := func(description string, maxBytes int) {
		byteCount, fetchCount := scenario.MeasureGitTraffic(a.GitHub)
		t.Logf("%s: %d bytes in %d fetches", description, byteCount, fetchCount)
		if byteCount > maxBytes {
			t.Errorf("%s exceeds %d bytes", description, maxBytes)
		}
	}
	for i, mode := range []string{"with a model", "checks only"} {
		pull := a.openPull(testutil.Files{path: fmt.Sprintf("%s\nconst retryLimit = %d;\nexport const getRetryLimit = () => retryLimit;\n", content, i)})
		assertStatus(t, pull, "pending")
		assertTraffic("review, "+mode, 10_000_000)
		pull.AddReview("writer", fakegithub.Approved)
		a.deliverLastEvent()
		assertStatus(t, pull, "success")
		assertTraffic("approval, "+mode, 1_000_000)
		a.env = checksOnlyEnv
	}
}

func TestFailedFetchNeverPasses(t *testing.T) {
	a := setUpAction(t)
	// Only the description's check reads this file, so it is fetched on demand.
	a.Repo.Push("main", testutil.Files{"docs/pull_request_template.md": "- [ ] All tests pass\n"})
	openPull := func(n int) *fakegithub.Pull {
		return a.Repo.OpenPull(fakegithub.PullOptions{Body: "All tests pass.", Files: testutil.Files{"notes.txt": fmt.Sprintln(n)}})
	}
	pull := openPull(0)
	a.deliverLastEvent()
	assertStatus(t, pull, "success")
	_, fetchCount := scenario.MeasureGitTraffic(a.GitHub)
	if fetchCount < 3 {
		t.Fatalf("%d fetches, expected the history, the diff and a file on demand", fetchCount)
	}
	for n := 1; n <= fetchCount; n++ {
		pull := openPull(n)
		opened := a.GitHub.LastEvent()
		var startCount atomic.Int64
		stop := a.GitHub.InterceptRequests(func(r fakegithub.Request) *fakegithub.Fault {
			if scenario.IsFetchStart(r) && startCount.Add(1) >= int64(n) {
				return &fakegithub.Fault{}
			}
			return nil
		})
		a.Model.Take()
		testutil.Run(t, a.buildCommand(opened))
		stop()
		assertStatus(t, pull, "error")
		if description := pull.Status("loopward").Description; !strings.Contains(description, "fetching") || strings.Contains(description, "permission") {
			t.Errorf("fetch %d failed, and the status says %q", n, description)
		}
		if callCount := len(a.Model.Calls()); callCount > 0 {
			t.Errorf("fetch %d failed, and the model was called %d times", n, callCount)
		}
		a.Deliver(opened)
		assertStatus(t, pull, "success")
	}
}

func TestFetchErrorNamesItsCause(t *testing.T) {
	t.Parallel()
	for expected, isStalled := range map[string]bool{"stopped sending data": true, `permission "contents: read"`: false} {
		t.Run(expected, func(t *testing.T) {
			a := setUpAction(t)
			a.env = []string{"GIT_HTTP_LOW_SPEED_TIME=1"}
			pull := a.Repo.OpenPull(fakegithub.PullOptions{Files: testutil.Files{"app.py": "a = 1\n"}})
			jobDone := make(chan struct{})
			defer close(jobDone)
			a.GitHub.InterceptRequests(func(r fakegithub.Request) *fakegithub.Fault {
				if r.Kind != fakegithub.KindGit {
					return nil
				}
				if isStalled {
					<-jobDone
				}
				return &fakegithub.Fault{Status: http.StatusForbidden}
			})
			testutil.Run(t, a.buildCommand(a.GitHub.LastEvent()))
			assertStatus(t, pull, "error")
			if description := pull.Status("loopward").Description; !strings.Contains(description, expected) {
				t.Errorf("the status says %q", description)
			}
		})
	}
}

func TestIdleSweepUploadsNothing(t *testing.T) {
	a := setUpAction(t)
	a.env = checksOnlyEnv
	a.Repo.Push("main", testutil.Files{".github/loopward.yml": schemaPolicy})
	for i := range 20 {
		a.Repo.OpenPull(fakegithub.PullOptions{Files: testutil.Files{[]string{"db/q.sql", "notes.txt"}[i%2]: fmt.Sprintln(i)}})
	}
	a.Deliver(a.Repo.NewScheduleEvent())
	a.GitHub.ClearRequests()
	a.Deliver(a.Repo.NewScheduleEvent())
	a.assertRequestCount("an idle sweep", 2)
	if uploads, fetches := a.GitHub.Requests(fakegithub.KindWeb), a.GitHub.Requests(fakegithub.KindGit); len(uploads)+len(fetches) > 0 {
		t.Errorf("an idle sweep sent %v and %v", uploads, fetches)
	}
}

func TestSweepRechecksAWeekOldStatus(t *testing.T) {
	a := setUpAction(t)
	const age = 8 * 24 * time.Hour
	a.GitHub.AdvanceClock(-age)
	a.Repo.Push("main", testutil.Files{".github/loopward.yml": schemaPolicy})
	pull := a.openPull(testutil.Files{"db/q.sql": "select 1;\n"})
	pull.AddReview("writer", fakegithub.Approved)
	a.deliverLastEvent()
	assertStatus(t, pull, "success")
	a.GitHub.AdvanceClock(age)
	a.Repo.GrantRole("writer", "read")
	a.Deliver(a.Repo.NewScheduleEvent())
	assertStatus(t, pull, "pending")
}
