package server_test

import (
	"bufio"
	"html"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
)

func TestSetupGeneratesUsableCredentials(t *testing.T) {
	t.Parallel()
	s := &deployment{t: t, gh: fakegithub.New(t), dir: t.TempDir()}
	s.app = s.gh.GetOrCreateApp("acme")
	cmd := testutil.NewCommand(t, s.dir, "serve", "setup", "--url", "https://loopward.invalid/", "--org", "acme")
	cmd.Env = append(cmd.Env, s.gh.Env()...)
	out := bufio.NewReader(must(cmd.StdoutPipe()))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	var page string
	for !strings.HasPrefix(page, "http://127.0.0.1:") {
		page = strings.TrimSpace(must(out.ReadString('\n')))
	}

	root, _, _ := strings.Cut(page, "?")
	for _, address := range []string{root, root + "created?code=mine&state=guess"} {
		if actual := httpGet(http.DefaultClient, address); actual.status != 403 {
			t.Errorf("%s without the state parameter: status = %d, expected 403", address, actual.status)
		}
	}
	form := regexp.MustCompile(`(?s)action="([^"]+)".*value="([^"]+)"`).FindStringSubmatch(httpGet(http.DefaultClient, page).body)
	manifest := html.UnescapeString(form[2])
	for _, expected := range []string{`"url":"https://loopward.invalid/webhook"`, `"public":false`, `"contents":"read"`} {
		if !strings.Contains(manifest, expected) {
			t.Errorf("the manifest lacks %s: %s", expected, manifest)
		}
	}
	submit := must(http.NewRequest(http.MethodPost, html.UnescapeString(form[1]), strings.NewReader("manifest="+url.QueryEscape(manifest))))
	if actual := must(sendRequest(http.DefaultClient, submit)); actual.status != 200 {
		t.Fatalf("manifest submission: status = %d, expected 200: %s", actual.status, actual.body)
	}
	stdout := string(must(io.ReadAll(out)))
	if err := cmd.Wait(); err != nil || !strings.Contains(stdout, "/installations/new") || strings.Contains(stdout, fakegithub.WebhookSecret) {
		t.Fatalf("%v: %s", err, stdout)
	}
	for _, name := range []string{"loopward.env", "loopward.pem"} {
		if mode := must(os.Stat(filepath.Join(s.dir, name))).Mode(); mode != 0o600 {
			t.Errorf("%s has mode %v, expected 0600", name, mode)
		}
	}

	// The generated files are sufficient to run a server, as are the manifest's permissions.
	s.env = strings.Fields(string(must(os.ReadFile(filepath.Join(s.dir, "loopward.env")))))
	s.startServer()
	pull := openGatedPull(s.gh.CreateRepo("acme/widgets", nil))
	s.expectStatus(pull, "pending")
	pull.AddComment("maintainer", "/loopward approve "+pull.Head())
	s.expectStatus(pull, "success")
	if strings.Contains(s.readLog(), `"ERROR"`) {
		t.Error("the server logged an error")
	}
}

func TestSetupDoesNotOverwriteExistingFiles(t *testing.T) {
	t.Parallel()
	checkout := testutil.NewRepo(t, testutil.Files{"loopward.pem": "the old key"})
	out := checkout.RunLoopward("serve", "setup", "--url", "https://loopward.invalid")
	if changes := checkout.RunGit("status", "--porcelain"); out.ExitCode != 2 || !strings.Contains(out.Stderr, "loopward.pem") || changes != "" {
		t.Errorf("%+v, and changed %q", out, changes)
	}
}
