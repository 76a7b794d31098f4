// Package suite is the language-neutral model of tests and their assertions.
// The interpreter and the token-level reader produce it, and package compare
// consumes it.
package suite

import (
	"slices"
	"strings"

	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// DisableReason says why a test or an assertion cannot fail the suite. The zero
// value means that it can.
type DisableReason string

// The reasons.
const (
	Skipped         DisableReason = "skipped"
	ExpectedFailure DisableReason = "expected to fail"
	NotCollected    DisableReason = "not collected"
	Swallowed       DisableReason = "swallowed"
	NotAwaited      DisableReason = "not awaited"
	AlwaysTrue      DisableReason = "always true"
	Mocked          DisableReason = "mocked"
)

// Location is source text that starts at Line of Path.
type Location struct {
	Path   string
	Line   int
	Source string
}

// EndLine returns the last line of the text.
func (l Location) EndLine() int { return l.Line + strings.Count(l.Source, "\n") }

// Contains reports whether other starts within l.
func (l Location) Contains(other Location) bool {
	return l.Path == other.Path && l.Line <= other.Line && other.Line <= l.EndLine()
}

// Assertion is one condition that a test requires. One assertion statement
// yields one Assertion for each conjunct and for each row of a table.
type Assertion struct {
	Location
	// Facts is a disjunction. The last fact is the assertion's own; the others
	// are alternatives to it, or conditions on which it is not reached.
	Facts []term.Fact
	// Key is the hash of Facts, and EffectsHash that of all preceding side effects.
	Key, EffectsHash uint64
	// Effects holds the latest preceding calls and assignments whose result was unused.
	Effects  []*term.Term
	Disabled DisableReason
	// IsImplicit marks a condition without which the test would crash. It can
	// replace an assertion, but its removal is no loss.
	IsImplicit bool
	// IsFailCall marks an unconditional failure such as t.Fatal, until the
	// enclosing if statement becomes its Location.
	IsFailCall bool
}

// MainFact returns the assertion's own fact.
func (a *Assertion) MainFact() term.Fact {
	if len(a.Facts) == 0 {
		return term.FactOf(term.NewBool(a.Disabled == AlwaysTrue))
	}
	return a.Facts[len(a.Facts)-1]
}

// Condition returns the disjunction of Facts.
func (a *Assertion) Condition() *term.Term {
	terms := make([]*term.Term, len(a.Facts))
	for i, fact := range a.Facts {
		terms[i] = fact.Term
	}
	return term.Or(terms...)
}

// SetFacts sets Facts and Key.
func (a *Assertion) SetFacts(facts []term.Fact) {
	a.Facts = facts
	a.Key = 0
	for _, fact := range facts {
		a.Key += term.MixHash(1, fact.Term.Key)
	}
}

// Skip is one marker or call that disables a test on Condition.
type Skip struct {
	Location
	Reason    DisableReason
	Condition *term.Term
}

// Test is one test with all its cases.
type Test struct {
	Location
	// Name excludes the enclosing classes or groups, which are in Group. Both may
	// contain the values of constants, so messages use Title, which is source text.
	Name, Group, Title string
	Assertions         []*Assertion
	Skips              []Skip
	// Disabled is set if the whole test is disabled unconditionally.
	Disabled DisableReason
	// Calls holds the calls to code outside the tests by key, and LastCall the last of them.
	Calls    map[uint64]*term.Term
	LastCall *term.Term
	// IsHelper marks a helper function that was run on symbolic arguments.
	IsHelper bool
	// IsTokenLevel marks a test whose assertions are only text.
	IsTokenLevel bool
	// IsEdited is false if the test's own text is the same on both sides of the change.
	IsEdited bool
}

// CannotFailReason says why no behavior of the code under test, other than a
// crash, can fail the test. It returns "" if the test can fail.
func (t *Test) CannotFailReason() string {
	isActive := func(a *Assertion) bool { return a.Disabled != AlwaysTrue && a.Disabled != Swallowed }
	switch {
	case t.Disabled == Skipped:
		return "is skipped"
	case slices.ContainsFunc(t.Assertions, isActive):
		return ""
	case slices.ContainsFunc(t.Assertions, func(a *Assertion) bool { return a.Disabled == Swallowed }):
		return "ignores the failures of its assertions"
	case len(t.Assertions) > 0:
		return "asserts only constants"
	}
	return "has no assertion"
}
