package gate

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/org/loopward/gate/command"
	"github.com/org/loopward/internal/glob"
	"github.com/org/loopward/judge"
)

// Mode determines whether a raised gate requires approval.
type Mode string

// Auto never releases the loop and incomplete gates.
const (
	// Interactive waits for a user's approval.
	Interactive Mode = "interactive"
	// Auto releases the gate and records an automatic approval.
	Auto Mode = "auto"
	// Deny rejects all approvals.
	Deny Mode = "deny"
)

// Validate accepts the three modes and "", which means Interactive.
func (m Mode) Validate() error {
	if m != "" && m != Interactive && m != Auto && m != Deny {
		return fmt.Errorf("invalid mode %q: expected interactive, auto or deny", m)
	}
	return nil
}

// ApprovalMethod is the method by which a user approves or vetoes a gate.
type ApprovalMethod string

// Only the first three methods are valid in a policy.
const (
	ByReview   ApprovalMethod = "review"
	ByLabel    ApprovalMethod = "label"
	ByCommand  ApprovalMethod = "command"
	ByTerminal ApprovalMethod = "terminal"
	ByAuto     ApprovalMethod = "auto"
)

// QueueLabel marks pull requests that are waiting for approval.
const QueueLabel = "loopward:needs-human"

// Settings is the gate configuration in the policy.
type Settings struct {
	Gates              map[string]Rule `yaml:"gates" json:"gates,omitempty" jsonschema:"Gates by name: your own, or the built-in spend, tests, policy, loop and incomplete"`
	ForbidSelfApproval bool            `yaml:"forbid-self-approval" json:"forbid-self-approval,omitempty" jsonschema:"Refuse an admin's approve, dismiss and override on a change that they wrote, pushed or requested"`
}

// Rule configures a gate's triggers, approvers and approval methods.
type Rule struct {
	Paths    []string `yaml:"paths" json:"paths,omitempty" jsonschema:"Raise the gate when a changed file matches one of these globs"`
	Lines    int      `yaml:"lines" json:"lines,omitempty" jsonschema:"Raise the gate when more lines than this are added and removed"`
	Findings []string `yaml:"findings" json:"findings,omitempty" jsonschema:"Raise the gate on a finding of one of these families or rules"`
	Authors  []string `yaml:"authors" json:"authors,omitempty" jsonschema:"Raise the gate when the pull request's author is one of these logins; * stands for any text"`
	Always   bool     `yaml:"always" json:"always,omitempty" jsonschema:"Raise the gate on every change"`

	Users      []string   `yaml:"users" json:"users,omitempty" jsonschema:"Logins that may approve the gate"`
	Teams      []string   `yaml:"teams" json:"teams,omitempty" jsonschema:"Teams that may approve the gate, as org/team"`
	CodeOwners bool       `yaml:"code-owners" json:"code-owners,omitempty" jsonschema:"Ask an owner of each file that raised the gate"`
	Permission Permission `yaml:"permission" json:"permission,omitempty" jsonschema:"Least permission of an approver: read, triage, write (default), maintain or admin"`
	Count      int        `yaml:"count" json:"count,omitempty" jsonschema:"How many people must approve (default 1)"`

	Methods []ApprovalMethod `yaml:"by" json:"by,omitempty" jsonschema:"What approves the gate: any of review, label and command"`
	Label   string           `yaml:"label" json:"label,omitempty" jsonschema:"The label that approves the gate"`
	Mode    Mode             `yaml:"mode" json:"mode,omitempty" jsonschema:"interactive (default) waits for a person, auto approves and records, deny lets nobody approve"`
}

var builtInGates = []string{judge.GateSpend, judge.GateTests, judge.GatePolicy, judge.GateLoop, judge.GateIncomplete}

// requiresExplicitApproval reports whether releasing gate waives the loop limit or
// the completeness of the review. By default, only a command with the gate's name
// releases such a gate.
func requiresExplicitApproval(gate string) bool {
	return gate == judge.GateLoop || gate == judge.GateIncomplete
}

// listGateNames returns the built-in gates, followed by custom gates in sorted
// order.
func (s Settings) listGateNames() []string {
	names := slices.Clone(builtInGates)
	for _, name := range slices.Sorted(maps.Keys(s.Gates)) {
		if !slices.Contains(builtInGates, name) {
			names = append(names, name)
		}
	}
	return names
}

// resolveRule returns the rule for the gate called name, with defaults applied.
func (s Settings) resolveRule(name string) Rule {
	r := s.Gates[name]
	r.Count = max(1, r.Count)
	if r.Permission == "" {
		r.Permission = Write
	}
	if len(r.Methods) == 0 {
		if !requiresExplicitApproval(name) {
			r.Methods = []ApprovalMethod{ByReview}
		}
		if r.Label != "" {
			r.Methods = append(r.Methods, ByLabel)
		}
		r.Methods = append(r.Methods, ByCommand)
	}
	return r
}

// Validate returns an error for the first invalid gate, in order of name.
func (s Settings) Validate() error {
	for _, name := range slices.Sorted(maps.Keys(s.Gates)) {
		if !command.IsGateName(name) {
			return fmt.Errorf("gates: invalid gate name %q: expected at most 40 lowercase letters, digits and hyphens, and not a commit SHA", name)
		}
		r := s.Gates[name]
		for _, err := range []error{r.validateTriggers(name), r.validateApprovers(), r.validateMethods(name)} {
			if err != nil {
				return fmt.Errorf("gates.%s: %w", name, err)
			}
		}
	}
	return nil
}

func (r Rule) validateTriggers(name string) error {
	hasTrigger := len(r.Paths) > 0 || r.Lines > 0 || len(r.Findings) > 0 || len(r.Authors) > 0 || r.Always
	switch {
	case r.Lines < 0:
		return fmt.Errorf("lines must be positive, got %d", r.Lines)
	case !hasTrigger && !slices.Contains(builtInGates, name):
		return fmt.Errorf("no trigger is configured: set paths, lines, findings, authors or always (the built-in gates are %s)", strings.Join(builtInGates, ", "))
	case hasTrigger && requiresExplicitApproval(name):
		return fmt.Errorf("the %s gate does not accept triggers: remove paths, lines, findings, authors and always", name)
	case name == judge.GateSpend && len(r.Findings) > 0:
		return errors.New("findings is invalid for the spend gate, which is evaluated before findings exist: use paths, lines or always")
	}
	if err := glob.Validate(r.Paths); err != nil {
		return fmt.Errorf("paths: %w", err)
	}
	for _, rule := range r.Findings {
		if family, _, _ := strings.Cut(rule, "/"); !slices.Contains(judge.Families, strings.ToLower(family)) {
			return fmt.Errorf("findings: unknown rule family in %q: expected one of %s", rule, strings.Join(judge.Families, ", "))
		}
	}
	return validateAuthors(r.Authors)
}

func (r Rule) validateApprovers() error {
	hasNamedApprovers := len(r.Users) > 0 || len(r.Teams) > 0
	switch {
	case r.Permission != "" && !r.Permission.isAtLeast(Read):
		return fmt.Errorf("invalid permission %q: expected read, triage, write, maintain or admin", r.Permission)
	case r.Permission == Read && !hasNamedApprovers:
		return errors.New("permission read requires users or teams, because every account can read a public repository")
	case r.Count < 0:
		return fmt.Errorf("count must be at least 1, got %d", r.Count)
	case len(r.Users) > 0 && len(r.Teams) == 0 && !r.CodeOwners && r.Count > len(r.Users):
		return fmt.Errorf("count %d exceeds the number of users (%d)", r.Count, len(r.Users))
	}
	for _, user := range r.Users {
		if normalizeLogin(user) == "" || strings.ContainsAny(user, "/ ") {
			return fmt.Errorf("users: invalid login %q: list teams under teams", user)
		}
	}
	for _, team := range r.Teams {
		if org, slug, _ := strings.Cut(normalizeLogin(team), "/"); org == "" || slug == "" || strings.ContainsAny(slug, "/ ") {
			return fmt.Errorf("teams: invalid team %q: expected org/team", team)
		}
	}
	return nil
}

func (r Rule) validateMethods(name string) error {
	for _, method := range r.Methods {
		if method != ByReview && method != ByLabel && method != ByCommand {
			return fmt.Errorf("by: invalid approval method %q: expected review, label or command", method)
		}
	}
	switch {
	case len(r.Methods) > 0 && slices.Contains(r.Methods, ByLabel) != (r.Label != ""):
		return fmt.Errorf("label is %q and by is %v: by must contain label if and only if label is set", r.Label, r.Methods)
	case strings.EqualFold(r.Label, QueueLabel):
		return fmt.Errorf("label %q is reserved by loopward", r.Label)
	case len(r.Methods) == 1 && r.Methods[0] == ByLabel && r.Count > 1:
		return fmt.Errorf("count is %d, but a label provides only one approval: set count to 1, or add review or command to by", r.Count)
	case r.Mode == Auto && requiresExplicitApproval(name):
		return fmt.Errorf("mode auto is invalid for the %s gate: expected interactive or deny", name)
	}
	return r.Mode.Validate()
}
