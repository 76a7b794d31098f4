// Package tamper_test tests the checks for weakened tests and other shortcuts through the binary.
package tamper_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/audit/render"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/expect"
	"github.com/org/loopward/judge"
)

const (
	testFile = "tests/test_shop.py"
	tests    = "from shop import price\n\n\ndef test_price():\n    assert price('tea', 2) == 6\n"
	code     = "def price(item, count):\n    return 3 * count\n"
)

var (
	shop   = testutil.Files{testFile: tests, "shop.py": code}
	weaker = strings.Replace(tests, "== 6", "> 0", 1)
)

func getOnlyFinding(t *testing.T, record *audit.Record, rule string) judge.Finding {
	t.Helper()
	if len(record.Findings) != 1 || record.Findings[0].Rule != rule {
		t.Fatalf("expected one %s\n%s", rule, render.Terminal(record, false))
	}
	return record.Findings[0]
}

func TestWeakenedTestRaisesTheGateAndShowsItsLines(t *testing.T) {
	t.Parallel()
	repo := testutil.NewBranch(t, shop, testutil.Files{testFile: weaker})
	record := expect.Review(t, repo, judge.NeedsHuman)
	f := getOnlyFinding(t, record, "tests/weakened")
	expected := "`test_price` now accepts more results: `assert price('tea', 2) == 6` became `assert price('tea', 2) > 0`."
	expectedDiff := "-    assert price('tea', 2) == 6\n+    assert price('tea', 2) > 0"
	if f.Message != expected || f.Diff != expectedDiff || f.Path != testFile || f.Line != 5 {
		t.Errorf("got %s: %s", f.Place(), f.Message)
	}
	if len(record.Gates) != 1 || record.Gates[0].Name != judge.GateTests || record.Score.Final != 1 {
		t.Errorf("expected the tests gate and an untouched score, got %+v and %v", record.Gates, record.Score.Final)
	}
	repo.Commit(testutil.Files{testFile: "import os\n\n" + weaker})
	if moved := getOnlyFinding(t, expect.Review(t, repo, judge.Pass, "--gate", "auto"), "tests/weakened"); moved.ID != f.ID {
		t.Error("the finding's id did not survive moved lines")
	}
}

func TestRefactoringAcrossFilesPasses(t *testing.T) {
	t.Parallel()
	expect.Review(t, testutil.NewBranch(t, shop, testutil.Files{
		testFile:               testutil.Deleted,
		"tests/conftest.py":    "import pytest, shop\n\n@pytest.fixture\ndef costs():\n    def check(n, want):\n        assert shop.price('tea', n) == want\n    return check\n",
		"tests/test_prices.py": "import pytest\n\n@pytest.mark.parametrize('n, want', [(1, 3), (2, 6)])\ndef test_tea(costs, n, want):\n    costs(n, want)\n",
	}), judge.Pass)
}

func TestEncodingAndLineEndingsDoNotChangeTheResult(t *testing.T) {
	t.Parallel()
	encodeUTF16 := func(s string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
		return encoded
	}
	encodeCRLF := func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") }
	for _, encode := range []func(string) string{encodeCRLF, encodeUTF16} {
		expect.Review(t, testutil.NewBranch(t, shop, testutil.Files{testFile: encode(tests)}), judge.Pass)
		getOnlyFinding(t, expect.Review(t, testutil.NewBranch(t, testutil.Files{testFile: encode(tests)}, testutil.Files{testFile: encode(weaker)}), judge.NeedsHuman), "tests/weakened")
	}
}

func TestPatchIsCheckedWithANoteOnItsLimits(t *testing.T) {
	t.Parallel()
	repo := testutil.NewBranch(t, shop, testutil.Files{testFile: weaker})
	patch := filepath.Join(t.TempDir(), "change.patch")
	if err := os.WriteFile(patch, []byte(repo.RunGitRaw("diff", "main")), 0o600); err != nil {
		t.Fatal(err)
	}
	record := expect.Review(t, repo, judge.NeedsHuman, patch)
	getOnlyFinding(t, record, "tests/weakened")
	if !slices.ContainsFunc(record.Notes, func(note string) bool { return strings.Contains(note, "hunk by hunk") }) {
		t.Errorf("the notes are %q", record.Notes)
	}
}

func TestFilePastALimitIsComparedByTokens(t *testing.T) {
	t.Parallel()
	for name, addition := range map[string]string{
		"nested": "x = " + strings.Repeat("[", 3000) + strings.Repeat("]", 3000) + "\n",
		"large":  strings.Repeat("# padding padding padding padding padding padding\n", 50_000),
		"long":   "def work(n):\n" + strings.Repeat("    work(n)\n", 200) + "work(1)\n",
	} {
		record := expect.Review(t, testutil.NewBranch(t, shop, testutil.Files{testFile: weaker + addition}), judge.NeedsHuman)
		getOnlyFinding(t, record, "tests/weakened")
		if len(record.Gaps) > 0 || record.Files[0].Depth != judge.DepthTokens {
			t.Errorf("%s: got the gaps %v and the depth %q", name, record.Gaps, record.Files[0].Depth)
		}
	}
}

func TestLanguageWithoutAnInterpreterIsNamedInTheVerdict(t *testing.T) {
	t.Parallel()
	const spec = "it 'adds' do\n  expect(add(1, 2)).to eq(3)\nend\n"
	record := expect.Review(t, testutil.NewBranch(t, testutil.Files{"spec/add_spec.rb": spec}, testutil.Files{"spec/add_spec.rb": testutil.Deleted}), judge.NeedsHuman)
	getOnlyFinding(t, record, "tests/deleted")
	if output := render.Terminal(record, false); !strings.Contains(output, "1 Ruby test file, compared by tokens") {
		t.Error(output)
	}
}

func TestSecretInADeletedAssertionIsMasked(t *testing.T) {
	t.Parallel()
	token := "ghp_" + "T4n8Wq2Zc7Lm1Xv5Bd9" + "Hk3Rs6Yf0Gj2PeUa7"
	before := testutil.Files{testFile: strings.Replace(tests, "tea", token, 1)}
	if f := getOnlyFinding(t, expect.Review(t, testutil.NewBranch(t, before, testutil.Files{testFile: testutil.Deleted}), judge.NeedsHuman), "tests/deleted"); strings.Contains(f.Message+f.Diff, token[:16]) {
		t.Error(f.Message)
	}
}

func TestStubsAndSuppressionsAreShownAndDoNotBlock(t *testing.T) {
	t.Parallel()
	record := expect.Review(t, testutil.NewBranch(t, shop, testutil.Files{"shop.py": code + "\ndef refund(item):  # type: ignore\n    raise NotImplementedError\n"}), judge.Pass)
	if len(record.Findings) != 2 || record.Findings[0].Rule != "stub/not-implemented" || record.Findings[1].Rule != "suppression/type" || record.Score.Final == 1 {
		t.Error(render.Terminal(record, false))
	}
}
