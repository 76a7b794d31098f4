package main

import (
	"github.com/spf13/cobra"

	"github.com/org/loopward/internal/app/install"
)

// repository is the repository of the Action that matches this binary. A release's build
// sets it, so that a fork's binary installs the fork's Action.
var repository = install.UpstreamRepository

func newInitCommand() *cobra.Command {
	var agent string
	options := install.InitOptions{Repository: repository}
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write the workflows and a policy for this repository",
		Long: `Write the two workflows and a commented policy under .github/, and say what is left
to do. This asks nothing and overwrites no file. Only --pin without a value needs the network.

With --agent, register the MCP server and its rules for that coding agent instead.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if agent != "" {
				return install.RegisterAgent(cmd.Context(), agent, cmd.OutOrStdout())
			}
			return install.Init(cmd.Context(), options, cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVar(&agent, "agent", "", "coding agent to set up: `claude|cursor|vscode`")
	cmd.Flags().StringVar(&options.Pin, "pin", "", "reference the Action by commit: the newest release's, or the given `SHA`")
	cmd.Flags().Lookup("pin").NoOptDefVal = install.PinLatest
	cmd.MarkFlagsMutuallyExclusive("agent", "pin")
	return cmd
}
