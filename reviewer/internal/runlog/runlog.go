// Package runlog collects the audit log of one review from all its workers, and
// reports progress.
package runlog

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/org/loopward/reviewer/modelrecord"
)

// Recorder is safe for concurrent use. All text passed to it must be masked.
type Recorder struct {
	mu      sync.Mutex
	log     modelrecord.Log
	onEvent func(kind, message string)
}

// New returns a recorder that adds to log. onEvent is never called concurrently.
func New(log modelrecord.Log, onEvent func(kind, message string)) *Recorder {
	return &Recorder{log: log, onEvent: onEvent}
}

// Update edits the log under the recorder's lock.
func (r *Recorder) Update(edit func(*modelrecord.Log)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	edit(&r.log)
}

// EmitEvent reports progress.
func (r *Recorder) EmitEvent(kind, format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.onEvent(kind, fmt.Sprintf(format, args...))
}

// AddAttempt records one call to a model.
func (r *Recorder) AddAttempt(attempt modelrecord.Attempt) {
	r.Update(func(log *modelrecord.Log) { log.Attempts = append(log.Attempts, attempt) })
	if attempt.Failure == "" {
		r.EmitEvent("attempt", "%s: %s gave a valid reply", attempt.Task, attempt.Strategy)
	} else {
		r.EmitEvent("attempt", "%s: %s failed (%s): %s", attempt.Task, attempt.Strategy, attempt.Failure, attempt.Error)
	}
}

// AddJump records a switch from a strategy that failed to the next.
func (r *Recorder) AddJump(jump modelrecord.Jump) {
	r.Update(func(log *modelrecord.Log) { log.Jumps = append(log.Jumps, jump) })
	r.EmitEvent("jump", "%s: leaving %s for %s", jump.Task, jump.From, jump.To)
}

// AddStep records one tool call.
func (r *Recorder) AddStep(step modelrecord.Step) {
	r.Update(func(log *modelrecord.Log) { log.Steps = append(log.Steps, step) })
	r.EmitEvent("step", "%s: %s: %s", step.Task, step.Call, cmp.Or(step.Problem, "verified"))
}

// AddVerdict records the verifier's answer on one finding.
func (r *Recorder) AddVerdict(verdict modelrecord.Verdict) {
	r.Update(func(log *modelrecord.Log) { log.Verdicts = append(log.Verdicts, verdict) })
	if verdict.Ruling == modelrecord.NoRuling {
		r.EmitEvent("verdict", "finding %s stands without a verdict: %s", verdict.ID, verdict.Reason)
	} else {
		r.EmitEvent("verdict", "finding %s is %s: %s", verdict.ID, verdict.Ruling, verdict.Reason)
	}
}

// AddGrounding adds to the counts of checked quotations.
func (r *Recorder) AddGrounding(counts modelrecord.Grounding) {
	r.Update(func(log *modelrecord.Log) {
		log.Grounding.Verified += counts.Verified
		log.Grounding.Moved += counts.Moved
		log.Grounding.Failed += counts.Failed
		log.Grounding.Unchecked += counts.Unchecked
	})
}

// AddDecision records what became of a finding or a claim. A claim is recorded once.
func (r *Recorder) AddDecision(decision modelrecord.Decision) {
	r.Update(func(log *modelrecord.Log) {
		if decision.ID != "" || !slices.Contains(log.Decisions, decision) {
			log.Decisions = append(log.Decisions, decision)
		}
	})
}

const (
	// maxNotes of each kind keeps a hostile model from filling the verdict.
	maxNotes = 5
	// sameDefectLines is how far apart two reports of one defect may be.
	sameDefectLines = 3
)

// Finish returns the log with its totals. Its notes name each blocking claim that
// was dropped with no blocking finding in its place, and each finding that has no verdict.
func (r *Recorder) Finish(wouldBlock func(modelrecord.Decision) bool) modelrecord.Log {
	log := r.log
	log.Grounding.Ratio = 1
	if total := log.Grounding.Verified + log.Grounding.Failed + log.Grounding.Unchecked; total > 0 {
		log.Grounding.Ratio = float64(log.Grounding.Verified) / float64(total)
	}
	for _, dropped := range log.Decisions {
		isReplacement := func(other modelrecord.Decision) bool {
			isNear := other.Path == dropped.Path && max(other.Line-dropped.Line, dropped.Line-other.Line) <= sameDefectLines
			return other.Kept && wouldBlock(other) && (isNear || other.Message == dropped.Message)
		}
		if dropped.ID == "" && wouldBlock(dropped) && len(log.Notes) < maxNotes && !slices.ContainsFunc(log.Decisions, isReplacement) {
			log.Notes = append(log.Notes, fmt.Sprintf("The model claimed a %s defect at %s:%d, which does not count because %s: %s",
				dropped.Severity, dropped.Path, dropped.Line, dropped.Reason, dropped.Message))
		}
	}
	for _, verdict := range log.Verdicts {
		if verdict.Ruling == modelrecord.NoRuling && len(log.Notes) < 2*maxNotes {
			log.Notes = append(log.Notes, fmt.Sprintf("Finding %s stands because the verifier gave no valid verdict: %s", verdict.ID, verdict.Reason))
		}
	}
	return log
}
