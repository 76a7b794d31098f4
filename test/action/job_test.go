// Package action_test runs the binary as the Action, against the fake GitHub.
package action_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
)

var (
	cleanFiles    = testutil.Files{"app.py": "print('hello')\n"}
	conflictFiles = testutil.Files{"app.py": strings.Repeat("<", 7) + " ours\na = 1\n=======\na = 2\n" + strings.Repeat(">", 7) + " theirs\n"}
	gatedFiles    = testutil.Files{".github/CODEOWNERS": "* @maintainer\n"}
)

type fixture struct {
	t    *testing.T
	gh   *fakegithub.Server
	repo *fakegithub.Repo
}

func newFixture(t *testing.T, base testutil.Files) fixture {
	t.Parallel()
	gh := fakegithub.New(t)
	return fixture{t, gh, gh.CreateRepo("acme/widgets", base)}
}

// A job is one step of a workflow run, as the runner sets it up.
type job struct {
	testutil.CommandResult
	t                        *testing.T
	cmd                      *exec.Cmd
	workflowRun              *fakegithub.WorkflowRun
	workspace, tempDirectory string
}

func (w fixture) prepareJob(event fakegithub.Event, env ...string) *job {
	j := &job{t: w.t, workflowRun: w.repo.StartRun("main", fakegithub.WorkflowOptions{Path: "loopward.yml"}), workspace: w.t.TempDir(), tempDirectory: w.t.TempDir()}
	writeFiles(w.t, j.tempDirectory, testutil.Files{"event.json": string(event.Payload()), "output": "", "summary": ""})
	j.cmd = testutil.NewCommand(w.t, j.workspace, "action")
	j.cmd.Env = append(append(j.cmd.Env, w.gh.Env()...), j.workflowRun.Env()...)
	j.cmd.Env = append(append(j.cmd.Env,
		"GITHUB_EVENT_NAME="+event.Name, "GITHUB_EVENT_PATH="+j.tempDirectory+"/event.json", "GITHUB_REPOSITORY="+w.repo.FullName,
		"GITHUB_WORKSPACE="+j.workspace, "GITHUB_OUTPUT="+j.tempDirectory+"/output", "GITHUB_STEP_SUMMARY="+j.tempDirectory+"/summary",
		"INPUT_GITHUB-TOKEN="+w.repo.CreateWorkflowToken(fakegithub.DefaultScopes()),
	), env...)
	return j
}

// runJob runs the Action for the latest event.
func (w fixture) runJob(env ...string) *job {
	return w.prepareJob(w.gh.LastEvent(), env...).runToCompletion()
}

func (w fixture) newReadOnlyTokenInput() string {
	return "INPUT_GITHUB-TOKEN=" + w.repo.CreateWorkflowToken(fakegithub.ReadOnlyScopes())
}

func (j *job) runToCompletion() *job {
	j.CommandResult = testutil.Run(j.t, j.cmd)
	return j
}

func (j *job) readOutput(name string) string {
	_, rest, _ := strings.Cut(readFile(j.t, j.tempDirectory, "output"), name+"<<")
	return strings.Split(rest+"\n\n", "\n")[1]
}

func (j *job) readSummary() string { return readFile(j.t, j.tempDirectory, "summary") }

func (j *job) readRecord() *audit.Record {
	j.t.Helper()
	record, err := audit.Read([]byte(readFile(j.t, j.workspace, j.readOutput("audit-path"))))
	if err != nil {
		j.t.Fatal(err)
	}
	return record
}

func (j *job) assertResult(code int, outcome string, expectedText ...string) *job {
	j.t.Helper()
	if j.ExitCode != code || j.readOutput("outcome") != outcome {
		j.t.Fatalf("exit code %d and outcome %q, expected %d and %q\n%s%s", j.ExitCode, j.readOutput("outcome"), code, outcome, j.Stdout, j.Stderr)
	}
	assertContains(j.t, j.Stdout+j.Stderr, expectedText...)
	return j
}

func assertContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func assertStatusState(t *testing.T, pull *fakegithub.Pull, state string) {
	t.Helper()
	if got := pull.Status("loopward"); got.State != state || pull.IsMergeable() != (state == "success") {
		t.Fatalf("the status is %q (%s), expected %q", got.State, got.Description, state)
	}
}

// assertArchiveMatches compares the artifact data with the files in directory.
func assertArchiveMatches(t *testing.T, data []byte, directory string) {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"audit.json", "audit.md", "events.jsonl"} {
		if got, err := fs.ReadFile(archive, name); err != nil || len(got) == 0 || string(got) != readFile(t, directory, name) {
			t.Errorf("the artifact's %s differs from the run's: %v", name, err)
		}
	}
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func writeFiles(t *testing.T, dir string, files testutil.Files) {
	t.Helper()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o755); err != nil {
			t.Fatal(err)
		}
	}
}
