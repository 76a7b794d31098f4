package reconciler

import (
	"cmp"

	"github.com/org/loopward/audit"
	"github.com/org/loopward/audit/ledger"
	"github.com/org/loopward/pipeline"
	"github.com/org/loopward/policy"
)

// LocalOptions are the CLI's inputs to a review of a pull request.
type LocalOptions struct {
	// Thread names the local audit records of this pull request.
	Thread string
	// LastLedger is the ledger of the newest local record. Its model replies
	// are reused if it has made more calls than the ledger on GitHub.
	LastLedger ledger.Ledger
	// Checkpoint stores an unfinished record.
	Checkpoint func(*audit.Record) error
	// Policy, if not nil, replaces the base branch's policy.
	Policy *policy.Policy
	// Description, if not empty, replaces the pull request's description.
	Description string
	// ExpectedCI selects the evidence and reports that the review requires.
	ExpectedCI pipeline.ExpectedCI
}

// applyTo returns request with the options applied.
func (o *LocalOptions) applyTo(request pipeline.Request) pipeline.Request {
	if o.LastLedger.TotalUsage.Calls > request.Ledger.TotalUsage.Calls {
		request.Ledger.Review = o.LastLedger.Review
		request.Ledger.TotalUsage = o.LastLedger.TotalUsage
	}
	if o.Policy != nil {
		request.Policy = *o.Policy
		request.PolicyError = nil
	}
	request.Subject.Thread = o.Thread
	request.Checkpoint = o.Checkpoint
	request.Description = cmp.Or(o.Description, request.Description)
	return request.WithExpectedCI(o.ExpectedCI)
}
