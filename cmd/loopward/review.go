package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/change"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/app/review"
	"github.com/org/loopward/internal/console"
	"github.com/org/loopward/internal/github/remote"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge/reports"
	"github.com/org/loopward/pipeline"
	"github.com/org/loopward/policy"
)

// maxDescriptionBytes is four times what GitHub allows.
const maxDescriptionBytes = 1 << 20

type reviewOptions struct {
	review.Options
	reports     []string
	description string
	mode        string
	app         string
	noCI        bool
	format      console.Format
}

func newReviewCommand() *cobra.Command {
	o := reviewOptions{format: console.Text}
	cmd := &cobra.Command{
		Use:   "review [PATCH | - | PULL-REQUEST]",
		Short: "Review a branch, a patch or a pull request",
		Long: `Review a change. With no arguments, that is this branch and its uncommitted work
against the default branch. A pull request, named by URL or number, is only read.

Exit codes: 0 pass, 1 blocked, 2 bad usage, 3 needs a person, 4 incomplete.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), args) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Base, "base", "", "`REF` that the change will be merged into (default: the default branch)")
	flags.StringVar(&o.Head, "head", "", "`REF` to review (default: the working tree)")
	flags.BoolVar(&o.Staged, "staged", false, "review the staged files against HEAD, as a pre-commit hook does")
	flags.StringVar(&o.Config, "config", "", "policy `FILE` to use in place of the base branch's")
	flags.StringArrayVar(&o.reports, "report", nil, "lint, test or evidence report: a `FILE` or glob; may be repeated")
	flags.StringVar(&o.description, "description", "", "`FILE` with the change's description, whose claims are checked")
	flags.StringVar(&o.mode, "gate", string(gate.Interactive), "what a raised gate does: `interactive|auto|deny`")
	flags.BoolVar(&o.noCI, "no-ci", false, "do not expect the evidence and reports that the policy asks of CI")
	flags.Var(&o.format, "format", "what to print")
	flags.StringVar(&o.RunsDir, "runs-dir", "", "`DIR` for audit records (default: .git/loopward/runs)")
	flags.StringVar(&o.app, "app", "", "for a pull request: `SLUG` of the GitHub App that loopward runs as, if any")
	addModelFlags(cmd, &o.Models)
	return cmd
}

func (o *reviewOptions) run(ctx context.Context, args []string) error {
	mode := gate.Mode(strings.ToLower(o.mode))
	description, err := o.readDescription(ctx)
	if err := cmp.Or(mode.Validate(), o.Models.Validate(), err); err != nil {
		return err
	}
	o.Description = description
	o.Reports = reports.ReadFiles(o.reports)
	o.Mode = mode
	o.Progress = console.PrintProgress
	if o.noCI {
		o.ExpectedCI = pipeline.ExpectNoCI
	}
	review := o.reviewLocal
	if len(args) == 1 && remote.IsPullReference(args[0]) {
		review = o.reviewPull
	}
	record, directory, err := review(ctx, args)
	if record == nil {
		return err
	}
	if err := errors.Join(err, console.PrintRecord(record, o.format)); err != nil {
		return err
	}
	console.PrintStderr("Audit: " + directory)
	return exitCode(record.Outcome.ExitCode())
}

func (o *reviewOptions) reviewLocal(ctx context.Context, args []string) (_ *audit.Record, _ string, err error) {
	if len(args) == 1 {
		o.Patch, err = console.ReadInput(ctx, args[0], change.MaxBytes)
		if ctx.Err() != nil {
			o.Patch = []byte{} // the review records the interruption
		} else if err != nil {
			return nil, "", fmt.Errorf("cannot read the patch (%w); to review a branch, use --head", err)
		}
	}
	o.Ask = console.NewGatePrompt(ctx)
	o.CleanEndsStop = true
	return review.Review(ctx, o.Options)
}

func (o *reviewOptions) reviewPull(ctx context.Context, args []string) (*audit.Record, string, error) {
	if o.Base != "" || o.Head != "" || o.Staged {
		return nil, "", errors.New("a pull request has its own base and head; leave out --base, --head and --staged")
	}
	pull := remote.Pull{
		Name: args[0], App: o.app, RunsDir: o.RunsDir,
		Models: o.Models, Mode: o.Mode, Reports: o.Reports,
		Description: o.Description, ExpectedCI: o.ExpectedCI, Progress: o.Progress,
	}
	if o.Config != "" {
		other, err := policy.ReadFile(o.Config)
		if err != nil {
			return nil, "", err
		}
		pull.Policy = &other
	}
	return pull.Review(ctx)
}

func (o *reviewOptions) readDescription(ctx context.Context) (string, error) {
	if o.description == "" {
		return "", nil
	}
	data, err := console.ReadInput(ctx, o.description, maxDescriptionBytes)
	if err != nil {
		return "", fmt.Errorf("cannot read the description: %w", err)
	}
	if len(data) > maxDescriptionBytes {
		return "", fmt.Errorf("the description is over the limit of %d MiB", maxDescriptionBytes>>20)
	}
	return strings.ReplaceAll(string(text.Decode(data)), "\r\n", "\n"), nil
}

// addModelFlags gives every command that can call a model the same two flags.
func addModelFlags(cmd *cobra.Command, models *pipeline.Models) {
	cmd.Flags().StringVar(&models.Name, "model", "", "model that reviews, as `PROVIDER:NAME`, or none (default: the policy's)")
	cmd.Flags().StringVar(&models.Options.BaseURL, "base-url", "", "`URL` of the model's server, in place of the provider's")
}
