package gate

import (
	"fmt"
	"strings"

	"github.com/org/loopward/gate/command"
	"github.com/org/loopward/internal/text"
)

// This file contains the English text for rejections and replies. No decision depends on it.

// String returns the rejection as an English clause, or "" if r is nil.
func (r *Rejection) String() string {
	if r == nil {
		return ""
	}
	const beforePublication = "it came before loopward had reported on this commit"
	switch r.Kind {
	case RejectionReviewDismissed:
		return "the review was dismissed"
	case RejectionLabelEdited:
		return "the label was renamed or edited after it was added"
	case RejectionLabelRemoved:
		return "the label was removed"
	case RejectionCommentEdited:
		return "the comment was edited, and any writer can edit a comment"
	case RejectionMalformedCommand:
		return r.Detail
	case RejectionMissingCommit:
		return "it must name the commit"
	case RejectionMissingGateName:
		return "the command must name the " + r.Gate + " gate"
	case RejectionBot:
		return "a bot has no say"
	case RejectionUnknownAccount:
		return "the account is unknown"
	case RejectionPermissionLookupFailed:
		return "the permission of " + r.Login + " could not be read"
	case RejectionInsufficientPermission:
		return fmt.Sprintf("that takes %s permission, and %s has %s", r.Required, r.Login, r.Actual)
	case RejectionNotApprover:
		return r.Login + " is not among " + joinWords(r.Names, "and")
	case RejectionTeamLookupFailed:
		return "the token cannot read the team " + r.Team + " (that takes a GitHub App with the members permission)"
	case RejectionSelfApprovalForbidden:
		return "the policy forbids self-approval"
	case RejectionAuthorNotAdmin:
		return "the author of a pull request needs admin permission for that"
	case RejectionAuthorMissingCommit:
		return "a self-approval must be a command that names the commit"
	case RejectionPusher:
		return fmt.Sprintf("%s pushed part of this change (%.12s), so someone else must decide", r.Login, r.Commit)
	case RejectionAgentRequester:
		return r.Login + " asked the agent for this change, so someone else must decide"
	case RejectionSecretInHistory:
		return "a secret in the history takes a command that names the " + r.Gate + " gate"
	case RejectionMultipleHeads:
		return "the pull request has had more than one head, so the command must name the commit"
	case RejectionBeforePublication:
		return beforePublication
	case RejectionBeforeRequest:
		return "it came before the " + r.Gate + " gate was raised"
	case RejectionEarlierCommit:
		return "it is for an earlier commit"
	case RejectionUnknownCommit:
		return "it names a commit that is not the head"
	case RejectionAmbiguousCommit:
		return "two commits of this pull request start with those digits"
	case RejectionBaseMoved:
		return "the base moved, and " + beforePublication
	case RejectionRetargeted:
		return "the base branch has changed since"
	case RejectionTriggersChanged:
		return fmt.Sprintf("what raises the gate has changed since %.12s", r.Commit)
	case RejectionDifferentChange:
		return fmt.Sprintf("it is for %.12s, which is another change", r.Commit)
	case RejectionLaterDenial:
		return r.Login + " denied it afterwards"
	case RejectionLaterChangeRequest:
		return r.Login + " requested changes afterwards"
	case RejectionLaterReviewDismissed:
		return "a later review by " + r.Login + " was dismissed"
	case RejectionDenyMode:
		return "the mode of the " + r.Gate + " gate is deny"
	case RejectionMethodNotAllowed:
		return fmt.Sprintf("a %s does not approve the %s gate", r.Method, r.Gate)
	case RejectionNoGateRaised:
		return "no gate is raised"
	case RejectionGateNotRaised:
		return "the " + r.Gate + " gate is not raised"
	case RejectionUnknownGate:
		return "there is no gate called " + r.Gate + ", only " + joinWords(r.Names, "and")
	case RejectionGateFinding:
		return "that finding is no defect, and only raises the " + r.Gate + " gate: approve the gate instead"
	case RejectionUnknownFinding:
		return "this change has no finding " + r.Finding
	case RejectionModelGated:
		return "the " + r.Gate + " gate must be approved first"
	case RejectionInvalidPolicy:
		return "the base branch's policy is invalid"
	case RejectionDraft:
		return "the pull request is a draft"
	}
	return string(r.Kind)
}

// formatReply joins the distinct responses to one comment as Markdown.
func formatReply(responses []Response, d Decision) string {
	markdown := ""
	for _, response := range responses {
		paragraph := strings.TrimSpace(formatResponse(response, d) + formatSuggestions(response.SuggestedCommands))
		if !strings.Contains(markdown, paragraph) {
			markdown = strings.TrimSpace(markdown + "\n\n" + paragraph)
		}
	}
	return markdown
}

func formatResponse(response Response, d Decision) string {
	switch response.Kind {
	case ResponseRejected:
		return formatRejectedCommand(response.Verb, response.Rejection)
	case ResponseHelp:
		return formatHelp()
	case ResponseStatus:
		return formatStatus(d)
	case ResponseInactiveVeto:
		return "This holds no gate that is raised now. It will hold one that is raised later, until you approve. To keep the pull request from merging, request changes."
	default:
		return ""
	}
}

func formatRejectedCommand(verb command.Verb, rejection *Rejection) string {
	switch rejection.Kind {
	case RejectionCommentEdited:
		return "Not accepted: " + rejection.String() + ". Post the command in a new one."
	case RejectionMalformedCommand:
		problem, usage, found := strings.Cut(rejection.Detail, command.Prefix)
		return text.EscapeMarkdown(problem) + includeIf(found, " "+text.FormatCodeSpan(command.Prefix+usage))
	default:
		return fmt.Sprintf("The %s command was not accepted: %s.", text.EscapeMarkdown(string(verb)), text.EscapeMarkdown(rejection.String()))
	}
}

func formatSuggestions(commands []string) string {
	if len(commands) == 0 {
		return ""
	}
	return "\n\nFor the current head, an approver can paste:\n\n" + text.FormatCodeBlock("", strings.Join(commands, "\n"))
}

func formatHelp() string {
	var b strings.Builder
	b.WriteString("loopward reviews each push, and its main comment says who must do what. An author needs no command: fix the findings and push. Maintainers have these:\n\n")
	for _, form := range command.Specs {
		fmt.Fprintf(&b, "- %s: %s\n", text.FormatCodeSpan(form.FormatUsage()), form.Description)
	}
	return b.String()
}

// A status reply is truncated, because the sticky comment has the full report.
const (
	maxStatusReasons   = 10
	maxStatusTextBytes = 400
)

func formatStatus(d Decision) string {
	var b strings.Builder
	fmt.Fprintf(&b, "The outcome is **%s**.\n\n", d.Outcome)
	if d.Override != nil {
		fmt.Fprintf(&b, "The verdict was %s, and %s overrode it.\n\n", d.Verdict, text.EscapeMarkdown(d.Override.Login))
		return b.String()
	}
	for _, reason := range d.Reasons[:min(len(d.Reasons), maxStatusReasons)] {
		fmt.Fprintf(&b, "- %s %s", text.EscapeSentence(text.Truncate(reason.Text, maxStatusTextBytes)), text.EscapeSentence(text.Truncate(reason.Next, maxStatusTextBytes)))
		if reason.Command != "" && !strings.Contains(reason.Next, reason.Command) {
			b.WriteString(" " + text.FormatCodeSpan(reason.Command))
		}
		b.WriteString("\n")
	}
	return b.String()
}
