package interpreter_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/internal/syntax"
	"github.com/org/loopward/internal/testutil/memchange"
	"github.com/org/loopward/judge/checks/testchanges/internal/budget"
	"github.com/org/loopward/judge/checks/testchanges/internal/interpreter"
	"github.com/org/loopward/judge/checks/testchanges/internal/language"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
	"github.com/org/loopward/judge/checks/testchanges/internal/suite"
	"github.com/org/loopward/judge/checks/testchanges/internal/term"
)

// runTests interprets one file with a budget of maxSteps.
func runTests(t *testing.T, filePath, code string, maxSteps int) ([]*suite.Test, error) {
	t.Helper()
	c, err := memchange.New(memchange.Files{}, memchange.Files{filePath: code})
	if err != nil {
		t.Fatal(err)
	}
	files := &interpreter.Files{
		Tree: source.NewChange(c).After, Budget: budget.New(t.Context(), maxSteps),
		Parse: func(string) (*syntax.Node, error) { return syntax.Parse(filePath, []byte(code)) },
	}
	return language.NewInterpreter(files, filePath).RunTests(func(string) bool { return false })
}

// runPython returns the assertions of a Python test with the given body.
func runPython(t *testing.T, body ...string) []*suite.Assertion {
	t.Helper()
	tests, err := runTests(t, "test_a.py", "import pytest\ndef test_a():\n    "+strings.Join(body, "\n    ")+"\n", 100_000)
	if err != nil || len(tests) != 1 {
		t.Fatalf("got %d tests and the error %v", len(tests), err)
	}
	return tests[0].Assertions
}

func newCall(name string, argument float64) *term.Term {
	return term.New(term.Call, name, term.NewNumber(argument))
}

func checkConditions(t *testing.T, assertions []*suite.Assertion, expected ...*term.Term) {
	t.Helper()
	if !slices.EqualFunc(assertions, expected, func(actual *suite.Assertion, condition *term.Term) bool {
		return actual.Condition().Key == condition.Key
	}) {
		t.Errorf("got %d assertions that differ from the %d expected", len(assertions), len(expected))
	}
}

func TestEveryLanguageYieldsTheSameFact(t *testing.T) {
	for filePath, code := range map[string]string{
		"test_a.py":  "def test_a():\n    assert 1 + 1 == f(1)\n",
		"a_test.go":  "package a\nfunc TestA(t *testing.T) { if f(1) != 2 { t.Error() } }\n",
		"a.test.js":  "it('a', () => { expect(f(1)).toBe(2); });\n",
		"ATest.java": "class ATest { @Test void a() { assertEquals(2, f(1)); } }\n",
		"tests/a.rs": "#[test]\nfn a() { assert_eq!(f(1), 2); }\n",
	} {
		t.Run(filePath, func(t *testing.T) {
			tests, err := runTests(t, filePath, code, 100_000)
			if err != nil || len(tests) != 1 {
				t.Fatalf("got %d tests and the error %v", len(tests), err)
			}
			checkConditions(t, tests[0].Assertions, term.Equal(newCall("f", 1), term.NewNumber(2)))
		})
	}
}

func TestEarlyReturnBecomesAnAlternative(t *testing.T) {
	checkConditions(t, runPython(t, "if g(0):", "    return", "assert f(1)"), term.Or(newCall("g", 0), newCall("f", 1)))
}

func TestCodeAfterAnUnconditionalJumpDoesNotRun(t *testing.T) {
	checkConditions(t, runPython(t, "for n in [1, 2]:", "    assert f(n)", "    break", "return", "assert f(3)"), newCall("f", 1))
}

func TestLoopOverATableIsUnrolled(t *testing.T) {
	checkConditions(t, runPython(t, "rows = [1]", "rows.append(2)", "for n in rows:", "    assert f(n)"), newCall("f", 1), newCall("f", 2))
}

func TestAssignmentInABranchIsConditional(t *testing.T) {
	assertions := runPython(t, "failed = False", "if g(0):", "    failed = True", "assert not failed")
	checkConditions(t, assertions, term.Not(newCall("g", 0)))
}

func TestDisableReasons(t *testing.T) {
	for expected, body := range map[suite.DisableReason][]string{
		"":               {"try:", "    assert f(1)", "finally:", "    g(0)"},
		suite.Skipped:    {"pytest.skip()", "assert f(1)"},
		suite.Swallowed:  {"try:", "    assert f(1)", "except AssertionError:", "    pass"},
		suite.AlwaysTrue: {"assert f(1) or True"},
		suite.Mocked:     {"assert Mock().f(1)"},
	} {
		if assertions := runPython(t, body...); len(assertions) != 1 || assertions[0].Disabled != expected {
			t.Errorf("%q: expected one assertion with the reason %q, got %+v", body, expected, assertions)
		}
	}
}

func TestMutationsAreRolledBackBetweenTests(t *testing.T) {
	tests, err := runTests(t, "test_a.py", "ROWS = [1]\ndef test_a():\n    ROWS.clear()\ndef test_b():\n    assert f(ROWS[0])\n", 100_000)
	if err != nil || len(tests) != 2 {
		t.Fatalf("got %d tests and the error %v", len(tests), err)
	}
	checkConditions(t, tests[1].Assertions, newCall("f", 1))
}

func TestExhaustedBudgetIsAnError(t *testing.T) {
	if _, err := runTests(t, "test_a.py", "def test_a():\n    for n in range(50):\n        assert f(n)\n", 100); !errors.Is(err, interpreter.ErrStepLimit) {
		t.Errorf("expected ErrStepLimit, got %v", err)
	}
}
