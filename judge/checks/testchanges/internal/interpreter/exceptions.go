package interpreter

import (
	"slices"
	"strings"

	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/suite"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// Throw fails the test, unless it happens in a callback, where it is most likely
// meant for the code under test to handle.
func (in *Interpreter) Throw(thrown *term.Term, scope *Scope) *term.Term {
	name := TypeName(thrown)
	if strings.Contains(name, "Skip") || name == "TestAbortedException" {
		return in.Disable(suite.Skipped)
	}
	isFailure := strings.HasPrefix(name, "Assertion")
	tryIndex := in.findInnermost(InTry, nil)
	switch {
	case !isFailure && slices.ContainsFunc(in.regions, func(region *Region) bool { return region.isCallback }):
		in.exitRegion(InFunction, scope.Frame, nil)
	case !isFailure && tryIndex >= 0 && in.regions[tryIndex].expectsThrow:
		if in.pathCondition(tryIndex).IsTrue() {
			in.LastOperation = nil // the test itself throws what it expects
		}
		in.exitRegion(InTry, nil, nil)
	default:
		in.Fail()
		in.exitRegion(InFunction, scope.Frame, nil)
	}
	return term.Nil()
}

// Attempt is the outcome of code that may throw.
type Attempt struct {
	Thrown *term.Term
	// Assertions holds the assertions within the code.
	Assertions []*suite.Assertion
}

// Try runs body. If expectsThrow is true, a throw statement in it is no failure.
func (in *Interpreter) Try(expectsThrow bool, body func()) Attempt {
	in.LastOperation = term.NewSymbol("nothing")
	position := in.Position
	assertions := in.Capture(func() { in.Within(&Region{Kind: InTry, expectsThrow: expectsThrow}, body) })
	in.Position = position
	if in.LastOperation == nil {
		return Attempt{term.Anything(), assertions}
	}
	return Attempt{term.Apply("thrown", in.LastOperation), assertions}
}

// TryCall runs a function, or stands for the outcome of a promise.
func (in *Interpreter) TryCall(code *term.Term, args ...*term.Term) Attempt {
	if code.Kind != term.Handle && code.Kind != term.Symbol && len(args) == 0 {
		return Attempt{Thrown: term.Apply("thrown", code)}
	}
	return in.Try(true, func() {
		if result := in.Force(in.Apply(code, NewCall(args...))); result.IsOp("index") {
			in.LastOperation = result
		}
	})
}

// Throws returns the condition that an error of errorType was thrown. Null stands for any type.
func (a Attempt) Throws(errorType *term.Term) *term.Term {
	switch {
	case a.Thrown.IsOp("anything"):
		return term.NewBool(true)
	case errorType.Kind == term.Null:
		return term.Not(term.Equal(a.Thrown, errorType))
	}
	return term.Apply("isa", a.Thrown, errorType)
}

// CatchesAnyFailure reports whether catching one of types catches a failed assertion.
func (in *Interpreter) CatchesAnyFailure(types ...*term.Term) bool {
	return len(types) == 0 || slices.ContainsFunc(types, func(errorType *term.Term) bool {
		if errorType.Kind == term.List {
			return in.CatchesAnyFailure(errorType.Args...)
		}
		return (errorType.Kind == term.Null || TypeName(errorType) != "") && in.Language.CatchesFailure(TypeName(errorType))
	})
}

// ExpectThrow requires that attempt threw an error of errorType whose text matches message, which may be nil.
func (in *Interpreter) ExpectThrow(attempt Attempt, errorType, message *term.Term) {
	errorType = in.Snapshot(errorType)
	if in.CatchesAnyFailure(errorType) {
		DisableAll(attempt.Assertions, suite.Swallowed)
	}
	in.Require(attempt.Throws(errorType))
	if message != nil && message.Kind != term.Null && !attempt.Thrown.IsOp("anything") {
		in.Require(term.Apply("matches", term.Apply("str", attempt.Thrown), in.Snapshot(message)))
	}
}

func runTry(in *Interpreter, node *syntax.Node, scope *Scope) {
	outerOperation := in.LastOperation
	attempt := in.Try(false, func() { in.Eval(node.Child(0), scope) })
	// A jump out of the body does not stop a handler, which runs instead of it.
	hasJumped := in.HasJumped()
	isCaught := term.NewBool(false)
	for _, handler := range node.Child(1).Children {
		isCaught = term.Or(isCaught, runHandler(in, handler, scope, attempt))
	}
	if !hasJumped {
		in.Branch(term.Not(isCaught), func() { in.Eval(node.Child(2), scope) })
	}
	if finally := node.Child(3); finally != nil {
		if slices.ContainsFunc(finally.Children, func(child *syntax.Node) bool { return child.HasKind(syntax.Return) }) {
			DisableAll(attempt.Assertions, suite.Swallowed)
		}
		in.Within(&Region{Kind: InBlock}, func() { in.Eval(finally, scope) })
	}
	if in.LastOperation == nil {
		in.LastOperation = outerOperation
	}
}

// runHandler runs one catch clause, and returns the condition on which it suppresses an exception.
func runHandler(in *Interpreter, node *syntax.Node, scope *Scope, attempt Attempt) *term.Term {
	types := in.SnapshotAll(in.EvalAll(node.Child(0).Children, scope))
	isCaught := attempt.Throws(term.Nil())
	if len(types) > 0 {
		isCaught = attempt.Throws(term.New(term.List, "", types...))
	}
	runBody := func() {
		in.Within(&Region{Kind: InBlock}, func() {
			in.BindPattern(node.Child(1), attempt.Thrown, scope, true)
			in.Eval(node.Child(2), scope)
		})
	}
	// An unconditional failure after a call says that the call must throw.
	for _, assertion := range attempt.Assertions {
		if len(assertion.Facts) == 0 && assertion.Disabled == "" {
			assertion.SetFacts([]term.Fact{term.FactOf(isCaught)})
			runBody()
			return term.NewBool(false)
		}
	}
	// So does counting the assertions, if they are all in the handler.
	if len(attempt.Assertions) == 0 && in.Mentions(" assertions expect ", " hasAssertions ") && ContainsNode(node, syntax.Name, "expect") {
		in.MoveTo(node, scope)
		in.Require(isCaught)
	}
	handler := &Region{Kind: InBranch, condition: isCaught}
	failure := term.NewBool(false)
	if in.CatchesAnyFailure(types...) {
		failure = DisableAll(attempt.Assertions, suite.Swallowed)
	}
	if !failure.IsFalse() {
		handler.condition = failure
	}
	added := in.Capture(func() { in.Within(handler, runBody) })
	if handler.endsTest {
		for _, assertion := range added {
			assertion.IsImplicit = assertion.IsImplicit || failure.IsFalse() // it would fail without the handler too
		}
		return term.NewBool(false)
	}
	for _, assertion := range attempt.Assertions {
		if assertion.Disabled == "" && len(assertion.Facts) > 0 {
			assertion.SetFacts(append([]term.Fact{term.FactOf(isCaught)}, assertion.Facts...))
		}
	}
	return handler.condition
}
