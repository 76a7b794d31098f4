package policy

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/org/loopward/internal/glob"
	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/customrules"
	"github.com/org/loopward/reviewer"
)

// maxRuleEntries bounds the work for each finding and each added line.
const maxRuleEntries = 200

// RuleEntry is one entry of "rules". Exactly one of Match, Forbid, Changed and
// Instruction is set.
type RuleEntry struct {
	Match       Rules        `yaml:"match" json:"match,omitempty" jsonschema:"The rule or family whose action this entry sets. The last entry that fits a finding wins."`
	Name        Rules        `yaml:"name" json:"name,omitempty" jsonschema:"The name of a rule of your own. Its findings have the id custom/NAME."`
	Forbid      string       `yaml:"forbid" json:"forbid,omitempty" jsonschema:"An RE2 expression that no added line may match."`
	Changed     []string     `yaml:"changed" json:"changed,omitempty" jsonschema:"Globs of the files whose change needs a change under require."`
	Require     []string     `yaml:"require" json:"require,omitempty" jsonschema:"Globs of files, one of which must change too."`
	Instruction string       `yaml:"instruction" json:"instruction,omitempty" jsonschema:"What the model should know when it reviews the files under paths."`
	Paths       []string     `yaml:"paths" json:"paths,omitempty" jsonschema:"Globs of the files to which match, forbid or instruction applies. By default, all files."`
	Action      judge.Action `yaml:"action" json:"action,omitempty" jsonschema:"off, note, gate or block. For forbid and changed, the default is gate."`
	Message     string       `yaml:"message" json:"message,omitempty" jsonschema:"What a finding of forbid or changed tells the author."`
}

// getCustomID returns the rule id of the entry's own findings, or "" if it has none.
func (e RuleEntry) getCustomID() string {
	if e.Forbid == "" && len(e.Changed) == 0 {
		return ""
	}
	return customrules.Prefix + string(e.Name)
}

func (e RuleEntry) getMatchedRule() string { return strings.TrimSuffix(string(e.Match), "/*") }

// NewCustomCheck returns the check for the forbid and changed entries.
func (p Policy) NewCustomCheck() judge.Check {
	settings := customrules.Settings{PolicyPaths: Paths}
	for _, e := range p.Rules {
		if e.Forbid != "" {
			settings.Patterns = append(settings.Patterns, customrules.ForbiddenPattern{Name: string(e.Name), Message: e.Message, Pattern: e.Forbid, Paths: e.Paths})
		} else if len(e.Changed) > 0 {
			settings.Requirements = append(settings.Requirements, customrules.RequiredChange{Name: string(e.Name), Message: e.Message, Changed: e.Changed, Required: e.Require})
		}
	}
	return customrules.NewCheck(settings)
}

func validateRuleEntries(entries []RuleEntry) error {
	if len(entries) > maxRuleEntries {
		return fmt.Errorf("rules has %d entries, over the limit of %d", len(entries), maxRuleEntries)
	}
	for i, e := range entries {
		err := e.validateKeys()
		if err == nil {
			err = e.validateValues(entries)
		}
		if err == nil && e.Name != "" && slices.ContainsFunc(entries[:i], func(other RuleEntry) bool { return other.Name == e.Name }) {
			err = fmt.Errorf("the name %q is already used by an earlier entry", e.Name)
		}
		if err != nil {
			return fmt.Errorf("rules, entry %d: %w", i+1, err)
		}
	}
	return nil
}

// validateKeys rejects a key that would have no effect in this kind of entry.
func (e RuleEntry) validateKeys() error {
	isRequirement := len(e.Changed) > 0 || len(e.Require) > 0
	kindCount := 0
	for _, isSet := range []bool{e.Match != "", e.Forbid != "", isRequirement, e.Instruction != ""} {
		if isSet {
			kindCount++
		}
	}
	switch {
	case kindCount != 1:
		return errors.New("set exactly one of match, forbid, changed and instruction")
	case isRequirement && (len(e.Changed) == 0 || len(e.Require) == 0):
		return errors.New("changed and require must both list at least one glob")
	case isRequirement && e.Paths != nil:
		return errors.New("paths does not apply to changed: list the files under changed")
	case e.Paths != nil && len(e.Paths) == 0:
		return errors.New("paths is empty: list at least one glob, or remove it to cover all files")
	case e.Match != "" && e.Action == "":
		return errors.New("match needs an action: off, note, gate or block")
	case e.Instruction != "" && e.Action != "":
		return errors.New("action does not apply to an instruction: the severity of the model's finding decides")
	case e.Message != "" && e.getCustomID() == "":
		return errors.New("message applies only to forbid and changed")
	case e.Name == "" && e.getCustomID() != "":
		return errors.New("forbid and changed need a name, such as no-print")
	}
	return nil
}

func (e RuleEntry) validateValues(entries []RuleEntry) error {
	if e.Action != "" && !slices.Contains(actions, e.Action) {
		return fmt.Errorf("invalid action %q: expected off, note, gate or block", e.Action)
	}
	if len(e.Name) > 60 || strings.Trim(string(e.Name), "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" {
		return fmt.Errorf("invalid name %q: expected at most 60 letters, digits, hyphens, underscores and dots", e.Name)
	}
	if err := glob.Validate(slices.Concat(e.Paths, e.Changed, e.Require)); err != nil {
		return err
	}
	if _, err := regexp.Compile(e.Forbid); err != nil {
		return fmt.Errorf("forbid is not an RE2 expression: %w", err)
	}
	if e.Match != "" {
		return validateMatch(e.getMatchedRule(), entries)
	}
	return nil
}

// validateMatch rejects a name that no finding can have, since its entry would be ignored.
func validateMatch(name string, entries []RuleEntry) error {
	known := slices.Clone(judge.Families)
	for _, rule := range ListKnownRules() {
		if !strings.HasPrefix(rule.ID, customrules.Prefix) {
			known = append(known, rule.ID)
		}
	}
	for _, e := range entries {
		if id := e.getCustomID(); id != "" {
			known = append(known, id)
		}
	}
	if slices.ContainsFunc(known, func(id string) bool { return judge.Rule{ID: id}.Matches(name) }) {
		return nil
	}
	if name == judge.GateIncomplete {
		return errors.New("match: incomplete is a gate, and no entry can pass a file that was not reviewed")
	}
	return fmt.Errorf("match: unknown rule %q; did you mean %q?", name, findNearestName(name, known))
}

// ListPathInstructions returns the entries of "rules" that instruct the model.
func (p Policy) ListPathInstructions() (instructions []reviewer.PathInstruction) {
	for _, entry := range p.Rules {
		if entry.Instruction != "" {
			instructions = append(instructions, reviewer.PathInstruction{Name: string(entry.Name), Paths: entry.Paths, Text: entry.Instruction})
		}
	}
	return instructions
}
