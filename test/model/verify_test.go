package model

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/reviewer/modelrecord"
)

const (
	guardCondition = "if n < 2 {"
	callerSource   = "package calc\n\nfunc Safe(n int) int {\n\t// n is never 1 here.\n\t" + guardCondition + "\n\t\treturn 0\n\t}\n\treturn Mean(1, n)\n}\n"
)

// giveVerdict gives the same verdict on every finding.
func giveVerdict(v fakemodel.Verdict) fakemodel.Script {
	return func(c fakemodel.Call) fakemodel.Reply {
		return fakemodel.Rule(c, func(fakemodel.Question) fakemodel.Verdict { return v })
	}
}

var refuteWithGuard = giveVerdict(fakemodel.Verdict{Ruling: "refuted", Reason: "The only caller guards it.", Path: "caller.go", Quote: guardCondition})

// newVerifierSession starts a session in which the model reports the fault.
func newVerifierSession(t *testing.T, verifier ...fakemodel.Script) *session {
	t.Helper()
	script := fakemodel.Flag(faultyExpression).On(fakemodel.Verify, fakemodel.Sequence(verifier...))
	return newSession(t, script, testutil.Files{"calc.go": correctSource, "caller.go": callerSource}, testutil.Files{"calc.go": faultySource})
}

func callTool(name, path, query string) fakemodel.Script {
	return fakemodel.CallTools(modelrecord.ToolCall{Tool: name, Path: path, Query: query})
}

func TestGroundedRefutationDropsAFinding(t *testing.T) {
	s := newVerifierSession(t, refuteWithGuard)
	got := s.review(judge.Pass)
	if v := got.Model.Verdicts[0]; v.Ruling != modelrecord.Refuted || v.Path != "caller.go" || v.Line != 5 || got.Model.Decisions[1].Kept {
		t.Errorf("verdict %+v, decisions %+v", v, got.Model.Decisions)
	}
	s.review(judge.Pass).expectCalls(t, 0)
}

func TestFindingStandsWithoutAValidVerdict(t *testing.T) {
	for name, verifier := range map[string]fakemodel.Script{
		"no quotation":       giveVerdict(fakemodel.Verdict{Ruling: "refuted"}),
		"invented quotation": giveVerdict(fakemodel.Verdict{Ruling: "refuted", Path: "caller.go", Quote: "if n == 1 {"}),
		"quoted comment":     giveVerdict(fakemodel.Verdict{Ruling: "refuted", Path: "caller.go", Quote: "// n is never 1 here."}),
		"fixed, untouched":   giveVerdict(fakemodel.Verdict{Ruling: "fixed"}),
		"unknown word":       giveVerdict(fakemodel.Verdict{Ruling: "fine", Path: "caller.go", Quote: guardCondition}),
		"no verdict":         fakemodel.Say(`{"verdicts":[]}`),
		"prose":              fakemodel.Say("Refuted."),
		"two verdicts": func(c fakemodel.Call) fakemodel.Reply {
			return fakemodel.Reply{Text: refuteWithGuard(c).Text + refuteWithGuard(c).Text}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newVerifierSession(t, verifier)
			got := s.review(judge.Blocked)
			got.expectStrategies(t, "direct", "verify", "verify")
			if got.Model.Verdicts[0].Ruling != modelrecord.NoRuling || len(got.Model.Notes) != 1 {
				t.Errorf("verdicts %+v, notes %v", got.Model.Verdicts, got.Model.Notes)
			}
			s.model.Set(refuteWithGuard)
			s.review(judge.Blocked).expectCalls(t, 0)
		})
	}
}

func TestVerifierIsAskedAgainAfterAnOutage(t *testing.T) {
	s := newVerifierSession(t, fakemodel.Fail(503, "down"))
	s.review(judge.Blocked)
	s.model.Set(refuteWithGuard)
	s.review(judge.Pass).expectStrategies(t, "verify")
}

func TestVerifierOverflowLowersTheTokenLimit(t *testing.T) {
	got := newVerifierSession(t, fakemodel.Fail(400, "prompt is too long"), refuteWithGuard).review(judge.Pass)
	if got.calls[2].MaxTokens >= got.calls[1].MaxTokens {
		t.Errorf("the token limit went from %d to %d", got.calls[1].MaxTokens, got.calls[2].MaxTokens)
	}
}

func TestVerifierCanBeAnotherModel(t *testing.T) {
	got := newSession(t, fakemodel.Flag(faultyExpression), buildPolicy("verifier: openai:second"), testutil.Files{"calc.go": faultySource}).review(judge.Blocked)
	if got.calls[0].Model != "fake" || got.calls[1].Model != "second" {
		t.Errorf("models: %q and %q", got.calls[0].Model, got.calls[1].Model)
	}
}

func TestToolResultsAreShownAndRepeatedCallsRefused(t *testing.T) {
	twoCalls := fakemodel.CallTools(modelrecord.ToolCall{Tool: "list"}, modelrecord.ToolCall{Tool: "search", Query: "Mean(1"})
	got := newVerifierSession(t, twoCalls, callTool("search", "", "Mean(1"), callTool("read", "caller.go", ""), refuteWithGuard).review(judge.Pass)
	last := got.calls[len(got.calls)-1].User
	for _, expected := range []string{"> calc.go\n> caller.go", "> caller.go:8  return Mean(1, n)", "has been made before", "> 5  \t" + guardCondition} {
		if !strings.Contains(last, expected) {
			t.Errorf("the verifier did not see %q:\n%s", expected, last)
		}
	}
	got.expectCalls(t, 5)
	if len(got.Model.Steps) != 4 || got.Model.StepsVerified() != 3 {
		t.Errorf("steps: %+v", got.Model.Steps)
	}
}

func TestAnswerIsRefusedAfterAFailedStep(t *testing.T) {
	got := newVerifierSession(t, callTool("read", "missing.go", ""), refuteWithGuard, callTool("read", "caller.go", ""), refuteWithGuard).review(judge.Pass)
	if steps := got.Model.Steps; len(steps) != 3 || steps[0].Verified || !strings.Contains(steps[1].Problem, "refused") || !steps[2].Verified {
		t.Errorf("steps: %+v", steps)
	}
	newVerifierSession(t, callTool("read", "missing.go", ""), refuteWithGuard).review(judge.Blocked)
}

func TestToolStepsAreBounded(t *testing.T) {
	got := newVerifierSession(t, func(c fakemodel.Call) fakemodel.Reply { return callTool("search", "", fmt.Sprint(len(c.User)))(c) }).review(judge.Blocked)
	if len(got.Model.Steps) != 3 || len(got.calls) > 6 {
		t.Errorf("%d steps in %d calls", len(got.Model.Steps), len(got.calls))
	}
}

func TestToolsReadOnlyThePinnedCommit(t *testing.T) {
	s := newVerifierSession(t, callTool("read", "local.txt", ""), callTool("read", "../local.txt", ""), callTool("search", "", "uncommitted"), refuteWithGuard)
	s.WriteFiles(testutil.Files{"local.txt": "uncommitted words\n"})
	if got := s.review(judge.Pass, "--head", "topic"); strings.Contains(got.joinPrompts(), "uncommitted words") || got.Model.StepsVerified() != 1 {
		t.Errorf("steps %+v\n%s", got.Model.Steps, got.joinPrompts())
	}
}
