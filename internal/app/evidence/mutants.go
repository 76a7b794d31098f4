package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/app/evidence/internal/mutation"
	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge/checks/testchanges"
	"github.com/org/loopward/judge/reports/evidence"
)

// A mutant that runs mutantTimeoutFactor times as long as the unedited code, plus
// mutantTimeoutMargin, is taken to loop forever.
const (
	mutantTimeoutFactor = 3
	mutantTimeoutMargin = 5 * time.Second
)

// candidateMutant is a mutation of an added line of file.
type candidateMutant struct {
	mutation.Mutation
	file       *change.File
	content    []byte
	addedIndex int
	// rank is the number of earlier mutations of the same line.
	rank int
}

// runMutants runs command on each mutant. All runs together get one command timeout.
func (r *commandRunner) runMutants(ctx context.Context, command evidence.Command, main commandRun, measured *evidence.CoverageResult) *evidence.MutantResults {
	results := &evidence.MutantResults{}
	mutants, err := r.listMutants(command, measured)
	if err == nil && len(mutants) > 0 {
		r.logf("%s: trying %s", command.Name, text.FormatCount(len(mutants), "mutant"))
		budgetCtx, cancel := context.WithTimeout(ctx, command.GetTimeout())
		defer cancel()
		err = r.testMutants(budgetCtx, command, main, mutants, results)
	}
	if err != nil {
		return &evidence.MutantResults{Error: r.mask(err.Error())}
	}
	return results
}

func (r *commandRunner) testMutants(ctx context.Context, command evidence.Command, main commandRun, mutants []candidateMutant, results *evidence.MutantResults) error {
	w, err := r.createWorkspace(ctx)
	if err != nil {
		return fmt.Errorf("cannot copy the working tree: %w", err)
	}
	defer w.remove()
	control, err := r.runInWorkspace(ctx, w, command, nil)
	err = cmp.Or(err, r.checkControl(command, main, control))
	if err != nil {
		return err
	}
	command.Timeout = (time.Duration(mutantTimeoutFactor*control.DurationSeconds*float64(time.Second)) + mutantTimeoutMargin).String()
	for i, mutant := range mutants {
		original := fileEdit{mutant.file.Path, cmp.Or(mutant.file.NewMode, regularFileMode), mutant.content}
		run, err := r.runInWorkspace(ctx, w, command, []fileEdit{{original.path, original.mode, mutant.Apply(mutant.content)}})
		err = cmp.Or(err, w.applyEdits([]fileEdit{original}))
		switch {
		case err != nil:
			return err
		case ctx.Err() != nil:
			results.UntriedCount = len(mutants) - i
			return nil
		case !run.hasNewFailure(command, main):
			results.Survivors = append(results.Survivors, evidence.Mutant{
				Path: r.mask(original.path), AddedIndex: mutant.addedIndex, Operator: mutant.Operator,
				Original: r.maskAndTruncate(mutant.Original), Mutated: r.maskAndTruncate(mutant.Mutated),
			})
		case isCompiled(original.path) && evidence.IsBuildFailure(run.output):
			results.InvalidCount++
		default:
			results.KilledCount++
		}
	}
	return nil
}

// isCompiled reports whether a mutant of name can fail to compile. Every mutant parses, so
// a Python module that fails to load has been detected by the tests.
func isCompiled(name string) bool { return syntax.DetectLanguage(name) != syntax.Python }

// listMutants returns at most command.Mutants mutants. It takes the first mutation of every
// line before the second of any, so that the limit spreads over the change.
func (r *commandRunner) listMutants(command evidence.Command, measured *evidence.CoverageResult) ([]candidateMutant, error) {
	if measured != nil && measured.Error != "" {
		return nil, errors.New("the covered lines are unknown")
	}
	var mutants []candidateMutant
	for _, f := range r.change.Files {
		if f.Status == change.Deleted || !f.IsText() || syntax.DetectLanguage(f.Path) == "" || testchanges.IsTest(f.Path) || !command.AppliesTo(f) {
			continue
		}
		fileMutants, err := r.listFileMutants(f)
		if err != nil {
			return nil, fmt.Errorf("cannot mutate %s: %w", f.Path, err)
		}
		for _, mutant := range fileMutants {
			if measured == nil || measured.Lines.MayBeCovered(f.Path, mutant.addedIndex) {
				mutants = append(mutants, mutant)
			}
		}
	}
	slices.SortStableFunc(mutants, func(a, b candidateMutant) int { return cmp.Compare(a.rank, b.rank) })
	return mutants[:min(len(mutants), command.Mutants)], nil
}

func (r *commandRunner) listFileMutants(f *change.File) ([]candidateMutant, error) {
	content, err := r.change.After.Read(f.Path)
	if err != nil {
		return nil, err
	}
	var inlineTests rustSource
	if path.Ext(f.Path) == ".rs" {
		inlineTests, err = splitRustSource(f.Path, content)
		if err != nil {
			return nil, err
		}
	}
	addedIndexes := map[int]int{}
	for i, line := range slices.Collect(f.Lines(change.Add)) {
		addedIndexes[line.New] = i
	}
	mutations, err := mutation.List(f.Path, content, func(line int) bool {
		_, isAdded := addedIndexes[line]
		return isAdded && !inlineTests.isTestLine[line]
	})
	var mutants []candidateMutant
	countByLine := map[int]int{}
	for _, m := range mutations {
		mutants = append(mutants, candidateMutant{m, f, content, addedIndexes[m.Line], countByLine[m.Line]})
		countByLine[m.Line]++
	}
	return mutants, err
}
