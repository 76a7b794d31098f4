package python

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/interpreter"
	"github.com/org/loopward/judge/checks/testchanges/internal/suite"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// testCase is one test function as pytest or unittest runs it.
type testCase struct {
	*python
	function *interpreter.Closure
	class    *interpreter.Class
	instance *term.Term
	marks    []*term.Term
	// providers lists the scopes that define fixtures, nearest first.
	providers   []*interpreter.Scope
	isCollected bool
	// values holds the parameters and the fixtures that are set up.
	values map[string]*term.Term
}

func (p *python) CollectTests(module *interpreter.Module) {
	base := path.Base(module.Path)
	outer := testCase{python: p, providers: []*interpreter.Scope{module.Scope}, isCollected: strings.HasPrefix(base, "test") || strings.HasSuffix(base, "_test.py")}
	for _, directory := range interpreter.ListAncestors(module.Path) {
		if conftest := p.Modules[path.Join(directory, "conftest.py")]; conftest != nil {
			outer.providers = append(outer.providers, conftest.Scope)
		}
	}
	if hook := module.Scope.Names["load_tests"]; hook != nil && interpreter.ClosureOf(hook) != nil { // unittest runs only what it returns
		node := interpreter.ClosureOf(hook).Node
		usesArguments := interpreter.ContainsNode(node.Child(1), syntax.Name, node.Child(0).Child(0).Child(0).DottedName(), node.Child(0).Child(1).Child(0).DottedName())
		outer.isCollected = outer.isCollected && usesArguments
	}
	outer.collect(module.Scope.Order, func(name string) *term.Term { return module.Scope.Names[name] })
}

// collect plans the tests among the names of a module or a class.
func (c testCase) collect(names []string, find func(name string) *term.Term) {
	if marks := find("pytestmark"); marks != nil {
		c.marks = slices.Concat(c.marks, interpreter.ListItems(marks))
	}
	if isEnabled := find("__test__"); isEnabled != nil && isEnabled.IsFalse() {
		c.isCollected = false
	}
	for _, name := range names {
		switch ref := find(name).Ref.(type) {
		case *interpreter.Closure:
			isImported := c.class == nil && ref.Scope.Module.Path != c.Path && ref.Wrapped == nil
			if strings.HasPrefix(name, "test") && ref.FindDecorator("fixture") == nil && !isImported {
				c.plan(name, ref)
			}
		case *interpreter.Class:
			isLocal := ref.Scope.Module != nil && ref.Scope.Module.Path == c.Path && !slices.Contains(c.providers, ref.Scope)
			if isLocal && (strings.HasPrefix(name, "Test") || strings.HasSuffix(name, "Test") || ref.Extends("TestCase") || ref.Extends("Test")) {
				c.collectClass(ref)
			}
		}
	}
}

func (c testCase) plan(name string, function *interpreter.Closure) {
	c.function = function
	c.marks = slices.Concat(c.marks, function.Decorators)
	plan := interpreter.Plan{Name: name, Node: unwrapFunction(function).Node, Scope: unwrapFunction(function).Scope, Run: c.run}
	if c.class != nil {
		plan.Group = c.class.Name
	}
	c.AddTest(plan)
}

func (c testCase) collectClass(class *interpreter.Class) {
	c.class = class
	for _, ancestor := range slices.Backward(class.Ancestors()) {
		c.providers = append([]*interpreter.Scope{ancestor.Scope}, c.providers...)
		c.marks = slices.Concat(c.marks, ancestor.Decorators)
	}
	if !class.Extends("TestCase") && !class.Extends("Test") {
		c.isCollected = c.isCollected && class.Find("__init__") == nil && strings.HasPrefix(class.Name, "Test")
	} else if run := class.Find("run"); run != nil && interpreter.ClosureOf(run) != nil { // an override must pass the call on
		c.isCollected = c.isCollected && interpreter.ContainsNode(interpreter.ClosureOf(run).Node, syntax.Member, "run")
	}
	c.collect(class.MemberNames(), class.Find)
}

// maxWrappers ends a cycle of functions that wrap each other.
const maxWrappers = 20

// unwrapFunction returns the function whose parameters a runner sees.
func unwrapFunction(function *interpreter.Closure) *interpreter.Closure {
	for i := 0; function.Wrapped != nil && i < maxWrappers; i++ {
		function = function.Wrapped
	}
	return function
}

// listParameters lists the parameters that a runner fills.
func listParameters(function *interpreter.Closure, isMethod bool) []string {
	var names []string
	for i, parameter := range unwrapFunction(function).Parameters() {
		isReceiver := i == 0 && isMethod && function.FindDecorator("staticmethod") == nil
		if parameter.Child(0).HasKind(syntax.Name) && parameter.Child(1) == nil && !isReceiver {
			names = append(names, parameter.Child(0).Text)
		}
	}
	return names
}

func (c testCase) run() {
	attribute := c.function.FindDecorator("__test__")
	c.Skip(term.NewBool(!c.isCollected || (attribute != nil && attribute.Arg(0).IsFalse())), suite.NotCollected)
	c.values = map[string]*term.Term{}
	c.applyMarks(c.marks)
	c.expandParameters(slices.Concat(c.marks, c.generateMarks()))
}

// generateMarks returns the rows that pytest_generate_tests gives the test, as marks.
func (c testCase) generateMarks() []*term.Term {
	var marks, names []*term.Term
	for _, name := range listParameters(c.function, c.class != nil) {
		names = append(names, term.NewString(name))
	}
	parametrize := interpreter.NewFunction(func(call *interpreter.Call) *term.Term {
		marks = append(marks, term.New(term.Call, "parametrize", call.AllArgs()...))
		return term.Nil()
	})
	metafunc := c.NewCell(term.NewRecord("metafunc", term.NewString("fixturenames"), c.NewList(names...), term.NewString("parametrize"), parametrize))
	for _, provider := range c.providers {
		if hook := provider.Names["pytest_generate_tests"]; hook != nil && provider.Class == nil {
			c.Apply(hook, interpreter.NewCall(metafunc))
		}
	}
	return marks
}

func (c testCase) applyMarks(marks []*term.Term) {
	for _, mark := range marks {
		call := interpreter.CallOf(mark)
		condition := cmp.Or(call.Option(0, "condition"), term.NewBool(true))
		switch call.Name {
		case "skip":
			c.Disable(suite.Skipped)
		case "skipif", "skipIf", "skipUnless":
			c.Skip(term.NegateIf(call.Is("skipUnless"), c.Truth(condition)), suite.Skipped)
		case "xfail", "expectedFailure":
			c.Skip(c.Truth(condition), suite.ExpectedFailure)
		case "patch", "object":
			c.applyPatch(call)
		}
	}
}

// expandParameters runs the test for each combination of the rows that marks give.
func (c testCase) expandParameters(marks []*term.Term) {
	if len(marks) == 0 {
		c.runWithFixtures()
		return
	}
	mark := interpreter.CallOf(marks[0])
	columns := mark.Option(0, "argnames")
	rows := mark.Option(1, "argvalues")
	if !mark.Is("parametrize") || columns == nil || rows == nil {
		c.expandParameters(marks[1:])
		return
	}
	names := splitNames(c.Snapshot(columns))
	c.ForEach(rows, func(row *term.Term) bool {
		c.RunSubtest(func() {
			inner := c
			inner.values = maps.Clone(c.values)
			if param := interpreter.CallOf(row); param.IsQualified("pytest.param") {
				row = c.NewList(param.Args...)
				c.applyMarks(interpreter.ListItems(cmp.Or(param.Option(-1, "marks"), term.Nil())))
			} else if len(names) == 1 && columns.Kind == term.String {
				row = c.NewList(row)
			}
			for i, name := range names {
				inner.values[name] = c.ItemAt(row, i)
			}
			if indirect := mark.Option(2, "indirect"); indirect != nil && c.Truth(indirect).IsTrue() && len(names) > 0 {
				inner.values["request"] = c.newRequest(inner.values[names[0]])
				delete(inner.values, names[0])
			}
			inner.expandParameters(marks[1:])
		})
		return true
	})
}

func (c testCase) newRequest(param *term.Term) *term.Term {
	return c.NewCell(term.NewRecord("request", term.NewString("param"), param))
}
