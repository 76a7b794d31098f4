package finder

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/reviewer/internal/excerpt"
	"github.com/org/loopward/reviewer/internal/failure"
	"github.com/org/loopward/reviewer/internal/findings"
	"github.com/org/loopward/reviewer/internal/prompt"
	"github.com/org/loopward/reviewer/internal/response"
	"github.com/org/loopward/reviewer/internal/session"
	"github.com/org/loopward/reviewer/internal/source"
	"github.com/org/loopward/reviewer/modelrecord"
	"github.com/org/loopward/reviewer/provider"
)

// batch is the chunks of one prompt, and the state of the attempts to review them.
type batch struct {
	finder  *Finder
	session *session.Session
	chunks  []*source.Chunk

	model        provider.Model
	contextBytes int
	// outputTokens is 0 for the limit in the model's profile.
	outputTokens int
	// isLean omits context, instructions and tools.
	isLean          bool
	triedStrategies []string
	// conversation is the one that asks for JSON, once it has started.
	conversation *session.Conversation
	// recoveredClaims has the blocking claims of replies that could not be parsed.
	recoveredClaims []response.Claim
}

// LoadSystemPrompt returns the finder's prompt for the answer format "findings" or "lines".
func LoadSystemPrompt(answerFormat string) string {
	return prompt.Load("task", "rating", "data", answerFormat)
}

func (b *batch) buildRequest(ctx context.Context, answerFormat string) provider.Request {
	data := b.finder.Data
	files := source.ListFiles(b.chunks)
	code := excerpt.New(data.Sources, b.chunks)
	system := LoadSystemPrompt(answerFormat)
	otherFiles := ""
	if !b.isLean {
		data.Retriever.AddContext(ctx, code, nil, b.contextBytes)
		system += data.RenderInstructions(files)
		otherFiles = code.RenderOtherFiles()
	}
	user := prompt.WrapData(data.RenderCode(code, true) + otherFiles + b.finder.Findings.FormatReminders(files) + data.WithdrawalNotice)
	return provider.Request{System: system, User: user, SchemaName: "findings", MaxTokens: b.outputTokens}
}

func (b *batch) getConversation(ctx context.Context) *session.Conversation {
	if b.conversation == nil {
		b.conversation = &session.Conversation{
			Session: b.session, Model: b.model, Request: b.buildRequest(ctx, "findings"), Answer: response.ReportProperties(), AcceptAtLimit: true,
		}
		if !b.isLean {
			b.conversation.MaxSteps = maxToolSteps
		}
	}
	return b.conversation
}

// runConversation runs a conversation under the latest strategy.
func (b *batch) runConversation(ctx context.Context, conversation *session.Conversation, parse ParseFunc) *failure.Failure {
	strategy := b.triedStrategies[len(b.triedStrategies)-1]
	outcome := conversation.Run(ctx, strategy, func(reply string) *failure.Failure { return b.acceptReply(reply, conversation.Request.User, parse) })
	if !b.usesFallback() {
		b.finder.History.recordOutcome(strategy, outcome)
	}
	if outcome != nil && (outcome.Kind == provider.Malformed || outcome.Kind == provider.CutOff) {
		claims := response.ParsePartialClaims(outcome.Reply)
		b.finder.Sessions.Log.AddGrounding(modelrecord.Grounding{Unchecked: len(claims)})
		isAdvisory := func(claim response.Claim) bool { return !b.finder.Findings.IsBlocking(claim.Severity) }
		b.recoveredClaims = slices.Concat(b.recoveredClaims, slices.DeleteFunc(claims, isAdvisory))
	}
	return outcome
}

// acceptReply keeps a reply's grounded claims whatever else is wrong with it, and
// marks the chunks as reviewed only if nothing is.
func (b *batch) acceptReply(reply, promptText string, parse ParseFunc) *failure.Failure {
	report, err := parse(reply, promptText)
	if err == nil {
		err = report.Validate()
	}
	switch {
	case err != nil && response.IsRefusal(reply):
		return &failure.Failure{Kind: provider.Refused, Message: "the model refused to answer: " + reply}
	case err != nil:
		return failure.NewMalformed(err)
	}
	grounded, ungrounded := b.groundClaims(report.Claims)
	if len(ungrounded) == 0 {
		grounded = append(grounded, b.findOmittedClaims(grounded)...)
	}
	allFitted := b.finder.Findings.Admit(grounded)
	if slices.ContainsFunc(b.chunks, (*source.Chunk).IsChanged) {
		b.finder.Findings.MarkAddressed(report.AddressedIDs)
	}
	switch {
	case len(ungrounded) > 0:
		return &failure.Failure{Kind: failure.Ungrounded, Message: "these quotations are not in the changed files: " + strings.Join(ungrounded, "; ")}
	case !allFitted:
		b.markFailed(newTooManyFindingsFailure())
		return nil
	}
	b.finder.ChunkLock.Lock()
	defer b.finder.ChunkLock.Unlock()
	for _, chunk := range b.chunks {
		chunk.Reviewed = true
	}
	return nil
}

// maxClaims bounds the work on one reply, at what a state can store.
const maxClaims = findings.MaxBlocking + findings.MaxAdvisory

// groundClaims locates the claims, the most severe first, and describes those that it cannot.
func (b *batch) groundClaims(claims []response.Claim) (grounded []findings.GroundedClaim, ungrounded []string) {
	slices.SortStableFunc(claims, func(a, b response.Claim) int { return a.Severity.Rank() - b.Severity.Rank() })
	counts := modelrecord.Grounding{Unchecked: max(0, len(claims)-maxClaims)}
	for _, claim := range claims[:min(len(claims), maxClaims)] {
		location, found := b.locateClaim(claim)
		switch {
		case !found:
			counts.Failed++
			ungrounded = append(ungrounded, fmt.Sprintf("%s:%d %q", claim.Path, claim.Line, b.finder.Data.Sources.Summarize(claim.Quote, 120)))
			b.finder.Findings.RecordDroppedClaim(claim, "its quotation is not in the code")
			continue
		case strings.TrimSpace(claim.Quote) == "":
			counts.Unchecked++
		case location.File.Path != claim.Path || location.Line() != claim.Line:
			counts.Moved++
			counts.Verified++
		default:
			counts.Verified++
		}
		grounded = append(grounded, findings.GroundedClaim{Claim: claim, Location: location, Reason: "grounded"})
	}
	b.finder.Sessions.Log.AddGrounding(counts)
	return grounded, ungrounded
}

// locateClaim searches the file that a claim names, and then the batch's others. A
// claim with no quotation is taken at its line, because dropping it could hide a defect.
func (b *batch) locateClaim(claim response.Claim) (source.Location, bool) {
	file := b.finder.Data.Sources.Resolve(claim.Path)
	if strings.TrimSpace(claim.Quote) != "" {
		return source.FindQuotation(append([]*source.File{file}, source.ListFiles(b.chunks)...), claim.Quote, claim.Line)
	}
	if file == nil {
		return source.Location{}, false
	}
	return file.LocateLine(claim.Line)
}

// findOmittedClaims returns the blocking claims of earlier, malformed replies that
// a valid one does not repeat. If their code exists, the verifier decides on them.
func (b *batch) findOmittedClaims(repeated []findings.GroundedClaim) (omitted []findings.GroundedClaim) {
	store := b.finder.Findings
	for _, claim := range b.recoveredClaims {
		location, found := b.locateClaim(claim)
		isRepeat := func(other findings.GroundedClaim) bool {
			isNear := other.Location.File == location.File && other.Location.Rows.Distance(location.Rows.From) <= excerpt.MarginRows
			return isNear && (claim.IsUnrated || store.IsBlocking(other.Severity))
		}
		switch {
		case !found:
			store.RecordDroppedClaim(claim, "its reply could not be parsed, and the next one omitted it")
		case slices.ContainsFunc(slices.Concat(repeated, omitted), isRepeat):
		case slices.Contains(b.chunks, location.File.FindNearestChunk(location.Rows.From)):
			omitted = append(omitted, findings.GroundedClaim{Claim: claim, Location: location, Reason: "recovered from a malformed reply, because the next one omitted it"})
		}
	}
	return omitted
}

// markFailed leaves the chunks unreviewed, with the reason.
func (b *batch) markFailed(outcome *failure.Failure) {
	for _, claim := range b.recoveredClaims {
		b.finder.Findings.RecordDroppedClaim(claim, "its reply could not be parsed")
	}
	reason := outcome.Message
	if outcome.Kind != failure.LimitReached && outcome.Kind != failure.CircuitOpen && outcome.Kind != provider.NoKey {
		reason = fmt.Sprintf("no valid answer from the model (%s): %s", outcome.Kind, outcome.Message)
	}
	b.finder.ChunkLock.Lock()
	defer b.finder.ChunkLock.Unlock()
	for _, chunk := range b.chunks {
		chunk.FailureReason = reason
	}
}
