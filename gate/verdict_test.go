package gate_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/judge"
)

func TestDecideComputesOutcome(t *testing.T) {
	defect := judge.Finding{ID: "a", Channel: judge.Checks, Rule: "conflict/marker", Severity: judge.High}
	earlier := judge.Finding{ID: "b", Channel: judge.Model, Rule: "model/bug", Severity: judge.High, Path: "a.go"}
	forged := defect
	forged.Dismissal = &judge.Dismissal{By: "nobody"}
	weakened := []judge.Finding{{ID: "c", Rule: "tests/deleted", Gate: judge.GateTests}}
	missing := []judge.File{{Path: "a.go", Status: judge.Unreviewed}}
	deferred := []judge.File{{Path: "a.go", Status: judge.Unreviewed, Deferred: true}}
	stop := &gate.Stop{Number: 1, Reason: "No progress."}
	approveAtTerminal := func(name string) []gate.Answer { return []gate.Answer{{Gate: name, Login: "person", Release: true}} }
	testsMode := func(m gate.Mode) gate.Settings { return gate.Settings{Gates: map[string]gate.Rule{"tests": {Mode: m}}} }

	for _, c := range []struct {
		name string
		gate.Case
		expected    judge.Outcome
		reasonCount int
	}{
		{"nothing", gate.Case{}, judge.Pass, 0},
		{"blocked comes first", gate.Case{Findings: append(weakened, defect), Files: missing}, judge.Blocked, 3},
		{"then incomplete", gate.Case{Findings: weakened, Files: missing}, judge.Incomplete, 2},
		{"a dismissal that nobody made", gate.Case{Findings: []judge.Finding{forged}}, judge.Blocked, 1},
		{"a file with no status", gate.Case{Files: []judge.File{{Path: "a.go"}}}, judge.Incomplete, 1},
		{"a gap", gate.Case{Gaps: []judge.Gap{{Subject: "lint"}}}, judge.Incomplete, 1},
		{"files deferred by a stop", gate.Case{Files: deferred, Stop: stop}, judge.NeedsHuman, 1},
		{"deferred files without a skip reason", gate.Case{Files: deferred}, judge.Incomplete, 1},
		{"a finding that no push could close", gate.Case{Findings: []judge.Finding{earlier}, Files: deferred, Stop: stop}, judge.NeedsHuman, 1},
		{"the checks go on after a stop", gate.Case{Findings: []judge.Finding{defect}, Files: deferred, Stop: stop}, judge.Blocked, 2},
		{"a gate that the policy does not know", gate.Case{Findings: []judge.Finding{{Gate: "other"}}}, judge.NeedsHuman, 1},
		{"auto", gate.Case{Findings: weakened, Mode: gate.Auto}, judge.Pass, 0},
		{"auto and a defect", gate.Case{Findings: []judge.Finding{defect}, Mode: gate.Auto}, judge.Blocked, 1},
		{"auto and an outage", gate.Case{Files: missing, Mode: gate.Auto}, judge.Incomplete, 1},
		{"auto and a stop", gate.Case{Stop: stop, Mode: gate.Auto}, judge.NeedsHuman, 1},
		{"auto in the policy", gate.Case{Findings: weakened, Settings: testsMode(gate.Auto)}, judge.Pass, 0},
		{"deny in the policy", gate.Case{Findings: weakened, Settings: testsMode(gate.Deny), Mode: gate.Auto}, judge.NeedsHuman, 1},
		{"deny in the run", gate.Case{Findings: weakened, Settings: testsMode(gate.Auto), Mode: gate.Deny, Answers: approveAtTerminal("tests")}, judge.NeedsHuman, 1},
		{"an unknown mode", gate.Case{Findings: weakened, Mode: "atuo", Answers: approveAtTerminal("tests")}, judge.NeedsHuman, 1},
		{"yes at a terminal", gate.Case{Findings: weakened, Answers: approveAtTerminal("tests")}, judge.Pass, 0},
		{"yes to another gate", gate.Case{Findings: weakened, Answers: approveAtTerminal("policy")}, judge.NeedsHuman, 1},
		{"no at a terminal", gate.Case{Findings: weakened, Answers: []gate.Answer{{Gate: "tests"}}}, judge.NeedsHuman, 1},
		{"an outage accepted at a terminal", gate.Case{Files: missing, Answers: approveAtTerminal("incomplete")}, judge.Pass, 0},
		{"terminal answers are ignored on a pull request", gate.Case{Findings: weakened, Answers: approveAtTerminal("tests"), Snapshot: &gate.Snapshot{Head: "head"}}, judge.NeedsHuman, 1},
		{"a draft", gate.Case{Files: deferred, Snapshot: &gate.Snapshot{Head: "head", Draft: true}}, judge.NeedsHuman, 1},
		{"a snapshot of another head", gate.Case{Snapshot: &gate.Snapshot{Head: "other"}}, judge.Incomplete, 1},
		{"a gap that hides the gates", gate.Case{GatesUnknown: true, Gaps: []judge.Gap{{Subject: "the change"}}, Answers: approveAtTerminal("incomplete")}, judge.Incomplete, 1},
		{"an invalid policy", gate.Case{PolicyError: "line 2", Files: missing, Mode: gate.Auto, Answers: approveAtTerminal("incomplete")}, judge.Incomplete, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.Change = "change"
			c.Head = "head"
			d := gate.Decide(c.Case)
			if d.Outcome != c.expected || len(d.Reasons) != c.reasonCount || d.Pending {
				t.Errorf("got %s with %+v, expected %s with %d reasons", d.Outcome, d.Reasons, c.expected, c.reasonCount)
			}
			if cleared := d.Clearance.Check("change", "head") == nil; cleared != (c.expected == judge.Pass) {
				t.Errorf("cleared: %v", cleared)
			}
		})
	}
}

func TestClearanceCheckRejectsInvalidClearance(t *testing.T) {
	granted := gate.Decide(gate.Case{Change: "change", Head: "head"}).Clearance
	var decoded struct{ Clearance gate.Clearance }
	if err := json.Unmarshal([]byte(`{"Clearance":{"change":"change","head":"head"}}`), &decoded); err != nil {
		t.Fatal(err)
	}
	for name, err := range map[string]error{
		"zero":           gate.Clearance{}.Check("", ""),
		"decoded":        decoded.Clearance.Check("change", "head"),
		"another change": granted.Check("other", "head"),
		"another head":   granted.Check("change", "other"),
		"no change":      gate.Decide(gate.Case{}).Clearance.Check("", ""),
	} {
		if err == nil {
			t.Errorf("%s: Check returned nil, expected an error", name)
		}
	}
}

func TestRuleTriggersRaiseGate(t *testing.T) {
	c := gate.Case{
		Change:   "change",
		Files:    []judge.File{{Path: "src/db/new.sql", OldPath: "schema/old.sql", Added: 6, Removed: 4, Status: judge.Reviewed}},
		Findings: []judge.Finding{{Rule: "lint/ruff/F401", Severity: judge.Low}},
	}
	for expected, rules := range map[judge.Outcome][]gate.Rule{
		judge.NeedsHuman: {
			{Paths: []string{"src/**"}}, {Paths: []string{"/src/db/"}}, {Paths: []string{"*.sql"}}, {Paths: []string{"schema"}},
			{Lines: 9}, {Findings: []string{"lint"}}, {Findings: []string{"lint/ruff"}}, {Always: true},
		},
		judge.Pass: {{Paths: []string{"/db"}}, {Paths: []string{"src/*.sql"}}, {Lines: 10}, {Findings: []string{"lint/ru"}}},
	} {
		for _, rule := range rules {
			c.Settings.Gates = map[string]gate.Rule{"mine": rule}
			if actual := gate.Decide(c).Outcome; actual != expected {
				t.Errorf("%+v produced %s, expected %s", rule, actual, expected)
			}
		}
	}
}

func TestRunningWorkflowKeepsTheStatusPending(t *testing.T) {
	p := newPullRequest(content{}, gate.Settings{})
	p.editCase = func(c *gate.Case) { c.Gaps = []judge.Gap{{Subject: "junit", Pending: true}} }
	if r := expectOutcome(t, p, judge.Incomplete); !r.Pending || r.NeedsMaintainer() {
		t.Errorf("got %+v", r.Decision)
	}
	p.outage = true
	if expectOutcome(t, p, judge.Incomplete).Pending {
		t.Error("Pending = true during an outage, expected false")
	}
	p.postComment("writer", "/loopward approve incomplete HEAD")
	if !expectOutcome(t, p, judge.Incomplete).Pending {
		t.Error("Pending = false after the outage was accepted, expected true")
	}
}

func TestOutageRequiresExplicitApproval(t *testing.T) {
	p := newPullRequest(content{}, gate.Settings{})
	p.postComment("writer", "/loopward approve incomplete HEAD")
	p.outage = true
	expectUncounted(t, expectOutcome(t, p, judge.Incomplete).findGate("incomplete"), "before the incomplete gate was raised")
	p.submitReview("writer", gate.Approved)
	p.postComment("writer", "/loopward approve HEAD")
	r := expectOutcome(t, p, judge.Incomplete)
	p.postComment("writer", r.Reasons[0].Command)
	if r.Accepted || !expectOutcome(t, p, judge.Pass).Accepted {
		t.Error("expected Plan.Accepted to be false before the approval and true after it")
	}
	p.editCase = func(c *gate.Case) { c.Gaps = []judge.Gap{{Subject: "junit"}} }
	expectOutcome(t, p, judge.Incomplete)
}

func TestSpendApprovalPersistsAcrossChanges(t *testing.T) {
	p := newPullRequest(content{code: 1}, gate.Settings{})
	p.Fork = true
	expectOutcome(t, p, judge.Pass)

	p.Author.Login = "stranger"
	p.postComment("stranger", "/loopward approve HEAD\n/loopward review")
	if r := expectOutcome(t, p, judge.NeedsHuman); r.SkipReason == "" || r.Retry || len(r.Replies) != 1 {
		t.Fatalf("an unauthorized author triggered a model call, or got no reply: %+v %+v", r.Plan, r.Replies)
	}
	p.submitReview("writer", gate.Approved)
	expectOutcome(t, p, judge.Pass)
	p.submitReview("writer", gate.ChangesRequested)
	p.forcePush(content{code: 2})
	expectOutcome(t, p, judge.Pass)
	p.postComment("writer", "/loopward deny spend enough")
	if p.executeRun().SkipReason == "" {
		t.Error("SkipReason is empty after a deny command")
	}
}

func TestLoopReleaseIsUsedOnce(t *testing.T) {
	p := newPullRequest(content{}, gate.Settings{})
	p.stop = &gate.Stop{Number: 1}
	p.postComment("writer", expectOutcome(t, p, judge.NeedsHuman).findGate("loop").Command)
	if r := expectOutcome(t, p, judge.Pass); r.LoopReleasedBy != "writer" || r.SkipReason != "" {
		t.Fatalf("got %+v", r.Plan)
	}
	p.Comments[0].Answered = false
	if r := expectOutcome(t, p, judge.Pass); r.LoopReleasedBy != "" || r.findGate("loop").State != gate.Released || !r.Replies[0].Accepted {
		t.Fatalf("the next run: %+v %+v", r.Plan, r.Decision)
	}
	for _, number := range []int{1, 2} {
		p.stop = &gate.Stop{Number: number}
		expectOutcome(t, p, judge.NeedsHuman)
		expectOutcome(t, p, judge.NeedsHuman)
	}

	p.ledger = ledger{stop: &gate.Stop{Number: 1}}
	expectOutcome(t, p, judge.NeedsHuman)
	expectOutcome(t, p, judge.NeedsHuman)
}

func TestDependabotVersionBump(t *testing.T) {
	for name, edit := range map[string]func(*gate.Case){
		"":                 func(*gate.Case) {},
		"an unsigned bump": func(c *gate.Case) { c.Snapshot.Commits[0].Signed = false },
		"another's commit": func(c *gate.Case) {
			c.Snapshot.Commits = append(c.Snapshot.Commits, gate.Commit{Author: "writer", Signed: true})
		},
		"an older list":              func(c *gate.Case) { c.Snapshot.Commits[0].SHA = "older" },
		"a user with the same login": func(c *gate.Case) { c.Snapshot.Author.Bot = false },
		"a fork": func(c *gate.Case) {
			c.Snapshot.Fork = true
			c.ModelConfigured = false
		},
		"more than a bump": func(c *gate.Case) { c.Findings[0].Rule = "policy/workflow" },
	} {
		p := newPullRequest(content{}, gate.Settings{})
		p.Author = gate.User{Login: "dependabot", Bot: true}
		p.editCase = func(c *gate.Case) {
			c.Snapshot.Commits = []gate.Commit{{SHA: p.Head, Author: "dependabot[bot]", Signed: true}}
			c.Findings = []judge.Finding{{Rule: "policy/action-version", Gate: judge.GatePolicy}}
			edit(c)
		}
		if actual := p.executeRun().Outcome; (actual == judge.Pass) != (name == "") {
			t.Errorf("%q produced %s", name, actual)
		}
	}
}

func TestMemorySizeIsBounded(t *testing.T) {
	p := newPullRequest(content{}, newDBGateSettings())
	p.editCase = func(c *gate.Case) {
		for i := range 200 {
			c.Findings = append(c.Findings, judge.Finding{ID: fmt.Sprint(i), Path: fmt.Sprint(i), Gate: judge.GatePolicy})
		}
	}
	for i := range 100 {
		p.forcePush(content{code: i, tests: i})
		p.postComment("writer", "/loopward deny "+strings.Repeat("no ", 200)+"\n/loopward approve HEAD")
		p.executeRun()
	}
	if data, _ := json.Marshal(p.memory); len(data) > 6<<10 {
		t.Errorf("the memory has %d bytes", len(data))
	}
}

func TestMaskingDoesNotMutateSnapshot(t *testing.T) {
	p := newPullRequest(content{}, gate.Settings{})
	p.postComment("writer", "/loopward deny private")
	masked := p.MaskReasons(strings.ToUpper)
	if actual := []string{masked.Comments[0].Commands[0].Reason, p.Comments[0].Commands[0].Reason}; !slices.Equal(actual, []string{"PRIVATE", "private"}) {
		t.Errorf("got %q", actual)
	}
}
