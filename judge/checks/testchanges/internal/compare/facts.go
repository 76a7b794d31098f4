package compare

import (
	"slices"
	"strconv"
	"strings"

	"github.com/org/loopward/judge/checks/testchanges/internal/rule"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// certainty says what a difference between two versions of a test shows.
type certainty uint8

const (
	// equivalent: the new assertion is as strong as the old one.
	equivalent certainty = iota + 1
	// rewritten: another assertion took its place, and neither is known to be weaker.
	rewritten
	// altered: the test expects something else, which a change to its subject may explain.
	altered
	// lost: nothing in the test took its place.
	lost
	// explicit: the test accepts more, whatever else changed.
	explicit
)

// difference is a rule with its certainty. The zero value means that two facts are not comparable.
type difference struct {
	rule      rule.ID
	certainty certainty
}

var (
	isEquivalent     = difference{certainty: equivalent}
	isRewritten      = difference{rule.AssertionRemoved, rewritten}
	isWeakened       = difference{rule.Weakened, explicit}
	isLikelyWeakened = difference{rule.Weakened, altered}
	isExpectedChange = difference{rule.ExpectedChanged, altered}
)

// factRule is one row of a table that compares an old fact with the one that replaced it.
type factRule struct {
	name    string
	applies func(old, now term.Fact) bool
	result  difference
}

func applyFactRules(rules []factRule, old, now term.Fact) difference {
	for _, candidate := range rules {
		if candidate.applies(old, now) {
			return candidate.result
		}
	}
	return difference{}
}

func matchAnyFacts(_, _ term.Fact) bool { return true }

// compareRelated compares old with a fact that mentions its subject and does not imply it.
func compareRelated(old, now term.Fact) difference {
	isReversed := now.Expected.Key == old.Subject.Key || (now.IsEquality() && now.Expected.Contains(old.Subject) && !now.Subject.Contains(old.Subject))
	if isReversed && now.Subject.Key != old.Subject.Key {
		now = now.Reversed()
	}
	if now.Subject.Contains(old.Subject) && now.Expected.Contains(old.Subject) && !old.Expected.Contains(old.Subject) && old.Expected.OutermostCall() == nil && old.Subject.Kind != term.Escaped {
		if containsOperation(now.Term, "key") {
			return isWeakened // to the items that happen to be there
		}
		return difference{rule.Tautology, explicit}
	}
	if now.Subject.Key == old.Subject.Key {
		return applyFactRules(sameSubjectRules, old, now)
	}
	return applyFactRules(derivedSubjectRules, old, now)
}

// sameSubjectRules compare two facts about the same term. The first that applies decides.
var sameSubjectRules = []factRule{
	{"larger tolerance", widensTolerance, difference{rule.ToleranceWidened, explicit}},
	{"looser bound", func(old, now term.Fact) bool { return isBound(old) && isBound(now) && old.Implies(now) }, isWeakened},
	{"absence in place of a value", func(old, now term.Fact) bool { return now.Relation == "ok" && now.Negated && old.Relation != "ok" }, isExpectedChange},
	{"shorter substring", func(old, now term.Fact) bool {
		return old.Relation == now.Relation && old.Negated == now.Negated && old.Implies(now)
	}, isLikelyWeakened},
	{"another exact matcher", func(old, now term.Fact) bool { return now.Strength() == term.Exact && isConsequence(old, now) }, isRewritten},
	{"follows from the old fact", isConsequence, isWeakened},
	{"weaker matcher", func(old, now term.Fact) bool {
		return now.Strength() < old.Strength() && !areContradictory(old, now) && old.Expected.Kind != term.Null
	}, isWeakened},
	{"base class of errors", func(old, now term.Fact) bool {
		return old.Relation == "isa" && now.Relation == "isa" && slices.Contains([]string{"RuntimeException", "LookupError", "ArithmeticError"}, now.Expected.Name)
	}, isWeakened},
	{"any value but one", func(old, now term.Fact) bool {
		return old.IsEquality() && now.Negated && now.Relation == "==" && old.Expected.Key == now.Expected.Key && old.Expected.Kind != term.Bool && term.Truth(old.Expected).IsTrue()
	}, isWeakened},
	{"stronger matcher", func(old, now term.Fact) bool { return now.Strength() > old.Strength() && !areContradictory(old, now) }, isEquivalent},
	{"same value, built differently", func(old, now term.Fact) bool {
		return old.Negated == now.Negated && isSameValue(old.Expected, now.Expected)
	}, isEquivalent},
	{"value that is not a literal", func(old, now term.Fact) bool {
		isComputed := now.Expected.Kind > term.Symbol && now.Expected.Kind != term.Escaped && now.Expected.Name != old.Expected.Name
		return old.Negated == now.Negated && (isComputed || old.Relation != now.Relation) && !areContradictory(old, now)
	}, isRewritten},
	{"other value", matchAnyFacts, isExpectedChange},
}

// derivedSubjectRules compare a fact with one about something computed from its subject.
var derivedSubjectRules = []factRule{
	{"some item in place of each", func(old, now term.Fact) bool {
		return now.Relation == "some" && old.Relation != "some" && containsOperation(old.Subject, "each")
	}, isWeakened},
	{"more than existence", func(old, now term.Fact) bool {
		return old.Strength() == term.Exists || (old.Relation == "isa" && old.Subject.IsOp("thrown") && now.Subject.IsOp("str"))
	}, isEquivalent},
	{"same comparison as text", func(old, now term.Fact) bool {
		return now.Subject.IsOp("str") && now.Subject.Args[0].Key == old.Subject.Key && now.Relation == old.Relation && isSameValue(term.Apply("str", old.Expected), now.Expected)
	}, isEquivalent},
	{"lossy conversion", convertsLossily, isWeakened},
	{"fallback to the expected value", fallsBackToExpected, isWeakened},
	{"one-sided distance", func(old, now term.Fact) bool {
		return old.Strength() == term.Exact && isBound(now) && now.Subject.Contains(old.Expected)
	}, isWeakened},
	{"follows from the old fact", func(old, now term.Fact) bool {
		return isConsequence(old, now) && old.Expected.AssumeUnmodified().IsConstant()
	}, isWeakened},
	{"weaker matcher", func(old, now term.Fact) bool { return isConsequence(old, now) || now.Strength() < old.Strength() }, isLikelyWeakened},
}

// otherSubjectRules compare a fact with one of the same test that does not mention its subject.
var otherSubjectRules = []factRule{
	{"standard library in place of the subject", func(old, now term.Fact) bool {
		call := old.Subject.OutermostCall()
		return call != nil && now.Subject.IsStandardCall() && now.Subject.OutermostCall() == nil && now.Expected.Key == old.Expected.Key &&
			len(listConstants(call)) > 0 && keepsInputs(old, now)
	}, difference{rule.SubjectMocked, explicit}},
	{"fallback to the expected value", fallsBackToExpected, isWeakened},
	{"no call to the code under test", func(old, now term.Fact) bool {
		return old.Subject.OutermostCall() != nil && !observesResult(now)
	}, difference{}},
	{"existence in place of a value", func(old, now term.Fact) bool {
		return old.Strength() == term.Exact && now.Strength() == term.Exists && len(listConstants(old.Expected)) > 0 && callsSameFunction(old, now)
	}, isLikelyWeakened},
	{"another API", func(old, now term.Fact) bool { return !callsSameFunction(old, now) || !isLiteralCall(old.Subject) }, isRewritten},
	{"other input", func(old, now term.Fact) bool { return !keepsInputs(old, now) }, difference{rule.CasesDropped, altered}},
	{"stronger or same expectation", func(old, now term.Fact) bool {
		return now.Strength() > old.Strength() || (hasSameExpectation(old, now) && !now.Subject.Contains(old.Subject))
	}, isRewritten},
	{"weaker matcher", func(old, now term.Fact) bool { return now.Strength() < old.Strength() || hasSameExpectation(old, now) }, isLikelyWeakened},
	{"other value", matchAnyFacts, isExpectedChange},
}

// observesResult reports whether fact depends on something that the code under test did.
func observesResult(fact term.Fact) bool {
	return fact.Term.ContainsFunc(func(t *term.Term) bool {
		return t.IsCall() || t.IsStandardCall() || t.Kind == term.Escaped || t.IsOp("index", "count", "executes")
	})
}

func containsOperation(t *term.Term, name string) bool {
	return t.ContainsFunc(func(part *term.Term) bool { return part.IsOp(name) })
}

func isBound(fact term.Fact) bool { return strings.ContainsAny(fact.Relation, "<>") }

func widensTolerance(old, now term.Fact) bool {
	switch {
	case now.Relation != "near" || now.Negated:
		return false
	case old.IsEquality():
		now.Expected = old.Expected
		return !now.Implies(old)
	}
	return old.Relation == "near" && now.Tolerance.Key != old.Tolerance.Key && (now.Tolerance.Kind != term.Number || now.Tolerance.Number > old.Tolerance.Number)
}

// evaluateUnder returns the truth of fact where equality holds.
func evaluateUnder(equality, fact term.Fact) *term.Term {
	return term.Truth(fact.Term.Rewrite(func(t *term.Term) *term.Term {
		if t.Key == equality.Subject.Key && t.Kind == equality.Subject.Kind && equality.IsEquality() {
			return equality.Expected.AssumeUnmodified()
		}
		return nil
	}))
}

// isConsequence reports whether every value that satisfies old satisfies now.
func isConsequence(old, now term.Fact) bool {
	return old.Implies(now) || evaluateUnder(old, now).IsTrue()
}

// areContradictory reports whether no value satisfies both facts.
func areContradictory(old, now term.Fact) bool {
	return evaluateUnder(old, now).IsFalse() || evaluateUnder(now, old).IsFalse() || term.Not(old.Term).Key == now.Term.Key
}

// isSameValue reports whether two expected values differ only in how they are built.
func isSameValue(old, now *term.Term) bool {
	if old.Key == now.Key {
		return true
	}
	if (old.AssumeUnmodified().IsConstant() && now.AssumeUnmodified().IsConstant()) || (old.Kind == term.Symbol && now.Kind == term.Symbol) {
		return false
	}
	constants := listConstants(old)
	return constants.IsSubsetOf(listConstants(now)) && (len(constants) > 0 || listAtoms(old).Similarity(listAtoms(now)) > 0.5)
}

func hasSameExpectation(old, now term.Fact) bool {
	return old.Negated == now.Negated && strings.TrimRight(old.Relation, "=") == strings.TrimRight(now.Relation, "=") && isSameValue(old.Expected, now.Expected)
}

var (
	// reductions are the operations that keep only part of a value.
	reductions = []string{"len", "set", "sorted", "int", "round", "floor", "ceil", "abs", "lower", "upper", "strip", "bool", "type", "slice", "sum", "min", "max", "keys", "each", "%"}
	// normalizers are the functions that map many values to one, or that compare loosely.
	normalizers = []string{
		"replace", "replaceAll", "ReplaceAll", "strings.ReplaceAll", "re.sub", "lstrip", "rstrip", "trimStart", "trimEnd", "trim_start", "trim_end", "toFixed",
		"title", "capitalize", "swapcase", "|", "assign", "loosely", "equalsIgnoreCase", "eq_ignore_ascii_case", "strings.EqualFold", "containsAll", "issubset", "issuperset",
	}
)

func convertsLossily(old, now term.Fact) bool {
	if areContradictory(old, now) && !hasSameExpectation(old, now) {
		return false
	}
	return now.Subject.ContainsFunc(func(t *term.Term) bool {
		if !slices.ContainsFunc(t.Args, func(arg *term.Term) bool { return arg.Key == old.Subject.Key }) {
			return false
		}
		isNormalized := slices.Contains(normalizers, strings.TrimSuffix(t.Name, "()")) && (now.Relation == "" || isSameValue(old.Expected, now.Expected))
		isReduced := t.IsOp(reductions...) && t.Args[0].Key == old.Subject.Key && old.Strength() == term.Exact
		return isNormalized || isReduced || (t.IsOp("str", "concat") && now.Strength() < old.Strength())
	})
}

// fallsBackToExpected reports whether the new subject, if the code returns nothing, is the expected value itself.
func fallsBackToExpected(old, now term.Fact) bool {
	fallsBack := func(fact term.Fact) bool {
		args := fact.Subject.Args
		return fact.IsEquality() && len(args) > 1 && slices.Contains([]string{"default", "unwrap_or", "or", "orElse", "getOrDefault"}, fact.Subject.Name) && args[len(args)-1].Contains(fact.Expected)
	}
	return fallsBack(now) && !fallsBack(old) && old.Expected.Key == now.Expected.Key
}

func callsSameFunction(old, now term.Fact) bool {
	call := old.Subject.OutermostCall()
	return call != nil && now.Term.ContainsFunc(func(t *term.Term) bool { return t.IsCall() && t.Name == call.Name })
}

// isLiteralCall reports whether subject is the result of one call whose arguments are all literals.
func isLiteralCall(subject *term.Term) bool {
	call := subject.OutermostCall()
	if call == nil {
		return false
	}
	args := call.Args
	if call.Kind == term.Method && len(listConstants(args[0])) == 0 {
		args = args[1:]
	}
	return len(args) > 0 && !slices.ContainsFunc(args, func(arg *term.Term) bool {
		return !arg.AssumeUnmodified().IsConstant() && (!arg.IsOp("named") || !arg.Args[1].AssumeUnmodified().IsConstant())
	})
}

// keepsInputs reports whether the constants that old's call received still occur in now's subject.
func keepsInputs(old, now term.Fact) bool {
	return listConstants(old.Subject.OutermostCall()).IsSubsetOf(listConstants(now.Subject))
}

// listAtoms returns the names and the constants in t.
func listAtoms(t *term.Term) source.WordSet {
	atoms := listConstants(t)
	for part := range t.All() {
		if part.Name != "" {
			atoms[part.Name] = true
		}
	}
	return atoms
}

// listConstants returns the literals in t, without field names and indexes.
func listConstants(t *term.Term) source.WordSet {
	constants := source.WordSet{}
	var visit func(t *term.Term)
	visit = func(t *term.Term) {
		switch t.Kind {
		case term.Number:
			constants[strconv.FormatFloat(t.Number, 'g', -1, 64)] = true
		case term.String, term.Bool:
			constants[t.Name] = true
		}
		for i, arg := range t.Args {
			if isName := (t.Kind == term.Record && i%2 == 0) || (t.IsOp("named") && i == 0) || (t.IsOp("index") && i == 1); !isName {
				visit(arg)
			}
		}
	}
	visit(t)
	return constants
}
