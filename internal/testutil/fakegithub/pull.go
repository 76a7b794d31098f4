package fakegithub

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/google/go-github/v93/github"

	"github.com/org/loopward/internal/testutil"
)

// Pull is a pull request. Its methods simulate user actions.
type Pull struct {
	*Issue

	base, branch, head string
	// baseSHA lags behind the base branch until the next push, as on GitHub.
	baseSHA     string
	fork, draft bool
	// trunk is the base of the pull request's stack, or "".
	trunk              string
	editedAt           time.Time
	mergedAt           time.Time
	mergeCommit        string
	reviews            []*Review
	inlineComments     []*InlineComment
	threadReplies      []*InlineComment
	requestedReviewers []string
	pushes             []*github.RepositoryActivity
}

// PullOptions describes a pull request to open. Every field is optional.
type PullOptions struct {
	// Author is "author" unless set, and Base is "main".
	Author, Base string
	Title, Body  string
	// Files are committed on top of Base, unless Head names an existing commit.
	Files testutil.Files
	Head  string
	// Branch is the name of the head's branch.
	Branch      string
	Fork, Draft bool
}

// OpenPull opens a pull request.
func (r *Repo) OpenPull(options PullOptions) *Pull {
	defer r.server.lock()()
	p := &Pull{Issue: r.newIssue(cmp.Or(options.Author, "author"), cmp.Or(options.Title, "Change files"), options.Body), fork: options.Fork, draft: options.Draft}
	p.pull = p
	p.base = cmp.Or(options.Base, defaultBranch)
	p.branch = cmp.Or(options.Branch, fmt.Sprint("topic-", p.Number))
	if options.Head == "" {
		options.Head = p.commitFiles(p.base, options.Files)
	}
	p.setHead(options.Head)
	p.recordPush(p.author, "branch_creation", strings.Repeat("0", len(p.head)))
	p.emitEvent("opened", p.author, jsonObject{})
	return p
}

// Head returns the commit at the head.
func (p *Pull) Head() string {
	defer p.repo.server.lock()()
	return p.head
}

// Base returns the name of the base branch.
func (p *Pull) Base() string {
	defer p.repo.server.lock()()
	return p.base
}

// Push adds a commit, and returns it.
func (p *Pull) Push(files testutil.Files) string {
	defer p.repo.server.lock()()
	return p.pushHead(p.author, p.commitFiles(p.head, files), false)
}

// ForcePush replaces the branch with one commit of files on the base's tip.
func (p *Pull) ForcePush(files testutil.Files) string {
	defer p.repo.server.lock()()
	return p.pushHead(p.author, p.commitFiles(p.base, files), true)
}

// Rebase replaces the branch with one commit of the same change on the base's tip.
func (p *Pull) Rebase() string { return p.RebaseAs(p.author) }

// RebaseAs is Rebase by actor.
func (p *Pull) RebaseAs(actor string) string {
	defer p.repo.server.lock()()
	return p.pushHead(actor, p.repo.createMergeCommit(p.getBaseTip(), p.head, "Change files", p.getBaseTip()), true)
}

// UpdateBranch merges the base into the branch.
func (p *Pull) UpdateBranch() string {
	defer p.repo.server.lock()()
	return p.pushHead(p.author, p.repo.createMergeCommit(p.head, p.getBaseTip(), "Merge branch '"+p.base+"'", p.head, p.getBaseTip()), false)
}

// PushCommit pushes sha as actor, with force unless it is a fast-forward.
func (p *Pull) PushCommit(actor, sha string) {
	defer p.repo.server.lock()()
	p.pushHead(actor, sha, !p.repo.isAncestor(p.head, sha))
}

// CreateTestMerge makes the commit that GitHub checks out for a pull_request run.
func (p *Pull) CreateTestMerge() string {
	defer p.repo.server.lock()()
	sha := p.repo.createMergeCommit(p.getBaseTip(), p.head, "Merge "+p.head+" into "+p.getBaseTip(), p.getBaseTip(), p.head)
	p.repo.setRef(fmt.Sprintf("refs/pull/%d/merge", p.Number), sha)
	return sha
}

// Retarget changes the base branch.
func (p *Pull) Retarget(base string) {
	defer p.repo.server.lock()()
	changes := jsonObject{"base": jsonObject{"ref": jsonObject{"from": p.base}, "sha": jsonObject{"from": p.baseSHA}}}
	p.appendTimelineItem(timelineItem{kind: "BaseRefChangedEvent", actor: p.author})
	p.base = base
	p.baseSHA = p.getBaseTip()
	p.emitEvent("edited", p.author, jsonObject{"changes": changes})
}

// EditBody rewrites the description.
func (p *Pull) EditBody(body string) {
	defer p.repo.server.lock()()
	changes := jsonObject{"body": jsonObject{"from": p.body}}
	p.body = body
	p.updatedAt = p.repo.server.nextTimestamp()
	p.editedAt = p.updatedAt
	p.emitEvent("edited", p.author, jsonObject{"changes": changes})
}

// SetDraft turns the pull request into a draft, or marks it ready.
func (p *Pull) SetDraft(draft bool) {
	defer p.repo.server.lock()()
	kind := "ReadyForReviewEvent"
	action := "ready_for_review"
	p.draft = draft
	if draft {
		kind = "ConvertToDraftEvent"
		action = "converted_to_draft"
	}
	p.appendTimelineItem(timelineItem{kind: kind, actor: p.author})
	p.emitEvent(action, p.author, jsonObject{})
}

// Close closes the pull request unmerged.
func (p *Pull) Close() {
	defer p.repo.server.lock()()
	p.markClosed(p.author)
}

// Reopen opens a closed pull request again.
func (p *Pull) Reopen() {
	defer p.repo.server.lock()()
	p.closedAt = time.Time{}
	p.appendTimelineItem(timelineItem{kind: "ReopenedEvent", actor: p.author})
	p.emitEvent("reopened", p.author, jsonObject{})
}

// Merge merges by "merge", "squash" or "rebase", whether or not the pull
// request is mergeable, as an administrator can. It returns the base's new tip.
func (p *Pull) Merge(method string) string {
	defer p.repo.server.lock()()
	r := p.repo
	tip := p.getBaseTip()
	switch method {
	case "squash":
		tip = r.createMergeCommit(tip, p.head, fmt.Sprintf("%s (#%d)", p.title, p.Number), tip)
	case "rebase":
		for _, commit := range p.listCommits() {
			tip = r.createMergeCommit(p.getBaseTip(), commit.sha, commit.message, tip)
		}
	default:
		tip = r.createMergeCommit(tip, p.head, p.formatMergeMessage(), tip, p.head)
	}
	p.completeMerge(tip)
	return tip
}

func (p *Pull) formatMergeMessage() string {
	return fmt.Sprintf("Merge pull request #%d from %s/%s\n\n%s", p.Number, p.getHeadOwner(), p.branch, p.title)
}

func (p *Pull) completeMerge(tip string) {
	p.baseSHA = p.getBaseTip()
	p.repo.setRef("refs/heads/"+p.base, tip)
	p.mergeCommit = tip
	p.mergedAt = p.appendTimelineItem(timelineItem{kind: "MergedEvent", actor: "maintainer"})
	p.markClosed("maintainer")
}

func (p *Pull) markClosed(actor string) {
	p.closedAt = p.appendTimelineItem(timelineItem{kind: "ClosedEvent", actor: actor})
	p.emitEvent("closed", actor, jsonObject{})
}

func (p *Pull) getBaseTip() string { return p.repo.refs["refs/heads/"+p.base] }

func (p *Pull) listCommits() []logEntry { return p.repo.listCommits(p.baseSHA + ".." + p.head) }

func (p *Pull) getHeadOwner() string {
	if p.fork {
		return p.author
	}
	return p.repo.Owner
}

func (p *Pull) commitFiles(parent string, files testutil.Files) string {
	return p.repo.createCommit(CommitOptions{Parent: parent, Files: files, Author: p.author, Signed: p.author == DependabotLogin})
}

func (p *Pull) setHead(sha string) {
	p.head = sha
	p.baseSHA = p.getBaseTip()
	p.repo.setRef(fmt.Sprintf("refs/pull/%d/head", p.Number), sha)
	if !p.fork {
		p.repo.setRef("refs/heads/"+p.branch, sha)
	}
}

// pushHead sets the head to sha. Only a force-push adds a timeline item.
func (p *Pull) pushHead(actor, sha string, forced bool) string {
	before := p.head
	p.setHead(sha)
	p.recordPush(actor, map[bool]string{false: "push", true: "force_push"}[forced], before)
	if forced {
		p.appendTimelineItem(timelineItem{kind: "HeadRefForcePushedEvent", actor: actor, beforeSHA: before, afterSHA: sha})
	} else {
		p.updatedAt = p.repo.server.nextTimestamp()
	}
	p.emitEvent("synchronize", actor, jsonObject{"before": before, "after": sha})
	return sha
}

// emitEvent sends a pull_request event. On a plain issue p is nil, and it sends none.
func (p *Pull) emitEvent(action, sender string, extraFields jsonObject) {
	if p != nil {
		extraFields["number"] = p.Number
		extraFields["pull_request"] = p.renderREST()
		p.repo.emitEvent(Event{Name: "pull_request", Action: action, Sender: sender, Number: p.Number}, extraFields)
	}
}
