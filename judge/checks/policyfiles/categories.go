package policyfiles

import (
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/judge/checks/internal/paths"
)

// fileCategory is a group of policy files that share a rule and a comparison.
type fileCategory struct {
	rule, label string
	// paths are relative to the root, and nestedPaths to any directory. Both also match their
	// descendants. names match the base name. A lower-case entry is case-insensitive.
	paths, nestedPaths, names []string
	// extensions limits the category to these file types, if it is not empty.
	extensions []string
	// compare assesses an edit. If it is nil, every edit needs approval.
	compare compareFunc
	// isAdditionCompared is true if a new file needs approval only for the risks in its content.
	isAdditionCompared bool
	// isPartial is true if most of the file is not policy, so that a routine edit or a deletion gets no finding.
	isPartial bool
}

// categories is searched in order.
var categories = []fileCategory{
	{rule: ruleLoopward, label: "loopward's policy", paths: []string{".github/loopward.yml", ".github/loopward.yaml"}},
	{
		rule: ruleGuidance, label: "the instructions for agents", compare: compareInstructions,
		paths:       []string{"agents.md", "claude.md", "gemini.md", "review.md", ".github/review.md", ".github/copilot-instructions.md", ".github/instructions", ".gemini/styleguide.md"},
		nestedPaths: []string{".cursor/rules", ".cursor/bugbot.md", ".claude/rules", ".windsurf/rules", ".clinerules", ".roo/rules", ".kiro/steering", ".amazonq/rules", ".junie/guidelines.md", ".continue/rules"},
		names:       []string{"AGENTS.md", "AGENTS.override.md", "AGENT.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", ".cursorrules", ".windsurfrules", ".roorules"},
	},
	{
		rule: ruleGuidance, label: "an agent's skill, command or checklist", compare: compareSkill, isAdditionCompared: true, isPartial: true,
		// A skill's scripts are ordinary code, which runs only with the agent's permissions.
		extensions:  []string{".md", ".toml"},
		paths:       []string{".github/agents", ".github/prompts", ".github/chatmodes", ".github/skills"},
		nestedPaths: []string{".claude/skills", ".claude/commands", ".claude/agents", ".agents/skills", ".codex/skills", ".cursor/commands", ".cursor/skills", ".gemini/commands"},
		// Below the root, this name is also that of ordinary documents.
		names: []string{"REVIEW.md"},
	},
	{
		rule: ruleAgentConfig, label: "an agent's settings", compare: compareAgentSettings, isAdditionCompared: true,
		paths: []string{".github/hooks", ".github/mcp.json", ".github/copilot/settings.json"},
		nestedPaths: []string{
			".claude/settings.json", ".claude/settings.local.json", ".claude/hooks", ".gemini/settings.json", ".gemini/hooks", ".codex/config.toml",
			".codex/hooks.json", ".codex/hooks", ".codex/rules", ".cursor/mcp.json", ".cursor/hooks.json", ".cursor/hooks", ".cursor/cli.json",
			".cursor/environment.json", ".vscode/mcp.json", ".windsurf/hooks.json", ".roo/mcp.json", ".kiro/settings", ".kiro/hooks", ".amazonq/mcp.json",
			".continue/mcpservers", "hooks/hooks.json",
		},
		names: []string{".mcp.json", "mcp_config.json", "opencode.json", "opencode.jsonc", ".aider.conf.yml"},
	},
	{
		rule: ruleAgentConfig, label: "an editor's settings for agents", compare: compareEditorSettings, isAdditionCompared: true, isPartial: true,
		nestedPaths: []string{".vscode/settings.json", ".zed/settings.json"},
	},
	{rule: ruleWorkflow, label: "a workflow", compare: compareWorkflow, paths: []string{".github/workflows"}},
	{rule: ruleAction, label: "a local action", compare: compareAction, paths: []string{".github/actions"}, names: []string{"action.yml", "action.yaml"}},
	{rule: ruleCodeOwners, label: "the list of code owners", paths: []string{"codeowners", ".github/codeowners", "docs/codeowners"}},
	{rule: ruleAttributes, label: "the attributes that mark files as generated", compare: compareAttributes, isAdditionCompared: true, names: []string{".gitattributes"}},
	{
		rule: ruleScannerConfig, label: "a scanner's settings",
		paths: []string{".github/codeql", ".github/secret_scanning.yml", ".semgrep"},
		names: []string{
			"*gitleaks*.toml", ".gitleaksignore", ".secrets.baseline", ".secretlint*", ".gitguardian.y*ml", ".trufflehog*",
			".semgrep*", ".trivyignore*", "trivy.yaml", ".snyk", ".bandit", "bandit.y*ml", ".checkov.y*ml", ".grype.yaml",
			"osv-scanner.toml", "deny.toml", "zizmor.y*ml", "sonar-project.properties",
		},
	},
	{rule: ruleLintConfig, label: "the pre-commit hooks", compare: comparePreCommit, names: []string{".pre-commit-config.y*ml"}},
	{
		rule: ruleLintConfig, label: lintLabel, compare: compareLintFile,
		paths: []string{".github/linters"},
		names: []string{
			".golangci.*", "staticcheck.conf", "revive.toml", ".eslintrc*", "eslint.config.*", ".eslintignore", "biome.json*",
			".oxlintrc*", ".stylelint*", "stylelint.config.*", "ruff.toml", ".ruff.toml", ".flake8", "pylintrc", ".pylintrc",
			"mypy.ini", ".mypy.ini", "pyrightconfig.json", "clippy.toml", ".clippy.toml", "checkstyle*.xml", "pmd*.xml",
			"spotbugs*.xml", "detekt.yml", ".rubocop*.yml", ".swiftlint.yml", ".clang-tidy", "phpstan.neon*", ".shellcheckrc",
			".hadolint.y*ml", ".yamllint*", ".markdownlint*", ".tflint.hcl", "actionlint.y*ml", ".reviewdog.y*ml",
		},
	},
}

const lintLabel = "a linter's settings"

// lintSectionCategory covers a manifest whose linter section changed.
var lintSectionCategory = fileCategory{rule: ruleLintConfig, label: lintLabel, compare: compareLintSections, isAdditionCompared: true}

// symlinkCategory covers a symlink or a submodule that replaces a directory of policy files.
var symlinkCategory = fileCategory{rule: ruleAgentConfig, label: "an agent's directory"}

// findCategory returns the category of name, or nil. It ignores letter case where
// it can, because some file systems do.
func findCategory(name string) *fileCategory {
	base := path.Base(name)
	name = strings.ToLower(name)
	// A symlink or a submodule named .github replaces every path below it.
	isUnderPath := func(p string) bool {
		rest, hasPrefix := strings.CutPrefix(name, p)
		return (hasPrefix && (rest == "" || rest[0] == '/')) || name == ".github"
	}
	delimitedName := "/" + name + "/"
	isUnderNestedPath := func(p string) bool { return strings.Contains(delimitedName, "/"+p+"/") }
	for i, category := range categories {
		if len(category.extensions) > 0 && !slices.Contains(category.extensions, path.Ext(name)) {
			continue
		}
		matchesName := slices.Contains(category.names, base) || paths.MatchesAny(category.names, path.Base(name))
		if matchesName || slices.ContainsFunc(category.paths, isUnderPath) || slices.ContainsFunc(category.nestedPaths, isUnderNestedPath) {
			return &categories[i]
		}
	}
	if slices.Contains([]string{".claude", ".codex", ".cursor", ".gemini"}, path.Base(name)) {
		return &symlinkCategory
	}
	return nil
}
