package fakegithub

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v93/github"
)

// The states of a review.
const (
	Approved         = "APPROVED"
	ChangesRequested = "CHANGES_REQUESTED"
	Commented        = "COMMENTED"
	Dismissed        = "DISMISSED"
)

// Review is a submitted review.
type Review struct {
	ID                          int64
	Author, State, Body, Commit string
	SubmittedAt                 time.Time
}

// InlineComment is a review's comment on lines of the diff.
type InlineComment struct {
	ID, ReviewID             int64
	Author, Body, Path, Side string
	StartLine, Line          int
	Commit                   string
	CreatedAt                time.Time
	// ThreadID is the id of the comment that this one replies to, or 0.
	ThreadID  int64
	Reactions []Reaction
}

// AddReview submits a review of the head by author, and returns its id.
func (p *Pull) AddReview(author, state string) int64 {
	return p.SubmitReview(Review{Author: author, State: state})
}

// SubmitReview submits a review that has a body or is of an earlier commit, as from
// a page that was loaded before a push.
func (p *Pull) SubmitReview(r Review) int64 {
	defer p.repo.server.lock()()
	return p.addReview(r).ID
}

// DismissReview dismisses the review id as actor.
func (p *Pull) DismissReview(id int64, actor string) {
	defer p.repo.server.lock()()
	r := p.findReview(id)
	p.appendTimelineItem(timelineItem{kind: "ReviewDismissedEvent", actor: actor})
	r.State = Dismissed
	p.emitReview("dismissed", actor, r)
}

// MoveApprovalsToHead sets every approval's commit to the current head and keeps its timestamp,
// as GitHub has been observed to do after a force-push.
func (p *Pull) MoveApprovalsToHead() {
	defer p.repo.server.lock()()
	for _, r := range p.reviews {
		if r.State == Approved {
			r.Commit = p.head
		}
	}
}

// Reviews returns the reviews, oldest first.
func (p *Pull) Reviews() []Review {
	defer p.repo.server.lock()()
	return copyValues(p.reviews)
}

// InlineComments returns the comments on lines, oldest first.
func (p *Pull) InlineComments() []InlineComment {
	defer p.repo.server.lock()()
	return copyValues(p.inlineComments)
}

func (p *Pull) findReview(id int64) *Review {
	return p.reviews[slices.IndexFunc(p.reviews, func(r *Review) bool { return r.ID == id })]
}

func (p *Pull) addReview(r Review) *Review {
	r.ID = p.repo.server.nextID()
	r.Commit = cmp.Or(r.Commit, p.head)
	r.SubmittedAt = p.appendTimelineItem(timelineItem{kind: "PullRequestReview"})
	p.reviews = append(p.reviews, &r)
	p.emitReview("submitted", r.Author, &r)
	return &r
}

func (p *Pull) emitReview(action, sender string, r *Review) {
	review := p.renderReview(r)
	review.State = new(strings.ToLower(r.State))
	p.repo.emitEvent(Event{Name: "pull_request_review", Action: action, Sender: sender, Number: p.Number}, jsonObject{"review": review, "pull_request": p.renderREST()})
}

func (p *Pull) renderReview(r *Review) *github.PullRequestReview {
	return &github.PullRequestReview{
		ID: &r.ID, NodeID: formatNodeID("PullRequestReview", r.ID), User: p.repo.server.renderUser(r.Author), State: new(r.State), Body: &r.Body, CommitID: new(r.Commit),
		SubmittedAt: toTimestamp(r.SubmittedAt), AuthorAssociation: new(authorAssociation), HTMLURL: new(fmt.Sprint(p.URL(), "#pullrequestreview-", r.ID)),
	}
}

func (p *Pull) renderInline(i *InlineComment) *github.PullRequestComment {
	return &github.PullRequestComment{
		ID: &i.ID, NodeID: formatNodeID("PullRequestReviewComment", i.ID), PullRequestReviewID: &i.ReviewID, User: p.repo.server.renderUser(i.Author), Body: new(i.Body),
		Path: &i.Path, Line: &i.Line, Side: &i.Side, CommitID: &i.Commit, CreatedAt: toTimestamp(i.CreatedAt), HTMLURL: new(fmt.Sprint(p.URL(), "#discussion_r", i.ID)),
	}
}

func init() {
	const pulls = "/repos/{owner}/{repo}/pulls"
	routes = append(routes,
		route{"POST " + pulls + "/{pull_number}/reviews", "pull_requests=write", createReview},
		route{"GET " + pulls + "/{pull_number}/comments", "pull_requests=read", func(c *requestContext) response {
			return newOKResponse(paginate(c, c.pull.inlineComments, c.pull.renderInline))
		}},
		route{"PATCH " + pulls + "/comments/{comment_id}", "pull_requests=write", editInlineComment},
	)
}

func createReview(c *requestContext) response {
	var input github.PullRequestReviewRequest
	c.decodeBody(&input)
	p := c.pull
	commit := cmp.Or(input.GetCommitID(), c.pull.head)
	if input.GetEvent() != "COMMENT" {
		c.t.Errorf("fake GitHub: unsupported review event %q: expected COMMENT", input.GetEvent())
	}
	if commit != p.head && !c.repo.isAncestor(commit, p.head) {
		return newValidationResponse("The commitOID is not part of the pull request")
	}
	if isBodyTooLong(input.GetBody()) {
		return newBodyTooLongResponse()
	}
	var inline []*InlineComment
	hunks := c.repo.parseHunks(p.getBaseTip(), commit)
	for _, draft := range input.Comments {
		i := &InlineComment{Author: c.principal.login, Body: draft.GetBody(), Path: draft.GetPath(), Side: cmp.Or(draft.GetSide(), "RIGHT"), StartLine: draft.GetStartLine(), Line: draft.GetLine()}
		if isBodyTooLong(i.Body) {
			return newBodyTooLongResponse()
		}
		if reason := i.validatePosition(hunks); reason != "" {
			return newValidationResponse(reason)
		}
		inline = append(inline, i)
	}
	review := p.addReview(Review{Author: c.principal.login, State: Commented, Body: input.GetBody(), Commit: commit})
	for _, i := range inline {
		i.ID = c.nextID()
		i.ReviewID = review.ID
		i.Commit = commit
		i.CreatedAt = review.SubmittedAt
	}
	p.inlineComments = append(p.inlineComments, inline...)
	return newOKResponse(p.renderReview(review))
}

// A hunk maps each side of the diff to its first and last line number.
type hunk map[string][2]int

// parseHunks returns the diff that GitHub shows, by path.
func (r *Repo) parseHunks(base, head string) map[string][]hunk {
	parseRange := func(field string) [2]int {
		first := 0
		count := 1
		_, _ = fmt.Sscanf(field[1:], "%d,%d", &first, &count) // a count of 1 is left out
		return [2]int{first, first + count - 1}
	}
	// With -z the names come unquoted, in the order of the patches that follow them.
	raw, patches, _ := strings.Cut(r.runGit("diff", "-M", "-z", "--raw", "--patch", base+"..."+head), "\x00\x00")
	var paths []string
	for entry := range strings.SplitSeq(raw, "\x00:") {
		paths = append(paths, entry[strings.LastIndexByte(entry, 0)+1:])
	}
	hunks := map[string][]hunk{}
	fileIndex := -1
	header := ""
	for line := range strings.Lines(patches) {
		if strings.HasPrefix(line, "diff --git ") && line != header { // a change of type repeats its header
			fileIndex++
			header = line
		} else if strings.HasPrefix(line, "@@ ") {
			columns := strings.Fields(line)
			hunks[paths[fileIndex]] = append(hunks[paths[fileIndex]], hunk{"LEFT": parseRange(columns[1]), "RIGHT": parseRange(columns[2])})
		}
	}
	return hunks
}

// validatePosition returns GitHub's error message for an invalid position, or "".
func (i *InlineComment) validatePosition(hunks map[string][]hunk) string {
	if hunks[i.Path] == nil {
		return "Path could not be resolved"
	}
	if i.StartLine >= i.Line {
		return "Start line must precede the end line"
	}
	for _, h := range hunks[i.Path] {
		if h[i.Side][0] <= cmp.Or(i.StartLine, i.Line) && i.Line <= h[i.Side][1] {
			return ""
		}
	}
	return "Line could not be resolved"
}

func editInlineComment(c *requestContext) response {
	var input struct{ Body string }
	c.decodeBody(&input)
	if isBodyTooLong(input.Body) {
		return newBodyTooLongResponse()
	}
	for _, p := range c.repo.listPulls() {
		for _, i := range p.inlineComments {
			if i.ID == c.getIntParam("comment_id") {
				i.Body = input.Body
				return newOKResponse(p.renderInline(i))
			}
		}
	}
	return newNotFoundResponse()
}
