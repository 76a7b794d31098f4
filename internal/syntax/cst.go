package syntax

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// cst is a node of the concrete syntax tree. Its methods accept a nil receiver, since
// any child can be missing in a file with syntax errors.
type cst struct {
	state             *parseState
	kind, field, text string
	named             bool
	lowerCount        uint8
	line, depth       int
	children          []*cst
}

// maxLowerCount is the maximum number of times that one node is lowered.
const maxLowerCount = 8

var errLowerLimit = fmt.Errorf("a syntax node was lowered more than %d times", maxLowerCount)

func (c *cst) hasKind(kinds ...string) bool { return c != nil && slices.Contains(kinds, c.kind) }

func (c *cst) getText() string {
	if c == nil {
		return ""
	}
	return c.text
}

// findChildren returns the children whose field or kind is name.
func (c *cst) findChildren(name string) []*cst {
	if c == nil {
		return nil
	}
	var found []*cst
	for _, child := range c.children {
		if child.field == name || child.kind == name {
			found = append(found, child)
		}
	}
	return found
}

// findChild returns the first child whose field is name, or else the first whose kind is name.
func (c *cst) findChild(name string) *cst {
	if c == nil {
		return nil
	}
	var ofKind *cst
	for _, child := range c.children {
		if child.field == name {
			return child
		}
		if ofKind == nil && child.kind == name {
			ofKind = child
		}
	}
	return ofKind
}

// getNamedChildren returns the children other than punctuation and keywords.
func (c *cst) getNamedChildren() []*cst {
	if c == nil {
		return nil
	}
	parts := make([]*cst, 0, len(c.children))
	for _, child := range c.children {
		if child.named {
			parts = append(parts, child)
		}
	}
	return parts
}

// getNamedChild returns the named child at index i, counted from the end if i is negative.
func (c *cst) getNamedChild(i int) *cst {
	parts := c.getNamedChildren()
	if i < 0 {
		i += len(parts)
	}
	if i < 0 || i >= len(parts) {
		return nil
	}
	return parts[i]
}

func (c *cst) lower() *Node {
	if c == nil {
		return nil
	}
	// Where a construct lowers one part twice, nesting it would double the work at each level.
	c.lowerCount = min(c.lowerCount, maxLowerCount) + 1
	if c.lowerCount > maxLowerCount {
		c.state.getFileState().err = errLowerLimit
		return c.newNode(Invalid, "")
	}
	if c.kind == "ERROR" {
		return c.lowerChildren(Invalid)
	}
	if n := c.state.grammar.lower(c); n != nil {
		return n
	}
	if n := lowerCommon(c); n != nil {
		return n
	}
	if len(c.getNamedChildren()) == 0 {
		return c.newNode(Other, c.text)
	}
	return c.newNode(Other, c.kind, lowerAll(c.getNamedChildren())...)
}

func lowerAll(concreteNodes []*cst) []*Node {
	nodes := make([]*Node, len(concreteNodes))
	for i, c := range concreteNodes {
		nodes[i] = c.lower()
	}
	return nodes
}

func (c *cst) newNode(kind Kind, text string, children ...*Node) *Node {
	if c == nil {
		return &Node{Kind: kind, Text: text, Children: children}
	}
	return &Node{Kind: kind, Text: text, Children: children, Source: c.text, Line: c.line}
}

// lowerFields returns a node whose children are the lowered fields, in order.
func (c *cst) lowerFields(kind Kind, text string, fields ...string) *Node {
	n := c.newNode(kind, text)
	for _, field := range fields {
		n.Children = append(n.Children, c.findChild(field).lower())
	}
	return n
}

// lowerChildren returns a node with all named children of c.
func (c *cst) lowerChildren(kind Kind) *Node {
	return c.newNode(kind, "", lowerAll(c.getNamedChildren())...)
}

// wrapFirstChild returns a node with the first named child of c.
func (c *cst) wrapFirstChild(kind Kind, text string) *Node {
	return c.newNode(kind, text, c.getNamedChild(0).lower())
}

func (c *cst) lowerCall(callee *Node, arguments *cst) *Node {
	return c.newNode(Call, "", append([]*Node{callee}, lowerAll(arguments.getNamedChildren())...)...)
}

// newPair returns a Pair whose key is an identifier.
func (c *cst) newPair(key *cst, value *Node) *Node {
	return c.newNode(Pair, "", key.newNode(String, key.getText()), value)
}

// lowerAssignment desugars "a += b" to "a = a + b".
func (c *cst) lowerAssignment() *Node {
	n := c.lowerFields(Assign, "", "left", "right")
	if operator := strings.TrimSuffix(c.findChild("operator").getText(), "="); operator != "" {
		n.Children[1] = c.newNode(Binary, operator, n.Children[0].markRepeated(), n.Children[1])
	}
	return n
}

// lowerFunction returns a Func. An expression body is wrapped in a Return.
func (c *cst) lowerFunction(params []*Node, body *cst) *Node {
	n := c.newNode(Func, c.findChild("name").getText(), c.newNode(List, "", params...), body.lower())
	if body != nil && !body.hasKind("block", "statement_block", "constructor_body") {
		n.Children[1] = body.newNode(Return, "", n.Children[1])
	}
	if n.Text != "" {
		n.Flags |= Named
	}
	for _, modifierParent := range []*cst{c, c.findChild("modifiers"), c.findChild("function_modifiers")} {
		n.Flags |= modifierParent.parseFlags()
	}
	return n
}

func (c *cst) parseFlags() Flags {
	var flags Flags
	for i, keyword := range []string{"async", "*", "static", "private", "abstract"} {
		if c.findChild(keyword) != nil {
			flags |= 1 << i
		}
	}
	return flags
}

// lowerStringLiteral returns a String, or a Template if the literal has interpolations.
func (c *cst) lowerStringLiteral() *Node {
	var parts []*Node
	var literalText strings.Builder
	for _, part := range c.getNamedChildren() {
		switch {
		case part.hasKind("string_start", "string_end"):
		case part.hasKind("interpolation", "template_substitution"):
			parts = append(parts, c.newNode(String, unescapeString(literalText.String())), part.getNamedChild(0).lower())
			literalText.Reset()
		default:
			literalText.WriteString(part.text)
		}
	}
	last := c.newNode(String, unescapeString(literalText.String()))
	if len(parts) == 0 {
		return last
	}
	return c.newNode(Template, "", append(parts, last)...)
}

// unescapeString resolves the escapes that the languages share, so that a change of
// quotes does not change the value. Other escapes are kept verbatim.
func unescapeString(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var b strings.Builder
	for s != "" {
		if len(s) > 1 && s[0] == '\\' && strings.ContainsRune("'\"`", rune(s[1])) {
			s = s[1:]
		}
		if r, _, rest, err := strconv.UnquoteChar(s, 0); err == nil && s[0] == '\\' {
			b.WriteRune(r)
			s = rest
		} else {
			b.WriteByte(s[0])
			s = s[1:]
		}
	}
	return b.String()
}

// lowerCommon lowers the constructs whose kind has the same name in all grammars.
func lowerCommon(c *cst) *Node {
	switch c.kind {
	case "identifier", "type_identifier", "this", "super":
		return c.newNode(Name, c.text)
	case "true", "false", "boolean_literal":
		return c.newNode(Bool, strings.ToLower(c.text))
	case "none", "null", "null_literal":
		return c.newNode(Null, "")
	case "string", "string_literal", "raw_string_literal", "template_string":
		return c.lowerStringLiteral()
	case "char_literal", "character_literal":
		return c.newNode(String, unescapeString(strings.Trim(c.text, "'")))
	case "module", "program", "block", "statement_block", "class_body":
		return c.lowerChildren(Block)
	case "expression_statement":
		return c.wrapFirstChild(ExpressionStatement, "")
	case "parenthesized_expression", "else_clause", "finally_clause", "labeled_statement":
		return c.getNamedChild(-1).lower()
	case "binary_expression", "binary_operator":
		return c.lowerFields(Binary, c.findChild("operator").getText(), "left", "right")
	case "assignment_expression", "augmented_assignment", "augmented_assignment_expression", "compound_assignment_expr":
		return c.lowerAssignment()
	case "update_expression":
		target := c.getNamedChild(0).lower()
		operator := "+"
		if c.findChild("--") != nil {
			operator = "-"
		}
		return c.newNode(Assign, "", target, c.newNode(Binary, operator, target.markRepeated(), c.newNode(Number, "1")))
	case "if_statement", "if_expression", "ternary_expression":
		return c.lowerFields(If, "", "condition", "consequence", "alternative")
	case "while_statement", "while_expression":
		return c.lowerFields(While, "", "condition", "body")
	case "do_statement":
		body := c.findChild("body").lower()
		return c.newNode(While, "", c.newNode(Bool, "true"), c.newNode(Block, "", body, c.newNode(Break, "")))
	case "return_statement", "return_expression":
		return c.wrapFirstChild(Return, "")
	case "throw_statement", "raise_statement":
		return c.wrapFirstChild(Throw, "")
	case "assert_statement":
		return c.wrapFirstChild(Assert, "")
	case "await", "await_expression":
		return c.wrapFirstChild(Await, "")
	case "break_statement", "break_expression":
		return c.newNode(Break, "")
	case "continue_statement", "continue_expression":
		return c.newNode(Continue, "")
	case "pair":
		return c.lowerFields(Pair, "", "key", "value")
	}
	return nil
}
