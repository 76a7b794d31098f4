package reports

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/org/loopward/judge"
)

// maxCacheBytes is the maximum JSON size of the cache in a ledger, before the ledger
// is compressed to fit in a comment.
const maxCacheBytes = 16 << 10

// Cache caches the report results of one head commit. A later run for that head, such
// as one triggered by an approval, reaches the same verdict without the reports.
type Cache struct {
	Head string `json:"head,omitempty"`
	// ChangeID is change.ChangeID.ID, on which the lint findings depend.
	ChangeID string         `json:"change,omitempty"`
	Results  []OriginResult `json:"readings,omitempty"`
	// Truncated is true if results were truncated to fit maxCacheBytes. The outcome is
	// unaffected, but a caller that can read the reports again should do so.
	Truncated bool `json:"partial,omitempty"`
}

// loadResults returns the cached results for head. If they were computed for another
// changeID, each is replaced by a gap.
func (m Cache) loadResults(head, changeID string) []OriginResult {
	if head == "" || m.Head != head {
		return nil
	}
	results := slices.Clone(m.Results)
	for i := range results {
		r := &results[i]
		if m.ChangeID != changeID {
			*r = invalidateResult(*r, "it was read for another base: run its workflow again")
		}
		r.Findings = slices.Clone(r.Findings)
		r.Summaries = slices.Clone(r.Summaries)
		for j := range r.Summaries {
			r.Summaries[j].Cached = true
		}
	}
	return results
}

func invalidateResult(r OriginResult, reason string) OriginResult {
	return OriginResult{Origin: r.Origin, SatisfiedArtifacts: r.SatisfiedArtifacts, Gaps: []judge.Gap{{Subject: "report " + r.Origin, Reason: reason}}}
}

// buildCache truncates results until they fit maxCacheBytes. If no truncation is
// enough, each result is replaced by a gap, so dropped data never causes a pass.
func buildCache(head, changeID string, results []OriginResult) Cache {
	if len(results) == 0 {
		return Cache{}
	}
	cache := Cache{Head: head, ChangeID: changeID}
	for _, maxFindings := range []int{40, 10, 0} {
		cache.Results = slices.Clone(results)
		cache.Truncated = false
		for i := range cache.Results {
			cache.Truncated = cache.Results[i].truncateFindings(maxFindings, head) || cache.Truncated
		}
		if encoded, _ := json.Marshal(cache); len(encoded) <= maxCacheBytes {
			return cache
		}
	}
	for i, r := range results {
		cache.Results[i] = invalidateResult(r, "it held too much to remember: run the review with its reports again")
		cache.Truncated = true
	}
	return cache
}

// truncateFindings keeps the maxFindings most severe findings, plus a placeholder for
// the most severe remaining finding of each rule, because a policy may block or gate
// on any rule.
func (r *OriginResult) truncateFindings(maxFindings int, head string) (truncated bool) {
	findings := slices.Clone(r.Findings)
	judge.Sort(findings)
	keptCount := min(maxFindings, len(findings))
	r.Findings = slices.Clone(findings[:keptCount])
	for i := range r.Findings {
		r.Findings[i].Anchor = ""
		r.Findings[i].Quote = ""
		r.Findings[i].Fix = ""
	}
	summarizedRules := map[string]bool{}
	for _, f := range findings[keptCount:] {
		if !summarizedRules[f.Rule] {
			summarizedRules[f.Rule] = true
			r.Findings = append(r.Findings, judge.Finding{
				Rule: f.Rule, Severity: f.Severity, Gate: f.Gate, Anchor: r.Origin + " " + head,
				Message: fmt.Sprintf("%s held more of these than are remembered. The audit of the run that read it lists them.", r.Origin),
			})
		}
	}
	judge.AssignIDs(r.Findings)
	if maxFindings == 0 && r.Coverage != nil {
		r.Coverage = nil
		r.IsCoverageDropped = true
		truncated = true
	}
	r.Notes = r.Notes[:min(maxFindings, len(r.Notes))]
	// All gaps of one origin have the same Pending value, so one gap preserves the
	// outcome.
	if len(r.Gaps) > maxFindings+1 {
		r.Gaps = r.Gaps[:maxFindings+1]
		truncated = true
	}
	return truncated || len(summarizedRules) > 0
}
