// Package reuse decides which chunks an earlier run's answers still cover, and
// which of those a push makes it necessary to review again.
package reuse

import (
	"encoding/binary"
	"slices"

	"github.com/org/loopward/reviewer/internal/contenthash"
	"github.com/org/loopward/reviewer/internal/source"
	"github.com/org/loopward/reviewer/modelrecord"
)

// A state stores at most maxChunkKeys chunks individually. A larger change is
// also stored as groups of adjacent chunks, and a push pays for whole groups.
const (
	maxChunkKeys = 500
	maxGroups    = 200
)

// MarkReviewed sets Changed and Reviewed on each chunk from the previous state.
func MarkReviewed(chunks []*source.Chunk, previous modelrecord.State, configHash string) {
	storedKeys, storedIndexes := contenthash.ParseList(previous.ChunkKeys)
	isPresent := make(map[contenthash.Key]bool, len(chunks))
	for _, chunk := range chunks {
		isPresent[chunk.Key] = true
	}
	wasDeleted := func(chunk *source.Chunk, storedIndex int) bool {
		return storedIndex >= 0 && storedIndex < len(storedKeys) && storedKeys[storedIndex].HasSameFileTag(chunk.Key) && !isPresent[storedKeys[storedIndex]]
	}
	for i, chunk := range chunks {
		storedIndex, isStored := storedIndexes[chunk.Key]
		chunk.Changed = !isStored
		// Deleting or reordering added code creates no new chunk, so the chunks on
		// both sides of the gap are reviewed again.
		for _, direction := range []int{-1, 1} {
			if j := i + direction; j < 0 || j == len(chunks) || chunks[j].File != chunk.File {
				chunk.Changed = chunk.Changed || wasDeleted(chunk, storedIndex+direction)
			} else if neighbourIndex, found := storedIndexes[chunks[j].Key]; found && neighbourIndex != storedIndex+direction {
				chunk.Changed = true
			}
		}
	}
	if _, storedGroups := contenthash.ParseList(previous.GroupKeys); len(storedGroups) > 0 {
		for _, group := range splitIntoGroups(chunks, previous.GroupBits) {
			if _, isStored := storedGroups[source.HashChunks(group)]; isStored {
				for _, chunk := range group {
					chunk.Changed = false
				}
			}
		}
	}
	for _, chunk := range chunks {
		chunk.Reviewed = !chunk.Changed && previous.ConfigHash == configHash
	}
}

// splitIntoGroups ends a group at each chunk whose key ends in groupBits zero
// bits, so that a new chunk alters its own group and no other.
func splitIntoGroups(chunks []*source.Chunk, groupBits int) (groups [][]*source.Chunk) {
	mask := uint64(1)<<max(0, groupBits) - 1
	from := 0
	for i, chunk := range chunks {
		if binary.BigEndian.Uint64(chunk.Key[len(chunk.Key)-8:])&mask == 0 || i == len(chunks)-1 {
			groups = append(groups, chunks[from:i+1])
			from = i + 1
		}
	}
	return groups
}

// StoreReviewed writes the keys of the reviewed chunks to state.
func StoreReviewed(state *modelrecord.State, chunks []*source.Chunk) {
	isGrouped := map[*source.Chunk]bool{}
	if len(chunks) > maxChunkKeys {
		state.GroupBits = 1
		for len(splitIntoGroups(chunks, state.GroupBits)) > maxGroups {
			state.GroupBits++
		}
		for _, group := range splitIntoGroups(chunks, state.GroupBits) {
			if slices.ContainsFunc(group, (*source.Chunk).IsPending) {
				continue
			}
			key := source.HashChunks(group)
			state.GroupKeys = append(state.GroupKeys, key[:]...)
			for _, chunk := range group {
				isGrouped[chunk] = true
			}
		}
	}
	// Chunks that no group covers have priority.
	freeSlots := maxChunkKeys
	slotsForGrouped := freeSlots - len(source.Filter(chunks, func(chunk *source.Chunk) bool { return chunk.Reviewed && !isGrouped[chunk] }))
	for _, chunk := range chunks {
		if chunk.Reviewed && freeSlots > 0 && (!isGrouped[chunk] || slotsForGrouped > 0) {
			state.ChunkKeys = append(state.ChunkKeys, chunk.Key[:]...)
			freeSlots--
			if isGrouped[chunk] {
				slotsForGrouped--
			}
		}
	}
}
