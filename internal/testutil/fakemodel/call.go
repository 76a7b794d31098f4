package fakemodel

import (
	"net/http"
	"strconv"
	"strings"
)

// Call is one request, as the model saw it.
type Call struct {
	Model, Key string
	// User has the first message, and all tool results and messages after it.
	System, User string
	MaxTokens    int
	// HasNativeTools is true if the request defines tools in the provider's own format.
	HasNativeTools bool
	// Path, Header and Body are the HTTP request's.
	Path   string
	Header http.Header
	Body   string

	cancelled <-chan struct{}
}

// Pass says what a call asks for.
type Pass string

// The passes. Review and Lines both look for defects.
const (
	Review Pass = "review"
	Lines  Pass = "lines"
	Verify Pass = "verify"
	Intent Pass = "intent"
)

// Pass tells the pass from the form of answer that the prompt asks for.
func (c Call) Pass() Pass {
	switch {
	case strings.Contains(c.System, `"verdicts"`):
		return Verify
	case strings.Contains(c.System, `"criteria"`):
		return Intent
	case strings.Contains(c.System, "NO DEFECTS"):
		return Lines
	}
	return Review
}

// Tokens is the input that the server charges for the call.
func (c Call) Tokens() int { return countTokens(c.System) + countTokens(c.User) }

// countTokens counts four bytes a token.
func countTokens(s string) int { return (len(s) + 3) / 4 }

// Line is an added line that a prompt shows.
type Line struct {
	Path   string
	Number int
	Text   string
}

// Added returns the added lines that the call puts up for review.
func (c Call) Added() []Line {
	var added []Line
	var path string
	for line := range strings.SplitSeq(c.User, "\n") {
		if name, ok := strings.CutPrefix(line, "=== "); ok {
			path = name[:max(0, strings.LastIndex(name, " ("))]
		}
		digits, code, found := strings.Cut(line, "+ ")
		if number, err := strconv.Atoi(digits); found && err == nil {
			added = append(added, Line{path, number, code})
		}
	}
	return added
}

// Question is a finding that a call to the verifier asks about.
type Question struct {
	ID string
	// Gone says that the code which the finding quotes is no longer there.
	Gone bool
}

// Questions returns the findings that the verifier must rule on.
func (c Call) Questions() []Question {
	var questions []Question
	for line := range strings.SplitSeq(c.User, "\n") {
		if rest, ok := strings.CutPrefix(line, "Finding "); ok {
			id, _, _ := strings.Cut(rest, " ")
			questions = append(questions, Question{ID: id, Gone: strings.HasSuffix(rest, "is gone")})
		}
	}
	return questions
}
