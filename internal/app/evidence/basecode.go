package evidence

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge/checks/testchanges"
	"github.com/org/loopward/judge/reports/evidence"
)

// baseCodeVariant is the tree with the change's tests and the base's version of all else.
type baseCodeVariant struct {
	edits        []fileEdit
	changedTests []evidence.ChangedTest
	changesCode  bool
	// dropsTests is true if inline tests are lost, because the base lacks their file.
	dropsTests bool
}

// runBaseCode finds out whether the new and edited tests need the rest of the change.
func (r *commandRunner) runBaseCode(ctx context.Context, command evidence.Command, main commandRun) *evidence.BaseCodeResult {
	result := &evidence.BaseCodeResult{}
	variant, err := r.buildBaseCodeVariant(ctx, command)
	switch {
	case err != nil:
	case len(variant.changedTests) == 0:
		result.Outcome = evidence.BaseCodeNoTestChanged
	case !variant.changesCode:
		result.Outcome = evidence.BaseCodeNoCodeChanged
	default:
		r.logf("%s: trying the new tests against the base's code", command.Name)
		err = r.runBaseCodeVariant(ctx, command, main, variant, result)
	}
	if err != nil {
		return &evidence.BaseCodeResult{Outcome: evidence.BaseCodeNotRun, Error: r.mask(err.Error())}
	}
	for _, test := range variant.changedTests[:min(len(variant.changedTests), evidence.MaxListedTests)] {
		result.ChangedTests = append(result.ChangedTests, evidence.ChangedTest{Name: r.maskAndTruncate(test.Name), Path: r.mask(test.Path), Line: test.Line})
	}
	return result
}

func (r *commandRunner) runBaseCodeVariant(ctx context.Context, command evidence.Command, main commandRun, variant baseCodeVariant, result *evidence.BaseCodeResult) error {
	run, err := r.runVariant(ctx, command, variant.edits)
	switch {
	case err != nil:
		return err
	case run.ExitCode == nil:
		return errors.New("it " + run.Error)
	case !run.hasNewFailure(command, main):
		result.Outcome = evidence.BaseCodeTestsPass
		if variant.dropsTests {
			result.Outcome = evidence.BaseCodeBuildFails
		} else if run.Tests != nil && main.Tests != nil && run.Tests.Passed < main.Tests.Passed {
			return errors.New("fewer tests run with the base's configuration")
		}
		return r.checkDependencies()
	}
	newFailures := run.findNewFailures(main)
	failures := slices.DeleteFunc(slices.Clone(newFailures), evidence.Failure.IsLoadError)
	result.Outcome = evidence.BaseCodeTestsFail
	result.FailedCount = len(failures)
	result.FailedTests = r.listTestNames(failures)
	result.LoadErrorCount = len(newFailures) - len(failures)
	for _, test := range variant.changedTests {
		if test.Name != "" {
			result.ChangedCount++
		}
		if slices.ContainsFunc(failures, func(f evidence.Failure) bool { return isFailureOf(f, test) }) {
			result.FailedChangedCount++
		}
	}
	switch {
	case len(failures) > 0:
	case len(newFailures) > 0 || evidence.IsBuildFailure(run.output):
		result.Outcome = evidence.BaseCodeBuildFails
	case run.Error != "" || (main.Tests != nil && (run.Tests == nil || run.Tests.Failed == 0)):
		return errors.New("it fails outside its tests. " + command.DescribeFailure(r.maskRun(run)))
	}
	// A copy that lacks build output breaks most tests, or all. A few failures among passing
	// tests are the variant's own, and are not worth a third run.
	isSelective := len(failures) > 0 && run.Tests.Passed >= run.Tests.Failed && r.isInChangedTestFiles(failures, variant.changedTests)
	if run.isInPartialCopy && !isSelective {
		return r.runControl(ctx, command, main)
	}
	return nil
}

func (r *commandRunner) isInChangedTestFiles(failures []evidence.Failure, changedTests []evidence.ChangedTest) bool {
	return !slices.ContainsFunc(r.maskFailures(failures), func(f evidence.Failure) bool {
		return !slices.ContainsFunc(changedTests, func(test evidence.ChangedTest) bool {
			return test.Path == f.Path || isFailureOf(f, test)
		})
	})
}

func (r *commandRunner) buildBaseCodeVariant(ctx context.Context, command evidence.Command) (variant baseCodeVariant, err error) {
	isCode := func(name string) bool {
		return !testchanges.IsTest(name) && !isOutputFile(command, name) && !isInDirectory(name, []string{OutputDirectory})
	}
	variant.edits, err = r.revertFiles(isCode)
	if err != nil {
		return variant, err
	}
	for _, f := range r.change.Files {
		isTestChanged := testchanges.IsTest(f.Path) && f.Status != change.Deleted && !isOutputFile(command, f.Path) && (f.Binary || len(f.Hunks) > 0)
		isCodeChanged := isCode(f.Path) && !evidence.IsDocumentation(f.Path)
		if isCodeChanged && path.Ext(f.Path) == ".rs" && f.Status != change.Deleted {
			isTestChanged, isCodeChanged, err = r.keepInlineTests(f, &variant)
			if err != nil {
				return variant, err
			}
		}
		variant.changesCode = variant.changesCode || isCodeChanged
		if isTestChanged && command.AppliesTo(f) {
			variant.changedTests = append(variant.changedTests, locateFirstEdit(f))
		}
	}
	variant.changedTests = nameChangedTests(variant.changedTests, testchanges.ListChangedTests(ctx, r.change))
	return variant, nil
}

func locateFirstEdit(f *change.File) evidence.ChangedTest {
	for line := range f.Lines(change.Add) {
		return evidence.ChangedTest{Path: f.Path, Line: line.New}
	}
	return evidence.ChangedTest{Path: f.Path}
}

// nameChangedTests replaces each of editedFiles with the tests that the change adds to it
// or edits in it. A file without one, such as a fixture, stays in the list, at its end.
func nameChangedTests(editedFiles []evidence.ChangedTest, tests []testchanges.ChangedTest) []evidence.ChangedTest {
	var named, unnamed []evidence.ChangedTest
	for _, file := range editedFiles {
		previousCount := len(named)
		for _, test := range tests {
			if test.Path == file.Path {
				named = append(named, evidence.ChangedTest{Name: test.Name, Path: test.Path, Line: test.Line})
			}
		}
		if len(named) == previousCount {
			unnamed = append(unnamed, file)
		}
	}
	return append(named, unnamed...)
}

// isFailureOf reports whether f is a failure of test or of one of its cases.
func isFailureOf(f evidence.Failure, test evidence.ChangedTest) bool {
	joinWords := func(name string) string {
		return " " + strings.Join(strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' }), " ") + " "
	}
	return test.Name != "" && strings.Contains(joinWords(f.Name), joinWords(test.Name))
}
