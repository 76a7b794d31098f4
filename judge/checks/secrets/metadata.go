package secrets

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
)

// scanPaths reports the secrets in the paths that c introduces, and indexes those in
// all of its paths. The files of the combined diff must precede those of the history.
func (s *Scanner) scanPaths(c *change.Change, settings *settings, files []*scannedFile) []judge.Finding {
	// One scan of all paths is much faster than a scan of each.
	var allPaths, oldPaths strings.Builder
	for _, f := range files {
		allPaths.WriteString(strings.ReplaceAll(f.file.Path+" "+f.file.OldPath, "\n", " ") + "\n")
		if f.commit == "" {
			oldPaths.WriteString(f.file.OldPath + "\n")
		}
	}
	var findings []judge.Finding
	reported := map[string]bool{}
	for _, match := range markMaskOnly(settings.scanText(allPaths.String(), "")) {
		s.indexMatch(match)
		f := files[match.firstLine]
		if match.maskOnly || match.rule.isLowConfidence() || reported[match.raw] || strings.Contains(oldPaths.String(), match.raw) ||
			settings.isExempt(match, matchLocation{c.Head, f.file.Path}, 0) || existsInPaths(c.Before, match.raw) {
			continue
		}
		reported[match.raw] = true
		finding := judge.Finding{
			Rule: "secret/" + match.rule.ID, Severity: judge.Critical, Path: f.file.Path, Anchor: match.raw,
			Message: fmt.Sprintf("This path contains a secret (%s). Revoke it, and rename the file.", match.rule.ID),
		}
		if f.commit != "" {
			finding.Gate = judge.GatePolicy
			finding.Message = fmt.Sprintf("Commit %.12s added a path that contains a secret (%s). It is still in the history: revoke it, and rewrite the branch.", f.commit, match.rule.ID)
		}
		findings = append(findings, finding)
	}
	return findings
}

// existsInPaths reports whether a path of tree contains value. If tree is nil or cannot
// be listed, the value counts as new.
func existsInPaths(tree change.Tree, value string) bool {
	if tree == nil {
		return false
	}
	paths, _ := tree.Paths()
	return slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(path, value) })
}

// scanCommitMessages reports and indexes the secrets in the messages of c's commits.
func (s *Scanner) scanCommitMessages(c *change.Change, settings *settings) []judge.Finding {
	var findings []judge.Finding
	reported := map[string]bool{}
	for _, message := range c.Messages {
		for _, match := range markMaskOnly(settings.scanText(message.Text, "")) {
			s.indexMatch(match)
			value := match.normalizeValue()
			if match.maskOnly || reported[value] || getFalsePositiveReason(match, "") != "" || settings.isExempt(match, matchLocation{commit: message.SHA}, match.firstLine+1) {
				continue
			}
			reported[value] = true
			finding := judge.Finding{
				Rule: "secret/" + match.rule.ID, Severity: judge.Critical, Anchor: value,
				Message: fmt.Sprintf("The message of commit %.12s contains a secret (%s). Revoke it, and reword the commit.", message.SHA, match.rule.ID),
			}
			// A message is prose, where these rules are least reliable.
			if match.rule.isLowConfidence() || strings.Contains(match.line, allowMarker) {
				finding.Severity = judge.High
				finding.Gate = judge.GatePolicy
				finding.Message += " If it is not real, a maintainer must confirm that."
			}
			findings = append(findings, finding)
		}
	}
	return findings
}
