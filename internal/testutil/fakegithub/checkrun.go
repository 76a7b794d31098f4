package fakegithub

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/google/go-github/v93/github"
)

// Limits that GitHub enforces but its OpenAPI description omits. The summary limit is in
// bytes, although it is documented in characters.
const (
	maxSummaryBytes          = 65535
	maxAnnotationBytes       = 64 << 10
	maxAnnotationTitleLength = 255
)

// CheckRun is the stored state of a check run.
type CheckRun struct {
	ID                                int64
	Name, HeadSHA, Status, Conclusion string
	DetailsURL, ExternalID            string
	Title, Summary, Text              string
	Annotations                       []*github.CheckRunAnnotation
	Actions                           []*github.CheckRunAction

	appID     int64
	startedAt time.Time
}

// CheckRuns returns a commit's check runs, oldest first.
func (r *Repo) CheckRuns(sha string) []CheckRun {
	defer r.server.lock()()
	return copyValues(r.listCheckRunsForCommit(sha))
}

// CheckRuns returns the head's check runs, oldest first.
func (p *Pull) CheckRuns() []CheckRun { return p.repo.CheckRuns(p.Head()) }

// PressButton emits a requested_action event by actor for the button identifier. An empty
// identifier emits a rerequested event, like GitHub's "Re-run" button.
func (r *Repo) PressButton(run CheckRun, actor, identifier string) {
	defer r.server.lock()()
	event := Event{Name: "check_run", Action: "rerequested", Sender: actor}
	extraFields := jsonObject{"check_run": r.renderCheckRun(&run)}
	if identifier != "" {
		event.Action = "requested_action"
		extraFields["requested_action"] = jsonObject{"identifier": identifier}
	}
	r.server.nextTimestamp()
	r.emitEvent(event, extraFields)
}

func (r *Repo) listCheckRunsForCommit(sha string) []*CheckRun {
	return filterSlice(r.checkRuns, func(run *CheckRun) bool { return run.HeadSHA == sha })
}

func filterLatestCheckRuns(runs []*CheckRun) []*CheckRun {
	return filterSlice(runs, func(run *CheckRun) bool {
		return !slices.ContainsFunc(runs, func(other *CheckRun) bool {
			return other.Name == run.Name && other.appID == run.appID && other.ID > run.ID
		})
	})
}

// renderPullsWithHead renders the open pull requests whose head is sha. GitHub omits those
// from forks.
func (r *Repo) renderPullsWithHead(sha string) []*github.PullRequest {
	return mapSlice(filterSlice(r.listPulls(), func(p *Pull) bool { return p.isOpen() && !p.fork && p.head == sha }), func(p *Pull) *github.PullRequest {
		full := p.renderREST()
		return &github.PullRequest{ID: full.ID, Number: full.Number, URL: full.URL, Head: full.Head, Base: full.Base}
	})
}

func (r *Repo) renderCheckRun(run *CheckRun) *github.CheckRun {
	c := *run
	return &github.CheckRun{
		ID: &c.ID, Name: &c.Name, HeadSHA: &c.HeadSHA, Status: &c.Status, Conclusion: nilIfEmpty(c.Conclusion), ExternalID: &c.ExternalID,
		DetailsURL: nilIfEmpty(c.DetailsURL), HTMLURL: new(fmt.Sprint(r.htmlURL(), "/runs/", c.ID)), StartedAt: toTimestamp(c.startedAt),
		App: r.server.renderApp(c.appID), PullRequests: r.renderPullsWithHead(c.HeadSHA), CheckSuite: &github.CheckSuite{HeadSHA: &c.HeadSHA, PullRequests: r.renderPullsWithHead(c.HeadSHA)},
		Output: &github.CheckRunOutput{Title: nilIfEmpty(c.Title), Summary: nilIfEmpty(c.Summary), Text: nilIfEmpty(c.Text), AnnotationsCount: new(len(c.Annotations))},
	}
}

func init() {
	const repo = "/repos/{owner}/{repo}"
	routes = append(routes,
		route{"POST " + repo + "/check-runs", "checks=write", createCheckRun},
		route{"GET " + repo + "/commits/{ref}/check-runs", "checks=read", listCheckRuns},
	)
}

func createCheckRun(c *requestContext) response {
	var input github.CreateCheckRunOptions
	c.decodeBody(&input)
	out := cmp.Or(input.Output, &github.CheckRunOutput{})
	switch {
	case c.repo.resolveRevision(input.HeadSHA) != input.HeadSHA:
		return newCommitNotFoundResponse(input.HeadSHA)
	case (input.GetStatus() == "completed" && input.Conclusion == nil) || input.GetConclusion() == "stale":
		return newValidationResponse("status completed requires a conclusion, and only GitHub can set the conclusion stale")
	case len(out.GetSummary()) > maxSummaryBytes:
		return newValidationResponse("summary exceeds a maximum bytesize of 65535")
	case slices.ContainsFunc(out.Annotations, isInvalidAnnotation):
		return newValidationResponse("annotations are invalid")
	}
	run := &CheckRun{
		ID: c.nextID(), Name: input.Name, HeadSHA: input.HeadSHA, Status: cmp.Or(input.GetStatus(), "queued"), Conclusion: input.GetConclusion(),
		DetailsURL: input.GetDetailsURL(), ExternalID: input.GetExternalID(), Annotations: out.Annotations, Actions: input.Actions,
		Title: out.GetTitle(), Summary: out.GetSummary(), Text: out.GetText()[:min(len(out.GetText()), maxSummaryBytes)],
		appID: c.principal.appID, startedAt: c.nextTimestamp(),
	}
	if run.Conclusion != "" {
		run.Status = "completed"
	}
	c.repo.checkRuns = append(c.repo.checkRuns, run)
	return newCreatedResponse(c.repo.renderCheckRun(run))
}

func isInvalidAnnotation(a *github.CheckRunAnnotation) bool {
	return a.GetPath() == "" || a.GetMessage() == "" || a.GetEndLine() < a.GetStartLine() ||
		(a.GetStartLine() != a.GetEndLine() && (a.StartColumn != nil || a.EndColumn != nil)) ||
		len(a.GetMessage()) > maxAnnotationBytes || len(a.GetRawDetails()) > maxAnnotationBytes ||
		utf8.RuneCountInString(a.GetTitle()) > maxAnnotationTitleLength
}

func listCheckRuns(c *requestContext) response {
	runs := filterSlice(c.repo.listCheckRunsForCommit(c.repo.resolveRevision(c.params["ref"])), func(run *CheckRun) bool {
		return c.matchesFilter("check_name", run.Name) && c.matchesFilter("status", run.Status) && c.matchesFilter("app_id", strconv.FormatInt(run.appID, 10))
	})
	if c.matchesFilter("filter", "latest") {
		runs = filterLatestCheckRuns(runs)
	}
	slices.Reverse(runs)
	return newOKResponse(map[string]any{"total_count": len(runs), "check_runs": paginate(c, runs, c.repo.renderCheckRun)})
}
