package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/org/loopward/internal/app/evidence"
	"github.com/org/loopward/internal/console"
	"github.com/org/loopward/internal/text"
)

func newEvidenceCommand() *cobra.Command {
	o := evidence.Options{Log: console.PrintStderr}
	cmd := &cobra.Command{
		Use:   "evidence [COMMAND...]",
		Short: "Run the commands that the base branch's policy names, and write a report",
		Long: `Run the commands under evidence.commands in the base branch's policy, or the named
ones, check their assertions, and write a report for the review to read.

This executes the change's code. In CI, run it only in a pull_request job.

Exit codes: 0 all held, 1 a command failed, 2 bad usage, 4 a required result is missing.`,
		RunE: func(cmd *cobra.Command, names []string) error {
			o.CommandNames = names
			o.InCIJob = os.Getenv("GITHUB_ACTIONS") == "true"
			result, err := evidence.Run(cmd.Context(), o)
			if errors.Is(err, evidence.ErrNoCommands) && o.InCIJob {
				// The pull request that adds the commands must be able to merge.
				console.PrintStderr("Nothing was run, and no report written: " + err.Error())
				return nil
			}
			if err != nil {
				return err
			}
			for _, f := range result.Findings {
				fmt.Println(text.SanitizeLine(strings.TrimSpace(f.Place() + " " + f.Rule + ": " + f.Message)))
				for line := range strings.Lines(f.Diff) {
					fmt.Println(text.SanitizeLine("  " + strings.TrimSuffix(line, "\n")))
				}
			}
			for _, summary := range result.Summaries {
				fmt.Println(text.SanitizeLine(string(summary.Topic) + ": " + summary.Text))
			}
			for _, note := range result.Notes {
				fmt.Println(text.SanitizeLine(note))
			}
			for _, gap := range result.Gaps {
				fmt.Println(text.SanitizeLine(gap.Subject + ": " + gap.Reason))
			}
			console.PrintStderr("Report: " + result.ReportPath)
			return exitCode(result.GetOutcome().ExitCode())
		},
	}
	cmd.Flags().StringVar(&o.Base, "base", "", "`REF` whose policy names the commands (default: the pull request's base, or the default branch)")
	cmd.Flags().StringVar(&o.PolicyPath, "config", "", "policy `FILE` to use in place of the base branch's")
	cmd.Flags().StringVar(&o.OutputPath, "out", "", "`FILE` for the report (default: in .git/loopward, where a local review finds it)")
	return cmd
}
