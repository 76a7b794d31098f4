package gate

import (
	"maps"
	"slices"
	"strings"
)

// ListRequiredLogins returns the users whose permission Decide needs: reviewers, users who
// added an approval label or posted a command, users with a denial in memory, and
// a fork's author unless Permissions already contains them.
func (s *Snapshot) ListRequiredLogins(settings Settings, memory Memory) []string {
	var users []User
	if _, known := s.Permissions[s.Author.Login]; s.Fork && !known {
		users = append(users, s.Author)
	}
	for _, h := range memory.Denials {
		users = append(users, User{Login: h.Login})
	}
	for _, r := range s.Reviews {
		if r.State == Approved || r.State == ChangesRequested || r.State == Dismissed {
			users = append(users, r.Author)
		}
	}
	for _, l := range s.Labels {
		if settings.usesLabel(l.Name) {
			users = append(users, l.AddedBy)
		}
	}
	for _, c := range s.Comments {
		users = append(users, c.By)
	}
	var logins []string
	seen := map[string]bool{}
	for _, u := range users {
		if u.isHuman() && !seen[u.Login] {
			seen[u.Login] = true
			logins = append(logins, u.Login)
		}
	}
	return logins
}

// ListMembershipQueries returns the team membership queries that Decide needs. Permissions
// must already be populated, because users with insufficient permission are
// skipped. paths lists the changed files, including the old paths of renamed
// files.
func (s *Snapshot) ListMembershipQueries(settings Settings, codeOwners string, paths []string) []Membership {
	owners := parseOwnerRules(codeOwners)
	logins := slices.Sorted(maps.Keys(s.Permissions))
	var queries []Membership
	for _, name := range settings.listGateNames() {
		rule := settings.resolveRule(name)
		for _, group := range rule.listApproverGroups(owners, paths) {
			for _, login := range logins {
				if !s.Permissions[login].isAtLeast(rule.Permission) || slices.Contains(group, normalizeLogin(login)) {
					continue
				}
				for _, team := range group {
					if m := (Membership{Team: team, Login: login}); isTeam(team) && !slices.Contains(queries, m) {
						queries = append(queries, m)
					}
				}
			}
		}
	}
	return queries
}

// HasOtherApprover reports whether a user other than the author has tried to
// approve, dismiss or override.
func (s *Snapshot) HasOtherApprover(settings Settings) bool {
	return slices.ContainsFunc(s.listActions(settings), func(action *userAction) bool {
		return action.canCausePass() && action.user.isHuman() && !s.isAuthor(action.user)
	})
}

func (s Settings) usesLabel(name string) bool {
	for _, r := range s.Gates {
		if r.hasLabel(name) {
			return true
		}
	}
	return false
}

// hasLabel compares case-insensitively, as GitHub does.
func (r Rule) hasLabel(name string) bool { return r.Label != "" && strings.EqualFold(r.Label, name) }
