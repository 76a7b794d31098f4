package ci

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/loopward/judge/checks/policyfiles/internal/assessment"
	"github.com/org/loopward/judge/checks/policyfiles/internal/lazyregexp"
	"github.com/org/loopward/judge/checks/policyfiles/internal/setting"
)

// job is one job of a workflow.
type job struct {
	*setting.Node
	workflow  *setting.Node
	id, label string
	// privilege says why the job's scripts need approval, and protection why any edit
	// to it does. Each is a predicate, such as "has secrets", or "".
	privilege, protection string
}

// getPermissions returns the job's permissions, or else the workflow's.
func (j job) getPermissions() *setting.Node {
	return cmp.Or(j.Get("permissions"), j.workflow.Get("permissions"))
}

func (j job) listNeeds() []string {
	var ids []string
	for _, id := range j.Get("needs").ListItems() {
		ids = append(ids, id.GetText())
	}
	return ids
}

func (j job) listArtifacts() []string {
	var names []string
	for _, step := range j.Get("steps").ListItems() {
		if strings.EqualFold(parseUses(step.Get("uses")).Name, "actions/upload-artifact") {
			names = append(names, cmp.Or(step.Get("with", "name").GetText(), "artifact"))
		}
	}
	return names
}

// describePrivileged returns the job's label with the reason for its privilege.
func (j job) describePrivileged() string {
	if j.privilege == "" {
		return j.label
	}
	return j.label + ", which " + j.privilege
}

func (c *comparison) assessNewJob(j job, oldJobs []job) {
	if j.protection != "" {
		c.AddRisk(j.GetLine(), "adds %s, which %s", j.label, j.protection)
	} else if j.privilege != "" {
		c.AddRisk(j.GetLine(), "adds %s", j.describePrivileged())
	}
	c.compareSecrets(job{}, j)
	c.assessNewAction(j.Get("uses"))
	isKnownRunner := func(other job) bool { return setting.IsEqual(other.Get("runs-on"), j.Get("runs-on")) }
	if j.Get("uses") == nil && !j.isGitHubHosted() && !slices.ContainsFunc(oldJobs, isKnownRunner) {
		c.AddRisk(j.Get("runs-on").GetLine(), "runs %s on the runner %s", j.label, assessment.Quote(j.Get("runs-on").String()))
	}
	if j.Get("container") != nil {
		c.AddRisk(j.Get("container").GetLine(), "runs %s in a new container", j.label)
	}
	for _, step := range j.Get("steps").ListItems() {
		c.assessNewAction(step.Get("uses"))
	}
}

func (c *comparison) compareJob(before, after job) {
	after.privilege = cmp.Or(after.privilege, before.privilege)
	riskCount := len(c.Risks)
	c.comparePermissions(before, after)
	c.compareSecrets(before, after)
	c.compareEnvironment(after, before.workflow.Get("env"), after.workflow.Get("env"))
	if !setting.IsEqual(before.workflow.Get("defaults"), after.workflow.Get("defaults")) {
		c.AddRisk(after.workflow.Get("defaults").GetLine(), "changes the default shell or directory of all steps")
	}
	for _, key := range setting.ListKeys(before.Node, after.Node) {
		if !setting.IsEqual(before.Get(key), after.Get(key)) {
			c.compareJobKey(key, before, after)
		}
	}
	protection := cmp.Or(before.protection, after.protection)
	if protection != "" && len(c.Risks) == riskCount && encodeWithoutVersions(before) != encodeWithoutVersions(after) {
		c.AddRisk(after.GetLine(), "changes %s, which %s", after.label, protection)
	}
}

// encodeWithoutVersions covers the job and all that it inherits, except the versions of actions.
func encodeWithoutVersions(j job) string {
	parts := []string{j.id, j.workflow.Omit("jobs").Encode(), j.Omit("steps").Encode()}
	for _, step := range j.Get("steps").ListItems() {
		action := parseUses(step.Get("uses"))
		parts = append(parts, step.Omit("uses").Encode(), action.Name)
	}
	return strings.Join(parts, "\n")
}

func (c *comparison) compareJobKey(key string, before, after job) {
	oldValue := before.Get(key)
	newValue := after.Get(key)
	switch key {
	case "name", "timeout-minutes", "concurrency", "permissions":
	case "steps":
		c.compareSteps(after, oldValue.ListItems(), newValue.ListItems())
	case "uses":
		c.compareUses(after, oldValue, newValue)
	case "with":
		c.compareInputs(after, after.Get("uses"), oldValue, newValue)
	case "env":
		c.compareEnvironment(after, oldValue, newValue)
	case "if", "continue-on-error":
		c.compareCondition(after, after.label, key, oldValue, newValue)
	case "needs":
		c.compareNeeds(before, after)
	case "strategy":
		c.compareMatrix(after, oldValue.Get("matrix"), newValue.Get("matrix"))
	case "runs-on":
		if !after.isGitHubHosted() {
			c.AddRisk(newValue.GetLine(), "moves %s to the runner %s", after.label, assessment.Quote(newValue.String()))
		}
	default:
		for _, d := range setting.Compare(oldValue, newValue) {
			isNewOutput := key == "outputs" && d.Before == nil
			isService := key == "services" && after.privilege == ""
			if !isNewOutput && !isService && !isImageBump(d.Before, d.After) {
				c.AddRisk(newValue.GetLine(), "changes %s of %s", assessment.Quote(key), after.label)
			}
		}
	}
}

// compareCondition covers "if" and "continue-on-error" of subject, which is j or one of its steps.
func (c *comparison) compareCondition(j job, subject, key string, before, after *setting.Node) {
	oldExpression := normalizeExpression(before)
	newExpression := normalizeExpression(after)
	switch {
	case oldExpression == newExpression:
	case isMatrixVersionChange(j, oldExpression, newExpression):
	case key != "if":
		if after != nil && newExpression != "false" {
			c.AddRisk(after.GetLine(), "ignores a failure of %s", subject)
		}
	case after == nil:
		if j.privilege != "" || strings.Contains(oldExpression, "always()") || strings.Contains(oldExpression, "cancelled()") {
			c.AddRisk(j.GetLine(), "removes the condition of %s", subject)
		}
	case before == nil && j.privilege == "" && (newExpression == "always()" || newExpression == "!cancelled()"):
	default:
		c.AddRisk(after.GetLine(), "runs %s only if %s", subject, assessment.Quote(after.String()))
	}
}

var matrixComparisonPattern = lazyregexp.New(`matrix\.([\w-]+) == '([\d.x]+)'`)

// isMatrixVersionChange reports whether a condition only selects another version of j's matrix.
func isMatrixVersionChange(j job, before, after string) bool {
	for _, match := range matrixComparisonPattern().FindAllStringSubmatch(after, -1) {
		if !slices.ContainsFunc(j.Get("strategy", "matrix", match[1]).ListItems(), func(item *setting.Node) bool { return item.GetText() == match[2] }) {
			return false
		}
	}
	return matrixComparisonPattern().ReplaceAllString(before, "$1==") == matrixComparisonPattern().ReplaceAllString(after, "$1==")
}

func normalizeExpression(n *setting.Node) string {
	expression := strings.Join(strings.Fields(n.String()), " ")
	if inner, isWrapped := strings.CutPrefix(expression, "${{"); isWrapped && strings.Index(inner, "}}") == len(inner)-2 {
		return strings.TrimSpace(strings.TrimSuffix(inner, "}}"))
	}
	return expression
}

func (c *comparison) compareNeeds(before, after job) {
	line := after.Get("needs").GetLine()
	for _, id := range before.listNeeds() {
		// CompareWorkflows reports a job that no longer exists.
		if !slices.Contains(after.listNeeds(), id) && after.workflow.Get("jobs", id) != nil {
			c.AddRisk(line, "lets %s run without job %s", after.label, assessment.Quote(id))
		}
	}
	for _, id := range after.listNeeds() {
		// GitHub skips a job whose dependency is skipped, and counts that as a success.
		if !slices.Contains(before.listNeeds(), id) && after.workflow.Get("jobs", id, "if") != nil && after.Get("if") == nil {
			c.AddRisk(line, "makes %s depend on the conditional job %s", after.label, assessment.Quote(id))
		}
	}
}

// compareMatrix accepts new combinations and new versions.
func (c *comparison) compareMatrix(j job, before, after *setting.Node) {
	for _, d := range setting.Compare(before, after) {
		var dimension string
		if len(d.Path) > 0 {
			dimension = d.Path[0]
		}
		oldValues := before.Get(dimension).ListItems()
		newValues := after.Get(dimension).ListItems()
		isVersion := isVersionValue(cmp.Or(d.After, d.Before))
		switch {
		case dimension == "exclude":
			if len(newValues) > len(oldValues) || (d.After != nil && !containsExceptDigits(oldValues, d.After)) {
				c.AddRisk(d.After.GetLine(), "excludes combinations from the matrix of %s", j.label)
			}
		case d.After == nil && d.IsItem:
			isReplaced := len(newValues) >= len(oldValues) && (isVersion || containsExceptDigits(newValues, d.Before))
			if !isReplaced {
				c.AddRisk(after.GetLine(), "removes %s from the matrix of %s", assessment.Quote(d.Before.String()), j.label)
			}
		case d.IsItem && (j.privilege == "" || isVersion || containsExceptDigits(oldValues, d.After)):
		case d.Before.IsSequence() && d.After.IsSequence(): // only the order differs
		default:
			c.AddRisk(d.After.GetLine(), "changes the matrix of %s", j.describePrivileged())
		}
	}
}

// containsExceptDigits reports whether one of items differs from item only in its numbers.
func containsExceptDigits(items []*setting.Node, item *setting.Node) bool {
	erased := eraseDigits(item.Encode())
	return slices.ContainsFunc(items, func(other *setting.Node) bool { return eraseDigits(other.Encode()) == erased })
}
