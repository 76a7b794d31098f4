package leftovers

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/internal/manifest"
	"github.com/org/loopward/judge/checks/internal/paths"
	"github.com/org/loopward/judge/checks/internal/sourceline"
	"github.com/org/loopward/judge/checks/testchanges"
)

const (
	// explanationWordCount is the length from which a handler's comments give a reason, unlike "ignore errors".
	explanationWordCount = 6

	// emptyBlock may contain comments.
	emptyBlock  = `\{(?:\s|//.*\n|/\*[^*]*\*/)*\}`
	broadType   = `\\?(?:System\.|java\.lang\.)?(?:Exception|Throwable|RuntimeException)`
	hashComment = `(?:\s|#.*\n)*`
)

var (
	typedCatchPattern = manifest.CompileLazily(`\bcatch\s*(?:\(\s*(?:(?:final\s+)?` + broadType + `(?:\s+\$?\w+)?|\w+\s*:\s*` + broadType + `|\.\.\.)\s*\))?\s*` + emptyBlock)
	// catchAllPatterns is keyed by detectLanguageKey.
	catchAllPatterns = map[string]func() *regexp.Regexp{
		".py": manifest.CompileLazily(`(?m)^[ \t]*(?:except(?:\s+\(?(?:Base)?Exception\)?(?:\s+as\s+\w+)?)?\s*:` + hashComment +
			`(?:pass|\.\.\.|continue|return(?: None)?)[ \t]*(?:#.*)?$|with (?:contextlib\.)?suppress\((?:Base)?Exception\))`),
		".js": manifest.CompileLazily(`\bcatch\s*(?:\(\s*\w+(?:\s*:\s*\w+)?\s*\))?\s*` + emptyBlock +
			`|\.catch\(\s*(?:\(\s*\w*\s*\)\s*=>|\w+\s*=>|function\s*\(\w*\))\s*` + emptyBlock + `\s*\)`),
		".rb":   manifest.CompileLazily(`(?m)^[ \t]*rescue(?:[ \t]+(?:StandardError|Exception))?(?:[ \t]*=>[ \t]*\w+)?[ \t]*(?:#.*)?\n` + hashComment + `(?:nil\s+)?end\b|^[^#"'\n]*\S rescue nil$`),
		".go":   manifest.CompileLazily(`(?m)(?:^[ \t]*|\{ )(?:_ = )?recover\(\)(?:$| \})`),
		".java": typedCatchPattern, ".kt": typedCatchPattern, ".cs": typedCatchPattern, ".php": typedCatchPattern, ".cpp": typedCatchPattern, ".cc": typedCatchPattern,
	}
)

// findSwallowedErrors reports nothing for a handler that only moves, within a file or between files.
func findSwallowedErrors(ctx context.Context, c *change.Change) (findings []judge.Finding) {
	removedCounts := map[string]int{}
	for _, f := range c.Files {
		getPattern := catchAllPatterns[detectLanguageKey(f.Path)]
		if getPattern == nil || ctx.Err() != nil || !f.IsText() || !isProductionSource(f.Path) {
			continue
		}
		for _, hunk := range f.Hunks {
			if !slices.ContainsFunc(hunk.Lines, mayContainHandler) {
				continue
			}
			for _, handler := range findHandlers(getPattern(), hunk, change.Add) {
				removedCounts[handler.code]++
			}
			for _, handler := range findHandlers(getPattern(), hunk, change.Remove) {
				if handler.isExplained {
					continue
				}
				findings = append(findings, judge.Finding{
					Rule: ruleSwallowedError, Severity: judge.Low, Path: f.Path, Line: handler.line, Anchor: handler.code,
					Message: "This handler catches every error and discards it. Catch only the expected errors, or log or rethrow the rest.",
				})
			}
		}
	}
	return slices.DeleteFunc(findings, func(finding judge.Finding) bool {
		removedCounts[finding.Anchor]--
		return removedCounts[finding.Anchor] >= 0
	})
}

func isProductionSource(name string) bool {
	return !testchanges.IsTest(name) && !paths.IsTestData(name) && !manifest.IsThirdPartyOrFixture(name)
}

func mayContainHandler(line change.Line) bool {
	return sourceline.ContainsAny(line.Text, "catch", "except", "rescue", "recover()", "suppress(")
}

// handler is a match of a catch-all pattern. code has no comments or whitespace.
type handler struct {
	line        int
	code        string
	isExplained bool
}

var commentPattern = manifest.CompileLazily(`//.*|#.*|/\*[^*]*\*/`)

// findHandlers returns the matches in the side of hunk that lacks the lines with excludedOp.
func findHandlers(pattern *regexp.Regexp, hunk change.Hunk, excludedOp change.Op) (handlers []handler) {
	const maxLineLength = 500
	var builder strings.Builder
	for _, line := range hunk.Lines {
		if line.Op == excludedOp {
			continue
		}
		if len(line.Text) > maxLineLength {
			builder.WriteString("minified")
		} else if !mayContainHandler(line) || !sourceline.HasAnyPrefix(strings.TrimSpace(line.Text), "//", "* ") {
			builder.WriteString(line.Text)
		}
		builder.WriteByte('\n')
	}
	source := builder.String()
	line := hunk.NewStart
	offset := 0
	for _, match := range pattern.FindAllStringIndex(source, -1) {
		line += strings.Count(source[offset:match[0]], "\n")
		offset = match[0]
		matched := source[match[0]:match[1]]
		code := strings.Fields(strings.ReplaceAll(commentPattern().ReplaceAllString(matched, ""), ";", ""))
		commentWordCount := len(strings.Fields(matched)) - len(code)
		handlers = append(handlers, handler{line, strings.Join(code, ""), commentWordCount > explanationWordCount})
	}
	return handlers
}
