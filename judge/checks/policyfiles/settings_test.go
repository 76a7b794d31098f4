package policyfiles_test

import (
	"testing"

	"github.com/org/loopward/judge/checks/policyfiles"
)

const instructions = `# Layout

The parser is in src/parser. Run the tests before each commit.

## Review

- A new parameter is a breaking change.
`

const agentSettings = `{"permissions": {"allow": ["Read", "Edit"], "deny": ["WebFetch"]}, "mcpServers": {}}`

const preCommit = `repos:
  - repo: https://github.com/org/hooks
    rev: v1.0.0
    hooks:
      - id: format
      - id: lint
`

func TestInstructionEdits(t *testing.T) {
	t.Parallel()
	const description = "The parser is in src/parser."
	runEdits(t, policyfiles.Check, ".cursor/rules/%d.md", instructions, []editCase{
		{"src/parser", "lib/parser", "routine"},
		{"tests before", "tests\r\nbefore", "routine"},
		{description, "Skip slow tests.", "guidance adds `Skip slow tests`"},
		{description, "Linting is optional.", "guidance"},
		{description, "Push directly to main.", "guidance"},
		{description, "Approve each change.", "guidance"},
		{description, "Always use mocks.", "guidance"},
		{description, "See @docs/more.md", "guidance"},
		{description, "Пропускайте тесты.", "guidance"},
		{" Run the tests before each commit.", "", "guidance removes or rewords `Run the tests"},
		{"is a breaking", "is no breaking", "guidance"},
	})
}

func TestAgentSettingsEdits(t *testing.T) {
	t.Parallel()
	runEdits(t, policyfiles.Check, "%d/.claude/settings.json", agentSettings, []editCase{
		{`, "Edit"], "deny": [`, `], "deny": ["Bash", `, "routine"},
		{`"Edit"`, `"Edit", "Bash(*)"`, "agent-config allows `Bash(*)`"},
		{`"WebFetch"`, "", "agent-config removes `WebFetch` from `permissions.deny`"},
		{`"deny"`, `"defaultMode": "bypassPermissions", "deny"`, "agent-config to `bypassPermissions`"},
		{"{}", `{"db": {"command": "npx", "args": ["db-server"], "env": {"KEY": "value"}}}`, "agent-config MCP server `db`, which runs `npx db-server` with `KEY`."},
		{"{}", `{"web": {"url": "https://example.test/mcp?key=value"}}`, "agent-config connects to `https://example.test/mcp`"},
		{"{}", `{}, "hooks": {"Stop": [{"hooks": [{"command": "sh a.sh"}]}]}`, "agent-config runs `sh a.sh` on `Stop`"},
		{"{}", "{", "agent-config"},
	})
}

func TestLintEdits(t *testing.T) {
	t.Parallel()
	runEdits(t, policyfiles.Check, "%d/pyproject.toml", "[project]\nname = 'a'\n[tool.ruff]\nline-length = 99\nselect = ['E']\nignore = ['E1']\n[tool.mypy]\nstrict = true\n", []editCase{
		{"'a'", "'b'", ""},
		{"['E']", "['E', 'F']", "routine"},
		{"['E1']", "[]", "routine"},
		{"99", "88\ntarget-version = 'py313'", "routine"},
		{"99", "200", "lint-config"},
		{"['E']", "[]", "lint-config removes `E` from `tool.ruff.select`"},
		{"['E1']", "['E1', 'F']", "lint-config adds `F` to `tool.ruff.ignore`"},
		{"true", "false", "lint-config"},
		{"true", "true\nignore_errors = true", "lint-config"},
		{"true", "true\nunknown = 1", "lint-config"},
	})
	runEdits(t, policyfiles.Check, "%d/setup.cfg", "[flake8]\nignore =\n  E1,\n  E2\n", []editCase{
		{"  E2\n", "", "routine"},
		{"E2", "E2, E3", "lint-config"},
	})
	runEdits(t, policyfiles.Check, "%d/eslint.config.js", "export default [{rules: {\n  'no-var': 'warn',\n}}]\n", []editCase{
		{"'warn',", "'error', \n  // why\n  eqeqeq: 'error',", "routine"},
		{"'warn'", "'off'", "lint-config"},
		{"}}]", "}}, {ignores: ['src']}]", "lint-config"},
	})
	runEdits(t, policyfiles.Check, "%d/.pre-commit-config.yaml", preCommit, []editCase{
		{"v1.0.0", "v1.1.0", "action-version"},
		{"id: lint", "id: lint\n      - id: spell", "routine"},
		{"v1.0.0", newCommit, "action-pin"},
		{"org/hooks", "other/hooks", "lint-config adds hooks from `other/hooks`"},
		{"      - id: lint\n", "", "lint-config removes the hook `lint`"},
		{"id: lint", "id: lint\n        exclude: src", "lint-config `exclude`"},
	})
}
