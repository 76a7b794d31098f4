// Package javascript implements interpreter.Language for JavaScript and
// TypeScript, with Jest, Vitest, Mocha, Chai, Cypress and node:test.
package javascript

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/builtins"
	"github.com/org/loopward/judge/checks/testchanges/internal/interpreter"
	"github.com/org/loopward/judge/checks/testchanges/internal/matchers"
	"github.com/org/loopward/judge/checks/testchanges/internal/rule"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
	"github.com/org/loopward/judge/checks/testchanges/internal/specs"
	"github.com/org/loopward/judge/checks/testchanges/internal/suite"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

var functions = builtins.NewTable(`
	String=str Number=float Boolean=bool Set Map=dict Array.from=list Math.abs Math.round Math.trunc=int Math.floor Math.ceil Math.sqrt Math.min Math.max
	Object.keys Object.values Object.entries=items Object.fromEntries=dict Object.freeze=same Object.is=== structuredClone=same JSON.stringify=exact
	Promise.resolve=same Promise.all=same vi.mocked=same jest.mocked=same console.log=inert console.error=inert console.warn=inert console.assert=inert`)

type javaScript struct {
	interpreter.Defaults
	assertions *matchers.Library
	specs      *specs.Runner
	// customMatchers holds the functions passed to expect.extend, by their names in lower case.
	customMatchers map[string]*term.Term
}

// New returns the language for in.
func New(in *interpreter.Interpreter) interpreter.Language {
	j := &javaScript{Defaults: interpreter.Defaults{Interpreter: in}, specs: specs.NewRunner(in), customMatchers: map[string]*term.Term{}}
	j.assertions = &matchers.Library{Interpreter: in, Override: j.applyCustomMatcher}
	j.specs.BeforeTest = func() {
		in.Skip(term.NewBool(!source.HasTestName(in.Path) && !source.ContainsAny("/"+in.Path, "/__tests__/", "/test/", "Spec.", "/cypress/")), suite.NotCollected)
	}
	return j
}

// CollectTests does nothing, because describe and it plan the tests while the file runs.
func (j *javaScript) CollectTests(*interpreter.Module) {}

func (j *javaScript) Import(fromPath, specifier, name string) *term.Term {
	if !strings.HasPrefix(specifier, ".") {
		return nil
	}
	stem := path.Join(path.Dir(fromPath), specifier)
	if syntax.DetectLanguage(stem) != "" {
		stem = strings.TrimSuffix(stem, path.Ext(stem))
	}
	var candidates []string
	for _, suffix := range []string{".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", "/index.ts", "/index.js"} {
		candidates = append(candidates, stem+suffix)
	}
	return j.GetExport(j.LoadFirst(candidates...), name)
}

func (j *javaScript) ResolveName(name string, module *interpreter.Module) *term.Term {
	switch name {
	case "module":
		return j.NewCell(term.NewRecord("", term.NewString("exports"), j.GetExport(module, "")))
	case "exports":
		return j.GetExport(module, "")
	}
	return nil
}

func (j *javaScript) Evaluate(node *syntax.Node, scope *interpreter.Scope) *term.Term {
	switch {
	case node.HasKind(syntax.ExpressionStatement):
		if assertions := j.RunDiscarded(node, scope); len(assertions) > 0 && j.isFloating(node.Child(0), scope) {
			interpreter.DisableAll(assertions, suite.NotAwaited)
		}
		return term.Nil()
	case node.HasKind(syntax.Call) && node.Child(0).HasKind(syntax.Member) && node.Child(0).Text == "catch" && ignoresError(node.Child(1)):
		var promise *term.Term
		interpreter.DisableAll(j.Capture(func() { promise = j.Eval(node.Child(0).Child(0), scope) }), suite.Swallowed)
		return j.CallUnknown(nil, &interpreter.Call{Name: "catch", Receiver: promise, Args: j.EvalAll(node.Children[1:], scope)})
	}
	return nil
}

// ignoresError reports whether a promise's error handler neither rethrows nor fails the test.
func ignoresError(handler *syntax.Node) bool {
	return handler != nil && !interpreter.ContainsNode(handler, syntax.Throw) && !source.ContainsAny(interpreter.JoinIdentifiers(handler), "done", "fail", "reject")
}

// isFloating reports whether an expression statement starts work whose failure the test does not wait for.
func (j *javaScript) isFloating(expression *syntax.Node, scope *interpreter.Scope) bool {
	if expression.HasKind(syntax.Await) {
		return strings.HasSuffix(expression.Child(0).DottedName(), ".allSettled")
	}
	if expression.HasKind(syntax.Unary) {
		expression = expression.Child(0)
	}
	names := strings.Split(expression.DottedName(), ".")
	if !expression.HasKind(syntax.Call) || j.specs.WaitsForCallback || names[0] == "cy" { // Cypress queues its commands
		return false
	}
	awaits := func(function *syntax.Node) bool {
		return function.HasKind(syntax.Func) && function.Flags&syntax.Async != 0 && interpreter.ContainsNode(function, syntax.Await)
	}
	if callee := expression.Child(0); callee.HasKind(syntax.Name) {
		if function := interpreter.ClosureOf(j.Lookup(callee.Text, scope)); function != nil {
			return awaits(function.Node)
		}
	}
	last := names[len(names)-1]
	return awaits(expression.Child(0)) || ((last == "forEach" || last == "map") && awaits(expression.Child(1))) ||
		(slices.Contains(names, "resolves") && names[0] == "expect") || slices.Contains(names, "rejects") ||
		slices.Contains([]string{"then", "catch", "finally", "setTimeout", "setImmediate", "nextTick", "queueMicrotask"}, last)
}

func (j *javaScript) GetMember(object *term.Term, name string) *term.Term {
	cell := interpreter.CellOf(object)
	switch {
	case name == "should" && j.Mentions(" be should ", " not should ", " have should ", " deep should ", " equal should ", " eql should ", " include should "): // Chai
		return j.assertions.NewExpectation(object)
	case cell != nil && cell.Class == nil && cell.Value.Kind == term.Record && cell.Value.Get(term.NewString(interpreter.SpreadKey)) == nil:
		return term.Nil()
	case name == "message":
		return j.Operate("str", object)
	}
	return nil
}

func (j *javaScript) Equal(operator string, a, b *term.Term) *term.Term {
	for _, pair := range [][2]*term.Term{{a, b}, {b, a}} {
		if custom := j.CallMethod(pair[0], interpreter.NewCall(pair[1]), "asymmetricMatch"); custom != nil && operator == "==" {
			return j.Truth(custom)
		}
	}
	return j.CompareValues("===", a, b)
}

func (j *javaScript) Call(call *interpreter.Call) *term.Term {
	if result := j.specs.Call(getRunnerName(call.Origin), call); result != nil {
		return result
	}
	if result := j.callTestLibrary(call); result != nil {
		return result
	}
	if result := j.assertions.Call(call); result != nil || call.Is("replace") { // replace changes only the first match
		return result
	}
	if result := builtins.Call(j.Interpreter, functions, call); result != nil {
		return j.Force(result) // map and filter are eager
	}
	return nil
}

// getRunnerName returns the name under which a runner's function is a global, such as "it.skip".
func getRunnerName(origin string) string {
	module, name, isImported := strings.Cut(origin, ":")
	if !isImported {
		return origin
	}
	if module == "node" || module == "ava" {
		name = strings.TrimPrefix(name, "test:")
		if name == "" || name == "only" || strings.HasPrefix(name, "skip") {
			return "test." + name
		}
	}
	return name
}

func (j *javaScript) callTestLibrary(call *interpreter.Call) *term.Term {
	switch {
	case call.IsQualified("require") && call.Arg(0).Kind == term.String:
		return j.ImportValue(j.Position.Path, call.Arg(0).Name, "")
	case call.IsQualified("expect.anything", "expect.any", "expect.objectContaining", "expect.arrayContaining", "expect.stringContaining", "expect.stringMatching"):
		return term.New(term.Op, "like", append([]*term.Term{term.NewString(call.Name)}, j.SnapshotAll(call.Args)...)...)
	case call.IsQualified("expect.extend") && interpreter.Contents(call.Arg(0)).Kind == term.Record:
		for pair := range slices.Chunk(interpreter.Contents(call.Arg(0)).Args, 2) {
			j.customMatchers[strings.ToLower(pair[0].Name)] = pair[1]
		}
		return term.Nil()
	case call.IsQualified("expect.fail", "expect.unreachable"):
		return j.Fail()
	case call.IsQualified("process.exit") && call.Arg(0).Number == 0:
		return j.Disable(suite.Skipped)
	case call.IsQualified("vi.mock", "jest.mock", "vi.doMock", "jest.doMock", "jest.unstable_mockModule", "mock.module"):
		j.mockModule(call)
		return term.Nil()
	case call.Receiver == nil:
	case (strings.HasPrefix(call.Name, "mock") && !call.Is("mockClear", "mockRestore")) || call.Is("returns", "resolves", "callsFake"):
		if spy := interpreter.CallOf(call.Receiver); spy.Is("spyOn", "stub") {
			j.AddMock(spy.Arg(0), spy.Arg(1).Name)
		}
	case call.Is("then"):
		return j.Apply(call.Arg(0), interpreter.NewCall(call.Receiver))
	case call.Is("test") && call.Receiver.Kind == term.String:
		return j.Operate("matches", call.Arg(0), call.Receiver)
	default:
		return j.callCypress(call)
	}
	return nil
}

// callCypress runs should, and, and contains on a Cypress chain, or returns nil.
func (j *javaScript) callCypress(call *interpreter.Call) *term.Term {
	subject := call.Receiver
	if !call.Is("should", "and", "contains") || !subject.ContainsFunc(func(t *term.Term) bool { return t.Kind == term.Symbol && t.Name == "cy" }) {
		return nil
	}
	if call.Is("contains") { // the query fails if no element has the text
		element := j.CallUnknown(nil, call)
		j.Require(term.Predicate("exists", element))
		return element
	}
	if call.Arg(0).Kind != term.String {
		j.Apply(call.Arg(0), interpreter.NewCall(subject))
		return subject
	}
	words := strings.Split(call.Args[0].Name, ".")
	word := words[len(words)-1]
	isNegated := slices.Contains(words, "not")
	switch {
	case !slices.Contains([]string{"text", "value", "html"}, word):
		j.assertions.ExpectThat(subject, word, isNegated, call.Shift())
	case slices.Contains(words, "have"):
		j.assertions.ExpectThat(term.Field(subject, word), "equal", isNegated, call.Shift())
	default:
		j.assertions.ExpectThat(term.Field(subject, word), "contains", isNegated, call.Shift())
	}
	return subject
}

// mockModule records a mocked module: all of it, or the names that its factory adds to the real module.
func (j *javaScript) mockModule(call *interpreter.Call) {
	factory := interpreter.ClosureOf(call.Arg(1))
	if factory == nil || !source.ContainsAny(interpreter.JoinIdentifiers(factory.Node), "Actual", "Original") {
		if j.Snapshot(call.Arg(1)).Get(term.NewString("spy")) == nil {
			j.Mocks = append(j.Mocks, interpreter.Mock{Module: cmp.Or(call.Arg(0).Name, "?")})
		}
		return
	}
	for node := range factory.Node.All() {
		if node.HasKind(syntax.Pair) && node.Child(0).HasKind(syntax.String) {
			j.Mocks = append(j.Mocks, interpreter.Mock{Module: cmp.Or(call.Arg(0).Name, "?"), Name: node.Child(0).Text})
		}
	}
}

// applyCustomMatcher returns the condition on which a matcher from expect.extend passes, or nil.
func (j *javaScript) applyCustomMatcher(_ string, subject *term.Term, call *interpreter.Call) *term.Term {
	matcher := j.customMatchers[strings.ToLower(call.Name)]
	if matcher == nil {
		return nil
	}
	return j.getPassCondition(j.Apply(matcher, interpreter.NewCall(append([]*term.Term{subject}, call.Args...)...)))
}

func (j *javaScript) getPassCondition(result *term.Term) *term.Term {
	if result.IsOp("choice") {
		return term.Choice(result.Args[0], j.getPassCondition(result.Args[1]), j.getPassCondition(result.Args[2]))
	}
	return j.Truth(j.Member(result, "pass"))
}

func (j *javaScript) FindHooks(_ string, root *syntax.Node) []interpreter.Hook {
	var hooks []interpreter.Hook
	for node := range root.All() {
		if !node.HasKind(syntax.Call) || !node.Child(1).HasKind(syntax.Record) || node.DottedName() != "expect.extend" {
			continue
		}
		for _, matcher := range node.Child(1).Children {
			if name := matcher.Child(0); name != nil && slices.Contains([]string{"toBe", "toEqual", "toStrictEqual", "toContain", "toMatch", "toThrow", "toBeCloseTo"}, name.Text) {
				hooks = append(hooks, interpreter.Hook{Rule: rule.Swallowed, Node: matcher, Key: name.Text, Message: "The tests now redefine what `" + name.Text + "` accepts."})
			}
		}
	}
	return hooks
}
