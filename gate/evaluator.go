package gate

import (
	"cmp"
	"slices"

	"github.com/org/loopward/gate/command"
	"github.com/org/loopward/judge"
)

// gateEvaluator computes the state of each raised gate from approvals, vetoes
// and modes. It records approval requests and irrevocable releases in memory.
type gateEvaluator struct {
	scope    *scope
	activity activity
	memory   *Memory
}

// evaluateModelGates evaluates the spend and loop gates, which precede the
// model call. modelSkip is non-nil if the model must not be called.
func (e gateEvaluator) evaluateModelGates() (modelSkip *Rejection, gates []Gate) {
	for _, name := range []string{judge.GateSpend, judge.GateLoop} {
		raised := findTriggers(e.scope, name, nil)
		if raised == nil {
			continue
		}
		gate := e.evaluateGate(raised)
		gates = append(gates, gate)
		if gate.State != Released {
			modelSkip = &Rejection{Kind: RejectionModelGated, Gate: name}
		}
	}
	return cmp.Or(
		rejectIf(e.scope.PolicyError != "", Rejection{Kind: RejectionInvalidPolicy}),
		rejectIf(e.scope.pr.Draft, Rejection{Kind: RejectionDraft}),
		modelSkip,
	), gates
}

// evaluateAllGates evaluates every gate that the change raises.
func (e gateEvaluator) evaluateAllGates(unreviewed unreviewedFiles) []Gate {
	gates := []Gate{}
	digestsByGate := map[string][]string{}
	for _, name := range e.scope.listAllGateNames() {
		raised := findTriggers(e.scope, name, unreviewed.missing)
		switch {
		case raised != nil:
			gates = append(gates, e.evaluateGate(raised))
			if isApprovedPerTrigger(name) {
				digestsByGate[name] = raised.triggerDigests
			}
		case name == judge.GateLoop && e.memory.LoopRelease != nil && e.memory.LoopRelease.Change == e.scope.Change:
			gates = append(gates, e.restoreLoopRelease(e.memory.LoopRelease))
		}
	}
	if len(e.activity.timeline.states) > 0 {
		e.activity.timeline.getCurrentState().TriggerDigests = digestsByGate
	}
	// The spend gate needs no approval if the model has no files left to review.
	return slices.DeleteFunc(gates, func(g Gate) bool {
		return g.Name == judge.GateSpend && g.State != Released && len(unreviewed.deferred) == 0
	})
}

// isIncompleteReviewAccepted reports whether the incomplete gate, as an earlier
// run raised it for the current change, is released.
func (e gateEvaluator) isIncompleteReviewAccepted() bool {
	request, ok := e.memory.ApprovalRequests[judge.GateIncomplete]
	if !ok || request.Change != e.scope.Change {
		return false
	}
	gate := e.evaluateGate(&raisedGate{
		name:            judge.GateIncomplete,
		rule:            e.scope.Settings.resolveRule(judge.GateIncomplete),
		paths:           e.scope.paths,
		triggerDigests:  request.TriggerDigests,
		impliedGates:    request.ImpliedGates,
		unreviewedPaths: e.scope.paths,
	})
	return gate.State == Released
}

func (e gateEvaluator) evaluateGate(raised *raisedGate) Gate {
	quorums := raised.listQuorums(e.scope)
	if requiresExplicitApproval(raised.name) {
		e.recordApprovalRequest(raised)
	}
	gate := Gate{Name: raised.name, State: Waiting, Triggers: raised.triggers, TriggerText: FormatTriggers(raised.triggers)}
	gate.Approvals, gate.RejectedApprovals = e.collectApprovals(raised, quorums)
	gate.Vetoes = e.activity.vetoes.listActiveVetoes(raised, quorums)
	unmet := e.scope.pr.listUnmetQuorums(quorums, gate.Approvals)

	answer, answered := e.findTerminalAnswer(raised.name)
	switch mode := e.resolveMode(raised); {
	case mode == Deny:
		gate.State = Denied
	case len(gate.Vetoes) > 0:
		gate.State = Vetoed
	case answered && !answer.Release:
		gate.State = Vetoed
		gate.Vetoes = []Veto{{Login: answer.Login, Method: ByTerminal, Gate: raised.name}}
	case answered:
		gate.State = Released
		gate.Approvals = []Approval{{Login: answer.Login, Method: ByTerminal}}
	case raised.name == judge.GateSpend && len(e.memory.SpendApprovals) > 0:
		gate.State = Released
		gate.Approvals = e.memory.SpendApprovals
	case len(unmet) == 0:
		gate.State = Released
	case mode == Auto:
		gate.State = Released
		gate.Approvals = append(gate.Approvals, Approval{Method: ByAuto})
	}
	gate.ApproverText = describeApprovers(gate.State, quorums, e.scope.Snapshot != nil)
	if (gate.State == Waiting || gate.State == Vetoed) && slices.Contains(raised.rule.Methods, ByCommand) {
		gate.Command = e.scope.commands.formatApprove(raised.name)
	}
	if gate.State == Waiting && e.scope.Snapshot != nil {
		gate.Steps = listApprovalSteps(e.scope, raised, gate, unmet)
		if slices.ContainsFunc(unmet, func(q quorum) bool { return e.isUnattainable(q, raised) }) {
			gate.Steps = []Step{newUnattainableStep(e.scope, unmet)}
		}
		gate.NamedApprovers = e.listNamedApprovers(raised, gate.Approvals, unmet)
	}
	e.recordRelease(gate)
	return gate
}

// isUnattainable reports whether too few of the users that q names may approve,
// because of their part in the change. A team is assumed to have other members.
func (e gateEvaluator) isUnattainable(q quorum, raised *raisedGate) bool {
	eligible := slices.DeleteFunc(slices.Clone(q.group), func(login string) bool {
		user := User{Login: login}
		if e.scope.pr.isAuthor(user) {
			user = e.scope.pr.Author // Permissions has the login's own letter case
		}
		return e.scope.authorizer.checkSelfApproval(user, e.activity.findSelfApproval(user, raised)) != nil
	})
	return len(eligible) < min(q.count, len(q.group)) && !slices.ContainsFunc(eligible, isTeam)
}

// listNamedApprovers returns the users and teams in unmet who have not approved
// and have no part in the change.
func (e gateEvaluator) listNamedApprovers(raised *raisedGate, approvals []Approval, unmet []quorum) []string {
	var names []string
	for _, q := range unmet {
		names = append(names, q.group...)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return hasApprovalBy(approvals, name) || e.activity.findSelfApproval(User{Login: name}, raised) != nil
	})
}

// resolveMode combines the run's mode with the rule's. Deny takes precedence,
// and an invalid mode is treated as Deny.
func (e gateEvaluator) resolveMode(raised *raisedGate) Mode {
	modes := []Mode{e.scope.Mode, raised.rule.Mode}
	for _, name := range raised.impliedGates {
		modes = append(modes, e.scope.Settings.Gates[name].Mode)
	}
	switch {
	case slices.ContainsFunc(modes, func(m Mode) bool { return m == Deny || m.Validate() != nil }):
		return Deny
	case slices.Contains(modes, Auto) && !requiresExplicitApproval(raised.name):
		return Auto
	}
	return Interactive
}

// findTerminalAnswer returns the last answer for gateName. Answers are ignored
// if there is a pull request.
func (e gateEvaluator) findTerminalAnswer(gateName string) (Answer, bool) {
	for _, answer := range slices.Backward(e.scope.Answers) {
		if answer.Gate == gateName && e.scope.Snapshot == nil {
			return answer, true
		}
	}
	return Answer{}, false
}

// recordApprovalRequest stores when the current triggers first raised the
// gate. Only later approvals count, so a stop or an outage cannot be approved
// in advance, and one approval cannot release two stops.
func (e gateEvaluator) recordApprovalRequest(raised *raisedGate) {
	request, ok := e.memory.ApprovalRequests[raised.name]
	if ok && isSubset(raised.triggerDigests, request.TriggerDigests) && (raised.name == judge.GateLoop || request.Change == e.scope.Change) {
		return
	}
	if e.memory.ApprovalRequests == nil {
		e.memory.ApprovalRequests = map[string]ApprovalRequest{}
	}
	e.memory.ApprovalRequests[raised.name] = ApprovalRequest{Change: e.scope.Change, TriggerDigests: raised.triggerDigests, ImpliedGates: raised.impliedGates, LastEventAt: e.scope.pr.getLastEventTime()}
}

// collectApprovals partitions the approvals of a gate. accepted has at most
// one entry per user.
func (e gateEvaluator) collectApprovals(raised *raisedGate, quorums []quorum) (accepted, rejected []Approval) {
	for _, action := range e.activity.actions {
		if !action.isApprovalFor(raised.name, raised.rule) || action.SyntaxError != "" {
			continue
		}
		rejection := e.checkApproval(action, raised, quorums)
		action.recordResult(rejection)
		switch {
		case rejection != nil:
			rejected = append(rejected, newRejectedApproval(action, rejection, e.scope.authorizer))
		case !hasApprovalBy(accepted, action.user.Login):
			isSelfApproval := e.activity.findSelfApproval(action.user, raised) != nil
			accepted = append(accepted, Approval{Login: action.user.Login, Method: action.method, CreatedAt: action.createdAt, IsSelfApproval: isSelfApproval})
		}
	}
	return accepted, rejected
}

func newRejectedApproval(action *userAction, rejection *Rejection, authorizer authorizer) Approval {
	return Approval{
		Login:          action.user.Login,
		Method:         action.method,
		CreatedAt:      action.createdAt,
		IsUnauthorized: !authorizer.mayIssueCommands(action.user),
		Rejection:      rejection,
		RejectionText:  rejection.String(),
	}
}

func hasApprovalBy(approvals []Approval, login string) bool {
	return slices.ContainsFunc(approvals, func(approval Approval) bool { return isSameLogin(approval.Login, login) })
}

// checkApproval returns nil if action counts as an approval of the gate.
func (e gateEvaluator) checkApproval(action *userAction, raised *raisedGate, quorums []quorum) *Rejection {
	pr := e.scope.pr
	if rejection := cmp.Or(action.invalidation, pr.checkApprover(action.user, quorums...)); rejection != nil {
		return rejection
	}
	name := raised.name
	var triggerDigests []string
	if isApprovedPerTrigger(name) {
		triggerDigests = raised.triggerDigests
	}
	mustBeExplicit := requiresExplicitApproval(name)
	selfApproval := e.activity.findSelfApproval(action.user, raised)
	return cmp.Or(
		rejectIf(e.resolveMode(raised) == Deny, Rejection{Kind: RejectionDenyMode, Gate: name}),
		e.scope.authorizer.checkSelfApproval(action.user, selfApproval),
		rejectIf(selfApproval != nil && action.SHA == "", Rejection{Kind: RejectionAuthorMissingCommit}),
		rejectIf(raised.hasSecretInHistory && action.Gate == "", Rejection{Kind: RejectionSecretInHistory, Gate: name}),
		rejectIf(!slices.Contains(raised.rule.Methods, action.method), Rejection{Kind: RejectionMethodNotAllowed, Gate: name, Method: action.method}),
		rejectIf(mustBeExplicit && action.method == ByCommand && action.Gate == "", Rejection{Kind: RejectionMissingGateName, Gate: name}),
		e.activity.timeline.checkStaleness(action, name, triggerDigests),
		rejectIf(mustBeExplicit && !action.createdAt.After(e.memory.ApprovalRequests[name].LastEventAt), Rejection{Kind: RejectionBeforeRequest, Gate: name}),
		e.activity.vetoes.checkRetraction(action, name),
		rejectIf(action.label != nil && action.label.Removed, Rejection{Kind: RejectionLabelRemoved}),
	)
}

// recordRelease stores a manual release of the spend or loop gate. The model
// may already have run, so deleting the approval must not revoke the release.
func (e gateEvaluator) recordRelease(gate Gate) {
	if gate.State != Released || slices.ContainsFunc(gate.Approvals, func(a Approval) bool { return a.Method == ByAuto }) {
		return
	}
	switch gate.Name {
	case judge.GateSpend:
		e.memory.SpendApprovals = gate.Approvals
	case judge.GateLoop:
		e.memory.LoopRelease = &LoopRelease{Change: e.scope.Change, Description: gate.TriggerText, Approvals: gate.Approvals}
	}
}

// restoreLoopRelease rebuilds the released loop gate from a stored release,
// and marks the actions that released it as accepted.
func (e gateEvaluator) restoreLoopRelease(release *LoopRelease) Gate {
	for _, action := range e.activity.actions {
		matchesAction := func(approval Approval) bool {
			return approval.Login == action.user.Login && approval.Method == action.method && approval.CreatedAt.Equal(action.createdAt)
		}
		if action.Verb == command.Approve && slices.ContainsFunc(release.Approvals, matchesAction) {
			action.accepted = true
		}
	}
	rule := e.scope.Settings.resolveRule(judge.GateLoop)
	return Gate{
		Name:         judge.GateLoop,
		State:        Released,
		TriggerText:  release.Description,
		ApproverText: describeApprovers(Released, rule.listQuorums(e.scope.owners, e.scope.paths), e.scope.Snapshot != nil),
		Approvals:    release.Approvals,
	}
}
