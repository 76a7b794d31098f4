// Package modelrecord holds the types that a model review stores in the audit record
// and the ledger. It builds without cgo, so reading a record needs no parser.
package modelrecord

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"slices"

	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

// State is what one run stores for the next. Callers store it as JSON and pass
// it back unchanged. It contains no secret.
type State struct {
	// ConfigHash identifies the models, prompts and policy that the answers depend on.
	ConfigHash string `json:"basis,omitempty"`
	// ChunkKeys and GroupKeys identify the code that has a valid answer. GroupBits
	// determines how the chunks were grouped.
	ChunkKeys []byte `json:"pieces,omitempty"`
	GroupKeys []byte `json:"groups,omitempty"`
	GroupBits int    `json:"grain,omitempty"`
	// Snapshots has the latest forms of the change that were reviewed in full.
	Snapshots []Snapshot `json:"wholes,omitempty"`
	// CreatedPaths has paths that the change creates, to detect when one is withdrawn.
	CreatedPaths []string `json:"created,omitempty"`
	// Open has every open finding, and Fixed the latest that were closed.
	Open  []StoredFinding `json:"open,omitempty"`
	Fixed []StoredFinding `json:"fixed,omitempty"`
	// Strategies and Profile are what has been learned about Model.
	Model      string                 `json:"model,omitempty"`
	Strategies map[string]ReplyCounts `json:"strategies,omitempty"`
	Profile    Profile                `json:"profile,omitzero"`
	Intent     *StoredIntent          `json:"intent,omitempty"`
}

// StoredFinding is a finding between runs.
type StoredFinding struct {
	ID         string         `json:"id"`
	Path       string         `json:"path"`
	Line       int            `json:"line,omitempty"`
	Severity   judge.Severity `json:"severity"`
	Category   string         `json:"category,omitempty"`
	Confidence float64        `json:"confidence,omitempty"`
	Message    string         `json:"message"`
	// Quote is the finding's code, and Op is that code's mark in the diff.
	Quote string `json:"quote,omitempty"`
	Op    string `json:"op,omitempty"`
	Fix   string `json:"fix,omitempty"`
	// ChunkKey and Offset distinguish the code from identical lines in the file.
	ChunkKey string `json:"piece,omitempty"`
	Offset   int    `json:"offset,omitempty"`
	// DuplicateCount counts those lines. If it is not 0, ContextHash identifies
	// the lines around this one.
	DuplicateCount int    `json:"twins,omitempty"`
	ContextHash    string `json:"around,omitempty"`
	// SecondMessage is a later claim about the same code. It may describe a
	// second defect that remains after the first is fixed.
	SecondMessage string `json:"again,omitempty"`
	// DiffHash identifies the file's diff when the finding was last confirmed.
	DiffHash string `json:"site,omitempty"`
	// Verified is true once the verifier has been asked and has replied.
	Verified bool `json:"verified,omitempty"`
	// Addressed is true if code elsewhere may have fixed the finding.
	Addressed bool `json:"addressed,omitempty"`
	// Undecided is true if a push may have fixed it, and no verdict was given.
	Undecided bool `json:"undecided,omitempty"`
	// FixChunkKey identifies the chunk that fixed a finding whose own code
	// remained. FixedElsewhere is true if that chunk is in another file.
	FixChunkKey    string `json:"cure,omitempty"`
	FixedElsewhere bool   `json:"cure_elsewhere,omitempty"`
}

// MaxStateBytes is about the most that a review's State compresses to.
const MaxStateBytes = 25_000

// KeyBytes is the size of one key in State.ChunkKeys and State.GroupKeys.
const KeyBytes = 18

// The maximum lengths of a finding's message and of its short form.
const (
	MaxMessageBytes = 700
	MaxBriefBytes   = 240
)

// Snapshot is a change that was reviewed in full, with the findings then open.
type Snapshot struct {
	Key  []byte   `json:"key"`
	Open []string `json:"open,omitempty"`
}

// ReplyCounts counts the replies to one strategy that could and could not be parsed.
type ReplyCounts struct {
	Valid  int `json:"valid,omitempty"`
	Failed int `json:"failed,omitempty"`
}

// Profile is how a model must be called, where that differs from the defaults.
type Profile struct {
	// OutputTokens is the limit on a reply that last worked.
	OutputTokens int `json:"output_tokens,omitempty"`
	// TextTools is true if the provider rejected native tool calls.
	TextTools bool `json:"text_tools,omitempty"`
}

// Within returns the state reduced to compress to about maxBytes. It shortens
// texts, and as a last resort drops chunk keys, which costs tokens. It never
// drops an open finding, so the result may still be larger.
func (s State) Within(maxBytes int) State {
	s.Open = slices.Clone(s.Open)
	s.Fixed = slices.Clone(s.Fixed)
	for _, maxTextBytes := range []int{MaxMessageBytes, MaxBriefBytes, 100, 40} {
		if s.compressesTo(maxBytes) {
			return s
		}
		for _, findings := range [][]StoredFinding{s.Open, s.Fixed} {
			for i := range findings {
				finding := &findings[i]
				finding.Fix = ""
				finding.Message = text.Truncate(finding.Message, maxTextBytes)
				finding.SecondMessage = text.Truncate(finding.SecondMessage, maxTextBytes)
				finding.Quote = text.Truncate(finding.Quote, maxTextBytes)
			}
		}
	}
	if !s.compressesTo(maxBytes) {
		s.Fixed = nil
		s.Intent = nil
		s.CreatedPaths = nil
	}
	for len(s.ChunkKeys) > 0 && !s.compressesTo(maxBytes) {
		keyCount := len(s.ChunkKeys) / KeyBytes
		s.ChunkKeys = s.ChunkKeys[:keyCount/2*KeyBytes]
	}
	return s
}

func (s State) compressesTo(maxBytes int) bool {
	encoded, _ := json.Marshal(s)
	if len(encoded) <= maxBytes {
		return true
	}
	var compressed bytes.Buffer
	writer, _ := flate.NewWriter(&compressed, flate.DefaultCompression)
	_, _ = writer.Write(encoded)
	_ = writer.Close()
	return compressed.Len() <= maxBytes
}
