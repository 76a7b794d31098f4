package python

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/builtins"
	"github.com/org/loopward/judge/checks/testchanges/internal/interpreter"
	"github.com/org/loopward/judge/checks/testchanges/internal/suite"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

var functions = builtins.NewTable(`
	len str int float bool abs round min max sum sorted reversed set frozenset=set list tuple=list dict
	os.fspath=str type range zip enumerate all any map filter isinstance=isa repr=exact json.dumps=exact
	print=inert callable=inert id=inert asyncio.iscoroutine=inert inspect.iscoroutine=inert inspect.isgenerator=inert
	inspect.isfunction=inert inspect.isawaitable=inert inspect.iscoroutinefunction=inert
	asyncio.run asyncio.wait_for=run anyio.run copy.copy=same copy.deepcopy=same inline_snapshot.snapshot=same
	pow=** math.pow=** math.prod math.gcd math.factorial math.floor math.ceil math.sqrt math.fabs=abs
	operator.eq=== operator.is_=== operator.ne=!= operator.contains operator.lt=< operator.gt=> operator.le=<= operator.ge=>=
	threading.Thread=swallow threading.Timer=swallow atexit.register=swallow types.SimpleNamespace=dict`)

func (p *python) Call(call *interpreter.Call) *term.Term {
	for _, run := range []func(*interpreter.Call) *term.Term{p.callTestFramework, p.callReflection, p.callIteration, p.assertions.Call} {
		if result := run(call); result != nil {
			return result
		}
	}
	return builtins.Call(p.Interpreter, functions, call)
}

// callTestFramework runs the functions that skip, fail, compare approximately or catch failures.
func (p *python) callTestFramework(call *interpreter.Call) *term.Term {
	switch manager, _ := call.Arg(0).Ref.(*interpreter.Native); {
	case strings.HasPrefix(call.Origin, "pytest:mark."), call.IsQualified("pytest.param", "pytest.fixture", "pytest_asyncio.fixture"):
		return term.NewWithOrigin(call.Origin, term.Call, call.Name, call.AllArgs()...)
	case call.IsQualified("pytest.raises"), call.Is("assertRaises", "assertRaisesRegex", "assertRaisesMessage", "assert_raises"):
		return p.expectRaises(call)
	case call.IsQualified("pytest.warns", "pytest.deprecated_call"), call.Is("assertWarns", "assertLogs"):
		p.Require(term.Predicate("warns", p.SnapshotAll(append([]*term.Term{term.NewSymbol("warnings")}, call.AllArgs()...))...))
		return term.NewSymbol("warnings")
	case call.IsQualified("pytest.skip"), call.Is("skipTest"), call.IsQualified("sys.exit", "os._exit", "pytest.exit", "exit", "quit") && call.Arg(0).Number == 0:
		return p.Disable(suite.Skipped)
	case call.IsQualified("pytest.xfail"):
		return p.Disable(suite.ExpectedFailure)
	case call.IsQualified("pytest.importorskip"):
		p.Skip(term.New(term.Call, "missing", call.Arg(0)), suite.Skipped)
		return p.ImportValue(p.Path, call.Arg(0).Name, "")
	case call.IsQualified("pytest.approx"):
		expected := p.Snapshot(call.Arg(0))
		relative := call.Option(1, "rel")
		if relative == nil && call.Option(2, "abs") == nil {
			relative = term.NewNumber(1e-6)
		}
		return term.New(term.Op, "approx", expected, term.Tolerance(expected, call.Option(2, "abs"), relative))
	case call.IsQualified("math.isclose", "numpy.isclose", "numpy.allclose"):
		expected := p.Snapshot(call.Arg(1))
		return term.Near(p.Snapshot(call.Arg(0)), expected, term.Tolerance(expected, call.Option(-1, "abs_tol", "atol"), cmp.Or(call.Option(-1, "rel_tol", "rtol"), term.NewNumber(1e-9))))
	case call.IsQualified("contextlib.suppress"):
		swallowsFailures := p.CatchesAnyFailure(call.Args...)
		return (&interpreter.Native{SwallowsFailures: swallowsFailures, Wrap: func(body func(*term.Term) *term.Term) {
			if assertions := p.Capture(func() { body(term.Nil()) }); swallowsFailures {
				interpreter.DisableAll(assertions, suite.Swallowed)
			}
		}}).Term()
	case call.Is("enter_context", "enterContext") && manager != nil && manager.SwallowsFailures:
		p.Disabled = suite.Swallowed
		return term.Nil()
	case call.IsQualified("contextlib.nullcontext"):
		return call.Arg(0)
	}
	return nil
}

// expectRaises takes a type, and then either a function with its arguments or the body of a with statement.
func (p *python) expectRaises(call *interpreter.Call) *term.Term {
	errorType := call.Arg(0)
	message := call.Option(-1, "match")
	call = call.Shift()
	if call.Is("assertRaisesRegex", "assertRaisesMessage") {
		message = call.Option(0)
		call = call.Shift()
	}
	attempt := interpreter.Attempt{Thrown: term.Nil()}
	if len(call.Args) > 0 {
		attempt = p.TryCall(call.Args[0], call.Args[1:]...)
		p.ExpectThrow(attempt, errorType, message)
		return attempt.Thrown
	}
	exceptionInfo := &interpreter.Native{GetMember: func(name string) *term.Term {
		switch name {
		case "match":
			return interpreter.NewFunction(func(match *interpreter.Call) *term.Term {
				p.Require(p.Operate("matches", term.Apply("str", attempt.Thrown), match.Arg(0)))
				return term.NewBool(true)
			})
		case "type":
			return term.Apply("type", attempt.Thrown)
		}
		return attempt.Thrown
	}}
	return (&interpreter.Native{Wrap: func(body func(*term.Term) *term.Term) {
		attempt = p.Try(true, func() { body(exceptionInfo.Term()) })
		p.ExpectThrow(attempt, errorType, message)
	}}).Term()
}

// callReflection runs the functions that create, inspect, patch and call objects.
func (p *python) callReflection(call *interpreter.Call) *term.Term {
	first := call.Arg(0)
	switch {
	case call.IsQualified("functools.wraps"):
		return interpreter.NewFunction(func(decorate *interpreter.Call) *term.Term {
			if wrapper := interpreter.ClosureOf(decorate.Arg(0)); wrapper != nil && interpreter.ClosureOf(first) != nil {
				wrapper.Wrapped = interpreter.ClosureOf(first)
				wrapper.Decorators = slices.Concat(wrapper.Decorators, wrapper.Wrapped.Decorators)
			}
			return decorate.Arg(0)
		})
	case call.IsQualified("functools.partial"):
		return interpreter.NewFunction(func(later *interpreter.Call) *term.Term {
			return p.Apply(first, &interpreter.Call{Args: slices.Concat(call.Shift().Args, later.Args), Named: slices.Concat(call.Named, later.Named)})
		})
	case interpreter.ClosureOf(first) != nil && len(call.Args) > 1 && call.Is("callback", "addCleanup", "submit", "to_thread"):
		return p.Apply(first, &interpreter.Call{Args: call.Args[1:], Named: call.Named})
	case call.IsQualified("collections.namedtuple"):
		return (&interpreter.Class{Name: first.Name, Scope: p.NewScope(nil), Fields: splitNames(p.Snapshot(call.Arg(1)))}).Term()
	case call.IsQualified("float") && strings.Contains(strings.ToLower(first.Name), "inf"):
		return term.NewNumber(math.Inf(1))
	case call.IsQualified("getattr") && call.Arg(1).Kind == term.String:
		return p.Member(first, call.Arg(1).Name)
	case call.IsQualified("hasattr") && first.Kind == term.Handle:
		return term.NewBool(true)
	case call.IsQualified("setattr") && first.Kind == term.Handle:
		p.Store(first, call.Arg(1), call.Arg(2))
		return term.Nil()
	case call.IsQualified("re.search", "re.match", "re.fullmatch"):
		if call.Is("fullmatch") {
			first = p.Operate("concat", term.NewString("^"), first, term.NewString("$"))
		}
		if flags := call.Option(2, "flags"); flags != nil {
			first = p.Operate("concat", flags, first)
		}
		return p.Operate("matches", call.Arg(1), first)
	case call.Is("setattr", "patch", "object") && !strings.HasPrefix(first.Name, "/") && call.Origin != "object":
		p.applyPatch(call)
	case call.Is("get") && call.Receiver != nil && call.Receiver.IsCall() && len(call.Args) == 2 && first.Kind == term.String && call.Args[1].IsConstant() && call.Args[1].Kind != term.Null:
		return term.New(term.Op, "default", term.Field(call.Receiver, first.Name), call.Args[1])
	case call.Scope == nil:
	case call.IsQualified("super"):
		return p.newSuper(p.Lookup("this", call.Scope))
	case call.IsQualified("globals"):
		return p.GetExport(call.Scope.Module, "")
	case call.IsQualified("exec", "eval", "json.loads", "ast.literal_eval") && first.Kind == term.String:
		return p.evalSource(first.Name, call.Scope)
	}
	return nil
}

// applyPatch records what mock.patch or monkeypatch.setattr replaces.
func (p *python) applyPatch(call *interpreter.Call) {
	switch target := call.Arg(0); {
	case call.Option(-1, "wraps") != nil:
	case target.Kind == term.String:
		name := interpreter.LastName(target.Name)
		p.AddMock(term.NewSymbol(interpreter.LastName(strings.TrimSuffix(target.Name, "."+name))), name)
	case call.Arg(1).Kind == term.String:
		p.AddMock(target, call.Arg(1).Name)
	}
}

// newSuper returns an object with the methods of instance that are not running.
func (p *python) newSuper(instance *term.Term) *term.Term {
	return (&interpreter.Native{GetMember: func(name string) *term.Term {
		if cell := interpreter.CellOf(instance); cell != nil && cell.Class != nil {
			for _, ancestor := range cell.Class.Ancestors() {
				if value := ancestor.Scope.Names[name]; value != nil && interpreter.ClosureOf(value) != nil && !slices.Contains(p.CallStack, interpreter.ClosureOf(value).Node) {
					return p.BindMethod(value, instance)
				}
			}
		}
		return term.NewSymbol(name)
	}}).Term()
}

// evalSource runs Python or JSON that a test holds as a string.
func (p *python) evalSource(code string, scope *interpreter.Scope) *term.Term {
	p.Spend(1000 + len(code))
	root, err := syntax.Parse("string.py", []byte(code))
	if err != nil {
		return nil
	}
	inner := p.NewScope(scope)
	inner.Names = map[string]*term.Term{"true": term.NewBool(true), "false": term.NewBool(false), "null": term.Nil()}
	for node := range root.All() {
		node.Line = p.Position.Line
	}
	if len(root.Children) == 1 && root.Child(0).HasKind(syntax.ExpressionStatement) {
		root = root.Child(0).Child(0)
	}
	var value *term.Term
	p.Within(&interpreter.Region{Kind: interpreter.InBlock}, func() { value = p.Eval(root, inner) })
	return value
}

// splitNames reads "a, b" or a list of names.
func splitNames(t *term.Term) []string {
	if t.Kind == term.String {
		return strings.FieldsFunc(t.Name, func(r rune) bool { return r == ',' || r == ' ' })
	}
	var names []string
	for _, item := range t.Args {
		names = append(names, item.Name)
	}
	return names
}

// callIteration runs the functions that produce and consume iterators.
func (p *python) callIteration(call *interpreter.Call) *term.Term {
	first := call.Arg(0)
	switch strict := call.Option(-1, "strict"); {
	case call.IsQualified("iter"):
		return interpreter.NewIterator(func(yield func(*term.Term) *term.Term) { yield(term.Spread(first)) })
	case call.IsQualified("next") && first.Kind == term.Handle:
		return p.getFirstItem(p.Force(first), call.Option(1))
	case len(call.Args) == 2 && (call.IsQualified("itertools.zip_longest") || (call.IsQualified("zip") && strict != nil && strict.IsTrue())):
		lists := []*term.Term{p.Force(first), p.Force(call.Args[1])}
		if hasSameLength := term.Equal(p.Operate("len", lists[0]), p.Operate("len", lists[1])); hasSameLength.Kind != term.Bool {
			p.Require(hasSameLength)
		}
		return p.Operate("zip", lists...)
	case call.IsQualified("functools.reduce"):
		accumulator := call.Option(2)
		p.ForEach(call.Arg(1), func(item *term.Term) bool {
			if accumulator != nil {
				item = p.Apply(first, interpreter.NewCall(accumulator, item))
			}
			accumulator = item
			return true
		})
		return accumulator
	case call.IsQualified("itertools.product") && len(call.Named) == 0:
		return p.appendProduct(p.NewList(), call.Args, nil)
	case call.IsQualified("itertools.chain"):
		chained := p.NewList()
		for _, list := range call.Args {
			p.Append(chained, term.Spread(list))
		}
		return chained
	case call.IsQualified("itertools.islice") && len(call.Args) == 2:
		return p.Operate("take", call.Args...)
	case call.IsQualified("itertools.starmap"):
		spreadArguments := interpreter.NewFunction(func(row *interpreter.Call) *term.Term {
			return p.Apply(first, interpreter.NewCall(interpreter.ListItems(row.Arg(0))...))
		})
		return builtins.Iterate(p.Interpreter, "map", call.Arg(1), spreadArguments)
	case call.IsQualified("enumerate") && call.Option(1, "start") != nil:
		start := call.Option(1, "start")
		return p.Operate("zip", term.Apply("range", start, term.Apply("+", start, p.Operate("len", first))), first)
	}
	return nil
}

// getFirstItem returns the first item of list that is present, or else fallback, which may be nil.
func (p *python) getFirstItem(list, fallback *term.Term) *term.Term {
	items, isKnown := term.Items(p.Snapshot(list))
	if fallback == nil || !isKnown {
		return p.ItemAt(list, 0)
	}
	for _, item := range slices.Backward(items) {
		condition, value := term.SplitItem(item)
		fallback = term.Choice(condition, value.AssumeUnmodified(), fallback)
	}
	return fallback
}

func (p *python) appendProduct(product *term.Term, lists, row []*term.Term) *term.Term {
	if len(lists) == 0 {
		return p.Append(product, p.NewList(row...))
	}
	p.ForEach(lists[0], func(item *term.Term) bool {
		p.appendProduct(product, lists[1:], append(slices.Clip(row), item))
		return true
	})
	return product
}
