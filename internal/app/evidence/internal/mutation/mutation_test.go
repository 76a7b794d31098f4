package mutation_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/internal/app/evidence/internal/mutation"
)

func TestEachOperatorInEachLanguage(t *testing.T) {
	for name, test := range map[string]struct {
		source   string
		expected []string
	}{
		"a.py": {"def f(n):\r\n    if n < 3:  # n < 3\r\n        save(n)\r\n        log.info(n)\r\n    return n\r\n",
			[]string{"if not (n < 3):  # n < 3", "if n <= 3:  # n < 3", "pass", "return None"}},
		"a.go": {"package a\nfunc f(n int) (int, error) {\n\tif m := n; m >= 3 {\n\t\tsave(n)\n\t}\n\tswitch n {\n\tcase 1:\n\t}\n\treturn n, err\n}\n",
			[]string{"if m := n; !(m >= 3) {", "if m := n; m > 3 {", "{}", "return n, nil"}},
		"a.ts": {"async function f(n: Array<number>) {\n  if (n.length > 3) {\n    await save(n);\n  }\n  return true;\n}\n",
			[]string{"if (!(n.length > 3)) {", "if (n.length >= 3) {", "{};", "return !(true);"}},
		"A.java": {"class A {\n  int f(int n) {\n    while (n <= 3) {\n      save(n);\n    }\n    return 0;\n  }\n}\n",
			[]string{"while (!(n <= 3)) {", "while (n < 3) {", "{};", "return 0 + 1;"}},
		"a.rs": {"fn f(n: u8) -> u8 {\n    if n > 3 {\n        save(n);\n    }\n    if let Some(_) = g() {}\n    n * 2\n}\n",
			[]string{"if !(n > 3) {", "if n >= 3 {", "{};", "n * 2 + 1"}},
	} {
		mutations, err := mutation.List(name, []byte(test.source), func(int) bool { return true })
		var actual []string
		for _, m := range mutations {
			actual = append(actual, strings.TrimSpace(m.Mutated))
			if mutated := string(m.Apply([]byte(test.source))); strings.Replace(test.source, m.Original, m.Mutated, 1) != mutated {
				t.Errorf("%s: applying %+v gives %q", name, m, mutated)
			}
		}
		if err != nil || !slices.Equal(actual, test.expected) {
			t.Errorf("%s: got %q and %v, expected %q", name, actual, err, test.expected)
		}
	}
}
