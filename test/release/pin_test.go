// Package release_test runs the release's scripts. The tests that compile the
// whole program again are behind the build tag "release".
package release_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
)

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// createFork creates a repository with the files that a release uses, and its origin remote.
func createFork(t *testing.T) (clone, origin *testutil.Repo) {
	files := testutil.Files{}
	for _, name := range []string{"action.yml", "scripts/release.sh", "setup/action.yml", "setup/install.sh", "setup/download.sh", "setup/pre-commit.sh", ".github/workflows/release.yml"} {
		files[name] = readFile(t, testutil.FindModuleRoot(t), name)
	}
	clone = testutil.NewRepo(t, files)
	origin = testutil.NewRepo(t, nil)
	clone.RunGit("remote", "add", "origin", origin.Dir)
	return clone, origin
}

func runBash(t *testing.T, dir string, env []string, args ...string) testutil.CommandResult {
	cmd := exec.Command("bash", args...)
	cmd.Dir = dir
	cmd.Env = testutil.BuildEnv(env...)
	return testutil.Run(t, cmd)
}

func formatDigest(digit string) string { return "sha256:" + strings.Repeat(digit, 64) }

func pinRelease(t *testing.T, clone *testutil.Repo, version, digest string) testutil.CommandResult {
	clone.Commit(testutil.Files{"version": version})
	env := []string{"GITHUB_REPOSITORY=Acme/Loopward", "DIST=" + writeStubArchives(t, t.TempDir())}
	return runBash(t, clone.Dir, env, "scripts/release.sh", "pin", version, digest)
}

func TestMajorTagPinsNewestImageDigest(t *testing.T) {
	clone, origin := createFork(t)
	for _, c := range []struct{ version, digit, inV1 string }{
		{"v1.9.0", "a", "a"}, {"v1.10.0", "b", "b"}, {"v1.9.1", "c", "b"}, {"v1.11.0-rc.1", "d", "b"}, {"v2.0.0", "e", "b"},
	} {
		if out := pinRelease(t, clone, c.version, formatDigest(c.digit)); out.ExitCode != 0 {
			t.Fatal(out.Stderr)
		}
		for tag, digit := range map[string]string{"v1": c.inV1, c.version: c.digit, "action-" + c.version: c.digit} {
			_, runs, _ := strings.Cut(origin.RunGit("show", tag+":action.yml"), "\nruns:\n")
			if expected := "  using: docker\n  image: docker://ghcr.io/acme/loopward@" + formatDigest(digit) + "\n  args: [action]"; runs != expected {
				t.Errorf("after %s, %s runs:\n%s", c.version, tag, runs)
			}
		}
	}
	if changed := origin.RunGit("diff", "--name-only", "v1^", "v1"); changed != ".github/workflows/release.yml\naction.yml\nsetup/checksums.txt\nsetup/release-url.txt" || clone.RunGit("status", "--porcelain") != "" {
		t.Errorf("pinning changed %q, or the working tree", changed)
	}
}

func TestExistingVersionIsRefused(t *testing.T) {
	clone, origin := createFork(t)
	checkVersion := func() int { return runBash(t, clone.Dir, nil, "scripts/release.sh", "check", "v1.0.0").ExitCode }
	if exitCode := checkVersion(); exitCode != 0 {
		t.Errorf("exit code %d for a new version", exitCode)
	}
	pinRelease(t, clone, "v1.0.0", formatDigest("a"))
	released := origin.RunGit("rev-parse", "v1")
	if checkVersion() != 2 || pinRelease(t, clone, "v1.0.0", formatDigest("b")).ExitCode == 0 || origin.RunGit("rev-parse", "v1") != released {
		t.Error("an existing version was released again")
	}
}

func TestPinRejectsMutableImageTag(t *testing.T) {
	clone, origin := createFork(t)
	if out := pinRelease(t, clone, "v1.0.0", "latest"); out.ExitCode != 2 || origin.RunGit("tag") != "" {
		t.Errorf("exit code %d, tags %q", out.ExitCode, origin.RunGit("tag"))
	}
}

func TestSetupActionExtractsBinaryFromPinnedImage(t *testing.T) {
	clone, origin := createFork(t)
	pinRelease(t, clone, "v1.0.0", formatDigest("a"))
	origin.RunGit("checkout", "-q", "v1")
	// The docker stub logs its arguments, and its "cp" links to the loopward binary.
	stubDir := t.TempDir()
	const docker = "#!/bin/sh\necho \"$1 $2\" >>\"$RUNNER_TEMP/log\"\ncase $1 in create) echo box ;; cp) ln -s \"$BINARY\" \"$3\" ;; esac\n"
	if err := os.WriteFile(stubDir+"/docker", []byte(docker), 0o755); err != nil {
		t.Fatal(err)
	}
	out := runBash(t, origin.Dir, []string{
		"PATH=" + stubDir + ":" + os.Getenv("PATH"), "RUNNER_OS=Linux", "RUNNER_TEMP=" + stubDir, "GITHUB_PATH=" + stubDir + "/path", "BINARY=" + testutil.BuildBinary(t),
	}, "setup/install.sh")
	expected := "create ghcr.io/acme/loopward@" + formatDigest("a") + "\ncp box:/usr/local/bin/loopward\nrm box\n"
	if got := readFile(t, stubDir, "log"); out.ExitCode != 0 || got != expected {
		t.Fatalf("%s\ndocker invocations:\n%s", out.Stderr, got)
	}
	if _, err := os.Stat(strings.TrimSpace(readFile(t, stubDir, "path")) + "/loopward"); err != nil {
		t.Error(err)
	}
}

func TestWorkflowsPinActionsBySHA(t *testing.T) {
	root := testutil.FindModuleRoot(t)
	files, _ := filepath.Glob(root + "/.github/workflows/*")
	usesCount := 0
	for _, file := range append(files, root+"/action.yml", root+"/setup/action.yml") {
		for _, uses := range regexp.MustCompile(`(?m)^[ -]*uses: (\S+)`).FindAllStringSubmatch(readFile(t, file), -1) {
			usesCount++
			if !regexp.MustCompile(`^\./|@[0-9a-f]{40}$`).MatchString(uses[1]) {
				t.Errorf("%s uses %s", file, uses[1])
			}
		}
	}
	if usesCount == 0 {
		t.Error("found no step that uses an action")
	}
}
