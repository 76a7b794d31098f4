package pipeline

import (
	"slices"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/policy"
)

// Rejudge shows what another policy would have made of a record's findings.
func Rejudge(record *audit.Record, p policy.Policy) *audit.Record {
	facts := record.BuildCase()
	facts.Threshold = p.PassingScore()
	facts.Settings = p.Gating
	facts.PolicyError = ""
	oldPaths := map[string]string{}
	for _, file := range facts.Files {
		oldPaths[file.Path] = file.OldPath
	}
	facts.Findings = p.ApplyActions(facts.Findings, oldPaths)
	other := record.WithDecision(facts, gate.Decide(facts))
	other.Policy = audit.Policy{Source: p.Source, Hash: p.Hash}
	other.Notes = append(slices.Clone(record.Notes),
		"This is what the threshold, block list, rule actions and gates of "+p.Source+" make of the recorded findings. Its other settings, and rules that were off, need a new review.")
	return other
}
