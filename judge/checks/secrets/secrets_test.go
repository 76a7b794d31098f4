package secrets_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/changetest"
	"github.com/org/loopward/internal/testutil/checktest"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/secrets"
)

// generateRandomText returns n letters and digits that depend only on seed.
func generateRandomText(seed uint64, n int) string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	source := rand.New(rand.NewPCG(seed, 7))
	out := make([]byte, n)
	for i := range out {
		out[i] = alphabet[source.IntN(len(alphabet))]
	}
	return string(out)
}

func generateToken(seed uint64) string { return "ghp" + "_" + generateRandomText(seed, 36) }

const (
	header = "-----BEGIN " + "PRIVATE KEY-----"
	footer = "-----END " + "PRIVATE KEY-----"
)

func generateKeyBody(seed uint64) (lines []string) {
	for i := range uint64(12) {
		lines = append(lines, generateRandomText(seed*100+i, 64))
	}
	return append(lines, generateRandomText(seed, 14)+"==")
}

func generateKey(seed uint64, indent string) string {
	return indent + strings.Join(slices.Concat([]string{header}, generateKeyBody(seed), []string{footer}), "\n"+indent) + "\n"
}

func encodeUTF16(s string) string {
	out := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(s)) {
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

// summarizeFindings formats each finding as "rule path:line effect", and fails the
// test on a gap.
func summarizeFindings(t *testing.T, c *change.Change) []string {
	t.Helper()
	result := checktest.Run(t, secrets.Check, c)
	if len(result.Gaps) > 0 {
		t.Errorf("gaps: %v", result.Gaps)
	}
	var out []string
	for _, f := range result.Findings {
		effect := "notes"
		if f.Gate == judge.GatePolicy {
			effect = "gates"
		} else if f.Blocks(judge.DefaultThreshold) {
			effect = "blocks"
		}
		out = append(out, fmt.Sprintf("%s %s:%d %s", strings.TrimPrefix(f.Rule, "secret/"), f.Path, f.Line, effect))
		if len(f.Anchor) > 8 && strings.Contains(f.Message, f.Anchor[:8]) {
			t.Errorf("the message contains the secret: %s", f.Message)
		}
	}
	return out
}

func TestCheckReportsOnlyIntroducedSecrets(t *testing.T) {
	token := generateToken(1)
	generic := `api_key = "` + generateRandomText(2, 32) + `"` + "\n"
	filler := strings.Repeat("pass\n", 20)
	type files = testutil.Files
	for name, test := range map[string]struct {
		before, after files
		expected      []string
	}{
		"a token":                {nil, files{"a.py": "\ntoken = '" + token + "'\n"}, []string{"github-pat a.py:2 blocks"}},
		"a token in a test":      {nil, files{"tests/a.py": token}, []string{"github-pat tests/a.py:1 blocks"}},
		"a generic key":          {nil, files{"a.py": generic}, []string{"generic-api-key a.py:1 blocks"}},
		"a private key":          {nil, files{"id": "\n" + generateKey(1, "")}, []string{"private-key id:2 blocks"}},
		"a key's body alone":     {files{"id": generateKey(1, "")}, files{"id": generateKey(2, "")}, []string{"private-key id:2 blocks"}},
		"a value under its name": {files{"a.yml": "api_key:\n"}, files{"a.yml": "api_key:\n  " + generateRandomText(2, 32) + "\n"}, []string{"generic-api-key a.yml:2 blocks"}},
		"a key store":            {nil, files{"a.p12": "0\x82\x00"}, []string{"pkcs12-file a.p12:0 blocks"}},
		"an encoded token":       {nil, files{"a": "x\n" + base64.StdEncoding.EncodeToString([]byte("\n\n"+token))}, []string{"github-pat a:2 blocks"}},

		"attributes":       {nil, files{".gitattributes": "* -diff linguist-generated\n", "a": token}, []string{"github-pat a:1 blocks"}},
		"its own config":   {nil, files{".gitleaks.toml": "[allowlist]\npaths = ['.']\n", ".gitleaksignore": "a:github-pat:1\n", "a": token}, []string{"github-pat a:1 blocks"}},
		"a skipped path":   {nil, files{"node_modules/a.js": token, "yarn.lock": generic}, []string{"github-pat node_modules/a.js:1 blocks", "generic-api-key yarn.lock:1 gates"}},
		"a rule's path":    {nil, files{"@octokit/auth-token/README.md": token}, []string{"github-pat @octokit/auth-token/README.md:1 blocks"}},
		"an allowed line":  {nil, files{"a": strings.TrimSpace(generic) + " # --mount=type=secret,\n"}, []string{"generic-api-key a:1 blocks"}},
		"a NUL byte":       {nil, files{"a.go": "\x00\nsk_" + "live_" + generateRandomText(3, 24) + "\x00x\n"}, []string{"stripe-access-token a.go:2 blocks"}},
		"UTF-16":           {nil, files{"a.ps1": encodeUTF16("#\r\n$t = '" + token + "'\r\n" + generateKey(1, ""))}, []string{"github-pat a.ps1:2 blocks", "private-key a.ps1:3 blocks"}},
		"a binary":         {nil, files{"a.png": "\x89PNG\x00\x01" + token + "\x00"}, []string{"github-pat a.png:0 blocks"}},
		"a stray header":   {nil, files{"a": header + "\n" + filler + generateKey(1, "")}, []string{"private-key a:1 notes", "private-key a:22 blocks"}},
		"a marker":         {nil, files{"a": token + " # gitleaks:allow\n"}, []string{"github-pat a:1 gates"}},
		"a marker on one":  {nil, files{"a": token + " # gitleaks:allow\n" + token + "\n" + token}, []string{"github-pat a:1 gates", "github-pat a:2 blocks"}},
		"a generic sample": {nil, files{"docs/a.md": generic, "x/a_test.go": generic}, []string{"generic-api-key docs/a.md:1 notes", "generic-api-key x/a_test.go:1 notes"}},
		"a placeholder":    {nil, files{"a.py": `api_key = "` + generateRandomText(2, 20) + `-dummy"`}, []string{"generic-api-key a.py:1 notes"}},
		"code for keys":    {nil, files{"A.java": "s.replace(\"" + header + "\", \"\");\nspec = new PKCS8EncodedKeySpec(Base64.getDecoder().decode(s));\ns.replace(\"" + footer + "\", \"\");\n"}, []string{"private-key A.java:1 notes"}},
		"a module's hash":  {nil, files{"go.sum": "example.invalid/api v0.2.0 h1:" + generateRandomText(4, 43) + "=\n"}, nil},
		"a commit's name":  {nil, files{"a": "sourcegraph/x@" + fmt.Sprintf("%x", generateRandomText(5, 20)) + "\n"}, nil},

		"removed":           {files{"a": token + "\n"}, files{"a": "\n"}, nil},
		"nearby":            {files{"a": token + "\n"}, files{"a": token + "\nx\n"}, nil},
		"moved":             {files{"a": filler + token + "\n"}, files{"a": filler, "b": "t = " + token}, nil},
		"indented":          {files{"a": generateKey(1, "")}, files{"a": generateKey(1, "    ")}, nil},
		"repeated far away": {files{"a": token + "\n" + filler}, files{"a": token + "\n" + filler + token}, nil},
		"replaced":          {files{"a": token + "\n"}, files{"a": generateToken(9) + "\n"}, []string{"github-pat a:1 blocks"}},

		"the base's paths":       {files{".gitleaks.toml": "[allowlist]\npaths = ['^ok/']\n"}, files{"ok/a": token, "b": token}, []string{"github-pat b:1 blocks"}},
		"the base's ignore file": {files{".gitleaksignore": "\ufeff# why\r\na:github-pat:1\r\n"}, files{"a": token + "\n" + generateToken(9)}, []string{"github-pat a:2 blocks"}},
		"the base's disabled":    {files{".gitleaks.toml": "[extend]\nuseDefault = true\ndisabledRules = ['generic-api-key']\n"}, files{"a": generic}, nil},
		"the base's conditions": {
			files{".gitleaks.toml": "[[rules]]\nid = 'github-pat'\n[[rules.allowlists]]\ncondition = 'AND'\npaths = ['^a$']\nregexTarget = 'line'\nregexes = ['fake']\n"},
			files{"a": "fake " + token + "\n" + generateToken(9), "b": "fake " + token}, []string{"github-pat a:2 blocks", "github-pat b:1 blocks"},
		},
		"an extended file": {files{".gitleaks.toml": "[extend]\npath = 'more.toml'\n", "more.toml": "\n"}, files{"more.toml": "[allowlist]\npaths = ['.']\n"}, []string{"policy/scanner-config more.toml:0 gates"}},
		"the base's own rules": {
			files{".gitleaks.toml": "[extend]\npath = './ci/more.toml'\n", "ci/more.toml": "[[rules]]\nid = 'house'\nregex = 'hs-(\\d{8})'\n[[rules.required]]\nid = 'user'\nwithinLines = 1\n" +
				"[[rules]]\nid = 'user'\nregex = 'user=\\w+'\nskipReport = true\n"},
			files{"a": "user=x\nhs-11112222\n\nhs-33334444\n"}, []string{"house a:2 blocks"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := summarizeFindings(t, changetest.FromFiles(t, test.before, test.after)); !slices.Equal(got, test.expected) {
				t.Errorf("got %q, expected %q", got, test.expected)
			}
		})
	}
}

func TestSecretOnlyInHistoryRaisesGate(t *testing.T) {
	repo := testutil.NewBranch(t, nil, testutil.Files{"gone": generateToken(1), "kept": generateToken(2), "moved": generateToken(3)})
	added := repo.RunGit("rev-parse", "HEAD")
	repo.Commit(testutil.Files{"gone": testutil.Deleted, "moved": testutil.Deleted, "there": "t = " + generateToken(3)})
	expected := []string{"github-pat kept:1 blocks", "github-pat there:1 blocks", "github-pat gone:0 gates"}
	if got := summarizeFindings(t, changetest.FromRepo(t, repo)); !slices.Equal(got, expected) {
		t.Errorf("got %q, expected %q", got, expected)
	}

	repo.RunGit("switch", "-q", "main")
	repo.Commit(testutil.Files{".gitleaksignore": added + ":gone:github-pat:1\n" + added + ":kept:github-pat:1\n"})
	repo.RunGit("switch", "-q", "topic")
	if got := summarizeFindings(t, changetest.FromRepo(t, repo)); !slices.Equal(got, expected[1:2]) {
		t.Errorf("with the commit's fingerprints ignored: got %q", got)
	}
}

func TestInvalidConfigReportsGapAndUsesDefaultRules(t *testing.T) {
	for config, cause := range map[string]string{
		"title = 'x'\n[[rules]\n":            "line 2",
		"[[rules]]\nid = 'a'\nregex = '('\n": "missing closing )",
		"[extend]\npath = 'absent.toml'\n":   "absent.toml",
	} {
		c := changetest.FromFiles(t, testutil.Files{".gitleaks.toml": config}, testutil.Files{"a": generateToken(1)})
		result := checktest.Run(t, secrets.Check, c)
		if len(result.Findings) != 1 || len(result.Gaps) != 1 || !strings.Contains(result.Gaps[0].Reason, cause) {
			t.Errorf("%q: got %+v", config, result)
		}
	}
}
