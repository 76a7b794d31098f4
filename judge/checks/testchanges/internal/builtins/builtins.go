// Package builtins runs the functions and methods of standard libraries that
// tests use to build their inputs and expected values.
package builtins

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/org/loopward/judge/checks/testchanges/internal/interpreter"
	"github.com/org/loopward/judge/checks/testchanges/internal/suite"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// Table maps a function's qualified name, or a method's name, to an operation.
type Table func() map[string]string

// NewTable parses entries of the form "name" or "name=operation" on first use.
// The operation defaults to the last part of the name, in lower case.
func NewTable(entries string) Table {
	return sync.OnceValue(func() map[string]string {
		operations := map[string]string{}
		for entry := range strings.FieldsSeq(entries) {
			name, operation, _ := strings.Cut(entry, "=")
			operations[name] = cmp.Or(operation, strings.ToLower(interpreter.LastName(name)))
		}
		return operations
	})
}

// methods holds the methods that mean the same in every language. The receiver is the first operand.
var methods = NewTable(`
	size=len len length=len Len isEmpty=empty is_empty=empty
	contains includes=contains containsKey=contains contains_key=contains has=contains
	startswith startsWith starts_with=startswith endswith endsWith ends_with=endswith
	__eq__=== equals=== equal=== Equal=== eq=== toString=str to_string=str String=str Error=str getMessage=str
	lower toLowerCase=lower to_lowercase=lower casefold=lower upper toUpperCase=upper to_uppercase=upper
	replaceAll=replace capitalize ljust rjust padEnd=ljust padStart=rjust strip trim=strip split join format formatted=format abs round sum sort=sorted sorted toSorted=sorted
	keys keySet=keys values items entries=items entrySet=items enumerate slice subList=slice substring=slice
	take limit=take skip=drop rev=reversed zip concat=+ get
	map filter forEach=each for_each=each every=all allMatch=all all some=any anyMatch=any any
	iter=same into_iter=same stream=same collect=list toList=list to_vec=list clone=same copy=same cloned=same copied=same
	to_owned=same into=same as_str=same as_ref=same as_slice=same as_deref=same`)

// Call runs call if it is in functions or is a common method, and otherwise returns nil.
func Call(in *interpreter.Interpreter, functions Table, call *interpreter.Call) *term.Term {
	if operation := functions()[call.QualifiedName()]; operation != "" {
		return runOperation(in, operation, call)
	}
	receiver := call.Receiver
	if receiver == nil || (receiver.Kind == term.Symbol && receiver.Origin != "" && interpreter.IsCapitalized(receiver.Name)) {
		return nil
	}
	if cell := interpreter.CellOf(receiver); cell != nil {
		if result := mutate(in, cell, call); result != nil || cell.Data().Name != "" {
			return result
		}
	}
	if _, isLazy := receiver.Ref.(*interpreter.Lazy); isLazy && call.Is("close") {
		return term.Nil()
	}
	operation := methods()[call.Name]
	if receiver.Kind == term.String && call.Is("count", "replace", "partition", "lines", "splitlines") { // common names for other things
		operation = strings.TrimPrefix(call.Name, "split")
	}
	if operation == "" {
		return nil
	}
	return runOperation(in, operation, call.WithArgs(append([]*term.Term{receiver}, call.Args...)...))
}

// Iterate returns the lazy result of map, filter or each, or the result of all or any.
func Iterate(in *interpreter.Interpreter, operation string, items, function *term.Term) *term.Term {
	results := interpreter.NewIterator(func(yield func(*term.Term) *term.Term) {
		index := 0.0
		in.ForEach(items, func(item *term.Term) bool {
			call := interpreter.NewCall(item)
			if closure := interpreter.ClosureOf(function); closure != nil && len(closure.Parameters()) > 1 && closure.Parameters()[1].Child(1) == nil {
				call.Args = append(call.Args, term.NewNumber(index))
			}
			index++
			result := in.Apply(function, call)
			if operation == "filter" {
				in.Branch(in.Truth(result), func() { yield(item) })
			} else {
				yield(result)
			}
			return true
		})
	})
	switch operation {
	case "all", "any":
		return in.Operate(operation, results)
	case "each":
		return in.Force(results)
	}
	return results
}

func runOperation(in *interpreter.Interpreter, operation string, call *interpreter.Call) *term.Term {
	first := call.Arg(0)
	if slices.Contains([]string{"map", "filter", "each", "all", "any"}, operation) && len(call.Args) > 1 {
		if call.Receiver == nil { // the function comes first
			return Iterate(in, operation, call.Arg(1), first)
		}
		return Iterate(in, operation, first, call.Arg(1))
	}
	if result := constructValue(in, operation, call); result != nil || len(call.Args) == 0 {
		return result
	}
	switch operation {
	case "same":
		if len(call.Args) > 1 && call.Receiver != nil {
			return nil
		}
		return first
	case "==", "!=":
		if len(call.Args) != 2 {
			return nil
		}
		return term.NegateIf(operation == "!=", in.IsEqual(first, call.Args[1]))
	case "run":
		return in.Force(first)
	case "exact":
		return term.New(term.Op, operation, in.Snapshot(first))
	case "bool":
		return term.Apply(operation, in.Truth(first))
	case "enumerate", "items":
		return in.Enumerate(first)
	case "get":
		return getItem(in, call)
	case "list":
		return in.Operate(operation, first)
	}
	result := in.Operate(operation, call.AllArgs()...)
	if result.Kind == term.Op {
		in.LastOperation = result
	}
	return result
}

// constructValue runs the operations that create a mutable or lazy value, or returns nil.
func constructValue(in *interpreter.Interpreter, operation string, call *interpreter.Call) *term.Term {
	switch {
	case operation == "inert":
		return term.Anything()
	case operation == "listof" && len(call.Args) == 1 && interpreter.CellOf(call.Args[0]) != nil && call.Is("asList", "stream"):
		return call.Args[0]
	case operation == "listof", (operation == "list" || operation == "set") && len(call.Args) == 0:
		return in.NewList(call.Args...)
	case operation == "mapof":
		return in.NewCell(term.NewRecord("", call.Args...))
	case operation == "dict" && len(call.Args) > 0:
		return in.NewDictionary(call.Args[0])
	case operation == "dict":
		var pairs []*term.Term
		for _, named := range call.Named {
			pairs = append(pairs, named.Args...)
		}
		return in.NewCell(term.NewRecord("", pairs...))
	case operation == "swallow": // it runs its callback where a failure does not reach the test
		interpreter.DisableAll(in.Capture(func() { in.CallUnknown(term.NewSymbol(call.Name), call) }), suite.Swallowed)
		return term.NewSymbol(call.Name)
	}
	return nil
}

// getItem runs get if it plainly reads an item and is not, for example, an HTTP request.
func getItem(in *interpreter.Interpreter, call *interpreter.Call) *term.Term {
	key := in.Snapshot(call.Arg(1))
	switch data := interpreter.Contents(call.Args[0]); {
	case data.Kind == term.Record && key.IsConstant() && data.Get(key) == nil:
		return call.Arg(2)
	case data.Kind <= term.Record || key.Kind == term.Number:
		return in.Index(call.Args[0], key)
	}
	return nil
}

// mutate runs a method that changes a list or a map, or returns nil.
func mutate(in *interpreter.Interpreter, cell *interpreter.Cell, call *interpreter.Call) *term.Term {
	data := cell.Data()
	switch {
	case data.Kind == term.List && call.Is("append", "push", "add", "Add", "push_back"):
		in.Append(call.Receiver, call.Args...)
	case data.Kind == term.List && call.Is("extend", "addAll"):
		in.Append(call.Receiver, term.Spread(call.Arg(0)))
	case data.Name != "":
		return nil
	case call.Is("clear"):
		in.Update(cell, term.New(data.Kind, ""))
	case data.Kind == term.Record && call.Is("put", "set", "insert") && len(call.Args) == 2:
		in.Store(call.Receiver, in.Snapshot(call.Args[0]), call.Args[1])
	case cell.Value.Kind == term.Record && call.Is("pop", "delete", "remove") && data.Get(call.Arg(0)) != nil:
		index := slices.IndexFunc(data.Args, func(key *term.Term) bool { return key.Key == call.Arg(0).Key }) &^ 1
		in.Update(cell, term.New(term.Record, "", slices.Delete(slices.Clone(data.Args), index, index+2)...))
		return data.Get(call.Arg(0))
	case cell.Value.IsFixedList() && call.Is("pop", "shift", "remove", "splice", "truncate"):
		return removeItems(in, cell, call)
	case cell.Value.Kind == term.List && call.Is("sort") && len(call.AllArgs()) == 0:
		in.Update(cell, in.Operate("sorted", data))
		return call.Receiver
	default:
		return nil
	}
	return term.Nil()
}

func removeItems(in *interpreter.Interpreter, cell *interpreter.Cell, call *interpreter.Call) *term.Term {
	items := cell.Value.Args
	argument := in.Snapshot(call.Arg(0))
	start := slices.IndexFunc(items, func(item *term.Term) bool { return call.Is("remove") && in.Snapshot(item).Key == argument.Key })
	count := 1
	switch {
	case start >= 0:
	case call.Is("shift"):
		start = 0
	case call.Is("pop") && len(call.Args) == 0:
		start = len(items) - 1
	case argument.Kind == term.Number:
		start = int(argument.Number)
		if call.Is("splice", "truncate") {
			count = int(cmp.Or(call.Option(1), term.NewNumber(float64(len(items)))).Number)
		}
	}
	if start < 0 || start >= len(items) || count < 0 {
		return nil
	}
	in.Update(cell, term.New(term.List, "", slices.Delete(slices.Clone(items), start, start+min(count, len(items)-start))...))
	return items[start]
}
