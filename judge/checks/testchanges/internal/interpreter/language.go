package interpreter

import (
	"strings"

	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/rule"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// Language is what the interpreter needs to know about one language and its
// test runners. A method that returns a term returns nil for the shared behavior.
// Implementations embed Defaults.
type Language interface {
	// RunModule runs the top level of a file.
	RunModule(module *Module)
	// CollectTests calls AddTest for each test of a module that has run.
	CollectTests(module *Module)
	// FindHooks returns the code in a file that changes how other tests run.
	FindHooks(path string, root *syntax.Node) []Hook
	// Import returns name from the test code that source refers to, or the module itself for "".
	Import(fromPath, source, name string) *term.Term
	// ResolveName returns the value of a name that needs no import.
	ResolveName(name string, module *Module) *term.Term
	// Evaluate runs a node whose meaning is particular to the language.
	Evaluate(node *syntax.Node, scope *Scope) *term.Term
	// Bind assigns value to pattern, and reports false to leave that to the interpreter.
	Bind(pattern *syntax.Node, value *term.Term, scope *Scope) bool
	// GetMember reads a member that test code does not define.
	GetMember(object *term.Term, name string) *term.Term
	// Equal returns the condition that a and b are equal by operator, "==" or "===".
	Equal(operator string, a, b *term.Term) *term.Term
	// GetArguments returns the positional arguments that function receives in call.
	GetArguments(function *Closure, call *Call) []*term.Term
	// Call runs a call into an assertion library, a test runner or the standard library.
	Call(call *Call) *term.Term
	// IsStandard reports whether origin is in the standard library, and so never the code under test.
	IsStandard(origin string) bool
	// CatchesFailure reports whether expecting or catching the type also catches a
	// failed assertion. "" stands for any error.
	CatchesFailure(typeName string) bool
}

// Hook is code that changes how other tests run.
type Hook struct {
	Rule rule.ID
	Node *syntax.Node
	// Key identifies the hook across versions of the file.
	Key, Message string
}

// Defaults implements the optional methods of Language as a statically typed language has them.
type Defaults struct{ *Interpreter }

// RunModule implements Language.
func (d Defaults) RunModule(module *Module) { d.RunStatements(module.Root.Children, module.Scope) }

// FindHooks implements Language.
func (Defaults) FindHooks(string, *syntax.Node) []Hook { return nil }

// ResolveName implements Language.
func (Defaults) ResolveName(string, *Module) *term.Term { return nil }

// Evaluate implements Language with integer division.
func (d Defaults) Evaluate(node *syntax.Node, scope *Scope) *term.Term {
	if !node.HasKind(syntax.Binary) || node.Text != "/" {
		return nil
	}
	operands := d.EvalAll(node.Children, scope)
	isInteger := func(t *term.Term) bool { return t.Kind == term.Number && t.Number == float64(int64(t.Number)) }
	hasFraction := false
	for part := range node.All() {
		hasFraction = hasFraction || (part.HasKind(syntax.Number) && strings.Contains(part.Text, "."))
	}
	if isInteger(operands[0]) && isInteger(operands[1]) && !hasFraction {
		return d.Operate("//", operands...)
	}
	return d.Operate("/", operands...)
}

// Bind implements Language.
func (Defaults) Bind(*syntax.Node, *term.Term, *Scope) bool { return false }

// GetMember implements Language.
func (Defaults) GetMember(*term.Term, string) *term.Term { return nil }

// Equal implements Language. Only a boolean can be compared with a boolean.
func (d Defaults) Equal(operator string, a, b *term.Term) *term.Term {
	switch {
	case b.Kind == term.Bool:
		return term.NegateIf(b.IsFalse(), d.Truth(a))
	case a.Kind == term.Bool:
		return term.NegateIf(a.IsFalse(), d.Truth(b))
	}
	return d.CompareValues(operator, a, b)
}

// GetArguments implements Language.
func (Defaults) GetArguments(_ *Closure, call *Call) []*term.Term { return call.Args }

// IsStandard implements Language.
func (Defaults) IsStandard(string) bool { return false }

// CatchesFailure implements Language.
func (Defaults) CatchesFailure(typeName string) bool { return typeName == "" }
