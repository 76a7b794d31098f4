// Package compare decides what a change does to existing tests. It pairs their
// assertions (match.go, implication.go), classifies each missing one
// (classify.go, facts.go), and applies the decision table (decide.go).
package compare

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/testchanges/internal/budget"
	"github.com/org/loopward/judge/checks/testchanges/internal/production"
	"github.com/org/loopward/judge/checks/testchanges/internal/selection"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
	"github.com/org/loopward/judge/checks/testchanges/internal/suite"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// Input is the selected tests on both sides of a change.
type Input struct {
	*source.Change
	Production         *production.Index
	OldTests, NewTests []*suite.Test
	// SharedEdits lists the edits to helpers, hooks and tables.
	SharedEdits []selection.SharedEdit
	Steps       *budget.Budget
}

// Result is the outcome of a comparison.
type Result struct {
	Findings []judge.Finding
	// Predecessors maps each test that existed before the change to its old version.
	Predecessors map[*suite.Test]*suite.Test
	// DeletedCount counts the tests without a successor whose assertions did not move.
	DeletedCount int
	// RemovedAssertionCount counts the assertion statements that remaining tests lost.
	RemovedAssertionCount int
}

type comparison struct {
	Input
	*matching
	platform func() string
	// remainingCalls returns the keys of the calls that enabled tests still make.
	remainingCalls func() map[uint64]bool
	// owners maps each assertion after the change to its test.
	owners map[*suite.Assertion]*suite.Test
	// These index the unmatched assertions that can fail. newKnowledge has all unmatched ones.
	newAssertionsByTest     map[*suite.Test][]newAssertion
	newAssertionsByConstant map[string][]newAssertion
	newKnowledge            knowledge
	// isClaimed holds the new assertions that already replace an old one.
	isClaimed map[*suite.Assertion]bool
	// testedLocations holds the assertions that a test, and not only a helper, ran before the change.
	testedLocations map[suite.Location]bool
	// namesFixture caches changesFixture by test path.
	namesFixture map[string]bool
}

type newAssertion struct {
	*suite.Assertion
	constants source.WordSet
}

// Term returns the assertion's own condition.
func (a newAssertion) Term() *term.Term { return a.MainFact().Term }

// Run compares the tests of input.
func Run(input Input) Result {
	c := &comparison{
		Input: input, owners: map[*suite.Assertion]*suite.Test{}, isClaimed: map[*suite.Assertion]bool{},
		testedLocations: map[suite.Location]bool{}, namesFixture: map[string]bool{},
		newAssertionsByTest: map[*suite.Test][]newAssertion{}, newAssertionsByConstant: map[string][]newAssertion{},
	}
	c.matching = newMatching(input.OldTests, input.NewTests, c.getNewPath)
	c.platform = sync.OnceValue(func() string { return detectPlatform(c.Before) })
	c.remainingCalls = sync.OnceValue(c.listRemainingCalls)
	c.indexAssertions()
	report := newReport()
	for _, test := range input.OldTests {
		if !input.Steps.Spend(0) {
			break
		}
		report.add(c.compareTest(test))
	}
	report.Predecessors = c.predecessors
	return report.buildResult()
}

func (c *comparison) indexAssertions() {
	var unmatched []*suite.Assertion
	for _, test := range c.NewTests {
		for _, assertion := range c.listUnmatched(test) {
			c.owners[assertion] = test
			unmatched = append(unmatched, assertion)
			if !isSignificant(assertion) {
				continue
			}
			indexed := newAssertion{assertion, listConstants(assertion.Condition())}
			c.newAssertionsByTest[test] = append(c.newAssertionsByTest[test], indexed)
			for constant := range indexed.constants {
				if len(c.newAssertionsByConstant[constant]) < maxRelated {
					c.newAssertionsByConstant[constant] = append(c.newAssertionsByConstant[constant], indexed)
				}
			}
		}
	}
	c.newKnowledge = newKnowledge(unmatched)
	for _, test := range c.OldTests {
		for _, assertion := range test.Assertions {
			c.testedLocations[assertion.Location] = c.testedLocations[assertion.Location] || !test.IsHelper
		}
	}
}

func (c *comparison) compareTest(old *suite.Test) *testChange {
	successor := c.successors[old]
	result := &testChange{comparison: c, old: old, successor: successor, gained: c.listUnmatched(successor), runCounts: map[string]int{}}
	result.link = sync.OnceValue(func() *production.Link { return c.Production.Link(old.Path, old.Line) })
	result.listActiveGains = sync.OnceValue(result.findActiveGains)
	if successor != nil {
		for _, assertion := range successor.Assertions {
			if assertion.Disabled != suite.AlwaysTrue {
				result.runCounts[assertion.Source]++
			}
		}
	}
	result.findLosses()
	return result
}

// Edit returns the change to the file that was at oldPath, or nil.
func (c *comparison) Edit(oldPath string) *change.File { return c.Before.Edit(oldPath) }

func (c *comparison) getNewPath(oldPath string) string {
	if edit := c.Edit(oldPath); edit != nil {
		return edit.Path
	}
	return oldPath
}

func (c *comparison) listRemainingCalls() map[uint64]bool {
	calls := map[uint64]bool{}
	for _, test := range c.NewTests {
		for key := range test.Calls {
			calls[key] = calls[key] || test.Disabled == ""
		}
	}
	return calls
}

// listComparable returns the new assertions that may stand for old: the successor's own, and those that share a constant with it.
func (c *testChange) listComparable(old *suite.Assertion) []newAssertion {
	candidates := c.newAssertionsByTest[c.successor]
	candidates = slices.Clip(candidates[:min(len(candidates), maxClassified)])
	if constants := listConstants(old.MainFact().Subject); len(constants) > 0 {
		rarest := slices.MinFunc(slices.Sorted(maps.Keys(constants)), func(a, b string) int { return len(c.newAssertionsByConstant[a]) - len(c.newAssertionsByConstant[b]) })
		candidates = append(candidates, c.newAssertionsByConstant[rarest]...)
	}
	return candidates
}

func getLines(location suite.Location) source.LineRange {
	return source.LineRange{First: location.Line, Last: location.EndLine()}
}

// isAssertionRemoved reports whether the change removes a line of an old assertion.
func (c *comparison) isAssertionRemoved(old *suite.Assertion) bool {
	return !c.GetExcerpt(c.Edit(old.Path), getLines(old.Location), source.LineRange{}).IsEmpty()
}

// isAssertionEdited reports whether the change adds a line of a new assertion.
func (c *comparison) isAssertionEdited(now *suite.Assertion) bool {
	return !c.GetExcerpt(c.After.Edit(now.Path), source.LineRange{}, getLines(now.Location)).IsEmpty()
}

// keepsBody reports whether the body of an old test is still in its file, as code or in a block comment.
func (c *comparison) keepsBody(test *suite.Test) bool {
	edit := c.Edit(test.Path)
	if edit == nil {
		return true
	}
	firstLine, _, _ := strings.Cut(test.Source, "\n")
	body := source.LineRange{First: test.Line + 1, Last: test.EndLine()}
	if strings.HasPrefix(firstLine, "@") || strings.HasPrefix(firstLine, "[") {
		body.First++
	}
	return edit.Status != change.Deleted && body.First <= body.Last && c.GetExcerpt(edit, body, source.LineRange{}).IsEmpty()
}
