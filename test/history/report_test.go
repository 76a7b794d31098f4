package history_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/org/loopward/internal/app/stats"
	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/internal/github/reconciler"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/fakegithub"
	"github.com/org/loopward/internal/testutil/fakemodel"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/pipeline"
)

const injectionPayload = `<script>alert(1)</script><img src="http://127.0.0.1:9/x">` + "\x1b[2J\u202e"

func TestReportTotalsMatchForLedgersAndRecords(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	model := fakemodel.New(t, fakemodel.Flag("BUG"))
	f.bot.Models = pipeline.Models{Name: fakemodel.Spec, Options: model.Options()}

	fixed := f.openAndReconcile(testutil.Files{"a.py": "a = 1  # BUG\n"})
	fixed.Push(testutil.Files{"a.py": "a = 2\n"})
	f.reconcilePull(fixed).Merge("squash")
	f.openAndReconcile(testutil.Files{"b.py": "b = 1  # BUG\n"})
	f.overrideVerdict(f.reconcilePull(f.OpenPull(fakegithub.PullOptions{Title: injectionPayload, Files: testutil.Files{"c.txt": conflictMarkers}})), "see `"+injectionPayload+"`")
	dismissed := f.OpenPull(fakegithub.PullOptions{Files: testutil.Files{"d.txt": conflictMarkers}})
	result, err := f.bot.Reconcile(t.Context(), reconciler.Target{Repo: github.Repo{Owner: "acme", Name: "widgets"}, Number: dismissed.Number})
	if err != nil {
		t.Fatal(err)
	}
	finding := result.Record.Findings[0]
	dismissed.AddComment("maintainer", "/loopward dismiss "+finding.ID+" a fixture")
	f.reconcilePull(f.reconcilePull(dismissed))
	f.reconcilePull(f.OpenPull(fakegithub.PullOptions{Title: "Add owners", Author: "writer", Files: testutil.Files{"CODEOWNERS": "* @writer\n"}}))
	f.OpenPull(fakegithub.PullOptions{Files: testutil.Files{"unseen.txt": "x\n"}})

	for _, source := range [][]string{{"--repo", "acme/widgets"}, {f.recordsDir, f.recordsDir}} {
		args := append([]string{"report"}, source...)
		summary := decodeJSON[stats.Summary](t, f.runLoopward(0, append(args, "--format", "json")...))
		if !reflect.DeepEqual(summary.Outcomes, map[judge.Outcome]int{judge.Pass: 3, judge.Blocked: 1, judge.NeedsHuman: 1}) || summary.Rounds != 6 || summary.Spent.Calls != len(model.Calls()) ||
			!reflect.DeepEqual(summary.DismissalsByRule, []stats.RuleCount{{Rule: finding.Rule, Count: 1}}) || len(summary.ListOverridden()) != 1 {
			t.Errorf("%v, after %d calls: %+v", source, len(model.Calls()), summary)
		}
		text := f.runLoopward(0, args...).Stdout
		page := f.runLoopward(0, append(args, "--format", "html")...).Stdout
		assertContains(t, text, "cost unknown", "admin passed a change that was blocked", "1 "+finding.Rule)
		assertContains(t, page, "Most tokens", "&lt;script&gt;", "<rect width=\"100.0%\"")
		for _, output := range []string{text, page} {
			assertContains(t, output, "Add owners", "writer", "/acme/widgets/pull/5", "The policy gate:", "must fix the blocking findings", "policy/codeowners", "2 stopped")
		}
		if strings.ContainsAny(text+page, "\x1b\u202e") || strings.Contains(page, "<script") || strings.Contains(page, "<img") {
			t.Errorf("output contains unescaped input:\n%s%s", text, page)
		}
	}
	assertContains(t, f.runLoopward(0, "report", "--repo", "acme/widgets").Stdout, "Left out: 1 of the last 6")

	summaryComment := dismissed.ListCommentsByAuthor(github.ActionsLogin)[0]
	dismissed.EditComment(summaryComment.ID, "writer", summaryComment.Body+" ")
	assertContains(t, f.runLoopward(0, "report", "--repo", "acme/widgets").Stdout, "Left out: 2 of the last 6")
}

func TestReportReadsLocalRecords(t *testing.T) {
	t.Parallel()
	r := testutil.NewBranch(t, nil, testutil.Files{"a.txt": conflictMarkers})
	assertContains(t, runLoopward(t, r.Dir, nil, 2, "report").Stderr, "no local audit records found")
	runLoopward(t, r.Dir, nil, 1, "review")
	r.WriteFiles(testutil.Files{"a.txt": "resolved\n"})
	runLoopward(t, r.Dir, nil, 0, "review")
	assertContains(t, runLoopward(t, r.Dir, nil, 0, "report").Stdout, "2 audit records", "branch topic pass 2 0 0")

	records, _ := filepath.Glob(filepath.Join(r.Dir, ".git/loopward/runs/*/audit.json"))
	if err := os.WriteFile(records[0], []byte("{"), 0o644); err != nil {
		t.Fatal(err)
	}
	assertContains(t, runLoopward(t, r.Dir, nil, 2, "report").Stderr, filepath.Base(filepath.Dir(records[0])), "invalid audit record")
}
