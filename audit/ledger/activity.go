package ledger

import (
	"slices"
	"strings"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

// Limits on the history that "loopward report" reads.
const (
	maxFiredRules     = 30
	maxRuleBytes      = 80
	maxWaitingGates   = 10
	maxApproversBytes = 300
)

// FiredRule is a rule that had a finding in any round.
type FiredRule struct {
	Rule string `json:"rule"`
	// Stopped is true if one of its findings blocked or raised a gate.
	Stopped bool `json:"stopped,omitempty"`
}

// WaitingGate is a gate that needs a maintainer's approval.
type WaitingGate struct {
	Gate string `json:"gate"`
	// Approvers is gate.Gate.ApproverText.
	Approvers string `json:"approvers"`
}

// MergeFiredRules returns the union of a and b, sorted by rule. If it is
// over the limit, the rules that stopped nothing are dropped first.
func MergeFiredRules(a, b []FiredRule) []FiredRule {
	var merged []FiredRule
	all := slices.Concat(a, b)
	for _, isStopped := range []bool{true, false} {
		for _, fired := range all {
			hasSameRule := func(other FiredRule) bool { return other.Rule == fired.Rule }
			if fired.Stopped == isStopped && len(merged) < maxFiredRules && !slices.ContainsFunc(merged, hasSameRule) {
				merged = append(merged, fired)
			}
		}
	}
	slices.SortFunc(merged, func(a, b FiredRule) int { return strings.Compare(a.Rule, b.Rule) })
	return merged
}

// ListFiredRules returns one entry for each of findings.
func ListFiredRules(findings []judge.Finding, threshold float64) []FiredRule {
	var rules []FiredRule
	for _, f := range findings {
		f.Dismissal = nil // a dismissed finding did stop the change
		rules = append(rules, FiredRule{Rule: text.Truncate(f.Rule, maxRuleBytes), Stopped: f.Gate != "" || f.Blocks(threshold)})
	}
	return rules
}

// ListWaitingGates returns the gates of d that wait for a maintainer.
func ListWaitingGates(d gate.Decision) []WaitingGate {
	if !d.NeedsMaintainer() {
		return nil
	}
	var gates []WaitingGate
	for _, g := range d.Gates {
		if g.State == gate.Waiting && len(gates) < maxWaitingGates {
			gates = append(gates, WaitingGate{Gate: g.Name, Approvers: text.Truncate(g.ApproverText, maxApproversBytes)})
		}
	}
	return gates
}
