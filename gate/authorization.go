package gate

import (
	"slices"
	"strings"
)

// Permission is a user's role in the repository.
type Permission string

// GitHub's roles in ascending order. A custom role maps to its base role.
const (
	None     Permission = "none"
	Read     Permission = "read"
	Triage   Permission = "triage"
	Write    Permission = "write"
	Maintain Permission = "maintain"
	Admin    Permission = "admin"
)

var permissionOrder = []Permission{None, Read, Triage, Write, Maintain, Admin}

func (p Permission) isAtLeast(required Permission) bool {
	return slices.Index(permissionOrder, p) >= max(0, slices.Index(permissionOrder, required))
}

// MembershipStatus is the result of a team membership lookup.
type MembershipStatus string

// Any value other than Member and NotMember is treated as a failed lookup.
const (
	Member       MembershipStatus = "member"
	NotMember    MembershipStatus = "not-member"
	LookupFailed MembershipStatus = "unreadable"
)

// Membership is a team membership query and its result.
type Membership struct {
	// Team has the form "org/slug".
	Team   string           `json:"team"`
	Login  string           `json:"login"`
	Status MembershipStatus `json:"standing"`
}

// normalizeLogin lowercases a login or team name and strips a leading "@".
func normalizeLogin(name string) string { return strings.ToLower(strings.TrimPrefix(name, "@")) }

func isSameLogin(a, b string) bool { return normalizeLogin(a) == normalizeLogin(b) }

func isTeam(name string) bool { return strings.Contains(name, "/") }

// approverGroup is a list of logins and teams. An empty group matches every user.
type approverGroup []string

// buildApproverGroup returns the rule's users and teams, plus owners.
func (r Rule) buildApproverGroup(owners ...string) approverGroup {
	var group approverGroup
	for _, name := range slices.Concat(r.Users, r.Teams, owners) {
		name = normalizeLogin(name)
		if !slices.Contains(group, name) {
			group = append(group, name)
		}
	}
	return group
}

// checkPermission returns nil if user is a human with at least the required role.
func (s *Snapshot) checkPermission(user User, required Permission) *Rejection {
	actual, known := s.Permissions[user.Login]
	switch {
	case user.isBot():
		return &Rejection{Kind: RejectionBot}
	case user.Login == "":
		return &Rejection{Kind: RejectionUnknownAccount}
	case !known:
		return &Rejection{Kind: RejectionPermissionLookupFailed, Login: user.Login}
	case !actual.isAtLeast(required):
		return &Rejection{Kind: RejectionInsufficientPermission, Login: user.Login, Required: required, Actual: actual}
	}
	return nil
}

// checkMembership returns nil if login is in group, directly or through a team.
func (s *Snapshot) checkMembership(group approverGroup, login string) *Rejection {
	if len(group) == 0 || slices.Contains(group, normalizeLogin(login)) {
		return nil
	}
	rejection := &Rejection{Kind: RejectionNotApprover, Login: login, Names: group}
	for _, team := range group {
		if !isTeam(team) {
			continue
		}
		i := slices.IndexFunc(s.Teams, func(m Membership) bool { return isSameLogin(m.Team, team) && isSameLogin(m.Login, login) })
		switch {
		case i >= 0 && s.Teams[i].Status == Member:
			return nil
		case i < 0 || s.Teams[i].Status != NotMember:
			rejection = &Rejection{Kind: RejectionTeamLookupFailed, Team: team}
		}
	}
	return rejection
}

func (s *Snapshot) isAuthor(user User) bool {
	return user.isHuman() && isSameLogin(user.Login, s.Author.Login)
}

// authorizer runs the permission checks that depend on the policy as a whole.
type authorizer struct {
	pr       *Snapshot
	settings Settings
}

// mayIssueCommands reports whether loopward replies to user. Every account has
// read permission on a public repository, so that role qualifies only if a
// gate lists the user.
func (a authorizer) mayIssueCommands(user User) bool {
	if a.pr.checkPermission(user, Triage) == nil {
		return true
	}
	for _, rule := range a.settings.Gates {
		group := rule.buildApproverGroup()
		if rule.Permission == Read && len(group) > 0 && a.pr.checkApprover(user, quorum{group: group, permission: Read}) == nil {
			return true
		}
	}
	return false
}
