package workflows

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"
	"github.com/rhysd/actionlint"

	"github.com/org/loopward/judge"
)

// unknownNameMessages matches the messages about a name that is missing from
// actionlint's built-in lists, which lag behind GitHub.
var unknownNameMessages = []string{
	"unexpected key", " key for ", "unknown Webhook event", "invalid activity type", "unknown permission scope",
	"is invalid as permission", "undefined function", "is not allowed here", "filter is not available", "shell name",
	"is not defined in action", "missing input",
	"undefined variable", "invalid value",
	// The types of the github, runner, job and secrets contexts.
	"workspace: string", "tool_cache: string", "services: {", "github_token: string", "fail-fast: bool",
}

// certainMessages matches the messages about problems that no new GitHub feature can make
// valid: broken expressions, missing or duplicate keys, references to what the workflow
// does not define, and script injection.
var certainMessages = []string{
	"while lexing", "while parsing", "did not reach end of input", "parsing invalid", "broken JSON string", "arguments are given to format",
	"section is missing", "is missing at", "is missing in", "workflow is empty", missingCommandMessage, "is duplicated in", " duplicates",
	`"steps" section must be sequence`, "node but mapping node is expected", "recursive alias", "must be greater than zero",
	"is not defined in object type", "is not included in its options", "cannot be used for the same event", "invalid CRON format",
	"because ref is missing", "potentially untrusted",
}

// certainKinds lists the rules whose every problem is certain.
var certainKinds = []string{yamlKind, "job-needs", "id"}

// classifyProblem returns a blocking severity only if no later GitHub feature can make p valid.
func classifyProblem(p *actionlint.Error) (severity judge.Severity, report bool) {
	messageContains := func(part string) bool { return strings.Contains(p.Message, part) }
	switch {
	case p.Kind == "runner-label" && messageContains("is unknown"):
		// Any name can be the label of a self-hosted or larger runner.
		return judge.High, isTypo(p.Message)
	case slices.ContainsFunc(unknownNameMessages, messageContains):
		if isTypo(p.Message) {
			return judge.High, true
		}
	case slices.Contains(certainKinds, p.Kind), slices.ContainsFunc(certainMessages, messageContains):
		return judge.High, true
	}
	return judge.Medium, true
}

var identifierPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"([\w.-]+)"|(\w+): `) })

// isTypo reports whether the first name in message is within a small edit
// distance of one of the valid names that follow it.
func isTypo(message string) bool {
	const minLength = 4
	names := identifierPattern().FindAllStringSubmatch(message, -1)
	if len(names) == 0 {
		return false
	}
	unknownName := names[0][1]
	if len(unknownName) < minLength || strings.ContainsAny(unknownName, "0123456789") {
		return false
	}
	return slices.ContainsFunc(names[1:], func(name []string) bool {
		knownName := name[1] + name[2]
		return knownName != unknownName && len(knownName) >= minLength && isNearName(unknownName, knownName)
	})
}

// isNearName reports whether name equals knownName or could be a misspelling of it.
func isNearName(name, knownName string) bool {
	const bytesPerEdit, maxEdits = 4, 2
	lengthDifference := len(knownName) - len(name)
	return -1 <= lengthDifference && lengthDifference <= 1 &&
		levenshtein.ComputeDistance(name, knownName) <= max(1, min(maxEdits, len(knownName)/bytesPerEdit))
}
