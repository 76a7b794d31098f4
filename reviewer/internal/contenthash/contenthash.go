// Package contenthash computes the keys by which a review recognises code,
// prompts and settings that it has seen before. The keys are stored in ledgers.
package contenthash

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"io"
	"slices"

	"github.com/org/loopward/reviewer/modelrecord"
)

// Key is a truncated SHA-256 hash. A chunk's key starts with a tag of its file.
// The 128 bits after the tag keep an author from crafting two chunks with one key.
type Key [modelrecord.KeyBytes]byte

const tagBytes = 2

// Sum hashes a sequence of strings, each prefixed with its length.
func Sum(parts ...string) Key {
	hash := sha256.New()
	for _, part := range parts {
		_, _ = hash.Write(binary.AppendUvarint(nil, uint64(len(part))))
		_, _ = io.WriteString(hash, part)
	}
	return Key(hash.Sum(nil))
}

// Combine hashes a sequence of keys.
func Combine(keys []Key) Key {
	hash := sha256.New()
	for _, key := range keys {
		_, _ = hash.Write(key[:])
	}
	return Key(hash.Sum(nil))
}

// WithFileTag returns k with its first bytes replaced by those of fileKey.
func (k Key) WithFileTag(fileKey Key) Key {
	copy(k[:tagBytes], fileKey[:])
	return k
}

// HasSameFileTag reports whether both keys start with the same file tag.
func (k Key) HasSameFileTag(other Key) bool {
	return [tagBytes]byte(k[:]) == [tagBytes]byte(other[:])
}

// Short returns 48 bits of the key in hex. Use it only where a collision could
// cost a call but never skip a review.
func (k Key) Short() string { return hex.EncodeToString(k[tagBytes : tagBytes+6]) }

// ParseList splits concatenated keys, and maps each key to its index.
func ParseList(stored []byte) (keys []Key, indexes map[Key]int) {
	indexes = map[Key]int{}
	for raw := range slices.Chunk(stored, modelrecord.KeyBytes) {
		if len(raw) == modelrecord.KeyBytes {
			indexes[Key(raw)] = len(keys)
			keys = append(keys, Key(raw))
		}
	}
	return keys, indexes
}
