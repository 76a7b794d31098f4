// Package checktest runs table-driven tests of one check.
package checktest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/testutil"
	"github.com/org/loopward/internal/testutil/changetest"
	"github.com/org/loopward/judge"
)

// Case is an edit of one file. Before is empty for an added file. Expected lists
// the findings as "rule:line", sorted, without the rule's family, and with "?"
// after each one that does not block.
// It is an alias so that go vet accepts unkeyed table rows.
type Case = struct{ Path, Before, After, Expected string }

// RunCases runs check on all cases in one change, because git is the slow part.
func RunCases(t *testing.T, check judge.Check, cases []Case) {
	t.Helper()
	t.Parallel()
	before := testutil.Files{}
	after := testutil.Files{}
	for _, testCase := range cases {
		after[testCase.Path] = testCase.After
		if testCase.Before != "" {
			before[testCase.Path] = testCase.Before
		}
	}
	result := Run(t, check, changetest.FromFiles(t, before, after))
	if len(result.Gaps)+len(result.Notes) > 0 {
		t.Errorf("unexpected gaps %v or notes %v", result.Gaps, result.Notes)
	}
	for _, testCase := range cases {
		var summaries, messages []string
		for _, finding := range result.Findings {
			if finding.Path == testCase.Path {
				summaries = append(summaries, summarizeFinding(finding))
				messages = append(messages, finding.Message)
			}
		}
		slices.Sort(summaries)
		if actual := strings.Join(summaries, " "); actual != testCase.Expected {
			t.Errorf("%s: got %q, expected %q\n%s", testCase.Path, actual, testCase.Expected, strings.Join(messages, "\n"))
		}
	}
}

// Run runs check on c, and fails the test for a finding that check.Rules does not declare.
func Run(t *testing.T, check judge.Check, c *change.Change) judge.Result {
	t.Helper()
	result := check.Run(t.Context(), judge.Input{Change: c})
	for _, finding := range result.Findings {
		isDeclared := slices.ContainsFunc(check.Rules, func(rule judge.Rule) bool {
			return rule.ID == finding.Rule || rule.ID == finding.Family()+"/*"
		})
		if !isDeclared {
			t.Errorf("check %q reported rule %q, which is not in its Rules", check.Name, finding.Rule)
		}
	}
	return result
}

func summarizeFinding(finding judge.Finding) string {
	summary := fmt.Sprintf("%s:%d", strings.TrimPrefix(finding.Rule, finding.Family()+"/"), finding.Line)
	if !finding.Blocks(judge.DefaultThreshold) {
		summary += "?"
	}
	return summary
}

// FormatWorkflow returns a workflow whose first step is on line 6.
func FormatWorkflow(steps ...string) string {
	return "on: push\njobs:\n  build:\n    runs-on: ubuntu-latest\n    steps:\n      " + strings.Join(steps, "\n      ") + "\n"
}

// NewAddedFile returns the diff that adds a file with the given path and content.
func NewAddedFile(path, content string) *change.File {
	var hunk change.Hunk
	for line := range strings.Lines(content) {
		hunk.Lines = append(hunk.Lines, change.Line{Text: strings.TrimSuffix(line, "\n"), New: len(hunk.Lines) + 1, Op: change.Add})
	}
	return &change.File{Path: path, Status: change.Added, Hunks: []change.Hunk{hunk}}
}
