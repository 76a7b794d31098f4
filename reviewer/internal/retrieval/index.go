package retrieval

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/reviewer/internal/source"
)

const (
	// maxIndexedFileBytes leaves out files that are likely to be generated.
	maxIndexedFileBytes = 512 << 10
	// maxIndexBytes bounds what is read for one language family. In a larger
	// repository, the files nearest to the change are indexed.
	maxIndexBytes = 96 << 20
)

// index maps each identifier to the files of one language family that have it.
type index struct {
	paths   []string
	entries map[string]*indexEntry
}

// indexEntry has ascending indexes into index.paths.
type indexEntry struct{ mentions, declarations []int32 }

func buildIndex(ctx context.Context, set *source.Set, family int) *index {
	built := &index{entries: map[string]*indexEntry{}}
	totalBytes := 0
	for name := range change.PrefetchPaths(set.Head, listFamilyPaths(set, family)) {
		if totalBytes > maxIndexBytes || ctx.Err() != nil {
			break
		}
		content, err := source.ReadText(set.Head, name)
		totalBytes += len(content)
		if err == nil && len(content) <= maxIndexedFileBytes && bytes.IndexByte(content, 0) < 0 {
			built.addFile(name, string(content))
		}
	}
	return built
}

// listFamilyPaths returns a family's files and the schemas, nearest to the change first.
func listFamilyPaths(set *source.Set, family int) []string {
	// The pipeline reports a tree that cannot be read.
	paths, _ := set.Head.Paths()
	paths = slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		return (getFamily(name) != family && !isSchema(name)) || isThirdParty(name)
	})
	changedDirectories := map[string]bool{".": true}
	for _, file := range set.Files {
		for directory := path.Dir(file.Path); !changedDirectories[directory]; directory = path.Dir(directory) {
			changedDirectories[directory] = true
		}
	}
	sharedLengths := make(map[string]int, len(paths))
	for _, name := range paths {
		directory := path.Dir(name)
		for !changedDirectories[directory] {
			directory = path.Dir(directory)
		}
		sharedLengths[name] = len(directory)
	}
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(sharedLengths[b], sharedLengths[a]) })
	return paths
}

func (x *index) addFile(name, content string) {
	fileIndex := int32(len(x.paths))
	x.paths = append(x.paths, name)
	for _, identifier := range scanIdentifiers(content) {
		if len(identifier) >= minNameBytes {
			entry := x.getOrAddEntry(identifier)
			entry.mentions = appendOnce(entry.mentions, fileIndex)
		}
	}
	for line := range strings.Lines(content) {
		if declared := findDeclaredName(line); len(declared) >= minNameBytes {
			entry := x.getOrAddEntry(declared)
			entry.declarations = appendOnce(entry.declarations, fileIndex)
		}
	}
}

func (x *index) getOrAddEntry(identifier string) *indexEntry {
	entry := x.entries[identifier]
	if entry == nil {
		entry = &indexEntry{}
		x.entries[strings.Clone(identifier)] = entry // a substring would keep the file in memory
	}
	return entry
}

func appendOnce(fileIndexes []int32, fileIndex int32) []int32 {
	if len(fileIndexes) > 0 && fileIndexes[len(fileIndexes)-1] == fileIndex {
		return fileIndexes
	}
	return append(fileIndexes, fileIndex)
}

func (x *index) lookUp(identifier string) indexEntry {
	if entry := x.entries[identifier]; entry != nil {
		return *entry
	}
	return indexEntry{}
}
