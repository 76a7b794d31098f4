package fakemodel

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

type dialect int

const (
	unknownDialect dialect = iota
	chatDialect
	anthropicDialect
	geminiDialect
	ollamaDialect
)

func detectDialect(path string) dialect {
	switch {
	case path == "/v1/chat/completions", path == "/openai/v1/chat/completions":
		return chatDialect
	case path == "/v1/messages", path == "/anthropic/v1/messages":
		return anthropicDialect
	case strings.HasSuffix(path, ":generateContent"):
		return geminiDialect
	case path == "/api/chat":
		return ollamaDialect
	}
	return unknownDialect
}

// signature stands for the opaque reasoning that a provider attaches to tool
// calls, and requires back unchanged.
const signature = "signed-reasoning"

type schema struct {
	Type                 string            `json:"type"`
	Properties           map[string]schema `json:"properties"`
	Items                *schema           `json:"items"`
	Required             []string          `json:"required"`
	AdditionalProperties *bool             `json:"additionalProperties"`
}

// isStrict reports whether OpenAI's and Anthropic's structured outputs accept the schema.
func (s *schema) isStrict() bool {
	if s == nil {
		return true
	}
	for _, property := range s.Properties {
		if !property.isStrict() {
			return false
		}
	}
	isClosed := s.AdditionalProperties != nil && !*s.AdditionalProperties &&
		slices.Equal(slices.Sorted(maps.Keys(s.Properties)), slices.Sorted(slices.Values(s.Required)))
	return s.Items.isStrict() && (s.Type != "object" || isClosed)
}

// block is the union of Anthropic's content blocks and Gemini's parts.
type block struct {
	Type, Text, ID, Content string
	ToolUseID               string `json:"tool_use_id"`
	FunctionCall            *struct{ ID string }
	FunctionResponse        *struct {
		ID       string
		Response struct{ Output string }
	}
}

// blocks also decodes from a plain string.
type blocks []block

func (b *blocks) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*b = blocks{{Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]block)(b))
}

type message struct {
	Role           string
	Content, Parts blocks
	ToolCalls      []struct{ ID string } `json:"tool_calls"`
	ToolCallID     string                `json:"tool_call_id"`
}

// request is the union of the dialects' requests.
type request struct {
	Model               string
	System              blocks
	SystemInstruction   message
	Messages, Contents  []message
	Tools               []json.RawMessage
	Stream              *bool
	Temperature         *float64
	MaxTokens           int `json:"max_tokens"`
	MaxCompletionTokens int `json:"max_completion_tokens"`
	GenerationConfig    struct{ MaxOutputTokens int }
	Options             struct {
		NumPredict int `json:"num_predict"`
	}
	ResponseFormat struct {
		Type       string
		JSONSchema struct{ Schema *schema } `json:"json_schema"`
	} `json:"response_format"`
	OutputConfig struct{ Format struct{ Schema *schema } } `json:"output_config"`
}

// readMessages fills in the call's texts, and returns the ids of the tool calls and results.
func (q request) readMessages(call *Call) (callIDs, resultIDs []string) {
	for _, part := range slices.Concat(q.System, q.SystemInstruction.Parts) {
		call.System += part.Text
	}
	for _, m := range slices.Concat(q.Messages, q.Contents) {
		for _, toolCall := range m.ToolCalls {
			callIDs = append(callIDs, toolCall.ID)
		}
		if m.Role == "tool" {
			resultIDs = append(resultIDs, m.ToolCallID)
		}
		for _, part := range slices.Concat(m.Content, m.Parts) {
			switch {
			case part.Type == "tool_use":
				callIDs = append(callIDs, part.ID)
			case part.FunctionCall != nil:
				callIDs = append(callIDs, part.FunctionCall.ID)
			case part.Type == "tool_result":
				resultIDs = append(resultIDs, part.ToolUseID)
				call.User += part.Content
			case part.FunctionResponse != nil:
				resultIDs = append(resultIDs, part.FunctionResponse.ID)
				call.User += part.FunctionResponse.Response.Output
			case m.Role == "system" && q.System == nil:
				call.System += part.Text
			default:
				call.User += part.Text
			}
		}
	}
	return callIDs, resultIDs
}

func readCall(r *http.Request, body []byte) (Call, error) {
	var q request
	if err := json.Unmarshal(body, &q); err != nil {
		return Call{}, err
	}
	_, pathModel, _ := strings.Cut(strings.TrimSuffix(r.URL.Path, ":generateContent"), "/models/")
	call := Call{
		Model: cmp.Or(q.Model, pathModel), MaxTokens: cmp.Or(q.MaxTokens, q.MaxCompletionTokens, q.Options.NumPredict, q.GenerationConfig.MaxOutputTokens),
		Key:  cmp.Or(r.Header.Get("X-Api-Key"), r.Header.Get("X-Goog-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")),
		Path: r.URL.Path, Header: r.Header, Body: string(body), HasNativeTools: len(q.Tools) > 0, cancelled: r.Context().Done(),
	}
	callIDs, resultIDs := q.readMessages(&call)
	switch dialect := detectDialect(r.URL.Path); {
	case r.Method != http.MethodPost || dialect == unknownDialect:
		return call, fmt.Errorf("no such endpoint for %s", r.Method)
	case call.Model == "" || call.User == "" || call.MaxTokens <= 0:
		return call, errors.New("it needs a model, a message and a token limit")
	case q.Temperature != nil:
		return call, errors.New("reasoning models take no temperature")
	case q.Stream != nil && *q.Stream, q.Stream == nil && dialect == ollamaDialect:
		return call, errors.New("it asks for a stream")
	case dialect == anthropicDialect && (r.Header.Get("Anthropic-Version") == "" || q.MaxTokens == 0):
		return call, errors.New("it needs anthropic-version and max_tokens")
	case strings.Count(call.Body, `"cache_control"`) > 4:
		return call, errors.New("it has more than 4 cache breakpoints")
	case !slices.Equal(callIDs, resultIDs):
		return call, fmt.Errorf("the tool calls %v do not match the results %v", callIDs, resultIDs)
	case len(callIDs) > 0 && (!call.HasNativeTools || !strings.Contains(call.Body, signature)):
		return call, errors.New("a conversation with tool calls needs the tools' definitions and the signed reasoning")
	case !q.ResponseFormat.JSONSchema.Schema.isStrict() || !q.OutputConfig.Format.Schema.isStrict():
		return call, errors.New("each object of a schema must require all its properties and allow no others")
	case q.ResponseFormat.Type == "json_object" && !strings.Contains(strings.ToLower(call.System+call.User), "json"):
		return call, errors.New("json_object needs the word JSON in the prompt")
	}
	return call, nil
}
