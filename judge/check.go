package judge

import (
	"context"
	"maps"

	"github.com/org/loopward/change"
)

// Check is one deterministic analysis of a change.
type Check struct {
	// Name identifies the check in gaps and logs.
	Name string
	// Rules lists every rule that Run can report.
	Rules []Rule
	// Run reports only what the change introduces. If ctx is cancelled it
	// returns early, and the caller discards the result.
	Run func(ctx context.Context, input Input) Result
}

// Input is what a check reads. Checks run concurrently and must not modify it.
type Input struct {
	Change *change.Change
}

// Result is what a check or a report reader returns.
type Result struct {
	Findings []Finding
	Gaps     []Gap
	// Notes describe limits that are not gaps, such as a check that had only a
	// patch to read.
	Notes     []string
	Summaries []Summary
	// Depths gives File.Depth by path.
	Depths map[string]Depth
	// Masker redacts the secrets in the change. Only the secret scan sets it.
	Masker Masker
	// GatesUnknown is true if one of Gaps hides which gates the change raises,
	// as when a check panicked. Only an override can then pass the change.
	GatesUnknown bool
}

// Masker redacts secrets from text that is about to leave the process.
type Masker interface {
	Mask(text string) string
}

// Add appends other to r.
func (r *Result) Add(other Result) {
	r.Findings = append(r.Findings, other.Findings...)
	r.Gaps = append(r.Gaps, other.Gaps...)
	r.Notes = append(r.Notes, other.Notes...)
	r.Summaries = append(r.Summaries, other.Summaries...)
	if r.Depths == nil && len(other.Depths) > 0 {
		r.Depths = map[string]Depth{}
	}
	maps.Copy(r.Depths, other.Depths)
	r.GatesUnknown = r.GatesUnknown || other.GatesUnknown
	if other.Masker != nil {
		r.Masker = other.Masker
	}
}

// NewFatalResult returns a result with one gap that sets GatesUnknown.
func NewFatalResult(subject, reason string) Result {
	return Result{Gaps: []Gap{{Subject: subject, Reason: reason}}, GatesUnknown: true}
}
