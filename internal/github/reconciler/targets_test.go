package reconciler

import (
	"reflect"
	"testing"
)

const (
	pullIssueFields = `"issue":{"number":7,"pull_request":{}},`
	// Both repositories have id 1 unless a test case overrides it.
	completedRunFields = `"action":"completed","repository":{"id":1},"workflow_run":{"head_sha":"abc","head_repository":{"id":1},`
	checkRunFields     = `"sender":{"login":"writer"},"check_run":{"name":"loopward audit","head_sha":"abc","external_id":"7:x"}`
)

var eventCases = []struct {
	name, event, fields string
	want                *Target
}{
	{"push", "pull_request", `"action":"synchronize","pull_request":{"number":7,"head":{"sha":"abc"}}`, &Target{Number: 7, Head: "abc"}},
	{"retarget", "pull_request_target", `"action":"edited","pull_request":{"number":7}`, &Target{Number: 7}},
	{"assignment", "pull_request", `"action":"assigned","pull_request":{"number":7}`, nil},
	{"own label", "pull_request", `"action":"labeled","pull_request":{"number":7},"sender":{"type":"Bot"},"label":{"name":"loopward:needs-human"}`, nil},
	{"approval", "pull_request_review", `"action":"submitted","pull_request":{"number":7},"review":{"state":"approved"}`, &Target{Number: 7, Passive: true}},
	{"review that decides nothing", "pull_request_review", `"action":"submitted","pull_request":{"number":7},"review":{"state":"commented"}`, nil},

	{"command", "issue_comment", pullIssueFields + `"action":"created","comment":{"body":"Fine.\n\n/loopward approve"}`, &Target{Number: 7, Passive: true}},
	{"command edited away", "issue_comment", pullIssueFields + `"action":"edited","comment":{"body":"No."},"changes":{"body":{"from":"/loopward approve"}}`, &Target{Number: 7, Passive: true}},
	{"comment that may have replaced a run", "issue_comment", pullIssueFields + `"action":"created","comment":{"body":"/LoopwardX"}`, &Target{Number: 7, Passive: true}},
	{"command on an issue", "issue_comment", `"issue":{"number":7},"action":"created","comment":{"body":"/loopward help"}`, nil},
	{"own edit", "issue_comment", pullIssueFields + `"action":"edited","sender":{"type":"Bot"},"comment":{"body":"<!-- loopward:sticky -->","user":{"type":"Bot"}}`, nil},
	{"sticky comment deleted", "issue_comment", pullIssueFields + `"action":"deleted","comment":{"body":"<!-- loopward:sticky -->","user":{"type":"Bot"}}`, &Target{Number: 7, Passive: true}},

	{"run of a branch", "workflow_run", completedRunFields + `"event":"push","pull_requests":[{"number":7,"base":{"repo":{"id":1}}},{"number":9,"base":{"repo":{"id":2}}}]}`, &Target{Number: 7}},
	{"run of a fork", "workflow_run", completedRunFields + `"event":"pull_request_review","pull_requests":[]}`, &Target{Head: "abc", Passive: true}},
	{"run of main", "workflow_run", completedRunFields + `"event":"push"}`, nil},
	{"relayed group", "workflow_run", completedRunFields + `"event":"merge_group","head_branch":"gh-readonly-queue/release/pr-1/pr-7-def"}`, &Target{Head: "abc", Queue: "release/pr-1"}},
	{"group", "merge_group", `"action":"checks_requested","merge_group":{"head_sha":"abc","base_ref":"refs/heads/main"}`, &Target{Head: "abc", Queue: "main"}},
	{"group that ended", "merge_group", `"action":"destroyed"`, nil},

	{"button", "check_run", `"action":"requested_action","requested_action":{"identifier":"approve:loop"},` + checkRunFields,
		&Target{Number: 7, Passive: true, Press: &ButtonPress{Button: loopButton, Login: "writer", Head: "abc"}}},
	{"re-run", "check_run", `"action":"rerequested",` + checkRunFields, &Target{Number: 7, Passive: true, Press: &ButtonPress{Button: retryButton, Login: "writer", Head: "abc"}}},
	{"own check run", "check_run", `"action":"completed",` + checkRunFields, nil},

	{"dispatch", "workflow_dispatch", `"inputs":{"pull-request":" #7"}`, &Target{Number: 7}},
	{"dispatch with a number", "workflow_dispatch", `"inputs":{"pull-request":7}`, &Target{Number: 7}},
	{"dispatch without", "workflow_dispatch", `"inputs":null`, &Target{Sweep: true}},
	{"schedule", "schedule", `"schedule":"0 * * * *"`, &Target{Sweep: true}},
}

func TestTargets(t *testing.T) {
	for _, c := range eventCases {
		var expected []Target
		if c.want != nil {
			expected = []Target{*c.want}
		}
		if got, err := ParseTargets(c.event, []byte("{"+c.fields+"}")); err != nil || !reflect.DeepEqual(got, expected) {
			t.Errorf("%s: got %+v, %v", c.name, got, err)
		}
	}
}

func TestInvalidPayloadIsError(t *testing.T) {
	for _, payload := range []string{``, `[]`, `{"inputs":{"pull-request":"latest"}}`, `{"repository":{"full_name":"../../x"}}`} {
		if got, err := ParseTargets("workflow_dispatch", []byte(payload)); err == nil {
			t.Errorf("payload %s: expected an error, got %+v", payload, got)
		}
	}
}

func FuzzTargets(f *testing.F) {
	for _, c := range eventCases {
		f.Add(c.event, []byte("{"+c.fields+"}"))
	}
	f.Fuzz(func(t *testing.T, event string, payload []byte) {
		targets, _ := ParseTargets(event, payload)
		for _, target := range targets {
			if target.Number <= 0 && target.Head == "" && !target.Sweep {
				t.Errorf("target %+v has no number, head or sweep flag", target)
			}
		}
	})
}
