package scenario

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/testutil/fakegithub"
)

// buildAssertions returns the assertion commands. Counts cover only the last action.
func (p *scriptState) buildAssertions() map[string]command {
	return map[string]command{
		// status STATE [REGEXP] also checks that only a success can be merged.
		"status": func(ts script, _ bool, args []string) {
			p.assertStatus(ts, github.StatusContext, args)
			if got := p.pull.IsMergeable(); got != (args[0] == "success") {
				ts.Fatalf("mergeable is %v", got)
			}
		},
		// named-status NAME STATE, where "none" is a state.
		"named-status": func(ts script, _ bool, args []string) { p.assertStatus(ts, args[0], args[1:]) },
		// [!] group-mergeable
		"group-mergeable": func(ts script, neg bool, _ []string) {
			if status := p.Repo.Status(p.mergeGroup.HeadSHA, github.StatusContext); p.mergeGroup.IsMergeable() == neg || status.State == "" {
				ts.Fatalf("the group's status is %q: %s", status.State, status.Description)
			}
		},
		// [!] called
		"called": func(ts script, neg bool, _ []string) {
			if calls := len(p.Model.Calls()); (calls > 0) == neg {
				ts.Fatalf("the model was called %d times", calls)
			}
		},
		// requests MAX
		"requests": func(ts script, _ bool, args []string) {
			if got := p.GitHub.Requests(fakegithub.KindAPI); int64(len(got)) > parseInteger(ts, args[0]) {
				ts.Fatalf("%d API requests: %v", len(got), got)
			}
		},
		"unchanged": func(ts script, _ bool, _ []string) {
			if got := ListWriteRequests(p.GitHub); len(got) > 0 {
				ts.Fatalf("unexpected write requests: %v", got)
			}
		},
		// show sticky|comments|reactions|labels|inline|thread|reviews|requested|checks|audit prints them, for "stdout".
		"show": func(ts script, _ bool, args []string) {
			for _, line := range p.listItems(ts, args[0]) {
				fmt.Fprintln(ts.Stdout(), line)
			}
			fmt.Fprintln(ts.Stdout())
		},
	}
}

// ListWriteRequests returns the logged requests that change something in a repository.
func ListWriteRequests(gh *fakegithub.Server) (writes []fakegithub.Request) {
	for _, r := range gh.Requests(fakegithub.KindAPI) {
		if r.Method != http.MethodGet && strings.HasPrefix(r.Path, "/repos/") {
			writes = append(writes, r)
		}
	}
	return writes
}

func (p *scriptState) assertStatus(ts script, name string, args []string) {
	got := p.pull.Status(name)
	if got.State != strings.TrimPrefix(args[0], "none") || !regexp.MustCompile(append(args, "")[1]).MatchString(got.Description) {
		ts.Fatalf("the status is %q: %s\n%s", got.State, got.Description, p.findStickyComment().Body)
	}
}

func (p *scriptState) listItems(ts script, kind string) (lines []string) {
	switch kind {
	case "sticky":
		return []string{p.findStickyComment().Body}
	case "audit":
		runs := p.pull.CheckRuns()
		return []string{runs[len(runs)-1].Summary}
	case "thread":
		return p.listThreadReplies()
	case "requested":
		return p.pull.RequestedReviewers()
	case "reviews":
		for _, review := range p.pull.Reviews() {
			lines = append(lines, review.Author+": "+collapseWhitespace(review.Body))
		}
	case "labels":
		return p.pull.Labels()
	case "comments":
		for _, c := range p.pull.ListCommentsByAuthor(p.driver.Login()) {
			switch {
			case github.HasStickyMarker(c.Body):
				lines = append(lines, "sticky")
			case strings.HasPrefix(c.Body, "<!-- loopward:notice"):
				lines = append(lines, "notice "+collapseWhitespace(c.Body))
			default:
				lines = append(lines, "reply "+collapseWhitespace(c.Body))
			}
		}
	case "reactions":
		for _, c := range p.pull.Comments() {
			for _, r := range c.Reactions {
				lines = append(lines, c.Author+" "+r.Content)
			}
		}
	case "inline":
		for _, c := range p.pull.InlineComments() {
			lines = append(lines, fmt.Sprintf("%s:%d %s", c.Path, c.Line, collapseWhitespace(c.Body)))
		}
	case "checks":
		for _, run := range p.pull.CheckRuns() {
			lines = append(lines, fmt.Sprintf("%s: %s, %d annotations", run.Name, run.Conclusion, len(run.Annotations)))
		}
	default:
		ts.Fatalf("unknown show argument %q", kind)
	}
	return lines
}

func collapseWhitespace(s string) string { return strings.Join(strings.Fields(s), " ") }
