package workflows

import (
	"slices"
	"strings"

	"github.com/rhysd/actionlint"
	"go.yaml.in/yaml/v3"
)

// commonStepKeys are the keys that do not say what a step does.
var commonStepKeys = []string{"id", "if", "name", "env", "continue-on-error", "timeout-minutes", "with", "shell", "working-directory"}

// newerStepKeys are the kinds of step that GitHub documents and actionlint does not know.
var newerStepKeys = []string{"cancel", "parallel", "wait", "wait-all"}

// unknownSteps describes the steps that have neither "run" nor "uses", but a key that may replace them.
type unknownSteps struct {
	// keyByLine maps the first line of each such step to that key.
	keyByLine map[int]string
	// nestedIDs lists the ids of the steps inside them, in lower case.
	nestedIDs []string
}

// collect adds the unknown steps below node, which is inside one if isNested is true.
func (u *unknownSteps) collect(node *yaml.Node, isNested bool) {
	for i, child := range node.Content {
		key := ""
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			key = node.Content[i-1].Value
		}
		if key == "id" && isNested {
			u.nestedIDs = append(u.nestedIDs, strings.ToLower(child.Value))
		}
		if key != "steps" || isNested {
			u.collect(child, isNested)
			continue
		}
		for _, step := range child.Content {
			if unknownKey := findUnknownStepKey(step); unknownKey != "" {
				u.keyByLine[step.Line] = unknownKey
				u.collect(step, true)
			}
		}
	}
}

const missingCommandMessage = "step must run script"

// explainsProblem reports whether p is about step syntax that GitHub documents, or about a
// reference to a nested step.
func (u *unknownSteps) explainsProblem(p *actionlint.Error) bool {
	if strings.HasPrefix(p.Message, missingCommandMessage) {
		return slices.Contains(newerStepKeys, u.keyByLine[p.Line])
	}
	return strings.HasPrefix(p.Message, `unexpected key "background" for step`) ||
		slices.ContainsFunc(u.nestedIDs, func(id string) bool { return strings.HasPrefix(p.Message, `property "`+id+`" is not defined`) })
}

// findUnknownStepKey returns the key that may define what step does, or "" if the step has
// "run" or "uses", a misspelling of one, or no other key.
func findUnknownStepKey(step *yaml.Node) string {
	unknownKey := ""
	for i := 0; step.Kind == yaml.MappingNode && i < len(step.Content); i += 2 {
		key := strings.ToLower(step.Content[i].Value)
		if isNearName(key, "run") || isNearName(key, "uses") {
			return ""
		}
		if !slices.Contains(commonStepKeys, key) && key != "background" {
			unknownKey = key
		}
	}
	return unknownKey
}
