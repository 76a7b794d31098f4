package term

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Equal is the condition that two values are the same.
func Equal(a, b *Term) *Term { return Apply("==", a, b) }

// Near is the condition that two numbers differ by at most a tolerance.
func Near(a, b, tolerance *Term) *Term { return Apply("near", a, b, tolerance) }

// Anything is a value that equals every other.
func Anything() *Term { return New(Op, "anything") }

// getSubjectRank is higher for a term that is more likely the subject of an assertion than its expected value.
func getSubjectRank(t *Term) int {
	switch {
	case t.IsConstant(), t.IsOp("approx", "anything", "like"), t.IsOp("set") && t.Args[0].IsConstant():
		return 0
	case t.Kind <= Record:
		return 1
	case t.Kind == Escaped:
		return 2
	case !t.ContainsFunc(func(part *Term) bool { return part.Kind == Call || part.Kind == Method }):
		return 3
	case t.Kind == Call && t.Name != strings.ToLower(t.Name[:min(1, len(t.Name))])+t.Name[min(1, len(t.Name)):]:
		return 4 // a constructor
	}
	return 5
}

// orderSubjectFirst puts the subject first.
func orderSubjectFirst(a, b *Term) (subject, expected *Term) {
	if cmp.Or(cmp.Compare(getSubjectRank(a), getSubjectRank(b)), cmp.Compare(a.size, b.size), cmp.Compare(a.Key, b.Key)) < 0 {
		return b, a
	}
	return a, b
}

// maxDistributedSize is the largest choice whose sides are compared one by one.
const maxDistributedSize = 300

func foldRelation(op string, args []*Term) *Term {
	a := args[0]
	if op == "empty" {
		return foldEmpty(a)
	}
	if len(args) < 2 {
		return nil
	}
	b := args[1]
	if slices.Contains([]string{"==", "===", "<", "<=", "+"}, op) && a.IsOp("choice") != b.IsOp("choice") && (a.IsConstant() || b.IsConstant()) && a.size+b.size <= maxDistributedSize {
		if a.IsOp("choice") {
			return Choice(a.Args[0], Apply(op, a.Args[1], b), Apply(op, a.Args[2], b))
		}
		return Choice(b.Args[0], Apply(op, a, b.Args[1]), Apply(op, a, b.Args[2]))
	}
	switch op {
	case "==", "===":
		return foldEqual(op, a, b)
	case ">":
		return Apply("<", b, a)
	case ">=":
		return Apply("<=", b, a)
	case "<", "<=":
		return foldLess(op, a, b)
	case "near":
		return foldNear(a, b, args[2])
	case "contains":
		return foldContains(a, b)
	case "startswith", "endswith", "matches":
		return foldStringRelation(op, a, b)
	case "isa":
		return foldInstanceOf(a, b)
	}
	return nil
}

func foldEqual(op string, a, b *Term) *Term {
	a, b = orderSubjectFirst(unwrapCopy(a), unwrapCopy(b))
	switch {
	case a.IsOp("anything"), b.IsOp("anything"), a.Key == b.Key && a.hasEscaped == b.hasEscaped:
		return NewBool(true)
	case b.Kind == Symbol && b.Name == "ANY":
		return NewBool(true)
	case a.IsOp("exact") && b.IsOp("exact"): // a lossless serialization
		return Apply(op, a.Args[0], b.Args[0])
	case a.IsOp("sum") && b.Key == NewNumber(0).Key && a.Args[0].Kind == List:
		return foldZeroSum(a.Args[0])
	case b.IsOp("like"):
		return foldAsymmetricMatcher(a, b)
	case b.IsOp("approx"):
		return Near(a, b.Args[0], b.Args[1])
	case a.IsOp("approx"):
		return Near(b, a.Args[0], a.Args[1])
	case a.IsConstant() && b.IsConstant(), b.Kind == Null && (a.Kind <= Record || a.Kind == Handle || a.IsCondition() || (a.Kind == Escaped && a.Args[0].Kind == Record)):
		return NewBool(false)
	case b.Kind == Bool && (a.IsCondition() || a.IsOp("bool")):
		return Choice(b, a, Not(a))
	case a.Kind == b.Kind && ((a.IsFixedList() && b.IsFixedList()) || a.Kind == Record):
		return foldPairwise(op, a, b)
	case a.IsOp("set") && b.IsOp("set") && a.Args[0].IsFixedList() && b.Args[0].IsFixedList() && len(b.Args[0].Args) == 1:
		return foldPairwise(op, a.Args[0], Apply("*", b.Args[0], NewNumber(float64(len(a.Args[0].Args)))))
	case a.Kind == List && b.Kind == List && len(b.Args) == 0:
		return Not(a)
	case b.Key == NewNumber(0).Key && a.IsOp("len"):
		return Apply("empty", a.Args[0])
	case b.Key == NewNumber(0).Key && a.IsOp("-", "compare") && len(a.Args) == 2:
		return Equal(a.Args[0], a.Args[1])
	case b.Key == NewNumber(0).Key && a.IsOp("abs"):
		return Equal(a.Args[0], b)
	case b.Key == NewString("").Key && a.IsOp("diff") && len(a.Args) > 1:
		return foldEmptyDiff(a)
	case a.IsOp("type") && b.Kind <= Symbol:
		return Apply("isa", a.Args[0], b)
	case b.Kind != Bool:
		op = "=="
	}
	return New(Op, op, a, b)
}

// unwrapCopy returns x for [...x] and dict(x).
func unwrapCopy(t *Term) *Term {
	if t.IsOp("dict") {
		return t.Args[0]
	}
	if t.Kind == List && len(t.Args) == 1 && t.Args[0].IsOp("spread") {
		return t.Args[0].Args[0]
	}
	return t
}

// foldEmptyDiff is the condition that go-cmp finds no difference. Some of its options hide one.
func foldEmptyDiff(diff *Term) *Term {
	subject, expected := orderSubjectFirst(diff.Args[0], diff.Args[1])
	for _, option := range diff.Args[2:] {
		if name := option.Name; name != "IgnoreUnexported" && (strings.HasPrefix(name, "Ignore") || strings.HasPrefix(name, "Sort") || name == "EquateApprox") {
			subject = New(Op, "loosely", subject, option)
		}
	}
	return Equal(subject, expected)
}

// foldZeroSum is the condition that counting a list's items gives nothing.
func foldZeroSum(list *Term) *Term {
	parts := make([]*Term, len(list.Args))
	for i, item := range list.Args {
		condition, value := SplitItem(item)
		parts[i] = Not(And(condition, value))
	}
	return And(parts...)
}

// foldAsymmetricMatcher returns the condition for one of Jest's asymmetric matchers.
func foldAsymmetricMatcher(subject, matcher *Term) *Term {
	if len(matcher.Args) < 2 {
		return Not(Equal(subject, Nil()))
	}
	switch pattern := matcher.Args[1]; matcher.Args[0].Name {
	case "any":
		return Apply("isa", subject, pattern)
	case "objectContaining":
		return Subset(subject, pattern)
	case "arrayContaining":
		var parts []*Term
		for _, item := range pattern.Args {
			parts = append(parts, Apply("contains", subject, item))
		}
		return And(parts...)
	case "stringContaining":
		return Apply("contains", subject, pattern)
	}
	return Apply("matches", subject, matcher.Args[1])
}

// Subset is the condition that a value has the fields of a record, and maybe more.
func Subset(subject, fields *Term) *Term {
	if fields.Kind != Record {
		return Apply("===", subject, fields)
	}
	var parts []*Term
	for pair := range slices.Chunk(fields.Args, 2) {
		parts = append(parts, Subset(Apply("index", subject, pair[0]), pair[1]))
	}
	return And(parts...)
}

func foldPairwise(op string, a, b *Term) *Term {
	if len(a.Args) != len(b.Args) {
		return NewBool(false)
	}
	parts := make([]*Term, len(a.Args))
	for i := range parts {
		parts[i] = Apply(op, a.Args[i], b.Args[i])
	}
	return And(parts...)
}

func foldNear(a, b, tolerance *Term) *Term {
	a, b = orderSubjectFirst(a, b)
	switch {
	case a.Key == b.Key, math.IsInf(tolerance.Number, 1):
		return NewBool(true)
	case allHaveKind(Number, []*Term{a, b, tolerance}):
		return NewBool(math.Abs(a.Number-b.Number) <= tolerance.Number)
	}
	return New(Op, "near", a, b, tolerance)
}

// isDistance reports whether t is abs(a - b).
func isDistance(t *Term) bool { return t.IsOp("abs") && t.Args[0].IsOp("-") }

func foldLess(op string, a, b *Term) *Term {
	strict := op == "<"
	switch {
	case a.Key == b.Key && a.hasEscaped == b.hasEscaped:
		return NewBool(!strict)
	case a.Kind == Number && b.Kind == Number:
		return NewBool(a.Number < b.Number)
	case isDistance(a) && getSubjectRank(b) < 5:
		return Near(a.Args[0].Args[0], a.Args[0].Args[1], b)
	case isDistance(b) && getSubjectRank(a) < 5:
		return Not(Near(b.Args[0].Args[0], b.Args[0].Args[1], a))
	case a.Kind == Number && b.IsOp("len", "abs") && (a.Number < 0 || (a.Number == 0 && !strict)):
		return NewBool(true)
	case a.Kind == Number && b.IsOp("len") && ((strict && a.Number == 0) || (!strict && a.Number == 1)):
		return Not(Apply("empty", b.Args[0]))
	case b.Kind == Number && a.IsOp("len", "abs") && (b.Number < 0 || (b.Number == 0 && strict)):
		return NewBool(false)
	}
	return New(Op, op, a, b)
}

func foldEmpty(t *Term) *Term {
	if t.Kind <= Record {
		return Not(t)
	}
	return nil
}

func foldContains(container, part *Term) *Term {
	if container.Kind == String || part.Key == NewString("").Key {
		return foldStringRelation("contains", container, part)
	}
	items, ok := Items(container)
	if !ok || container.Kind == Escaped {
		return nil
	}
	options := make([]*Term, len(items))
	for i, item := range items {
		condition, value := SplitItem(item)
		options[i] = And(condition, Equal(value, part))
	}
	return Or(options...)
}

// metacharacters are the metacharacters of regular expressions, except the dot.
const metacharacters = `\^$*+?()[]{}|`

func foldStringRelation(op string, container, part *Term) *Term {
	switch inner := strings.Trim(part.Name, "^$"); {
	case part.Kind != String:
		return nil
	case part.Name == "", op == "matches" && inner == ".*":
		return NewBool(true)
	case op == "matches" && !strings.ContainsAny(part.Name, metacharacters):
		return Apply("contains", container, part)
	case op == "matches" && part.Name == "^"+inner+"$" && !strings.ContainsAny(inner, metacharacters+"."):
		return Equal(container, NewString(inner))
	case container.Kind != String, op == "matches":
		return nil
	case op == "startswith":
		return NewBool(strings.HasPrefix(container.Name, part.Name))
	case op == "endswith":
		return NewBool(strings.HasSuffix(container.Name, part.Name))
	}
	return NewBool(strings.Contains(container.Name, part.Name))
}

func foldInstanceOf(value, kind *Term) *Term {
	switch {
	case kind.IsFixedList():
		options := make([]*Term, len(kind.Args))
		for i, one := range kind.Args {
			options[i] = Apply("isa", value, one)
		}
		return Or(options...)
	case value.IsOp("choice") && value.Args[2].Kind == Null:
		return And(value.Args[0], Apply("isa", value.Args[1], kind))
	case value.Kind <= Record && value.Kind != Null, value.Kind == Handle, kind.Name == "object" && kind.Kind == Symbol:
		return NewBool(true) // the test made the value, and presumably knows its type
	case value.IsOp("thrown") && slices.Contains([]string{"Exception", "BaseException", "Error", "Throwable"}, kind.Name):
		return Not(Equal(value, Nil()))
	}
	return nil
}

// Tolerance combines an absolute and a relative tolerance around expected. Either may be nil.
func Tolerance(expected, absolute, relative *Term) *Term {
	scale := 1.0
	if expected.Kind == Number && expected.Number != 0 {
		scale = math.Abs(expected.Number)
	}
	return Apply("max", cmp.Or(absolute, NewNumber(0)), Apply("*", cmp.Or(relative, NewNumber(0)), NewNumber(scale)))
}
