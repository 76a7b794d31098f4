package rules_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/github/reconciler"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/checktest"
	"github.com/org/loopward/internal/testutil/fakegithub"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/policy"
)

var (
	taggedCommit   = strings.Repeat("a", 40)
	ancestorCommit = strings.Repeat("b", 40)
	forkCommit     = strings.Repeat("c", 40)
	missingCommit  = strings.Repeat("d", 40)
)

// serveActionRepository answers for the repository org/tool, and passes other requests to gh.
func serveActionRepository(t *testing.T, gh *fakegithub.Server) (apiURL string) {
	t.Helper()
	upstream, err := url.Parse(gh.APIURL)
	if err != nil {
		t.Fatal(err)
	}
	bodies := map[string]string{
		"":                                  `{"default_branch": "main"}`,
		"/tags":                             fmt.Sprintf(`[{"name": "v2", "commit": {"sha": %q}}]`, taggedCommit),
		"/compare/main..." + ancestorCommit: `{"status": "behind"}`,
		"/compare/main..." + forkCommit:     `{"status": "diverged"}`,
	}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: upstream.Scheme, Host: upstream.Host})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, endpoint, isAction := strings.Cut(r.URL.Path, "/repos/org/tool")
		switch {
		case !isAction:
			proxy.ServeHTTP(w, r)
		case bodies[endpoint] == "":
			http.NotFound(w, r)
		default:
			fmt.Fprint(w, bodies[endpoint])
		}
	}))
	t.Cleanup(server.Close)
	return server.URL + upstream.Path
}

func TestPullRequestEvidenceAffectsGates(t *testing.T) {
	t.Parallel()
	const workflowPath = ".github/workflows/ci.yml"
	formatWorkflow := func(version string) testutil.Files {
		return testutil.Files{workflowPath: checktest.FormatWorkflow("- uses: org/tool@" + version)}
	}
	base := formatWorkflow("v1")
	base[policy.Path] = "gates: {agents: {authors: ['writ*']}}\n"
	gh := fakegithub.New(t)
	repo := gh.CreateRepo("acme/widgets", base)
	token := github.NewStaticTokenSource(repo.CreateWorkflowToken(fakegithub.DefaultScopes()))
	client, err := github.New(github.Options{APIURL: serveActionRepository(t, gh), ServerURL: gh.URL, Token: token})
	if err != nil {
		t.Fatal(err)
	}
	bot := &reconciler.Bot{Client: client, GitDir: t.TempDir()}
	for _, test := range []struct {
		author, version string
		expected        judge.Outcome
	}{
		{"maintainer", taggedCommit, judge.Pass},
		{"maintainer", ancestorCommit, judge.Pass},
		{"maintainer", forkCommit, judge.NeedsHuman},
		{"maintainer", missingCommit, judge.NeedsHuman},
		{"writer", "v2", judge.NeedsHuman},
	} {
		pull := repo.OpenPull(fakegithub.PullOptions{Author: test.author, Files: formatWorkflow(test.version)})
		result, err := bot.Reconcile(t.Context(), reconciler.Target{Repo: github.Repo{Owner: "acme", Name: "widgets"}, Number: pull.Number})
		if err != nil {
			t.Fatal(err)
		}
		if result.Record.Outcome != test.expected {
			t.Errorf("%+v: got %s with %q", test, result.Record.Outcome, listEffects(result.Record))
		}
	}
}
