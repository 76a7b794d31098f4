package secrets_test

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/changetest"
	"github.com/org/loopward/internal/testutil/checktest"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/secrets"
)

// listBlockingRules scans a new file, and returns the rules that block it and its masked content.
func listBlockingRules(path, content string) (rules []string, masked string) {
	scanner := secrets.New(nil)
	result := scanner.Scan(&change.Change{Files: []*change.File{checktest.NewAddedFile(path, content)}})
	for _, finding := range result.Findings {
		if finding.Blocks(judge.DefaultThreshold) || finding.Gate != "" {
			rules = append(rules, strings.TrimPrefix(finding.Rule, "secret/"))
		}
	}
	return rules, scanner.Mask(content)
}

// expectBlockedAndMasked inserts secret at "§" in template.
func expectBlockedAndMasked(t *testing.T, rule, template, secret string) {
	t.Helper()
	rules, masked := listBlockingRules("config/app.conf", strings.ReplaceAll(template, "§", secret))
	if !slices.Equal(rules, []string{rule}) || strings.Contains(masked, secret[len(secret)-8:]) {
		t.Errorf("%s: got rules %q and masked text %q, expected rule %s", template, rules, masked, rule)
	}
}

func generateHex(seed uint64, n int) string {
	var out strings.Builder
	for _, c := range []byte(generateRandomText(seed, n)) {
		fmt.Fprintf(&out, "%x", c%16)
	}
	return out.String()
}

func TestKnownKeyIsFoundWhateverDelimitsIt(t *testing.T) {
	keys := map[string]string{
		"groq-api-key":                 "gsk" + "_" + generateRandomText(1, 52),
		"anthropic-oauth-access-token": "sk-ant" + "-oat01-" + generateRandomText(2, 95),
		"supabase-project-api-key":     "sb" + "_secret_" + generateRandomText(3, 31),
		"gcp-api-key":                  "AI" + "za" + generateRandomText(4, 34) + "-",
		"npm-access-token":             "npm" + "_" + generateRandomText(5, 36),
		"openrouter-api-key":           "sk-or" + "-v1-" + generateHex(6, 64),
		"aws-access-token":             "AK" + "IA" + "Q7ZL3XK5TB2WN6RD",
		"artifactory-api-key":          "AK" + "Cp" + generateRandomText(7, 69),
	}
	for rule, key := range keys {
		for _, template := range []string{`"f(\"§\")\n"`, `"out\n§\n"`, "<v>§</v>", "/x?t=§&u=1", "a,§,b", "[§]", "{§}", "|§|", "is §.", "§:x", "/v1/§/list", "§#top", "«§»"} {
			expectBlockedAndMasked(t, rule, template, key)
		}
	}
}

func TestCredentialIsFoundByItsPosition(t *testing.T) {
	generated := generateRandomText(11, 22)
	withSymbols := generateRandomText(12, 7) + "#7!" + generateRandomText(13, 8)
	const url, connectionString = "generic-credential-uri", "generic-connection-string"
	for _, test := range []struct{ rule, template, secret string }{
		{url, "mysql+pymysql://app:§@db.acme.io/shop", generated},
		{url, "redis://:§@cache:6379", generated},
		{url, "<u>amqps://bus:§@mq.acme.io</u>", withSymbols},
		{url, "mongodb+srv://app:§@c0.acme.net/?w=1", "Winter%402031"},
		{url, "app:§@tcp(db.acme.io:3306)/shop", generated},
		{url, "jdbc:oracle:thin:app/§@ora.acme.io:1521/x", generated},
		{connectionString, `"Data Source=sql.acme.io;UID=app;Pwd=§;"`, withSymbols},
		{connectionString, `"Password=§;Host=pg.acme.io"`, "Winter2031"},
		{connectionString, "jdbc:postgresql://pg.acme.io/shop?user=app&password=§&ssl=true", generated},
		{connectionString, "host=pg.acme.io user=app password=§ dbname=shop", withSymbols},
		{"generic-bearer-token", `"args": ["--header", "Authorization: Bearer §"]`, generateHex(14, 48)},
		{"generic-bearer-token", "Authorization = \"Bearer §\"", generateRandomText(15, 40)},
		{"generic-api-key", `"env": {"WIKI_TOKEN": "§"}`, generateRandomText(16, 32)},
		{"generic-api-key", "/search?api_key=§&q=1", generateRandomText(17, 32)},
		{"generic-api-key", `password = "§"`, generateRandomText(16, 32)},
		{"generic-password", `db_password = "§"`, withSymbols},
		{"datadog-access-token", "DATADOG_API_KEY: §", generateHex(18, 32)},
	} {
		expectBlockedAndMasked(t, test.rule, test.template, test.secret)
	}
}

func TestPublicDataDoesNotBlock(t *testing.T) {
	anonymousJWT := strings.Join([]string{
		base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"HS256","typ":"JWT"}`)),
		base64.RawURLEncoding.EncodeToString([]byte(`{"iss":"supabase","role":"anon"}`)), generateRandomText(1, 43),
	}, ".")
	squarePrefix := "EA" + "AA"
	for _, content := range []string{
		"postgres://postgres:postgres@localhost:5432/app\nmongodb://root:example@mongo:27017\namqp://app:rabbit@queue",
		"postgres://app:${DB_PASSWORD}@db.acme.io\nf'mysql://{user}:{password}@db.acme.io'\nhttps://x-access-token:$TOKEN@git.acme.io\nftp://%s:%s@f.acme.io",
		"http://api.acme.io:8080?to=ann@acme.io\nServer=sql.acme.io;Password=<password>;\nconnect(host=db.host, password=settings.value)",
		"Authorization: Bearer ${WIKI_TOKEN}\nBearer authentication-scheme-name",
		"  db-secret: Ag" + generateRandomText(2, 600),
		"api_token: ENC[AES256_GCM,data:" + generateRandomText(3, 44) + ",type:str]",
		"encrypted_api_key = '" + generateRandomText(4, 64) + "'",
		"secret: gAAAAA" + generateRandomText(5, 94),
		`"lib/token.rb": "` + generateHex(6, 64) + `"` + "\napi_schema_sha256 = '" + generateHex(7, 64) + "'",
		"k8s.io/api v0.31.0 h1:" + generateRandomText(8, 43) + "=",
		`{"key": "cmd+shift+f12"}, {"key": "ctrl+alt+numpad0"}`,
		"key = 'pk" + "_test_" + generateRandomText(9, 99) + "'\nCAPTCHA_SITE_KEY=" + generateRandomText(10, 40),
		"SUPABASE_KEY=" + anonymousJWT,
		"{apiKey: 'AI" + "za" + generateRandomText(11, 35) + "',\nauthDomain: 'shop.firebaseapp.com'}",
		"url(data:font/woff;base64," + generateRandomText(12, 200) + "/AK" + "IAQ7ZL3XK5TB2WN6RD+" + generateRandomText(13, 200) + ")",
		generateRandomText(14, 64) + "\n" + squarePrefix + generateRandomText(15, 60) + "\n" + generateRandomText(16, 64),
	} {
		if rules, _ := listBlockingRules("config/app.conf", content); rules != nil {
			t.Errorf("%q: blocked by %q", content, rules)
		}
	}
}

func TestGitleaksIDsExemptTheirSuccessors(t *testing.T) {
	before := testutil.Files{
		".gitleaksignore": "a:generic-api-key:1\n",
		".gitleaks.toml":  "[extend]\ndisabledRules = ['generic-api-key', 'cloudflare-api-key']\n",
	}
	key := "key = 'gsk" + "_" + generateRandomText(1, 52) + "'\n"
	after := testutil.Files{"a": key, "b": "redis://:" + generateRandomText(2, 22) + "@cache\n", "c": key, "d": "cloudflare_key = " + generateRandomText(3, 40)}
	if got := summarizeFindings(t, changetest.FromFiles(t, before, after)); !slices.Equal(got, []string{"groq-api-key c:1 blocks"}) {
		t.Errorf("got %q", got)
	}
}

func TestSecretInPathOrCommitMessageBlocks(t *testing.T) {
	existing := "old/" + generateToken(1)
	added := "cache/" + generateToken(2) + ".json"
	repo := testutil.NewBranch(t, testutil.Files{existing + "/a": "1\n"}, testutil.Files{existing + "/b": "2\n", added: "{}\n"})
	repo.RunGit("commit", "--amend", "-qm", "Add the cache\n\nTested with "+generateToken(3))
	expected := []string{"github-pat " + added + ":0 blocks", "github-pat :0 blocks"}
	if got := summarizeFindings(t, changetest.FromRepo(t, repo)); !slices.Equal(got, expected) {
		t.Errorf("got %q, expected %q", got, expected)
	}
	patch, err := change.Parse([]byte(repo.RunGit("format-patch", "--stdout", "main") + "\n"))
	if err != nil {
		t.Fatal(err)
	}
	if got := summarizeFindings(t, patch); !slices.Contains(got, expected[1]) {
		t.Errorf("from a patch: got %q, expected %q among them", got, expected[1])
	}
}
