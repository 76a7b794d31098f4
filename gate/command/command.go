// Package command parses the /loopward commands in a comment. It performs no
// authorization.
package command

import (
	"fmt"
	"strings"

	"github.com/org/loopward/internal/text"
)

// Prefix starts every command. It is matched case-insensitively.
const Prefix = "/loopward"

// ReasonPlaceholder stands for the user's reason in a suggested command.
const ReasonPlaceholder = "REASON"

// Verb is the name of a command.
type Verb string

// The commands.
const (
	Approve  Verb = "approve"
	Deny     Verb = "deny"
	Dismiss  Verb = "dismiss"
	Override Verb = "override"
	Review   Verb = "review"
	Status   Verb = "status"
	Help     Verb = "help"
)

// Spec describes one command.
type Spec struct {
	Verb Verb
	// Arguments are in the notation of a manual page.
	Arguments   string
	Description string
}

// FormatUsage returns the command's synopsis.
func (f Spec) FormatUsage() string {
	return strings.TrimSpace(Prefix + " " + string(f.Verb) + " " + f.Arguments)
}

// Specs lists every command, for help and reference pages.
var Specs = []Spec{
	{Approve, "[GATE] SHA", "Approve a gate, or all that you may approve, for that commit's change."},
	{Deny, "[GATE] REASON", "Hold a gate, or all that you may approve, until you approve."},
	{Dismiss, "ID REASON", "Waive one finding until its code changes. A reply to its inline comment needs no ID."},
	{Override, "SHA REASON", "Pass that commit's change in spite of its verdict."},
	{Review, "", "Retry what went unreviewed."},
	{Status, "", "Say where the pull request stands."},
	{Help, "", "List the commands."},
}

// Command is one parsed command.
type Command struct {
	// Verb is empty if the word after the prefix is not a known command.
	Verb Verb `json:"verb"`
	// Gate is the gate argument of approve. For deny it stays in Reason as the first
	// word, because only the policy defines the valid gate names.
	Gate string `json:"gate,omitempty"`
	// SHA is a lowercase commit SHA prefix of at least 12 digits.
	SHA string `json:"sha,omitempty"`
	// FindingID is the finding ID argument of dismiss.
	FindingID string `json:"finding,omitempty"`
	// Reason is the user's free text, truncated to 300 bytes.
	Reason string `json:"reason,omitempty"`
	// SyntaxError is the syntax error of a malformed command, which has no effect. It
	// never contains user input.
	SyntaxError string `json:"problem,omitempty"`
}

const (
	// abbreviatedSHALength is the length at which GitHub abbreviates a commit.
	abbreviatedSHALength = 7
	minSHALength         = 12
	maxSHALength         = 64
	maxGateNameLength    = 40
	maxReasonBytes       = 300
)

// IsGateName reports whether s is a valid gate argument: lowercase letters, digits
// and hyphens, and not a possible commit SHA.
func IsGateName(s string) bool {
	return s != "" && len(s) <= maxGateNameLength && !looksLikeSHA(s) &&
		strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

func isHex(s string) bool {
	return s != "" && len(s) <= maxSHALength && strings.Trim(s, "0123456789abcdef") == ""
}

func looksLikeSHA(s string) bool { return len(s) >= abbreviatedSHALength && isHex(s) }

// parseWords parses the words that follow the prefix.
func parseWords(words []string, defaultFindingID string) Command {
	if len(words) == 0 {
		return Command{Verb: Help}
	}
	for _, form := range Specs {
		if Verb(normalizeArgument(words[0])) != form.Verb {
			continue
		}
		c := Command{Verb: form.Verb}
		if problem := c.parseArguments(words[1:], defaultFindingID); problem != "" {
			return Command{Verb: form.Verb, SyntaxError: fmt.Sprintf("%s The form is: %s", problem, form.FormatUsage())}
		}
		return c
	}
	return Command{SyntaxError: "That is no command. For the list: " + Prefix + " help"}
}

// parseArguments sets the command's fields from args, or returns a syntax error.
func (c *Command) parseArguments(args []string, defaultFindingID string) (problem string) {
	switch c.Verb {
	case Approve:
		if len(args) > 0 && (IsGateName(normalizeArgument(args[0])) || (len(args) > 1 && !looksLikeSHA(normalizeArgument(args[0])))) {
			c.Gate = normalizeArgument(args[0])
			args = args[1:]
		}
		// Extra words could make the approval conditional ("once CI is green").
		if len(args) > 1 || (c.Gate != "" && !IsGateName(c.Gate)) {
			return "An approval takes a gate and a commit, and no other words."
		}
		if len(args) == 1 {
			return c.setSHA(args[0])
		}
	case Deny:
		return c.setReason(args)
	case Dismiss:
		// A reason can start with a hexadecimal word, such as "bad", so the length decides.
		hasID := len(args) > 0 && isHex(normalizeArgument(args[0])) && len(normalizeArgument(args[0])) == len(defaultFindingID)
		if defaultFindingID != "" && !hasID {
			c.FindingID = defaultFindingID
			return c.setReason(args)
		}
		if len(args) == 0 || !isHex(normalizeArgument(args[0])) {
			return "Name the finding by its id."
		}
		c.FindingID = normalizeArgument(args[0])
		return c.setReason(args[1:])
	case Override:
		if len(args) == 0 {
			return c.setSHA("")
		}
		if problem := c.setSHA(args[0]); problem != "" {
			return problem
		}
		return c.setReason(args[1:])
	}
	return ""
}

func (c *Command) setSHA(word string) (problem string) {
	c.SHA = normalizeArgument(word)
	if len(c.SHA) < minSHALength || !isHex(c.SHA) {
		return fmt.Sprintf("Name the commit by %d or more digits.", minSHALength)
	}
	return ""
}

func (c *Command) setReason(words []string) (problem string) {
	c.Reason = text.Truncate(strings.Join(words, " "), maxReasonBytes)
	if c.Reason == "" {
		return "Give a reason."
	}
	if strings.EqualFold(strings.Trim(c.Reason, "`<>[]\"'.,:;!"), ReasonPlaceholder) {
		return "Replace " + ReasonPlaceholder + " with your reason."
	}
	return ""
}

// normalizeArgument lowercases word and strips backticks and trailing punctuation.
func normalizeArgument(word string) string {
	return strings.Trim(strings.TrimRight(strings.ToLower(word), ".,:;!"), "`")
}
