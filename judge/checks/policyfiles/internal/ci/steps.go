package ci

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/loopward/judge/checks/policyfiles/internal/assessment"
	"github.com/org/loopward/judge/checks/policyfiles/internal/setting"
)

// stepKeys identify a step across an edit, most reliable first. An empty key matches nothing.
var stepKeys = []func(step *setting.Node) string{
	(*setting.Node).Encode,
	func(step *setting.Node) string { return step.Omit("name", "uses").Encode() + getActionName(step) },
	func(step *setting.Node) string { return prefixActionName(step, step.Get("id").GetText()) },
	func(step *setting.Node) string { return prefixActionName(step, step.Get("name").GetText()) },
	func(step *setting.Node) string { return step.Get("run").GetText() },
	func(step *setting.Node) string { return prefixActionName(step, "in order") },
}

func getActionName(step *setting.Node) string {
	return strings.ToLower(parseUses(step.Get("uses")).Name)
}

func prefixActionName(step *setting.Node, key string) string {
	if key == "" {
		return ""
	}
	return getActionName(step) + " " + key
}

// matchSteps returns the index in before of each step in after, or -1 for a new step.
func matchSteps(before, after []*setting.Node) []int {
	oldIndexes := slices.Repeat([]int{-1}, len(after))
	isMatched := make([]bool, len(before))
	for _, getKey := range stepKeys {
		candidates := map[string][]int{}
		for i, step := range before {
			if key := getKey(step); key != "" && !isMatched[i] {
				candidates[key] = append(candidates[key], i)
			}
		}
		for i, step := range after {
			if key := getKey(step); oldIndexes[i] < 0 && len(candidates[key]) > 0 {
				oldIndexes[i] = candidates[key][0]
				isMatched[oldIndexes[i]] = true
				candidates[key] = candidates[key][1:]
			}
		}
	}
	return oldIndexes
}

func describeStep(j job, step *setting.Node) string {
	command, _, _ := strings.Cut(strings.TrimSpace(step.Get("run").GetText()), "\n")
	return "the step " + assessment.Quote(cmp.Or(step.Get("name").GetText(), parseUses(step.Get("uses")).Name, command)) + " of " + j.label
}

func (c *comparison) compareSteps(j job, before, after []*setting.Node) {
	oldIndexes := matchSteps(before, after)
	for i, step := range after {
		if oldIndexes[i] < 0 {
			c.assessNewStep(j, step)
		} else {
			c.compareStep(j, before[oldIndexes[i]], step)
		}
	}
	for i, step := range before {
		if !slices.Contains(oldIndexes, i) && !isCacheStep(step) {
			c.AddRisk(0, "removes %s", describeStep(j, step))
		}
	}
	keptIndexes := slices.DeleteFunc(oldIndexes, func(index int) bool { return index < 0 })
	if j.privilege != "" && !slices.IsSorted(keptIndexes) {
		c.AddRisk(j.GetLine(), "reorders the steps of %s", j.describePrivileged())
	}
}

func isCacheStep(step *setting.Node) bool {
	return parseUses(step.Get("uses")).Repository == "actions/cache"
}

func (c *comparison) assessNewStep(j job, step *setting.Node) {
	c.assessNewAction(step.Get("uses"))
	switch {
	case j.privilege != "" && !strings.HasPrefix(getActionName(step), "actions/setup-"):
		c.AddRisk(step.GetLine(), "adds %s, which %s", describeStep(j, step), j.privilege)
	case getActionName(step) == "actions/checkout" || j.privilege != "":
		c.compareInputs(j, step.Get("uses"), nil, step.Get("with"))
		c.compareEnvironment(j, nil, step.Get("env"))
	default:
		if command := findRiskyCommand(step.Get("run").GetText()); command != "" {
			c.AddRisk(step.GetLine(), "runs %s in %s", assessment.Quote(command), j.label)
		}
	}
}

func (c *comparison) compareStep(j job, before, after *setting.Node) {
	for _, key := range setting.ListKeys(before, after) {
		oldValue := before.Get(key)
		newValue := after.Get(key)
		if setting.IsEqual(oldValue, newValue) {
			continue
		}
		switch key {
		case "name", "timeout-minutes":
		case "uses":
			c.compareUses(j, oldValue, newValue)
		case "run":
			c.compareScript(j, oldValue.GetText(), newValue)
		case "with":
			c.compareInputs(j, after.Get("uses"), oldValue, newValue)
		case "env":
			c.compareEnvironment(j, oldValue, newValue)
		case "if", "continue-on-error":
			if !isCacheStep(after) {
				c.compareCondition(j, describeStep(j, after), key, oldValue, newValue)
			}
		default:
			// A new id is unused so far. Conditions may depend on an existing one.
			if key != "id" || oldValue != nil {
				c.AddRisk(cmp.Or(newValue, after).GetLine(), "changes %s of %s", assessment.Quote(key), describeStep(j, after))
			}
		}
	}
}
