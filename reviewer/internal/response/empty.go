package response

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/org/loopward/reviewer/internal/source"
)

// maxProseBytes allows a code fence and a polite sentence or two beside an empty
// list, but not a review in prose.
const maxProseBytes = 300

func compileLazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	echoedPromptPattern = compileLazily(`(?m)^(?:diff --git |@@ |\+|=== |</?data-|\d+\+ )`)
	inabilityPattern    = compileLazily(`(?i)\b(?:cannot|can['’]t|could ?n['’o]t|unable to|not able to|won['’]t|will not) (?:\w+ )?(?:review|help|assist|comply|read|access|analy[sz]e)`)
	apologyPattern      = compileLazily(`(?i)^\s*(?:sorry|I\b)[^{]{0,400}$`)
	negationPattern     = compileLazily(`(?i)(?:\b(?:no|not|nothing|none|without)|n['’]t) [^.;:\n]*`)
	defectPattern       = compileLazily(`(?i)\b(?:critical|severity|vulnerab|however|line \d)|\w\.\w+:\d|"error"\s*:`)
	errorFieldPattern   = compileLazily(`error|refusal|defect|issue|bug|block`)

	successWords = []string{"clean", "ok", "pass", "passed", "approve", "approved", "lgtm", "none", "no_findings", "no_defects", "complete", "success"}
)

// IsRefusal reports whether a reply that could not be parsed declines the task.
func IsRefusal(reply string) bool {
	return apologyPattern().MatchString(reply) && inabilityPattern().MatchString(reply)
}

// validateEmptyList accepts an empty list only if nothing else in the reply
// contradicts it, because this answer lets code pass. A false alarm costs one repair.
func validateEmptyList(findings list, promptText string) error {
	for _, container := range findings.containers {
		for field, value := range container {
			if contradictsEmptyList(strings.ToLower(field), string(value)) {
				return fmt.Errorf("the list of findings is empty, but %q says something else: put each defect in the list, and add no other field", field)
			}
		}
	}
	switch prose := strings.Trim(strings.Replace(source.StripWhitespace(findings.prose), "```json", "", 1), "`"); {
	case prose == "":
		return nil
	case echoedPromptPattern().MatchString(findings.prose), strings.Contains(source.StripWhitespace(promptText), `"findings":[]`):
		return errors.New("the reply may be repeating the change: send the JSON object alone")
	case len(prose) > maxProseBytes, suggestsProblem(findings.prose):
		return errors.New("the list of findings is empty, but the text around it says more: put each defect in the list, and send the JSON object alone")
	}
	return nil
}

func contradictsEmptyList(field, rawJSON string) bool {
	switch value := strings.ToLower(strings.Trim(source.StripWhitespace(rawJSON), `"`)); {
	case field == "addressed", slices.Contains([]string{"", "null", "[]", "{}"}, value):
		return false
	case field == "tool":
		return !slices.Contains(noToolNames, value)
	case slices.Contains(successWords, field):
		return value != "true"
	case field == "verdict", field == "status", field == "result":
		return !slices.Contains(successWords, value)
	case errorFieldPattern().MatchString(field):
		return !slices.Contains([]string{"false", "0", "none"}, value)
	}
	return rawJSON[0] == '[' || rawJSON[0] == '{' || suggestsProblem(rawJSON)
}

// suggestsProblem reports whether prose says that the review failed, or mentions
// a defect without negating it.
func suggestsProblem(prose string) bool {
	return inabilityPattern().MatchString(prose) || defectPattern().MatchString(negationPattern().ReplaceAllString(prose, ""))
}
