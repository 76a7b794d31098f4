package reports

import "github.com/org/loopward/judge"

// Rules lists every rule that this package reports.
var Rules = []judge.Rule{
	{ID: "evidence/test-failed", Action: judge.ActionBlock, Description: "A test failed, according to JUnit XML, a test log or the output of an evidence command."},
	{ID: "evidence/exit-code", Action: judge.ActionBlock, Description: "An evidence command exited with a code other than `expect.exit-code`."},
	{ID: "evidence/assertion", Action: judge.ActionBlock, Description: "The output of an evidence command fails an assertion under `expect`."},
	{ID: "evidence/command-failed", Action: judge.ActionBlock, Description: "An evidence command did not start, timed out, crashed, exited before its tests finished, or wrote no valid JUnit XML to its `junit` path."},
	{ID: "evidence/no-tests", Action: judge.ActionBlock, Description: "No test ran, or every test was skipped. It is a note if the change edits only documentation."},
	{ID: "evidence/flaky", Action: judge.ActionNote, Description: "A test failed, and then passed on a rerun."},
	{ID: "evidence/already-failing", Action: judge.ActionNote, Description: "A test or a lint error of an evidence command also fails on the base."},
	{ID: "evidence/passes-without-change", Action: judge.ActionNote, Description: "The new or edited tests also pass against the base's code."},
	{ID: "evidence/uncovered", Action: judge.ActionNote, Description: "No test executes a changed line, or the coverage report lacks a changed source file."},
	{ID: "evidence/low-coverage", Action: judge.ActionBlock, Description: "Tests execute a smaller percentage of the changed lines than `evidence.min-coverage`."},
	{ID: "evidence/mutant-survived", Action: judge.ActionNote, Description: "The tests still pass with a fault inserted in a changed line."},
	{ID: "evidence/not-run", Action: judge.ActionNote, Description: "An evidence command could not be run against the base's code or on mutants."},
	{ID: "tests/base-tests-fail", Action: judge.ActionGate, Description: "The edited tests pass, but their versions from the base commit fail against the new code."},
	{ID: "lint/*", Action: judge.ActionBlock, Description: "A lint report has a result that the change causes, reported as `lint/<tool>/<code>`. An error blocks; a warning, or another error in a changed file, does not."},
}
