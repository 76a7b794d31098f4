package policy

import (
	"context"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
)

// Check blocks a change that would leave the policy invalid, since after its
// merge no other change could pass.
var Check = judge.Check{
	Name:  "policy file",
	Rules: checkRules,
	Run:   validateChangedPolicy,
}

const ruleInvalid = "policy/invalid"

var checkRules = []judge.Rule{{ID: ruleInvalid, Action: judge.ActionBlock, Description: "A change that makes the policy file invalid."}}

func validateChangedPolicy(_ context.Context, input judge.Input) (result judge.Result) {
	c := input.Change
	for _, f := range c.Files {
		if !slices.Contains(Paths, f.Path) || f.Status == change.Deleted {
			continue
		}
		var err error
		switch {
		case c.After != nil:
			_, err = Load(c.After)
		case f.Status == change.Added:
			var content strings.Builder
			for l := range f.Lines(change.Add) {
				content.WriteString(l.Text + "\n")
			}
			_, err = Parse(f.Path, []byte(content.String()))
		default:
			result.Notes = append(result.Notes, "The patch shows only part of "+f.Path+", so the new policy was not validated.")
		}
		if err != nil {
			result.Findings = append(result.Findings, judge.Finding{
				Rule: ruleInvalid, Severity: judge.High, Path: f.Path, Anchor: f.ID(),
				Message: "This change makes the policy invalid. " + err.Error(),
			})
		}
	}
	return result
}
