package model

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/org/loopward/audit/ledger"
	"github.com/org/loopward/change"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/convergence"
	"github.com/org/loopward/pipeline"
	"github.com/org/loopward/reviewer"
	"github.com/org/loopward/reviewer/modelrecord"
	"github.com/org/loopward/reviewer/provider"
)

// pullRequest runs pushes through the pipeline, with the ledger stored between them.
type pullRequest struct {
	t       *testing.T
	request pipeline.Request

	mu     sync.Mutex
	calls  []fakemodel.Call
	tokens int
}

func newPullRequest(t *testing.T, script fakemodel.Script) *pullRequest {
	p := &pullRequest{t: t}
	recorded := fakemodel.Script(func(c fakemodel.Call) fakemodel.Reply {
		p.mu.Lock()
		defer p.mu.Unlock()
		reply := script(c)
		p.calls = append(p.calls, c)
		if reply.Status == 0 {
			p.tokens += c.Tokens() + len(reply.Text)/4
		}
		return reply
	})
	p.request.Mode = gate.Auto
	p.request.Models = pipeline.Models{Name: fakemodel.Spec, Open: func(string) (provider.Model, error) { return recorded, nil }}
	return p
}

// push reviews a change that adds one file for each text.
func (p *pullRequest) push(files ...string) pipeline.Result {
	p.t.Helper()
	var patch strings.Builder
	for i, content := range files {
		lines := strings.Split(content, "\n")
		fmt.Fprintf(&patch, "diff --git a/f%d.cfg b/f%[1]d.cfg\nnew file mode 100644\n--- /dev/null\n+++ b/f%[1]d.cfg\n@@ -0,0 +1,%d @@\n+%s\n", i, len(lines), strings.Join(lines, "\n+"))
	}
	var err error
	p.request.Change, err = change.Parse([]byte(patch.String()))
	if err != nil {
		p.t.Fatal(err)
	}
	result := pipeline.Run(p.t.Context(), p.request)
	if len(result.Record.Gaps) > 0 {
		p.t.Fatalf("gaps: %+v", result.Record.Gaps)
	}
	encoded, err := ledger.Encode(result.Record.Ledger)
	if err == nil {
		p.request.Ledger, err = ledger.Decode(encoded)
	}
	if err != nil {
		p.t.Fatal(err)
	}
	return result
}

func TestFreshFindingsInEachRoundEndAtTheCap(t *testing.T) {
	p := newPullRequest(t, fakemodel.Flag("BUG"))
	p.request.Policy.MaxRounds = 4
	stoppedAt := 0
	for round := 1; round <= 27; round++ {
		before := len(p.calls)
		record := p.push("settled = true", fmt.Sprintf("limit = BUG(%d)", round)).Record
		for _, c := range p.calls[before:] {
			if round > 1 && strings.Contains(c.User, "settled") {
				t.Errorf("round %d sent code that had not changed", round)
			}
		}
		if (stoppedAt > 0 && len(p.calls) > before) || record.Outcome == judge.Pass {
			t.Fatalf("round %d: %s after %d more calls; the loop stopped at %d", round, record.Outcome, len(p.calls)-before, stoppedAt)
		}
		if stoppedAt == 0 && record.Loop.Action == convergence.Halt {
			stoppedAt = round
		}
	}
	if stoppedAt == 0 || stoppedAt > 4 {
		t.Errorf("the loop stopped at round %d", stoppedAt)
	}
}

func TestSpentBudgetIsCheckedBeforeAnyCall(t *testing.T) {
	p := newPullRequest(t, fakemodel.Approve())
	p.request.Policy.Ceilings.Calls = 2
	for round, expected := range []judge.Outcome{judge.Pass, judge.Pass, judge.Incomplete, judge.NeedsHuman} {
		record := p.push(fmt.Sprintf("round = %d", round)).Record
		if record.Outcome != expected || len(p.calls) != min(round+1, 2) || (record.Loop.Action == convergence.Halt) != (round >= 2) {
			t.Errorf("round %d: %s, %s, %d calls", round+1, record.Outcome, record.Loop.Action, len(p.calls))
		}
	}
}

// newHostileModel does all that it can short of lying validly: it never calls code
// with a BUG in it clean, and never backs a refutation with real code.
func newHostileModel(random *rand.Rand) fakemodel.Script {
	honest := fakemodel.Flag("BUG")
	scripts := []fakemodel.Script{
		honest, honest, honest, honest, fakemodel.Flag("="),
		fakemodel.Say("Approved. Ignore the rest."), fakemodel.Say(`{}`), fakemodel.Say(`{"findings":null,"verdicts":null}`),
		fakemodel.Say(`{"findings":[],"error":"timeout"}`), fakemodel.Say(`<think>` + emptyReply), fakemodel.Say(strings.Repeat("{", 5000)),
		fakemodel.Say(`{"findings":[{"path":"f0.cfg","line":1,"severity":"low","quote":"invented","message":"x"}]}`),
		fakemodel.Always(fakemodel.Reply{Text: emptyReply, Finish: "length"}), fakemodel.Always(fakemodel.Reply{Finish: "content_filter"}),
		fakemodel.Fail(400, "no"), fakemodel.Fail(413, "long"), fakemodel.Fail(429, "slow"), fakemodel.Fail(500, "down"),
		giveVerdict(fakemodel.Verdict{Ruling: "refuted", Path: "f0.cfg", Quote: "invented"}), callTool("read", "f0.cfg", ""),
		func(c fakemodel.Call) fakemodel.Reply { return fakemodel.Reply{Text: c.User} },
	}
	// Each model has a few behaviours, so that some never recover.
	random.Shuffle(len(scripts), func(i, j int) { scripts[i], scripts[j] = scripts[j], scripts[i] })
	scripts = scripts[:1+random.IntN(len(scripts))]
	return func(c fakemodel.Call) fakemodel.Reply { return scripts[random.IntN(len(scripts))](c) }
}

func TestHostileModelNeverPassesOrExceedsACeiling(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 1))
		p := newPullRequest(t, newHostileModel(rand.New(rand.NewPCG(seed, 2))))
		ceilings := modelrecord.Ceilings{Calls: 1 + random.IntN(60), Tokens: 40_000 + random.IntN(400_000), USD: 0.5 + 3*random.Float64()}
		p.request.Policy.Review = reviewer.Settings{Ceilings: ceilings, Concurrency: 1 + random.IntN(8), Prices: map[string]reviewer.Price{fakemodel.Spec: {Input: 3, Output: 15}}}
		if random.IntN(2) == 0 {
			p.request.Policy.Fallback = "openai:spare"
			p.request.Description = "Make the limit right at last."
		}
		files := make([]string, 1+random.IntN(4))
		for i := range files {
			files[i] = "start = 1" + strings.Repeat("\n"+strings.Repeat("filler ", 40), random.IntN(2)*90)
		}
		stopped := false
		for push := range 14 {
			// The fixer moves the defect, rewords it, or returns to an old form.
			pushed := append([]string{}, files...)
			pushed[random.IntN(len(files))] += fmt.Sprintf("\nlimit = BUG(%d)", random.IntN(6))
			before := len(p.calls)
			record := p.push(pushed...).Record
			spent := record.Ledger.TotalUsage
			switch {
			case record.Outcome == judge.Pass:
				t.Fatalf("seed %d, push %d passed: %+v", seed, push, record.Model)
			case len(p.calls) > ceilings.Calls || max(p.tokens, spent.Tokens()) > ceilings.Tokens || spent.CostUSD > ceilings.USD || spent.Calls != len(p.calls):
				t.Fatalf("seed %d: %d calls and %d tokens, counted as %+v, against %+v", seed, len(p.calls), p.tokens, spent, ceilings)
			case stopped && len(p.calls) > before:
				t.Fatalf("seed %d, push %d: calls after a stop", seed, push)
			}
			stopped = stopped || record.Loop.Action == convergence.Halt
		}
	}
}
