package change

import "iter"

// Batch sizes of PrefetchPaths. They grow, so that a loop that ends early downloads little
// and a loop over a whole repository needs few round trips.
const (
	minPrefetchCount = 32
	maxPrefetchCount = 2048
)

// Prefetcher is implemented by a Tree that downloads files on demand.
type Prefetcher interface {
	// Prefetch downloads paths in one request. A failure is reported by Read.
	Prefetch(paths []string)
}

// Prefetch downloads paths in one request if tree is a Prefetcher.
func Prefetch(tree Tree, paths []string) {
	if prefetcher, ok := tree.(Prefetcher); ok {
		prefetcher.Prefetch(paths)
	}
}

// PrefetchPaths yields paths in order, and prefetches them from tree in batches. Use it
// in a loop that reads many unchanged files.
func PrefetchPaths(tree Tree, paths []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		prefetchedCount := 0
		for i, path := range paths {
			if i == prefetchedCount {
				prefetchedCount = min(len(paths), i+min(max(3*i, minPrefetchCount), maxPrefetchCount))
				Prefetch(tree, paths[i:prefetchedCount])
			}
			if !yield(path) {
				return
			}
		}
	}
}
