package github

import "time"

// Pull is a snapshot of a pull request. Lists are sorted oldest first.
type Pull struct {
	Repo              Repo
	Number            int
	URL, Title, Body  string
	Open, Draft, Fork bool
	Author            User
	OpenedAt          time.Time
	Head              string
	// Base is the base branch, and BaseSHA its tip. For a closed pull request, whose base may
	// be deleted or contain the change, BaseSHA is the tip when it was closed.
	Base, BaseSHA string
	DefaultBranch string
	HeadBranch    string
	// Trunk is the branch that the pull request's native stack targets, or "" if it is in none.
	// GitHub applies the trunk's rules to every layer.
	Trunk string
	// SettingsID identifies the content of .github on the default branch.
	SettingsID string
	Labels     []Label
	// Issues are the issues of the same repository that the pull request closes.
	Issues []Issue
	// Commits contains the last 100 of CommitCount commits.
	Commits     []Commit
	CommitCount int
	Comments    []Comment
	Reviews     []Review
	// CommentReviews are the reviews in state COMMENTED, which Reviews omits.
	CommentReviews []Review
	Events         []Event
	// Assignments are the first assignments of users to the pull request.
	Assignments []Assignment
	// InlineComments contains the first comment of each review thread that loopward created.
	InlineComments []Comment
	ThreadReplies  []ThreadReply
	// CheckRuns are the audit check runs on Head.
	CheckRuns []CheckRun
	// OtherOpenPulls are the 100 most recently updated open pull requests. HasMoreOthers is true if
	// that list is truncated.
	OtherOpenPulls []Ref
	HasMoreOthers  bool

	// cachedCommentCount is the number of leading Comments that Refresh copied from the previous
	// snapshot.
	cachedCommentCount int
}

// CheckRun is a check run. ExternalID is not authenticated: any writer can set it.
type CheckRun struct {
	ID         int64 `json:"databaseId"`
	ExternalID string
}

// Ref is a pull request's number, head commit and base branch.
type Ref struct {
	Number int
	Head   string `json:"headRefOid"`
	Base   string `json:"baseRefName"`
}

// Label is a label currently on a pull request.
type Label struct {
	Name string
	// UpdatedAt is when the label's own definition last changed.
	UpdatedAt time.Time
}

// Issue is a linked issue.
type Issue struct {
	Number      int
	Title, Body string
}

// Commit is one of a pull request's commits.
type Commit struct {
	SHA, Author string
	// CoAuthors are the logins in the commit's Co-authored-by trailers.
	CoAuthors []string
	// Signed means that GitHub itself signed the commit.
	Signed bool
	// Date is the committer date, which the committer controls.
	Date time.Time
}

// Comment is a comment on a pull request or on one of its lines.
type Comment struct {
	ID             int64 `json:"fullDatabaseId,string"`
	Author, Editor User
	// Association is GitHub's author_association. It does not imply a permission.
	Association string `json:"authorAssociation"`
	Body        string
	// Path is set for a comment on a line.
	Path      string
	CreatedAt time.Time  `json:"createdAt"`
	EditedAt  *time.Time `json:"lastEditedAt"`
	Reactions []struct {
		ViewerHasReacted bool
	} `json:"reactionGroups"`
	// IsOwn is true if the author is loopward's login. Other workflows share that login, so
	// this does not authenticate the comment.
	IsOwn bool `json:"-"`
}

// HasViewerReaction reports whether the token's identity has reacted to the comment.
func (c Comment) HasViewerReaction() bool {
	for _, r := range c.Reactions {
		if r.ViewerHasReacted {
			return true
		}
	}
	return false
}

// Assignment is the event in which Actor assigned Assignee.
type Assignment struct{ Actor, Assignee User }

// Review is a submitted review.
type Review struct {
	ID          int64 `json:"fullDatabaseId,string"`
	Author      User
	Association string `json:"authorAssociation"`
	State       string
	Commit      Object
	SubmittedAt time.Time `json:"submittedAt"`
	Body        string
	EditedAt    *time.Time `json:"lastEditedAt"`
}

// Object identifies a commit. SHA is empty if GitHub has deleted the commit.
type Object struct {
	SHA string `json:"oid"`
}

// Event is an immutable timeline entry: a label addition, a force-push to the head or
// base, or a base change.
type Event struct {
	Kind      string    `json:"__typename"`
	CreatedAt time.Time `json:"createdAt"`
	Actor     User
	Label     Label
	Before    Object `json:"beforeCommit"`
	After     Object `json:"afterCommit"`
}

// IsLabelAddition reports whether the event is a label being added.
func (e Event) IsLabelAddition() bool { return e.Kind == "LabeledEvent" }

// IsBaseChange reports whether the event is a base change, by a user or by GitHub after the
// previous base was merged.
func (e Event) IsBaseChange() bool {
	return e.Kind == "BaseRefChangedEvent" || e.Kind == "AutomaticBaseChangeSucceededEvent"
}
