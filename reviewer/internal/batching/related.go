package batching

import (
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/reviewer/internal/source"
)

const (
	// Code has moved between two files if one adds minMovedLines lines, each of
	// at least minMovedLineBytes, that the other removes.
	minMovedLines     = 4
	minMovedLineBytes = 20
)

// groupRelatedFiles groups each test with its subject, and moved code with its
// origin. Each element of files is one file's chunks. Groups are in the order
// of their first file.
func groupRelatedFiles(files [][]*source.Chunk) [][][]*source.Chunk {
	sets := newDisjointSets(len(files))
	linkTests(files, sets)
	linkMovedCode(files, sets)

	var groups [][][]*source.Chunk
	groupIndexes := map[int]int{}
	for i, file := range files {
		root := sets.find(i)
		if root == i {
			groupIndexes[root] = len(groups)
			groups = append(groups, nil)
		}
		groups[groupIndexes[root]] = append(groups[groupIndexes[root]], file)
	}
	return groups
}

func linkTests(files [][]*source.Chunk, sets disjointSets) {
	subjects := map[string]int{}
	for i, chunks := range files {
		if name := chunks[0].File.Path; !source.IsTest(name) {
			subjects[strings.ToLower(source.Stem(name))] = i
		}
	}
	for i, chunks := range files {
		name := chunks[0].File.Path
		if subject, found := subjects[getSubjectStem(name)]; found && source.IsTest(name) {
			sets.union(subject, i)
		}
	}
}

// getSubjectStem returns "cart" for test_cart.py, cart_test.go and CartTest.java.
func getSubjectStem(testPath string) string {
	stem := strings.TrimPrefix(strings.ToLower(source.Stem(testPath)), "test")
	for _, suffix := range []string{"tests", "test", "spec"} {
		stem = strings.TrimSuffix(stem, suffix)
	}
	return strings.Trim(stem, "_-")
}

func linkMovedCode(files [][]*source.Chunk, sets disjointSets) {
	origins := map[string]int{}
	for i, chunks := range files {
		for line := range chunks[0].File.Lines(change.Remove) {
			if code := strings.TrimSpace(line.Text); len(code) >= minMovedLineBytes {
				origins[code] = i
			}
		}
	}
	for i, chunks := range files {
		movedLineCounts := map[int]int{}
		for line := range chunks[0].File.Lines(change.Add) {
			if origin, found := origins[strings.TrimSpace(line.Text)]; found {
				movedLineCounts[origin]++
			}
		}
		for origin, lineCount := range movedLineCounts {
			if lineCount >= minMovedLines {
				sets.union(origin, i)
			}
		}
	}
}

// disjointSets maps each index to its parent. A set's root is its lowest index.
type disjointSets []int

func newDisjointSets(count int) disjointSets {
	sets := make(disjointSets, count)
	for i := range sets {
		sets[i] = i
	}
	return sets
}

func (s disjointSets) find(index int) int {
	for s[index] != index {
		s[index] = s[s[index]]
		index = s[index]
	}
	return index
}

func (s disjointSets) union(a, b int) {
	rootA := s.find(a)
	rootB := s.find(b)
	s[max(rootA, rootB)] = min(rootA, rootB)
}
