package parseerrors

import (
	"bytes"
	"slices"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/syntax"
)

// pruneUnchangedBlocks returns source without the bodies of the blocks that the change does not
// touch, which it finds by indentation. A wrong guess yields a syntax error, and so a full parse.
func pruneUnchangedBlocks(f *change.File, source []byte) []byte {
	lines := slices.Collect(bytes.Lines(source))
	changedIndexes := listChangedIndexes(f)
	isPython := syntax.DetectLanguage(f.Path) == syntax.Python
	var pruned []byte
	for i := 0; i < len(lines); i++ {
		pruned = append(pruned, lines[i]...)
		end := findBodyEnd(lines, i, isPython)
		next, _ := slices.BinarySearch(changedIndexes, i)
		if end == i+1 || (next < len(changedIndexes) && changedIndexes[next] <= end) {
			continue
		}
		if isPython {
			pruned = append(bytes.TrimRight(pruned, " \t\r\n"), " pass\n"...)
		}
		i = end - 1
	}
	return pruned
}

// listChangedIndexes returns the sorted indexes, in the new file, of the added lines and of those after a removal.
func listChangedIndexes(f *change.File) (indexes []int) {
	for _, hunk := range f.Hunks {
		index := hunk.NewStart - 1
		for _, line := range hunk.Lines {
			if line.Op != change.Context {
				indexes = append(indexes, index)
			}
			if line.Op != change.Remove {
				index++
			}
		}
	}
	return indexes
}

// findBodyEnd returns the index after the body that lines[header] opens, or header+1 if it opens none.
func findBodyEnd(lines [][]byte, header int, isPython bool) int {
	opener := "{"
	if isPython {
		opener = ":"
	}
	if !bytes.HasSuffix(bytes.TrimSpace(lines[header]), []byte(opener)) {
		return header + 1
	}
	indentation := measureIndentation(lines[header])
	end := header + 1
	delimiterCount := 0
	for end < len(lines) && (measureIndentation(lines[end]) > indentation || len(bytes.TrimSpace(lines[end])) == 0) {
		delimiterCount += bytes.Count(lines[end], []byte(`"""`))
		end++
	}
	isClosed := isPython || (end < len(lines) && bytes.HasPrefix(bytes.TrimSpace(lines[end]), []byte("}")))
	if !isClosed || delimiterCount%2 != 0 {
		return header + 1
	}
	return end
}

func measureIndentation(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " \t")) }
