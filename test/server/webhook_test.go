package server_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
)

func TestWebhookRejectsInvalidDeliveries(t *testing.T) {
	t.Parallel()
	s := newDeployment(t)
	pull := openPull(s.repo, "x = 1")
	event := s.takePendingEvents()[0]
	payload := event.Payload()
	oversizedPayload := append(event.Payload(), bytes.Repeat([]byte(" "), 8<<20)...)
	setSignature := func(signature string) func(*http.Request) {
		return func(r *http.Request) { r.Header.Set("X-Hub-Signature-256", signature) }
	}
	for _, c := range []struct {
		name     string
		payload  []byte
		edit     func(*http.Request)
		expected int
	}{
		{"no signature", payload, setSignature(""), 401},
		{"an empty signature", payload, setSignature("sha256="), 401},
		{"another secret", payload, setSignature(signPayload("guess", payload)), 401},
		{"another body's signature", payload, setSignature(signPayload(fakegithub.WebhookSecret, []byte("{}"))), 401},
		{"an oversized body", oversizedPayload, func(r *http.Request) { r.Header.Set("Expect", "100-continue") }, 413},
		{"an oversized body of unstated length", oversizedPayload[:8<<20+1], func(r *http.Request) {
			r.ContentLength = -1
			r.Body = io.NopCloser(r.Body)
		}, 413},
		{"a form", []byte("payload=%7B%7D"), func(*http.Request) {}, 400},
		{"no installation", bytes.ReplaceAll(payload, []byte(`"installation"`), []byte(`"other"`)), func(*http.Request) {}, 400},
	} {
		request := s.newWebhookRequest(event.Name, event.Delivery, c.payload)
		c.edit(request)
		if actual := must(sendRequest(http.DefaultClient, request)); actual.status != c.expected {
			t.Errorf("%s: got %d (%s), expected %d", c.name, actual.status, actual.body, c.expected)
		}
	}
	s.expectStatus(pull, "")
	if requests := s.gh.Requests(fakegithub.KindAPI); len(requests) > 0 {
		t.Errorf("GitHub requests after startup and rejected deliveries = %v, expected none", requests)
	}

	// The rejected requests must not have recorded the delivery id.
	s.deliverEvent(event)
	s.expectStatus(pull, "success")
}

func TestDuplicateAndIgnoredDeliveriesMakeNoRequests(t *testing.T) {
	runOnEachDatabase(t, func(t *testing.T, database string) {
		s := newDeployment(t, database)
		pull := openPull(s.repo, "x = 1")
		openedEvent := s.gh.LastEvent()
		s.expectStatus(pull, "success")

		s.gh.ClearRequests()
		s.deliverEvent(openedEvent)
		pull.AddComment("stranger", "Nice work.")
		s.deliverUntilIdle()
		if actual := must(sendRequest(http.DefaultClient, s.newWebhookRequest("ping", "ping-1", []byte(`{"zen":"Keep it simple."}`)))); actual.status != 202 {
			t.Errorf("ping event: status = %d, expected 202", actual.status)
		}
		if requests := s.gh.Requests(fakegithub.KindAPI); len(requests) > 0 {
			t.Errorf("GitHub requests = %v, expected none", requests)
		}
		for _, series := range []string{`loopward_deliveries_total{result="duplicate"}`, `loopward_runs_total{result="pass"}`} {
			if actual := s.readMetric(series); actual != 1 {
				t.Errorf("%s is %v, expected 1", series, actual)
			}
		}
		for line := range strings.Lines(s.readLog()) {
			if !json.Valid([]byte(line)) || strings.Contains(line, "test-token-") {
				t.Errorf("log line is invalid JSON or contains a token: %s", line)
			}
		}
	})
}

func TestServerStartsWhenGitHubIsUnreachable(t *testing.T) {
	t.Parallel()
	// The key has a BOM and CRLF line endings, and the variables end in CR.
	key := filepath.Join(t.TempDir(), "app.pem")
	pem := "\ufeff" + strings.ReplaceAll(string(fakegithub.New(t).GetOrCreateApp("acme").Key), "\n", "\r\n")
	if err := os.WriteFile(key, []byte(pem), 0o600); err != nil {
		t.Fatal(err)
	}
	checkout := testutil.NewRepo(t, nil)
	env := []string{"LOOPWARD_APP_ID=1\r", "LOOPWARD_WEBHOOK_SECRET=s\r", "LOOPWARD_PRIVATE_KEY_FILE=" + key + "\r"}
	for range 2 {
		r := startReplica(t, checkout.Dir, env)
		if actual := httpGet(http.DefaultClient, r.url+"/healthz"); actual.status != 200 {
			t.Errorf("/healthz status = %d, expected 200", actual.status)
		}
		r.kill()
	}
	if status := checkout.RunGit("status", "--porcelain"); status != "" {
		t.Errorf("git status = %q, expected the data directory to be ignored", status)
	}
}

func TestInvalidSettingsFailStartup(t *testing.T) {
	t.Parallel()
	gh := fakegithub.New(t)
	for setting, expected := range map[string]string{
		"LOOPWARD_WEBHOOK_SECRET=":                                        "set LOOPWARD_WEBHOOK_SECRET",
		"LOOPWARD_WEBHOOK_SECRET=\r":                                      "set LOOPWARD_WEBHOOK_SECRET",
		"LOOPWARD_APP_ID=":                                                "set LOOPWARD_APP_ID",
		"LOOPWARD_PRIVATE_KEY_FILE=secret-value":                          "must be the path",
		"LOOPWARD_PRIVATE_KEY_FILE=" + os.DevNull:                         "contains no PEM-encoded RSA private key",
		"LOOPWARD_DAILY_TOKENS=5M":                                        "positive decimal integer",
		"LOOPWARD_RETENTION_DAYS=0":                                       "positive decimal integer",
		"LOOPWARD_MODEL=big":                                              "PROVIDER:NAME",
		"LOOPWARD_BASE_URL=http://127.0.0.1:9":                            "set LOOPWARD_MODEL",
		"LOOPWARD_CLIENT_ID=abc":                                          "LOOPWARD_CLIENT_SECRET",
		"LOOPWARD_URL=loopward.invalid":                                   "https://HOST",
		"LOOPWARD_DATA_DIR=" + os.DevNull:                                 "set LOOPWARD_DATA_DIR",
		"LOOPWARD_DATABASE_URL=mysql://user:secret-value@127.0.0.1:9/db":  "postgres://",
		"LOOPWARD_DATABASE_URL=postgres://user:secret-value@127.0.0.1:9/": "LOOPWARD_DATABASE_URL",
	} {
		cmd := testutil.NewCommand(t, t.TempDir(), "serve", "--listen", "127.0.0.1:0")
		cmd.Env = append(append(cmd.Env, buildAppEnv(t, gh)...), setting)
		out := testutil.Run(t, cmd)
		if out.ExitCode != 2 || !strings.Contains(out.Stderr, expected) || strings.Contains(out.Stderr, "secret-value") || strings.Count(out.Stderr, "\n") != 1 {
			t.Errorf("%s: exit code %d and %q, expected 2 and one line with %q", setting, out.ExitCode, out.Stderr, expected)
		}
	}
}

func TestDocsListEverySettingAndMetric(t *testing.T) {
	t.Parallel()
	readFile := func(path string) string {
		return string(must(os.ReadFile(filepath.Join(testutil.FindModuleRoot(t), path))))
	}
	extractNames := func(text string) []string {
		found := regexp.MustCompile(`\b(LOOPWARD_[A-Z_]+|loopward_[a-z_]+)`).FindAllString(text, -1)
		slices.Sort(found)
		return slices.Compact(found)
	}
	inCode := extractNames(readFile("internal/app/server/settings.go") + readFile("internal/app/server/metrics.go") + readFile("internal/testutil/testdb/testdb.go"))
	if inManual := extractNames(readFile("docs/server.md")); !slices.Equal(inCode, inManual) {
		t.Errorf("names in the code:\n%v\ndiffer from names in docs/server.md:\n%v", inCode, inManual)
	}
}
