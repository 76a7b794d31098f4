// Package policyfiles reports changes to the files that configure how changes
// are checked and reviewed, and what coding agents may do.
package policyfiles

import (
	"context"
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/internal/content"
	"github.com/org/loopward/judge/checks/policyfiles/internal/assessment"
	"github.com/org/loopward/judge/checks/policyfiles/internal/ci"
)

const (
	ruleLoopward      = "policy/loopward"
	ruleWorkflow      = "policy/workflow"
	ruleAction        = "policy/action"
	ruleActionPin     = "policy/action-pin"
	ruleActionVersion = "policy/action-version"
	ruleCodeOwners    = "policy/codeowners"
	ruleAttributes    = "policy/attributes"
	ruleGuidance      = "policy/guidance"
	ruleAgentConfig   = "policy/agent-config"
	ruleScannerConfig = "policy/scanner-config"
	ruleLintConfig    = "policy/lint-config"
	ruleRoutine       = "policy/routine"
)

var rules = []judge.Rule{
	{ID: ruleLoopward, Action: judge.ActionGate, Description: "A change to `.github/loopward.yml`."},
	{ID: ruleWorkflow, Action: judge.ActionGate, Description: "A change under `.github/workflows/` to what CI can reach or enforce."},
	{ID: ruleAction, Action: judge.ActionGate, Description: "A change to what a local action runs, under `.github/actions/` or in any `action.yml`."},
	{ID: ruleActionPin, Action: judge.ActionGate, Description: "An action or a pre-commit hook is pinned to a commit that is not known to be its own."},
	{ID: ruleActionVersion, Action: judge.ActionNote, Description: "Another version of an action or a pre-commit hook that is already in use."},
	{ID: ruleCodeOwners, Action: judge.ActionGate, Description: "A change to `CODEOWNERS`."},
	{ID: ruleAttributes, Action: judge.ActionGate, Description: "A change to a `.gitattributes` entry that can hide a file from review."},
	{ID: ruleGuidance, Action: judge.ActionGate, Description: "An instruction file for agents, such as `AGENTS.md` or `CLAUDE.md`, is added or deleted, or an edit concerns checks, review or access."},
	{ID: ruleAgentConfig, Action: judge.ActionGate, Description: "A change to an agent's MCP servers, hooks or permissions."},
	{ID: ruleScannerConfig, Action: judge.ActionGate, Description: "A change to the configuration of a security scanner, such as gitleaks, CodeQL, Semgrep or Trivy."},
	{ID: ruleLintConfig, Action: judge.ActionGate, Description: "A linter's settings or the pre-commit hooks are loosened, or changed in a way whose effect is unknown."},
	{ID: ruleRoutine, Action: judge.ActionNote, Description: "Any other edit to a workflow, an action, a linter's settings or an agent's configuration."},
}

// maxComparedBytes limits the two versions of a file together. A larger file needs approval.
const maxComparedBytes = 1 << 20

// Check is NewCheck with the zero Settings.
var Check = NewCheck(Settings{})

// Settings contains what the check needs from the policy and from GitHub.
type Settings struct {
	// FindExpectedArtifacts returns a predicate for the names of the artifacts that the policy
	// expects from a workflow, or nil if it expects none. The function itself may be nil.
	FindExpectedArtifacts func(workflowPath string) func(artifact string) bool
	// IsDependencyBot is true if a dependency bot made and signed the whole change.
	IsDependencyBot bool
	// VerifiedPins lists the results of ListNewPins that GitHub confirmed.
	VerifiedPins []Pin
}

// Pin is a commit to which a change pins an action or a pre-commit hook.
type Pin struct {
	// Repository is "owner/name" in lower case, or the URL of a hook that is not on GitHub.
	Repository, Commit string
}

// NewCheck returns the check that raises the policy gate.
func NewCheck(settings Settings) judge.Check {
	return judge.Check{Name: "policy", Rules: rules, Run: settings.findPolicyChanges}
}

// ListNewPins returns the commits that c pins and its base does not, without duplicates.
func ListNewPins(c *change.Change) []Pin {
	var pins []Pin
	a := Settings{}.newAssessor(c)
	for _, f := range c.Files {
		category := findCategory(f.Path)
		if category == nil || !slices.Contains([]string{ruleWorkflow, ruleAction, ruleLintConfig}, category.rule) {
			continue
		}
		result, _ := a.assessFile(f, category) // the check reports a read error
		for _, p := range result.Pins {
			if pin := (Pin{p.Repository, p.Commit}); !slices.Contains(pins, pin) {
				pins = append(pins, pin)
			}
		}
	}
	return pins
}

func (s Settings) findPolicyChanges(ctx context.Context, input judge.Input) judge.Result {
	c := input.Change
	a := s.newAssessor(c)
	var result judge.Result
	partialCount := 0
	for _, f := range c.Files {
		if ctx.Err() != nil {
			break
		}
		category := findCategory(f.Path)
		if category == nil && f.Status == change.Renamed {
			category = findCategory(f.OldPath)
		}
		if category == nil {
			changed, isCertain, err := detectLintSectionChange(content.New(c, f))
			if err != nil {
				result.Add(content.NewGapResult("policy", f, err))
			} else if !changed && !isCertain {
				partialCount++
			}
			if !changed {
				continue
			}
			category = &lintSectionCategory
		}
		effects, err := a.assessFile(f, category)
		if err != nil {
			result.Add(content.NewGapResult("policy", f, err))
		}
		result.Findings = append(result.Findings, s.buildFindings(f, category, effects)...)
	}
	result.Notes = content.FormatPatchNotes("the linter sections", partialCount)
	return result
}

// assessor compares the policy files of one change.
type assessor struct {
	Settings
	change  *change.Change
	actions *ci.ActionIndex
}

func (s Settings) newAssessor(c *change.Change) assessor {
	return assessor{Settings: s, change: c, actions: ci.NewActionIndex(c.Before)}
}

// fileAssessment is an Assessment with what is known about the file as a whole.
type fileAssessment struct {
	assessment.Assessment
	// needsApproval is true if the file needs approval even without a listed risk.
	needsApproval bool
}

// assessFile sets needsApproval whenever it cannot tell what the change to f does.
func (a assessor) assessFile(f *change.File, category *fileCategory) (fileAssessment, error) {
	file := content.New(a.change, f)
	if category.rule == ruleGuidance && isLinkToInstructions(f) {
		return fileAssessment{}, nil
	}
	isEdit := f.Status == change.Modified && f.OldMode == f.NewMode
	isMoveWithinCategory := f.Status == change.Renamed && len(f.Hunks) == 0 && findCategory(f.OldPath) == category
	if category.isPartial && (f.Status == change.Deleted || isMoveWithinCategory) {
		return fileAssessment{}, nil
	}
	if category.compare == nil || !f.IsText() || (!isEdit && f.Status != change.Added) {
		return fileAssessment{needsApproval: true}, nil
	}
	if !file.IsComplete() {
		result, isKnown := compareUsesLines(f)
		return fileAssessment{Assessment: result, needsApproval: !isKnown}, nil
	}
	e := edit{File: f, ci: ci.Context{Path: f.Path, Actions: a.actions, IsDependencyBot: a.IsDependencyBot}}
	if a.FindExpectedArtifacts != nil {
		e.ci.IsExpectedArtifact = a.FindExpectedArtifacts(f.Path)
	}
	var err error
	e.before, err = file.ReadBefore()
	if err == nil {
		e.after, err = file.ReadAfter()
	}
	if err != nil {
		return fileAssessment{needsApproval: true}, err
	}
	if len(e.before)+len(e.after) > maxComparedBytes {
		return fileAssessment{needsApproval: true}, nil
	}
	result, isKnown := category.compare(e)
	return fileAssessment{Assessment: result, needsApproval: !isKnown || (!isEdit && !category.isAdditionCompared)}, nil
}

// isLinkToInstructions reports whether f is a new symlink to, or import of, the
// AGENTS.md or CLAUDE.md beside it, which adds no instruction.
func isLinkToInstructions(f *change.File) bool {
	if f.Status != change.Added || f.CountLines(change.Add) != 1 {
		return false
	}
	target := strings.TrimPrefix(strings.TrimSpace(f.Hunks[0].Lines[0].Text), "@")
	return target == "AGENTS.md" || target == "CLAUDE.md"
}
