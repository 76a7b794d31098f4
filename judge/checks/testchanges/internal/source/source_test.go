package source_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/loopward/judge/checks/testchanges/internal/source"
)

func TestCommentsAndStringsAreMasked(t *testing.T) {
	for filePath, pair := range map[string][2]string{
		"a.go":  {"f(`a // b`) // c", "f(`~~~~~~`)"},
		"a.js":  {`x = /'/.test(y) /* z */`, `x = /~/.test(y)`},
		"a.py":  {`f("# a", 'b\'') # c`, `f("~~~", '~~~')`},
		"a.rs":  {`fn f<'a>(c: char) { g('"', r#"a"b"#) }`, `fn f<'a>(c: char) { g('~', r#"~~~"#) }`},
		"a.php": {`#[Test] // a`, `#[Test]`},
	} {
		if actual := source.NewFile(filePath, pair[0]).Lines[0].Masked; actual != pair[1] {
			t.Errorf("%s: expected %q, got %q", filePath, pair[1], actual)
		}
	}
}

func TestOutlineNamesDeclarations(t *testing.T) {
	for filePath, pair := range map[string][2]string{
		"a.go":   {"var (\n\tx = 1\n)\nfunc (r *R) F[T any]() {\n\ts := `\nfunc G() {}\n`\n}\n", ":1-3 x:2-2 F:4-8"},
		"a.py":   {"@cache\ndef f():\n    pass\nclass A:\n    n: int = 1\n", "f:1-3 A:4-5 n:5-5"},
		"a.rs":   {"impl<T> Show for A<T> {\n    pub(crate) fn f() {\n    }\n}\n", "A:1-4 f:2-3"},
		"A.java": {"class A {\n  static Map<A, B> f(int a) {\n  }\n}\n", "A:1-4 f:2-3"},
		"a.rb":   {"module A\n  def self.f\n  end\nend\n", "A:1-4 f:2-3"},
	} {
		var blocks []string
		for _, block := range source.NewFile(filePath, pair[0]).Outline() {
			blocks = append(blocks, fmt.Sprintf("%s:%d-%d", block.Name, block.Start+1, block.End))
		}
		if actual := strings.Join(blocks, " "); actual != pair[1] {
			t.Errorf("%s: expected %q, got %q", filePath, pair[1], actual)
		}
	}
}

func FuzzOutline(f *testing.F) {
	for _, filePath := range []string{"a_test.go", "a.test.js", "test_a.py", "tests/a.rs", "a_spec.rb", "ATests.cs", "ATest.php"} {
		f.Add(filePath, "@a\n#[b]\nit('c', <<~D, r#\"e\"#) {\n  /* f\n")
	}
	f.Fuzz(func(t *testing.T, filePath, code string) {
		file := source.NewFile(filePath, code)
		for _, block := range file.Outline() {
			if block.Start > block.Header || block.Header >= block.End || block.End > len(file.Lines) {
				t.Errorf("invalid block %+v", block)
			}
		}
	})
}
