package command_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/gate/command"
	"github.com/org/loopward/internal/testutil"
)

const sha = "0123456789ab"

func TestParseAcceptsOnlyTopLevelParagraphLines(t *testing.T) {
	const line = "/loopward approve tests " + sha
	expected := []command.Command{{Verb: command.Approve, Gate: "tests", SHA: sha}}
	for _, body := range []string{
		line,
		"\ufeff\r\n  /LoopWard  Approve\tTESTS\u00a0`0123456789AB`.  \r\n",
		"\x1b[1m" + line + "\x1b[0m",
		"Looks right.\n" + line + "\nThanks!",
		"> /loopward deny no\n\n" + line,
		"<details>\n\nlog\n\n</details>\n\n" + line,
		line + "\r\n-- \r\nSent from a phone",
		line + "\r\n\r\nOn Monday, loopward wrote:\r\n> /loopward deny no\r\n",
		"On Monday, loopward wrote:\n> /loopward deny no\n\n" + line,
		line + "\n\nOn Monday, loopward wrote:\n\n/loopward deny no",
		line + "\n________________________________\nFrom: loopward\n\n/loopward deny no",
		line + "\n\n-----Original Message-----\n/loopward deny no",
		line + "\n\n" + strings.Repeat("a long log\n", 5000),
	} {
		if actual := command.Parse(body); !slices.Equal(actual, expected) {
			t.Errorf("%.80q parsed as %+v", body, actual)
		}
	}
	for _, body := range []string{
		"```\n" + line + "\n```", "~~~\n" + line, "    " + line, "`" + line + "`", "Type `this:\n" + line + "\n` there",
		"> " + line, "> someone said\n" + line, "- " + line, "# " + line, "~~" + line + "~~", "*not\n" + line + "\nyet*",
		"<!-- " + line + " -->", "<!--\n\n" + line + "\n\n-->", "Thanks <!--\n" + line + "\n-->", "Thanks <!--\n" + line + "\nFrom: x\n-->",
		"<details>\n\n" + line + "\n\n</details>", "<blockquote>\n\n" + line, "See <code>\n" + line + "\n</code>", "<pre>\n\n" + line,
		"[link](x '\n" + line + "\n')", "![\n" + line + "\n](x)",
		"Run " + line, "\\" + line, "/loopwards approve", "/loopward/approve",
	} {
		if actual := command.Parse(body); len(actual) > 0 {
			t.Errorf("%q parsed as %+v", body, actual)
		}
	}
}

func TestParseValidatesArguments(t *testing.T) {
	for line, expected := range map[string]command.Command{
		"":                             {Verb: command.Help},
		"status please":                {Verb: command.Status},
		"review":                       {Verb: command.Review},
		"approve":                      {Verb: command.Approve},
		"approve db":                   {Verb: command.Approve, Gate: "db"},
		"approve " + sha:               {Verb: command.Approve, SHA: sha},
		"deny tests Keep *this* `one`": {Verb: command.Deny, Reason: "tests Keep *this* `one`"},
		"dismiss A1B2: a fixture":      {Verb: command.Dismiss, FindingID: "a1b2", Reason: "a fixture"},
		"override " + sha + " urgent":  {Verb: command.Override, SHA: sha, Reason: "urgent"},
	} {
		if actual := command.Parse("/loopward " + line); len(actual) != 1 || actual[0] != expected {
			t.Errorf("%q parsed as %+v, expected %+v", line, actual, expected)
		}
	}
	for line, problem := range map[string]string{
		"merge":                             "no command",
		"approve 0123456":                   "12 or more digits",
		"approve tests main":                "12 or more digits",
		"approve " + sha + " tests":         "no other words",
		"approve db " + sha + " once green": "no other words",
		"deny":                              "Give a reason",
		"dismiss this one":                  "by its id",
		"dismiss a1b2":                      "Give a reason",
		"override":                          "12 or more digits",
		"override " + sha:                   "Give a reason",
		"help" + strings.Repeat("\n/loopward help", 50):                  "shorter one",
		"help\n" + strings.Repeat("log\n", 5000) + "\n/loopward deny no": "shorter one",
	} {
		if actual := command.Parse("/loopward " + line); len(actual) != 1 || !strings.Contains(actual[0].SyntaxError, problem) || actual[0].SHA != "" {
			t.Errorf("%.40q parsed as %+v, expected the problem %q", line, actual, problem)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("/loopward approve tests " + sha + "\r\n> quoted\n<details>`\nOn Monday, x wrote:\n/loopward dismiss a1 why")
	f.Fuzz(func(t *testing.T, body string) {
		for _, c := range command.Parse(body) {
			if (c.SHA != "" && len(c.SHA) < 12) || (c.Gate != "" && !command.IsGateName(c.Gate)) || len(c.Reason) > 300 ||
				(c.SyntaxError == "" && (c.Verb == "" || (c.Verb == command.Override && c.SHA == ""))) {
				t.Errorf("malformed command has no Problem: %+v", c)
			}
		}
		quoted := "> " + strings.NewReplacer("\n", "\n> ", "\r", "\n> ").Replace(body)
		if actual := command.Parse(quoted); len(actual) > 0 {
			t.Errorf("Parse of a block quote returned %+v", actual)
		}
	})
}

func TestEveryCommandIsDocumented(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testutil.FindModuleRoot(t), "docs", "gates.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, form := range command.Specs {
		if !strings.Contains(string(page), "\n| `"+form.FormatUsage()+"` |") {
			t.Errorf("docs/gates.md has no row for %s", form.FormatUsage())
		}
	}
	if rows := strings.Count(string(page), "\n| `"+command.Prefix); rows != len(command.Specs) {
		t.Errorf("docs/gates.md lists %d commands, and there are %d", rows, len(command.Specs))
	}
}
