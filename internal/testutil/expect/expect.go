// Package expect checks the verdicts that the binary prints.
package expect

import (
	"testing"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/audit/render"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/judge"
)

// Verdict checks the outcome and the exit code of a run with --format json,
// and returns its record.
func Verdict(t testing.TB, out testutil.CommandResult, expected judge.Outcome) *audit.Record {
	t.Helper()
	record, err := audit.Read([]byte(out.Stdout))
	if err != nil {
		t.Fatalf("%v\n%.2000s%s", err, out.Stdout, out.Stderr)
	}
	if record.Outcome != expected || out.ExitCode != expected.ExitCode() {
		t.Fatalf("got %s with exit code %d, expected %s\n%.4000s", record.Outcome, out.ExitCode, expected, render.Terminal(record, false))
	}
	return record
}

// Review runs "loopward review" in the repository, and checks its verdict.
func Review(t testing.TB, r *testutil.Repo, expected judge.Outcome, args ...string) *audit.Record {
	t.Helper()
	return Verdict(t, r.RunLoopward(append([]string{"review", "--format", "json"}, args...)...), expected)
}
