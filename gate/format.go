package gate

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/org/loopward/gate/command"
	"github.com/org/loopward/internal/text"
)

// commandFormatter formats comment commands for users to paste. Its methods
// return "" if hasPullRequest is false.
type commandFormatter struct {
	hasPullRequest bool
	// head is the full SHA, because an author can forge a prefix.
	head string
}

func (f commandFormatter) formatCommand(verb command.Verb, args ...string) string {
	if !f.hasPullRequest {
		return ""
	}
	return strings.Join(append([]string{command.Prefix, string(verb)}, args...), " ")
}

func (f commandFormatter) formatApprove(gateName string) string {
	return f.formatCommand(command.Approve, gateName, f.head)
}

func (f commandFormatter) formatOverride() string {
	return f.formatCommand(command.Override, f.head, command.ReasonPlaceholder)
}

func includeIf(condition bool, phrase string) string {
	if condition {
		return phrase
	}
	return ""
}

// joinWords joins words with commas and a final conjunction, as in "a, b and c".
func joinWords(words []string, conjunction string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " " + conjunction + " " + words[len(words)-1]
}

// extractFirstSentence returns the first sentence of message as one truncated line.
func extractFirstSentence(message string) string {
	const maxBytes = 160
	message = strings.Join(strings.Fields(message), " ")
	for i := range len(message) - 2 {
		if message[i:i+2] == ". " && 'A' <= message[i+2] && message[i+2] <= 'Z' {
			return text.Truncate(message[:i], maxBytes)
		}
	}
	return text.Truncate(message, maxBytes)
}

// formatSentence capitalizes phrase and ends it with a period.
func formatSentence(phrase string) string { return capitalizePhrase(terminateSentence(phrase)) }

func terminateSentence(phrase string) string {
	phrase = strings.TrimSpace(phrase)
	if !strings.HasSuffix(phrase, ".") && !strings.HasSuffix(phrase, "…") && !strings.HasSuffix(phrase, "?") {
		phrase += "."
	}
	return phrase
}

// capitalizePhrase leaves the name "loopward" in lower case.
func capitalizePhrase(phrase string) string {
	if phrase == "" || strings.HasPrefix(phrase, "loopward") {
		return phrase
	}
	first, size := utf8.DecodeRuneInString(phrase)
	return string(unicode.ToUpper(first)) + phrase[size:]
}
