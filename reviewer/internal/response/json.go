// Package response parses a model's replies. It fails closed: a reply is read
// as "no defects" only if it says that and nothing else.
package response

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// maxParseErrors bounds the search for JSON in a reply that is full of braces.
const maxParseErrors = 200

// object is one JSON object of a reply.
type object map[string]json.RawMessage

// stripReasoning removes a draft in tags such as <think>. Some servers send only
// the closing tag, on a line of its own, which no JSON string can contain.
func stripReasoning(reply string) (string, error) {
	reply = strings.TrimSpace(strings.TrimPrefix(reply, "\ufeff"))
	for _, tag := range []string{"think", "thinking", "thought", "reasoning"} {
		if strings.HasPrefix(reply, "<"+tag+">") {
			_, answer, isClosed := strings.Cut(reply, "</"+tag+">")
			if !isClosed {
				return "", fmt.Errorf("the reply ends inside its <%s> block", tag)
			}
			return answer, nil
		}
	}
	if draft, answer, isClosed := strings.Cut(reply, "\n</think>"); isClosed && !strings.HasPrefix(draft, "{") {
		return answer, nil
	}
	return reply, nil
}

// findObjects returns the JSON objects of an answer that have a field, and the
// text around them. It never repairs JSON, which could lose a finding: a field
// that appears anywhere else, or twice, is an error.
func findObjects(answer, field string) (objects []object, prose string, err error) {
	var otherText strings.Builder
	var firstParseError error
	remaining := answer
	for errorCount := 0; errorCount < maxParseErrors; {
		start := strings.IndexByte(remaining, '{')
		if start < 0 {
			break
		}
		var parsed object
		decoder := json.NewDecoder(strings.NewReader(remaining[start:]))
		length := 1
		if err := decoder.Decode(&parsed); err == nil {
			length = int(decoder.InputOffset())
		} else {
			errorCount++
			if firstParseError == nil {
				firstParseError = err
			}
		}
		otherText.WriteString(remaining[:start])
		if parsed[field] != nil {
			objects = append(objects, parsed)
		} else {
			otherText.WriteString(remaining[start : start+length])
		}
		remaining = remaining[start+length:]
	}
	switch fieldCount := countField(answer, field); {
	case len(objects) > 0 && fieldCount == len(objects):
		return objects, otherText.String() + remaining, nil
	case fieldCount > 0 && firstParseError != nil:
		return nil, "", fmt.Errorf("the reply is not valid JSON: %w", firstParseError)
	case fieldCount > 0:
		return nil, "", fmt.Errorf("the reply must have %q once, at the top level of its object", field)
	}
	return nil, "", fmt.Errorf("the reply has no JSON object with %q", field)
}

// countField counts a field's name, in any letter case, outside valid strings.
func countField(answer, field string) int {
	count := 0
	remaining := strings.ToLower(answer)
	for {
		before, after, found := strings.Cut(remaining, `"`+field+`"`)
		if !found {
			return count
		}
		if !strings.HasSuffix(before, `\`) && strings.HasPrefix(strings.TrimSpace(after), ":") {
			count++
		}
		remaining = after
	}
}

// list is the items of one array field, from every object of a reply that has it.
type list struct {
	items, containers []object
	prose             string
}

func parseList(reply, field string) (list, error) {
	answer, err := stripReasoning(reply)
	if err != nil {
		return list{}, err
	}
	containers, prose, err := findObjects(answer, field)
	if err != nil {
		return list{}, err
	}
	parsed := list{containers: containers, prose: prose}
	for _, container := range containers {
		var items []object
		if err := json.Unmarshal(container[field], &items); err != nil || items == nil {
			return list{}, fmt.Errorf("%q is not an array of objects in the requested form", field)
		}
		parsed.items = append(parsed.items, items...)
	}
	return parsed, nil
}

// getString returns a field that is a string, and "" for any other value.
func (o object) getString(field string) string {
	var value string
	_ = json.Unmarshal(o[field], &value)
	return value
}

// getStrings returns a field that is an array of strings, and nil for any other value.
func (o object) getStrings(field string) []string {
	var values []string
	if json.Unmarshal(o[field], &values) != nil {
		return nil
	}
	return values
}

// getKeyword returns a string field in lower case.
func (o object) getKeyword(field string) string {
	return strings.ToLower(strings.TrimSpace(o.getString(field)))
}

var digitsPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d{1,9}`) })

// getLineNumber also accepts "12" and "12-14".
func (o object) getLineNumber(field string) int {
	number, _ := strconv.Atoi(string(digitsPattern().Find(o[field])))
	return number
}

// minConfidence stands for a stated confidence of 0, because 0 means unknown.
const minConfidence = 0.01

// getConfidence reads a fraction or a percentage. It returns 0 for anything else.
func (o object) getConfidence() float64 {
	confidence, err := strconv.ParseFloat(strings.Trim(string(o["confidence"]), `"% `), 64)
	if confidence > 1 {
		confidence /= 100
	}
	if isInRange := confidence >= 0 && confidence <= 1; err != nil || !isInRange {
		return 0
	}
	return max(minConfidence, confidence)
}
