package interpreter

import (
	"slices"
	"strings"

	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// Call is a call with its arguments evaluated.
type Call struct {
	// Name is the function's or the method's name, and Origin where it was imported from.
	Name, Origin string
	// Receiver is nil for a function.
	Receiver *term.Term
	Args     []*term.Term
	// Named holds the named arguments, each as the operation "named".
	Named []*term.Term
	// HasUnknownCaller makes missing arguments symbols.
	HasUnknownCaller bool
	Node             *syntax.Node
	Scope            *Scope
	// qualifiedName caches QualifiedName(Origin).
	qualifiedName string
}

// NewCall returns a call with positional arguments.
func NewCall(args ...*term.Term) *Call { return &Call{Args: args} }

// Is reports whether the call has one of names.
func (c *Call) Is(names ...string) bool { return slices.Contains(names, c.Name) }

// QualifiedName returns the last two parts of Origin.
func (c *Call) QualifiedName() string {
	if c.qualifiedName == "" {
		c.qualifiedName = QualifiedName(c.Origin)
	}
	return c.qualifiedName
}

// IsQualified reports whether the function has one of the qualified names.
func (c *Call) IsQualified(names ...string) bool { return slices.Contains(names, c.QualifiedName()) }

// Arg returns the positional argument at index, or null.
func (c *Call) Arg(index int) *term.Term {
	if index < 0 || index >= len(c.Args) {
		return term.Nil()
	}
	return c.Args[index]
}

// LastArg returns the last positional argument, or null.
func (c *Call) LastArg() *term.Term { return c.Arg(len(c.Args) - 1) }

// AllArgs returns the positional and the named arguments.
func (c *Call) AllArgs() []*term.Term { return slices.Concat(c.Args, c.Named) }

// WithArgs returns a copy of the call with other positional arguments.
func (c *Call) WithArgs(args ...*term.Term) *Call {
	copied := *c
	copied.Args = args
	return &copied
}

// Shift returns a copy of the call without its first argument.
func (c *Call) Shift() *Call { return c.WithArgs(c.Args[min(1, len(c.Args)):]...) }

// Option returns the argument with one of names, or else the one at index, or nil.
func (c *Call) Option(index int, names ...string) *term.Term {
	for _, named := range c.Named {
		if slices.Contains(names, named.Args[0].Name) {
			return named.Args[1]
		}
	}
	if index < 0 || index >= len(c.Args) {
		return nil
	}
	return c.Args[index]
}

// SetNamed adds a named argument.
func (c *Call) SetNamed(name string, value *term.Term) {
	if named := term.New(term.Op, "named", term.NewString(name), value); named.IsOp("named") { // a term past the size limit has no parts
		c.Named = append(c.Named, named)
	}
}

// CallOf converts a term back into a call.
func CallOf(t *term.Term) *Call {
	call := &Call{Name: TypeName(t), Origin: t.Origin}
	if !t.IsCall() {
		return call
	}
	for i, arg := range t.Args {
		switch {
		case i == 0 && t.Kind == term.Method:
			call.Receiver = arg
		case arg.IsOp("named"):
			call.Named = append(call.Named, arg)
		default:
			call.Args = append(call.Args, arg)
		}
	}
	return call
}

// Native is a library object that Go code implements. Any field may be nil.
type Native struct {
	GetMember func(name string) *term.Term
	Call      func(call *Call) *term.Term
	// Wrap runs the body of a with statement.
	Wrap func(body func(entered *term.Term) *term.Term)
	// SwallowsFailures marks a context manager that ignores failed assertions.
	SwallowsFailures bool
}

// Term returns a reference to the object.
func (n *Native) Term() *term.Term { return term.NewHandle("function", n) }

// NewFunction returns a function that Go code implements.
func NewFunction(body func(call *Call) *term.Term) *term.Term { return (&Native{Call: body}).Term() }

// NewObject returns an object whose methods Go code implements.
func NewObject(callMethod func(name string, call *Call) *term.Term) *term.Term {
	return (&Native{GetMember: func(name string) *term.Term {
		return NewFunction(func(call *Call) *term.Term { return callMethod(name, call) })
	}}).Term()
}

// QualifiedName shortens an origin to its last two parts, as in "math.isclose".
func QualifiedName(origin string) string {
	origin = strings.TrimSuffix(origin, ":")
	last := strings.LastIndexAny(origin, ".:/")
	if last < 0 {
		return origin
	}
	return origin[strings.LastIndexAny(origin[:last], ".:/")+1:last] + "." + origin[last+1:]
}

// LastName returns the part of name after the last dot or colon.
func LastName(name string) string { return name[strings.LastIndexAny(name, ".:")+1:] }

// IsCapitalized reports whether name starts with an upper-case ASCII letter.
func IsCapitalized(name string) bool { return name != "" && name[0] >= 'A' && name[0] <= 'Z' }

// StartsWithWord reports whether the first word of a camel-case or snake-case name is one of words.
func StartsWithWord(name string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		if len(name) < len(word) || !strings.EqualFold(name[:len(word)], word) {
			return false
		}
		rest := name[len(word):]
		return rest == "" || rest[0] < 'a' || rest[0] > 'z'
	})
}

// TypeName returns the name of a type, or of the type of a new value.
func TypeName(t *term.Term) string {
	if t.IsOp("index") {
		return t.Args[1].Name
	}
	if cell := CellOf(t); cell != nil {
		return cell.Data().Name
	}
	return t.Name
}

// FindAnnotation returns the annotation of node that has one of names, or nil.
func FindAnnotation(node *syntax.Node, names ...string) *syntax.Node {
	for _, annotation := range node.Annotations {
		if slices.Contains(names, LastName(annotation.DottedName())) {
			return annotation
		}
	}
	return nil
}
