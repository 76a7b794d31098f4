package fakegithub

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/go-github/v93/github"
)

// GitHub's limits on a description's characters, and on the statuses of one
// commit and context.
const (
	maxDescriptionLength  = 140
	maxStatusesPerContext = 1000
)

// Status is a commit status.
type Status struct {
	ID                                     int64
	Context, State, Description, TargetURL string
	Creator                                string
	CreatedAt                              time.Time

	appID int64
}

// SetStatus creates a status as s.Creator. Any user or workflow with write access can do that.
func (r *Repo) SetStatus(sha string, s Status) {
	defer r.server.lock()()
	if s.Creator == ActionsLogin {
		s.appID = ActionsAppID
	}
	r.addStatus(sha, &s)
}

// Statuses returns every status that a commit was given, oldest first.
func (r *Repo) Statuses(sha string) []Status {
	defer r.server.lock()()
	return copyValues(r.statuses[sha])
}

// Status returns a commit's newest status of a context, or the zero Status.
func (r *Repo) Status(sha, context string) Status {
	defer r.server.lock()()
	return *cmp.Or(r.findLatestStatus(sha, context), &Status{})
}

// Status returns the head's newest status of a context, or the zero Status.
func (p *Pull) Status(context string) Status { return p.repo.Status(p.Head(), context) }

// ExpireChecks deletes all statuses and check runs, as GitHub does after its retention period.
func (r *Repo) ExpireChecks() {
	defer r.server.lock()()
	clear(r.statuses)
	r.checkRuns = nil
}

func (r *Repo) addStatus(sha string, s *Status) {
	s.ID = r.server.nextID()
	s.CreatedAt = r.server.nextTimestamp()
	r.statuses[sha] = append(r.statuses[sha], s)
}

func (r *Repo) listStatusesForContext(sha, context string) []*Status {
	return filterSlice(r.statuses[sha], func(s *Status) bool { return strings.EqualFold(s.Context, context) })
}

func (r *Repo) findLatestStatus(sha, context string) *Status {
	if all := r.listStatusesForContext(sha, context); len(all) > 0 {
		return all[len(all)-1]
	}
	return nil
}

func (r *Repo) listLatestStatuses(sha string) []*Status {
	return filterSlice(r.statuses[sha], func(s *Status) bool { return s == r.findLatestStatus(sha, s.Context) })
}

func (s *Server) renderStatus(st *Status) *github.RepoStatus {
	return &github.RepoStatus{
		ID: &st.ID, Context: &st.Context, State: &st.State, Description: nilIfEmpty(st.Description), TargetURL: nilIfEmpty(st.TargetURL),
		Creator: s.renderUser(st.Creator), CreatedAt: toTimestamp(st.CreatedAt), UpdatedAt: toTimestamp(st.CreatedAt),
	}
}

func init() {
	const repo = "/repos/{owner}/{repo}"
	routes = append(routes,
		route{"POST " + repo + "/statuses/{sha}", "statuses=write", createStatus},
		route{"GET " + repo + "/commits/{ref}/statuses", "statuses=read", listStatuses},
	)
}

func createStatus(c *requestContext) response {
	var input github.RepoStatus
	c.decodeBody(&input)
	sha := c.params["sha"]
	s := &Status{
		Context: cmp.Or(input.GetContext(), "default"), State: input.GetState(), Description: input.GetDescription(), TargetURL: input.GetTargetURL(),
		Creator: c.principal.login, appID: c.principal.appID,
	}
	target, err := url.Parse(s.TargetURL)
	switch {
	case c.repo.resolveRevision(sha) != sha:
		return newCommitNotFoundResponse(sha)
	case utf8.RuneCountInString(s.Description) > maxDescriptionLength:
		return newValidationResponse("description is too long (maximum is 140 characters)")
	case strings.ContainsFunc(s.Description+s.Context, func(r rune) bool { return r > 0xFFFF }):
		return newValidationResponse("a status doesn't accept 4-byte Unicode")
	case s.TargetURL != "" && (err != nil || (target.Scheme != "http" && target.Scheme != "https")):
		return newValidationResponse("target_url must use http(s) scheme")
	case len(c.repo.listStatusesForContext(sha, s.Context)) >= maxStatusesPerContext:
		return newValidationResponse("This SHA and context has reached the maximum number of statuses.")
	}
	c.repo.addStatus(sha, s)
	return newCreatedResponse(c.renderStatus(s))
}

func listStatuses(c *requestContext) response {
	statuses := slices.Clone(c.repo.statuses[c.repo.resolveRevision(c.params["ref"])])
	slices.Reverse(statuses)
	return newOKResponse(paginate(c, statuses, c.renderStatus))
}
