package gate

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/org/loopward/gate/command"
)

// Snapshot is the state of a pull request. All timestamps are assigned by GitHub;
// none is a commit date. Read the head, base, history rewrites, reviews, labels
// and comments atomically, or verify the head again after the last request.
type Snapshot struct {
	Number int  `json:"number"`
	Author User `json:"author"`
	Fork   bool `json:"fork,omitempty"`
	Draft  bool `json:"draft,omitempty"`
	// Base is the name of the base branch. Head is the full commit SHA.
	Base string `json:"base"`
	Head string `json:"head"`
	// HasEarlierHeads is true if the pull request is known to have had another head, as
	// when another of its commits has a loopward status.
	HasEarlierHeads bool `json:"earlier_heads,omitempty"`
	// Rewrites lists the force pushes and base changes, oldest first.
	Rewrites []HistoryRewrite `json:"breaks,omitempty"`
	// PublishedStatuses lists loopward's commit statuses on Head. Only the oldest status for
	// each revision ID is required.
	PublishedStatuses []PublishedStatus `json:"published,omitempty"`

	Reviews []Review `json:"reviews,omitempty"`
	// Labels lists the current and removed labels.
	Labels []Label `json:"labels,omitempty"`
	// Comments lists the comments that contain commands.
	Comments []Comment `json:"comments,omitempty"`

	// Permissions maps logins to roles. A user without an entry cannot approve a gate,
	// but can veto one.
	Permissions map[string]Permission `json:"permissions,omitempty"`
	// Teams contains the results of the team membership queries.
	Teams []Membership `json:"teams,omitempty"`
	// Contributions lists who else pushed to the pull request or asked an agent for it.
	// The pushes are required only if HasOtherApprover is true.
	Contributions []Contribution `json:"contributions,omitempty"`
	// Commits lists all commits if the author is a dependency bot.
	Commits []Commit `json:"commits,omitempty"`
}

// User is a GitHub account. Login is empty if the account was deleted.
type User struct {
	Login string `json:"login"`
	Bot   bool   `json:"bot,omitempty"`
}

// HistoryRewrite is an event that can remove content from the pull request: a force push to
// its head or base branch, or a change of base.
type HistoryRewrite struct {
	CreatedAt time.Time `json:"at"`
	Retarget  bool      `json:"retarget,omitempty"`
	// Before and After are the old and new head of a force push to the head branch.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// PublishedStatus is a commit status that contains a revision ID.
type PublishedStatus struct {
	RevisionID string    `json:"stamp"`
	CreatedAt  time.Time `json:"at"`
}

// ReviewState is GitHub's state of a review, in upper case.
type ReviewState string

// Reviews in any other state are ignored.
const (
	Approved         ReviewState = "APPROVED"
	ChangesRequested ReviewState = "CHANGES_REQUESTED"
	Dismissed        ReviewState = "DISMISSED"
)

// Review is a submitted review.
type Review struct {
	ID     int64       `json:"id"`
	Author User        `json:"by"`
	State  ReviewState `json:"state"`
	// Commit is the review's commit_id, which GitHub may have moved.
	Commit      string    `json:"commit"`
	SubmittedAt time.Time `json:"at"`
}

// Label is a label with the latest event that added it. By and At are zero if
// that event is unknown.
type Label struct {
	Name    string    `json:"name"`
	AddedBy User      `json:"by"`
	AddedAt time.Time `json:"at"`
	// UpdatedAt is when the label's definition last changed. It prevents a renamed label
	// from counting as an approval.
	UpdatedAt time.Time `json:"updated,omitzero"`
	// Removed is true if the label is no longer on the pull request. It is then
	// recorded as a rejected approval.
	Removed bool `json:"removed,omitempty"`
}

// CommentSource is where a comment was posted. Each source has its own IDs. The values are stored.
type CommentSource string

// The sources of commands.
const (
	SourceConversation CommentSource = ""
	SourceReviewBody   CommentSource = "review"
	SourceThread       CommentSource = "thread"
)

// Comment is a comment, reduced to its commands.
type Comment struct {
	ID     int64         `json:"id"`
	Source CommentSource `json:"source,omitempty"`
	By     User          `json:"by"`
	// At is when the comment was created.
	At       time.Time         `json:"at"`
	Edited   bool              `json:"edited,omitempty"`
	Commands []command.Command `json:"commands"`
	// Answered is true if loopward has already reacted or replied to the comment.
	Answered bool `json:"answered,omitempty"`
}

// Commit is one commit of the pull request.
type Commit struct {
	SHA string `json:"sha"`
	// Author is the login of the commit's author.
	Author string `json:"author"`
	// Signed is true if the commit has a valid signature created by GitHub.
	Signed bool `json:"signed,omitempty"`
}

// ComputeRevisionID returns the 16-digit hash that every status for this head must contain. It
// covers the pull request number, head, base, change and number of history
// rewrites. A head cannot be replaced and restored without a rewrite, so the pull
// request has contained exactly this change since the oldest status with this
// hash, even if that status was delayed.
func (s *Snapshot) ComputeRevisionID(change string) string {
	return computeDigest(strconv.Itoa(s.Number), s.Head, s.Base, change, strconv.Itoa(len(s.Rewrites)))[:16]
}

// MaskReasons returns a copy of s with mask applied to each command's Reason.
func (s *Snapshot) MaskReasons(mask func(string) string) *Snapshot {
	if s == nil {
		return nil
	}
	masked := *s
	masked.Comments = slices.Clone(s.Comments)
	for i := range masked.Comments {
		commands := slices.Clone(masked.Comments[i].Commands)
		for j := range commands {
			commands[j].Reason = mask(commands[j].Reason)
		}
		masked.Comments[i].Commands = commands
	}
	return &masked
}

func (u User) isBot() bool { return u.Bot || strings.HasSuffix(u.Login, "[bot]") }

// isHuman reports whether u is an existing account and not a bot.
func (u User) isHuman() bool { return u.Login != "" && !u.isBot() }
