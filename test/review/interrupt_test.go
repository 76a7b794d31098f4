package review_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/org/loopward/internal/recordstore"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/judge"
)

func TestSIGTERMWritesAuditRecord(t *testing.T) {
	t.Parallel()
	called := make(chan struct{})
	hangingServer := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		close(called)
		<-r.Context().Done()
	}))
	defer hangingServer.Close()
	r := testutil.NewBranch(t, nil, testutil.Files{"a.py": "x = 1\n"})
	dir := t.TempDir()
	cmd := testutil.NewCommand(t, r.Dir, "review", "--runs-dir", dir, "--model", "vllm:any", "--base-url", hangingServer.URL+"/v1")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	<-called
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	_ = cmd.Wait()

	runDirectories, _ := filepath.Glob(filepath.Join(dir, "*"))
	if len(runDirectories) != 1 {
		t.Fatalf("got the runs %q", runDirectories)
	}
	record, err := recordstore.Load(runDirectories[0])
	if err != nil || record.Outcome != judge.Incomplete || cmd.ProcessState.ExitCode() != 4 || record.Usage.Calls != 1 {
		t.Errorf("got %+v, %v and exit code %d", record, err, cmd.ProcessState.ExitCode())
	}
}

func TestDemoOutputAndReplay(t *testing.T) {
	t.Parallel()
	cmd := testutil.NewCommand(t, t.TempDir(), "demo")
	cmd.Env = append(cmd.Env, "TMPDIR="+t.TempDir())
	out := testutil.Run(t, cmd)
	rest := out.Stdout
	for _, expected := range []string{
		"SCRIPTED", "direct failed", "for repair", "secret/github-pat", "tests/cannot-fail", "BLOCKED", "set by the checks (checks 0.05, model 1.00)",
		"NEEDS-HUMAN", "the `tests` gate", "0 calls", "tests: Approved", "PASS", "audit.md", "loopward replay ",
	} {
		var found bool
		_, rest, found = strings.Cut(rest, expected)
		if !found || out.ExitCode != 0 {
			t.Fatalf("%q is missing or out of order, or exit code %d:\n%s%s", expected, out.ExitCode, out.Stdout, out.Stderr)
		}
	}
	if replayed := runReplay(t, strings.TrimSpace(rest)); replayed.ExitCode != 0 {
		t.Errorf("got %+v", replayed)
	}
}
