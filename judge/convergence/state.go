// Package convergence terminates the push-review-push loop. It tracks a pull
// request's rounds and decides when approval is required to continue. It performs
// no I/O and reads no clock. A stop never results in a pass.
package convergence

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

const (
	defaultMaxRounds    = 8
	maxRoundsUpperBound = 50
	// maxStoredRounds and keptReleases bound a State, however long the loop runs.
	maxStoredRounds   = 20
	maxStoredReleases = 5
)

// Settings is the loop configuration in the policy.
type Settings struct {
	MaxRounds int `yaml:"max-rounds" json:"max-rounds,omitempty" jsonschema:"Failing rounds after which a person is asked (default 8)"`
}

// Validate returns an error if MaxRounds is out of range.
func (s Settings) Validate() error {
	if s.MaxRounds < 0 || s.MaxRounds > maxRoundsUpperBound {
		return fmt.Errorf("max-rounds must be from 1 to %d, got %d", maxRoundsUpperBound, s.MaxRounds)
	}
	return nil
}

func (s Settings) maxRounds() int { return cmp.Or(s.MaxRounds, defaultMaxRounds) }

// State is the loop state stored in the ledger. Its methods return a modified
// copy.
type State struct {
	// Rounds lists the most recent rounds, oldest first.
	Rounds []Round `json:"rounds,omitempty"`
	// SizeClass is the size class of the change in the first round. It selects the prior.
	SizeClass string `json:"kind,omitempty"`
	// FailedRoundCount counts the failing rounds since the last release or pass.
	FailedRoundCount int `json:"used,omitempty"`
	// Stop is the active stop, or nil. The model is not called while it is set.
	Stop *Stop `json:"stop,omitempty"`
	// Releases lists the most recently released stops.
	Releases []Release `json:"releases,omitempty"`
}

// Stop is one stop of the loop.
type Stop struct {
	// Number counts the pull request's stops from 1.
	Number int    `json:"number"`
	Guard  string `json:"guard"`
	Reason string `json:"reason"`
}

// Release records the user who resumed the loop after a stop.
type Release struct {
	StopNumber int    `json:"stop"`
	Guard      string `json:"guard"`
	Login      string `json:"by"`
}

// Action indicates whether the authoring agent may push again.
type Action string

// The actions. Done means that the change passed, so it needs no further push.
const (
	Continue Action = "continue"
	Halt     Action = "stop"
	Done     Action = "done"
)

// Decision is the loop status in the audit record.
type Decision struct {
	Action Action `json:"action"`
	// Guard is the name of the guard that triggered, or empty.
	Guard  string `json:"guard,omitempty"`
	Reason string `json:"reason"`
	Round  int    `json:"round"`
	// RoundsLeft is the number of failing rounds that remain before the limit.
	RoundsLeft int `json:"rounds_left"`
	// History lists the most recent rounds, oldest first.
	History []Round `json:"course"`
}

// WithOutcome returns d with the action that fits the verdict's outcome.
func (d Decision) WithOutcome(outcome judge.Outcome) Decision {
	switch {
	case outcome == judge.Pass:
		d.Action = Done
	case d.Action == Done && d.RoundsLeft == 0:
		d.Action = Halt
	case d.Action == Done:
		d.Action = Continue
	}
	return d
}

// NewLostLedgerState returns the stopped state that replaces a missing or modified ledger.
func NewLostLedgerState() State {
	return State{}.withStop(GuardLostLedger, "loopward's record of the earlier rounds is missing or was edited, so what they found and cost is unknown.")
}

func (s State) withStop(guard, reason string) State {
	s.Stop = &Stop{Number: 1, Guard: guard, Reason: reason}
	if n := len(s.Releases); n > 0 {
		s.Stop.Number += s.Releases[n-1].StopNumber
	}
	return s
}

// ReleaseStop clears the active stop and resets the count of failing rounds. It is a
// no-op if there is no stop.
func (s State) ReleaseStop(by string) State {
	if s.Stop != nil {
		s.Releases = takeLast(append(slices.Clone(s.Releases), Release{StopNumber: s.Stop.Number, Guard: s.Stop.Guard, Login: by}), maxStoredReleases)
		s.Stop = nil
		s.FailedRoundCount = 0
	}
	return s
}

// RecordRun records run and returns the new state and the loop decision.
func (s State) RecordRun(run Run, settings Settings, priors Priors) (State, Decision) {
	if run.Change == "" {
		return s, s.GetDecision(settings)
	}
	s.SizeClass = cmp.Or(s.SizeClass, run.classifySize())
	round := run.scoreRound(s.findPreviousRound(run.Change))
	if run.MayLiftStop && round.Passed && run.ExhaustedLimit == "" {
		s = s.ReleaseStop("loopward")
	}
	if !run.Draft && !s.repeatsLastFailure(round) {
		s = s.RecordRound(round, settings, priors)
	}
	if run.ExhaustedLimit != "" && s.Stop == nil {
		s = s.withStop(GuardSpendLimit, "The model's review has reached "+run.ExhaustedLimit+".")
	}
	return s, s.GetDecision(settings)
}

// repeatsLastFailure reports whether r is a push that left the blocking findings
// of the last failing round, and the code around them, unchanged.
func (s State) repeatsLastFailure(r Round) bool {
	for _, last := range slices.Backward(s.Rounds) {
		if last.Failing || last.Passed {
			return r.Failing && !last.Passed && r.Change != last.Change && r.CodeDigest != "" && r.CodeDigest == last.CodeDigest
		}
	}
	return false
}

// findPreviousRound returns the round that precedes the one for a change.
func (s State) findPreviousRound(change string) Round {
	for _, r := range slices.Backward(takeLast(s.Rounds, 2)) {
		if r.Change != change {
			return r
		}
	}
	return Round{}
}

// RecordRound records a round that is already scored. A round for the same change as the
// last round replaces it, so the guards evaluate each failure once.
func (s State) RecordRound(r Round, settings Settings, priors Priors) State {
	rounds := slices.Clone(s.Rounds)
	alreadyCounted := false
	r.Number = 1
	if n := len(rounds); n > 0 && rounds[n-1].Change == r.Change {
		r.Number = rounds[n-1].Number
		alreadyCounted = rounds[n-1].Failing
		rounds = rounds[:n-1]
	} else if n > 0 {
		r.Number = rounds[n-1].Number + 1
	}
	isNewFailure := r.Failing && !alreadyCounted && s.Stop == nil
	r.Failing = alreadyCounted || isNewFailure
	if n := len(rounds); n > 1 {
		rounds[n-2].Findings = nil
	}
	s.Rounds = takeLast(append(rounds, r), maxStoredRounds)
	if r.Passed && s.Stop == nil {
		s.FailedRoundCount = 0
	}
	if !isNewFailure {
		return s
	}
	s.FailedRoundCount++
	c := guardInput{rounds: s.listConsecutiveFailures(), failedRoundCount: s.FailedRoundCount, maxRounds: settings.maxRounds(), prior: priors.bySizeClass[s.SizeClass]}
	for _, g := range guards {
		if reason := g.check(c); reason != "" {
			return s.withStop(g.name, reason)
		}
	}
	return s
}

// listConsecutiveFailures returns the failing rounds since the last release or pass.
func (s State) listConsecutiveFailures() []Round {
	var failures []Round
	for _, r := range s.Rounds {
		if r.Passed {
			failures = nil
		} else if r.Failing {
			failures = append(failures, r)
		}
	}
	return takeLast(failures, s.FailedRoundCount)
}

// GetDecision returns the current loop status.
func (s State) GetDecision(settings Settings) Decision {
	// If the limit was lowered below the current count, one more round may fail.
	d := Decision{Action: Continue, RoundsLeft: max(1, settings.maxRounds()-s.FailedRoundCount), History: make([]Round, len(s.Rounds))}
	var latest Round
	for i, r := range s.Rounds {
		r.Findings = nil
		r.CodeDigest = ""
		latest = r
		d.History[i] = r
		d.Round = r.Number
	}
	switch {
	case s.Stop != nil:
		d.Action = Halt
		d.Guard = s.Stop.Guard
		d.Reason = s.Stop.Reason
		d.RoundsLeft = 0
	case latest.Passed:
		d.Guard = guardThreshold
		d.Reason = "No finding blocks, so no further round is needed."
	default:
		d.Reason = "Unless the findings get fewer, a person is asked after at most " + text.FormatCount(d.RoundsLeft, "more failing round") + "."
	}
	return d
}

func takeLast[T any](list []T, n int) []T { return list[max(0, len(list)-max(0, n)):] }
