// Package gitcache manages one git mirror directory per repository, and evicts mirrors to
// keep their total size under a limit.
package gitcache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"
)

// maxPackCount limits the packs of a mirror. Each fetch adds one, and git searches all of them,
// whereas refetching a partial mirror is cheap.
const maxPackCount = 300

// Cache is a directory of mirrors. Only one process may use it.
type Cache struct {
	dir      string
	maxBytes int64

	mu      sync.Mutex
	mirrors map[int64]*mirror
}

type mirror struct {
	referenceCount int
	sizeBytes      int64
	lastUsed       time.Time
	invalidated    bool
}

// Open indexes the mirrors in dir, and creates dir if it does not exist.
func Open(dir string, maxBytes int64) (*Cache, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	c := &Cache{dir: dir, maxBytes: maxBytes, mirrors: map[int64]*mirror{}}
	for _, entry := range entries {
		repositoryID, err := strconv.ParseInt(entry.Name(), 10, 64)
		if err != nil {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			return nil, err
		}
		c.mirrors[repositoryID] = &mirror{sizeBytes: measureDirectory(c.mirrorPath(repositoryID)), lastUsed: info.ModTime()}
	}
	return c, c.evictMirrors()
}

// WithMirror calls callback with the mirror directory for repositoryID. The key is the id
// because a name can be reused by another repository. Calls may be concurrent. A mirror in
// use is never evicted, so the cache can temporarily exceed maxBytes.
func (c *Cache) WithMirror(repositoryID int64, callback func(dir string) error) (err error) {
	c.mu.Lock()
	m := c.mirrors[repositoryID]
	if m == nil {
		m = &mirror{}
		c.mirrors[repositoryID] = m
	}
	m.referenceCount++
	c.mu.Unlock()

	dir := c.mirrorPath(repositoryID)
	defer func() {
		sizeBytes := measureDirectory(dir)
		packs, _ := fs.Glob(os.DirFS(dir), "objects/pack/*.pack")
		c.mu.Lock()
		defer c.mu.Unlock()
		m.referenceCount--
		m.sizeBytes = sizeBytes
		m.invalidated = m.invalidated || len(packs) > maxPackCount
		m.lastUsed = time.Now()
		err = errors.Join(err, c.evictMirrors())
	}()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return callback(dir)
}

// InvalidateMirror deletes the mirror for repositoryID once its reference count is 0.
func (c *Cache) InvalidateMirror(repositoryID int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m := c.mirrors[repositoryID]; m != nil {
		m.invalidated = true
	}
	return c.evictMirrors()
}

// Size returns the total size in bytes, as measured after each mirror's last use.
func (c *Cache) Size() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sumMirrorSizes()
}

func (c *Cache) sumMirrorSizes() (totalBytes int64) {
	for _, m := range c.mirrors {
		totalBytes += m.sizeBytes
	}
	return totalBytes
}

func (c *Cache) evictMirrors() error {
	for {
		repositoryID, found := c.selectEvictionCandidate()
		if !found {
			return nil
		}
		if err := os.RemoveAll(c.mirrorPath(repositoryID)); err != nil {
			return err
		}
		delete(c.mirrors, repositoryID)
	}
}

// selectEvictionCandidate returns an unreferenced mirror to delete. A mirror larger than
// maxBytes takes precedence over the least recently used, because it would otherwise evict
// all others before being evicted itself.
func (c *Cache) selectEvictionCandidate() (repositoryID int64, found bool) {
	var oldest *mirror
	for id, m := range c.mirrors {
		switch {
		case m.referenceCount > 0:
		case m.invalidated || m.sizeBytes > c.maxBytes:
			return id, true
		case oldest == nil || m.lastUsed.Before(oldest.lastUsed):
			repositoryID = id
			oldest = m
		}
	}
	return repositoryID, oldest != nil && c.sumMirrorSizes() > c.maxBytes
}

func (c *Cache) mirrorPath(repositoryID int64) string {
	return filepath.Join(c.dir, strconv.FormatInt(repositoryID, 10))
}

// measureDirectory ignores read errors, because git adds and removes files concurrently.
func measureDirectory(dir string) (totalBytes int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			totalBytes += info.Size()
		}
		return nil
	})
	return totalBytes
}
