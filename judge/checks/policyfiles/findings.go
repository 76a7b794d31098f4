package policyfiles

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/policyfiles/internal/assessment"
)

// maxListedEffects limits the effects that one message lists.
const maxListedEffects = 5

// buildFindings returns a gate finding for the risks of f and one for its unverified
// pins. If there is neither, it returns a note.
func (s Settings) buildFindings(f *change.File, category *fileCategory, result fileAssessment) []judge.Finding {
	var unverifiedPins []assessment.Effect
	bumps := result.Bumps
	for _, pin := range result.Pins {
		if s.IsDependencyBot || slices.Contains(s.VerifiedPins, Pin{pin.Repository, pin.Commit}) {
			bumps = append(bumps, pin.Effect)
		} else {
			unverifiedPins = append(unverifiedPins, pin.Effect)
		}
	}
	var findings []judge.Finding
	addFinding := func(rule string, effects []assessment.Effect, gate, advice string) {
		finding := judge.Finding{Rule: rule, Severity: judge.Low, Gate: gate, Path: f.Path, Anchor: f.ID()}
		finding.Message = strings.TrimSpace(describeEffects(f, category, effects) + " " + advice)
		if gate != "" {
			finding.Severity = judge.Medium
		}
		if len(effects) > 0 {
			finding.Line = effects[0].Line
		}
		findings = append(findings, finding)
	}
	if result.needsApproval || len(result.Risks) > 0 {
		addFinding(category.rule, result.Risks, judge.GatePolicy, "")
	}
	if len(unverifiedPins) > 0 {
		addFinding(ruleActionPin, unverifiedPins, judge.GatePolicy, "A commit from any fork would resolve too, and nothing shows that this one belongs to that repository.")
	}
	switch {
	case len(bumps) > 0 && len(findings) == 0:
		addFinding(ruleActionVersion, bumps, "", "")
	case len(findings) == 0 && !category.isPartial:
		addFinding(ruleRoutine, nil, "", "Nothing in it was found to need approval.")
	}
	return findings
}

func describeEffects(f *change.File, category *fileCategory, effects []assessment.Effect) string {
	var texts []string
	for _, effect := range effects {
		if !slices.Contains(texts, effect.Text) {
			texts = append(texts, effect.Text)
		}
	}
	if len(texts) > maxListedEffects {
		texts = append(texts[:maxListedEffects], fmt.Sprintf("and %d more", len(texts)-maxListedEffects))
	}
	summary := fmt.Sprintf("This %s %s", describeStatus(f), category.label)
	if len(texts) == 0 {
		return summary + "."
	}
	return summary + ": it " + strings.Join(texts, "; ") + "."
}

func describeStatus(f *change.File) string {
	switch f.Status {
	case change.Added, change.Copied:
		return "adds"
	case change.Deleted:
		return "deletes"
	case change.Renamed:
		return "renames"
	}
	return "changes"
}
