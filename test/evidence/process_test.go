//go:build unix

package evidence_test

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/expect"
	"github.com/org/loopward/judge"
)

// createNamedPipe returns the path of a new named pipe. Reading it to EOF blocks until
// every writer process has exited, without process ids or polling.
func createNamedPipe(t *testing.T) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(name, 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func TestTimeoutFailsAndKillsChildProcesses(t *testing.T) {
	t.Parallel()
	name := createNamedPipe(t)
	reader, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	r := testutil.NewBranch(t, buildPolicyFiles(`  - {name: tests, timeout: 500ms, run: 'sleep 3600 > "$PIPE" & wait'}`), appEdit)
	runLoopward(t, r, []string{"PIPE=" + name}, 1, "evidence")
	assertRecordContains(t, expect.Review(t, r, judge.Blocked), "timed out after 500ms")
	if _, err := io.ReadAll(reader); err != nil {
		t.Fatal(err)
	}
}

func TestUnfinishedRunWithExitCodeZeroFails(t *testing.T) {
	t.Parallel()
	r := testutil.NewBranch(t, buildPolicyFiles(`  - {name: tests, run: 'echo "=== test session starts ==="; echo "test_a.py ."'}`), appEdit)
	runLoopward(t, r, nil, 1, "evidence")
	assertRecordContains(t, expect.Review(t, r, judge.Blocked), "ended before its tests did")
}

func TestInterruptInvalidatesReportAndKillsChildProcesses(t *testing.T) {
	t.Parallel()
	name := createNamedPipe(t)
	r := testutil.NewBranch(t, buildPolicyFiles(`  - {name: tests, run: 'if [ -n "${PIPE-}" ]; then sleep 3600 > "$PIPE" & wait; fi'}`), appEdit)
	runLoopward(t, r, nil, 0, "evidence")
	expect.Review(t, r, judge.Pass)

	cmd := testutil.NewCommand(t, r.Dir, "evidence")
	cmd.Env = append(cmd.Env, "PIPE="+name)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	reader, err := os.Open(name) // returns once the worker runs
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadAll(reader); err != nil || cmd.Wait() == nil {
		t.Errorf("expected the child process to exit and a nonzero exit code, got %v and %v", err, cmd.ProcessState)
	}
	assertRecordContains(t, expect.Review(t, r, judge.Incomplete), "did not finish")
}

func TestKillDuringVariantLeavesWorkingTreeUnchanged(t *testing.T) {
	t.Parallel()
	name := createNamedPipe(t)
	// On the base's code the command opens the pipe, and exits once the reader closes it.
	before := buildPolicyFiles(`  - {name: tests, base-code: true, run: 'grep -q new app.cfg || yes > "$PIPE"'}`)
	before["app.cfg"] = "old\n"
	r := testutil.NewBranch(t, before, testutil.Files{"app.cfg": "new\n", "tests/a": "x\n"})
	cmd := testutil.NewCommand(t, r.Dir, "evidence")
	cmd.Env = append(cmd.Env, "PIPE="+name, "TMPDIR="+t.TempDir())
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	reader, err := os.Open(name) // returns once the variant runs
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	if err := cmd.Process.Kill(); err != nil || cmd.Wait() == nil {
		t.Fatalf("expected the process to be killed, got %v and %v", err, cmd.ProcessState)
	}
	if status := r.RunGit("status", "--porcelain", "--ignored"); status != "" {
		t.Errorf("the working tree changed: %s", status)
	}
	expect.Review(t, r, judge.Incomplete)
}
