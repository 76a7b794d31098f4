package model

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/reviewer/modelrecord"
	"github.com/org/loopward/reviewer/provider"
)

// flagAfterReading reads two files in one step, and then reports the defect.
func flagAfterReading(c fakemodel.Call) fakemodel.Reply {
	if c.Pass() == fakemodel.Review && !strings.Contains(c.User, "> 1  first note") {
		return fakemodel.CallTools(modelrecord.ToolCall{Tool: "read", Path: "notes.txt"}, modelrecord.ToolCall{Tool: "list"})(c)
	}
	return fakemodel.Flag(faultyExpression)(c)
}

func newToolSession(t *testing.T, script fakemodel.Script) *session {
	t.Helper()
	return newSession(t, script, testutil.Files{"calc.go": correctSource, "notes.txt": "first note\n"}, testutil.Files{"calc.go": faultySource})
}

func TestEveryProviderReviewsWithTools(t *testing.T) {
	for _, name := range provider.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spec := name + ":some/model:7b"
			s := newToolSession(t, flagAfterReading)
			expectedKey := ""
			if variable := provider.KeyVariable(spec); variable != "" {
				expectedKey = name + "-key"
				s.env = append(s.env, variable+"="+expectedKey)
			}
			got := s.review(judge.Blocked, "--model", spec)
			got.expectStrategies(t, "direct", "direct", "verify")
			first := got.calls[0]
			if first.Model != "some/model:7b" || first.Key != expectedKey || first.HasNativeTools != (expectedKey != "") || got.Model.StepsVerified() != 2 {
				t.Errorf("model %q, key %q, native tools %t, steps %+v", first.Model, first.Key, first.HasNativeTools, got.Model.Steps)
			}
			if got.Usage.InputTokens != first.Tokens()+got.calls[1].Tokens()+got.calls[2].Tokens() {
				t.Errorf("usage: %+v", got.Usage)
			}
			if breakpointCount := strings.Count(got.calls[1].Body, `"cache_control"`); name == "anthropic" && breakpointCount != 3 {
				t.Errorf("%d cache breakpoints", breakpointCount)
			}
		})
	}
}

func TestRejectedToolsAndTokenLimitAreRemembered(t *testing.T) {
	s := newToolSession(t, func(c fakemodel.Call) fakemodel.Reply {
		switch {
		case c.MaxTokens > 8192:
			return fakemodel.Reply{Status: 400, Text: "max_tokens is too large"}
		case c.HasNativeTools:
			return fakemodel.Reply{Status: 400, Text: "Function tools are not supported for this model"}
		}
		return flagAfterReading(c)
	})
	if got := s.review(judge.Blocked); got.calls[0].MaxTokens != 32_000 || len(got.Model.Jumps) > 0 || got.Model.StepsVerified() != 2 {
		t.Errorf("first limit %d, log %+v", got.calls[0].MaxTokens, got.Model)
	}
	s.RunGit("switch", "-q", "-c", "second", "main")
	s.Commit(testutil.Files{"other.go": "package calc\n"})
	s.review(judge.Pass).expectCalls(t, 2)
}

func TestRaisedTokenLimitIsRemembered(t *testing.T) {
	s := newSmallSession(t, func(c fakemodel.Call) fakemodel.Reply {
		if c.MaxTokens < 64_000 {
			return fakemodel.Reply{Finish: "length"}
		}
		return fakemodel.Approve()(c)
	})
	s.review(judge.Pass).expectCalls(t, 2)
	s.Commit(testutil.Files{"other.go": "package calc\n"})
	s.review(judge.Pass).expectCalls(t, 1)
}

func TestEffortIsSent(t *testing.T) {
	got := newSession(t, fakemodel.Approve(), buildPolicy("effort: High"), testutil.Files{"calc.go": faultySource}).review(judge.Pass)
	if !strings.Contains(got.calls[0].Body, `"reasoning_effort":"high"`) {
		t.Error(got.calls[0].Body)
	}
}

func TestFinderThatOnlyCallsToolsIsBoundedAndNeverPasses(t *testing.T) {
	script := func(c fakemodel.Call) fakemodel.Reply { return callTool("search", "", fmt.Sprint(len(c.User)))(c) }
	if got := newSmallSession(t, script).review(judge.Incomplete); len(got.calls) > 6 {
		t.Errorf("%d calls", len(got.calls))
	}
}

func TestDollarCeilingWithoutAPriceIsAnErrorBeforeAnyCall(t *testing.T) {
	for _, policy := range []string{"", "\nverifier: openai:second\nprices: {\"openai:fake\": {input: 1, output: 1}}"} {
		got := newSession(t, fakemodel.Approve(), buildPolicy("ceilings: {usd: 5}"+policy), testutil.Files{"calc.go": faultySource}).review(judge.Incomplete)
		got.expectCalls(t, 0)
		if !strings.Contains(got.Files[0].Reason, "add prices") {
			t.Errorf("files: %+v", got.Files)
		}
	}
}

func TestDefaultDollarCeilingIsShownOnlyWithAPrice(t *testing.T) {
	for policy, isShown := range map[string]bool{"concurrency: 4": false, `prices: {"openai:fake": {input: 1, output: 1}}`: true} {
		got := newSession(t, fakemodel.Approve(), buildPolicy(policy), testutil.Files{"calc.go": faultySource}).review(judge.Pass)
		if strings.Contains(got.output, "$20") != isShown || (got.Model.Ceilings.USD > 0) != isShown {
			t.Errorf("%s: ceilings %+v", policy, got.Model.Ceilings)
		}
	}
}

func TestCachedTokensHaveTheirOwnPrices(t *testing.T) {
	body := fmt.Sprintf(`{"choices":[{"message":{"content":%q},"finish_reason":"stop"}],`, emptyReply) +
		`"usage":{"prompt_tokens":1000000,"completion_tokens":0,"prompt_tokens_details":{"cached_tokens":500000,"cache_write_tokens":400000}}}`
	policy := buildPolicy(`prices: {"openai:fake": {input: 10, output: 10, cache-read: 1}}`)
	got := newSession(t, fakemodel.Always(fakemodel.Reply{Body: body}), policy, testutil.Files{"calc.go": faultySource}).review(judge.Pass)
	if got.Usage.Cost() != "$6.50" || got.Usage.CachedTokens != 500_000 {
		t.Errorf("usage: %+v", got.Usage)
	}
}
