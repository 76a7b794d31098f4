package install

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/pipeline"
	"github.com/org/loopward/policy"
	"github.com/org/loopward/reviewer/provider"
)

const modelProbeTimeout = time.Minute

// Doctor checks the installation in the repository that contains the current
// directory.
type Doctor struct {
	// Repo is "owner/name". The default is the repository of the origin remote.
	Repo string
	// AppID is the id of the GitHub App that publishes the status, or 0 if there is none.
	AppID  int64
	Models pipeline.Models
	Out    io.Writer

	*project
	policy                  policy.Policy
	gateJobs                []gateJob
	failureCount, skipCount int
}

// Run prints the result of each check and a fix for each failure. The outcome is
// Blocked if a check failed, and Incomplete if one was skipped.
func (d *Doctor) Run(ctx context.Context) (_ judge.Outcome, err error) {
	if _, err := github.ParseRepo(d.Repo); d.Repo != "" && err != nil {
		return "", err
	}
	d.project, err = openProject(ctx)
	if err != nil {
		return "", err
	}
	defer d.close()
	d.gateJobs = findGateJobs(d.workflows)

	d.checkPolicy()
	d.checkWorkflows()
	d.checkModel(ctx)
	d.checkGitHub(ctx)

	switch {
	case d.failureCount > 0:
		fmt.Fprintf(d.Out, "\n%s to fix.\n", text.FormatCount(d.failureCount, "problem"))
		return judge.Blocked, nil
	case d.skipCount > 0:
		fmt.Fprintf(d.Out, "\nNo problem found, with %s not made.\n", text.FormatCount(d.skipCount, "check"))
		return judge.Incomplete, nil
	}
	fmt.Fprintln(d.Out, "\nAll is in order.")
	return judge.Pass, nil
}

func (d *Doctor) printLine(status, topic, line string) {
	fmt.Fprintf(d.Out, "%-5s %-11s %s\n", status, topic, text.SanitizeLine(strings.Join(strings.Fields(line), " ")))
}

func (d *Doctor) reportSuccess(topic, message string) { d.printLine("ok", topic, message) }

func (d *Doctor) reportFailure(topic, message, fix string) {
	d.failureCount++
	d.printLine("FAIL", topic, message)
	d.printLine("", "", "Fix: "+fix)
}

func (d *Doctor) reportSkipped(topic, reason string) {
	d.skipCount++
	d.printLine("?", topic, "Not checked: "+reason)
}

func (d *Doctor) checkPolicy() {
	var err error
	d.policy, err = policy.Load(d.project)
	switch {
	case err != nil:
		d.reportFailure("policy", err.Error(), "correct the file. Once merged, it would keep every pull request from passing.")
	case d.policy.Source == "":
		d.reportSuccess("policy", "There is no "+policy.Path+", so the defaults hold.")
	default:
		d.reportSuccess("policy", d.policy.Source+" is valid.")
	}
}

// getLiteralInput returns the first value of the Action input called name that is not
// an expression, or "".
func (d *Doctor) getLiteralInput(name string) string {
	for _, g := range d.gateJobs {
		if value := g.getInput(name); value != "" && !strings.Contains(value, "${{") {
			return value
		}
	}
	return ""
}

func (d *Doctor) checkModel(ctx context.Context) {
	d.Models.Name = cmp.Or(d.Models.Name, d.getLiteralInput("model"))
	spec := d.Models.Settings(d.policy).Model
	if spec == "" {
		d.reportSuccess("model", "None is named, so the checks run alone.")
		return
	}
	model, err := provider.Open(spec, d.Models.Options)
	keyVariable := provider.KeyVariable(spec)
	switch {
	case err != nil:
		d.reportFailure("model", err.Error(), "correct the model's name.")
		return
	case d.Models.Options.BaseURL != "":
	case d.usesInput("base-url"):
		// Never send the API key to a URL taken from a repository file.
		d.reportSkipped("model", "the workflow sets base-url; pass the same address as --base-url.")
		return
	case keyVariable != "" && os.Getenv(keyVariable) == "":
		d.reportSkipped("model", fmt.Sprintf("set %s to the key that the gate uses, to try %s with one small call.", keyVariable, spec))
		return
	}
	ctx, cancel := context.WithTimeout(ctx, modelProbeTimeout)
	defer cancel()
	if err := provider.Probe(ctx, model); err != nil {
		d.reportFailure("model", fmt.Sprintf("%s did not answer: %v", spec, err), "check the model's name, its address and "+cmp.Or(keyVariable, "its server")+".")
		return
	}
	d.reportSuccess("model", spec+" answers.")
}

func (d *Doctor) usesInput(name string) bool {
	for _, g := range d.gateJobs {
		if g.getInput(name) != "" {
			return true
		}
	}
	return false
}
