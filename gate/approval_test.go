package gate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/judge"
)

// newDBGateSettings returns settings with one gate, db, that every test change
// raises.
func newDBGateSettings(edit ...func(*gate.Rule)) gate.Settings {
	rule := gate.Rule{Paths: []string{"db/**"}, Label: "db-ok"}
	for _, f := range edit {
		f(&rule)
	}
	return gate.Settings{Gates: map[string]gate.Rule{"db": rule}}
}

var approvalActions = map[string]func(p *fakePullRequest, login string){
	"review":         func(p *fakePullRequest, login string) { p.submitReview(login, gate.Approved) },
	"label":          func(p *fakePullRequest, login string) { p.addLabel(login, "db-ok") },
	"command":        func(p *fakePullRequest, login string) { p.postComment(login, "/loopward approve db HEAD") },
	"every gate":     func(p *fakePullRequest, login string) { p.postComment(login, "/loopward approve HEAD") },
	"bare command":   func(p *fakePullRequest, login string) { p.postComment(login, "/loopward approve") },
	"the line shown": func(p *fakePullRequest, login string) { p.postComment(login, p.startRun().findGate("db").Command) },
}

func expectOutcome(t *testing.T, p *fakePullRequest, expected judge.Outcome) runResult {
	t.Helper()
	r := p.executeRun()
	if r.Outcome != expected {
		t.Fatalf("the outcome is %s, expected %s\nreasons: %+v\ngates: %+v", r.Outcome, expected, r.Reasons, r.Decision.Gates)
	}
	return r
}

func expectUncounted(t *testing.T, g gate.Gate, substring string) {
	t.Helper()
	if !slices.ContainsFunc(g.RejectedApprovals, func(a gate.Approval) bool { return strings.Contains(a.RejectionText, substring) }) {
		t.Errorf("no rejected approval contains %q: %+v", substring, g.RejectedApprovals)
	}
}

func TestApprovalIsBoundToChangeID(t *testing.T) {
	for name, approve := range approvalActions {
		t.Run(name, func(t *testing.T) {
			p := newPullRequest(content{code: 1}, newDBGateSettings())
			if r := expectOutcome(t, p, judge.NeedsHuman); !r.NeedsMaintainer() || r.Reasons[0].Command != "/loopward approve db "+p.Head {
				t.Errorf("got %+v", r.Reasons)
			}
			approve(p, "writer")
			if g := expectOutcome(t, p, judge.Pass).findGate("db"); g.State != gate.Released || g.Approvals[0].Login != "writer" {
				t.Errorf("got %+v", g)
			}
			p.forcePush(content{code: 1})
			p.moveReviews()
			expectOutcome(t, p, judge.Pass)
			p.pushCommit(content{code: 1})
			expectOutcome(t, p, judge.Pass)

			p.forcePush(content{code: 2})
			p.moveReviews()
			expectUncounted(t, expectOutcome(t, p, judge.NeedsHuman).findGate("db"), "another change")
			again := expectOutcome(t, p, judge.NeedsHuman)
			expectUncounted(t, again.findGate("db"), "another change")
			if len(again.StaleLabels) > 0 || (name == "label" && !p.Labels[0].Removed) {
				t.Error("expected StaleLabels to list the label in exactly one run")
			}
		})
	}
}

func TestBaseChangeInvalidatesApproval(t *testing.T) {
	for name, approve := range approvalActions {
		t.Run(name, func(t *testing.T) {
			p := newPullRequest(content{code: 1}, newDBGateSettings())
			p.executeRun()
			approve(p, "writer")
			expectOutcome(t, p, judge.Pass)
			p.changeBase("scratch")
			p.changeBase("main")
			expectUncounted(t, expectOutcome(t, p, judge.NeedsHuman).findGate("db"), "base branch has changed")
			p.postComment("writer", "/loopward approve HEAD")
			expectOutcome(t, p, judge.Pass)
		})
	}
}

func TestUnauthorizedApprovalIsRejected(t *testing.T) {
	for name, approve := range approvalActions {
		for login, expectedRejection := range map[string]string{"author": "author", "stranger": "write permission", "triager": "write permission", "helper[bot]": "bot", "": "unknown"} {
			t.Run(name+" by "+login, func(t *testing.T) {
				p := newPullRequest(content{code: 1}, newDBGateSettings())
				p.executeRun()
				approve(p, login)
				expectUncounted(t, expectOutcome(t, p, judge.NeedsHuman).findGate("db"), expectedRejection)
			})
		}
	}
}

func TestStaleOrTamperedApprovalIsRejected(t *testing.T) {
	other := content{code: 2}
	for name, c := range map[string]struct {
		setUp             func(*fakePullRequest)
		expectedRejection string
	}{
		"a push races a command": {func(p *fakePullRequest) {
			seen := p.Head
			p.pushCommit(other)
			p.executeRun()
			p.postComment("writer", "/loopward approve "+seen)
		}, "another change"},
		"a push races a bare command": {func(p *fakePullRequest) {
			p.pushCommit(other)
			p.executeRun()
			p.postComment("writer", "/loopward approve")
		}, "more than one head"},
		"a push races a label": {func(p *fakePullRequest) { p.pushCommit(other); p.addLabel("writer", "db-ok") }, "before loopward had reported"},
		"a label during the run": {func(p *fakePullRequest) {
			p.pushCommit(other)
			r := p.startRun()
			p.addLabel("writer", "db-ok")
			p.finishRun(r)
		}, "before loopward had reported"},
		"a label in the same second as the status": {func(p *fakePullRequest) {
			p.addLabel("writer", "db-ok")
			p.Labels[0].AddedAt = p.statuses[p.Head][0].CreatedAt
		}, "before loopward had reported"},
		"a label that was taken off":       {func(p *fakePullRequest) { p.addLabel("writer", "db-ok"); p.executeRun(); p.Labels[0].Removed = true }, "removed"},
		"a label renamed into an approval": {func(p *fakePullRequest) { p.addLabel("writer", "db-ok"); _, p.Labels[0].UpdatedAt = p.nextEvent() }, "renamed"},
		"a review moves to a new head": {func(p *fakePullRequest) {
			p.submitReview("writer", gate.Approved)
			p.forcePush(other)
			p.moveReviews()
			p.executeRun()
		}, "before loopward had reported"},
		"a head returns under a label and a review": {func(p *fakePullRequest) {
			first := p.Head
			p.pushCommit(other)
			p.addLabel("writer", "db-ok")
			p.submitReview("writer", gate.Approved)
			p.moveHeadTo(first)
			p.moveReviews()
		}, "before loopward had reported"},
		"a late status for a head that left and returns": {func(p *fakePullRequest) {
			first := p.Head
			p.pushCommit(other)
			second := p.Head
			late := p.startRun()
			p.moveHeadTo(first)
			p.finishRun(late)
			p.addLabel("writer", "db-ok")
			p.moveHeadTo(second)
		}, "before loopward had reported"},
		"a status from another pull request": {func(p *fakePullRequest) {
			p.Number++
			p.addLabel("writer", "db-ok")
		}, "before loopward had reported"},
		"a command while the base was another": {func(p *fakePullRequest) {
			p.changeBase("scratch")
			p.postComment("writer", "/loopward approve HEAD")
			p.changeBase("main")
		}, "the base moved"},
		"two commits share twelve digits": {func(p *fakePullRequest) {
			p.pushCommit(other)
			p.postComment("writer", "/loopward approve HEAD")
			collidingSHA := p.Head[:12] + strings.Repeat("0", 28)
			p.commits[collidingSHA] = commit{code: 3}
			p.moveHeadTo(collidingSHA)
		}, "two commits"},
		"an edited comment": {func(p *fakePullRequest) {
			p.postComment("writer", "/loopward approve HEAD")
			p.Comments[0].Edited = true
		}, "edited"},
		"a dismissed review": {func(p *fakePullRequest) {
			p.submitReview("writer", gate.Approved)
			p.executeRun()
			p.Reviews[0].State = gate.Dismissed
		}, "dismissed"},
		"a dismissed request for changes": {func(p *fakePullRequest) {
			p.submitReview("writer", gate.Approved)
			p.submitReview("writer", gate.Dismissed)
		}, "later review"},
		"a lost ledger and a bare command": {func(p *fakePullRequest) {
			p.pushCommit(other)
			p.memory = gate.Memory{}
			p.HasEarlierHeads = true
			p.executeRun()
			p.postComment("writer", "/loopward approve")
		}, "more than one head"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPullRequest(content{code: 1}, newDBGateSettings())
			p.executeRun()
			c.setUp(p)
			expectUncounted(t, expectOutcome(t, p, judge.NeedsHuman).findGate("db"), c.expectedRejection)
			expectOutcome(t, p, judge.NeedsHuman)
		})
	}
}

func TestApprovalRemainsValidAfterRebaseBeforeNextRun(t *testing.T) {
	for _, name := range []string{"review", "command"} {
		for how, rebase := range map[string]func(*fakePullRequest, content){"merge": (*fakePullRequest).pushCommit, "rebase": (*fakePullRequest).forcePush} {
			t.Run(name+" then "+how, func(t *testing.T) {
				p := newPullRequest(content{code: 1}, newDBGateSettings())
				p.executeRun()
				approvalActions[name](p, "writer")
				rebase(p, content{code: 1})
				expectOutcome(t, p, judge.Pass)
			})
		}
	}
}

func TestTestsGateApprovalPersistsWhileTriggersAreUnchanged(t *testing.T) {
	p := newPullRequest(content{code: 1, tests: 1}, gate.Settings{})
	p.executeRun()
	p.submitReview("writer", gate.Approved)
	expectOutcome(t, p, judge.Pass)
	for code := range 30 {
		p.pushCommit(content{code: code + 2, tests: 1})
		expectOutcome(t, p, judge.Pass)
	}
	p.pushCommit(content{code: 2, tests: 2})
	expectUncounted(t, expectOutcome(t, p, judge.NeedsHuman).findGate("tests"), "what raises the gate has changed")
}

func TestApprovalDoesNotCoverSecretInIntermediateCommit(t *testing.T) {
	p := newPullRequest(content{code: 1}, gate.Settings{})
	p.executeRun()
	p.submitReview("writer", gate.Approved)
	p.executeRun()
	p.pushCommit(content{code: 1})
	p.editCase = func(c *gate.Case) {
		c.Findings = append(c.Findings, judge.Finding{ID: "5ec", Rule: "secret/key", Path: "gone.txt", Gate: judge.GatePolicy})
	}
	expectOutcome(t, p, judge.NeedsHuman)
}

func TestSelfApproval(t *testing.T) {
	for name, approve := range approvalActions {
		for _, forbidden := range []bool{false, true} {
			p := newPullRequest(content{code: 1}, newDBGateSettings())
			p.Author.Login = "admin"
			p.settings.ForbidSelfApproval = forbidden
			p.executeRun()
			approve(p, "admin")
			namesCommit := name == "command" || name == "every gate" || name == "the line shown"
			if r := p.executeRun(); (r.Outcome == judge.Pass) != (namesCommit && !forbidden) || (r.Outcome == judge.Pass && !r.findGate("db").Approvals[0].IsSelfApproval) {
				t.Errorf("%s, forbidden %v: %s with %+v", name, forbidden, r.Outcome, r.findGate("db"))
			}
		}
	}
}

func TestVetoPersistsUntilSameUserApproves(t *testing.T) {
	for name, veto := range map[string]func(*fakePullRequest){
		"deny":                func(p *fakePullRequest) { p.postComment("maintainer", "/loopward deny not before the release") },
		"deny of the gate":    func(p *fakePullRequest) { p.postComment("maintainer", "/loopward deny DB: needs an index") },
		"request for changes": func(p *fakePullRequest) { p.submitReview("maintainer", gate.ChangesRequested) },
		"deleted deny": func(p *fakePullRequest) {
			p.postComment("maintainer", "/loopward deny no")
			p.executeRun()
			p.Comments = nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPullRequest(content{code: 1}, newDBGateSettings())
			p.executeRun()
			p.submitReview("writer", gate.Approved)
			veto(p)
			if g := expectOutcome(t, p, judge.NeedsHuman).findGate("db"); g.State != gate.Vetoed || g.Vetoes[0].Login != "maintainer" {
				t.Errorf("got %+v", g)
			}
			p.pushCommit(content{code: 2})
			p.postComment("writer", "/loopward approve HEAD")
			expectOutcome(t, p, judge.NeedsHuman)
			p.postComment("maintainer", "/loopward approve HEAD")
			expectOutcome(t, p, judge.Pass)
		})
	}
}

func TestUnauthorizedVetoIsIgnored(t *testing.T) {
	p := newPullRequest(content{code: 1}, newDBGateSettings())
	p.executeRun()
	p.submitReview("writer", gate.Approved)
	for _, login := range []string{"stranger", "triager", "helper[bot]"} {
		p.postComment(login, "/loopward deny no")
		p.submitReview(login, gate.ChangesRequested)
	}
	expectOutcome(t, p, judge.Pass)
}

func TestFailedPermissionLookupKeepsVetoAndRejectsApproval(t *testing.T) {
	p := newPullRequest(content{code: 1}, newDBGateSettings())
	p.editCase = func(c *gate.Case) { delete(c.Snapshot.Permissions, "maintainer") }
	p.executeRun()
	p.submitReview("maintainer", gate.Approved)
	expectUncounted(t, expectOutcome(t, p, judge.NeedsHuman).findGate("db"), "could not be read")
	p.submitReview("writer", gate.Approved)
	p.postComment("maintainer", "/loopward deny no")
	expectOutcome(t, p, judge.NeedsHuman)
}
