package model

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/judge"
)

func TestClaimInAnotherFormSurvivesACleanRepair(t *testing.T) {
	found := formatFinding("Zero.")
	for name, reply := range map[string]string{
		"another scale":    strings.Replace(found, "high", "Major", 1),
		"unknown severity": strings.Replace(found, "high", "P0", 1),
		"no severity":      strings.Replace(found, `"severity":"high",`, "", 1),
		"capitals":         strings.NewReplacer("findings", "Findings", "path", "Path", "severity", "Severity", "quote", "Quote").Replace(found),
		"other names":      strings.NewReplacer("path", "file", "quote", "code", "message", "description", `"line"`, `"line_number"`).Replace(found),
		"no path or quote": strings.NewReplacer("path", "file", "quote", "snippet").Replace(found),
		"single quotes":    strings.ReplaceAll(found, `"`, "'"),
		"plain lines":      "DEFECT high calc.go:4\nQUOTE " + faultyExpression + "\nWHY Zero.",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := newSmallSession(t, withHonestVerifier(fakemodel.Sequence(fakemodel.Say(reply), fakemodel.Say(emptyReply)))).review(judge.Blocked)
			if f := got.Findings[0]; f.Line != 4 || f.Message != "Zero." {
				t.Errorf("finding: %+v", f)
			}
		})
	}
}

func TestRepairMayRateAnUnratedClaimAsLow(t *testing.T) {
	rated := func(severity string) fakemodel.Script {
		return fakemodel.Say(strings.Replace(formatFinding("Odd."), "high", severity, 1))
	}
	newSmallSession(t, withHonestVerifier(fakemodel.Sequence(rated("style"), rated("low")))).review(judge.Pass).expectStrategies(t, "direct", "repair", "verify")
}

func TestInventedClaimIsShownBesideAnotherThatWasRefuted(t *testing.T) {
	invented := `{"path":"calc.go","line":40,"severity":"high","quote":"sum * weight","message":"It overflows."},`
	both := strings.Replace(formatFinding("Zero."), "[", "["+invented, 1)
	script := fakemodel.Sequence(fakemodel.Say(both), fakemodel.Say(formatFinding("Zero."))).On(fakemodel.Verify, refuteWithGuard)
	got := newSession(t, script, testutil.Files{"caller.go": callerSource}, testutil.Files{"calc.go": faultySource}).review(judge.Pass)
	if notes := got.Model.Notes; len(notes) != 1 || !strings.Contains(notes[0], "It overflows.") {
		t.Errorf("notes: %q", notes)
	}
}

func TestQuotationInPartsIsGrounded(t *testing.T) {
	quoting := func(quote string) fakemodel.Script {
		return fakemodel.Find(func(fakemodel.Call) []fakemodel.Defect {
			return []fakemodel.Defect{{Path: "calc.go", Line: 4, Severity: "high", Quote: quote, Message: "Zero."}}
		})
	}
	for name, quote := range map[string]string{
		"both sides of the diff": "- \treturn sum / n\n4+ \treturn " + faultyExpression,
		"an ellipsis":            "func Mean(sum, n int) int {\n\t...\n\treturn " + faultyExpression,
		"a fence":                "```go\nreturn " + faultyExpression + "\n```",
		"a ruled margin":         "4 | return " + faultyExpression,
		"escaped twice":          `n int) int {\n\treturn ` + faultyExpression,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := newSmallSession(t, quoting(quote)).review(judge.Blocked)
			got.expectStrategies(t, "direct", "verify")
			if got.Findings[0].Line != 4 {
				t.Errorf("findings: %+v", got.Findings)
			}
		})
	}
	newSmallSession(t, quoting(faultyExpression+"\n...\nsum * weight")).review(judge.Incomplete)
}

func TestFindingOnADeletedFileNeedsNoQuotation(t *testing.T) {
	script := fakemodel.Report(fakemodel.Defect{Path: "calc.go", Line: 1, Severity: "high", Message: "Callers need it."})
	s := newSession(t, script, testutil.Files{"calc.go": correctSource}, testutil.Files{"calc.go": testutil.Deleted})
	s.review(judge.Blocked).expectStrategies(t, "direct", "verify")
	s.review(judge.Blocked).expectCalls(t, 0)
}

func TestOverlongLineOfTheOldCodeIsTruncated(t *testing.T) {
	long := strings.Repeat("word ", 30_000) + "\n"
	got := newSession(t, fakemodel.Approve(), testutil.Files{"gone.js": long, "kept.js": long + "a()\n"}, testutil.Files{"gone.js": testutil.Deleted, "kept.js": long + "b()\n"}).review(judge.Pass)
	got.expectCalls(t, 1)
	if len(got.joinPrompts()) > 8000 || !strings.Contains(got.joinPrompts(), "2+ b()") {
		t.Errorf("sent %d bytes", len(got.joinPrompts()))
	}
}

func TestContentInPartsAndFractionalCountsAreRead(t *testing.T) {
	body := `{"choices":[{"message":{"content":[{"type":"thinking"},{"type":"text","text":"{\"findings\":[]}"}]},"finish_reason":"stop"}],` +
		`"usage":{"prompt_tokens":300.0,"completion_tokens":5.0}}`
	if got := newSmallSession(t, fakemodel.Always(fakemodel.Reply{Body: body})).review(judge.Pass); got.Usage.Tokens() != 305 {
		t.Errorf("usage: %+v", got.Usage)
	}
}

func TestVerdictWithNoToolIsTheAnswer(t *testing.T) {
	none := func(c fakemodel.Call) fakemodel.Reply {
		return fakemodel.Reply{Text: strings.Replace(refuteWithGuard(c).Text, `{`, `{"tool":"none","calls":[],`, 1)}
	}
	newVerifierSession(t, none).review(judge.Pass).expectCalls(t, 2)
}

func TestConcurrentFailuresDoNotOpenTheCircuitForAModelThatRecovers(t *testing.T) {
	const workers = 16
	var calls atomic.Int64
	var arrived sync.WaitGroup
	arrived.Add(workers)
	script := func(c fakemodel.Call) fakemodel.Reply {
		if n := calls.Add(1); n > 1 && n <= 1+workers {
			arrived.Done()
			arrived.Wait()
			return fakemodel.Reply{Text: "no"}
		}
		return fakemodel.Approve()(c)
	}
	newSession(t, script, buildPolicy("concurrency: 16"), buildLargeFiles(1+workers)).review(judge.Pass).expectCalls(t, 1+2*workers)
}
