// Package evidence runs the policy's evidence commands in a working tree. It is the
// only package that executes the code of a change, so only `loopward evidence` and the
// MCP server call it, never a review.
package evidence

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/git"
	"github.com/org/loopward/internal/recordstore"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/reports"
	"github.com/org/loopward/judge/reports/evidence"
	"github.com/org/loopward/policy"
)

// Options configures Run. The zero value runs every command of the default branch's
// policy, in the repository that contains the current directory.
type Options struct {
	Dir, Base string
	// PolicyPath is the path of a policy file that replaces the base branch's policy.
	PolicyPath string
	// InCIJob is true in a GitHub Actions job, whose event payload provides the head and base
	// commits.
	InCIJob bool
	// CommandNames selects a subset of the commands, for splitting them across jobs.
	CommandNames []string
	// OutputPath is the path of the report. The default is the path that a local review reads.
	OutputPath string
	// Log receives a line at the start and end of each command, and the output of a failed
	// command.
	Log func(string)
}

// Result is a finished run.
type Result struct {
	// Result contains the findings and gaps that a review derives from Report.
	judge.Result
	Report *evidence.Report
	// ReportPath is the path of the written report.
	ReportPath string
}

// GetOutcome returns the outcome of the commands alone. It ignores findings that only
// raise a gate, because an approval cannot make a failed job succeed.
func (r *Result) GetOutcome() judge.Outcome {
	switch {
	case slices.ContainsFunc(r.Findings, IsBlocking):
		return judge.Blocked
	case len(r.Gaps) > 0:
		return judge.Incomplete
	}
	return judge.Pass
}

// IsBlocking reports whether f fails the commands.
func IsBlocking(f judge.Finding) bool { return f.Blocks(judge.DefaultThreshold) }

// Run executes each selected command, even if an earlier one failed, and writes the
// report.
func Run(ctx context.Context, o Options) (*Result, error) {
	repo, err := git.Open(ctx, cmp.Or(o.Dir, "."))
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	co, err := resolveCheckout(ctx, repo, o.Base, o.InCIJob)
	if err != nil {
		return nil, err
	}
	settings, err := o.loadSettings(co.change.Trusted)
	if err != nil {
		return nil, err
	}
	if o.OutputPath == "" {
		o.OutputPath, err = recordstore.GetEvidencePath(ctx, repo)
		if err != nil {
			return nil, err
		}
	}
	// Write an empty report first: an invalid path fails before the commands run, and a
	// killed run does not leave an earlier passing report.
	if err := writeReport(o.OutputPath, &evidence.Report{FormatVersion: evidence.FormatVersion}); err != nil {
		return nil, err
	}

	runner := newCommandRunner(co, o.Log)
	report := &evidence.Report{FormatVersion: evidence.FormatVersion, Head: co.head, Commit: co.change.Head, Base: co.base, InCIJob: o.InCIJob}
	for _, command := range settings.Commands {
		if !command.IsNeeded(co.change) {
			runner.logf("%s: not needed, because no changed file matches its paths", command.Name)
			continue
		}
		report.Runs = append(report.Runs, runner.runWithVariants(ctx, command))
		if ctx.Err() != nil {
			return nil, errors.New("interrupted: the evidence report contains no results")
		}
	}
	if err := runner.recordWorkingTree(ctx, report, o.OutputPath); err != nil {
		return nil, err
	}
	if err := writeReport(o.OutputPath, report); err != nil {
		return nil, err
	}
	// Evaluate the written report as a review does, so that both reach the same findings.
	evaluation := reports.Evaluate(co.change, settings, reports.ReadFiles([]string{o.OutputPath}), reports.Cache{}, runner.mask)
	judge.AssignIDs(evaluation.Findings)
	judge.Sort(evaluation.Findings)
	return &Result{Result: evaluation.Result, Report: report, ReportPath: o.OutputPath}, nil
}

// loadSettings reads the policy, and returns the settings for the commands that o selects.
func (o Options) loadSettings(trusted change.Tree) (reports.Settings, error) {
	p, err := policy.Load(trusted)
	if o.PolicyPath != "" {
		p, err = policy.ReadFile(o.PolicyPath)
	}
	if err != nil {
		return reports.Settings{}, err
	}
	var commandNames []string
	for _, c := range p.Evidence.Commands {
		commandNames = append(commandNames, c.Name)
	}
	for _, name := range o.CommandNames {
		if !slices.Contains(commandNames, name) {
			return reports.Settings{}, fmt.Errorf("unknown command %q; the policy defines: %s", name, cmp.Or(strings.Join(commandNames, ", "), "none"))
		}
	}
	if len(commandNames) == 0 {
		return reports.Settings{}, ErrNoCommands
	}
	settings := p.Evidence.DropCIReports()
	if len(o.CommandNames) > 0 {
		settings.Commands = slices.DeleteFunc(settings.Commands, func(c evidence.Command) bool { return !slices.Contains(o.CommandNames, c.Name) })
		settings.MinCoverage = 0 // the other commands may cover the other lines
	}
	return settings, nil
}

// ErrNoCommands is returned by Run when there is nothing to run.
var ErrNoCommands = errors.New("the base branch's policy defines no commands: add evidence.commands to " + policy.Path + " and merge that, or try it with --config")

func writeReport(name string, report *evidence.Report) error {
	encoded, err := json.MarshalIndent(report, "", "  ")
	err = cmp.Or(err, os.MkdirAll(filepath.Dir(name), 0o755))
	if err == nil {
		err = os.WriteFile(name, append(encoded, '\n'), 0o644)
	}
	if err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	return nil
}

// recordWorkingTree stores in report the hashes of the uncommitted files and of the
// files that the commands wrote, and the relative path of reportFile.
func (r *commandRunner) recordWorkingTree(ctx context.Context, report *evidence.Report, reportFile string) error {
	after, err := r.repo.LoadWorkingChange(ctx, "HEAD")
	if err != nil {
		return err
	}
	report.UncommittedHashes = map[string]string{}
	report.OutputHashes = map[string]string{}
	for _, name := range r.change.Uncommitted {
		report.UncommittedHashes[name] = evidence.HashContent(r.change.After, name)
	}
	for _, name := range after.Uncommitted {
		if id := evidence.HashContent(after.After, name); id != evidence.HashContent(r.change.After, name) {
			report.OutputHashes[name] = id
		}
	}
	absolutePath, err := filepath.Abs(reportFile)
	if err == nil {
		absolutePath, err = filepath.EvalSymlinks(absolutePath)
	}
	if rel, _ := filepath.Rel(r.repo.Root, absolutePath); filepath.IsLocal(rel) {
		report.ReportPath = filepath.ToSlash(rel)
	}
	return err
}
