package policy

import (
	"cmp"
	"slices"

	"github.com/org/loopward/internal/glob"
	"github.com/org/loopward/judge"
)

// actionOff removes a finding.
const actionOff judge.Action = "off"

// actions lists the values of RuleEntry.Action, weakest first.
var actions = []judge.Action{actionOff, judge.ActionNote, judge.ActionGate, judge.ActionBlock}

// selfProtectingRules guard the policy file. An entry for their family does not
// apply to them, because any later change could otherwise rewrite the policy.
var selfProtectingRules = []string{"policy/loopward", ruleInvalid}

// ApplyActions undoes what another policy did to findings, applies "block" and
// "rules" in place, and returns findings without those that are off. oldPaths
// maps each renamed file to its previous path.
func (p Policy) ApplyActions(findings []judge.Finding, oldPaths map[string]string) []judge.Finding {
	kept := findings[:0]
	for _, f := range findings {
		f = restoreDefaultEffect(f)
		action := p.findAction(f, f.Path)
		if oldPath := oldPaths[f.Path]; oldPath != "" {
			// Moving a file into or out of a directory must not weaken its findings.
			action = p.selectStricterAction(f, action, p.findAction(f, oldPath))
		}
		switch {
		case action == actionOff:
			continue
		case action != "":
			f = p.applyAction(f, action)
		case f.Gate == "" && f.Severity.Rank() > judge.High.Rank() && p.isListedUnderBlock(f):
			f.RaisedFrom = f.Severity
			f.Severity = judge.High
		}
		kept = append(kept, f)
	}
	return kept
}

func restoreDefaultEffect(f judge.Finding) judge.Finding {
	if f.Default != nil {
		f.Severity = f.Default.Severity
		f.Gate = f.Default.Gate
	}
	f.Severity = cmp.Or(f.RaisedFrom, f.Severity)
	f.Default = nil
	f.RaisedFrom = ""
	return f
}

// findAction returns the action that "rules" sets for f at path, or "".
func (p Policy) findAction(f judge.Finding, path string) judge.Action {
	var customAction judge.Action
	for _, e := range slices.Backward(p.Rules) {
		if e.Match != "" && e.matchesFinding(f, path) {
			return e.Action
		}
		if e.getCustomID() == f.Rule {
			customAction = e.Action
		}
	}
	return customAction
}

func (e RuleEntry) matchesFinding(f judge.Finding, path string) bool {
	name := e.getMatchedRule()
	if !f.MatchesRule(name) || (name != f.Rule && slices.Contains(selfProtectingRules, f.Rule)) {
		return false
	}
	return len(e.Paths) == 0 || (path != "" && glob.MatchAny(e.Paths, path))
}

// selectStricterAction compares two results of findAction, in which "" is the default of f.
func (p Policy) selectStricterAction(f judge.Finding, a, b judge.Action) judge.Action {
	defaultAction := judge.ActionNote
	if f.Gate != "" {
		defaultAction = judge.ActionGate
	} else if f.Blocks(p.PassingScore()) || p.isListedUnderBlock(f) {
		defaultAction = judge.ActionBlock
	}
	if slices.Index(actions, cmp.Or(b, defaultAction)) > slices.Index(actions, cmp.Or(a, defaultAction)) {
		return b
	}
	return a
}

func (p Policy) applyAction(f judge.Finding, action judge.Action) judge.Finding {
	original := judge.Effect{Severity: f.Severity, Gate: f.Gate}
	f.Gate = ""
	switch action {
	case judge.ActionNote:
		f.Severity = judge.Low
	case judge.ActionGate:
		f.Gate = cmp.Or(original.Gate, judge.GatePolicy)
		if original.Gate == "" && f.Family() == judge.GateTests {
			f.Gate = judge.GateTests
		}
	case judge.ActionBlock:
		if f.Severity != judge.Critical {
			f.Severity = judge.High
		}
		if !(judge.Finding{Severity: f.Severity}).Blocks(p.PassingScore()) {
			f.Severity = judge.Critical
		}
	}
	if original != (judge.Effect{Severity: f.Severity, Gate: f.Gate}) {
		f.Default = &original
	}
	return f
}

func (p Policy) isListedUnderBlock(f judge.Finding) bool {
	return slices.ContainsFunc(p.Block, func(name Rules) bool { return f.MatchesRule(string(name)) })
}

// Enforces reports whether a finding of this rule, with no path, would block or raise a gate.
func (p Policy) Enforces(rule string) bool {
	f := judge.Finding{Rule: rule}
	action := p.findAction(f, "")
	if action == actionOff {
		return false
	}
	for _, g := range p.Gates {
		if slices.ContainsFunc(g.Findings, f.MatchesRule) {
			return true
		}
	}
	if action != "" {
		return action != judge.ActionNote
	}
	return p.isListedUnderBlock(f)
}
