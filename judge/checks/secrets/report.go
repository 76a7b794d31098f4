package secrets

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
)

const allowMarker = "gitleaks:allow"

// reporter selects the matches that the change introduces.
type reporter struct {
	change   *change.Change
	settings *settings
	// oldValues contains the values on the change's removed and context lines.
	oldValues map[string]bool
	// handled contains the path and value of each secret that is reported or exempt.
	handled map[[2]string]bool
	// baseContent caches the files of the merge base, without NUL bytes.
	baseContent map[string]string
}

// reportFindings converts the matches in files to findings. The files of the combined
// diff must precede those of the history.
func reportFindings(c *change.Change, s *settings, files []*scannedFile) []judge.Finding {
	r := reporter{change: c, settings: s, oldValues: map[string]bool{}, handled: map[[2]string]bool{}, baseContent: map[string]string{}}
	for _, f := range files {
		f.matches = append(f.matches, s.matchFileName(f.file)...)
		for _, match := range f.matches {
			if f.commit == "" && match.addedLine == 0 {
				r.oldValues[match.normalizeValue()] = true
			} else if f.commit != "" && r.isExemptByCommit(f, match) {
				r.handled[[2]string{f.file.Path, match.normalizeValue()}] = true
			}
		}
	}
	var findings []judge.Finding
	inHead := map[string]bool{}
	// Each decoded layer and each NUL variant of a line can match the same secret.
	type occurrence struct {
		file        *scannedFile
		line        int
		rule, value string
	}
	seen := map[occurrence]bool{}
	for _, f := range files {
		for _, match := range f.matches {
			if match.addedLine == 0 || match.maskOnly {
				continue
			}
			value := match.normalizeValue()
			current := occurrence{f, match.addedLine, match.rule.ID, value}
			if seen[current] {
				continue
			}
			seen[current] = true
			key := [2]string{f.file.Path, value}
			if f.commit == "" {
				inHead[value] = true
			} else if inHead[value] {
				continue
			}
			if r.handled[key] || r.oldValues[value] || s.isExempt(match.ruleMatch, matchLocation{cmp.Or(f.commit, c.Head), f.file.Path}, match.addedLine) || r.existsInBase(f.file, match) {
				continue
			}
			if finding, ok := newFinding(f, match); ok {
				// An allow marker or a likely false positive applies to one line only.
				r.handled[key] = f.commit != "" || (finding.AffectsScore() && finding.Severity != judge.Low)
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

// normalizeValue returns a key that is equal for two matches of the same secret.
func (match *ruleMatch) normalizeValue() string { return strings.Join(match.getSensitiveText(), "") }

// matchFileName returns the matches of the rules that have only a path pattern.
func (s *ruleSet) matchFileName(f *change.File) []fileMatch {
	if f.Status == change.Deleted || (len(f.Hunks) == 0 && !f.Opaque) {
		return nil
	}
	var matches []fileMatch
	for _, entry := range s.pathOnly {
		if r := entry.getRule(); r.Path.matchString(f.Path) {
			matches = append(matches, fileMatch{&ruleMatch{rule: r, raw: f.ID()}, 1})
		}
	}
	return matches
}

// isExemptByCommit reports whether the base branch exempts match for the commit that
// added it. That exemption also applies to the combined diff.
func (r *reporter) isExemptByCommit(f *scannedFile, match fileMatch) bool {
	return match.addedLine > 0 && r.settings.isExempt(match.ruleMatch, matchLocation{f.commit, f.file.Path}, match.addedLine) &&
		!r.settings.isExempt(match.ruleMatch, matchLocation{path: f.file.Path}, match.addedLine)
}

// existsInBase reports whether f contains the value at the merge base, outside the
// hunks. If f cannot be read, the value counts as new.
func (r *reporter) existsInBase(f *change.File, match fileMatch) bool {
	if r.change.Before == nil || f.OldPath == "" {
		return false
	}
	before, ok := r.baseContent[f.OldPath]
	if !ok {
		raw, _ := r.change.Before.Read(f.OldPath)
		before = strings.ReplaceAll(string(raw), "\x00", "")
		clear(r.baseContent) // matches are grouped by file
		r.baseContent[f.OldPath] = before
	}
	return !slices.ContainsFunc(match.getSensitiveText(), func(piece string) bool { return !strings.Contains(before, piece) })
}

// newFinding returns the finding for match. Its message contains no part of the value.
func newFinding(f *scannedFile, match fileMatch) (judge.Finding, bool) {
	finding := judge.Finding{Rule: "secret/" + match.rule.ID, Severity: judge.Critical, Path: f.file.Path, Line: match.addedLine, Anchor: match.normalizeValue()}
	if match.rule.isLowConfidence() {
		finding.Severity = judge.High
	}
	subject := fmt.Sprintf("a secret (%s)", match.rule.ID)
	if !match.rule.Regex.isSet() {
		subject = fmt.Sprintf("a file that contains secrets (%s)", match.rule.ID)
		finding.Line = 0
	} else if match.value != match.raw {
		subject = fmt.Sprintf("an encoded secret (%s)", match.rule.ID)
	}
	if f.file.Binary {
		finding.Line = 0
	}
	switch reason := getFalsePositiveReason(match.ruleMatch, f.file.Path); {
	case reason != "" && f.commit != "":
		return finding, false
	case reason != "":
		finding.Severity = judge.Low
		finding.Message = fmt.Sprintf("This may be %s, but %s. If it is real, revoke and remove it.", subject, reason)
	case f.commit != "":
		finding.Gate = judge.GatePolicy
		finding.Commit = f.commit
		finding.Line = 0
		finding.Message = fmt.Sprintf("Commit %.12s added %s at line %d. A later commit removed it, but it is still in the history: revoke it, and rewrite the branch.", f.commit, subject, match.addedLine)
	case strings.Contains(match.line, allowMarker):
		finding.Gate = judge.GatePolicy
		finding.Message = fmt.Sprintf("This adds %s and marks it %s. A maintainer must confirm that it is not real.", subject, allowMarker)
	case match.rule.isGeneric() && isDependencyOrAsset(f.file.Path):
		finding.Gate = judge.GatePolicy
		finding.Message = fmt.Sprintf("This lock file, dependency or asset contains what looks like %s. A maintainer must confirm that it is not real.", subject)
	default:
		finding.Message = fmt.Sprintf("This adds %s. Revoke it, and read it from the environment or a secret store instead. If it is not real, mark the line %s.", subject, allowMarker)
	}
	return finding, true
}
