package gate

import (
	"slices"
	"time"

	"github.com/org/loopward/gate/command"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

// maxStoredReasonBytes bounds the size of each denial in the ledger.
const maxStoredReasonBytes = 160

// collectDenials merges the deny commands in actions into stored, which it may
// modify. A denial by a user who may not issue commands, as when the permission
// lookup failed, is transient: it applies to this run and is not stored.
func collectDenials(s *scope, actions []*userAction, stored []Veto) (persistent, transient []Veto) {
	persistent = stored
	for _, action := range actions {
		if action.Verb != command.Deny || action.invalidation != nil {
			continue
		}
		rejection := checkDenyPermission(s, action)
		action.recordResult(rejection)
		veto := Veto{
			Login:     action.user.Login,
			Method:    ByCommand,
			CreatedAt: action.createdAt,
			Gate:      action.Gate,
			Reason:    text.Truncate(action.Reason, maxStoredReasonBytes),
		}
		switch {
		case rejection.isDefinitive():
		case !s.authorizer.mayIssueCommands(action.user):
			transient = upsertVeto(transient, veto)
		default:
			action.accepted = true
			persistent = upsertVeto(persistent, veto)
		}
	}
	return persistent, transient
}

// upsertVeto keeps the latest veto for each pair of user and gate.
func upsertVeto(vetoes []Veto, veto Veto) []Veto {
	i := slices.IndexFunc(vetoes, func(other Veto) bool { return isSameLogin(other.Login, veto.Login) && other.Gate == veto.Gate })
	if i < 0 {
		return append(vetoes, veto)
	}
	if veto.CreatedAt.After(vetoes[i].CreatedAt) {
		vetoes[i] = veto
	}
	return vetoes
}

// checkDenyPermission returns nil if the user may approve a gate that action targets.
func checkDenyPermission(s *scope, action *userAction) *Rejection {
	var rejection *Rejection
	for _, name := range s.Settings.listGateNames() {
		if action.Gate != "" && action.Gate != name {
			continue
		}
		rule := s.Settings.resolveRule(name)
		rejection = s.pr.checkApprover(action.user, rule.listQuorums(s.owners, s.paths)...)
		if !rejection.isDefinitive() {
			break
		}
	}
	return rejection
}

// vetoIndex answers queries about deny commands and requests for changes.
type vetoIndex struct {
	pr      *Snapshot
	actions []*userAction
	denials []Veto
}

// listActiveVetoes returns the vetoes that apply to gate. A veto persists
// across pushes until the same user approves.
func (v vetoIndex) listActiveVetoes(gate *raisedGate, quorums []quorum) []Veto {
	vetoes := slices.Clone(v.denials)
	// A request for changes must not prevent the model from reviewing the fixes.
	if gate.name != judge.GateSpend && gate.name != judge.GateLoop {
		vetoes = append(vetoes, v.listChangeRequests()...)
	}
	return slices.DeleteFunc(vetoes, func(veto Veto) bool {
		clearsVeto := func(action *userAction) bool {
			return action.invalidation == nil && isSameLogin(action.user.Login, veto.Login) &&
				action.createdAt.After(veto.CreatedAt) && action.isApprovalFor(gate.name, gate.rule)
		}
		return (veto.Gate != "" && veto.Gate != gate.name) ||
			v.pr.checkApprover(User{Login: veto.Login}, quorums...).isDefinitive() ||
			slices.ContainsFunc(v.actions, clearsVeto)
	})
}

// listChangeRequests returns each user's latest request for changes. As on
// GitHub, dismissing a later review by that user does not restore the request.
func (v vetoIndex) listChangeRequests() []Veto {
	lastDismissed := map[string]time.Time{}
	for _, review := range v.pr.Reviews {
		if review.State == Dismissed && review.SubmittedAt.After(lastDismissed[review.Author.Login]) {
			lastDismissed[review.Author.Login] = review.SubmittedAt
		}
	}
	var vetoes []Veto
	for _, review := range v.pr.Reviews {
		if review.State == ChangesRequested && review.Author.isHuman() && !lastDismissed[review.Author.Login].After(review.SubmittedAt) {
			vetoes = upsertVeto(vetoes, Veto{Login: review.Author.Login, Method: ByReview, CreatedAt: review.SubmittedAt})
		}
	}
	return vetoes
}

// checkRetraction rejects approval if its user later vetoed gateName, or any
// gate if gateName is empty. A later dismissed review also retracts it;
// otherwise an author could restore it by dismissing a request for changes.
func (v vetoIndex) checkRetraction(approval *userAction, gateName string) *Rejection {
	login := approval.user.Login
	for _, denial := range v.denials {
		matchesGate := gateName == "" || denial.Gate == "" || denial.Gate == gateName
		if matchesGate && isSameLogin(denial.Login, login) && !denial.CreatedAt.Before(approval.createdAt) {
			return &Rejection{Kind: RejectionLaterDenial, Login: login}
		}
	}
	for _, review := range v.pr.Reviews {
		switch {
		case !isSameLogin(review.Author.Login, login) || review.SubmittedAt.Before(approval.createdAt):
		case review.State == ChangesRequested:
			return &Rejection{Kind: RejectionLaterChangeRequest, Login: login}
		case review.State == Dismissed:
			return &Rejection{Kind: RejectionLaterReviewDismissed, Login: login}
		}
	}
	return nil
}
