package policyfiles

import (
	"slices"
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge/checks/internal/paths"
	"github.com/org/loopward/judge/checks/policyfiles/internal/assessment"
	"github.com/org/loopward/judge/checks/policyfiles/internal/ci"
	"github.com/org/loopward/judge/checks/policyfiles/internal/lazyregexp"
)

// usesLinePattern excludes from the version and its comment all characters that
// are YAML line breaks, or shell metacharacters if the line is in a script.
var usesLinePattern = lazyregexp.New(`^( *(?:- +)?uses: +["']?)([\w.-]+/[\w./-]+)@([\w./+-]+)(["']?)(?: +#[\w .,:/@=+-]*)? *$`)

// compareUsesLines assesses a workflow or an action of which a patch shows only a part.
// It returns false unless only the versions on `uses:` lines differ.
func compareUsesLines(f *change.File) (result assessment.Assessment, isKnown bool) {
	if !paths.IsWorkflow(f.Path) && !ci.IsActionFile(f.Path) {
		return result, false
	}
	for _, hunk := range f.Hunks {
		before := slices.DeleteFunc(slices.Clone(hunk.Lines), func(l change.Line) bool { return l.Op == change.Add })
		after := slices.DeleteFunc(slices.Clone(hunk.Lines), func(l change.Line) bool { return l.Op == change.Remove })
		if len(before) != len(after) {
			return result, false
		}
		for i, line := range after {
			if line.Text == before[i].Text {
				continue
			}
			oldMatch := usesLinePattern().FindStringSubmatch(before[i].Text)
			newMatch := usesLinePattern().FindStringSubmatch(line.Text)
			if oldMatch == nil || newMatch == nil || !slices.Equal(oldMatch[1:3], newMatch[1:3]) || strings.Contains(strings.ToLower(line.Text), "loopward") {
				return result, false
			}
			action := ci.ParseAction(newMatch[2] + "@" + newMatch[3])
			action.Line = line.New
			result.AddVersionChange(ci.ParseAction(oldMatch[2]+"@"+oldMatch[3]), action, oldMatch[3] == newMatch[3])
		}
	}
	return result, len(f.Hunks) > 0
}
