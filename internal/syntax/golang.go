package syntax

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"strconv"
	"strings"
)

// goLowerer lowers the go/ast tree of one file.
type goLowerer struct {
	// results lists the named results of the function being lowered, for bare returns.
	results []*ast.Ident
	code    string
	file    *token.File
	types   map[string]ast.Expr
}

func parseGo(code string) (*Node, error) {
	set := token.NewFileSet()
	parsed, err := parser.ParseFile(set, "", code, parser.SkipObjectResolution)
	g := &goLowerer{code: code, file: set.File(token.Pos(1)), types: map[string]ast.Expr{}}
	if (err != nil && strings.Contains(err.Error(), "nesting depth")) || !g.indexTypes(parsed) {
		return nil, errTooDeep
	}
	root := &Node{Kind: Block, Source: code, Line: 1}
	for _, decl := range parsed.Decls {
		root.Children = append(root.Children, g.lower(decl))
	}
	if err != nil {
		root.Children = append(root.Children, root.deriveNode(Invalid, ""))
	}
	return root, nil
}

// indexTypes records the file's type declarations, and reports whether it is within MaxDepth.
func (g *goLowerer) indexTypes(file *ast.File) bool {
	depth := 0
	maxDepth := 0
	ast.Inspect(file, func(n ast.Node) bool {
		if n == nil {
			depth--
			return true
		}
		if spec, ok := n.(*ast.TypeSpec); ok {
			g.types[spec.Name.Name] = spec.Type
		}
		depth++
		maxDepth = max(maxDepth, depth)
		return true
	})
	return maxDepth <= MaxDepth
}

func (g *goLowerer) newNode(origin ast.Node, kind Kind, text string, children ...*Node) *Node {
	start := g.file.Offset(origin.Pos())
	end := max(start, g.file.Offset(origin.End()))
	return &Node{Kind: kind, Text: text, Children: children, Source: g.code[start:end], Line: g.file.PositionFor(g.file.Pos(start), false).Line}
}

func lowerGoNodes[T ast.Node](g *goLowerer, elements []T) []*Node {
	nodes := make([]*Node, len(elements))
	for i, element := range elements {
		nodes[i] = g.lower(element)
	}
	return nodes
}

// lowerOperands lowers the operands of an assignment or return to one node, a List if there are several.
func lowerOperands[T ast.Node](g *goLowerer, origin ast.Node, elements []T) *Node {
	switch len(elements) {
	case 0:
		return nil
	case 1:
		return g.lower(elements[0])
	}
	return g.newNode(origin, List, "", lowerGoNodes(g, elements)...)
}

func (g *goLowerer) lower(n ast.Node) *Node {
	switch n := n.(type) {
	case nil:
		return nil
	case ast.Expr:
		return g.lowerExpression(n)
	case *ast.GenDecl:
		return g.newNode(n, Block, "", lowerGoNodes(g, n.Specs)...)
	case *ast.ValueSpec:
		return g.lowerValueSpec(n)
	case *ast.ImportSpec:
		return g.lowerImportSpec(n)
	case *ast.TypeSpec:
		return g.lowerTypeSpec(n)
	case *ast.FuncDecl:
		return g.lowerFuncDecl(n)
	}
	return g.lowerStatement(n)
}

func (g *goLowerer) lowerStatement(n ast.Node) *Node {
	switch n := n.(type) {
	case *ast.BlockStmt:
		return g.newNode(n, Block, "", lowerGoNodes(g, n.List)...)
	case *ast.DeclStmt:
		return g.lower(n.Decl)
	case *ast.LabeledStmt:
		return g.lower(n.Stmt)
	case *ast.ExprStmt:
		return g.newNode(n, ExpressionStatement, "", g.lower(n.X))
	case *ast.GoStmt:
		return g.newNode(n, ExpressionStatement, "go", g.lower(n.Call))
	case *ast.DeferStmt:
		return g.newNode(n, Defer, "", g.lower(n.Call))
	case *ast.SendStmt:
		return g.newNode(n, Other, "send", g.lower(n.Chan), g.lower(n.Value))
	case *ast.ReturnStmt:
		if len(n.Results) == 0 {
			return g.newNode(n, Return, "", lowerOperands(g, n, g.results))
		}
		return g.newNode(n, Return, "", lowerOperands(g, n, n.Results))
	case *ast.IncDecStmt:
		target := g.lower(n.X)
		return g.newNode(n, Assign, "", target, g.newNode(n, Binary, n.Tok.String()[:1], target.markRepeated(), g.newNode(n, Number, "1")))
	case *ast.AssignStmt:
		target := lowerOperands(g, n, n.Lhs)
		value := lowerOperands(g, n, n.Rhs)
		if n.Tok == token.DEFINE {
			return g.newNode(n, Declare, "", target, value)
		}
		if n.Tok != token.ASSIGN {
			value = g.newNode(n, Binary, strings.TrimSuffix(n.Tok.String(), "="), target.markRepeated(), value)
		}
		return g.newNode(n, Assign, "", target, value)
	case *ast.BranchStmt:
		switch n.Tok {
		case token.CONTINUE:
			return g.newNode(n, Continue, "")
		case token.GOTO: // the statements that it skips may never run
			return g.newNode(n, Return, "")
		}
		return g.newNode(n, Break, "")
	case *ast.IfStmt:
		return g.prependInit(n.Init, g.newNode(n, If, "", g.lower(n.Cond), g.lower(n.Body), g.lower(n.Else)))
	case *ast.ForStmt:
		return g.prependInit(n.Init, g.newNode(n, While, "", g.lower(n.Cond), g.lower(n.Body), g.lower(n.Post)))
	case *ast.RangeStmt:
		return g.newNode(n, For, "keyed", g.newNode(n, List, "", g.lower(n.Key), g.lower(n.Value)), g.lower(n.X), g.lower(n.Body))
	case *ast.SwitchStmt:
		return g.prependInit(n.Init, g.lowerCases(n.Body, g.lower(n.Tag)))
	case *ast.TypeSwitchStmt:
		subject := g.lower(n.Assign)
		return g.prependInit(n.Init, g.newNode(n, Block, "", subject, g.lowerCases(n.Body, subject.deriveNode(Other, "type", subject))))
	case *ast.SelectStmt:
		return g.lowerCases(n.Body, nil)
	}
	return g.newNode(n, Null, "")
}

func (g *goLowerer) prependInit(first ast.Stmt, n *Node) *Node {
	if first == nil {
		return n
	}
	return n.deriveNode(Block, "", g.lower(first), n)
}

func (g *goLowerer) lowerCases(body *ast.BlockStmt, subject *Node) *Node {
	var arms []switchArm
	for _, clause := range body.List {
		switch clause := clause.(type) {
		case *ast.CaseClause:
			arms = append(arms, switchArm{buildCaseCondition(subject, lowerGoNodes(g, clause.List)), g.newNode(clause, Block, "", lowerGoNodes(g, clause.Body)...)})
		case *ast.CommClause:
			arm := switchArm{body: g.newNode(clause, Block, "", lowerGoNodes(g, clause.Body)...)}
			if ready := g.lower(clause.Comm); ready != nil && len(ready.Children) > 0 {
				arm.condition = ready.deriveNode(Other, "ready", ready.Children[len(ready.Children)-1].markRepeated())
				arm.body.Children = append([]*Node{ready}, arm.body.Children...)
			}
			arms = append(arms, arm)
		}
	}
	return g.newNode(body, Switch, "", buildIfChain(g.newNode(body, If, ""), arms))
}

func (g *goLowerer) lowerValueSpec(spec *ast.ValueSpec) *Node {
	if len(spec.Values) > 0 {
		return g.newNode(spec, Declare, "", lowerOperands(g, spec, spec.Names), lowerOperands(g, spec, spec.Values))
	}
	block := g.newNode(spec, Block, "")
	for _, name := range spec.Names {
		block.Children = append(block.Children, g.newNode(spec, Declare, "", g.lower(name), g.newZeroValue(name, spec.Type)))
	}
	return block
}

func (g *goLowerer) lowerImportSpec(spec *ast.ImportSpec) *Node {
	module, _ := strconv.Unquote(spec.Path.Value)
	local := path.Base(module)
	if strings.TrimRight(local, "0123456789") == "v" {
		local = path.Base(path.Dir(module))
	}
	if spec.Name != nil {
		local = spec.Name.Name
	}
	return g.newNode(spec, Import, module, g.newNode(spec, Name, local))
}

// lowerTypeSpec lowers a type to a Class, whose bases are its embedded fields.
func (g *goLowerer) lowerTypeSpec(spec *ast.TypeSpec) *Node {
	bases := g.newNode(spec, List, "")
	if fields, ok := spec.Type.(*ast.StructType); ok {
		for _, field := range fields.Fields.List {
			if len(field.Names) == 0 {
				bases.Children = append(bases.Children, g.lower(field.Type))
			}
		}
	}
	return g.newNode(spec, Class, spec.Name.Name, bases, g.newNode(spec, Block, ""))
}

// lowerFuncDecl lowers a function, and a method as a part of its type's class.
func (g *goLowerer) lowerFuncDecl(decl *ast.FuncDecl) *Node {
	f := g.lowerFunction(decl, decl.Type, decl.Body)
	f.Text = decl.Name.Name
	f.Flags = Named
	if decl.Recv == nil || len(decl.Recv.List) == 0 {
		return f
	}
	receiver := decl.Recv.List[0]
	if len(receiver.Names) > 0 {
		f.Children[1] = f.deriveNode(Block, "", f.deriveNode(Declare, "", g.lower(receiver.Names[0]), f.deriveNode(Name, "this")), f.Children[1])
	}
	return f.deriveNode(Class, g.lower(receiver.Type).DottedName(), f.deriveNode(List, ""), f.deriveNode(Block, "", f))
}

func (g *goLowerer) lowerFunction(origin ast.Node, signature *ast.FuncType, body *ast.BlockStmt) *Node {
	params := g.newNode(origin, List, "")
	for _, field := range signature.Params.List {
		kind := g.newNode(field.Type, Other, "").Source
		if len(field.Names) == 0 {
			params.Children = append(params.Children, g.newNode(field, Param, kind, g.newNode(field, Name, "_")))
		}
		for _, name := range field.Names {
			pattern := g.lower(name)
			if _, variadic := field.Type.(*ast.Ellipsis); variadic {
				pattern = pattern.deriveNode(Spread, "", pattern)
			}
			params.Children = append(params.Children, g.newNode(field, Param, kind, pattern))
		}
	}
	if body == nil {
		return g.newNode(origin, Func, "", params, nil)
	}
	outer := g.results
	g.results = nil
	var declared []*Node
	if signature.Results != nil {
		for _, field := range signature.Results.List {
			for _, name := range field.Names {
				g.results = append(g.results, name)
				declared = append(declared, g.newNode(name, Declare, "", g.lower(name), g.newZeroValue(name, field.Type)))
			}
		}
	}
	f := g.newNode(origin, Func, "", params, g.lower(body))
	g.results = outer
	if declared != nil {
		f.Children[1] = g.newNode(body, Block, "", append(declared, f.Children[1])...)
	}
	return f
}
