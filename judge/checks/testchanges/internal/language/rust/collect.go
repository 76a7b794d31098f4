package rust

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/interpreter"
	"github.com/org/loopward/judge/checks/testchanges/internal/suite"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

func isTestFunction(node *syntax.Node) bool {
	return node.HasKind(syntax.Func) && interpreter.FindAnnotation(node, "test", "rstest", "test_case", "wasm_bindgen_test", "quickcheck") != nil
}

// listMacroTests returns the tests that each use of a simple macro generates.
func listMacroTests(macro *interpreter.Closure) []*syntax.Node {
	if macro == nil || !macro.Node.Child(1).Child(0).HasKind(syntax.Block) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(macro.Node.Child(1).Child(0).Children), func(node *syntax.Node) bool { return !isTestFunction(node) })
}

func (r *rust) CollectTests(module *interpreter.Module) {
	r.collectItems(module.Root.Children, module.Scope, "", module.Root.Annotations)
}

// collectItems plans the tests among items. inherited holds the attributes of the enclosing modules.
func (r *rust) collectItems(items []*syntax.Node, scope *interpreter.Scope, group string, inherited []*syntax.Node) {
	for _, item := range items {
		attributes := slices.Concat(inherited, item.Annotations)
		if item.HasKind(syntax.ExpressionStatement) {
			item = item.Child(0)
		}
		addTest := func(name string, run func()) {
			r.AddTest(interpreter.Plan{Name: name, Group: group, Node: item, Run: func() {
				r.applyAttributes(attributes, scope)
				run()
			}})
		}
		switch {
		case item.HasKind(syntax.Module) && scope.Names[item.Text] != nil && item.Child(0) != nil:
			if inner, ok := scope.Names[item.Text].Ref.(*interpreter.Module); ok && inner.Scope != nil {
				r.collectItems(item.Child(0).Children, inner.Scope, group+" "+item.Text, slices.Concat(attributes, item.Child(0).Annotations))
			}
		case isTestFunction(item):
			addTest(item.Text, func() { r.runTest(item, scope) })
		case item.HasKind(syntax.Call) && item.Child(1).HasKind(syntax.Block) && slices.ContainsFunc(item.Child(1).Children, isTestFunction):
			r.collectItems(item.Child(1).Children, scope, group, attributes)
		case item.HasKind(syntax.Call):
			if run := r.planMacroCall(item, scope); run != nil {
				addTest(item.Child(1).DottedName(), run)
			}
		}
	}
}

// planMacroCall returns the function that runs the tests which a macro call generates, or nil.
func (r *rust) planMacroCall(call *syntax.Node, scope *interpreter.Scope) func() {
	macro := interpreter.ClosureOf(r.Lookup(call.DottedName(), scope))
	hasTestName := strings.Contains(call.DottedName(), "test")
	switch last := call.Children[len(call.Children)-1]; {
	case len(listMacroTests(macro)) > 0:
		return func() {
			arguments := r.NewScope(scope)
			r.BindParameters(macro, r.EvalAnnotation(call, scope), arguments)
			for _, test := range listMacroTests(macro) {
				r.applyAttributes(test.Annotations, scope)
				r.runTest(test, arguments)
			}
		}
	case hasTestName && last.HasKind(syntax.Block):
		body := &syntax.Node{Kind: syntax.Func, Children: []*syntax.Node{{Kind: syntax.List}, last}}
		return func() { r.runTest(body, scope) }
	case len(call.Children) > 2 && (hasTestName || macro != nil):
		return func() {
			r.Require(term.Predicate(call.DottedName(), r.SnapshotAll(r.EvalAnnotation(call, scope).Args)...))
		}
	}
	return nil
}

// applyAttributes applies the attributes that keep a test from running.
func (r *rust) applyAttributes(attributes []*syntax.Node, scope *interpreter.Scope) {
	for _, attribute := range attributes {
		r.MoveTo(attribute, scope)
		switch name := attribute.DottedName(); {
		case name == "ignore":
			r.Disable(suite.Skipped)
		case name == "cfg":
			r.Skip(term.Not(getCfgCondition(attribute.Child(1))), suite.NotCollected)
		case name == "cfg_attr" && (attribute.Child(2).DottedName() == "ignore" || (attribute.Child(2).HasKind(syntax.Pair) && attribute.Child(2).Child(0).Text == "ignore")):
			r.Skip(getCfgCondition(attribute.Child(1)), suite.Skipped)
		}
	}
}

// getCfgCondition returns the condition of a cfg predicate in a test build.
func getCfgCondition(predicate *syntax.Node) *term.Term {
	switch {
	case predicate == nil || predicate.Source == "test":
		return term.NewBool(true)
	case strings.EqualFold(predicate.Source, "false"):
		return term.NewBool(false)
	case !predicate.HasKind(syntax.Call):
		return term.NewSymbol("cfg(" + predicate.Source + ")")
	}
	var operands []*term.Term
	for _, operand := range predicate.Children[1:] {
		operands = append(operands, getCfgCondition(operand))
	}
	if predicate.DottedName() == "any" {
		return term.Or(operands...)
	}
	return term.NegateIf(predicate.DottedName() == "not", term.And(operands...))
}

func (r *rust) runTest(function *syntax.Node, scope *interpreter.Scope) {
	var rows *term.Term
	for _, attribute := range function.Annotations {
		if name := attribute.DottedName(); name == "test_case" || name == "case" || strings.HasPrefix(name, "case.") {
			rows = r.Append(cmp.Or(rows, r.NewList()), r.NewList(r.EvalAnnotation(attribute, scope).Args...))
		}
	}
	r.ForEachRow(rows, func(row []*term.Term) {
		run := func() {
			r.CallClosure(&interpreter.Closure{Node: function, Scope: scope}, &interpreter.Call{Args: fillParameters(function, row), HasUnknownCaller: true})
		}
		shouldPanic := interpreter.FindAnnotation(function, "should_panic")
		if shouldPanic == nil {
			r.RunSubtest(run)
			return
		}
		attempt := r.Try(true, run)
		interpreter.DisableAll(attempt.Assertions, suite.ExpectedFailure)
		r.ExpectThrow(attempt, term.Nil(), r.EvalAnnotation(shouldPanic, scope).Option(-1, "expected"))
	})
}

// fillParameters gives the values of row to rstest's #[case] parameters. The others are fixtures, which are identified by name.
func fillParameters(function *syntax.Node, row []*term.Term) []*term.Term {
	isRstest := interpreter.FindAnnotation(function, "rstest") != nil
	var args []*term.Term
	for _, parameter := range function.Child(0).Children {
		if len(row) == 0 || (isRstest && interpreter.FindAnnotation(parameter, "case") == nil) {
			args = append(args, term.NewSymbol(parameter.Child(0).DottedName()))
			continue
		}
		args = append(args, row[0])
		row = row[1:]
	}
	return args
}
