package gate

import (
	"slices"

	"github.com/org/loopward/judge"
)

// quorum is one requirement of a gate: count approvals from members of group
// who have at least permission. A gate is approved when all its quorums are met.
type quorum struct {
	group      approverGroup
	permission Permission
	count      int
}

// listQuorums returns one quorum per approver group of paths.
func (r Rule) listQuorums(owners ownerRules, paths []string) []quorum {
	var quorums []quorum
	for _, group := range r.listApproverGroups(owners, paths) {
		quorums = append(quorums, quorum{group: group, permission: r.Permission, count: r.Count})
	}
	return quorums
}

// listQuorums returns the quorums of the gate's own rule and of its implied gates.
func (g *raisedGate) listQuorums(s *scope) []quorum {
	quorums := g.rule.listQuorums(s.owners, g.paths)
	for _, name := range g.impliedGates {
		quorums = append(quorums, s.Settings.resolveRule(name).listQuorums(s.owners, g.unreviewedPaths)...)
	}
	return quorums
}

// implies reports whether approvals that meet q always meet other.
func (q quorum) implies(other quorum) bool {
	isWithinGroup := len(other.group) == 0 || (len(q.group) > 0 && isSubset(q.group, other.group))
	return isWithinGroup && q.permission.isAtLeast(other.permission) && q.count >= other.count
}

// removeImpliedQuorums returns a minimal list that is equivalent to quorums.
func removeImpliedQuorums(quorums []quorum) []quorum {
	var minimal []quorum
	for _, candidate := range quorums {
		if !slices.ContainsFunc(minimal, func(q quorum) bool { return q.implies(candidate) }) {
			minimal = append(slices.DeleteFunc(minimal, candidate.implies), candidate)
		}
	}
	return minimal
}

// checkApprover returns nil if user counts toward at least one of quorums.
func (s *Snapshot) checkApprover(user User, quorums ...quorum) *Rejection {
	var result *Rejection
	for _, q := range quorums {
		rejection := s.checkPermission(user, q.permission)
		if rejection == nil {
			rejection = s.checkMembership(q.group, user.Login)
		}
		if rejection == nil {
			return nil
		}
		if !result.isLookupFailure() {
			result = rejection
		}
	}
	return result
}

// listUnmetQuorums returns the quorums that approvals do not meet.
func (s *Snapshot) listUnmetQuorums(quorums []quorum, approvals []Approval) []quorum {
	return slices.DeleteFunc(slices.Clone(quorums), func(q quorum) bool {
		approvalCount := 0
		for _, approval := range approvals {
			if s.checkApprover(User{Login: approval.Login}, q) == nil {
				approvalCount++
			}
		}
		return approvalCount >= q.count
	})
}

// modelFamilies are the rule families in which the model reports findings.
var modelFamilies = []string{"model", "intent", "custom"}

// listImpliedGates returns the gates that the unreviewed input could have raised
// through a finding. Other triggers need no content, so they are already known.
func listImpliedGates(s *scope, missingFiles []judge.File) []string {
	isUnread := func(file judge.File) bool { return slices.Contains(s.UnreadPaths, file.Path) }
	areChecksIncomplete := len(filterGaps(s.Gaps, false)) > 0 || slices.ContainsFunc(missingFiles, isUnread)
	isModelRule := func(rule string) bool {
		return slices.ContainsFunc(modelFamilies, judge.Finding{Rule: rule}.MatchesRule)
	}
	return slices.DeleteFunc(s.Settings.listGateNames(), func(name string) bool {
		rule := s.Settings.Gates[name]
		isRaisedByChecks := name == judge.GateTests || name == judge.GatePolicy || len(rule.Findings) > 0
		couldBeRaised := (areChecksIncomplete && isRaisedByChecks) || slices.ContainsFunc(rule.Findings, isModelRule)
		return s.LegacyRules || rule.Mode == Auto || !couldBeRaised
	})
}
