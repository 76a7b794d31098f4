package reports

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge/reports/evidence"
	"github.com/org/loopward/judge/reports/lint"
)

// Kind is the category of a report.
type Kind string

// The kinds of report.
const (
	KindEvidence Kind = "evidence"
	KindTests    Kind = "tests"
	KindLint     Kind = "lint"
	KindCoverage Kind = "coverage"
)

// Provenance identifies the producer of a report. No value implies trust: the author
// of the change controls what its job reports.
type Provenance string

// The values of Provenance.
const (
	ProvenancePullRequestJob Provenance = "pull-request-job"
	ProvenanceFile           Provenance = "file"
)

// Summary is the audit record's entry for the reports of one kind and origin.
type Summary struct {
	// Name is the artifact's name, or the path or glob that was asked for.
	Name       string     `json:"name"`
	Kind       Kind       `json:"kind"`
	Provenance Provenance `json:"from"`
	FileCount  int        `json:"files"`
	// Cached is true if an earlier run for the same head read the reports.
	Cached bool `json:"remembered,omitempty"`
	// Commit is the commit that the evidence job checked out, in CI a test merge.
	Commit   string                `json:"commit,omitempty"`
	Commands []string              `json:"commands,omitempty"`
	Tests    *evidence.TestResults `json:"tests,omitempty"`
	Lint     *lint.Counts          `json:"lint,omitempty"`
}

// String formats the summary as one line of plain text.
func (s Summary) String() string {
	var parts []string
	if s.Kind == KindEvidence {
		parts = append(parts, fmt.Sprintf("ran %s at %.12s", cmp.Or(strings.Join(s.Commands, ", "), "no command"), s.Commit))
	}
	if s.Kind == KindCoverage {
		parts = append(parts, "coverage")
	}
	if s.Tests != nil {
		parts = append(parts, "tests: "+s.Tests.String())
	}
	if counts := s.Lint; counts != nil {
		parts = append(parts, fmt.Sprintf("%s and %s in the change, %d elsewhere",
			text.FormatCount(counts.Errors, "error"), text.FormatCount(counts.Warnings, "warning"), counts.OnUnchangedLines))
		if counts.Unmatched+counts.Ambiguous > 0 {
			parts = append(parts, fmt.Sprintf("%d for unknown paths, %d for ambiguous ones", counts.Unmatched, counts.Ambiguous))
		}
	}
	provenance := "from " + text.FormatCount(s.FileCount, "file") + " handed to the review"
	if s.Provenance == ProvenancePullRequestJob {
		provenance = "from the pull request's own job"
	}
	if s.Cached {
		provenance += ", read earlier"
	}
	return fmt.Sprintf("%s: %s (%s)", s.Name, strings.Join(parts, "; "), provenance)
}

func (s *Summary) addTests(tests evidence.TestResults) {
	if s.Tests == nil {
		s.Tests = &evidence.TestResults{}
	}
	// The names are already reported as findings.
	tests.Failures = nil
	tests.FlakyTests = nil
	s.Tests.Add(tests)
}

func (s *Summary) addLint(counts lint.Counts) {
	if s.Lint == nil {
		s.Lint = &lint.Counts{}
	}
	s.Lint.Total += counts.Total
	s.Lint.Errors += counts.Errors
	s.Lint.Warnings += counts.Warnings
	s.Lint.OnUnchangedLines += counts.OnUnchangedLines
	s.Lint.Unmatched += counts.Unmatched
	s.Lint.Ambiguous += counts.Ambiguous
}
