package scenarios

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/org/loopward/audit/ledger"
	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/github/reconciler"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
	"github.com/org/loopward/internal/testutil/scenario"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/reports"
)

func TestReadOnlyRunReusesTheLedgerAndWritesNothing(t *testing.T) {
	t.Parallel()
	d := newInProcessDriver(t)
	pull := d.Repo.OpenPull(fakegithub.PullOptions{Files: testutil.Files{"app.py": "a = BUG(1)\n"}})
	d.mustReconcile(pull)
	pull.AddComment("writer", "/loopward help")
	pull.Merge("merge")

	d.useReadOnlyToken("writer")
	d.GitHub.ClearRequests()
	d.Model.Take()
	if got := d.mustReconcile(pull).Record; got == nil || got.Outcome != judge.Blocked || len(d.Model.Calls()) > 0 || len(scenario.ListWriteRequests(d.GitHub)) > 0 {
		t.Errorf("with %d calls and the writes %v, the record is %+v", len(d.Model.Calls()), scenario.ListWriteRequests(d.GitHub), got)
	}
}

func TestOrganisationPolicyErrorReplacesSuccess(t *testing.T) {
	t.Parallel()
	d := newInProcessDriver(t)
	pull := d.Repo.OpenPull(fakegithub.PullOptions{Files: testutil.Files{"db/q.sql": "select 1;\n"}})
	for _, step := range []struct {
		policy []byte
		err    error
		want   string
	}{{want: "success"}, {err: errors.New("no answer"), want: "error"}, {policy: []byte(schemaPolicy), want: "pending"}} {
		d.bot.LoadOrgPolicy = func(context.Context) ([]byte, error) { return step.policy, step.err }
		if _, err := d.reconcilePull(pull); !errors.Is(err, step.err) {
			t.Errorf("the error is %v", err)
		}
		assertStatus(t, pull, step.want)
	}
}

func TestReportsForStaleHeadSkipReview(t *testing.T) {
	t.Parallel()
	d := newInProcessDriver(t)
	pull := d.Repo.OpenPull(fakegithub.PullOptions{Files: testutil.Files{"app.py": "a = 1\n"}})
	d.bot.Reports = []reports.Source{{Name: "lint.json", Data: []byte("[]"), Local: true}}
	d.bot.ReportsHead = pull.Head()
	pull.Push(testutil.Files{"app.py": "a = b\n"})
	d.mustReconcile(pull)
	assertStatus(t, pull, "")
}

func TestNewHeadWaitsForTheJobThatPassesReports(t *testing.T) {
	t.Parallel()
	d := newInProcessDriver(t)
	pull := d.Repo.OpenPull(fakegithub.PullOptions{Files: testutil.Files{"app.py": "a = 1\n"}})
	run := func(report, expected string) {
		t.Helper()
		d.bot.Reports = nil
		if report != "" {
			d.bot.Reports = []reports.Source{{Name: "lint.txt", Data: []byte(report), Local: true}}
		}
		d.mustReconcile(pull)
		assertStatus(t, pull, expected)
	}
	run("README.md:1:1: warning: not ours\n", "success")
	run("", "success")
	pull.Push(testutil.Files{"app.py": "a = b\n"})
	run("", "pending")
	run("app.py:1:5: error: undefined name\n", "failure")
	run("", "failure")

	// Approving the loop gate does not waive the report results that were in the lost ledger.
	pull.DeleteComment(pull.Comments()[0].ID, "author")
	run("", "pending")
	pull.AddComment("writer", "/loopward approve loop "+pull.Head())
	run("", "pending")
	run("README.md:1:1: warning: not ours\n", "success")
}

func TestReadOnlyRunWithoutPermissionAccessReturnsVerdict(t *testing.T) {
	t.Parallel()
	d := newInProcessDriver(t)
	d.Repo.MakePublic()
	d.Repo.Push("main", testutil.Files{".github/loopward.yml": schemaPolicy})
	pull := d.Repo.OpenPull(fakegithub.PullOptions{Files: testutil.Files{"db/q.sql": "select 1;\n"}})
	pull.AddComment("writer", "/loopward approve "+pull.Head())
	d.useReadOnlyToken("stranger")
	if got := d.mustReconcile(pull).Record; got == nil || got.Outcome != judge.NeedsHuman || !strings.Contains(got.Gates[0].RejectedApprovals[0].RejectionText, "could not be read") {
		t.Errorf("the record is %+v", got)
	}
}

func TestRenamedRepositoryResolves(t *testing.T) {
	t.Parallel()
	d := newInProcessDriver(t)
	d.bot.GitDir = t.TempDir()
	d.Repo.AddFormerName("acme/gadgets")
	pull := d.Repo.OpenPull(fakegithub.PullOptions{Files: testutil.Files{"app.py": "a = 1\n"}})
	if _, err := d.bot.Reconcile(t.Context(), reconciler.Target{Repo: github.Repo{Owner: "acme", Name: "gadgets"}, Number: pull.Number}); err != nil {
		t.Error(err)
	}
	assertStatus(t, pull, "success")
}

func TestListPullsReturnsOnlyTrustedLedgers(t *testing.T) {
	t.Parallel()
	d := newInProcessDriver(t)
	open := func(line string) *fakegithub.Pull {
		return d.Repo.OpenPull(fakegithub.PullOptions{Files: testutil.Files{"app.py": line}})
	}
	unmodified := open("a = 1\n")
	edited := open("a = 2\n")
	echoed := open("a = 3\n")
	longThread := open("a = 4\n")
	for range 25 {
		longThread.AddComment("stranger", "Any news?")
	}
	for _, pull := range []*fakegithub.Pull{unmodified, edited, longThread} {
		d.mustReconcile(pull)
	}
	edited.EditComment(edited.Comments()[0].ID, "author", strings.Replace(getStickyBody(t, edited), "\n", "\nFine.\n", 1))
	echoed.AddComment(fakegithub.ActionsLogin, getStickyBody(t, unmodified))

	listed, err := d.bot.Client.ListPulls(t.Context(), github.Repo{Owner: "acme", Name: "widgets"}, github.ListOptions{Limit: 10, IncludeLedgers: true, FetchMissingLedgers: true})
	if err != nil || len(listed) != 4 {
		t.Fatalf("%d were listed: %v", len(listed), err)
	}
	for _, pull := range listed {
		got, _ := ledger.Decode(pull.Ledger)
		if expected := pull.Number == unmodified.Number || pull.Number == longThread.Number; expected != (got.Head == pull.Head) || (!expected && pull.Ledger != "") {
			t.Errorf("#%d has the ledger %+v", pull.Number, got)
		}
	}
}
