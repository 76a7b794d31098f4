package stubs

import (
	"slices"
	"strings"
	"sync"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/internal/sourceline"
)

// newAbstractRaiseMatcher returns a predicate for the lines on which Python raises
// NotImplementedError legitimately: in an abstract method, or to reject one
// unsupported case. The predicate parses f on its first call.
func newAbstractRaiseMatcher(c *change.Change, f *change.File) func(line int) bool {
	if syntax.DetectLanguage(f.Path) != syntax.Python || c.After == nil {
		return func(int) bool { return false }
	}
	getStubLines := sync.OnceValue(func() map[int]bool {
		source, _ := c.After.Read(f.Path)
		root, _ := syntax.Parse(f.Path, source)
		return findPythonStubLines(root, f)
	})
	return func(line int) bool { return !getStubLines()[line] }
}

func findPythonStubLines(root *syntax.Node, f *change.File) map[int]bool {
	added := map[int]bool{}
	stubs := map[int]bool{}
	isNewBaseMethod := map[*syntax.Node]bool{}
	for line := range f.Lines(change.Add) {
		added[line.New] = true
	}
	for n := range root.All() {
		if n.HasKind(syntax.Class) && n.Child(1) != nil && sourceline.ContainsAny(n.Text+n.Child(0).Source, "Base", "Abstract", "ABC", "Protocol", "Interface", "Mixin") {
			for _, method := range n.Child(1).Children {
				isNewBaseMethod[method] = added[method.Line] // an existing method that lost its body is a stub
			}
		}
		if !n.HasKind(syntax.Func) || n.Child(1) == nil || isNewBaseMethod[n] ||
			slices.ContainsFunc(n.Annotations, func(decorator *syntax.Node) bool {
				return sourceline.ContainsAny(decorator.Source, "abstract", "overload", "singledispatch")
			}) {
			continue
		}
		body := slices.DeleteFunc(slices.Clone(n.Child(1).Children), func(s *syntax.Node) bool {
			return s.HasKind(syntax.ExpressionStatement) && s.Child(0).HasKind(syntax.String)
		})
		if len(body) > 0 && body[0].HasKind(syntax.Throw) && !strings.Contains(strings.ToLower(n.Source), "subclass") {
			stubs[body[0].Line] = true
		}
	}
	return stubs
}
