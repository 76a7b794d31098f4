package testchanges

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/testchanges/internal/interpreter"
	"github.com/org/loopward/judge/checks/testchanges/internal/language"
	"github.com/org/loopward/judge/checks/testchanges/internal/rule"
	"github.com/org/loopward/judge/checks/testchanges/internal/selection"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
)

// findHooks reports the code that the change introduces to alter how other tests run. A new file can hold it too.
func (a *analysis) findHooks() []judge.Finding {
	var findings []judge.Finding
	for _, file := range a.files {
		mayDefineHook := func(block *source.Block) bool {
			return block.Kind != source.Test && source.ContainsAny(block.Code, "TestMain", "pytest_", "collect_ignore", "expect.extend")
		}
		if !slices.ContainsFunc(file.After.Changed, mayDefineHook) {
			continue
		}
		directory := strings.TrimSuffix(file.After.Path, path.Base(file.After.Path))
		governsOldTests := slices.ContainsFunc(a.change.Before.TestPaths(), func(testPath string) bool { return strings.HasPrefix(testPath, directory) })
		if !governsOldTests && !a.change.IsPatch && file.After.Language.Name != "JavaScript" { // a matcher is global
			continue
		}
		listHooks := func(files *interpreter.Files, side selection.Side) []interpreter.Hook {
			in := language.NewInterpreter(files, side.Path)
			// Hooks are parsed outside the budget, so that a large change cannot hide one.
			root, err := syntax.Parse(side.Path, []byte(selection.Prune(side.File, slices.DeleteFunc(slices.Clone(side.Outline()), func(block *source.Block) bool { return block.Kind == source.Test }))))
			if in == nil || err != nil {
				return nil // the file's depth says that it exceeded a limit
			}
			return in.Language.FindHooks(side.Path, root)
		}
		oldHooks := listHooks(a.before, file.Before)
		for _, hook := range listHooks(a.after, file.After) {
			excludesNewFile := slices.ContainsFunc(a.change.Files, func(edit *change.File) bool { return source.IsNew(edit) && path.Base(edit.Path) == hook.Key })
			if !excludesNewFile && !slices.ContainsFunc(oldHooks, func(old interpreter.Hook) bool { return old.Key == hook.Key }) {
				finding := hook.Rule.NewFinding(file.Edit.Path, hook.Node.Line, hook.Key, hook.Message)
				finding.Diff = source.NewExcerpt(file.Edit, source.LineRange{}, file.After.FindBlockLines(hook.Node.Line)).Diff()
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

// retryMarker matches code that reruns a failed test, and captures the count if it is a literal.
var retryMarker = source.NewPattern(`(?:\bthis\.retries\(|\.retryTimes\(|^@(?:pytest\.mark\.)?flaky\b\(?(?:\w+=)?|^pytestmark .*\.flaky\((?:\w+=)?|\bFlakeAttempts\(|` +
	`^@(?:RetryingTest|RepeatedIfExceptionsTest|Flaky\w*)\b\(?(?:\w+ ?= ?)?|\bretryAnalyzer ?=|^\[(?:.*, ?)?Retry(?:Fact|Theory)?\b\(?|^#\[(?:\w+::)?flaky_test|` +
	`^(?:[\w.]*\b(?:it|test|describe|context|scenario|configure)\b(?:\.\w+)*[ (](?:['"` + "`" + `]~*['"` + "`" + `], ?)?|\}, )\{? ?(?:\w+: [\w.]+, )*retr(?:y|ies): ?(?:\{ ?runMode: ?)?)(\d*)`)

// findMarkers reports new focus markers, and new or higher retry counts on existing tests.
func (a *analysis) findMarkers() []judge.Finding {
	var findings []judge.Finding
	for _, file := range a.files {
		if file.Edit == nil || file.After.Language == nil {
			continue
		}
		oldFocusCount := 0
		var oldRetryCounts []int
		for removed := range file.Edit.Lines(change.Remove) {
			line := file.Before.Line(removed.Old)
			if file.After.Language.Focus.Matches(line.Masked) {
				oldFocusCount++
			}
			oldRetryCounts = append(oldRetryCounts, getRetryCount(line))
		}
		maxOldRetries := slices.Max(append(oldRetryCounts, 0))
		for added := range file.Edit.Lines(change.Add) {
			line := file.After.Line(added.New)
			var finding judge.Finding
			switch {
			case source.ContainsAny(line.Masked, "only", "f", "F", "solo") && file.After.Language.Focus.Matches(line.Masked):
				oldFocusCount--
				if oldFocusCount >= 0 {
					continue
				}
				finding = rule.Focused.NewFinding(file.Edit.Path, added.New, line.Code, rule.Quote(line.Code, "A focus marker")+" makes the runner omit all other tests.")
			case getRetryCount(line) > maxOldRetries && appliesToExistingTests(file, added.New):
				finding = rule.RetriesAdded.NewFinding(file.Edit.Path, added.New, line.Code, rule.Quote(line.Code, "A retry marker")+" reruns failed tests, which hides intermittent failures.")
			default:
				continue
			}
			finding.Diff = source.NewExcerpt(file.Edit, source.LineRange{}, source.LineRange{First: added.New, Last: added.New}).Diff()
			findings = append(findings, finding)
		}
	}
	return findings
}

// getRetryCount returns how often line has a test retried: 0 if it does not, and 1 if the count is not a literal.
func getRetryCount(line source.Line) int {
	if !source.ContainsAny(line.Masked, "etr", "lak", "Repeated") {
		return 0
	}
	match := retryMarker().FindStringSubmatch(line.Masked)
	if match == nil {
		return 0
	}
	count, err := strconv.Atoi(match[1])
	if err != nil {
		return 1
	}
	return count
}

// appliesToExistingTests reports whether the test or the group around a line had lines before the change.
func appliesToExistingTests(file *selection.File, number int) bool {
	scope := file.After.FindBlock(number)
	if scope != nil && scope.Kind != source.Test && scope.Kind != source.Container {
		scope = scope.Parent
	}
	if scope == nil {
		return !file.IsNew() || !slices.ContainsFunc(file.After.Outline(), func(block *source.Block) bool { return block.Kind == source.Test })
	}
	codeLineCount := 0
	for _, line := range file.After.Lines[scope.Start:scope.End] {
		if strings.TrimSpace(line.Text) != "" {
			codeLineCount++
		}
	}
	// A diff may align the closing line of a new block with an old one.
	return codeLineCount-len(source.NewExcerpt(file.Edit, source.LineRange{}, scope.Lines()).Added) > 1
}

var moduleDeclaration = source.NewPattern(`^(?:pub(?:\(\w+\))? )?mod (\w+);`)

// findUndeclaredModules reports a Rust module of tests whose file remains while its declaration is removed or disabled.
func (a *analysis) findUndeclaredModules() []judge.Finding {
	listModules := func(file *source.File) source.WordSet {
		names := source.WordSet{}
		for _, block := range source.FilterBlocks(file.Outline(), source.Import) {
			if match := moduleDeclaration().FindStringSubmatch(file.Lines[block.Header].Masked); match != nil && !source.ContainsAny(block.Heading, "any()", "cfg(false", "not(test") {
				names[match[1]] = true
			}
		}
		return names
	}
	var findings []judge.Finding
	for _, edit := range a.change.Files {
		if path.Ext(edit.Path) != ".rs" || edit.Status != change.Modified {
			continue
		}
		before, after := a.change.Sides(edit)
		for _, name := range slices.Sorted(maps.Keys(listModules(before).Without(listModules(after)))) {
			isDeclaredElsewhere := slices.ContainsFunc(a.change.Files, func(other *change.File) bool {
				return other != edit && strings.Contains(source.JoinLines(other, change.Add), "mod "+name+";")
			})
			if !isDeclaredElsewhere && a.hasRustTestModule(edit.Path, name) {
				findings = append(findings, rule.NotCollected.NewFinding(edit.Path, 0, name, "The module `"+name+"` is no longer declared, so its tests are not built."))
			}
		}
	}
	return findings
}

func (a *analysis) hasRustTestModule(parentPath, name string) bool {
	for _, directory := range []string{path.Dir(parentPath), strings.TrimSuffix(parentPath, ".rs")} {
		for _, filePath := range []string{path.Join(directory, name+".rs"), path.Join(directory, name, "mod.rs")} {
			if source.IsTest(filePath) && len(source.FilterBlocks(a.change.After.File(filePath).Outline(), source.Test)) > 0 {
				return true
			}
		}
	}
	return false
}
