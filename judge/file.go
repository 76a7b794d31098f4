package judge

// FileStatus is the result of reviewing one file.
type FileStatus string

// Every changed file has exactly one of these statuses.
const (
	Reviewed   FileStatus = "reviewed"
	Excluded   FileStatus = "excluded"
	Unreviewed FileStatus = "unreviewed"
)

// Depth is the level at which the test comparison analysed a file.
type Depth string

// The depths, deepest first.
const (
	DepthSyntax Depth = "syntax"
	DepthTokens Depth = "tokens"
)

// File records the review of one changed file.
type File struct {
	Path    string     `json:"path"`
	OldPath string     `json:"old_path,omitempty"`
	Status  FileStatus `json:"status"`
	// Reason names the rule that excluded the file, or why it is unreviewed.
	Reason string `json:"reason,omitempty"`
	// Deferred is true if the file is unreviewed only because a gate or a draft
	// prevented the model call. That needs an approval, and is not an outage.
	Deferred bool `json:"held,omitempty"`
	// Depth is set for a file that contains tests.
	Depth Depth `json:"depth,omitempty"`
	// ID is change.File.ID. It binds an approval to this content.
	ID      string `json:"id"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
}

// Gap is an unreviewed input other than a file, such as a missing report or a
// failed check. A change with a gap passes only if a maintainer accepts the gap.
type Gap struct {
	// Subject names the report or the check.
	Subject string `json:"subject"`
	// Reason states the failure and the fix.
	Reason string `json:"reason"`
	// Pending is true if the gap closes when a running workflow completes.
	Pending bool `json:"pending,omitempty"`
	// Stack is the stack trace of the panic that caused the gap, if one did.
	Stack string `json:"stack,omitempty"`
}
