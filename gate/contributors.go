package gate

import "slices"

// Contribution is a user's part in the change, other than opening the pull request.
type Contribution struct {
	Login string `json:"login"`
	// Before and After are the old and new head of the user's push. Both are empty
	// if the user asked an agent for the change.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// findSelfApproval returns user's role in the content that raised gate, or nil if
// they have none. If gate is nil, the content is the whole change.
func (a activity) findSelfApproval(user User, gate *raisedGate) *Rejection {
	pr := a.vetoes.pr
	if pr.isAuthor(user) {
		return &Rejection{Kind: RejectionAuthorNotAdmin}
	}
	for _, contribution := range pr.Contributions {
		switch {
		case !isSameLogin(contribution.Login, user.Login):
		case contribution.After == "":
			return &Rejection{Kind: RejectionAgentRequester, Login: user.Login}
		case !a.timeline.isPushUnrelated(contribution, gate):
			return &Rejection{Kind: RejectionPusher, Login: user.Login, Commit: contribution.After}
		}
	}
	return nil
}

// isPushUnrelated reports whether push provably did not add the content that
// raised gate, as when a maintainer merges the base branch. gate may be nil.
func (t timeline) isPushUnrelated(push Contribution, gate *raisedGate) bool {
	before := t.findLastState(func(state *ObservedState) bool { return state.Head == push.Before })
	if before == nil {
		return false
	}
	if gate != nil && isApprovedPerTrigger(gate.name) && isSubset(gate.triggerDigests, before.TriggerDigests[gate.name]) {
		return true
	}
	return slices.ContainsFunc(t.states, func(state ObservedState) bool { return state.Head == push.After && state.Change == before.Change })
}

// checkSelfApproval returns selfApproval, the result of findSelfApproval for user,
// unless user is exempt. Admins are exempt unless ForbidSelfApproval is set: they
// could disable branch protection anyway, and a single-maintainer repository has
// no other approver.
func (a authorizer) checkSelfApproval(user User, selfApproval *Rejection) *Rejection {
	isAdmin := a.pr.checkPermission(user, Admin) == nil
	switch {
	case selfApproval == nil:
		return nil
	case a.settings.ForbidSelfApproval && (isAdmin || a.pr.isAuthor(user)):
		return &Rejection{Kind: RejectionSelfApprovalForbidden}
	case !isAdmin:
		return selfApproval
	}
	return nil
}
