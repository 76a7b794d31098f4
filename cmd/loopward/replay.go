package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/org/loopward/internal/console"
	"github.com/org/loopward/internal/recordstore"
	"github.com/org/loopward/pipeline"
	"github.com/org/loopward/policy"
)

func newReplayCommand() *cobra.Command {
	var config string
	format := console.Text
	cmd := &cobra.Command{
		Use:   "replay AUDIT",
		Short: "Recompute a verdict offline from its audit record",
		Long: `Recompute and print the verdict in audit.json, a run's folder or an artifact's zip.

Exit codes: 0 the record agrees, 1 it does not, 2 bad usage.`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return replayRecord(args[0], config, format) },
	}
	cmd.Flags().StringVar(&config, "config", "", "show what the policy in `FILE` would have said")
	cmd.Flags().Var(&format, "format", "what to print")
	return cmd
}

func replayRecord(path, config string, format console.Format) error {
	stored, err := recordstore.Load(path)
	if err != nil {
		return err
	}
	shown, differences := stored.Replay()
	if config != "" {
		other, err := policy.ReadFile(config)
		if err != nil {
			return err
		}
		shown = pipeline.Rejudge(stored, other)
	}
	if err := console.PrintRecord(shown, format); err != nil {
		return err
	}
	for _, difference := range differences {
		console.PrintStderr("The record disagrees on " + difference)
	}
	if len(differences) > 0 {
		return exitCode(1)
	}
	console.PrintStderr(fmt.Sprintf("The record agrees with its own facts: its outcome is %s.", stored.Outcome))
	return nil
}
