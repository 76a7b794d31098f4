// Command loopward is a merge gate for pull requests.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

// exitCode ends a command with that code and no further message. Any other
// error is printed as one line and means bad usage or configuration.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func main() { os.Exit(runCommand()) }

func runCommand() int {
	// A signal cancels the context, so that a run can still write its audit.
	// A second one ends the process at once.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)

	root := &cobra.Command{
		Use:           "loopward",
		Short:         "A merge gate: green means reviewed, every loop ends, every verdict explains itself",
		Version:       version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentPreRun = func(cmd *cobra.Command, _ []string) {
		if cmd.Name() != "serve" {
			tuneGarbageCollector()
		}
	}
	root.CompletionOptions.HiddenDefaultCmd = true
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %q", err, cmd.CommandPath()+" --help")
	})
	root.AddCommand(
		newReviewCommand(),
		newEvidenceCommand(),
		newBacktestCommand(),
		newReportCommand(),
		newReplayCommand(),
		newVerifyCommand(),
		newInitCommand(),
		newDoctorCommand(),
		newDemoCommand(),
		newActionCommand(),
		newServeCommand(),
		newMCPCommand(),
		newVersionCommand(),
	)

	var code exitCode
	if err := root.ExecuteContext(ctx); err != nil && !errors.As(err, &code) {
		fmt.Fprintln(os.Stderr, "loopward:", text.SanitizeLine(strings.Join(strings.Fields(err.Error()), " ")))
		return judge.ExitUsage
	}
	return int(code)
}

// tuneGarbageCollector trades memory for time in short-lived commands, unless
// the user has set GOGC or GOMEMLIMIT. The two defaults only make sense
// together, so either variable turns off both.
func tuneGarbageCollector() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetGCPercent(1000)
	debug.SetMemoryLimit(700 << 20)
}
