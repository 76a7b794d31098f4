package evidence

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge/reports/coverage"
)

// FormatVersion is the version of the report that this release writes.
const FormatVersion = 1

// ArtifactName is the name under which CI uploads the report. The jobs of a matrix
// each add a suffix.
const ArtifactName = "loopward-evidence"

// Report is the JSON document that `loopward evidence` writes.
type Report struct {
	FormatVersion int `json:"loopward_evidence"`
	// Head is the pull request's head commit. Commit is the checked-out commit, in CI a
	// test merge. Base is the commit whose policy defined the commands.
	Head   string `json:"head"`
	Commit string `json:"commit"`
	Base   string `json:"base"`
	// InCIJob is true if the commands ran in a CI job. Files that the job added to its
	// working tree, such as installed packages, are not uncommitted changes.
	InCIJob bool `json:"job,omitempty"`
	// UncommittedHashes maps each working tree file that differed from Commit to its
	// HashContent value, and OutputHashes does so for each file that the commands wrote.
	// ReportPath is the path of the report, if it is inside the working tree.
	UncommittedHashes map[string]string `json:"uncommitted,omitempty"`
	OutputHashes      map[string]string `json:"outputs,omitempty"`
	ReportPath        string            `json:"self,omitempty"`
	Runs              []Run             `json:"runs"`
}

// Run is the result of one command.
type Run struct {
	Name string `json:"name"`
	// Digest is the Command.ComputeDigest value of the executed command.
	Digest string `json:"digest"`
	// ExitCode is nil if the command did not exit normally.
	ExitCode *int `json:"exit_code"`
	// Error is the reason that the run has no usable result, such as a timeout.
	Error           string      `json:"error,omitempty"`
	DurationSeconds float64     `json:"seconds"`
	Assertions      []Assertion `json:"assertions,omitempty"`
	// Tests is set if JUnit XML or the output gave counts.
	Tests *TestResults `json:"tests,omitempty"`
	// Output is the tail of the command's output, with secrets masked.
	Output    string          `json:"output,omitempty"`
	BaseTests *BaseTestResult `json:"base_tests,omitempty"`
	BaseCode  *BaseCodeResult `json:"base_code,omitempty"`
	Coverage  *CoverageResult `json:"coverage,omitempty"`
	Mutants   *MutantResults  `json:"mutants,omitempty"`
	Baseline  *BaselineResult `json:"baseline,omitempty"`
}

// CoverageResult is the coverage of the changed lines in one run.
type CoverageResult struct {
	Lines coverage.ChangedLines `json:"lines"`
	// Error is the reason that the coverage report could not be read.
	Error string `json:"error,omitempty"`
}

// BaseTestResult is the result of running the base commit's tests against the new
// code.
type BaseTestResult struct {
	// Files lists the test files restored from the base commit. If it is empty, nothing
	// was run.
	Files []string `json:"files,omitempty"`
	// EditsDigest is a digest of the change's diff for Files.
	EditsDigest string `json:"edits,omitempty"`
	Failed      bool   `json:"failed"`
	// FailedTests lists the names of the failed tests, if the runner prints them.
	FailedTests []string `json:"names,omitempty"`
	Output      string   `json:"output,omitempty"`
	// Error is the reason that the base tests could not be run.
	Error string `json:"error,omitempty"`
}

// IsReport reports whether data is JSON with the "loopward_evidence" key, even if it
// is malformed.
func IsReport(data []byte) bool {
	if prefix := readPrefix(data); !bytes.HasPrefix(prefix, []byte("{")) || !bytes.Contains(prefix, []byte(`"loopward_evidence"`)) {
		return false
	}
	var probe struct {
		Format json.RawMessage `json:"loopward_evidence"`
	}
	return json.Unmarshal(text.Decode(data), &probe) != nil || probe.Format != nil
}

// readPrefix returns the first 64 KiB of data, decoded and trimmed, for format
// detection.
func readPrefix(data []byte) []byte {
	return bytes.TrimSpace(text.Decode(data[:min(len(data), 64<<10)]))
}

// ReadReport parses an evidence report.
func ReadReport(data []byte) (*Report, error) {
	var report Report
	if err := json.Unmarshal(text.Decode(data), &report); err != nil {
		return nil, fmt.Errorf("the evidence report is invalid or truncated: %w", err)
	}
	switch {
	case report.FormatVersion != FormatVersion:
		return nil, fmt.Errorf("the evidence report has format %d and this loopward reads format %d: use one version for both", report.FormatVersion, FormatVersion)
	case report.Head == "":
		return nil, errors.New("the evidence report has no head commit, so `loopward evidence` did not finish: run it again")
	}
	return &report, nil
}

// HashContent returns a hash of the file at path in tree, or "" if the file cannot be
// read.
func HashContent(tree change.Tree, path string) string {
	data, err := tree.Read(path)
	if err != nil {
		return ""
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// VerifyRevision returns an error if r was not produced from the head commit and the
// uncommitted files of c.
func (r *Report) VerifyRevision(c *change.Change) error {
	if c.Head == "" {
		return errors.New("the report is for a commit, but the input is a patch: review the branch instead")
	}
	if r.Head != c.Head && r.Commit != c.Head {
		return fmt.Errorf("the report is for commit %s, not %.12s: run `loopward evidence` again", r.Head, c.Head)
	}
	paths := c.Uncommitted
	if !r.InCIJob {
		paths = slices.Concat(slices.Sorted(maps.Keys(r.UncommittedHashes)), paths)
	}
	for _, path := range paths {
		currentHash := HashContent(c.After, path)
		testedHash, tested := r.UncommittedHashes[path]
		outputHash, written := r.OutputHashes[path]
		if path == r.ReportPath || (tested && currentHash == testedHash) || (written && (currentHash == outputHash || currentHash == "")) {
			continue
		}
		return fmt.Errorf("the report was produced from another version of %s: run `loopward evidence` again", path)
	}
	return nil
}
