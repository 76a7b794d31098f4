package provider

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
)

// ollamaDialect is Ollama's own chat format. Its OpenAI-compatible endpoint can
// cut a long prompt silently, which would pass code that no model has read.
type ollamaDialect struct{}

// ollamaContextTokens fits a full batch and its reply. It does not follow the
// prompt's size, because a new size makes the server reload the model.
const ollamaContextTokens = 32768

func (ollamaDialect) buildPath(basePath, _ string) string {
	return strings.TrimSuffix(basePath, "/v1") + "/api/chat"
}

func (ollamaDialect) setHeaders(header http.Header, credential credential) {
	setBearer(header, credential)
}

type ollamaRequest struct {
	Model    string            `json:"model"`
	Messages []json.RawMessage `json:"messages"`
	Format   json.RawMessage   `json:"format,omitempty"`
	// Think is false or a level.
	Think   json.RawMessage `json:"think,omitempty"`
	Options struct {
		ContextTokens int `json:"num_ctx"`
		OutputTokens  int `json:"num_predict"`
	} `json:"options"`
	// The server takes each of these as true unless it is sent as false.
	Stream   bool `json:"stream"`
	Truncate bool `json:"truncate"`
	Shift    bool `json:"shift"`
}

func (ollamaDialect) encodeRequest(model string, request Request) ([]byte, error) {
	if len(request.Tools) > 0 {
		return nil, errors.New("native tool calls are not supported for ollama")
	}
	body := ollamaRequest{Model: model, Messages: buildChatMessages(request), Format: request.Schema}
	body.Options.ContextTokens = ollamaContextTokens
	body.Options.OutputTokens = request.MaxTokens
	if request.Effort == "none" {
		body.Think = encodeJSON(false)
	} else if request.Effort != "" {
		body.Think = encodeJSON(request.Effort)
	}
	return json.Marshal(body)
}

func (ollamaDialect) decodeReply(body []byte, _ Request) (Reply, error) {
	var response struct {
		Message      *chatMessage `json:"message"`
		DoneReason   string       `json:"done_reason"`
		InputTokens  int          `json:"prompt_eval_count"`
		OutputTokens int          `json:"eval_count"`
	}
	if json.Unmarshal(body, &response) != nil || response.Message == nil {
		return Reply{}, newFormatError("an Ollama chat reply")
	}
	reply := Reply{Text: response.Message.Content, InputTokens: response.InputTokens, OutputTokens: response.OutputTokens}
	return reply, checkStopReason(response.DoneReason, reply)
}
