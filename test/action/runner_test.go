package action_test

import (
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
)

const isolatedVariable = "LOOPWARD_TEST_ISOLATED"

// enterNetworkNamespace reports whether the test is in a network namespace with only
// loopback. If not, it runs the test again inside one: act opens a socket to a
// public address whenever it starts.
func enterNetworkNamespace(t *testing.T) bool {
	t.Helper()
	if os.Getenv(isolatedVariable) != "" {
		interfaces, err := net.Interfaces()
		for _, i := range interfaces {
			if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
				t.Fatalf("%s is up, so the network namespace is not isolated", i.Name)
			}
		}
		return err == nil
	}
	t.Parallel()
	for _, tool := range []string{"act", "node", "unshare", "ip"} {
		if _, err := exec.LookPath(tool); err != nil {
			skipOutsideCI(t, "%s is not in PATH; .ci/run has the install command", tool)
		}
	}
	flags := "-n"
	if os.Geteuid() != 0 {
		flags = "-rn"
	}
	if out, err := exec.Command("unshare", flags, "ip", "link", "set", "lo", "up").CombinedOutput(); err != nil {
		skipOutsideCI(t, "cannot create the network namespace that act requires: %s", out)
	}
	// Run the steps that need network access before entering the namespace.
	fakegithub.InstallSpecs(t)
	testutil.BuildBinary(t)
	cmd := exec.CommandContext(t.Context(), "unshare", flags, "sh", "-c", `ip link set lo up && exec "$@"`, "sh", os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), isolatedVariable+"=1")
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Fatalf("%v\n%s", err, out)
	}
	return false
}

// skipOutsideCI skips the test, or fails it if the environment variable CI is set.
func skipOutsideCI(t *testing.T, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// A runner runs a working copy's workflows with nektos/act.
type actRunner struct {
	fixture
	clone *testutil.Repo
	// action is action.yml with Node in place of Docker, and args is what it passes.
	action, args string
}

func newActRunner(w fixture) *actRunner {
	r := &actRunner{fixture: w, clone: w.repo.Clone(), action: w.t.TempDir()}
	var action map[string]any
	if err := yaml.Unmarshal([]byte(readFile(w.t, testutil.FindModuleRoot(w.t), "action.yml")), &action); err != nil {
		w.t.Fatal(err)
	}
	args, _ := json.Marshal(action["runs"].(map[string]any)["args"])
	action["runs"] = map[string]string{"using": "node24", "main": "run-binary.js"}
	definition, _ := yaml.Marshal(action)
	writeFiles(w.t, r.action, testutil.Files{"action.yml": string(definition), "run-binary.js": readFile(w.t, "testdata/run-binary.js")})
	r.args = string(args)
	return r
}

// runAct runs the workflows that an event starts, and returns the log.
func (r *actRunner) runAct(event fakegithub.Event, scopes fakegithub.Scopes, env ...string) string {
	r.t.Helper()
	home := r.t.TempDir()
	writeFiles(r.t, home, testutil.Files{"event.json": string(event.Payload())})
	args := []string{
		event.Name, "--eventpath", home + "/event.json", "--secret", "GITHUB_TOKEN=" + r.repo.CreateWorkflowToken(scopes),
		"-P", "ubuntu-latest=-self-hosted", "--action-offline-mode", "--container-daemon-socket", "-", "--no-cache-server",
		"--artifact-server-addr", "127.0.0.1", "--artifact-server-path", home + "/artifacts",
		"--local-repository", "org/loopward@v1=" + r.action,
	}
	for _, variable := range append(append(r.gh.Env(), "GITHUB_REPOSITORY="+r.repo.FullName, "LOOPWARD_BINARY="+testutil.BuildBinary(r.t), "LOOPWARD_ARGS="+r.args), env...) {
		args = append(args, "--env", variable)
	}
	cmd := exec.CommandContext(r.t.Context(), "act", args...)
	cmd.Dir = r.clone.Dir
	cmd.Env = testutil.BuildEnv("HOME="+home, "ACT_DISABLE_VERSION_CHECK=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("act %s: %v\n%s", event.Name, err, out)
	}
	return string(out)
}
