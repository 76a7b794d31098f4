package parseerrors_test

import (
	"testing"

	"github.com/org/loopward/internal/testutil/checktest"
	"github.com/org/loopward/judge/checks/parseerrors"
)

func TestBlocksBrokenTOML(t *testing.T) {
	checktest.RunCases(t, parseerrors.Check, []checktest.Case{
		{"broken.toml", "[a]\n", "b = 1\n[a\n", "toml:2"},
		{"duplicate.TOML", "", "a = 1\na = 2\n", "toml:2"},
		{"windows.toml", "", "\ufeff[a]\r\nb = 1\r\n", ""},
		{"version-1.1.toml", "", "a = {\n  b = 1,\n}\n", ""},
		{"already-broken.toml", "[a\n", "[b\n", ""},
		{"template.toml", "", "a = {{ value }}\n", ""},
		{"tests/invalid.toml", "", "[a\n", ""},
	})
}

func TestNotesNewGrammarErrors(t *testing.T) {
	checktest.RunCases(t, parseerrors.Check, []checktest.Case{
		{"a.py", "x = 1\n", "x = 1\ndef f(:\n    pass\n", "grammar:2?"},
		{"a.ts", "", "function f() {\n  return 1\n", "grammar:2?"},
		{"A.java", "", "class A { int x = 1 }\n", "grammar:1?"},
		{"a.rs", "", "fn f() { let = ; }\n", "grammar:1?"},
		{"removed-brace.js", "function f() {\n  a()\n}\nfunction g() {\n  b()\n}\n", "function f() {\n  a()\n}\nfunction g() {\n  b()\n", "grammar:5?"},
		{"nested.py", "def f():\n    a()\ndef g():\n    b()\n", "def f():\n    a()\ndef g():\n    b(1 +)\n", "grammar:4?"},
		{"valid.jsx", "", "\ufeffconst a = <b>é</b>\r\n", ""},
		{"valid.ts", "", "const a = <number>b\n", ""},
		{"already-broken.py", "def f(:\n", "def g(:\n", ""},
		{"testdata/invalid.py", "", "def f(:\n", ""},
	})
}
