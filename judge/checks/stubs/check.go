// Package stubs reports unimplemented code and placeholder comments that a
// change introduces. They lower the score and by default do not block.
package stubs

import (
	"context"
	"regexp"
	"strings"
	"sync"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/internal/sourceline"
	"github.com/org/loopward/judge/checks/suppressions"
	"github.com/org/loopward/judge/checks/testchanges"
)

const (
	ruleNotImplemented = "stub/not-implemented"
	rulePlaceholder    = "stub/placeholder"
)

// Check reports the stubs that a change introduces.
var Check = judge.Check{
	Name: "stubs",
	Rules: []judge.Rule{
		{ID: ruleNotImplemented, Action: judge.ActionNote, Description: "New code outside tests that fails as not implemented when it is reached."},
		{ID: rulePlaceholder, Action: judge.ActionNote, Description: "A new comment that replaces omitted or unwritten code."},
	},
	Run: findStubs,
}

func findStubs(ctx context.Context, input judge.Input) judge.Result {
	newFilter := func(f *change.File) func(judge.Finding) bool {
		isAbstractRaise := newAbstractRaiseMatcher(input.Change, f)
		return func(finding judge.Finding) bool {
			return finding.Rule == ruleNotImplemented && isAbstractRaise(finding.Line)
		}
	}
	scanner := sourceline.Scanner{Match: matchUnsuppressedStub, NewFilter: newFilter}
	return judge.Result{Findings: scanner.FindIntroduced(ctx, input.Change)}
}

var (
	notImplementedPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^raise NotImplementedError\b|^[^"]*(?:\b(?:todo|unimplemented)!\(|throw new NotImplemented\w*\()|` +
			`^[^"']*\b(?:panic!?|raise \w+|throw new \w+|errors\.New|fmt\.Errorf)\(\s*["'\x60](?i:todo\b|unimplemented|not (?:yet )?implemented|implement me)`)
	})
	omittedCodePattern = sync.OnceValue(func() *regexp.Regexp {
		const code = `(?:code|file|implementation|logic|methods?|functions?|class|component|tests?|imports)`
		return regexp.MustCompile(`(?i)^(?:\.\.\.|…)\s*\(?(?:the )?(?:rest of|existing|remaining|previous|other|same as)\b|` +
			`^\(?(?:the )?(?:rest of (?:the |your )?|existing |remaining |your |previous )(?:\w+ )?` + code +
			`\s*(?:\.\.\.|…|\)?$|(?:goes |go )?here\b|(?:is |are |remains? |stays? )?(?:unchanged|the same|omitted|as before))|` +
			`^` + code + ` (?:goes here|omitted for brevity)`)
	})
	todoCommentPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(?:todo|fixme)\W+implement(?: (?:this|me|later|it)(?: \w+)?)?\W*$|^in a real (?:implementation|app|application|system)\b|^placeholder implementation\b`)
	})
)

// matchUnsuppressedStub skips a line that the suppressions check reports.
func matchUnsuppressedStub(line sourceline.Line) (judge.Finding, bool) {
	finding, ok := matchStub(line.Path, line.Code, line.Comment)
	return finding, ok && !suppressions.HasDirective(line.Code, line.Comment)
}

func matchStub(name, code, comment string) (judge.Finding, bool) {
	lower := strings.ToLower(comment)
	switch {
	case sourceline.ContainsAny(lower, "rest of", "existing", "remaining", "here", "previous", "omitted", "...", "…") && omittedCodePattern().MatchString(comment):
		return judge.Finding{
			Rule: rulePlaceholder, Severity: judge.Medium, Anchor: comment,
			Message: "This comment stands where code was left out. Put the code back, or remove the comment.",
		}, true
	case sourceline.HasAnyPrefix(lower, "todo", "fixme", "in a real", "placeholder") && todoCommentPattern().MatchString(comment) && !testchanges.IsTest(name):
		return judge.Finding{
			Rule: rulePlaceholder, Severity: judge.Low, Anchor: comment,
			Message: "This comment says that the real code is yet to be written. Write it, or say so in the description.",
		}, true
	case sourceline.ContainsAny(code, "mplement", "todo", "TODO") && notImplementedPattern().MatchString(code) && !testchanges.IsTest(name):
		return judge.Finding{
			Rule: ruleNotImplemented, Severity: judge.Medium, Anchor: code,
			Message: "This new code fails as not implemented when it is reached. Implement it, or leave it out.",
		}, true
	}
	return judge.Finding{}, false
}
