// Package specs collects and runs tests in the describe/it style, as Jest,
// Vitest, Mocha, Playwright, Cypress, node:test and Ginkgo have it.
package specs

import (
	"slices"
	"strings"

	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/interpreter"
	"github.com/org/loopward/judge/checks/testchanges/internal/matchers"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
	"github.com/org/loopward/judge/checks/testchanges/internal/suite"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// Runner holds the groups of one file.
type Runner struct {
	in      *interpreter.Interpreter
	current *group
	// BeforeTest, if set, runs at the start of each test.
	BeforeTest func()
	// WaitsForCallback is true while a test runs that may wait for any asynchronous work.
	WaitsForCallback bool
}

// NewRunner returns a runner that plans its tests on in.
func NewRunner(in *interpreter.Interpreter) *Runner { return &Runner{in: in, current: &group{}} }

// group is a describe block, or a single test with its own modifiers.
type group struct {
	parent        *group
	name          string
	before, after []*term.Term
	skips         []suite.Skip
}

// listAncestors returns the enclosing groups and g, outermost first.
func (g *group) listAncestors() []*group {
	if g == nil {
		return nil
	}
	return append(g.parent.listAncestors(), g)
}

// modifiers is what a chain such as it.skip.each(rows) has set before the title.
type modifiers struct {
	isGroup bool
	skips   []suite.Skip
	rows    *term.Term
}

// Call runs a call to the runner's function dottedName, such as "it.skip", or returns nil.
func (r *Runner) Call(dottedName string, call *interpreter.Call) *term.Term {
	switch interpreter.LastName(dottedName) {
	case "beforeEach", "beforeAll", "before":
		r.current.before = append(r.current.before, call.LastArg())
		return term.Nil()
	case "afterEach", "afterAll", "after":
		r.current.after = append(r.current.after, call.LastArg())
		return term.Nil()
	}
	root, _, _ := strings.Cut(dottedName, ".")
	isTest := slices.Contains([]string{"it", "xit", "fit", "test", "xtest", "specify"}, root)
	if !isTest && !slices.Contains([]string{"describe", "xdescribe", "fdescribe", "context", "xcontext", "suite"}, root) {
		return nil
	}
	words := strings.Split(dottedName, ".")[1:]
	if r.in.IsRunning && !isTest { // a variable that is named context or suite
		return nil
	}
	if root[0] == 'x' {
		words = slices.Insert(words, 0, "skip")
	}
	return r.applyModifiers(modifiers{isGroup: !isTest || slices.Contains(words, "describe")}, words, call)
}

// applyModifiers applies the words of a chain. Only the last one has the call's arguments.
func (r *Runner) applyModifiers(m modifiers, words []string, call *interpreter.Call) *term.Term {
	addSkip := func(condition *term.Term, reason suite.DisableReason) {
		m.skips = append(slices.Clip(m.skips), suite.Skip{Location: r.in.Position, Reason: reason, Condition: r.in.Truth(condition)})
	}
	for _, word := range words {
		switch word {
		case "skip", "todo", "fixme":
			addSkip(term.NewBool(true), suite.Skipped)
		case "fails", "failing", "fail", "expectFailure":
			addSkip(term.NewBool(true), suite.ExpectedFailure)
		case "skipIf", "runIf":
			addSkip(term.NegateIf(word == "runIf", r.in.Truth(call.Arg(0))), suite.Skipped)
			return r.newPartialCall(m)
		case "each", "for":
			m.rows = r.parseTable(call.Arg(0))
			return r.newPartialCall(m)
		case "step":
			return r.in.Apply(call.Arg(1), interpreter.NewCall())
		}
	}
	bodyIndex := slices.IndexFunc(call.Args, func(arg *term.Term) bool { return interpreter.ClosureOf(arg) != nil })
	if bodyIndex < 0 {
		if r.in.IsRunning && len(m.skips) > 0 { // as in test.skip(isSlow)
			r.in.Skip(term.Or(term.NewBool(len(call.Args) == 0), r.in.Truth(call.Arg(0))), m.skips[0].Reason)
		}
		return term.Nil()
	}
	for _, arg := range call.Args {
		for _, option := range []string{"skip", "todo", "fails", "expectFailure"} {
			if condition := interpreter.Contents(arg).Get(term.NewString(option)); condition != nil && (option == "skip" || option == "todo") {
				addSkip(condition, suite.Skipped)
			} else if condition != nil {
				addSkip(condition, suite.ExpectedFailure)
			}
		}
	}
	if isReached := r.in.ReachCondition(); !isReached.IsTrue() {
		if len(m.skips) > 0 {
			return term.Nil() // it is the other half of "isWindows ? it.skip : it"
		}
		addSkip(term.Not(isReached), suite.Skipped)
	}
	r.declareTest(m, call, interpreter.ClosureOf(call.Args[bodyIndex]))
	return term.Nil()
}

func (r *Runner) newPartialCall(m modifiers) *term.Term {
	return (&interpreter.Native{
		Call: func(call *interpreter.Call) *term.Term { return r.applyModifiers(m, nil, call) },
		GetMember: func(word string) *term.Term {
			return interpreter.NewFunction(func(call *interpreter.Call) *term.Term { return r.applyModifiers(m, []string{word}, call) })
		},
	}).Term()
}

func (r *Runner) declareTest(m modifiers, call *interpreter.Call, body *interpreter.Closure) {
	title := "a test"
	if node := call.Node.Child(1); node.HasKind(syntax.String) {
		title = node.Text
	} else if node != nil && !node.HasKind(syntax.Func) {
		title = strings.Trim(node.Source, "`")
	}
	own := &group{parent: r.current, name: title, skips: m.skips}
	if name := r.in.Snapshot(call.Arg(0)); name.Kind == term.String {
		own.name = name.Name
	}
	if m.isGroup {
		r.current = own
		r.in.ForEachRow(m.rows, func(args []*term.Term) { r.in.CallClosure(body, interpreter.NewCall(args...)) })
		r.current = own.parent
		return
	}
	if r.in.IsRunning || (body.Scope.Module.Path != r.in.Path && len(r.in.CallStack) == 0) {
		return
	}
	plan := interpreter.Plan{Name: own.name, Title: title, Node: body.Node}
	for _, ancestor := range r.current.listAncestors() {
		plan.Group += ancestor.name + " "
	}
	if body.Scope.Module.Path != r.in.Path { // a shared function in another file declares the test
		plan.Node = nil
	}
	plan.Run = func() {
		if r.BeforeTest != nil {
			r.BeforeTest()
		}
		for _, ancestor := range own.listAncestors() {
			for _, skip := range ancestor.skips {
				r.in.Position = skip.Location
				r.in.Skip(skip.Condition, skip.Reason)
			}
		}
		r.in.ForEachRow(m.rows, func(args []*term.Term) { r.in.RunSubtest(func() { r.runTest(own, body, args) }) })
	}
	r.in.AddTest(plan)
}

// parseTable converts a table in a template literal, which is folded into text, into rows. It returns any other value as it is.
func (r *Runner) parseTable(table *term.Term) *term.Term {
	if table.Kind != term.String {
		return table
	}
	lines := strings.Split(strings.TrimSpace(table.Name), "\n")
	columns := strings.Split(lines[0], "|")
	var rows []*term.Term
	for _, line := range lines[1:] {
		var pairs []*term.Term
		for i, field := range strings.SplitN(line, "|", len(columns)) {
			value := term.NewString(strings.TrimSpace(field))
			if number := term.ParseNumber(value.Name); number.Kind == term.Number {
				value = number
			}
			pairs = append(pairs, term.NewString(strings.TrimSpace(columns[i])), value)
		}
		rows = append(rows, r.in.NewCell(term.NewRecord("", pairs...)))
	}
	return r.in.NewList(rows...)
}

func (r *Runner) runTest(own *group, body *interpreter.Closure, args []*term.Term) {
	testContext := (&interpreter.Native{GetMember: r.getContextMember, Call: func(call *interpreter.Call) *term.Term {
		r.in.Branch(r.in.Truth(call.Arg(0)), func() { r.in.Fail() }) // done(error)
		return term.Nil()
	}}).Term()
	parameter := body.Node.Child(0).Child(len(args)).Child(0).DottedName()
	takesCallback := parameter == "cb" || parameter == "callback" || (parameter != "" && parameter != "t" && parameter[0] != 'c')
	r.WaitsForCallback = takesCallback || source.ContainsAny(interpreter.JoinIdentifiers(body.Node), "Timers", " tick", " Promise ")
	run := func(functions []*term.Term, args ...*term.Term) {
		for _, function := range functions {
			if interpreter.ClosureOf(function) != nil {
				r.in.Apply(r.in.BindMethod(function, testContext), interpreter.NewCall(append(slices.Clip(args), testContext)...))
			}
		}
	}
	for _, ancestor := range own.listAncestors() {
		run(ancestor.before)
	}
	run([]*term.Term{body.Term()}, args...)
	for _, ancestor := range slices.Backward(own.listAncestors()) {
		run(ancestor.after)
	}
}

// getContextMember implements the object that a runner passes to a test.
func (r *Runner) getContextMember(name string) *term.Term {
	switch word, _ := matchers.ParseName(name); {
	case name == "skip" || name == "todo":
		return interpreter.NewFunction(func(*interpreter.Call) *term.Term { return r.in.Disable(suite.Skipped) })
	case name == "test":
		return interpreter.NewFunction(func(call *interpreter.Call) *term.Term {
			if body := interpreter.ClosureOf(call.LastArg()); body != nil {
				r.in.RunSubtest(func() { r.runTest(nil, body, nil) })
			}
			return term.Nil()
		})
	case name != "expect" && matchers.IsKnownWord(word): // AVA's t.is
		return term.NewSymbol(name).WithOrigin("assert:" + name)
	}
	return term.NewSymbol(name)
}
