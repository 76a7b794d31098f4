// Package memchange builds changes from files in memory, without git.
package memchange

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/org/loopward/change"
)

// Files is the text of files by path. It implements change.Tree.
type Files map[string]string

// Read implements change.Tree.
func (f Files) Read(filePath string) ([]byte, error) {
	if content, ok := f[filePath]; ok {
		return []byte(content), nil
	}
	return nil, fs.ErrNotExist
}

// Paths implements change.Tree.
func (f Files) Paths() ([]string, error) { return slices.Sorted(maps.Keys(f)), nil }

// New returns the change from before to after, with both trees.
func New(before, after Files) (*change.Change, error) {
	all := maps.Clone(before)
	maps.Copy(all, after)
	c := &change.Change{Before: before, After: after}
	for _, filePath := range slices.Sorted(maps.Keys(all)) {
		getLabel := func(prefix string, files Files) string {
			if _, ok := files[filePath]; !ok {
				return "/dev/null"
			}
			return prefix + filePath
		}
		_, patch, isChanged := bytes.Cut(diff.Diff(getLabel("a/", before), []byte(before[filePath]), getLabel("b/", after), []byte(after[filePath])), []byte("\n"))
		if !isChanged {
			continue
		}
		parsed, err := change.Parse(patch)
		if err != nil {
			return nil, fmt.Errorf("parsing the diff of %s: %w", filePath, err)
		}
		c.Files = append(c.Files, parsed.Files...)
	}
	return c, nil
}
