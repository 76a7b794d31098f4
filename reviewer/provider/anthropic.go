package provider

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
)

// anthropicDialect is Anthropic's Messages format.
type anthropicDialect struct {
	useBearer bool
	// defaultPrefix is the path of a base URL that has none.
	defaultPrefix string
}

// contentBlock is text, a tool call or a tool's result.
type contentBlock struct {
	Type         string          `json:"type"`
	Text         string          `json:"text,omitempty"`
	ID           string          `json:"id,omitempty"`
	Name         string          `json:"name,omitempty"`
	Input        json.RawMessage `json:"input,omitempty"`
	ToolUseID    string          `json:"tool_use_id,omitempty"`
	Content      json.RawMessage `json:"content,omitempty"`
	CacheControl json.RawMessage `json:"cache_control,omitempty"`
}

var cacheBreakpoint = json.RawMessage(`{"type":"ephemeral"}`)

// joinText omits the blocks that are not text, such as a model's thinking.
func joinText(blocks []contentBlock) (text string) {
	for _, block := range blocks {
		if block.Type == "text" {
			text += block.Text
		}
	}
	return text
}

// encodeJSON is for values that cannot fail to encode.
func encodeJSON[T any](value T) json.RawMessage {
	encoded, _ := json.Marshal(value)
	return encoded
}

// buildPath accepts a base with or without the version, as Anthropic's SDKs omit it.
func (d anthropicDialect) buildPath(basePath, _ string) string {
	return strings.TrimSuffix(cmp.Or(basePath, d.defaultPrefix), "/v1") + "/v1/messages"
}

func (d anthropicDialect) setHeaders(header http.Header, credential credential) {
	header.Set("Anthropic-Version", "2023-06-01")
	switch {
	case credential.isAccessToken:
		setBearer(header, credential)
		header.Set("Anthropic-Beta", anthropicOAuthBeta)
	case d.useBearer:
		setBearer(header, credential)
	default:
		header.Set("X-Api-Key", credential.secret)
	}
}

type anthropicMessage struct {
	Role    string          `json:"role"`
	Content json.RawMessage `json:"content"`
}

type anthropicTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
}

type anthropicRequest struct {
	Model        string             `json:"model"`
	MaxTokens    int                `json:"max_tokens"`
	System       []contentBlock     `json:"system"`
	Messages     []anthropicMessage `json:"messages"`
	Tools        []anthropicTool    `json:"tools,omitempty"`
	ToolChoice   json.RawMessage    `json:"tool_choice,omitempty"`
	OutputConfig struct {
		Effort string `json:"effort,omitempty"`
		Format struct {
			Type   string          `json:"type"`
			Schema json.RawMessage `json:"schema"`
		} `json:"format,omitzero"`
	} `json:"output_config,omitzero"`
}

func (anthropicDialect) encodeRequest(model string, request Request) ([]byte, error) {
	body := anthropicRequest{
		Model: model, MaxTokens: request.MaxTokens, Messages: buildAnthropicMessages(request),
		System: []contentBlock{{Type: "text", Text: request.System, CacheControl: cacheBreakpoint}},
	}
	for _, tool := range request.Tools {
		body.Tools = append(body.Tools, anthropicTool{tool.Name, tool.Description, tool.Parameters})
	}
	if request.ForbidToolCalls && len(request.Tools) > 0 {
		body.ToolChoice = json.RawMessage(`{"type":"none"}`)
	}
	body.OutputConfig.Effort = request.Effort
	if request.Schema != nil {
		body.OutputConfig.Format.Type = "json_schema"
		body.OutputConfig.Format.Schema = request.Schema
	}
	return json.Marshal(body)
}

// buildAnthropicMessages sets cache breakpoints after the first message and after
// the latest tool results. Without tools no call follows, so it pays for none.
func buildAnthropicMessages(request Request) []anthropicMessage {
	first := contentBlock{Type: "text", Text: request.User}
	if len(request.Tools) > 0 {
		first.CacheControl = cacheBreakpoint
	}
	messages := []anthropicMessage{{"user", encodeJSON([]contentBlock{first})}}
	for turnIndex, turn := range request.Turns {
		var blocks []contentBlock
		for i, call := range turn.Reply.ToolCalls {
			blocks = append(blocks, contentBlock{Type: "tool_result", ToolUseID: call.ID, Content: encodeJSON(turn.Results[i])})
		}
		if turnIndex == len(request.Turns)-1 && len(blocks) > 0 {
			blocks[len(blocks)-1].CacheControl = cacheBreakpoint
		}
		if turn.Message != "" {
			blocks = append(blocks, contentBlock{Type: "text", Text: turn.Message})
		}
		messages = append(messages, anthropicMessage{"assistant", turn.Reply.Raw}, anthropicMessage{"user", encodeJSON(blocks)})
	}
	return messages
}

func (anthropicDialect) decodeReply(body []byte, _ Request) (Reply, error) {
	var response struct {
		Content    json.RawMessage `json:"content"`
		StopReason string          `json:"stop_reason"`
		Usage      struct {
			Input      int `json:"input_tokens"`
			CacheWrite int `json:"cache_creation_input_tokens"`
			CacheRead  int `json:"cache_read_input_tokens"`
			Output     int `json:"output_tokens"`
		} `json:"usage"`
	}
	var blocks []contentBlock
	if json.Unmarshal(body, &response) != nil || (json.Unmarshal(response.Content, &blocks) != nil && response.StopReason == "") {
		return Reply{}, newFormatError("an Anthropic message")
	}
	usage := response.Usage
	reply := Reply{
		Text: joinText(blocks), InputTokens: usage.Input + usage.CacheWrite + usage.CacheRead, OutputTokens: usage.Output,
		CacheReadTokens: usage.CacheRead, CacheWriteTokens: usage.CacheWrite,
	}
	for _, block := range blocks {
		if block.Type == "tool_use" {
			reply.ToolCalls = append(reply.ToolCalls, ToolCall{ID: block.ID, Name: block.Name, Arguments: string(block.Input)})
			reply.Raw = response.Content
		}
	}
	return reply, checkStopReason(response.StopReason, reply)
}
