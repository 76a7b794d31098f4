package compare

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge/checks/testchanges/internal/rule"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
	"github.com/org/loopward/judge/checks/testchanges/internal/suite"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// action is what a loss leads to.
type action uint8

const (
	ignore action = iota
	notePlatform
	noteUpdate
	raiseGate
)

// decisions is the decision table. The first row that applies to a loss decides.
var decisions = []struct {
	name    string
	applies func(*testChange, loss) bool
	action  action
}{
	{"skipped on another platform only", (*testChange).isPlatformSkip, notePlatform},
	{"the edit is not to this test or to the assertion", (*testChange).isUnrelatedToEdit, ignore},
	{"explicit act", func(_ *testChange, l loss) bool { return l.certainty == explicit }, raiseGate},
	{"set-up step removed with its success check", (*testChange).isRemovedSetUp, ignore},
	{"replaced by another assertion", func(_ *testChange, l loss) bool { return l.certainty == rewritten }, noteUpdate},
	{"feature removed", (*testChange).isFeatureRemoved, noteUpdate},
	{"asserted through another API or helper", (*testChange).isAssertedElsewhere, noteUpdate},
	{"test reworked without a net loss", (*testChange).isReworked, noteUpdate},
	{"test replaced by related new tests", (*testChange).isSuperseded, noteUpdate},
	{"subject unchanged", func(c *testChange, l loss) bool { return !c.hasChangedSubject(l) }, raiseGate},
	{"test followed its subject", func(_ *testChange, l loss) bool { return l.certainty == altered }, noteUpdate},
	{"something took its place", (*testChange).isCompensated, noteUpdate},
	{"net loss", func(*testChange, loss) bool { return true }, raiseGate},
}

func (c *testChange) decide(l loss) action {
	for _, decision := range decisions {
		if decision.applies(c, l) {

			return decision.action
		}
	}
	return raiseGate
}

func (c *testChange) isPlatformSkip(l loss) bool {
	return l.condition != nil && c.getScope(l.condition) == otherPlatforms
}

// isUnrelatedToEdit reports whether a difference comes only from how the
// interpreter follows a changed helper, and not from an edit to what is asserted.
func (c *testChange) isUnrelatedToEdit(l loss) bool {
	if c.old.IsHelper {
		// A helper is judged by itself only for the assertions that no selected test ran.
		isRunByTest := l.old != nil && c.testedLocations[l.old.Location]
		return c.successor == nil || isRunByTest || (l.old != nil && !c.isAssertionRemoved(l.old) && !c.successor.IsEdited && c.runCounts[l.old.Source] > 0)
	}
	if c.old.IsEdited || l.old == nil || (l.certainty == explicit && l.rule != rule.Tautology) || c.isAssertionRemoved(l.old) {
		return false
	}
	isSimple := len(l.old.Facts) == 1 && l.old.MainFact().Subject.OutermostCall() != nil && l.old.MainFact().Subject.Size() <= maxSimpleSubjectSize
	isInHelper := !c.old.Contains(l.old.Location)
	return l.certainty == rewritten || (c.Edit(c.old.Path) == nil && (!isSimple || (l.rule == rule.Tautology && l.certainty != explicit && !isInHelper)))
}

// maxSimpleSubjectSize is the size of the largest subject that an unchanged file is reported for.
const maxSimpleSubjectSize = 12

func (c *testChange) isRemovedSetUp(l loss) bool {
	if l.old == nil || l.certainty != lost || c.successor == nil || c.old.IsTokenLevel {
		return false
	}
	call := l.old.MainFact().Subject.OutermostCall()
	if call == nil {
		return isSuccessCheck(l.old)
	}
	return isSuccessCheck(l.old) && c.successor.Calls[call.Key] == nil && (c.hasAddedLines() || !c.link().Declares(source.WordSet{call.Name: true}))
}

// getAddedLines returns the code that the change adds to the successor, without comments and strings.
func (c *testChange) getAddedLines() []string {
	var code []string
	for _, number := range c.GetExcerpt(c.After.Edit(c.successor.Path), source.LineRange{}, getLines(c.successor.Location)).AddedNumbers {
		if line := c.After.File(c.successor.Path).Line(number); line.Masked != "" {
			code = append(code, line.Masked)
		}
	}
	return code
}

func (c *testChange) hasAddedLines() bool { return len(c.getAddedLines()) > 0 }

var waitingCall = source.NewPattern(`(?i)\b(wait_?(for|until)|poll|eventually)\w*\(`)

// minRelatedSimilarity is the share of words by which a new test counts as related to a deleted one.
const minRelatedSimilarity = 0.2

// maxPositionDistance is how many lines below a deleted test its replacement may start.
const maxPositionDistance = 3

// isSuperseded reports whether a deleted test has related new tests in its place,
// with at least as many assertions. For a call on literals it is known that they check something else.
func (c *testChange) isSuperseded(l loss) bool {
	if c.successor != nil || (l.old != nil && isLiteralCall(l.old.MainFact().Subject) && len(l.old.Effects) == 0) {
		return false
	}
	assertionCount := 0
	position := c.getExcerpt(l).Line
	for _, test := range c.listNearby(c.old) {
		isInItsPlace := c.predecessors[test] == nil && test.Path == c.old.Path && test.Line-maxPositionDistance <= position && position <= test.EndLine()
		if test.IsEdited && test.Disabled == "" && (isInItsPlace || c.getWords(c.old).Similarity(c.getWords(test)) > minRelatedSimilarity) {
			assertionCount += len(slices.DeleteFunc(c.listUnmatched(test), func(assertion *suite.Assertion) bool { return assertion.Disabled != "" }))
		}
	}
	return assertionCount >= len(c.losses) || (assertionCount > 0 && c.hasChangedSubject(l))
}

// getRemovedText returns the code that was taken out with l.
func (c *testChange) getRemovedText(l loss) string {
	if c.successor == nil || c.successor.Name != c.old.Name {
		return c.old.Source
	}
	return strings.Join(c.getExcerpt(l).Removed, "\n")
}

func (c *testChange) isFeatureRemoved(l loss) bool {
	if c.link().RemovesFeature(c.getRemovedText(l)) {
		return true
	}
	return l.old != nil && c.link().RemovesFeature(strings.Join(slices.Collect(maps.Keys(listAtoms(l.old.MainFact().Expected))), " "))
}

// isAssertedElsewhere reports whether the inputs and the expected value of a lost assertion now go into other code.
func (c *testChange) isAssertedElsewhere(l loss) bool {
	if l.old == nil || l.certainty != lost {
		return false
	}
	if c.old.IsTokenLevel {
		return c.successor != nil && c.mayCallNewHelper()
	}
	fact := l.old.MainFact()
	inputs := listConstants(fact.Subject)
	expected := listConstants(fact.Expected)
	if c.successor != nil && c.hasAddedLines() {
		// A helper that waits for a condition may assert, and so may one that replaces a deleted helper.
		isInDeletedHelper := !c.old.Contains(l.old.Location) && c.isAssertionRemoved(l.old) && isSuccessCheck(l.old)
		if isInDeletedHelper || waitingCall.Matches(strings.Join(c.getAddedLines(), "\n")) {
			return true
		}
		// An unknown function that receives the subject and the expected value, or a callback, may assert.
		for _, call := range c.listNewCalls() {
			if call.HasHandles() || (call.Contains(fact.Subject) && len(expected) > 0 && expected.IsSubsetOf(listConstants(call))) {
				return true
			}
		}
	}
	return slices.ContainsFunc(c.listComparable(l.old), func(now newAssertion) bool {
		isOwn := c.owners[now.Assertion] == c.successor
		hasInputs := len(inputs) > 0 && inputs.IsSubsetOf(now.constants) && now.MainFact().Strength() >= min(fact.Strength(), term.Partial) && (isOwn || c.successor == nil)
		hasExpected := len(expected) > 0 && expected.IsSubsetOf(now.constants)
		isSameCall := callsSameFunction(fact, now.MainFact()) && isLiteralCall(fact.Subject)
		return now.Term().OutermostCall() != nil && !isSameCall && (hasInputs || (hasExpected && isOwn))
	})
}

var assignmentTarget = source.NewPattern(`(?m)^\s*(?:[\w$]+ +)?[\w$@.]+ *:?= `)

// mayCallNewHelper reports whether the added lines use a name that the old test
// lacked. The target of an assignment is a variable, and so cannot assert.
func (c *testChange) mayCallNewHelper() bool {
	addedCode := assignmentTarget().ReplaceAllString(strings.Join(c.getAddedLines(), "\n"), "")
	return !source.NewWordSet(addedCode).Without(commonWords()).IsSubsetOf(c.getWords(c.old))
}

// isReworked reports whether the test now has more assertion statements than before, or snapshots its subject.
func (c *testChange) isReworked(l loss) bool {
	if c.successor == nil || !c.successor.IsEdited {
		return false
	}
	if l.rule == rule.Unreachable && l.certainty == lost && len(c.listActiveGains()) > 0 { // its cases take another branch
		return true
	}
	gainedStatements := map[string]bool{}
	for _, assertion := range c.listActiveGains() {
		if !c.isClaimed[assertion] || assertion.Source != l.getSource() {
			gainedStatements[assertion.Source] = !strings.Contains(c.old.Source, assertion.Source)
		}
	}
	maps.DeleteFunc(gainedStatements, func(_ string, isNew bool) bool { return !isNew })
	isSameSubject := l.replacement != nil && l.replacement.MainFact().Subject.Key == l.old.MainFact().Subject.Key && l.replacement.EffectsHash == l.old.EffectsHash
	if isSameSubject { // unless the test became a table, its other gains do not explain another expected value
		return l.replacement.Source != l.old.Source && c.runCounts[l.replacement.Source] > 1 && !c.hasSeveralCases(l.old)
	}
	return len(gainedStatements) > c.countRemovedStatements() || (len(c.listNewCalls()) > 0 && len(gainedStatements) > 0)
}

func (l loss) getSource() string {
	if l.old == nil {
		return ""
	}
	return l.old.Source
}

func (c *testChange) countRemovedStatements() int {
	statements := map[string]bool{}
	for _, l := range c.losses {
		statements[l.getSource()] = true
	}
	return len(statements)
}

func (c *testChange) hasChangedSubject(l loss) bool {
	calledNames := source.WordSet{}
	if l.old == nil || c.old.IsTokenLevel {
		calledNames.Add(c.old.Source)
	} else {
		for part := range l.old.MainFact().Subject.All() {
			calledNames[part.Name] = calledNames[part.Name] || part.Kind == term.Call || part.Kind == term.Symbol || part.Kind == term.Record || part.Kind == term.Method
		}
		maps.DeleteFunc(calledNames, func(name string, isCalled bool) bool { return !isCalled || name == "" })
	}
	excerpt := c.getExcerpt(l)
	return c.link().MayHaveChanged(calledNames) || c.changesFixture() ||
		(l.certainty == altered && c.Production.ExplainsValue(strings.Join(excerpt.Removed, "\n"), strings.Join(excerpt.Added, "\n")))
}

// changesFixture reports whether the change edits a data file that the test's file names.
func (c *testChange) changesFixture() bool {
	if result, ok := c.namesFixture[c.old.Path]; ok {
		return result
	}
	c.namesFixture[c.old.Path] = slices.ContainsFunc(c.Files, func(edit *change.File) bool {
		isFixture := source.IsTest(edit.Path) && !source.IsTestCode(edit.Path) && !source.IsSnapshot(edit.Path) && !source.IsNew(edit)
		return isFixture && slices.ContainsFunc(c.Before.File(c.old.Path).Lines, func(line source.Line) bool { return strings.Contains(line.Code, source.Stem(edit.Path)) })
	})
	return c.namesFixture[c.old.Path]
}

// isCompensated reports whether, for a changed subject, something takes the place of a lost assertion or test.
func (c *testChange) isCompensated(l loss) bool {
	if c.successor == nil {
		hasNewTests := slices.ContainsFunc(c.listNearby(c.old), func(test *suite.Test) bool {
			return test.Path == c.newPath(c.old.Path) && len(c.newAssertionsByTest[test]) > 0
		})
		return hasNewTests || c.link().RemovesCode(c.listSubjectWords(l)) || c.link().Shrinks()
	}
	if l.rule == rule.CasesDropped && c.Production.MentionsAny(c.listDroppedNames(l)) {
		return true
	}
	isRewrite := len(c.listActiveGains()) > 0 || (len(c.listNewCalls()) > 0 && l.rule != rule.Unreachable)
	return isRewrite || c.link().RemovesCode(c.listSubjectWords(l)) || c.isRetested(l)
}

var quotedName = source.NewPattern(`["']([A-Za-z_]\w{3,})["']`)

// listDroppedNames returns the one-word strings that a dropped row took with it, such as the name of an option.
func (c *testChange) listDroppedNames(l loss) source.WordSet {
	excerpt := c.getExcerpt(l)
	names := source.WordSet{}
	for _, match := range quotedName().FindAllStringSubmatch(strings.Join(excerpt.Removed, "\n"), -1) {
		names[match[1]] = true
	}
	return names.Without(source.NewWordSet(strings.Join(excerpt.Added, "\n"))).Without(commonWords())
}

// listSubjectWords returns the words that say what a lost assertion was about.
func (c *testChange) listSubjectWords(l loss) source.WordSet {
	return source.NewWordSet(c.getRemovedText(l)).Without(commonWords())
}

// commonWords holds keywords and other words that say nothing about a test's subject.
var commonWords = sync.OnceValue(func() source.WordSet {
	return source.NewWordSet(`_ and assert async await const else equal err error expect false for from func function get import int length let log
		new nil None not null pass print println puts require return self set should string the this true True var`)
})

// isRetested reports whether a new assertion has the same subject or the same inputs as a lost one.
func (c *testChange) isRetested(l loss) bool {
	if l.old == nil || c.old.IsTokenLevel {
		return false
	}
	subject := l.old.MainFact().Subject
	inputs := listConstants(subject)
	rowWords := c.listSubjectWords(l)
	hasRowWords := func(test *suite.Test) bool {
		return len(c.newAssertionsByTest[test]) > 0 && len(rowWords) > 2 && 3*rowWords.CountShared(c.getWords(test)) > 2*len(rowWords)
	}
	hasSubject := func(now *suite.Assertion) bool { return isSignificant(now) && now.EffectsHash == l.old.EffectsHash }
	hasInputs := func(now newAssertion) bool { return !now.Term().Contains(subject) && inputs.IsSubsetOf(now.constants) }
	return (l.rule == rule.CasesDropped && slices.ContainsFunc(c.listNearby(c.old), hasRowWords)) || slices.ContainsFunc(c.newKnowledge.bySubterm[subject.Key], hasSubject) ||
		(isLiteralCall(subject) && len(inputs) > 0 && slices.ContainsFunc(c.listComparable(l.old), hasInputs))
}
