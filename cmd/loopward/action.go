package main

import (
	"github.com/spf13/cobra"

	"github.com/org/loopward/internal/app/action"
)

func newActionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "action",
		Short: "Run as a GitHub Action",
		Long: `Judge the pull request that the workflow's event names, and publish the verdict.
Inputs come from the environment, as the runner sets it; action.yml lists them.

Exits 0 once the commit status is published. Where it cannot be, the exit code is
the verdict: 0 pass, 1 blocked, 3 needs a person, 4 incomplete. Bad usage is 2.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return exitCode(action.Run(cmd.Context())) },
	}
}
