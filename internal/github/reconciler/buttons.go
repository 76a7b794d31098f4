package reconciler

import (
	"slices"
	"strings"
	"time"

	rest "github.com/google/go-github/v93/github"

	"github.com/org/loopward/gate"
	"github.com/org/loopward/gate/command"
	"github.com/org/loopward/judge"
)

// Button identifiers. The loop and incomplete gates must be approved by name, so each has
// its own button.
const (
	approveButton = "approve"
	loopButton    = approveButton + ":" + judge.GateLoop
	acceptButton  = approveButton + ":" + judge.GateIncomplete
	retryButton   = "retry"
)

// maxButtons is GitHub's limit for a check run.
const maxButtons = 3

// ButtonPress is a button press on the check run. GitHub delivers it once and has no API to
// query it.
type ButtonPress struct {
	// ID is positive and increases monotonically.
	ID     int64  `json:"id"`
	Button string `json:"button"`
	Login  string `json:"login"`
	IsBot  bool   `json:"is_bot,omitempty"`
	// Head is the commit whose check run had the button.
	Head string    `json:"head"`
	At   time.Time `json:"at"`
}

// toComment converts p to the equivalent command comment, so that the same rules apply to
// both. Its negative id distinguishes it from a real comment.
func (p ButtonPress) toComment(lastProcessedID int64) gate.Comment {
	requested := command.Command{Verb: command.Review}
	if verb, name, _ := strings.Cut(p.Button, ":"); verb == approveButton {
		requested = command.Command{Verb: command.Approve, Gate: name, SHA: p.Head}
	}
	return gate.Comment{
		ID: -p.ID, By: gate.User{Login: p.Login, Bot: p.IsBot}, At: p.At,
		Commands: []command.Command{requested}, Answered: p.ID <= lastProcessedID,
	}
}

// buildButtons returns the check run buttons that apply to decision.
func buildButtons(decision gate.Decision) []*rest.CheckRunAction {
	isWaiting := func(name string) bool {
		return slices.ContainsFunc(decision.Gates, func(g gate.Gate) bool { return g.Name == name && g.State == gate.Waiting })
	}
	hasGeneralGate := slices.ContainsFunc(decision.Gates, func(g gate.Gate) bool {
		return g.State == gate.Waiting && g.Name != judge.GateLoop && g.Name != judge.GateIncomplete && !g.HasTrigger(gate.TriggerSecretInHistory)
	})
	var actions []*rest.CheckRunAction
	addButton := func(isApplicable bool, identifier, label, description string) {
		if isApplicable && len(actions) < maxButtons {
			actions = append(actions, &rest.CheckRunAction{Identifier: identifier, Label: label, Description: description})
		}
	}
	addButton(hasGeneralGate, approveButton, "Approve", "Approve the gates for this commit")
	addButton(isWaiting(judge.GateLoop), loopButton, "Allow more rounds", "Approve the loop gate")
	addButton(decision.Outcome == judge.Incomplete, retryButton, "Retry", "Retry what went unreviewed")
	addButton(isWaiting(judge.GateIncomplete), acceptButton, "Accept unreviewed", "Accept what went unreviewed")
	return actions
}
