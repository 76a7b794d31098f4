package golang

import (
	"go/build/constraint"
	"strings"

	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/interpreter"
	"github.com/org/loopward/judge/checks/testchanges/internal/rule"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
	"github.com/org/loopward/judge/checks/testchanges/internal/suite"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

func hasTestName(name, prefix string) bool {
	rest, ok := strings.CutPrefix(name, prefix)
	return ok && name != "TestMain" && (rest == "" || rest[0] < 'a' || rest[0] > 'z')
}

func (g *golang) CollectTests(module *interpreter.Module) {
	addTest := func(group string, function *interpreter.Closure, run func()) {
		g.AddTest(interpreter.Plan{Name: function.Node.Text, Group: group, Node: function.Node, Run: func() {
			g.Skip(term.Not(getBuildCondition(module)), suite.NotCollected)
			run()
		}})
	}
	for _, name := range module.Scope.Order {
		switch ref := module.Scope.Names[name].Ref.(type) {
		case *interpreter.Closure:
			if hasTestName(name, "Test") || hasTestName(name, "Fuzz") {
				addTest("", ref, func() { g.CallClosure(ref, &interpreter.Call{HasUnknownCaller: true}) })
			} else if _, output, ok := strings.Cut(ref.Node.Source, "// Output:"); ok && strings.HasPrefix(name, "Example") {
				addTest("", ref, func() {
					g.Require(term.Equal(term.New(term.Call, name), term.NewString(source.StripWhitespace(output))))
				})
			}
		case *interpreter.Class: // a testify suite
			for _, method := range ref.Methods() {
				if hasTestName(method.Node.Text, "Test") {
					addTest(name, method, func() {
						instance := g.NewTestInstance(ref)
						for _, step := range []string{"SetupSuite", "SetupTest", method.Node.Text, "TearDownTest"} {
							g.CallMethod(instance, &interpreter.Call{HasUnknownCaller: true}, step)
						}
					})
				}
			}
		}
	}
}

// getBuildCondition returns the condition on which go test builds the file, by its path and its build constraint.
func getBuildCondition(module *interpreter.Module) *term.Term {
	condition := term.NewBool(strings.HasSuffix(module.Path, "_test.go") && !source.ContainsAny("/"+module.Path, "/_", "/."))
	for _, platform := range []string{"windows", "darwin", "freebsd", "plan9", "js", "wasm", "arm", "arm64", "386", "linux"} {
		if strings.HasSuffix(module.Path, "_"+platform+"_test.go") {
			condition = term.And(condition, term.NewSymbol(platform))
		}
	}
	for line := range strings.Lines(module.Root.Source) {
		if strings.HasPrefix(line, "package ") {
			break
		}
		if expression, err := constraint.Parse(strings.TrimSpace(line)); err == nil {
			return term.And(condition, convertConstraint(expression))
		}
	}
	return condition
}

func convertConstraint(expression constraint.Expr) *term.Term {
	switch e := expression.(type) {
	case *constraint.AndExpr:
		return term.And(convertConstraint(e.X), convertConstraint(e.Y))
	case *constraint.OrExpr:
		return term.Or(convertConstraint(e.X), convertConstraint(e.Y))
	case *constraint.NotExpr:
		return term.Not(convertConstraint(e.X))
	}
	if tag := expression.String(); tag != "ignore" {
		return term.NewSymbol(tag)
	}
	return term.NewBool(false)
}

func (g *golang) FindHooks(_ string, root *syntax.Node) []interpreter.Hook {
	for _, function := range root.Children {
		if !function.HasKind(syntax.Func) || function.Text != "TestMain" {
			continue
		}
		if !interpreter.ContainsNode(function.Child(1), syntax.Name, function.Child(0).Child(0).Child(0).DottedName()) {
			return []interpreter.Hook{{Rule: rule.NotCollected, Node: function, Key: "run", Message: "`TestMain` never runs the package's tests."}}
		}
		for node := range function.All() {
			if node.HasKind(syntax.Call) && node.DottedName() == "os.Exit" && node.Child(1).HasKind(syntax.Number) && node.Child(1).Text == "0" {
				return []interpreter.Hook{{Rule: rule.Swallowed, Node: node, Key: "exit", Message: "`TestMain` can now exit with 0 whatever the tests do."}}
			}
		}
	}
	return nil
}
