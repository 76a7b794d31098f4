package setting

import (
	"slices"
	"strings"
)

// Difference is one changed value, or one item added to or removed from a sequence.
type Difference struct {
	Path []string
	// Before is nil for an addition, and After for a removal.
	Before, After *Node
	IsItem        bool
	// IsWholeList is true for an item whose sequence exists on only one side.
	IsWholeList bool
}

// FormatPath joins the keys with dots.
func (d Difference) FormatPath() string { return strings.Join(d.Path, ".") }

// GetKey returns the last key of Path, or "".
func (d Difference) GetKey() string {
	if len(d.Path) == 0 {
		return ""
	}
	return d.Path[len(d.Path)-1]
}

// Compare lists the differences between two trees, in key order. A sequence
// whose items only moved is one Difference with both sides set.
func Compare(before, after *Node) []Difference { return compareAt(nil, before, after) }

func compareAt(path []string, before, after *Node) []Difference {
	if IsEqual(before, after) {
		return nil
	}
	var differences []Difference
	switch {
	case (before == nil || before.IsMapping()) && (after == nil || after.IsMapping()):
		for _, key := range ListKeys(before, after) {
			differences = append(differences, compareAt(append(slices.Clone(path), key), before.Get(key), after.Get(key))...)
		}
	case (before == nil || before.IsSequence()) && (after == nil || after.IsSequence()):
		isWholeList := before == nil || after == nil
		for _, item := range subtractItems(before, after) {
			differences = append(differences, Difference{Path: path, Before: item, IsItem: true, IsWholeList: isWholeList})
		}
		for _, item := range subtractItems(after, before) {
			differences = append(differences, Difference{Path: path, After: item, IsItem: true, IsWholeList: isWholeList})
		}
	}
	if len(differences) == 0 {
		return []Difference{{Path: path, Before: before, After: after}}
	}
	return differences
}

// subtractItems returns the items of a that b lacks.
func subtractItems(a, b *Node) []*Node {
	isInB := map[string]bool{}
	for _, item := range b.ListItems() {
		isInB[item.Encode()] = true
	}
	return slices.DeleteFunc(slices.Clone(a.ListItems()), func(item *Node) bool { return isInB[item.Encode()] })
}
