package reuse

import (
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/reviewer/internal/batching"
	"github.com/org/loopward/reviewer/internal/retrieval"
	"github.com/org/loopward/reviewer/internal/source"
	"github.com/org/loopward/reviewer/modelrecord"
)

const (
	// maxCreatedPaths bounds the paths that a state stores.
	maxCreatedPaths = 100
	// minStemBytes is the length of the shortest file name that is searched for in code.
	minStemBytes = 3
	// The users of what a push changed are reviewed again up to the push's own
	// size, within these bounds.
	minUserBytes = 3000
	maxUserBytes = batching.MaxBytes / 4
)

// invalidateChunks marks up to maxBytes of the reviewed chunks for which isAffected
// is true as pending, and returns them.
func invalidateChunks(chunks []*source.Chunk, maxBytes int, isAffected func(*source.Chunk) bool) (invalidated []*source.Chunk) {
	for _, chunk := range chunks {
		if size := batching.Measure(chunk); chunk.Reviewed && size <= maxBytes && isAffected(chunk) {
			chunk.Reviewed = false
			invalidated = append(invalidated, chunk)
			maxBytes -= size
		}
	}
	return invalidated
}

func addsLine(chunk *source.Chunk, matches func(line string) bool) bool {
	return slices.ContainsFunc(chunk.Lines(), func(line change.Line) bool { return line.Op == change.Add && matches(line.Text) })
}

// InvalidateUsers has reviewed code reviewed again if it uses a declaration that
// this push changed. Tests are left out: the CI that runs them rechecks them.
func InvalidateUsers(sources *source.Set, retriever *retrieval.Retriever) {
	changed := source.Filter(sources.Chunks, (*source.Chunk).IsChanged)
	if len(changed) == 0 || !slices.ContainsFunc(sources.Chunks, func(chunk *source.Chunk) bool { return chunk.Reviewed }) {
		return
	}
	maxBytes := min(max(source.TotalSize(changed), minUserBytes), maxUserBytes)
	usesChangedName := retriever.MatchUsesOfChanges(changed)
	invalidateChunks(sources.Chunks, maxBytes, func(chunk *source.Chunk) bool {
		return !source.IsTest(chunk.File.Path) && !source.IsProse(chunk.File.Path) && addsLine(chunk, usesChangedName)
	})
}

// Withdrawal is the files that an earlier push created and that no longer exist.
// They leave no line in the change, though the rest may still need them.
type Withdrawal struct {
	sources     *source.Set
	paths       []string
	invalidated []*source.Chunk
}

// InvalidateWithdrawn has up to one batch of the code that names a withdrawn file
// reviewed again. Code can use a file in its directory without naming it, so
// those are included too, unless new code came that may replace the file.
func InvalidateWithdrawn(sources *source.Set, createdPaths []string) Withdrawal {
	w := Withdrawal{sources: sources}
	w.paths = slices.DeleteFunc(slices.Clone(createdPaths), func(name string) bool { return existsAtHead(sources.Change, name) })
	if len(w.paths) == 0 {
		return w
	}
	w.invalidated = invalidateChunks(sources.Chunks, batching.MaxBytes, func(chunk *source.Chunk) bool {
		return slices.ContainsFunc(w.paths, func(withdrawn string) bool {
			stem := source.Stem(withdrawn)
			return len(stem) >= minStemBytes && addsLine(chunk, func(line string) bool { return strings.Contains(line, stem) })
		})
	})
	if sources.HasChangedChunk() {
		return w
	}
	siblings := invalidateChunks(sources.Chunks, batching.MaxBytes-batching.Measure(w.invalidated...), func(chunk *source.Chunk) bool {
		return slices.ContainsFunc(w.paths, func(withdrawn string) bool {
			return path.Dir(chunk.File.Path) == path.Dir(withdrawn) && path.Ext(chunk.File.Path) == path.Ext(withdrawn)
		})
	})
	w.invalidated = append(w.invalidated, siblings...)
	return w
}

// existsAtHead is also true for a file that left the change for the base branch.
func existsAtHead(c *change.Change, name string) bool {
	if i := slices.IndexFunc(c.Files, func(file *change.File) bool { return file.Path == name }); i >= 0 {
		return c.Files[i].Status != change.Deleted
	}
	if c.After == nil {
		return false
	}
	_, err := c.After.Read(name)
	return err == nil
}

// ListCreatedPaths returns the paths to store: the withdrawn ones whose users are
// still pending, and then those that the change creates, the riskiest first.
func (w Withdrawal) ListCreatedPaths() (paths []string) {
	if slices.ContainsFunc(w.invalidated, (*source.Chunk).IsPending) {
		paths = slices.Clone(w.paths)
	}
	for _, file := range w.sources.Files {
		if len(paths) < maxCreatedPaths && (file.Status == change.Added || file.Status == change.Renamed) && !source.IsProse(file.Path) {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// FormatNotice tells a model about the withdrawn files, which it cannot see in the diff.
func (w Withdrawal) FormatNotice() string {
	if len(w.paths) == 0 {
		return ""
	}
	return "An earlier push added these files, which are now gone, so code that still needs one fails: " +
		text.Truncate(w.sources.FormatPath(strings.Join(w.paths, " ")), modelrecord.MaxMessageBytes) + "\n"
}
