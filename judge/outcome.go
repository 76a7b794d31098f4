package judge

// Outcome is the verdict on a change.
type Outcome string

// The order of precedence is Blocked, Incomplete, NeedsHuman, Pass.
const (
	// Pass means that the score reached the threshold, every file is
	// reviewed or excluded, and every raised gate is approved.
	Pass Outcome = "pass"
	// Blocked means that the author has something to fix.
	Blocked Outcome = "blocked"
	// NeedsHuman means that a gate needs approval.
	NeedsHuman Outcome = "needs-human"
	// Incomplete means that something was not reviewed.
	Incomplete Outcome = "incomplete"
)

// Outcomes lists the outcomes in display order.
var Outcomes = []Outcome{Pass, Blocked, NeedsHuman, Incomplete}

// ExitUsage is the exit code for bad usage or configuration.
const ExitUsage = 2

// ExitCode returns the process exit code for the outcome.
func (o Outcome) ExitCode() int {
	switch o {
	case Pass:
		return 0
	case Blocked:
		return 1
	case NeedsHuman:
		return 3
	default:
		return 4
	}
}
