package secrets_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/changetest"
	"github.com/org/loopward/internal/testutil/checktest"
	"github.com/org/loopward/judge/checks/secrets"
)

func TestMaskRedactsSecrets(t *testing.T) {
	added := generateRandomText(1, 32)
	removed := generateRandomText(2, 32)
	nearby := generateRandomText(3, 32)
	encoded := base64.StdEncoding.EncodeToString([]byte(generateToken(4)))
	c := changetest.FromFiles(t,
		testutil.Files{".gitleaks.toml": "[allowlist]\nregexes = ['.']\n", "a": "api_key = " + nearby + "\napi_key = " + removed + "\n"},
		testutil.Files{"a": "api_key = " + nearby + "\napi_key = " + added + " # gitleaks:allow\n" + encoded + "\n", "id": generateKey(1, "")})
	scanner := secrets.New(c.Trusted)
	scanner.Scan(c)
	known := generateKeyBody(1)
	unknown := generateKeyBody(2)
	for name, test := range map[string]struct{ text, expected string }{
		"an unknown token":       {"use " + generateToken(9) + " here", "use * here"},
		"values with no name":    {added + ", " + removed + ", " + nearby, "*, *, *"},
		"a clipped value":        {"x = " + added[:9] + "…", "x = *…"},
		"the end of a value":     {added[20:] + ";", "*;"},
		"encoded and decoded":    {"a " + encoded + " " + generateToken(4)[:20], "a * *"},
		"a key's last line":      {"+" + known[12][:14], "+*"},
		"a key in a diff":        {"+" + header + "\n+" + unknown[0] + "\n+" + unknown[12] + "\n+" + footer, "+" + header + "\n+*\n+*==\n+" + footer},
		"a key with no header":   {"7 " + unknown[11] + "\n8 " + unknown[12] + "\n9 " + footer, "7 *\n8 *==\n9 " + footer},
		"a key in a JSON string": {`"` + header + `\n` + unknown[0] + `\n` + unknown[1] + `\n` + footer + `"`, `"` + header + `\n*\n*\n` + footer + `"`},
		"UTF-16":                 {encodeUTF16("t = " + generateToken(9) + "\n")[2:], "t = *\n"},
		"a value with a word":    {`password = "` + generateRandomText(5, 20) + `Account"`, `password = "*"`},
	} {
		if got := strings.ReplaceAll(scanner.Mask(test.text), secrets.Redacted, "*"); got != test.expected {
			t.Errorf("%s: got %q, expected %q", name, got, test.expected)
		}
	}
}

func TestMaskRedactsSecretInTruncatedHunkHeading(t *testing.T) {
	top := "A_TOKEN_WITH_A_NAME_THAT_FILLS_MOST_OF_THE_LINE = '" + generateToken(1) + "'\n" + strings.Repeat(" x\n", 9)
	c := changetest.FromFiles(t, testutil.Files{"a": top}, testutil.Files{"a": top + " y\n"})
	scanner := secrets.New(nil)
	scanner.Scan(c)
	if got := scanner.Mask(c.Files[0].Hunks[0].Section); !strings.HasSuffix(got, "= '"+secrets.Redacted) {
		t.Errorf("got %q", got)
	}
}

func TestMaskPreservesOrdinaryCode(t *testing.T) {
	for _, code := range []string{
		"# " + header + "\n" + strings.Repeat("run(request.args['command'], shell=True)\n", 3) + "# " + footer,
		"token = settings.default_access_token\npassword = \"required\"\nkey = hashes.sha256_digest\n",
		"src/main/java/org/shop/graph/checkpoint/CheckpointSaverFactoryImpl.java",
	} {
		if got := secrets.New(nil).Mask(code); got != code {
			t.Errorf("got %q", got)
		}
	}
}

func FuzzMask(f *testing.F) {
	f.Add(generateKey(1, " ") + "%41%42 \\u0041 " + base64.StdEncoding.EncodeToString([]byte(generateKey(2, ""))))
	f.Add(encodeUTF16("api_key = " + generateRandomText(1, 32)))
	f.Add("curl -u \"a:\n" + generateRandomText(1, 12) + "\" x")
	f.Fuzz(func(t *testing.T, text string) {
		text += "\n" + generateToken(1) + "\n"
		scanner := secrets.New(nil)
		if result := scanner.Scan(newAdditionChange(text)); len(result.Findings) == 0 {
			t.Error("the token was not found")
		}
		masked := scanner.Mask(text)
		if strings.Count(masked, "\n") != strings.Count(text, "\n") || strings.Contains(masked, generateToken(1)) {
			t.Errorf("got %q", masked)
		}
	})
}

// newAdditionChange returns a change that adds one file, without git.
func newAdditionChange(content string) *change.Change {
	return &change.Change{Files: []*change.File{checktest.NewAddedFile("a.js", content)}}
}

func BenchmarkCheck(b *testing.B) {
	const hugeLine = 50 << 20
	repeat := func(s string) func() string { return func() string { return strings.Repeat(s, hugeLine/len(s)) } }
	for _, input := range []struct {
		name    string
		content func() string
	}{
		{"million lines", func() string {
			return strings.Repeat("for key, task := range items.tokens {\n\tresults.add(task.run(ctx, key))\n}\n\n", 250_000)
		}},
		{"line of base64", func() string { return generateRandomText(1, hugeLine) }},
		{"line of code", repeat("if(a.key===b.token){tasks.push(keyOf(c),d)}")},
		{"line of assignments", repeat("key=options.primary_name;")},
		{"line of keywords", repeat("key")},
		{"line of escapes", repeat("%41 ")},
		{"line of headers", repeat(header)},
		{"line of curl", repeat("curl ")},
		{"many secrets", func() string {
			var out strings.Builder
			for i := range uint64(100_000) {
				fmt.Fprintln(&out, generateToken(i+2))
			}
			return out.String()
		}},
	} {
		b.Run(input.name, func(b *testing.B) {
			content := input.content() + " " + generateToken(1)
			c := newAdditionChange(content)
			b.SetBytes(int64(len(content)))
			for b.Loop() {
				if len(secrets.New(nil).Scan(c).Findings) == 0 {
					b.Fatal("the token at the end was not found")
				}
			}
		})
	}
}
