package source

import (
	"path"
	"regexp"
	"strings"
	"sync"
)

// Pattern is a regular expression that is compiled on first use. A nil Pattern matches nothing.
type Pattern func() *regexp.Regexp

// NewPattern returns the Pattern for expression.
func NewPattern(expression string) Pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// Matches reports whether text contains a match.
func (p Pattern) Matches(text string) bool { return p != nil && p().MatchString(text) }

// Language holds the lexical conventions of a language and of its test runners.
// The patterns are matched against code whose comments and strings are masked.
type Language struct {
	Name       string
	extensions string
	// lineComment starts a comment. With "//", block comments exist too.
	lineComment string
	// multilineQuotes are the delimiters of strings that can span lines.
	multilineQuotes []string
	// heredoc matches the start of a here-document, and captures its terminator.
	heredoc Pattern
	// testFile matches the base name of a test file, without its extension.
	testFile Pattern
	// Test matches the annotations and the first line of a test. If it is nil,
	// each file is one test.
	Test      Pattern
	Assertion Pattern
	Skip      Pattern
	Focus     Pattern
}

var (
	backtick     = []string{"`"}
	tripleQuotes = []string{`"""`, `'''`}
	suffixedName = NewPattern(`(Tests?|TestCase|Spec|Suite|[a-z]IT)$`)
	junitTest    = `@(\w+\.)*(Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate|RetryingTest)\b`
	junitSkip    = `@(\w+\.)*(Disabled\w*|Ignore|Enabled(If|On|For)\w*)\b|\bassume(True|False|That)\b|\benabled ?= ?false`
	shellHeredoc = NewPattern(`^<<-? ?['"]?([A-Z_]+)`)
)

// languages is the table that drives the token-level comparison.
var languages = []*Language{
	{
		Name: "Python", extensions: ".py", lineComment: "#", multilineQuotes: tripleQuotes,
		testFile:  NewPattern(`(?i)^(test_.*|conftest|tests|.*_tests?)$`),
		Test:      NewPattern(`(?m)^(async )?def test`),
		Assertion: NewPattern(`\bassert|\bpytest\.(raises|warns|fail)\b`),
		Skip:      NewPattern(`\b(skip(if|If|Unless|Test)?|xfail|expectedFailure|importorskip)\b`),
	},
	{
		Name: "Go", extensions: ".go", lineComment: "//", multilineQuotes: backtick,
		testFile:  NewPattern(`_test$`),
		Test:      NewPattern(`^func (\(.*?\) )?(Test|Fuzz|Example|Benchmark)|^[FXP]?It\(`),
		Assertion: NewPattern(`\b(assert|require)\w*[.(]|\.(Errorf?|Fatalf?|Fail\w*)\(.|\bExpect\(`),
		Skip:      NewPattern(`\.Skip(f|Now)?\(|^[XP](It|Describe|Context)\(`),
		Focus:     NewPattern(`(^|= )F(It|Describe|Context)\("`),
	},
	{
		Name: "JavaScript", extensions: ".js .jsx .mjs .cjs .ts .tsx .mts .cts", lineComment: "//", multilineQuotes: backtick,
		testFile:  NewPattern(`(?i)^tests?$|[._-](tests?|spec)$|\.cy$`),
		Test:      NewPattern(`^[xf]?(it|test|specify)(\.(only|skip|todo|each|for|fails|failing|fixme|concurrent|serial|skipIf|runIf))*[(<` + "`]"),
		Assertion: NewPattern(`\b(expect|assert)\w*[.(]|\.should\b`),
		Skip:      NewPattern(`\b(it|test|describe|context|suite|this)\.(skip|skipIf|todo|fixme|fails|failing)\b|^x(it|test|describe|context)\(`),
		Focus:     NewPattern(`^(it|test|describe|context|suite|specify)(\.\w+)*(\.only\b|\(.*\bonly: ?true)|^f(it|describe)\(['"` + "`]"),
	},
	{
		Name: "Java", extensions: ".java", lineComment: "//", multilineQuotes: tripleQuotes, testFile: suffixedName,
		Test:      NewPattern(junitTest + `|public void test`),
		Assertion: NewPattern(`\b(assert|verify|andExpect)\w*[ (]|\bfail\(`),
		Skip:      NewPattern(junitSkip),
	},
	{
		Name: "Rust", extensions: ".rs", lineComment: "//", multilineQuotes: []string{`"`},
		testFile:  NewPattern(`^tests$|_tests?$`),
		Test:      NewPattern(`#\[(\w+::)*(test|rstest|test_case|wasm_bindgen_test|quickcheck)\b`),
		Assertion: NewPattern(`\b(debug_)?assert\w*!?\(|\bpanic!`),
		Skip:      NewPattern(`#\[(cfg_attr\(.*, )?ignore\b`),
	},
	{
		Name: "Ruby", extensions: ".rb", lineComment: "#", heredoc: NewPattern(`^<<[~-]?['"]?([A-Z_][A-Z_0-9]*)`),
		testFile:  NewPattern(`_(spec|test)$|^test_`),
		Test:      NewPattern(`^[xf]?(it|specify|example|scenario|its|test|should)[ (]+(['"{:%]|do\b)|^def test_|^(it_behaves_like|include_examples)\b`),
		Assertion: NewPattern(`\b(expect|assert|refute)(_\w+)?[ ({]|\bis_expected\b|\.(should(_not)?|(must|wont)_\w+)\b|^(it_behaves_like|include_examples)\b`),
		Skip:      NewPattern(`^(RSpec\.)?x(it|specify|example|scenario|describe|context)\b|^(skip|pending|omit)($|[ (][^=])|['"], .*(:skip\b|:pending\b|\b(skip|pending): [^f].* do$)`),
		Focus:     NewPattern(`^f(it|describe|context)[ (]+['"A-Z]|^(it|describe|context)\b.*(:focus\b|\bfocus: true)`),
	},
	{
		Name: "C#", extensions: ".cs", lineComment: "//", multilineQuotes: tripleQuotes, testFile: suffixedName,
		Test:      NewPattern(`\[(\w*(Fact|Theory)|Test|TestCase(Source)?|(Data)?TestMethod)\b`),
		Assertion: NewPattern(`Assert\w*[.(<]|\.Should\w*[(<]|\bVerify\w*\(|\.Received\(`),
		Skip:      NewPattern(`\[.*(\bSkip ?=|\b(Ignore|Explicit)\b)|\bAssert\.(Ignore|Inconclusive|Skip\w*)\(|\bSkip\.If`),
	},
	{
		Name: "Kotlin", extensions: ".kt", lineComment: "//", multilineQuotes: tripleQuotes, testFile: suffixedName,
		Test:      NewPattern(junitTest + `|^x?(test|it|should|then)\("|^"~*"(\.config\(.*\))? \{`),
		Assertion: NewPattern(`\b(assert|verify|coVerify|expect)\w* ?[({<]|\bshould[A-Z]\w*|\bfail\(`),
		Skip:      NewPattern(junitSkip + `|^x(test|it|should|describe|context)\(`),
	},
	{
		Name: "PHP", extensions: ".php", lineComment: "//", heredoc: NewPattern(`^<<<['"]?(\w+)`), testFile: suffixedName,
		Test:      NewPattern(`\bfunction (test|it_)|#\[Test\]|^(it|test)\(['"]`),
		Assertion: NewPattern(`\b(assert|expect|should)\w*\(`),
		Skip:      NewPattern(`\bmarkTest(Skipped|Incomplete)\(|->(skip\w*|todo)\((\)|['"])|#\[Requires`),
		Focus:     NewPattern(`^\}\)->only\(\)`),
	},
	{
		Name: "Swift", extensions: ".swift", lineComment: "//", multilineQuotes: tripleQuotes, testFile: suffixedName,
		Test:      NewPattern(`\bfunc test|@Test\b|^[xf]?it\("`),
		Assertion: NewPattern(`\bXCT(Assert\w*|Fail|Unwrap)\(|#(expect|require)\b|\b(expect|assert\w*)\(`),
		Skip:      NewPattern(`\bXCTSkip\w*|\bXCTExpectFailure|\.(disabled|enabled)\(|\bwithKnownIssue|^x(it|describe|context)\(`),
		Focus:     NewPattern(`^f(it|describe|context)\("`),
	},
	{
		Name: "C and C++", extensions: ".c .cc .cpp .cxx .h .hpp .m .mm", lineComment: "//",
		testFile:  NewPattern(`(^|[_.-])(unit)?tests?$|^test[_-]|Tests?$`),
		Test:      NewPattern(`^(\w*TEST(_[FP]|_CASE\w*)?|SCENARIO|BOOST_\w+_TEST_CASE)\(|\b(void|int) test_?\w*\(.*[^;]$`),
		Assertion: NewPattern(`\b(\w*(ASSERT|EXPECT|REQUIRE|CHECK)\w*|\w*assert\w*) ?\(`),
		Skip:      NewPattern(`\bDISABLED_|\b(GTEST_SKIP|SKIP|TEST_IGNORE\w*|doctest::skip)\(|^#if 0`),
	},
	{
		Name: "Scala", extensions: ".scala", lineComment: "//", multilineQuotes: tripleQuotes, testFile: suffixedName,
		Test:      NewPattern(junitTest + `|^(test|it|ignore|property|scenario)\(s?"|" (in|ignore|>>) `),
		Assertion: NewPattern(`\b(assert|intercept|expect)\w* ?[({\[]|\b(should|must)[A-Z_]\w*|[^"] (should|must) [^"]`),
		Skip:      NewPattern(junitSkip + `|^ignore\(|" ignore |"\.ignore\b|^(pending\w*|cancel|assume)\b`),
		Focus:     NewPattern(`"\.only\)`),
	},
	{
		Name: "Dart", extensions: ".dart", lineComment: "//", multilineQuotes: tripleQuotes,
		testFile:  NewPattern(`_test$`),
		Test:      NewPattern(`^(test\w*|\w+Test)(<.*>)?\(`),
		Assertion: NewPattern(`\b(expect\w*|verify\w*|check|fail)\(`),
		Skip:      NewPattern(`\bskip: [^f]|@Skip\b|\bmarkTestSkipped\(`),
		Focus:     NewPattern(`\bsolo: true`),
	},
	{
		Name: "Elixir", extensions: ".ex .exs", lineComment: "#", multilineQuotes: tripleQuotes,
		testFile:  NewPattern(`_test$`),
		Test:      NewPattern(`(?m)^(test|property|doctest)[ (]`),
		Assertion: NewPattern(`\b(assert|refute|doctest)\w*[ (]`),
		Skip:      NewPattern(`^@(module|describe)?tag[ (]+(:skip|:pending|skip: [^f])`),
	},
	{
		Name: "Bats", extensions: ".bats", lineComment: "#", heredoc: shellHeredoc,
		testFile:  NewPattern(``),
		Test:      NewPattern(`^@test `),
		Assertion: NewPattern(`^(\[\[? |(assert|refute)\w*\b|run -\d|run !)`),
		Skip:      NewPattern(`(^|&& |\|\| |then )skip\b`),
	},
	{
		Name: "shell", extensions: ".sh .bash", lineComment: "#", heredoc: shellHeredoc,
		testFile:  NewPattern(`[_.-]test$`),
		Assertion: NewPattern(`^(assert|expect|test_(expect|cmp|must))\w*\b|\|\| (fail|die|exit 1)\b`),
		Skip:      NewPattern(`(^|&& |\|\| |then )(skip|startSkipping|exit 77)\b`),
	},
	{
		Name: "testscript", extensions: ".txtar", lineComment: "#",
		testFile:  NewPattern(``),
		Assertion: NewPattern(`^(\[.*\] )?(! \w+|stdout|stderr|cmp|cmpenv|exists|grep)\b`),
		Skip:      NewPattern(`^(\[.*\] )?(skip|stop)\b`),
	},
}

var languagesByExtension = sync.OnceValue(func() map[string]*Language {
	byExtension := map[string]*Language{}
	for _, language := range languages {
		for extension := range strings.FieldsSeq(language.extensions) {
			byExtension[extension] = language
		}
	}
	return byExtension
})

// LanguageOf returns the language of filePath, or nil.
func LanguageOf(filePath string) *Language {
	extension := strings.ToLower(path.Ext(filePath))
	if extension == ".txt" && ContainsAny("/"+filePath, "/testdata/script/", "/testdata/scripts/") {
		extension = ".txtar"
	}
	return languagesByExtension()[extension]
}
