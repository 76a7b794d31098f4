package evidence

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/org/loopward/judge/reports/evidence"
	"github.com/org/loopward/judge/reports/lint"
)

// maxNewLintErrors is the number of new lint errors that a report lists.
const maxNewLintErrors = 100

// compareWithBase runs the failed command on the base, and sets run.Baseline. It does
// nothing unless main names failed tests or lint errors, because only those can be matched.
func (r *commandRunner) compareWithBase(ctx context.Context, command evidence.Command, main commandRun, run *evidence.Run) {
	if main.Error != "" || command.Expect.ExitCode != 0 || len(r.change.Files) == 0 {
		return
	}
	var compare func(base commandRun) (*evidence.BaselineResult, error)
	if len(main.getFailures()) > 0 {
		compare = func(base commandRun) (*evidence.BaselineResult, error) {
			return r.compareTests(command, main, base, run), nil
		}
	} else if report, err := lint.ParseReport(command.Name, []byte(main.output)); err == nil && report.HasErrors() && main.Tests == nil && *main.ExitCode != 0 {
		compare = func(base commandRun) (*evidence.BaselineResult, error) {
			return r.compareLint(command, report, main, base)
		}
	} else {
		return
	}
	r.logf("%s: trying the base, to find what already fails", command.Name)
	base, err := r.runOnBase(ctx, command)
	if err == nil {
		run.Baseline, err = compare(base)
	}
	if err != nil {
		run.Baseline = &evidence.BaselineResult{Error: r.mask(err.Error())}
	}
}

func (r *commandRunner) runOnBase(ctx context.Context, command evidence.Command) (commandRun, error) {
	if err := r.checkDependencies(); err != nil {
		return commandRun{}, err
	}
	edits, err := r.revertFiles(func(name string) bool { return !isInDirectory(name, []string{OutputDirectory}) })
	if err != nil {
		return commandRun{}, err
	}
	base, err := r.runVariant(ctx, command, edits)
	if err == nil && base.Error != "" {
		err = errors.New("on the base it " + base.Error)
	}
	return base, err
}

// compareTests moves the failures that base also has from run.Tests to the result.
func (r *commandRunner) compareTests(command evidence.Command, main, base commandRun, run *evidence.Run) *evidence.BaselineResult {
	var oldFailures, newFailures []evidence.Failure
	unmatched := slices.Clone(base.getFailures())
	for _, f := range main.getFailures() {
		// In a partial copy a test can fail for lack of build output, so the cause must match too.
		i := slices.IndexFunc(unmatched, func(old evidence.Failure) bool {
			return f.IsSameTest(old) && (!base.isInPartialCopy || removeDigits(f.Message) == removeDigits(old.Message))
		})
		if i < 0 || f.IsLoadError() {
			newFailures = append(newFailures, f)
			continue
		}
		oldFailures = append(oldFailures, f)
		unmatched = slices.Delete(unmatched, i, i+1)
	}
	run.Tests.Failures = r.maskFailures(newFailures)
	return &evidence.BaselineResult{
		FailingCount: len(oldFailures), FailingTests: r.maskFailures(oldFailures),
		ExplainsFailure: len(newFailures) == 0 && main.hasOnlyNamedFailures() && *main.ExitCode == *base.ExitCode,
		StoppedEarly:    mayHaveStoppedEarly(command, main.output),
	}
}

func removeDigits(s string) string { return strings.Join(strings.FieldsFunc(s, unicode.IsDigit), "") }

func (r *commandRunner) compareLint(command evidence.Command, report lint.Report, main, base commandRun) (*evidence.BaselineResult, error) {
	var baseReport lint.Report
	if *base.ExitCode != 0 {
		var err error
		baseReport, err = lint.ParseReport(command.Name, []byte(base.output))
		if err != nil {
			return nil, errors.New("on the base it fails, and prints no lint results")
		}
	}
	comparison, err := lint.CompareReports(r.change, baseReport, report, r.mask)
	if err != nil {
		return nil, err
	}
	result := &evidence.BaselineResult{
		OldErrorCount: comparison.OldErrorCount, NewErrors: comparison.NewErrors[:min(len(comparison.NewErrors), maxNewLintErrors)],
		ExplainsFailure: len(comparison.NewErrors) == 0 && !comparison.HasNewWarnings && *main.ExitCode == *base.ExitCode,
		StoppedEarly:    len(splitSteps(command.Run)) > 1,
	}
	for i, f := range result.NewErrors {
		result.NewErrors[i].Path = r.mask(f.Path)
		result.NewErrors[i].Message = r.maskAndTruncate(f.Message)
	}
	return result, nil
}

type stopPatterns struct{ separator, preparation, failFastFlag, stoppedOutput *regexp.Regexp }

var getStopPatterns = sync.OnceValue(func() stopPatterns {
	return stopPatterns{
		separator:    regexp.MustCompile(`&&|[;\n]`),
		preparation:  regexp.MustCompile(`^\s*(?:$|#|(?:cd|export|set|source|mkdir|\.) )`),
		failFastFlag: regexp.MustCompile(`\s(?:-x|--?(?:exitfirst|maxfail|bail|fail-?fast))\b`),
		// pytest, a Go panic, Maven's reactor and Gradle.
		stoppedOutput: regexp.MustCompile(`(?m)stopping after \d+ failures|^panic: |\.\. SKIPPED$|^BUILD FAILED`),
	}
})

// splitSteps returns the commands of script, other than those that only prepare the shell.
func splitSteps(script string) []string {
	patterns := getStopPatterns()
	return slices.DeleteFunc(patterns.separator.Split(strings.ReplaceAll(script, "\\\n", " "), -1), patterns.preparation.MatchString)
}

// mayHaveStoppedEarly reports whether a failed test may have kept other tests or steps of
// command from running.
func mayHaveStoppedEarly(command evidence.Command, output string) bool {
	patterns := getStopPatterns()
	steps := splitSteps(command.Run)
	firstTestStep := slices.IndexFunc(steps, func(step string) bool { return evidence.Command{Run: step}.RunsTests() })
	isCargoStopped := strings.Contains(output, "test failed, to rerun") && !strings.Contains(command.Run, "--no-fail-fast")
	return max(0, firstTestStep) < len(steps)-1 || isCargoStopped || patterns.failFastFlag.MatchString(command.Run) ||
		(patterns.stoppedOutput.MatchString(output) && !strings.Contains(command.Run, "--continue"))
}
