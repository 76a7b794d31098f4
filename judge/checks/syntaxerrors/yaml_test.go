package syntaxerrors_test

import (
	"testing"

	"github.com/org/loopward/internal/testutil/checktest"
	"github.com/org/loopward/judge/checks/syntaxerrors"
)

func TestOnlyYAMLThatEveryVersionRejectsBlocks(t *testing.T) {
	checktest.RunCases(t, syntaxerrors.Check, []checktest.Case{
		{"directive.yml", "", "%YAML 1.2\n---\nport: 80\n", ""},
		{"slash.yml", "", `glob: "src\/*"` + "\n", ""},
		{"tab-in-scalar.yml", "", "recipe: |\n  \tcc main.c\n  done\n", ""},
		{"tab-in-crlf.yml", "", "recipe: >-\r\n\r\n  \tcc main.c\r\n", ""},
		{"tab-line.yml", "", "a: 1\n\t\n\t# note\nb: 2\n", ""},
		{"tab-separator.yml", "", "-\tone\n", ""},
		{"url-in-flow.yml", "", "mirrors: [https://a.test/x?y=1]\n", ""},
		{"anchor-name.yml", "", "a: &v1.2/x 1\nb: *v1.2/x\n", ""},
		{"surrogates.yml", "", `face: "\ud83d\ude00"` + "\n", ""},
		{"bare-document.yml", "", "a: 1\n...\nb: 2\n", ""},
		{"error-after-directive.yml", "", "%YAML 1.2\n---\na: b: c\n", "yaml:3"},
		{"duplicate-after-slash.yml", "", `a: "\/"` + "\na: 2\n", "yaml:2"},
		{"tab-indent.yml", "", "a:\n\tb: 1\n", "yaml:2"},
		{"unknown-escape.yml", "", "a: 1\n" + `b: "\q"` + "\n", "yaml:2"},
		{"unknown-alias.yml", "", "a: *absent\n", "yaml:0"},
	})
}
