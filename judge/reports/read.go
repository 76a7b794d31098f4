package reports

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/reports/coverage"
	"github.com/org/loopward/judge/reports/evidence"
	"github.com/org/loopward/judge/reports/lint"
)

// OriginResult is the result of evaluating the sources of one origin.
type OriginResult struct {
	Origin string `json:"origin"`
	// SatisfiedArtifacts lists the Artifact pattern of each expected report that these
	// sources satisfy.
	SatisfiedArtifacts []string        `json:"answers,omitempty"`
	Findings           []judge.Finding `json:"findings,omitempty"`
	Gaps               []judge.Gap     `json:"gaps,omitempty"`
	Notes              []string        `json:"notes,omitempty"`
	Summaries          []Summary       `json:"summaries,omitempty"`
	// CommandDigests lists the digests of the policy's commands that have a result here.
	CommandDigests []string            `json:"ran,omitempty"`
	TestStatus     evidence.TestStatus `json:"facts,omitzero"`
	// Rows contains the rows of the verdict's summary table.
	Rows []judge.Summary `json:"rows,omitempty"`
	// Coverage is nil if no source measured it, or if IsCoverageDropped is true because it
	// did not fit in the cache.
	Coverage          coverage.ChangedLines `json:"coverage,omitzero"`
	IsCoverageDropped bool                  `json:"coverage_dropped,omitempty"`
}

var (
	errUnknownFormat     = errors.New("unknown report format")
	errUnsupportedReport = fmt.Errorf("%w: supported formats are loopward evidence reports, JUnit XML, a test runner's output, "+
		"LCOV, Cobertura, JaCoCo, Go coverage profiles, SARIF, checkstyle XML, rdjson, ESLint's JSON and the text output of compilers and linters", errUnknownFormat)
)

// evaluateOrigin evaluates the sources that belong to origin.
func evaluateOrigin(c *change.Change, settings Settings, origin string, sources []Source, mask func(string) string) OriginResult {
	r := OriginResult{Origin: origin}
	var unrecognizedFiles []string
	artifactHasReport := map[string]bool{} // each job of a matrix must upload a report
	for _, s := range sources {
		kind, err := r.readSource(c, settings, s, mask)
		if errors.Is(err, errUnknownFormat) && s.inContainer && !hasReportExtension(s) {
			unrecognizedFiles = append(unrecognizedFiles, s.Name)
			continue
		}
		artifactHasReport[s.getOrigin()] = true
		if err != nil {
			r.Gaps = append(r.Gaps, judge.Gap{Subject: "report " + s.Name, Reason: err.Error(), Pending: s.Pending})
		}
		for _, expected := range settings.Reports {
			if expected.isSatisfiedBy(s, kind) && !slices.Contains(r.SatisfiedArtifacts, expected.Artifact) {
				r.SatisfiedArtifacts = append(r.SatisfiedArtifacts, expected.Artifact)
			}
		}
	}
	for _, s := range sources {
		if !artifactHasReport[s.getOrigin()] {
			artifactHasReport[s.getOrigin()] = true
			r.Gaps = append(r.Gaps, judge.Gap{Subject: "report " + s.getOrigin(), Reason: errUnsupportedReport.Error()})
		}
	}
	if len(unrecognizedFiles) > 0 && len(unrecognizedFiles) < len(sources) {
		r.Notes = append(r.Notes, fmt.Sprintf("Not read, as no known kind of report: %s in %s, such as %s.", text.FormatCount(len(unrecognizedFiles), "file"), origin, unrecognizedFiles[0]))
	}
	return r
}

// readSource detects the kind of s from its content and adds its results to r.
func (r *OriginResult) readSource(c *change.Change, settings Settings, s Source, mask func(string) string) (Kind, error) {
	isJSON := hasReportExtension(s) || strings.EqualFold(path.Ext(s.Name), ".json")
	switch {
	case s.Err != nil:
		return "", s.Err
	case s.Pending:
		return "", errors.New("the workflow that uploads the report has not completed yet")
	case len(s.Data) > maxPlainBytes && !isJSON:
		return "", fmt.Errorf("file size exceeds the limit of %d MiB: split the file or omit the test output", maxPlainBytes>>20)
	case evidence.IsReport(s.Data):
		return KindEvidence, r.readEvidence(c, settings.Commands, s)
	case coverage.IsReport(s.Data):
		return KindCoverage, r.readCoverage(c, s)
	case evidence.IsJUnit(s.Data):
		tests, err := evidence.ReadJUnit(s.Data)
		if err == nil {
			err = r.addTests(c, s, tests)
		}
		return KindTests, err
	}
	// Try test logs first: they contain lines such as "x.py:3: AssertionError", which also
	// parse as lint results.
	if (!isJSON && !strings.EqualFold(path.Ext(s.Name), ".xml")) || evidence.IsGoEvents(s.Data) {
		if tests, found := evidence.ReadLog(string(s.Data)); found {
			return KindTests, r.addTests(c, s, tests)
		}
		if hasTestLogName(s) {
			return "", fmt.Errorf("%w: the file name suggests a test log, but the file has no test runner summary and may be truncated; prefer JUnit XML", errUnknownFormat)
		}
	}
	report, err := lint.ParseReport(s.Name, s.Data)
	if errors.Is(err, lint.ErrNotReport) && bytes.Contains(s.Data, []byte("<testsuite")) {
		return KindTests, errors.New("unexpected text before the JUnit XML: write the report to a separate file")
	}
	if errors.Is(err, lint.ErrNotReport) {
		return "", errUnsupportedReport
	}
	if err == nil {
		result, counts := lint.Evaluate(c, report, mask)
		r.addResult(result)
		r.addFileToSummary(s, KindLint).addLint(counts)
	}
	return KindLint, err
}

// hasReportExtension reports whether s.Name has an extension that only lint reports
// use.
func hasReportExtension(s Source) bool {
	return slices.Contains([]string{".sarif", ".rdjson", ".rdjsonl"}, strings.ToLower(path.Ext(s.Name)))
}

// hasTestLogName reports whether s.Name suggests test output. It prevents an empty or
// truncated test log from being accepted as a clean lint report.
func hasTestLogName(s Source) bool {
	name := path.Base(s.Name)
	if s.inContainer && len(bytes.TrimSpace(text.Decode(s.Data))) == 0 {
		name += " " + path.Base(s.getOrigin()) // for an empty file, also use the artifact or directory name
	}
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	return !strings.Contains(strings.Join(words, " "), "lint") && slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"test", "tests", "pytest", "unittest", "jest", "vitest", "mocha", "junit"}, word)
	})
}

func (r *OriginResult) readEvidence(c *change.Change, commands []evidence.Command, s Source) error {
	report, err := evidence.ReadReport(s.Data)
	if err != nil {
		return err
	}
	evaluation := evidence.Evaluate(c, commands, report)
	if err := report.VerifyRevision(c); err != nil {
		// A patch has no commit id but may equal the report's commit, so count failures and
		// ignore successes.
		if c.Head == "" {
			r.addResult(evaluation.Result)
		}
		return err
	}
	r.addResult(evaluation.Result)
	r.TestStatus.Add(evaluation.TestStatus)
	r.Coverage = r.Coverage.Merge(evaluation.Coverage)
	r.CommandDigests = slices.Compact(slices.Sorted(slices.Values(append(r.CommandDigests, evaluation.CommandDigests...))))
	summary := r.addFileToSummary(s, KindEvidence)
	summary.Commit = report.Commit
	for _, run := range report.Runs {
		if !slices.Contains(summary.Commands, run.Name) && len(summary.Commands) < maxEntries {
			summary.Commands = append(summary.Commands, run.Name)
		}
		if run.Tests != nil {
			summary.addTests(*run.Tests)
		}
	}
	return nil
}

func (r *OriginResult) readCoverage(c *change.Change, s Source) error {
	lines, err := ReadCoverage(c, s.Data)
	if err == nil {
		r.Coverage = r.Coverage.Merge(lines)
		r.addFileToSummary(s, KindCoverage)
	}
	return err
}

// ReadCoverage returns the coverage of the lines that c adds, from the coverage report in data.
func ReadCoverage(c *change.Change, data []byte) (coverage.ChangedLines, error) {
	profile, err := coverage.Parse(data)
	if err != nil {
		return nil, err
	}
	return profile.MapToChange(c)
}

func (r *OriginResult) addTests(c *change.Change, s Source, tests evidence.TestResults) error {
	evidence.LocateFailures(c, tests.Failures)
	r.Findings = append(r.Findings, tests.BuildFindings(s.Name, c.Head)...)
	r.Findings = append(r.Findings, tests.BuildFlakyFindings(s.Name)...)
	r.TestStatus.Add(tests.GetStatus(s.Name))
	r.addFileToSummary(s, KindTests).addTests(tests)
	if tests.Unfinished {
		return errors.New("the test run was interrupted, crashed or failed outside its tests, or the file is truncated: run the tests to completion")
	}
	return nil
}

func (r *OriginResult) addResult(result judge.Result) {
	r.Findings = append(r.Findings, result.Findings...)
	r.Gaps = append(r.Gaps, result.Gaps...)
	r.Notes = append(r.Notes, result.Notes...)
	r.Rows = append(r.Rows, result.Summaries...)
}

// addFileToSummary increments the file count of the summary for kind, creating the
// summary if needed, and returns it.
func (r *OriginResult) addFileToSummary(s Source, kind Kind) *Summary {
	i := slices.IndexFunc(r.Summaries, func(other Summary) bool { return other.Kind == kind })
	if i < 0 {
		i = len(r.Summaries)
		r.Summaries = append(r.Summaries, Summary{Name: r.Origin, Kind: kind, Provenance: ProvenancePullRequestJob})
		if s.Local {
			r.Summaries[i].Provenance = ProvenanceFile
		}
	}
	r.Summaries[i].FileCount++
	return &r.Summaries[i]
}

// maskAndTruncate masks every string that comes from a report and then truncates it.
// The order matters: mask does not recognize a truncated secret.
func (r *OriginResult) maskAndTruncate(mask func(string) string) {
	const maxTextLength = 600
	texts := []*string{&r.TestStatus.PassingRun, &r.TestStatus.FailingRun, &r.TestStatus.EmptyRun}
	for i := range r.Findings {
		texts = append(texts, &r.Findings[i].Message, &r.Findings[i].Diff)
	}
	for i := range r.Rows {
		texts = append(texts, &r.Rows[i].Text)
	}
	for i := range r.Gaps {
		texts = append(texts, &r.Gaps[i].Subject, &r.Gaps[i].Reason)
	}
	for i := range r.Notes {
		texts = append(texts, &r.Notes[i])
	}
	for i := range r.Summaries {
		texts = append(texts, &r.Summaries[i].Commit)
		for j := range r.Summaries[i].Commands {
			texts = append(texts, &r.Summaries[i].Commands[j])
		}
	}
	for _, s := range texts {
		if *s != "" {
			*s = text.Truncate(mask(*s), maxTextLength)
		}
	}
}
