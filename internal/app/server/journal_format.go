package server

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/org/loopward/reviewer/provider"
)

// journalRequest is the hashed form of a provider.Request. Its JSON names and
// field order are part of the database format: the hash is the replies table's key.
type journalRequest struct {
	System     string          `json:"System"`
	User       string          `json:"User"`
	Schema     json.RawMessage `json:"Schema"`
	SchemaName string          `json:"SchemaName"`
	MaxTokens  int             `json:"MaxTokens"`

	Effort          string                    `json:"Effort,omitempty"`
	Tools           []provider.ToolDefinition `json:"Tools,omitempty"`
	ForbidToolCalls bool                      `json:"ForbidToolCalls,omitempty"`
	Turns           []provider.Turn           `json:"Turns,omitempty"`
}

// journalReply is the stored form of a provider.Reply. Its JSON names are part
// of the database format.
type journalReply struct {
	Text             string              `json:"Text"`
	ToolCalls        []provider.ToolCall `json:"ToolCalls,omitempty"`
	Raw              json.RawMessage     `json:"Raw,omitempty"`
	InputTokens      int                 `json:"InputTokens"`
	OutputTokens     int                 `json:"OutputTokens"`
	CacheReadTokens  int                 `json:"CacheReadTokens,omitempty"`
	CacheWriteTokens int                 `json:"CacheWriteTokens,omitempty"`
	CostUSD          *float64            `json:"CostUSD"`
}

// The functions below use struct conversions, so that a field added to
// provider.Request or provider.Reply is a compile error until it has a tag here.

func hashRequest(modelName string, request provider.Request) (string, error) {
	hash := sha256.New()
	hash.Write([]byte(modelName))
	if err := json.NewEncoder(hash).Encode(journalRequest(request)); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

func encodeReply(reply provider.Reply) ([]byte, error) { return json.Marshal(journalReply(reply)) }

func decodeReply(encoded []byte) (provider.Reply, error) {
	var reply journalReply
	err := json.Unmarshal(encoded, &reply)
	return provider.Reply(reply), err
}
