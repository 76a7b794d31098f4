package syntax

import (
	"iter"
	"slices"
	"strings"
)

// Kind is the type of a node, which defines the meaning of its Text and Children.
type Kind uint8

// Each kind is listed with its children, in order. An omitted child is nil.
const (
	Other               Kind = iota // any children; Text names the construct
	Invalid                         // the nodes recovered from a syntax error
	Name                            // Text is the name; the receiver is always "this"
	String                          // Text is the content
	Number                          // Text is the literal
	Bool                            // Text is "true" or "false"
	Null                            //
	Template                        // parts that are joined as text
	List                            // items
	Record                          // pairs; Text is the type, if it has one
	Pair                            // key, value; also a named argument
	Spread                          // value; Text is "**" where it spreads names
	Member                          // object; Text is the member
	Index                           // object, index
	Slice                           // object, from, to, step
	Call                            // callee, arguments; a Rust macro's name ends in "!"
	Unary                           // operand; Text is the operator
	Binary                          // left, right; Text is the operator, in C syntax where one exists
	Match                           // value, pattern
	Await                           // value
	Yield                           // value
	Comprehension                   // a loop whose yields make a list; Text is "lazy", "set", "map" or ""
	Func                            // a list of params, body; Text is the name
	Param                           // pattern, default; Text is the type
	Class                           // a list of bases, body; Text is the name
	Module                          // body; Text is the name
	Import                          // local name, name in the module ("*" for all, nil for the module); Text is the module
	Block                           // statements; its value is that of the last
	ExpressionStatement             // an expression whose value is not used
	Assign                          // target, value
	Declare                         // pattern, value; Text is the type, in Java
	OuterScope                      // names that belong to an outer scope
	If                              // condition, then, else
	Switch                          // a chain of ifs that break leaves
	For                             // pattern, iterable, body, else; Text is "keyed" where it gives key and value
	While                           // condition, body, step
	Try                             // body, a list of catches, else, finally
	Catch                           // a list of types, name, body
	With                            // manager, name, body
	Defer                           // call
	Return                          // value
	Throw                           // value
	Assert                          // condition
	Break                           //
	Continue                        //
)

// Flags qualify a function or a class.
type Flags uint8

// The qualifiers that change how or whether something runs.
const (
	Async Flags = 1 << iota
	Generator
	Static
	Private
	Abstract
	// Named marks a function that is a declaration and not an expression.
	Named
	// repeated marks a second use of a node, as of "a" in "a = a + b" for
	// "a += b". Traversal skips it, to avoid exponential time on nested code.
	repeated
)

// Node is one construct of a source file.
type Node struct {
	Kind     Kind
	Flags    Flags
	Text     string
	Children []*Node
	// Annotations contains the decorators, annotations or attributes, as names or calls.
	Annotations []*Node
	// Source is the node's own text, which starts on Line.
	Source string
	Line   int
}

// Child returns the child at index i, or nil.
func (n *Node) Child(i int) *Node {
	if n == nil || i >= len(n.Children) {
		return nil
	}
	return n.Children[i]
}

// HasKind reports whether n is non-nil and has the given kind.
func (n *Node) HasKind(kind Kind) bool { return n != nil && n.Kind == kind }

// DottedName formats a name, a chain of members or a call's callee as "a.b.c".
func (n *Node) DottedName() string {
	switch {
	case n.HasKind(Name):
		return n.Text
	case n.HasKind(Member):
		return n.Child(0).DottedName() + "." + n.Text
	case n.HasKind(Call):
		return n.Child(0).DottedName()
	}
	return ""
}

// All yields the node and its descendants in pre-order.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.walk(yield) }
}

func (n *Node) walk(yield func(*Node) bool) bool {
	if n == nil || n.Flags&repeated != 0 {
		return true
	}
	if !yield(n) {
		return false
	}
	for _, group := range [][]*Node{n.Annotations, n.Children} {
		for _, child := range group {
			if !child.walk(yield) {
				return false
			}
		}
	}
	return true
}

// FindEnclosingFunction returns the first and last line of the function around a line: the
// innermost one that has a name, or else the outermost.
func (n *Node) FindEnclosingFunction(line int) (first, last int, ok bool) {
	for f := range n.All() {
		if f.Kind != Func {
			continue
		}
		start := f.Line
		for _, annotation := range f.Annotations {
			start = min(start, annotation.Line)
		}
		if end := f.Line + strings.Count(f.Source, "\n"); start <= line && line <= end && (!ok || f.Flags&Named != 0) {
			first = start
			last = end
			ok = true
		}
	}
	return first, last, ok
}

// deriveNode returns a new node with the source position of n.
func (n *Node) deriveNode(kind Kind, text string, children ...*Node) *Node {
	return &Node{Kind: kind, Text: text, Children: children, Source: n.Source, Line: n.Line}
}

func (n *Node) markRepeated() *Node {
	if n == nil {
		return nil
	}
	duplicate := *n
	duplicate.Flags |= repeated
	return &duplicate
}

// switchArm is one case of a switch or a match. A default has no condition.
type switchArm struct{ condition, body *Node }

// buildIfChain converts arms to nested ifs.
func buildIfChain(origin *Node, arms []switchArm) *Node {
	var rest *Node
	for _, a := range arms {
		if a.condition == nil {
			rest = a.body
		}
	}
	for _, a := range slices.Backward(arms) {
		if a.condition != nil {
			rest = origin.deriveNode(If, "", a.condition, a.body, rest)
		}
	}
	return rest
}

// buildCaseCondition returns the condition that subject equals one of the values. With no
// subject the values are conditions themselves.
func buildCaseCondition(subject *Node, values []*Node) *Node {
	var condition *Node
	for _, value := range values {
		if subject != nil {
			value = value.deriveNode(Binary, "==", subject.markRepeated(), value)
		}
		if condition != nil {
			value = value.deriveNode(Binary, "||", condition, value)
		}
		condition = value
	}
	return condition
}
