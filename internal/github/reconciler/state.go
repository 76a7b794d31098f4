package reconciler

import (
	"cmp"
	"context"
	"slices"

	"github.com/org/loopward/internal/github"
)

// pullState is an attempt's in-memory copy of a pull request and of what
// loopward has published on it. statusWriter and ledgerStore update it after
// each write.
type pullState struct {
	pull *github.Pull
	// statusContext is the context of the commit status for pull.Base.
	statusContext string
	// statuses are the trusted statuses on pull.Head.
	statuses github.Statuses
	// siblings are the other open pull requests with the same head and statusContext.
	siblings []github.Ref
	sticky   github.StickyComment
	// commentBody is the sticky comment's body as last read or written.
	commentBody     string
	hadEarlierHeads bool
	// vacatedHeads are the commits whose status no longer includes this pull request's verdict.
	vacatedHeads []string
	// hasInputReports is true if Bot.Reports is not empty.
	hasInputReports bool
	// changeID and revisionID are empty until the change is fetched.
	changeID, revisionID string
	// awaitsReports is true if the finished review waits for a report.
	awaitsReports bool
	// unpassedCommit is the commit that an upper layer of a stack builds on, if that has not passed.
	unpassedCommit string
}

func newPullState(bot *Bot, pull *github.Pull) *pullState {
	return &pullState{pull: pull, hasInputReports: len(bot.Reports) > 0}
}

// loadPullState reads what earlier runs published on pull. With an error it
// returns the partial state, which is sufficient to publish an error status.
func loadPullState(ctx context.Context, bot *Bot, pull *github.Pull) (state *pullState, err error) {
	state = newPullState(bot, pull)
	contexts := contextResolver{bot: bot, pull: pull, contextByBase: map[string]string{}}
	state.statusContext, err = contexts.resolveContext(ctx, cmp.Or(pull.Trunk, pull.Base))
	if err != nil {
		return state, err
	}
	state.statuses, err = bot.Client.ListStatuses(ctx, pull.Repo, pull.Head)
	if err != nil {
		return state, err
	}
	state.siblings, err = findSiblings(ctx, contexts, state)
	if err != nil {
		return state, err
	}
	state.sticky, err = bot.Client.FindStickyComment(ctx, pull, state.statuses)
	if err != nil {
		return state, err
	}
	state.hadEarlierHeads = state.detectEarlierHeads()
	state.vacatedHeads = state.findVacatedHeads()
	state.commentBody, err = bot.Client.GetCommentBody(ctx, pull, state.sticky.ID)
	return state, err
}

// findSiblings returns the other open pull requests whose verdicts share state's commit status.
func findSiblings(ctx context.Context, contexts contextResolver, state *pullState) ([]github.Ref, error) {
	openPulls, err := listOtherOpenPulls(ctx, contexts.bot.Client, state.pull, state.statuses)
	if err != nil {
		return nil, err
	}
	var siblings []github.Ref
	for _, other := range filterByHead(openPulls, state.pull.Head) {
		statusContext, err := contexts.resolveOtherContext(ctx, other)
		if err != nil {
			return nil, err
		}
		if statusContext == state.statusContext {
			siblings = append(siblings, other)
		}
	}
	return siblings, nil
}

// listOtherOpenPulls returns pull.Others. If that list is truncated, it adds
// the open pull requests that statuses refer to.
func listOtherOpenPulls(ctx context.Context, client *github.Client, pull *github.Pull, statuses github.Statuses) ([]github.Ref, error) {
	openPulls := slices.Clone(pull.OtherOpenPulls)
	if !pull.HasMoreOthers {
		return openPulls, nil
	}
	visited := map[int]bool{0: true, pull.Number: true}
	for _, other := range openPulls {
		visited[other.Number] = true
	}
	for _, status := range statuses {
		if visited[status.Number] {
			continue
		}
		visited[status.Number] = true
		other, isOpen, err := client.GetPullRef(ctx, pull.Repo, status.Number)
		if err != nil {
			return nil, err
		}
		if isOpen {
			openPulls = append(openPulls, other)
		}
	}
	return openPulls, nil
}

// filterByHead returns the pulls whose head commit is head, sorted by number.
func filterByHead(pulls []github.Ref, head string) []github.Ref {
	pulls = slices.DeleteFunc(slices.Clone(pulls), func(p github.Ref) bool { return p.Head != head })
	slices.SortFunc(pulls, func(a, b github.Ref) int { return a.Number - b.Number })
	return pulls
}

// detectEarlierHeads reports whether there is evidence of a previous head commit.
func (s *pullState) detectEarlierHeads() bool {
	// A commit date can be forged, so it can indicate a push but never exclude one.
	isAfterOpening := func(c github.Commit) bool { return c.Date.After(s.pull.OpenedAt) }
	hasLaterPush := s.pull.CommitCount > 1 && slices.ContainsFunc(s.pull.Commits, isAfterOpening)
	return hasLaterPush || s.sticky.HadEarlierHeads || s.sticky.LostReason != "" || (s.sticky.IsTrusted && s.sticky.Head != s.pull.Head)
}

// findVacatedHeads returns the previous head after a push, and the current
// head after a change of status context.
func (s *pullState) findVacatedHeads() []string {
	var heads []string
	if s.sticky.IsTrusted && s.sticky.Head != s.pull.Head {
		heads = append(heads, s.sticky.Head)
	}
	if newest := s.statuses.FilterByPull(s.pull.Number).Newest(); newest.Context != "" && newest.Context != s.statusContext {
		heads = append(heads, s.pull.Head)
	}
	return heads
}

// earlierHead is stored instead of a SHA if the input reports are for a previous head.
const earlierHead = "earlier"

// getInputReportsHead returns the head for which a job passed the reports
// input: pull.Head, earlierHead or "". Only that job has the reports, so other
// runs must wait for it after a push or after the ledger is lost.
func (s *pullState) getInputReportsHead() string {
	usedInputReports := func(status github.Status) bool { return status.UsesInputReports }
	switch {
	case s.hasInputReports, s.sticky.InputReportsHead == s.pull.Head:
		return s.pull.Head
	case s.sticky.InputReportsHead != "", s.sticky.LostReason != "" && slices.ContainsFunc(s.statuses.FilterByPull(s.pull.Number), usedInputReports):
		return earlierHead
	}
	return ""
}

// newStatus returns a status for the pull request that links to the current sticky comment.
func (s *pullState) newStatus(verdict github.State, description string) github.Status {
	status := github.Status{
		SHA: s.pull.Head, Context: s.statusContext, State: verdict, Description: description,
		Number: s.pull.Number, Base: s.pull.Base, ChangeID: s.changeID, RevisionID: s.revisionID, Verdict: verdict,
		UsesInputReports: s.getInputReportsHead() != "", AwaitsReports: s.awaitsReports,
		Trunk: getUpperLayerTrunk(s.pull.Trunk, s.pull.Base), SettingsID: s.pull.SettingsID,
	}
	if s.sticky.IsTrusted {
		status.CommentID = s.sticky.ID
		status.StateDigest = s.sticky.ComputeDigest()
	}
	return status
}

// isSameRevision reports whether current is open and has the head, base and trunk of s.pull.
func (s *pullState) isSameRevision(current *github.Pull) bool {
	return current.Open && current.Head == s.pull.Head && current.Base == s.pull.Base && current.Trunk == s.pull.Trunk
}

// isPassing reports whether the newest status in s.statusContext is a success.
func (s *pullState) isPassing() bool {
	return s.statuses.FilterByContext(s.statusContext).Newest().State == github.Success
}
