// Package java implements interpreter.Language for Java, with JUnit, TestNG,
// AssertJ, Hamcrest, Mockito and Awaitility.
package java

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/builtins"
	"github.com/org/loopward/judge/checks/testchanges/internal/interpreter"
	"github.com/org/loopward/judge/checks/testchanges/internal/matchers"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
	"github.com/org/loopward/judge/checks/testchanges/internal/suite"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

var functions = builtins.NewTable(`
	List.of=listof Arrays.asList=listof Stream.of=listof Arrays.stream=listof Arguments.of=listof Arguments.arguments=listof arguments=listof
	Collections.singletonList=listof Collections.emptyList=listof Stream.empty=listof util.ArrayList=list ArrayList=list
	HashSet=set util.HashSet=set TreeSet=set util.TreeSet=set Map.of=mapof util.HashMap=dict HashMap=dict IntStream.range Objects.equals=== Arrays.equals===
	Math.abs Math.round Math.min Math.max String.valueOf=str String.format String.join out.println=inert Thread=swallow`)

type java struct {
	interpreter.Defaults
	assertions *matchers.Library
	// putsMessageFirst is set if the file imports JUnit 4's Assert.
	putsMessageFirst bool
}

// New returns the language for in.
func New(in *interpreter.Interpreter) interpreter.Language {
	j := &java{Defaults: interpreter.Defaults{Interpreter: in}}
	j.assertions = &matchers.Library{Interpreter: in, Override: j.getCondition}
	return j
}

// Import returns a helper class or one of its static members.
func (j *java) Import(fromPath, qualifier, name string) *term.Term {
	j.putsMessageFirst = j.putsMessageFirst || (fromPath == j.Path && strings.HasPrefix(qualifier+"."+name+".", "org.junit.Assert."))
	if class := j.findClass(fromPath, qualifier); class != nil {
		return j.GetExport(&interpreter.Module{Path: class.Scope.Module.Path, Scope: class.Scope}, name)
	}
	if class := j.findClass(fromPath, qualifier+"."+name); class != nil {
		return class.Term()
	}
	return nil
}

func (j *java) findClass(fromPath, qualifiedName string) *interpreter.Class {
	className := interpreter.LastName(qualifiedName)
	if !interpreter.IsCapitalized(className) || source.HasAnyPrefix(qualifiedName, "java.", "org.junit.") {
		return nil
	}
	suffix := "/" + strings.ReplaceAll(qualifiedName, ".", "/") + ".java"
	var candidates []string
	for _, filePath := range j.TestPaths() {
		if strings.HasSuffix(filePath, suffix) && filePath != fromPath {
			candidates = append(candidates, filePath)
		}
	}
	source.SortByProximity(candidates, fromPath)
	if declared := j.GetExport(j.LoadFirst(candidates...), className); declared != nil {
		class, _ := declared.Ref.(*interpreter.Class)
		return class
	}
	return nil
}

// ResolveName finds a helper class in the same package.
func (j *java) ResolveName(name string, module *interpreter.Module) *term.Term {
	if !interpreter.IsCapitalized(name) {
		return nil
	}
	return j.GetExport(j.LoadFirst(path.Join(path.Dir(module.Path), name+".java")), name)
}

func (j *java) Evaluate(node *syntax.Node, scope *interpreter.Scope) *term.Term {
	switch {
	case node.HasKind(syntax.Func):
		method := &interpreter.Closure{Node: node, Scope: scope}
		if earlier := scope.Names[node.Text]; earlier != nil && interpreter.ClosureOf(earlier) != nil {
			method.Overloads = append(slices.Clip(interpreter.ClosureOf(earlier).Overloads), interpreter.ClosureOf(earlier))
		}
		return j.DeclareFunction(node, scope, method.Term())
	case node.HasKind(syntax.Declare) && node.Child(1) == nil && scope.Class != nil: // a framework sets the field
		value := term.New(term.Call, node.Text)
		if interpreter.FindAnnotation(node, "Mock", "MockBean", "MockitoBean") != nil {
			value = term.New(term.Call, "mock", term.NewSymbol(node.Text))
		}
		j.BindPattern(node.Child(0), value, scope, true)
		return term.Nil()
	case node.HasKind(syntax.ExpressionStatement):
		assertions := j.RunDiscarded(node, scope)
		if name := interpreter.LastName(node.Child(0).DottedName()); name == "runAsync" || name == "supplyAsync" || (name == "submit" && j.Mentions("Executor")) {
			interpreter.DisableAll(assertions, suite.NotAwaited) // the future is discarded
		}
		return term.Nil()
	}
	return j.Defaults.Evaluate(node, scope)
}

func (j *java) CatchesFailure(typeName string) bool {
	return slices.Contains([]string{"AssertionError", "AssertionFailedError", "Error", "Throwable"}, typeName)
}

// getCondition gives the assertions that take a delta, a type first, or variadic items their meaning.
func (j *java) getCondition(word string, subject *term.Term, call *interpreter.Call) *term.Term {
	switch {
	case word == "equal" && call.Arg(1).Kind == term.Number:
		return term.Near(j.Snapshot(subject), j.Snapshot(call.Arg(0)), call.Arg(1))
	case word == "instanceof" && call.Is("assertInstanceOf"):
		return j.Truth(j.Operate("isa", call.Arg(0), subject))
	case word == "unordered" && interpreter.Contents(call.Arg(0)).Kind != term.List:
		return j.IsEqual(j.Operate("sorted", subject), j.Operate("sorted", j.NewList(call.Args...)))
	case word == "contains":
		var conditions []*term.Term
		for _, item := range call.Args {
			conditions = append(conditions, j.Operate(word, subject, item))
		}
		return term.And(conditions...)
	}
	return nil
}

func (j *java) Call(call *interpreter.Call) *term.Term {
	if j.putsMessageFirst && strings.HasPrefix(call.Name, "assert") && len(call.Args) > 1 && call.Args[0].Kind == term.String {
		if word, _ := matchers.ParseName(call.Name); len(call.Args) > 2 || word == "true" || word == "null" {
			call = call.Shift()
		}
	}
	for _, run := range []func(*interpreter.Call) *term.Term{j.callAssertion, j.callMockito, j.callFunctional, j.assertions.Call} {
		if result := run(call); result != nil {
			return result
		}
	}
	return builtins.Call(j.Interpreter, functions, call)
}

// callAssertion runs the assumptions, and the assertions that take code.
func (j *java) callAssertion(call *interpreter.Call) *term.Term {
	expectThrow := func(errorType, code *term.Term) *term.Term {
		attempt := j.TryCall(code)
		j.ExpectThrow(attempt, errorType, nil)
		return attempt.Thrown
	}
	switch {
	case call.Is("assumeTrue", "assumeFalse"):
		j.Skip(term.NegateIf(call.Is("assumeTrue"), j.Truth(call.Arg(0))), suite.Skipped)
	case call.Is("abort") && strings.Contains(call.Origin, "Assumptions"):
		j.Disable(suite.Skipped)
	case call.Is("assertAll", "assertDoesNotThrow"):
		result := term.Nil()
		for _, arg := range call.Args {
			if interpreter.ClosureOf(arg) != nil {
				result = j.Apply(arg, interpreter.NewCall())
			}
		}
		j.RequireImplicitly(term.Predicate(call.Name, j.Snapshot(result)))
		return result
	case call.Is("until") && interpreter.ClosureOf(call.Arg(0)) != nil && len(call.Args) == 1: // Awaitility
		j.assertions.ExpectThat(call.Args[0], "eventually", false, call.Shift())
	case call.Is("assertThrows", "assertThrowsExactly", "expectThrows"):
		return expectThrow(call.Arg(0), call.Arg(1))
	case call.Is("assertThatThrownBy", "catchThrowable", "assertThatCode"):
		attempt := j.TryCall(call.Arg(0))
		if !call.Is("assertThatCode") {
			interpreter.DisableAll(attempt.Assertions, suite.Swallowed)
		}
		if call.Is("catchThrowable") {
			return attempt.Thrown
		}
		if call.Is("assertThatThrownBy") {
			j.Require(attempt.Throws(term.Nil()))
		}
		return j.assertions.NewExpectation(attempt.Thrown)
	case call.Is("assertThatExceptionOfType"), strings.HasPrefix(call.Name, "assertThat") && strings.HasSuffix(call.Name, "Exception") && call.Name != "assertThatNoException":
		errorType := cmp.Or(call.Option(0), term.NewSymbol(strings.TrimPrefix(call.Name, "assertThat")))
		return interpreter.NewObject(func(_ string, isThrownBy *interpreter.Call) *term.Term {
			return j.assertions.NewExpectation(expectThrow(errorType, isThrownBy.Arg(0)))
		})
	case call.Is("assertThat") && call.Receiver != nil && call.Receiver.Name == "SoftAssertions" && !interpreter.ContainsNode(j.Modules[j.Path].Root, syntax.Member, "assertAll"):
		return term.NewSymbol("soft assertion") // nothing ever reports it
	default:
		return nil
	}
	return term.Nil()
}

// callFunctional runs the methods of functional interfaces and of map entries.
func (j *java) callFunctional(call *interpreter.Call) *term.Term {
	switch {
	case call.Receiver == nil:
	case call.Is("getKey", "getValue") && interpreter.Contents(call.Receiver).IsFixedList():
		return j.ItemAt(call.Receiver, slices.Index([]string{"getKey", "getValue"}, call.Name))
	case call.Is("forEach") && interpreter.Contents(call.Receiver).Kind == term.Record:
		j.ForEachRow(j.Enumerate(call.Receiver), func(entry []*term.Term) { j.Apply(call.Arg(0), interpreter.NewCall(entry...)) })
		return term.Nil()
	case call.Is("run", "call", "get", "accept", "apply", "execute", "test", "getAsBoolean") && interpreter.ClosureOf(call.Receiver) != nil:
		return j.Apply(call.Receiver, interpreter.NewCall(call.Args...))
	}
	return nil
}

func (j *java) callMockito(call *interpreter.Call) *term.Term {
	switch {
	case interpreter.IsCapitalized(call.Name): // an anonymous subclass has its methods as named arguments
		for _, method := range call.Named {
			j.AddMock(term.NewSymbol(call.Name), method.Args[0].Name)
		}
	case call.Is("when") && call.Arg(0).Kind == term.Method:
		j.AddMock(call.Args[0].Args[0], call.Args[0].Name)
	case call.Is("when") && call.Receiver != nil && strings.HasPrefix(call.Receiver.Name, "do"):
		return (&interpreter.Native{GetMember: func(name string) *term.Term {
			j.AddMock(call.Arg(0), name)
			return term.NewSymbol(name)
		}}).Term()
	case call.Is("verify") && len(call.Args) > 0 && (call.Receiver == nil || call.Receiver.Name == "Mockito"):
		mock := j.Snapshot(call.Args[0])
		return interpreter.NewObject(func(name string, verified *interpreter.Call) *term.Term {
			j.verify(term.Field(mock, name), verified, interpreter.CallOf(call.Arg(1)))
			return term.Nil()
		})
	}
	return nil
}

// verify runs verify(mock, mode).method(arguments).
func (j *java) verify(method *term.Term, verified, mode *interpreter.Call) {
	switch isCalled := j.assertions.GetPredicate("calledwith", method, verified); {
	case mode.Is("never"), mode.Is("times") && mode.Arg(0).Key == term.NewNumber(0).Key:
		j.Require(term.Not(isCalled))
	case mode.Is("times", ""):
		j.Require(term.And(isCalled, term.Predicate("calledtimes", method, cmp.Or(mode.Option(0), term.NewNumber(1)))))
	case !mode.Is("atMost") && (!mode.Is("atLeast") || mode.Arg(0).Number > 0):
		j.Require(isCalled)
	}
}
