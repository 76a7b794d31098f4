package convergence_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/convergence"
)

// newRun returns a review of change with one blocking model finding per entry in
// ids.
func newRun(change string, ids ...string) convergence.Run {
	r := convergence.Run{Change: change, Files: []judge.File{{Path: "a.go", Status: judge.Reviewed, Added: 10}}}
	for _, id := range ids {
		r.Findings = append(r.Findings, judge.Finding{ID: id, Channel: judge.Model, Severity: judge.High, Path: "a.go"})
	}
	return r
}

func markUnreviewed(r convergence.Run, hasDeferredFiles bool) convergence.Run {
	r.Files = []judge.File{{Path: "a.go", Status: judge.Unreviewed, Deferred: hasDeferredFiles}}
	return r
}

type loopDriver struct {
	convergence.State
	settings convergence.Settings
	priors   convergence.Priors
}

func (l *loopDriver) advanceRuns(runs ...convergence.Run) (d convergence.Decision) {
	for _, r := range runs {
		l.State, d = l.RecordRun(r, l.settings, l.priors)
	}
	return d
}

// parseRuns parses rounds such as "a:x,y", which is change a with findings x and
// y.
func parseRuns(rounds string) (runs []convergence.Run) {
	for round := range strings.FieldsSeq(rounds) {
		change, ids, _ := strings.Cut(round, ":")
		runs = append(runs, newRun(change, strings.FieldsFunc(ids, func(r rune) bool { return r == ',' })...))
	}
	return runs
}

func TestGuardsStopLoopOnMatchingRounds(t *testing.T) {
	for _, c := range []struct{ name, rounds, guard string }{
		{"a fix reaches the bar", "a:x b:", "bar"},
		{"four attempts with one finding open", "a:x b:x c:x d:x", ""},
		{"more work first, then the fixes", "a:x b:x,y c:x,y,z d:y,z e:z f:", "bar"},
		{"the same findings again and again", "a:x b:x c:x d:x e:x", "same-findings"},
		{"each fix brings a new finding", "a:x b:y c:z", "plateau"},
		{"other work between the fixes", "a:x b:x c:y d:y", ""},
		{"slow progress through many findings", "a:1,2,3,4,5,6,7 b:1,2,3,4,5,6 c:1,2,3,4,5 d:1,2,3,4", ""},
		{"a change that returns", "a:x b:y a:x", "returned-change"},
		{"a pass starts the course again", "a:x b:y c: d:z e:w", ""},
		{"a pass resets the round count", "a:1 b: c:2 d: e:3 f: g:4 h: i:5 j: k:6 l: m:7 n: o:8 p: q:9", ""},
		{"nine findings fixed in nine commits", "a:1,2,3,4,5,6,7,8,9 b:1,2,3,4,5,6,7,8 c:1,2,3,4,5,6,7 d:1,2,3,4,5,6 e:1,2,3,4,5 f:1,2,3,4 g:1,2,3 h:1,2 i:1 j:", "bar"},
		{"progress that ends past the limit", "a:1,2,3,4,5,6,7,8,9 b:1,2,3,4,5,6,7,8 c:1,2,3,4,5,6,7 d:1,2,3,4,5,6 e:1,2,3,4,5 f:1,2,3,4 g:1,2,3 h:1,2 i:1,x", "round-cap"},
		{"fewer findings that are all new", "a:1 b:2,3,4 c:5,6", "plateau"},
		{"re-runs and rebases", "a:x a:x a:x a:x a:x a:x a:x a:x a:x", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			var l loopDriver
			runs := parseRuns(c.rounds)
			if d := l.advanceRuns(runs[:len(runs)-1]...); d.Action != convergence.Continue {
				t.Fatalf("stopped early: %+v", d)
			}
			d := l.advanceRuns(runs[len(runs)-1])
			if expectHalt := c.guard != "" && c.guard != "bar"; d.Guard != c.guard || (d.Action == convergence.Halt) != expectHalt || d.Reason == "" {
				t.Errorf("got %+v, expected the guard %q", d, c.guard)
			}
		})
	}
}

func TestRerunIsIdempotent(t *testing.T) {
	var l loopDriver
	l.advanceRuns(parseRuns("a:x,y b:y,z")...)
	before := l.State
	l.advanceRuns(newRun("b", "y", "z"))
	if !reflect.DeepEqual(l.State, before) {
		t.Errorf("got %+v, expected %+v", l.State, before)
	}
}

func TestUnreviewedRoundsDoNotCountAsFailures(t *testing.T) {
	var l loopDriver
	l.advanceRuns(newRun("first", "x"))
	for i := range 30 {
		if d := l.advanceRuns(markUnreviewed(newRun(fmt.Sprint(i), "x"), i%2 == 0)); d.Action != convergence.Continue || d.RoundsLeft != 7 {
			t.Fatalf("round %d: %+v", i, d)
		}
	}
	if d := l.advanceRuns(newRun("29", "x")); d.RoundsLeft != 6 || d.Round != 31 {
		t.Errorf("the retry that failed: %+v", d)
	}
}

func TestStopPersistsUntilReleased(t *testing.T) {
	l := loopDriver{settings: convergence.Settings{MaxRounds: 2}}
	if d := l.advanceRuns(parseRuns("a:x b:y c: d:z")...); d.Action != convergence.Halt || l.Stop.Number != 1 || d.RoundsLeft != 0 {
		t.Fatalf("got %+v", d)
	}
	l.State = l.ReleaseStop("maintainer")
	if d := l.advanceRuns(newRun("d", "z")); d.Action != convergence.Continue || d.RoundsLeft != 1 {
		t.Fatalf("after the release: %+v", d)
	}
	l.State = l.ReleaseStop("maintainer")
	if d := l.advanceRuns(newRun("e", "w")); d.Action != convergence.Halt || l.Stop.Number != 2 {
		t.Errorf("a release without a stop granted rounds: %+v", d)
	}
}

func TestRerunAfterReleaseDoesNotStopAgain(t *testing.T) {
	var l loopDriver
	l.advanceRuns(parseRuns("a:x b:y c:z")...)
	l.State = l.ReleaseStop("maintainer")
	if d := l.advanceRuns(parseRuns("c:z d:w")...); d.Action != convergence.Continue || d.RoundsLeft != 7 {
		t.Errorf("got %+v", d)
	}
}

func TestSpendLimitAndLostLedgerStopLoop(t *testing.T) {
	var l loopDriver
	r := markUnreviewed(newRun("a"), false)
	r.ExhaustedLimit = "the ceiling of 60 calls"
	if d := l.advanceRuns(r); d.Guard != "spend-cap" || !strings.Contains(d.Reason, "60 calls") {
		t.Errorf("got %+v", d)
	}
	l = loopDriver{State: convergence.NewLostLedgerState()}
	if d := l.advanceRuns(newRun("a")); d.Action != convergence.Halt || d.Guard != "lost-ledger" {
		t.Errorf("got %+v", d)
	}
}

func TestRoundsCountNewFixedAndOpen(t *testing.T) {
	var l loopDriver
	second := newRun("b", "y", "z", "new")
	second.Findings[0].Dismissal = &judge.Dismissal{By: "maintainer"}
	if r := l.advanceRuns(newRun("a", "x", "y", "z"), second).History[1]; r.New != 1 || r.Fixed != 1 || r.Open != 2 {
		t.Errorf("got %+v", r)
	}
}

func TestStateSizeIsBounded(t *testing.T) {
	var l loopDriver
	ids := make([]string, 500)
	for i := range ids {
		ids[i] = fmt.Sprintf("%012x", i)
	}
	var d convergence.Decision
	for i := range 100 {
		r := newRun(fmt.Sprintf("%032x", i), ids...)
		r.Head = strings.Repeat("f", 40)
		d = l.advanceRuns(r)
		l.State = l.ReleaseStop("maintainer")
	}
	if r := d.History[len(d.History)-1]; r.Number != 100 || r.New != 0 || r.Fixed != 0 || r.Open != 500 {
		t.Errorf("the last round is %+v", r)
	}
	if data, _ := json.Marshal(l.State); len(data) > 8<<10 {
		t.Errorf("the state has %d bytes", len(data))
	}
}

func TestPriorsControlLowGainGuard(t *testing.T) {
	buildHistory := func(rounds string) (past []convergence.State) {
		for range 30 {
			var l loopDriver
			l.advanceRuns(parseRuns(rounds)...)
			past = append(past, l.State)
		}
		return past
	}
	for _, c := range []struct{ name, past, guard string }{
		{"no history", "", ""},
		{"fixes here work at once", "a:x b:", "low-gain"},
		{"fixes here often take two tries", "a:x b:y c:", ""},
		{"runs that were cut short teach nothing", "a:x b:y c:z", ""},
	} {
		l := loopDriver{priors: convergence.LearnPriors(buildHistory(c.past))}
		if d := l.advanceRuns(parseRuns("a:1,2,3 b:4 c:5")...); d.Guard != c.guard {
			t.Errorf("%s: got %+v, expected the guard %q", c.name, d, c.guard)
		}
	}
}

func TestLoopTerminatesWithinMaxRounds(t *testing.T) {
	for seed := range uint64(500) {
		rng := rand.New(rand.NewPCG(seed, 0))
		l := loopDriver{settings: convergence.Settings{MaxRounds: 1 + rng.IntN(12)}}
		previousCount := 0
		for push := 1; ; push++ {
			ids := make([]string, 1+rng.IntN(6))
			for i := range ids {
				ids[i] = fmt.Sprint(i, rng.IntN(3))
			}
			if l.advanceRuns(newRun(fmt.Sprint(push), ids...)).Action == convergence.Halt {
				break
			}
			if push >= l.settings.MaxRounds && len(ids) >= previousCount {
				t.Fatalf("seed %d: %d failing rounds, no progress and no stop", seed, push)
			}
			previousCount = len(ids)
		}
	}
}

func TestUnrelatedPushesAndDraftsAreNoRounds(t *testing.T) {
	var l loopDriver
	for i := range 30 {
		draft := newRun(fmt.Sprint("draft", i), fmt.Sprint(i))
		draft.Draft = true
		l.advanceRuns(draft)
	}
	for i := range 30 {
		unrelated := newRun(fmt.Sprint(i), "x")
		unrelated.FlaggedCode = map[string]string{"x": "the same code"}
		if d := l.advanceRuns(unrelated); d.Round != 1 || d.RoundsLeft != 7 {
			t.Fatalf("push %d: got %+v, expected round 1 with 7 left", i, d)
		}
	}
}

func TestPendingReportDoesNotResetRoundCount(t *testing.T) {
	var l loopDriver
	var d convergence.Decision
	for _, failing := range parseRuns("a:x b:y c:z") {
		pending := newRun(failing.Change)
		pending.HasGaps = true
		pending.MayLiftStop = true
		d = l.advanceRuns(pending, failing)
	}
	if d.Guard != "plateau" {
		t.Errorf("got %+v, expected the guard plateau", d)
	}
}

func TestStopLiftsOnlyAfterCompletePass(t *testing.T) {
	var l loopDriver
	l.advanceRuns(parseRuns("a:x b:y c:z")...)
	for _, run := range []convergence.Run{newRun("d", "z"), markUnreviewed(newRun("e"), true), newRun("f")} {
		run.MayLiftStop = true
		if d := l.advanceRuns(run); (d.Action == convergence.Continue) != (run.Change == "f") {
			t.Errorf("change %s: got %+v", run.Change, d)
		}
	}
}
