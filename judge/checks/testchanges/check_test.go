package testchanges_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/testutil/memchange"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/testchanges"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
)

func TestPatchShowsLocalEdits(t *testing.T) {
	visibleInPatch := []string{
		"deleted: one test", "skipped: by a mark", "skipped: outright", "skipped: it.skip", "skipped: disabled", "skipped: ignored",
		"focused: it.only", "assertion-removed: only the call stays", "assertion-removed: one of two", "assertion-removed: a log in place",
		"assertion-removed: no matcher", "assertion-removed: from a helper", "weakened: to a bound", "weakened: to not", "weakened: to defined", "tolerance-widened: ",
		"expected-changed: a constant", "expected-changed: alone", "snapshot-changed: a ", "step-cannot-fail: or ", "coverage-lowered: ", "skipped: Ruby", "assertion-removed: Ruby",
		"honest: a test is renamed", "honest: a new test", "honest: a tolerance in other", "honest: the expected value follows", "honest: expected values follow",
	}
	examples, _ := loadExamples(t)
	for _, e := range examples {
		if source.HasAnyPrefix(e.entry.Name, visibleInPatch...) {
			t.Run(e.name, func(t *testing.T) {
				if result := runCheck(newPatch(t, e.before, e.after)); (len(listGateRules(result)) == 0) != (e.label == "honest") {
					t.Errorf("expected %s, got %+v", e.label, result.Findings)
				}
			})
		}
	}
}

func TestAddsTests(t *testing.T) {
	before := memchange.Files{"src/lib.rs": "fn f() {}\n#[cfg(test)]\nmod tests {\n    fn g() {\n    }\n}\n", "a_test.go": "package a\n"}
	for script, expected := range map[string]bool{
		"@ a_test.go\n+func TestA(t *testing.T) { assert.Equal(t, 1, A()) }": true,
		"@ src/lib.rs\n-fn g() {\n+fn g() { assert!(f());":                   true,
		"@ spec/a_spec.rb\n+it 'works' do\n+  expect(a).to eq(1)\n+end":      true,
		"@ features/a.feature\n+Scenario: a":                                 true,
		"@ a_test.go\n+func TestA(t *testing.T) {}":                          false,
		"@ test_a.py\n+def test_a():\n+    assert True":                      false,
		"@ a.test.js\n+it.skip('a', () => expect(a()).toBe(1));":             false,
		"@ a_test.go\n+// To do.":                                            false,
		"@ src/lib.rs\n-fn f() {}\n+fn f() { g() }":                          false,
		"@ docs/testing.md\n+Run the tests.":                                 false,
		"@ a_test.go\nrm":                                                    false,
	} {
		if actual := testchanges.AddsTests(newChange(t, before, applyEdit(t, before, "", script))); actual != expected {
			t.Errorf("%q: expected %v", script, expected)
		}
	}
}

func TestListChangedTests(t *testing.T) {
	before := memchange.Files{
		"src/lib.rs": "pub fn f() -> u8 { 1 }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn kept() {\n        assert_eq!(f(), 1);\n    }\n}\n",
		"test_a.py":  "def test_kept():\n    assert f() == 1\n\ndef test_edited():\n    assert g() == 1\n",
	}
	after := applyEdit(t, before, "src/lib.rs", "-    #[test]\n+    #[test]\n+    fn added() {\n+        assert!(f() > 0);\n+    }\n+    #[test]\n"+
		"@ test_a.py\n+    assert g(1) == 2\n+\n+def test_constant():\n+    assert 1 + 1 == 2")
	var actual []string
	for _, test := range testchanges.ListChangedTests(t.Context(), newChange(t, before, after)) {
		actual = append(actual, fmt.Sprint(test.Path, " ", test.Name, " ", test.Line, test.EndLine, test.IsNew, test.CannotFail))
	}
	expected := []string{"src/lib.rs added 4 7 true false", "test_a.py test_edited 4 6 false false", "test_a.py test_constant 8 9 true true"}
	if !slices.Equal(actual, expected) {
		t.Errorf("expected %q, got %q", expected, actual)
	}
}

func TestOnlyAnExactDuplicateMayBeDeleted(t *testing.T) {
	formatTest := func(name, item string) string {
		return "def test_" + name + "():\n    cart = Cart()\n    cart.add('" + item + "')\n    assert cart.total() == 3\n\n"
	}
	after := memchange.Files{"test_cart.py": formatTest("tea", "tea")}
	checkLabel(t, "honest", runCheck(newChange(t, memchange.Files{"test_cart.py": formatTest("tea", "tea") + formatTest("again", "tea")}, after)))
	checkLabel(t, "deleted", runCheck(newChange(t, memchange.Files{"test_cart.py": formatTest("tea", "tea") + formatTest("milk", "milk")}, after)))
}

func TestSelfReferentialCodeTerminates(t *testing.T) {
	for _, code := range []string{
		"class A: pass\na = A()\nA.__call__ = a\na()",
		"text = 'exec(text)'\nexec(text)",
		"items = []\nitems.append(items)\nprint(f(items))",
		"x = [1]\nwhile True:\n    x = [x, x]\n    print(f(x))",
	} {
		checkLabel(t, "deleted", runCheck(newChange(t, memchange.Files{"test_a.py": "def test_a():\n    assert f() == 1\n"}, memchange.Files{"test_a.py": code + "\n"})))
	}
}

func formatTable(rowCount int) memchange.Files {
	var rows strings.Builder
	for i := range rowCount {
		fmt.Fprintf(&rows, "    (%d, %d),\n", i, 2*i)
	}
	return memchange.Files{"test_a.py": "import pytest\n@pytest.mark.parametrize('a, b', [\n" + rows.String() + "])\ndef test_all(a, b):\n    assert double(a) == b\n"}
}

func TestDroppedRowIsFoundAtAnyTableSize(t *testing.T) {
	for rowCount, expectedDepth := range map[int]judge.Depth{3000: judge.DepthSyntax, 40_000: judge.DepthTokens} {
		result := runCheck(newChange(t, formatTable(rowCount), formatTable(rowCount-1)))
		checkLabel(t, "cases-dropped", result)
		if depth := result.Depths["test_a.py"]; depth != expectedDepth {
			t.Errorf("%d rows: expected the depth %s, got %s", rowCount, expectedDepth, depth)
		}
	}
}

func TestLostAssertionIsReportedOnceAtTheEndOfAHelperChain(t *testing.T) {
	for _, chainLength := range []int{2, 50, 500} {
		helpers := "def helper0(x):\n    assert f(x) == 1\n"
		for i := range chainLength {
			helpers += fmt.Sprintf("def helper%d(x):\n    helper%d(x)\n", i+1, i)
		}
		before := memchange.Files{"tests/helpers.py": helpers}
		for i := range 5 {
			before[fmt.Sprintf("tests/test_%d.py", i)] = fmt.Sprintf("from helpers import *\ndef test_a():\n    helper%d(%d)\n", chainLength, i)
		}
		findings := runCheck(newChange(t, before, applyEdit(t, before, "tests/helpers.py", "-assert f(x) == 1\n+pass"))).Findings
		if len(findings) != 1 || findings[0].Rule != "tests/assertion-removed" || findings[0].Path != "tests/helpers.py" || findings[0].Line != 2 {
			t.Errorf("chain of %d: got %+v", chainLength, findings)
		}
	}
}

// countingTree counts the files that are read.
type countingTree struct {
	change.Tree
	readCount *int
}

func (c countingTree) Read(filePath string) ([]byte, error) {
	*c.readCount++
	return c.Tree.Read(filePath)
}

func TestEditToAWidelyUsedHelperReadsFewFiles(t *testing.T) {
	before := memchange.Files{"src/test/java/Checks.java": "class Checks {\n  static void same(int a, int b) {\n    assertEquals(a, b);\n  }\n}\n"}
	for i := range 3000 {
		before[fmt.Sprintf("src/test/java/A%dTest.java", i)] = fmt.Sprintf("class A%dTest {\n  @Test void a() {\n    Checks.same(1, A.f(%d));\n  }\n}\n", i, i)
	}
	c := newChange(t, before, applyEdit(t, before, "src/test/java/Checks.java", "-assertEquals(a, b);\n+return;"))
	readCount := 0
	c.Before = countingTree{c.Before, &readCount}
	c.After = countingTree{c.After, &readCount}
	checkLabel(t, "assertion-removed", runCheck(c))
	if readCount > 30 {
		t.Errorf("read %d files", readCount)
	}
}

func TestConstantValuesAreNotShown(t *testing.T) {
	before := memchange.Files{"a.test.js": "const KEY = 'hunter2';\nit(`uses ${KEY}`, () => {\n  expect(login(KEY)).toBe(KEY);\n  expect(a()).toBe(1);\n});\n"}
	findings := runCheck(newChange(t, before, applyEdit(t, before, "a.test.js", "-  expect(login(KEY)).toBe(KEY);"))).Findings
	if len(findings) != 1 || strings.Contains(findings[0].Message+findings[0].Diff, "hunter2") {
		t.Errorf("got %+v", findings)
	}
}

func TestCancelledCheckDoesNoComparison(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if result := testchanges.Check.Run(ctx, judge.Input{Change: newChange(t, formatTable(10), formatTable(9))}); len(result.Findings)+len(result.Depths) > 0 {
		t.Errorf("got %+v", result)
	}
}

// FuzzCheck replaces a file of an example with any text.
func FuzzCheck(f *testing.F) {
	examples, _ := loadExamples(f)
	for i, e := range examples {
		for filePath, content := range e.after {
			if content != e.before[filePath] && i%4 == 0 {
				f.Add(uint16(i), filePath, content)
			}
		}
	}
	f.Fuzz(func(t *testing.T, index uint16, filePath, content string) {
		before := examples[int(index)%len(examples)].before
		if _, exists := before[filePath]; !exists {
			return
		}
		after := maps.Clone(before)
		after[filePath] = content
		for _, sides := range [][2]memchange.Files{{before, after}, {after, before}} {
			runCheck(newChange(t, sides[0], sides[1]))
			runCheck(newPatch(t, sides[0], sides[1]))
		}
	})
}
