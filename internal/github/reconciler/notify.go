package reconciler

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/audit/render"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

const (
	noticeMarker = "<!-- loopward:notice "
	// maxReviewRequests is GitHub's limit on the requested reviewers of a pull request.
	maxReviewRequests = 15
)

// computeActionKey identifies who must act on record and why, or is "" if nobody must.
// A new push with the same cause has the same key.
func computeActionKey(record *audit.Record) string {
	if record.Outcome == judge.Pass || record.Draft || record.Pending {
		return ""
	}
	var waitingGates []string
	for _, g := range record.Gates {
		if g.State != gate.Released && (record.Outcome != judge.Blocked || g.Name == judge.GateLoop) {
			waitingGates = append(waitingGates, g.Name)
		}
	}
	return computeDigest(record.Outcome, waitingGates)[:8]
}

// planNotice returns the notice for record, given the previous one. GitHub sends no
// notification for an edit, so a new cause for action needs a comment of its own,
// unless isAnnounced is true because this run creates a comment or a review anyway.
func planNotice(previous github.Notice, record *audit.Record, isAnnounced bool) github.Notice {
	switch key := computeActionKey(record); {
	case record.Pending || key == previous.ActionKey:
		return previous // every push waits for CI, which is no change of cause
	case key == "":
		return github.Notice{}
	default:
		return github.Notice{ActionKey: key, Head: fmt.Sprintf("%.12s", record.Subject.Head), NeedsComment: !isAnnounced}
	}
}

// postNotice posts the comment for the stored notice, unless it exists.
func postNotice(ctx context.Context, client *github.Client, state *pullState, record *audit.Record) error {
	notice := state.sticky.Notice
	marker := fmt.Sprintf("%s%s %s -->\n", noticeMarker, notice.ActionKey, notice.Head)
	if !notice.NeedsComment || notice.ActionKey != computeActionKey(record) || hasOwnComment(state.pull.Comments, marker) {
		return nil
	}
	_, err := client.AddComment(ctx, state.pull, marker+formatAnnouncement(state, record))
	return err
}

func hasOwnComment(comments []github.Comment, prefix string) bool {
	return slices.ContainsFunc(comments, func(c github.Comment) bool { return c.IsOwn && strings.HasPrefix(c.Body, prefix) })
}

// formatAnnouncement returns the verdict's headline with a link to the sticky comment.
func formatAnnouncement(state *pullState, record *audit.Record) string {
	announcement := "**loopward:** " + text.EscapeMarkdown(render.FormatHeadline(record))
	if state.sticky.ID == 0 {
		return announcement
	}
	return fmt.Sprintf("%s\n\n[Details and next steps](%s#issuecomment-%d)", announcement, state.pull.URL, state.sticky.ID)
}

// requestReviews requests a review from each named approver who is not in the
// space-separated list requested, and returns the new list.
func requestReviews(ctx context.Context, client *github.Client, pull *github.Pull, decision gate.Decision, requested string) (string, error) {
	if !decision.NeedsMaintainer() {
		return requested, nil
	}
	names := strings.Fields(requested)
	for _, g := range decision.Gates {
		for _, name := range g.NamedApprovers {
			isEmail := strings.Contains(name, "@")
			if isEmail || slices.Contains(names, name) || len(names) == maxReviewRequests {
				continue
			}
			if err := client.RequestReview(ctx, pull, name); err != nil {
				return strings.Join(names, " "), err
			}
			names = append(names, name)
		}
	}
	return strings.Join(names, " "), nil
}
