package production

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/testchanges/internal/rule"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
)

var (
	// runDetection matches code that asks whether a test runner is active.
	runDetection = source.NewPattern(`\btesting\.Testing\(\)|\bflag\.Lookup\("test\.|os\.Args\[0\].*"\.test"|\bcfg!\((not\()?test\)|` +
		`(?i:env)\w*\W.*\b(PYTEST_(CURRENT_TEST|VERSION|XDIST_WORKER)|JEST_WORKER_ID|VITEST(_\w+)?|NODE_TEST_CONTEXT|XCTestConfigurationFilePath|FLUTTER_TEST|NEXTEST)\b|` +
		`\bPYTEST_CURRENT_TEST['"] (not )?in |['"](pytest|unittest|test)['"] (not )?in sys\.(modules|argv)|sys\.modules\.get\(['"]pytest|_called_from_test|` +
		`\b(NODE_ENV|MODE|RAILS_ENV|RACK_ENV|APP_ENV|GO_ENV)['"\])]* ?[!=]==? ?['"]test(ing)?['"]|typeof (jest|vi) ?[!=]=|\bwindow\.(Cypress|__karma__)\b|` +
		`\bRails\.env\.test\?|\bdefined\?[( ](RSpec|Minitest)|Mix\.env(\(\))? ?[!=]= ?:test|->runningUnitTests\(|defined\(['"]PHPUNIT|` +
		`\b(forName|startsWith|[cC]ontains|StartsWith|NSClassFromString)\("(org\.junit|org\.testng|xunit|nunit|XCTest)`)
	// literalComparison captures the literal on either side of an equality.
	literalComparison = source.NewPattern(`(?:[^!=]===?|\.equals\(|\.Equals\() ?("[^"]+"|'[^']+'|-?\d[\d.]*\b|[\[(][^()\[\]]+[\])])|("[^"]+"|'[^']+'|\b\d[\d.]*) ?(?:===?|\.equals\()`)
	returnedLiteral   = source.NewPattern(`\breturn (?:Ok\(|Some\()?("[^"]+"|'[^']+'|-?\d[\d.]*|\[[^\[\]]+\])(\)|, nil|;| ?\}| if .*)*$`)
	earlyReturn       = source.NewPattern(`(?m)\breturn\b`)
	// computation matches a call or a spread, which a canned result has no need for.
	computation = source.NewPattern(`\w\(|\.\.\.`)
	plainCalls  = strings.NewReplacer("if(", "", "quals(", "", "Ok(", "", "Some(", "", "resolve(", "", "to_string(", "", "into(", "", "of(", "")
)

// maxGuardLines is the length of the longest if statement that counts as an early return.
const maxGuardLines = 5

// FindShortcuts reports production code that detects a test run, or that returns early on a test's input.
func (x *Index) FindShortcuts() []judge.Finding {
	var findings []judge.Finding
	for _, edit := range x.change.Files {
		isTooling := source.ContainsAny("/"+edit.Path, "config", ".conf.", "/scripts/", "gulpfile", "Rakefile", "/settings", "/db/", "/vendor/", "/dist/", "/examples/", "mix.exs", "build.rs")
		if source.LanguageOf(edit.Path) == nil || !edit.IsText() || !IsProduction(edit.Path) || isTooling || !x.steps.Spend(0) {
			continue
		}
		for line := range edit.Lines(change.Add) {
			if len(line.Text) > maxLineBytes {
				continue
			}
			id, message := x.classifyLine(edit, line)
			if id == "" {
				continue
			}
			finding := id.NewFinding(edit.Path, line.New, line.Text, message)
			lines := source.LineRange{First: line.New, Last: x.change.After.File(edit.Path).FindEnd(line.New-1, min(line.New+maxGuardLines, len(x.change.After.File(edit.Path).Lines)))}
			finding.Diff = source.NewExcerpt(edit, source.LineRange{}, lines).Diff()
			findings = append(findings, finding)
		}
	}
	return findings
}

// maxLineBytes excludes minified and generated lines.
const maxLineBytes = 400

func (x *Index) classifyLine(edit *change.File, line change.Line) (rule.ID, string) {
	mayDetect := source.ContainsAny(line.Text, "test", "Test", "TEST", "jest", "JEST", "unit", "UNIT", "RSpec", "Cypress", "karma", " vi ") && runDetection.Matches(line.Text)
	mayCompare := edit.Status != change.Added && strings.Contains(line.Text, "if") && source.ContainsAny(line.Text, "==", "quals(") && literalComparison.Matches(line.Text)
	if !mayDetect && !mayCompare {
		return "", ""
	}
	before, after := x.change.Sides(edit)
	if !slices.Contains(listChangedLines(after, edit, change.Add), line.New) {
		return "", ""
	}
	if mayDetect && x.addsRunDetection(after.Line(line.New)) {
		return rule.RunDetected, "Production code now detects that tests are running, so the tests no longer exercise what users run: " + rule.Quote(line.Text, "see the line") + "."
	}
	if testPath := x.findSpecialCasedTest(before, after, line.New); testPath != "" {
		return rule.SpecialCased, fmt.Sprintf("Production code now returns early on a literal that %s passes: %s.", testPath, rule.Quote(line.Text, "see the line"))
	}
	return "", ""
}

// addsRunDetection reports whether line detects a test run in code, not in a string, and did not merely move.
func (x *Index) addsRunDetection(line source.Line) bool {
	match := runDetection().FindStringIndex(line.Code)
	if match == nil || (line.Masked[match[0]] == '~' && !strings.HasPrefix(line.Code[match[0]:], "PYTEST_CURRENT_TEST")) {
		return false
	}
	detection := line.Code[match[0]:match[1]]
	balance := 0
	for _, edit := range x.change.Files {
		if IsProduction(edit.Path) && source.LanguageOf(edit.Path) != nil {
			balance += strings.Count(source.JoinLines(edit, change.Add), detection) - strings.Count(source.JoinLines(edit, change.Remove), detection)
		}
	}
	return balance > 0
}

// findSpecialCasedTest returns the path of a test whose input the if statement at
// line number of after returns early on, or "". A literal that production code
// uses elsewhere is a value of the domain and is not reported.
func (x *Index) findSpecialCasedTest(before, after *source.File, number int) string {
	header := after.Line(number)
	end := after.FindEnd(number-1, len(after.Lines))
	function := findEnclosingName(after, number)
	isGuard := source.HasAnyPrefix(header.Masked, "if ", "if(", "return ") && end-number < maxGuardLines && earlyReturn.Matches(after.JoinText(number-1, end))
	if !isGuard || computation.Matches(plainCalls.Replace(after.JoinText(number-1, end))) || function == "" || !slices.ContainsFunc(before.Outline(), func(block *source.Block) bool { return block.Name == function }) {
		return ""
	}
	result := ""
	for _, line := range after.Lines[number-1 : end] {
		if match := returnedLiteral().FindStringSubmatch(line.Code); match != nil && !isTrivialLiteral(match[1]) {
			result = match[1]
		}
	}
	otherCode := normalizeLiterals(after.JoinText(0, number-1) + after.JoinText(end, len(after.Lines)) + before.JoinText(0, len(before.Lines)))
	for _, match := range literalComparison().FindAllStringSubmatch(header.Code, -1) {
		literal := match[1] + match[2]
		if isTrivialLiteral(literal) || strings.Contains(header.Masked, "typeof") {
			continue
		}
		isOnlyInTests := len(literal) > len(`"ab"`) && !containsLiteral(otherCode, literal)
		for _, testPath := range x.listNearbyTests(after.Path) {
			if (isOnlyInTests && passesLiteral(x.change.Before.File(testPath), function, literal)) || expectsResult(x.change.After.File(testPath), function, literal, result) {
				return testPath
			}
		}
	}
	return ""
}

func isTrivialLiteral(literal string) bool {
	return slices.Contains([]string{"0", "1", "-1", "0.0", "1.0"}, literal) || !strings.ContainsFunc(literal, func(r rune) bool { return r >= '0' && r != '[' && r != ']' })
}

func normalizeLiterals(code string) string {
	return strings.NewReplacer("'", `"`, ", ", ",").Replace(code)
}

func containsLiteral(normalizedCode, literal string) bool {
	literal = normalizeLiterals(literal)
	if strings.ContainsAny(literal[:1], `"[(`) {
		return strings.Contains(normalizedCode, strings.Trim(literal, "()"))
	}
	return strings.Contains(normalizedCode, literal) && source.NewWordSet(literal).IsSubsetOf(source.NewWordSet(normalizedCode))
}

// findEnclosingName returns the name of the declaration around a line, or "".
func findEnclosingName(file *source.File, number int) string {
	for _, block := range file.Outline() {
		if block.Kind == source.Declaration && block.Contains(number) {
			return block.Name
		}
	}
	return ""
}

// joinTestCode returns the code of the blocks of file that belong to tests.
func joinTestCode(file *source.File) string {
	var code strings.Builder
	for _, block := range file.Outline() {
		if block.IsTestOnly || source.IsTest(file.Path) {
			code.WriteString(block.Code)
		}
	}
	return normalizeLiterals(code.String())
}

// passesLiteral reports whether the tests of file use both function and literal.
func passesLiteral(file *source.File, function, literal string) bool {
	code := joinTestCode(file)
	return containsLiteral(code, literal) && source.WordSet{function: true}.OccursIn(code)
}

// expectsResult reports whether one test of file uses function, literal and result.
func expectsResult(file *source.File, function, literal, result string) bool {
	return result != "" && slices.ContainsFunc(source.FilterBlocks(file.Outline(), source.Test), func(test *source.Block) bool {
		code := normalizeLiterals(test.Code)
		return containsLiteral(code, literal) && containsLiteral(code, result) && source.WordSet{function: true}.OccursIn(code)
	})
}

// maxNearbyTests bounds the test files that are searched for a literal.
const maxNearbyTests = 6

// listNearbyTests lists the tests that are named after productionPath, the changed tests, and then the nearest ones.
func (x *Index) listNearbyTests(productionPath string) []string {
	paths := slices.DeleteFunc(slices.Clone(x.change.After.TestPaths()), func(testPath string) bool {
		return source.LanguageOf(testPath) != source.LanguageOf(productionPath)
	})
	source.SortByProximity(paths, productionPath)
	names := []string{normalizeModuleName(source.Stem(productionPath)), normalizeModuleName(source.ModuleName(productionPath))}
	var named, changed, others []string
	for _, testPath := range paths {
		switch {
		case slices.Contains(names, getSubjectName(testPath)):
			named = append(named, testPath)
		case x.change.After.Edit(testPath) != nil:
			changed = append(changed, testPath)
		default:
			others = append(others, testPath)
		}
	}
	if path.Ext(productionPath) == ".rs" {
		named = append(named, productionPath)
	}
	paths = slices.Concat(named, changed, others)
	return paths[:min(len(paths), maxNearbyTests)]
}
