package server_test

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
	"github.com/org/loopward/internal/testutil/fakemodel"
)

// publicURL is the URL that the server derives from the App's webhook URL.
var publicURL = strings.TrimSuffix(fakegithub.WebhookURL, "/webhook")

// reverseProxy forwards requests for publicURL to a replica, and rejects non-loopback hosts.
type reverseProxy struct{ replica *replica }

func (p reverseProxy) RoundTrip(r *http.Request) (*http.Response, error) {
	forwarded := r.Clone(r.Context())
	if path, isPublicURL := strings.CutPrefix(r.URL.String(), publicURL); isPublicURL {
		forwarded.URL = must(url.Parse(p.replica.url + path))
	}
	if forwarded.URL.Hostname() != "127.0.0.1" {
		return nil, &url.Error{Op: "rejected non-loopback request to", URL: r.URL.String(), Err: os.ErrPermission}
	}
	response, err := http.DefaultTransport.RoundTrip(forwarded)
	if err == nil {
		response.Request = r
	}
	return response, err
}

// newBrowser returns a client that is signed in to GitHub as login.
func (s *deployment) newBrowser(login string) *http.Client {
	jar := must(cookiejar.New(nil))
	jar.SetCookies(must(url.Parse(s.gh.URL)), []*http.Cookie{{Name: fakegithub.SessionCookie, Value: login}})
	return &http.Client{Transport: reverseProxy{s.replica}, Jar: jar}
}

// createAuditRecord opens a failing pull request in repo, and returns the URL of its audit record.
func (s *deployment) createAuditRecord(repo *fakegithub.Repo) string {
	s.t.Helper()
	pull := openPull(repo, "private = BUG")
	s.expectStatus(pull, "failure")
	return getLastCheckRun(pull).DetailsURL
}

func TestAuditPageRequiresReadAccess(t *testing.T) {
	runOnEachDatabase(t, func(t *testing.T, database string) {
		s := newDeployment(t, database)
		link := s.createAuditRecord(s.repo)
		client := s.newBrowser("")
		other := s.gh.CreateRepo("acme/gadgets", nil)
		other.GrantRole("neighbour", "admin")
		s.repo.GrantRole("reader", "read")
		reader := s.gh.CreateUserToken("reader")

		expectResponse := func(description, token string, expected int) {
			t.Helper()
			for _, address := range []string{link, link + "/audit.json"} {
				actual := httpGet(client, address, "Authorization", "Bearer "+token)
				if actual.status != expected || strings.Contains(actual.body, "app.py") != (expected == 200) {
					t.Errorf("%s got %d from %s, expected %d: %.200s", description, actual.status, address, expected, actual.body)
				}
			}
		}
		expectResponse("a reader", reader, 200)
		expectResponse("a workflow of the repository", s.repo.CreateWorkflowToken(fakegithub.ReadOnlyScopes()), 200)
		expectResponse("an anonymous user", "", 401)
		expectResponse("an unknown token", "guess", 401)
		expectResponse("another repository's admin", s.gh.CreateUserToken("neighbour"), 404)
		expectResponse("another repository's workflow", other.CreateWorkflowToken(fakegithub.DefaultScopes()), 404)
		expectResponse("a token that may not read code", s.repo.CreateWorkflowToken(fakegithub.Scopes{}), 404)
		for _, id := range []string{"UNKNOWN", "%00%ff"} {
			if actual := httpGet(client, s.url+"/audits/"+id, "Authorization", "Bearer "+reader); actual.status != 404 {
				t.Errorf("audit id %s: status = %d, expected 404", id, actual.status)
			}
		}

		stop := s.gh.InterceptRequests(func(fakegithub.Request) *fakegithub.Fault { return &fakegithub.Fault{} })
		expectResponse("a reader while GitHub is down", reader, 503)
		stop()
		s.repo.GrantRole("reader", "none")
		expectResponse("a former reader", reader, 404)
		s.gh.CreateRepo("acme/widgets", nil)
		expectResponse("the admin of a new repository with the same name", s.gh.CreateUserToken("admin"), 404)
	})
}

func TestPublicAuditRecordIsAnonymousAndReplayable(t *testing.T) {
	t.Parallel()
	s := newDeployment(t)
	s.repo.MakePublic()
	const markup = `<script>alert(1)</script> ![x](http://127.0.0.1:9/x.png)`
	s.model.Set(fakemodel.Report(fakemodel.Defect{Path: "app.py", Line: 1, Severity: "high", Quote: "private = BUG", Message: markup}))
	link := s.createAuditRecord(s.repo)

	page := httpGet(s.newBrowser(""), link)
	if page.status != 200 || !strings.Contains(page.body, "&lt;script&gt;") || strings.Contains(page.body, "<script") || strings.Contains(page.body, "<img") {
		t.Errorf("got %d, expected 200 with the model's message escaped:\n%s", page.status, page.body)
	}
	if policy := page.header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") {
		t.Errorf("Content-Security-Policy = %q, expected default-src 'none'", policy)
	}

	file := filepath.Join(t.TempDir(), "audit.json")
	if err := os.WriteFile(file, []byte(httpGet(s.newBrowser(""), link+"/audit.json").body), 0o600); err != nil {
		t.Fatal(err)
	}
	if out := testutil.Run(t, testutil.NewCommand(t, t.TempDir(), "replay", file)); out.ExitCode != 0 {
		t.Errorf("replay of the downloaded record = %+v, expected exit code 0", out)
	}
}

func TestOAuthFlowCreatesSession(t *testing.T) {
	t.Parallel()
	s := newDeployment(t, "LOOPWARD_CLIENT_ID="+fakegithub.ClientID, "LOOPWARD_CLIENT_SECRET="+fakegithub.ClientSecret)
	link := s.createAuditRecord(s.repo)
	visitPage := func(client *http.Client, address string) httpResponse {
		return httpGet(client, address, "Accept", "text/html")
	}

	writer := s.newBrowser("writer")
	if actual := visitPage(writer, link); actual.status != 200 || !strings.Contains(actual.body, "app.py") {
		t.Fatalf("user with write access: status = %d, expected 200: %s", actual.status, actual.body)
	}
	if actual := visitPage(s.newBrowser("stranger"), link); actual.status != 404 {
		t.Errorf("user without access: status = %d, expected 404", actual.status)
	}

	// The session is stored only in the encrypted cookie, so it survives a restart.
	s.kill()
	s.startServer()
	writer.Transport = reverseProxy{s.replica}
	if actual := httpGet(writer, link+"/audit.json"); actual.status != 200 {
		t.Errorf("session after restart: status = %d, expected 200", actual.status)
	}
	session := writer.Jar.Cookies(must(url.Parse(link)))[0]
	if actual := httpGet(s.newBrowser(""), link, "Cookie", session.Name+"=AAAA"+session.Value[4:]); actual.status != 401 {
		t.Errorf("modified cookie: status = %d, expected 401", actual.status)
	}

	// The OAuth callback is rejected in a browser that did not start the flow.
	initiatingBrowser := s.newBrowser("writer")
	callback := ""
	initiatingBrowser.CheckRedirect = func(next *http.Request, _ []*http.Request) error {
		callback = next.URL.String()
		if strings.HasPrefix(callback, publicURL) {
			return http.ErrUseLastResponse
		}
		return nil
	}
	visitPage(initiatingBrowser, link)
	if actual := visitPage(s.newBrowser("stranger"), callback); actual.status != 400 {
		t.Errorf("callback in another browser: status = %d, expected 400", actual.status)
	}
}
