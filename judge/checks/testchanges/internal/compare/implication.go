package compare

import (
	"slices"

	"github.com/org/loopward/judge/checks/testchanges/internal/suite"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// knowledge is what some assertions establish.
type knowledge struct {
	// bySubterm indexes the assertions by the keys of the unknown terms in their main facts.
	bySubterm map[uint64][]*suite.Assertion
	// values holds the value that a subject is required to equal.
	values map[uint64]*term.Term
}

const (
	// maxRelated bounds how many assertions about one term are tried against another.
	maxRelated = 50
	// maxDecompositionDepth bounds how deeply an expected value is taken apart.
	maxDecompositionDepth = 4
)

func newKnowledge(assertions []*suite.Assertion) knowledge {
	k := knowledge{bySubterm: map[uint64][]*suite.Assertion{}, values: map[uint64]*term.Term{}}
	for _, assertion := range assertions {
		fact := assertion.MainFact()
		k.index(assertion, fact.Term)
		if isUnconditional(assertion) && fact.IsEquality() {
			k.values[fact.Subject.Key] = fact.Expected
		}
	}
	return k
}

func isUnconditional(assertion *suite.Assertion) bool {
	return assertion.Disabled == "" && len(assertion.Facts) == 1
}

func (k knowledge) index(assertion *suite.Assertion, subterm *term.Term) {
	related := k.bySubterm[subterm.Key]
	if subterm.IsConstant() || len(related) == maxRelated || (len(related) > 0 && related[len(related)-1] == assertion) {
		return
	}
	k.bySubterm[subterm.Key] = append(related, assertion)
	for _, arg := range subterm.Args {
		k.index(assertion, arg)
	}
}

// implies reports whether goal cannot fail while the known assertions pass.
func (k knowledge) implies(goal *suite.Assertion) bool {
	isEntailed := func(known *suite.Assertion) bool {
		return isAsEnabled(known, goal) && !slices.ContainsFunc(known.Facts, func(fact term.Fact) bool { return !slices.ContainsFunc(goal.Facts, fact.Implies) })
	}
	return len(k.bySubterm) > 0 && slices.ContainsFunc(goal.Facts, func(fact term.Fact) bool {
		return slices.ContainsFunc(k.bySubterm[fact.Subject.Key], isEntailed) || k.impliesCondition(fact.Term, 0)
	})
}

func (k knowledge) impliesCondition(condition *term.Term, depth int) bool {
	if condition.IsOp("&&") {
		return !slices.ContainsFunc(condition.Args, func(conjunct *term.Term) bool { return !k.impliesCondition(conjunct, depth) })
	}
	goal := term.FactOf(condition)
	if slices.ContainsFunc(k.bySubterm[goal.Subject.Key], func(known *suite.Assertion) bool { return isUnconditional(known) && known.MainFact().Implies(goal) }) {
		return true
	}
	// Known values may decide it, as x == [1] decides len(x) == 1.
	if term.Truth(condition.Rewrite(func(t *term.Term) *term.Term { return k.values[t.Key] })).IsTrue() {
		return true
	}
	return depth < maxDecompositionDepth && goal.IsEquality() && k.provesByParts(goal, depth+1)
}

// provesByParts reports whether a value is asserted field by field, item by item, or by two bounds.
func (k knowledge) provesByParts(goal term.Fact, depth int) bool {
	expected := goal.Expected.AssumeUnmodified()
	if expected.Kind == term.Record && len(expected.Args) > 0 {
		return k.impliesCondition(term.Subset(goal.Subject, expected), depth)
	}
	if expected.IsFixedList() {
		length := term.NewNumber(float64(len(expected.Args)))
		isProved := k.impliesCondition(term.Equal(term.Apply("len", goal.Subject), length), depth) || k.impliesCondition(term.Apply("empty", term.Apply("slice", goal.Subject, length)), depth)
		for i := 0; isProved && i < len(expected.Args); i++ {
			isProved = k.provesItem(goal.Subject, term.NewNumber(float64(i)), expected.Args[i], depth)
		}
		if isProved {
			return true
		}
	}
	return k.impliesCondition(term.And(term.Apply("<=", goal.Subject, expected), term.Apply("<=", expected, goal.Subject)), maxDecompositionDepth)
}

// provesItem reports whether list must have expected at index, by an assertion on that item or by a loop over list.
func (k knowledge) provesItem(list, index, expected *term.Term, depth int) bool {
	item := term.Apply("index", list, index)
	goal := term.Equal(item, expected)
	iteration := map[uint64]*term.Term{term.Apply("key", list).Key: index, term.Apply("each", list).Key: item}
	return k.impliesCondition(goal, depth) || slices.ContainsFunc(k.bySubterm[list.Key], func(known *suite.Assertion) bool {
		return isUnconditional(known) && known.MainFact().Term.Rewrite(func(t *term.Term) *term.Term { return iteration[t.Key] }).Key == goal.Key
	})
}
