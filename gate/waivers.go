package gate

import (
	"cmp"
	"slices"

	"github.com/org/loopward/gate/command"
	"github.com/org/loopward/judge"
)

// waiverResolver validates the commands that do not target a gate: dismiss,
// override and review. It records each result on the action.
type waiverResolver struct {
	scope    *scope
	activity activity
}

// resolveDismissals returns the valid dismissals by finding ID. A finding's ID
// changes with its code, which expires the dismissal.
func (w waiverResolver) resolveDismissals() map[string]judge.Dismissal {
	findings := w.scope.Findings
	dismissals := map[string]judge.Dismissal{}
	for _, action := range w.activity.actions {
		if action.Verb != command.Dismiss {
			continue
		}
		rejection := cmp.Or(
			action.invalidation,
			w.scope.pr.checkPermission(action.user, Write),
			w.scope.authorizer.checkSelfApproval(action.user, w.activity.findSelfApproval(action.user, nil)),
		)
		if rejection != nil {
			action.recordResult(rejection)
			continue
		}
		i := slices.IndexFunc(findings, func(f judge.Finding) bool { return f.ID == action.FindingID })
		if i >= 0 && findings[i].Gate != "" {
			action.recordResult(&Rejection{Kind: RejectionGateFinding, Gate: findings[i].Gate})
			continue
		}
		// An unknown ID is kept, because Prepare runs before the model's findings exist.
		dismissals[action.FindingID] = judge.Dismissal{By: action.user.Login, Reason: action.Reason}
		action.recordResult(rejectIf(i < 0, Rejection{Kind: RejectionUnknownFinding, Finding: action.FindingID}))
	}
	return dismissals
}

// applyDismissals returns a sorted copy of findings in which each Dismissal is
// replaced by its entry in dismissals, or by nil.
func applyDismissals(findings []judge.Finding, dismissals map[string]judge.Dismissal) []judge.Finding {
	findings = slices.Clone(findings)
	for i, finding := range findings {
		findings[i].Dismissal = nil
		if dismissal, ok := dismissals[finding.ID]; ok {
			findings[i].Dismissal = &dismissal
		}
	}
	judge.Sort(findings)
	return findings
}

// resolveOverride returns the latest valid override of the current change, or nil.
func (w waiverResolver) resolveOverride() *Override {
	var override *Override
	for _, action := range w.activity.actions {
		if action.Verb != command.Override {
			continue
		}
		rejection := cmp.Or(
			action.invalidation,
			rejectIf(action.SHA == "", Rejection{Kind: RejectionMissingCommit}),
			w.scope.pr.checkPermission(action.user, Maintain),
			w.scope.authorizer.checkSelfApproval(action.user, w.activity.findSelfApproval(action.user, nil)),
			w.activity.timeline.checkStaleness(action, "", nil),
			w.activity.vetoes.checkRetraction(action, ""),
		)
		action.recordResult(rejection)
		if rejection == nil {
			override = &Override{Login: action.user.Login, Reason: action.Reason, CreatedAt: action.createdAt, IsSelfApproval: w.activity.findSelfApproval(action.user, nil) != nil}
		}
	}
	return override
}

// resolveRetry reports whether an unanswered review command is valid. If a
// model is configured, a non-nil modelSkip rejects the command.
func (w waiverResolver) resolveRetry(modelSkip *Rejection) bool {
	if !w.scope.ModelConfigured {
		modelSkip = nil
	}
	requested := false
	for _, action := range w.activity.actions {
		if action.Verb == command.Review && !action.comment.Answered {
			action.recordResult(cmp.Or(action.invalidation, w.scope.pr.checkPermission(action.user, Write), modelSkip))
			requested = requested || action.accepted
		}
	}
	return requested
}
