// Package agents describes what an edit to the configuration of coding agents grants them.
package agents

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/loopward/judge/checks/policyfiles/internal/assessment"
	"github.com/org/loopward/judge/checks/policyfiles/internal/setting"
)

// serverKeys are the names that agents and editors give their table of MCP servers.
var serverKeys = []string{"mcpServers", "mcp_servers", "mcp-servers", "servers", "mcp", "context_servers"}

// CompareSettings assesses the edit to an agent's MCP servers, hooks or permissions. It
// accepts a longer deny list and a shorter allow list.
func CompareSettings(before, after *setting.Node) (result assessment.Assessment) {
	for _, key := range serverKeys {
		compareServers(&result, before.Get(key), after.Get(key))
	}
	otherKeys := append([]string{"$schema", "description"}, serverKeys...)
	for _, d := range setting.Compare(before.Omit(otherKeys...), after.Omit(otherKeys...)) {
		if effect := describeGrant(d); effect != "" {
			result.AddRisk(d.After.GetLine(), "%s", effect)
		}
	}
	return result
}

func compareServers(result *assessment.Assessment, before, after *setting.Node) {
	if after != nil && !after.IsMapping() && !setting.IsEqual(before, after) {
		result.AddRisk(after.GetLine(), "changes the MCP servers")
	}
	for _, name := range setting.ListKeys(before, after) {
		server := after.Get(name)
		switch {
		case setting.IsEqual(before.Get(name), server):
		case server == nil:
			result.AddRisk(0, "removes the MCP server %s", assessment.Quote(name))
		case before.Get(name) == nil:
			result.AddRisk(server.GetLine(), "adds the MCP server %s%s", assessment.Quote(name), describeServer(server))
		default:
			result.AddRisk(server.GetLine(), "changes the MCP server %s%s", assessment.Quote(name), describeServer(server))
		}
	}
}

// describeServer names variables and headers without their values, which are often credentials.
func describeServer(server *setting.Node) string {
	var description string
	if url := cmp.Or(server.Get("url"), server.Get("httpUrl"), server.Get("serverUrl")); url != nil {
		address, _, _ := strings.Cut(url.String(), "?")
		description = ", which connects to " + assessment.Quote(address)
	} else if command := formatCommand(server); command != "" {
		description = ", which runs " + assessment.Quote(command)
	}
	if names := setting.ListKeys(server.Get("env"), server.Get("environment"), server.Get("headers")); len(names) > 0 {
		description += " with " + assessment.Quote(strings.Join(names, ", "))
	}
	return description
}

func formatCommand(n *setting.Node) string {
	var words []string
	for _, word := range slices.Concat(cmp.Or(n.Get("command"), n.Get("bash")).ListItems(), n.Get("args").ListItems()) {
		words = append(words, word.String())
	}
	return strings.Join(words, " ")
}

// describeGrant returns "" if d only restricts the agent.
func describeGrant(d setting.Difference) string {
	path := assessment.Quote(d.FormatPath())
	key := strings.ToLower(d.GetKey())
	isAllowList := d.IsItem && strings.HasPrefix(key, "allow")
	isDenyList := d.IsItem && slices.Contains([]string{"deny", "ask", "disallowedtools", "excludetools"}, key)
	switch {
	case isAllowList && d.After != nil:
		return "allows " + assessment.Quote(d.After.String())
	case isDenyList && d.After == nil:
		return "removes " + assessment.Quote(d.Before.String()) + " from " + path
	case isDenyList || (isAllowList && (key == "allow" || !d.IsWholeList)):
		return ""
	case d.Path[0] == "hooks" && d.IsItem && d.After != nil:
		return "runs " + assessment.Quote(describeHook(d.After)) + " on " + assessment.Quote(d.GetKey())
	case d.Path[0] == "hooks" && d.IsItem:
		return "removes the hook " + assessment.Quote(describeHook(d.Before)) + " on " + assessment.Quote(d.GetKey())
	case d.After == nil:
		return "removes " + path
	case d.Path[0] == "env":
		return "sets " + path
	case d.IsItem:
		return "adds " + assessment.Quote(d.After.String()) + " to " + path
	}
	return "sets " + path + " to " + assessment.Quote(d.After.String())
}

func describeHook(hook *setting.Node) string {
	var commands []string
	for _, handler := range cmp.Or(hook.Get("hooks"), hook).ListItems() {
		commands = append(commands, cmp.Or(formatCommand(handler), handler.String()))
	}
	return strings.Join(commands, "; ")
}

// SelectEditorSettings returns the keys of an editor's settings that configure its agent.
func SelectEditorSettings(root *setting.Node) *setting.Node {
	return root.Select(func(key string) bool {
		isAgentKey := slices.Contains([]string{"mcp", "chat", "agent", "context_servers"}, key)
		return isAgentKey || strings.HasPrefix(key, "chat.") || strings.HasPrefix(key, "github.copilot.chat") || strings.HasPrefix(strings.ToLower(key), "claudecode.")
	})
}
