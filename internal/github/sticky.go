package github

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
)

const (
	// MaxBodyBytes is the maximum size in bytes of a comment or a check run summary.
	MaxBodyBytes = 65535

	stickyMarker = "<!-- loopward:sticky -->"
	statePrefix  = "<!-- loopward:state "
	stateSuffix  = " -->"
	// maxCommitLookups limits the commits whose statuses are fetched to find a ledger, because any
	// user can make a workflow echo a comment that contains a SHA.
	maxCommitLookups = 5
)

// Stored is the state that the sticky comment persists between runs.
type Stored struct {
	// Head is the commit whose status contains this state's digest.
	Head string `json:"head"`
	// VerdictDigest is a digest of the verdict rendered in the comment.
	VerdictDigest string `json:"shown,omitempty"`
	// RunsDigest is a digest of the workflow runs whose report results are in Ledger.
	RunsDigest string `json:"runs,omitempty"`
	// InputReportsHead is the head for which a job passed the reports input. After a push it is a
	// non-SHA placeholder.
	InputReportsHead string `json:"supplied,omitempty"`
	// FailedChangeID is the id of the last change in which the model left files unreviewed.
	FailedChangeID string `json:"failed,omitempty"`
	// HadEarlierHeads is true if the pull request had a previous head.
	HadEarlierHeads bool `json:"moved,omitempty"`
	// AuthorPermission caches the author's permission for Head, which saves one request per
	// run. It is empty while the spend gate is waiting.
	AuthorPermission string `json:"author,omitempty"`
	// LastPressID is the id of the last button press that was processed.
	LastPressID int64 `json:"pressed,omitempty"`
	// Notice is the current cause for action, which is announced once.
	Notice Notice `json:"notice,omitzero"`
	// RequestedReviewers lists the users and teams that loopward has asked for a review, separated by spaces.
	RequestedReviewers string `json:"requested,omitempty"`
	// Ledger is the output of ledger.Encode.
	Ledger string `json:"ledger"`
}

// Notice identifies one period in which a verdict needs the same action.
type Notice struct {
	ActionKey string `json:"key"`
	// Head is the abbreviated commit at which the period began.
	Head string `json:"head"`
	// NeedsComment is true unless another comment or a review announced the verdict.
	NeedsComment bool `json:"comment,omitempty"`
}

func (s Stored) formatStateLine() string {
	data, _ := json.Marshal(s) // these fields always marshal, and ">" is escaped
	return statePrefix + string(data) + stateSuffix
}

// ComputeDigest returns the digest with which a status authenticates s.
func (s Stored) ComputeDigest() string { return digestStateLine(s.formatStateLine()) }

func digestStateLine(line string) string {
	sum := sha256.Sum256([]byte(line))
	return hex.EncodeToString(sum[:16])
}

// FormatCommentBody returns the sticky comment body that displays markdown and stores s.
func (s Stored) FormatCommentBody(markdown string) string {
	return stickyMarker + "\n" + markdown + "\n\n" + s.formatStateLine()
}

// MaxMarkdownBytes returns the maximum size of the markdown argument of FormatCommentBody.
func (s Stored) MaxMarkdownBytes() int { return MaxBodyBytes - len(s.FormatCommentBody("")) }

// parseStored parses the last line of body. The digest covers the raw bytes, so it
// includes fields written by other releases.
func parseStored(body string) (stored Stored, digest string, ok bool) {
	line := extractStateLine(body)
	data, ok := strings.CutPrefix(line, statePrefix)
	if !ok || json.Unmarshal([]byte(strings.TrimSuffix(data, stateSuffix)), &stored) != nil || !isSHA(stored.Head) {
		return Stored{}, "", false
	}
	return stored, digestStateLine(line), true
}

func extractStateLine(body string) string {
	body = strings.TrimSpace(body)
	return body[strings.LastIndexByte(body, '\n')+1:]
}

// HasSameState reports whether the sticky comment bodies a and b store the same state. GitHub
// may normalise the other text.
func HasSameState(a, b string) bool { return extractStateLine(a) == extractStateLine(b) }

func isSHA(s string) bool {
	_, err := hex.DecodeString(s)
	return err == nil && (len(s) == 40 || len(s) == 64)
}

// IsSticky reports whether c has loopward's login and the sticky marker. Only
// Client.FindStickyComment authenticates it.
func (c Comment) IsSticky() bool { return c.IsOwn && HasStickyMarker(c.Body) }

// HasStickyMarker reports whether body starts with the sticky marker.
func HasStickyMarker(body string) bool { return strings.HasPrefix(body, stickyMarker) }

// StickyComment is a pull request's sticky comment and its trusted state.
type StickyComment struct {
	// ID is the comment to edit, or 0 if there is none.
	ID int64
	// The embedded state is zero unless IsTrusted is true.
	Stored
	IsTrusted bool
	// LostReason is the cause if a ledger existed and was deleted or modified.
	LostReason string
}

// verifyStoredState returns comment's state and whether it is trusted. That requires that loopward's
// login is the author and last editor, that the newest linking status refers to comment,
// and that a status contains the state's digest. The digest detects an overwrite by
// another workflow with the same login.
func (c *Client) verifyStoredState(comment Comment, statuses Statuses) (Stored, bool) {
	stored, digest, ok := parseStored(comment.Body)
	if !ok || !comment.IsSticky() || c.isEditedByOther(comment) || statuses.findLinkingStatus().CommentID != comment.ID {
		return Stored{}, false
	}
	return stored, slices.ContainsFunc(statuses, func(s Status) bool {
		return s.SHA == stored.Head && s.CommentID == comment.ID && s.StateDigest == digest
	})
}

func (c *Client) isEditedByOther(comment Comment) bool {
	return comment.EditedAt != nil && !c.isPublisher(comment.Editor.Login)
}

// findLinkingStatus returns the newest status that links to a comment, or the zero value.
func (statuses Statuses) findLinkingStatus() Status {
	for _, s := range statuses {
		if s.CommentID != 0 {
			return s
		}
	}
	return Status{}
}

// FindStickyComment finds pull's trusted ledger, given the statuses on its head commit.
func (c *Client) FindStickyComment(ctx context.Context, pull *Pull, headStatuses Statuses) (StickyComment, error) {
	linkingStatus := headStatuses.FilterByPull(pull.Number).findLinkingStatus()
	statusesBySHA := map[string]Statuses{pull.Head: headStatuses}
	var fallbackID int64
	for _, comment := range pull.Comments {
		if !comment.IsSticky() {
			continue
		}
		// A run can terminate between creating the comment and publishing the status that links to
		// it.
		fallbackID = cmp.Or(fallbackID, comment.ID)
		if comment.ID < linkingStatus.CommentID {
			continue
		}
		unverified, _, ok := parseStored(comment.Body)
		if _, seen := statusesBySHA[unverified.Head]; ok && !seen && len(statusesBySHA) <= maxCommitLookups {
			statuses, err := c.ListStatuses(ctx, pull.Repo, unverified.Head)
			if err != nil && !IsNotFound(err) {
				return StickyComment{}, err
			}
			statusesBySHA[unverified.Head] = statuses
		}
		// A restored head may link to a comment that has since been replaced.
		statuses := statusesBySHA[unverified.Head].FilterByPull(pull.Number)
		isLatest := comment.ID == linkingStatus.CommentID || statuses.findLinkingStatus().CreatedAt.After(linkingStatus.CreatedAt)
		if stored, ok := c.verifyStoredState(comment, statuses); ok && isLatest {
			return StickyComment{ID: comment.ID, Stored: stored, IsTrusted: true}, nil
		}
	}
	if linkingStatus.CommentID == 0 {
		return c.findLostState(ctx, pull, fallbackID)
	}
	return c.describeLostState(pull, linkingStatus.CommentID, fallbackID), nil
}

// describeLostState returns the reason why the comment linkedID is not trusted.
func (c *Client) describeLostState(pull *Pull, linkedID, fallbackID int64) StickyComment {
	i := slices.IndexFunc(pull.Comments, func(comment Comment) bool { return comment.ID == linkedID && comment.IsOwn })
	if i < 0 {
		return StickyComment{ID: fallbackID, LostReason: "loopward's comment was deleted"}
	}
	if comment := pull.Comments[i]; c.isEditedByOther(comment) {
		return StickyComment{ID: linkedID, LostReason: "loopward's comment was edited by " + comment.Editor.String()}
	}
	return StickyComment{ID: linkedID, LostReason: "loopward's comment no longer holds what loopward wrote"}
}

// FetchStickyComment fetches pull request number and returns its sticky comment.
func (c *Client) FetchStickyComment(ctx context.Context, repo Repo, number int) (StickyComment, error) {
	pull, err := c.GetPull(ctx, repo, number)
	if err != nil {
		return StickyComment{}, err
	}
	statuses, err := c.ListStatuses(ctx, repo, pull.Head)
	if err != nil {
		return StickyComment{}, err
	}
	return c.FindStickyComment(ctx, pull, statuses)
}
