package source

import (
	"fmt"
	"io/fs"
	"slices"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/glob"
)

// filteredTree hides the files that the policy excludes, unless they are under
// review, so that neither context nor a tool sends one to a provider.
type filteredTree struct {
	tree         change.Tree
	set          *Set
	excludeGlobs []string
}

func (t filteredTree) isHidden(name string) bool {
	return t.set.Get(name) == nil && slices.ContainsFunc(t.excludeGlobs, func(pattern string) bool { return glob.Match(pattern, name) })
}

func (t filteredTree) Read(name string) ([]byte, error) {
	if t.isHidden(name) {
		return nil, fmt.Errorf("the policy excludes %q: %w", name, fs.ErrNotExist)
	}
	return t.tree.Read(name)
}

func (t filteredTree) Paths() ([]string, error) {
	paths, err := t.tree.Paths()
	return slices.DeleteFunc(slices.Clone(paths), t.isHidden), err
}

// Prefetch implements change.Prefetcher.
func (t filteredTree) Prefetch(paths []string) { change.Prefetch(t.tree, paths) }
