package setup_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tailscale/hujson"

	"github.com/org/loopward/internal/testutil"
)

func TestInitAgentRegistersTheServerAndKeepsExistingContent(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ agent, configPath, serversKey, rulesPath, existing, preserved string }{
		"new file":       {"claude", ".mcp.json", "mcpServers", ".claude/rules/loopward.md", "", ""},
		"another server": {"Cursor", ".cursor/mcp.json", "mcpServers", ".cursor/rules/loopward.mdc", `{"mcpServers": {"docs": {"command": "docs-mcp"}}}`, `"docs": {"command": "docs-mcp"}`},
		"comments, CRLF and a BOM": {
			"vscode", ".vscode/mcp.json", "servers", ".github/instructions/loopward.instructions.md",
			"\ufeff{\r\n  // Prompted at start.\r\n  \"inputs\": [],\r\n}\r\n", "// Prompted at start.",
		},
		"already registered": {"claude", ".mcp.json", "mcpServers", ".claude/rules/loopward.md", `{"mcpServers": {"loopward": {"command": "loopward", "args": ["mcp", "--model", "none"]}}}`, `"--model"`},
	} {
		t.Run(name, func(t *testing.T) {
			repo := testutil.NewRepo(t, nil)
			if c.existing != "" {
				repo.WriteFiles(testutil.Files{c.configPath: c.existing})
			}
			for range 2 {
				if out := repo.RunLoopward("init", "--agent", c.agent); out.ExitCode != 0 {
					t.Fatalf("got %+v", out)
				}
			}
			config, _ := os.ReadFile(filepath.Join(repo.Dir, c.configPath))
			if !strings.Contains(string(config), c.preserved) || strings.Count(string(config), `"loopward":`) != 1 {
				t.Errorf("got %s", config)
			}
			var sections map[string]json.RawMessage
			var servers map[string]struct{ Command string }
			standard, _ := hujson.Standardize(config)
			if json.Unmarshal(standard, &sections) != nil || json.Unmarshal(sections[c.serversKey], &servers) != nil || servers["loopward"].Command != "loopward" {
				t.Errorf("%s does not register loopward under %q: %s", c.configPath, c.serversKey, standard)
			}
			if rules, _ := os.ReadFile(filepath.Join(repo.Dir, c.rulesPath)); !strings.Contains(string(rules), "run_evidence") {
				t.Errorf("got the rules %q", rules)
			}
		})
	}
}

func TestInitAgentLeavesAnInvalidConfigurationUnchanged(t *testing.T) {
	t.Parallel()
	for _, invalid := range []string{`{"mcpServers": `, `{"mcpServers": 3}`, `[]`} {
		repo := testutil.NewRepo(t, testutil.Files{".mcp.json": invalid})
		out := repo.RunLoopward("init", "--agent", "claude")
		if out.ExitCode != 2 || !strings.Contains(out.Stderr, ".mcp.json") || repo.RunGit("status", "--porcelain") != "" {
			t.Errorf("%s: got %+v", invalid, out)
		}
	}
}
