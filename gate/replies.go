package gate

import (
	"slices"

	"github.com/org/loopward/gate/command"
	"github.com/org/loopward/judge"
)

// ResponseKind identifies the response to one command. The values are stored.
type ResponseKind string

// Each comment lists the fields of Response that the kind sets, besides Verb.
const (
	ResponseAccepted     ResponseKind = "accepted" // SuggestedCommands
	ResponseRejected     ResponseKind = "rejected" // Rejection, SuggestedCommands
	ResponseHelp         ResponseKind = "help"
	ResponseStatus       ResponseKind = "status"
	ResponseInactiveVeto ResponseKind = "inactive-veto"
)

// Response is the typed result of one command in a comment.
type Response struct {
	Kind      ResponseKind `json:"kind"`
	Verb      command.Verb `json:"verb,omitempty"`
	Rejection *Rejection   `json:"rejection,omitempty"`
	// SuggestedCommands are commands for the current head that have the intended effect.
	SuggestedCommands []string `json:"suggested_commands,omitempty"`
}

// commandResponder reports the results of actions. All of them must have been
// evaluated, and decision must have its outcome, reasons and gates set.
type commandResponder struct {
	scope    *scope
	activity activity
	decision Decision
}

// maxUnauthorizedReplies is the number of comments that get a reply, from an
// author who may not issue commands.
const maxUnauthorizedReplies = 5

// listReplies returns one reply per unanswered comment. Bots and unauthorized
// users other than the author get none, so they cannot make loopward post comments.
func (r commandResponder) listReplies() []Reply {
	var replies []Reply
	var previous *Comment
	authorCommentCount := 0
	for _, action := range r.activity.actions {
		// The commands of one comment are adjacent in actions.
		isFirstCommand := action.comment != nil && action.comment != previous
		previous = action.comment
		isAuthor := r.scope.pr.isAuthor(action.user)
		if isFirstCommand && isAuthor {
			authorCommentCount++
		}
		deservesReply := r.scope.authorizer.mayIssueCommands(action.user) || (isAuthor && authorCommentCount <= maxUnauthorizedReplies)
		if action.comment == nil || action.comment.Answered || !deservesReply {
			continue
		}
		if isFirstCommand {
			replies = append(replies, Reply{CommentID: action.comment.ID, Source: action.comment.Source, Accepted: true})
		}
		reply := &replies[len(replies)-1]
		response := r.buildResponse(action)
		reply.Responses = append(reply.Responses, response)
		reply.Accepted = reply.Accepted && response.Kind != ResponseRejected
	}
	for i := range replies {
		replies[i].Markdown = formatReply(replies[i].Responses, r.decision)
	}
	return replies
}

func (r commandResponder) buildResponse(action *userAction) Response {
	response := Response{Kind: ResponseAccepted, Verb: action.Verb}
	switch {
	case action.comment.Edited:
		response.Kind = ResponseRejected
		response.Rejection = action.invalidation
	case action.SyntaxError == "" && action.Verb == command.Help:
		response.Kind = ResponseHelp
	case action.SyntaxError == "" && action.Verb == command.Status:
		response.Kind = ResponseStatus
	case action.SyntaxError != "" || !action.accepted:
		response.Kind = ResponseRejected
		response.Rejection = r.findRejection(action)
		response.SuggestedCommands = r.suggestCommands(action)
	case action.Verb == command.Deny && !slices.ContainsFunc(r.decision.Gates, func(g Gate) bool { return g.State == Vetoed }):
		response.Kind = ResponseInactiveVeto
	case action.Verb == command.Approve && action.Gate == "":
		response.SuggestedCommands = r.suggestCommands(action)
	}
	return response
}

// listRefusals returns the rejected approve, override and dismiss commands that
// no gate lists. A reply is posted only once, so it cannot report an override
// that becomes stale later.
func (r commandResponder) listRefusals() []Refusal {
	var refusals []Refusal
	for _, action := range r.activity.actions {
		isListedByGate := func(g Gate) bool { return action.SyntaxError == "" && action.isApprovalFor(g.Name, Rule{}) }
		if action.method == ByCommand && action.canCausePass() && !action.accepted && !slices.ContainsFunc(r.decision.Gates, isListedByGate) {
			approval := newRejectedApproval(action, r.findRejection(action), r.scope.authorizer)
			refusals = append(refusals, Refusal{Verb: action.Verb, Approval: approval})
		}
	}
	return refusals
}

// findRejection returns why a command was not accepted. An approve command
// without a recorded rejection matched no raised gate.
func (r commandResponder) findRejection(action *userAction) *Rejection {
	if rejection := action.getRejection(); rejection != nil {
		return rejection
	}
	if action.Gate == "" {
		return &Rejection{Kind: RejectionNoGateRaised}
	}
	if names := r.scope.listAllGateNames(); !slices.Contains(names, action.Gate) {
		return &Rejection{Kind: RejectionUnknownGate, Gate: action.Gate, Names: names}
	}
	return &Rejection{Kind: RejectionGateNotRaised, Gate: action.Gate}
}

// suggestCommands returns the commands that have the intended effect of action.
func (r commandResponder) suggestCommands(action *userAction) []string {
	if r.scope.authorizer.checkSelfApproval(action.user, r.activity.findSelfApproval(action.user, nil)) != nil {
		return nil
	}
	var commands []string
	switch {
	case action.Verb == command.Override && r.decision.Outcome != judge.Pass && r.scope.pr.checkPermission(action.user, Maintain) == nil:
		commands = []string{r.scope.commands.formatOverride()}
	case action.Verb == command.Approve:
		for _, gate := range r.decision.Gates {
			needsCommand := !action.accepted || requiresExplicitApproval(gate.Name) || gate.HasTrigger(TriggerSecretInHistory)
			if gate.Command != "" && needsCommand && !hasApprovalBy(gate.Approvals, action.user.Login) {
				commands = append(commands, gate.Command)
			}
		}
	}
	return commands
}
