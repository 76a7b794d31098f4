package fakemodel

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/org/loopward/reviewer/provider"
)

// Name and Complete make a Script a provider.Model with no server between,
// for simulations and tests that make thousands of calls.
func (Script) Name() string { return Spec }

// Complete answers as a provider would, and charges four bytes a token.
func (s Script) Complete(ctx context.Context, request provider.Request) (provider.Reply, error) {
	call := Call{System: request.System, User: request.User, MaxTokens: request.MaxTokens, HasNativeTools: len(request.Tools) > 0, cancelled: ctx.Done()}
	for _, turn := range request.Turns {
		call.User += strings.Join(turn.Results, "") + turn.Message
	}
	reply := s(call)
	if reply.Status != 0 {
		kind := map[int]provider.Kind{
			http.StatusBadRequest: provider.Rejected, http.StatusUnauthorized: provider.Denied,
			http.StatusRequestEntityTooLarge: provider.Overflow, http.StatusTooManyRequests: provider.RateLimited,
		}[reply.Status]
		if kind == "" {
			kind = provider.Unavailable
		}
		return provider.Reply{}, &provider.Error{Kind: kind, Message: reply.Text, RetryAfter: new(time.Duration(0))}
	}
	answer := provider.Reply{Text: reply.Text, InputTokens: call.Tokens(), OutputTokens: min(countTokens(reply.Text), request.MaxTokens)}
	for i, toolCall := range reply.ToolCalls {
		answer.ToolCalls = append(answer.ToolCalls, provider.ToolCall{ID: newCallID(call, i), Name: toolCall.Tool, Arguments: JSON(toolCall).Text})
	}
	switch reply.Finish {
	case "length":
		answer.OutputTokens = request.MaxTokens
		return answer, &provider.Error{Kind: provider.CutOff, Message: "the reply was cut off"}
	case "content_filter":
		return answer, &provider.Error{Kind: provider.Refused, Message: "the model refused"}
	}
	return answer, nil
}
