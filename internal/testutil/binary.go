package testutil

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// closedPortURL is a loopback address on which nothing listens.
const closedPortURL = "http://127.0.0.1:9"

// BuildEnv returns an environment without the user's API keys, tokens and git configuration, in
// which the GitHub URLs point to a closed loopback port. Entries in extra take precedence.
func BuildEnv(extra ...string) []string {
	return append([]string{
		"PATH=" + os.Getenv("PATH"),
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.invalid",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.invalid",
		"GITHUB_API_URL=" + closedPortURL, "GITHUB_SERVER_URL=" + closedPortURL,
	}, extra...)
}

// FindModuleRoot returns the directory that contains go.mod.
func FindModuleRoot(t testing.TB) string {
	t.Helper()
	dir, err := findModuleRoot()
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

var findModuleRoot = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(out))), err
})

// BuildBinary returns the path of the loopward executable built from this source tree. It is stored
// in the build cache, so it is linked once for all test packages.
func BuildBinary(t testing.TB) string {
	t.Helper()
	path, err := buildBinary()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var buildBinary = sync.OnceValues(func() (string, error) {
	dir, err := findModuleRoot()
	if err != nil {
		return "", err
	}
	// Reading the source directories makes "go test" invalidate cached results when they change.
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != dir && entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		return "", err
	}
	// Test packages run in parallel. Without the lock, one would execute the
	// cached binary while another is still writing it ("text file busy").
	lock := flock.New(filepath.Join(dir, "LICENSE"), flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	cmd := exec.Command("go", "tool", "-n", "loopward")
	var stderr strings.Builder
	cmd.Dir = dir
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("building loopward: %w\n%s", err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
})

// CommandResult is the exit code and output of a completed command.
type CommandResult struct {
	ExitCode       int
	Stdout, Stderr string
}

// NewCommand prepares a run of loopward in dir, with Env as its environment.
func NewCommand(t testing.TB, dir string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), BuildBinary(t), args...)
	cmd.Dir = dir
	cmd.Env = BuildEnv("HOME=" + t.TempDir())
	return cmd
}

// Run runs cmd to completion and captures its output.
func Run(t testing.TB, cmd *exec.Cmd) CommandResult {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	var exitErr *exec.ExitError
	if err := cmd.Run(); err != nil && !errors.As(err, &exitErr) {
		t.Fatal(err)
	}
	return CommandResult{ExitCode: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
}

// RunLoopward runs loopward in the repository.
func (r *Repo) RunLoopward(args ...string) CommandResult {
	r.t.Helper()
	return Run(r.t, NewCommand(r.t, r.Dir, args...))
}
