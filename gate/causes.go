package gate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/org/loopward/judge"
)

// CauseKind identifies why a change does not pass. The values are stored.
type CauseKind string

// Each comment lists the fields of Cause that the kind sets.
const (
	CauseFindings        CauseKind = "findings" // Count, and the most severe finding's Finding, Location and Detail
	CauseStaleChange     CauseKind = "stale-change"
	CauseGatesUnknown    CauseKind = "gates-unknown"    // Gaps
	CauseInvalidPolicy   CauseKind = "invalid-policy"   // Detail
	CauseUnreviewedFiles CauseKind = "unreviewed-files" // Gate, Paths, Detail
	CauseUnreviewedTotal CauseKind = "unreviewed-total" // Gate, Count
	CauseGap             CauseKind = "gap"              // Gate, Gaps
	CausePendingGap      CauseKind = "pending-gap"      // Gaps
	CauseGateDenied      CauseKind = "gate-denied"      // Gate
	CauseGateVetoed      CauseKind = "gate-vetoed"      // Gate
	CauseGateWaiting     CauseKind = "gate-waiting"     // Gate
	CauseDraft           CauseKind = "draft"
)

// Cause is the typed form of a Reason.
type Cause struct {
	Kind CauseKind `json:"kind"`
	// Gate is the name of an entry in Decision.Gates.
	Gate  string `json:"gate,omitempty"`
	Count int    `json:"count,omitempty"`
	// Finding is the ID of an entry in Decision.Findings.
	Finding  string      `json:"finding,omitempty"`
	Location string      `json:"location,omitempty"`
	Paths    PathSample  `json:"paths,omitzero"`
	Gaps     []judge.Gap `json:"gaps,omitempty"`
	// Detail is the finding's message, the policy error or the files' skip reason.
	Detail string `json:"detail,omitempty"`
}

func (k CauseKind) getOutcome() judge.Outcome {
	switch k {
	case CauseFindings:
		return judge.Blocked
	case CauseGateDenied, CauseGateVetoed, CauseGateWaiting, CauseDraft:
		return judge.NeedsHuman
	default:
		return judge.Incomplete
	}
}

// maxUnreviewedCauses bounds the number of distinct skip reasons in a decision.
const maxUnreviewedCauses = 5

// listCauses returns everything that prevents a pass, most severe first.
// pending is true if running workflows are the only blocking or incomplete cause.
func listCauses(s *scope, findings []judge.Finding, gates []Gate, unreviewed unreviewedFiles) (causes []Cause, pending bool) {
	causes = append(listFindingCauses(s, findings, unreviewed.deferred), listInputCauses(s)...)
	if slices.ContainsFunc(gates, func(g Gate) bool { return g.Name == judge.GateIncomplete && g.State != Released }) {
		causes = append(causes, listIncompleteCauses(unreviewed.missing, s.Gaps)...)
	}
	pendingGaps := filterGaps(s.Gaps, true)
	pending = len(causes) == 0 && len(pendingGaps) > 0
	for _, gap := range pendingGaps {
		causes = append(causes, Cause{Kind: CausePendingGap, Gaps: []judge.Gap{gap}})
	}
	// A commit status shows only the first cause, so waiting gates come last.
	causes = slices.Concat(causes,
		listGateCauses(gates, Denied, CauseGateDenied),
		listGateCauses(gates, Vetoed, CauseGateVetoed),
		listGateCauses(gates, Waiting, CauseGateWaiting))
	if s.pr.Draft {
		causes = append(causes, Cause{Kind: CauseDraft})
	}
	return causes, pending
}

// listFindingCauses returns one cause if findings score below the threshold.
// It ignores model findings in deferredFiles, because no fix can close them
// until the model may run again.
func listFindingCauses(s *scope, findings []judge.Finding, deferredFiles []judge.File) []Cause {
	isDeferred := map[string]bool{}
	for _, file := range deferredFiles {
		isDeferred[file.Path] = true
	}
	if len(isDeferred) > 0 {
		findings = slices.DeleteFunc(slices.Clone(findings), func(f judge.Finding) bool { return f.Channel == judge.Model && isDeferred[f.Path] })
	}
	threshold := s.getThreshold()
	if judge.FuseAt(findings, s.ModelRan, threshold).Final >= threshold {
		return nil
	}
	// If threshold is inside a severity band, findings can fail it only in combination.
	blockingCount := 0
	contributingCount := 0
	for _, finding := range findings {
		if finding.Blocks(threshold) {
			blockingCount++
		} else if finding.AffectsScore() {
			contributingCount++
		}
	}
	cause := Cause{Kind: CauseFindings, Count: cmp.Or(blockingCount, contributingCount)}
	// Count is 0 only if threshold exceeds the maximum score.
	if cause.Count > 0 {
		mostSevere := findings[0]
		cause.Finding = mostSevere.ID
		cause.Detail = cmp.Or(mostSevere.Message, mostSevere.Rule)
		if mostSevere.Path != "" {
			cause.Location = mostSevere.Place()
		}
	}
	return []Cause{cause}
}

// listInputCauses returns the input errors that make the gates unreliable.
func listInputCauses(s *scope) []Cause {
	var causes []Cause
	if !s.isChangeCurrent() {
		causes = append(causes, Cause{Kind: CauseStaleChange})
	}
	if s.GatesUnknown {
		causes = append(causes, Cause{Kind: CauseGatesUnknown, Gaps: filterGaps(s.Gaps, false)})
	}
	if s.PolicyError != "" {
		causes = append(causes, Cause{Kind: CauseInvalidPolicy, Detail: s.PolicyError})
	}
	return causes
}

// listIncompleteCauses returns one cause per distinct skip reason in
// missingFiles, and one per gap that is not pending.
func listIncompleteCauses(missingFiles []judge.File, gaps []judge.Gap) []Cause {
	pathsByReason := map[string][]string{}
	for _, file := range missingFiles {
		pathsByReason[file.Reason] = append(pathsByReason[file.Reason], file.Path)
	}
	var causes []Cause
	for _, reason := range slices.Sorted(maps.Keys(pathsByReason)) {
		causes = append(causes, Cause{Kind: CauseUnreviewedFiles, Gate: judge.GateIncomplete, Paths: samplePaths(pathsByReason[reason]), Detail: reason})
	}
	if len(causes) > maxUnreviewedCauses {
		causes = append(causes[:maxUnreviewedCauses], Cause{Kind: CauseUnreviewedTotal, Gate: judge.GateIncomplete, Count: len(missingFiles)})
	}
	for _, gap := range filterGaps(gaps, false) {
		causes = append(causes, Cause{Kind: CauseGap, Gate: judge.GateIncomplete, Gaps: []judge.Gap{gap}})
	}
	return causes
}

// listGateCauses returns a cause of the given kind for each gate in state,
// except the incomplete gate, which listIncompleteCauses covers.
func listGateCauses(gates []Gate, state State, kind CauseKind) []Cause {
	var causes []Cause
	for _, gate := range gates {
		if gate.State == state && gate.Name != judge.GateIncomplete {
			causes = append(causes, Cause{Kind: kind, Gate: gate.Name})
		}
	}
	return causes
}

// filterGaps returns the gaps whose Pending field equals pending.
func filterGaps(gaps []judge.Gap, pending bool) []judge.Gap {
	var matching []judge.Gap
	for _, gap := range gaps {
		if gap.Pending == pending {
			matching = append(matching, gap)
		}
	}
	return matching
}
