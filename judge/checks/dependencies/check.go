// Package dependencies lists the dependencies that a change adds, removes or upgrades, and
// raises the policy gate if it changes what an installation downloads or runs. It works offline.
package dependencies

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/internal/content"
	"github.com/org/loopward/judge/checks/internal/manifest"
	"github.com/org/loopward/judge/checks/internal/paths"
)

const (
	checkName         = "dependencies"
	ruleInstallScript = "dependency/install-script"
	ruleSource        = "dependency/source"
	ruleRegistry      = "dependency/registry"
	ruleNotLocked     = "dependency/not-locked"
	ruleSecondLock    = "dependency/second-lock-file"
)

// Check compares the old and new manifests and lock files of a change.
var Check = judge.Check{
	Name: checkName,
	Rules: []judge.Rule{
		{ID: ruleInstallScript, Action: judge.ActionGate, Description: "A new or changed script that runs at installation, or a dependency that newly runs one."},
		{ID: ruleSource, Action: judge.ActionGate, Description: "A dependency that newly comes from a git repository, a URL or a replacement module."},
		{ID: ruleRegistry, Action: judge.ActionGate, Description: "A new or replaced package registry, or a new download host in a lock file."},
		{ID: ruleNotLocked, Action: judge.ActionGate, Description: "A new dependency that the project's lock file does not contain."},
		{ID: ruleSecondLock, Action: judge.ActionNote, Description: "A new lock file beside that of another package manager."},
	},
	Run: compareDependencies,
}

// manifestChange is a manifest before and after the change. A missing side is empty.
type manifestChange struct {
	file          *change.File
	before, after *manifest.Manifest
}

// repository gives access to the files that the change does not touch.
type repository struct{ before, after *manifest.Index }

func compareDependencies(ctx context.Context, input judge.Input) judge.Result {
	c := input.Change
	repo := repository{manifest.NewIndex(c.Before), manifest.NewIndex(c.After)}
	var result judge.Result
	var changes []manifestChange
	partialCount := 0
	for _, f := range c.Files {
		if ctx.Err() != nil {
			return judge.Result{}
		}
		if manifest.DetectEcosystem(f.Path) == "" || !f.IsText() {
			continue
		}
		file := content.New(c, f)
		if !file.IsComplete() {
			partialCount++
			continue
		}
		changed, err := readManifestChange(file)
		if err != nil {
			result.Add(content.NewGapResult(checkName, f, err))
			continue
		}
		changes = append(changes, changed)
		result.Findings = slices.Concat(result.Findings,
			findInstallScripts(changed), repo.findSources(changed), repo.findRegistries(changed), repo.findUnlocked(changed))
	}
	for _, f := range c.Files {
		if ctx.Err() != nil {
			return judge.Result{}
		}
		result.Findings = slices.Concat(result.Findings, repo.findBuildScript(f), repo.compareLockFile(f))
	}
	result.Summaries = summarizeChanges(changes)
	result.Notes = content.FormatPatchNotes("the dependencies", partialCount)
	for _, index := range []*manifest.Index{repo.before, repo.after} {
		if err := index.Err(); err != nil {
			result.Gaps = append(result.Gaps, judge.Gap{Subject: "the dependencies check", Reason: err.Error()})
		}
	}
	return result
}

func readManifestChange(file content.File) (manifestChange, error) {
	oldSource, err := file.ReadBefore()
	if err != nil {
		return manifestChange{}, err
	}
	newSource, err := file.ReadAfter()
	if err != nil {
		return manifestChange{}, err
	}
	// A file that is copied, or renamed from a name that no package manager reads, is new.
	if file.Status == change.Copied || manifest.DetectEcosystem(file.OldPath) == "" {
		oldSource = nil
	}
	before, oldErr := manifest.Parse(file.Path, oldSource)
	after, newErr := manifest.Parse(file.Path, newSource)
	isTemplate := bytes.Contains(newSource, []byte("{{")) || bytes.Contains(newSource, []byte("{%"))
	mayBeInvalid := oldErr != nil || (oldSource == nil && (isTemplate || paths.IsTestData(file.Path)))
	if newErr != nil && !mayBeInvalid {
		return manifestChange{}, fmt.Errorf("the manifest does not parse: %w", newErr)
	}
	if newErr != nil {
		before = after // an incomplete manifest would show every dependency as removed
	}
	return manifestChange{file.File, before, after}, nil
}
