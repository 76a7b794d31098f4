package install

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/github/remote"
)

// actionsAppID is the id of the GitHub Actions App on github.com, which issues
// workflow tokens.
const actionsAppID = 15368

const rulesSettingsPath = "Settings > Rules > Rulesets, or Settings > Branches"

func (d *Doctor) checkGitHub(ctx context.Context) {
	repo, err := remote.ResolveRepository(ctx, d.repo, d.Repo)
	client, clientErr := remote.NewClient("")
	if err := cmp.Or(err, clientErr); err != nil {
		d.reportSkipped("token", err.Error()+".")
		d.reportSkipped("protection", "that takes GitHub too. Without the required status, nothing is gated.")
		return
	}
	branch, err := client.GetDefaultBranch(ctx, repo)
	if err != nil {
		d.reportFailure("token", err.Error(), "use a token that can read the repository, or name the right one with --repo.")
		d.reportSkipped("protection", "the repository cannot be read.")
		return
	}
	d.checkToken(ctx, client, repo, branch)
	d.checkWorkflowMerged(ctx, client, repo, branch)
	d.checkProtection(ctx, client, repo, branch)
	d.checkCopilot(ctx, client, repo)
}

// checkWorkflowMerged checks that the gate workflow exists on the default branch,
// because the other checks read only the working tree.
func (d *Doctor) checkWorkflowMerged(ctx context.Context, client *github.Client, repo github.Repo, branch string) {
	if len(d.gateJobs) == 0 {
		return
	}
	path := d.gateJobs[0].getPath()
	if isMerged, err := client.HasFile(ctx, repo, path); err != nil {
		d.reportSkipped("workflows", err.Error())
	} else if !isMerged {
		d.reportFailure("workflows", fmt.Sprintf("%s is not on %s yet, so GitHub does not run it.", path, branch), "merge it, and only then require the status.")
	}
}

// checkToken probes the write permissions of a workflow or App token.
func (d *Doctor) checkToken(ctx context.Context, client *github.Client, repo github.Repo, branch string) {
	login, err := client.GetUserLogin(ctx)
	if login != "" {
		d.reportSuccess("token", fmt.Sprintf("It is %s's, and reads %s. The gate has a token of its own.", login, repo))
		return
	}
	var missing []string
	if err == nil {
		missing, err = client.ListMissingPermissions(ctx, repo, branch)
	}
	if err != nil {
		d.reportSkipped("token", err.Error())
		return
	}
	if len(missing) > 0 {
		d.reportFailure("token", `It lacks "`+strings.Join(missing, `", "`)+`".`, "grant that in the job's permissions, or in the App's settings.")
		return
	}
	d.reportSuccess("token", "It may read "+repo.String()+" and publish there.")
}

func (d *Doctor) checkProtection(ctx context.Context, client *github.Client, repo github.Repo, branch string) {
	rules, err := client.GetBranchRules(ctx, repo, branch)
	if err != nil {
		d.reportSkipped("protection", err.Error())
		return
	}
	previousFailureCount := d.failureCount
	for _, required := range rules.Checks {
		if d.isMistakenForGate(required.Context) {
			d.reportFailure("protection", fmt.Sprintf("%s requires %q, which is not the gate.", branch, required.Context),
				fmt.Sprintf("in %s, require %q in its place.", rulesSettingsPath, github.StatusContext))
		}
	}
	if rules.HasMergeQueue && len(d.gateJobs) > 0 && !d.isTriggeredBy("merge_group") {
		d.reportFailure("protection", branch+" has a merge queue, and no merge_group event reaches loopward.", "add the merge_group trigger to the relay workflow.")
	}
	appIDs := rules.GetRequiredAppIDs(github.StatusContext)
	shadow := strings.EqualFold(d.getLiteralInput("shadow"), "true")
	switch usesApp := d.AppID != 0 || d.usesInput("app-id"); {
	case shadow:
		d.reportFailure("protection", fmt.Sprintf("The workflow is in shadow mode, so %q is never published.", github.StatusContext),
			"when the trial is over, remove the input shadow, and only then require the status.")
	case len(appIDs) == 0:
		d.reportFailure("protection", fmt.Sprintf("%s does not require the status %q, so nothing is gated.", branch, github.StatusContext),
			fmt.Sprintf("in %s, require the status check %q.", rulesSettingsPath, github.StatusContext))
	case usesApp && !slices.ContainsFunc(appIDs, d.isGateApp):
		d.reportFailure("protection", fmt.Sprintf("%s does not require %q to come from the App, so a workflow could forge it.", branch, github.StatusContext),
			fmt.Sprintf("in %s, choose the App as the status check's source.", rulesSettingsPath))
	case !usesApp && len(d.gateJobs) > 0 && slices.ContainsFunc(appIDs, d.isGateApp):
		d.reportFailure("protection", fmt.Sprintf("%s takes %q only from an App, and the workflow does not act as one.", branch, github.StatusContext),
			"give the Action app-id and private-key, or choose GitHub Actions as the status check's source.")
	case d.failureCount == previousFailureCount:
		d.reportSuccess("protection", fmt.Sprintf("%s requires the status %q.", branch, github.StatusContext))
	}
}

// isGateApp reports whether id is d.AppID or, if d.AppID is 0, any App other than
// GitHub Actions.
func (d *Doctor) isGateApp(id int64) bool {
	if d.AppID != 0 {
		return id == d.AppID
	}
	return id > 0 && id != actionsAppID
}

// isMistakenForGate reports whether name is a loopward job or check run rather than
// the gating status. Such a required check passes regardless of the verdict, or never
// reports.
func (d *Doctor) isMistakenForGate(name string) bool {
	if strings.EqualFold(name, github.CheckName) || strings.HasPrefix(strings.ToLower(name), github.StatusContext+" (") {
		return true
	}
	for _, w := range d.workflows {
		for _, job := range w.tree.Jobs {
			isLoopwardJob := w.Name == relayName || slices.ContainsFunc(d.gateJobs, func(g gateJob) bool { return g.job == job && g.getInput("reports") == "" })
			if isLoopwardJob && !strings.EqualFold(name, github.StatusContext) && (name == getCheckName(job) || name == w.Name+" / "+getCheckName(job)) {
				return true
			}
		}
	}
	return false
}
