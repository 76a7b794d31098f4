package reconciler

import (
	"context"
	"fmt"
	"slices"
	"strings"

	rest "github.com/google/go-github/v93/github"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/change"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/gate/command"
	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

const (
	findingMarker = "<!-- loopward:finding "
	// maxInlineComments limits both the findings that get an inline comment, most severe first, and
	// the comments that one run updates. The summary lists all findings.
	maxInlineComments = 20
	// GitHub does not render a diff above these limits, and rejects a whole review if one
	// comment is on an unrendered line.
	maxRenderedFiles = 3000
	maxRenderedLines = 20_000
	maxRenderedBytes = 500_000

	maxMessageBytes    = 4000
	maxSuggestionBytes = 8000
)

// The states of an inline comment's finding.
const (
	stateOpen      = "open"
	stateFixed     = "fixed"
	stateDismissed = "dismissed"
	stateApproved  = "approved"
	// stateOutdated means that the finding is gone, but its file has a weakened test or a secret in the history.
	stateOutdated = "outdated"
)

// inlineComment is a review comment that loopward posted for a finding.
type inlineComment struct {
	id               int64
	findingID, state string
	path             string
	// headline is the first paragraph, which names the finding.
	headline string
}

func (c inlineComment) formatBody(details string) string {
	return fmt.Sprintf("%s%s %s -->\n%s\n\n%s", findingMarker, c.findingID, c.state, c.headline, details)
}

func parseInlineComments(pull *github.Pull) []inlineComment {
	var comments []inlineComment
	for _, comment := range pull.InlineComments {
		c := inlineComment{id: comment.ID, path: comment.Path}
		marker, body, _ := strings.Cut(strings.ReplaceAll(comment.Body, "\r\n", "\n"), "\n")
		if _, err := fmt.Sscanf(marker, findingMarker+"%s %s -->", &c.findingID, &c.state); err == nil {
			c.headline, _, _ = strings.Cut(body, "\n\n")
			comments = append(comments, c)
		}
	}
	return comments
}

// newInlineComment returns the comment for f in its current state, and the text below its headline.
func newInlineComment(record *audit.Record, f judge.Finding) (comment inlineComment, details string) {
	comment = inlineComment{findingID: f.ID, state: stateOpen}
	dismissCommand := text.FormatCodeSpan(fmt.Sprintf("%s %s %s", command.Prefix, command.Dismiss, command.ReasonPlaceholder))
	details = "This is a note, and does not block the pull request."
	switch {
	case f.Dismissal != nil:
		comment.state = stateDismissed
		details = fmt.Sprintf("**Dismissed** by %s: %s", text.EscapeMarkdown(f.Dismissal.By), text.EscapeMarkdown(f.Dismissal.Reason))
	case slices.ContainsFunc(record.Gates, func(g gate.Gate) bool { return g.Name == f.Gate && g.State == gate.Released }):
		comment.state = stateApproved
		details = "**Approved.**"
	case f.Gate != "":
		details = "This needs approval, and loopward's main comment says whose. **Author:** undo it, or reply with why it is needed."
	case record.Blocks(f):
		details = "This blocks the pull request. **Author:** fix it and push. If the finding is wrong, a reviewer with write permission can reply " + dismissCommand + "."
	}
	message := text.EscapeSentence(text.Truncate(f.Message, maxMessageBytes))
	comment.headline = fmt.Sprintf("%s <sub>%s · id %s</sub>", message, text.FormatCodeSpan(f.Rule), text.FormatCodeSpan(f.ID))
	return comment, details
}

// deservesInlineComment excludes the checks' routine notes, since every review sends a notification.
func deservesInlineComment(record *audit.Record, f judge.Finding) bool {
	isRoutineNote := f.Channel == judge.Checks && f.Severity == judge.Low && f.Gate == "" && !record.Blocks(f)
	return f.Dismissal == nil && !isRoutineNote
}

// buildDraftComments returns a comment for each of the most severe findings that has none.
// The limit includes existing comments, so that reruns post no more.
func buildDraftComments(pull *github.Pull, diff *change.Change, record *audit.Record) []*rest.DraftReviewComment {
	posted := parseInlineComments(pull)
	files := map[string]*change.File{}
	for _, f := range diff.Files[:min(len(diff.Files), maxRenderedFiles)] {
		files[f.Path] = f
	}
	var drafts []*rest.DraftReviewComment
	remainingCount := maxInlineComments
	for _, f := range record.Findings {
		if remainingCount == 0 {
			break
		}
		if !deservesInlineComment(record, f) {
			continue
		}
		if slices.ContainsFunc(posted, func(c inlineComment) bool { return c.findingID == f.ID }) {
			remainingCount--
		} else if draft := buildDraftComment(record, f, files[f.Path]); draft != nil {
			drafts = append(drafts, draft)
			remainingCount--
		}
	}
	return drafts
}

// buildDraftComment returns nil if f's line is not in the rendered diff of file.
func buildDraftComment(record *audit.Record, f judge.Finding, file *change.File) *rest.DraftReviewComment {
	if file == nil || !file.IsText() {
		return nil
	}
	i := slices.IndexFunc(file.Hunks, func(h change.Hunk) bool { return h.NewStart <= f.Line && f.Line < h.NewStart+h.NewLines })
	if i < 0 || !isDiffRendered(file) {
		return nil
	}
	draft := &rest.DraftReviewComment{Path: &f.Path, Line: &f.Line, Side: new("RIGHT")}
	isRangeInHunk := f.EndLine < file.Hunks[i].NewStart+file.Hunks[i].NewLines
	if isRangeInHunk && f.EndLine > f.Line {
		draft.StartLine = draft.Line
		draft.StartSide = draft.Side
		draft.Line = &f.EndLine
	}
	// A suggestion replaces the commented lines, so the whole range must be in the hunk.
	suggestion := ""
	if isRangeInHunk && f.Fix != "" && len(f.Fix) <= maxSuggestionBytes {
		suggestion = text.FormatCodeBlock("suggestion", f.Fix) + "\n"
	}
	comment, details := newInlineComment(record, f)
	draft.Body = new(comment.formatBody(suggestion + details))
	return draft
}

func isDiffRendered(file *change.File) bool {
	lineCount := 0
	byteCount := 0
	for _, h := range file.Hunks {
		for _, l := range h.Lines {
			lineCount++
			byteCount += len(l.Text) + 2
			if lineCount > maxRenderedLines || byteCount > maxRenderedBytes {
				return false
			}
		}
	}
	return true
}

// updateInlineComments updates the state in existing inline comments. A finding that is
// absent from record keeps its state unless the change is fully reviewed.
func updateInlineComments(ctx context.Context, client *github.Client, pull *github.Pull, record *audit.Record) error {
	remainingCount := maxInlineComments
	isComplete := isFullyReviewed(record)
	for _, existing := range parseInlineComments(pull) {
		updated := existing
		note := ""
		weakensTest := func(f judge.Finding) bool { return f.Path == existing.path && f.Family() == "tests" }
		leavesSecret := func(f judge.Finding) bool { return f.Path == existing.path && f.IsSecretInHistory() }
		switch i := slices.IndexFunc(record.Findings, func(f judge.Finding) bool { return f.ID == existing.findingID }); {
		case i >= 0 && !record.Findings[i].IsSecretInHistory():
			updated, note = newInlineComment(record, record.Findings[i])
		case !isComplete || existing.state == stateFixed:
		case slices.ContainsFunc(record.Findings, leavesSecret):
			updated.state = stateOutdated
			note = fmt.Sprintf("**Gone from the diff** as of %.12s, but a secret from this file is still in the history: revoke it.", pull.Head)
		case slices.ContainsFunc(record.Findings, weakensTest):
			updated.state = stateOutdated
			note = fmt.Sprintf("**Outdated** as of %.12s: this code has changed, and a test in this file is weakened or deleted. See loopward's main comment.", pull.Head)
		default:
			updated.state = stateFixed
			note = fmt.Sprintf("**Fixed** as of %.12s.", pull.Head)
		}
		if updated.state == existing.state {
			continue
		}
		err := client.EditInlineComment(ctx, pull.Repo, existing.id, updated.formatBody(note))
		remainingCount--
		if err != nil || remainingCount == 0 {
			return err
		}
	}
	return nil
}
