package lint

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/org/loopward/judge"
)

type buildErrorPatterns struct{ code, message, uncodedMessage *regexp.Regexp }

var getBuildErrorPatterns = sync.OnceValue(func() buildErrorPatterns {
	return buildErrorPatterns{
		code: regexp.MustCompile(`(?i)(?:^|/)(?:` + strings.Join([]string{
			`typecheck|compile\w*|(?:invalid-)?syntax(?:-?error)?|parse(?:-?error)?|clang-diagnostic-error`,
			`(?:TS|CS|BC|FS|MSB|LNK|NU|NETSDK)\d+`, // tsc and .NET
			`E\d{4}`,                               // rustc and Pylint
			`E9\d\d|F82\d|F70\d`,                   // Flake8 and ruff
			`SC10(?:09|4[6-9]|7[23])`,              // ShellCheck's parser
			`(?:jsx-)?no-undef|no-unresolved|named|no-missing-(?:import|require)`,
			`name-defined|attr-defined|call-arg|call-overload|arg-type|return-value|assignment|union-attr|override|abstract|import(?:-not-found)?`, // mypy
			`report(?:UndefinedVariable|MissingImports|AttributeAccessIssue|CallIssue|ArgumentType|AssignmentType|ReturnType)`,                     // Pyright
			`unresolved-\w+|missing-argument|\w+\.notFound|arguments\.count`,
		}, "|") + `)$`),
		message: regexp.MustCompile(`(?i)` + strings.Join([]string{
			`syntax ?error|invalid syntax|pars(?:e|ing) error|(?:failed|unable) to (?:parse|resolve|import)|(?:could ?n[o']t|can['’]?t|cannot) (?:be )?(?:parse|resolve|find|import)`,
			`unexpected (?:token|end of|eof|indent)|unterminated|unclosed (?:\w+ )?(?:delimiter|block|string|brace|bracket|paren)|never closed|indentationerror`,
			`undefined(?::| (?:name|variable|reference|symbol|method|function|constant|class|type|property|local)| \()|\bundeclared|unresolved|unknown (?:field|type|class|identifier)`,
			`(?:is|was) not (?:defined|declared|exported|assignable)|does not (?:exist|implement|name a type)|(?:module|package|class|file|symbol) .*not found`,
			`no (?:such (?:file|module)|module named|member named|matching function|required module)|has no (?:exported member|attribute|field|member|method)`,
			`(?:not enough|too many|too few) (?:arguments (?:in|to|for)|return values)|missing .*(?:required|positional) .*argument|(?:mismatched|incompatible) types?|redeclared`,
		}, "|")),
		// A linter's rule can use these words too, as in "E302 expected 2 blank lines".
		uncodedMessage: regexp.MustCompile(`^(?:[Ee]xpected |unexpected |missing |cannot |invalid (?:operation|argument)|assignment mismatch|import cycle)|` +
			`(?:imported|declared) (?:as \w+ )?and not used|is not a type|used as value|already declared| expected\.?$`),
	}
})

// compiledExtensions lists the languages whose compilers print "error:" without a code.
var compiledExtensions = []string{".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".m", ".mm", ".java", ".kt", ".kts", ".scala", ".swift", ".zig", ".hs"}

// isBuildError reports whether res means that the code does not build, parse or resolve.
func (res *result) isBuildError() bool {
	if res.severity != judge.High {
		return false
	}
	patterns := getBuildErrorPatterns()
	if res.isFatal || patterns.code.MatchString(res.code) || patterns.message.MatchString(res.message) {
		return true
	}
	isCompiled := res.hasErrorLevel && slices.Contains(compiledExtensions, strings.ToLower(path.Ext(res.path)))
	if res.code == "" {
		return isCompiled || patterns.uncodedMessage.MatchString(res.message)
	}
	return isCompiled && strings.HasPrefix(res.code, "C") && len(res.code) == len("C2065") // MSVC
}
