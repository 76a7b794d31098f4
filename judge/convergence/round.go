package convergence

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/org/loopward/judge"
)

// Run is the result of one pipeline run.
type Run struct {
	Change, Head string
	// Findings have their dismissals set.
	Findings  []judge.Finding
	Files     []judge.File
	Threshold float64
	// ExhaustedLimit describes the limit on calls, tokens, cost or time that ended the
	// review early, as in "the ceiling of 60 calls". It is empty if none did.
	ExhaustedLimit string
	// HasGaps is true if an input other than a file is unreviewed or still pending.
	HasGaps bool
	// Draft is true for a draft pull request, whose runs are no rounds.
	Draft bool
	// MayLiftStop lets a run that passes end the active stop.
	MayLiftStop bool
	// FlaggedCode maps the ID of each blocking finding to the code that a fix is
	// expected to change. Without an entry, every new change is an attempt at a fix.
	FlaggedCode map[string]string
}

// Round is the review of one change.
type Round struct {
	Number int     `json:"number"`
	Change string  `json:"change"`
	Head   string  `json:"head,omitempty"`
	Score  float64 `json:"score"`
	// Failing is true if the round counts toward the round limit. Passed is true if it
	// reached the threshold with nothing unreviewed. Both are false after an outage or
	// a deferred review.
	Failing bool `json:"failing,omitempty"`
	Passed  bool `json:"passed,omitempty"`
	// New and Fixed count findings relative to the previous round.
	New   int `json:"new,omitempty"`
	Fixed int `json:"fixed,omitempty"`
	Open  int `json:"open,omitempty"`
	// Blocking is the number of findings that fail the threshold. Digest is a hash of
	// their IDs.
	Blocking int    `json:"blocking,omitempty"`
	Digest   string `json:"digest,omitempty"`
	// CodeDigest is a hash of the blocking findings' IDs and flagged code. It is
	// empty if that code is unknown.
	CodeDigest string `json:"code_digest,omitempty"`
	// Findings lists the IDs of the most severe open findings. It is stored only for
	// the last two rounds.
	Findings []string `json:"findings,omitempty"`
}

const maxStoredFindingIDs = 100

// classifySize returns the size class of the change, which is comparable across
// repositories.
func (run Run) classifySize() string {
	lines := 0
	for _, f := range run.Files {
		if f.Status != judge.Excluded {
			lines += f.Added + f.Removed
		}
	}
	switch {
	case lines < 50:
		return "small"
	case lines < 500:
		return "medium"
	}
	return "large"
}

func (run Run) scoreRound(before Round) Round {
	threshold := cmp.Or(run.Threshold, judge.DefaultThreshold)
	unreviewedPaths := map[string]bool{}
	hasDeferredFiles := false
	for _, f := range run.Files {
		if f.Status == judge.Unreviewed {
			unreviewedPaths[f.Path] = true
			hasDeferredFiles = hasDeferredFiles || f.Deferred
		}
	}
	findings := slices.Clone(run.Findings)
	judge.Sort(findings)
	r := Round{Change: run.Change, Head: run.Head, Score: judge.FuseAt(findings, false, threshold).Final}
	r.Passed = r.Score >= threshold && len(unreviewedPaths) == 0 && !run.HasGaps
	r.countFindingChanges(findings, before)

	// An earlier model finding in a file that is now unreviewed may already be fixed.
	confirmedFindings := slices.DeleteFunc(findings, func(f judge.Finding) bool { return f.Channel == judge.Model && unreviewedPaths[f.Path] })
	r.Failing = !hasDeferredFiles && judge.FuseAt(confirmedFindings, false, threshold).Final < threshold
	var ids []string
	for _, f := range confirmedFindings {
		if f.Blocks(threshold) {
			ids = append(ids, f.ID)
		}
	}
	r.Blocking = len(ids)
	if r.Failing {
		slices.Sort(ids)
		r.Digest = computeDigest(ids)
		r.CodeDigest = run.digestFlaggedCode(ids)
	}
	return r
}

// digestFlaggedCode returns "" unless FlaggedCode has an entry for each of ids.
func (run Run) digestFlaggedCode(ids []string) string {
	var parts []string
	for _, id := range ids {
		code, isKnown := run.FlaggedCode[id]
		if !isKnown {
			return ""
		}
		parts = append(parts, id, code)
	}
	return computeDigest(parts)
}

func computeDigest(parts []string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, " ")))
	return hex.EncodeToString(sum[:6])
}

// countFindingChanges sets New, Fixed and Open. Dismissed findings are not
// counted.
func (r *Round) countFindingChanges(findings []judge.Finding, before Round) {
	remainingCount := 0
	for _, f := range findings {
		known := slices.Contains(before.Findings, f.ID)
		if known {
			remainingCount++
		}
		if !f.AffectsScore() {
			continue
		}
		r.Open++
		if !known {
			r.New++
		}
		if len(r.Findings) < maxStoredFindingIDs {
			r.Findings = append(r.Findings, f.ID)
		}
	}
	// Findings beyond maxStoredFindingIDs are assumed to be still open.
	untrackedCount := min(r.New, max(0, before.Open-len(before.Findings)))
	r.New -= untrackedCount
	r.Fixed = max(0, before.Open-remainingCount-untrackedCount)
}
