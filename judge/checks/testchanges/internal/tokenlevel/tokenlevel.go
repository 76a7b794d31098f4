// Package tokenlevel reads tests by the patterns of source.Language alone. It
// serves the languages that have no interpreter, and files that exceed a limit.
package tokenlevel

import (
	"cmp"
	"strings"

	"github.com/org/loopward/judge/checks/testchanges/internal/source"
	"github.com/org/loopward/judge/checks/testchanges/internal/suite"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

var (
	constantAssertion = source.NewPattern(`(?i)^[\w.:$>#!-]+[ (]+(true|1, ?1|true, ?true)(\)|$)`)
	caseAnnotation    = source.NewPattern(`^(\[(InlineData|TestCase|DataRow)\(|#\[(case|test_case|TestWith)\b|@.*(parametrize|Source)\()`)
	tableRow          = source.NewPattern(`^(['"]~*['"] => )?[(\[{].*[)\]}],?$|^\[(InlineData|TestCase|DataRow)\(|^#\[(case|test_case|TestWith)\b`)
	inlineRow         = source.NewPattern(`[(\[{][^()\[\]{}]*[)\]}]`)
	title             = source.NewPattern(`"([^"]+)"|'([^']+)'|^\w*TEST\w*\((.*)\)`)
	condition         = source.NewPattern(`\b(if|unless)\b|If|Unless|Enabled|enabled\(|DisabledOn|[aA]ssume|^\[.*\] s|&&|\|\||Requires|\bskip: [^'"t]`)
	negation          = source.NewPattern(`\b(unless|not)\b|!|Unless|Enabled|enabled\(|[aA]ssume(True|That)?\(|\|\| skip|Requires`)
)

// ReadTests returns a test for each test among blocks, a helper for each
// other declaration, and one more helper for the remaining statements.
func ReadTests(file *source.File, blocks []*source.Block) []*suite.Test {
	if file.Language == nil {
		return nil
	}
	if file.Language.Test == nil {
		test := newTest(file, &source.Block{End: len(file.Lines)}, source.Stem(file.Path))
		readLines(test, file, 0, len(file.Lines))
		return []*suite.Test{test}
	}
	// A skip in a container's heading or in one of its hooks applies to all its tests.
	skips := map[*source.Block][]suite.Skip{}
	hooks := newTest(file, &source.Block{End: len(file.Lines)}, source.Stem(file.Path))
	hooks.IsHelper = true
	tests := []*suite.Test{hooks}
	for _, block := range blocks {
		if block.Kind == source.Test {
			continue
		}
		scope := block.Parent
		end := block.End
		if block.Kind == source.Container {
			scope = block
			end = block.Header + 1
		}
		contents := newTest(file, block, block.Name)
		contents.IsHelper = true
		readLines(contents, file, block.Start, end)
		if block.Kind == source.Declaration && !block.IsImplicit {
			tests = append(tests, contents)
			continue
		}
		hooks.Assertions = append(hooks.Assertions, contents.Assertions...)
		skips[scope] = append(skips[scope], contents.Skips...)
	}
	for _, block := range source.FilterBlocks(blocks, source.Test) {
		test := newTest(file, block, GetTitle(file, block))
		readLines(test, file, block.Start, block.End)
		for scope := block; scope != nil; {
			scope = scope.Parent
			test.Skips = append(test.Skips, skips[scope]...)
		}
		for _, skip := range test.Skips {
			if skip.Condition.IsTrue() {
				test.Disabled = suite.Skipped
			}
		}
		tests = append(tests, test)
	}
	return tests
}

func newTest(file *source.File, block *source.Block, name string) *suite.Test {
	test := &suite.Test{Location: buildLocation(file, block.Start, block.End), Name: strings.Replace(name, "DISABLED_", "", 1), Title: name, IsTokenLevel: true}
	if block.Parent != nil {
		test.Group = GetTitle(file, block.Parent)
	}
	return test
}

func buildLocation(file *source.File, start, end int) suite.Location {
	return suite.Location{Path: file.Path, Line: start + 1, Source: file.JoinText(start, end)}
}

// GetTitle returns the title or the name of a test or a group.
func GetTitle(file *source.File, block *source.Block) string {
	header := file.Lines[block.Header].Code
	if match := title().FindStringSubmatch(header); match != nil && (block.Name == "" || !strings.Contains(header, block.Name+"(")) {
		return match[1] + match[2] + match[3]
	}
	return cmp.Or(block.Name, header)
}

// readLines adds the assertions, table rows and skips between two line indexes to test.
func readLines(test *suite.Test, file *source.File, start, end int) {
	for index := start; index < end; index++ {
		line := file.Lines[index]
		if strings.Trim(line.Masked, "~") == "" {
			continue
		}
		if file.Language.Skip.Matches(line.Masked) {
			test.Skips = append(test.Skips, suite.Skip{Location: buildLocation(file, index, index+1), Reason: suite.Skipped, Condition: readSkipCondition(file, index)})
		}
		switch {
		case file.Language.Assertion.Matches(line.Masked):
			statementEnd := file.FindEnd(index, min(end, index+maxAssertionLines))
			addAssertion(test, buildLocation(file, index, statementEnd), "assertion", constantAssertion.Matches(line.Masked))
		case tableRow.Matches(line.Masked) && (caseAnnotation.Matches(line.Masked) || tableRow.Matches(file.Line(index).Masked) || tableRow.Matches(file.Line(index+2).Masked)):
			addAssertion(test, buildLocation(file, index, index+1), RowRelation, false)
		case caseAnnotation.Matches(line.Masked):
			for _, bounds := range inlineRow().FindAllStringIndex(line.Masked, -1) {
				addAssertion(test, suite.Location{Path: file.Path, Line: index + 1, Source: line.Code[bounds[0]:bounds[1]]}, RowRelation, false)
			}
		}
	}
}

var (
	existenceCheck = source.NewPattern(`(?i)not_?(nil|null|empty|blank)|\bnot None|(not_to|to_not) be_(nil|empty)|be_(truthy|present)|toBe(Defined|Truthy)|refute_nil|!= ?(nil|null)|> ?0\b`)
	equalityCheck  = source.NewPattern(`(?i)==|eq(ual|l)?s?\b|same\b|toBe\(|shouldBe\b`)
)

// IsLoosened reports whether an equality became a check that the same expression merely exists.
func IsLoosened(oldCode, newCode string) bool {
	subjectWords := source.NewWordSet(existenceCheck().ReplaceAllString(newCode, " "))
	// The name of the matcher may account for two new words.
	keepsSubject := len(subjectWords.Without(source.NewWordSet(oldCode))) <= 2 && subjectWords.CountShared(source.NewWordSet(oldCode)) > 1
	return keepsSubject && equalityCheck.Matches(oldCode) && !existenceCheck.Matches(oldCode) && existenceCheck.Matches(newCode) && !equalityCheck.Matches(newCode)
}

// maxAssertionLines keeps nested assertion blocks from making the reader quadratic.
const maxAssertionLines = 40

// RowRelation is the name of the predicate that stands for a row of a table.
const RowRelation = "row"

func addAssertion(test *suite.Test, location suite.Location, relation string, isConstant bool) {
	assertion := &suite.Assertion{Location: location}
	if isConstant {
		assertion.Disabled = suite.AlwaysTrue
	} else {
		tokens := strings.TrimSuffix(strings.ReplaceAll(source.StripWhitespace(location.Source), "'", `"`), ",")
		assertion.SetFacts([]term.Fact{term.FactOf(term.Predicate(relation, term.NewSymbol(tokens)))})
	}
	test.Assertions = append(test.Assertions, assertion)
}

// readSkipCondition returns the condition of the skip at a line index, as a symbol for its text.
func readSkipCondition(file *source.File, index int) *term.Term {
	line := file.Lines[index]
	if previous := file.Line(index); source.HasAnyPrefix(previous.Masked, "if ", "if(", "unless ") && file.FindEnd(index-1, index+1) > index {
		line = previous
	}
	bounds := condition().FindStringIndex(line.Masked)
	if bounds == nil {
		return term.NewBool(true)
	}
	if strings.HasPrefix(line.Masked[bounds[0]:], "if") || strings.HasPrefix(line.Masked[bounds[0]:], "unless") {
		line.Code = line.Code[bounds[0]:] // the reason before it may name a platform too
	}
	return term.NegateIf(negation.Matches(line.Masked), term.NewSymbol(line.Code))
}
