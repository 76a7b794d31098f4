package modelrecord

import (
	"fmt"
	"strings"

	"github.com/org/loopward/judge"
	"github.com/org/loopward/reviewer/provider"
)

// Log is the audit record of one run of the model's review. All its text
// is masked, and none of it is escaped.
type Log struct {
	Model    string `json:"model"`
	Fallback string `json:"fallback,omitempty"`
	Verifier string `json:"verifier,omitempty"`
	// PromptHash identifies the prompts and the repository-wide instructions.
	PromptHash string   `json:"prompt_hash"`
	Ceilings   Ceilings `json:"ceilings"`
	// ChunkCount is the number of chunks that need a review. Reused of them had
	// a stored answer, and the rest were packed into BatchCount batches.
	ChunkCount int `json:"pieces"`
	Reused     int `json:"reused"`
	BatchCount int `json:"units"`

	Attempts  []Attempt  `json:"attempts,omitempty"`
	Jumps     []Jump     `json:"jumps,omitempty"`
	Decisions []Decision `json:"decisions,omitempty"`
	Grounding Grounding  `json:"grounding"`
	Verdicts  []Verdict  `json:"verdicts,omitempty"`
	Steps     []Step     `json:"steps,omitempty"`
	Round     Round      `json:"round"`
	// Intent is nil unless the description's criteria have been judged.
	Intent *Intent `json:"intent,omitempty"`
	// Notes are for the reader of the verdict, such as a blocking claim whose
	// quotation was not found. Show them unfolded.
	Notes []string `json:"notes,omitempty"`
}

// Attempt is one call to a model.
type Attempt struct {
	// Task identifies the session, as in "batch 2", "verify 1" or "intent".
	Task     string `json:"unit"`
	Strategy string `json:"strategy"`
	Model    string `json:"model"`
	// Failure is empty for a valid reply.
	Failure provider.Kind `json:"failure,omitempty"`
	Error   string        `json:"error,omitempty"`
	Usage   Usage         `json:"usage"`
}

// Jump is a switch from a strategy that failed to the next.
type Jump struct {
	Task    string        `json:"unit"`
	From    string        `json:"from"`
	To      string        `json:"to"`
	Failure provider.Kind `json:"failure"`
}

// Decision records the outcome for one finding or claim.
type Decision struct {
	// ID is empty for a claim that never became a finding.
	ID       string         `json:"id,omitempty"`
	Path     string         `json:"path"`
	Line     int            `json:"line"`
	Severity judge.Severity `json:"severity"`
	Category string         `json:"category,omitempty"`
	// Confidence is the finder's until the verifier has rated the finding.
	Confidence float64 `json:"confidence,omitempty"`
	Message    string  `json:"message"`
	Kept       bool    `json:"kept"`
	Reason     string  `json:"reason"`
}

// Grounding counts the quotations that were checked against the code.
type Grounding struct {
	// Verified includes Moved, the exact quotations with a wrong path or line.
	Verified int `json:"verified"`
	Moved    int `json:"moved"`
	Failed   int `json:"failed"`
	// Unchecked counts the claims that quote nothing, and those in replies
	// that could not be parsed.
	Unchecked int `json:"unchecked"`
	// Ratio is the verified share of all three, and 1 where there are none.
	Ratio float64 `json:"ratio"`
}

// Ruling is the verifier's answer on one finding.
type Ruling string

// The rulings. Refuted, Duplicate and Fixed close a finding.
const (
	Confirmed Ruling = "confirmed"
	Refuted   Ruling = "refuted"
	Duplicate Ruling = "duplicate"
	Fixed     Ruling = "fixed"
	NoRuling  Ruling = "none"
)

// Verdict is the verifier's full answer on one finding.
type Verdict struct {
	ID     string `json:"id"`
	Ruling Ruling `json:"ruling"`
	Reason string `json:"reason"`
	// Severity and Confidence are the verifier's own rating of a confirmed finding.
	Severity   judge.Severity `json:"severity,omitempty"`
	Confidence float64        `json:"confidence,omitempty"`
	// DuplicateOf is the id of the finding that this one was merged into.
	DuplicateOf string `json:"duplicate_of,omitempty"`
	// Path, Line and Quote give the code on which a finding was closed or lowered.
	Path  string `json:"path,omitempty"`
	Line  int    `json:"line,omitempty"`
	Quote string `json:"quote,omitempty"`
}

// Step is one use of a tool.
type Step struct {
	Task string   `json:"unit"`
	Call ToolCall `json:"call"`
	// Verified says that the result passed the tool's check. Otherwise
	// Problem says why not, or why the call was refused.
	Verified bool   `json:"verified"`
	Problem  string `json:"problem,omitempty"`
}

// StepsVerified counts the steps whose result passed its check.
func (l Log) StepsVerified() int {
	n := 0
	for _, step := range l.Steps {
		if step.Verified {
			n++
		}
	}
	return n
}

// Round lists, by id, how the model's findings changed in this run. Open
// includes New.
type Round struct {
	New   []string `json:"new,omitempty"`
	Fixed []string `json:"fixed,omitempty"`
	Open  []string `json:"open,omitempty"`
}

// ToolCall is the recorded form of one request to a tool.
type ToolCall struct {
	Tool    string `json:"tool"`
	Path    string `json:"path,omitempty"`
	Query   string `json:"query,omitempty"`
	Line    int    `json:"line,omitempty"`
	EndLine int    `json:"end_line,omitempty"`
}

// String writes the call on one line.
func (c ToolCall) String() string {
	if c.Line > 0 {
		c.Path += fmt.Sprintf(":%d", c.Line)
	}
	if c.Line > 0 && c.EndLine > c.Line {
		c.Path += fmt.Sprintf("-%d", c.EndLine)
	}
	return strings.Join(strings.Fields(c.Tool+" "+c.Path+" "+c.Query), " ")
}
