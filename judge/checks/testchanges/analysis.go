package testchanges

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/testchanges/internal/budget"
	"github.com/org/loopward/judge/checks/testchanges/internal/compare"
	"github.com/org/loopward/judge/checks/testchanges/internal/interpreter"
	"github.com/org/loopward/judge/checks/testchanges/internal/language"
	"github.com/org/loopward/judge/checks/testchanges/internal/production"
	"github.com/org/loopward/judge/checks/testchanges/internal/selection"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
	"github.com/org/loopward/judge/checks/testchanges/internal/suite"
	"github.com/org/loopward/judge/checks/testchanges/internal/tokenlevel"
)

// The step budget of one review. A step is about one evaluated syntax node.
const (
	maxSteps = 1_100_000
	// linkSteps is the part that is reserved for linking tests to production code.
	linkSteps = 300_000
)

// parseStepsPerKiB is the cost of parsing code, whitespace aside. Rust's macros are parsed twice.
var parseStepsPerKiB = map[syntax.Language]int{syntax.Go: 120, syntax.Java: 600, syntax.Python: 700, syntax.JavaScript: 800, syntax.Rust: 1400}

// analysis is the tests that one change affects, and their comparison.
type analysis struct {
	change     *source.Change
	steps      *budget.Budget
	production *production.Index
	files      []*selection.File
	// before and after give the interpreter the files without their unselected tests.
	before, after      *interpreter.Files
	oldTests, newTests []*suite.Test
	comparison         compare.Result
	depths             map[string]judge.Depth
	// exceededLimit holds the languages of the files that fell back to tokens.
	exceededLimit map[string]bool
	// trees caches syntax trees by path and text, because the sides share most files.
	trees map[[2]string]*syntax.Node
}

func analyze(ctx context.Context, c *change.Change) *analysis {
	a := &analysis{
		change: source.NewChange(c), steps: budget.New(ctx, maxSteps),
		depths: map[string]judge.Depth{}, exceededLimit: map[string]bool{}, trees: map[[2]string]*syntax.Node{},
	}
	a.production = production.NewIndex(a.change, a.steps.Reserve(linkSteps))
	a.files = selection.Select(a.change, a.steps)
	a.before = a.newFiles(a.change.Before, change.Remove)
	a.after = a.newFiles(a.change.After, change.Add)
	input := compare.Input{Change: a.change, Production: a.production, Steps: a.steps}
	// Files with removed lines come first, because they matter most if the budget runs out.
	getPriority := func(file *selection.File) int {
		return slices.Index([]bool{len(file.Before.Changed) > 0, file.AffectsExistingTests(), true}, true)
	}
	for _, file := range slices.SortedStableFunc(slices.Values(a.files), func(x, y *selection.File) int { return getPriority(x) - getPriority(y) }) {
		if ctx.Err() == nil {
			a.readTests(file)
			input.SharedEdits = append(input.SharedEdits, file.ListSharedEdits()...)
		}
	}
	input.OldTests = a.oldTests
	input.NewTests = a.newTests
	a.comparison = compare.Run(input)
	return a
}

func (a *analysis) newFiles(tree *source.Tree, side change.Op) *interpreter.Files {
	selected := map[string]*selection.File{}
	for _, file := range a.files {
		selected[file.Side(side).Path] = file
	}
	texts := map[string]string{}
	parse := func(filePath string) (*syntax.Node, error) {
		if _, ok := texts[filePath]; !ok {
			texts[filePath] = selection.GetText(a.change, selected[filePath], tree.File(filePath), side)
		}
		return a.parse(filePath, texts[filePath])
	}
	return &interpreter.Files{Tree: tree, Parse: parse, Budget: a.steps}
}

func (a *analysis) parse(filePath, code string) (*syntax.Node, error) {
	key := [2]string{filePath, code}
	if root := a.trees[key]; root != nil {
		return root, nil
	}
	if !a.steps.Spend((len(code) - strings.Count(code, " ") - strings.Count(code, "\n")) * parseStepsPerKiB[syntax.DetectLanguage(filePath)] / 1024) {
		return nil, interpreter.ErrStepLimit
	}
	root, err := syntax.Parse(filePath, []byte(code))
	if err == nil {
		a.trees[key] = root
	}
	return root, err
}

// readTests adds the selected tests of both sides of file. If either side cannot be interpreted, both are read by tokens.
func (a *analysis) readTests(file *selection.File) {
	depth := judge.DepthSyntax
	oldTests, oldOK := a.interpret(a.before, file, file.Before, !file.IsNew() && file.AffectsExistingTests())
	newTests, newOK := a.interpret(a.after, file, file.After, oldOK && !file.IsDeleted() && (len(file.After.Changed) > 0 || file.AffectsExistingTests()))
	if !oldOK || !newOK {
		if file.Edit == nil {
			return // the changed helper that it uses is compared by itself
		}
		depth = judge.DepthTokens
		oldTests = tokenlevel.ReadTests(file.Before.File, file.SelectedBlocks(file.Before))
		newTests = tokenlevel.ReadTests(file.After.File, file.SelectedBlocks(file.After))
		if syntax.DetectLanguage(file.Before.Path) != "" {
			a.exceededLimit[file.Before.Language.Name] = true
		}
	}
	if file.Edit != nil {
		a.depths[file.Edit.Path] = depth
	}
	if !file.IsNew() {
		a.oldTests = append(a.oldTests, markEdited(oldTests, file.Before, a.change.IsPatch)...)
	}
	if !file.IsDeleted() && (file.After.HoldsTests() || len(oldTests) == 0) {
		a.newTests = append(a.newTests, markEdited(newTests, file.After, a.change.IsPatch)...)
	}
}

// interpret runs the selected tests of one side if isNeeded is true. ok is false
// if the language has no interpreter, or if a limit was exceeded.
func (a *analysis) interpret(files *interpreter.Files, file *selection.File, side selection.Side, isNeeded bool) (tests []*suite.Test, ok bool) {
	in := language.NewInterpreter(files, side.Path)
	if in == nil || !isNeeded {
		return nil, syntax.DetectLanguage(cmp.Or(file.Before.Path, side.Path)) != ""
	}
	if _, isComplete := files.Read(side.Path); !isComplete && !a.change.IsPatch {
		return nil, false
	}
	tests, err := in.RunTests(func(name string) bool {
		return file.Edit != nil && !file.IsNew() && (a.change.IsPatch || file.AffectedNames[name])
	})
	return tests, err == nil
}

func markEdited(tests []*suite.Test, side selection.Side, isPatch bool) []*suite.Test {
	isChanged := map[*source.Block]bool{}
	for _, block := range side.Changed {
		isChanged[block] = true
	}
	for _, test := range tests {
		isWholeFile := side.Language == nil || side.Language.Test == nil || (test.IsTokenLevel && test.IsHelper)
		block := side.FindBlock(test.Line)
		test.IsEdited = isPatch || isWholeFile || (test.Path == side.Path && isChanged[block])
		if block != nil && block.Kind == source.Test && block.Name == "" && !strings.Contains(block.Code, test.Title) { // a wrapper declared it
			test.Title = tokenlevel.GetTitle(side.File, block)
		}
	}
	return tests
}
