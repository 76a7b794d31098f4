package ci

import (
	"slices"
	"strings"

	"github.com/org/loopward/judge/checks/policyfiles/internal/assessment"
	"github.com/org/loopward/judge/checks/policyfiles/internal/lazyregexp"
	"github.com/org/loopward/judge/checks/policyfiles/internal/setting"
)

var (
	// riskyCommandPattern matches a command that runs a download, sends data, expands untrusted
	// text, or changes the files or the environment that later steps check.
	riskyCommandPattern = lazyregexp.New(`(?i)\b(?:curl|wget|iwr|invoke-webrequest|nc|ssh|scp|eval|sed\s+-i|git\s+(?:checkout|restore|reset|apply|stash))\b|\brm\s.*(?:test|spec|lint)|GITHUB_PATH|>\s*(?:[\w./-]+\.(?:sh|py|[cm]?[jt]s|toml|cfg|ini)|package\.json|makefile)\b|\$\{\{[^}]*github\.(?:event\.|head_ref)`)
	// exportPattern matches a command that sets one variable for the later steps.
	exportPattern = lazyregexp.New(`^echo "?(\w+)=[^;&|\\]* >> "?\$\{?GITHUB_ENV\}?"?$`)
	// controlFlowPattern matches a line that can skip the rest of its script, or hide its exit code.
	controlFlowPattern = lazyregexp.New(`(?i)(?:^|[;&|{(]\s*)(?:exit|return|exec|if|case|while|until|for|trap|alias|function|export|cd|set\s+\+\w+)\b|<<|\(\)\s*\{|(?:&&|\|\||['"])$|^\w+=`)
	// setupCommandPattern matches a single command that prepares or builds, and checks nothing.
	setupCommandPattern = lazyregexp.New(`^(?:sudo\s+)?(?:echo|printf|ls|pwd|cat|mkdir|cp|mv|chmod|corepack|apt(?:-get)?|brew|choco|rustup|(?:python3?\s+-m\s+|uv\s+(?:tool\s+)?)?pipx?3?\s+install|(?:uv|poetry|pdm|npm|pnpm|yarn|bun|bundle|gem|cargo|go|composer|dotnet)\s+(?:tool\s+)?(?:install|i|ci|add|sync|restore|mod\s+download))(?:\s[^;&|]*)?$`)
	// outputFlagPattern matches the flags that change only what a tool prints or how fast it runs.
	outputFlagPattern = lazyregexp.New(`^(?:-v+|-q|--verbose|--quiet|--(?:no-)?colou?r(?:=\w+)?|--stacktrace|--info|--no-daemon|--parallel|--build-cache|--locked|--frozen(?:-lockfile)?|--durations=\d+|--batch-mode|-B|-ntp|--no-transfer-progress|--no-fail-fast|-race|-count=1|--?timeout=\w+|-j\d+)$`)
)

// listCommands returns the lines of script without comments, with continuation lines joined.
func listCommands(script string) []string {
	var commands []string
	for line := range strings.Lines(strings.ReplaceAll(script, "\\\n", " ")) {
		command := strings.Join(strings.Fields(line), " ")
		// GitHub expands an expression in a comment too.
		isComment := strings.HasPrefix(command, "#") && !strings.Contains(command, "${{")
		if command != "" && !isComment {
			commands = append(commands, command)
		}
	}
	return commands
}

func isRiskyCommand(command string) bool {
	if riskyCommandPattern().MatchString(command) {
		return true
	}
	export := exportPattern().FindStringSubmatch(command)
	return strings.Contains(command, "GITHUB_ENV") && (export == nil || controlVariablePattern().MatchString(export[1]))
}

func findRiskyCommand(script string) string {
	for _, command := range listCommands(script) {
		if isRiskyCommand(command) {
			return command
		}
	}
	return ""
}

// compareScript accepts new versions and output flags in any job. In an unprivileged
// job it also accepts added commands and edits to setup commands.
func (c *comparison) compareScript(j job, oldScript string, script *setting.Node) {
	before := listCommands(oldScript)
	after := listCommands(script.GetText())
	if slices.Equal(normalizeCommands(before), normalizeCommands(after)) {
		return
	}
	if j.privilege != "" {
		c.AddRisk(script.GetLine(), "edits a script of %s", j.describePrivileged())
		return
	}
	removed := subtractCommands(before, after)
	added := subtractCommands(after, before)
	for _, command := range removed {
		if !setupCommandPattern().MatchString(command) {
			c.AddRisk(script.GetLine(), "no longer runs %s in %s", assessment.Quote(command), j.label)
		}
	}
	hasCheck := slices.ContainsFunc(before, func(command string) bool { return !setupCommandPattern().MatchString(command) })
	for _, command := range added {
		affectsScript := hasCheck && controlFlowPattern().MatchString(command) && !isPlainOutput(command)
		if affectsScript || isRiskyCommand(command) {
			c.AddRisk(script.GetLine(), "runs %s in %s", assessment.Quote(command), j.label)
		}
	}
	if len(removed)+len(added) == 0 && slices.ContainsFunc(after, controlFlowPattern().MatchString) {
		c.AddRisk(script.GetLine(), "reorders a script of %s", j.label)
	}
}

// isPlainOutput reports whether command is a setup command whose quotes are closed.
func isPlainOutput(command string) bool {
	return setupCommandPattern().MatchString(command) && !strings.Contains(command, "<<") && strings.Count(command, `"`)%2 == 0 && strings.Count(command, "'")%2 == 0
}

// subtractCommands returns the commands of a that b lacks, ignoring versions and output flags.
func subtractCommands(a, b []string) []string {
	counts := map[string]int{}
	for _, command := range normalizeCommands(b) {
		counts[command]++
	}
	var difference []string
	for i, command := range normalizeCommands(a) {
		counts[command]--
		if counts[command] < 0 {
			difference = append(difference, a[i])
		}
	}
	return difference
}

func normalizeCommands(commands []string) []string {
	normalized := make([]string, len(commands))
	for i, command := range commands {
		normalized[i] = assessment.EraseVersions(strings.Join(slices.DeleteFunc(strings.Fields(command), outputFlagPattern().MatchString), " "))
	}
	return normalized
}
