package judge

import (
	"fmt"
	"slices"
)

// MaxListed is how many findings of one severity a check or a report lists.
const MaxListed = 1000

// Truncate keeps at most MaxListed findings of each severity, and adds a note
// under name with the number omitted. The limit is per severity so that minor
// findings cannot displace a defect. Findings that raise a gate are all kept,
// because an approval is bound to their files.
func (r Result) Truncate(name string) Result {
	countBySeverity := map[Severity]int{}
	totalCount := len(r.Findings)
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool {
		if f.Gate != "" {
			return false
		}
		countBySeverity[f.Severity]++
		return countBySeverity[f.Severity] > MaxListed
	})
	if omittedCount := totalCount - len(r.Findings); omittedCount > 0 {
		r.Findings = slices.Clone(r.Findings)
		r.Notes = append(r.Notes, fmt.Sprintf("%s: %d more findings are not listed.", name, omittedCount))
	}
	return r
}
