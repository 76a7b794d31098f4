package install

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/judge/reports"
	"github.com/org/loopward/reviewer/provider"
)

// requiredPermissions lists the token permissions of a job that runs the Action.
var requiredPermissions = []string{"contents: read", "statuses: write", "checks: write", "pull-requests: write"}

func (d *Doctor) checkWorkflows() {
	if len(d.gateJobs) == 0 {
		if d.AppID == 0 {
			d.reportFailure("workflows", "No workflow runs loopward.", `run "loopward init", or pass --app-id if the App server gates this repository.`)
		}
		return
	}
	previousFailureCount := d.failureCount
	for _, g := range d.gateJobs {
		d.checkPermissions(g)
		d.checkAPIKey(g)
		if strings.EqualFold(getCheckName(g.job), github.StatusContext) {
			d.reportFailure("workflows", fmt.Sprintf("A job in %s has the status's name, so its success, or its being skipped, could stand in for a pass.", g.getPath()),
				`rename the job, such as to "Publish the verdict".`)
		}
	}
	if !d.isTriggeredBy("pull_request") && !d.isTriggeredBy("pull_request_target") {
		d.reportFailure("workflows", "No pull request starts "+d.gateJobs[0].getPath()+".", `list "loopward relay" under its workflow_run trigger; "loopward init" writes that workflow.`)
	}
	if !d.isTriggeredBy("issue_comment") {
		d.reportFailure("workflows", "No comment starts "+d.gateJobs[0].getPath()+", so commands go unanswered.", "add the issue_comment trigger.")
	}
	for _, expected := range d.policy.Evidence.Reports {
		d.checkReportWorkflow(expected)
	}
	if d.failureCount == previousFailureCount {
		d.reportSuccess("workflows", d.gateJobs[0].getPath()+" has the triggers and permissions that it needs.")
	}
}

func (d *Doctor) checkPermissions(g gateJob) {
	if g.getInput("app-id") != "" || (g.getInput("github-token") != "" && !isWorkflowToken(g.getInput("github-token"))) {
		return // the Action does not use the workflow token
	}
	required := slices.Clone(requiredPermissions)
	if len(d.policy.Evidence.Reports) > 0 {
		required = append(required, "actions: read")
	}
	if missing := slices.DeleteFunc(required, g.hasPermission); len(missing) > 0 {
		d.reportFailure("workflows", fmt.Sprintf("The job %q in %s lacks permissions.", getCheckName(g.job), g.getPath()),
			fmt.Sprintf(`add "%s" to the job's permissions.`, strings.Join(missing, `", "`)))
	}
}

func (d *Doctor) checkAPIKey(g gateJob) {
	spec := cmp.Or(g.getInput("model"), d.policy.Model)
	keyVariable := provider.KeyVariable(spec)
	if variable := provider.FederationVariable(spec); variable != "" && strings.Contains(g.source, variable) {
		return
	}
	if keyVariable != "" && g.getInput("api-key") == "" && g.getInput("base-url") == "" && !strings.Contains(g.source, keyVariable) {
		d.reportFailure("workflows", fmt.Sprintf("%s gives %s no key, so every review would be incomplete.", g.getPath(), spec),
			"give the Action the input api-key, from a secret.")
	}
}

func isWorkflowToken(expression string) bool {
	expression = strings.ToLower(expression)
	return strings.Contains(expression, "github.token") || strings.Contains(expression, "secrets.github_token")
}

// isTriggeredBy reports whether event starts the Action, directly or through a relay
// workflow.
func (d *Doctor) isTriggeredBy(event string) bool {
	return slices.ContainsFunc(d.workflows, func(w workflow) bool { return w.hasTrigger(event) && d.triggersGate(w) })
}

func (d *Doctor) triggersGate(w workflow) bool {
	return slices.ContainsFunc(d.gateJobs, func(g gateJob) bool { return g.File == w.File || g.runsAfter(w) })
}

func (d *Doctor) checkReportWorkflow(expected reports.ExpectedReport) {
	artifact := expected.Artifact
	file := expected.Workflow
	switch index := slices.IndexFunc(d.workflows, func(w workflow) bool { return expected.MatchesWorkflow(w.File) }); {
	case index < 0:
		d.reportFailure("workflows", fmt.Sprintf("The policy expects %q from %s, which does not exist, so every pull request would wait.", artifact, file),
			"correct the file's name under evidence.reports in "+d.policy.Source+".")
	case !d.triggersGate(d.workflows[index]):
		d.reportFailure("workflows", fmt.Sprintf("The end of %s does not start loopward, so pull requests wait for %q until the next sweep.", file, artifact),
			fmt.Sprintf("add %q to workflow_run's workflows in %s.", d.workflows[index].Name, d.gateJobs[0].getPath()))
	}
}
