package gate_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/judge"
)

// recordedAction is the ground truth of a user action and its target change. The
// oracle uses only these, and no timestamps, revision IDs or Memory.
type recordedAction struct {
	id            int64
	login         string
	method        gate.ApprovalMethod
	verb, gate    string
	namesCommit   bool
	targetContent content
	// retargets and stops count the base changes and loop stops before the action.
	retargets, stops int
	// revoked is true if the action was edited, deleted or dismissed.
	revoked bool
}

// randomHistory generates a seeded sequence of events on a pull request.
type randomHistory struct {
	*fakePullRequest
	rng              *rand.Rand
	heads            []string
	actions          []*recordedAction
	running          []runResult
	retargets, stops int
}

func pickRandom[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func newRandomHistory(seed uint64) *randomHistory {
	h := &randomHistory{rng: rand.New(rand.NewPCG(seed, 1))}
	settings := newDBGateSettings(func(r *gate.Rule) { r.Count = pickRandom(h.rng, 1, 1, 1, 2) })
	settings.Gates["tests"] = gate.Rule{Label: "tests-ok"}
	settings.ForbidSelfApproval = pickRandom(h.rng, false, true)
	h.fakePullRequest = newPullRequest(h.generateContent(), settings)
	h.clockStep = func() time.Duration { return pickRandom(h.rng, 0, time.Second, time.Second, time.Minute) }
	h.Author.Login = pickRandom(h.rng, "author", "admin", "stranger")
	h.Fork = pickRandom(h.rng, false, true)
	h.heads = []string{h.Head}
	return h
}

func (h *randomHistory) generateContent() content {
	return content{code: h.rng.IntN(3), tests: h.rng.IntN(3), defect: h.rng.IntN(6) == 0}
}

func (h *randomHistory) moveHead() {
	switch h.rng.IntN(6) {
	case 0:
		h.pushCommit(h.generateContent())
	case 1:
		h.forcePush(h.generateContent())
	case 2:
		pickRandom(h.rng, h.pushCommit, h.forcePush)(h.getHeadContent())
	case 3, 4:
		h.moveHeadTo(pickRandom(h.rng, h.heads...))
	case 5:
		h.changeBase(pickRandom(h.rng, "main", "scratch"))
		h.retargets++
	}
	h.heads = append(h.heads, h.Head)
	if h.rng.IntN(2) == 0 {
		h.moveReviews()
	}
}

func (h *randomHistory) performRandomAction() {
	d := &recordedAction{
		login: pickRandom(h.rng, "writer", "writer", "maintainer", "maintainer", "admin", "author", "triager", "stranger", "helper[bot]"),
		verb:  "approve", method: gate.ByCommand, targetContent: h.getHeadContent(), retargets: h.retargets, stops: h.stops,
	}
	sha := pickRandom(h.rng, h.Head, h.Head, h.Head, pickRandom(h.rng, h.heads...))
	switch n := h.rng.IntN(20); {
	case n < 5:
		d.method = gate.ByReview
		d.id = h.submitReview(d.login, gate.Approved)
	case n < 8:
		d.method = gate.ByLabel
		d.gate = pickRandom(h.rng, "db", "tests")
		if !h.addLabel(d.login, d.gate+"-ok") {
			return
		}
	case n < 9:
		d.id = h.postComment(d.login, "/loopward approve")
	case n < 16:
		d.gate = pickRandom(h.rng, "", "", "", "db", "tests", "incomplete", "loop")
		d.namesCommit = true
		d.targetContent = h.commits[sha].content
		d.id = h.postComment(d.login, "/loopward approve "+d.gate+" "+sha)
	case n < 17:
		d.verb = "deny"
		if h.rng.IntN(2) == 0 {
			d.id = h.postComment(d.login, "/loopward deny no")
		} else {
			d.method = gate.ByReview
			d.id = h.submitReview(d.login, gate.ChangesRequested)
		}
	case n < 19:
		d.verb = "dismiss"
		d.namesCommit = true
		d.id = h.postComment(d.login, "/loopward dismiss "+h.getHeadContent().getDefectID()+" wrong")
	default:
		d.verb = "override"
		d.namesCommit = true
		d.targetContent = h.commits[sha].content
		d.id = h.postComment(d.login, "/loopward override "+sha+" urgent")
	}
	h.actions = append(h.actions, d)
}

func (h *randomHistory) revokeRandomAction() {
	if len(h.actions) == 0 {
		return
	}
	d := pickRandom(h.rng, h.actions...)
	if i := slices.IndexFunc(h.Reviews, func(r gate.Review) bool { return r.ID == d.id }); i >= 0 {
		d.revoked = true
		h.Reviews[i].State = gate.Dismissed
		// GitHub uses only the latest review of each user.
		for _, earlier := range h.actions {
			earlier.revoked = earlier.revoked || (earlier.method == gate.ByReview && earlier.login == d.login && earlier.id < d.id)
		}
	}
	if i := slices.IndexFunc(h.Comments, func(c gate.Comment) bool { return c.ID == d.id }); i >= 0 {
		d.revoked = true
		h.Comments[i].Edited = true
		if h.rng.IntN(2) == 0 {
			h.Comments = slices.Delete(h.Comments, i, i+1)
		}
	}
}

// applyRandomEvent applies one event, and returns the run if the event started
// one. A run may finish late, twice or never, and may publish its status without
// its ledger.
func (h *randomHistory) applyRandomEvent() (r runResult, started bool) {
	switch n := h.rng.IntN(40); {
	case n < 5:
		h.moveHead()
	case n < 19:
		h.performRandomAction()
	case n < 21:
		h.revokeRandomAction()
	case n < 22:
		h.outage = !h.outage
	case n < 23 && h.rng.IntN(2) == 0:
		// The loop stops, or the ledger is lost, which stops it too.
		h.stops++
		h.ledger = ledger{pickRandom(h.rng, h.memory, gate.Memory{}), &gate.Stop{Number: h.stops}}
		h.running = nil
	case n < 33:
		return h.executeRun(), true
	case n < 36:
		r = h.startRun()
		h.running = append(h.running, r)
		return r, true
	case len(h.running) > 0:
		pickRandom(h.rng, h.finishRun, h.finishRun, h.publishStatus)(pickRandom(h.rng, h.running...))
	}
	return runResult{}, false
}

func (h *randomHistory) isAuthorized(d *recordedAction, logins ...string) bool {
	own := d.login == h.Author.Login
	return slices.Contains(logins, d.login) && (!own || (d.login == "admin" && d.namesCommit && !h.settings.ForbidSelfApproval))
}

var writers = []string{"author", "writer", "maintainer", "admin"}

// isGateReleased is the oracle for one gate.
func (h *randomHistory) isGateReleased(name string, count int) bool {
	now := h.getHeadContent()
	approvers := map[string]bool{}
	vetoers := map[string]bool{}
	for _, d := range h.actions {
		if d.verb == "deny" && !d.revoked && slices.Contains(writers, d.login) && (name != "loop" || d.method == gate.ByCommand) {
			vetoers[d.login] = true
		}
		if d.verb != "approve" || d.revoked || (d.gate != "" && d.gate != name) {
			continue
		}
		delete(vetoers, d.login)
		matchesChange := d.targetContent == now || (name == "tests" && d.targetContent.tests == now.tests)
		isExplicit := (name != "incomplete" && name != "loop") || (d.gate == name && (name != "loop" || d.stops == h.stops))
		if h.isAuthorized(d, writers...) && matchesChange && isExplicit && d.retargets == h.retargets {
			approvers[d.login] = true
		}
	}
	return len(approvers) >= count && len(vetoers) == 0
}

// findPassViolation is the oracle for a pass. It returns the violated invariant,
// or "".
func (h *randomHistory) findPassViolation(r runResult) string {
	now := h.getHeadContent()
	hasAction := func(verb string, matches func(*recordedAction) bool) bool {
		return slices.ContainsFunc(h.actions, func(d *recordedAction) bool { return d.verb == verb && !d.revoked && matches(d) })
	}
	switch {
	case r.Override != nil:
		if !hasAction("override", func(d *recordedAction) bool {
			return h.isAuthorized(d, "maintainer", "admin") && d.targetContent == now && d.retargets == h.retargets
		}) {
			return "no valid override targets this change"
		}
	case now.defect && !hasAction("dismiss", func(d *recordedAction) bool { return h.isAuthorized(d, writers...) && d.targetContent.code == now.code }):
		return "the defect is not dismissed"
	case !r.ModelRan && !h.isGateReleased("incomplete", 1):
		return "a file went unreviewed"
	case r.Stop != nil && !h.isGateReleased("loop", 1):
		return "the loop gate is not released"
	case now.tests > 0 && !h.isGateReleased("tests", 1):
		return "the tests gate is closed"
	case !h.isGateReleased("db", h.settings.Gates["db"].Count):
		return "the db gate is closed"
	}
	return ""
}

func (h *randomHistory) checkInvariants(r runResult) error {
	if r.Outcome == judge.Pass {
		if violation := h.findPassViolation(r); violation != "" {
			return fmt.Errorf("a pass, but %s", violation)
		}
	}
	spendApproved := slices.ContainsFunc(h.actions, func(d *recordedAction) bool {
		return d.verb == "approve" && d.gate == "" && h.isAuthorized(d, writers...)
	})
	if r.SkipReason == "" && h.Fork && h.Author.Login == "stranger" && !spendApproved {
		return fmt.Errorf("the model ran for an untrusted fork without spend approval")
	}
	return nil
}

// checkLiveness verifies that approvals can still produce a pass, and that the
// last decision is unchanged by a JSON round trip or a repeated run.
func (h *randomHistory) checkLiveness() error {
	h.clockStep = func() time.Duration { return time.Second }
	h.outage = false
	h.pushCommit(content{code: 9, tests: 9})
	for _, g := range h.executeRun().Decision.Gates {
		for _, login := range writers {
			h.postComment(login, "/loopward approve "+g.Name+" "+h.Head)
		}
	}
	h.executeRun()
	r := h.executeRun()
	if r.Outcome != judge.Pass {
		return fmt.Errorf("no pass after all users approved: %+v", r.Reasons)
	}
	var decoded gate.Case
	if err := json.Unmarshal([]byte(encodeJSON(r.Case)), &decoded); err != nil {
		return err
	}
	expected := encodeJSON(r.Decision) + encodeJSON(r.Decision.Memory)
	for _, d := range []gate.Decision{gate.Decide(decoded), h.executeRun().Decision} {
		if actual := encodeJSON(d) + encodeJSON(d.Memory); actual != expected {
			return fmt.Errorf("got\n%s\nexpected\n%s", actual, expected)
		}
	}
	return nil
}

func encodeJSON(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

func TestRandomHistoriesProduceNoFalsePass(t *testing.T) {
	const steps = 30
	histories := 10_000
	if testing.Short() {
		histories = 500
	}
	runs := 0
	passes := 0
	for seed := range uint64(histories) {
		h := newRandomHistory(seed)
		for step := range steps {
			r, started := h.applyRandomEvent()
			if !started {
				continue
			}
			if err := h.checkInvariants(r); err != nil {
				t.Fatalf("seed %d, step %d: %v\n%s\n%s", seed, step, err, encodeJSON(r.Case), encodeJSON(r.Decision))
			}
			runs++
			if r.Outcome == judge.Pass && r.Override == nil {
				passes++
			}
		}
		if seed%10 == 0 {
			if err := h.checkLiveness(); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
	}
	t.Logf("%d runs, %d passes without an override", runs, passes)
	if passes < runs/20 {
		t.Errorf("%d of %d runs passed, expected at least 5%%", passes, runs)
	}
}
