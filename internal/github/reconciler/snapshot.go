package reconciler

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/github"
)

// maxPermissionLookups limits the permission requests of one attempt, because any account can post a
// review or a command.
const maxPermissionLookups = 100

// newSnapshot converts the user actions on pull to the gates' input.
func newSnapshot(pull *github.Pull) *gate.Snapshot {
	s := &gate.Snapshot{Number: pull.Number, Author: gate.User(pull.Author), Fork: pull.Fork, Draft: pull.Draft, Base: pull.Base, Head: pull.Head}
	// A removed label is included, so that the verdict still explains why it was ignored.
	labels := map[string]gate.Label{}
	for _, e := range pull.Events {
		if e.IsLabelAddition() {
			labels[strings.ToLower(e.Label.Name)] = gate.Label{Name: e.Label.Name, AddedBy: gate.User(e.Actor), AddedAt: e.CreatedAt, UpdatedAt: e.Label.UpdatedAt, Removed: true}
		} else {
			s.Rewrites = append(s.Rewrites, gate.HistoryRewrite{CreatedAt: e.CreatedAt, Retarget: e.IsBaseChange(), Before: e.Before.SHA, After: e.After.SHA})
		}
	}
	for _, label := range pull.Labels {
		added := labels[strings.ToLower(label.Name)]
		labels[strings.ToLower(label.Name)] = gate.Label{Name: label.Name, AddedBy: added.AddedBy, AddedAt: added.AddedAt, UpdatedAt: label.UpdatedAt}
	}
	delete(labels, gate.QueueLabel)
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		s.Labels = append(s.Labels, labels[key])
	}
	for _, review := range pull.Reviews {
		s.Reviews = append(s.Reviews, gate.Review{ID: review.ID, Author: gate.User(review.Author), State: gate.ReviewState(review.State), Commit: review.Commit.SHA, SubmittedAt: review.SubmittedAt})
	}
	s.Comments = listCommandComments(pull)
	if s.Author.IsDependencyBot() && len(pull.Commits) == pull.CommitCount {
		for _, c := range pull.Commits {
			s.Commits = append(s.Commits, gate.Commit{SHA: c.SHA, Author: c.Author, Signed: c.Signed})
		}
	}
	return s
}

// addPublishedHistory adds loopward's own publications and the button presses to s.
func addPublishedHistory(s *gate.Snapshot, state *pullState, presses []ButtonPress) {
	s.HasEarlierHeads = state.hadEarlierHeads
	for _, status := range slices.Backward(state.statuses.FilterByPull(s.Number)) {
		if status.RevisionID != "" && !slices.ContainsFunc(s.PublishedStatuses, func(p gate.PublishedStatus) bool { return p.RevisionID == status.RevisionID }) {
			s.PublishedStatuses = append(s.PublishedStatuses, gate.PublishedStatus{RevisionID: status.RevisionID, CreatedAt: status.CreatedAt})
		}
	}
	for _, press := range presses {
		s.Comments = append(s.Comments, press.toComment(state.sticky.LastPressID))
	}
	slices.SortStableFunc(s.Comments, func(a, b gate.Comment) int { return a.At.Compare(b.At) })
}

// addPermissions sets s.Permissions, with at most maxPermissionLookups requests for
// the users who acted, and s.Contributions.
func addPermissions(ctx context.Context, bot *Bot, state *pullState, s *gate.Snapshot, settings gate.Settings, memory gate.Memory) error {
	s.Permissions = map[string]gate.Permission{}
	if state.sticky.AuthorPermission != "" && state.sticky.Head == state.pull.Head {
		// The cached value affects only the spend gate and a hint. An author who reviews or
		// comments is looked up again below.
		s.Permissions[state.pull.Author.Login] = gate.Permission(state.sticky.AuthorPermission)
	}
	// The login list omits an inactive author whose permission is already set.
	logins := sortMembersFirst(state.pull, s.ListRequiredLogins(settings, memory))
	for _, login := range logins[:min(len(logins), maxPermissionLookups)] {
		permission, err := bot.Client.GetPermission(ctx, state.pull.Repo, login)
		if errors.Is(err, github.ErrPermissionsUnreadable) && bot.ReadOnly {
			break // approvals are then ignored, and the record states the reason
		}
		if err != nil {
			return err
		}
		s.Permissions[login] = gate.Permission(permission)
	}
	if _, isKnown := s.Permissions[s.Author.Login]; !isKnown && !s.Author.Bot && s.Author.Login != "" && !bot.ReadOnly {
		// Only the hint that an admin may approve their own change needs this, so an error is ignored.
		if permission, err := bot.Client.GetPermission(ctx, state.pull.Repo, s.Author.Login); err == nil {
			s.Permissions[s.Author.Login] = gate.Permission(permission)
		}
	}
	var err error
	s.Contributions, err = listContributions(ctx, bot.Client, state.pull, s.HasOtherApprover(settings))
	return err
}

// sortMembersFirst sorts logins so that external users cannot exhaust
// maxPermissionLookups. author_association only sets the order and grants nothing.
func sortMembersFirst(pull *github.Pull, logins []string) []string {
	rank := map[string]int{strings.ToLower(pull.Author.Login): 2}
	promoteUser := func(user github.User) { rank[strings.ToLower(user.Login)] = max(1, rank[strings.ToLower(user.Login)]) }
	promoteIfMember := func(user github.User, association string) {
		if association == "OWNER" || association == "MEMBER" || association == "COLLABORATOR" {
			promoteUser(user)
		}
	}
	for _, c := range pull.Comments {
		promoteIfMember(c.Author, c.Association)
	}
	for _, reply := range pull.ThreadReplies {
		promoteIfMember(reply.Author, reply.Association)
	}
	for _, review := range slices.Concat(pull.Reviews, pull.CommentReviews) {
		promoteIfMember(review.Author, review.Association)
	}
	for _, e := range pull.Events {
		if e.IsLabelAddition() {
			promoteUser(e.Actor) // adding a label requires the triage role
		}
	}
	slices.SortStableFunc(logins, func(a, b string) int { return cmp.Compare(rank[strings.ToLower(b)], rank[strings.ToLower(a)]) })
	return logins
}

func addTeamMemberships(ctx context.Context, client *github.Client, s *gate.Snapshot, settings gate.Settings, diff *change.Change) error {
	// The pipeline also reads CODEOWNERS, and reports any error.
	owners, _ := settings.ReadCodeOwners(diff.Trusted)
	var paths []string
	for _, f := range diff.Files {
		paths = append(paths, f.Path)
		if f.OldPath != "" && f.OldPath != f.Path {
			paths = append(paths, f.OldPath)
		}
	}
	s.Teams = s.ListMembershipQueries(settings, owners, paths)
	unreadableTeams := map[string]bool{}
	for i, m := range s.Teams {
		s.Teams[i].Status = gate.LookupFailed
		if unreadableTeams[m.Team] {
			continue
		}
		switch member, err := client.IsTeamMember(ctx, m.Team, m.Login); {
		case errors.Is(err, github.ErrUnreadableTeam):
			unreadableTeams[m.Team] = true
		case err != nil:
			return err
		case member:
			s.Teams[i].Status = gate.Member
		default:
			s.Teams[i].Status = gate.NotMember
		}
	}
	return nil
}
