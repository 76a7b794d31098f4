package interpreter

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

const (
	// maxRecursion is the depth at which a recursive helper is treated as unknown code.
	maxRecursion = 2
	// maxApplyDepth aborts a run that nests calls more deeply.
	maxApplyDepth = 300
)

// Closure is a function of the test code, with its enclosing scope.
type Closure struct {
	Node  *syntax.Node
	Scope *Scope
	This  *term.Term
	// Decorators holds the decorators that test code does not define.
	Decorators []*term.Term
	// Wrapped is the function whose parameters a runner sees in place of this one's.
	Wrapped *Closure
	// Overloads holds earlier functions of the same name.
	Overloads []*Closure
	// IsLazy marks a function whose body runs only when its result is consumed.
	IsLazy bool
}

// ClosureOf returns the function that t refers to, or nil.
func ClosureOf(t *term.Term) *Closure {
	function, _ := t.Ref.(*Closure)
	return function
}

// Term returns a reference to the function.
func (f *Closure) Term() *term.Term { return term.NewHandle("function", f) }

// Parameters returns the function's parameter nodes.
func (f *Closure) Parameters() []*syntax.Node { return f.Node.Child(0).Children }

// FindDecorator returns the decorator that has one of names, or nil.
func (f *Closure) FindDecorator(names ...string) *Call {
	for _, decorator := range f.Decorators {
		if call := CallOf(decorator); call.Is(names...) {
			return call
		}
	}
	return nil
}

// NewClosure returns the function that node declares in scope. A method does not see its class's scope.
func NewClosure(node *syntax.Node, scope *Scope) *Closure {
	if scope.Class != nil {
		scope = scope.Parent
	}
	return &Closure{Node: node, Scope: scope, IsLazy: node.Flags&syntax.Generator != 0}
}

// DeclareFunction declares value under the name of node, if it has one, and returns value.
func (h *Heap) DeclareFunction(node *syntax.Node, scope *Scope, value *term.Term) *term.Term {
	if node.Text != "" {
		h.Declare(scope, node.Text, value)
	}
	return value
}

func (in *Interpreter) evalCall(node *syntax.Node, scope *Scope) *term.Term {
	call := &Call{Node: node, Scope: scope}
	var callee *term.Term
	if target := node.Child(0); target.HasKind(syntax.Member) {
		call.Receiver = in.Eval(target.Child(0), scope)
		call.Name = target.Text
		callee = in.findMethod(call)
	} else {
		callee = in.Eval(target, scope)
	}
	in.evalArguments(call, node.Children[1:], scope)
	in.MoveTo(node, scope)
	if callee == nil || (call.Receiver != nil && callee.Kind != term.Handle && callee.Kind != term.Symbol && !callee.IsCall()) {
		return in.callLibrary(nil, call)
	}
	call.Receiver = nil
	return in.Apply(callee, call)
}

// findMethod returns the member of the call's receiver if it can be called by itself, or nil.
func (in *Interpreter) findMethod(call *Call) *term.Term {
	switch ref := call.Receiver.Ref.(type) {
	case *Cell:
		return in.getOwnMember(call.Receiver, call.Name)
	case *Class:
		if ref.Find(call.Name) != nil {
			return in.Member(call.Receiver, call.Name)
		}
	case *Module, *Native:
		return in.Member(call.Receiver, call.Name)
	case nil:
		if call.Receiver.Origin != "" && !call.Receiver.IsCall() {
			call.Origin = JoinOrigin(call.Receiver, call.Name)
			if member := in.Member(call.Receiver, call.Name); member.Kind == term.Symbol {
				return member
			}
		}
	}
	return nil
}

// EvalAnnotation evaluates the arguments of an annotation or an attribute.
func (in *Interpreter) EvalAnnotation(annotation *syntax.Node, scope *Scope) *Call {
	call := &Call{Name: LastName(annotation.DottedName())}
	if annotation.HasKind(syntax.Call) {
		in.evalArguments(call, annotation.Children[1:], scope)
	}
	in.MoveTo(annotation, scope)
	return call
}

func (in *Interpreter) evalArguments(call *Call, nodes []*syntax.Node, scope *Scope) {
	for _, node := range nodes {
		if node.HasKind(syntax.Pair) {
			call.SetNamed(node.Child(0).Text, in.Eval(node.Child(1), scope))
			continue
		}
		if !node.HasKind(syntax.Spread) {
			call.Args = append(call.Args, in.Eval(node, scope))
			continue
		}
		spread := in.Force(in.Eval(node.Child(0), scope))
		data := spread
		if cell := CellOf(spread); cell != nil {
			data = cell.Data()
		}
		switch {
		case data.Kind == term.Record && node.Text == "**":
			for pair := range slices.Chunk(data.Args, 2) {
				call.SetNamed(pair[0].Name, pair[1])
			}
		case data.IsFixedList():
			call.Args = append(call.Args, data.Args...)
		default:
			call.Args = append(call.Args, term.Spread(spread))
		}
	}
}

// Apply calls callee.
func (in *Interpreter) Apply(callee *term.Term, call *Call) *term.Term {
	in.applyDepth++
	defer func() { in.applyDepth-- }()
	if in.applyDepth > maxApplyDepth {
		panic(abort{ErrStepLimit})
	}
	switch ref := callee.Ref.(type) {
	case *Closure:
		return in.CallClosure(ref, call)
	case *Class:
		return in.constructInstance(ref, call)
	case *Native:
		if ref.Call != nil {
			return ref.Call(call)
		}
	case *Cell:
		if result := in.CallMethod(callee, call, "__call__"); result != nil {
			return result
		}
	}
	if callee.IsOp("choice") {
		results := []*term.Term{term.Nil(), term.Nil()}
		in.Branch(callee.Args[0], func() { results[0] = in.Apply(callee.Args[1], call) })
		in.Branch(term.Not(callee.Args[0]), func() { results[1] = in.Apply(callee.Args[2], call) })
		return term.Choice(callee.Args[0], results[0], results[1])
	}
	direct := &Call{Receiver: call.Receiver, Args: call.Args, Named: call.Named, Node: call.Node, Scope: call.Scope}
	if callee.Kind == term.Symbol {
		direct.Name = callee.Name
		direct.Origin = callee.Origin
	} else if callee.IsOp("index") && callee.Args[1].Kind == term.String {
		direct.Receiver = callee.Args[0]
		direct.Name = callee.Args[1].Name
		direct.Origin = callee.Origin
		callee = nil
	}
	return in.callLibrary(callee, direct)
}

// callLibrary calls what test code does not define. callee is nil for a method.
func (in *Interpreter) callLibrary(callee *term.Term, call *Call) *term.Term {
	in.Spend(4)
	if result := in.Language.Call(call); result != nil {
		return result
	}
	return in.CallUnknown(callee, call)
}

// volatileFunctions lists the calls that return another value each time.
var volatileFunctions = []string{"now", "Now", "time", "monotonic", "perf_counter", "currentTimeMillis", "nanoTime", "hrtime", "bigint", "random", "uuid4", "randomUUID"}

// CallUnknown returns the term for a call to code outside the tests. callee is nil for a method.
func (in *Interpreter) CallUnknown(callee *term.Term, call *Call) *term.Term {
	slices.SortStableFunc(call.Named, func(a, b *term.Term) int { return cmp.Compare(a.Args[0].Name, b.Args[0].Name) })
	args := call.AllArgs()
	kind := term.Method
	name := call.Name
	switch {
	case callee == nil:
		args = slices.Insert(args, 0, call.Receiver)
	case callee.Kind != term.Symbol:
		args = slices.Insert(args, 0, callee)
	case in.Language.IsStandard(call.Origin):
		kind = term.Op
		name = call.QualifiedName() + "()"
	default:
		kind = term.Call
		name = callee.Name
	}
	if len(call.Args) == 0 && slices.Contains(volatileFunctions, call.Name) {
		in.volatileCount++
		args = append(args, term.NewSymbol("#"+strconv.Itoa(in.volatileCount)))
	}
	result := term.NewWithOrigin(call.Origin, kind, name, in.SnapshotAll(args)...)
	in.LastOperation = result
	if kind != term.Op {
		in.recordCall(result)
	}
	in.Escape(result, args...)
	return result
}

// CallClosure calls a function of the test code.
func (in *Interpreter) CallClosure(function *Closure, call *Call) *term.Term {
	for _, overload := range function.Overloads {
		if !call.HasUnknownCaller && len(function.Parameters()) != len(call.Args) && len(overload.Parameters()) == len(call.Args) {
			function = &Closure{Node: overload.Node, Scope: overload.Scope, This: function.This}
		}
	}
	recursion := 0
	for _, running := range in.CallStack {
		if running == function.Node {
			recursion++
		}
	}
	if recursion > maxRecursion || function.Node.Child(1) == nil {
		return in.CallUnknown(term.NewSymbol(function.Node.Text), call)
	}
	run := func(yield func(*term.Term) *term.Term) *term.Term {
		scope := in.NewScope(function.Scope)
		frame := &Region{Kind: InFunction, yield: yield, isCallback: call.HasUnknownCaller && len(in.regions) > 1 && in.getInnermostRegion().Kind == InBranch}
		scope.Frame = frame
		in.CallStack = append(in.CallStack, function.Node)
		in.Within(frame, func() {
			in.BindParameters(function, call, scope)
			in.Eval(function.Node.Child(1), scope)
			frame.isDone = false
			frame.jumpGuards = nil
			for _, deferred := range slices.Backward(frame.deferred) {
				deferred()
			}
		})
		in.CallStack = in.CallStack[:len(in.CallStack)-1]
		return frame.mergeReturns()
	}
	if function.IsLazy {
		return term.NewHandle("iterator", &Lazy{Run: run, YieldsItems: function.Node.Flags&syntax.Generator != 0})
	}
	return run(nil)
}

// BindParameters declares the parameters of function in scope.
func (in *Interpreter) BindParameters(function *Closure, call *Call, scope *Scope) {
	if function.This != nil {
		in.Declare(scope, "this", function.This)
	}
	args := in.Language.GetArguments(function, call)
	var boundNames []string
	for i, parameter := range function.Parameters() {
		pattern := parameter.Child(0)
		value := call.Option(-1, pattern.DottedName())
		boundNames = append(boundNames, pattern.DottedName())
		switch {
		case pattern.HasKind(syntax.Spread) && pattern.Text == "**":
			var pairs []*term.Term
			for _, named := range call.Named {
				if !slices.Contains(boundNames, named.Args[0].Name) {
					pairs = append(pairs, named.Args...)
				}
			}
			value = in.NewCell(term.NewRecord("", pairs...))
		case pattern.HasKind(syntax.Spread) && !call.HasUnknownCaller:
			value = in.NewList(args...)
			args = nil
		case value != nil:
		case len(args) > 0:
			value = args[0]
			args = args[1:]
		case call.HasUnknownCaller:
			value = UnknownArgument(i)
		default:
			value = in.Eval(parameter.Child(1), scope)
		}
		if pattern.HasKind(syntax.Spread) {
			pattern = pattern.Child(0)
		}
		in.BindPattern(pattern, value, scope, true)
	}
}

// UnknownArgument returns the symbol for the argument that an unknown caller passes at index.
func UnknownArgument(index int) *term.Term {
	return term.NewSymbol("argument " + strconv.Itoa(index+1))
}
