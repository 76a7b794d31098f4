// Package leftovers reports what a change should not have included or removed: debugging
// code, discarded errors, generated files, a license, and data that a migration destroys.
package leftovers

import (
	"context"
	"slices"

	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/internal/manifest"
	"github.com/org/loopward/judge/checks/internal/sourceline"
)

const (
	checkName               = "leftovers"
	ruleDebugger            = "leftover/debugger"
	ruleSwallowedError      = "leftover/swallowed-error"
	ruleDependencyDirectory = "leftover/dependency-directory"
	ruleBuildOutput         = "leftover/build-output"
	ruleBackupFile          = "leftover/backup-file"
	ruleLargeBinary         = "leftover/large-binary"
	ruleDeletedLicense      = "leftover/deleted-license"
	ruleMigration           = "leftover/destructive-migration"
)

// Check reports the leftovers that a change introduces.
var Check = judge.Check{
	Name: checkName,
	Rules: []judge.Rule{
		{ID: ruleDebugger, Action: judge.ActionNote, Description: "A new statement that starts a debugger or dumps a value for debugging."},
		{ID: ruleSwallowedError, Action: judge.ActionNote, Description: "A new handler outside tests that catches every error and discards it without an explanation."},
		{ID: ruleDependencyDirectory, Action: judge.ActionGate, Description: "A newly committed directory of installed packages, such as `node_modules` or a virtual environment."},
		{ID: ruleBuildOutput, Action: judge.ActionNote, Description: "A newly committed directory of build output or caches."},
		{ID: ruleBackupFile, Action: judge.ActionNote, Description: "A new file that a merge tool, an editor or the operating system creates, such as `*.orig`."},
		{ID: ruleLargeBinary, Action: judge.ActionNote, Description: "A new binary file of 1 MiB or more."},
		{ID: ruleDeletedLicense, Action: judge.ActionGate, Description: "A license file that is deleted without a replacement, while the files that it covers remain."},
		{ID: ruleMigration, Action: judge.ActionGate, Description: "A migration that newly drops a table or a column, or deletes all rows, outside its rollback."},
	},
	Run: findLeftovers,
}

func findLeftovers(ctx context.Context, input judge.Input) judge.Result {
	c := input.Change
	files := fileChecker{change: c, before: manifest.NewIndex(c.Before), after: manifest.NewIndex(c.After), seenDirectories: map[string]bool{}}
	result := judge.Result{Findings: sourceline.Scanner{Match: matchDebugger}.FindIntroduced(ctx, c)}
	result.Findings = append(result.Findings, findSwallowedErrors(ctx, c)...)
	for _, f := range c.Files {
		if ctx.Err() != nil {
			return judge.Result{}
		}
		result.Add(findDestructiveMigration(c, f))
		result.Add(files.checkFile(f))
	}
	// The directory's own finding covers the files in it.
	result.Findings = slices.DeleteFunc(result.Findings, func(finding judge.Finding) bool {
		return finding.Line > 0 && finding.Gate == "" && files.isInReportedDirectory(finding.Path)
	})
	for _, index := range []*manifest.Index{files.before, files.after} {
		if err := index.Err(); err != nil {
			result.Gaps = append(result.Gaps, judge.Gap{Subject: "the leftovers check", Reason: err.Error()})
		}
	}
	return result
}
