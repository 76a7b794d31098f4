package leftovers

import (
	"regexp"
	"strings"

	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/internal/manifest"
	"github.com/org/loopward/judge/checks/internal/paths"
	"github.com/org/loopward/judge/checks/internal/sourceline"
)

// debuggerPatterns is keyed by detectLanguageKey. No pattern matches after a string's start.
var debuggerPatterns = map[string]func() *regexp.Regexp{
	".py":  manifest.CompileLazily(`^(?:[^"']*[;:]\s*)?(?:breakpoint\(\)|(?:(?:i?pdb|pudb|pytest|web_pdb)\.|__import__\(["']i?pdb["']\)\.)?set_trace\(|(?:IPython\.embed|debugpy\.breakpoint)\()`),
	".js":  manifest.CompileLazily(`^(?:[^"'\x60*]*[;{)]\s*)?debugger\s*(?:;|\}|$)|^await page\.pause\(\)`),
	".rb":  manifest.CompileLazily(`^(?:[^"']*;\s*|require ["']\w+["'];\s*)?(?:binding\.(?:pry|irb|break|b)|byebug|debugger)(?:$|;|\s+(?:if|unless)\b)`),
	".rs":  manifest.CompileLazily(`^[^"]*\bdbg!\(`),
	".go":  manifest.CompileLazily(`^(?:runtime\.Breakpoint|spew\.Dump)\(`),
	".cs":  manifest.CompileLazily(`^[^"]*\bDebugger\.(?:Break|Launch)\(`),
	".php": manifest.CompileLazily(`^\\?(?:dd|var_dump|xdebug_break)\(`),
}

// detectLanguageKey returns the extension of name, or ".js" for all of JavaScript's dialects.
func detectLanguageKey(name string) string {
	extension := paths.GetExtension(name)
	if syntax.DetectLanguage(name) == syntax.JavaScript || extension == ".vue" || extension == ".svelte" {
		return ".js"
	}
	return extension
}

func matchDebugger(line sourceline.Line) (judge.Finding, bool) {
	if !sourceline.ContainsAny(line.Code, "ebug", "reak", "set_trace", "embed(", "pause(", "binding.", "dbg!", "ump(", "dd(") {
		return judge.Finding{}, false
	}
	code := strings.TrimSpace(line.Code)
	getPattern := debuggerPatterns[detectLanguageKey(line.Path)]
	if getPattern == nil || paths.IsFixture(line.Path) || !getPattern().MatchString(code) {
		return judge.Finding{}, false
	}
	return judge.Finding{
		Rule: ruleDebugger, Severity: judge.Low, Anchor: code,
		Message: "This statement is for debugging. Remove it before the change is merged.",
	}, true
}
