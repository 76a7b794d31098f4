package syntax

import (
	"go/ast"
	"slices"
	"strconv"
	"strings"
)

func (g *goLowerer) lowerExpression(e ast.Expr) *Node {
	switch e := e.(type) {
	case *ast.Ident:
		switch e.Name {
		case "true", "false":
			return g.newNode(e, Bool, e.Name)
		case "nil":
			return g.newNode(e, Null, "")
		}
		return g.newNode(e, Name, e.Name)
	case *ast.BasicLit:
		if text, err := strconv.Unquote(e.Value); err == nil {
			return g.newNode(e, String, text)
		}
		return g.newNode(e, Number, e.Value)
	case *ast.ParenExpr:
		return g.lower(e.X)
	case *ast.StarExpr:
		return g.lower(e.X)
	case *ast.IndexListExpr:
		return g.lower(e.X)
	case *ast.TypeAssertExpr:
		return g.newNode(e, Other, "as", g.lower(e.X), g.lower(e.Type))
	case *ast.SelectorExpr:
		return g.newNode(e, Member, e.Sel.Name, g.lower(e.X))
	case *ast.IndexExpr:
		return g.newNode(e, Index, "", g.lower(e.X), g.lower(e.Index))
	case *ast.SliceExpr:
		return g.newNode(e, Slice, "", g.lower(e.X), g.lower(e.Low), g.lower(e.High))
	case *ast.UnaryExpr:
		return g.newNode(e, Unary, e.Op.String(), g.lower(e.X))
	case *ast.BinaryExpr:
		return g.newNode(e, Binary, e.Op.String(), g.lower(e.X), g.lower(e.Y))
	case *ast.FuncLit:
		return g.lowerFunction(e, e.Type, e.Body)
	case *ast.CompositeLit:
		return g.lowerCompositeLiteral(e, e.Type)
	case *ast.CallExpr:
		call := g.newNode(e, Call, "", append([]*Node{g.lower(e.Fun)}, lowerGoNodes(g, e.Args)...)...)
		if last := len(call.Children) - 1; e.Ellipsis.IsValid() {
			call.Children[last] = call.deriveNode(Spread, "", call.Children[last])
		}
		if _, conversion := e.Fun.(*ast.ArrayType); conversion && len(e.Args) == 1 {
			return call.Children[1]
		}
		return call
	case *ast.BadExpr:
		return g.newNode(e, Invalid, "")
	}
	kind := g.newNode(e, Name, "")
	kind.Text = strings.ReplaceAll(strings.Join(strings.Fields(kind.Source), ""), "interface{}", "any")
	return kind
}

// resolveType resolves a type that the file itself declares.
func (g *goLowerer) resolveType(kind ast.Expr) ast.Expr {
	if pointer, ok := kind.(*ast.StarExpr); ok {
		kind = pointer.X
	}
	if name, ok := kind.(*ast.Ident); ok && g.types[name.Name] != nil {
		return g.types[name.Name]
	}
	return kind
}

// lowerCompositeLiteral lowers a literal whose type may be elided and inherited from its parent.
func (g *goLowerer) lowerCompositeLiteral(lit *ast.CompositeLit, kind ast.Expr) *Node {
	element := func(e, elementType ast.Expr) *Node {
		if nested, ok := e.(*ast.CompositeLit); ok && nested.Type == nil {
			return g.lowerCompositeLiteral(nested, elementType)
		}
		return g.lower(e)
	}
	n := g.newNode(lit, Record, "")
	var elementType ast.Expr
	switch underlyingType := g.resolveType(kind).(type) {
	case *ast.ArrayType:
		n.Kind = List
		elementType = underlyingType.Elt
	case *ast.MapType:
		elementType = underlyingType.Value
	default:
		if _, anonymous := kind.(*ast.StructType); !anonymous {
			n.Text = g.lower(kind).DottedName()
		}
		return g.lowerStructLiteral(lit, n, underlyingType)
	}
	for _, e := range lit.Elts {
		if pair, ok := e.(*ast.KeyValueExpr); ok {
			n.Children = append(n.Children, g.newNode(e, Pair, "", g.lower(pair.Key), element(pair.Value, elementType)))
		} else {
			n.Children = append(n.Children, element(e, elementType))
		}
	}
	return n
}

// lowerStructLiteral names each field of a struct literal, and adds the omitted fields
// if the file declares the type, because table-driven tests rely on zero values.
func (g *goLowerer) lowerStructLiteral(lit *ast.CompositeLit, n *Node, underlyingType ast.Expr) *Node {
	var names []string
	var kinds []ast.Expr
	if declared, ok := underlyingType.(*ast.StructType); ok {
		for _, field := range declared.Fields.List {
			if len(field.Names) == 0 { // an embedded field is named after its type
				typePath := strings.Split(g.lower(field.Type).DottedName(), ".")
				names = append(names, typePath[len(typePath)-1])
				kinds = append(kinds, field.Type)
			}
			for _, name := range field.Names {
				names = append(names, name.Name)
				kinds = append(kinds, field.Type)
			}
		}
	}
	add := func(name string, value *Node) {
		n.Children = append(n.Children, value.deriveNode(Pair, "", value.deriveNode(String, name), value))
	}
	var explicitFields []string
	for i, e := range lit.Elts {
		name := strconv.Itoa(i)
		if pair, ok := e.(*ast.KeyValueExpr); ok {
			name = g.newNode(pair.Key, Name, "").Source
			e = pair.Value
		} else if i < len(names) {
			name = names[i]
		}
		explicitFields = append(explicitFields, name)
		add(name, g.lower(e))
	}
	for i, name := range names {
		if !slices.Contains(explicitFields, name) {
			zero := g.newZeroValue(lit, kinds[i])
			if zero.Kind == List {
				zero.Kind = Null
			}
			add(name, zero)
		}
	}
	return n
}

// newZeroValue returns the zero value of a type, inferred from its syntax alone.
func (g *goLowerer) newZeroValue(origin ast.Node, kind ast.Expr) *Node {
	switch kind := kind.(type) {
	case nil: // a constant that repeats the previous expression
		return g.newNode(origin, Other, g.newNode(origin, Name, "").Source)
	case *ast.ArrayType:
		return g.newNode(origin, List, "")
	case *ast.SelectorExpr:
		return g.newNode(origin, Record, g.lower(kind).DottedName())
	case *ast.Ident:
		switch name := strings.TrimRight(kind.Name, "0123456789"); {
		case name == "bool":
			return g.newNode(origin, Bool, "false")
		case name == "string":
			return g.newNode(origin, String, "")
		case slices.Contains([]string{"int", "uint", "float", "byte", "rune"}, name):
			return g.newNode(origin, Number, "0")
		case name != "error" && name != "any":
			return g.newNode(origin, Record, kind.Name)
		}
	}
	return g.newNode(origin, Null, "")
}
