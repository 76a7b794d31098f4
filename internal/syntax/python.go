package syntax

import (
	"slices"
	"strings"
	"sync"

	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
)

var pythonGrammar = sync.OnceValue(func() *grammar { return newGrammar(python.Language(), lowerPython, punctuationKinds...) })

func lowerPython(c *cst) *Node {
	switch c.kind {
	case "integer", "float":
		return c.newNode(Number, c.text)
	case "concatenated_string":
		return c.lowerChildren(Template)
	case "list", "tuple", "expression_list", "pattern_list", "tuple_pattern", "list_pattern":
		return c.lowerChildren(List)
	case "set":
		return c.newNode(Call, "", c.newNode(Name, "set"), c.lowerChildren(List))
	case "dictionary":
		return c.lowerChildren(Record)
	case "keyword_argument":
		return c.newPair(c.findChild("name"), c.findChild("value").lower())
	case "list_splat", "list_splat_pattern":
		return c.wrapFirstChild(Spread, "")
	case "dictionary_splat", "dictionary_splat_pattern":
		return c.wrapFirstChild(Spread, "**")
	case "attribute":
		return c.lowerFields(Member, c.findChild("attribute").getText(), "object")
	case "subscript":
		return lowerPythonSubscript(c)
	case "call":
		if arguments := c.findChild("arguments"); arguments.hasKind("generator_expression") {
			return c.lowerFields(Call, "", "function", "arguments")
		}
		return c.lowerCall(c.findChild("function").lower(), c.findChild("arguments"))
	case "not_operator":
		return c.wrapFirstChild(Unary, "!")
	case "unary_operator":
		return c.wrapFirstChild(Unary, c.findChild("operator").getText())
	case "boolean_operator":
		if c.findChild("or") != nil {
			return c.lowerFields(Binary, "||", "left", "right")
		}
		return c.lowerFields(Binary, "&&", "left", "right")
	case "comparison_operator":
		return lowerPythonComparison(c)
	case "conditional_expression":
		return c.newNode(If, "", c.getNamedChild(1).lower(), c.getNamedChild(0).lower(), c.getNamedChild(2).lower())
	case "list_comprehension":
		return lowerPythonComprehension(c, "")
	case "set_comprehension":
		return lowerPythonComprehension(c, "set")
	case "dictionary_comprehension":
		return lowerPythonComprehension(c, "map")
	case "generator_expression":
		return lowerPythonComprehension(c, "lazy")
	case "yield":
		if c.findChild("from") != nil {
			return c.newNode(Yield, "", c.wrapFirstChild(Spread, ""))
		}
		return c.newNode(Yield, "", c.getNamedChild(0).lower())
	case "named_expression":
		return c.lowerFields(Assign, "", "name", "value")
	case "lambda", "function_definition":
		return lowerPythonFunction(c)
	}
	return lowerPythonStatement(c)
}

func lowerPythonStatement(c *cst) *Node {
	switch c.kind {
	case "assignment":
		if c.findChild("right") == nil {
			return c.lowerFields(Declare, "", "left")
		}
		return c.lowerAssignment()
	case "class_definition":
		return c.newNode(Class, c.findChild("name").getText(), c.findChild("superclasses").lowerChildren(List), c.findChild("body").lower())
	case "decorated_definition":
		n := c.findChild("definition").lower()
		for _, decorator := range c.findChildren("decorator") {
			if annotation := decorator.getNamedChild(0).lower(); n != nil && annotation != nil {
				n.Annotations = append(n.Annotations, annotation)
			}
		}
		return n
	case "import_statement", "import_from_statement":
		return lowerPythonImport(c)
	case "global_statement", "nonlocal_statement":
		return c.lowerChildren(OuterScope)
	case "delete_statement":
		target := c.getNamedChild(0).lower()
		if target.HasKind(Index) {
			return c.newNode(Call, "", c.newNode(Member, "pop", target.Child(0)), target.Child(1))
		}
		return c.newNode(Assign, "", target, c.newNode(Null, ""))
	case "case_pattern":
		if c.text == "_" {
			return c.newNode(Name, "_")
		}
		return c.getNamedChild(-1).lower()
	case "dotted_name":
		return c.getNamedChild(-1).lower()
	case "match_statement":
		var arms []switchArm
		subject := c.findChild("subject").lower()
		for _, clause := range c.findChild("body").getNamedChildren() {
			condition := clause.newNode(Match, "", subject, clause.getNamedChild(0).lower())
			if guard := clause.findChild("guard"); guard != nil {
				condition = clause.newNode(Binary, "&&", condition, guard.getNamedChild(0).lower())
			}
			arms = append(arms, switchArm{condition, clause.findChild("consequence").lower()})
			subject = subject.markRepeated()
		}
		return buildIfChain(c.newNode(If, ""), arms)
	case "if_statement":
		var arms []switchArm
		for _, clause := range append([]*cst{c}, c.findChildren("elif_clause")...) {
			arms = append(arms, switchArm{clause.findChild("condition").lower(), clause.findChild("consequence").lower()})
		}
		return buildIfChain(c.newNode(If, ""), append(arms, switchArm{nil, c.findChild("else_clause").lower()}))
	case "for_statement":
		return c.lowerFields(For, "", "left", "right", "body", "alternative")
	case "try_statement":
		return lowerPythonTry(c)
	case "with_statement":
		n := c.findChild("body").lower()
		for _, item := range slices.Backward(c.findChild("with_clause").getNamedChildren()) {
			manager, name := lowerPythonAlias(item.getNamedChild(0))
			n = c.newNode(With, "", manager, name, n)
		}
		return n
	}
	return nil
}

// lowerPythonAlias splits "value as name".
func lowerPythonAlias(c *cst) (value, name *Node) {
	if c.hasKind("as_pattern") {
		return c.getNamedChild(0).lower(), c.getNamedChild(1).getNamedChild(0).lower()
	}
	return c.lower(), nil
}

func lowerPythonTry(c *cst) *Node {
	catches := c.newNode(List, "")
	for _, clause := range append(c.findChildren("except_clause"), c.findChildren("except_group_clause")...) {
		types := clause.newNode(List, "")
		name := clause.findChild("alias").lower()
		if len(clause.getNamedChildren()) > 1 {
			caught, alias := lowerPythonAlias(clause.getNamedChild(0))
			types.Children = []*Node{caught}
			if caught.HasKind(List) {
				types = caught
			}
			if alias != nil {
				name = alias
			}
		}
		catches.Children = append(catches.Children, clause.newNode(Catch, "", types, name, clause.getNamedChild(-1).lower()))
	}
	return c.newNode(Try, "", c.findChild("body").lower(), catches, c.findChild("else_clause").lower(), c.findChild("finally_clause").lower())
}

func lowerPythonFunction(c *cst) *Node {
	var params []*Node
	for _, p := range c.findChild("parameters").getNamedChildren() {
		switch {
		case p.hasKind("keyword_separator", "positional_separator"):
		case p.hasKind("default_parameter", "typed_default_parameter"):
			params = append(params, p.lowerFields(Param, "", "name", "value"))
		case p.hasKind("typed_parameter"):
			params = append(params, p.wrapFirstChild(Param, ""))
		default:
			params = append(params, p.newNode(Param, "", p.lower()))
		}
	}
	n := c.lowerFunction(params, c.findChild("body"))
	if strings.Contains(c.text, "yield") && containsYield(n.Child(1)) {
		n.Flags |= Generator
	}
	return n
}

func containsYield(n *Node) bool {
	return n != nil && n.Flags&repeated == 0 && n.Kind != Func && n.Kind != Comprehension && (n.Kind == Yield || slices.ContainsFunc(n.Children, containsYield))
}

func lowerPythonSubscript(c *cst) *Node {
	slice := c.findChild("slice")
	if slice == nil {
		// A child's kind can be "subscript" too.
		keys := slices.DeleteFunc(c.getNamedChildren(), func(part *cst) bool { return part.field != "subscript" })
		if len(keys) > 1 {
			return c.newNode(Index, "", c.findChild("value").lower(), c.newNode(List, "", lowerAll(keys)...))
		}
		return c.lowerFields(Index, "", "value", "subscript")
	}
	n := c.newNode(Slice, "", c.findChild("value").lower(), nil, nil, nil)
	childIndex := 1
	for _, child := range slice.children {
		if child.named {
			n.Children[childIndex] = child.lower()
		} else {
			childIndex = min(childIndex+1, 3)
		}
	}
	return n
}

// lowerPythonComparison desugars "a < b < c" to "a < b && b < c".
func lowerPythonComparison(c *cst) *Node {
	var combined, left *Node
	operator := ""
	for _, child := range c.children {
		if !child.named {
			operator = child.kind
			continue
		}
		right := child.lower()
		if left != nil {
			positive := strings.TrimSuffix(strings.TrimPrefix(operator, "not "), " not")
			n := c.newNode(Binary, strings.Replace(positive, "is", "===", 1), left, right)
			if positive != operator {
				n = c.newNode(Unary, "!", n)
			}
			if combined != nil {
				n = c.newNode(Binary, "&&", combined, n)
			}
			combined = n
		}
		left = right.markRepeated()
	}
	return combined
}

func lowerPythonComprehension(c *cst, result string) *Node {
	n := c.lowerFields(Yield, "", "body")
	for _, clause := range slices.Backward(c.getNamedChildren()) {
		if clause.hasKind("if_clause") {
			n = c.newNode(If, "", clause.getNamedChild(0).lower(), n)
		} else if clause.hasKind("for_in_clause") {
			n = c.newNode(For, "", clause.findChild("left").lower(), clause.findChild("right").lower(), n)
		}
	}
	return c.newNode(Comprehension, result, n)
}

func lowerPythonImport(c *cst) *Node {
	block := c.newNode(Block, "")
	module := c.findChild("module_name").getText()
	if c.findChild("wildcard_import") != nil {
		return c.newNode(Import, module, nil, c.newNode(Name, "*"))
	}
	for _, item := range c.findChildren("name") {
		name := item.text
		local := item.text
		if item.hasKind("aliased_import") {
			name = item.findChild("name").getText()
			local = item.findChild("alias").getText()
		}
		if module != "" {
			block.Children = append(block.Children, c.newNode(Import, module, c.newNode(Name, local), c.newNode(Name, name)))
			continue
		}
		if top, _, dotted := strings.Cut(local, "."); dotted {
			name = top
			local = top
		}
		block.Children = append(block.Children, c.newNode(Import, name, c.newNode(Name, local)))
	}
	return block
}
