package evidence_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/expect"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/policy"
)

const (
	buggyCart = "package cart\n\nfunc IsFree(total int) bool {\n\treturn total > 50\n}\n"
	fixedCart = "package cart\n\nfunc IsFree(total int) bool {\n\treturn total >= 50\n}\n"
	fixClaim  = "Fix the free shipping threshold.\n\nAdded a regression test.\n"
)

// getGoEnv shares the build cache, so that the standard library is not compiled again.
var getGoEnv = sync.OnceValue(func() []string {
	cache, _ := exec.Command("go", "env", "GOCACHE").Output()
	return []string{"GOCACHE=" + strings.TrimSpace(string(cache)), "GOFLAGS=" + os.Getenv("GOFLAGS"), "GOPROXY=off", "GOTOOLCHAIN=local"}
})

func buildGoTest(name, condition string) string {
	return "package cart\n\nimport \"testing\"\n\nfunc " + name + "(t *testing.T) {\n\tif !(" + condition + ") {\n\t\tt.Fatal(\"wrong\")\n\t}\n}\n"
}

func buildGoProject(commandKeys string) testutil.Files {
	return testutil.Files{
		policy.Path: "evidence:\n  commands:\n    - {name: tests, run: 'go test -coverprofile=cover.out ./...', " + commandKeys + "}\n",
		"go.mod":    "module example.com/cart\n\ngo 1.27\n", ".gitignore": "cover.out\n", "cart.go": buggyCart, "cart_test.go": buildGoTest("TestLarge", "IsFree(90)"),
	}
}

// assertFindings compares the "rule path:line" of each evidence, lint and claim finding.
func assertFindings(t *testing.T, record *audit.Record, expected ...string) {
	t.Helper()
	var actual []string
	for _, f := range record.Findings {
		if slices.Contains([]string{"evidence", "lint", "claim"}, f.Family()) {
			actual = append(actual, strings.TrimSpace(f.Rule+" "+f.Place()))
		}
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("got %q, expected %q\n%+v", actual, expected, record.Findings)
	}
}

func assertSummary(t *testing.T, record *audit.Record, expected string) {
	t.Helper()
	if !slices.ContainsFunc(record.Summaries, func(s judge.Summary) bool { return strings.Contains(s.Text, expected) }) {
		t.Errorf("no %q in %+v", expected, record.Summaries)
	}
}

func TestNewTestsAgainstBaseCode(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		after    testutil.Files
		outcome  judge.Outcome
		summary  string
		findings []string
	}{
		"failed assertion": {testutil.Files{"cart.go": fixedCart, "edge_test.go": buildGoTest("TestEdge", "IsFree(50)"), "far_test.go": buildGoTest("TestEdgeFar", "IsFree(70)")},
			judge.Pass, "1 of 2 new or edited tests fails without this change: `TestEdge`", nil},
		"compile error": {testutil.Files{"limit.go": "package cart\n\nconst Limit = 90\n", "edge_test.go": buildGoTest("TestEdge", "IsFree(Limit)")},
			judge.Pass, "do not compile or load", []string{"claim/unverified"}},
		"test that proves nothing": {testutil.Files{"cart.go": fixedCart, "edge_test.go": buildGoTest("TestEdge", "IsFree(70)")},
			judge.Blocked, "No test of `tests` fails", []string{"claim/fix-tested", "evidence/passes-without-change edge_test.go:5"}},
		"only tests": {testutil.Files{"edge_test.go": buildGoTest("TestEdge", "IsFree(70)")}, judge.Pass, "Only tests", nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := testutil.NewBranch(t, buildGoProject("base-code: true"), test.after)
			runLoopward(t, r, getGoEnv(), 0, "evidence")
			record := expect.Review(t, r, test.outcome, "--description", writeTempFile(t, "body.md", fixClaim))
			assertFindings(t, record, test.findings...)
			assertSummary(t, record, test.summary)
			expect.Review(t, r, judge.Pass)
		})
	}
}

func TestCoverageAndMutants(t *testing.T) {
	t.Parallel()
	before := buildGoProject("coverage: cover.out, mutants: 5")
	before[policy.Path] += "  min-coverage: 80\n"
	r := testutil.NewBranch(t, before, testutil.Files{"cart.go": fixedCart + "\nfunc IsEmpty(total int) bool {\n\treturn total <= 0\n}\n"})
	runLoopward(t, r, getGoEnv(), 1, "evidence")
	record := expect.Review(t, r, judge.Blocked)
	assertFindings(t, record, "evidence/low-coverage", "evidence/mutant-survived cart.go:4", "evidence/uncovered cart.go:8")
	assertSummary(t, record, "1 of 2 mutants killed")
	assertSummary(t, record, "1 of 2 changed lines")
	if diff := record.Findings[1].Diff; diff != "-\treturn total >= 50\n+\treturn total > 50" {
		t.Errorf("got the diff %q", diff)
	}
	assertSummary(t, expect.Review(t, r, judge.Pass, "--config", writeTempFile(t, "policy.yml", ""), "--report", "cover.out"), "1 of 2 changed lines")
}

func TestFailuresOfTheBaseAreNotTheAuthors(t *testing.T) {
	t.Parallel()
	before := buildGoProject("timeout: 5m")
	before["old_test.go"] = buildGoTest("TestOld", "IsFree(1)")
	r := testutil.NewBranch(t, before, testutil.Files{"cart.go": fixedCart})
	runLoopward(t, r, getGoEnv(), 0, "evidence")
	assertFindings(t, expect.Review(t, r, judge.Pass), "evidence/already-failing old_test.go:7")

	r.Commit(testutil.Files{"cart.go": strings.Replace(buggyCart, "50", "100", 1)})
	runLoopward(t, r, getGoEnv(), 1, "evidence")
	assertFindings(t, expect.Review(t, r, judge.Blocked), "evidence/test-failed cart_test.go:7", "evidence/already-failing old_test.go:7")

	r.Commit(testutil.Files{"cart.go": fixedCart, "tax/tax.go": "package tax\n\nvar rate = missing\n", "tax/tax_test.go": "package tax\n"})
	runLoopward(t, r, getGoEnv(), 1, "evidence")
}

func TestStepAfterFailureOfTheBaseIsIncomplete(t *testing.T) {
	t.Parallel()
	before := buildPolicyFiles("  - {name: tests, run: 'sh test.sh && sh integration.sh'}\n")
	before["test.sh"] = "echo 'FAILED t.py::test_old'; echo '1 failed in 1s'; exit 1"
	r := testutil.NewBranch(t, before, appEdit)
	runLoopward(t, r, nil, 4, "evidence")
	assertRecordContains(t, expect.Review(t, r, judge.Incomplete), "may not have run")
}

func TestLintCommandBlocksOnlyOnNewErrors(t *testing.T) {
	t.Parallel()
	before := buildPolicyFiles("  - {name: lint, run: 'sh lint.sh'}\n")
	before["lint.sh"] = `! grep -nHFf banned.list *.src | sed -E 's/:([0-9]+):/:\1:1: banned word /' | grep .`
	before["banned.list"] = "goto\n"
	before["a.src"] = "one\ntwo\nthree\ngoto\n"
	before["b.src"] = "eval\n"
	r := testutil.NewBranch(t, before, testutil.Files{"a.src": testutil.Deleted, "moved.src": "zero\none\ntwo\nthree\ngoto\n"})
	runLoopward(t, r, nil, 0, "evidence")
	assertFindings(t, expect.Review(t, r, judge.Pass), "evidence/already-failing")

	r.Commit(testutil.Files{"banned.list": "goto\neval\n"})
	runLoopward(t, r, nil, 1, "evidence")
	assertFindings(t, expect.Review(t, r, judge.Blocked), "lint/lint/problem b.src:1", "evidence/already-failing")
}

func TestPathsSelectCommands(t *testing.T) {
	t.Parallel()
	before := buildPolicyFiles("  - {name: api, run: 'true', paths: [api/]}\n  - {name: web, run: 'false', paths: ['web/**']}\n" +
		"  reports: [{artifact: loopward-evidence, workflow: ci.yml}]\n")
	r := testutil.NewBranch(t, before, testutil.Files{"README.md": "text\n"})
	expect.Review(t, r, judge.Pass)

	r.Commit(testutil.Files{"api/a.cfg": "x\n"})
	expect.Review(t, r, judge.Incomplete)
	runLoopward(t, r, nil, 0, "evidence")
	expect.Review(t, r, judge.Pass)
}

func TestRustInlineTestsRunAgainstBaseCode(t *testing.T) {
	t.Parallel()
	const tests = "\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn is_two() { assert_eq!(super::get(), 2); }\n}\n"
	before := buildPolicyFiles("  - {name: tests, base-code: true, run: 'sh run.sh'}\n")
	before["run.sh"] = `if grep -q is_two lib.rs && grep -q '{ 1 }' lib.rs; then echo 'test tests::is_two ... FAILED'; echo 'test result: FAILED. 0 passed; 1 failed'; exit 101; fi`
	before["lib.rs"] = "fn get() -> u8 { 1 }\n"
	r := testutil.NewBranch(t, before, testutil.Files{"lib.rs": "fn get() -> u8 { 2 }\n" + tests})
	runLoopward(t, r, nil, 0, "evidence")
	assertSummary(t, expect.Review(t, r, judge.Pass), "fails without this change: `tests::is_two`")
}

func TestWorkspacePackageResolvesToTheVariant(t *testing.T) {
	t.Parallel()
	before := buildPolicyFiles("  - {name: tests, base-code: true, run: 'node --test --test-reporter=tap'}\n")
	before[".gitignore"] = "node_modules/\n"
	before["packages/tax/index.js"] = "exports.rate = 1;\n"
	r := testutil.NewBranch(t, before, testutil.Files{
		"packages/tax/index.js": "exports.rate = 2;\n",
		"rate.test.js":          "require('node:test')('rate', () => require('node:assert').equal(require('@shop/tax').rate, 2));\n",
	})
	r.WriteFiles(testutil.Files{"node_modules/@shop/.keep": ""})
	if err := os.Symlink("../../packages/tax", filepath.Join(r.Dir, "node_modules/@shop/tax")); err != nil {
		t.Fatal(err)
	}
	runLoopward(t, r, nil, 0, "evidence")
	assertSummary(t, expect.Review(t, r, judge.Pass), "fails without this change: `rate`")
}

func TestVariantThatCannotRunProvesNothing(t *testing.T) {
	t.Parallel()
	before := buildPolicyFiles("  - {name: tests, base-code: true, mutants: 1, run: 'cat dist/built'}\n")
	before[".gitignore"] = "dist/\n"
	r := testutil.NewBranch(t, before, testutil.Files{"a.py": "def get():\n    return 1\n", "test_a.py": "def test_get():\n    assert get() == 1\n"})
	r.WriteFiles(testutil.Files{"dist/built": ""})
	runLoopward(t, r, nil, 0, "evidence")
	record := expect.Review(t, r, judge.Pass, "--description", writeTempFile(t, "body.md", fixClaim))
	assertFindings(t, record, "claim/unverified", "evidence/not-run", "evidence/not-run")
}

// BenchmarkBaseCode reports the time of `loopward evidence` with base-code and coverage, as
// a multiple of the time of one run of a test suite that takes about two seconds.
func BenchmarkBaseCode(b *testing.B) {
	before := buildGoProject("base-code: true, coverage: cover.out")
	before[policy.Path] = strings.Replace(before[policy.Path], "go test", "go test -count=1", 1)
	before["slow_test.go"] = "package cart\n\nimport \"time\"\n\nfunc init() { time.Sleep(2 * time.Second) }\n"
	r := testutil.NewBranch(b, before, testutil.Files{"cart.go": fixedCart, "edge_test.go": buildGoTest("TestEdge", "IsFree(50)")})
	measureRun := func(cmd *exec.Cmd) float64 {
		cmd.Dir = r.Dir
		cmd.Env = testutil.BuildEnv(getGoEnv()...)
		start := time.Now()
		if out := testutil.Run(b, cmd); out.ExitCode != 0 {
			b.Fatal(out)
		}
		return time.Since(start).Seconds()
	}
	measureTests := func() float64 {
		return measureRun(exec.Command("go", "test", "-count=1", "-coverprofile=cover.out", "./..."))
	}
	measureTests() // fills the build cache
	var testSeconds, evidenceSeconds float64
	for b.Loop() {
		testSeconds += measureTests()
		evidenceSeconds += measureRun(testutil.NewCommand(b, r.Dir, "evidence"))
	}
	b.ReportMetric(evidenceSeconds/testSeconds, "test-runs/op")
}
