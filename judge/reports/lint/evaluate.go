package lint

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/reports/internal/pathmap"
)

// Counts classifies the results of a report by location.
type Counts struct {
	Total int `json:"total"`
	// Errors and Warnings count the results that are attributed to the change.
	Errors   int `json:"errors"`
	Warnings int `json:"warnings"`
	// OnUnchangedLines counts the other results in the repository's files.
	OnUnchangedLines int `json:"elsewhere"`
	// Unmatched counts results whose path matches no file in the repository.
	Unmatched int `json:"unmatched"`
	// Ambiguous counts results whose path matches several files.
	Ambiguous int `json:"ambiguous"`
}

// evaluator collects the findings of one report.
type evaluator struct {
	report   Report
	index    *changeIndex
	resolved map[string][]pathmap.Candidate
	mask     func(string) string
	// ruleIDs caches the rule id of each tool and code, because masking is slow.
	ruleIDs  map[[2]string]string
	findings []judge.Finding
	counts   Counts
	// Each of these is the first result of its kind.
	unmatched, unlocatedError, ambiguous, ambiguousError *result
}

// Evaluate returns the results of r that c causes, and the other errors in the files of
// c, as findings. mask redacts secrets in rule ids; the caller masks all other text.
func Evaluate(c *change.Change, r Report, mask func(string) string) (judge.Result, Counts) {
	e := evaluator{report: r, mask: mask, ruleIDs: map[[2]string]string{}, counts: Counts{Total: len(r.results)}}
	if len(r.results) > 0 {
		files, isFullTree, err := pathmap.ListFiles(c)
		if err != nil {
			return judge.Result{Gaps: []judge.Gap{{Subject: r.Name, Reason: "its paths cannot be resolved: " + err.Error()}}}, e.counts
		}
		e.resolved = pathmap.Resolve(r.listPaths(), files, isFullTree)
		e.index = newChangeIndex(c)
	}
	for i := range r.results {
		e.addResult(&r.results[i])
	}
	return judge.Result{Findings: e.findings, Gaps: e.listGaps(), Notes: e.listNotes()}.Truncate(r.Name), e.counts
}

func (e *evaluator) addResult(res *result) {
	candidates := e.index.selectCandidates(e.resolved[res.path], res)
	switch {
	case len(candidates) == 0:
		e.counts.Unmatched++
		e.unmatched = cmp.Or(e.unmatched, res)
		if res.severity == judge.High && (res.path == "" || res.line <= 0) {
			e.unlocatedError = cmp.Or(e.unlocatedError, res)
		}
	case len(candidates) > 1:
		e.counts.Ambiguous++
		e.ambiguous = cmp.Or(e.ambiguous, res)
		if e.ambiguousError == nil && res.severity == judge.High && e.index.isCausedInAny(candidates, res) {
			e.ambiguousError = res
		}
	default:
		e.addResultInFile(res, candidates[0].File)
	}
}

func (e *evaluator) addResultInFile(res *result, file string) {
	attribution := e.index.attributeResult(file, res)
	severity := res.severity
	switch {
	case !attribution.isCaused:
		e.counts.OnUnchangedLines++
		if res.severity != judge.High || e.index.files[file] == nil {
			return
		}
		severity = judge.Low
		attribution.explanation = "The change does not touch this line."
	case res.severity == judge.High:
		e.counts.Errors++
	default:
		e.counts.Warnings++
	}
	message := cmp.Or(res.message, res.code, "The linter gives no message.")
	if attribution.explanation != "" {
		message = strings.TrimSuffix(message, ".") + ". " + attribution.explanation
	}
	// The anchor is only hashed, and its length limit is part of stored finding ids.
	const maxAnchorLength = 500
	e.findings = append(e.findings, judge.Finding{
		Rule: e.getRuleID(res), Severity: severity, Path: file, Line: attribution.line, Message: message,
		Anchor: text.Truncate(attribution.anchor, maxAnchorLength),
	})
}

func (e *evaluator) getRuleID(res *result) string {
	key := [2]string{res.tool, res.code}
	if e.ruleIDs[key] == "" {
		base := path.Base(e.report.Name)
		tool := strings.ToLower(e.mask(cmp.Or(res.tool, strings.TrimSuffix(base, path.Ext(base)))))
		e.ruleIDs[key] = "lint/" + sanitizeRuleSegment(strings.ReplaceAll(tool, "/", "-"), "report") + "/" + sanitizeRuleSegment(e.mask(res.code), "problem")
	}
	return e.ruleIDs[key]
}

func (e *evaluator) listGaps() []judge.Gap {
	var gaps []judge.Gap
	addGap := func(reason string) { gaps = append(gaps, judge.Gap{Subject: e.report.Name, Reason: reason}) }
	if e.report.incompleteReason != "" {
		addGap(e.report.incompleteReason)
	}
	if e.unlocatedError != nil {
		addGap("it has an error without a file and line, which the change may have caused: " + e.unlocatedError.message)
	}
	if e.ambiguousError != nil {
		addGap("an error may be on a changed line, but its path is ambiguous: " + e.formatCandidates(e.ambiguousError) +
			"; run the linter from the repository's root, or have it write absolute paths")
	}
	return gaps
}

func (e *evaluator) listNotes() []string {
	var notes []string
	if e.ambiguous != nil && e.ambiguousError == nil {
		notes = append(notes, fmt.Sprintf("%s: the path of %s is ambiguous: %s.", e.report.Name, text.FormatCount(e.counts.Ambiguous, "result"), e.formatCandidates(e.ambiguous)))
	}
	if e.unmatched != nil {
		scope := "patch"
		if e.index.change.After != nil {
			scope = "repository"
		}
		notes = append(notes, fmt.Sprintf("%s: the path of %s, such as %q, matches no file of the %s.", e.report.Name, text.FormatCount(e.counts.Unmatched, "result"), e.unmatched.path, scope))
	}
	return notes
}

func (e *evaluator) formatCandidates(res *result) string {
	const maxListed = 3
	candidates := e.resolved[res.path]
	var files []string
	for _, c := range candidates[:min(maxListed, len(candidates))] {
		files = append(files, c.File)
	}
	return fmt.Sprintf("%q fits %s", res.path, strings.Join(files, " and "))
}

func (r *Report) listPaths() []string {
	paths := map[string]bool{}
	for _, res := range r.results {
		paths[res.path] = true
	}
	return slices.Collect(maps.Keys(paths))
}

// sanitizeRuleSegment converts s, a linter name or code, to a segment of a rule id. It
// returns fallback if no valid character remains.
func sanitizeRuleSegment(s, fallback string) string {
	const maxLength = 80
	words := strings.FieldsFunc(s[:min(len(s), maxLength)], func(r rune) bool {
		return r > unicode.MaxASCII || (!unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./", r))
	})
	return cmp.Or(strings.Join(words, "-"), fallback)
}
