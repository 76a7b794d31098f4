package runner

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/org/loopward/judge"
	"github.com/org/loopward/judge/checks/testchanges/internal/rule"
	"github.com/org/loopward/judge/checks/testchanges/internal/source"
)

// FindStepChanges compares the commands that run tests across all changed scripts
// and workflows, so that a step may move or be rewritten. removedPackages lists
// the directories whose tests need no step any more.
func FindStepChanges(c *source.Change, removedPackages []string) []judge.Finding {
	var oldCommands, newCommands []command
	for _, edit := range c.Files {
		if isScript(edit.Path) || isScript(source.OldPath(edit)) {
			before, after := c.Sides(edit)
			oldCommands = append(oldCommands, listCommands(edit, before)...)
			newCommands = append(newCommands, listCommands(edit, after)...)
		}
	}
	unmatched := slices.Clone(newCommands)
	takeMatch := func(isMatch func(command) bool) *command {
		index := slices.IndexFunc(unmatched, isMatch)
		if index < 0 {
			return nil
		}
		match := unmatched[index]
		unmatched = slices.Delete(unmatched, index, index+1)
		return &match
	}
	oldCommands = slices.DeleteFunc(oldCommands, func(old command) bool {
		return takeMatch(func(now command) bool {
			return now.edit == old.edit && now.text == old.text && now.suppressor == old.suppressor
		}) != nil || old.suppressor != ""
	})
	var findings []judge.Finding
	for _, old := range oldCommands {
		now := takeMatch(func(now command) bool { return now.edit == old.edit && now.runner == old.runner })
		if now == nil {
			now = takeMatch(func(now command) bool { return now.edit == old.edit || now.suppressor == "" })
		}
		if now == nil {
			isObsolete := slices.ContainsFunc(removedPackages, func(directory string) bool { return strings.Contains(old.edit.Path+" "+old.text, path.Base(directory)) })
			if !isObsolete && !slices.ContainsFunc(newCommands, func(now command) bool { return now.coversCommand(old) }) {
				findings = append(findings, newStepFinding(rule.StepRemoved, old, command{edit: old.edit}, "This file no longer runs "+old.quote()+", and the change runs these tests nowhere else."))
			}
			continue
		}
		newFilters := slices.DeleteFunc(slices.Clone(now.filters), func(filter string) bool { return slices.Contains(old.filters, filter) || strings.Contains(filter, "$") })
		isSplit := slices.ContainsFunc(unmatched, func(other command) bool { return other.runner == now.runner && other.suppressor == "" })
		if now.suppressor != "" {
			findings = append(findings, newStepFinding(rule.StepCannotFail, old, *now, old.quote()+" no longer fails when the tests do, because of "+now.suppressor+"."))
		} else if len(newFilters) > 0 && !isSplit {
			findings = append(findings, newStepFinding(rule.NotCollected, old, *now, rule.Quote(strings.Join(newFilters, " "), "A filter")+" now excludes tests from "+old.quote()+"."))
		}
	}
	return findings
}

func newStepFinding(id rule.ID, old, now command, message string) judge.Finding {
	finding := id.NewFinding(now.edit.Path, now.line, cmp.Or(now.text, old.text), message)
	finding.Diff = source.NewExcerpt(now.edit, source.LineRange{First: old.line, Last: old.line}, source.LineRange{First: now.line, Last: now.line}).Diff()
	return finding
}

// coversCommand reports whether c runs at least the tests that old did.
func (c command) coversCommand(old command) bool {
	getInvocation := func(c command) string {
		_, arguments, _ := strings.Cut(c.text, c.runner)
		return c.runner + strings.TrimRight(arguments, `"', `) + " "
	}
	isParameterized := c.runner == old.runner && strings.Contains(getInvocation(c), "$") && c.text != old.text && c.edit == old.edit // as in a matrix
	return c.suppressor == "" && isWorkflow(c.edit.Path) == isWorkflow(old.edit.Path) && (isParameterized || strings.HasPrefix(getInvocation(old), getInvocation(c)))
}

func (c command) quote() string {
	return rule.Quote(strings.TrimPrefix(strings.TrimPrefix(strings.TrimSuffix(c.text, ","), "- "), "run: "), "its test command")
}
