package scenarios

import (
	"fmt"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/internal/testutil/scenario"
)

func TestStaleRunMakesNoWrites(t *testing.T) {
	a := setUpAction(t)
	slow, requestReceived, release := fakemodel.Block(fakemodel.Approve())
	a.Model.Set(slow)
	pull := a.Repo.OpenPull(fakegithub.PullOptions{Files: testutil.Files{"app.py": "a = 1\n"}})
	old := a.buildCommand(a.GitHub.LastEvent())
	if err := old.Start(); err != nil {
		t.Fatal(err)
	}
	<-requestReceived
	a.Model.Set(fakemodel.Flag("BUG"))
	pull.Push(testutil.Files{"app.py": "a = BUG(1)\n"})
	a.deliverLastEvent()
	a.GitHub.ClearRequests()
	release()
	if err := old.Wait(); err != nil {
		t.Error(err)
	}
	assertStatus(t, pull, "failure")
	if len(scenario.ListWriteRequests(a.GitHub)) > 0 {
		t.Errorf("the old run wrote %v", scenario.ListWriteRequests(a.GitHub))
	}
}

// newMultiCallChange returns a change that requires at least callCount model calls.
func newMultiCallChange(callCount int) testutil.Files {
	files := testutil.Files{}
	for i := range callCount {
		files[fmt.Sprintf("part%d/app.py", i)] = strings.Repeat(fmt.Sprintf("total = total + weight_of_part_%d * quantity\n", i), 900)
	}
	return files
}

func TestMergeDuringRunRetainsSuccess(t *testing.T) {
	t.Parallel()
	d := newInProcessDriver(t)
	pull := d.Repo.OpenPull(fakegithub.PullOptions{Files: testutil.Files{"app.py": "a = 1\n"}})
	models := d.bot.Models
	d.bot.Models.Name = ""
	d.mustReconcile(pull)
	d.bot.Models = models
	d.Model.Set(func(call fakemodel.Call) fakemodel.Reply {
		pull.Merge("squash")
		return fakemodel.Approve()(call)
	})
	d.mustReconcile(pull)
	assertStatus(t, pull, "success")
	if len(d.Model.Calls()) != 1 {
		t.Errorf("the model was called %d times", len(d.Model.Calls()))
	}
}

func TestKilledRunResumesFromCheckpoint(t *testing.T) {
	a := setUpAction(t)
	pull := a.Repo.OpenPull(fakegithub.PullOptions{Files: newMultiCallChange(3)})
	opened := a.GitHub.LastEvent()
	blockingScript, _, release := fakemodel.Block(fakemodel.Approve())
	defer release()
	var completedCall atomic.Pointer[fakemodel.Call]
	a.Model.Set(func(call fakemodel.Call) fakemodel.Reply {
		if call.Pass() == fakemodel.Review && completedCall.CompareAndSwap(nil, &call) {
			return fakemodel.Approve()(call)
		}
		return blockingScript(call)
	})
	job := a.buildCommand(opened)
	saved := make(chan struct{}, 100)
	a.GitHub.InterceptRequests(func(r fakegithub.Request) *fakegithub.Fault {
		if strings.Contains(string(r.Body), "seal=") && completedCall.Load() != nil {
			saved <- struct{}{}
		}
		return nil
	})
	if err := job.Start(); err != nil {
		t.Fatal(err)
	}
	<-saved
	_ = job.Process.Signal(syscall.SIGTERM)
	_ = job.Wait()
	assertStatus(t, pull, "pending")

	a.Model.Set(fakemodel.Approve())
	a.Model.Take()
	a.Deliver(opened)
	assertStatus(t, pull, "success")
	for _, call := range a.Model.Calls() {
		if call.User == completedCall.Load().User {
			t.Error("a completed model request was sent again")
		}
	}
}

// TestInterleavedRunsConverge invalidates an approval and completes a second run before
// each request of the approval's run.
func TestInterleavedRunsConverge(t *testing.T) {
	t.Parallel()
	for name, invalidateApproval := range map[string]func(*inProcessDriver, *fakegithub.Pull, int64){
		"dismissal": func(_ *inProcessDriver, pull *fakegithub.Pull, review int64) {
			pull.DismissReview(review, "maintainer")
		},
		"push": func(_ *inProcessDriver, pull *fakegithub.Pull, _ int64) {
			pull.Push(testutil.Files{"db/q.sql": "drop table a;\n"})
		},
		"shared head": func(d *inProcessDriver, pull *fakegithub.Pull, _ int64) {
			d.mustReconcile(d.Repo.OpenPull(fakegithub.PullOptions{Head: pull.Head(), Base: "release"}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newInProcessDriver(t)
			d.Repo.SetBranch("release", d.Repo.Push("main", testutil.Files{".github/loopward.yml": schemaPolicy}))
			d.Repo.ProtectBranch("release", fakegithub.Protection{Contexts: []string{github.StatusContext}})
			for n, reached := int64(1), true; reached; n++ {
				pull := d.Repo.OpenPull(fakegithub.PullOptions{Files: testutil.Files{"db/q.sql": fmt.Sprintf("select %d;\n", n)}})
				d.mustReconcile(pull)
				review := pull.AddReview("writer", fakegithub.Approved)
				reached = d.reconcileInterleaved(pull, n, func() {
					invalidateApproval(d, pull, review)
					d.mustReconcile(pull)
				})
				if pull.IsMergeable() == reached {
					t.Errorf("interleaved at request %d, the status is %+v", n, pull.Status(github.StatusContext))
				}
				if body := getStickyBody(t, pull); !strings.Contains(body, pull.Head()) || strings.Contains(body, "is lost") {
					t.Errorf("interleaved at request %d, the comment is:\n%s", n, body)
				}
			}
		})
	}
}

func TestConcurrentFirstRunsCreateOneComment(t *testing.T) {
	t.Parallel()
	d := newInProcessDriver(t)
	for n, reached := int64(1), true; reached; n++ {
		pull := d.Repo.OpenPull(fakegithub.PullOptions{Files: testutil.Files{"app.py": fmt.Sprintf("a = BUG(%d)\n", n)}})
		reached = d.reconcileInterleaved(pull, n, func() { d.mustReconcile(pull) })
		assertStatus(t, pull, "failure")
		if body := getStickyBody(t, pull); strings.Contains(body, "loop gate") {
			t.Errorf("interleaved at request %d, the ledger is lost:\n%s", n, body)
		}
	}
}
