package reconciler

import (
	"context"
	"fmt"
	"slices"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/audit/ledger"
	"github.com/org/loopward/change"
	"github.com/org/loopward/gate"
	"github.com/org/loopward/internal/github"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/pipeline"
	"github.com/org/loopward/policy"
)

// recentLedgerCount is the number of recent pull requests whose ledgers the
// model review uses. They fit in one API request.
const recentLedgerCount = 25

// requestBuilder builds the pipeline request for a pull request.
type requestBuilder struct {
	bot   *Bot
	state *pullState
	// isPassive is the value of Target.Passive.
	isPassive bool
}

type preparedRequest struct {
	request pipeline.Request
	// runsDigest is the digest of the workflow runs that supplied the reports.
	runsDigest string
	// reportErrors are the API errors from collecting the reports.
	reportErrors []error
	// modelError is the result of Bot.ValidateModel.
	modelError error
}

func (b requestBuilder) buildRequest(ctx context.Context, diff *change.Change, snapshot *gate.Snapshot) (preparedRequest, error) {
	bot := b.bot
	pull := b.state.pull
	request := pipeline.Request{
		Change: diff, Snapshot: snapshot, Models: bot.Models, Mode: bot.Mode, Progress: bot.Progress,
		Subject:          audit.Subject{Repository: pull.Repo.String(), Number: pull.Number, Title: pull.Title, URL: pull.URL},
		VerifiedPins:     listVerifiedPins(ctx, bot.Client, diff, snapshot),
		Description:      pull.Title + "\n\n" + pull.Body,
		RetryOnlyIfAsked: b.isPassive && b.state.sticky.FailedChangeID == b.state.changeID,
		Recall:           func() []ledger.Ledger { return listRecentLedgers(ctx, bot.Client, pull) },
	}
	for _, issue := range pull.Issues {
		request.Issues = append(request.Issues, fmt.Sprintf("Issue %d: %s\n\n%s", issue.Number, issue.Title, issue.Body))
	}
	request.Ledger = loadLedger(&b.state.sticky)

	request.Policy, request.PolicyError = policy.Load(diff.Trusted)
	if request.PolicyError == nil && request.Policy.Source == "" && bot.LoadOrgPolicy != nil {
		data, err := bot.LoadOrgPolicy(ctx)
		if err != nil {
			return preparedRequest{}, fmt.Errorf("reading the organisation's policy: %w", err)
		}
		if data != nil {
			request.Policy, request.PolicyError = policy.Parse(pull.Repo.Owner+"/.github:"+policy.Path, data)
		}
	}
	if bot.Local != nil {
		request = bot.Local.applyTo(request)
	}
	var modelError error
	if bot.ValidateModel != nil && request.PolicyError == nil {
		modelError = bot.ValidateModel(request.Policy)
	}
	if modelError != nil {
		request.Gaps = append(request.Gaps, judge.Gap{Subject: "the workflow", Reason: modelError.Error()})
	}
	collected := collectReports(ctx, bot, b.state, request.Policy.Evidence, request.Ledger.Reports)
	request.Reports = slices.Concat(collected.sources, bot.Reports)
	if b.state.getInputReportsHead() == earlierHead {
		request.Gaps = append(request.Gaps, judge.Gap{
			Subject: "the reports input", Reason: "the job that passed in reports before has to run for this commit", Pending: true,
		})
	}

	prepared := preparedRequest{request: request, runsDigest: collected.runsDigest, reportErrors: collected.errs, modelError: modelError}
	addPublishedHistory(snapshot, b.state, bot.ButtonPresses)
	if err := addPermissions(ctx, bot, b.state, snapshot, request.Policy.Gating, request.Ledger.Gates); err != nil {
		return prepared, err
	}
	return prepared, addTeamMemberships(ctx, bot.Client, snapshot, request.Policy.Gating, diff)
}

// loadLedger returns the ledger in sticky, or a stopped ledger if it is lost.
// If decoding fails, it marks sticky as lost.
func loadLedger(sticky *github.StickyComment) ledger.Ledger {
	if sticky.IsTrusted {
		decoded, err := ledger.Decode(sticky.Ledger)
		if err == nil {
			return decoded
		}
		sticky.LostReason = err.Error()
		sticky.RunsDigest = ""
		sticky.InputReportsHead = ""
	}
	if sticky.LostReason == "" {
		return ledger.Ledger{}
	}
	return newLostLedger("The record of earlier rounds and spend is lost: " + sticky.LostReason + ".")
}

// newLostLedger returns a ledger whose loop is stopped with reason until a user approves.
func newLostLedger(reason string) ledger.Ledger {
	l := ledger.NewLostLedger()
	l.Loop.Stop.Reason = reason
	return l
}

// listRecentLedgers returns the trusted ledgers of other recent pull requests.
// They are optional context for the model, so errors are ignored.
func listRecentLedgers(ctx context.Context, client *github.Client, pull *github.Pull) []ledger.Ledger {
	recentPulls, _ := client.ListPulls(ctx, pull.Repo, github.ListOptions{Limit: recentLedgerCount, IncludeLedgers: true})
	var ledgers []ledger.Ledger
	for _, other := range recentPulls {
		if decoded, err := ledger.Decode(other.Ledger); err == nil && other.Number != pull.Number {
			ledgers = append(ledgers, decoded)
		}
	}
	return ledgers
}
