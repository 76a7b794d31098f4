package review_test

import (
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/expect"
	"github.com/org/loopward/judge"
)

func TestMinorFindingsDoNotAccumulateToABlock(t *testing.T) {
	t.Parallel()
	const source = "import os  # noqa: F401\nimport re  # noqa: F401\n\n\ndef load_rates():\n    raise NotImplementedError\n"
	for threshold, expected := range map[string]judge.Outcome{"0.85": judge.Pass, "0.9": judge.Blocked} {
		repo := testutil.NewBranch(t, testutil.Files{".github/loopward.yml": "threshold: " + threshold + "\n"}, testutil.Files{"rates.py": source})
		if record := expect.Review(t, repo, expected); len(record.Findings) != 3 {
			t.Errorf("threshold %s: got %+v, expected one medium and two low findings", threshold, record.Findings)
		}
	}
}
