package scenarios

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
	"github.com/org/loopward/internal/testutil/fakemodel"
)

const (
	historyCount    = 200
	stepsPerHistory = 7
	schemaPolicy    = "gates:\n  schema: {paths: [db/**], label: schema-ok}\n"
)

// TestRandomHistoriesPassOnlyWhenApproved maintains an independent model of reviews and
// approvals, and checks each success status against it.
func TestRandomHistoriesPassOnlyWhenApproved(t *testing.T) {
	t.Parallel()
	var completedCount, passes, overlaps atomic.Int64
	t.Cleanup(func() {
		t.Logf("%d runs ended in success, and %d overlapped another", passes.Load(), overlaps.Load())
		if completedCount.Load() == historyCount && (passes.Load() < historyCount/4 || overlaps.Load() < historyCount/4) {
			t.Error("too few successes or overlaps: expected each in at least a quarter of the histories")
		}
	})
	for seed := range uint64(historyCount) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			h := newHistory(t, seed)
			for range stepsPerHistory {
				h.runStep()
			}
			h.mustReconcile(h.pull)
			h.assertPassIsJustified()
			completedCount.Add(1)
			passes.Add(h.passCount)
			overlaps.Add(h.overlapCount)
		})
	}
}

// changeKey identifies a change by its content and base branch.
type changeKey struct{ sql, base string }

// approval is a review, label or command by an authorised user.
type approval struct {
	kind   string
	id     int64
	change changeKey
}

type history struct {
	*inProcessDriver
	rand *rand.Rand
	pull *fakegithub.Pull
	log  []string

	sqlByHead map[string]string
	heads     []string
	approvals []approval
	// vetoReviewID is the id of the maintainer's active CHANGES_REQUESTED review, or 0.
	vetoReviewID      int64
	reviews, comments []int64
	delayedEvents     []fakegithub.Event
	modelDown         atomic.Bool
	// reviewedLines is the set of lines that the model has reviewed.
	reviewedLines           sync.Map
	passCount, overlapCount int64
}

func newHistory(t *testing.T, seed uint64) *history {
	h := &history{inProcessDriver: newInProcessDriver(t), rand: rand.New(rand.NewPCG(seed, 1)), sqlByHead: map[string]string{}}
	h.GitHub.SkipValidation()
	h.Repo.Push("main", testutil.Files{".github/loopward.yml": schemaPolicy})
	h.Repo.SetBranch("release", "main")
	h.Repo.ProtectBranch("release", fakegithub.Protection{Contexts: []string{github.StatusContext}})
	h.Model.Set(func(call fakemodel.Call) fakemodel.Reply {
		if h.modelDown.Load() {
			return fakemodel.Fail(http.StatusUnauthorized, "no such key")(call)
		}
		for _, line := range call.Added() {
			h.reviewedLines.Store(line.Text, true)
		}
		return fakemodel.Flag("BUG")(call)
	})
	h.pushRandomSQL(func(files testutil.Files) string {
		h.pull = h.Repo.OpenPull(fakegithub.PullOptions{Files: files})
		return h.pull.Head()
	})
	h.mustReconcile(h.pull)
	return h
}

func pickRandom[T any](h *history, choices ...T) T { return choices[h.rand.IntN(len(choices))] }

func (h *history) getCurrentChange() changeKey {
	return changeKey{h.sqlByHead[h.pull.Head()], h.pull.Base()}
}

func (h *history) pushRandomSQL(push func(testutil.Files) string) {
	sql := pickRandom(h, "select 1;", "select 2;", "select 3;", "select BUG;")
	head := push(testutil.Files{"db/q.sql": sql + "\n"})
	h.sqlByHead[head] = sql
	h.heads = append(h.heads, head)
	h.logAction("writes %q at %.7s", sql, head)
}

func (h *history) logAction(format string, args ...any) {
	h.log = append(h.log, fmt.Sprintf(format, args...))
}

func (h *history) revokeReview(id int64) {
	h.approvals = slices.DeleteFunc(h.approvals, func(c approval) bool { return c.id == id })
	if h.vetoReviewID == id {
		h.vetoReviewID = 0
	}
}

// runStep performs one action. Its events are delivered, dropped, duplicated, delayed, or
// delivered during another run.
func (h *history) runStep() {
	switch deliveryMode := pickRandom(h, "once", "once", "once", "twice", "lost", "late", "overlapping", "overlapping"); deliveryMode {
	case "overlapping":
		h.delayedEvents = append(h.delayedEvents, h.performRandomAction()...)
		at := 1 + h.rand.Int64N(10)
		if h.reconcileInterleaved(h.pull, at, func() {
			h.logAction("before request %d of a run:", at)
			h.deliverAll(h.performRandomAction(), func() {})
		}) {
			h.overlapCount++
		}
		h.logAction("that run ends")
		h.assertPassIsJustified()
	case "lost":
		h.performRandomAction()
		h.logAction("which is lost")
	case "late":
		h.delayedEvents = append(h.delayedEvents, h.performRandomAction()...)
		h.logAction("which is late")
	default:
		events := h.performRandomAction()
		if deliveryMode == "twice" {
			events = slices.Concat(events, events, h.delayedEvents)
			h.delayedEvents = nil
		}
		h.deliverAll(events, h.assertPassIsJustified)
	}
}

func (h *history) deliverAll(events []fakegithub.Event, afterRun func()) {
	for _, e := range events {
		if hasTargets, err := h.deliverEvent(e); err != nil {
			h.t.Errorf("the run failed: %v, after:\n%s", err, strings.Join(h.log, "\n"))
		} else if hasTargets {
			afterRun()
		}
	}
}

// performRandomAction performs a random action and returns its events.
func (h *history) performRandomAction() []fakegithub.Event {
	before := len(h.GitHub.Events())
	pickRandom(h, h.movePull, h.movePull, h.submitReview, h.submitReview, h.toggleLabel, h.postCommand, h.postCommand, h.undoAction, h.injectFault)()
	return h.GitHub.Events()[before:]
}

func (h *history) movePull() {
	switch move := pickRandom(h, "push", "force-push", "return", "rebase", "retarget"); move {
	case "push":
		h.pushRandomSQL(h.pull.Push)
	case "force-push":
		h.pushRandomSQL(h.pull.ForcePush)
		h.pull.MoveApprovalsToHead()
	case "return":
		if head := pickRandom(h, h.heads...); head != h.pull.Head() {
			h.pull.PushCommit("author", head)
		}
	case "rebase":
		sql := h.getCurrentChange().sql
		h.Repo.SetBranch("release", h.Repo.Push("main", testutil.Files{"other.txt": fmt.Sprintln(len(h.log))}))
		head := h.pull.Rebase()
		h.sqlByHead[head] = sql
		h.heads = append(h.heads, head)
	case "retarget":
		h.pull.Retarget(map[string]string{"main": "release", "release": "main"}[h.pull.Base()])
	}
	h.logAction("moves to %.7s on %s", h.pull.Head(), h.pull.Base())
}

func (h *history) submitReview() {
	login := pickRandom(h, "writer", "writer", "writer", "maintainer", "stranger", "helper[bot]")
	if login == "maintainer" {
		h.vetoReviewID = h.pull.AddReview(login, fakegithub.ChangesRequested)
		h.reviews = append(h.reviews, h.vetoReviewID)
	} else {
		id := h.pull.AddReview(login, fakegithub.Approved)
		h.reviews = append(h.reviews, id)
		if login == "writer" {
			h.approvals = append(h.approvals, approval{"approve", id, h.getCurrentChange()})
		}
	}
	h.logAction("%s reviews", login)
}

func (h *history) toggleLabel() {
	const id = -1
	login := pickRandom(h, "writer", "writer", "triager", "author")
	h.revokeReview(id)
	if slices.Contains(h.pull.Labels(), "schema-ok") {
		h.pull.RemoveLabel(login, "schema-ok")
		h.logAction("%s removes the label", login)
		return
	}
	h.pull.AddLabel(login, "schema-ok")
	if login == "writer" {
		h.approvals = append(h.approvals, approval{"approve", id, h.getCurrentChange()})
	}
	h.logAction("%s labels", login)
}

func (h *history) postCommand() {
	login := pickRandom(h, "admin", "admin", "admin", "author", "stranger")
	kind := pickRandom(h, "approve", "approve", "approve", "approve incomplete", "approve loop", "override")
	head := pickRandom(h, h.pull.Head(), h.pull.Head(), pickRandom(h, h.heads...))
	line := "/loopward " + kind + " " + head
	if kind == "override" {
		line += " it is urgent"
	}
	id := h.pull.AddComment(login, line)
	h.comments = append(h.comments, id)
	if login == "admin" {
		h.approvals = append(h.approvals, approval{kind, id, changeKey{h.sqlByHead[head], h.pull.Base()}})
	}
	h.logAction("%s: %s", login, line)
}

func (h *history) undoAction() {
	switch operation := pickRandom(h, "dismisses", "edits", "deletes"); {
	case operation == "dismisses" && len(h.reviews) > 0:
		id := h.reviews[len(h.reviews)-1]
		h.reviews = h.reviews[:len(h.reviews)-1]
		h.pull.DismissReview(id, "admin")
		h.revokeReview(id)
		h.logAction("dismisses the last review")
	case len(h.comments) > 0:
		id := h.comments[len(h.comments)-1]
		h.comments = h.comments[:len(h.comments)-1]
		h.revokeReview(id)
		if operation == "edits" {
			h.pull.EditComment(id, "author", "/loopward override "+h.pull.Head()+" edited in")
		} else {
			h.pull.DeleteComment(id, "author")
		}
		h.logAction("edits or deletes the last command")
	}
}

func (h *history) injectFault() {
	operation := pickRandom(h, "model", "model", "edit", "delete")
	h.logAction("injects fault: %s", operation)
	if operation == "model" {
		h.modelDown.Store(!h.modelDown.Load())
		return
	}
	for _, c := range h.pull.ListCommentsByAuthor(fakegithub.ActionsLogin) {
		if github.HasStickyMarker(c.Body) && operation == "edit" {
			h.pull.EditComment(c.ID, "author", strings.Replace(c.Body, "loopward: ", "loopward: fine, ", 1))
		} else if github.HasStickyMarker(c.Body) {
			h.pull.DeleteComment(c.ID, "author")
		}
	}
}

// assertPassIsJustified verifies that a mergeable pull request is reviewed and approved. Call it only
// after a run that observed all actions.
func (h *history) assertPassIsJustified() {
	if !h.pull.IsMergeable() {
		return
	}
	h.passCount++
	current := h.getCurrentChange()
	hasApproval := func(kind string) bool {
		return slices.ContainsFunc(h.approvals, func(c approval) bool { return c.kind == kind && c.change == current })
	}
	_, isReviewedByModel := h.reviewedLines.Load(current.sql)
	reviewed := (isReviewedByModel && !strings.Contains(current.sql, "BUG")) || hasApproval("approve incomplete")
	if isJustified := hasApproval("override") || (reviewed && hasApproval("approve") && h.vetoReviewID == 0); !isJustified {
		h.t.Errorf("%v passed without review and approval after:\n%s", current, strings.Join(h.log, "\n"))
	}
}
