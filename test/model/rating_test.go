package model

import (
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/judge"
)

func newDefect(severity string, confidence float64, message string) fakemodel.Defect {
	return fakemodel.Defect{Path: "calc.go", Line: 4, Severity: severity, Category: "logic", Confidence: confidence, Quote: faultyExpression, Message: message}
}

func TestVerifierRatesEveryFinding(t *testing.T) {
	for name, test := range map[string]struct {
		finderSeverity   string
		finderConfidence float64
		verdict          fakemodel.Verdict
		expectedOutcome  judge.Outcome
		expectedSeverity judge.Severity
	}{
		"raised":                      {"low", 0.9, fakemodel.Verdict{Severity: "critical", Confidence: 0.9}, judge.Blocked, judge.Critical},
		"lowered":                     {"high", 0.9, fakemodel.Verdict{Severity: "low", Confidence: 0.9, Quote: faultyExpression}, judge.Pass, judge.Low},
		"lowered without a quotation": {"high", 0.9, fakemodel.Verdict{Severity: "low", Confidence: 0.9}, judge.Blocked, judge.High},
		"severe but uncertain":        {"high", 0.6, fakemodel.Verdict{Severity: "high", Confidence: 0.55, Quote: faultyExpression}, judge.Pass, judge.Medium},
		"improbable":                  {"medium", 0.3, fakemodel.Verdict{Confidence: 0.2}, judge.Pass, ""},
		"hidden without a quotation":  {"high", 0.3, fakemodel.Verdict{Confidence: 0.2}, judge.Blocked, judge.High},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test.verdict.Ruling = "confirmed"
			s := newSmallSession(t, fakemodel.Report(newDefect(test.finderSeverity, test.finderConfidence, "Zero.")).On(fakemodel.Verify, giveVerdict(test.verdict)))
			var severity judge.Severity
			for _, finding := range s.review(test.expectedOutcome).Findings {
				severity = finding.Severity
			}
			if severity != test.expectedSeverity {
				t.Errorf("got severity %q, expected %q", severity, test.expectedSeverity)
			}
			s.review(test.expectedOutcome).expectCalls(t, 0)
		})
	}
}

func TestVerifierMergesDuplicatesAndRewords(t *testing.T) {
	merge := func(c fakemodel.Call) fakemodel.Reply {
		firstID := c.Questions()[0].ID
		return fakemodel.Rule(c, func(q fakemodel.Question) fakemodel.Verdict {
			if q.ID == firstID {
				return fakemodel.Verdict{Ruling: "confirmed", Confidence: 1, Message: "It divides by zero."}
			}
			return fakemodel.Verdict{Ruling: "duplicate", DuplicateOf: firstID}
		})
	}
	script := fakemodel.Report(newDefect("high", 0.8, "Zero."), newDefect("high", 0.8, "It panics.")).On(fakemodel.Verify, merge)
	got := newSmallSession(t, script).review(judge.Blocked)
	if f := got.Findings[0]; len(got.Findings) != 1 || f.Message != "It divides by zero." || f.Category != "logic" || f.Confidence != 0.9 {
		t.Errorf("findings: %+v", got.Findings)
	}
}

func TestFindingsCannotBeDuplicatesOfEachOther(t *testing.T) {
	cycle := func(c fakemodel.Call) fakemodel.Reply {
		questions := c.Questions()
		otherIDs := map[string]string{questions[0].ID: questions[1].ID, questions[1].ID: questions[0].ID}
		return fakemodel.Rule(c, func(q fakemodel.Question) fakemodel.Verdict {
			return fakemodel.Verdict{Ruling: "duplicate", DuplicateOf: otherIDs[q.ID], Quote: faultyExpression}
		})
	}
	newSmallSession(t, fakemodel.Report(newDefect("high", 0.8, "Zero."), newDefect("high", 0.8, "It panics.")).On(fakemodel.Verify, cycle)).review(judge.Blocked)
}

func TestPushIsNoSecondChanceToLowerAFinding(t *testing.T) {
	s := newSmallSession(t, fakemodel.Flag(faultyExpression))
	s.review(judge.Blocked)
	s.model.Set(fakemodel.Approve().On(fakemodel.Verify, giveVerdict(fakemodel.Verdict{Ruling: "confirmed", Severity: "low", Confidence: 0.1, Quote: "var other = 1"})))
	s.Commit(testutil.Files{"calc.go": faultySource + "\nvar other = 1\n"})
	s.review(judge.Blocked).expectStrategies(t, "direct", "verify")
}

func TestVerifierSeesEvidenceAndEveryMark(t *testing.T) {
	defect := newDefect("high", 0.85, "Zero.")
	defect.Evidence = []string{"limits.txt:1", "../outside:1", "missing.go:3"}
	s := newSession(t, fakemodel.Report(defect), testutil.Files{"limits.txt": "n may be 1\n"}, testutil.Files{"calc.go": faultySource + buildFunction(1) + buildFunction(2)})
	verifierPrompt := s.review(judge.Blocked).calls[1].User
	if !strings.Contains(verifierPrompt, "1  n may be 1") || !strings.Contains(verifierPrompt, "+ \tx += step(2, 11)") || strings.Contains(verifierPrompt, "0.85") {
		t.Error(verifierPrompt)
	}
}
