package audit

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/judge"
)

// BuildCase reconstructs the complete input of the record's verdict.
func (r *Record) BuildCase() gate.Case {
	c := r.Inputs
	c.Findings = slices.Clone(r.Findings)
	c.Files = r.Files
	c.Gaps = r.Gaps
	c.LegacyRules = r.RulesVersion == 0
	return c
}

// WithDecision returns a copy of r with its inputs set from c and its verdict from d.
func (r *Record) WithDecision(c gate.Case, d gate.Decision) *Record {
	out := *r
	// Non-nil slices encode as [] instead of null.
	out.Findings = append([]judge.Finding{}, d.Findings...)
	out.Files = append([]judge.File{}, c.Files...)
	out.Gaps = c.Gaps
	c.Findings = nil
	c.Files = nil
	c.Gaps = nil
	d.Findings = nil
	d.Clearance = gate.Clearance{} // a record must not authorize a pass
	out.Inputs = c
	out.Decision = d
	out.Loop = r.Loop.WithOutcome(d.Outcome)
	return &out
}

// Replay recomputes the verdict. It returns the recomputed record, and a message
// for each field that differs from the stored record.
func (r *Record) Replay() (replayed *Record, differences []string) {
	c := r.BuildCase()
	replayed = r.WithDecision(c, gate.Decide(c))
	stored := r.listVerdictFields()
	recomputed := replayed.listVerdictFields()
	for i, field := range stored {
		if field.value != recomputed[i].value {
			differences = append(differences, fmt.Sprintf("%s: the stored value is %s, but the recomputed value is %s", field.name, field.value, recomputed[i].value))
		}
	}
	if c.Change != r.Subject.Change || c.Head != r.Subject.Head {
		differences = append(differences, fmt.Sprintf("subject: the inputs have change %q and head %q, but the subject has change %q and head %q",
			c.Change, c.Head, r.Subject.Change, r.Subject.Head))
	}
	return replayed, differences
}

type verdictField struct{ name, value string }

// listVerdictFields omits messages and typed causes, which may differ between
// releases.
func (r *Record) listVerdictFields() []verdictField {
	score, _ := json.Marshal(r.Score) // Score contains only numbers and a string
	var gates, dismissed []string
	for _, g := range r.Gates {
		gates = append(gates, g.Name+" "+string(g.State))
		for _, a := range g.Approvals {
			gates = append(gates, fmt.Sprintf("(%s %s)", a.Method, a.Login))
		}
	}
	for _, f := range r.Findings {
		if f.Dismissal != nil {
			dismissed = append(dismissed, f.ID+" by "+f.Dismissal.By)
		}
	}
	slices.Sort(dismissed)
	override := "none"
	if r.Override != nil {
		override = "by " + r.Override.Login
	}
	return []verdictField{
		{"outcome", string(r.Outcome)}, {"verdict", string(r.Verdict)}, {"score", string(score)},
		{"gates", fmt.Sprint(gates)}, {"dismissals", fmt.Sprint(dismissed)}, {"override", override},
	}
}
