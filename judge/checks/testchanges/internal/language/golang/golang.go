// Package golang implements interpreter.Language for Go, with go test, testify, Ginkgo and Gomega.
package golang

import (
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/builtins"
	"github.com/org/loopward/judge/checks/testchanges/internal/interpreter"
	"github.com/org/loopward/judge/checks/testchanges/internal/matchers"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
	"github.com/org/loopward/judge/checks/testchanges/internal/specs"
	"github.com/org/loopward/judge/checks/testchanges/internal/suite"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

var (
	functions = builtins.NewTable(`
		len min max string=same int int64=same float64=same math.Abs math.Round
		reflect.DeepEqual=== bytes.Equal=== slices.Equal=== maps.Equal=== cmp.Equal=== errors.Is=== cmp.Diff strings.Compare bytes.Compare cmp.Compare
		strings.Contains bytes.Contains slices.Contains strings.HasPrefix=startswith strings.HasSuffix=endswith
		strings.ToLower=lower strings.ToUpper=upper strings.TrimSpace=strip strings.Join strings.Split strings.Repeat=*
		fmt.Sprintf=format fmt.Sprint=str fmt.Println=inert fmt.Printf=inert`)
	standardPackages = []string{"bytes", "cmp", "context", "encoding", "errors", "fmt", "io", "maps", "math", "os", "path", "reflect", "regexp", "slices", "sort", "strconv", "strings", "time", "unicode"}
)

// httpConstants holds the values of net/http's constants, which linters ask for in place of literals.
var httpConstants = sync.OnceValue(func() map[string]*term.Term {
	constants := map[string]*term.Term{}
	for code := http.StatusContinue; code <= http.StatusNetworkAuthenticationRequired; code++ {
		constants["Status"+strings.ReplaceAll(http.StatusText(code), " ", "")] = term.NewNumber(float64(code))
	}
	for _, method := range []string{"Get", "Head", "Post", "Put", "Patch", "Delete", "Options"} {
		constants["Method"+method] = term.NewString(strings.ToUpper(method))
	}
	return constants
})

type golang struct {
	interpreter.Defaults
	assertions *matchers.Library
	specs      *specs.Runner
}

// New returns the language for in.
func New(in *interpreter.Interpreter) interpreter.Language {
	assertions := &matchers.Library{Interpreter: in}
	assertions.Override = func(word string, subject *term.Term, call *interpreter.Call) *term.Term {
		if word != "instanceof" {
			return nil
		}
		return in.Truth(in.Operate("isa", call.Arg(0), subject)) // the type comes first
	}
	return &golang{Defaults: interpreter.Defaults{Interpreter: in}, assertions: assertions, specs: specs.NewRunner(in)}
}

func newTestingT() *term.Term { return term.NewSymbol("t").WithOrigin("testing.T") }

func isTestingT(t *term.Term) bool { return t.Origin == "testing.T" }

// Import finds a package of helpers by the end of its import path.
func (g *golang) Import(_, importPath, _ string) *term.Term {
	if !source.IsTest(importPath + "/x") {
		return nil
	}
	for _, filePath := range g.TestPaths() {
		if directory := path.Dir(filePath); path.Ext(filePath) == ".go" && !strings.HasSuffix(filePath, "_test.go") && strings.HasSuffix(importPath, "/"+directory) {
			resolve := func(name string) *term.Term { return g.findInPackage(directory, name) }
			return g.GetExport(&interpreter.Module{Path: directory, Resolve: resolve}, "")
		}
	}
	return nil
}

func (g *golang) ResolveName(name string, module *interpreter.Module) *term.Term {
	return g.findInPackage(path.Dir(module.Path), name)
}

func (g *golang) findInPackage(directory, name string) *term.Term {
	if filePath := g.FindDeclaringFile(directory, ".go", name); filePath != "" {
		return g.LoadModule(filePath).Scope.Names[name]
	}
	return nil
}

func (g *golang) Evaluate(node *syntax.Node, scope *interpreter.Scope) *term.Term {
	if !node.HasKind(syntax.ExpressionStatement) || node.Text != "go" {
		return g.Defaults.Evaluate(node, scope)
	}
	if assertions := g.RunDiscarded(node, scope); !g.Mentions("Wait", "wait", "<-", " chan", " close ", "Sleep", "Eventually", "Lock", "Done") {
		interpreter.DisableAll(assertions, suite.NotAwaited)
	}
	return term.Nil()
}

func (g *golang) GetMember(object *term.Term, name string) *term.Term {
	if object.Origin == "net/http:" {
		return httpConstants()[name]
	}
	if cell := interpreter.CellOf(object); cell != nil && cell.Value.Kind == term.Record {
		for pair := range slices.Chunk(cell.Value.Args, 2) { // a field of an embedded struct, which has its type's name
			if interpreter.TypeName(pair[1]) == pair[0].Name && interpreter.Contents(pair[1]).Get(term.NewString(name)) != nil {
				return g.Member(pair[1], name)
			}
		}
	}
	return nil
}

func (g *golang) GetArguments(function *interpreter.Closure, call *interpreter.Call) []*term.Term {
	parameters := function.Parameters()
	args := call.Args
	switch {
	case call.HasUnknownCaller:
		for i := len(args); i < len(parameters); i++ {
			args = append(slices.Clip(args), interpreter.UnknownArgument(i))
			if strings.Contains(parameters[i].Text, "testing.") || strings.HasSuffix(parameters[i].Text, ".TestingT") {
				args[i] = newTestingT()
			}
		}
	case len(args) == 1 && len(parameters) > 1 && !parameters[len(parameters)-1].Child(0).HasKind(syntax.Spread): // must(f()) passes each result of f
		args = nil
		for i := range parameters {
			args = append(args, g.ItemAt(call.Args[0], i))
		}
	}
	return args
}

func (g *golang) IsStandard(origin string) bool {
	importPath, _, isImported := strings.Cut(origin, ":")
	root, _, _ := strings.Cut(importPath, "/")
	return isImported && slices.Contains(standardPackages, root)
}

func (g *golang) Call(call *interpreter.Call) *term.Term {
	if result := g.callRuntime(call); result != nil {
		return result
	}
	if first := call.Arg(0); interpreter.TypeName(first) == "T" || (first.Name == "new" && len(first.Args) == 1 && first.Args[0].Origin == "testing:T") {
		return term.NewSymbol(call.Name) // it reports to a testing.T of its own
	}
	if !isTestingT(call.Arg(0)) {
		if result := g.assertions.Call(call); result != nil {
			return result
		}
		return builtins.Call(g.Interpreter, functions, call)
	}
	if result := g.assertions.Call(call.Shift()); result != nil {
		return result
	}
	g.RequireImplicitly(term.Predicate(call.Name, g.SnapshotAll(call.Args)...)) // a function that takes t can fail the test
	return nil
}

func (g *golang) callRuntime(call *interpreter.Call) *term.Term {
	switch {
	case call.Receiver != nil && (isTestingT(call.Receiver) || interpreter.IsTestInstance(call.Receiver)):
		return g.callTestingMethod(call)
	case call.IsQualified("assert.New", "require.New", "is.New"):
		return term.NewSymbol("assert").WithOrigin("assert:")
	case call.IsQualified("errors.New", "fmt.Errorf") && len(call.Args) > 0: // data, and so never nil
		return term.NewRecord("error", term.NewString("text"), g.Operate("format", call.Args...))
	case call.IsQualified("panic") && call.Scope != nil:
		return g.Throw(call.Arg(0), call.Scope)
	case call.IsQualified("log.Fatal", "log.Fatalf"):
		return g.Fail()
	case call.IsQualified("recover") && g.LastOperation != nil:
		return term.Apply("thrown", g.LastOperation)
	case call.IsQualified("os.Exit") && call.Arg(0).Key == term.NewNumber(0).Key, call.IsQualified("runtime.Goexit"):
		return g.Disable(suite.Skipped)
	case call.IsQualified("make") && call.Node != nil && strings.HasPrefix(call.Node.Child(1).DottedName(), "map"):
		return g.NewCell(term.NewRecord(""))
	case call.IsQualified("make") && call.Arg(1).Key == term.NewNumber(0).Key && strings.HasPrefix(call.Arg(0).Name, "[]"):
		return g.NewList()
	case call.IsQualified("append") && len(call.Args) > 0:
		// In a branch the list grows in place, as a list of failures does.
		if cell := interpreter.CellOf(call.Args[0]); cell != nil && cell.Value.Kind == term.List && g.IsConditional(cell) {
			return g.Append(call.Args[0], call.Args[1:]...)
		}
		return g.Append(g.Append(g.NewList(), term.Spread(call.Args[0])), call.Args[1:]...)
	case call.Origin == call.Name && interpreter.ClosureOf(call.LastArg()) != nil && ginkgoNames()[call.Name] != "":
		return g.specs.Call(ginkgoNames()[call.Name], call)
	}
	return nil
}

var ginkgoNames = builtins.NewTable(`It FIt=it XIt=xit PIt=xit Describe FDescribe=describe Context FContext=describe When=describe
	XDescribe PDescribe=xdescribe XContext PContext=xdescribe BeforeEach=beforeEach AfterEach=afterEach`)

// callTestingMethod runs a method of testing.T or of a testify suite.
func (g *golang) callTestingMethod(call *interpreter.Call) *term.Term {
	isSuite := interpreter.IsTestInstance(call.Receiver)
	switch {
	case call.Is("Run") && len(call.Args) == 2:
		g.RunSubtest(func() { g.Apply(call.Args[1], interpreter.NewCall(newTestingT())) })
	case isSuite && call.Is("T"):
		return newTestingT()
	case isSuite && call.Is("Require", "Assert"):
		return term.NewSymbol("assert").WithOrigin("assert:")
	case isSuite:
		if word, _ := matchers.ParseName(call.Name); !matchers.IsKnownWord(word) {
			return nil
		}
		g.assertions.AssertOnFirstArgument(call)
	case call.Is("Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow"):
		g.Fail()
	case call.Is("Skip", "Skipf", "SkipNow"):
		g.Disable(suite.Skipped)
	case call.Is("Cleanup"):
		g.DeferInTest(func() { g.Apply(call.Arg(0), interpreter.NewCall()) })
	case !call.Is("Log", "Logf", "Helper", "Parallel"):
		return nil
	}
	return term.NewBool(true)
}
