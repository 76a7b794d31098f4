//go:build release

package release_test

import (
	"debug/elf"
	"encoding/pem"
	"errors"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
)

const maxCompressedBytes = 35_000_000

func runCommand(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir = dir
	cmd.Env = env
	out := testutil.Run(t, cmd)
	if out.ExitCode != 0 {
		t.Fatalf("%s %s: exit code %d\n%s%s", name, strings.Join(args, " "), out.ExitCode, out.Stdout, out.Stderr)
	}
	return strings.TrimSpace(out.Stdout)
}

func TestForkArchiveIsStaticAndReferencesForkAction(t *testing.T) {
	dist := t.TempDir()
	env := append(os.Environ(), "DIST="+dist, "GITHUB_REPOSITORY=acme/loopward")
	runCommand(t, testutil.FindModuleRoot(t), env, "scripts/release.sh", "archive", "v1.2.3")
	runCommand(t, testutil.FindModuleRoot(t), env, "scripts/release.sh", "checksums", "v1.2.3")
	runCommand(t, dist, env, "sha256sum", "--check", "checksums.txt")
	runCommand(t, dist, env, "tar", "-xzf", "loopward_linux_"+runtime.GOARCH+".tar.gz")

	binary, err := elf.Open(dist + "/loopward")
	if err != nil {
		t.Fatal(err)
	}
	defer binary.Close()
	if binary.Section(".interp") != nil {
		t.Error("the binary needs a dynamic loader")
	}
	repo := testutil.NewRepo(t, nil)
	if got := runCommand(t, repo.Dir, testutil.BuildEnv(), dist+"/loopward", "version"); got != "loopward v1.2.3" {
		t.Errorf("version: %s", got)
	}
	runCommand(t, repo.Dir, testutil.BuildEnv(), dist+"/loopward", "init")
	if !strings.Contains(readFile(t, repo.Dir, ".github/workflows/loopward.yml"), "uses: acme/loopward@v1") {
		t.Error("the generated workflow does not reference the fork's Action")
	}
}

type buildahRunner func(args ...string) string

// buildImage builds the Dockerfile without a registry. It mounts the host's Debian system and
// Go toolchain instead of using the Debian-based Go image.
func buildImage(t *testing.T) buildahRunner {
	if _, err := exec.LookPath("buildah"); err != nil || os.Geteuid() != 0 {
		t.Skip("requires buildah and root privileges")
	}
	if _, err := exec.LookPath("dpkg-query"); err != nil {
		t.Skip("requires dpkg-query (Debian or a derivative)")
	}
	storageDir := t.TempDir()
	baseImageRoot := t.TempDir()
	runBuildah := func(args ...string) string {
		t.Helper()
		storage := []string{"--storage-driver", "vfs", "--root", storageDir + "/root", "--runroot", storageDir + "/run"}
		return runCommand(t, testutil.FindModuleRoot(t), append(os.Environ(), "BUILDAH_ISOLATION=chroot"), "buildah", append(storage, args...)...)
	}
	runCommand(t, baseImageRoot, nil, "sh", "-ec", "mkdir etc tmp; cp -P /bin /lib /lib64 . || true; cp -P /etc/os-release /etc/ld.so.cache etc")
	paths := strings.Fields(runCommand(t, ".", nil, "go", "env", "GOROOT", "GOMODCACHE", "GOCACHE"))
	base := runBuildah("from", "scratch")
	runBuildah("copy", base, baseImageRoot, "/")
	runBuildah("config", "--env", "PATH="+paths[0]+"/bin:/usr/bin", "--env", "GOMODCACHE="+paths[1], "--env", "GOCACHE="+paths[2], "--env", "GOPROXY=off", base)
	runBuildah("commit", base, "localhost/go")

	build := []string{"build", "--pull-never", "--build-arg", "BUILD_IMAGE=localhost/go", "--tag", "localhost/loopward", "--volume", paths[2] + ":" + paths[2]}
	for _, path := range []string{"/usr", "/etc/ssl/certs", "/etc/alternatives", "/var/lib/dpkg", paths[0], paths[1]} {
		build = append(build, "--volume", path+":"+path+":ro")
	}
	runBuildah(append(build, ".")...)
	return runBuildah
}

func TestImageSizeAndPullRequestReview(t *testing.T) {
	runBuildah := buildImage(t)
	workspace := t.TempDir()
	runBuildah("push", "--quiet", "--compression-format", "gzip", "localhost/loopward", "oci:"+workspace+"/image")
	size, _ := strconv.Atoi(strings.Fields(runCommand(t, workspace, nil, "du", "--summarize", "--bytes", "image"))[0])
	t.Logf("compressed: %.1f MB", float64(size)/1e6)
	if size == 0 || size > maxCompressedBytes {
		t.Errorf("compressed image size is %d bytes, expected 1 to %d", size, maxCompressedBytes)
	}
	const config = "{{.OCIv1.Config.Entrypoint}}|{{.OCIv1.Config.User}}|{{.OCIv1.Config.WorkingDir}}"
	if got := runBuildah("inspect", "--format", config, "localhost/loopward"); got != "[/usr/local/bin/loopward]||" {
		t.Errorf("entry point, user and working directory: %s", got)
	}

	gh := fakegithub.New(t)
	repo := gh.CreateRepo("acme/widgets", testutil.Files{"test_add.py": "from app import add\n\ndef test_add():\n    assert add(1, 2) == 3\n"})
	pull := repo.OpenPull(fakegithub.PullOptions{Files: testutil.Files{"test_add.py": "def test_add():\n    pass\n"}})
	// git in the image must support HTTPS and use the image's CA certificate bundle.
	httpURL, _ := url.Parse(gh.URL)
	tlsServer := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(httpURL))
	defer tlsServer.Close()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: tlsServer.Certificate().Raw})
	if err := errors.Join(
		os.WriteFile(filepath.Join(workspace, "event.json"), gh.LastEvent().Payload(), 0o644),
		os.WriteFile(filepath.Join(workspace, "roots.crt"), certificate, 0o644),
	); err != nil {
		t.Fatal(err)
	}
	job := repo.StartRun("main", fakegithub.WorkflowOptions{})
	runArgs := []string{"run", "--volume", workspace + ":/github/workspace", "--workingdir", "/github/workspace",
		"--volume", workspace + "/roots.crt:/etc/ssl/certs/ca-certificates.crt"}
	for _, variable := range append(append(gh.Env(), job.Env()...), "HOME=/github/workspace", "GITHUB_SERVER_URL="+tlsServer.URL,
		"GITHUB_EVENT_NAME=pull_request", "GITHUB_EVENT_PATH=event.json", "INPUT_GITHUB-TOKEN="+repo.CreateWorkflowToken(fakegithub.DefaultScopes())) {
		runArgs = append(runArgs, "--env", variable)
	}
	runArgs = append(runArgs, runBuildah("from", "--pull-never", "localhost/loopward"), "--", "/usr/local/bin/loopward")
	log := runBuildah(append(runArgs, "action")...)
	if pull.Status("loopward").State != "pending" || !strings.Contains(log, "tests/") || len(job.Artifacts()) != 1 {
		t.Errorf("status %+v, %d artifacts, log:\n%s", pull.Status("loopward"), len(job.Artifacts()), log)
	}
	runBuildah(append(runArgs, "demo")...)
}
