package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/org/loopward/internal/app/stats"
	"github.com/org/loopward/internal/console"
	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/github/remote"
)

type reportOptions struct {
	repo, app string
	last      int
}

func newReportCommand() *cobra.Command {
	o := reportOptions{}
	form := console.NewChoice("text", "json", "html")
	cmd := &cobra.Command{
		Use:   "report [RECORDS...]",
		Short: "Sum up outcomes, what is waiting, rules, cost and overrides",
		Long: `Sum up audit records: files, artifacts' zips, or folders of them. The default is this
repository's local reviews. With --repo, sum up the ledgers of its pull requests instead.`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if o.repo == "" && (cmd.Flags().Changed("last") || o.app != "") {
				return errors.New("--last and --app need --repo OWNER/NAME")
			}
			sum, err := o.readStats(cmd.Context(), paths)
			if err != nil {
				return err
			}
			if form.String() == "html" {
				return sum.WriteHTML(cmd.OutOrStdout())
			}
			return console.PrintSummary(sum, form)
		},
	}
	cmd.Flags().StringVar(&o.repo, "repo", "", "read the ledgers of `OWNER/NAME` on GitHub")
	cmd.Flags().StringVar(&o.app, "app", "", "`SLUG` of the GitHub App that publishes there (default: workflows do)")
	cmd.Flags().IntVarP(&o.last, "last", "n", 100, "read the `N` pull requests with the latest activity")
	cmd.Flags().Var(form, "format", "what to print")
	return cmd
}

func (o reportOptions) readStats(ctx context.Context, paths []string) (*stats.Summary, error) {
	if o.repo == "" {
		return stats.FromRecords(ctx, paths)
	}
	if len(paths) > 0 {
		return nil, errors.New("give either records or --repo, not both")
	}
	repo, err := github.ParseRepo(o.repo)
	if err != nil {
		return nil, err
	}
	client, err := remote.NewClient(o.app)
	if err != nil {
		return nil, err
	}
	return stats.FromLedgers(ctx, client, repo, o.last)
}
