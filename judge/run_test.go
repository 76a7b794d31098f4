package judge_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/org/loopward/judge"
)

func panicInCheck(context.Context, judge.Input) judge.Result { panic("index out of range") }

func TestRunChecksRecordsAPanicWithTheCheckNameAndStack(t *testing.T) {
	reportFinding := func(context.Context, judge.Input) judge.Result {
		return judge.Result{Findings: []judge.Finding{{Rule: "syntax/json"}}}
	}
	result, err := judge.RunChecks(t.Context(), []judge.Check{{Name: "faulty", Run: panicInCheck}, {Name: "syntax", Run: reportFinding}}, judge.Input{})
	if err != nil || len(result.Findings) != 1 || len(result.Gaps) != 1 || !result.GatesUnknown {
		t.Fatalf("got %+v, %v", result, err)
	}
	gap := result.Gaps[0]
	if !strings.Contains(gap.Subject, "faulty") || !strings.Contains(gap.Reason, "index out of range") || !strings.Contains(gap.Stack, "panicInCheck") {
		t.Errorf("got %+v", gap)
	}
}

func TestRunChecksDiscardsResultsAfterCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancelRun := func(context.Context, judge.Input) judge.Result {
		cancel()
		return judge.Result{}
	}
	if _, err := judge.RunChecks(ctx, []judge.Check{{Name: "partial", Run: cancelRun}}, judge.Input{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got error %v, expected context.Canceled", err)
	}
}
