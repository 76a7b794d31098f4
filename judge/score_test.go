package judge_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/org/loopward/judge"
)

func repeatFinding(n int, channel judge.Channel, severity judge.Severity) []judge.Finding {
	return slices.Repeat([]judge.Finding{{Channel: channel, Severity: severity}}, n)
}

func TestHighestSeveritySelectsTheScoreRange(t *testing.T) {
	for _, c := range []struct {
		findings []judge.Finding
		final    float64
		setBy    judge.Channel
	}{
		{nil, 1, judge.Checks},
		{repeatFinding(1, judge.Checks, judge.Critical), 0.1, judge.Checks},
		{repeatFinding(1, judge.Model, judge.High), 0.6, judge.Model},
		{repeatFinding(2, judge.Model, judge.High), 0.5, judge.Model},
		{repeatFinding(5000, judge.Model, judge.Medium), 0.8, judge.Model},
		{repeatFinding(1, judge.Checks, "unheard-of"), 0.1, judge.Checks},
		{[]judge.Finding{{Severity: judge.High, Gate: judge.GateTests}, {Severity: judge.High, Dismissal: &judge.Dismissal{}}}, 1, judge.Checks},
	} {
		if got := judge.Fuse(c.findings, true); got.Final != c.final || got.SetBy != c.setBy {
			t.Errorf("%d findings: got %v by the %s, expected %v by the %s", len(c.findings), got.Final, got.SetBy, c.final, c.setBy)
		}
	}
}

func TestAddingAFindingNeverRaisesTheScore(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		var findings []judge.Finding
		last := judge.Fuse(nil, true)
		for range 12 {
			channel := []judge.Channel{judge.Checks, judge.Model}[random.IntN(2)]
			findings = append(findings, repeatFinding(1, channel, judge.Severities[random.IntN(4)])...)
			score := judge.Fuse(findings, true)
			if score.Final > last.Final || score.Final != min(score.Checks, *score.Model) || (channel == judge.Model && score.Checks != last.Checks) {
				t.Fatalf("%v took the score from %+v to %+v", findings, last, score)
			}
			last = score
		}
	}
}

func TestIDsDependOnlyOnRulePathAndAnchor(t *testing.T) {
	ids := func(findings ...judge.Finding) []string {
		judge.AssignIDs(findings)
		var out []string
		for _, f := range findings {
			out = append(out, f.ID)
		}
		return out
	}
	first := judge.Finding{Rule: "model/bug", Path: "a.go", Line: 3, Message: "wrong", Anchor: "x := y"}
	moved := judge.Finding{Rule: "model/bug", Path: "a.go", Line: 90, Message: "reworded", Anchor: "\tx :=  y"}
	edited := judge.Finding{Rule: "model/bug", Path: "a.go", Line: 3, Message: "wrong", Anchor: "x := z"}
	if ids(first)[0] != ids(moved)[0] || ids(first)[0] == ids(edited)[0] {
		t.Errorf("first %v, moved %v, edited %v", ids(first), ids(moved), ids(edited))
	}
	if duplicateIDs := ids(first, first); duplicateIDs[0] == duplicateIDs[1] {
		t.Error("dismissing one twin would dismiss both")
	}
}

func TestOnlySeverityDecidesWhetherTheScorePasses(t *testing.T) {
	for _, threshold := range []float64{0.2, 0.45, 0.6, 0.8, 0.85, 0.8555, 0.9, 0.95, 1} {
		for _, severity := range judge.Severities {
			for _, count := range []int{1, 2, 500} {
				findings := append(repeatFinding(count, judge.Checks, judge.Low), repeatFinding(count, judge.Checks, severity)...)
				score := judge.FuseAt(findings, false, threshold).Final
				if expected := (judge.Finding{Severity: severity}).Blocks(threshold); (score < threshold) != expected {
					t.Errorf("threshold %v, %d %s findings: got score %v, expected blocking to be %v", threshold, count, severity, score, expected)
				}
			}
		}
	}
}
