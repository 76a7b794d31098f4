package term

import (
	"slices"
	"strings"
)

// Items returns what a loop over the term gives, and false if that is unknown.
// An item that is there only under a condition is a "when".
func Items(t *Term) ([]*Term, bool) {
	switch {
	case t.Kind == List, t.Kind == Null:
		return t.Args, true
	case t.Kind == Record && t.Name == "":
		return Apply("keys", t).Args, true
	case t.Kind == String && len(t.Name) <= maxItems:
		return newStringList(strings.Split(t.Name, "")).Args, true
	case t.Kind == Escaped && len(t.Args[0].Args) > 0, t.IsOp("set"):
		return Items(t.Args[0])
	}
	return nil, false
}

// NewConditionalItem makes a list item that is there only if the condition holds.
func NewConditionalItem(condition, item *Term) *Term {
	if condition.IsTrue() {
		return item
	}
	return New(Op, "when", condition, item)
}

// SplitItem splits a list item into its condition and its value.
func SplitItem(item *Term) (condition, value *Term) {
	switch {
	case item.IsOp("when"):
		return item.Args[0], item.Args[1]
	case item.IsOp("spread"):
		return Executes(item.Args[0]), Apply("each", item.Args[0])
	}
	return NewBool(true), item
}

// Executes is the condition that unknown code runs a callback, or that a loop
// over an unknown value has an iteration.
func Executes(cause *Term) *Term { return New(Op, "executes", cause) }

func foldLists(op string, args []*Term) *Term {
	first := args[0]
	switch op {
	case "index":
		if len(args) == 2 {
			return foldIndex(first, args[1])
		}
	case "slice":
		return foldSlice(first, args[1:])
	case "list":
		if items, ok := Items(first); ok && first.Kind != Escaped {
			return New(List, "", items...)
		}
		return first
	case "len":
		switch {
		case first.IsFixedList(), first.Kind == Null:
			return NewNumber(float64(len(first.Args)))
		case first.Kind == String:
			return NewNumber(float64(len([]rune(first.Name))))
		case first.Kind == Record && first.Name == "":
			return NewNumber(float64(len(first.Args) / 2))
		}
	case "keys", "values", "items":
		return foldEntries(op, first)
	case "zip":
		return foldZip(args)
	case "+":
		if len(args) > 1 && allHaveKind(List, args) {
			var items []*Term
			for _, list := range args {
				items = append(items, list.Args...)
			}
			return New(List, "", items...)
		}
	}
	if items, ok := Items(first); ok && (op == "sorted" || op == "reversed") && first.Kind != Escaped {
		first = New(List, "", items...)
	}
	if !first.IsFixedList() {
		return nil
	}
	return foldFixed(op, first, args[1:])
}

func foldFixed(op string, list *Term, extraArgs []*Term) *Term {
	switch {
	case op == "reversed":
		items := slices.Clone(list.Args)
		slices.Reverse(items)
		return New(List, "", items...)
	case op == "sorted" && list.IsConstant() && len(extraArgs) == 0:
		return New(List, "", slices.SortedFunc(slices.Values(list.Args), compareTerms)...)
	case op == "sorted" && list.IsConstant() && len(extraArgs) == 1 && extraArgs[0].Key == New(Op, "named", NewString("reverse"), NewBool(true)).Key:
		return Apply("reversed", Apply(op, list))
	case op == "set":
		items := slices.SortedFunc(slices.Values(list.Args), compareTerms)
		return New(Op, "set", New(List, "", slices.CompactFunc(items, func(a, b *Term) bool { return a.Key == b.Key })...))
	case op == "*" && len(extraArgs) > 0 && extraArgs[0].Kind == Number && extraArgs[0].Number >= 0 && extraArgs[0].Number*float64(len(list.Args)+1) <= maxItems:
		return New(List, "", slices.Repeat(list.Args, int(extraArgs[0].Number))...)
	case op == "take" && len(extraArgs) == 1:
		return foldSlice(list, []*Term{Nil(), extraArgs[0]})
	case op == "drop" && len(extraArgs) == 1:
		return foldSlice(list, extraArgs)
	}
	return nil
}

func foldIndex(t, key *Term) *Term {
	if t.Kind == Record {
		return t.Get(key)
	}
	items, ok := Items(t)
	if !ok || key.Kind != Number || (t.Kind != String && !t.IsFixedList()) {
		return nil
	}
	i := int(key.Number)
	if i < 0 {
		i += len(items)
	}
	if i < 0 || i >= len(items) {
		return nil
	}
	return items[i]
}

func foldSlice(t *Term, bounds []*Term) *Term {
	bounds = append(slices.Clone(bounds), Nil(), Nil(), Nil())
	if bounds[0].Kind == Null && bounds[1].Kind == Null && bounds[2].Kind == Null {
		return t
	}
	if to := bounds[1]; to.Key == NewNumber(0).Key && bounds[2].Kind == Null && t.Kind != String {
		return New(List, "")
	}
	items, ok := Items(t)
	if !ok || (t.Kind != String && !t.IsFixedList()) || slices.ContainsFunc(bounds, func(b *Term) bool { return b.Kind != Null && b.Kind != Number }) {
		return nil
	}
	clampBound := func(bound *Term, otherwise int) int {
		if i := int(bound.Number); bound.Kind == Number && i < 0 {
			return max(0, i+len(items))
		} else if bound.Kind == Number {
			return min(i, len(items))
		}
		return otherwise
	}
	var kept []*Term
	step := int(bounds[2].Number)
	for i := clampBound(bounds[0], 0); i < clampBound(bounds[1], len(items)); i += min(max(1, step, -step), maxSize) {
		kept = append(kept, items[i])
	}
	if step < 0 {
		slices.Reverse(kept)
	}
	if t.Kind == String {
		return foldConcat(kept)
	}
	return New(List, "", kept...)
}

// foldEntries gives the keys, the values or both of a record, or of a list by position.
func foldEntries(op string, t *Term) *Term {
	if t.Kind == Escaped && len(t.Args[0].Args) > 0 {
		t = t.Args[0]
	}
	var keys, values []*Term
	switch t.Kind {
	case Record:
		for pair := range slices.Chunk(t.Args, 2) {
			keys = append(keys, pair[0])
			values = append(values, pair[1])
		}
	case List, Null:
		for i, item := range t.Args {
			keys = append(keys, NewNumber(float64(i)))
			values = append(values, item)
		}
	default:
		return nil
	}
	switch op {
	case "keys":
		return New(List, "", keys...)
	case "values":
		return New(List, "", values...)
	}
	for i, item := range values {
		condition, value := SplitItem(item)
		keys[i] = NewConditionalItem(condition, New(List, "", keys[i], value))
	}
	return New(List, "", keys...)
}

// foldZip pairs lists up. An unknown one is read by position, which says nothing
// about its length, just as the loop does not.
func foldZip(lists []*Term) *Term {
	count := -1
	lists = slices.DeleteFunc(slices.Clone(lists), func(t *Term) bool { return t.IsOp("named") })
	for i, list := range lists {
		if items, ok := Items(list); ok {
			lists[i] = New(List, "", items...)
			if count < 0 || len(items) < count {
				count = len(items)
			}
		}
	}
	if count < 0 {
		return nil
	}
	rows := make([]*Term, count)
	for i := range rows {
		var row []*Term
		for _, list := range lists {
			row = append(row, Apply("index", list, NewNumber(float64(i))))
		}
		rows[i] = New(List, "", row...)
	}
	return New(List, "", rows...)
}

// Spread returns a list item that stands for all the items of list.
func Spread(list *Term) *Term { return New(Op, "spread", list) }
