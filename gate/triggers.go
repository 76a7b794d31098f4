package gate

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/org/loopward/internal/glob"
	"github.com/org/loopward/judge"
)

// TriggerKind identifies a condition that raises a gate. The values are stored.
type TriggerKind string

// Each comment lists the fields of Trigger that the kind sets.
const (
	TriggerUntrustedFork   TriggerKind = "untrusted-fork"
	TriggerLoopStopped     TriggerKind = "loop-stopped"      // Detail
	TriggerUnreviewedFiles TriggerKind = "unreviewed-files"  // Count
	TriggerGap             TriggerKind = "gap"               // Detail
	TriggerFindings        TriggerKind = "findings"          // Count, Paths, and the first finding's Location and Detail
	TriggerSecretInHistory TriggerKind = "secret-in-history" // Count, Paths
	TriggerPaths           TriggerKind = "paths"             // Paths
	TriggerLineLimit       TriggerKind = "line-limit"        // Count, Limit
	TriggerAuthor          TriggerKind = "author"            // Detail
	TriggerAlways          TriggerKind = "always"
)

// Trigger is one condition that raised a gate.
type Trigger struct {
	Kind     TriggerKind `json:"kind"`
	Count    int         `json:"count,omitempty"`
	Limit    int         `json:"limit,omitempty"`
	Paths    PathSample  `json:"paths,omitzero"`
	Location string      `json:"location,omitempty"`
	// Detail is the reason for a loop stop, the subject of a gap, a finding's message or the author's login.
	Detail string `json:"detail,omitempty"`
}

// PathSample is a bounded prefix of a list of paths, and that list's length.
type PathSample struct {
	First []string `json:"first"`
	Total int      `json:"total"`
}

const maxSampledPaths = 4

func samplePaths(paths []string) PathSample {
	if len(paths) == 0 {
		return PathSample{}
	}
	return PathSample{First: slices.Clone(paths[:min(len(paths), maxSampledPaths)]), Total: len(paths)}
}

// actionVersionRule reports a workflow change that only updates "uses:" versions.
const actionVersionRule = "policy/action-version"

// raisedGate is a gate with the triggers that raised it.
type raisedGate struct {
	name     string
	rule     Rule
	triggers []Trigger
	// paths are the files that raised the gate. They select its code owners.
	paths           []string
	affectsAllFiles bool
	// triggerDigests identifies the content that raised the gate.
	triggerDigests []string
	// impliedGates are the gates that unreviewedPaths could have raised. Both are set
	// only for the incomplete gate.
	impliedGates, unreviewedPaths []string
	hasSecretInHistory            bool
}

// isApprovedPerTrigger reports whether an approval of gateName stays valid
// across changes while its trigger digests are unchanged.
func isApprovedPerTrigger(gateName string) bool {
	return gateName == judge.GateTests || gateName == judge.GatePolicy || gateName == judge.GateSpend
}

// findTriggers returns nil unless the change raises the gate called name.
// missingFiles affects only the incomplete gate.
func findTriggers(s *scope, name string, missingFiles []judge.File) *raisedGate {
	if name == judge.GateSpend && !s.ModelConfigured {
		return nil
	}
	gate := &raisedGate{name: name, rule: s.Settings.resolveRule(name)}
	gate.addBuiltInTriggers(s, missingFiles)
	gate.addFindingTrigger(s)
	gate.addFileTriggers(s)
	gate.addAuthorTrigger(s)
	if len(gate.triggers) == 0 {
		return nil
	}
	if gate.affectsAllFiles {
		gate.paths = s.paths
	}
	gate.triggerDigests = normalizeDigests(gate.triggerDigests)
	if name == judge.GateSpend {
		gate.triggerDigests = []string{"budget"}
	}
	return gate
}

func (g *raisedGate) addBuiltInTriggers(s *scope, missingFiles []judge.File) {
	switch {
	case g.name == judge.GateSpend && s.pr.Fork && s.pr.checkPermission(s.pr.Author, Write) != nil:
		g.addChangeTrigger(Trigger{Kind: TriggerUntrustedFork}, "")
	case g.name == judge.GateLoop && s.Stop != nil:
		g.addChangeTrigger(Trigger{Kind: TriggerLoopStopped, Detail: s.Stop.Reason}, strconv.Itoa(s.Stop.Number))
	case g.name == judge.GateIncomplete && s.PolicyError == "" && !s.GatesUnknown:
		var digestParts []string
		for _, file := range missingFiles {
			digestParts = append(digestParts, file.Path, file.ID)
			g.unreviewedPaths = append(g.unreviewedPaths, listFilePaths(file)...)
		}
		g.impliedGates = listImpliedGates(s, missingFiles)
		if len(missingFiles) > 0 {
			g.addChangeTrigger(Trigger{Kind: TriggerUnreviewedFiles, Count: len(missingFiles)}, computeDigest(digestParts...))
		}
		for _, gap := range filterGaps(s.Gaps, false) {
			g.addChangeTrigger(Trigger{Kind: TriggerGap, Detail: gap.Subject}, computeDigest(s.Change, gap.Subject))
			g.unreviewedPaths = s.paths
		}
	}
}

// addChangeTrigger adds a trigger that applies to the whole change.
func (g *raisedGate) addChangeTrigger(trigger Trigger, digest string) {
	g.triggers = append(g.triggers, trigger)
	g.triggerDigests = append(g.triggerDigests, digest)
	g.affectsAllFiles = true
}

// addFindingTrigger includes dismissed findings. Otherwise any user with write
// permission could bypass a gate that is restricted to other approvers.
func (g *raisedGate) addFindingTrigger(s *scope) {
	idsByPath := map[string][]string{}
	var findings []judge.Finding
	isDependencyBot := s.pr.IsSignedByDependencyBot()
	for _, finding := range s.Findings {
		isExempt := isDependencyBot && finding.Rule == actionVersionRule
		if s.Settings.IsRaisedBy(g.name, finding) && !isExempt {
			idsByPath[finding.Path] = append(idsByPath[finding.Path], finding.ID)
			findings = append(findings, finding)
		}
	}
	if len(findings) == 0 {
		return
	}
	paths := slices.Sorted(maps.Keys(idsByPath))
	for _, path := range paths {
		contentID := s.Change
		if file, ok := s.filesByPath[path]; ok {
			contentID = file.ID
			g.paths = append(g.paths, listFilePaths(file)...)
		} else {
			g.affectsAllFiles = true
		}
		slices.Sort(idsByPath[path])
		g.triggerDigests = append(g.triggerDigests, computeDigest(path, contentID, strings.Join(idsByPath[path], " ")))
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return path == "" })
	g.addSecretTrigger(findings)
	if others := slices.DeleteFunc(findings, judge.Finding.IsSecretInHistory); len(others) > 0 {
		judge.Sort(others)
		first := others[0]
		g.triggers = append(g.triggers, Trigger{
			Kind: TriggerFindings, Count: len(others), Paths: samplePaths(paths), Location: first.Place(), Detail: extractFirstSentence(cmp.Or(first.Message, first.Rule)),
		})
	}
}

// addSecretTrigger restricts the gate to commands if findings has a secret in the
// history, because a reviewer who approves the diff has not seen that secret.
func (g *raisedGate) addSecretTrigger(findings []judge.Finding) {
	var paths []string
	for _, finding := range findings {
		if finding.IsSecretInHistory() {
			paths = append(paths, finding.Path)
		}
	}
	if len(paths) > 0 {
		g.hasSecretInHistory = true
		g.rule.Methods = []ApprovalMethod{ByCommand}
		g.triggers = append(g.triggers, Trigger{Kind: TriggerSecretInHistory, Count: len(paths), Paths: samplePaths(slices.Compact(paths))})
	}
}

// IsRaisedBy reports whether finding is a trigger of the gate called name.
func (s Settings) IsRaisedBy(name string, finding judge.Finding) bool {
	return finding.Gate == name || slices.ContainsFunc(s.Gates[name].Findings, finding.MatchesRule)
}

func (g *raisedGate) addFileTriggers(s *scope) {
	var matchedPaths []string
	lineCount := 0
	for _, file := range s.Files {
		lineCount += file.Added + file.Removed
		if slices.ContainsFunc(listFilePaths(file), g.rule.matchesPath) {
			matchedPaths = append(matchedPaths, listFilePaths(file)...)
			g.triggerDigests = append(g.triggerDigests, computeDigest(file.Path, file.ID))
		}
	}
	if len(matchedPaths) > 0 {
		g.triggers = append(g.triggers, Trigger{Kind: TriggerPaths, Paths: samplePaths(matchedPaths)})
		g.paths = append(g.paths, matchedPaths...)
	}
	if g.rule.Lines > 0 && lineCount > g.rule.Lines {
		g.addChangeTrigger(Trigger{Kind: TriggerLineLimit, Count: lineCount, Limit: g.rule.Lines}, s.Change)
	}
	if g.rule.Always {
		g.addChangeTrigger(Trigger{Kind: TriggerAlways}, s.Change)
	}
}

func (r Rule) matchesPath(path string) bool { return glob.MatchAny(r.Paths, path) }
