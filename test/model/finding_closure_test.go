package model

import (
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/judge"
)

func TestCommentAfterCodeRefutesNothing(t *testing.T) {
	for file, line := range map[string]string{"calc.go": faultyExpression + " // n is never 1\n", "calc.py": faultyExpression + "  # n is never 1\n"} {
		script := fakemodel.Flag(faultyExpression).On(fakemodel.Verify, giveVerdict(fakemodel.Verdict{Ruling: "refuted", Path: file, Quote: "n is never 1"}))
		got := newSession(t, script, testutil.Files{file: "x\n"}, testutil.Files{file: line}).review(judge.Blocked)
		if !strings.Contains(got.Model.Verdicts[0].Reason, "a comment") {
			t.Errorf("%s: %+v", file, got.Model.Verdicts)
		}
	}
}

func TestNewFindingCannotBeCalledFixed(t *testing.T) {
	newVerifierSession(t, giveVerdict(fakemodel.Verdict{Ruling: "fixed", Path: "calc.go", Quote: faultyExpression})).review(judge.Blocked)
}

func TestEditThatLeavesTheFaultClosesNothing(t *testing.T) {
	for name, push := range map[string]struct{ code, proof string }{
		"a comment below":   {faultySource + "// Fixed.\n", faultyExpression},
		"a comment after":   {strings.Replace(faultySource, faultyExpression, faultyExpression+" // safe", 1), ""},
		"the same as proof": {strings.Replace(faultySource, faultyExpression, faultyExpression+" // safe", 1), faultyExpression},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSession(t, fakemodel.Flag(faultyExpression), nil, testutil.Files{"calc.go": faultySource})
			s.review(judge.Blocked)
			s.model.Set(fakemodel.Approve().On(fakemodel.Verify, giveVerdict(fakemodel.Verdict{Ruling: "fixed", Path: "calc.go", Quote: push.proof})))
			s.Commit(testutil.Files{"calc.go": push.code})
			s.review(judge.Blocked)
		})
	}
}

func TestShortLineWithACommentIsFoundAgain(t *testing.T) {
	s := newSession(t, fakemodel.Flag("n++"), nil, testutil.Files{"calc.go": "package calc\n\nfunc F(n int) {\n\tn++ // twice\n}\n"})
	s.review(judge.Blocked)
	s.Commit(testutil.Files{"calc.go": "package calc\n\nfunc G(n int) {\n\tn++ // twice\n}\n"})
	s.model.Set(fakemodel.Approve())
	s.review(judge.Blocked)
}

func TestIndentingTheFaultyLineCanFixIt(t *testing.T) {
	s := newSession(t, fakemodel.Flag("return"), nil, testutil.Files{"a.py": "def f(xs):\n    for x in xs:\n        use(x)\n        return xs\n"})
	s.review(judge.Blocked)
	s.model.Set(fakemodel.Approve().On(fakemodel.Verify, giveVerdict(fakemodel.Verdict{Ruling: "fixed", Path: "a.py", Quote: "return xs"})))
	s.Commit(testutil.Files{"a.py": "def f(xs):\n    for x in xs:\n        use(x)\n    return xs\n"})
	s.review(judge.Pass)
}

func TestFindingOnRemovedCodeFollowsASecondRename(t *testing.T) {
	rest := buildFunction(1) + buildFunction(2)
	script := fakemodel.Report(fakemodel.Defect{Path: "b.go", Line: 4, Severity: "high", Quote: "if n == 0 {", Message: "The guard is gone."})
	s := newSession(t, script, testutil.Files{"a.go": correctSource + rest}, testutil.Files{"a.go": testutil.Deleted, "b.go": faultySource + rest})
	s.review(judge.Blocked)
	s.model.Set(fakemodel.Approve())
	s.Commit(testutil.Files{"b.go": testutil.Deleted, "c.go": faultySource + rest})
	if f := s.review(judge.Blocked).Findings[0]; f.Path != "c.go" {
		t.Errorf("finding: %+v", f)
	}
}

func TestWithdrawnFileHasItsUsersReadAgain(t *testing.T) {
	const helper = "def go():\n    return 1\n"
	s := newSession(t, fakemodel.Approve(), nil, testutil.Files{"app/main.py": "import helper\n", "lib/helper.py": helper, "lib/near.py": "near = go()\n", "far.py": "far = 1\n"})
	s.review(judge.Pass)

	s.model.Set(fakemodel.Fail(503, "down"))
	s.Commit(testutil.Files{"lib/helper.py": testutil.Deleted})
	s.review(judge.Incomplete)
	s.model.Set(fakemodel.Flag("import helper"))
	sent := s.review(judge.Blocked).calls[0].User
	if !strings.Contains(sent, "fails: lib/helper.py") || !strings.Contains(sent, "near = go()") || strings.Contains(sent, "far = 1") {
		t.Errorf("sent:\n%s", sent)
	}
	s.review(judge.Blocked).expectCalls(t, 0)

	// Putting it back returns to a form that was reviewed, and can be the fix.
	s.model.Set(giveVerdict(fakemodel.Verdict{Ruling: "fixed", Path: "lib/helper.py", Quote: "def go():"}))
	s.Commit(testutil.Files{"lib/helper.py": helper})
	s.review(judge.Pass).expectStrategies(t, "verify")
}

func TestFileThatReachedTheBaseIsNotWithdrawn(t *testing.T) {
	s := newSession(t, fakemodel.Approve(), nil, testutil.Files{"helper.py": "one = 1\n"})
	s.Commit(testutil.Files{"main.py": "import helper\n"})
	s.review(judge.Pass)
	s.RunGit("branch", "-f", "main", "HEAD^")
	s.review(judge.Pass).expectCalls(t, 0)
}

func TestFindingIsNotRelocatedToAnIdenticalLine(t *testing.T) {
	const unlock = "\tmu.Unlock()\n"
	file := func(a, b string) testutil.Files {
		return testutil.Files{"c.go": "package c\n\nfunc A() {\n" + a + "}\n\nfunc B() {\n" + b + "\tx()\n}\n"}
	}
	for name, push := range map[string]struct {
		files    testutil.Files
		expected judge.Outcome
	}{"its line goes": {file(unlock, ""), judge.Pass}, "the other goes": {file("", unlock), judge.Blocked}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSession(t, fakemodel.Report(fakemodel.Defect{Path: "c.go", Line: 8, Severity: "high", Quote: unlock, Message: "Not locked."}), nil, file(unlock, unlock))
			s.review(judge.Blocked)
			s.model.Set(fakemodel.Approve())
			s.Commit(push.files)
			s.review(push.expected)
		})
	}
}

func TestFixWithoutAVerdictIsAskedAboutAtTheNextPush(t *testing.T) {
	for name, failing := range map[string]fakemodel.Script{"outage": fakemodel.Fail(503, "down"), "bad answer": fakemodel.Say("Fixed.")} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSession(t, fakemodel.Flag(faultyExpression), nil, testutil.Files{"calc.go": faultySource})
			s.review(judge.Blocked)
			s.model.Set(fakemodel.Approve().On(fakemodel.Verify, failing))
			s.Commit(testutil.Files{"calc.go": strings.Replace(faultySource, "\treturn", "\t"+guardCondition+" return 0 }\n\treturn", 1)})
			s.review(judge.Blocked)
			s.model.Set(fakemodel.Approve().On(fakemodel.Verify, giveVerdict(fakemodel.Verdict{Ruling: "fixed", Path: "calc.go", Quote: guardCondition})))
			s.Commit(testutil.Files{"other.go": "package calc\n"})
			s.review(judge.Pass)
		})
	}
}

func TestEmptiedChangeLeavesNoFindingOpen(t *testing.T) {
	s := newSession(t, fakemodel.Flag(faultyExpression), nil, testutil.Files{"calc.go": faultySource})
	s.review(judge.Blocked)
	s.model.Set(fakemodel.Approve().On(fakemodel.Verify, giveVerdict(fakemodel.Verdict{Ruling: "confirmed"})))
	s.Commit(testutil.Files{"calc.go": testutil.Deleted, "mean.go": correctSource})
	s.review(judge.Blocked)
	s.Commit(testutil.Files{"mean.go": testutil.Deleted})
	s.review(judge.Pass).expectCalls(t, 0)
}

func TestSecondDefectOnALineSurvivesAnOutage(t *testing.T) {
	s := newSession(t, fakemodel.Flag(faultyExpression), nil, testutil.Files{"calc.go": faultySource})
	s.review(judge.Blocked)
	s.model.Set(fakemodel.Say(formatFinding("It is off by one.")).On(fakemodel.Verify, fakemodel.Fail(503, "down")))
	s.Commit(testutil.Files{"calc.go": faultySource + "\nvar other = 1\n"})
	s.review(judge.Blocked)
	s.model.Set(fakemodel.Approve())
	if got := s.review(judge.Blocked); !strings.Contains(got.joinPrompts(), "off by one") || !strings.Contains(got.Findings[0].Message, "off by one") {
		t.Errorf("findings %+v\n%s", got.Findings, got.joinPrompts())
	}
}
