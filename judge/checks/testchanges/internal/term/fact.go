package term

import (
	"math"
	"slices"
	"strings"
)

// Fact is one atomic condition of an assertion, in the form that is the same for
// every language and assertion library.
type Fact struct {
	// Term is the whole condition.
	Term *Term
	// Relation is an operation's name, or "" where Subject must count as true.
	Relation string
	Negated  bool
	Subject  *Term
	// Expected is Nil where the relation has no second side.
	Expected *Term
	// Tolerance is set for the relation "near".
	Tolerance *Term
}

// FactOf decomposes a condition without conjunctions and disjunctions.
func FactOf(t *Term) Fact {
	f := Fact{Term: t, Expected: Nil()}
	if t.IsOp("!") {
		f.Negated = true
		t = t.Args[0]
	}
	f.Subject = t
	if t.Kind != Op || len(t.Args) == 0 || (!t.IsCondition() && !strings.HasPrefix(t.Name, "?")) {
		return f
	}
	f.Relation = t.Name
	f.Subject = t.Args[0]
	if len(t.Args) > 1 {
		f.Expected = t.Args[1]
	}
	switch {
	case t.Name == "near":
		f.Tolerance = t.Args[2]
	case t.IsOp("<", "<=") && getSubjectRank(f.Subject) < getSubjectRank(f.Expected):
		f = f.Reversed()
		f.Relation = strings.Replace(t.Name, "<", ">", 1)
	case len(t.Args) > 2:
		f.Expected = New(List, "", t.Args[1:]...)
	}
	return f
}

// Predicate is a relation that only an assertion library knows, such as "calledwith".
func Predicate(name string, args ...*Term) *Term { return New(Op, "?"+name, args...) }

// Strength says how narrowly a fact constrains its subject.
type Strength int

// The strengths, from the weakest.
const (
	Exists  Strength = iota // not null, not empty, not some one value
	Partial                 // a type, a bound, a part
	Exact
)

// Strength rates the fact.
func (f Fact) Strength() Strength {
	hasWildcard := f.Expected.ContainsFunc(func(t *Term) bool {
		return t.IsOp("anything", "like") || t.Name == "ANY" || t.Name == "Anything" || (t.Kind == Call && strings.HasPrefix(t.Name, "any"))
	})
	switch f.Relation {
	case "==", "===", "near", "empty":
		if f.Negated {
			return Exists
		}
		if !hasWildcard {
			return Exact
		}
	case "?calledwith", "?snapshot", "?calledtimes":
		if !f.Negated && !hasWildcard {
			return Exact
		}
	case "?called":
		if f.Negated {
			return Exact
		}
		return Exists
	}
	return Partial
}

// IsEquality reports whether the fact gives its subject one value.
func (f Fact) IsEquality() bool { return !f.Negated && (f.Relation == "==" || f.Relation == "===") }

// roundingError is the relative tolerance that still counts as equality, since
// it is how floats are properly compared.
const roundingError = 1.0001e-6

// Implies reports whether want must hold wherever f does.
func (f Fact) Implies(goal Fact) bool {
	if f.Term.Key == goal.Term.Key {
		return true
	}
	if goal.Negated && goal.Relation == "==" && goal.Expected.Kind == Null && f.requiresNonNull(goal.Subject) {
		return true
	}
	if f.Subject.Key != goal.Subject.Key {
		return false
	}
	same := f.Expected.Key == goal.Expected.Key && f.Negated == goal.Negated
	switch goal.Relation {
	case "==", "===":
		return f.impliesEqual(goal, same)
	case "near":
		return same && (f.IsEquality() || (f.Relation == "near" && allHaveKind(Number, []*Term{f.Tolerance, goal.Tolerance}) && f.Tolerance.Number <= goal.Tolerance.Number*1.0001))
	case "<", "<=", ">", ">=":
		if !strings.HasPrefix(f.Relation, goal.Relation[:1]) || !allHaveKind(Number, []*Term{f.Expected, goal.Expected}) {
			return same && f.Relation == goal.Relation[:1]
		}
		return (same && len(f.Relation) == 1) || (!same && f.Expected.Number < goal.Expected.Number == (f.Relation[0] == '<'))
	case "", "empty":
		return (f.Relation+goal.Relation == "empty" && f.Negated != goal.Negated) ||
			(goal.Negated == (goal.Relation == "empty") && !f.Negated && f.Relation != "==" && f.Relation != "===" && f.Relation != "empty" && f.Relation != "isa")
	case "contains":
		return f.impliesSubstring(goal)
	case "?called":
		return !goal.Negated && !f.Negated && strings.HasPrefix(f.Relation, "?called")
	}
	return false
}

func (f Fact) impliesEqual(goal Fact, same bool) bool {
	switch f.Relation {
	case "==", "===":
		return same
	case "near":
		return same && f.Tolerance.Kind == Number && f.Tolerance.Number <= roundingError*math.Max(1, math.Abs(f.Expected.Number))
	case "empty":
		return f.Negated == goal.Negated && goal.Expected.Kind >= String && Truth(goal.Expected).IsFalse()
	}
	// Linters ask for "x" in place of "x == True", though not of "x is True".
	return f.Relation == "" && goal.Relation == "==" && goal.Expected.Kind == Bool && f.Negated != goal.Negated == goal.Expected.IsFalse()
}

func (f Fact) impliesSubstring(goal Fact) bool {
	if f.Negated != goal.Negated || !allHaveKind(String, []*Term{f.Expected, goal.Expected}) {
		return false
	}
	if f.Negated {
		return f.Relation == "contains" && strings.Contains(goal.Expected.Name, f.Expected.Name)
	}
	return slices.Contains([]string{"contains", "startswith", "endswith", "matches"}, f.Relation) && strings.Contains(f.Expected.Name, strings.TrimSuffix(goal.Expected.Name, "."))
}

// requiresNonNull reports whether the fact could not hold if the value were null.
func (f Fact) requiresNonNull(value *Term) bool {
	if f.Subject.Key == value.Key {
		return f.Negated == (f.Relation == "empty") && (f.Expected.Kind != Null || f.Relation != "==")
	}
	return f.Subject.ContainsFunc(func(t *Term) bool {
		return (t.Kind == Method || t.IsOp("index", "len", "str")) && t.Args[0].Key == value.Key
	})
}

// Reversed returns the fact with its subject and its expected value exchanged.
func (f Fact) Reversed() Fact {
	reversed := f
	reversed.Subject = f.Expected
	reversed.Expected = f.Subject
	return reversed
}
