// Package interpreter works out what a test asserts. It runs the test on
// symbolic values, through its helpers, fixtures and tables, and records the
// conditions on which it fails. Nothing is really executed, and a call to the
// code under test stays a term.
//
// Flow tracks path conditions, Heap the mutable values, Recorder the assertions
// and Loader the files. Interpreter evaluates syntax with them, and asks a
// Language about everything that differs between languages.
package interpreter

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/budget"
	"github.com/org/loopward/judge/checks/testchanges/internal/suite"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// maxTestSteps keeps one test from spending the budget of the whole review.
const maxTestSteps = 400_000

// ErrStepLimit is returned for a file that exceeds the step budget or the call depth.
var ErrStepLimit = errors.New("the step limit is exceeded")

// abort carries an error up through the interpreter's stack.
type abort struct{ err error }

// stepCounter charges work to the review's budget and to the running test.
type stepCounter struct {
	budget    *budget.Budget
	testSteps int
}

// Spend charges steps, and aborts the run if a limit is exceeded.
func (c *stepCounter) Spend(steps int) {
	c.testSteps += steps
	if c.testSteps > maxTestSteps || !c.budget.Spend(steps) {
		panic(abort{ErrStepLimit})
	}
}

// Interpreter runs the tests of one file.
type Interpreter struct {
	*stepCounter
	*Flow
	*Heap
	*Recorder
	*Loader
	Language Language
	// Path is the file whose tests are run.
	Path string
	// IsRunning is false while files are loaded and tests are collected.
	IsRunning bool
	// CallStack holds the running functions, preceded by the running test.
	CallStack []*syntax.Node
	plans     []Plan
	// escaped holds the callbacks that unknown code is assumed to have called.
	escaped     map[*Closure]bool
	identifiers map[*syntax.Node]string
	// iterationCount is the product of the lengths of the enclosing loops.
	iterationCount int
	// volatileCount numbers the calls to clocks and random generators.
	volatileCount, applyDepth int
}

// Plan is a test that is collected and has not run yet.
type Plan struct {
	// Title defaults to Name.
	Name, Group, Title string
	Node               *syntax.Node
	// Scope is where Node is declared. It is needed only for a test that may be inherited from another file.
	Scope    *Scope
	Run      func()
	isHelper bool
}

// New returns an interpreter for the file at path.
func New(files *Files, path string, newLanguage func(*Interpreter) Language) *Interpreter {
	in := &Interpreter{stepCounter: &stepCounter{budget: files.Budget}, Path: path, identifiers: map[*syntax.Node]string{}}
	in.Flow = &Flow{steps: in.stepCounter}
	in.Heap = &Heap{flow: in.Flow}
	in.Recorder = &Recorder{flow: in.Flow}
	in.Loader = &Loader{Files: files, interpreter: in, Modules: map[string]*Module{}}
	in.Language = newLanguage(in)
	return in
}

// AddTest plans a test.
func (in *Interpreter) AddTest(plan Plan) { in.plans = append(in.plans, plan) }

// RunTests returns the tests of the file. It also runs each function for which
// isHelper is true, on symbolic arguments.
func (in *Interpreter) RunTests(isHelper func(name string) bool) (tests []*suite.Test, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case abort:
			tests = nil
			err = cause.err
		default:
			panic(cause)
		}
	}()
	var module *Module
	topLevel := in.runTest(Plan{Name: "the top level", Run: func() { module = in.LoadModule(in.Path) }}, testState{})
	fileState := in.testState
	topLevel.Assertions = slices.DeleteFunc(topLevel.Assertions, func(assertion *suite.Assertion) bool { return assertion.Path != in.Path })
	if len(topLevel.Assertions) > 0 {
		tests = append(tests, topLevel)
	}
	in.Within(&Region{Kind: InTest}, func() { in.Language.CollectTests(module) })
	in.planHelpers(module.Scope, "", isHelper)
	in.undoLog = nil
	in.IsRunning = true
	for _, plan := range in.plans {
		test := in.runTest(plan, testState{Disabled: fileState.Disabled, Mocks: slices.Clone(fileState.Mocks)})
		test.Skips = append(test.Skips, topLevel.Skips...)
		tests = append(tests, test)
		in.rollBack() // so that the order of tests never matters
	}
	return tests, nil
}

func (in *Interpreter) runTest(plan Plan, state testState) *suite.Test {
	test := &suite.Test{
		Location: suite.Location{Path: in.Path, Line: 1}, Name: plan.Name, Group: plan.Group, Title: cmp.Or(plan.Title, plan.Name),
		Calls: map[uint64]*term.Term{}, IsHelper: plan.isHelper,
	}
	if plan.Node != nil {
		test.Source = plan.Node.Source
		test.Line = plan.Node.Line
	}
	if plan.Scope != nil {
		test.Path = plan.Scope.Module.Path
	}
	*in.Recorder = Recorder{flow: in.Flow, test: test, testState: state, Position: test.Location}
	in.escaped = map[*Closure]bool{}
	in.iterationCount = 1
	in.volatileCount = 0
	in.testSteps = 0
	in.Within(&Region{Kind: InTest}, plan.Run)
	test.Disabled = in.Disabled
	dropRefutedGuards(test.Assertions)
	return test
}

func (in *Interpreter) planHelpers(scope *Scope, group string, isHelper func(name string) bool) {
	isPlanned := map[*syntax.Node]bool{}
	for _, plan := range in.plans {
		isPlanned[plan.Node] = true
	}
	for _, name := range scope.Order {
		switch ref := scope.Names[name].Ref.(type) {
		case *Class:
			if ref.Scope.Parent == scope {
				in.planHelpers(ref.Scope, name, isHelper)
			}
		case *Module:
			if ref.Scope != nil && ref.Scope.Parent == scope {
				in.planHelpers(ref.Scope, name, isHelper)
			}
		case *Closure:
			if isHelper(name) && !isPlanned[ref.Node] && ref.Scope.Module.Path == in.Path {
				in.AddTest(Plan{Name: name, Group: group, Node: ref.Node, isHelper: true, Run: func() {
					in.Disabled = suite.NotCollected // so that it cannot stand in for a test
					function := *ref
					if scope.Class != nil {
						function.This = in.NewTestInstance(scope.Class)
					}
					in.Force(in.CallClosure(&function, &Call{HasUnknownCaller: true}))
				}})
			}
		}
	}
}

// Mentions reports whether an identifier or an operator in a running function contains one of substrings.
func (in *Interpreter) Mentions(substrings ...string) bool {
	return slices.ContainsFunc(in.CallStack, func(function *syntax.Node) bool {
		identifiers, ok := in.identifiers[function]
		if !ok {
			identifiers = JoinIdentifiers(function)
			in.identifiers[function] = identifiers
		}
		return slices.ContainsFunc(substrings, func(substring string) bool { return strings.Contains(identifiers, substring) })
	})
}

// JoinIdentifiers returns the names, members and unary operators in root, each between spaces.
func JoinIdentifiers(root *syntax.Node) string {
	identifiers := []string{""}
	for node := range root.All() {
		if node.HasKind(syntax.Name) || node.HasKind(syntax.Member) || node.HasKind(syntax.Unary) {
			identifiers = append(identifiers, node.Text)
		}
	}
	return strings.Join(identifiers, " ") + " "
}

// ContainsNode reports whether root contains a node of kind, with one of texts if any are given.
func ContainsNode(root *syntax.Node, kind syntax.Kind, texts ...string) bool {
	for node := range root.All() {
		if node.Kind == kind && (len(texts) == 0 || slices.Contains(texts, node.Text)) {
			return true
		}
	}
	return false
}
