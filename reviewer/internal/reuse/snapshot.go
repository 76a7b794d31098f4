package reuse

import (
	"bytes"
	"slices"

	"github.com/org/loopward/reviewer/internal/contenthash"
	"github.com/org/loopward/reviewer/internal/source"
	"github.com/org/loopward/reviewer/modelrecord"
)

const (
	maxSnapshots        = 8
	maxSnapshotFindings = 10
)

// NewSnapshot describes the current change and its open findings.
func NewSnapshot(chunks []*source.Chunk, configHash string, openIDs []string) modelrecord.Snapshot {
	chunksKey := source.HashChunks(chunks)
	key := contenthash.Sum(configHash, string(chunksKey[:]))
	return modelrecord.Snapshot{Key: key[:], Open: openIDs}
}

// FindSnapshot returns the snapshot of an earlier form to which the change has
// returned, provided that every finding of that time is open again.
func FindSnapshot(snapshots []modelrecord.Snapshot, current modelrecord.Snapshot) (modelrecord.Snapshot, bool) {
	isClosed := func(id string) bool { return !slices.Contains(current.Open, id) }
	for _, snapshot := range snapshots {
		if bytes.Equal(snapshot.Key, current.Key) && !slices.ContainsFunc(snapshot.Open, isClosed) {
			return snapshot, true
		}
	}
	return modelrecord.Snapshot{}, false
}

// AppendSnapshot returns the latest snapshots, ending with current if it is small enough.
func AppendSnapshot(snapshots []modelrecord.Snapshot, current modelrecord.Snapshot) []modelrecord.Snapshot {
	snapshots = slices.DeleteFunc(slices.Clone(snapshots), func(snapshot modelrecord.Snapshot) bool { return bytes.Equal(snapshot.Key, current.Key) })
	if len(current.Open) <= maxSnapshotFindings {
		snapshots = append(snapshots, current)
	}
	return snapshots[max(0, len(snapshots)-maxSnapshots):]
}
