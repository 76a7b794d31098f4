// Package pipeline is the only path from a change to a verdict. The CLI, the
// Action, the App server and the MCP server all call Run, and only Run calls
// the checks, the model review and the gates.
package pipeline

import (
	"context"

	"github.com/org/loopward/internal/parallel"
	"github.com/org/loopward/judge"
)

// Run reviews a change. It always returns a record: any failure, including a
// cancelled context or a panic, is a gap, and a change with a gap never passes.
func Run(ctx context.Context, request Request) Result {
	in := newInput(request)
	out := newRecorder(in)
	if panicked := parallel.CatchPanic(func() { runSteps(ctx, in, out) }); panicked != nil {
		out.addResult(judge.NewPanicResult("loopward", panicked.Value, panicked.Stack), judge.Checks)
	}
	return out.buildFinalResult() // min(checks, model), the merge gates and the record
}

// runSteps is the whole review. Each step returns a result, and out accumulates them.
func runSteps(ctx context.Context, in *input, out *recorder) {
	out.addChecks(runChecks(ctx, in))

	gates := gatekeeper{in, out}
	plan := gates.evaluateSpendGate()
	if out.facts.ModelConfigured {
		out.addModelReview(reviewWithModel(ctx, in, out, plan))
	}
	out.addResult(in.reads.getResult(), judge.Checks)
	out.addDescription(assessDescription(in, out.facts, out.record.Model))

	gates.advanceLoop(plan)
	gates.promptForApprovals(ctx)
}
