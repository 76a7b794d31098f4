package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/org/loopward/gate/command"
)

// activity is the user actions on a pull request, each bound to the state that
// it targets, and the vetoes that result from them.
type activity struct {
	actions  []*userAction
	timeline timeline
	vetoes   vetoIndex
}

// readActivity extracts the activity from the snapshot, and adds the current
// state and new deny commands to memory. It ignores a snapshot of another head.
func readActivity(s *scope, memory *Memory) activity {
	var result activity
	if s.Snapshot != nil && s.isChangeCurrent() {
		result.actions = s.pr.listActions(s.Settings)
		result.timeline = newTimeline(s.pr, s.Change, memory.ObservedStates)
		result.timeline.bindActions(result.actions, s.authorizer.mayIssueCommands)
		memory.ObservedStates = result.timeline.states
	}
	persistent, transient := collectDenials(s, result.actions, memory.Denials)
	memory.Denials = persistent
	result.vetoes = vetoIndex{pr: s.pr, actions: result.actions, denials: slices.Concat(persistent, transient)}
	return result
}

// listStaleLabels returns the approval labels to remove, because GitHub cannot
// add a label that is already present. A label for the current change is kept,
// since its gate may be raised later.
func (activity activity) listStaleLabels() []string {
	var names []string
	for _, action := range activity.actions {
		if action.label == nil || action.label.Removed || action.accepted {
			continue
		}
		if action.getRejection() != nil || activity.timeline.checkStaleness(action, "", nil) != nil {
			names = append(names, action.label.Name)
		}
	}
	return names
}

// userAction is an approving review, a label or a command. Reviews and labels
// have the verb command.Approve.
type userAction struct {
	command.Command
	id        string
	user      User
	createdAt time.Time
	method    ApprovalMethod
	// At most one of reviewCommit, label and comment is set, according to method.
	reviewCommit string
	label        *Label
	comment      *Comment
	// invalidation is non-nil if the action has no effect on any gate.
	invalidation *Rejection

	// state is the state that the action targets. If it is nil, bindFailure is set.
	state       *ObservedState
	bindFailure *Rejection

	// accepted is true if the action took effect at least once.
	accepted       bool
	firstRejection *Rejection
}

// listActions returns the user actions in the snapshot, oldest first.
func (s *Snapshot) listActions(settings Settings) []*userAction {
	var actions []*userAction
	for _, review := range s.Reviews {
		if review.State == Approved || review.State == Dismissed {
			actions = append(actions, newReviewAction(review))
		}
	}
	for _, label := range s.Labels {
		if settings.usesLabel(label.Name) {
			actions = append(actions, newLabelAction(label))
		}
	}
	for i := range s.Comments {
		for j := range s.Comments[i].Commands {
			actions = append(actions, newCommandAction(&s.Comments[i], j, settings))
		}
	}
	slices.SortStableFunc(actions, func(a, b *userAction) int { return a.createdAt.Compare(b.createdAt) })
	return actions
}

func newReviewAction(review Review) *userAction {
	return &userAction{
		Verb:         command.Approve,
		id:           fmt.Sprintf("r%d", review.ID),
		user:         review.Author,
		createdAt:    review.SubmittedAt,
		method:       ByReview,
		reviewCommit: review.Commit,
		invalidation: rejectIf(review.State == Dismissed, Rejection{Kind: RejectionReviewDismissed}),
	}
}

func newLabelAction(label Label) *userAction {
	return &userAction{
		Verb:         command.Approve,
		id:           fmt.Sprintf("l%d.%.8s", label.AddedAt.Unix(), computeDigest(label.Name, label.AddedBy.Login)),
		user:         label.AddedBy,
		createdAt:    label.AddedAt,
		method:       ByLabel,
		label:        &label,
		invalidation: rejectIf(label.UpdatedAt.After(label.AddedAt), Rejection{Kind: RejectionLabelEdited}),
	}
}

func newCommandAction(comment *Comment, commandIndex int, settings Settings) *userAction {
	parsed := comment.Commands[commandIndex]
	if parsed.Verb == command.Deny {
		parsed.Gate, parsed.Reason = settings.cutGateName(parsed.Reason)
	}
	return &userAction{
		Command:   parsed,
		id:        fmt.Sprintf("c%s%d.%d", comment.Source, comment.ID, commandIndex),
		user:      comment.By,
		createdAt: comment.At,
		method:    ByCommand,
		comment:   comment,
		invalidation: cmp.Or(
			rejectIf(comment.Edited, Rejection{Kind: RejectionCommentEdited}),
			rejectIf(parsed.SyntaxError != "", Rejection{Kind: RejectionMalformedCommand, Detail: parsed.SyntaxError}),
		),
	}
}

// cutGateName splits the arguments of a deny command. gateName is empty if the
// first word is not the name of a gate.
func (s Settings) cutGateName(arguments string) (gateName, reason string) {
	first, rest, _ := strings.Cut(arguments, " ")
	name := strings.TrimRight(strings.ToLower(first), ":,")
	if slices.Contains(s.listGateNames(), name) {
		return name, rest
	}
	return "", arguments
}

// isApprovalFor reports whether the action is an approval that targets gateName.
func (a *userAction) isApprovalFor(gateName string, rule Rule) bool {
	if a.method == ByLabel {
		return rule.hasLabel(a.label.Name)
	}
	return a.Verb == command.Approve && (a.Gate == "" || a.Gate == gateName)
}

func (a *userAction) canCausePass() bool {
	return a.Verb == command.Approve || a.Verb == command.Override || a.Verb == command.Dismiss
}

// recordResult records one evaluation of the action. A nil rejection marks it
// accepted; of several rejections, the first is kept.
func (a *userAction) recordResult(rejection *Rejection) {
	a.accepted = a.accepted || rejection == nil
	a.firstRejection = cmp.Or(a.firstRejection, rejection)
}

func (a *userAction) getRejection() *Rejection { return cmp.Or(a.invalidation, a.firstRejection) }

// getLastEventTime returns the time of the latest event in the snapshot.
func (s *Snapshot) getLastEventTime() time.Time {
	var latest time.Time
	updateLatest := func(eventTime time.Time) {
		if eventTime.After(latest) {
			latest = eventTime
		}
	}
	for _, rewrite := range s.Rewrites {
		updateLatest(rewrite.CreatedAt)
	}
	for _, review := range s.Reviews {
		updateLatest(review.SubmittedAt)
	}
	for _, label := range s.Labels {
		updateLatest(label.AddedAt)
	}
	for _, comment := range s.Comments {
		updateLatest(comment.At)
	}
	return latest
}
