package java

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/interpreter"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
	"github.com/org/loopward/judge/checks/testchanges/internal/suite"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

func (j *java) CollectTests(module *interpreter.Module) { j.collectClasses(module.Scope, nil) }

func (j *java) collectClasses(scope *interpreter.Scope, enclosing []*interpreter.Class) {
	for _, name := range scope.Order {
		class, ok := scope.Names[name].Ref.(*interpreter.Class)
		if !ok || class.Scope.Parent != scope {
			continue
		}
		classes := append(slices.Clip(enclosing), class)
		for _, method := range class.Methods() {
			isJUnit3 := strings.HasPrefix(method.Node.Text, "test") && class.Extends("TestCase")
			if isJUnit3 || interpreter.FindAnnotation(method.Node, "Test", "ParameterizedTest", "RepeatedTest", "RetryingTest", "TestFactory", "TestTemplate") != nil {
				j.AddTest(interpreter.Plan{Name: method.Node.Text, Group: class.Name, Node: method.Node, Scope: method.Scope, Run: func() { j.runTest(classes, method) }})
			}
		}
		j.collectClasses(class.Scope, classes)
	}
}

// runTest runs a method of the last of classes, which are nested in each other.
func (j *java) runTest(classes []*interpreter.Class, method *interpreter.Closure) {
	class := classes[len(classes)-1]
	hasTestName := strings.HasPrefix(classes[0].Name, "Test") || source.HasAnySuffix(classes[0].Name, "Test", "Tests", "TestCase", "IT") || class.Node.Flags&syntax.Abstract != 0
	isPlainInner := len(classes) > 1 && class.Node.Flags&(syntax.Static|syntax.Abstract) == 0 && interpreter.FindAnnotation(class.Node, "Nested") == nil
	isAbstract := class.Node.Flags&syntax.Abstract != 0 && !source.ContainsAny(class.Name, "Abstract", "Base")
	j.Skip(term.NewBool(!hasTestName || isPlainInner || isAbstract || method.Node.Flags&(syntax.Private|syntax.Static) != 0), suite.NotCollected)
	j.applyConditions(method.Node, method.Scope)
	for _, enclosing := range classes {
		j.applyConditions(enclosing.Node, enclosing.Scope)
	}
	j.ForEachRow(j.getRows(class, method), func(args []*term.Term) {
		j.RunSubtest(func() {
			instance := j.NewTestInstance(class)
			j.runHooks(classes, instance, "BeforeAll", "BeforeClass", "BeforeEach", "Before", "BeforeMethod")
			run := func() {
				j.Apply(j.BindMethod(method.Term(), instance), &interpreter.Call{Args: args, HasUnknownCaller: true})
			}
			var expectedError *term.Term
			if annotation := interpreter.FindAnnotation(method.Node, "Test"); annotation != nil {
				expectedError = j.EvalAnnotation(annotation, method.Scope).Option(-1, "expected", "expectedExceptions")
			}
			if expectedError != nil {
				j.ExpectThrow(j.Try(true, run), expectedError, nil)
			} else {
				run()
			}
			j.runHooks(classes, instance, "AfterEach", "After")
		})
	})
}

// applyConditions applies the annotations of node that disable a test.
func (j *java) applyConditions(node *syntax.Node, scope *interpreter.Scope) {
	for _, annotation := range node.Annotations {
		if !source.HasAnyPrefix(interpreter.LastName(annotation.DottedName()), "Disabled", "Enabled", "Ignore", "Test") {
			continue
		}
		call := j.EvalAnnotation(annotation, scope)
		switch enabled := call.Option(-1, "enabled"); {
		case call.Is("Disabled", "Ignore"), enabled != nil && enabled.IsFalse():
			j.Disable(suite.Skipped)
		case source.HasAnyPrefix(call.Name, "Disabled", "Enabled"):
			condition := term.New(term.Call, "matches", j.SnapshotAll(call.AllArgs())...)
			j.Skip(term.NegateIf(strings.HasPrefix(call.Name, "Enabled"), condition), suite.Skipped)
		}
	}
}

func (j *java) runHooks(classes []*interpreter.Class, instance *term.Term, annotations ...string) {
	for _, class := range classes {
		for _, method := range class.Methods() {
			j.Spend(1)
			isJUnit3 := method.Node.Text == "setUp" && len(method.Node.Annotations) == 0 && slices.Contains(annotations, "Before")
			if isJUnit3 || interpreter.FindAnnotation(method.Node, annotations...) != nil {
				j.Apply(j.BindMethod(method.Term(), instance), &interpreter.Call{HasUnknownCaller: true})
			}
		}
	}
}

// getRows returns the arguments of a parameterized test, or nil.
func (j *java) getRows(class *interpreter.Class, method *interpreter.Closure) *term.Term {
	var rows *term.Term
	for _, annotation := range method.Node.Annotations {
		if !slices.Contains([]string{"ValueSource", "NullSource", "NullAndEmptySource", "CsvSource", "MethodSource"}, interpreter.LastName(annotation.DottedName())) {
			continue
		}
		call := j.EvalAnnotation(annotation, method.Scope)
		values := append(call.AllArgs(), term.NewString(method.Node.Text))[0]
		if values.IsOp("named") {
			values = values.Args[1]
		}
		var added []*term.Term
		for _, value := range interpreter.ListItems(values) {
			switch {
			case call.Is("ValueSource"):
				added = append(added, value)
			case call.Is("CsvSource"):
				for line := range strings.Lines(strings.TrimSpace(value.Name)) {
					added = append(added, parseCSVRow(line, method.Parameters()))
				}
			case call.Is("MethodSource"):
				added = append(added, term.Spread(j.Apply(cmp.Or(class.Find(value.Name), term.NewSymbol(value.Name)), interpreter.NewCall())))
			default:
				added = append(added, term.Nil())
			}
		}
		rows = j.Append(cmp.Or(rows, j.NewList()), added...)
	}
	return rows
}

func parseCSVRow(line string, parameters []*syntax.Node) *term.Term {
	var values []*term.Term
	isQuoted := false
	isSeparator := func(r rune) bool {
		isQuoted = isQuoted != (r == '\'')
		return (r == ',' || r == '|') && !isQuoted
	}
	for i, field := range strings.FieldsFunc(line, isSeparator) {
		field = strings.TrimSpace(field)
		switch {
		case i < len(parameters) && parameters[i].Text == "String":
			values = append(values, term.NewString(strings.Trim(field, "'")))
		case field == "true" || field == "false":
			values = append(values, term.NewBool(field == "true"))
		default:
			values = append(values, term.ParseNumber(field))
		}
	}
	return term.New(term.List, "", values...)
}
