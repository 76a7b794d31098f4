package github

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestNewDerivesURLsFromAPIURL(t *testing.T) {
	for api, expected := range map[string]string{
		"":                             "https://api.github.com/graphql https://github.com",
		"https://api.acme.ghe.com/":    "https://api.acme.ghe.com/graphql https://acme.ghe.com",
		"https://git.acme.test/api/v3": "https://git.acme.test/api/graphql https://git.acme.test",
	} {
		c, err := New(Options{APIURL: api})
		if err != nil || c.graphQLURL+" "+c.ServerURL() != expected {
			t.Errorf("New(%q) = %+v, %v", api, c, err)
		}
	}
	if _, err := New(Options{APIURL: "api.github.com"}); err == nil {
		t.Error("a URL without a scheme was accepted")
	}
}

func newTestClient(t *testing.T, handler http.HandlerFunc) *Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	c, err := New(Options{APIURL: server.URL, Token: NewStaticTokenSource("token")})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestDownloadOmitsTokenOnRedirect(t *testing.T) {
	c := newTestClient(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/storage" {
			fmt.Fprint(w, "zip", r.Header.Get("Authorization"))
		} else if r.Header.Get("Authorization") == "Bearer token" {
			http.Redirect(w, r, "/storage", http.StatusFound)
		}
	})
	if zip, err := c.DownloadArtifact(t.Context(), Repo{"acme", "widgets"}, nil, 100); string(zip) != "zip" {
		t.Errorf("got %q, %v", zip, err)
	}
}

func TestPartialGraphQLResponseIsError(t *testing.T) {
	const pull = `"data":{"repository":{"nameWithOwner":"acme/widgets","pullRequest":{"number":7}}}`
	for response, expected := range map[string]string{
		`{}`:                                   "no data field",
		`{"data":{"repository":null}}`:         "not found on GitHub",
		`{"errors":[{"type":"RATE_LIMITED"}]}`: "rate limit",
		`{` + pull + `,"errors":[{"message":"Something went wrong","path":["repository","pullRequest","reviews"]}]}`:                   "Something went wrong",
		`{` + pull + `,"errors":[{"message":"Resource not accessible by integration","path":["repository","pullRequest","commits"]}]}`: "contents: read",
		`{` + pull + `,"errors":[{"message":"Resource not accessible by integration","path":["head","nodes",0,"checkSuites"]}]}`:       "<nil>",
	} {
		c := newTestClient(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, response) })
		if _, err := c.GetPull(t.Context(), Repo{"acme", "widgets"}, 7); !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("response %s: unexpected error %v", response, err)
		}
	}
}

func TestRetriesAreBounded(t *testing.T) {
	for _, status := range []int{http.StatusTooManyRequests, http.StatusBadGateway} {
		requests := 0
		c := newTestClient(t, func(w http.ResponseWriter, _ *http.Request) {
			requests++
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(status)
		})
		_, err := c.IsBranchProtected(t.Context(), Repo{"acme", "widgets"}, "main")
		var limit *RateLimitError
		if requests != maxAttempts || !IsRetryable(err) || errors.As(err, &limit) != (status == http.StatusTooManyRequests) {
			t.Errorf("HTTP %d: got %d requests and error %v", status, requests, err)
		}
	}
}

func TestConfigErrorsAreNotRetryable(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer server.Close()
	repo := Repo{"acme", "widgets"}
	c, _ := New(Options{APIURL: server.URL})
	_, token := c.IsBranchProtected(t.Context(), repo, "main")
	_, urlErr := New(Options{APIURL: "no URL"})
	_, key := NewAppTokenSource(t.Context(), server.URL, 1, []byte("no key"), repo)
	for _, err := range []error{token, urlErr, key} {
		if err == nil || IsRetryable(err) {
			t.Errorf("expected a non-retryable error, got %v", err)
		}
	}
}

func FuzzSubjectURLRoundTrip(f *testing.F) {
	f.Add("release/1.x#a&verdict=success", "abc")
	f.Fuzz(func(t *testing.T, base, digest string) {
		expected := Subject{Number: 7, Base: base, ChangeID: "c", RevisionID: "s", Verdict: Failure, UsesInputReports: true, CommentID: 1 << 40, StateDigest: digest}
		if got := parseSubject(expected.formatTargetURL("https://github.test/acme/pull")); got != expected {
			t.Errorf("got %+v", got)
		}
		parseSubject(base)
	})
}

func FuzzStoredStateRoundTrip(f *testing.F) {
	f.Add("```\n"+Stored{Head: strings.Repeat("b", 40)}.formatStateLine(), "-->\n")
	f.Fuzz(func(t *testing.T, markdown, ledger string) {
		expected := Stored{Head: strings.Repeat("a", 40), Ledger: ledger}
		if got, digest, _ := parseStored(expected.FormatCommentBody(markdown) + "\r\n"); (utf8.ValidString(ledger) && got != expected) || digest != expected.ComputeDigest() {
			t.Errorf("got %+v", got)
		}
		parseStored(markdown)
	})
}

func TestBranchIsProtectedOnlyByPushRestrictions(t *testing.T) {
	for rules, expected := range map[string]bool{
		`[{"type":"non_fast_forward"},{"type":"deletion"}]`:               false,
		`[{"type":"non_fast_forward"},{"type":"required_status_checks"}]`: true,
		`[]`: true,
	} {
		c := newTestClient(t, func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.URL.Path, "/rules/") {
				fmt.Fprint(w, rules)
			} else {
				fmt.Fprint(w, `{"protected":true}`)
			}
		})
		if got, err := c.IsBranchProtected(t.Context(), Repo{"acme", "widgets"}, "scratch"); got != expected || err != nil {
			t.Errorf("rules %s: got %v, %v", rules, got, err)
		}
	}
}
