package provider

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// chatDialect is OpenAI's chat completions format, with other providers' variations.
type chatDialect struct {
	// useCompletionLimit sends max_completion_tokens instead of max_tokens.
	useCompletionLimit bool
	// lacksSchemas asks for any JSON object, where schemas are not supported.
	lacksSchemas bool
	isOpenRouter bool
	// mayTruncate is true for a server that may cut a long prompt silently.
	mayTruncate bool
	// defaultPrefix is the path of a base URL that has none.
	defaultPrefix string
}

func (d chatDialect) buildPath(basePath, _ string) string {
	return strings.TrimSuffix(cmp.Or(basePath, d.defaultPrefix), "/chat/completions") + "/chat/completions"
}

func (chatDialect) setHeaders(header http.Header, credential credential) {
	setBearer(header, credential)
}

type chatMessage struct {
	Role       string `json:"role"`
	Content    string `json:"content"`
	ToolCallID string `json:"tool_call_id,omitempty"`
}

type chatFunction struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

type chatTool struct {
	Type     string       `json:"type"`
	Function chatFunction `json:"function"`
}

type chatRequest struct {
	Model               string            `json:"model"`
	Messages            []json.RawMessage `json:"messages"`
	MaxTokens           int               `json:"max_tokens,omitempty"`
	MaxCompletionTokens int               `json:"max_completion_tokens,omitempty"`
	ReasoningEffort     string            `json:"reasoning_effort,omitempty"`
	Tools               []chatTool        `json:"tools,omitempty"`
	ToolChoice          string            `json:"tool_choice,omitempty"`
	ResponseFormat      struct {
		Type       string `json:"type"`
		JSONSchema struct {
			Name   string          `json:"name"`
			Strict bool            `json:"strict"`
			Schema json.RawMessage `json:"schema"`
		} `json:"json_schema,omitzero"`
	} `json:"response_format,omitzero"`

	// These are OpenRouter's.
	Provider  json.RawMessage `json:"provider,omitempty"`
	Plugins   json.RawMessage `json:"plugins,omitempty"`
	Reasoning struct {
		Effort string `json:"effort"`
	} `json:"reasoning,omitzero"`
}

func (d chatDialect) encodeRequest(model string, request Request) ([]byte, error) {
	body := chatRequest{Model: model, Messages: buildChatMessages(request), MaxTokens: request.MaxTokens, ReasoningEffort: request.Effort}
	if d.useCompletionLimit {
		body.MaxTokens = 0
		body.MaxCompletionTokens = request.MaxTokens
	}
	for _, tool := range request.Tools {
		body.Tools = append(body.Tools, chatTool{"function", chatFunction(tool)})
	}
	if request.ForbidToolCalls && len(request.Tools) > 0 {
		body.ToolChoice = "none"
	}
	switch format := &body.ResponseFormat; {
	case request.Schema == nil:
	case d.lacksSchemas:
		format.Type = "json_object"
	default:
		format.Type = "json_schema"
		format.JSONSchema.Name = request.SchemaName
		format.JSONSchema.Strict = true
		format.JSONSchema.Schema = request.Schema
	}
	if d.isOpenRouter {
		body.adaptForOpenRouter(request)
	}
	return json.Marshal(body)
}

func (body *chatRequest) adaptForOpenRouter(request Request) {
	// Otherwise OpenRouter may drop the token limit, and the middle of the prompt.
	body.Provider = json.RawMessage(`{"require_parameters":true}`)
	body.Plugins = json.RawMessage(`[{"id":"context-compression","enabled":false}]`)
	body.Reasoning.Effort = body.ReasoningEffort
	body.ReasoningEffort = ""
	if strings.HasPrefix(body.Model, "anthropic/") && len(request.Tools) > 0 {
		// Claude caches only up to an explicit breakpoint.
		body.Messages[1] = encodeJSON(buildAnthropicMessages(Request{User: request.User, Tools: request.Tools})[0])
	}
}

func buildChatMessages(request Request) []json.RawMessage {
	messages := []json.RawMessage{encodeJSON(chatMessage{Role: "system", Content: request.System}), encodeJSON(chatMessage{Role: "user", Content: request.User})}
	for _, turn := range request.Turns {
		messages = append(messages, turn.Reply.Raw)
		for i, call := range turn.Reply.ToolCalls {
			messages = append(messages, encodeJSON(chatMessage{Role: "tool", Content: turn.Results[i], ToolCallID: call.ID}))
		}
		if turn.Message != "" {
			messages = append(messages, encodeJSON(chatMessage{Role: "user", Content: turn.Message}))
		}
	}
	return messages
}

// chatContent is a reply's text, which some servers send as a list of parts.
type chatContent string

func (c *chatContent) UnmarshalJSON(data []byte) error {
	var parts []contentBlock
	if json.Unmarshal(data, &parts) != nil {
		return json.Unmarshal(data, (*string)(c))
	}
	*c = chatContent(joinText(parts))
	return nil
}

type chatReplyMessage struct {
	Content   chatContent `json:"content"`
	Refusal   string      `json:"refusal"`
	ToolCalls []struct {
		ID       string `json:"id"`
		Function struct {
			Name      string `json:"name"`
			Arguments string `json:"arguments"`
		} `json:"function"`
	} `json:"tool_calls"`
}

// chatUsage has floats because some servers send counts such as 300.0.
type chatUsage struct {
	PromptTokens     float64 `json:"prompt_tokens"`
	CompletionTokens float64 `json:"completion_tokens"`
	PromptDetails    struct {
		CacheRead  float64 `json:"cached_tokens"`
		CacheWrite float64 `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	// CacheHits is DeepSeek's name for the tokens read from its cache.
	CacheHits float64 `json:"prompt_cache_hit_tokens"`

	Cost        *float64 `json:"cost"`
	UsesOwnKey  bool     `json:"is_byok"`
	CostDetails struct {
		Upstream float64 `json:"upstream_inference_cost"`
	} `json:"cost_details"`
}

// getCost adds what the upstream provider bills to the user's own key, in which
// case Cost is only OpenRouter's fee. Otherwise the upstream figure repeats Cost.
func (u chatUsage) getCost() *float64 {
	if u.Cost != nil && (u.UsesOwnKey || *u.Cost == 0) {
		return new(*u.Cost + u.CostDetails.Upstream)
	}
	return u.Cost
}

func (d chatDialect) decodeReply(body []byte, request Request) (Reply, error) {
	var response struct {
		Choices []struct {
			Message      json.RawMessage `json:"message"`
			FinishReason string          `json:"finish_reason"`
			Error        *apiError       `json:"error"`
		} `json:"choices"`
		Usage chatUsage `json:"usage"`
	}
	if json.Unmarshal(body, &response) != nil || len(response.Choices) == 0 {
		return Reply{}, newFormatError("a chat completion")
	}
	choice := response.Choices[0]
	var message chatReplyMessage
	if choice.Message != nil && json.Unmarshal(choice.Message, &message) != nil {
		return Reply{}, newFormatError("a chat completion")
	}
	usage := response.Usage
	reply := Reply{
		Text: string(message.Content), InputTokens: int(usage.PromptTokens), OutputTokens: int(usage.CompletionTokens), CostUSD: usage.getCost(),
		CacheReadTokens: int(cmp.Or(usage.PromptDetails.CacheRead, usage.CacheHits)), CacheWriteTokens: int(usage.PromptDetails.CacheWrite),
	}
	for _, call := range message.ToolCalls {
		reply.ToolCalls = append(reply.ToolCalls, ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
		reply.Raw = choice.Message
	}
	switch {
	case choice.Error != nil:
		failure := choice.Error.classifyError(http.StatusOK, nil)
		failure.Message = "the provider aborted the reply: " + choice.Error.Message
		return reply, failure
	case message.Refusal != "":
		return reply, &Error{Kind: Refused, Message: "the model refused to answer: " + message.Refusal}
	case d.mayTruncate && reply.InputTokens > 0 && reply.InputTokens < countWords(request):
		return reply, &Error{Kind: Overflow, Message: fmt.Sprintf("the server read only %d tokens of the prompt: raise its context length", reply.InputTokens)}
	}
	return reply, checkStopReason(choice.FinishReason, reply)
}

// countWords is a lower bound on a prompt's tokens, because tokenisers split at spaces.
func countWords(request Request) int {
	return len(strings.Fields(request.System)) + len(strings.Fields(request.User))
}
