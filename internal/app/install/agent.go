package install

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/org/loopward/internal/text"
)

// agentClient describes where a coding agent reads its project's MCP servers and rules.
type agentClient struct {
	name string
	// configPath is a JSON file, and serversKey its object of MCP servers.
	configPath, serversKey string
	// serverArguments is the JSON array of loopward's arguments.
	serverArguments string
	rulesPath       string
	// rulesFrontMatter makes the client apply the rules to every request.
	rulesFrontMatter string
}

var agentClients = []agentClient{
	{"claude", ".mcp.json", "mcpServers", `["mcp"]`, ".claude/rules/loopward.md", ""},
	{"cursor", ".cursor/mcp.json", "mcpServers", `["mcp", "${workspaceFolder}"]`, ".cursor/rules/loopward.mdc", "---\nalwaysApply: true\n---\n\n"},
	{"vscode", ".vscode/mcp.json", "servers", `["mcp", "${workspaceFolder}"]`, ".github/instructions/loopward.instructions.md", "---\napplyTo: \"**\"\n---\n\n"},
}

const agentRules = `# loopward

loopward is this repository's merge gate. Before you push, call its MCP tools ` + "`run_evidence` and then `review`" + `.

- Follow the ` + "`next`" + ` field of each result. Fix what blocks, then review again.
- Do not weaken a test, or edit the policy, to get a pass.
- Only a maintainer can approve a gate. If one is raised, or the loop is stopped, push nothing more and tell the user.
`

// RegisterAgent adds the MCP server and its rules to the project files of the
// named coding agent, and prints each step to out. It keeps existing content.
func RegisterAgent(ctx context.Context, name string, out io.Writer) error {
	index := slices.IndexFunc(agentClients, func(c agentClient) bool { return strings.EqualFold(c.name, name) })
	if index < 0 {
		return fmt.Errorf("unknown agent %q: expected claude, cursor or vscode", name)
	}
	client := agentClients[index]
	p, err := openProject(ctx)
	if err != nil {
		return err
	}
	defer p.close()

	serverMessage, err := client.registerServer(p)
	if err != nil {
		return fmt.Errorf("cannot add the MCP server to %s: %w", client.configPath, err)
	}
	fmt.Fprintln(out, serverMessage)
	rulesMessage, err := p.createFile(client.rulesPath, client.rulesFrontMatter+agentRules)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", client.rulesPath, err)
	}
	_, err = fmt.Fprintf(out, "%s\nPut loopward on the agent's PATH, and restart the agent.\n", rulesMessage)
	return err
}

// registerServer adds loopward to the client's MCP servers, and returns a status message.
func (c agentClient) registerServer(p *project) (string, error) {
	server := fmt.Sprintf(`{"type": "stdio", "command": "loopward", "args": %s}`, c.serverArguments)
	existing, err := p.Read(c.configPath)
	if errors.Is(err, fs.ErrNotExist) {
		return p.createFile(c.configPath, fmt.Sprintf("{\n  %q: {\n    \"loopward\": %s\n  }\n}\n", c.serversKey, server))
	}
	if err != nil {
		return "", err
	}
	// hujson preserves the comments and the layout of the other entries.
	config, err := hujson.Parse(text.Decode(existing))
	if err != nil {
		return "", err
	}
	pointer := path.Join("/", c.serversKey, "loopward")
	if config.Find(pointer) != nil {
		return "Kept  " + c.configPath + ", which has a server named loopward", nil
	}
	if config.Find(path.Dir(pointer)) == nil {
		pointer = path.Dir(pointer)
		server = `{"loopward": ` + server + "}"
	}
	if err := config.Patch(fmt.Appendf(nil, `[{"op": "add", "path": %q, "value": %s}]`, pointer, server)); err != nil {
		return "", err
	}
	return "Added loopward to " + c.configPath, p.root.WriteFile(c.configPath, config.Pack(), 0o644)
}
