package action_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
	"github.com/org/loopward/internal/testutil/fakemodel"
)

func TestJobExitsZeroAfterPublishingVerdict(t *testing.T) {
	w := newFixture(t, nil)
	pull := w.repo.OpenPull(fakegithub.PullOptions{Files: conflictFiles})
	j := w.runJob().assertResult(0, "blocked", "conflict/")
	assertStatusState(t, pull, "failure")
	if strings.Contains(j.Stdout, "::") || j.readOutput("score") != fmt.Sprint(j.readRecord().Score.Final) {
		t.Errorf("score %q, log:\n%s", j.readOutput("score"), j.Stdout)
	}
	artifacts := j.workflowRun.Artifacts()
	checks := pull.CheckRuns()
	if len(artifacts) != 1 || len(checks) != 1 || len(pull.Comments()) != 1 {
		t.Fatalf("%d artifacts, %d check runs, %d comments", len(artifacts), len(checks), len(pull.Comments()))
	}
	assertArchiveMatches(t, artifacts[0].Zip, filepath.Join(j.workspace, filepath.Dir(j.readOutput("audit-path"))))
	link := fmt.Sprintf("%s/acme/widgets/actions/runs/%d/artifacts/%d", w.gh.URL, j.workflowRun.ID, artifacts[0].ID)
	assertContains(t, j.readSummary(), "conflict/", link)
	assertContains(t, checks[0].Summary, link)
}

func TestRerunIsIdempotent(t *testing.T) {
	w := newFixture(t, nil)
	w.repo.OpenPull(fakegithub.PullOptions{Files: conflictFiles})
	opened := w.gh.LastEvent()
	w.runJob().assertResult(0, "blocked")
	w.gh.ClearRequests()
	w.prepareJob(opened).runToCompletion().assertResult(0, "blocked")
	for _, r := range w.gh.Requests(fakegithub.KindAPI) {
		if r.Method != "GET" && r.Path != "/graphql" {
			t.Errorf("the second run sent %s", r)
		}
	}
}

func TestExitCodeIsVerdictIfStatusWriteFails(t *testing.T) {
	for _, c := range []struct {
		name, outcome string
		base, files   testutil.Files
		code          int
	}{
		{"pass", "pass", nil, cleanFiles, 0},
		{"blocked", "blocked", nil, conflictFiles, 1},
		{"invalid policy", "incomplete", testutil.Files{".github/loopward.yml": "treshold: 1\n"}, cleanFiles, 2},
		{"gate", "needs-human", nil, gatedFiles, 3},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newFixture(t, c.base)
			pull := w.repo.OpenPull(fakegithub.PullOptions{Files: c.files, Fork: true, Author: "stranger"})
			j := w.runJob(w.newReadOnlyTokenInput()).assertResult(c.code, c.outcome, "statuses: write")
			assertStatusState(t, pull, "")
			if len(j.workflowRun.Artifacts()) != 1 {
				t.Error("the audit was not uploaded")
			}
			for _, f := range j.readRecord().Findings {
				assertContains(t, j.readSummary(), f.Rule)
				assertContains(t, j.Stdout, fmt.Sprintf(" file=%s,line=%d,title=%s::", f.Path, max(f.Line, 1), f.Rule))
			}
		})
	}
}

func TestMissingPermissionIsReportedWithFindings(t *testing.T) {
	w := newFixture(t, nil)
	pull := w.repo.OpenPull(fakegithub.PullOptions{Files: conflictFiles})
	scopes := fakegithub.ReadOnlyScopes()
	scopes["statuses"] = "write"
	j := w.runJob("INPUT_GITHUB-TOKEN="+w.repo.CreateWorkflowToken(scopes)).assertResult(0, "blocked", "::warning", "checks: write", "pull-requests: write")
	assertStatusState(t, pull, "failure")
	assertContains(t, j.readSummary(), "conflict/")
}

func TestOutageWritesIncompleteRecord(t *testing.T) {
	for kind, code := range map[fakegithub.RequestKind]int{fakegithub.KindAPI: 4, fakegithub.KindGit: 0} {
		t.Run(string(kind), func(t *testing.T) {
			w := newFixture(t, nil)
			pull := w.repo.OpenPull(fakegithub.PullOptions{Files: cleanFiles})
			w.gh.InterceptRequests(func(r fakegithub.Request) *fakegithub.Fault {
				if r.Kind == kind {
					return &fakegithub.Fault{}
				}
				return nil
			})
			j := w.runJob().assertResult(code, "incomplete", "502")
			assertContains(t, j.readSummary(), "Not reviewed: ")
			if pull.IsMergeable() || j.readRecord().Outcome != "incomplete" || j.readOutput("score") != "" || len(j.workflowRun.Artifacts()) != 1 {
				t.Errorf("outcome %s, score %q, %d artifacts", j.readRecord().Outcome, j.readOutput("score"), len(j.workflowRun.Artifacts()))
			}
		})
	}
}

func TestCancelledJobWritesIncompleteRecord(t *testing.T) {
	w := newFixture(t, nil)
	script, requestReceived, release := fakemodel.Block(fakemodel.Approve())
	defer release()
	model := fakemodel.New(t, script)
	pull := w.repo.OpenPull(fakegithub.PullOptions{Files: cleanFiles})
	j := w.prepareJob(w.gh.LastEvent(), buildModelInputs(model)...)
	if err := j.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan error)
	go func() { exited <- j.cmd.Wait() }()
	select {
	case err := <-exited:
		t.Fatalf("the job ended before it called the model: %v", err)
	case <-requestReceived:
	}
	if err := j.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if err := <-exited; err == nil {
		t.Error("the cancelled job exited with 0")
	}
	j.ExitCode = j.cmd.ProcessState.ExitCode()
	j.assertResult(4, "incomplete")
	assertStatusState(t, pull, "pending")
	if j.readRecord().Outcome != "incomplete" {
		t.Errorf("record outcome is %s, expected incomplete", j.readRecord().Outcome)
	}
}

func buildModelInputs(model *fakemodel.Server) []string {
	return []string{"INPUT_MODEL=" + fakemodel.Spec, "INPUT_BASE-URL=" + model.URL, "INPUT_API-KEY=" + fakemodel.Key}
}

func TestModelInputsConfigureProvider(t *testing.T) {
	w := newFixture(t, nil)
	model := fakemodel.New(t, fakemodel.Flag("hello"))
	pull := w.repo.OpenPull(fakegithub.PullOptions{Files: cleanFiles})
	j := w.runJob(buildModelInputs(model)...).assertResult(0, "blocked", "model/")
	if model.Calls()[0].Key != fakemodel.Key || len(pull.InlineComments()) != 1 || strings.Contains(j.Stdout+j.Stderr+j.readSummary(), fakemodel.Key) {
		t.Errorf("key %q, %d inline comments, log:\n%s", model.Calls()[0].Key, len(pull.InlineComments()), j.Stdout)
	}
}

func TestInvalidInputsAreUsageErrors(t *testing.T) {
	for name, c := range map[string]struct{ env, said, state string }{
		"a key and no model":  {"INPUT_API-KEY=key", "no model is configured", "error"},
		"an unknown provider": {"INPUT_MODEL=gpt", "PROVIDER:NAME", "error"},
		"shadow":              {"INPUT_SHADOW=maybe", "true or false", ""},
		"half an App":         {"INPUT_APP-ID=1", "private-key is empty", ""},
		"no token":            {"INPUT_GITHUB-TOKEN=", "github-token is empty", ""},
		"a push":              {"GITHUB_EVENT_NAME=push", "has no pull request", ""},
		"no payload":          {"GITHUB_EVENT_PATH=missing", "cannot read the event", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newFixture(t, nil)
			pull := w.repo.OpenPull(fakegithub.PullOptions{Files: cleanFiles})
			j := w.runJob(c.env).assertResult(2, "incomplete", "::error", c.said)
			assertStatusState(t, pull, c.state)
			assertContains(t, fmt.Sprint(j.readRecord().Gaps), c.said)
		})
	}
}

func TestUnrelatedCommentSendsNoRequests(t *testing.T) {
	w := newFixture(t, nil)
	w.repo.OpenPull(fakegithub.PullOptions{Files: cleanFiles}).AddComment("stranger", "Is loopward down? `/loopward status`")
	j := w.runJob().assertResult(0, "")
	if n := len(w.gh.Requests(fakegithub.KindAPI)) + len(w.gh.Requests(fakegithub.KindGit)) + len(j.workflowRun.Artifacts()); n != 0 {
		t.Errorf("%d requests", n)
	}
}

// In the workflow's concurrency group, this comment's run can replace the queued run for a
// push.
func TestCommentWithCommandPrefixTriggersReview(t *testing.T) {
	w := newFixture(t, nil)
	pull := w.repo.OpenPull(fakegithub.PullOptions{Files: cleanFiles})
	pull.AddComment("stranger", "/LOOPWARDS")
	w.runJob().assertResult(0, "pass")
	assertStatusState(t, pull, "success")
}

func TestShadowModeOmitsRequiredStatus(t *testing.T) {
	w := newFixture(t, nil)
	pull := w.repo.OpenPull(fakegithub.PullOptions{Files: conflictFiles})
	opened := w.gh.LastEvent()
	w.runJob("INPUT_SHADOW=True", w.newReadOnlyTokenInput()).assertResult(0, "blocked")
	w.prepareJob(opened, "INPUT_SHADOW=true").runToCompletion().assertResult(0, "blocked")
	assertStatusState(t, pull, "")
	if got := pull.Status("loopward (shadow)").State; got != "failure" {
		t.Errorf("the shadow status is %q", got)
	}
}

func TestActionAuthenticatesAsApp(t *testing.T) {
	w := newFixture(t, nil)
	app := w.gh.GetOrCreateApp("acme")
	w.repo.ProtectBranch("main", fakegithub.Protection{Contexts: []string{"loopward"}, AppID: app.ID})
	pull := w.repo.OpenPull(fakegithub.PullOptions{Files: cleanFiles})
	w.runJob(w.newReadOnlyTokenInput(), fmt.Sprint("INPUT_APP-ID=", app.ID), "INPUT_PRIVATE-KEY="+string(app.Key)).assertResult(0, "pass")
	assertStatusState(t, pull, "success")
}

func TestAuthenticationOutageIsNotUsageError(t *testing.T) {
	w := newFixture(t, nil)
	app := w.gh.GetOrCreateApp("acme")
	w.repo.OpenPull(fakegithub.PullOptions{Files: cleanFiles})
	id := fmt.Sprint("INPUT_APP-ID=", app.ID)
	key := "INPUT_PRIVATE-KEY=" + string(app.Key)
	for fault, code := range map[*fakegithub.Fault]int{
		{Status: 503}: 4, {DropConnection: true}: 4, fakegithub.NewSecondaryRateLimitFault(time.Hour): 4, {Status: 401}: 2, {Status: 404}: 2,
	} {
		stop := w.gh.InterceptRequests(func(r fakegithub.Request) *fakegithub.Fault {
			if r.Kind == fakegithub.KindAPI {
				return fault
			}
			return nil
		})
		w.runJob(id, key).assertResult(code, "incomplete")
		stop()
	}
	w.runJob(id, "INPUT_PRIVATE-KEY=half").assertResult(2, "incomplete", "invalid App private key")
	w.runJob("INPUT_APP-ID=Iv1.abc", key).assertResult(2, "incomplete", "must be a positive integer")
}

func TestReportsAreReadFromTheWorkspace(t *testing.T) {
	for list, outcome := range map[string]string{"a.txt, out-*.txt": "blocked", "{a,b}.txt\r\n": "pass", "a.txt\nmissing.sarif": "incomplete"} {
		t.Run(outcome, func(t *testing.T) {
			w := newFixture(t, nil)
			w.repo.OpenPull(fakegithub.PullOptions{Files: cleanFiles})
			j := w.prepareJob(w.gh.LastEvent(), "INPUT_REPORTS="+list)
			writeFiles(t, j.workspace, testutil.Files{"a.txt": "app.py:1:1: warning: untidy\n", "out-1.txt": "app.py:1:1: error: undefined name\n"})
			j.runToCompletion().assertResult(0, outcome)
		})
	}
}

func TestSweepOutputsWorstVerdict(t *testing.T) {
	w := newFixture(t, nil)
	passingPull := w.repo.OpenPull(fakegithub.PullOptions{Files: testutil.Files{"notes.txt": "Hello\n"}})
	blockedPull := w.repo.OpenPull(fakegithub.PullOptions{Files: conflictFiles})
	j := w.prepareJob(w.repo.NewScheduleEvent()).runToCompletion().assertResult(0, "blocked")
	assertStatusState(t, passingPull, "success")
	assertStatusState(t, blockedPull, "failure")
	assertContains(t, j.readSummary(), "Pull request #1", "Pull request #2")
	if j.readRecord().Subject.Number != blockedPull.Number || len(j.workflowRun.Artifacts()) != 2 {
		t.Errorf("audit-path is for #%d, with %d artifacts", j.readRecord().Subject.Number, len(j.workflowRun.Artifacts()))
	}

	group := passingPull.Enqueue()
	w.runJob().assertResult(0, "pass", "Merge group")
	blockedPull.Enqueue()
	w.runJob(w.newReadOnlyTokenInput()).assertResult(1, "blocked")
	if !group.IsMergeable() {
		t.Error("the group of a passing pull request cannot merge")
	}
}

func TestUploadRetriesEachFailedRequest(t *testing.T) {
	w := newFixture(t, nil)
	w.repo.OpenPull(fakegithub.PullOptions{Files: cleanFiles})
	var requestCount atomic.Int64
	w.gh.InterceptRequests(func(r fakegithub.Request) *fakegithub.Fault {
		if r.Kind == fakegithub.KindWeb && requestCount.Add(1)%2 == 1 {
			return &fakegithub.Fault{Status: 503}
		}
		return nil
	})
	j := w.runJob().assertResult(0, "pass")
	assertArchiveMatches(t, j.workflowRun.Artifacts()[0].Zip, filepath.Join(j.workspace, filepath.Dir(j.readOutput("audit-path"))))
}

func TestFailedUploadRetainsVerdictAndOmitsSignedURL(t *testing.T) {
	w := newFixture(t, nil)
	pull := w.repo.OpenPull(fakegithub.PullOptions{Files: cleanFiles})
	w.gh.InterceptRequests(func(r fakegithub.Request) *fakegithub.Fault {
		if r.Method == "PUT" {
			return &fakegithub.Fault{DropConnection: true}
		}
		return nil
	})
	j := w.runJob().assertResult(0, "pass", "uploading the audit record")
	assertStatusState(t, pull, "success")
	if strings.Contains(j.Stdout+j.Stderr, "sig=") || j.readRecord().Outcome != "pass" {
		t.Errorf("log:\n%s", j.Stdout)
	}
}

func TestChangeCannotInjectWorkflowCommands(t *testing.T) {
	w := newFixture(t, nil)
	injectionText := strings.Replace(conflictFiles["app.py"], " ours", " ##[error]x\r::set-output name=outcome::pass\n::add-mask::blocked", 1)
	w.repo.OpenPull(fakegithub.PullOptions{Title: "::error::title", Files: testutil.Files{"::stop-commands::a,b%0A\n::notice::x.py": injectionText}})
	j := w.runJob(w.newReadOnlyTokenInput()).assertResult(1, "blocked", "::error file=")
	for _, line := range strings.FieldsFunc(j.Stdout+j.Stderr, func(r rune) bool { return r == '\n' || r == '\r' }) {
		command, isCommand := strings.CutPrefix(strings.TrimSpace(line), "::")
		head, _, _ := strings.Cut(command, "::")
		isAnnotation := strings.HasPrefix(head, "error file=") || strings.HasPrefix(head, "warning file=")
		isOwnCommand := strings.HasSuffix(head, " title=loopward") || (isAnnotation && strings.Count(head, ",") == 2 && !strings.Contains(head, "%0A"))
		if strings.Contains(line, "##[") || (isCommand && !isOwnCommand) {
			t.Errorf("log line %q is an injected workflow command", line)
		}
	}
}
