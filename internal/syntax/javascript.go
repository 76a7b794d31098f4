package syntax

import (
	"sync"

	typescript "github.com/tree-sitter/tree-sitter-typescript/bindings/go"
)

var (
	typeScriptGrammar = sync.OnceValue(func() *grammar {
		return newGrammar(typescript.LanguageTypescript(), lowerJavaScript, punctuationKinds...)
	})
	tsxGrammar = sync.OnceValue(func() *grammar { return newGrammar(typescript.LanguageTSX(), lowerJavaScript, punctuationKinds...) })
)

func lowerJavaScript(c *cst) *Node {
	switch c.kind {
	case "number":
		return c.newNode(Number, c.text)
	case "undefined":
		return c.newNode(Null, "")
	case "regex":
		return c.newNode(String, c.findChild("pattern").getText())
	case "property_identifier":
		return c.newNode(String, c.text)
	case "array", "array_pattern":
		return c.lowerChildren(List)
	case "object", "object_pattern":
		n := c.lowerChildren(Record)
		for i, child := range n.Children {
			if child.HasKind(Func) {
				n.Children[i] = child.deriveNode(Pair, "", child.deriveNode(String, child.Text), child)
				child.Text = ""
			}
		}
		return n
	case "shorthand_property_identifier", "shorthand_property_identifier_pattern":
		return c.newPair(c, c.newNode(Name, c.text))
	case "pair_pattern":
		return c.lowerFields(Pair, "", "key", "value")
	case "assignment_pattern":
		return c.lowerFields(Param, "", "left", "right")
	case "object_assignment_pattern":
		left := c.findChild("left")
		return c.newPair(left, c.newNode(Param, "", left.newNode(Name, left.getText()), c.findChild("right").lower()))
	case "spread_element", "rest_pattern":
		return c.wrapFirstChild(Spread, "")
	case "member_expression":
		return c.lowerFields(Member, c.findChild("property").getText(), "object")
	case "subscript_expression":
		return c.lowerFields(Index, "", "object", "index")
	case "call_expression":
		if c.findChild("arguments").hasKind("template_string") {
			return c.lowerFields(Call, "", "function", "arguments")
		}
		return c.lowerCall(c.findChild("function").lower(), c.findChild("arguments"))
	case "new_expression":
		return c.lowerCall(c.findChild("constructor").lower(), c.findChild("arguments"))
	case "import":
		return c.newNode(Name, "require")
	case "unary_expression":
		return c.wrapFirstChild(Unary, c.findChild("operator").getText())
	case "as_expression", "satisfies_expression", "non_null_expression", "computed_property_name", "instantiation_expression":
		return c.getNamedChild(0).lower()
	case "type_assertion":
		return c.getNamedChild(-1).lower()
	case "sequence_expression":
		return c.lowerChildren(Block)
	case "yield_expression":
		return c.wrapFirstChild(Yield, "")
	case "arrow_function", "function_expression", "function_declaration", "method_definition",
		"generator_function", "generator_function_declaration":
		return lowerJavaScriptFunction(c)
	}
	return lowerJavaScriptStatement(c)
}

func lowerJavaScriptStatement(c *cst) *Node {
	switch c.kind {
	case "lexical_declaration", "variable_declaration":
		return lowerDeclarators(c.findChildren("variable_declarator"), c)
	case "public_field_definition":
		name := c.findChild("name")
		return c.newNode(Declare, "", name.newNode(Name, name.getText()), c.findChild("value").lower())
	case "class", "class_declaration", "abstract_class_declaration":
		base := c.findChild("class_heritage").findChild("extends_clause").findChild("value")
		return c.newNode(Class, c.findChild("name").getText(), c.newNode(List, "", base.lower()), c.findChild("body").lower())
	case "import_statement":
		return lowerJavaScriptImport(c)
	case "export_statement":
		return lowerJavaScriptExport(c)
	case "for_statement":
		condition := c.findChild("condition").lower()
		if condition.HasKind(ExpressionStatement) {
			condition = condition.Child(0)
		}
		return c.newNode(Block, "", c.findChild("initializer").lower(), c.newNode(While, "", condition, c.findChild("body").lower(), c.findChild("increment").lower()))
	case "for_in_statement":
		n := c.lowerFields(For, "", "left", "right", "body")
		if c.findChild("in") != nil {
			n.Children[1] = c.newNode(Call, "", c.newNode(Member, "keys", n.Children[1]))
		}
		return n
	case "try_statement":
		catches := c.newNode(List, "")
		if handler := c.findChild("handler"); handler != nil {
			catches.Children = []*Node{handler.newNode(Catch, "", c.newNode(List, ""), handler.findChild("parameter").lower(), handler.findChild("body").lower())}
		}
		return c.newNode(Try, "", c.findChild("body").lower(), catches, nil, c.findChild("finalizer").lower())
	case "switch_statement":
		var arms []switchArm
		subject := c.findChild("value").lower()
		for _, clause := range c.findChild("body").getNamedChildren() {
			arms = append(arms, switchArm{buildCaseCondition(subject, lowerAll(clause.findChildren("value"))), c.newNode(Block, "", lowerAll(clause.findChildren("body"))...)})
		}
		return c.newNode(Switch, "", buildIfChain(c.newNode(If, ""), arms))
	case "interface_declaration", "type_alias_declaration", "ambient_declaration", "empty_statement", "type_arguments":
		return c.newNode(Null, "")
	}
	return nil
}

// lowerDeclarators lowers the "a = 1, b" of a declaration in JavaScript or Java.
func lowerDeclarators(declarators []*cst, declaration *cst) *Node {
	if len(declarators) == 1 {
		return declaration.newNode(Declare, "", declarators[0].findChild("name").lower(), declarators[0].findChild("value").lower())
	}
	n := declaration.newNode(Block, "")
	for _, declarator := range declarators {
		n.Children = append(n.Children, declarator.lowerFields(Declare, "", "name", "value"))
	}
	return n
}

func lowerJavaScriptFunction(c *cst) *Node {
	var params []*Node
	if single := c.findChild("parameter"); single != nil {
		params = append(params, single.newNode(Param, "", single.lower()))
	}
	for _, p := range c.findChild("parameters").getNamedChildren() {
		if !p.findChild("pattern").hasKind("this") {
			params = append(params, p.lowerFields(Param, "", "pattern", "value"))
		}
	}
	n := c.lowerFunction(params, c.findChild("body"))
	if c.hasKind("function_expression", "generator_function") {
		n.Text = ""
	}
	return n
}

func lowerJavaScriptImport(c *cst) *Node {
	block := c.newNode(Block, "")
	module := c.findChild("source").lowerStringLiteral().Text
	add := func(local *cst, name *Node) {
		block.Children = append(block.Children, c.newNode(Import, module, local.lower(), name))
	}
	for _, part := range c.findChild("import_clause").getNamedChildren() {
		switch {
		case part.hasKind("identifier"):
			add(part, c.newNode(Name, "default"))
		case part.hasKind("namespace_import"):
			add(part.getNamedChild(0), nil)
		default:
			for _, specifier := range part.getNamedChildren() {
				add(specifier.getNamedChild(-1), c.newNode(Name, specifier.findChild("name").getText()))
			}
		}
	}
	if len(block.Children) == 0 {
		add(nil, nil)
	}
	return block
}

func lowerJavaScriptExport(c *cst) *Node {
	declaration := c.findChild("declaration").lower()
	switch source := c.findChild("source"); {
	case c.findChild("export_clause") != nil:
		block := c.newNode(Block, "")
		for _, specifier := range c.findChild("export_clause").getNamedChildren() {
			localName := c.newNode(Name, specifier.getNamedChild(0).getText())
			exportedName := c.newNode(Name, specifier.getNamedChild(-1).getText())
			if source != nil {
				block.Children = append(block.Children, specifier.newNode(Import, source.lowerStringLiteral().Text, exportedName, localName))
			} else if localName.Text != exportedName.Text {
				block.Children = append(block.Children, specifier.newNode(Declare, "", exportedName, localName))
			}
		}
		return block
	case c.findChild("namespace_export") != nil:
		return c.newNode(Import, source.lowerStringLiteral().Text, c.findChild("namespace_export").getNamedChild(0).lower(), nil)
	case source != nil:
		return c.newNode(Import, source.lowerStringLiteral().Text, nil, c.newNode(Name, "*"))
	case c.findChild("default") == nil && declaration != nil:
		return declaration
	case declaration != nil:
		return c.newNode(Block, "", declaration, c.newNode(Declare, "", c.newNode(Name, "default"), c.newNode(Name, declaration.Text)))
	}
	return c.newNode(Declare, "", c.newNode(Name, "default"), c.findChild("value").lower())
}
