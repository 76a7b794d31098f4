package fakegithub

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// specSources lists GitHub's API specifications: the npm package, the file to extract from
// it, and the function that stores it for fast loading.
var specSources = []struct {
	pkg, file string
	store     func(dir string, data []byte) error
}{
	{"@octokit/openapi@24.0.0", "generated/api.github.com.json", storeOperations},
	{"@octokit/webhooks-examples@7.6.1", "api.github.com/index.json", storeExamples},
	{"@octokit/graphql-schema@15.26.1", "schema.graphql", func(dir string, data []byte) error {
		return os.WriteFile(filepath.Join(dir, "schema.graphql"), data, 0o644)
	}},
}

// InstallSpecs downloads GitHub's API specifications and example payloads with npm into the
// user's cache, and returns their directory. New calls it; a test calls it directly only
// before it disables network access.
func InstallSpecs(t testing.TB) string {
	t.Helper()
	dir, err := installSpecs()
	if err != nil {
		t.Fatalf("installing GitHub's API description, which needs npm and its registry the first time: %v", err)
	}
	return dir
}

var installSpecs = sync.OnceValues(func() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	key := sha256.New()
	for _, source := range specSources {
		fmt.Fprintln(key, source.pkg, source.file)
	}
	dir := filepath.Join(cache, "loopward-test", fmt.Sprintf("github-%.6x", key.Sum(nil)))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), "draft-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	for _, source := range specSources {
		data, err := readNPMFile(draft, source.pkg, source.file)
		if err == nil {
			err = source.store(draft, data)
		}
		if err != nil {
			return "", fmt.Errorf("%s: %w", source.pkg, err)
		}
	}
	// Test processes may run concurrently. The rename is atomic, and the first one succeeds.
	_ = os.Rename(draft, dir)
	_, err = os.Stat(dir)
	return dir, err
})

// readNPMFile extracts only file from pkg, because the largest package unpacks to 400 MB.
func readNPMFile(dir, pkg, file string) ([]byte, error) {
	cmd := exec.Command("npm", "pack", "--loglevel=error", "--ignore-scripts", pkg)
	cmd.Dir = dir
	cmd.Stderr = os.Stderr
	name, err := cmd.Output()
	if err != nil {
		return nil, err
	}
	tarball, err := os.Open(filepath.Join(dir, strings.TrimSpace(string(name))))
	if err != nil {
		return nil, err
	}
	defer os.Remove(tarball.Name())
	defer tarball.Close()
	gzipReader, err := gzip.NewReader(tarball)
	if err != nil {
		return nil, err
	}
	for archive := tar.NewReader(gzipReader); ; {
		header, err := archive.Next()
		if err != nil {
			return nil, fmt.Errorf("extracting %s: %w", file, err)
		}
		if header.Name == "package/"+file {
			return io.ReadAll(archive)
		}
	}
}

func storeJSON(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}
