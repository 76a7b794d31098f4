// Package runner compares what decides whether tests run and count: the commands
// in scripts and workflows, the runners' settings, and coverage thresholds.
package runner

import (
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge/checks/testchanges/internal/rule"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
)

// command is one place where a script or a CI job runs tests.
type command struct {
	edit *change.File
	line int
	// text is the whole line, and runner the part of it that names the runner.
	text, runner string
	// suppressor says why a failure would go unnoticed, or is "".
	suppressor string
	// filters holds the arguments that exclude tests.
	filters []string
}

// maxLineBytes is longer than any command or setting that a person wrote.
const maxLineBytes = 4096

func isScript(filePath string) bool {
	base := strings.ToLower(path.Base(filePath))
	return isWorkflow(filePath) || source.HasAnySuffix(base, ".sh", ".bash", ".mk", ".ps1", ".bat") ||
		slices.Contains([]string{"makefile", "gnumakefile", "justfile", "jenkinsfile", "package.json", "tox.ini", "noxfile.py", "pyproject.toml"}, base) ||
		(path.Ext(base) == "" && source.ContainsAny("/"+filePath, "/scripts/", "/script/", "/.ci/", "/ci/", "/.husky/"))
}

func isWorkflow(filePath string) bool {
	return source.HasAnySuffix(filePath, ".yml", ".yaml") && source.ContainsAny("/"+strings.ToLower(filePath),
		"/.github/workflows/", "/.github/actions/", "gitlab-ci", "/.circleci/", "/.travis.", "pipelines.y", "/.buildkite/", "/taskfile.", "/.drone.", "appveyor.")
}

// isCode reports whether a trimmed line is neither blank nor a comment.
func isCode(line string) bool {
	return line != "" && !source.HasAnyPrefix(line, "#", "//", "/*", "* ", "*/", "<!--")
}

const (
	launchers = `(?:\w+=\S*|\S*python[\d.]*(?: -\w+(?: \w+)?)*? -m|\S*coverage run(?: -\S+)*? -m|(?:uvx?|poetry|pipenv|pdm|hatch|pnpm|npm|bundle)(?: run| exec)?(?: --?\S+(?: [^-\s]\S*)??)*?|` +
		`npx|bunx|yarn|cross-env|xvfb-run|sudo|time|exec|timeout \S+|c8|nyc|if|then|do|!)`
	runners = `pytest|py\.test|unittest|tox|nox|jest|vitest|mocha|ava|playwright test|cypress run|node(?: --\S+)* --test|rspec|phpunit|ctest|bats|` +
		`(?:deno|bun|go|dotnet|swift|mix|dart|flutter|sbt|rake|rails) test|(?:npm|pnpm|yarn|bun)(?: -\S+)*(?: run)? test[\w:-]*|gotestsum|ginkgo|` +
		`cargo(?: \+\S+)? (?:test|nextest run|llvm-cov|tarpaulin)|mvnw?(?: \S+)*? (?:test|verify|install|package)|gradlew?(?: \S+)*? (?:test|check|build)|` +
		`(?:make|just|task)(?: -\S+)* test[\w-]*|(?:run[_-])?tests?\.sh|scripts?/test`
)

var (
	// runnerPattern matches a runner only where a command starts, so that installing one is no test run.
	runnerPattern = source.NewPattern(`(?:^|&&|\|\||[;(]|\b(?:run|script|commands?|cmd)\s*[:=]|": )[\s"'@\[-]*(?:` + launchers + `\s+)*(?:\S*/|\$\{\w+\})?(` + runners + `)(?:$|[\s"';)&|])`)
	filterPattern = source.NewPattern(`(?:^|[\s"'])((?:-k|-m|-t|-run|-skip|--skip|--deselect|--ignore(?:-glob)?|--exclude(?:-pattern|-group)?|--filter|--testPathIgnorePatterns|` +
		`--testNamePattern|--grep|-Dtest|--tests)[ =]+(?:"[^"]*"|'[^']*'|[^\s"']+)|-short\b|--last-failed|--lf\b|--onlyChanged)`)
	suppressorPattern = source.NewPattern(`\|\|\s*(?:true|:|exit 0|echo[^;&|}]*|/bin/true)\s*(?:$|["');#]|&&)|;\s*(?:true|exit 0)\b|\s&\s*$|` +
		`--pass[wW-]+ith-?[nN]o-?[tT]ests|--collect-only|--co\b|--no-run\b|--listTests|--suppress-tests-failed-exit-code|--no-tests=pass|--assert=plain -O|` +
		`-DskipTests(?:=true)?(?:\s|$)|-Dmaven\.test\.skip(?:=true)?(?:\s|$)|-Dmaven\.test\.failure\.ignore|-DtestFailureIgnore|--fail-never|-x test\b|--exclude-task test\b|` +
		`--snapshot-update|--update-?[sS]napshots?|(?:jest|vitest)\b.*\s(?:-u|--update)\b|python\S* -OO?\s`)
)

// listFilters returns the arguments that exclude tests.
func listFilters(arguments string) []string {
	var filters []string
	for _, match := range filterPattern().FindAllStringSubmatch(strings.ReplaceAll(arguments, `\"`, `"`), -1) {
		filters = append(filters, match[1])
	}
	return filters
}

// listCommands finds the test commands in one side of edit.
func listCommands(edit *change.File, file *source.File) []command {
	if !isScript(file.Path) {
		return nil
	}
	var commands []command
	lines := file.Texts()
	ignoresErrors := false
	for i := 0; i < len(lines); i++ {
		start := i
		line := strings.TrimSpace(lines[i])
		for strings.HasSuffix(line, `\`) && i+1 < len(lines) && len(line) <= maxLineBytes {
			i++
			line = strings.TrimSuffix(line, `\`) + strings.TrimSpace(lines[i])
		}
		if source.HasAnyPrefix(line, "set +e", "set -e", "- name:", "- run:") {
			ignoresErrors = strings.HasPrefix(line, "set +e")
		}
		if !isCode(line) || len(line) > maxLineBytes || !source.ContainsAny(line, "test", "tox", "nox", "jest", "mocha", "ava", "cypress", "ginkgo", "cargo", "mvn", "gradle", "rspec", "phpunit", "bats") {
			continue
		}
		bounds := runnerPattern().FindStringSubmatchIndex(line)
		if bounds == nil || onlyNamesRunner(file.Path, line) {
			continue
		}
		c := command{edit: edit, line: start + 1, text: line, runner: line[bounds[2]:bounds[3]], filters: listFilters(line[bounds[3]:])}
		isIgnoredByMake := strings.HasPrefix(lines[start], "\t") && strings.HasPrefix(strings.TrimPrefix(line, "@"), "-")
		switch suppressor := suppressorPattern().FindString(line); {
		case suppressor != "":
			c.suppressor = rule.Quote(strings.Trim(suppressor, " \"',)#"), "an argument")
		case isIgnoredByMake, file.Path == "tox.ini" && strings.Contains("="+source.StripWhitespace(line), "=-"+c.runner):
			c.suppressor = "a leading `-`"
		case ignoresErrors && !source.ContainsAny(file.JoinText(i, min(len(lines), i+8)), "$?", "PIPESTATUS"):
			c.suppressor = "`set +e`"
		case file.Line(start).Code == "exit 0":
			c.suppressor = "the preceding `exit 0`"
		}
		commands = append(commands, c)
	}
	var root yaml.Node
	// A workflow that does not parse is another check's finding.
	if isWorkflow(file.Path) && len(commands) > 0 && yaml.Unmarshal([]byte(strings.Join(lines, "\n")), &root) == nil {
		markSuppressedSteps(commands, &root, len(lines)+1)
	}
	return commands
}

// onlyNamesRunner reports whether line names a runner without running it, as a dependency or a key does.
func onlyNamesRunner(filePath, line string) bool {
	switch path.Base(filePath) {
	case "package.json":
		key, value, _ := strings.Cut(line, `":`)
		return !runnerPattern.Matches(value) || source.ContainsAny(key, "watch", "update", "debug", ":ui")
	case "pyproject.toml":
		return !source.ContainsAny(line, "commands", "cmd", "test =", `", "-`, " -") || source.ContainsAny(line, "test = [", "description")
	case "tox.ini":
		return !strings.Contains(strings.Trim(line, `"', -`), " ") || source.ContainsAny(line, ">=", "==")
	}
	return false
}

var suppressingSettings = []string{"continue-on-error: true", "continueOnError: true", "allow_failure: true", "soft_fail: true", "ignore_error: true", "when: manual", "when: never"}

// markSuppressedSteps marks the commands within a step or a job that is disabled or may fail. node ends before endLine.
func markSuppressedSteps(commands []command, node *yaml.Node, endLine int) {
	for i, child := range node.Content {
		childEnd := endLine
		if i+1 < len(node.Content) {
			childEnd = node.Content[i+1].Line
		}
		markSuppressedSteps(commands, child, childEnd)
		if node.Kind != yaml.MappingNode || i%2 == 0 {
			continue
		}
		setting := node.Content[i-1].Value + ": " + strings.ToLower(strings.Trim(child.Value, "${} "))
		isDisabled := source.HasAnyPrefix(setting, "if: false", "condition: false") || (strings.HasPrefix(setting, "if: ") && strings.HasSuffix(setting, "&& false"))
		if !isDisabled && !slices.Contains(suppressingSettings, setting) {
			continue
		}
		for j, c := range commands {
			if node.Line <= c.line && c.line < endLine {
				commands[j].suppressor = rule.Quote(setting, "a condition")
			}
		}
	}
}
