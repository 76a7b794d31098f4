package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/org/loopward/internal/app/backtest"
	"github.com/org/loopward/internal/console"
)

func newBacktestCommand() *cobra.Command {
	o := backtest.Options{LogProgress: console.PrintStderr}
	form := console.NewChoice("text", "json")
	cmd := &cobra.Command{
		Use:   "backtest [REF]",
		Short: "Show what loopward would have said about the last merged changes",
		Long: `Review the last changes merged into REF, by default the default branch, with the
working tree's policy. The model's cost is estimated, and nothing is spent without --spend.

It ends with the policy lines that would remove the most stops. It exits 0 whatever
the verdicts are. If it is interrupted, it prints what it has and exits 2.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				o.Ref = args[0]
			}
			if err := o.Models.Validate(); err != nil {
				return err
			}
			result, err := backtest.Run(cmd.Context(), o)
			if result == nil {
				return err
			}
			return errors.Join(console.PrintSummary(result, form), err)
		},
	}
	cmd.Flags().IntVarP(&o.ChangeCount, "last", "n", 100, "try the last `N` changes")
	cmd.Flags().StringVar(&o.PolicyPath, "config", "", "policy `FILE` to try (default: the working tree's)")
	cmd.Flags().BoolVar(&o.CallModel, "spend", false, "let the model review each change, and pay for it")
	cmd.Flags().StringVar(&o.RunsDir, "runs-dir", "", "`DIR` in which to keep an audit record of each change (default: keep none)")
	cmd.Flags().Var(form, "format", "what to print")
	addModelFlags(cmd, &o.Models)
	return cmd
}
