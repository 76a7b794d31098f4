package interpreter

import (
	"slices"

	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// Snapshot returns the current value of t, with all cells read and all lazy values consumed.
func (in *Interpreter) Snapshot(t *term.Term) *term.Term {
	return t.Rewrite(func(part *term.Term) *term.Term {
		if !part.HasHandles() {
			return part
		}
		in.Spend(1 + len(part.Args)/8)
		switch ref := part.Ref.(type) {
		case *Lazy:
			return in.Snapshot(in.Force(part))
		case *Class:
			return term.NewSymbol(ref.Name)
		case *Cell:
			if ref.isBeingRead || ref.isTestInstance {
				return term.NewSymbol("self")
			}
			ref.isBeingRead = true
			defer func() { ref.isBeingRead = false }()
			return in.Snapshot(ref.Value)
		}
		return nil
	})
}

// SnapshotAll returns the Snapshot of each term.
func (in *Interpreter) SnapshotAll(terms []*term.Term) []*term.Term {
	snapshots := make([]*term.Term, len(terms))
	for i, t := range terms {
		snapshots[i] = in.Snapshot(t)
	}
	return snapshots
}

// Force consumes a lazy value and returns its result. An iterator yields its items only once.
func (in *Interpreter) Force(t *term.Term) *term.Term {
	if cell := CellOf(t); cell != nil && cell.Class != nil && !cell.isBeingRead {
		cell.isBeingRead = true
		defer func() { cell.isBeingRead = false }()
		if items := in.CallMethod(t, NewCall(), "__iter__"); items != nil {
			return in.Force(items)
		}
	}
	lazy, ok := t.Ref.(*Lazy)
	if !ok {
		return t
	}
	list := in.NewList()
	if lazy.isConsumed {
		return list
	}
	lazy.isConsumed = true
	in.undoLog = append(in.undoLog, func() { lazy.isConsumed = false })
	result := lazy.Run(func(item *term.Term) *term.Term {
		in.Append(list, item)
		return term.Nil()
	})
	if lazy.YieldsItems {
		return list
	}
	return result
}

// Append adds items to the cell of list and returns list. A spread adds its own items.
func (in *Interpreter) Append(list *term.Term, items ...*term.Term) *term.Term {
	cell := CellOf(list)
	all := slices.Clip(cell.Data().Args)
	guard := in.branchCondition(cell.serial)
	for _, item := range items {
		if !item.IsOp("spread") {
			all = append(all, term.NewConditionalItem(guard, item))
			continue
		}
		spreadItems, isKnown := term.Items(Contents(in.Force(item.Args[0])))
		if !isKnown {
			spreadItems = []*term.Term{term.Spread(in.Snapshot(item.Args[0]))}
		}
		for _, spreadItem := range spreadItems {
			if !guard.IsTrue() {
				condition, value := term.SplitItem(spreadItem)
				spreadItem = term.NewConditionalItem(term.And(guard, condition), value)
			}
			all = append(all, spreadItem)
		}
	}
	in.Update(cell, term.New(term.List, "", all...))
	return list
}

// Store sets a member or an item of target.
func (in *Interpreter) Store(target, key, value *term.Term) {
	switch ref := target.Ref.(type) {
	case *Cell:
		in.storeInCell(ref, key, value)
	case *Class:
		in.Declare(ref.Scope, key.Name, value)
	case *Module:
		if ref.Scope != nil {
			in.Declare(ref.Scope, key.Name, value)
		}
	case *Closure: // an attribute of a function works like a decorator
		ref.Decorators = append(slices.Clip(ref.Decorators), term.New(term.Call, key.Name, value))
	default:
		store := term.New(term.Op, "store", term.Apply("index", in.Snapshot(target), key), in.Snapshot(value))
		in.LastOperation = store
		in.RecordEffect(store)
		if store.IsOp("store") { // a term past the size limit has no parts
			in.overwritten = append(in.overwritten, store)
		}
		if ClosureOf(value) != nil || IsMock(value) || (target.Kind == term.Symbol && target.Origin != "") {
			in.AddMock(target, key.Name)
		}
		in.Escape(store, value)
	}
}

// Escape passes values to the unknown code of receiver, which may mutate the
// data among them and is assumed to call the functions.
func (in *Interpreter) Escape(receiver *term.Term, values ...*term.Term) {
	for _, value := range values {
		if !value.HasHandles() {
			continue
		}
		in.Spend(1)
		switch ref := value.Ref.(type) {
		case *Cell:
			if data := ref.Value; !ref.isTestInstance && data.Kind <= term.Record {
				in.Update(ref, term.MarkEscaped(data))
				in.Escape(receiver, data.Args...)
			}
		case *Closure:
			if !in.escaped[ref] {
				in.escaped[ref] = true
				in.effectsHash = term.MixHash(in.effectsHash, term.Hash(ref.Node.Source[:min(len(ref.Node.Source), maxHashedBytes)]))
				lastOperation := in.LastOperation
				in.Branch(term.Executes(receiver), func() { in.Force(in.CallClosure(ref, &Call{HasUnknownCaller: true})) })
				in.LastOperation = lastOperation
			}
		default:
			in.Escape(receiver, value.Args...)
		}
	}
}

// maxHashedBytes keeps the cost of telling callbacks apart small.
const maxHashedBytes = 1024

// Truth returns the condition that t counts as true. It consumes no lazy value,
// because a generator is true whatever it would yield.
func (in *Interpreter) Truth(t *term.Term) *term.Term {
	if custom := in.CallMethod(t, NewCall(), "__bool__", "__len__"); custom != nil {
		t = custom
	}
	t = Contents(t)
	if t.Kind == term.Handle || t.Kind == term.List || t.Kind == term.Record {
		return term.Truth(t)
	}
	return term.Truth(in.Snapshot(t))
}

// CompareValues is the equality that the languages share, which honors the test's own equality methods.
func (in *Interpreter) CompareValues(operator string, a, b *term.Term) *term.Term {
	for _, pair := range [][2]*term.Term{{a, b}, {b, a}} {
		if operator == "==" {
			if custom := in.CallMethod(pair[0], NewCall(pair[1]), "__eq__", "equals", "eq", "asymmetricMatch"); custom != nil {
				return in.Truth(custom)
			}
		}
		if pair[1].Kind == term.Null && pair[0].Kind == term.Handle && CellOf(pair[0]) == nil {
			return term.NewBool(false)
		}
	}
	a = in.Snapshot(a)
	b = in.Snapshot(b)
	in.Spend((a.Size() + b.Size()) / 16)
	return term.Apply(operator, a, b)
}

// IsEqual returns the condition that a == b in the file's language.
func (in *Interpreter) IsEqual(a, b *term.Term) *term.Term { return in.Language.Equal("==", a, b) }

// Operate applies a named operation. One that only rearranges a list keeps the cells in it.
func (in *Interpreter) Operate(operation string, args ...*term.Term) *term.Term {
	switch operation {
	case "slice", "list", "zip", "items", "keys", "values", "reversed", "take", "drop", "+", "*", "len":
		shallow := make([]*term.Term, len(args))
		for i, arg := range args {
			shallow[i] = Contents(in.Force(arg))
		}
		if result := term.Apply(operation, shallow...); result.Kind == term.List {
			in.Spend(len(result.Args) / 2)
			return in.NewCell(result)
		}
		args = shallow
	case "type", "isa":
		cell := CellOf(args[0])
		if operation == "type" && cell != nil && cell.Class != nil {
			return cell.Class.Term()
		}
		if args[0].Kind == term.Handle && cell == nil {
			return term.Anything()
		}
	}
	result := term.Apply(operation, in.SnapshotAll(args)...)
	in.Spend((result.Size() + len(result.Name)/8) / 16)
	return result
}

// NewDictionary returns a map of a list of pairs.
func (in *Interpreter) NewDictionary(pairs *term.Term) *term.Term {
	list := in.Snapshot(pairs)
	if list.Kind == term.Record {
		return in.NewCell(list)
	}
	if !list.IsFixedList() || slices.ContainsFunc(list.Args, func(pair *term.Term) bool { return !pair.IsFixedList() || len(pair.Args) != 2 }) {
		return term.Apply("dict", list)
	}
	var entries []*term.Term
	for _, pair := range list.Args {
		entries = append(entries, pair.Args...)
	}
	return in.NewCell(term.NewRecord("", entries...))
}

// Enumerate pairs each item with its key, so that an item of an unknown list is
// the same term with or without its key.
func (in *Interpreter) Enumerate(iterable *term.Term) *term.Term {
	pairs := in.Operate("items", iterable)
	if !pairs.IsOp("items") {
		return pairs
	}
	list := pairs.Args[0]
	return term.New(term.List, "", term.NewConditionalItem(term.Executes(list), term.New(term.List, "", term.Apply("key", list), term.Apply("each", list))))
}
