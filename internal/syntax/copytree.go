package syntax

import sitter "github.com/tree-sitter/go-tree-sitter"

// treeCopier copies a tree-sitter tree into cst nodes. Each call to the binding
// is a cgo call, so it reads each property once and only the kind of an omitted node.
type treeCopier struct {
	state  *parseState
	cursor *sitter.TreeCursor
	// nodes and childLists are arenas, allocated once for the whole tree.
	nodes      []cst
	childLists []*cst
	// pending is a stack of the copied children of the nodes being visited.
	pending []*cst
}

// copyTree copies the tree under root, whose nesting level is depth.
func (r *parseState) copyTree(root *sitter.Node, depth int) (*cst, error) {
	cursor := root.Walk()
	defer cursor.Close()
	nodeCount := root.DescendantCount()
	copier := treeCopier{state: r, cursor: cursor, nodes: make([]cst, 0, nodeCount), childLists: make([]*cst, 0, nodeCount)}
	return copier.copyNode(root, int(root.KindId()), depth)
}

// copyNode copies node, which is at the cursor, and its descendants.
func (t *treeCopier) copyNode(node *sitter.Node, kindID, depth int) (*cst, error) {
	if depth > MaxDepth {
		return nil, errTooDeep
	}
	grammar := t.state.grammar
	start, end := node.ByteRange()
	t.nodes = append(t.nodes, cst{
		state: t.state, kind: "ERROR", named: true, field: grammar.fields[t.cursor.FieldId()],
		text: t.state.code[start:end], line: t.state.advanceToOffset(int(start)), depth: depth,
	})
	copied := &t.nodes[len(t.nodes)-1]
	if kindID < len(grammar.kinds) {
		copied.kind = grammar.kinds[kindID]
		copied.named = grammar.named[kindID]
	}
	if !t.cursor.GotoFirstChild() {
		return copied, nil
	}
	children, err := t.copySiblings(depth + 1)
	copied.children = children
	t.cursor.GotoParent()
	return copied, err
}

// copySiblings copies the node at the cursor and its following siblings, except
// those of an omitted kind.
func (t *treeCopier) copySiblings(depth int) ([]*cst, error) {
	omitted := t.state.grammar.omitted
	stackBase := len(t.pending)
	for hasNode := true; hasNode; hasNode = t.cursor.GotoNextSibling() {
		node := t.cursor.Node()
		kindID := int(node.KindId())
		if kindID < len(omitted) && omitted[kindID] {
			continue
		}
		copied, err := t.copyNode(node, kindID, depth)
		if err != nil {
			return nil, err
		}
		t.pending = append(t.pending, copied)
	}
	start := len(t.childLists)
	t.childLists = append(t.childLists, t.pending[stackBase:]...)
	t.pending = t.pending[:stackBase]
	end := len(t.childLists)
	return t.childLists[start:end:end], nil
}
