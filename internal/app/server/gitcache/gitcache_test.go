package gitcache_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/loopward/internal/app/server/gitcache"
)

type testCache struct {
	*gitcache.Cache
	t   *testing.T
	dir string
}

func openTestCache(t *testing.T, dir string, maxBytes int64) testCache {
	c, err := gitcache.Open(dir, maxBytes)
	if err != nil {
		t.Fatal(err)
	}
	return testCache{c, t, dir}
}

// writeMirror writes size bytes to the mirror for repositoryID, and calls whileInUse
// before releasing it.
func (c testCache) writeMirror(repositoryID int64, size int, whileInUse func()) {
	err := c.WithMirror(repositoryID, func(dir string) error {
		defer whileInUse()
		return os.WriteFile(filepath.Join(dir, "pack"), make([]byte, size), 0o600)
	})
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c testCache) expectDirectories(expected string) {
	c.t.Helper()
	entries, _ := os.ReadDir(c.dir)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if actual := strings.Join(names, " "); actual != expected {
		c.t.Errorf("mirror directories = %q, expected %q", actual, expected)
	}
}

func TestCacheEvictsLeastRecentlyUsedMirror(t *testing.T) {
	c := openTestCache(t, t.TempDir(), 100)
	for _, repositoryID := range []int64{1, 2, 1, 3} {
		c.writeMirror(repositoryID, 40, func() {})
	}
	c.expectDirectories("1 3")
	c.writeMirror(4, 101, func() {})
	c.expectDirectories("1 3")
	if actual := openTestCache(t, c.dir, 50).Size(); actual != 40 {
		t.Errorf("size after reopening with maxBytes 50 = %d bytes, expected 40", actual)
	}
}

func TestCacheDoesNotEvictMirrorInUse(t *testing.T) {
	c := openTestCache(t, t.TempDir(), 100)
	c.writeMirror(1, 10, func() {
		c.writeMirror(1, 500, func() {})
		c.expectDirectories("1")
	})
	c.writeMirror(2, 10, func() {
		if err := c.InvalidateMirror(2); err != nil {
			t.Error(err)
		}
		c.expectDirectories("2")
	})
	c.expectDirectories("")
}
