package git

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
)

// maxBatchSize limits the blobs in one fetch.
const maxBatchSize = 4096

// blobFetcher fetches the blobs that a partial mirror lacks.
type blobFetcher struct {
	// ctx is stored because change.Tree's methods take none.
	ctx    context.Context
	repo   *Repo
	remote RemoteChange

	mu sync.Mutex
	// isPresent contains the blobs that are known to be in the mirror.
	isPresent map[string]bool
	// isUnread contains the blobs of read-ahead batches that no caller has read.
	isUnread map[string]bool
	// readAheadCount is the size of the next read-ahead. It grows by one for each blob that is read
	// without a prefetch, so it doubles during a scan and stays small for scattered reads.
	readAheadCount int
	// err is the first failure. It is permanent, so that a scan does not retry for each file.
	err error
}

func newBlobFetcher(ctx context.Context, repo *Repo, remote RemoteChange) *blobFetcher {
	return &blobFetcher{ctx: ctx, repo: repo, remote: remote, isPresent: map[string]bool{}, isUnread: map[string]bool{}}
}

// fetchBlobs fetches those of ids that the mirror lacks.
func (f *blobFetcher) fetchBlobs(ids []string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.fetchMissing(ids)
}

// fetchWithReadAhead fetches file if the mirror lacks it, together with the nearest of
// listFiles.
func (f *blobFetcher) fetchWithReadAhead(file treeFile, listFiles func() ([]treeFile, error)) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.isUnread[file.id] {
		delete(f.isUnread, file.id)
		f.readAheadCount++
	}
	if f.isPresent[file.id] {
		return nil
	}
	files, err := listFiles()
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(slices.Clone(files), func(other treeFile) bool { return f.isPresent[other.id] || other.id == file.id })
	sortByProximity(files, file.path)
	ids := []string{file.id}
	for _, other := range files[:min(len(files), f.readAheadCount, maxBatchSize-1)] {
		ids = append(ids, other.id)
		f.isUnread[other.id] = true
	}
	f.readAheadCount++
	return f.fetchMissing(ids)
}

// sortByProximity sorts files with the extension of target first, and then those that share
// the longest directory prefix with it.
func sortByProximity(files []treeFile, target string) {
	scores := make(map[string]int, len(files))
	for _, file := range files {
		directory := path.Dir(target)
		for directory != "." && directory != "/" && !strings.HasPrefix(file.path, directory+"/") {
			directory = path.Dir(directory)
		}
		scores[file.path] = len(directory)
		if path.Ext(file.path) == path.Ext(target) {
			scores[file.path] += len(target) + 1
		}
	}
	slices.SortStableFunc(files, func(a, b treeFile) int { return cmp.Compare(scores[b.path], scores[a.path]) })
}

// fetchMissing requires f.mu.
func (f *blobFetcher) fetchMissing(ids []string) error {
	ids = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(ids))), func(id string) bool { return f.isPresent[id] })
	if len(ids) == 0 {
		return nil
	}
	if f.err != nil {
		return f.err
	}
	missing, err := f.listMissing(ids)
	for batch := range slices.Chunk(missing, maxBatchSize) {
		if err == nil {
			err = f.repo.fetchWithRetries(f.ctx, f.remote.GetRemote, fetchRequest{refspecs: batch, omitBlobs: true})
		}
	}
	if err != nil {
		f.err = fmt.Errorf("fetching file contents: %w", err)
		f.remote.OnFetchError(f.err)
		return f.err
	}
	for _, id := range ids {
		f.isPresent[id] = true
	}
	return nil
}

func (f *blobFetcher) listMissing(ids []string) (missing []string, err error) {
	cmd := f.repo.newCommand(f.ctx, "cat-file", "--buffer", "--batch-check=%(objectname)")
	cmd.Stdin = strings.NewReader(strings.Join(ids, "\n") + "\n")
	list, err := runCommands(cmd)
	for line := range strings.Lines(list) {
		if id, isMissing := strings.CutSuffix(line, " missing\n"); isMissing {
			missing = append(missing, id)
		}
	}
	return missing, err
}
