// Package python implements interpreter.Language for Python, with pytest and unittest.
package python

import (
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/interpreter"
	"github.com/org/loopward/judge/checks/testchanges/internal/matchers"
	"github.com/org/loopward/judge/checks/testchanges/internal/suite"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

var standardModules = []string{
	"builtins", "math", "cmath", "statistics", "operator", "string", "itertools", "functools", "collections", "os", "json", "re", "textwrap", "heapq", "bisect",
	"base64", "hashlib", "urllib", "datetime", "calendar", "decimal", "fractions", "pathlib", "subprocess", "tempfile", "html", "unicodedata", "numpy",
}

type python struct {
	interpreter.Defaults
	assertions *matchers.Library
	// outerNames holds the names that global and nonlocal statements list, by scope.
	outerNames map[*interpreter.Scope][]string
	fixtures   map[*interpreter.Scope][]fixture
}

// New returns the language for in.
func New(in *interpreter.Interpreter) interpreter.Language {
	return &python{
		Defaults: interpreter.Defaults{Interpreter: in}, assertions: &matchers.Library{Interpreter: in},
		outerNames: map[*interpreter.Scope][]string{}, fixtures: map[*interpreter.Scope][]fixture{},
	}
}

func (p *python) RunModule(module *interpreter.Module) {
	if module.Path == p.Path {
		for _, directory := range slices.Backward(interpreter.ListAncestors(p.Path)) {
			p.LoadFirst(path.Join(directory, "conftest.py"))
		}
	}
	p.RunInOrder(module.Root.Children, module.Scope)
}

func (p *python) Import(fromPath, moduleName, name string) *term.Term {
	if value := p.GetExport(p.findModule(fromPath, moduleName), name); value != nil || name == "" {
		return value
	}
	if !strings.HasSuffix(moduleName, ".") {
		moduleName += "."
	}
	return p.GetExport(p.findModule(fromPath, moduleName+name), "")
}

func (p *python) findModule(fromPath, moduleName string) *interpreter.Module {
	name := strings.TrimLeft(moduleName, ".")
	directories := interpreter.ListAncestors(fromPath) // each may be on sys.path
	if level := len(moduleName) - len(name); level > 0 {
		directories = directories[min(level, len(directories))-1:][:1]
	}
	var candidates []string
	for _, directory := range directories {
		stem := path.Join(directory, strings.ReplaceAll(name, ".", "/"))
		candidates = append(candidates, stem+".py", stem+"/__init__.py")
	}
	return p.LoadFirst(slices.DeleteFunc(candidates, func(candidate string) bool { return candidate == fromPath })...)
}

func (p *python) ResolveName(name string, _ *interpreter.Module) *term.Term {
	if name == "__name__" {
		return term.NewString("tests")
	}
	return nil
}

// getFunctionScope returns the scope in which assignments declare names, because blocks have none.
func getFunctionScope(scope *interpreter.Scope) *interpreter.Scope {
	for scope.IsBlock {
		scope = scope.Parent
	}
	return scope
}

func (p *python) Evaluate(node *syntax.Node, scope *interpreter.Scope) *term.Term {
	switch node.Kind {
	case syntax.Block, syntax.Invalid:
		return p.RunInOrder(node.Children, getFunctionScope(scope))
	case syntax.Func:
		function := interpreter.NewClosure(node, scope)
		function.IsLazy = function.IsLazy || node.Flags&syntax.Async != 0
		return p.DeclareFunction(node, scope, p.applyDecorators(function, scope))
	case syntax.Class:
		p.Declare(scope, node.Text, term.Nil()) // a second definition replaces the first
		class := p.DefineClass(node, scope)
		class.Decorators = p.evalDecorators(node, scope)
		return class.Term()
	case syntax.OuterScope:
		for _, name := range node.Children {
			p.outerNames[scope] = append(p.outerNames[scope], name.Text)
		}
	case syntax.Import:
		// An edited import runs at once, because it may bring in a fixture that no test names.
		if node.Child(0) == nil || scope.Parent != nil || p.isEdited(node, scope) {
			return nil
		}
		p.ImportLazily(node, scope)
	case syntax.With:
		p.runWith(node, scope)
	case syntax.ExpressionStatement:
		assertions := p.RunDiscarded(node, scope)
		if name := interpreter.LastName(node.Child(0).DottedName()); name == "spawn" || (name == "submit" && p.Mentions("Executor")) {
			interpreter.DisableAll(assertions, suite.NotAwaited) // the future is discarded
		}
	default:
		return nil
	}
	return term.Nil()
}

func (p *python) isEdited(node *syntax.Node, scope *interpreter.Scope) bool {
	return p.IsInHunk(scope.Module.Path, node.Line)
}

func (p *python) evalDecorators(node *syntax.Node, scope *interpreter.Scope) []*term.Term {
	mocks := p.Mocks
	decorators := p.EvalAll(node.Annotations, scope)
	p.Mocks = mocks // a patch takes effect when the decorated function runs
	return decorators
}

// applyDecorators applies the decorators that test code defines, and records the others.
func (p *python) applyDecorators(original *interpreter.Closure, scope *interpreter.Scope) *term.Term {
	value := original.Term()
	for _, decorator := range slices.Backward(p.evalDecorators(original.Node, scope)) {
		function := interpreter.ClosureOf(value)
		switch {
		case decorator.Kind == term.Handle:
			value = p.Apply(decorator, interpreter.NewCall(value))
			if wrapper := interpreter.ClosureOf(value); wrapper != nil && function != nil && wrapper != function && wrapper.Wrapped == nil {
				wrapper.Wrapped = &interpreter.Closure{Node: wrapper.Node, Scope: wrapper.Scope}
			}
		case function != nil:
			function.Decorators = append(function.Decorators, decorator)
			if p.IsRunning && decorator.IsCall() {
				p.Escape(decorator, value) // such as a route of the application under test
			}
		}
	}
	return value
}

func (p *python) runWith(node *syntax.Node, scope *interpreter.Scope) {
	manager := p.Eval(node.Child(0), scope)
	runBody := func(entered *term.Term) *term.Term {
		p.Within(&interpreter.Region{Kind: interpreter.InBlock, Frame: scope.Frame}, func() {
			p.BindPattern(node.Child(1), entered, scope, true)
			p.Eval(node.Child(2), scope)
		})
		return term.Nil()
	}
	if native, ok := manager.Ref.(*interpreter.Native); ok && native.Wrap != nil {
		native.Wrap(runBody)
		return
	}
	if generator, ok := manager.Ref.(*interpreter.Lazy); ok {
		generator.Run(runBody)
		return
	}
	entered := p.CallMethod(manager, interpreter.NewCall(), "__enter__", "__aenter__")
	if entered == nil {
		mockCount := len(p.Mocks)
		runBody(manager)
		if interpreter.IsMock(manager) { // the patch ends with the block
			p.Mocks = p.Mocks[:max(0, min(mockCount-1, len(p.Mocks)))]
		}
		return
	}
	attempt := p.Try(false, func() { runBody(p.Force(entered)) })
	exception := term.Nil()
	if len(attempt.Assertions) == 0 {
		exception = attempt.Thrown
	}
	if result := p.CallMethod(manager, interpreter.NewCall(exception, exception, exception), "__exit__", "__aexit__"); result != nil && p.Truth(p.Force(result)).IsTrue() {
		interpreter.DisableAll(attempt.Assertions, suite.Swallowed)
	}
}

func (p *python) Bind(pattern *syntax.Node, value *term.Term, scope *interpreter.Scope) bool {
	switch {
	case pattern.HasKind(syntax.Name) && slices.Contains(p.outerNames[getFunctionScope(scope)], pattern.Text):
		p.AssignOuter(pattern.Text, value, scope)
	case pattern.HasKind(syntax.Name):
		p.Assign(getFunctionScope(scope), pattern.Text, value)
	case pattern.HasKind(syntax.Slice):
		if list := p.Eval(pattern.Child(0), scope); interpreter.CellOf(list) != nil {
			p.Update(interpreter.CellOf(list), term.Apply("list", interpreter.Contents(value)))
		} else {
			p.RecordEffect(term.New(term.Method, "[:]", p.Snapshot(list), p.Snapshot(value)))
		}
	case pattern.HasKind(syntax.List) && value.Kind != term.Handle && !interpreter.ContainsNode(pattern, syntax.Spread):
		p.RequireImplicitly(term.Equal(p.Operate("len", value), term.NewNumber(float64(len(pattern.Children)))))
		return false
	default:
		return false
	}
	return true
}

func (p *python) GetMember(object *term.Term, name string) *term.Term {
	switch cell := interpreter.CellOf(object); {
	case name == "__name__" && object.Kind == term.Handle && cell == nil:
		return term.NewString(object.Name)
	case name == "__class__" && cell != nil && cell.Class != nil:
		return cell.Class.Term()
	case object.Kind == term.Symbol && object.Origin != "" && !interpreter.IsCapitalized(object.Name): // an imported name may be a module
		return interpreter.NewQualifiedSymbol(object, name)
	}
	return nil
}

func (p *python) Equal(operator string, a, b *term.Term) *term.Term {
	return p.CompareValues(operator, a, b)
}

func (p *python) GetArguments(function *interpreter.Closure, call *interpreter.Call) []*term.Term {
	if function.This == nil {
		return call.Args
	}
	return append([]*term.Term{function.This}, call.Args...)
}

func (p *python) IsStandard(origin string) bool {
	root := origin[:strings.IndexAny(origin+".", ".:")]
	if strings.Contains(origin, ":") {
		return slices.Contains(standardModules, root)
	}
	return root != origin && slices.Contains([]string{"dict", "str", "int", "bytes"}, root)
}

func (p *python) CatchesFailure(typeName string) bool {
	return slices.Contains([]string{"AssertionError", "Exception", "BaseException"}, typeName)
}
