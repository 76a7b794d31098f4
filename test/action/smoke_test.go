package action_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
)

// ghStubScript replaces "gh api", which supports only HTTPS.
const ghStubScript = `#!/usr/bin/env bash
exec curl --silent --fail --location --header "Authorization: Bearer $GH_TOKEN" "$GITHUB_API_URL/${!#}"
`

func TestSmokeScriptDetectsIncorrectStatus(t *testing.T) {
	for _, tool := range []string{"curl", "jq", "unzip", "sha256sum"} {
		if _, err := exec.LookPath(tool); err != nil {
			skipOutsideCI(t, "%s is not in PATH", tool)
		}
	}
	w := newFixture(t, nil)
	tools := t.TempDir()
	writeFiles(t, tools, testutil.Files{"gh": ghStubScript})
	pull := w.repo.OpenPull(fakegithub.PullOptions{Files: conflictFiles})
	dispatch := w.repo.DispatchWorkflow("maintainer", map[string]string{"pull-request": "1"})
	runSmokeStep := func(step string, j *job, code int, expectedText string) {
		t.Helper()
		cmd := exec.Command(testutil.FindModuleRoot(t)+"/scripts/smoke.sh", step, "1", j.readOutput("audit-path"))
		cmd.Dir = j.workspace
		cmd.Env = j.cmd.Env
		cmd.Env = append(cmd.Env, "RUNNER_TEMP="+tools, "GH_TOKEN="+w.repo.CreateWorkflowToken(fakegithub.DefaultScopes()),
			fmt.Sprintf("PATH=%s:%s:%s", tools, filepath.Dir(testutil.BuildBinary(t)), os.Getenv("PATH")))
		out := testutil.Run(t, cmd)
		assertContains(t, out.Stdout, expectedText)
		if out.ExitCode != code {
			t.Fatalf("%s: exit code %d\n%s%s", step, out.ExitCode, out.Stdout, out.Stderr)
		}
	}
	runSmokeStep("published", w.prepareJob(dispatch).runToCompletion(), 0, "ok   the artifact contains the record")
	second := w.prepareJob(dispatch).runToCompletion()
	runSmokeStep("unchanged", second, 0, "ok   nothing was posted")

	w.repo.SetStatus(pull.Head(), fakegithub.Status{Context: "loopward", State: "success", Creator: fakegithub.ActionsLogin})
	runSmokeStep("unchanged", second, 1, "FAIL nothing was posted")
	runSmokeStep("published", second, 1, "FAIL the status is the verdict")
}
