// Package selection picks the tests that a change can affect, so that the cost
// of a review follows the change and not the size of the suite.
package selection

import (
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/budget"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
)

// The limits on the search for unchanged files that use a changed helper. A
// changed helper is also run by itself, so a sample of its users is enough.
const (
	maxUsersPerHelper = 3
	maxUsers          = 12
	maxCandidateReads = 200
)

// Select returns the changed files that hold tests or helpers, followed by a
// sample of the unchanged files that use the changed helpers.
func Select(c *source.Change, steps *budget.Budget) []*File {
	selector := selector{change: c, steps: steps, byPath: map[string]*File{}}
	for _, edit := range c.Files {
		if !edit.Binary && !edit.Opaque && edit.OldMode != change.ModeSymlink && holdsTests(c, edit) && steps.Spend(0) {
			before, after := c.Sides(edit)
			if file := newFile(edit, before, after); source.IsTestCode(before.Path) || source.IsTestCode(after.Path) || file.hasChangedBlocks() {
				selector.add(file)
			}
		}
	}
	for i := 0; i < len(selector.files) && !c.IsPatch; i++ {
		selector.addUsers(selector.files[i])
	}
	return selector.files
}

// holdsTests reports whether edit is test code, or Rust code that may have inline tests.
func holdsTests(c *source.Change, edit *change.File) bool {
	if source.IsTestCode(edit.Path) || source.IsTestCode(source.OldPath(edit)) {
		return true
	}
	if path.Ext(edit.Path) != ".rs" || source.IsTest(edit.Path) {
		return false
	}
	before, after := c.Sides(edit)
	return slices.ContainsFunc(slices.Concat(before.Outline(), after.Outline()), func(block *source.Block) bool { return block.IsTestOnly })
}

type selector struct {
	change               *source.Change
	steps                *budget.Budget
	files                []*File
	byPath               map[string]*File
	userCount, readCount int
}

func (s *selector) add(file *File) {
	s.files = append(s.files, file)
	s.byPath[file.Before.Path] = file
}

// addUsers selects tests in the nearest files that use the changed declarations of helper.
func (s *selector) addUsers(helper *File) {
	helperPath := helper.Before.Path
	isConftest := path.Base(helperPath) == "conftest.py"
	if syntax.DetectLanguage(helperPath) == "" || (helper.IsNew() && !isConftest) || !helper.isShared() {
		return
	}
	directory := strings.TrimSuffix(helperPath, path.Base(helperPath))
	isAmbient := isConftest || strings.HasSuffix(helperPath, "_test.go")
	candidates := slices.DeleteFunc(slices.Clone(s.change.Before.TestPaths()), func(candidate string) bool {
		isOutOfScope := (isConftest && !strings.HasPrefix(candidate, directory)) || (isAmbient && !isConftest && path.Dir(candidate) != path.Dir(helperPath))
		return candidate == helperPath || isOutOfScope || source.LanguageOf(candidate) != helper.Before.Language
	})
	source.SortByProximity(candidates, helperPath)
	foundCount := 0
	for _, candidate := range candidates {
		if foundCount == maxUsersPerHelper || s.userCount == maxUsers || s.readCount == maxCandidateReads || !s.steps.Spend(0) {
			return
		}
		s.readCount++
		text, _ := s.change.Before.Read(candidate)
		if (!isAmbient && !strings.Contains(text, source.ModuleName(helperPath))) || (!helper.affectsAllUsers && !helper.AffectedNames.OccursIn(text)) {
			continue
		}
		user := s.byPath[candidate]
		if user == nil {
			file := s.change.Before.File(candidate)
			user = newFile(nil, file, file)
			s.add(user)
			s.userCount++
		}
		foundCount++
		user.markNames(helper.AffectedNames)
		if helper.affectsAllUsers {
			user.markScope(nil)
		}
	}
}
