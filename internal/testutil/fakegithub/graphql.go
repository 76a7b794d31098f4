package fakegithub

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
	"github.com/vektah/gqlparser/v2/validator"
)

const graphQLRoute = "POST /graphql"

func init() { routes = append(routes, route{graphQLRoute, "", serveGraphQL}) }

// A node is a GraphQL object. A field's value is a scalar, a node, a list of
// nodes, a queryError, or a resolver that gives one of these.
type node map[string]any

type resolver = func(args arguments) any

type arguments map[string]any

func (a arguments) getString(name string) string { s, _ := a[name].(string); return s }

func (a arguments) getInt(name string) int {
	n, _ := strconv.Atoi(fmt.Sprint(a[name]))
	return n
}

func (a arguments) getObject(name string) arguments { o, _ := a[name].(map[string]any); return o }

// matchesFilter reports whether the list argument name is absent or contains value.
func (a arguments) matchesFilter(name, value string) bool {
	return a[name] == nil || slices.Contains(strings.Fields(strings.Trim(fmt.Sprint(a[name]), "[]")), value)
}

type queryError struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	Path    []any  `json:"path,omitempty"`
}

var loadSchema = sync.OnceValues(func() (*ast.Schema, error) {
	dir, err := installSpecs()
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(dir, "schema.graphql"))
	if err != nil {
		return nil, err
	}
	document, err := parser.ParseSchemas(validator.Prelude, &ast.Source{Name: "schema.graphql", Input: string(data)})
	if err != nil {
		return nil, err
	}
	// The published schema declares a few fields twice, and deprecates some in
	// ways that the specification forbids.
	for _, definition := range document.Definitions {
		all := definition.Fields
		definition.Fields = filterSlice(all, func(field *ast.FieldDefinition) bool { return all.ForName(field.Name) == field })
		for _, field := range all {
			field.Directives = nil
		}
	}
	return validator.ValidateSchemaDocument(document)
})

var queryCache sync.Map // a query's text to its *ast.QueryDocument

// An execution is the state of one GraphQL query.
type execution struct {
	*requestContext
	schema    *ast.Schema
	variables map[string]any
	errors    []queryError
}

func serveGraphQL(c *requestContext) response {
	if c.principal == anonymous || c.principal.isAppJWT {
		return anonymous.newForbiddenResponse()
	}
	e := &execution{requestContext: c}
	operation, err := e.parseOperation()
	if err != nil {
		c.t.Errorf("fake GitHub: the query violates GitHub's GraphQL schema: %v", err)
		return newOKResponse(jsonObject{"errors": []queryError{{Message: err.Error()}}})
	}
	result := jsonObject{"data": e.resolveValue(c.newQueryNode(), operation.SelectionSet, nil)}
	if e.errors != nil {
		result["errors"] = e.errors
	}
	return newOKResponse(result)
}

func (e *execution) parseOperation() (operation *ast.OperationDefinition, err error) {
	var input struct {
		Query, OperationName string
		Variables            map[string]any
	}
	e.decodeBody(&input)
	e.schema, err = loadSchema()
	if err != nil {
		return nil, err
	}
	document, isCached := queryCache.Load(input.Query)
	if !isCached {
		parsed, errs := gqlparser.LoadQueryWithRules(e.schema, input.Query, nil)
		if errs != nil {
			return nil, errs
		}
		document, _ = queryCache.LoadOrStore(input.Query, parsed)
	}
	operation = document.(*ast.QueryDocument).Operations.ForName(input.OperationName)
	if operation == nil {
		return nil, fmt.Errorf("no operation named %q", input.OperationName)
	}
	e.variables, err = validator.VariableValues(e.schema, operation, input.Variables)
	return operation, err
}

func (e *execution) resolveValue(value any, selections ast.SelectionSet, path []any) any {
	switch value := value.(type) {
	case queryError:
		value.Path = slices.Clone(path)
		e.errors = append(e.errors, value)
		return nil
	case node:
		out := jsonObject{}
		e.collectFields(value, selections, path, out)
		return out
	case []node:
		out := make([]any, len(value))
		for i, item := range value {
			out[i] = e.resolveValue(item, selections, append(path, i))
		}
		return out
	}
	return value
}

func (e *execution) collectFields(n node, selections ast.SelectionSet, path []any, out jsonObject) {
	for _, selection := range selections {
		switch s := selection.(type) {
		case *ast.InlineFragment:
			if e.isIncluded(s.Directives) && e.matchesTypeCondition(n, s.TypeCondition) {
				e.collectFields(n, s.SelectionSet, path, out)
			}
		case *ast.FragmentSpread:
			if e.isIncluded(s.Directives) && e.matchesTypeCondition(n, s.Definition.TypeCondition) {
				e.collectFields(n, s.Definition.SelectionSet, path, out)
			}
		case *ast.Field:
			if !e.isIncluded(s.Directives) {
				continue
			}
			value, isImplemented := n[s.Name]
			if !isImplemented {
				e.t.Errorf("fake GitHub: %s.%s is not implemented; add the field to its node", s.ObjectDefinition.Name, s.Name)
			}
			if resolve, isResolver := value.(resolver); isResolver {
				value = resolve(s.ArgumentMap(e.variables))
			}
			out[s.Alias] = e.resolveValue(value, s.SelectionSet, append(path, s.Alias))
		}
	}
}

func (e *execution) isIncluded(directives ast.DirectiveList) bool {
	return !slices.ContainsFunc(directives, func(d *ast.Directive) bool {
		return d.ArgumentMap(e.variables)["if"] == (d.Name == "skip")
	})
}

func (e *execution) matchesTypeCondition(n node, condition string) bool {
	return condition == "" || slices.ContainsFunc(e.schema.GetPossibleTypes(e.schema.Types[condition]), func(d *ast.Definition) bool {
		return d.Name == n["__typename"]
	})
}

// paginateConnection applies the first, last, after and before arguments to items. A
// cursor is an index.
func paginateConnection[T any](args arguments, items []T, render func(T) node) any {
	size := cmp.Or(args.getInt("first"), args.getInt("last"))
	if size < 1 || size > maxPageSize {
		return queryError{Type: "EXCESSIVE_PAGINATION", Message: "A connection needs a `first` or `last` value of at most 100."}
	}
	start := 0
	end := len(items)
	if args.getString("before") != "" {
		end = min(end, args.getInt("before"))
	}
	if args.getString("after") != "" {
		start = min(end, args.getInt("after")+1)
	}
	if args["first"] != nil {
		end = min(end, start+size)
	} else {
		start = max(start, end-size)
	}
	info := node{"hasPreviousPage": start > 0, "hasNextPage": end < len(items), "startCursor": nil, "endCursor": nil}
	if start < end {
		info["startCursor"] = strconv.Itoa(start)
		info["endCursor"] = strconv.Itoa(end - 1)
	}
	return node{"totalCount": len(items), "pageInfo": info, "nodes": mapSlice(items[start:end], render)}
}

// newListResolver returns the resolver of a connection that has no filter arguments.
func newListResolver[T any](items []T, render func(T) node) resolver {
	return func(args arguments) any { return paginateConnection(args, items, render) }
}

// requirePermission wraps resolve to return FORBIDDEN unless the caller has permission.
func (c *requestContext) requirePermission(r *Repo, permission string, resolve resolver) resolver {
	return func(args arguments) any {
		if !c.principal.hasPermission(r, permission) {
			return queryError{Type: "FORBIDDEN", Message: "Resource not accessible by integration"}
		}
		return resolve(args)
	}
}
