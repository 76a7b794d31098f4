package pipeline

import (
	"slices"

	"github.com/org/loopward/judge/reports"
)

// ExpectedCI selects which of the policy's evidence commands and CI reports a
// review requires. A local review cannot have what only CI produces.
type ExpectedCI int

// The zero value requires everything that the policy lists.
const (
	ExpectAllCI ExpectedCI = iota
	ExpectCommandsOnly
	ExpectNoCI
)

// WithExpectedCI returns r with the policy's requirements reduced to expected,
// and with a note that says so.
func (r Request) WithExpectedCI(expected ExpectedCI) Request {
	switch {
	case expected == ExpectNoCI:
		r.Policy.Evidence = reports.Settings{}
		r.Notes = append(slices.Clip(r.Notes), "With --no-ci, the evidence and reports that the policy asks of CI were not expected.")
	case expected == ExpectCommandsOnly && len(r.Policy.Evidence.Reports) > 0:
		r.Policy.Evidence = r.Policy.Evidence.DropCIReports()
		r.Notes = append(slices.Clip(r.Notes), "The reports that the policy expects from CI are judged only after a push.")
	}
	return r
}
