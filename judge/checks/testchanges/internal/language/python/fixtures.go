package python

import (
	"cmp"
	"slices"

	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/interpreter"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// runWithFixtures runs the test within its fixtures and its class's hooks. An
// unedited autouse fixture of a conftest.py is left out, because it is the same on both sides.
func (c testCase) runWithFixtures() {
	var fixtureNames []string
	for _, provider := range slices.Backward(c.providers) {
		for _, fixture := range c.listFixtures(provider) {
			if fixture.isAutouse && (provider.Module.Path == c.Path || c.isEdited(fixture.function.Node, provider)) {
				fixtureNames = append(fixtureNames, fixture.name)
			}
		}
	}
	for _, mark := range c.marks {
		if mark.Name == "usefixtures" {
			fixtureNames = append(fixtureNames, splitNames(mark)...)
		}
	}
	test := c.function.Term()
	c.instance = term.Nil()
	if c.class != nil {
		c.instance = c.NewTestInstance(c.class)
		test = c.BindMethod(test, c.instance)
	}
	parameters := listParameters(c.function, c.class != nil)
	c.setUpFixtures(append(fixtureNames, parameters...), func() {
		c.runHooks("setUpClass", "setup_class", "setUp", "asyncSetUp", "setup_method")
		if result := c.Apply(test, c.newCall(parameters)); c.function.Node.Flags&syntax.Generator == 0 { // pytest does not run a test that yields
			c.Force(result)
		}
		c.runHooks("tearDown", "teardown_method")
	})
}

func (c testCase) runHooks(names ...string) {
	for _, name := range names {
		if result := c.CallMethod(c.instance, &interpreter.Call{HasUnknownCaller: true}, name); result != nil {
			c.Force(result)
		}
	}
}

func (c testCase) newCall(parameters []string) *interpreter.Call {
	call := interpreter.NewCall()
	for _, name := range parameters {
		call.SetNamed(name, c.values[name])
	}
	return call
}

type fixture struct {
	name      string
	function  *interpreter.Closure
	params    *term.Term
	isAutouse bool
	isMethod  bool
}

// listFixtures returns the fixtures that provider defines.
func (p *python) listFixtures(provider *interpreter.Scope) []fixture {
	fixtures, ok := p.fixtures[provider]
	if ok {
		return fixtures
	}
	for _, name := range provider.Order {
		if function := interpreter.ClosureOf(provider.Names[name]); function != nil && function.FindDecorator("fixture") != nil {
			options := function.FindDecorator("fixture")
			fixtures = append(fixtures, fixture{
				name: cmp.Or(options.Option(-1, "name"), term.NewString(name)).Name, function: function, params: options.Option(-1, "params"),
				isAutouse: cmp.Or(options.Option(-1, "autouse"), term.Nil()).IsTrue(), isMethod: provider.Class != nil,
			})
		}
	}
	p.fixtures[provider] = fixtures
	return fixtures
}

// setUpFixtures runs body within the named fixtures, so that each is torn down after it.
func (c testCase) setUpFixtures(names []string, body func()) {
	if len(names) == 0 {
		body()
		return
	}
	name := names[0]
	runRest := func() { c.setUpFixtures(names[1:], body) }
	if c.values[name] != nil {
		runRest()
		return
	}
	c.values[name] = term.NewSymbol(name)
	defer delete(c.values, name)
	for _, provider := range c.providers {
		if imported := provider.Get(name); imported != provider.Names[name] && interpreter.ClosureOf(imported) != nil {
			if function := interpreter.ClosureOf(imported); function.FindDecorator("fixture") != nil {
				c.runFixture(fixture{name: name, function: function, params: function.FindDecorator("fixture").Option(-1, "params")}, runRest)
				return
			}
		}
		if index := slices.IndexFunc(c.listFixtures(provider), func(f fixture) bool { return f.name == name }); index >= 0 {
			c.runFixture(c.listFixtures(provider)[index], runRest)
			return
		}
	}
	runRest()
}

func (c testCase) runFixture(f fixture, body func()) {
	parameters := listParameters(f.function, f.isMethod)
	function := f.function.Term()
	if f.isMethod {
		function = c.BindMethod(function, c.instance)
	}
	provide := func(value *term.Term) *term.Term {
		c.values[f.name] = value
		body()
		return term.Nil()
	}
	runOnce := func() {
		result := c.Apply(function, c.newCall(parameters))
		if generator, ok := result.Ref.(*interpreter.Lazy); ok && f.function.Node.Flags&syntax.Generator != 0 {
			generator.Run(provide)
		} else if f.function.IsLazy {
			provide(c.Force(result))
		} else {
			provide(result)
		}
	}
	c.setUpFixtures(parameters, func() {
		if f.params == nil {
			runOnce()
			return
		}
		c.ForEach(f.params, func(param *term.Term) bool {
			c.values["request"] = c.newRequest(param)
			c.RunSubtest(runOnce)
			return true
		})
	})
}
