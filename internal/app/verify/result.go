package verify

import (
	"fmt"
	"strings"

	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

// Result is the verification result for one commit range.
type Result struct {
	// Verified is true if Problem is empty for every change.
	Verified   bool   `json:"verified"`
	Repository string `json:"repository"`
	Since      string `json:"since"`
	Head       string `json:"head"`
	// Changes are newest first.
	Changes []Change `json:"changes"`
}

// VerdictSource is the source of a verdict.
type VerdictSource string

// VerdictSource values.
const (
	SourceStatus VerdictSource = "status"
	SourceRecord VerdictSource = "saved record"
)

// Change is one merged pull request, or one commit pushed without a pull request.
type Change struct {
	Commits []string `json:"commits"`
	Number  int      `json:"number,omitempty"`
	Title   string   `json:"title"`
	// Head is the SHA of the pull request's head commit, which loopward reviewed.
	Head   string        `json:"head,omitempty"`
	Source VerdictSource `json:"proof,omitempty"`
	// Problem is the reason that verification failed, or empty if it succeeded.
	Problem  string    `json:"problem,omitempty"`
	Override *Override `json:"override,omitempty"`
}

// Override records that a user overrode the change's verdict. By and Verdict are empty if the
// ledger is missing.
type Override struct {
	By      string        `json:"by,omitempty"`
	Verdict judge.Outcome `json:"verdict,omitempty"`
	Reason  string        `json:"reason"`
}

// Text formats one line per change, followed by the overall result.
func (r *Result) Text() string {
	var b strings.Builder
	writeLine := func(format string, args ...any) {
		b.WriteString(text.SanitizeLine(fmt.Sprintf(format, args...)) + "\n")
	}
	failedCount := 0
	overrideCount := 0
	for _, c := range r.Changes {
		state := "ok"
		detail := ""
		title := text.Truncate(c.Title, 80)
		switch o := c.Override; {
		case c.Problem != "":
			state = "FAILED"
			detail = c.Problem
			failedCount++
		case o != nil:
			state = "override"
			detail = o.Reason
			if o.By != "" {
				detail = fmt.Sprintf("%s passed a change that was %s: %s", o.By, o.Verdict, o.Reason)
			}
			overrideCount++
		}
		if c.Number != 0 {
			title = fmt.Sprintf("#%d %s", c.Number, title)
		}
		if c.Source == SourceRecord {
			title += " (by its saved record)"
		}
		writeLine("%-8s  %.12s  %s", state, c.Commits[0], title)
		if detail != "" {
			writeLine("          %s", detail)
		}
	}
	rangeLabel := fmt.Sprintf("%s in %.12s..%.12s", text.FormatCount(len(r.Changes), "change"), r.Since, r.Head)
	if r.Verified {
		writeLine("Verified: %s, %d by override.", rangeLabel, overrideCount)
	} else {
		writeLine("Not verified: %d of %s had no pass. %d passed by override.", failedCount, rangeLabel, overrideCount)
	}
	return b.String()
}
