package syntax

import (
	"strings"
	"sync"

	java "github.com/tree-sitter/tree-sitter-java/bindings/go"
)

var javaGrammar = sync.OnceValue(func() *grammar { return newGrammar(java.Language(), lowerJava, punctuationKinds...) })

func lowerJava(c *cst) *Node {
	switch c.kind {
	case "decimal_integer_literal", "hex_integer_literal", "octal_integer_literal", "binary_integer_literal", "decimal_floating_point_literal":
		return c.newNode(Number, c.text)
	case "array_initializer", "element_value_array_initializer":
		return c.lowerChildren(List)
	case "array_creation_expression", "cast_expression":
		return c.findChild("value").lower()
	case "class_literal", "generic_type":
		return c.getNamedChild(0).lower()
	case "scoped_identifier", "scoped_type_identifier":
		return c.newNode(Member, c.getNamedChild(-1).getText(), c.getNamedChild(0).lower())
	case "field_access":
		return c.lowerFields(Member, c.findChild("field").getText(), "object")
	case "method_reference":
		return c.newNode(Func, "", c.newNode(List, "", c.newNode(Param, "", c.newNode(Spread, "", c.newNode(Name, "all")))),
			c.newNode(Return, "", c.newNode(Call, "", c.newNode(Member, c.children[len(c.children)-1].text, c.getNamedChild(0).lower()), c.newNode(Spread, "", c.newNode(Name, "all")))))
	case "array_access":
		return c.lowerFields(Index, "", "array", "index")
	case "method_invocation":
		callee := c.findChild("name").lower()
		if c.findChild("object") != nil {
			callee = c.lowerFields(Member, c.findChild("name").getText(), "object")
		}
		return c.lowerCall(callee, c.findChild("arguments"))
	case "object_creation_expression":
		n := c.lowerCall(c.findChild("type").lower(), c.findChild("arguments"))
		for _, method := range c.findChild("class_body").findChildren("method_declaration") {
			f := method.lower()
			f.Text = ""
			n.Children = append(n.Children, method.newPair(method.findChild("name"), f))
		}
		return n
	case "unary_expression":
		return c.wrapFirstChild(Unary, c.findChild("operator").getText())
	case "instanceof_expression":
		test := c.lowerFields(Binary, "instanceof", "left", "right")
		if name := c.findChild("name"); name != nil {
			return c.newNode(Binary, "&&", test, c.newNode(Match, "", test.Child(0).markRepeated(), name.lower()))
		}
		return test
	case "marker_annotation", "annotation":
		return c.lowerCall(c.findChild("name").lower(), c.findChild("arguments"))
	case "element_value_pair":
		return c.newPair(c.findChild("key"), c.findChild("value").lower())
	case "lambda_expression", "method_declaration", "constructor_declaration":
		return attachJavaAnnotations(c, lowerJavaFunction(c))
	}
	return lowerJavaStatement(c)
}

func lowerJavaStatement(c *cst) *Node {
	switch c.kind {
	case "constructor_body", "interface_body":
		return c.lowerChildren(Block)
	case "local_variable_declaration", "field_declaration", "constant_declaration":
		n := attachJavaAnnotations(c, lowerDeclarators(c.findChildren("declarator"), c))
		if n.Kind == Declare {
			n.Text = c.findChild("type").lower().DottedName()
		}
		return n
	case "class_declaration", "interface_declaration":
		bases := append(c.findChild("superclass").getNamedChildren(), c.findChild("interfaces").getNamedChild(0).getNamedChildren()...)
		n := c.newNode(Class, c.findChild("name").getText(), c.newNode(List, "", lowerAll(bases)...), c.findChild("body").lower())
		n.Flags = c.findChild("modifiers").parseFlags()
		if c.hasKind("interface_declaration") {
			n.Flags |= Abstract
		}
		return attachJavaAnnotations(c, n)
	case "record_declaration":
		body := c.findChild("body").lowerChildren(Block)
		for _, component := range c.findChild("parameters").getNamedChildren() {
			body.Children = append(body.Children, component.lowerFields(Declare, "", "name"))
		}
		return c.newNode(Class, c.findChild("name").getText(), c.newNode(List, ""), body)
	case "import_declaration":
		qualifiedName := c.getNamedChild(0).getText()
		if c.findChild("asterisk") != nil {
			return c.newNode(Import, qualifiedName, nil, c.newNode(Name, "*"))
		}
		dot := strings.LastIndexByte(qualifiedName, '.')
		return c.newNode(Import, qualifiedName[:max(0, dot)], c.newNode(Name, qualifiedName[dot+1:]), c.newNode(Name, qualifiedName[dot+1:]))
	case "package_declaration":
		return c.newNode(Null, "")
	case "for_statement":
		loop := c.lowerFields(While, "", "condition", "body", "update")
		return c.newNode(Block, "", append(lowerAll(c.findChildren("init")), loop)...)
	case "enhanced_for_statement":
		return c.lowerFields(For, "", "name", "value", "body")
	case "try_statement", "try_with_resources_statement":
		return lowerJavaTry(c)
	case "switch_expression":
		var arms []switchArm
		subject := c.findChild("condition").lower()
		for _, group := range c.findChild("body").getNamedChildren() {
			var values []*cst
			labels := group.findChildren("switch_label")
			for _, label := range labels {
				values = append(values, label.getNamedChildren()...)
			}
			arms = append(arms, switchArm{buildCaseCondition(subject, lowerAll(values)), group.newNode(Block, "", lowerAll(group.getNamedChildren()[len(labels):])...)})
		}
		return c.newNode(Switch, "", buildIfChain(c.newNode(If, ""), arms))
	}
	return nil
}

func attachJavaAnnotations(c *cst, n *Node) *Node {
	n.Annotations = lowerAll(c.findChild("modifiers").getNamedChildren())
	return n
}

func lowerJavaFunction(c *cst) *Node {
	list := c.findChild("parameters")
	parts := list.getNamedChildren()
	if list.hasKind("identifier") {
		parts = []*cst{list}
	}
	var params []*Node
	for _, p := range parts {
		switch {
		case p.hasKind("identifier"):
			params = append(params, p.newNode(Param, "", p.lower()))
		case p.hasKind("spread_parameter"):
			params = append(params, p.newNode(Param, "", p.findChild("variable_declarator").lowerFields(Spread, "", "name")))
		default:
			params = append(params, p.lowerFields(Param, p.findChild("type").getText(), "name"))
		}
	}
	n := c.lowerFunction(params, c.findChild("body"))
	if c.hasKind("constructor_declaration") {
		n.Text = "constructor"
	}
	return n
}

func lowerJavaTry(c *cst) *Node {
	body := c.newNode(Block, "")
	for _, resource := range c.findChild("resources").getNamedChildren() {
		body.Children = append(body.Children, resource.lowerFields(Declare, "", "name", "value"))
	}
	body.Children = append(body.Children, c.findChild("body").lower())
	catches := c.newNode(List, "")
	for _, clause := range c.findChildren("catch_clause") {
		caught := clause.findChild("catch_formal_parameter")
		catches.Children = append(catches.Children,
			clause.newNode(Catch, "", caught.findChild("catch_type").lowerChildren(List), caught.findChild("name").lower(), clause.findChild("body").lower()))
	}
	return c.newNode(Try, "", body, catches, nil, c.findChild("finally_clause").lower())
}
