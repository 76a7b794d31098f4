package main

import (
	"github.com/spf13/cobra"

	"github.com/org/loopward/internal/app/mcp"
	"github.com/org/loopward/internal/app/review"
)

func newMCPCommand() *cobra.Command {
	var o review.Options
	cmd := &cobra.Command{
		Use:   "mcp [DIR]",
		Short: "Serve the review to a coding agent, over MCP on standard input and output",
		Long: `Serve three tools to a coding agent: review, run_evidence and should_continue.
DIR is a folder in the repository, and defaults to the current one.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				o.Dir = args[0]
			}
			if err := o.Models.Validate(); err != nil {
				return err
			}
			return mcp.Serve(cmd.Context(), o)
		},
	}
	cmd.Flags().StringVar(&o.Base, "base", "", "`REF` that the work will be merged into (default: the default branch)")
	cmd.Flags().StringVar(&o.Config, "config", "", "policy `FILE` to use in place of the base branch's")
	cmd.Flags().StringVar(&o.RunsDir, "runs-dir", "", "`DIR` for audit records (default: .git/loopward/runs)")
	addModelFlags(cmd, &o.Models)
	return cmd
}
