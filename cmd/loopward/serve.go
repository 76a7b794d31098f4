package main

import (
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/org/loopward/internal/app/server"
	"github.com/org/loopward/internal/app/server/setup"
)

func newServeCommand() *cobra.Command {
	var listen string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run as a GitHub App, for a whole organisation",
		Long: `Run as a GitHub App, for a whole organisation.

The server needs LOOPWARD_APP_ID, LOOPWARD_PRIVATE_KEY_FILE and
LOOPWARD_WEBHOOK_SECRET, which "loopward serve setup" writes. LOOPWARD_MODEL
names the model, and LOOPWARD_DATABASE_URL a PostgreSQL for several replicas.
docs/server.md lists all settings.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return server.Serve(cmd.Context(), listen, slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil)))
		},
	}
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:8080", "`address` to listen on")
	cmd.AddCommand(newSetupCommand())
	return cmd
}

func newSetupCommand() *cobra.Command {
	var options setup.Options
	var address string
	cmd := &cobra.Command{
		Use:     "setup",
		Short:   "Create the GitHub App, and write its credentials to this folder",
		Example: "  loopward serve setup --url https://loopward.example.com --org acme",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			options.Server, err = server.ParseBaseURL("--url", address)
			if err != nil {
				return err
			}
			options.API, options.Web, err = server.ReadGitHubURLs()
			if err != nil {
				return err
			}
			return setup.Run(cmd.Context(), options, cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVar(&address, "url", "", "public `address` at which the server will run (required)")
	cmd.Flags().StringVar(&options.Organisation, "org", "", "`organisation` that will own the App (default: your own account)")
	cmd.Flags().StringVar(&options.Listen, "listen", "127.0.0.1:0", "`address` at which your browser reaches this command")
	return cmd
}
