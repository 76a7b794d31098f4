package model

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/judge"
)

func TestFormatFailureSelectsTheNextStrategy(t *testing.T) {
	prose := fakemodel.Say("It seems fine.")
	got := newSmallSession(t, fakemodel.Sequence(prose, fakemodel.Approve())).review(judge.Pass)
	got.expectStrategies(t, "direct", "repair")
	if !strings.Contains(got.calls[1].User, "no JSON object") || len(got.Model.Jumps) != 1 {
		t.Errorf("the repair shows no error, or no jump is recorded: %+v\n%s", got.Model.Jumps, got.calls[1].User)
	}

	newSmallSession(t, fakemodel.Flag(faultyExpression).On(fakemodel.Review, prose)).review(judge.Blocked).expectStrategies(t, "direct", "repair", "lines", "verify")
	noSchemas := fakemodel.Approve().On(fakemodel.Review, fakemodel.Fail(400, "response_format is not supported"))
	newSmallSession(t, noSchemas).review(judge.Pass).expectStrategies(t, "direct", "lines")
}

func TestTransientFailuresAreRetried(t *testing.T) {
	got := newSmallSession(t, fakemodel.Sequence(fakemodel.Fail(429, "slow down"), fakemodel.Fail(503, "busy"), fakemodel.Approve())).review(judge.Pass)
	got.expectStrategies(t, "direct", "direct", "direct")
}

func TestBadKeyStopsAtOnceAndStaysSecret(t *testing.T) {
	got := newSmallSession(t, fakemodel.Fail(401, "Incorrect API key provided: "+fakemodel.Key)).review(judge.Incomplete)
	got.expectCalls(t, 1)
	if strings.Contains(got.output, fakemodel.Key) || !strings.Contains(got.Files[0].Reason, "OPENAI_API_KEY") {
		t.Errorf("the output shows the key, or not its variable:\n%s", got.output)
	}
}

func TestEmptyKeyMattersOnlyWhenACallIsDue(t *testing.T) {
	s := newSmallSession(t, fakemodel.Approve())
	s.env = nil
	s.review(judge.Incomplete).expectCalls(t, 0)
	s.env = s.model.Env()
	s.review(judge.Pass).expectCalls(t, 1)
	s.env = nil
	s.review(judge.Pass).expectCalls(t, 0)
}

func TestFallbackModelIsUsedAfterFailures(t *testing.T) {
	for name, failing := range map[string]fakemodel.Script{
		"refusal": fakemodel.Always(fakemodel.Reply{Finish: "content_filter"}),
		"outage":  fakemodel.Fail(503, "down"),
	} {
		t.Run(name, func(t *testing.T) {
			files := buildLargeFiles(14)
			got := newSession(t, func(c fakemodel.Call) fakemodel.Reply {
				if c.Model == "spare" {
					return fakemodel.Approve()(c)
				}
				return failing(c)
			}, buildPolicy("fallback: openai:spare"), files).review(judge.Pass)
			if first := len(got.calls) - len(files); first > 12 {
				t.Errorf("the failing model got %d calls", first)
			}
		})
	}
}

func TestOverflowIsSplit(t *testing.T) {
	files := buildLargeFiles(3)
	seen := atomic.Int64{}
	got := newSession(t, func(c fakemodel.Call) fakemodel.Reply {
		if c.Tokens() > 4000 {
			return fakemodel.Reply{Status: 400, Text: "This model's maximum context length is 4000 tokens"}
		}
		seen.Add(int64(len(c.Added())))
		return fakemodel.Approve()(c)
	}, nil, files).review(judge.Pass)
	if seen.Load() != 300 || got.Model.Jumps[0].To != "split" {
		t.Errorf("the model read %d of 300 lines; jumps: %+v", seen.Load(), got.Model.Jumps)
	}
}

func TestCircuitOpensForAModelThatAlwaysFails(t *testing.T) {
	for name, script := range map[string]fakemodel.Script{
		"format":  fakemodel.Say("no"),
		"outage":  fakemodel.Fail(500, "down"),
		"cut-off": fakemodel.Always(fakemodel.Reply{Text: "{", Finish: "length"}),
	} {
		t.Run(name, func(t *testing.T) {
			got := newSession(t, script, buildPolicy("concurrency: 16"), buildLargeFiles(20)).review(judge.Incomplete)
			if len(got.calls) > 12 || len(got.listUnreviewed()) != 20 {
				t.Errorf("%d calls, and %d of 20 files unreviewed", len(got.calls), len(got.listUnreviewed()))
			}
		})
	}
}

func TestModelThatOnlyWritesLinesReviewsALargeChange(t *testing.T) {
	script := fakemodel.Approve().On(fakemodel.Review, fakemodel.Say("no"))
	got := newSession(t, script, buildPolicy("concurrency: 16"), buildLargeFiles(20)).review(judge.Pass)
	if len(got.calls) >= 3*20 {
		t.Errorf("%d calls: no batch learned from the others", len(got.calls))
	}
}

func TestFailedFilesAreNamedAndTheRestIsKept(t *testing.T) {
	s := newSession(t, func(c fakemodel.Call) fakemodel.Reply {
		if strings.Contains(c.User, "=== table01.cfg") {
			return fakemodel.Fail(504, "timed out")(c)
		}
		return fakemodel.Report(fakemodel.Defect{Path: "table02.cfg", Line: 8, Severity: "medium", Quote: "entry 7 of table 2", Message: "Wrong entry."})(c)
	}, nil, buildLargeFiles(3))
	got := s.review(judge.Incomplete)
	if !slices.Equal(got.listUnreviewed(), []string{"table01.cfg"}) || len(got.Findings) != 1 {
		t.Errorf("unreviewed %v, findings %+v", got.listUnreviewed(), got.Findings)
	}
	s.model.Set(fakemodel.Approve())
	got = s.review(judge.Pass)
	got.expectCalls(t, 1)
	if len(got.Findings) != 1 {
		t.Errorf("the finding was forgotten: %+v", got.Findings)
	}
}

func TestCeilingsHoldAcrossWorkers(t *testing.T) {
	// The reply uses its whole token limit, and the prompt one token a byte.
	worstCaseReply := func(c fakemodel.Call) fakemodel.Reply {
		return fakemodel.Reply{Body: fmt.Sprintf(`{"choices":[{"message":{"content":%q},"finish_reason":"stop"}],"usage":{"prompt_tokens":%d,"completion_tokens":%d}}`,
			emptyReply, len(c.System+c.User), c.MaxTokens)}
	}
	for ceiling, within := range map[string]func(reviewResult) bool{
		"calls: 3":       func(o reviewResult) bool { return len(o.calls) == 3 },
		"tokens: 230000": func(o reviewResult) bool { return len(o.calls) == 3 && o.Usage.Tokens() <= 230000 },
		"usd: 2.3":       func(o reviewResult) bool { return len(o.calls) == 3 && o.Usage.CostUSD <= 2.3 },
	} {
		t.Run(ceiling, func(t *testing.T) {
			s := newSession(t, worstCaseReply, buildPolicy("concurrency: 8\nprices: {\"openai:fake\": {input: 10, output: 10}}\nceilings: {"+ceiling+"}"), buildLargeFiles(10))
			got := s.review(judge.Incomplete)
			if !within(got) || len(got.listUnreviewed()) != 7 {
				t.Errorf("%d calls, usage %+v, unreviewed %v", len(got.calls), got.Usage, got.listUnreviewed())
			}
		})
	}
}

func TestTimeCeilingEndsAHangingCall(t *testing.T) {
	blockingScript, _, _ := fakemodel.Block(fakemodel.Approve())
	got := newSession(t, blockingScript, buildPolicy("ceilings: {minutes: 0.002}"), testutil.Files{"calc.go": faultySource}).review(judge.Incomplete)
	if !strings.Contains(got.Files[0].Reason, "0.002 minutes") {
		t.Errorf("files: %+v", got.Files)
	}
}

func TestUnknownPriceIsNotZero(t *testing.T) {
	if got := newSmallSession(t, fakemodel.Approve()).review(judge.Pass); got.Usage.Cost() != "unknown" || !strings.Contains(got.output, `"cost_usd": null`) {
		t.Errorf("usage: %+v\n%s", got.Usage, got.output)
	}
	if got := newSmallSession(t, fakemodel.Always(fakemodel.Reply{Text: emptyReply, CostUSD: 0.25})).review(judge.Pass); got.Usage.Cost() != "$0.25" {
		t.Errorf("usage: %+v", got.Usage)
	}
}

func TestKilledRunPaysOnlyForWhatIsLeft(t *testing.T) {
	blockingScript, arrived, _ := fakemodel.Block(fakemodel.Approve())
	s := newSession(t, fakemodel.Sequence(fakemodel.Approve(), fakemodel.Approve(), blockingScript), buildPolicy("concurrency: 1"), buildLargeFiles(4))
	cmd := testutil.NewCommand(t, s.Dir, s.buildArgs()...)
	cmd.Env = append(cmd.Env, s.env...)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		<-arrived
		_ = cmd.Process.Kill()
	}()
	_ = cmd.Wait()
	if cmd.ProcessState.Exited() {
		t.Fatal("the run ended before it could be killed")
	}
	s.model.Take()
	s.model.Set(fakemodel.Approve())
	s.review(judge.Pass).expectCalls(t, 2)
}
