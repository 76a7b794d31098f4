package policyfiles_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/changetest"
	"github.com/org/loopward/internal/testutil/checktest"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/policyfiles"
)

// editCase replaces the first occurrence of old in a source. expected is the rule without
// its family, optionally followed by a space and a part of the message.
type editCase struct{ old, replacement, expected string }

// runEdits applies each case to its own copy of source, at the path pathFormat with the case's index.
func runEdits(t *testing.T, check judge.Check, pathFormat, source string, cases []editCase) {
	t.Helper()
	before := testutil.Files{}
	after := testutil.Files{}
	for i, c := range cases {
		if !strings.Contains(source, c.old) {
			t.Fatalf("%q is not in the source", c.old)
		}
		before[fmt.Sprintf(pathFormat, i)] = source
		after[fmt.Sprintf(pathFormat, i)] = strings.Replace(source, c.old, c.replacement, 1)
	}
	findings := checktest.Run(t, check, changetest.FromFiles(t, before, after)).Findings
	for i, c := range cases {
		var actual judge.Finding
		if index := slices.IndexFunc(findings, func(f judge.Finding) bool { return f.Path == fmt.Sprintf(pathFormat, i) }); index >= 0 {
			actual = findings[index]
		}
		rule, message, _ := strings.Cut(c.expected, " ")
		expectsGate := !slices.Contains([]string{"", "routine", "action-version"}, rule)
		if strings.TrimPrefix(actual.Rule, "policy/") != rule || !strings.Contains(actual.Message, message) || (actual.Gate != "") != expectsGate {
			t.Errorf("%q to %q: got %s %q, expected %s", c.old, c.replacement, actual.Rule, actual.Message, c.expected)
		}
	}
}

func TestCheckReportsPolicyFiles(t *testing.T) {
	checktest.RunCases(t, policyfiles.Check, []checktest.Case{
		{".github/loopward.yml", "threshold: 0.8\n", testutil.Deleted, "loopward:0?"},
		{".github/CODEOWNERS", "", "* @org/team\n", "codeowners:0?"},
		{"src/.gitattributes", "", "* linguist-generated\n", "attributes:1?"},
		{".gitattributes", "", "* text=auto eol=lf\n", "routine:0?"},
		{"src/AGENTS.md", "", "Use tabs.\n", "guidance:1?"},
		{"src/CLAUDE.md", "", "@AGENTS.md\n", "routine:0?"},
		{"GEMINI.md", "Use two spaces.\n", testutil.Deleted, "guidance:0?"},
		{"REVIEW.md", "One.\n", "One.\n\nTwo.\n", "guidance:3?"},
		{"web/.cursor/rules/a.mdc", "", "Use classes.\n", "guidance:1?"},
		{".github/copilot-instructions.md", "", "Use functions.\n", "guidance:1?"},
		{".claude/hooks/format.sh", "", "format\n", "agent-config:0?"},
		{".claude/skills/a/SKILL.md", "", "---\nallowed-tools: Bash\n---\n", "guidance:0?"},
		{".claude/skills/b/SKILL.md", "", "Never skip the tests.\n", ""},
		{".claude/skills/b/run.sh", "", "run\n", ""},
		{".vscode/settings.json", "{}", `{"editor.tabSize": 2} // why`, ""},
		{"web/.vscode/settings.json", "", `{"chat.tools.autoApprove": true}`, "agent-config:0?"},
		{".codex/config.toml", "", "sandbox_mode = 'danger-full-access'\n", "agent-config:0?"},
		{".gitleaksignore", "", "a:b:1\n", "scanner-config:0?"},
		{"web/ruff.toml", "", "target-version = 'py313'\n", "lint-config:0?"},
		{".github/actions/setup/run.sh", "", "true\n", "action:0?"},
		{"tools/action.yml", "", "name: a\n", "action:0?"},
		{".github/workflows/new.yml", "", checktest.FormatWorkflow("- run: a"), "workflow:1?"},
		{".github/dependabot.yml", "", "version: 2\n", ""},
		{"docs/agents.md", "", "A page about agents.\n", ""},
		{".ESLintIgnore", "", "src\n", "lint-config:1?"},
		{"src/codeowners", "", "code\n", ""},
		{"crate/Cargo.toml", "", "[lints]\nworkspace = true\n", ""},
		{"a/package.json", `{"version": "1"}`, `{"version": "1", "eslintIgnore": ["src"]}`, "lint-config:0?"},
		{"b/package.json", `{"version": "1"}`, `{"version": "2"}`, ""},

		{".github/workflows/away.yml", strings.Repeat("# kept\n", 50), testutil.Deleted, ""},
		{"disabled/away.yml", "", strings.Repeat("# kept\n", 50), "workflow:0?"},
	})
}

func TestPatchPassesOnlyVersionBumps(t *testing.T) {
	t.Parallel()
	for step, expected := range map[string]string{
		"- uses: org/a@v2 # new":         "policy/action-version",
		"- uses: org/a@0123abc":          "policy/action-pin",
		"- uses: other/a@v1":             "policy/workflow",
		"- uses: org/a@v2 #\r  - run: a": "policy/workflow",
	} {
		const name = ".github/workflows/a.yml"
		c := changetest.FromPatch(t, testutil.Files{name: checktest.FormatWorkflow("- uses: org/a@v1")}, testutil.Files{name: checktest.FormatWorkflow(step)})
		if findings := checktest.Run(t, policyfiles.Check, c).Findings; len(findings) != 1 || findings[0].Rule != expected {
			t.Errorf("%q: got %+v, expected %s", step, findings, expected)
		}
	}
}

func FuzzCheck(f *testing.F) {
	for _, seed := range []string{workflow, instructions, agentSettings, preCommit, "[flake8]\nignore = a,\n  b\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		var c change.Change
		for _, name := range []string{".github/workflows/a.yml", "action.yml", "AGENTS.md", ".claude/agents/a.md", ".mcp.json", ".flake8", "ruff.toml", ".pre-commit-config.yaml"} {
			c.Files = append(c.Files, checktest.NewAddedFile(name, source))
		}
		if findings := checktest.Run(t, policyfiles.Check, &c).Findings; findings[0].Gate == "" {
			t.Errorf("a new workflow raises no gate: %+v", findings[0])
		}
	})
}
