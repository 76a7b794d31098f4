package interpreter

import (
	"slices"
	"strings"

	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// Mock is a part of the code under test that a test has replaced: the function
// Name of Owner, or else of Module. Without Name it is all of Module.
type Mock struct {
	Owner        *term.Term
	Name, Module string
}

// AddMock records that the function name of owner is replaced.
func (in *Interpreter) AddMock(owner *term.Term, name string) {
	in.Mocks = append(in.Mocks, Mock{Owner: in.Snapshot(owner), Name: name})
}

// isMocked reports whether fact is about a value that a test double returned, or that the test overwrote.
func (r *Recorder) isMocked(fact term.Fact) bool {
	if strings.HasPrefix(fact.Relation, "?") {
		return false
	}
	for _, store := range r.overwritten {
		field := store.Args[0]
		isExpectedField := field.IsOp("index") && field.Args[0].Key == fact.Subject.Key && fact.Expected.AssumeUnmodified().Get(field.Args[1]) != nil
		if field.Key == fact.Subject.Key || isExpectedField {
			return true
		}
	}
	for call := fact.Subject.OutermostCall(); call != nil; call = call.Args[0].OutermostCall() {
		isMockMethod := call.Kind == term.Method && IsMock(call.Args[0]) && !isMockFactory(call)
		if isMockMethod || slices.ContainsFunc(r.Mocks, func(mock Mock) bool { return mock.replacesCall(call) }) {
			return true
		}
		if call.Kind != term.Method {
			break
		}
	}
	return false
}

func (m Mock) replacesCall(call *term.Term) bool {
	switch {
	case m.Module != "":
		return strings.HasPrefix(call.Origin, m.Module+":") && (m.Name == "" || m.Name == call.Name)
	case call.Name != m.Name:
		return false
	case call.Kind == term.Call:
		return m.Owner.Kind == term.Symbol || m.Owner.IsOp("index")
	}
	owner := TypeName(m.Owner)
	if owner == "prototype" && len(m.Owner.Args) > 0 {
		owner = m.Owner.Args[0].Name
	}
	return call.Args[0].Key == m.Owner.Key || call.Args[0].Name == owner
}

// IsMock reports whether t is a test double, or a part of one.
func IsMock(t *term.Term) bool {
	for (t.Kind == term.Method && !isMockFactory(t)) || t.IsOp("index") {
		t = t.Args[0]
	}
	return t.IsCall() && isMockFactory(t)
}

func isMockFactory(call *term.Term) bool {
	return slices.Contains([]string{"Mock", "MagicMock", "AsyncMock", "mock", "create_autospec"}, call.Name) || strings.HasPrefix(call.Name, "NewMock") ||
		slices.Contains([]string{"vi.fn", "jest.fn", "sinon.stub", "mock.patch", "patch.object"}, QualifiedName(call.Origin)) ||
		(call.Kind == term.Method && call.Name == "new" && strings.HasPrefix(call.Args[0].Name, "Mock"))
}

// insertMethods lists the methods that put their arguments into a collection.
var insertMethods = []string{"update", "setdefault", "extend", "append", "insert", "push", "add", "addAll", "put", "putAll", "[:]"}

// isFilledIn reports whether the test itself put the expected value into the
// result that it asserts on. A constructor's result is meant to be filled.
func isFilledIn(fact term.Fact, effects []*term.Term) bool {
	result := fact.Subject
	if result.IsOp("index") {
		result = result.Args[0]
	}
	if !fact.IsEquality() || result.Kind != term.Call || IsCapitalized(result.Name) {
		return false
	}
	expected := fact.Expected.AssumeUnmodified()
	return slices.ContainsFunc(effects, func(effect *term.Term) bool {
		return effect.Kind == term.Method && effect.Args[0].Key == result.Key && slices.Contains(insertMethods, effect.Name) &&
			slices.ContainsFunc(effect.Args[1:], func(arg *term.Term) bool { return arg.Contains(expected) })
	})
}
