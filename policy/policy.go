// Package policy reads .github/loopward.yml. Each part of loopward defines its
// own settings, and this package combines them.
package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/convergence"
	"github.com/org/loopward/judge/reports"
	"github.com/org/loopward/reviewer"
)

// The parts' settings, under names by which Policy can embed all three.
type (
	// Review governs the model.
	Review = reviewer.Settings
	// Gating governs who may approve each gate.
	Gating = gate.Settings
	// Loop governs the push-review-push cycle.
	Loop = convergence.Settings
)

// Policy is a repository's settings. The zero value is the safe default.
type Policy struct {
	Threshold float64     `yaml:"threshold" json:"threshold,omitempty" jsonschema:"The score that passes. The default of 0.8 blocks critical and high findings; 0.9 also blocks medium ones."`
	Block     []Rules     `yaml:"block" json:"block,omitempty" jsonschema:"Families or rules whose findings block although by default they do not, such as stub, suppression or intent."`
	Rules     []RuleEntry `yaml:"rules" json:"rules,omitempty" jsonschema:"The action of any rule by path, and rules of your own."`
	Review    `yaml:",inline"`
	Gating    `yaml:",inline"`
	Loop      `yaml:",inline"`
	Evidence  reports.Settings `yaml:"evidence" json:"evidence,omitzero" jsonschema:"The commands and reports that a pass needs."`

	// Source is the path of the policy file, and is empty for the default.
	Source string `yaml:"-" json:"-"`
	// Hash is the SHA-256 of the policy's text, after decoding and normalising line endings.
	Hash string `yaml:"-" json:"-"`
}

// Rules names one rule, or a family of them.
type Rules string

// minThreshold prevents any policy from passing a critical finding.
const minThreshold = 0.2

func (p Policy) validate() error {
	if inRange := p.Threshold >= minThreshold && p.Threshold <= 1; !inRange {
		return fmt.Errorf("threshold must be from %g to 1, not %g", minThreshold, p.Threshold)
	}
	for _, name := range p.Block {
		switch family, _, _ := strings.Cut(string(name), "/"); {
		case !slices.Contains(judge.Families, family):
			return fmt.Errorf("block: %q is in no family of rules; did you mean %q?", name, findNearestName(family, judge.Families))
		case family == judge.GateTests || family == judge.GatePolicy:
			return fmt.Errorf("block: %q raises a gate and is not a defect; to forbid its approval, set gates.%s.mode to deny", name, family)
		}
	}
	return errors.Join(validateRuleEntries(p.Rules), p.Review.Validate(), p.Gating.Validate(), p.Loop.Validate(), p.Evidence.Validate())
}

// PassingScore returns the score that passes.
func (p Policy) PassingScore() float64 {
	if p.Threshold == 0 {
		return judge.DefaultThreshold
	}
	return p.Threshold
}
