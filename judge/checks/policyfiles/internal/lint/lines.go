package lint

import (
	"strings"

	"github.com/org/loopward/change"
	"github.com/org/loopward/judge/checks/policyfiles/internal/assessment"
	"github.com/org/loopward/judge/checks/policyfiles/internal/lazyregexp"
)

// ruleLinePattern matches a rule with only a severity, as in `'no-var': 'error',`.
var ruleLinePattern = lazyregexp.New(`^['"]?([\w@/-]+)['"]?: *['"](off|warn|error)['"],?$`)

// CompareScript assesses the edit to a configuration that is a program, line by line.
// It accepts comments, and rules whose severity does not fall.
func CompareScript(f *change.File) (result assessment.Assessment) {
	for _, hunk := range f.Hunks {
		ranks := map[change.Op]map[string]int{change.Add: {}, change.Remove: {}}
		for _, line := range hunk.Lines {
			if match := ruleLinePattern().FindStringSubmatch(strings.TrimSpace(line.Text)); match != nil && line.Op != change.Context {
				ranks[line.Op][match[1]] = rankSeverity(match[2])
			}
		}
		for _, line := range hunk.Lines {
			code := strings.TrimSpace(line.Text)
			isComment := strings.HasPrefix(code, "//") && !strings.ContainsAny(code, "\r\u2028\u2029") && !strings.Contains(code, "*/")
			if line.Op == change.Context || code == "" || isComment {
				continue
			}
			if match := ruleLinePattern().FindStringSubmatch(code); match != nil {
				oldRank := ranks[change.Remove][match[1]]
				newRank := ranks[change.Add][match[1]]
				if oldRank == severityOff || newRank == severityError || (oldRank == severityWarning && newRank == severityWarning) {
					continue
				}
			}
			result.AddLineRisk(line)
		}
	}
	return result
}

// CompareIgnoreList assesses the edit to a list of ignored paths. It accepts removals and comments.
func CompareIgnoreList(f *change.File) (result assessment.Assessment) {
	for _, hunk := range f.Hunks {
		for _, line := range hunk.Lines {
			pattern := strings.TrimSpace(line.Text)
			isComment := pattern == "" || (pattern[0] == '#' && !strings.Contains(pattern, "\r"))
			if line.Op != change.Context && !isComment && (line.Op == change.Add) != (pattern[0] == '!') {
				result.AddLineRisk(line)
			}
		}
	}
	return result
}
