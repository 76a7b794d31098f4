package git

import (
	"slices"

	"github.com/org/loopward/change"
)

// overlayTree is a base tree plus the entries that differ from it, so that the entries that
// both trees share are read from git only once.
type overlayTree struct {
	base    change.Tree
	objects *objectReader
	// entries maps a deleted path to the zero treeEntry.
	entries map[string]treeEntry
}

func (r *Repo) newOverlayTree(base change.Tree, listed []*change.File) change.Tree {
	t := &overlayTree{base: base, objects: r.objects, entries: make(map[string]treeEntry, len(listed))}
	for _, f := range listed {
		t.entries[f.Path] = treeEntry{}
		if f.Status != change.Deleted && f.NewMode != change.ModeSubmodule {
			t.entries[f.Path] = treeEntry{mode: f.NewMode, id: f.Blob}
		}
	}
	return t
}

func (t *overlayTree) Read(path string) ([]byte, error) {
	if entry, isOverridden := t.entries[path]; isOverridden {
		return t.objects.readFile(path, entry)
	}
	return t.base.Read(path)
}

// Prefetch implements change.Prefetcher. The entries that differ were fetched for the diff.
func (t *overlayTree) Prefetch(paths []string) { change.Prefetch(t.base, paths) }

func (t *overlayTree) Paths() ([]string, error) {
	paths, err := t.base.Paths()
	if err != nil {
		return nil, err
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { _, isOverridden := t.entries[path]; return isOverridden })
	for path, entry := range t.entries {
		if entry.id != "" {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths, nil
}
