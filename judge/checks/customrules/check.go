// Package customrules checks the rules that a repository defines in its policy.
package customrules

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/internal/glob"
	"github.com/org/loopward/internal/text"
	"github.com/org/loopward/judge"
)

// Prefix precedes a custom rule's name in its id.
const Prefix = "custom/"

// maxFindingsPerFile limits the findings of one ForbiddenPattern in one file.
const maxFindingsPerFile = 10

// Rules describes the findings of the check.
var Rules = []judge.Rule{{
	ID: Prefix + "*", Action: judge.ActionGate,
	Description: "A `forbid` or `require` entry under `rules` in the policy, reported as `custom/<name>`.",
}}

// ForbiddenPattern reports the added lines that match Pattern.
type ForbiddenPattern struct {
	Name, Message string
	// Pattern is a valid RE2 expression.
	Pattern string
	// Paths limits the rule to the files that match one of these globs, if it is not empty.
	Paths []string
}

// RequiredChange reports a change that touches a file in Changed and edits no file in Required.
type RequiredChange struct {
	Name, Message     string
	Changed, Required []string
}

// Settings lists the rules of one policy.
type Settings struct {
	Patterns     []ForbiddenPattern
	Requirements []RequiredChange
	// PolicyPaths are exempt from Patterns, because a pattern often matches its own source.
	PolicyPaths []string
}

// NewCheck returns the check for settings. Its findings raise the policy gate.
func NewCheck(settings Settings) judge.Check {
	return judge.Check{Name: "custom rules", Rules: Rules, Run: settings.findViolations}
}

func (s Settings) findViolations(ctx context.Context, input judge.Input) (result judge.Result) {
	for _, rule := range s.Patterns {
		pattern := regexp.MustCompile(rule.Pattern)
		for _, f := range input.Change.Files {
			if ctx.Err() != nil {
				return result
			}
			isInScope := len(rule.Paths) == 0 || glob.MatchAny(rule.Paths, f.Path)
			if isInScope && f.IsText() && !slices.Contains(s.PolicyPaths, f.Path) {
				result.Findings = append(result.Findings, rule.findMatches(pattern, f)...)
			}
		}
	}
	for _, rule := range s.Requirements {
		result.Findings = append(result.Findings, rule.findViolation(input.Change.Files)...)
	}
	return result
}

// encodingBytes removes a byte order mark, and the zero bytes of ASCII text in UTF-16.
var encodingBytes = strings.NewReplacer("\ufeff", "", "\xff\xfe", "", "\xfe\xff", "", "\r\x00", "", "\x00", "")

func (r ForbiddenPattern) findMatches(pattern *regexp.Regexp, f *change.File) []judge.Finding {
	var findings []judge.Finding
	matchCount := 0
	for line := range f.Lines(change.Add) {
		if !pattern.MatchString(encodingBytes.Replace(line.Text)) {
			continue
		}
		matchCount++
		if matchCount <= maxFindingsPerFile {
			message := cmp.Or(r.Message, fmt.Sprintf("The policy forbids lines that match `%s`.", r.Pattern))
			finding := newFinding(r.Name, f.Path, message, line.Text)
			finding.Line = line.New
			findings = append(findings, finding)
		}
	}
	if matchCount > maxFindingsPerFile {
		// It has its own id, so dismissing the listed lines does not dismiss the rest.
		message := fmt.Sprintf("%s in this file also match `%s`.", text.FormatCount(matchCount-maxFindingsPerFile, "more line"), r.Pattern)
		findings = append(findings, newFinding(r.Name, f.Path, message, f.ID()))
	}
	return findings
}

func (r RequiredChange) findViolation(files []*change.File) []judge.Finding {
	triggerIndex := slices.IndexFunc(files, func(f *change.File) bool {
		return glob.MatchAny(r.Changed, f.Path) || (f.Status == change.Renamed && glob.MatchAny(r.Changed, f.OldPath))
	})
	isSatisfied := slices.ContainsFunc(files, func(f *change.File) bool {
		hasNewContent := f.Status != change.Deleted && (len(f.Hunks) > 0 || f.Opaque || f.Status == change.Added)
		return hasNewContent && glob.MatchAny(r.Required, f.Path)
	})
	if triggerIndex < 0 || isSatisfied {
		return nil
	}
	message := fmt.Sprintf("A change to this file needs a change to %s.", strings.Join(r.Required, " or "))
	return []judge.Finding{newFinding(r.Name, files[triggerIndex].Path, strings.TrimSpace(message+" "+r.Message), "")}
}

func newFinding(name, path, message, anchor string) judge.Finding {
	return judge.Finding{Rule: Prefix + name, Severity: judge.Medium, Gate: judge.GatePolicy, Path: path, Message: message, Anchor: anchor}
}
