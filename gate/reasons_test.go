package gate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/judge"
)

// The first reason is all that a commit status shows.
func TestFirstReasonHasHighestPriority(t *testing.T) {
	finding := func(severity judge.Severity, path, message string) judge.Finding {
		return judge.Finding{ID: path, Channel: judge.Checks, Rule: "lint/x", Severity: severity, Path: path, Line: 7, Message: message}
	}
	withFindings := func(findings ...judge.Finding) func(*fakePullRequest) {
		return func(p *fakePullRequest) {
			p.editCase = func(c *gate.Case) { c.Findings = append(c.Findings, findings...) }
		}
	}
	for expected, prepare := range map[string]func(*fakePullRequest){
		"1 finding to fix, at a.go:7: It leaks, e.g. on errors.": withFindings(finding(judge.High, "a.go", "It leaks,\ne.g. on errors. Close it.")),
		"2 findings to fix, the worst at z.go:7: A key.":         withFindings(finding(judge.High, "a.go", "It leaks."), finding(judge.Critical, "z.go", "A key.")),
		"1 finding to fix: No test ran.":                         withFindings(finding(judge.High, "", "No test ran.")),
		"writer said no: too slow. That puts the `schema` gate on hold. The change touches `db/code.go`.": func(p *fakePullRequest) {
			p.postComment("writer", "/loopward deny schema too slow")
		},
		"The review by writer does not count: it is for an earlier commit.": func(p *fakePullRequest) {
			p.submitReview("writer", gate.Approved)
			p.submitReview("stranger", gate.Approved)
			p.pushCommit(content{code: 1, tests: 2})
		},
		"So far writer approved.": func(p *fakePullRequest) {
			p.settings.Gates[judge.GateTests] = gate.Rule{Count: 2}
			p.executeRun()
			p.submitReview("writer", gate.Approved)
		},
	} {
		p := newPullRequest(content{tests: 1}, gate.Settings{Gates: map[string]gate.Rule{"schema": {Paths: []string{"db/**"}}}})
		prepare(p)
		if actual := p.executeRun().Reasons[0].Text; !strings.HasSuffix(actual, expected) {
			t.Errorf("the first reason is %q, which does not end in %q", actual, expected)
		}
	}
}

func TestRejectedCommandsAreRecorded(t *testing.T) {
	p := newPullRequest(content{defect: true}, gate.Settings{})
	p.executeRun()
	first := p.Head
	p.postComment("maintainer", "/loopward override HEAD it is urgent")
	p.postComment("writer", "/loopward override HEAD me too")
	p.postComment("author", "/loopward dismiss "+p.getHeadContent().getDefectID()+" it is fine")
	p.postComment("stranger", "/loopward approve tests HEAD\n/loopward help")
	p.executeRun()
	p.pushCommit(content{code: 1, defect: true})

	var actual []string
	for _, r := range p.executeRun().Refused {
		actual = append(actual, fmt.Sprintf("%s %s %v: %s", r.Verb, r.Login, r.IsUnauthorized, r.RejectionText))
	}
	if expected := []string{
		"override maintainer false: it is for " + first[:12] + ", which is another change",
		"override writer false: that takes maintain permission, and writer has write",
		"dismiss author false: the author of a pull request needs admin permission for that",
		"approve stranger true: the tests gate is not raised",
	}; !slices.Equal(actual, expected) {
		t.Errorf("unexpected refusals:\n%s", strings.Join(actual, "\n"))
	}

	p.pushCommit(content{tests: 1})
	if r := p.executeRun(); len(r.Refused) != 3 || len(r.findGate(judge.GateTests).RejectedApprovals) != 1 {
		t.Errorf("an approval is not listed once: %+v, %+v", r.Refused, r.Decision.Gates)
	}
}
