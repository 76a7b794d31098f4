package git

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/org/loopward/change"
)

const modeDirectory = "40000"

// OpenTree returns the file tree of commit, or the empty tree if commit is "".
func (r *Repo) OpenTree(commit string) change.Tree {
	t := &commitTree{repo: r, root: treeEntry{mode: modeDirectory, id: commit + "^{tree}"}, directories: map[string]directoryEntries{}}
	if commit == "" {
		t.directories[t.root.id] = directoryEntries{}
	}
	t.listFiles = sync.OnceValues(func() ([]treeFile, error) { return r.listTreeFiles(commit) })
	return t
}

// commitTree parses git tree objects itself, so that no path is sent to git and a lookup of a
// nonexistent file needs no request.
type commitTree struct {
	repo      *Repo
	root      treeEntry
	listFiles func() ([]treeFile, error)

	mu          sync.Mutex
	directories map[string]directoryEntries
}

type treeEntry struct{ mode, id string }

type directoryEntries map[string]treeEntry

// treeFile is a file's path and blob id.
type treeFile struct{ path, id string }

func (e treeEntry) isFile() bool {
	return e.id != "" && e.mode != modeDirectory && e.mode != change.ModeSubmodule
}

func (t *commitTree) Read(path string) ([]byte, error) {
	entry, err := t.findEntry(path)
	if err == nil && entry.isFile() && t.repo.blobs != nil {
		err = t.repo.blobs.fetchWithReadAhead(treeFile{path, entry.id}, t.listFiles)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %q: %w", path, err)
	}
	return t.repo.objects.readFile(path, entry)
}

// Prefetch implements change.Prefetcher.
func (t *commitTree) Prefetch(paths []string) {
	if t.repo.blobs == nil {
		return
	}
	var ids []string
	for _, path := range paths {
		if entry, err := t.findEntry(path); err == nil && entry.isFile() {
			ids = append(ids, entry.id)
		}
	}
	_ = t.repo.blobs.fetchBlobs(ids) // Read returns the same error
}

// findEntry returns the entry at path, or the zero value if there is none.
func (t *commitTree) findEntry(path string) (treeEntry, error) {
	entry := t.root
	for name := range strings.SplitSeq(path, "/") {
		entries, err := t.readDirectory(entry)
		if err != nil {
			return treeEntry{}, err
		}
		entry = entries[name]
	}
	return entry, nil
}

func (o *objectReader) readFile(path string, entry treeEntry) ([]byte, error) {
	if !entry.isFile() {
		return nil, &fs.PathError{Op: "read", Path: path, Err: fs.ErrNotExist}
	}
	data, err := o.readBlob(entry.id)
	if err != nil {
		return nil, fmt.Errorf("reading %q: %w", path, err)
	}
	return data, nil
}

func (t *commitTree) Paths() ([]string, error) {
	files, err := t.listFiles()
	var paths []string
	for _, file := range files {
		paths = append(paths, file.path)
	}
	return paths, err
}

// listTreeFiles returns the files of commit, sorted by path.
func (r *Repo) listTreeFiles(commit string) (files []treeFile, err error) {
	if commit == "" {
		return nil, nil
	}
	list, err := r.Run(context.Background(), "ls-tree", "-r", "-z", "--full-tree", "--end-of-options", commit)
	if err != nil {
		return nil, fmt.Errorf("listing the files of %.12s: %w", commit, err)
	}
	for line := range strings.SplitSeq(list, "\x00") {
		if header, path, ok := strings.Cut(line, "\t"); ok && !strings.HasPrefix(line, change.ModeSubmodule) {
			files = append(files, treeFile{path, header[strings.LastIndexByte(header, ' ')+1:]})
		}
	}
	slices.SortFunc(files, func(a, b treeFile) int { return strings.Compare(a.path, b.path) })
	return files, nil
}

// readDirectory returns the entries of a directory, or nil if entry is not a directory.
func (t *commitTree) readDirectory(entry treeEntry) (directoryEntries, error) {
	if entry.mode != modeDirectory {
		return nil, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if entries, ok := t.directories[entry.id]; ok {
		return entries, nil
	}
	id, data, err := t.repo.objects.readObject(entry.id)
	if err != nil {
		return nil, err
	}
	entries := directoryEntries{}
	idSize := len(id) / 2
	for len(data) > 0 {
		header, rest, _ := bytes.Cut(data, []byte{0})
		mode, name, _ := strings.Cut(string(header), " ")
		if len(rest) < idSize {
			return nil, fmt.Errorf("tree object %s is corrupt", id)
		}
		entries[name] = treeEntry{mode: strings.TrimPrefix(mode, "0"), id: hex.EncodeToString(rest[:idSize])}
		data = rest[idSize:]
	}
	t.directories[entry.id] = entries
	return entries, nil
}
