package reconciler

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// computeDigest returns the first 12 bytes, in hex, of the SHA-256 of values as JSON.
func computeDigest(values ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(values) // callers pass only encodable values
	return hex.EncodeToString(hash.Sum(nil)[:12])
}
