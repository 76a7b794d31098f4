package model

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/judge"
)

// buildFunctions writes a Go file of n functions, each long enough to be a chunk.
func buildFunctions(n int) string {
	var b strings.Builder
	b.WriteString("package calc\n")
	for i := range n {
		b.WriteString(buildFunction(i))
	}
	return b.String()
}

func buildFunction(i int) string {
	body := ""
	for line := range 12 {
		body += fmt.Sprintf("\tx += step(%d, %d)\n", i, line)
	}
	return fmt.Sprintf("\nfunc F%d(x int) int {\n%s\treturn x\n}\n", i, body)
}

func TestOnlyNewCodeIsSent(t *testing.T) {
	s := newSession(t, fakemodel.Flag(faultyExpression), nil, testutil.Files{"many.go": buildFunctions(8), "other.go": correctSource})
	s.review(judge.Pass).expectCalls(t, 1)

	s.Commit(testutil.Files{"many.go": strings.Replace(buildFunctions(8), "step(5, 6)", faultyExpression, 1)})
	got := s.review(judge.Blocked)
	if sent := got.calls[0].User; !strings.Contains(sent, "func F5") || strings.Contains(sent, "+ \tx += step(1, 6)") || strings.Contains(sent, "=== other.go") {
		t.Errorf("expected only the function that changed:\n%s", sent)
	}
}

func TestReuseNeedsTheSameModelAndPolicy(t *testing.T) {
	s := newSmallSession(t, fakemodel.Approve())
	onMain := func(files testutil.Files) {
		s.RunGit("switch", "-q", "main")
		s.Commit(files)
		s.RunGit("switch", "-q", "topic")
	}
	s.review(judge.Pass).expectCalls(t, 1)
	s.review(judge.Pass).expectCalls(t, 0)
	s.review(judge.Pass, "--model", "openai:other").expectCalls(t, 1)
	onMain(buildPolicy("guidance: Division needs a guard."))
	s.review(judge.Pass, "--model", "openai:other").expectCalls(t, 1)
	onMain(testutil.Files{"AGENTS.md": "Never panic.\r\n"})
	if got := s.review(judge.Pass, "--model", "openai:other"); !strings.Contains(got.joinPrompts(), "Division needs a guard.\nNever panic.\n") {
		t.Errorf("the guidance was not sent:\n%s", got.joinPrompts())
	}
}

func TestRerunAndRebaseSendNothingAndKeepTheVerdict(t *testing.T) {
	s := newSession(t, fakemodel.Flag(faultyExpression), testutil.Files{"many.go": buildFunctions(4)}, testutil.Files{"many.go": strings.Replace(buildFunctions(4), "step(3, 6)", faultyExpression, 1)})
	first := s.review(judge.Blocked).Findings[0]

	s.model.Set(fakemodel.Approve())
	s.review(judge.Blocked).expectCalls(t, 0)

	s.RunGit("switch", "-q", "main")
	s.Commit(testutil.Files{"many.go": "// One.\n// Two.\n" + buildFunctions(4)})
	s.RunGit("rebase", "-q", "main", "topic")
	got := s.review(judge.Blocked)
	got.expectCalls(t, 0)
	if f := got.Findings[0]; f.ID != first.ID || f.Line != first.Line+2 {
		t.Errorf("was %+v, is %+v", first, f)
	}
}

func TestDeletingOrReorderingReviewedCodeIsReviewed(t *testing.T) {
	for name, order := range map[string][]int{"middle deleted": {0, 1, 3, 4}, "swapped": {0, 2, 1, 3, 4}, "end deleted": {0, 1, 2, 3}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSession(t, fakemodel.Approve(), nil, testutil.Files{"many.go": buildFunctions(5)})
			s.review(judge.Pass)
			content := buildFunctions(0)
			for _, i := range order {
				content += buildFunction(i)
			}
			s.Commit(testutil.Files{"many.go": content})
			s.review(judge.Pass).expectCalls(t, 1)
			s.review(judge.Pass).expectCalls(t, 0)
		})
	}
}

func TestFindingClosesOnlyWhenItsCodeChangedAndTheVerifierAgrees(t *testing.T) {
	s := newSmallSession(t, fakemodel.Flag(faultyExpression))
	id := s.review(judge.Blocked).Findings[0].ID

	// The model forgets it, and other code changes.
	s.model.Set(fakemodel.Approve())
	s.Commit(testutil.Files{"other.go": "package calc\n"})
	got := s.review(judge.Blocked)
	got.expectStrategies(t, "direct")
	if !strings.Contains(got.joinPrompts(), "Open finding "+id) || !slices.Equal(got.Model.Round.Open, []string{id}) || got.Model.Round.New != nil {
		t.Errorf("round %+v\n%s", got.Model.Round, got.calls[0].User)
	}

	// Its code changes, and the verifier disagrees.
	s.model.Set(fakemodel.Approve().On(fakemodel.Verify, giveVerdict(fakemodel.Verdict{Ruling: "confirmed", Reason: "Only reworded."})))
	s.Commit(testutil.Files{"calc.go": strings.Replace(faultySource, faultyExpression, "sum / (-1 + n)", 1)})
	s.review(judge.Blocked).expectStrategies(t, "direct", "verify")
	s.review(judge.Blocked).expectCalls(t, 0)

	s.model.Set(fakemodel.Approve())
	s.Commit(testutil.Files{"calc.go": strings.Replace(faultySource, faultyExpression, "sum / max(1, n)", 1)})
	if got := s.review(judge.Pass); !slices.Equal(got.Model.Round.Fixed, []string{id}) {
		t.Errorf("round: %+v", got.Model.Round)
	}

	// Taking the fix back brings the finding back, though the model now misses it.
	s.Commit(testutil.Files{"calc.go": faultySource})
	if got := s.review(judge.Blocked); got.Findings[0].ID != id {
		t.Errorf("findings: %+v", got.Findings)
	}
}

func TestReturnToAnEarlierChangeReusesItsAnswer(t *testing.T) {
	s := newSmallSession(t, fakemodel.Flag(faultyExpression))
	s.review(judge.Blocked)
	s.model.Set(fakemodel.Approve())
	s.Commit(testutil.Files{"calc.go": strings.Replace(faultySource, faultyExpression, "sum / max(1, n)", 1)})
	s.review(judge.Pass)
	s.RunGit("reset", "-q", "--hard", "HEAD^")
	s.review(judge.Blocked).expectCalls(t, 0)
}

func TestFindingFollowsItsCodeToAnotherFile(t *testing.T) {
	s := newSession(t, fakemodel.Flag(faultyExpression), nil, testutil.Files{"calc.go": faultySource})
	id := s.review(judge.Blocked).Findings[0].ID
	s.model.Set(fakemodel.Approve())
	s.Commit(testutil.Files{"calc.go": testutil.Deleted, "mean.go": faultySource})
	if f := s.review(judge.Blocked).Findings[0]; f.ID != id || f.Path != "mean.go" {
		t.Errorf("finding: %+v", f)
	}
	s.Commit(testutil.Files{"mean.go": testutil.Deleted})
	s.review(judge.Pass).expectCalls(t, 0)
}

func TestOutageOfTheVerifierClosesNothing(t *testing.T) {
	s := newSession(t, fakemodel.Flag(faultyExpression), nil, testutil.Files{"calc.go": faultySource})
	s.review(judge.Blocked)
	s.model.Set(fakemodel.Approve().On(fakemodel.Verify, fakemodel.Fail(503, "down")))
	s.Commit(testutil.Files{"calc.go": testutil.Deleted, "mean.go": correctSource})
	s.review(judge.Blocked)
	s.review(judge.Blocked)
	s.model.Set(fakemodel.Approve())
	s.review(judge.Pass).expectStrategies(t, "verify")
}

func TestFixInAnotherFileCountsUntilItIsReverted(t *testing.T) {
	const guardCondition = "if n < 2 { return 0 }"
	s := newSession(t, fakemodel.Flag(faultyExpression), nil, testutil.Files{"calc.go": faultySource})
	id := s.review(judge.Blocked).Findings[0].ID

	addressed := fakemodel.Say(`{"findings":[],"addressed":["` + id + `"]}`)
	s.model.Set(addressed.On(fakemodel.Verify, giveVerdict(fakemodel.Verdict{Ruling: "fixed", Path: "calc.go", Quote: faultyExpression})))
	s.Commit(testutil.Files{"caller.go": "package calc\n"})
	s.review(judge.Blocked) // old code is no proof of a fix

	s.model.Set(addressed.On(fakemodel.Verify, giveVerdict(fakemodel.Verdict{Ruling: "fixed", Path: "caller.go", Quote: guardCondition})))
	s.Commit(testutil.Files{"caller.go": "package calc\n\nfunc Safe(n int) int {\n\t" + guardCondition + "\n\treturn Mean(1, n)\n}\n"})
	s.review(judge.Pass)
	s.review(judge.Pass).expectCalls(t, 0)

	s.Commit(testutil.Files{"caller.go": testutil.Deleted})
	s.review(judge.Blocked).expectCalls(t, 0)
}

func TestRewordedFindingKeepsItsID(t *testing.T) {
	one := newSmallSession(t, fakemodel.Report(fakemodel.Defect{Path: "calc.go", Line: 4, Severity: "high", Quote: faultyExpression, Message: "Zero."}))
	two := newSmallSession(t, fakemodel.Report(fakemodel.Defect{Path: "calc.go", Line: 3, Severity: "critical", Quote: "return " + faultyExpression + "\n}", Message: "It panics."}))
	if a, b := one.review(judge.Blocked).Findings[0], two.review(judge.Blocked).Findings[0]; a.ID != b.ID {
		t.Errorf("%+v and %+v", a, b)
	}
}

func TestStrategyThatWorksIsRememberedAcrossBranches(t *testing.T) {
	s := newSession(t, fakemodel.Approve().On(fakemodel.Review, fakemodel.Say("no")), nil, buildLargeFiles(2))
	s.review(judge.Pass)
	s.RunGit("switch", "-q", "-c", "second", "main")
	s.Commit(testutil.Files{"calc.go": correctSource})
	s.review(judge.Pass).expectStrategies(t, "lines")
	s.review(judge.Pass, "--model", "openai:other").expectStrategies(t, "direct", "repair", "lines")
}
