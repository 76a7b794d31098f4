package evidence_test

import (
	"testing"

	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/expect"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/policy"
)

func TestOnlyPassingEvidenceClearsEvidenceStop(t *testing.T) {
	t.Parallel()
	r := testutil.NewBranch(t, testutil.Files{policy.Path: "max-rounds: 1\nevidence: {commands: [{name: tests, run: 'grep -q right app.txt'}]}"}, appEdit)
	runLoopward(t, r, nil, 1, "evidence")
	assertRecordContains(t, expect.Review(t, r, judge.Blocked, "--no-ci"), "evidence/exit-code")

	r.WriteFiles(testutil.Files{"app.txt": "still wrong\n"})
	for expected, argLists := range map[judge.Outcome][][]string{
		judge.Incomplete: {nil},
		judge.NeedsHuman: {{"--no-ci"}, {"--config", writeTempFile(t, "lax.yml", "")}},
	} {
		for _, args := range argLists {
			if expect.Review(t, r, expected, args...).Ledger.Loop.Stop == nil {
				t.Fatalf("%v cleared the stop", args)
			}
		}
	}

	r.WriteFiles(testutil.Files{"app.txt": "right\n"})
	expect.Review(t, r, judge.Incomplete)
	runLoopward(t, r, nil, 0, "evidence")
	expect.Review(t, r, judge.Pass)
}
