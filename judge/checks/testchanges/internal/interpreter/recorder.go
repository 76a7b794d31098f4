package interpreter

import (
	"slices"

	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/suite"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// maxEffects is how many of the preceding side effects an assertion keeps.
const maxEffects = 20

// testState is the part of a test's state that a subtest restores when it ends.
type testState struct {
	// Disabled applies to each assertion from here on.
	Disabled    suite.DisableReason
	Mocks       []Mock
	effects     []*term.Term
	effectsHash uint64
}

// Recorder collects the assertions, skips, calls and side effects of the running test.
type Recorder struct {
	testState
	flow *Flow
	test *suite.Test
	// Position is the call or statement that is running.
	Position suite.Location
	// LastOperation is the latest operation that could have thrown.
	LastOperation *term.Term
	// overwritten holds the stores into unknown values since the last call to unknown code.
	overwritten []*term.Term
}

// MoveTo sets Position to node, which is in the file of scope.
func (r *Recorder) MoveTo(node *syntax.Node, scope *Scope) {
	r.Position = suite.Location{Path: scope.Module.Path, Line: node.Line, Source: node.Source}
}

// RunSubtest runs one case of a test. A skip in body does not affect the other cases.
func (r *Recorder) RunSubtest(body func()) {
	state := r.testState
	r.effects = slices.Clip(r.effects)
	r.Mocks = slices.Clip(r.Mocks)
	r.flow.Within(&Region{Kind: InTest}, body)
	r.testState = state
}

// Skip disables the rest of the test where condition holds.
func (r *Recorder) Skip(condition *term.Term, reason suite.DisableReason) {
	r.flow.Branch(term.Truth(condition), func() {
		r.test.Skips = append(r.test.Skips, suite.Skip{Location: r.Position, Reason: reason, Condition: r.flow.ReachCondition()})
		if r.flow.pathCondition(r.flow.findInnermost(InTest, nil)).IsTrue() {
			r.Disabled = reason
		} else {
			r.flow.markBranchEndsTest()
		}
	})
}

// Disable skips the rest of the test, and returns the value of a call that does so.
func (r *Recorder) Disable(reason suite.DisableReason) *term.Term {
	r.Skip(term.NewBool(true), reason)
	return term.Nil()
}

// Fail records that the test fails here, and returns the value of a call that does so.
func (r *Recorder) Fail() *term.Term {
	for _, assertion := range r.Capture(func() { r.Require(term.NewBool(false)) }) {
		assertion.IsFailCall = true
	}
	r.flow.markBranchEndsTest()
	return term.Nil()
}

// Assert is Require, but treats a condition that is plainly false as Fail.
func (r *Recorder) Assert(condition *term.Term) {
	if condition.IsFalse() {
		r.Fail()
	} else {
		r.Require(condition)
	}
}

// Require records that the test fails here unless condition holds.
func (r *Recorder) Require(condition *term.Term) {
	clauses := term.Clauses(term.Or(term.Not(r.flow.pathCondition(0)), condition))
	if len(clauses) == 0 {
		r.recordClause(nil, suite.AlwaysTrue)
	}
	for _, clause := range clauses {
		r.recordClause(clause, r.Disabled)
	}
}

// RequireImplicitly records a condition without which the test would crash.
func (r *Recorder) RequireImplicitly(condition *term.Term) {
	if condition.Kind == term.Bool {
		return
	}
	for _, assertion := range r.Capture(func() { r.Require(condition) }) {
		assertion.IsImplicit = true
	}
}

func (r *Recorder) recordClause(clause []*term.Term, disabled suite.DisableReason) {
	assertion := &suite.Assertion{Location: r.Position, Disabled: disabled, EffectsHash: r.effectsHash, Effects: r.effects[max(0, len(r.effects)-maxEffects):]}
	r.flow.steps.Spend(4)
	for _, alternative := range clause {
		r.flow.steps.Spend(1 + alternative.Size()/8)
		if settled := term.Truth(alternative.AssumeUnmodified()); settled != alternative && settled.ContainsFunc((*term.Term).IsCall) && !settled.IsOp("&&", "||") {
			alternative = settled
		}
		assertion.Facts = append(assertion.Facts, term.FactOf(alternative))
	}
	// Unknown code is assumed to call its callbacks.
	dropFacts(assertion, func(fact term.Fact) bool { return fact.Negated && fact.Relation == "executes" })
	if disabled == "" && (r.isMocked(assertion.MainFact()) || isFilledIn(assertion.MainFact(), assertion.Effects)) {
		assertion.Disabled = suite.Mocked
	}
	r.test.Assertions = append(r.test.Assertions, assertion)
}

// RecordEffect records an operation that was run only for its side effect.
func (r *Recorder) RecordEffect(effect *term.Term) {
	r.effectsHash = term.MixHash(r.effectsHash, effect.Key)
	r.effects = append(r.effects, effect)
}

func (r *Recorder) recordCall(call *term.Term) {
	r.test.LastCall = call
	r.test.Calls[call.Key] = call
	r.overwritten = nil
}

// Capture returns the assertions that body records.
func (r *Recorder) Capture(body func()) []*suite.Assertion {
	start := len(r.test.Assertions)
	body()
	return slices.Clip(r.test.Assertions[start:])
}

// DisableAll disables assertions, and returns the condition that one of them failed.
func DisableAll(assertions []*suite.Assertion, reason suite.DisableReason) *term.Term {
	var failures []*term.Term
	for _, assertion := range assertions {
		if assertion.Disabled == "" {
			assertion.Disabled = reason
			failures = append(failures, term.Not(assertion.Condition()))
		}
	}
	return term.Or(failures...)
}

// dropFacts removes the facts for which isUnwanted is true, unless none would be left.
func dropFacts(assertion *suite.Assertion, isUnwanted func(term.Fact) bool) {
	kept := slices.DeleteFunc(slices.Clone(assertion.Facts), isUnwanted)
	if len(kept) == 0 {
		kept = assertion.Facts
	}
	assertion.SetFacts(kept)
}

// dropRefutedGuards removes from each assertion the alternatives that another
// assertion rules out, as with "if ok" after "assert ok".
func dropRefutedGuards(assertions []*suite.Assertion) {
	if !slices.ContainsFunc(assertions, func(assertion *suite.Assertion) bool { return len(assertion.Facts) > 1 }) {
		return
	}
	isRefuted := map[uint64]bool{}
	for _, assertion := range assertions {
		if len(assertion.Facts) != 1 || assertion.Disabled != "" {
			continue
		}
		fact := assertion.MainFact()
		isRefuted[term.Not(fact.Term).Key] = true
		if fact.IsEquality() && fact.Expected.Kind == term.Bool {
			isRefuted[term.NegateIf(fact.Expected.IsTrue(), fact.Subject).Key] = true
		}
		if isNull := term.Equal(fact.Subject, term.Nil()); fact.Implies(term.FactOf(term.Not(isNull))) {
			isRefuted[isNull.Key] = true
			isRefuted[term.Not(fact.Subject).Key] = true
		}
	}
	for _, assertion := range assertions {
		if main := assertion.MainFact(); len(assertion.Facts) > 1 {
			dropFacts(assertion, func(fact term.Fact) bool { return fact.Term != main.Term && isRefuted[fact.Term.Key] })
		}
	}
}
