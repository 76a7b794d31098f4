package release_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
)

// buildStubArchive returns a release archive whose binary prints its arguments.
func buildStubArchive(t *testing.T) []byte {
	t.Helper()
	const script = "#!/bin/sh\necho \"released binary: $*\"\n"
	var archive bytes.Buffer
	compressor := gzip.NewWriter(&archive)
	writer := tar.NewWriter(compressor)
	headerErr := writer.WriteHeader(&tar.Header{Name: "loopward", Mode: 0o755, Size: int64(len(script))})
	_, writeErr := writer.Write([]byte(script))
	if err := errors.Join(headerErr, writeErr, writer.Close(), compressor.Close()); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

var platforms = []string{"darwin_amd64", "darwin_arm64", "linux_amd64", "linux_arm64", "windows_amd64"}

// writeStubArchives writes an archive for each platform and their checksums to directory, and returns it.
func writeStubArchives(t *testing.T, directory string) string {
	t.Helper()
	archive := buildStubArchive(t)
	var checksums []byte
	errs := []error{os.MkdirAll(directory, 0o755)}
	for _, platform := range platforms {
		name := "loopward_" + platform + ".tar.gz"
		checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(archive), name)
		errs = append(errs, os.WriteFile(filepath.Join(directory, name), archive, 0o644))
	}
	errs = append(errs, os.WriteFile(filepath.Join(directory, "checksums.txt"), checksums, 0o644))
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
	return directory
}

// checkOutRelease pins a release whose archives a loopback server serves from
// dist, and returns a checkout of its tag.
func checkOutRelease(t *testing.T) (checkout, dist string) {
	t.Helper()
	root := t.TempDir()
	dist = writeStubArchives(t, filepath.Join(root, "org/loopward/releases/download/v1.2.3"))
	server := httptest.NewServer(http.FileServer(http.Dir(root)))
	t.Cleanup(server.Close)
	clone, origin := createFork(t)
	if out := runBash(t, clone.Dir, []string{"DIST=" + dist, "GITHUB_SERVER_URL=" + server.URL}, "scripts/release.sh", "pin", "v1.2.3", formatDigest("a")); out.ExitCode != 0 {
		t.Fatal(out.Stderr)
	}
	origin.RunGit("checkout", "-q", "v1.2.3")
	return origin.Dir, dist
}

func TestPreCommitHookDownloadsItsReleaseOnce(t *testing.T) {
	checkout, dist := checkOutRelease(t)
	for range 2 {
		if out := runBash(t, t.TempDir(), nil, filepath.Join(checkout, "setup/pre-commit.sh"), "review"); out.Stdout != "released binary: review\n" {
			t.Fatalf("got %+v", out)
		}
		if err := os.RemoveAll(dist); err != nil {
			t.Fatal(err)
		}
	}
}

func TestSetupActionVerifiesTheArchiveWithoutDocker(t *testing.T) {
	checkout, dist := checkOutRelease(t)
	runSetup := func() testutil.CommandResult {
		temporary := t.TempDir()
		return runBash(t, checkout, []string{"RUNNER_OS=macOS", "RUNNER_TEMP=" + temporary, "GITHUB_PATH=" + temporary + "/path"}, "setup/install.sh")
	}
	if out := runSetup(); out.Stdout != "released binary: version\n" {
		t.Errorf("got %+v", out)
	}
	archivePath := filepath.Join(dist, fmt.Sprintf("loopward_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH))
	if err := os.WriteFile(archivePath, append(buildStubArchive(t), 0), 0o644); err != nil {
		t.Fatal(err)
	}
	if out := runSetup(); out.ExitCode != 2 || !strings.Contains(out.Stderr, "SHA-256") {
		t.Errorf("a modified archive gave %+v", out)
	}
}

func TestFormulaListsEachUnixArchiveWithItsChecksum(t *testing.T) {
	dist := writeStubArchives(t, t.TempDir())
	if out := runBash(t, testutil.FindModuleRoot(t), []string{"DIST=" + dist}, "scripts/release.sh", "formula", "v1.2.3"); out.ExitCode != 0 {
		t.Fatal(out.Stderr)
	}
	formula := readFile(t, dist, "loopward.rb")
	for _, platform := range platforms[:4] {
		if expected := fmt.Sprintf("/v1.2.3/loopward_%s.tar.gz\"\n      sha256 \"%x\"", platform, sha256.Sum256(buildStubArchive(t))); !strings.Contains(formula, expected) {
			t.Errorf("the formula lacks %s:\n%s", expected, formula)
		}
	}
}
