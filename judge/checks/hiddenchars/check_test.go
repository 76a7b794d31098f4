package hiddenchars_test

import (
	"strings"
	"testing"

	"github.com/org/loopward/internal/testutil/checktest"
	"github.com/org/loopward/judge/checks/hiddenchars"
)

func TestCheckReportsNewHiddenCharacters(t *testing.T) {
	minified := strings.Repeat("a+b;", 3000)
	checktest.RunCases(t, hiddenchars.Check, []checktest.Case{
		{"bidi.c", "", "\n/* \u202e } \u2066 if (admin) */\n", "bidi:2"},
		{"bidi-with-hebrew.c", "", "/* \u05d0\u202e } */\n", "bidi:1"},
		{"space.py", "", "is\u200badmin = 1\n", "invisible:1"},
		{"accent.py", "", "café\u200b = 1\n", "invisible:1"},
		{"filler.js", "", "const { a, \u3164 } = query\n", "invisible:1"},
		{"separator.js", "", "// note\u2028run()\n", "invisible:1"},
		{"selectors.js", "", "eval(decode('☺\U000e0100\U000e0101\U000e0102'))\n", "invisible:1"},
		{"marks.cs", "", "\ufeffusing A;\n\ufeffusing B;\n", "invisible:2"},
		{"tags.md", "", "a\u200bb \U000e0041\n", "invisible:1"},
		{"emoji.py", "", "'👩\u200d💻 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3 🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f'\n", ""},
		{"persian.py", "", "'می\u200cروم'\n", ""},
		{"locales/he.json", "", "[\"\u202bשלום\u202c\"]\n", ""},
		{"pasted.md", "", "a\u200bb\n", "invisible:1?"},
		{"tests/urls.json", "", "[\"a\u202eb\"]\n", "bidi:1?"},
		{"bundle.js", "", minified + "'\u200b'\n", "invisible:1?"},
		{"padded.js", "", minified + "'\u200b' /* \u202e */\n", "bidi:1"},
		{"indented.py", "a\u200b\n", "  a\u200b\n", ""},
	})
}
