package syntax_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/internal/syntax"
)

var samples = []struct {
	name, source      string
	line, first, last int
}{
	{"a.py", "import os\n\n@cache\ndef f(x):\n    g = lambda: 1\n    return x\n", 5, 3, 6},
	{"a.go", "package a\n\nfunc (s *S) f() {\n\tgo func() {\n\t\tg()\n\t}()\n}\n", 5, 3, 7},
	{"a.ts", "class A {\n  f(x: number) {\n    return <number>x\n  }\n}\n", 3, 2, 4},
	{"a.jsx", "const A = () => {\n  return <p>{x.map(y => y)}</p>\n}\n", 2, 1, 3},
	{"A.java", "class A {\n  @Test\n  void f() {\n    g();\n  }\n}\n", 4, 2, 5},
	{"a.rs", "mod a {\n    #[test]\n    fn f() {\n        assert!(matches!(g(), Some(_) if x));\n    }\n}\n", 4, 2, 5},
}

func TestEnclosingIgnoresBOMAndCRLF(t *testing.T) {
	for _, s := range samples {
		for _, source := range []string{s.source, "\ufeff" + strings.ReplaceAll(s.source, "\n", "\r\n")} {
			first, last, ok := syntax.FindEnclosingFunction(s.name, []byte(source), s.line)
			if !ok || first != s.first || last != s.last {
				t.Errorf("%s: got lines %d-%d (%v), expected %d-%d", s.name, first, last, ok, s.first, s.last)
			}
		}
	}
	if _, _, ok := syntax.FindEnclosingFunction("a.py", []byte(samples[0].source), 1); ok {
		t.Error("Enclosing returned a function for a top-level import")
	}
}

func TestParseRejectsFilesOverLimits(t *testing.T) {
	nested := strings.Repeat("(", 5000) + "1" + strings.Repeat(")", 5000)
	for name, source := range map[string]string{
		"deep.py":   "x = " + nested,
		"deep.go":   "package a\nvar x = " + nested,
		"deep.ts":   "x = " + nested,
		"macros.rs": "fn f() { " + strings.Repeat("m!(", 100) + strings.Repeat(")", 100) + "; }",
		"large.py":  strings.Repeat("x = 1\n", syntax.MaxBytes),
	} {
		if _, err := syntax.Parse(name, []byte(source)); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func FuzzParse(f *testing.F) {
	for i, s := range samples {
		f.Add(uint8(i), s.source)
	}
	f.Fuzz(func(t *testing.T, sample uint8, source string) {
		root, err := syntax.Parse(samples[int(sample)%len(samples)].name, []byte(source))
		if err == nil && !root.HasKind(syntax.Block) {
			t.Errorf("the root is %v", root)
		}
		if err != nil && strings.Contains(err.Error(), "was lowered more than") {
			t.Errorf("a construct lowers a child more than once: %v", err)
		}
	})
}

func TestParsePreservesInvalidUTF8(t *testing.T) {
	// Two-byte characters span the boundaries of the parser's input chunks.
	multibyteText := strings.Repeat("é", 5000)
	root, err := syntax.Parse("a.py", []byte("x = 'caf\xe9'\ny = '"+multibyteText+"'\nz = 'a"+multibyteText+"'\n"))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for n := range root.All() {
		if n.HasKind(syntax.String) || n.HasKind(syntax.Invalid) {
			got = append(got, n.Text)
		}
	}
	if expected := []string{"caf\xe9", multibyteText, "a" + multibyteText}; !slices.Equal(got, expected) {
		t.Errorf("got %.20q", got)
	}
}

func TestNodeCountIsLinearInSourceLength(t *testing.T) {
	const levels = 100
	for name, source := range map[string]string{
		"keys.py":  strings.Repeat("a[", levels) + "0" + strings.Repeat(", 1]", levels),
		"chain.py": "a" + strings.Repeat("[0]", levels),
		"bars.rs":  "fn f() { match x { " + strings.Repeat("| ", levels) + "A => 1 } }",
	} {
		root, err := syntax.Parse(name, []byte(source))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if nodes := len(slices.Collect(root.All())); nodes > 2*len(source) {
			t.Errorf("%s has %d nodes", name, nodes)
		}
	}
}
