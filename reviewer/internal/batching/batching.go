// Package batching orders a change's files by risk, and packs their chunks into
// batches of one prompt each, with related files in the same batch.
package batching

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/reviewer/internal/source"
)

const (
	// MaxBytes is about 12,000 tokens of changed code: little enough to be read
	// with care, and with its context it fits a window of 32,000 tokens.
	MaxBytes = 48_000
	// chunkOverheadBytes keeps a batch from having hundreds of scattered lines.
	chunkOverheadBytes = 200
)

// Measure returns how much of MaxBytes the chunks use.
func Measure(chunks ...*source.Chunk) int {
	return source.TotalSize(chunks) + chunkOverheadBytes*len(chunks)
}

// CompareRisk orders files from the riskiest to the least risky. It uses only
// paths, so the order is stable across pushes. It decides what is reviewed
// first, and so what a ceiling leaves unreviewed.
func CompareRisk(a, b *change.File) int {
	return cmp.Or(cmp.Compare(getRisk(b), getRisk(a)), cmp.Compare(a.Path, b.Path))
}

var sensitiveWords = []string{
	"auth", "crypt", "secur", "secret", "token", "passw", "permi", "session", "payment", "billing", "migrat", ".sql", "workflows/", "dockerfile",
}

func getRisk(file *change.File) int {
	name := strings.ToLower(file.Path)
	switch {
	case file.Status == change.Deleted, source.IsProse(name):
		return 0
	case source.IsTest(name), strings.Contains(name, "example"):
		return 1
	case slices.ContainsFunc(sensitiveWords, func(word string) bool { return strings.Contains(name, word) }):
		return 3
	}
	return 2
}

// Pack fills batches in the chunks' order, except that related files follow the
// first of them. A group of related files, or else a file, that fits one batch
// is never split.
func Pack(chunks []*source.Chunk) [][]*source.Chunk {
	var p packer
	if Measure(chunks...) <= MaxBytes {
		p.add(chunks)
		return p.batches
	}
	for _, group := range groupRelatedFiles(splitByFile(chunks)) {
		if all := slices.Concat(group...); Measure(all...) <= MaxBytes {
			p.add(all)
			continue
		}
		for _, fileChunks := range group {
			if Measure(fileChunks...) <= MaxBytes {
				p.add(fileChunks)
				continue
			}
			for single := range slices.Chunk(fileChunks, 1) {
				p.add(single)
			}
		}
	}
	return p.batches
}

type packer struct {
	batches       [][]*source.Chunk
	lastBatchSize int
}

// add appends chunks to the last batch, or to a new one if they do not fit.
func (p *packer) add(chunks []*source.Chunk) {
	if len(chunks) == 0 {
		return
	}
	size := Measure(chunks...)
	if len(p.batches) == 0 || p.lastBatchSize+size > MaxBytes {
		p.batches = append(p.batches, nil)
		p.lastBatchSize = 0
	}
	last := len(p.batches) - 1
	p.batches[last] = append(p.batches[last], chunks...)
	p.lastBatchSize += size
}

func splitByFile(chunks []*source.Chunk) (files [][]*source.Chunk) {
	for i, chunk := range chunks {
		if i == 0 || chunks[i-1].File != chunk.File {
			files = append(files, nil)
		}
		files[len(files)-1] = append(files[len(files)-1], chunk)
	}
	return files
}
