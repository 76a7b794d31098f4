package evidence

import (
	"context"
	"fmt"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge/checks/testchanges"
	"github.com/org/loopward/judge/reports/evidence"
)

// runBaseTests reruns command with the test files of the base commit. It also removes added
// test files, because a moved test would otherwise be declared twice.
func (r *commandRunner) runBaseTests(ctx context.Context, command evidence.Command, main commandRun) *evidence.BaseTestResult {
	result := &evidence.BaseTestResult{}
	editedTests := change.Change{}
	for _, f := range r.change.Files {
		if f.Status != change.Added && f.OldMode != change.ModeSubmodule && testchanges.IsTest(f.OldPath) {
			result.Files = append(result.Files, f.Path)
			editedTests.Files = append(editedTests.Files, f)
		}
	}
	if len(result.Files) == 0 {
		return result
	}
	result.EditsDigest = editedTests.ID()
	r.logf("%s: trying the base's tests against the new code", command.Name)
	var run commandRun
	edits, err := r.revertFiles(testchanges.IsTest)
	if err == nil {
		run, err = r.runVariant(ctx, command, edits)
	}
	if err == nil && run.hasNewFailure(command, main) {
		err = r.runControl(ctx, command, main)
		result.Failed = err == nil
		result.Output = r.getOutputTail(run.output)
	}
	if err != nil {
		result.Error = r.mask(fmt.Sprintf("cannot run the base tests in a copy of the working tree: %v", err))
	}
	if result.Failed {
		result.FailedTests = r.listTestNames(run.findNewFailures(main))
	}
	return result
}
