package main

import (
	"github.com/spf13/cobra"

	"github.com/org/loopward/internal/app/install"
)

func newDoctorCommand() *cobra.Command {
	var d install.Doctor
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the policy, the workflows, the model, the token and branch protection",
		Long: `Check that this repository is really gated, and print the fix for each failure.
The model gets one small call. The token comes from GITHUB_TOKEN or GH_TOKEN.

Exit codes: 0 all in order, 1 a check failed, 2 bad usage, 4 a check could not be made.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := d.Models.Validate(); err != nil {
				return err
			}
			d.Out = cmd.OutOrStdout()
			outcome, err := d.Run(cmd.Context())
			if err != nil {
				return err
			}
			return exitCode(outcome.ExitCode())
		},
	}
	cmd.Flags().StringVar(&d.Repo, "repo", "", "the repository, as `OWNER/NAME` (default: the remote named origin)")
	cmd.Flags().Int64Var(&d.AppID, "app-id", 0, "`ID` of the GitHub App that publishes the status, if one does")
	addModelFlags(cmd, &d.Models)
	return cmd
}
