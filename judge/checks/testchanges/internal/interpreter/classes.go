package interpreter

import (
	"slices"
	"strings"

	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// SpreadKey is the key under which a record holds an unknown value that was spread into it.
const SpreadKey = "…"

// Class is a type that test code declares.
type Class struct {
	Name       string
	Node       *syntax.Node
	Scope      *Scope
	Decorators []*term.Term
	// Fields lists the declared fields, which a generated constructor fills.
	Fields []string
	bases  []*term.Term
}

// Term returns a reference to the class.
func (c *Class) Term() *term.Term { return term.NewHandle(c.Name, c) }

// maxAncestors bounds the bases of a class, which may be cyclic.
const maxAncestors = 32

// Ancestors returns the class and its bases in test code, nearest first.
func (c *Class) Ancestors() []*Class {
	ancestors := []*Class{c}
	for i := 0; i < len(ancestors) && len(ancestors) < maxAncestors; i++ {
		for _, base := range ancestors[i].bases {
			if class, ok := base.Ref.(*Class); ok && !slices.Contains(ancestors, class) {
				ancestors = append(ancestors, class)
			}
		}
	}
	return ancestors
}

// Find returns an own or inherited member, or nil.
func (c *Class) Find(name string) *term.Term {
	for _, ancestor := range c.Ancestors() {
		if value := ancestor.Scope.Names[name]; value != nil {
			return value
		}
	}
	return nil
}

// MemberNames lists the own and inherited members, those of the bases first.
func (c *Class) MemberNames() []string {
	var names []string
	isListed := map[string]bool{}
	for _, ancestor := range slices.Backward(c.Ancestors()) {
		for _, name := range ancestor.Scope.Order {
			if !isListed[name] {
				isListed[name] = true
				names = append(names, name)
			}
		}
	}
	return names
}

// Methods lists the own and inherited methods, with their overloads.
func (c *Class) Methods() []*Closure {
	var methods []*Closure
	for _, name := range c.MemberNames() {
		if method := ClosureOf(c.Find(name)); method != nil {
			methods = append(append(methods, method.Overloads...), method)
		}
	}
	return methods
}

// Extends reports whether the name of a base outside test code ends in suffix.
func (c *Class) Extends(suffix string) bool {
	return slices.ContainsFunc(c.Ancestors(), func(ancestor *Class) bool {
		return slices.ContainsFunc(ancestor.bases, func(base *term.Term) bool { return strings.HasSuffix(base.Origin, suffix) })
	})
}

// DefineClass declares a class, or adds to the class of that name in scope, as a Go method or a Rust impl does.
func (in *Interpreter) DefineClass(node *syntax.Node, scope *Scope) *Class {
	var class *Class
	if existing := scope.Names[node.Text]; existing != nil {
		class, _ = existing.Ref.(*Class)
	}
	if class == nil {
		class = &Class{Name: node.Text, Node: node, Scope: in.NewScope(scope)}
		class.Scope.Class = class
	}
	in.Declare(scope, node.Text, class.Term())
	class.bases = append(class.bases, in.EvalAll(node.Child(0).Children, scope)...)
	body := node.Child(1)
	if body == nil {
		return class
	}
	in.RunStatements(body.Children, class.Scope)
	for _, member := range body.Children {
		if member.HasKind(syntax.ExpressionStatement) {
			member = member.Child(0)
		}
		if (member.HasKind(syntax.Declare) || member.HasKind(syntax.Assign)) && member.Child(0).HasKind(syntax.Name) {
			class.Fields = append(class.Fields, member.Child(0).Text)
		}
	}
	return class
}

func (in *Interpreter) constructInstance(class *Class, call *Call) *term.Term {
	instance := in.NewInstance(class, term.NewRecord(class.Name))
	if in.CallMethod(instance, call, "__init__", "constructor") != nil {
		return instance
	}
	for i, field := range class.Fields {
		if value := call.Option(i, field); value != nil {
			in.Store(instance, term.NewString(field), value)
		}
	}
	if len(class.Fields) == 0 && len(call.AllArgs()) > 0 { // an unknown base has the constructor
		in.Store(instance, term.NewString(SpreadKey), in.CallUnknown(term.NewSymbol(class.Name), call))
	}
	in.CallMethod(instance, NewCall(), "__post_init__")
	return instance
}

// CallMethod calls the first of the named methods that instance has, or returns nil.
func (in *Interpreter) CallMethod(instance *term.Term, call *Call, names ...string) *term.Term {
	if cell := CellOf(instance); cell != nil && cell.Class != nil {
		for _, name := range names {
			if method := cell.Class.Find(name); method != nil {
				return in.Apply(in.BindMethod(method, instance), call)
			}
		}
	}
	return nil
}

// BindMethod binds a function to its receiver. For a property it returns the property's value.
func (in *Interpreter) BindMethod(value, receiver *term.Term) *term.Term {
	function := ClosureOf(value)
	if function == nil || function.FindDecorator("staticmethod") != nil {
		return value
	}
	method := *function
	method.This = receiver
	if function.FindDecorator("property") != nil {
		return in.CallClosure(&method, NewCall())
	}
	return method.Term()
}

// getOwnMember returns a field or a method of a cell, or nil.
func (in *Interpreter) getOwnMember(object *term.Term, name string) *term.Term {
	cell := CellOf(object)
	if cell == nil {
		return nil
	}
	value := cell.Data().Get(term.NewString(name))
	isInherited := value == nil && cell.Class != nil
	if isInherited {
		value = cell.Class.Find(name)
	}
	switch {
	case value == nil:
		return nil
	case cell.Value.Kind == term.Escaped && value.Kind <= term.Record: // unknown code may have changed it
		return term.Field(in.Snapshot(object), name)
	case isInherited:
		return in.BindMethod(value, object)
	}
	return in.resolveChoice(value)
}

// Member reads a field, a method or a name of a module.
func (in *Interpreter) Member(object *term.Term, name string) *term.Term {
	var value *term.Term
	switch ref := object.Ref.(type) {
	case *Cell:
		value = in.getOwnMember(object, name)
	case *Class:
		value = ref.Find(name)
		if value != nil && ClosureOf(value) != nil && ClosureOf(value).FindDecorator("classmethod") != nil {
			value = in.BindMethod(value, object)
		}
	case *Module:
		if export := in.GetExport(ref, name); export != nil {
			return export
		}
		return term.NewSymbol(name).WithOrigin(ref.Path + ":" + name)
	case *Native:
		if ref.GetMember != nil {
			return ref.GetMember(name)
		}
	case *Closure, *Lazy:
		return term.NewString(name) // it does not depend on the code under test
	}
	if value == nil {
		value = in.Language.GetMember(object, name)
	}
	if value == nil {
		value = getUnknownMember(in.Snapshot(object), name)
	}
	return value
}

func getUnknownMember(object *term.Term, name string) *term.Term {
	switch {
	case name == "length":
		return term.Apply("len", object)
	case name != "" && strings.Trim(name, "0123456789") == "":
		return term.Apply("index", object, term.ParseNumber(name))
	case object.Origin == "":
		return term.Field(object, name)
	case object.Kind == term.Symbol && strings.HasSuffix(object.Origin, ":"):
		return NewQualifiedSymbol(object, name)
	}
	return term.Field(object, name).WithOrigin(JoinOrigin(object, name))
}

// NewQualifiedSymbol returns a name within namespace as the same term that importing it would give.
func NewQualifiedSymbol(namespace *term.Term, name string) *term.Term {
	return term.NewWithOrigin(JoinOrigin(namespace, name), term.Symbol, name)
}

// JoinOrigin returns the origin of a member of object.
func JoinOrigin(object *term.Term, name string) string {
	if strings.HasSuffix(object.Origin, ":") {
		return object.Origin + name
	}
	return object.Origin + "." + name
}

// Index reads an item of object.
func (in *Interpreter) Index(object, key *term.Term) *term.Term {
	if cell := CellOf(object); cell != nil && cell.Class != nil && key.Kind == term.Number && key.Number >= 0 && key.Number < float64(len(cell.Class.Fields)) {
		return in.Member(object, cell.Class.Fields[int(key.Number)]) // a named tuple
	}
	in.Spend(len(Contents(object).Args) / 32)
	if item := term.Apply("index", Contents(object), key); !item.IsOp("index") || !object.HasHandles() {
		return in.resolveChoice(item)
	}
	return term.Apply("index", in.Snapshot(object), key)
}

// ItemAt reads the item of object at index.
func (in *Interpreter) ItemAt(object *term.Term, index int) *term.Term {
	return in.Index(object, term.NewNumber(float64(index)))
}
