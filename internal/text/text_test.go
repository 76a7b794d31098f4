package text_test

import (
	"html"
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil/gfm"
	"github.com/org/loopward/internal/text"
)

var injectionPayloads = []string{
	"@maintainer fixes #1", "![x](https://example.invalid/x.png)", "<img src=x>", "a | b", "`code` **bold** _x_ ~~y~~",
	"```\n# heading\n```", "</details><!-- loopward: x -->", "::error::x", "  ::add-mask::x", "a ##[error]b",
	"\x1b[2Jclear\r", "\u202eesrever", "www.example.invalid", "\\", "&lt;", "/loopward approve", "`<b>` `\\`<i>", "",
}

func FuzzEscapingPreventsInjection(f *testing.F) {
	for _, s := range injectionPayloads {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		for _, testCase := range []struct {
			markdown string
			tagCount int
		}{{"a " + text.EscapeMarkdown(s), 2}, {"a " + text.FormatCodeSpan(s), 4}, {text.FormatCodeBlock("", s), 4}} {
			if out := gfm.Render(t, testCase.markdown); strings.Count(out, "<") != testCase.tagCount || strings.Contains(testCase.markdown, "<!-- loopward") {
				t.Errorf("%q renders as %s", s, out)
			}
		}
		withoutCodeTags := strings.NewReplacer("<code>", "", "</code>", "").Replace(gfm.Render(t, "a "+text.EscapeSentence(s)))
		if strings.Count(withoutCodeTags, "<") != 2 {
			t.Errorf("%q renders as %s", s, withoutCodeTags)
		}
		line := text.SanitizeLine(s)
		if strings.ContainsAny(line, "\n\r\x1b\u202e") || strings.Contains(line, "##[") || strings.HasPrefix(strings.TrimSpace(line), "::") {
			t.Errorf("%q prints as %q", s, line)
		}
	})
}

func TestEscapeMarkdownEscapesMarkupAndMentions(t *testing.T) {
	got := html.UnescapeString(gfm.Render(t, text.EscapeMarkdown("@someone: a_b[0] < *c*")))
	if expected := "<p>@\u200bsomeone: a_b[0] < *c*</p>\n"; got != expected {
		t.Errorf("got %q", got)
	}
}

func TestEscapeMarkdownEscapesOnlyLeadingCommand(t *testing.T) {
	if got := text.EscapeMarkdown("/LoopWard approve .github/loopward.yml"); got != "/\u200bLoopWard approve .github/loopward.yml" {
		t.Errorf("got %q", got)
	}
}

func TestTruncateAtRuneBoundary(t *testing.T) {
	if got := text.Truncate("ééééé", 8); got != "éé…" {
		t.Errorf("got %q", got)
	}
}
