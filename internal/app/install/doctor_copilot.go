package install

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/internal/github"
)

// copilotSetupWorkflow configures the environment of Copilot's coding agent.
const copilotSetupWorkflow = workflowDir + "/copilot-setup-steps.yml"

// checkCopilot explains how Copilot's pull requests get a verdict, if the repository has any.
// The App server needs no explanation, because GitHub holds no webhook.
func (d *Doctor) checkCopilot(ctx context.Context, client *github.Client, repo github.Repo) {
	if len(d.gateJobs) == 0 {
		return
	}
	pulls, err := client.ListPulls(ctx, repo, github.ListOptions{Limit: 100})
	if err != nil {
		d.reportSkipped("copilot", err.Error())
		return
	}
	pulls = slices.DeleteFunc(pulls, func(pull github.PullSummary) bool { return !pull.Author.IsCopilot() })
	if len(pulls) == 0 && !d.hasFile(copilotSetupWorkflow) {
		return
	}
	const cause = "GitHub holds the workflows of Copilot's pull requests until a writer approves them, unless the repository's Copilot settings waive that."
	if !d.isTriggeredBy("schedule") {
		d.reportFailure("copilot", cause+" Without a sweep, they get no verdict until then.", "add a schedule trigger to "+d.gateJobs[0].getPath()+".")
		return
	}
	d.printLine("note", "copilot", cause)
	d.printLine("", "", `For a verdict at once, comment "/loopward review". Otherwise the next sweep gives it: shorten its cron for a shorter wait. The App server needs neither.`)
	var waiting []string
	for _, pull := range pulls {
		if pull.State == "OPEN" && len(pull.Statuses) == 0 {
			waiting = append(waiting, fmt.Sprint("#", pull.Number))
		}
	}
	if len(waiting) > 0 {
		d.printLine("", "", "Waiting now: "+strings.Join(waiting, ", ")+".")
	}
}
