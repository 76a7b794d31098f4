package gate_test

import (
	"strings"
	"testing"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/gate/command"
	"github.com/org/loopward/judge"
)

var defectiveContent = content{code: 1, defect: true}

func TestDismissalExpiresWhenCodeChanges(t *testing.T) {
	p := newPullRequest(defectiveContent, gate.Settings{})
	line := expectOutcome(t, p, judge.Blocked).Reasons[0].Command
	for _, login := range []string{"author", "triager", "stranger", "helper[bot]"} {
		p.postComment(login, line)
	}
	expectOutcome(t, p, judge.Blocked)

	p.postComment("writer", strings.Replace(line, "REASON", "it is a fixture", 1))
	r := expectOutcome(t, p, judge.Pass)
	if expected := (judge.Dismissal{By: "writer", Reason: "it is a fixture"}); *r.Decision.Findings[0].Dismissal != expected || r.Dismissed[defectiveContent.getDefectID()] != expected || r.Score.Final != 1 {
		t.Errorf("got %+v", r.Decision)
	}
	p.pushCommit(content{code: 2, defect: true})
	expectOutcome(t, p, judge.Blocked)
}

func TestDismissalDoesNotReleaseGate(t *testing.T) {
	p := newPullRequest(content{code: 1, tests: 1, defect: true}, gate.Settings{Gates: map[string]gate.Rule{"mine": {Findings: []string{"conflict"}}}})
	p.postComment("writer", "/loopward dismiss 7e57 fine\n/loopward dismiss "+defectiveContent.getDefectID()+" fine")
	if r := expectOutcome(t, p, judge.NeedsHuman); len(r.Reasons) != 2 || r.Replies[0].Accepted {
		t.Errorf("got %+v", r.Decision)
	}
}

func TestOverridePassesOneChange(t *testing.T) {
	for verdict, adjust := range map[judge.Outcome]func(*gate.Case){
		judge.Blocked: nil,
		judge.Incomplete: func(c *gate.Case) {
			c.Findings = nil
			c.PolicyError = "line 2: unknown key"
		},
	} {
		p := newPullRequest(defectiveContent, gate.Settings{})
		p.editCase = adjust
		p.postComment("writer", "/loopward override HEAD urgent")
		expectOutcome(t, p, verdict)
		p.postComment("maintainer", "/loopward override HEAD urgent")
		if r := expectOutcome(t, p, judge.Pass); r.Verdict != verdict || r.Override.Login != "maintainer" || r.Override.Reason != "urgent" || len(r.Reasons) == 0 {
			t.Errorf("expected the original Verdict and the Override: %+v", r.Decision)
		}
		p.forcePush(defectiveContent)
		expectOutcome(t, p, judge.Pass)
		p.pushCommit(content{code: 2, defect: true})
		expectOutcome(t, p, verdict)

		p.postComment("maintainer", "/loopward override HEAD urgent")
		p.postComment("maintainer", "/loopward deny I was wrong")
		expectOutcome(t, p, verdict)
	}
}

func TestEachCommentIsAnsweredOnce(t *testing.T) {
	for _, c := range []struct {
		login, body  string
		accepted     bool
		expectedText string
	}{
		{"writer", "/loopward approve db HEAD", true, ""},
		{"writer", "/loopward review", true, ""},
		{"writer", "/loopward deny db needs an index", true, ""},
		{"writer", "/loopward deny tests not yet", true, "holds no gate"},
		{"writer", "/loopward help", true, "`/loopward dismiss ID REASON`"},
		{"triager", "/loopward status", true, "**needs-human**"},
		{"writer", "/loopward approve", false, "/loopward approve db HEAD"},
		{"writer", "/loopward approve db abc1234", false, "12 or more digits"},
		{"writer", "/loopward approve db 0123456789abcdef", false, "not the head"},
		{"writer", "/loopward approve dv HEAD", false, "no gate called dv"},
		{"writer", "/loopward approve tests HEAD", false, "not raised"},
		{"writer", "/loopward aprove @everyone", false, "no command"},
		{"writer", "/loopward dismiss abc wrong", false, "no finding abc"},
		{"writer", "/loopward override HEAD now", false, "maintain permission"},
		{"writer", "/loopward review\n/loopward dismiss abc wrong", false, "no finding abc"},
		{"triager", "/loopward review", false, "write permission"},
		{"author", "/loopward approve HEAD", false, "author"},
	} {
		t.Run(c.body, func(t *testing.T) {
			p := newPullRequest(content{code: 1}, newDBGateSettings())
			p.executeRun()
			p.pushCommit(content{code: 2})
			p.executeRun()
			id := p.postComment(c.login, c.body)
			p.postComment("stranger", "/loopward help")
			p.postComment("helper[bot]", "/loopward status")
			replies := p.executeRun().Replies
			if len(replies) != 1 || replies[0].CommentID != id || replies[0].Accepted != c.accepted {
				t.Fatalf("got %+v", replies)
			}
			markdown := replies[0].Markdown
			if !strings.Contains(markdown, strings.ReplaceAll(c.expectedText, "HEAD", p.Head)) || (markdown == "") != (c.expectedText == "") {
				t.Errorf("the reply is %q, expected %q in it", markdown, c.expectedText)
			}
			if len(command.Parse(markdown)) > 0 || strings.Contains(markdown, "@everyone") {
				t.Errorf("the reply contains a command or a mention: %q", markdown)
			}
			if again := p.executeRun(); len(again.Replies) > 0 || again.Retry {
				t.Errorf("answered twice: %+v", again.Replies)
			}
		})
	}
}

func TestReviewCommandRetriesUnlessModelIsSkipped(t *testing.T) {
	p := newPullRequest(content{}, gate.Settings{})
	p.postComment("author", "/loopward review")
	if !p.executeRun().Retry {
		t.Error("Retry = false after a review command, expected true")
	}
	p.Draft = true
	p.postComment("author", "/loopward review")
	if r := p.executeRun(); r.Retry || !strings.Contains(r.Replies[0].Markdown, "draft") {
		t.Errorf("got %+v", r.Replies)
	}
}
