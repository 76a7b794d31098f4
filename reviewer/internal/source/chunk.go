package source

import (
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/org/loopward/change"
	"github.com/org/loopward/reviewer/internal/contenthash"
)

const (
	// A long hunk is split at content-defined boundaries, so that an edit moves
	// only the nearest ones.
	minChunkLines = 10
	maxChunkLines = 80
	maxChunkBytes = 6000

	// GutterBytes is about what a line's number and mark add in a prompt.
	GutterBytes = 6
	// MaxLineBytes is the length of the longest changed line that is sent in full.
	MaxLineBytes = 100_000
	// MaxContextLineBytes is the same for any other line.
	MaxContextLineBytes = 400
)

// Chunk is the unit of reuse: a hunk, or a part of a long one. Its key has no
// line number, so it survives a rebase and edits elsewhere in the file.
type Chunk struct {
	File *File
	Key  contenthash.Key
	// Size is about the number of bytes that the chunk takes in a prompt.
	Size int
	// Changed is true if the previous run did not have this chunk between the
	// same neighbours.
	Changed bool
	// Reviewed is true once the chunk has a valid answer. Otherwise
	// FailureReason may say why it has none.
	Reviewed      bool
	FailureReason string

	hunkIndex int
	hunkLines Span
}

// Lines returns the chunk's unmasked lines.
func (c *Chunk) Lines() []change.Line {
	return c.File.Hunks[c.hunkIndex].Lines[c.hunkLines.From:c.hunkLines.To]
}

// Rows returns the chunk's rows in its file's view.
func (c *Chunk) Rows() Span {
	start := c.File.View().hunkStarts[c.hunkIndex]
	return Span{start + c.hunkLines.From, start + c.hunkLines.To}
}

// IsChanged returns c.Changed.
func (c *Chunk) IsChanged() bool { return c.Changed }

// IsPending reports whether the chunk still needs a review.
func (c *Chunk) IsPending() bool { return !c.Reviewed }

// Filter returns the chunks for which keep is true.
func Filter(chunks []*Chunk, keep func(*Chunk) bool) []*Chunk {
	return slices.DeleteFunc(slices.Clone(chunks), func(chunk *Chunk) bool { return !keep(chunk) })
}

// TotalSize sums the chunks' sizes.
func TotalSize(chunks []*Chunk) int {
	size := 0
	for _, chunk := range chunks {
		size += chunk.Size
	}
	return size
}

// HashChunks returns one key for a sequence of chunks.
func HashChunks(chunks []*Chunk) contenthash.Key {
	keys := make([]contenthash.Key, len(chunks))
	for i, chunk := range chunks {
		keys[i] = chunk.Key
	}
	return contenthash.Combine(keys)
}

// ListFiles returns the chunks' files. Each file's chunks must be adjacent.
func ListFiles(chunks []*Chunk) []*File {
	files := make([]*File, len(chunks))
	for i, chunk := range chunks {
		files[i] = chunk.File
	}
	return slices.Compact(files)
}

func splitIntoChunks(file *File, instructions string) []*Chunk {
	var chunks []*Chunk
	fileKey := contenthash.Sum(file.Path, file.OldPath, string(file.Status), file.OldMode, file.NewMode)
	duplicateCounts := map[contenthash.Key]int{}
	for hunkIndex, hunk := range file.Hunks {
		heading := hunk.Section
		for from := 0; from < len(hunk.Lines); {
			lines := hunk.Lines[from : from+findChunkLength(hunk.Lines[from:])]
			if from > 0 && isHeading(lines[0]) {
				heading = ""
			}
			// The same lines under another heading are a different chunk.
			parts := []string{string(fileKey[:]), heading + instructions}
			size := 0
			for _, line := range lines {
				parts = append(parts, string(line.Op), line.Text)
				size += measureLine(line)
				if line.CRLF {
					parts = append(parts, "\r")
				}
				if isHeading(line) {
					heading = line.Text
				}
			}
			if slices.ContainsFunc(lines, IsChangedLine) {
				contentKey := contenthash.Sum(parts...)
				key := contenthash.Sum(string(contentKey[:]), strconv.Itoa(duplicateCounts[contentKey])).WithFileTag(fileKey)
				duplicateCounts[contentKey]++
				chunks = append(chunks, &Chunk{File: file, Key: key, Size: size, hunkIndex: hunkIndex, hunkLines: Span{from, from + len(lines)}})
			}
			from += len(lines)
		}
	}
	return chunks
}

func measureLine(line change.Line) int {
	if len(line.Text) > MaxLineBytes {
		return MaxContextLineBytes + GutterBytes
	}
	return len(line.Text) + GutterBytes
}

// findChunkLength returns how many of the lines form the next chunk.
func findChunkLength(lines []change.Line) int {
	size := 0
	for i := 1; i < len(lines); i++ {
		size += len(lines[i-1].Text)
		if i >= maxChunkLines || size >= maxChunkBytes {
			return i
		}
		// Removed lines stay in one chunk with the lines that replace them.
		isReplacement := lines[i-1].Op == change.Remove && lines[i].Op == change.Add
		if i < minChunkLines || len(lines)-i < minChunkLines/2 || isReplacement || strings.TrimSpace(lines[i].Text) == "" {
			continue
		}
		checksum := crc32.ChecksumIEEE([]byte(lines[i].Text))
		startsParagraph := strings.TrimSpace(lines[i-1].Text) == ""
		isTopLevel := !unicode.IsSpace(rune(lines[i].Text[0]))
		if (startsParagraph && (isTopLevel || checksum%2 == 0)) || checksum%32 == 0 {
			return i
		}
	}
	return len(lines)
}

// isHeading follows git's default rule for a hunk's section heading.
func isHeading(line change.Line) bool {
	return line.Op != change.Remove && line.Text != "" && (unicode.IsLetter(rune(line.Text[0])) || line.Text[0] == '_' || line.Text[0] == '$')
}
