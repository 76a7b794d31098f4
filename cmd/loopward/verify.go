package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/org/loopward/internal/app/verify"
	"github.com/org/loopward/internal/console"
	"github.com/org/loopward/judge"
)

func newVerifyCommand() *cobra.Command {
	o := verify.Options{LogProgress: console.PrintStderr}
	form := console.NewChoice("text", "json")
	cmd := &cobra.Command{
		Use:   "verify --since REF",
		Short: "Fail unless each change merged since REF had a pass from loopward",
		Long: `Check that each commit that reached the default branch after REF came by a pull request
with a pass that loopward published, and is what merging that pull request gives.

Exit codes: 0 verified, 1 not verified, 2 the range or GitHub could not be read.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.Since == "" {
				return errors.New("name the last commit that needs no check with --since REF, such as a release's tag")
			}
			result, err := verify.Run(cmd.Context(), o)
			if err == nil {
				err = console.PrintSummary(result, form)
			}
			if err == nil && !result.Verified {
				err = exitCode(judge.Blocked.ExitCode())
			}
			return err
		},
	}
	cmd.Flags().StringVar(&o.Since, "since", "", "`REF` after which to check")
	cmd.Flags().StringVar(&o.Head, "head", "", "`REF` up to which to check (default: the default branch on GitHub)")
	cmd.Flags().StringVar(&o.Repo, "repo", "", "`OWNER/NAME` on GitHub (default: origin's)")
	cmd.Flags().StringVar(&o.App, "app", "", "`SLUG` of the GitHub App that publishes there (default: workflows do)")
	cmd.Flags().StringArrayVar(&o.RecordPaths, "audit", nil, "saved audit records for expired statuses: a `PATH` to a file, zip or folder; may be repeated")
	cmd.Flags().Var(form, "format", "what to print")
	return cmd
}
