// Package rust implements interpreter.Language for Rust, with cargo test, tokio, rstest and insta.
package rust

import (
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/builtins"
	"github.com/org/loopward/judge/checks/testchanges/internal/interpreter"
	"github.com/org/loopward/judge/checks/testchanges/internal/matchers"
	"github.com/org/loopward/judge/checks/testchanges/internal/suite"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

var functions = builtins.NewTable(`
	range format!=format String.from=same Vec.new=list HashMap.new=dict HashMap.from=dict Box.new=same
	println!=inert eprintln!=inert dbg!=same drop=inert executor.block_on=run block_on=run panic.AssertUnwindSafe=same AssertUnwindSafe=same`)

type rust struct {
	interpreter.Defaults
	assertions *matchers.Library
}

// New returns the language for in.
func New(in *interpreter.Interpreter) interpreter.Language {
	return &rust{Defaults: interpreter.Defaults{Interpreter: in}, assertions: &matchers.Library{Interpreter: in}}
}

func (r *rust) RunModule(module *interpreter.Module) {
	r.runItems(module.Root.Children, module.Scope)
}

// runItems runs the items of a module, except the macro calls, which run with the tests that they generate.
func (r *rust) runItems(items []*syntax.Node, scope *interpreter.Scope) {
	r.RunStatements(slices.DeleteFunc(slices.Clone(items), func(item *syntax.Node) bool {
		return item.HasKind(syntax.ExpressionStatement) || item.HasKind(syntax.Call)
	}), scope)
}

func (r *rust) Import(fromPath, modulePath, name string) *term.Term {
	if value := r.GetExport(r.findModule(fromPath, interpreter.LastName(modulePath)), name); value != nil {
		return value
	}
	return r.GetExport(r.findModule(fromPath, name), "")
}

// findModule returns a module that runs only when a name in it is needed, because a crate declares all its modules.
func (r *rust) findModule(fromPath, name string) *interpreter.Module {
	if slices.Contains([]string{"", "super", "crate", "self"}, name) {
		return nil
	}
	for _, directory := range append([]string{strings.TrimSuffix(fromPath, ".rs")}, interpreter.ListAncestors(fromPath)...) {
		for _, candidate := range []string{path.Join(directory, name+".rs"), path.Join(directory, name, "mod.rs")} {
			if candidate != fromPath && r.HasTestCode(candidate) {
				return &interpreter.Module{Path: candidate}
			}
		}
	}
	return nil
}

func (r *rust) Evaluate(node *syntax.Node, scope *interpreter.Scope) *term.Term {
	switch node.Kind {
	case syntax.Func:
		function := interpreter.NewClosure(node, scope)
		function.IsLazy = node.Flags&syntax.Async != 0
		return r.DeclareFunction(node, scope, function.Term())
	case syntax.Module:
		inner := r.NewScope(scope)
		r.Declare(scope, node.Text, term.NewHandle(node.Text, &interpreter.Module{Path: scope.Module.Path, Scope: inner}))
		if body := node.Child(0); body != nil {
			r.runItems(body.Children, inner)
		}
		return term.Nil()
	case syntax.ExpressionStatement, syntax.Block, syntax.For:
		value := term.Nil()
		condition := term.NewBool(true)
		if cfg := interpreter.FindAnnotation(node, "cfg"); cfg != nil && r.IsRunning {
			condition = getCfgCondition(cfg.Child(1))
		}
		assertions := r.Capture(func() { r.Branch(condition, func() { value = r.EvalShared(node, scope) }) })
		if node.HasKind(syntax.ExpressionStatement) && interpreter.LastName(node.Child(0).DottedName()) == "spawn" && !r.Mentions(" scope ", "JoinSet") {
			interpreter.DisableAll(assertions, suite.NotAwaited) // the handle is discarded
		}
		return value
	}
	return r.Defaults.Evaluate(node, scope)
}

func (r *rust) GetMember(object *term.Term, name string) *term.Term {
	isPath := !interpreter.IsCapitalized(object.Name) || interpreter.IsCapitalized(name)
	if object.Kind == term.Symbol && object.Origin != "" && isPath {
		return interpreter.NewQualifiedSymbol(object, name)
	}
	return nil
}

func (r *rust) Equal(operator string, a, b *term.Term) *term.Term {
	for _, pair := range [][2]*term.Term{{a, b}, {b, a}} {
		switch expected := pair[1]; {
		case expected.IsOp("Ok", "Some"):
			return term.And(r.isOk(pair[0]), r.IsEqual(term.Unwrap(pair[0]), expected.Args[0]))
		case expected.IsOp("Err"):
			return term.And(term.Not(r.isOk(pair[0])), r.IsEqual(term.UnwrapError(r.Snapshot(pair[0])), expected.Args[0]))
		case expected.Kind == term.Symbol && expected.Name == "None":
			return term.Not(r.isOk(pair[0]))
		}
	}
	return r.Defaults.Equal(operator, a, b)
}

func (r *rust) isOk(t *term.Term) *term.Term { return term.IsOk(r.Snapshot(t)) }

func (r *rust) Call(call *interpreter.Call) *term.Term {
	switch {
	case call.Is("panic!", "unreachable!", "unimplemented!", "todo!") && call.Scope != nil:
		return r.Throw(term.NewSymbol("panic"), call.Scope)
	case call.Is("format!") && call.Arg(0).Kind == term.String && call.Scope != nil:
		return r.format(call)
	case call.Is("cfg!"):
		return getCfgCondition(call.Node.Child(1))
	case call.Is("catch_unwind"):
		attempt := r.TryCall(call.Arg(0))
		if len(attempt.Assertions) == 0 {
			return term.New(term.Op, "outcome", term.Not(attempt.Throws(term.Nil())))
		}
		return term.New(term.Op, "outcome", term.Not(interpreter.DisableAll(attempt.Assertions, suite.Swallowed)))
	case call.Is("Ok", "Some", "Err") && call.Receiver == nil:
		return term.New(term.Op, call.Name, call.Arg(0))
	case call.Receiver != nil:
		if result := r.callMethod(call); result != nil {
			return result
		}
	}
	if result := r.assertions.Call(call); result != nil {
		return result
	}
	return builtins.Call(r.Interpreter, functions, call)
}

// callMethod runs a method of Result, Option, an iterator or a runtime, or returns nil.
func (r *rust) callMethod(call *interpreter.Call) *term.Term {
	switch call.Name {
	case "is_ok", "is_some":
		return r.isOk(call.Receiver)
	case "is_err", "is_none":
		return term.Not(r.isOk(call.Receiver))
	case "is_some_and", "is_ok_and", "is_none_or", "map_or":
		fallback := term.NewBool(call.Is("is_none_or"))
		if call.Is("map_or") {
			fallback = call.Arg(0)
		}
		result := term.Nil()
		r.Branch(r.isOk(call.Receiver), func() { result = r.Apply(call.LastArg(), interpreter.NewCall(term.Unwrap(call.Receiver))) })
		return term.Choice(r.isOk(call.Receiver), result, fallback)
	case "unwrap", "expect":
		r.RequireImplicitly(r.isOk(call.Receiver))
		return term.Unwrap(call.Receiver)
	case "unwrap_err", "expect_err":
		r.Require(term.Not(r.isOk(call.Receiver)))
		return term.UnwrapError(r.Snapshot(call.Receiver))
	case "count":
		return r.Operate("len", call.Receiver)
	case "block_on":
		return r.Force(call.Arg(0))
	}
	return nil
}

// format fills the placeholders of format!, whether they name a variable or not.
func (r *rust) format(call *interpreter.Call) *term.Term {
	var parts []*term.Term
	layout := call.Args[0].Name
	for nextIndex := 1; ; {
		literal, rest, hasPlaceholder := strings.Cut(layout, "{")
		parts = append(parts, term.NewString(literal))
		if !hasPlaceholder {
			return r.Operate("concat", parts...)
		}
		placeholder, rest, _ := strings.Cut(rest, "}")
		layout = rest
		name, style, _ := strings.Cut(placeholder, ":")
		value := call.Option(-1, name)
		if name == "" {
			value = call.Arg(nextIndex)
			nextIndex++
		} else if value == nil {
			value = r.Lookup(name, call.Scope)
		}
		parts = append(parts, value, term.NewString(style))
	}
}
