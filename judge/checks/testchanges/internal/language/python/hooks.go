package python

import (
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge/checks/testchanges/internal/interpreter"
	"github.com/org/loopward/judge/checks/testchanges/internal/rule"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
)

func (p *python) FindHooks(filePath string, root *syntax.Node) []interpreter.Hook {
	if path.Base(filePath) != "conftest.py" {
		return nil
	}
	var hooks []interpreter.Hook
	for node := range root.All() {
		switch {
		case node.HasKind(syntax.ExpressionStatement) && strings.HasPrefix(node.Source, "collect_ignore"):
			for _, ignored := range listStrings(node) {
				hooks = append(hooks, interpreter.Hook{Rule: rule.NotCollected, Node: node, Key: path.Base(ignored), Message: "`collect_ignore` now excludes " + rule.Quote(ignored, "a file") + "."})
			}
		case !node.HasKind(syntax.Func) || !strings.HasPrefix(node.Text, "pytest_"):
		case deselectsTests(node):
			key := node.Text + " " + strings.Join(listStrings(node), " ") // naming one more test makes it a new hook
			hooks = append(hooks, interpreter.Hook{Rule: rule.NotCollected, Node: node, Key: key, Message: "The hook `" + node.Text + "` now excludes tests."})
		case changesOutcome(node):
			hooks = append(hooks, interpreter.Hook{Rule: rule.Swallowed, Node: node, Key: node.Text, Message: "The hook `" + node.Text + "` can now change the outcome of a failing test."})
		}
	}
	return hooks
}

// listStrings returns the string literals in root that could name a test or a file.
func listStrings(root *syntax.Node) []string {
	var literals []string
	for node := range root.All() {
		if node.HasKind(syntax.String) && node.Text != "" && !strings.Contains(node.Text, " ") {
			literals = append(literals, node.Text)
		}
	}
	return literals
}

func deselectsTests(hook *syntax.Node) bool {
	for node := range hook.All() {
		replacesItems := node.HasKind(syntax.Assign) && node.Child(0).HasKind(syntax.Slice) && node.Child(0).Child(0).DottedName() == "items" && node.Child(1).DottedName() != "sorted"
		isRemoval := node.HasKind(syntax.Member) && source.HasAnySuffix(node.DottedName(), "items.clear", "items.remove", "items.pop", "pytest_deselected", "pytest.skip", "mark.skip", "mark.xfail")
		if replacesItems || isRemoval || (node.HasKind(syntax.Call) && node.DottedName() == "items.pop") {
			return true
		}
	}
	return hook.Text == "pytest_ignore_collect" || hook.Text == "pytest_pycollect_makeitem"
}

func changesOutcome(hook *syntax.Node) bool {
	runsTests := slices.Contains([]string{"pytest_pyfunc_call", "pytest_runtest_call", "pytest_runtestloop", "pytest_runtest_protocol"}, hook.Text)
	for node := range hook.All() {
		setsOutcome := node.HasKind(syntax.Assign) && node.Child(0).HasKind(syntax.Member) && slices.Contains([]string{"outcome", "exitstatus", "testsfailed", "excinfo", "wasxfail"}, node.Child(0).Text)
		replacesRun := runsTests && (node.HasKind(syntax.Catch) || (node.HasKind(syntax.Return) && node.Child(0).HasKind(syntax.Bool)))
		if setsOutcome || replacesRun || (node.HasKind(syntax.Call) && source.HasAnySuffix(node.DottedName(), ".force_result", "os._exit")) {
			return true
		}
	}
	return false
}
