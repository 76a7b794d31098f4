// Package setting parses YAML, JSON, TOML and INI files into one kind of tree,
// and compares two trees.
package setting

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Node is a mapping, a sequence or a scalar. A nil Node is an absent value, and
// every method accepts it.
type Node struct {
	// fields is non-nil for a mapping, and items for a sequence.
	fields map[string]*Node
	items  []*Node
	text   string
	line   int
}

// Get returns the value at the given path of keys, or nil.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		if n == nil {
			return nil
		}
		n = n.fields[key]
	}
	return n
}

// GetText returns the value of a scalar, or "".
func (n *Node) GetText() string {
	if n == nil {
		return ""
	}
	return n.text
}

// GetLine returns the line of n, or 0 if the format has no positions.
func (n *Node) GetLine() int {
	if n == nil {
		return 0
	}
	return n.line
}

// IsMapping reports whether n has keys and values.
func (n *Node) IsMapping() bool { return n != nil && n.fields != nil }

// IsSequence reports whether n is a list.
func (n *Node) IsSequence() bool { return n != nil && n.items != nil }

// ListItems returns the items of a sequence. Any other value is a list of itself.
func (n *Node) ListItems() []*Node {
	if n == nil {
		return nil
	}
	if n.IsSequence() {
		return n.items
	}
	return []*Node{n}
}

// ListKeys returns the sorted union of the keys of nodes.
func ListKeys(nodes ...*Node) []string {
	var keys []string
	for _, n := range nodes {
		if n != nil {
			keys = slices.AppendSeq(keys, maps.Keys(n.fields))
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Select returns a mapping with only the keys of n that satisfy isKept.
func (n *Node) Select(isKept func(key string) bool) *Node {
	selected := &Node{fields: map[string]*Node{}, line: n.GetLine()}
	for _, key := range ListKeys(n) {
		if isKept(key) {
			selected.fields[key] = n.fields[key]
		}
	}
	return selected
}

// Omit returns a mapping without the given keys of n.
func (n *Node) Omit(keys ...string) *Node {
	return n.Select(func(key string) bool { return !slices.Contains(keys, key) })
}

// String returns n for display: a scalar's text, or a collection in flow style.
func (n *Node) String() string { return n.format(func(s string) string { return s }) }

// Encode returns a string that is equal only for equal values.
func (n *Node) Encode() string { return n.format(strconv.Quote) }

func (n *Node) format(quote func(string) string) string {
	var parts []string
	switch {
	case n == nil:
		return ""
	case n.IsMapping():
		for _, key := range ListKeys(n) {
			parts = append(parts, quote(key)+": "+n.fields[key].format(quote))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case n.IsSequence():
		for _, item := range n.items {
			parts = append(parts, item.format(quote))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return quote(n.text)
}

// IsEqual ignores formatting, comments and the order of keys.
func IsEqual(a, b *Node) bool { return a.Encode() == b.Encode() }
