package judge

import "strings"

// Action is the effect of a rule's findings on the verdict.
type Action string

// The actions, weakest first.
const (
	// ActionNote shows a finding that is inferred or routine.
	ActionNote Action = "note"
	// ActionGate requires a person to approve a finding that is certain.
	ActionGate Action = "gate"
	// ActionBlock requires the author to fix a defect.
	ActionBlock Action = "block"
)

// Rule describes one kind of finding. The rule lists are the source of the
// rule reference, the policy's validation and the SARIF metadata.
type Rule struct {
	// ID is Finding.Rule. An ID that ends in "/*" stands for the rule ids that
	// another tool defines, as in "secret/*".
	ID string
	// Action is the strongest effect under the default policy.
	Action Action
	// Description is one sentence of Markdown that says what the rule reports.
	Description string
}

// Family returns the first part of the rule's id, such as "secret".
func (r Rule) Family() string { return Finding{Rule: r.ID}.Family() }

// Matches reports whether r describes findings with the given rule id.
func (r Rule) Matches(id string) bool {
	prefix, isWildcard := strings.CutSuffix(r.ID, "*")
	return r.ID == id || (isWildcard && strings.HasPrefix(id, prefix))
}
