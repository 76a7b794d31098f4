package syntax

import (
	"strings"
	"sync"

	rust "github.com/tree-sitter/tree-sitter-rust/bindings/go"
)

var rustGrammar = sync.OnceValue(func() *grammar { return newGrammar(rust.Language(), lowerRust) })

func lowerRust(c *cst) *Node {
	switch c.kind {
	case "integer_literal", "float_literal", "negative_literal":
		return c.newNode(Number, c.text)
	case "self":
		return c.newNode(Name, "this")
	case "crate", "primitive_type", "metavariable", "shorthand_field_identifier", "_":
		return c.newNode(Name, c.text)
	case "array_expression":
		if length := c.findChild("length"); length != nil {
			return c.newNode(Binary, "*", c.wrapFirstChild(List, ""), length.lower())
		}
		return lowerRustItems(c, List)
	case "tuple_expression", "unit_expression", "tuple_pattern", "slice_pattern":
		return c.newNode(List, "", lowerRustPatterns(c)...)
	case "struct_expression":
		n := c.findChild("body").lowerChildren(Record)
		n.Text = c.findChild("name").lower().DottedName()
		return n
	case "struct_pattern":
		return c.newNode(Record, c.findChild("type").lower().DottedName(), lowerAll(c.findChildren("field_pattern"))...)
	case "tuple_struct_pattern":
		return c.newNode(Call, "", lowerRustPatterns(c)...)
	case "field_initializer":
		return c.newPair(c.findChild("field"), c.findChild("value").lower())
	case "shorthand_field_initializer", "field_pattern":
		name := c.findChild("name")
		if name == nil {
			name = c.getNamedChild(-1)
		}
		return c.newPair(name, c.getNamedChild(-1).lower())
	case "base_field_initializer":
		return c.wrapFirstChild(Spread, "")
	case "field_expression":
		return c.lowerFields(Member, c.findChild("field").getText(), "value")
	case "scoped_identifier", "scoped_type_identifier":
		return c.lowerFields(Member, c.findChild("name").getText(), "path")
	case "index_expression":
		return c.lowerChildren(Index)
	case "range_expression":
		if len(c.getNamedChildren()) != 2 {
			return nil
		}
		end := c.getNamedChild(1).lower()
		if c.findChild("..=") != nil {
			end = c.newNode(Binary, "+", end, c.newNode(Number, "1"))
		}
		return c.newNode(Call, "", c.newNode(Name, "range"), c.getNamedChild(0).lower(), end)
	case "call_expression":
		return c.lowerCall(c.findChild("function").lower(), c.findChild("arguments"))
	case "macro_invocation":
		return lowerRustMacro(c)
	case "unary_expression":
		return c.wrapFirstChild(Unary, c.text[:1])
	case "reference_expression":
		if c.findChild("mutable_specifier") != nil {
			return c.lowerFields(Unary, "&", "value")
		}
		return c.findChild("value").lower()
	case "try_expression":
		return c.newNode(Call, "", c.wrapFirstChild(Member, "unwrap"))
	case "generic_function", "generic_type", "generic_type_with_turbofish", "type_cast_expression":
		return c.getNamedChild(0).lower()
	case "mut_pattern", "ref_pattern", "reference_pattern", "unsafe_block":
		return c.getNamedChild(-1).lower()
	case "async_block":
		f := c.newNode(Func, "", c.newNode(List, ""), c.wrapFirstChild(Return, ""))
		f.Flags = Async
		return c.newNode(Call, "", f)
	case "function_item", "closure_expression":
		return lowerRustFunction(c)
	}
	return lowerRustStatement(c)
}

func lowerRustStatement(c *cst) *Node {
	switch c.kind {
	case "source_file", "block", "declaration_list":
		return lowerRustItems(c, Block)
	case "expression_statement":
		if !strings.HasSuffix(c.text, ";") {
			return c.getNamedChild(0).lower()
		}
	case "let_declaration":
		if elseBlock := c.findChild("alternative"); elseBlock != nil {
			return c.newNode(If, "", c.lowerFields(Match, "", "value", "pattern"), nil, elseBlock.lower())
		}
		return c.lowerFields(Declare, "", "pattern", "value")
	case "const_item", "static_item":
		return c.lowerFields(Declare, "", "name", "value")
	case "let_condition":
		return c.lowerFields(Match, "", "value", "pattern")
	case "let_chain":
		n := c.newNode(Bool, "true")
		for _, part := range c.getNamedChildren() {
			n = c.newNode(Binary, "&&", n, part.lower())
		}
		return n
	case "or_pattern":
		if len(c.getNamedChildren()) < 2 { // a leading "|"
			return c.getNamedChild(0).lower()
		}
		return c.newNode(Binary, "|", c.getNamedChild(0).lower(), c.getNamedChild(-1).lower())
	case "match_expression":
		return lowerRustMatch(c)
	case "for_expression":
		return c.lowerFields(For, "", "pattern", "value", "body")
	case "loop_expression":
		return c.newNode(While, "", nil, c.findChild("body").lower())
	case "mod_item":
		if name := c.findChild("name"); c.findChild("body") == nil {
			return c.newNode(Import, "self."+name.getText(), name.lower())
		}
		return c.lowerFields(Module, c.findChild("name").getText(), "body")
	case "impl_item":
		return c.newNode(Class, c.findChild("type").lower().DottedName(), c.newNode(List, ""), c.findChild("body").lower())
	case "use_declaration":
		return c.newNode(Block, "", lowerRustUse(c.findChild("argument"), "")...)
	case "macro_definition":
		return lowerRustMacroDefinition(c)
	case "struct_item", "enum_item", "type_item", "empty_statement":
		return c.newNode(Null, "")
	}
	return nil
}

// lowerRustPatterns lowers the named children of c and "_", which is anonymous in the grammar.
func lowerRustPatterns(c *cst) []*Node {
	var nodes []*Node
	for _, child := range c.children {
		if child.named || child.hasKind("_") {
			nodes = append(nodes, child.lower())
		}
	}
	return nodes
}

// lowerRustItems lowers a sequence of items, and attaches the preceding attributes to each.
func lowerRustItems(c *cst, kind Kind) *Node {
	n := c.newNode(kind, "")
	var annotations []*Node
	for _, part := range c.getNamedChildren() {
		switch {
		case part.hasKind("attribute_item"):
			annotations = append(annotations, lowerRustAttribute(part.getNamedChild(0)))
		case part.hasKind("inner_attribute_item"):
			n.Annotations = append(n.Annotations, lowerRustAttribute(part.getNamedChild(0)))
		case !part.hasKind("label", "empty_statement"):
			item := part.lower()
			item.Annotations = append(item.Annotations, annotations...)
			annotations = nil
			n.Children = append(n.Children, item)
		}
	}
	return n
}

func lowerRustAttribute(c *cst) *Node {
	return c.newNode(Call, "", append([]*Node{c.getNamedChild(0).lower()}, lowerRustArguments(c.findChild("arguments"))...)...)
}

func lowerRustFunction(c *cst) *Node {
	var params, annotations []*Node
	for _, p := range c.findChild("parameters").getNamedChildren() {
		switch {
		case p.hasKind("self_parameter"):
		case p.hasKind("attribute_item"):
			annotations = append(annotations, lowerRustAttribute(p.getNamedChild(0)))
		case p.hasKind("parameter"):
			param := p.lowerFields(Param, "", "pattern")
			param.Annotations = annotations
			annotations = nil
			params = append(params, param)
		default:
			params = append(params, p.newNode(Param, "", p.lower()))
		}
	}
	n := c.lowerFunction(params, c.findChild("body"))
	if n.Child(1).HasKind(Block) {
		n.Children[1] = n.Children[1].deriveNode(Return, "", n.Children[1])
	}
	return n
}

func lowerRustMatch(c *cst) *Node {
	var arms []switchArm
	subject := c.findChild("value").lower()
	armNodes := c.findChild("body").findChildren("match_arm")
	for i, armNode := range armNodes {
		pattern := armNode.findChild("pattern")
		condition := pattern.newNode(Match, "", subject, pattern.newNode(Name, "_"))
		if first := pattern.getNamedChild(0); first != nil && first.field != "condition" {
			condition.Children[1] = first.lower()
		}
		if guard := pattern.findChild("condition"); guard != nil {
			condition = pattern.newNode(Binary, "&&", condition, guard.lower())
		}
		if i == len(armNodes)-1 { // a match is exhaustive, so the last pattern only binds names
			condition = pattern.newNode(Binary, "||", condition, pattern.newNode(Bool, "true"))
		}
		arms = append(arms, switchArm{condition, armNode.findChild("value").lower()})
		subject = subject.markRepeated()
	}
	return buildIfChain(c.newNode(If, ""), arms)
}

func lowerRustUse(c *cst, prefix string) []*Node {
	if c == nil {
		return nil
	}
	join := func(path *cst) string {
		return strings.Trim(prefix+"."+strings.ReplaceAll(path.getText(), "::", "."), ".")
	}
	var imports []*Node
	switch c.kind {
	case "use_list":
		for _, part := range c.getNamedChildren() {
			imports = append(imports, lowerRustUse(part, prefix)...)
		}
		return imports
	case "scoped_use_list":
		return lowerRustUse(c.findChild("list"), join(c.findChild("path")))
	case "use_wildcard":
		return []*Node{c.newNode(Import, join(c.getNamedChild(0)), nil, c.newNode(Name, "*"))}
	}
	qualifiedName := strings.TrimSuffix(join(c), ".self")
	if c.hasKind("use_as_clause") {
		qualifiedName = join(c.findChild("path"))
	}
	dot := strings.LastIndexByte(qualifiedName, '.')
	name := c.newNode(Name, qualifiedName[dot+1:])
	local := name
	if alias := c.findChild("alias"); alias != nil {
		local = alias.lower()
	}
	return []*Node{c.newNode(Import, qualifiedName[:max(0, dot)], local, name)}
}
