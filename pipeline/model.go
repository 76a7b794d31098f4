package pipeline

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/org/loopward/audit/ledger"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/intent"
	"github.com/org/loopward/reviewer"
	"github.com/org/loopward/reviewer/modelrecord"
)

// modelResult is the result of the model channel.
type modelResult struct {
	files    []judge.File
	findings []judge.Finding
	// log is nil if the model could not be opened.
	log             *modelrecord.Log
	exceededCeiling string
}

// reviewWithModel has the model review the code that it has not seen yet. Spend
// and events go to out as they occur, so that a killed run loses neither.
func reviewWithModel(ctx context.Context, in *input, out *recorder, plan gate.Plan) modelResult {
	// Until the model replies, no file counts as reviewed in a checkpoint or after a panic.
	out.addModelReview(modelResult{files: markUnreviewed(out.facts.Files, "the run ended before the model's review did")})
	models, err := in.Models.openReviewer(in.model)
	if err != nil {
		return modelResult{files: markUnreviewed(out.facts.Files, err.Error())}
	}
	maskModels(models, out.masker.masker)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	before := out.ledger
	result := models.Review(ctx, reviewer.Request{
		Change: in.Change, Mask: out.masker.masker.Mask, Checks: out.facts.Findings, Settings: in.model, Threshold: out.facts.Threshold,
		Description:      strings.TrimSpace(in.Description + "\n\n" + strings.Join(in.Issues, "\n\n")),
		PathInstructions: in.Policy.ListPathInstructions(),
		NeedIntent:       in.Policy.Enforces(intent.RuleUnmet),
		Previous:         before.Review, Spent: before.UsageSinceRelease, Dismissed: slices.Sorted(maps.Keys(plan.Dismissed)),
		SkipReason: findSkipReason(in, plan),
		Recall:     func() []reviewer.Past { return listPastReviews(in.past.loadLedgers()) },
		Events: func(e reviewer.Event) {
			event := out.logEvent(e.Kind, e.Message)
			if in.Progress != nil {
				in.Progress(event)
			}
		},
		Checkpoint: func(state modelrecord.State, usage modelrecord.Usage) {
			out.addModelProgress(state, usage, before)
			if in.Checkpoint == nil {
				return
			}
			if err := in.Checkpoint(out.buildRecord().Record); err != nil {
				cancel(err)
			}
		},
	})
	out.addModelProgress(result.State, result.Usage, before)

	if plan.SkipReason == "" {
		// A file that was not retried is still an outage, and waits for no other gate.
		for i := range result.Files {
			result.Files[i].Deferred = false
		}
	}
	return modelResult{files: result.Files, findings: result.Findings, log: &result.Log, exceededCeiling: result.Ceiling}
}

// findSkipReason returns why this run must not call the model, or "".
func findSkipReason(in *input, plan gate.Plan) string {
	switch {
	case plan.SkipReason != "":
		return plan.SkipReason
	case in.PolicyError != nil:
		return "the policy is invalid, so its ceilings are unknown"
	case plan.Accepted && !plan.Retry:
		return "a person passed this change without that review"
	case in.RetryOnlyIfAsked && !plan.Retry && plan.LoopReleasedBy == "":
		return "the model gave no valid answer earlier; comment /loopward review to try again"
	}
	return ""
}

// markUnreviewed returns files with every file that is not excluded set to unreviewed.
func markUnreviewed(files []judge.File, reason string) []judge.File {
	files = slices.Clone(files)
	for i := range files {
		if files[i].Status != judge.Excluded {
			files[i].Status = judge.Unreviewed
			files[i].Reason = reason
		}
	}
	return files
}

func listPastReviews(ledgers []ledger.Ledger) []reviewer.Past {
	past := make([]reviewer.Past, len(ledgers))
	for i, l := range ledgers {
		past[i] = reviewer.Past{State: l.Review, Dismissals: map[string]string{}}
		for _, dismissal := range l.Dismissals {
			past[i].Dismissals[dismissal.ID] = dismissal.Reason
		}
	}
	return past
}
