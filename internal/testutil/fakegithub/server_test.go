package fakegithub_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-github/v93/github"

	apiclient "github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
)

// errorRecorder records Errorf messages instead of failing the test.
type errorRecorder struct {
	testing.TB
	messages chan string
}

func (c errorRecorder) Errorf(format string, args ...any) { c.messages <- fmt.Sprintf(format, args...) }

func setUpFixture(t testing.TB) (*fakegithub.Server, *fakegithub.Repo, *fakegithub.Pull, *github.Client) {
	gh := fakegithub.New(t)
	repo := gh.CreateRepo("acme/widgets", testutil.Files{"é b.txt": strings.Repeat("line\n", 30)})
	pull := repo.OpenPull(fakegithub.PullOptions{Files: testutil.Files{"a.txt": "a\n", "é b.txt": strings.Repeat("line\n", 30) + "more\n"}})
	return gh, repo, pull, newClient(t, gh, github.WithAuthToken(repo.CreateWorkflowToken(fakegithub.DefaultScopes())))
}

func newClient(t testing.TB, gh *fakegithub.Server, identity github.ClientOptionsFunc) *github.Client {
	api, err := github.NewClient(github.WithURLs(&gh.APIURL, nil), identity)
	if err != nil {
		t.Fatal(err)
	}
	return api
}

func getStatusCode(err error) int {
	if errorResponse, ok := errors.AsType[*github.ErrorResponse](err); ok {
		return errorResponse.Response.StatusCode
	}
	return 0
}

func TestGitFetchRequiresToken(t *testing.T) {
	_, repo, pull, _ := setUpFixture(t)
	head := pull.Push(testutil.Files{"a.txt": testutil.Deleted})
	local := testutil.NewRepo(t, nil)
	local.RunGit("fetch", "-q", strings.Replace(repo.CloneURL, "//", "//x-access-token:"+repo.CreateWorkflowToken(fakegithub.DefaultScopes())+"@", 1), "refs/pull/1/head")
	if actual := local.RunGit("rev-parse", "FETCH_HEAD"); actual != head {
		t.Errorf("fetched %s, expected %s", actual, head)
	}
	resp, err := http.Get(repo.CloneURL + "/info/refs?service=git-upload-pack")
	if err != nil || resp.Body.Close() != nil || resp.StatusCode != http.StatusUnauthorized {
		t.Errorf("without a token: %v, %v", resp, err)
	}
}

func TestMergeableRequiresSuccessStatusOnHead(t *testing.T) {
	gh, repo, pull, api := setUpFixture(t)
	success := github.RepoStatus{Context: new("loopward"), State: new("success")}
	_, resp, err := newClient(t, gh, github.WithAuthToken(repo.CreateWorkflowToken(fakegithub.ReadOnlyScopes()))).Repositories.CreateStatus(t.Context(), "acme", "widgets", pull.Head(), success)
	if getStatusCode(err) != http.StatusForbidden || resp.Header.Get("X-Accepted-GitHub-Permissions") != "statuses=write" || pull.IsMergeable() {
		t.Fatalf("with a read-only token: %v", err)
	}
	if _, _, err := api.Repositories.CreateStatus(t.Context(), "acme", "widgets", pull.Head(), success); err != nil || !pull.IsMergeable() {
		t.Fatalf("not mergeable: %v", err)
	}
	repo.ProtectBranch("main", fakegithub.Protection{Contexts: []string{"loopward"}, AppID: 1})
	if pull.IsMergeable() {
		t.Error("Mergeable() = true with a status from a different App than Protection.AppID")
	}
	repo.ProtectBranch("main", fakegithub.Protection{Contexts: []string{"loopward"}})
	repo.Push("main", testutil.Files{"other.txt": "x\n"})
	pull.Rebase()
	if pull.IsMergeable() {
		t.Error("Mergeable() = true after a rebase, expected false")
	}
}

func TestCreateReviewRejectsLineOutsideDiff(t *testing.T) {
	_, _, pull, api := setUpFixture(t)
	for line, expected := range map[int]int{27: 422, 32: 422, 28: 0, 31: 0} {
		_, _, err := api.PullRequests.CreateReview(t.Context(), "acme", "widgets", 1, &github.PullRequestReviewRequest{Event: new("COMMENT"), Comments: []*github.DraftReviewComment{
			{Path: new("a.txt"), Line: new(1), Body: new("one")}, {Path: new("é b.txt"), Line: &line, Body: new("two")},
		}})
		if getStatusCode(err) != expected {
			t.Errorf("line %d: %v", line, err)
		}
	}
	if actual := len(pull.InlineComments()); actual != 4 {
		t.Errorf("%d comments, expected 4", actual)
	}
}

func TestSchemaViolationFailsTest(t *testing.T) {
	spy := errorRecorder{t, make(chan string, 9)}
	_, _, pull, api := setUpFixture(spy)
	for path, body := range map[string]map[string]string{
		"repos/acme/widgets/statuses/" + pull.Head(): {"state": "green"},
		"repos/acme/widgets/issues/1/comments":       {"body": "x", "text": "x"},
		"graphql":                                    {"query": "{ viewer { nickname } }"},
	} {
		req, _ := api.NewRequest(t.Context(), http.MethodPost, path, body)
		_, _ = api.Do(req, nil)
		if len(spy.messages) != 1 || !strings.Contains(<-spy.messages, "violates GitHub's") {
			t.Errorf("%s: expected one schema violation error", path)
		}
	}
}

func TestFaultInjectionBeforeAndAfterHandler(t *testing.T) {
	gh, _, pull, api := setUpFixture(t)
	for expected, fault := range []fakegithub.Fault{{}, {AfterHandler: true}, {AfterHandler: true, DropConnection: true}} {
		gh.FailNthRequest(1, fault)
		_, _, err := api.Issues.CreateComment(t.Context(), "acme", "widgets", 1, github.IssueCommentRequest{Body: "x"})
		if err == nil || len(pull.Comments()) != expected {
			t.Errorf("%+v: %v, with %d comments", fault, err, len(pull.Comments()))
		}
	}
}

func TestListEndpointsPaginate(t *testing.T) {
	_, _, pull, api := setUpFixture(t)
	for i := range 101 {
		pull.EditComment(pull.AddComment(fakegithub.ActionsLogin, "x"), "writer", fmt.Sprint(i))
	}
	comments, resp, err := api.Issues.ListComments(t.Context(), "acme", "widgets", 1, &github.IssueListCommentsOptions{PerPage: 500})
	if err != nil || len(comments) != 100 || resp.NextPage != 2 {
		t.Errorf("REST: %d comments, %v", len(comments), err)
	}
	req, _ := api.NewRequest(t.Context(), http.MethodPost, "graphql", map[string]any{"variables": map[string]int{"n": 1}, "query": `query($n: Int!) {
		repository(owner: "acme", name: "widgets") { pullRequest(number: $n) { comments(last: 1, before: "100") {
			pageInfo { hasPreviousPage } nodes { body author { login ... on Bot { __typename } } editor { login ... on Bot { __typename } } }
		} } } }`})
	var actual json.RawMessage
	_, err = api.Do(req, &actual)
	const expected = `{"nodes":[{"author":{"__typename":"Bot","login":"github-actions"},"body":"99","editor":{"login":"writer"}}],"pageInfo":{"hasPreviousPage":true}}`
	if err != nil || !strings.Contains(string(actual), expected) {
		t.Errorf("GraphQL: %s, %v", actual, err)
	}
}

func TestInstallationTokenIsScopedToRepositories(t *testing.T) {
	gh, _, _, _ := setUpFixture(t)
	gh.CreateRepo("acme/other", nil)
	app := gh.GetOrCreateApp("acme")
	app.InstallOnAccount("acme", fakegithub.DefaultScopes())
	getToken, err := apiclient.NewAppTokenSource(t.Context(), gh.APIURL, app.ID, app.Key, apiclient.Repo{Owner: "acme", Name: "widgets"})
	if err != nil {
		t.Fatal(err)
	}
	token, err := getToken(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for name, expected := range map[string]int{"widgets": 0, "other": 404} {
		if _, _, err := newClient(t, gh, github.WithAuthToken(token)).Repositories.Get(t.Context(), "acme", name); getStatusCode(err) != expected || (err == nil) != (expected == 0) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestPayloadsSnapshotStateAtEventTime(t *testing.T) {
	gh, repo, pull, _ := setUpFixture(t)
	first := pull.Head()
	pull.AddReview("maintainer", fakegithub.Approved)
	pull.ForcePush(testutil.Files{"b.txt": "b\n"})
	pull.AddLabel("triager", "ship")
	pull.StartRun(fakegithub.WorkflowOptions{}).Complete("success")
	pull.Enqueue()
	repo.DispatchWorkflow("admin", nil)
	pull.AddComment("stranger", "hello")
	repo.CreateIssue("stranger", "Bug", "").AddComment("stranger", "hello")
	pull.RemoveLabel("triager", "SHIP")
	var parsed []any
	for _, event := range gh.Events() {
		payload, err := github.ParseWebHook(event.Name, event.Payload())
		if err != nil || strings.Contains(string(event.Payload()), "//api.github.com") {
			t.Fatalf("%s: %v", event.Name, err)
		}
		parsed = append(parsed, payload)
	}
	if opened := parsed[0].(*github.PullRequestEvent).PullRequest; opened.Head.GetSHA() != first || len(opened.Labels) != 0 {
		t.Errorf("opened: %v", opened)
	}
	if removed := parsed[9].(*github.PullRequestEvent).Label; removed.GetName() != "ship" {
		t.Errorf("unlabeled: %v", removed)
	}
	if !parsed[7].(*github.IssueCommentEvent).Issue.IsPullRequest() || parsed[8].(*github.IssueCommentEvent).Issue.IsPullRequest() {
		t.Error("IsPullRequest() must be true for the pull request comment and false for the issue comment")
	}
}

func TestMergeCommitResolvesToPullRequest(t *testing.T) {
	_, repo, _, api := setUpFixture(t)
	for _, method := range []string{"merge", "squash", "rebase"} {
		pull := repo.OpenPull(fakegithub.PullOptions{Files: testutil.Files{method: "1\n"}})
		pull.Push(testutil.Files{method: "2\n"})
		repo.Push("main", testutil.Files{"moved": method})
		matchedRoute, _, err := api.PullRequests.ListPullRequestsWithCommit(t.Context(), "acme", "widgets", pull.Merge(method), nil)
		if err != nil || len(matchedRoute) != 1 || matchedRoute[0].GetNumber() != pull.Number || repo.Clone().RunGit("show", "HEAD:"+method) != "2" {
			t.Errorf("%s: %v, %v", method, matchedRoute, err)
		}
	}
}
