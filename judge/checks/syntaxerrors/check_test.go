package syntaxerrors_test

import (
	"testing"

	"github.com/org/loopward/internal/testutil/checktest"
	"github.com/org/loopward/judge/checks/syntaxerrors"
)

func TestCheckReportsNewSyntaxErrors(t *testing.T) {
	checktest.RunCases(t, syntaxerrors.Check, []checktest.Case{
		{"comma.json", "{\n\"a\": 1\n}\n", "{\n\"a\": 1,\n}\n", "json:3"},
		{"comment.json", "{\"b\": 1}\n", "{\"b\": 1}\n// why\n", "json:2"},
		{"emptied.json", "[1]\n", "", "json:1"},
		{"new.json", "", "{\"c\": }\n", "json:1"},
		{"nested.json", "", "{\"c\":{\"d\":{\"e\":1}}\n", "json:1"},
		{"was-broken.json", "{\n", "{\n\"d\"\n", ""},
		{"had-comments.json", "// why\n{}\n", "// why\n{\"url\": \"a//b\", /* x */}\n", ""},
		{"had-comments-broken.json", "/* why */\n[]\n", "/* why */\n[\n", "json:2"},
		{"tsconfig.base.json", "{\"e\": 1}\n", "{\"e\": 1, // why\n}\n", ""},
		{"web/tsconfig.json", "{\"f\": 1}\n", "{\"f\" 1} // why\n", "json:1"},
		{"new-commented.json", "", "// why\n{\"g\": 1}\n", ""},
		{"package.json", "", "// why\n{\"h\": 1}\n", "json:1"},
		{"lines.json", "", "{\"i\": 1}\n{\"i\": 2}\n", ""},
		{"marked.json", "", "\ufeff{\r\n}\r\n", ""},
		{"wide.json", "", "\xff\xfe[\x00]\x00\n\x00", ""},
		{"testdata/bad.json", "", "{,\n", ""},
		{"template.json", "", "{\"n\": {{ count }}}\n", ""},

		{"tab.yml", "a:\n  b: 1\n", "a:\n\tb: 1\n", "yaml:2"},
		{"second.yaml", "a: 1\n", "a: 1\n---\nb: c: d\n", "yaml:3"},
		{"twice.yml", "j: 1\n", "j: 1\nj: 2\n", "yaml:2"},
		{"quoted.yml", "k: \"{{ x }}\"\n", "k: \"{{ x }}\"\nl: m: n\n", "yaml:2"},
		{"action-like.yml", "", "k: ${{ x }}\nl: m: n\n", "yaml:2"},
		{"tags.yml", "", "a: !Ref b\nc: &c {d: 1}\ne:\n  <<: *c\n", ""},
		{"helm.yaml", "m: 1\n", "{{- if .Values.on }}\nm: 1\n{{- end }}\n", ""},
		{"jinja.yml", "n: 1\n", "{% if on %}\nn: 1\n{% endif %}\n", ""},
		{"include.yml", "", "name: \"{{ include \"name\" . }}\"\n", ""},
		{"application.yml", "v: 1\n", "v: @project.version@\n", ""},

		{"brace.go", "package a\n", "package a\n\nfunc f() {\n", "go:3"},
		{"directive.go", "", "package b\n//line x.y:900\nvar = 1\n", "go:3"},
		{"fine.go", "", "package c\n\nvar v = []T{{1}}\n", ""},
		{"generic-method.go", "package d\n", "package d\n\nfunc (l L) Map[T any](f func() T) {}\n", ""},
		{"testdata/bad.go", "", "package\n", ""},
	})
}
