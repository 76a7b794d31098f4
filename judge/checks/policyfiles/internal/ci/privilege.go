package ci

import (
	"slices"
	"strings"

	"github.com/org/loopward/judge/checks/policyfiles/internal/assessment"
	"github.com/org/loopward/judge/checks/policyfiles/internal/lazyregexp"
	"github.com/org/loopward/judge/checks/policyfiles/internal/setting"
)

// privilegedEvents run the default branch's workflow, with its token and its
// cache, on input that anyone can supply.
var privilegedEvents = []string{"pull_request_target", "workflow_run", "issue_comment", "issues", "discussion", "discussion_comment"}

// findPrivilege returns what j can reach besides the code, or "".
func (j job) findPrivilege() string {
	permissions := j.getPermissions()
	events := listEvents(j.workflow.Get("on"))
	eventIndex := slices.IndexFunc(events, func(event string) bool { return slices.Contains(privilegedEvents, event) })
	switch {
	case len(j.listSecrets()) > 0:
		return "has secrets"
	case strings.Contains(permissions.String(), "write"):
		return "has write permission"
	case j.Get("environment") != nil:
		return "deploys to an environment"
	case eventIndex >= 0:
		return "runs on " + assessment.Quote(events[eventIndex])
	case permissions == nil && slices.Contains(events, "workflow_call"):
		return "runs with its caller's permissions"
	case strings.Contains(j.Get("runs-on").String()+j.Get("strategy").String(), "self-hosted"):
		return "runs on a self-hosted runner"
	}
	return ""
}

var (
	secretPattern     = lazyregexp.New(`(?i)(?:^|[^\w.'-])(?:secrets\b(?:\s*\.\s*([\w-]+)|\s*\[\s*'([\w-]+)'\s*\])?|(github\s*(?:\.\s*token\b|\[\s*'token')))`)
	expressionPattern = lazyregexp.New(`(?s)\$\{\{(?:'[^']*'|.)*?\}\}`)
	hostedPattern     = lazyregexp.New(`^(?i:ubuntu|windows|macos)-(?:latest|slim|\d[\d.]*)(?:-(?:arm|intel|large|xlarge))?$`)
	matrixKeyPattern  = lazyregexp.New(`^\$\{\{\s*matrix\.([\w-]+)\s*\}\}$`)
)

// canPublish reports whether j can release or deploy an artifact.
func (j job) canPublish() bool {
	canWrite := func(scope string) bool {
		return rankScope(j.getPermissions(), scope) > rankPermission("read")
	}
	return j.Get("environment") != nil || slices.ContainsFunc([]string{"contents", "packages", "pages", "id-token"}, canWrite)
}

// listSecrets describes each secret that j reads. The workflow's own token counts
// only if no permissions key limits it.
func (j job) listSecrets() []string {
	const allSecrets = "all secrets"
	var secrets []string
	if j.Get("secrets").GetText() == "inherit" {
		secrets = append(secrets, allSecrets)
	}
	for _, expression := range expressionPattern().FindAllString(j.String()+j.workflow.Get("env").String(), -1) {
		for _, match := range secretPattern().FindAllStringSubmatch(expression, -1) {
			switch name := strings.ToUpper(match[1] + match[2]); {
			case name == "GITHUB_TOKEN" || match[3] != "":
				if j.getPermissions() == nil {
					secrets = append(secrets, "the workflow's token, with its default permissions")
				}
			case name == "":
				secrets = append(secrets, allSecrets)
			default:
				secrets = append(secrets, "the secret "+assessment.Quote(name))
			}
		}
	}
	return secrets
}

func (c *comparison) compareSecrets(before, after job) {
	oldSecrets := before.listSecrets()
	for _, secret := range after.listSecrets() {
		if !slices.Contains(oldSecrets, secret) {
			c.AddRisk(after.GetLine(), "gives %s %s", after.label, secret)
		}
	}
}

// comparePermissions accepts fewer permissions, and a first declaration that only reads.
func (c *comparison) comparePermissions(before, after job) {
	oldPermissions := before.getPermissions()
	newPermissions := after.getPermissions()
	switch {
	case setting.IsEqual(oldPermissions, newPermissions):
	case newPermissions == nil:
		c.AddRisk(after.GetLine(), "gives %s the repository's default permissions", after.label)
	case !newPermissions.IsMapping():
		if newPermissions.GetText() != "read-all" || oldPermissions.IsMapping() {
			c.AddRisk(newPermissions.GetLine(), "grants %s to %s", assessment.Quote(newPermissions.String()), after.label)
		}
	default:
		for _, scope := range setting.ListKeys(newPermissions) {
			level := newPermissions.Get(scope)
			if rankPermission(level.GetText()) > rankScope(oldPermissions, scope) {
				c.AddRisk(level.GetLine(), "grants %s to %s", assessment.Quote(scope+": "+level.String()), after.label)
			}
		}
	}
}

func rankScope(permissions *setting.Node, scope string) int {
	switch {
	case permissions == nil:
		return rankPermission("read")
	case !permissions.IsMapping():
		return rankPermission(strings.TrimSuffix(permissions.GetText(), "-all"))
	case permissions.Get(scope) == nil:
		return rankPermission("none")
	}
	return rankPermission(permissions.Get(scope).GetText())
}

// rankPermission ranks an unknown level as write.
func rankPermission(level string) int {
	if rank := slices.Index([]string{"none", "read"}, level); rank >= 0 {
		return rank
	}
	return 2
}

// isGitHubHosted reports whether every runner of j has one of GitHub's standard labels.
func (j job) isGitHubHosted() bool {
	labels := j.Get("runs-on").ListItems()
	if match := matrixKeyPattern().FindStringSubmatch(j.Get("runs-on").GetText()); match != nil {
		matrix := j.Get("strategy", "matrix")
		labels = slices.Clone(matrix.Get(match[1]).ListItems())
		for _, combination := range matrix.Get("include").ListItems() {
			labels = append(labels, combination.Get(match[1]).ListItems()...)
		}
	}
	return len(labels) > 0 && !slices.ContainsFunc(labels, func(label *setting.Node) bool { return !hostedPattern().MatchString(label.GetText()) })
}
