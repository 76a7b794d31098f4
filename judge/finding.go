// Package judge turns findings into scores. It does no I/O and reads no clock.
// The packages below it contain the deterministic checks and the report readers.
package judge

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// Channel identifies the source of a finding.
type Channel string

// The two channels. Each is scored separately, and the lower score is final.
const (
	Checks Channel = "checks"
	Model  Channel = "model"
)

// Severity is the level of harm of a finding.
type Severity string

// By default Critical and High block.
const (
	Critical Severity = "critical"
	High     Severity = "high"
	Medium   Severity = "medium"
	Low      Severity = "low"
)

// Severities lists the severities, worst first.
var Severities = []Severity{Critical, High, Medium, Low}

// Rank orders severities: 0 is the worst. An unknown one ranks as Critical,
// so that a corrupt record cannot lower a severity.
func (s Severity) Rank() int { return max(0, slices.Index(Severities, s)) }

// Families lists the first parts of all rule names.
var Families = []string{
	"secret", "conflict", "unicode", "syntax", "workflow", "lint", "tests",
	"stub", "suppression", "dependency", "leftover", "policy", "claim", "evidence", "model", "intent", "custom",
}

// The built-in gates, as named in Finding.Gate.
const (
	GateSpend      = "spend"
	GateTests      = "tests"
	GatePolicy     = "policy"
	GateLoop       = "loop"
	GateIncomplete = "incomplete"
)

// Finding is one problem that a check or the model reports in a change.
type Finding struct {
	ID      string  `json:"id"`
	Channel Channel `json:"channel"`
	// Rule starts with its family, as in "secret/github-pat".
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Path     string   `json:"path"`
	// Line and EndLine are in the new file. Line is 0 for the file as a
	// whole, and EndLine is 0 for a single line.
	Line    int `json:"line"`
	EndLine int `json:"end_line,omitempty"`
	// Message is plain text that states the problem and the fix.
	Message string `json:"message"`
	// Quote is the code at Line, with secrets masked.
	Quote string `json:"quote,omitempty"`
	// Diff shows the lines before and after the change, prefixed with "-" and
	// "+", with secrets masked. It is shown in place of Quote.
	Diff string `json:"diff,omitempty"`
	// Category and Confidence, from 0 to 1, are set on the model's findings.
	Category   string  `json:"category,omitempty"`
	Confidence float64 `json:"confidence,omitempty"`
	// Fix is text that can replace the lines from Line to EndLine.
	Fix string `json:"fix,omitempty"`
	// Gate is set on a finding that needs approval and is not a defect. Such a
	// finding raises this gate and does not affect the score.
	Gate string `json:"gate,omitempty"`
	// RaisedFrom is the finding's own severity, if policy made it block.
	RaisedFrom Severity `json:"raised_from,omitempty"`
	// Default is the finding's own effect, if the policy's rules changed it.
	Default *Effect `json:"default,omitempty"`
	// Commit is set if the finding is in that commit of the history, and not in the diff.
	Commit string `json:"commit,omitempty"`
	// Dismissal is set if a maintainer has dismissed the finding.
	Dismissal *Dismissal `json:"dismissal,omitempty"`
	// Anchor is the code or name that the finding is about. It is hashed into
	// ID and never stored, because it may contain a secret.
	Anchor string `json:"-"`
}

// Effect contains the fields of a Finding that decide whether it blocks or raises a gate.
type Effect struct {
	Severity Severity `json:"severity"`
	Gate     string   `json:"gate,omitempty"`
}

// Dismissal records who dismissed a finding, and why.
type Dismissal struct {
	By     string `json:"by"`
	Reason string `json:"reason"`
}

// Family returns the first part of the finding's rule, such as "secret".
func (f Finding) Family() string {
	family, _, _ := strings.Cut(f.Rule, "/")
	return family
}

// MatchesRule reports whether name is the finding's rule, or a prefix of it such as its family.
func (f Finding) MatchesRule(name string) bool {
	name = strings.ToLower(strings.TrimSuffix(name, "/"))
	return strings.HasPrefix(strings.ToLower(f.Rule)+"/", name+"/")
}

// Place returns "path:line", or as much of it as is known.
func (f Finding) Place() string {
	if f.Line == 0 {
		return f.Path
	}
	return fmt.Sprintf("%s:%d", f.Path, f.Line)
}

// IsSecretInHistory reports whether the finding is a secret that only an earlier commit contains.
func (f Finding) IsSecretInHistory() bool { return f.Commit != "" && f.Family() == "secret" }

// AffectsScore reports whether the finding lowers the score.
func (f Finding) AffectsScore() bool { return f.Gate == "" && f.Dismissal == nil }

// AssignIDs gives an id to each finding that has none. The id comes from the
// rule, the path and the anchor, so it survives moved lines, rebases and
// rewording, and changes when that code does. Duplicates are numbered in order.
func AssignIDs(findings []Finding) {
	usedIDs := make(map[string]bool, len(findings))
	for _, f := range findings {
		usedIDs[f.ID] = true
	}
	duplicateCounts := map[string]int{}
	for i := range findings {
		f := &findings[i]
		key := fmt.Sprintf("%s\x00%s\x00%s", f.Rule, f.Path, strings.Join(strings.Fields(f.Anchor), " "))
		for f.ID == "" {
			sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%d", key, duplicateCounts[key]))
			duplicateCounts[key]++
			if id := hex.EncodeToString(sum[:6]); !usedIDs[id] {
				f.ID = id
				usedIDs[id] = true
			}
		}
	}
}

// Sort orders findings by severity, with those that affect the score first, then
// those that raise a gate, then the dismissed ones.
func Sort(findings []Finding) {
	getGroup := func(f Finding) int {
		switch {
		case f.Dismissal != nil:
			return 2
		case f.Gate != "":
			return 1
		}
		return 0
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(getGroup(a), getGroup(b)),
			cmp.Compare(a.Severity.Rank(), b.Severity.Rank()),
			cmp.Compare(a.Path, b.Path),
			cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Rule, b.Rule),
		)
	})
}
