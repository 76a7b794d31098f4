package github

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	rest "github.com/google/go-github/v93/github"

	"github.com/org/loopward/internal/text"
)

// StatusContext is the name of the status that branch protection requires.
const StatusContext = "loopward"

const (
	// maxDescriptionBytes is GitHub's limit in characters, applied here to bytes.
	maxDescriptionBytes = 140
	// maxStatusPages limits pagination of one commit's statuses.
	maxStatusPages = 30
	commentAnchor  = "issuecomment-"
)

// State is the state of a commit status.
type State string

// The states, from best to worst.
const (
	Success State = "success"
	Pending State = "pending"
	Error   State = "error"
	Failure State = "failure"
)

// IsWorseThan reports whether s is worse than other.
func (s State) IsWorseThan(other State) bool {
	order := []State{Success, Pending, Error, Failure}
	return slices.Index(order, s) > slices.Index(order, other)
}

// Status is a commit status that loopward published.
type Status struct {
	SHA, Context, Description string
	// State is the worst verdict among the pull requests that share the commit.
	State State
	// CreatedAt is GitHub's creation timestamp.
	CreatedAt time.Time
	Subject
}

// Subject identifies what a status applies to. It is encoded in the status's target URL,
// which is immutable.
type Subject struct {
	// Number is the pull request's, or 0 for a merge group.
	Number int
	Base   string
	// Trunk is Pull.Trunk for an upper layer of a stack, and otherwise empty.
	Trunk string
	// SettingsID is Pull.SettingsID at the time of the status.
	SettingsID string
	// ChangeID is the change's id and RevisionID is the gate snapshot's revision id. Both are
	// empty until the change is fetched.
	ChangeID, RevisionID string
	// Verdict is this pull request's verdict, independent of others with the same head.
	Verdict State
	// Overridden is true if a user overrode the verdict.
	Overridden bool
	// UsesInputReports is true if the verdict uses or waits for the reports input. Only the ledger
	// stores those reports' results.
	UsesInputReports bool
	// AwaitsReports is true if the verdict waits for a workflow's report.
	AwaitsReports bool
	// CommentID is the id of the sticky comment, and StateDigest is the digest of the state
	// stored in it.
	CommentID   int64
	StateDigest string
}

// formatTargetURL returns the URL of the sticky comment, with s encoded in the query string.
func (s Subject) formatTargetURL(repoURL string) string {
	if s.Number == 0 {
		return repoURL + "/pulls"
	}
	query := url.Values{"verdict": {string(s.Verdict)}, "base": {s.Base}}
	if s.ChangeID != "" {
		query.Set("change", s.ChangeID)
		query.Set("stamp", s.RevisionID)
	}
	if s.Overridden {
		query.Set("override", "1")
	}
	if s.UsesInputReports {
		query.Set("reports", "1")
	}
	if s.AwaitsReports {
		query.Set("awaits", "1")
	}
	if s.Trunk != "" {
		query.Set("trunk", s.Trunk)
	}
	if s.SettingsID != "" {
		query.Set("settings", s.SettingsID)
	}
	anchor := ""
	if s.CommentID != 0 {
		query.Set("seal", s.StateDigest)
		anchor = fmt.Sprintf("#%s%d", commentAnchor, s.CommentID)
	}
	return fmt.Sprintf("%s/pull/%d?%s%s", repoURL, s.Number, query.Encode(), anchor)
}

// parseSubject ignores the repository name in the URL, because a repository can be
// renamed.
func parseSubject(targetURL string) Subject {
	u, err := url.Parse(targetURL)
	if err != nil || path.Base(path.Dir(u.Path)) != "pull" {
		return Subject{}
	}
	query := u.Query()
	s := Subject{
		Base: query.Get("base"), ChangeID: query.Get("change"), RevisionID: query.Get("stamp"), StateDigest: query.Get("seal"),
		Verdict: State(query.Get("verdict")), Overridden: query.Has("override"), UsesInputReports: query.Has("reports"),
		AwaitsReports: query.Has("awaits"), Trunk: query.Get("trunk"), SettingsID: query.Get("settings"),
	}
	s.Number, err = strconv.Atoi(path.Base(u.Path))
	if err != nil || (s.Verdict != Success && !s.Verdict.IsWorseThan(Success)) {
		return Subject{}
	}
	s.CommentID, _ = strconv.ParseInt(strings.TrimPrefix(u.Fragment, commentAnchor), 10, 64)
	return s
}

// Statuses are loopward's statuses on one commit, newest first.
type Statuses []Status

// FilterByPull returns the statuses published for pull request number.
func (statuses Statuses) FilterByPull(number int) Statuses {
	return slices.DeleteFunc(slices.Clone(statuses), func(s Status) bool { return s.Number != number })
}

// FilterByContext returns the statuses with the given context, ignoring case.
func (statuses Statuses) FilterByContext(context string) Statuses {
	return slices.DeleteFunc(slices.Clone(statuses), func(s Status) bool { return !strings.EqualFold(s.Context, context) })
}

// Newest returns the first status, or the zero value.
func (statuses Statuses) Newest() Status {
	if len(statuses) == 0 {
		return Status{}
	}
	return statuses[0]
}

// ListStatuses returns the trusted statuses on commit sha: those with loopward's creator login
// and one of loopward's contexts.
func (c *Client) ListStatuses(ctx context.Context, repo Repo, sha string) (Statuses, error) {
	if err := c.ensurePublishers(ctx); err != nil {
		return nil, err
	}
	var statuses Statuses
	opts := &rest.ListOptions{PerPage: 100}
	for range maxStatusPages {
		page, resp, err := c.api.Repositories.ListStatuses(ctx, repo.Owner, repo.Name, sha, opts)
		if err != nil {
			return nil, WrapError(err, "reading the statuses of "+sha, "statuses: read")
		}
		for _, s := range page {
			statuses = c.appendIfTrusted(statuses, sha, rawStatus{
				Context: s.GetContext(), State: s.GetState(), Description: s.GetDescription(), TargetURL: s.GetTargetURL(),
				CreatedAt: s.GetCreatedAt().Time, Creator: User{Login: s.GetCreator().GetLogin()},
			})
		}
		opts.Page = resp.NextPage
		if opts.Page == 0 {
			return statuses, nil
		}
	}
	return nil, fmt.Errorf("commit %s has more than %d statuses: push a new commit", sha, 100*maxStatusPages)
}

// rawStatus is a status whose creator has not been checked.
type rawStatus struct {
	Context, State, Description, TargetURL string
	CreatedAt                              time.Time
	Creator                                User
}

// appendIfTrusted appends raw to statuses if its context and creator are loopward's.
func (c *Client) appendIfTrusted(statuses Statuses, sha string, raw rawStatus) Statuses {
	suffix, hasPrefix := strings.CutPrefix(strings.ToLower(raw.Context), StatusContext)
	if !hasPrefix || (suffix != "" && !strings.HasPrefix(suffix, " (")) || !c.isPublisher(raw.Creator.Login) {
		return statuses
	}
	return append(statuses, Status{
		SHA: sha, Context: raw.Context, Description: raw.Description, CreatedAt: raw.CreatedAt,
		State: State(strings.ToLower(raw.State)), Subject: parseSubject(raw.TargetURL),
	})
}

// commitStatuses is a commit in GraphQL, with the newest status of each context.
type commitStatuses struct {
	Object
	Status struct{ Contexts []rawStatus }
}

func (c *Client) filterTrustedStatuses(commit commitStatuses) Statuses {
	var statuses Statuses
	for _, raw := range commit.Status.Contexts {
		statuses = c.appendIfTrusted(statuses, commit.SHA, raw)
	}
	slices.SortStableFunc(statuses, func(a, b Status) int { return b.CreatedAt.Compare(a.CreatedAt) })
	return statuses
}

// Equal reports whether s and other are identical when published.
func (s Status) Equal(other Status) bool {
	return s.SHA == other.SHA && s.Context == other.Context && s.State == other.State && s.formatDescription() == other.formatDescription() &&
		s.formatTargetURL("") == other.formatTargetURL("")
}

func (s Status) formatDescription() string {
	return FormatStatusText(s.Description, maxDescriptionBytes)
}

// FormatStatusText formats s for a status context or description: one line of at most limit
// bytes, without four-byte UTF-8 characters, which GitHub rejects.
func FormatStatusText(s string, limit int) string {
	return text.Truncate(strings.Map(func(r rune) rune {
		if r > 0xFFFF {
			return '?'
		}
		return r
	}, text.SanitizeLine(s)), limit)
}

// SetStatus publishes s, and returns it with GitHub's creation timestamp.
func (c *Client) SetStatus(ctx context.Context, repo Repo, s Status) (Status, error) {
	err := createWithRetries(ctx, func() error {
		created, _, err := c.api.Repositories.CreateStatus(ctx, repo.Owner, repo.Name, s.SHA, rest.RepoStatus{
			Context: &s.Context, State: new(string(s.State)),
			Description: new(s.formatDescription()), TargetURL: new(s.formatTargetURL(c.WebURL(repo))),
		})
		s.CreatedAt = created.GetCreatedAt().Time
		return err
	}, func() (bool, error) {
		statuses, err := c.ListStatuses(ctx, repo, s.SHA)
		newest := statuses.FilterByContext(s.Context).Newest()
		s.CreatedAt = newest.CreatedAt
		return s.Equal(newest), err
	})
	return s, WrapError(err, "setting the commit status", "statuses: write")
}
