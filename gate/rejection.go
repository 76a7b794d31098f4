package gate

// RejectionKind identifies why an approval or a command has no effect. The
// values are stored. Each comment below lists the fields of Rejection that the
// kind sets.
type RejectionKind string

// The action itself is invalid.
const (
	RejectionReviewDismissed  RejectionKind = "review-dismissed"
	RejectionLabelEdited      RejectionKind = "label-edited"
	RejectionLabelRemoved     RejectionKind = "label-removed"
	RejectionCommentEdited    RejectionKind = "comment-edited"
	RejectionMalformedCommand RejectionKind = "malformed-command" // Detail
	RejectionMissingCommit    RejectionKind = "missing-commit"
	RejectionMissingGateName  RejectionKind = "missing-gate-name" // Gate
)

// The user is not authorized.
const (
	RejectionBot                    RejectionKind = "bot"
	RejectionUnknownAccount         RejectionKind = "unknown-account"
	RejectionPermissionLookupFailed RejectionKind = "permission-lookup-failed" // Login
	RejectionInsufficientPermission RejectionKind = "insufficient-permission"  // Login, Required, Actual
	RejectionNotApprover            RejectionKind = "not-approver"             // Login, Names
	RejectionTeamLookupFailed       RejectionKind = "team-lookup-failed"       // Team
	RejectionSelfApprovalForbidden  RejectionKind = "self-approval-forbidden"
	RejectionAuthorNotAdmin         RejectionKind = "author-not-admin"
	RejectionAuthorMissingCommit    RejectionKind = "author-missing-commit"
	RejectionPusher                 RejectionKind = "pusher"          // Login, Commit
	RejectionAgentRequester         RejectionKind = "agent-requester" // Login
)

// The approval is stale, or cannot be bound to the current change.
const (
	RejectionMultipleHeads     RejectionKind = "multiple-heads"
	RejectionBeforePublication RejectionKind = "before-publication"
	RejectionBeforeRequest     RejectionKind = "before-request" // Gate
	RejectionEarlierCommit     RejectionKind = "earlier-commit"
	RejectionUnknownCommit     RejectionKind = "unknown-commit"
	RejectionAmbiguousCommit   RejectionKind = "ambiguous-commit"
	RejectionBaseMoved         RejectionKind = "base-moved"
	RejectionRetargeted        RejectionKind = "retargeted"
	RejectionTriggersChanged   RejectionKind = "triggers-changed" // Commit
	RejectionDifferentChange   RejectionKind = "different-change" // Commit
)

// The user retracted the approval.
const (
	RejectionLaterDenial          RejectionKind = "later-denial"           // Login
	RejectionLaterChangeRequest   RejectionKind = "later-change-request"   // Login
	RejectionLaterReviewDismissed RejectionKind = "later-review-dismissed" // Login
)

// The action does not apply to its gate or finding.
const (
	RejectionDenyMode         RejectionKind = "deny-mode"          // Gate
	RejectionMethodNotAllowed RejectionKind = "method-not-allowed" // Gate, Method
	RejectionSecretInHistory  RejectionKind = "secret-in-history"  // Gate
	RejectionNoGateRaised     RejectionKind = "no-gate-raised"
	RejectionGateNotRaised    RejectionKind = "gate-not-raised" // Gate
	RejectionUnknownGate      RejectionKind = "unknown-gate"    // Gate, Names
	RejectionGateFinding      RejectionKind = "gate-finding"    // Gate
	RejectionUnknownFinding   RejectionKind = "unknown-finding" // Finding
)

// The model must not be called.
const (
	RejectionModelGated    RejectionKind = "model-gated" // Gate
	RejectionInvalidPolicy RejectionKind = "invalid-policy"
	RejectionDraft         RejectionKind = "draft"
)

// Rejection is the typed reason why an approval or a command has no effect.
// A nil *Rejection means that it is accepted.
type Rejection struct {
	Kind    RejectionKind  `json:"kind"`
	Gate    string         `json:"gate,omitempty"`
	Login   string         `json:"login,omitempty"`
	Team    string         `json:"team,omitempty"`
	Commit  string         `json:"commit,omitempty"`
	Finding string         `json:"finding,omitempty"`
	Method  ApprovalMethod `json:"method,omitempty"`
	// Required is the minimum role for the action, and Actual is the role of Login.
	Required Permission `json:"required,omitempty"`
	Actual   Permission `json:"actual,omitempty"`
	// Names lists the valid approvers or gates.
	Names []string `json:"names,omitempty"`
	// Detail is the command parser's error message.
	Detail string `json:"detail,omitempty"`
}

func rejectIf(condition bool, rejection Rejection) *Rejection {
	if !condition {
		return nil
	}
	return new(rejection)
}

// isLookupFailure reports whether the user's authorization is unknown. Their
// approval is then ignored, and their veto stays in effect.
func (r *Rejection) isLookupFailure() bool {
	return r != nil && (r.Kind == RejectionPermissionLookupFailed || r.Kind == RejectionTeamLookupFailed)
}

// isDefinitive reports whether r is a rejection other than a lookup failure.
func (r *Rejection) isDefinitive() bool { return r != nil && !r.isLookupFailure() }
