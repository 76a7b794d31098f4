package response

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/org/loopward/reviewer/modelrecord"
	"github.com/org/loopward/reviewer/provider"
)

// noToolNames are what models write as the tool of a reply that is an answer.
var noToolNames = []string{"", "done", "none", "finish"}

// ParseTextToolCalls returns the calls that a reply writes as JSON: a list under
// "calls", or bare objects with "tool". A reply with none is meant as the answer.
func ParseTextToolCalls(reply string) (calls []modelrecord.ToolCall) {
	parsed, _ := parseList(reply, "calls")
	items := parsed.items
	if len(items) == 0 {
		answer, _ := stripReasoning(reply)
		items, _, _ = findObjects(answer, "tool")
	}
	for _, item := range items {
		if tool := item.getKeyword("tool"); !slices.Contains(noToolNames, tool) {
			calls = append(calls, newToolCall(tool, item))
		}
	}
	return calls
}

// ParseNativeToolCall reads a provider's tool call. Invalid arguments read as
// none, so the tool reports what is missing.
func ParseNativeToolCall(call provider.ToolCall) modelrecord.ToolCall {
	var arguments object
	_ = json.Unmarshal([]byte(call.Arguments), &arguments)
	return newToolCall(strings.ToLower(call.Name), arguments)
}

func newToolCall(tool string, arguments object) modelrecord.ToolCall {
	return modelrecord.ToolCall{
		Tool: tool, Path: strings.TrimPrefix(arguments.getString("path"), "./"), Query: arguments.getString("query"),
		Line: arguments.getLineNumber("line"), EndLine: arguments.getLineNumber("end_line"),
	}
}
