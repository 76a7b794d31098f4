package interpreter

import (
	"strings"

	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// Lookup returns the value of name. A name that test code does not define is a symbol.
func (in *Interpreter) Lookup(name string, scope *Scope) *term.Term {
	for current := scope; current != nil; current = current.Parent {
		if current.Class != nil && current != scope && name != "this" {
			// A method that sees its class's scope reads members without naming this.
			this := in.Lookup("this", scope)
			if value := in.getOwnMember(this, name); value != nil {
				return value
			}
			if value := current.Class.Find(name); value != nil {
				return in.BindMethod(value, this)
			}
		}
		if value := current.Get(name); value != nil {
			return in.resolveChoice(value)
		}
	}
	if value := in.findExport(scope.Module, name, 0); value != nil {
		return value
	}
	if value := in.Language.ResolveName(name, scope.Module); value != nil {
		return value
	}
	return term.NewWithOrigin(name, term.Symbol, name)
}

// AssignOuter assigns to the nearest declaration of name.
func (in *Interpreter) AssignOuter(name string, value *term.Term, scope *Scope) {
	owner := scope
	for owner.Parent != nil && owner.Names[name] == nil && (owner.Class == nil || owner.Class.Find(name) == nil) {
		owner = owner.Parent
	}
	if owner.Class != nil && CellOf(in.Lookup("this", scope)) != nil {
		in.Store(in.Lookup("this", scope), term.NewString(name), value)
		return
	}
	in.Assign(owner, name, value)
}

// BindPattern gives the names in pattern their parts of value. It declares them
// if isDeclaration is true, and otherwise assigns to them.
func (in *Interpreter) BindPattern(pattern *syntax.Node, value *term.Term, scope *Scope, isDeclaration bool) {
	if pattern == nil {
		return
	}
	if _, isLazy := value.Ref.(*Lazy); isLazy && pattern.HasKind(syntax.List) {
		value = in.Force(value)
	}
	if in.Language.Bind(pattern, value, scope) {
		return
	}
	switch pattern.Kind {
	case syntax.Name:
		if isDeclaration {
			in.Declare(scope, pattern.Text, value)
		} else {
			in.AssignOuter(pattern.Text, value, scope)
		}
	case syntax.Param:
		if value.Kind == term.Null {
			value = in.Eval(pattern.Child(1), scope)
		}
		in.BindPattern(pattern.Child(0), value, scope, isDeclaration)
	case syntax.List:
		for i, item := range pattern.Children {
			if item.HasKind(syntax.Spread) {
				in.BindPattern(item.Child(0), term.Apply("slice", Contents(value), term.NewNumber(float64(i))), scope, isDeclaration)
			} else {
				in.BindPattern(item, in.ItemAt(value, i), scope, isDeclaration)
			}
		}
	case syntax.Record:
		for _, pair := range pattern.Children {
			if pair.HasKind(syntax.Pair) {
				in.BindPattern(pair.Child(1), in.Member(value, in.Eval(pair.Child(0), scope).Name), scope, isDeclaration)
			} else {
				in.BindPattern(pair.Child(0), value, scope, isDeclaration)
			}
		}
	case syntax.Member:
		in.Store(in.Eval(pattern.Child(0), scope), term.NewString(pattern.Text), value)
	case syntax.Index:
		in.Store(in.Eval(pattern.Child(0), scope), in.Snapshot(in.Eval(pattern.Child(1), scope)), value)
	case syntax.Unary:
		in.BindPattern(pattern.Child(0), value, scope, isDeclaration)
	case syntax.Call:
		in.matchPattern(pattern, value, scope)
	}
}

// matchPattern binds a refutable pattern, and returns the condition that it matches.
func (in *Interpreter) matchPattern(pattern *syntax.Node, value *term.Term, scope *Scope) *term.Term {
	name := LastName(pattern.DottedName())
	var conditions []*term.Term
	switch {
	case pattern == nil, pattern.HasKind(syntax.Other) && pattern.Text == "..":
	case pattern.HasKind(syntax.Name) && !IsCapitalized(name):
		in.Declare(scope, name, value)
	case pattern.HasKind(syntax.Binary):
		return term.Or(in.matchPattern(pattern.Child(0), value, scope), in.matchPattern(pattern.Child(1), value, scope))
	case pattern.HasKind(syntax.Call) && (name == "Ok" || name == "Some"):
		return term.And(term.IsOk(in.Snapshot(value)), in.matchPattern(pattern.Child(1), term.Unwrap(value), scope))
	case pattern.HasKind(syntax.Call) && name == "Err":
		result := in.Snapshot(value)
		return term.And(term.Not(term.IsOk(result)), in.matchPattern(pattern.Child(1), term.UnwrapError(result), scope))
	case pattern.HasKind(syntax.Call), pattern.HasKind(syntax.List):
		items := pattern.Children
		hasRest := ContainsNode(pattern, syntax.Spread) || ContainsNode(pattern, syntax.Other, "..")
		if pattern.HasKind(syntax.Call) {
			items = items[1:]
			conditions = append(conditions, term.Apply("isa", in.Snapshot(value), term.NewSymbol(name)))
		} else if strings.HasPrefix(pattern.Source, "[") && !hasRest { // the length of a tuple is that of its type
			conditions = append(conditions, term.Equal(in.Operate("len", value), term.NewNumber(float64(len(items)))))
		}
		for i, item := range items {
			conditions = append(conditions, in.matchPattern(item, in.ItemAt(value, i), scope))
		}
	case pattern.HasKind(syntax.Record):
		conditions = append(conditions, term.Apply("isa", in.Snapshot(value), term.NewSymbol(LastName(pattern.Text))))
		for _, pair := range pattern.Children {
			if pair.HasKind(syntax.Pair) {
				conditions = append(conditions, in.matchPattern(pair.Child(1), in.Member(value, pair.Child(0).Text), scope))
			}
		}
	default:
		return in.IsEqual(value, in.Eval(pattern, scope))
	}
	return term.And(conditions...)
}
