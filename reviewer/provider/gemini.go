package provider

import (
	"encoding/json"
	"net/http"
	"strings"
)

// geminiDialect is the Gemini API's generateContent format.
type geminiDialect struct{}

func (geminiDialect) buildPath(basePath, model string) string {
	if !strings.HasSuffix(basePath, "/v1") && !strings.HasSuffix(basePath, "/v1beta") {
		basePath += "/v1beta"
	}
	return basePath + "/models/" + strings.TrimPrefix(model, "models/") + ":generateContent"
}

func (geminiDialect) setHeaders(header http.Header, credential credential) {
	header.Set("X-Goog-Api-Key", credential.secret)
}

type geminiContent struct {
	Role  string       `json:"role,omitempty"`
	Parts []geminiPart `json:"parts"`
}

type geminiPart struct {
	Text         string `json:"text,omitempty"`
	IsThought    bool   `json:"thought,omitempty"`
	FunctionCall *struct {
		ID        string          `json:"id"`
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"args"`
	} `json:"functionCall,omitempty"`
	FunctionResponse *geminiFunctionResponse `json:"functionResponse,omitempty"`
}

type geminiFunctionResponse struct {
	ID       string `json:"id,omitempty"`
	Name     string `json:"name"`
	Response struct {
		Output string `json:"output"`
	} `json:"response"`
}

type geminiFunction struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parametersJsonSchema"`
}

type geminiTool struct {
	Functions []geminiFunction `json:"functionDeclarations"`
}

type geminiRequest struct {
	SystemInstruction geminiContent     `json:"systemInstruction"`
	Contents          []json.RawMessage `json:"contents"`
	Tools             []geminiTool      `json:"tools,omitempty"`
	ToolConfig        json.RawMessage   `json:"toolConfig,omitempty"`
	GenerationConfig  struct {
		MaxOutputTokens  int             `json:"maxOutputTokens"`
		ResponseMimeType string          `json:"responseMimeType,omitempty"`
		ResponseSchema   json.RawMessage `json:"responseJsonSchema,omitempty"`
		ThinkingConfig   struct {
			Level string `json:"thinkingLevel"`
		} `json:"thinkingConfig,omitzero"`
	} `json:"generationConfig"`
}

func (geminiDialect) encodeRequest(_ string, request Request) ([]byte, error) {
	body := geminiRequest{SystemInstruction: geminiContent{Parts: []geminiPart{{Text: request.System}}}, Contents: buildGeminiContents(request)}
	if len(request.Tools) > 0 {
		var functions []geminiFunction
		for _, tool := range request.Tools {
			functions = append(functions, geminiFunction(tool))
		}
		body.Tools = []geminiTool{{functions}}
		if request.ForbidToolCalls {
			body.ToolConfig = json.RawMessage(`{"functionCallingConfig":{"mode":"NONE"}}`)
		}
	}
	body.GenerationConfig.MaxOutputTokens = request.MaxTokens
	body.GenerationConfig.ThinkingConfig.Level = strings.ToUpper(request.Effort)
	if request.Schema != nil {
		body.GenerationConfig.ResponseMimeType = "application/json"
		body.GenerationConfig.ResponseSchema = request.Schema
	}
	return json.Marshal(body)
}

func buildGeminiContents(request Request) []json.RawMessage {
	contents := []json.RawMessage{encodeJSON(geminiContent{"user", []geminiPart{{Text: request.User}}})}
	for _, turn := range request.Turns {
		var parts []geminiPart
		for i, call := range turn.Reply.ToolCalls {
			result := &geminiFunctionResponse{ID: call.ID, Name: call.Name}
			result.Response.Output = turn.Results[i]
			parts = append(parts, geminiPart{FunctionResponse: result})
		}
		contents = append(contents, turn.Reply.Raw, encodeJSON(geminiContent{"user", parts}))
		if turn.Message != "" {
			contents = append(contents, encodeJSON(geminiContent{"user", []geminiPart{{Text: turn.Message}}}))
		}
	}
	return contents
}

func (geminiDialect) decodeReply(body []byte, _ Request) (Reply, error) {
	var response struct {
		Candidates []struct {
			Content      json.RawMessage `json:"content"`
			FinishReason string          `json:"finishReason"`
		} `json:"candidates"`
		PromptFeedback struct {
			BlockReason string `json:"blockReason"`
		} `json:"promptFeedback"`
		Usage struct {
			Prompt   int `json:"promptTokenCount"`
			Cached   int `json:"cachedContentTokenCount"`
			Answer   int `json:"candidatesTokenCount"`
			Thoughts int `json:"thoughtsTokenCount"`
		} `json:"usageMetadata"`
	}
	err := json.Unmarshal(body, &response)
	usage := response.Usage
	reply := Reply{InputTokens: usage.Prompt, CacheReadTokens: usage.Cached, OutputTokens: usage.Answer + usage.Thoughts}
	switch {
	case response.PromptFeedback.BlockReason != "":
		return reply, &Error{Kind: Refused, Message: "the provider blocked the prompt: " + response.PromptFeedback.BlockReason}
	case err != nil || len(response.Candidates) == 0:
		return Reply{}, newFormatError("a Gemini response")
	}
	candidate := response.Candidates[0]
	var content geminiContent
	_ = json.Unmarshal(candidate.Content, &content) // a blocked candidate has no content
	for _, part := range content.Parts {
		if call := part.FunctionCall; call != nil {
			reply.ToolCalls = append(reply.ToolCalls, ToolCall{ID: call.ID, Name: call.Name, Arguments: string(call.Arguments)})
			reply.Raw = candidate.Content
		} else if !part.IsThought {
			reply.Text += part.Text
		}
	}
	return reply, checkStopReason(candidate.FinishReason, reply)
}
