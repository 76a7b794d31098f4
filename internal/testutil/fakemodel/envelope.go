package fakemodel

import (
	"cmp"
	"fmt"
	"net/http"
)

type object = map[string]any

// wrapReply returns the response body that the provider at the call's path would send.
func wrapReply(call Call, reply Reply) object {
	dialect := detectDialect(call.Path)
	finish := cmp.Or(reply.Finish, "stop")
	switch isError := reply.Status != 0 && reply.Status != http.StatusOK; {
	case isError && dialect == ollamaDialect:
		return object{"error": reply.Text}
	case isError:
		return object{"type": "error", "error": object{"type": "error", "message": reply.Text}}
	case dialect == ollamaDialect:
		message := object{"role": "assistant", "content": reply.Text}
		return object{"message": message, "done": true, "done_reason": finish, "prompt_eval_count": call.Tokens(), "eval_count": countTokens(reply.Text)}
	case dialect == anthropicDialect:
		return wrapAnthropic(call, reply, finish)
	case dialect == geminiDialect:
		return wrapGemini(call, reply, finish)
	}
	return wrapChat(call, reply, finish)
}

func newCallID(call Call, index int) string { return fmt.Sprintf("call_%d_%d", len(call.User), index) }

func wrapAnthropic(call Call, reply Reply, finish string) object {
	content := []object{{"type": "thinking", "thinking": "Reading the change.", "signature": signature}, {"type": "text", "text": reply.Text}}
	stopReason := map[string]string{"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}[finish]
	for i, toolCall := range reply.ToolCalls {
		content = append(content, object{"type": "tool_use", "id": newCallID(call, i), "name": toolCall.Tool, "input": toolCall})
		stopReason = "tool_use"
	}
	return object{
		"type": "message", "role": "assistant", "content": content, "stop_reason": stopReason,
		"usage": object{"input_tokens": countTokens(call.User), "cache_read_input_tokens": countTokens(call.System), "output_tokens": countTokens(reply.Text)},
	}
}

func wrapGemini(call Call, reply Reply, finish string) object {
	parts := []object{{"text": "", "thought": true}, {"text": reply.Text}}
	for i, toolCall := range reply.ToolCalls {
		parts = append(parts, object{"functionCall": object{"id": newCallID(call, i), "name": toolCall.Tool, "args": toolCall}, "thoughtSignature": signature})
	}
	finishReason := map[string]string{"stop": "STOP", "length": "MAX_TOKENS", "content_filter": "SAFETY"}[finish]
	return object{
		"candidates":    []object{{"content": object{"role": "model", "parts": parts}, "finishReason": finishReason}},
		"usageMetadata": object{"promptTokenCount": call.Tokens(), "candidatesTokenCount": countTokens(reply.Text)},
	}
}

func wrapChat(call Call, reply Reply, finish string) object {
	message := object{"role": "assistant", "content": reply.Text}
	var toolCalls []object
	for i, toolCall := range reply.ToolCalls {
		toolCalls = append(toolCalls, object{"id": newCallID(call, i), "type": "function", "function": object{"name": toolCall.Tool, "arguments": JSON(toolCall).Text}})
		message["tool_calls"] = toolCalls
		message["reasoning_content"] = signature
		finish = "tool_calls"
	}
	usage := object{"prompt_tokens": call.Tokens(), "completion_tokens": countTokens(reply.Text)}
	if reply.CostUSD > 0 {
		usage["cost"] = reply.CostUSD
	}
	return object{"object": "chat.completion", "choices": []object{{"index": 0, "message": message, "finish_reason": finish}}, "usage": usage}
}
