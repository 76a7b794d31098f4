package interpreter

import (
	"slices"
	"strings"

	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/suite"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

const (
	// maxNestedIterations is how often nested loops are unrolled together. Past it
	// an inner loop runs once, on a symbolic item.
	maxNestedIterations = 2000
	// maxWhileIterations is how often a counting loop is unrolled.
	maxWhileIterations = 100
)

// RunStatements runs nodes in scope, and returns the last value. Named functions
// and imports are hoisted.
func (in *Interpreter) RunStatements(nodes []*syntax.Node, scope *Scope) *term.Term {
	for _, node := range nodes {
		if isHoisted(node) {
			in.Eval(node, scope)
		}
	}
	return in.RunInOrder(slices.DeleteFunc(slices.Clone(nodes), isHoisted), scope)
}

// RunInOrder runs nodes in scope until one jumps, and returns the last value.
func (in *Interpreter) RunInOrder(nodes []*syntax.Node, scope *Scope) *term.Term {
	value := term.Nil()
	for _, node := range nodes {
		if in.HasJumped() {
			break
		}
		value = in.Eval(node, scope)
	}
	return value
}

func isHoisted(node *syntax.Node) bool {
	return (node.HasKind(syntax.Func) && node.Text != "") || node.HasKind(syntax.Import)
}

func runStatement(in *Interpreter, node *syntax.Node, scope *Scope) *term.Term {
	switch node.Kind {
	case syntax.Block, syntax.Invalid:
		if !isDeclarationGroup(node) {
			scope = in.newBlockScope(scope)
		}
		return in.RunStatements(node.Children, scope)
	case syntax.Func:
		return in.DeclareFunction(node, scope, NewClosure(node, scope).Term())
	case syntax.Class:
		return in.DefineClass(node, scope).Term()
	case syntax.Import:
		in.runImport(node, scope)
	case syntax.ExpressionStatement:
		in.RunDiscarded(node, scope)
	case syntax.Assign, syntax.Declare:
		value := in.Eval(node.Child(1), scope)
		in.BindPattern(node.Child(0), value, scope, node.HasKind(syntax.Declare))
		return value
	case syntax.If:
		return runIf(in, node, scope)
	case syntax.For:
		runFor(in, node, scope)
	case syntax.While:
		runWhile(in, node, scope)
	case syntax.Try:
		runTry(in, node, scope)
	case syntax.Switch:
		in.Within(&Region{Kind: InLoop}, func() { in.Eval(node.Child(0), scope) })
	case syntax.Defer:
		scope.Frame.deferred = append(scope.Frame.deferred, func() { in.Eval(node.Child(0), scope) })
	case syntax.Return:
		if value := in.Eval(node.Child(0), scope); !in.HasJumped() {
			in.exitRegion(InFunction, scope.Frame, value)
		}
	case syntax.Break:
		in.exitRegion(InLoop, scope.Frame, nil)
	case syntax.Continue:
		in.exitRegion(InIteration, scope.Frame, nil)
	case syntax.Throw:
		thrown := in.Eval(node.Child(0), scope)
		in.MoveTo(node, scope)
		in.Throw(thrown, scope)
	case syntax.Assert:
		condition := in.Truth(in.Eval(node.Child(0), scope))
		in.MoveTo(node, scope)
		in.Assert(condition)
	}
	return term.Nil()
}

// isDeclarationGroup reports whether a block stands for one statement that declares several names.
func isDeclarationGroup(block *syntax.Node) bool {
	return !strings.HasPrefix(block.Source, "{") && !slices.ContainsFunc(block.Children, func(child *syntax.Node) bool {
		isDeclaration := slices.ContainsFunc([]syntax.Kind{syntax.Declare, syntax.Import, syntax.Class, syntax.Func}, child.HasKind)
		return !isDeclaration && (!child.HasKind(syntax.Block) || !isDeclarationGroup(child))
	})
}

// RunDiscarded runs an expression statement, and returns the assertions within it.
func (in *Interpreter) RunDiscarded(statement *syntax.Node, scope *Scope) []*suite.Assertion {
	expression := statement.Child(0)
	var value *term.Term
	assertions := in.Capture(func() { value = in.Eval(expression, scope) })
	switch {
	case value.Kind <= term.Symbol, value.Kind == term.Handle, expression.HasKind(syntax.Assign):
	case value.IsCall() && len(assertions) == 0 && StartsWithWord(value.Name, "assert", "verify", "expect", "check", "test"):
		// An unknown function with such a name may assert, but only the first two surely do.
		in.MoveTo(expression, scope)
		if predicate := term.Predicate(value.Name, value.Args...); StartsWithWord(value.Name, "assert", "verify") {
			in.Require(predicate)
		} else {
			in.RequireImplicitly(predicate)
			in.RecordEffect(value)
		}
	default:
		if value.IsOp("index", "+", "-", "*", "/") {
			in.LastOperation = value
		}
		in.RecordEffect(value)
		applyInPlaceSort(in, expression, scope)
	}
	return assertions
}

// applyInPlaceSort leaves a variable that call sorts with what a sorted copy would hold.
func applyInPlaceSort(in *Interpreter, call *syntax.Node, scope *Scope) {
	target := call.Child(0).Child(0)
	switch name := call.DottedName(); {
	case !call.HasKind(syntax.Call):
		return
	case strings.HasPrefix(name, "sort."), strings.HasPrefix(name, "slices.Sort"), name == "Collections.sort", name == "Arrays.sort":
		target = call.Child(1)
	case !StartsWithWord(LastName(name), "sort"):
		return
	}
	if target.HasKind(syntax.Name) {
		if list := in.Lookup(target.Text, scope); list.Kind > term.Symbol && list.Kind != term.Handle {
			in.AssignOuter(target.Text, term.Apply("sorted", list), scope)
		}
	}
}

func runIf(in *Interpreter, node *syntax.Node, scope *Scope) *term.Term {
	condition := in.simplify(in.Truth(in.Eval(node.Child(0), scope)))
	values := []*term.Term{term.Nil(), term.Nil()}
	var jumped [2]bool
	assertions := in.Capture(func() {
		for i := range values {
			in.Branch(term.NegateIf(i == 1, condition), func() {
				values[i] = in.Eval(node.Child(1+i), scope)
				jumped[i] = in.HasJumped()
			})
		}
	})
	// The condition identifies a failure better than its message does.
	for _, assertion := range assertions {
		if assertion.IsFailCall && condition.Kind != term.Bool {
			assertion.IsFailCall = false
			assertion.Location = suite.Location{Path: scope.Module.Path, Line: node.Line, Source: node.Source}
		}
	}
	if jumped[0] != jumped[1] { // the side that jumps has no value
		condition = term.NewBool(jumped[1])
	}
	return term.Choice(condition, values[0], values[1])
}

// ForEach calls visit for each item of iterable, on the item's condition, until visit returns false.
func (in *Interpreter) ForEach(iterable *term.Term, visit func(item *term.Term) bool) {
	iterable = in.Force(iterable)
	outerCount := in.iterationCount
	items, isKnown := term.Items(Contents(iterable))
	if !isKnown || (outerCount > 1 && len(items) > 1 && len(items)*outerCount > maxNestedIterations) {
		items = []*term.Term{term.Spread(in.Snapshot(iterable))}
	}
	in.iterationCount *= max(1, len(items))
	shouldContinue := true
	for i := 0; i < len(items) && shouldContinue; i++ {
		in.Spend(1)
		condition, item := term.SplitItem(items[i])
		in.Branch(condition, func() { shouldContinue = visit(item) })
	}
	in.iterationCount = outerCount
}

// ForEachRow calls run with the items of each row, or once without any if rows is nil.
func (in *Interpreter) ForEachRow(rows *term.Term, run func(args []*term.Term)) {
	if rows == nil {
		run(nil)
		return
	}
	in.ForEach(rows, func(row *term.Term) bool {
		if list := Contents(row); list.IsFixedList() {
			run(list.Args)
		} else {
			run([]*term.Term{row})
		}
		return true
	})
}

func runFor(in *Interpreter, node *syntax.Node, scope *Scope) {
	iterable := in.Eval(node.Child(1), scope)
	if node.Text == "keyed" {
		if iterable.Kind == term.Number {
			iterable = term.Apply("range", iterable)
		}
		iterable = in.Enumerate(iterable)
	}
	loop := &Region{Kind: InLoop}
	in.Within(loop, func() {
		in.ForEach(iterable, func(item *term.Term) bool {
			inner := in.newBlockScope(scope)
			in.BindPattern(node.Child(0), item, inner, true)
			in.Within(&Region{Kind: InIteration}, func() { in.Eval(node.Child(2), inner) })
			return !loop.isDone
		})
		if !loop.isDone {
			in.Eval(node.Child(3), scope)
		}
	})
}

func runWhile(in *Interpreter, node *syntax.Node, scope *Scope) {
	outerCount := in.iterationCount
	in.iterationCount *= maxWhileIterations / 4
	loop := &Region{Kind: InLoop}
	in.Within(loop, func() {
		for range min(maxWhileIterations, max(1, maxNestedIterations/outerCount)) {
			condition := term.NewBool(true)
			if node.Child(0) != nil {
				condition = in.Truth(in.Eval(node.Child(0), scope))
			}
			if condition.Kind != term.Bool {
				condition = term.Executes(condition)
			}
			guardCount := in.countJumpGuards()
			in.Branch(condition, func() {
				in.Within(&Region{Kind: InIteration}, func() { in.Eval(node.Child(1), scope) })
				in.Eval(node.Child(2), scope)
			})
			if !condition.IsTrue() || loop.isDone || in.countJumpGuards() > guardCount {
				break // the loop ended, or unknown code decides when it does
			}
		}
	})
	in.iterationCount = outerCount
}
