package interpreter

import (
	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// Eval runs node and returns its value.
func (in *Interpreter) Eval(node *syntax.Node, scope *Scope) *term.Term {
	if node == nil {
		return term.Nil()
	}
	in.Spend(1)
	if value := in.Language.Evaluate(node, scope); value != nil {
		return value
	}
	return in.EvalShared(node, scope)
}

// EvalShared runs node with the meaning that the languages share.
func (in *Interpreter) EvalShared(node *syntax.Node, scope *Scope) *term.Term {
	switch node.Kind {
	case syntax.Name:
		return in.Lookup(node.Text, scope)
	case syntax.String:
		return term.NewString(node.Text)
	case syntax.Number:
		return term.ParseNumber(node.Text)
	case syntax.Bool:
		return term.NewBool(node.Text == "true")
	case syntax.Null:
		return term.Nil()
	case syntax.Template:
		return in.Operate("concat", in.EvalAll(node.Children, scope)...)
	case syntax.List, syntax.Pair:
		return in.Append(in.NewList(), in.EvalAll(node.Children, scope)...)
	case syntax.Record:
		return evalRecord(in, node, scope)
	case syntax.Spread:
		return term.Spread(in.Eval(node.Child(0), scope))
	case syntax.Member:
		object := in.Eval(node.Child(0), scope)
		in.MoveTo(node, scope) // some libraries assert when a property is read
		return in.Member(object, node.Text)
	case syntax.Index:
		return evalIndex(in, node, scope)
	case syntax.Slice:
		return in.Operate("slice", in.EvalAll(node.Children, scope)...)
	case syntax.Call:
		return in.evalCall(node, scope)
	case syntax.Unary:
		return evalUnary(in, node, scope)
	case syntax.Binary:
		return evalBinary(in, node, scope)
	case syntax.Match:
		return in.matchPattern(node.Child(1), in.Eval(node.Child(0), scope), scope)
	case syntax.Await:
		return in.Force(in.Eval(node.Child(0), scope))
	case syntax.Yield:
		if value := in.Eval(node.Child(0), scope); scope.Frame.yield != nil {
			return scope.Frame.yield(value)
		}
		return term.Nil()
	case syntax.Comprehension:
		return evalComprehension(in, node, scope)
	case syntax.Other:
		return term.New(term.Op, node.Text, in.SnapshotAll(in.EvalAll(node.Children, in.newBlockScope(scope)))...)
	}
	return runStatement(in, node, scope)
}

// EvalAll runs nodes in order and returns their values.
func (in *Interpreter) EvalAll(nodes []*syntax.Node, scope *Scope) []*term.Term {
	values := make([]*term.Term, len(nodes))
	for i, node := range nodes {
		values[i] = in.Eval(node, scope)
	}
	return values
}

func evalRecord(in *Interpreter, node *syntax.Node, scope *Scope) *term.Term {
	var pairs []*term.Term
	for _, pair := range node.Children {
		first := in.Eval(pair.Child(0), scope)
		switch cell := CellOf(first); {
		case pair.HasKind(syntax.Pair):
			pairs = append(pairs, in.Snapshot(first), in.Eval(pair.Child(1), scope))
		case cell != nil && cell.Data().Kind == term.Record:
			pairs = append(pairs, cell.Data().Args...)
		default:
			pairs = append(pairs, term.NewString(SpreadKey), first)
		}
	}
	fields := term.NewRecord(LastName(node.Text), pairs...)
	if node.Text != "" {
		if class, ok := in.Lookup(node.Text, scope).Ref.(*Class); ok {
			return in.NewInstance(class, fields)
		}
	}
	return in.NewCell(fields)
}

func evalIndex(in *Interpreter, node *syntax.Node, scope *Scope) *term.Term {
	object := in.Eval(node.Child(0), scope)
	if ClosureOf(object) != nil { // type arguments
		return object
	}
	key := in.Eval(node.Child(1), scope)
	if custom := in.CallMethod(object, NewCall(key), "__getitem__"); custom != nil {
		return custom
	}
	return in.Index(object, in.Snapshot(key))
}

func evalComprehension(in *Interpreter, node *syntax.Node, scope *Scope) *term.Term {
	items := NewIterator(func(yield func(*term.Term) *term.Term) {
		inner := in.NewScope(scope)
		inner.Frame = &Region{Kind: InFunction, yield: yield}
		in.Within(inner.Frame, func() { in.Eval(node.Child(0), inner) })
	})
	switch node.Text {
	case "lazy":
		return items
	case "set":
		return in.Operate("set", items)
	case "map":
		return in.NewDictionary(items)
	}
	return in.Force(items)
}

func evalUnary(in *Interpreter, node *syntax.Node, scope *Scope) *term.Term {
	operand := in.Eval(node.Child(0), scope)
	switch node.Text {
	case "!":
		return term.Not(in.Truth(operand))
	case "+", "*", "void":
		return operand
	case "&":
		if node.Child(0).HasKind(syntax.Name) && operand.Kind <= term.Record { // the holder of the address may change the value
			operand = term.MarkEscaped(operand)
			in.AssignOuter(node.Child(0).Text, operand, scope)
		}
		return operand
	case "-":
		return in.Operate("neg", operand)
	case "typeof":
		return in.Operate("type", operand)
	}
	return in.Operate(node.Text, operand)
}

func evalBinary(in *Interpreter, node *syntax.Node, scope *Scope) *term.Term {
	left := in.Eval(node.Child(0), scope)
	if node.Text == "&&" || node.Text == "||" || node.Text == "??" {
		return evalShortCircuit(in, node, left, scope)
	}
	right := in.Eval(node.Child(1), scope)
	switch node.Text {
	case "==", "===":
		return in.Language.Equal(node.Text, left, right)
	case "!=", "!==":
		return term.Not(in.Language.Equal("="+node.Text[1:], left, right))
	case "in":
		if custom := in.CallMethod(right, NewCall(left), "__contains__"); custom != nil {
			return in.Truth(custom)
		}
		return in.Operate("contains", right, left)
	case "instanceof":
		return in.Operate("isa", left, right)
	}
	return in.Operate(node.Text, left, right)
}

func evalShortCircuit(in *Interpreter, node *syntax.Node, left *term.Term, scope *Scope) *term.Term {
	isAnd := node.Text == "&&"
	evaluatesRight := term.NegateIf(!isAnd, in.Truth(left))
	if node.Text == "??" {
		evaluatesRight = in.IsEqual(left, term.Nil())
	}
	right := term.NewBool(isAnd)
	in.Branch(evaluatesRight, func() { right = in.Eval(node.Child(1), scope) })
	isRightData := right.Kind != term.Bool && Contents(right).Kind <= term.Record
	switch simplified := in.simplify(evaluatesRight); {
	case simplified.IsTrue():
		return right
	case simplified.IsFalse():
		return left
	case isAnd && isRightData:
		return term.New(term.Op, "choice", evaluatesRight, in.Snapshot(right), in.Snapshot(left))
	case isAnd:
		return term.And(evaluatesRight, in.Truth(right))
	case node.Text == "??" || isRightData:
		return term.New(term.Op, "default", in.Snapshot(left), in.Snapshot(right))
	}
	return term.Or(term.Not(evaluatesRight), in.Truth(right))
}
