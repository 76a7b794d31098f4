package intent

import "github.com/org/loopward/judge"

// These rules produce findings only if the policy blocks or gates on them.
const (
	RuleUnmet           = "intent/unmet"
	RuleWeakDescription = "intent/weak-description"
)

// Rules lists the rules about a pull request's description.
var Rules = []judge.Rule{
	{ID: RuleUnmet, Action: judge.ActionNote, Description: "The model finds that the change does not do what the description asks. Reported only if the policy blocks or gates on it."},
	{ID: RuleWeakDescription, Action: judge.ActionNote, Description: "The description is too short for the size of the change. Reported only if the policy blocks or gates on it."},
}
