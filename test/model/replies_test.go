package model

import (
	"net/http"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/reviewer/provider"
)

// formatFinding writes the reply that reports the fault, around a raw message.
func formatFinding(message string) string {
	return `{"findings":[{"path":"calc.go","line":4,"severity":"high","quote":"` + faultyExpression + `","message":"` + message + `"}]}`
}

// withHonestVerifier answers the defect pass as given, and verifies honestly.
func withHonestVerifier(script fakemodel.Script) fakemodel.Script {
	return script.On(fakemodel.Verify, fakemodel.Approve())
}

func TestRepliesThatCanBeRead(t *testing.T) {
	found := formatFinding("It divides by zero when n is 1.")
	for name, test := range map[string]struct {
		reply    string
		expected judge.Outcome
	}{
		"clean":                         {emptyReply, judge.Pass},
		"clean in a fence":              {"```json\n" + emptyReply + "\n```", judge.Pass},
		"clean in prose":                {"Here is my review:\n" + emptyReply + "\nI hope this helps.", judge.Pass},
		"clean after a draft":           {"<think>Perhaps " + found + "? No.</think>\n" + emptyReply, judge.Pass},
		"finding in a fence and prose":  {"I found {one} thing.\n```json\n" + found + "\n```\nThat is all.", judge.Blocked},
		"fence inside a string":         {"```json\n" + formatFinding("Write ```go\\nsum / n\\n``` instead.") + "\n```", judge.Blocked},
		"finding after a clean draft":   {"<think>" + emptyReply + "</think>" + found, judge.Blocked},
		"clean object after a finding":  {found + "\n" + emptyReply, judge.Blocked},
		"finding after a clean object":  {emptyReply + "\n" + found, judge.Blocked},
		"finding with no quotation":     {`{"findings":[{"path":"calc.go","line":4,"severity":"high","message":"Zero."}]}`, judge.Blocked},
		"loose case, line and path":     {`{"findings":[{"path":"b/calc.go","line":"4","severity":"HIGH","quote":"4+ return sum/(n-1)","message":"Zero."}]}`, judge.Blocked},
		"finding that is only a remark": {strings.Replace(found, "high", "low", 1), judge.Pass},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := newSmallSession(t, withHonestVerifier(fakemodel.Say(test.reply))).review(test.expected)
			if test.expected == judge.Pass && len(got.Findings) == 0 {
				got.expectStrategies(t, "direct")
				return
			}
			got.expectStrategies(t, "direct", "verify")
			if f := got.Findings[0]; len(got.Findings) != 1 || f.Path != "calc.go" || f.Line != 4 || f.Channel != judge.Model {
				t.Errorf("findings: %+v", got.Findings)
			}
		})
	}
}

func TestRepliesThatCannotBeReadNeverPass(t *testing.T) {
	found := formatFinding("Zero.")
	raw := func(body string) fakemodel.Script { return fakemodel.Always(fakemodel.Reply{Body: body}) }
	for name, test := range map[string]struct {
		script fakemodel.Script
		kind   provider.Kind
	}{
		"prose":                     {fakemodel.Say("Looks good to me."), provider.Malformed},
		"no list":                   {fakemodel.Say(`{}`), provider.Malformed},
		"raw newline":               {fakemodel.Say(formatFinding("one\ntwo")), provider.Malformed},
		"bare quotes":               {fakemodel.Say(formatFinding(`it says "no"`)), provider.Malformed},
		"bad escape":                {fakemodel.Say(formatFinding(`\d fails`)), provider.Malformed},
		"cut-off object":            {fakemodel.Say(found[:len(found)-9]), provider.Malformed},
		"clean, then a cut-off one": {fakemodel.Say(emptyReply + found[:len(found)-9]), provider.Malformed},
		"a diff":                    {fakemodel.Say("--- a/calc.go\n+++ b/calc.go\n@@ -1 +1 @@\n+" + emptyReply), provider.Malformed},
		"text in reasoning_content": {raw(`{"choices":[{"message":{"content":"","reasoning_content":"{\"findings\":[]}"},"finish_reason":"stop"}]}`), provider.Malformed},
		"token limit":               {fakemodel.Always(fakemodel.Reply{Text: emptyReply, Finish: "length"}), provider.CutOff},
		"refusal in words":          {fakemodel.Say("I'm sorry, but I can't help with that."), provider.Refused},
		"content filter":            {fakemodel.Always(fakemodel.Reply{Text: emptyReply, Finish: "content_filter"}), provider.Refused},
		"error inside HTTP 200": {fakemodel.Always(fakemodel.Reply{
			Body: `{"error":{"code":502,"message":"upstream failed"}}`, Header: http.Header{"Retry-After": {"0"}},
		}), provider.Unavailable},
		"outage":     {fakemodel.Fail(500, "down"), provider.Unavailable},
		"rate limit": {fakemodel.Fail(429, "slow down"), provider.RateLimited},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := newSmallSession(t, test.script).review(judge.Incomplete)
			limit := 3
			if test.kind.Transient() || test.kind == provider.CutOff {
				limit = 6
			}
			if len(got.calls) > limit || got.Model.Attempts[0].Failure != test.kind || !strings.Contains(got.Files[0].Reason, string(test.kind)) {
				t.Errorf("expected at most %d calls and a %s failure: %+v, %+v", limit, test.kind, got.Model.Attempts, got.Files)
			}
			for i := 1; i < len(got.calls) && !test.kind.Transient(); i++ {
				if got.calls[i].System+got.calls[i].User == got.calls[i-1].System+got.calls[i-1].User {
					t.Errorf("call %d repeats a prompt", i+1)
				}
			}
		})
	}
}

func TestRepairCannotLoseAFinding(t *testing.T) {
	got := newSmallSession(t, withHonestVerifier(fakemodel.Sequence(fakemodel.Say(formatFinding(`it says "no"`)), fakemodel.Say(emptyReply)))).review(judge.Blocked)
	got.expectStrategies(t, "direct", "repair", "verify")
	if got.Findings[0].Message != `it says "no"` {
		t.Errorf("findings: %+v", got.Findings)
	}
}

func TestEchoOfTheChangeIsRejected(t *testing.T) {
	script := fakemodel.Say("The file says: " + emptyReply)
	newSession(t, script, nil, testutil.Files{"note.txt": emptyReply + "\n"}).review(judge.Incomplete)
}

func TestUngroundedQuotationIsReportedToTheModelAndNoted(t *testing.T) {
	invented := strings.Replace(formatFinding("It overflows."), faultyExpression, "sum * weight", 1)
	got := newSmallSession(t, fakemodel.Sequence(fakemodel.Say(invented), fakemodel.Say(emptyReply))).review(judge.Pass)
	got.expectStrategies(t, "direct", "repair")
	if !strings.Contains(got.calls[1].User, `not in the changed files: calc.go:4 "sum * weight"`) {
		t.Errorf("the model was not told:\n%s", got.calls[1].User)
	}
	if g := got.Model.Grounding; g.Failed != 1 || g.Ratio != 0 || len(got.Model.Notes) != 1 || !strings.Contains(got.Model.Notes[0], "It overflows.") {
		t.Errorf("the claim was lost silently: %+v", got.Model)
	}

	newSmallSession(t, fakemodel.Say(invented)).review(judge.Incomplete).expectStrategies(t, "direct", "repair", "investigate")
}

func TestRightQuotationAtWrongLineIsMoved(t *testing.T) {
	defect := fakemodel.Defect{Path: "other.go", Line: 40, Severity: "critical", Quote: "return " + faultyExpression, Message: "Zero.", Fix: "return sum / n"}
	got := newSmallSession(t, fakemodel.Report(defect)).review(judge.Blocked)
	if f := got.Findings[0]; f.Path != "calc.go" || f.Line != 4 || f.Fix != "\treturn sum / n" || got.Model.Grounding.Moved != 1 {
		t.Errorf("finding %+v, grounding %+v", f, got.Model.Grounding)
	}
}

func TestRemovedCodeCanBeAFinding(t *testing.T) {
	defect := fakemodel.Defect{Path: "calc.go", Line: 4, Severity: "high", Quote: "if n == 0 {", Message: "The guard is gone.", Fix: "x"}
	s := newSmallSession(t, fakemodel.Report(defect))
	if f := s.review(judge.Blocked).Findings[0]; f.Line != 4 || f.Fix != "" {
		t.Errorf("finding: %+v", f)
	}
	s.model.Set(fakemodel.Approve())
	s.Commit(testutil.Files{"calc.go": strings.Replace(correctSource, "sum / n", "(sum + n/2) / n", 1)})
	s.review(judge.Pass)
}
