package provider

import "encoding/json"

// Request is one prompt, and the tool calls that have followed it.
type Request struct {
	// System is the part that stays the same from call to call, which
	// providers can cache. User is the first message.
	System, User string
	// Schema, if set, is the JSON Schema that the answer should follow, and
	// SchemaName is its name. Not every provider enforces it.
	Schema     json.RawMessage
	SchemaName string
	// MaxTokens caps the reply, reasoning included.
	MaxTokens int
	// Effort is the reasoning effort, such as "high", or "" for the model's default.
	Effort string

	// Tools are offered for native tool calls, unless ForbidToolCalls is set.
	Tools           []ToolDefinition
	ForbidToolCalls bool
	Turns           []Turn
}

// ToolDefinition describes a tool to a model.
type ToolDefinition struct {
	Name, Description string
	// Parameters is the JSON Schema of the arguments.
	Parameters json.RawMessage
}

// ToolCall is a model's native request to run a tool.
type ToolCall struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments should be a JSON object, but is whatever the model wrote.
	Arguments string `json:"arguments"`
}

// Turn is a reply that called tools, and the response to it.
type Turn struct {
	Reply Reply
	// Results has one entry for each of Reply.ToolCalls. Message follows them.
	Results []string
	Message string
}

// The tokens that a provider adds around the messages, for its instructions on
// tool use, and around each call.
const (
	framingTokens     = 256
	toolFramingTokens = 1024
	callFramingTokens = 64
)

// MostInputTokens bounds the prompt's length for any tokeniser, because no token
// is shorter than a byte. With MaxTokens, it is the worst case of the call.
func (r Request) MostInputTokens() int {
	total := len(r.System) + len(r.User) + len(r.Schema) + framingTokens
	if len(r.Tools) > 0 {
		total += toolFramingTokens
	}
	for _, tool := range r.Tools {
		total += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	for _, turn := range r.Turns {
		// Hidden reasoning is sent back, and billed as input, at its full length.
		total += max(len(turn.Reply.Text), turn.Reply.OutputTokens) + len(turn.Message)
		for i, call := range turn.Reply.ToolCalls {
			total += len(call.Name) + len(call.Arguments) + len(turn.Results[i]) + callFramingTokens
		}
	}
	return total
}

// Reply is a model's answer, or its tool calls.
type Reply struct {
	Text      string
	ToolCalls []ToolCall
	// Raw is the provider's own form of a reply with tool calls. It is sent back
	// unchanged in a Turn, because providers sign the reasoning in it.
	Raw json.RawMessage
	// InputTokens includes CacheReadTokens and CacheWriteTokens. A count is 0 if
	// the provider did not report it.
	InputTokens, OutputTokens         int
	CacheReadTokens, CacheWriteTokens int
	// CostUSD is nil unless the provider reported a cost.
	CostUSD *float64
}
