package evidence

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge/checks/secrets"
	"github.com/org/loopward/judge/reports/evidence"
)

// maxStoredOutputBytes is the maximum size of a command's output in the report.
const maxStoredOutputBytes = 16 << 10

// commandRunner runs commands on one checkout.
type commandRunner struct {
	*checkout
	env  []string
	mask func(string) string
	log  func(string)
}

// commandRun is one execution of a command. Its text is unmasked until maskRun.
type commandRun struct {
	evidence.Run
	output string
	// isInPartialCopy is true if the command ran in a workspace that lacks ignored directories.
	isInPartialCopy bool
}

func newCommandRunner(co *checkout, log func(string)) *commandRunner {
	scanner := secrets.New(co.change.Trusted)
	replacer := newSecretReplacer(os.Environ())
	scanner.Scan(co.change) // registers the secrets in the change for Mask
	mask := func(output string) string { return scanner.Mask(replacer.Replace(output)) }
	return &commandRunner{checkout: co, env: removeCredentials(os.Environ()), mask: mask, log: log}
}

// runWithVariants runs command in the working tree, and then on the variants that it asks for.
func (r *commandRunner) runWithVariants(ctx context.Context, command evidence.Command) evidence.Run {
	r.logf("%s: running %s", command.Name, strings.Join(strings.Fields(r.mask(command.Run)), " "))
	coverageFiles := watchOutputFiles(r.repo.Root, command.Coverage)
	main := r.runCommand(ctx, r.repo.Root, r.env, command)
	run := r.maskRun(main)
	if command.DescribeFailure(run) == "" {
		r.logf("%s: passed in %.1fs", command.Name, run.DurationSeconds)
	} else {
		for line := range strings.Lines(run.Output) {
			r.logf("  | %s", strings.TrimRight(line, "\r\n"))
		}
		r.logf("%s: failed after %.1fs", command.Name, run.DurationSeconds)
		r.compareWithBase(ctx, command, main, &run)
	}
	if command.DescribeFailure(run) != "" {
		return run
	}
	if command.MeasuresCoverage() {
		lines, err := coverageFiles.readCoverage(r.change)
		run.Coverage = &evidence.CoverageResult{Lines: lines}
		if err != nil {
			run.Coverage = &evidence.CoverageResult{Error: r.mask("the command " + err.Error())}
		}
	}
	if command.BaseTests {
		run.BaseTests = r.runBaseTests(ctx, command, main)
	}
	if command.BaseCode {
		run.BaseCode = r.runBaseCode(ctx, command, main)
	}
	if command.Mutants > 0 {
		run.Mutants = r.runMutants(ctx, command, main, run.Coverage)
	}
	return run
}

// runCommand runs one command in directory and checks its assertions.
func (r *commandRunner) runCommand(ctx context.Context, directory string, env []string, command evidence.Command) commandRun {
	junitFiles := watchOutputFiles(directory, command.JUnit)
	start := time.Now()
	exitCode, out, err := executeCommand(ctx, directory, env, command)
	run := commandRun{output: text.StripANSI(out.Combined)}
	run.Run = evidence.Run{Name: command.Name, Digest: command.ComputeDigest(), DurationSeconds: math.Round(time.Since(start).Seconds()*1000) / 1000}
	if err == nil {
		run.ExitCode = &exitCode
		run.Assertions = command.Expect.CheckOutput(out)
		if command.JUnit != "" {
			run.Tests, err = junitFiles.readJUnit()
		} else if tests, found := evidence.ReadOutput(out.Combined); found {
			run.Tests = &tests
		}
	}
	if err != nil {
		run.Error = err.Error()
	}
	return run
}

func (run commandRun) getFailures() []evidence.Failure {
	if run.Tests == nil {
		return nil
	}
	return run.Tests.Failures
}

// findNewFailures returns the failed tests of run that did not fail in other.
func (run commandRun) findNewFailures(other commandRun) []evidence.Failure {
	return slices.DeleteFunc(slices.Clone(run.getFailures()), func(f evidence.Failure) bool {
		return slices.ContainsFunc(other.getFailures(), f.IsSameTest)
	})
}

// hasOnlyNamedFailures reports whether named tests account for the failure of run.
func (run commandRun) hasOnlyNamedFailures() bool {
	failureCount := len(run.getFailures())
	return run.Error == "" && failureCount > 0 && run.Tests.Failed == failureCount &&
		!run.Tests.Unfinished && !run.Tests.HasUnnamedFailure && !evidence.HasUnnamedFailure(run.output)
}

// hasNewFailure reports whether run fails, other than in the tests that fail in main too.
func (run commandRun) hasNewFailure(command evidence.Command, main commandRun) bool {
	return command.DescribeFailure(run.Run) != "" && (!run.hasOnlyNamedFailures() || len(run.findNewFailures(main)) > 0)
}

// maskRun returns the form of run that the report stores.
func (r *commandRunner) maskRun(run commandRun) evidence.Run {
	masked := run.Run
	masked.Output = r.getOutputTail(run.output)
	masked.Error = r.mask(run.Error)
	masked.Assertions = slices.Clone(run.Assertions)
	for i, a := range masked.Assertions {
		masked.Assertions[i].Actual = r.maskAndTruncate(a.Actual)
	}
	if run.Tests != nil {
		masked.Tests = new(*run.Tests)
		masked.Tests.Failures = r.maskFailures(run.Tests.Failures)
		masked.Tests.FlakyTests = nil
		for _, name := range run.Tests.FlakyTests {
			masked.Tests.FlakyTests = append(masked.Tests.FlakyTests, r.maskAndTruncate(name))
		}
	}
	return masked
}

// maskFailures returns the first evidence.MaxListedTests failures, located and masked.
func (r *commandRunner) maskFailures(failures []evidence.Failure) []evidence.Failure {
	failures = slices.Clone(failures[:min(len(failures), evidence.MaxListedTests)])
	evidence.LocateFailures(r.change, failures)
	for i, f := range failures {
		failures[i] = evidence.Failure{Name: r.maskAndTruncate(f.Name), Message: r.maskAndTruncate(f.Message), Path: r.mask(f.Path), Line: f.Line}
	}
	return failures
}

func (r *commandRunner) listTestNames(failures []evidence.Failure) []string {
	var names []string
	for _, f := range failures[:min(len(failures), evidence.MaxListedTests)] {
		names = append(names, r.maskAndTruncate(f.Name))
	}
	return names
}

func (r *commandRunner) maskAndTruncate(message string) string {
	return text.Truncate(r.mask(message), 300)
}

// getOutputTail returns the last lines of the output, masked.
func (r *commandRunner) getOutputTail(output string) string {
	output = r.mask(output)
	if len(output) > maxStoredOutputBytes {
		output = output[len(output)-maxStoredOutputBytes:]
		if _, rest, _ := strings.Cut(output, "\n"); rest != "" {
			output = rest
		}
	}
	return strings.ToValidUTF8(output, "\uFFFD")
}

func (r *commandRunner) logf(format string, args ...any) {
	r.log(fmt.Sprintf(format, args...))
}
