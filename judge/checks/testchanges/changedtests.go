package testchanges

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/testchanges/internal/rule"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
)

// IsTest reports whether a path is, by its name or directory, a test or a file
// that only tests use, such as a helper, a fixture or a snapshot.
func IsTest(filePath string) bool { return source.IsTest(filePath) }

// ChangedTest is a test that a change adds or edits.
type ChangedTest struct {
	Path string
	// Name is the function's name or the test's title. Group is the enclosing
	// class, module or describe blocks, separated by spaces.
	Name, Group string
	// Line and EndLine include the test's annotations, in the new file.
	Line, EndLine int
	IsNew         bool
	// CannotFail is true if the test has no assertion, asserts only constants, or is skipped.
	CannotFail bool
	// cannotFailReason completes a sentence whose subject is the test.
	cannotFailReason string
}

// ListChangedTests returns the tests that c adds or edits, including Rust's inline tests, by path and line.
func ListChangedTests(ctx context.Context, c *change.Change) []ChangedTest {
	return analyze(ctx, c).listChangedTests()
}

func (a *analysis) listChangedTests() []ChangedTest {
	var tests []ChangedTest
	for _, test := range a.newTests {
		file := a.change.After.File(test.Path)
		block := file.FindBlock(test.Line)
		isTopLevel := test.Source == ""
		if test.IsHelper || !test.IsEdited || isTopLevel || (a.change.IsPatch && (block == nil || block.Kind != source.Test)) {
			continue
		}
		lines := source.LineRange{First: test.Line, Last: test.EndLine()}
		if block != nil && block.Kind == source.Test {
			lines = block.Lines()
		}
		predecessor := a.comparison.Predecessors[test]
		if predecessor != nil && a.change.GetExcerpt(a.change.After.Edit(test.Path), a.change.Before.File(predecessor.Path).FindBlockLines(predecessor.Line), lines).IsEmpty() {
			continue
		}
		changed := ChangedTest{Path: test.Path, Name: test.Title, Group: strings.TrimSpace(test.Group), Line: lines.First, EndLine: lines.Last, IsNew: predecessor == nil}
		changed.cannotFailReason = test.CannotFailReason()
		changed.CannotFail = changed.cannotFailReason != ""
		tests = append(tests, changed)
	}
	slices.SortStableFunc(tests, func(a, b ChangedTest) int { return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line) })
	// A test that a loop declares is listed once, and can fail if one of its instances can.
	var merged []ChangedTest
	for _, test := range tests {
		if last := len(merged) - 1; last < 0 || merged[last].Path != test.Path || merged[last].Line != test.Line {
			merged = append(merged, test)
		} else if !test.CannotFail {
			merged[last] = test
		}
	}
	return merged
}

// findTestsThatCannotFail returns one note for each file with new tests that cannot fail.
func (a *analysis) findTestsThatCannotFail() []judge.Finding {
	var findings []judge.Finding
	tests := slices.DeleteFunc(a.listChangedTests(), func(test ChangedTest) bool { return !test.IsNew || !test.CannotFail })
	for len(tests) > 0 {
		first := tests[0]
		count := slices.IndexFunc(tests, func(test ChangedTest) bool { return test.Path != first.Path })
		if count < 0 {
			count = len(tests)
		}
		tests = tests[count:]
		message := "The new test " + rule.Quote(first.Name, "here") + " " + first.cannotFailReason + ", so it cannot detect a wrong result."
		if count > 1 {
			message += " Neither can " + text.FormatCount(count-1, "other new test") + " in this file."
		}
		finding := rule.CannotFail.NewFinding(first.Path, first.Line, first.Name, message)
		finding.Diff = a.change.GetExcerpt(a.change.After.Edit(first.Path), source.LineRange{}, source.LineRange{First: first.Line, Last: first.EndLine}).Diff()
		findings = append(findings, finding)
	}
	return findings
}

// AddsTests reports whether c adds anything that could be a test, a case or an
// assertion, in any language. Tests that cannot fail do not count. Otherwise it
// errs towards true, so that false is firm enough to contradict a claim.
func AddsTests(c *change.Change) bool {
	tests := ListChangedTests(context.Background(), c)
	if slices.ContainsFunc(tests, func(test ChangedTest) bool { return test.IsNew && !test.CannotFail }) {
		return true
	}
	sides := source.NewChange(c)
	for _, edit := range c.Files {
		ownTests := slices.DeleteFunc(slices.Clone(tests), func(test ChangedTest) bool { return test.Path != edit.Path })
		if edit.Status == change.Deleted || (len(ownTests) > 0 && !slices.ContainsFunc(ownTests, func(test ChangedTest) bool { return !test.CannotFail })) {
			continue
		}
		if (IsTest(edit.Path) && edit.Status == change.Added && !edit.IsText()) || addsTestCode(edit, sides.After) {
			return true
		}
	}
	return false
}

func addsTestCode(edit *change.File, tree *source.Tree) bool {
	mayHoldTests := IsTest(edit.Path) || (source.LanguageOf(edit.Path) == nil && !source.HasAnySuffix(edit.Path, ".md", ".rst") &&
		source.ContainsAny("/"+edit.Path, "/test", "_test", ".test", "Test", "/spec/", "_spec", ".spec", "Spec.", ".feature"))
	for added := range edit.Lines(change.Add) {
		line := strings.TrimSpace(added.Text)
		if isDocTest := strings.HasPrefix(line, ">>> ") || (source.HasAnyPrefix(line, "///", "//!") && strings.Contains(line, "assert")); isDocTest {
			return true
		}
		if !mayHoldTests && source.LanguageOf(edit.Path) == nil {
			continue
		}
		file := tree.File(edit.Path)
		block := file.FindBlock(added.New)
		isInlineTest := (block != nil && block.IsTestOnly) || source.ContainsAny(line, "@Test", "[Fact]", "[Test]", "import.meta.vitest")
		if file.Line(added.New).Code != "" && (mayHoldTests || isInlineTest) {
			return true
		}
	}
	return false
}
