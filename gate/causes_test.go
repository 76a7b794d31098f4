package gate_test

import (
	"reflect"
	"testing"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/gate/command"
	"github.com/org/loopward/judge"
)

func TestDecisionContainsTypedReasons(t *testing.T) {
	p := newPullRequest(content{code: 1}, newDBGateSettings())
	p.executeRun()
	approvedHead := p.Head
	p.submitReview("writer", gate.Approved)
	p.executeRun()
	p.pushCommit(defectiveContent)
	p.postComment("writer", "/loopward override HEAD urgent")
	result := expectOutcome(t, p, judge.Blocked)

	insufficientPermission := &gate.Rejection{Kind: gate.RejectionInsufficientPermission, Login: "writer", Required: gate.Maintain, Actual: gate.Write}
	for name, c := range map[string]struct{ actual, expected any }{
		"finding cause": {
			result.Reasons[0].Cause,
			gate.Cause{Kind: gate.CauseFindings, Count: 1, Finding: defectiveContent.getDefectID(), Location: "db/code.go", Detail: "conflict/marker"},
		},
		"gate cause": {result.Reasons[1].Cause, gate.Cause{Kind: gate.CauseGateWaiting, Gate: "db"}},
		"triggers": {
			result.findGate("db").Triggers,
			[]gate.Trigger{{Kind: gate.TriggerPaths, Paths: gate.PathSample{First: []string{"db/code.go"}, Total: 1}}},
		},
		"stale approval": {result.findGate("db").RejectedApprovals[0].Rejection, &gate.Rejection{Kind: gate.RejectionDifferentChange, Commit: approvedHead}},
		"refusal":        {result.Refused[0].Rejection, insufficientPermission},
		"reply": {
			result.Replies[0].Responses,
			[]gate.Response{{Kind: gate.ResponseRejected, Verb: command.Override, Rejection: insufficientPermission}},
		},
	} {
		if !reflect.DeepEqual(c.actual, c.expected) {
			t.Errorf("%s: got %+v, expected %+v", name, c.actual, c.expected)
		}
	}
}
