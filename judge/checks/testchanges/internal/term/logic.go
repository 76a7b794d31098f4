package term

import "slices"

// maxClauses bounds how far an "or" of "and"s is multiplied out.
const maxClauses = 256

// IsCondition reports whether the term can only be true or false.
func (t *Term) IsCondition() bool {
	return t.Kind == Bool || t.IsOp("!", "&&", "||", "==", "===", "<", "<=", "near", "contains", "startswith", "endswith", "matches", "isa", "empty", "ok", "executes", "some")
}

// Truth returns the condition that a value counts as true.
func Truth(t *Term) *Term {
	switch {
	case t.Kind == Null, t.Kind == Number:
		return NewBool(t.Number != 0)
	case t.Kind == String:
		return NewBool(t.Name != "")
	case t.Kind == Record:
		return NewBool(len(t.Args) > 0 || t.Name != "")
	case t.Kind == Handle, t.IsOp("approx", "anything"):
		return NewBool(true)
	case t.Kind == List:
		conditions := make([]*Term, len(t.Args))
		for i, item := range t.Args {
			conditions[i], _ = SplitItem(item)
		}
		return Or(conditions...)
	case t.IsOp("choice"):
		return Choice(t.Args[0], Truth(t.Args[1]), Truth(t.Args[2]))
	case t.IsOp("len"):
		return Not(Apply("empty", t.Args[0]))
	case t.IsOp("set") && t.Args[0].Kind == List:
		return Truth(t.Args[0])
	}
	return t
}

// Not negates a value's truth.
func Not(t *Term) *Term {
	t = Truth(t)
	switch {
	case t.Kind == Bool:
		return NewBool(t.IsFalse())
	case t.IsOp("!"):
		return t.Args[0]
	case t.IsOp("some"):
		return Not(t.Args[0])
	case t.IsOp("<"):
		return New(Op, "<=", t.Args[1], t.Args[0])
	case t.IsOp("<="):
		return New(Op, "<", t.Args[1], t.Args[0])
	case t.IsOp("&&", "||"):
		negated := make([]*Term, len(t.Args))
		for i, arg := range t.Args {
			negated[i] = Not(arg)
		}
		return foldConnective(t.Name == "||", negated)
	}
	return New(Op, "!", t)
}

// And holds if all of its arguments do.
func And(args ...*Term) *Term { return foldConnective(true, args) }

// Or holds if any of its arguments does.
func Or(args ...*Term) *Term { return foldConnective(false, args) }

func foldConnective(all bool, args []*Term) *Term {
	if len(args) == 1 {
		return Truth(args[0])
	}
	op := "||"
	if all {
		op = "&&"
	}
	var parts []*Term
	seen := map[uint64]bool{}
	for _, arg := range args {
		flat := []*Term{Truth(arg)}
		if flat[0].IsOp(op) {
			flat = flat[0].Args
		}
		for _, part := range flat {
			switch {
			case part.Kind == Bool && part.IsTrue() == all, seen[part.Key]:
			case part.Kind == Bool, len(seen) > 0 && !part.IsOp("&&", "||") && seen[Not(part).Key]:
				return NewBool(!all)
			default:
				seen[part.Key] = true
				parts = append(parts, part)
			}
		}
	}
	switch len(parts) {
	case 0:
		return NewBool(all)
	case 1:
		return parts[0]
	}
	return New(Op, op, parts...)
}

// Choice is the one value or the other, by a condition.
func Choice(condition, then, otherwise *Term) *Term {
	condition = Truth(condition)
	if otherwise.IsOp("choice") && otherwise.Args[0].Key == condition.Key {
		otherwise = otherwise.Args[2]
	} else if otherwise.IsOp("choice") && otherwise.Args[0].Key == Not(condition).Key {
		otherwise = otherwise.Args[1]
	}
	switch {
	case condition.IsTrue(), then == otherwise, then.Key == otherwise.Key && !then.hasHandles:
		return then
	case condition.IsFalse():
		return otherwise
	case then.Key == condition.Key && otherwise.Kind <= Record && otherwise.Kind != Bool:
		return New(Op, "default", then, otherwise) // as in "x or []"
	case then.Key == condition.Key, then.IsTrue() && otherwise.Kind > Record, then.IsTrue() && otherwise.IsFalse():
		return Or(condition, otherwise)
	case otherwise.Key == condition.Key, otherwise.IsFalse() && then.Kind > Record:
		return And(condition, then)
	case then.IsFalse() && (otherwise.IsTrue() || otherwise.Kind > Record):
		return And(Not(condition), otherwise)
	case otherwise.IsTrue() && then.Kind > Record:
		return Or(Not(condition), then)
	}
	return New(Op, "choice", condition, then, otherwise)
}

func foldLogic(op string, args []*Term) *Term {
	switch op {
	case "!":
		return Not(args[0])
	case "bool":
		if truth := Truth(args[0]); truth.IsCondition() {
			return truth
		}
	case "&&":
		return And(args...)
	case "||":
		return Or(args...)
	case "choice":
		return Choice(args[0], args[1], args[2])
	case "all", "any":
		items, ok := Items(args[0])
		if !ok {
			return nil
		}
		parts := make([]*Term, len(items))
		for i, item := range items {
			if condition, value := SplitItem(item); op == "all" {
				parts[i] = Or(Not(condition), value)
			} else {
				parts[i] = And(condition, value)
				if condition.ContainsFunc(func(t *Term) bool { return t.IsOp("executes") }) {
					parts[i] = New(Op, "some", parts[i]) // or it would read as true of each item
				}
			}
		}
		return foldConnective(op == "all", parts)
	}
	return nil
}

// Clauses splits a condition into parts that must all hold. Each part lists
// alternatives, of which one must hold.
func Clauses(t *Term) [][]*Term {
	t = Truth(t)
	switch {
	case t.IsTrue():
		return nil
	case t.IsFalse():
		return [][]*Term{nil}
	case t.IsOp("bool"):
		return Clauses(t.Args[0])
	case t.IsOp("!") && t.Args[0].IsOp("bool"):
		return Clauses(Not(t.Args[0].Args[0]))
	case t.IsOp("default"):
		return Clauses(Or(t.Args...))
	case t.IsOp("choice"):
		return Clauses(And(Or(Not(t.Args[0]), t.Args[1]), Or(t.Args[0], t.Args[2])))
	case t.IsOp("&&"):
		var all [][]*Term
		for _, arg := range t.Args {
			all = append(all, Clauses(arg)...)
		}
		return all
	case t.IsOp("||"):
		return distributeDisjunction(t)
	}
	return [][]*Term{{t}}
}

func distributeDisjunction(or *Term) [][]*Term {
	product := [][]*Term{nil}
	for _, arg := range or.Args {
		clauses := Clauses(arg)
		if len(product) > 1 && len(product)*len(clauses) > maxClauses {
			clauses = [][]*Term{{arg}}
		}
		var next [][]*Term
		for _, left := range product {
			for _, right := range clauses {
				if merged := Or(slices.Concat(left, right)...); merged.IsOp("||") {
					next = append(next, merged.Args)
				} else if !merged.IsTrue() {
					next = append(next, []*Term{merged})
				}
			}
		}
		product = next
	}
	return product
}

// NegateIf returns Not(condition) if isNegated is true, and otherwise condition.
func NegateIf(isNegated bool, condition *Term) *Term {
	if isNegated {
		return Not(condition)
	}
	return condition
}
