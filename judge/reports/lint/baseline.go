package lint

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/reports/internal/pathmap"
)

// Comparison is the difference between the reports of one linter before and after a change.
type Comparison struct {
	// NewErrors has a finding for each error that the base lacks, wherever it is.
	NewErrors []judge.Finding
	// OldErrorCount counts the errors in both reports.
	OldErrorCount int
	// HasNewWarnings is true if there is a new result that is not an error.
	HasNewWarnings bool
}

// HasErrors reports whether r contains an error.
func (r Report) HasErrors() bool {
	return slices.ContainsFunc(r.results, func(res result) bool { return res.severity == judge.High })
}

// resultKey identifies a result across a change, which moves lines and renames files.
type resultKey struct{ path, code, message string }

// CompareReports returns the results of head that base lacks. Both must use the same form of
// path. mask redacts secrets in rule ids.
func CompareReports(c *change.Change, base, head Report, mask func(string) string) (Comparison, error) {
	if reason := cmp.Or(head.incompleteReason, base.incompleteReason); reason != "" {
		return Comparison{}, errors.New(reason)
	}
	files, isFullTree, err := pathmap.ListFiles(c)
	if err != nil {
		return Comparison{}, err
	}
	e := evaluator{report: head, index: newChangeIndex(c), resolved: pathmap.Resolve(head.listPaths(), files, isFullTree), mask: mask, ruleIDs: map[[2]string]string{}}
	baseCounts := map[resultKey]int{}
	for _, res := range base.results {
		baseCounts[newResultKey(res.path, res)]++
	}
	// Of several equal results, those on added lines are the new ones, so match them last.
	var onOldLines, onAddedLines []result
	for _, res := range head.results {
		if _, isAdded := e.index.findAddedLine(e.resolveFile(&res), &res); isAdded {
			onAddedLines = append(onAddedLines, res)
		} else {
			onOldLines = append(onOldLines, res)
		}
	}
	var comparison Comparison
	for _, res := range slices.Concat(onOldLines, onAddedLines) {
		file := e.resolveFile(&res)
		key := newResultKey(getBasePath(res.path, e.index.files[file]), res)
		baseCounts[key]--
		isNew := baseCounts[key] < 0
		switch {
		case res.severity != judge.High:
			comparison.HasNewWarnings = comparison.HasNewWarnings || isNew
		case isNew:
			comparison.NewErrors = append(comparison.NewErrors, judge.Finding{Rule: e.getRuleID(&res), Severity: judge.High, Path: file, Line: max(0, res.line), Message: res.message})
		default:
			comparison.OldErrorCount++
		}
	}
	return comparison, nil
}

// newResultKey omits the digits of the message, which can be line numbers or counts.
func newResultKey(path string, res result) resultKey {
	return resultKey{pathmap.Normalize(path), res.code, strings.Join(strings.FieldsFunc(res.message, unicode.IsDigit), "")}
}

// resolveFile returns the repository path of res, or "" if it has none or several.
func (e *evaluator) resolveFile(res *result) string {
	if candidates := e.index.selectCandidates(e.resolved[res.path], res); len(candidates) == 1 {
		return candidates[0].File
	}
	return ""
}

// getBasePath returns the path under which the base's report lists reportedPath, which is f.
func getBasePath(reportedPath string, f *change.File) string {
	if f == nil || f.Status != change.Renamed {
		return reportedPath
	}
	reportedPath = pathmap.Normalize(reportedPath)
	if checkoutPrefix, found := strings.CutSuffix(reportedPath, f.Path); found {
		return checkoutPrefix + f.OldPath
	}
	return strings.TrimPrefix(f.OldPath, strings.TrimSuffix(f.Path, reportedPath))
}
