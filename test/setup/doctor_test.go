package setup_test

import (
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/policy"
)

// An installation is a clone in which init has run, with the arguments and environment
// for doctor.
type installation struct {
	t         *testing.T
	gh        *fakegithub.Server
	repo      *fakegithub.Repo
	clone     *testutil.Repo
	args, env []string
}

func (in *installation) replaceInFile(name, old, replacement string) {
	content := readFile(in.t, in.clone.Dir, name)
	if !strings.Contains(content, old) {
		in.t.Fatalf("%s has no %q", name, old)
	}
	in.clone.WriteFiles(testutil.Files{name: strings.Replace(content, old, replacement, 1)})
}

func (in *installation) requireChecks(p fakegithub.Protection, contexts ...string) {
	p.Contexts = contexts
	in.repo.ProtectBranch("main", p)
}

func (in *installation) startModel(script fakemodel.Script) *fakemodel.Server {
	model := fakemodel.New(in.t, script)
	in.clone.WriteFiles(testutil.Files{policy.Path: "model: " + fakemodel.Spec})
	in.args = []string{"--base-url", model.URL}
	in.env = append(in.env, model.Env()...)
	return model
}

const shadowComment = "# shadow: true"

var doctorCases = map[string]struct {
	arrange          func(*installation)
	expectedExitCode int
	expectedText     string
}{
	"as installed": {func(*installation) {}, 0, "All is in order"},
	"a ruleset":    {func(in *installation) { in.requireChecks(fakegithub.Protection{Ruleset: true}, "tests", "loopward") }, 0, "requires the status"},
	"from Actions": {func(in *installation) {
		in.requireChecks(fakegithub.Protection{AppID: fakegithub.ActionsAppID}, "loopward")
	}, 0, "requires the status"},
	"unprotected": {func(in *installation) { in.repo.UnprotectBranch("main") }, 1, "nothing is gated"},
	"the job":     {func(in *installation) { in.requireChecks(fakegithub.Protection{}, "loopward", "Publish the verdict") }, 1, "which is not the gate"},
	"the audit":   {func(in *installation) { in.requireChecks(fakegithub.Protection{Ruleset: true}, "loopward audit") }, 1, "which is not the gate"},
	"shadow":      {func(in *installation) { in.replaceInFile(gateFile, shadowComment, "shadow: true") }, 1, "shadow mode"},

	"an App that is not pinned": {func(in *installation) { in.replaceInFile(gateFile, shadowComment, "app-id: ${{ vars.ID }}") }, 1, "could forge it"},
	"an App that is not used":   {func(in *installation) { in.requireChecks(fakegithub.Protection{AppID: 7}, "loopward") }, 1, "does not act as one"},
	"another App": {func(in *installation) {
		in.requireChecks(fakegithub.Protection{AppID: 7}, "loopward")
		in.args = []string{"--app-id", "8"}
	}, 1, "could forge it"},
	"the App server": {func(in *installation) {
		in.clone.WriteFiles(testutil.Files{gateFile: testutil.Deleted, relayFile: testutil.Deleted})
		in.requireChecks(fakegithub.Protection{AppID: 7, Ruleset: true}, "loopward")
		in.args = []string{"--app-id", "7"}
	}, 0, "requires the status"},

	"a misspelt key":                   {func(in *installation) { in.clone.WriteFiles(testutil.Files{policy.Path: "treshold: 0.9\n"}) }, 1, "threshold"},
	"no workflow":                      {func(in *installation) { in.clone.WriteFiles(testutil.Files{gateFile: testutil.Deleted}) }, 1, "loopward init"},
	"a renamed relay":                  {func(in *installation) { in.replaceInFile(relayFile, "name: loopward relay", "name: relay") }, 1, "No pull request starts"},
	"a job named like the gate":        {func(in *installation) { in.replaceInFile(gateFile, "Publish the verdict", "loopward") }, 1, "rename the job"},
	"too few permissions":              {func(in *installation) { in.replaceInFile(gateFile, "statuses: write", "statuses: read") }, 1, `add "statuses: write"`},
	"a report from a missing workflow": {func(in *installation) { in.clone.WriteFiles(testutil.Files{policy.Path: policyWithReport}) }, 1, "does not exist"},
	"a report without a workflow_run trigger": {func(in *installation) {
		in.clone.WriteFiles(testutil.Files{policy.Path: policyWithReport, testsFile: testsWorkflow})
	}, 1, `add "Unit tests"`},

	"a pull request by Copilot": {func(in *installation) {
		in.repo.OpenPull(fakegithub.PullOptions{Author: "copilot-swe-agent[bot]"})
	}, 0, "Waiting now: #1."},
	"Copilot without a sweep": {func(in *installation) {
		in.clone.WriteFiles(testutil.Files{".github/workflows/copilot-setup-steps.yml": testsWorkflow})
		in.replaceInFile(gateFile, "  schedule:", "  push:")
	}, 1, "add a schedule trigger"},

	"not merged": {func(in *installation) { in.repo.Push("main", testutil.Files{gateFile: testutil.Deleted}) }, 1, "is not on main yet"},
	"a model without a key": {func(in *installation) {
		in.startModel(fakemodel.Say("ready"))
		in.replaceInFile(gateFile, "api-key:", "reports:")
	}, 1, "gives openai:fake no key"},

	"no token":      {func(in *installation) { in.env = nil }, 4, "set GITHUB_TOKEN"},
	"a wrong token": {func(in *installation) { in.env = []string{"GH_TOKEN=wrong"} }, 1, "does not accept the credentials"},
	"a workflow's token": {func(in *installation) {
		in.env = []string{"GITHUB_TOKEN=" + in.repo.CreateWorkflowToken(fakegithub.DefaultScopes())}
	}, 0, "and publish there"},
	"a read-only token": {func(in *installation) {
		in.env = []string{"GITHUB_TOKEN=" + in.repo.CreateWorkflowToken(fakegithub.ReadOnlyScopes())}
	}, 1, `lacks "statuses: write", "checks: write", "pull-requests: write"`},
	"rulesets are down": {func(in *installation) {
		in.gh.InterceptRequests(func(r fakegithub.Request) *fakegithub.Fault {
			if strings.Contains(r.Path, "/rules/") {
				return &fakegithub.Fault{}
			}
			return nil
		})
	}, 4, "reading the rulesets"},

	"a model": {func(in *installation) {
		model := in.startModel(fakemodel.Say("ready"))
		in.t.Cleanup(func() {
			if n := len(model.Calls()); n != 1 {
				in.t.Errorf("%d calls", n)
			}
		})
	}, 0, "openai:fake answers"},
	"a bad key": {func(in *installation) { in.startModel(fakemodel.Fail(401, "Incorrect API key")) }, 1, "OPENAI_API_KEY"},
	"an address in the workflow": {func(in *installation) {
		model := in.startModel(fakemodel.Say("ready"))
		in.clone.WriteFiles(testutil.Files{policy.Path: "model: vllm:fake"})
		in.replaceInFile(gateFile, shadowComment, "base-url: "+model.URL)
		in.args = nil
	}, 4, "pass the same address as --base-url"},
}

func TestDoctorReportsEachProblemWithFix(t *testing.T) {
	for name, c := range doctorCases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			gh := fakegithub.New(t)
			in := &installation{t: t, gh: gh, repo: gh.CreateRepo("acme/widgets", nil), env: []string{"GH_TOKEN=" + gh.CreateUserToken("writer")}}
			in.clone = in.repo.Clone()
			assertOutput(t, in.clone.RunLoopward("init"), 0)
			in.repo.Push("main", testutil.Files{gateFile: readFile(t, in.clone.Dir, gateFile)})
			c.arrange(in)

			cmd := testutil.NewCommand(t, in.clone.Dir, append([]string{"doctor"}, in.args...)...)
			cmd.Env = append(append(cmd.Env, gh.Env()...), in.env...)
			out := testutil.Run(t, cmd)
			assertOutput(t, out, c.expectedExitCode, c.expectedText)
			if strings.Count(out.Stdout, "FAIL ") != strings.Count(out.Stdout, " Fix: ") {
				t.Errorf("a failure has no fix:\n%s", out.Stdout)
			}
			for _, r := range gh.Requests(fakegithub.KindAPI) {
				if r.Method != "GET" && r.Path != "/graphql" && r.Status < 400 {
					t.Errorf("doctor changed something: %s", r)
				}
			}
		})
	}
}
