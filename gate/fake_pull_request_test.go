package gate_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/gate/command"
	"github.com/org/loopward/judge"
)

// content is the version of the code and of the tests in a commit. Any tests
// version other than 0 raises the tests gate.
type content struct {
	code, tests int
	defect      bool
}

func (c content) getChangeID() string { return fmt.Sprint(c) }

// getDefectID is the id of the finding in one version of the code.
func (c content) getDefectID() string { return fmt.Sprintf("%012x", 0xdef000+c.code) }

type commit struct {
	content
	parent string
}

var permissionByLogin = map[string]gate.Permission{
	"author": gate.Write, "admin": gate.Admin, "maintainer": gate.Maintain, "writer": gate.Write,
	"triager": gate.Triage, "stranger": gate.Read, "helper[bot]": gate.Write,
}

// fakePullRequest simulates GitHub and the pipeline for one pull request.
type fakePullRequest struct {
	gate.Snapshot
	now       time.Time
	clockStep func() time.Duration
	commits   map[string]commit
	statuses  map[string][]gate.PublishedStatus
	lastID    int64

	settings gate.Settings
	mode     gate.Mode
	outage   bool
	// editCase modifies each Case before it is passed to Prepare and Decide.
	editCase func(*gate.Case)
	ledger
}

// ledger is what a run reads at its start and writes at its end.
type ledger struct {
	memory gate.Memory
	stop   *gate.Stop
}

func newPullRequest(c content, settings gate.Settings) *fakePullRequest {
	p := &fakePullRequest{
		Number: 7, Author: gate.User{Login: "author"}, Base: "main",
		now: time.Unix(1_800_000_000, 0).UTC(), clockStep: func() time.Duration { return time.Second },
		commits: map[string]commit{}, statuses: map[string][]gate.PublishedStatus{}, settings: settings,
	}
	p.pushCommit(c)
	return p
}

func (p *fakePullRequest) nextEvent() (int64, time.Time) {
	p.lastID++
	p.now = p.now.Add(p.clockStep())
	return p.lastID, p.now
}

func (p *fakePullRequest) getHeadContent() content { return p.commits[p.Head].content }

func (p *fakePullRequest) createCommit(c content, parent string) string {
	id, _ := p.nextEvent()
	sha := fmt.Sprintf("%.20x", sha256.Sum256(fmt.Append(nil, id)))
	p.commits[sha] = commit{c, parent}
	return sha
}

func (p *fakePullRequest) pushCommit(c content) { p.Head = p.createCommit(c, p.Head) }
func (p *fakePullRequest) forcePush(c content)  { p.moveHeadTo(p.createCommit(c, "")) }

// moveHeadTo records a force-push unless the move is a fast-forward.
func (p *fakePullRequest) moveHeadTo(sha string) {
	_, at := p.nextEvent()
	ancestor := sha
	for ancestor != "" && ancestor != p.Head {
		ancestor = p.commits[ancestor].parent
	}
	if ancestor == "" {
		p.Rewrites = append(p.Rewrites, gate.HistoryRewrite{CreatedAt: at, Before: p.Head, After: sha})
	}
	p.Head = sha
}

// moveReviews sets each review's commit to the head, as GitHub can after a force
// push.
func (p *fakePullRequest) moveReviews() {
	for i := range p.Reviews {
		p.Reviews[i].Commit = p.Head
	}
}

func (p *fakePullRequest) changeBase(base string) {
	_, at := p.nextEvent()
	p.Base = base
	p.Rewrites = append(p.Rewrites, gate.HistoryRewrite{CreatedAt: at, Retarget: true})
}

func (p *fakePullRequest) submitReview(login string, state gate.ReviewState) int64 {
	id, at := p.nextEvent()
	p.Reviews = append(p.Reviews, gate.Review{ID: id, Author: gate.User{Login: login}, State: state, Commit: p.Head, SubmittedAt: at})
	return id
}

func (p *fakePullRequest) addLabel(login, name string) bool {
	if slices.ContainsFunc(p.Labels, func(l gate.Label) bool { return l.Name == name && !l.Removed }) {
		return false
	}
	p.Labels = slices.DeleteFunc(p.Labels, func(l gate.Label) bool { return l.Name == name })
	_, at := p.nextEvent()
	p.Labels = append(p.Labels, gate.Label{Name: name, AddedBy: gate.User{Login: login}, AddedAt: at})
	return true
}

// postComment posts body with "HEAD" replaced by the first 12 digits of the head
// SHA.
func (p *fakePullRequest) postComment(login, body string) int64 {
	id, at := p.nextEvent()
	p.Comments = append(p.Comments, gate.Comment{ID: id, By: gate.User{Login: login}, At: at, Commands: command.Parse(strings.ReplaceAll(body, "HEAD", p.Head[:12]))})
	return id
}

// takeSnapshot copies the state and populates only the permissions that Decide
// needs.
func (p *fakePullRequest) takeSnapshot() *gate.Snapshot {
	s := p.Snapshot
	s.Rewrites = slices.Clone(s.Rewrites)
	s.Reviews = slices.Clone(s.Reviews)
	s.Labels = slices.Clone(s.Labels)
	s.Comments = slices.Clone(s.Comments)
	s.PublishedStatuses = slices.Clone(p.statuses[p.Head])
	s.Permissions = map[string]gate.Permission{}
	for _, login := range s.ListRequiredLogins(p.settings, p.memory) {
		s.Permissions[login] = permissionByLogin[login]
	}
	return &s
}

// runResult is the input and output of a run that has not been published yet.
type runResult struct {
	gate.Case
	gate.Plan
	gate.Decision
}

func (p *fakePullRequest) startRun() runResult {
	now := p.getHeadContent()
	c := gate.Case{
		Change: now.getChangeID(), Head: p.Head, ModelConfigured: true, Settings: p.settings, Mode: p.mode, Snapshot: p.takeSnapshot(), Memory: p.memory, Stop: p.stop,
		Files: []judge.File{{Path: "db/code.go", ID: fmt.Sprint(now.code, now.defect), Status: judge.Reviewed, Added: 10}},
	}
	if now.tests > 0 {
		c.Files = append(c.Files, judge.File{Path: "code_test.go", ID: fmt.Sprint(now.tests), Status: judge.Reviewed, Removed: 5})
		c.Findings = append(c.Findings, judge.Finding{ID: "7e57", Channel: judge.Checks, Rule: "tests/deleted", Severity: judge.Medium, Path: "code_test.go", Gate: judge.GateTests})
	}
	if now.defect {
		c.Findings = append(c.Findings, judge.Finding{ID: now.getDefectID(), Channel: judge.Checks, Rule: "conflict/marker", Severity: judge.High, Path: "db/code.go"})
	}
	if p.editCase != nil {
		p.editCase(&c)
	}
	plan := gate.Prepare(c)
	c.ModelRan = plan.SkipReason == "" && !p.outage
	if !c.ModelRan {
		c.Files[0].Status = judge.Unreviewed
		c.Files[0].Deferred = plan.SkipReason != ""
		c.Files[0].Reason = "no answer"
	}
	return runResult{c, plan, gate.Decide(c)}
}

func (p *fakePullRequest) publishStatus(r runResult) {
	_, at := p.nextEvent()
	p.statuses[r.Head] = append(p.statuses[r.Head], gate.PublishedStatus{RevisionID: r.Snapshot.ComputeRevisionID(r.Change), CreatedAt: at})
}

func (p *fakePullRequest) finishRun(r runResult) {
	p.ledger = ledger{r.Decision.Memory, r.Stop}
	if r.LoopReleasedBy != "" {
		p.stop = nil
	}
	p.publishStatus(r)
	for i, l := range p.Labels {
		p.Labels[i].Removed = l.Removed || slices.Contains(r.StaleLabels, l.Name)
	}
	for i, c := range p.Comments {
		p.Comments[i].Answered = c.Answered || slices.ContainsFunc(r.Replies, func(reply gate.Reply) bool { return reply.CommentID == c.ID })
	}
}

func (p *fakePullRequest) executeRun() runResult {
	r := p.startRun()
	p.finishRun(r)
	return r
}

func (r runResult) findGate(name string) gate.Gate {
	for _, g := range r.Decision.Gates {
		if g.Name == name {
			return g
		}
	}
	return gate.Gate{}
}
